//! Reporting how far training has come, and stopping it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Error, Result};

/// How far training has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub stage: &'static str,
    /// The share of the work that is done, from 0 to 1.
    pub done: f32,
}

const WHOLE: f32 = 1e9;

pub(crate) type Listener<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// A share of the whole work, which may run beside other shares.
#[derive(Clone, Copy)]
pub(crate) struct ProgressSpan<'a> {
    listener: Listener<'a>,
    done: &'a AtomicU32,
    share: f32,
    stage: &'static str,
}

impl<'a> ProgressSpan<'a> {
    pub fn new(listener: Listener<'a>, done: &'a AtomicU32) -> Self {
        Self { listener, done, share: 1.0, stage: "starting" }
    }

    pub fn part(self, stage: &'static str, share: f32) -> Self {
        Self { share: self.share * share, stage, ..self }
    }

    /// A part of the same stage.
    pub fn share(self, share: f32) -> Self {
        self.part(self.stage, share)
    }

    /// Counts all the work as done, whatever steps were left out.
    pub fn finish(self) -> Result<()> {
        self.done.store(WHOLE as u32, Ordering::Relaxed);
        self.part("finishing", 0.0).advance(0.0)
    }

    /// Counts `fraction` of this share as done.
    pub fn advance(self, fraction: f32) -> Result<()> {
        let step = (self.share * fraction * WHOLE) as u32;
        let done = ((self.done.fetch_add(step, Ordering::Relaxed) + step) as f32 / WHOLE).min(1.0);
        match (self.listener)(Progress { stage: self.stage, done }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }
}
