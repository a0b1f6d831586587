//! The label file, which one process holds at a time.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::dataset::resume::{DESCRIPTION, identity};
use crate::{Dataset, Error, Result, files};

pub struct Store {
    path: PathBuf,
    /// The file as this process last saw it.
    stamp: Option<Stamp>,
    /// The system releases it however the process ends.
    _lock: File,
}

#[derive(PartialEq)]
struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self { bytes: metadata.len(), modified: metadata.modified().ok()? })
    }
}

impl Store {
    /// Fails if `path` cannot be written, or another process has it.
    pub fn lock(path: &Path) -> Result<Self> {
        if files::is_stream(path) {
            return Err(Error::file(path, "is not a file, so labels could not be read from it again"));
        }
        files::check_output(path, &[]).map_err(|error| Error::Invalid(format!("{error}; choose a file with -o")))?;
        // Each save replaces the label file, so the lock is on a hidden one beside it.
        let target = identity(path);
        let mut name = OsString::from(".");
        name.push(target.file_name().unwrap_or_default());
        let lock_path = target.with_file_name(name).with_added_extension("lock");
        let lock = File::options().append(true).create(true).open(&lock_path);
        let lock = lock.map_err(|source| Error::io(&lock_path, source))?;
        // Where the file system has no locks, the stamp still guards the file.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::file(path, "another `houghforest label` has it open; use that one's page, or stop it"));
        }
        Ok(Self { path: path.to_owned(), stamp: Stamp::of(path), _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What [`save`](Self::save) would write.
    pub fn contents(&self, dataset: &Dataset) -> String {
        dataset.to_coco(&self.path, DESCRIPTION)
    }

    pub fn save(&mut self, dataset: &Dataset) -> Result<()> {
        if self.path.is_file() && Stamp::of(&self.path) != self.stamp {
            return Err(Error::file(&self.path, "another program has changed it; move it away to save these labels"));
        }
        files::write_atomic(&self.path, self.contents(dataset).as_bytes())?;
        self.stamp = Stamp::of(&self.path);
        Ok(())
    }
}
