//! Values that a forked child must leave alone.

use std::mem::ManuallyDrop;
use std::process;
use std::sync::{Mutex, PoisonError};

use houghforest::{Error, Result};

/// A value with threads, locks or child processes behind it. `fork` copies the value but none of those, so in a child
/// any use of it could wait for ever, and dropping it could end what the parent still needs.
pub struct ProcessLocal<T> {
    owner: u32,
    value: ManuallyDrop<Mutex<T>>,
}

impl<T> ProcessLocal<T> {
    pub fn new(value: T) -> Self {
        Self { owner: process::id(), value: ManuallyDrop::new(Mutex::new(value)) }
    }

    pub fn is_inherited(&self) -> bool {
        self.owner != process::id()
    }

    /// Gives `work` the value, one thread at a time. Call it without the GIL.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        if self.is_inherited() {
            return Err(Error::Invalid("this was started before the process forked; start it again here".into()));
        }
        work(&mut self.value.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl<T> Drop for ProcessLocal<T> {
    fn drop(&mut self) {
        if !self.is_inherited() {
            // SAFETY: the value is not used again.
            unsafe { ManuallyDrop::drop(&mut self.value) };
        }
    }
}
