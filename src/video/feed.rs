//! The one-frame slot between a source's thread and its reader.

use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::decoder::Decoder;
use super::ffmpeg::Process;
use super::{Outcome, VideoFrame};
use crate::Picture;

/// What has become of a source's frames so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Frames that arrived whole.
    pub captured: u64,
    /// Those of them that a newer one replaced before they were read, pauses aside.
    pub dropped: u64,
    /// Frames skipped because they could not be decoded.
    pub corrupt: u64,
    /// Times that a lost stream came back.
    pub reconnects: u64,
}

#[derive(Default)]
pub(super) struct State {
    pub newest: Option<VideoFrame>,
    /// How the source ended, once it has.
    pub end: Option<Outcome>,
    pub stopped: bool,
    pub paused: bool,
    pub counts: Counts,
    pub warnings: Vec<String>,
    /// The ffmpeg to kill on stopping, since the source's thread may be blocked on it.
    pub ffmpeg: Option<Process>,
    /// The moment of time zero.
    origin: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Feed {
    state: Mutex<State>,
    changed: Condvar,
}

impl Feed {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Changes the state and wakes whoever waits on it.
    pub fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }

    /// Waits until `ready` holds or the capture is stopped.
    pub fn wait(&self, ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        self.changed.wait_while(self.state(), |state| !state.stopped && !ready(state)).unwrap()
    }

    /// Sleeps, unless the capture is stopped.
    pub fn sleep(&self, time: Duration) {
        drop(self.changed.wait_timeout_while(self.state(), time, |state| !state.stopped));
    }

    pub fn running(&self) -> bool {
        !self.state().stopped
    }

    /// Seconds since the first frame.
    pub fn now(&self) -> f64 {
        self.state().origin.map_or(0.0, |origin| origin.elapsed().as_secs_f64())
    }

    /// Keeps a warning. A reader that never asks for them gets only the first hundred.
    pub fn warn(&self, warning: String) {
        let warnings = &mut self.state().warnings;
        warnings.push(warning);
        warnings.truncate(100);
    }

    /// Offers a live frame.
    pub fn publish(&self, image: Picture) {
        self.publish_at(image, self.now());
    }

    /// Offers a frame when its `time` has come.
    pub fn publish_at(&self, image: Picture, time: f64) {
        self.state().origin.get_or_insert_with(Instant::now);
        self.sleep(Duration::try_from_secs_f64(time - self.now()).unwrap_or_default());
        self.change(|state| {
            let stale = state.newest.replace(VideoFrame { image, index: state.counts.captured, time });
            state.counts.captured += 1;
            state.counts.dropped += u64::from(stale.is_some() && !state.paused);
        });
    }

    /// Offers a frame of a recording, whose clock stands still during a pause.
    pub fn play(&self, image: Picture, time: f64) {
        let start = Instant::now();
        if self.state().paused {
            let mut state = self.wait(|state| !state.paused);
            state.origin = state.origin.map(|origin| origin + start.elapsed());
        }
        self.publish_at(image, time);
    }

    /// Hands each frame of `decoder` to `offer`, until it ends or the capture is stopped.
    pub fn drain(&self, decoder: &mut Decoder, mut offer: impl FnMut(&Decoder, Picture)) {
        self.state().ffmpeg = Some(decoder.ffmpeg.process.clone());
        while self.running() {
            let image = decoder.read();
            self.state().counts.corrupt += std::mem::take(&mut decoder.corrupt);
            let Some(image) = image else { return };
            offer(decoder, image);
        }
        decoder.ffmpeg.process.kill();
    }
}
