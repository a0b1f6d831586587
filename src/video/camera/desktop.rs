//! Cameras on macOS and Windows, through ffmpeg's AVFoundation and DirectShow inputs.

use super::{CameraInfo, DEFAULT_FPS, DEFAULT_SIZE, NO_CAMERA, NO_SUCH_CAMERA};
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

pub(super) fn list() -> Vec<CameraInfo> {
    let cameras = (0..).zip(find().unwrap_or_default());
    cameras.map(|(index, (name, _))| CameraInfo { index, name, detail: None }).collect()
}

/// Feeds the frames of a camera until it fails or the capture is stopped.
pub(in crate::video) fn run(feed: &Feed, index: Option<u32>, options: &CaptureOptions) -> Outcome {
    let missing = if index.is_some() { NO_SUCH_CAMERA } else { NO_CAMERA };
    let (_, input) = find()?.into_iter().nth(index.unwrap_or(0) as usize).ok_or(missing)?;
    let (width, height) = options.size.unwrap_or(DEFAULT_SIZE);
    let fps = options.fps.unwrap_or(DEFAULT_FPS);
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
