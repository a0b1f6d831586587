//! Network streams, which reconnect when they drop.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::Outcome;
use super::decoder::Decoder;
use super::feed::Feed;
use super::source::split_scheme;
use crate::images::decode::file_url;

/// How long a stream may send nothing before it counts as lost.
const PATIENCE: Duration = Duration::from_secs(10);
/// The wait before reconnecting doubles from the first of these to the second.
const RETRY: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(4)];
/// Decoding several frames at once would delay each, and studying the stream at length would delay the first.
const LOW_DELAY: &str = "-thread_type slice -fpsprobesize 0 -analyzeduration 500000";

/// Feeds the frames of `url`.
pub(super) fn run(feed: &Feed, url: &str) -> Outcome {
    let (scheme, rest) = split_scheme(url).ok_or("no such file, and a URL starts like rtsp:// or http://")?;
    let scheme = scheme.to_ascii_lowercase();
    let mut url = format!("{scheme}://{rest}");
    let micros = PATIENCE.as_micros();
    // RTSP and RTP open their own sockets, and refuse the timeout of the other protocols.
    let options = match scheme.as_str() {
        // UDP loses packets, which smears the picture.
        "rtsp" | "rtsps" => format!("-rtsp_flags prefer_tcp -timeout {micros}"),
        "rtp" => {
            // Only the URL can limit the wait for the first packet.
            url += &format!("{}timeout={micros}", if rest.contains('?') { '&' } else { '?' });
            format!("-listen_timeout {}", PATIENCE.as_secs())
        }
        _ => format!("-rw_timeout {micros}"),
    };
    follow(feed, &options, url.into())
}

/// Feeds the frames of the RTP session that an SDP file describes.
pub(super) fn run_session(feed: &Feed, path: &Path) -> Outcome {
    let options = format!("-f sdp -protocol_whitelist file,rtp,udp -listen_timeout {}", PATIENCE.as_secs());
    follow(feed, &options, file_url(path))
}

/// It fails if the first connection does; after that only a recording ends.
fn follow(feed: &Feed, options: &str, input: OsString) -> Outcome {
    let options = format!("{options} {LOW_DELAY}");
    let mut lost = false;
    let mut retry = RETRY[0];
    while feed.running() {
        let mut decoder = Decoder::open(&options, input.clone())?;
        let mut start = None;
        feed.drain(&mut decoder, |decoder, image| {
            if start.is_none() && lost {
                feed.state().counts.reconnects += 1;
                feed.warn("reconnected".into());
            }
            let start = *start.get_or_insert_with(|| feed.now() - decoder.time);
            if decoder.is_recording() && !lost {
                feed.play(image, decoder.time);
            } else if decoder.segmented {
                feed.publish_at(image, start + decoder.time);
            } else {
                // Many cameras' timestamps are made up, and pacing by them would build up lag.
                feed.publish(image);
            }
        });
        if !lost && (start.is_none() || decoder.is_recording()) {
            return decoder.outcome();
        }
        if start.is_some() && feed.running() {
            feed.warn("the stream was lost; reconnecting".into());
            lost = true;
            retry = RETRY[0];
        }
        feed.sleep(retry);
        retry = RETRY[1].min(retry * 2);
    }
    Ok(())
}
