//! Ending in good order on Ctrl-C.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering};

use houghforest::{Error, Result};

/// The exit code by which a shell tells that Ctrl-C ended a program.
pub const INTERRUPTED: u8 = 130;

static ASKED: AtomicBool = AtomicBool::new(false);

/// The first Ctrl-C or `kill` calls `stop`, so that the rest winds down in order. The second exits at once.
pub fn on_interrupt(stop: impl Fn() + Send + 'static) -> Result<()> {
    let handler = move || {
        if ASKED.swap(true, Ordering::Relaxed) {
            process::exit(INTERRUPTED.into());
        }
        stop();
    };
    ctrlc::set_handler(handler).map_err(|cause| Error::Video(format!("cannot handle Ctrl-C: {cause}")))
}

pub fn is_interrupted() -> bool {
    ASKED.load(Ordering::Relaxed)
}
