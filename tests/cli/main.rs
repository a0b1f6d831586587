//! The command line, run as a user runs it.

#![cfg(feature = "cli")]

mod commands;
mod desk;
#[cfg(unix)]
mod faults;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(all(feature = "label", target_os = "linux"))]
mod label;
