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
const NEEDS_MEDIA_CONTROLLER: &str = "it needs the media controller, as a Raspberry Pi's camera does; pipe it in: \
    rpicam-vid -n -t 0 --codec yuv420 --width 640 --height 480 -o - | \
    houghforest watch - --size 640x480 --pixel-format yuv420p";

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

/// Such a node gives nothing until its pipeline has been set up, which libcamera does. It is opened only by its number.
fn needs_media_controller(device: &Device) -> bool {
    device.capabilities().is_ok_and(|can| can.device_capabilities().contains(CapabilityFlags::IO_MC))
}

fn first_camera() -> Outcome<Device> {
    let mut missing = NO_CAMERA;
    for (_, device) in nodes() {
        if !device.as_ref().is_ok_and(needs_media_controller) {
            return device;
        }
        missing = NEEDS_MEDIA_CONTROLLER;
    }
    Err(missing.into())
}

/// What a camera calls itself. The kernel cuts that to 31 bytes, even within a character, on which linuxvideo panics.
fn name(device: &Device) -> Option<String> {
    /// `struct v4l2_capability`, which starts with 16 bytes for the driver's name and 32 for the card's.
    type Capability = [u8; 104];
    let mut capability: Capability = [0; _];
    let query = libc::_IOR::<Capability>(b'V'.into(), 0);
    // SAFETY: VIDIOC_QUERYCAP writes as many bytes as its number says, which is the size of the array.
    if unsafe { libc::ioctl(device.as_raw_fd(), query, capability.as_mut_ptr()) } < 0 {
        return None;
    }
    Some(String::from_utf8_lossy(capability[16..48].split(|&byte| byte == 0).next()?).into())
}

/// Every node that gives pictures or cannot be asked. The kernel numbers them below 256.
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
        let name = device.as_ref().ok().and_then(name);
        let mode = device.and_then(|device| modes::choose(&device, &Default::default()).ok_or(UNREADABLE.into()));
        let detail = Some(mode.map_or_else(|cause| cause, |mode| mode.to_string()));
        CameraInfo { index, name: name.unwrap_or_else(|| path(index)), detail }
    };
    nodes().filter(|(_, device)| !device.as_ref().is_ok_and(needs_media_controller)).map(describe).collect()
}

/// Feeds the frames of a camera until it fails or the capture is stopped.
pub(in crate::video) fn run(feed: &Feed, index: Option<u32>, options: &CaptureOptions) -> Outcome {
    let device = match index {
        Some(index) => open(index)?.ok_or(NO_SUCH_CAMERA)?,
        None => first_camera()?,
    };
    let hint = needs_media_controller(&device).then(|| format!("; {NEEDS_MEDIA_CONTROLLER}"));
    stream(feed, device, options).map_err(|cause| cause + &hint.unwrap_or_default())
}

fn stream(feed: &Feed, device: Device, options: &CaptureOptions) -> Outcome {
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
