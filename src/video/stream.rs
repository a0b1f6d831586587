//! Network streams, which reconnect when they drop.

use std::time::Duration;

use super::Outcome;
use super::decoder::Decoder;
use super::feed::Feed;
use super::source::split_scheme;

/// How long a stream may send nothing before it counts as lost.
const PATIENCE: Duration = Duration::from_secs(10);
/// The wait before reconnecting doubles from the first of these to the second.
const RETRY: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(4)];

/// Feeds the frames of `url`. It fails if the first connection does; after that only a recording ends.
pub(super) fn run(feed: &Feed, url: &str) -> Outcome {
    let (scheme, rest) = split_scheme(url).ok_or("no such file, and a URL starts like rtsp:// or http://")?;
    let scheme = scheme.to_ascii_lowercase();
    // UDP loses packets, which smears the picture. RTSP names its timeout differently from the other protocols.
    let timeout = if scheme.starts_with("rtsp") { "-rtsp_flags prefer_tcp -timeout" } else { "-rw_timeout" };
    // Decoding several frames at once would delay each, and studying the stream at length would delay the first.
    let options =
        format!("{timeout} {} -thread_type slice -fpsprobesize 0 -analyzeduration 500000", PATIENCE.as_micros());

    let mut lost = false;
    let mut retry = RETRY[0];
    while feed.running() {
        let mut decoder = Decoder::open(&options, format!("{scheme}://{rest}").into())?;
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
