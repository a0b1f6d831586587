//! An export's zip, unpacked into a temporary folder.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use zip::ZipArchive;

use crate::dataset::{Dataset, Origin, ReadOptions, assemble};
use crate::{Error, Result};

const MAX_FILES: usize = 1_000_000;
/// The most that a zip unpacks to, in bytes.
const MAX_BYTES: u64 = 32 << 30;
/// What any zip may unpack to, in bytes, since drawn pictures and labels pack very well.
const FREE_BYTES: u64 = 256 << 20;
/// Past that, the most that a zip unpacks to as a multiple of its size.
const MAX_RATIO: u64 = 200;

/// Reads the zip at `path` as a folder. Messages name files as if the zip were that folder.
pub fn open(path: &Path, options: &ReadOptions) -> Result<Dataset> {
    let mut origin = Origin::default();
    let folder = origin.scratch()?.join(path.file_name().unwrap_or_default());
    let file = File::open(path).map_err(|source| Error::io(path, source))?;
    unpack(file, &folder).map_err(|cause| Error::file(path, cause))?;

    let rename = |text: &str| text.replace(&*folder.to_string_lossy(), &path.to_string_lossy());
    let mut dataset = assemble::dataset(&folder, options, origin).map_err(|error| match error {
        Error::Io { path, source } => Error::io(rename(&path.to_string_lossy()), source),
        Error::File { path, cause } => Error::file(rename(&path.to_string_lossy()), rename(&cause)),
        other => other,
    })?;
    for warning in &mut dataset.warnings {
        *warning = rename(warning);
    }
    dataset.origin.files = vec![path.to_owned()];
    Ok(dataset)
}

fn unpack(file: File, folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let limit = file.metadata()?.len().saturating_mul(MAX_RATIO).clamp(FREE_BYTES, MAX_BYTES);
    let mut archive = ZipArchive::new(BufReader::new(file))?;
    if archive.len() > MAX_FILES {
        Err(format!("more than the limit of {MAX_FILES} files: unpack it first"))?;
    }
    let mut total = 0u64;
    for index in 0..archive.len() {
        total = total.saturating_add(archive.by_index_data(index)?.size());
    }
    if total > limit {
        Err(format!("unpacks to {total} bytes, past the limit of {limit} for a zip of its size: unpack it first"))?;
    }
    fs::create_dir(folder)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        if entry.is_file() {
            let target = folder.join(entry.enclosed_name().ok_or("holds a path that leads out of it")?);
            fs::create_dir_all(target.parent().unwrap_or(folder))?;
            // One byte more than was stated lets the reader reach the end, where it checks the sum.
            let size = entry.size();
            if io::copy(&mut entry.by_ref().take(size + 1), &mut File::create(target)?)? > size {
                Err("holds a file that is larger than it states")?;
            }
        }
    }
    Ok(())
}
