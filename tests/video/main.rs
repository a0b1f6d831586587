//! Cameras, streams, files and the window. These need `ffmpeg`, `cc`, the kernel's headers, `Xvfb` and `xdotool`.

#![cfg(target_os = "linux")]

mod camera;
mod counting;
mod files;
mod streams;
mod support;
mod watch;
mod window;
