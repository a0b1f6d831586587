//! Cameras on Linux.

use std::io;
use std::os::fd::AsRawFd;

use linuxvideo::format::PixFormat;
use linuxvideo::stream::ReadStream;
use linuxvideo::{CapabilityFlags, Device};

use super::modes::{self, FORMATS, Mode};
use super::{CameraInfo, NO_CAMERA, NO_SUCH_CAMERA};
use crate::images::decode::jpeg;
use crate::video::feed::Feed;
use crate::video::{CaptureOptions, Outcome};
use crate::{Frame, Picture, PixelFormat};

/// How long one wait for a frame lasts, and how many in a row may bring none that is whole.
const POLL_MILLIS: i32 = 100;
const MAX_MISSES: u32 = 100;
const UNREADABLE: &str = "it offers none of MJPEG, YUYV, NV12, RGB, BGR and grey; convert with ffmpeg and pipe it in";

fn path(index: u32) -> String {
    format!("/dev/video{index}")
}

/// Opens a node, unless it is absent or gives no pictures: most webcams have a second one, for metadata.
fn open(index: u32) -> Outcome<Option<Device>> {
    let needed = CapabilityFlags::VIDEO_CAPTURE | CapabilityFlags::STREAMING;
    match Device::open(path(index)).and_then(|device| Ok((device.capabilities()?, device))) {
        Ok((can, device)) => Ok(can.device_capabilities().contains(needed).then_some(device)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(advice(error)),
    }
}

/// Every node that is a camera or cannot be asked. The kernel numbers them below 256.
fn nodes() -> impl Iterator<Item = (u32, Outcome<Device>)> {
    (0..256).filter_map(|index| Some((index, open(index).transpose()?)))
}

fn advice(error: io::Error) -> String {
    match error.raw_os_error() {
        Some(libc::EACCES | libc::EPERM) => {
            "permission denied; run `sudo usermod -aG video $USER`, then log in again".into()
        }
        Some(libc::EBUSY) => "it is busy; close the program that has it, which `fuser -v /dev/video*` names".into(),
        Some(libc::ENODEV) => "it was disconnected".into(),
        Some(libc::ENOSPC) => "its USB bus is too full; use another port, or a smaller --size or --fps".into(),
        _ => error.to_string(),
    }
}

pub(super) fn list() -> Vec<CameraInfo> {
    let describe = |(index, device): (u32, Outcome<Device>)| {
        let name = device.as_ref().ok().and_then(|device| Some(device.capabilities().ok()?.card().to_owned()));
        let mode = device.and_then(|device| modes::choose(&device, &Default::default()).ok_or(UNREADABLE.into()));
        let detail = Some(mode.map_or_else(|cause| cause, |mode| mode.to_string()));
        CameraInfo { index, name: name.unwrap_or_else(|| path(index)), detail }
    };
    nodes().map(describe).collect()
}

/// Feeds the frames of a camera until it fails or the capture is stopped.
pub(in crate::video) fn run(feed: &Feed, index: Option<u32>, options: &CaptureOptions) -> Outcome {
    let device = match index {
        Some(index) => open(index)?.ok_or(NO_SUCH_CAMERA)?,
        None => nodes().next().ok_or(NO_CAMERA)?.1?,
    };
    let wanted = modes::choose(&device, options).ok_or(UNREADABLE)?;
    let device = device.video_capture(PixFormat::new(wanted.size.0, wanted.size.1, wanted.fourcc)).map_err(advice)?;
    // The driver may change any part of the format, and one with a fixed rate refuses to set it.
    let interval = device.set_frame_interval(wanted.interval).unwrap_or(wanted.interval);
    let format = device.format();
    let mode = Mode { fourcc: format.pixel_format(), size: (format.width(), format.height()), interval };
    let layout = FORMATS.iter().find(|format| format.0 == mode.fourcc).ok_or(UNREADABLE)?.1;
    let stride = format.bytes_per_line() as usize;
    if !mode.satisfies(options) {
        feed.warn(format!("using its nearest mode, {mode}"));
    }

    let mut stream = device.into_stream().map_err(advice)?;
    let mut bytes = Vec::new();
    let mut misses = 0;
    while feed.running() {
        misses += 1;
        if misses > MAX_MISSES {
            return Err(format!("it sends no whole frames in {mode}; reconnect it, or try another --size or --fps"));
        }
        if !dequeue(&mut stream, &mut bytes).map_err(advice)? {
            continue;
        }
        match decode(&bytes, mode.size, layout, stride) {
            Some(image) => {
                feed.publish(image);
                misses = 0;
            }
            None => feed.state().counts.corrupt += 1,
        }
    }
    Ok(())
}

/// Waits a moment for a frame, and says whether one came. It is copied, so that the driver has its buffer back before
/// decoding starts. A frame that the driver marks as damaged is left empty.
fn dequeue(stream: &mut ReadStream, bytes: &mut Vec<u8>) -> io::Result<bool> {
    let mut request = libc::pollfd { fd: stream.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: the pointer is to one valid `pollfd`.
    if unsafe { libc::poll(&mut request, 1, POLL_MILLIS) } < 1 {
        return Ok(false);
    }
    bytes.clear();
    stream.dequeue(|buffer| {
        bytes.extend_from_slice(if buffer.is_error() { &[] } else { &buffer });
        Ok(true)
    })
}

fn decode(bytes: &[u8], (width, height): (u32, u32), layout: Option<PixelFormat>, stride: usize) -> Option<Picture> {
    if let Some(layout) = layout {
        return Some(Frame::new(bytes, width, height, layout).ok()?.with_stride(stride).ok()?.into());
    }
    // The decoder supplies the Huffman tables that many webcams leave out.
    jpeg::decode(bytes).ok().map(Picture::from)
}
