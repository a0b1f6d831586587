//! Cameras on macOS and Windows, through ffmpeg's AVFoundation and DirectShow inputs.

use super::{CameraInfo, DEFAULT_FPS, DEFAULT_SIZE, NO_CAMERA, NO_SUCH_CAMERA, nearest};
use crate::video::decoder::Decoder;
use crate::video::feed::Feed;
use crate::video::ffmpeg::{Ffmpeg, Orphan, words};
use crate::video::{CaptureOptions, Outcome};

const INPUT: &str = if cfg!(windows) { "dshow" } else { "avfoundation" };

/// A camera's name, and the input by which ffmpeg opens it.
type Camera = (String, String);

fn find() -> Outcome<Vec<Camera>> {
    let ffmpeg = Ffmpeg::spawn("info", words(&format!("-f {INPUT} -list_devices true -i none")), Orphan::Dies)?;
    let lines: Vec<_> = ffmpeg.log.iter().collect();
    let messages: Vec<_> = lines.iter().filter_map(|line| Some(line.split_once("[info] ")?.1.trim())).collect();
    Ok(if cfg!(windows) { parse_dshow(&messages) } else { parse_avfoundation(&messages) })
}

fn parse_dshow(messages: &[&str]) -> Vec<Camera> {
    let camera = |pair: &[&str]| {
        let (name, kinds) = pair[0].strip_prefix('"')?.rsplit_once("\" (")?;
        let unique = pair[1].strip_prefix("Alternative name ")?.trim_matches('"');
        kinds.contains("video").then(|| (name.into(), format!("video={unique}")))
    };
    messages.windows(2).filter_map(camera).collect()
}

fn parse_avfoundation(messages: &[&str]) -> Vec<Camera> {
    let camera = |message: &&str| {
        let (index, name) = message.strip_prefix('[')?.split_once("] ")?;
        (!name.starts_with("Capture screen")).then(|| (name.into(), format!("{index}:none")))
    };
    messages.iter().take_while(|message| !message.ends_with("audio devices:")).filter_map(camera).collect()
}

/// AVFoundation has no option to list modes, but its log does so when it is asked for one that no camera has.
fn list_modes(input: &str) -> Outcome<Vec<String>> {
    let args = [words("-f avfoundation -video_size 2x2 -i"), vec![input.into()]].concat();
    Ok(Ffmpeg::spawn("error", args, Orphan::Dies)?.log.iter().collect())
}

/// The best size and rate among lines such as `1280x720@[1.000000 29.970000]fps`. Of each range of rates, ffmpeg
/// accepts only the top.
fn nearest_listed(log: &[String], options: &CaptureOptions) -> Option<((u32, u32), f64)> {
    let mode = |line: &String| {
        let (size, rates) = line.strip_suffix("]fps")?.rsplit_once("@[")?;
        let (width, height) = size.rsplit(' ').next()?.split_once('x')?;
        Some(((width.parse().ok()?, height.parse().ok()?), rates.rsplit(' ').next()?.parse().ok()?))
    };
    let cost = |&(size, fps): &((u32, u32), f64)| nearest::cost(size, fps, options);
    log.iter().filter_map(mode).min_by(|a, b| cost(a).total_cmp(&cost(b)))
}

pub(super) fn list() -> Vec<CameraInfo> {
    let cameras = (0..).zip(find().unwrap_or_default());
    cameras.map(|(index, (name, _))| CameraInfo { index, name, detail: None }).collect()
}

/// Feeds the frames of a camera until it fails or the capture is stopped.
pub(in crate::video) fn run(feed: &Feed, index: Option<u32>, options: &CaptureOptions) -> Outcome {
    let missing = if index.is_some() { NO_SUCH_CAMERA } else { NO_CAMERA };
    let (_, input) = find()?.into_iter().nth(index.unwrap_or(0) as usize).ok_or(missing)?;
    let wanted = (options.size.unwrap_or(DEFAULT_SIZE), options.fps.unwrap_or(DEFAULT_FPS));
    let listed = if cfg!(windows) { None } else { nearest_listed(&list_modes(&input)?, options) };
    let ((width, height), fps) = listed.unwrap_or(wanted);
    if !nearest::satisfies((width, height), fps, options) {
        feed.warn(format!("using its nearest mode, {width}x{height} at {fps:.2} fps"));
    }
    let options = format!("-f {INPUT} -video_size {width}x{height} -framerate {fps} -fpsprobesize 0");
    let mut decoder = Decoder::open(&options, input.into())?;
    feed.drain(&mut decoder, |_, image| feed.publish(image));
    Err(format!(
        "{}; allow camera access in the system's privacy settings, close other programs that use it, \
        or try another --size or --fps",
        decoder.outcome().err().unwrap_or_else(|| "it stopped".into())
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn avfoundation_is_asked_only_for_a_mode_that_it_lists() {
        let log = [
            "Selected video size (2x2) is not supported by the device.",
            "Supported modes:",
            "  640x480@[15.000000 15.000000]fps",
            "  640x480@[1.000000 29.970000]fps",
            "  1280x720@[1.000000 60.000240]fps",
        ];
        let log = log.map(|message| format!("[avfoundation @ 0x7f8] [error] {message}"));
        let nearest = |size, fps| nearest_listed(&log, &CaptureOptions { size, fps, ..Default::default() });
        assert_eq!(nearest(None, None), Some(((640, 480), 29.97)));
        assert_eq!(nearest(None, Some(10.0)), Some(((640, 480), 15.0)));
        assert_eq!(nearest(Some((1280, 720)), None), Some(((1280, 720), 60.00024)));
        assert_eq!(nearest_listed(&log[..2], &CaptureOptions::default()), None);
    }

    #[test]
    fn listings_give_cameras_but_no_microphones_or_screens() {
        let dshow = [
            r#""Mic (USB)" (audio)"#,
            r#"Alternative name "@device_cm_1""#,
            r#""Lid (HD)" (video, audio)"#,
            r#"Alternative name "@device_pnp_2""#,
        ];
        assert_eq!(parse_dshow(&dshow), [("Lid (HD)".into(), "video=@device_pnp_2".into())]);
        let avfoundation = [
            "AVFoundation video devices:",
            "[0] Lid",
            "[1] Capture screen 0",
            "AVFoundation audio devices:",
            "[0] Mic",
        ];
        assert_eq!(parse_avfoundation(&avfoundation), [("Lid".into(), "0:none".into())]);
    }
}
