//! Writing files so that a failure leaves the old one whole, and checking first that nothing would be lost.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// The most symbolic links followed from one path, as on Linux.
const MAX_LINKS: usize = 40;

/// Writes `bytes` beside `path`, then renames the result into place.
///
/// An old file keeps its permissions and a symbolic link keeps its target. A device or pipe is written directly.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        if is_stream(path) {
            return File::options().append(true).open(path)?.write_all(bytes);
        }
        let (mut file, target) = stage(path)?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(target).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|source| Error::io(path, source))
}

/// Fails if `path` could not be written, or is the same file as one of `inputs`. It changes nothing.
pub fn check_output(path: &Path, inputs: &[&Path]) -> Result<()> {
    if is_stream(path) {
        return Ok(());
    }
    let is_output = |input: &&Path| input.is_file() && same_file::is_same_file(path, input).unwrap_or(false);
    if path.is_file() && inputs.iter().any(is_output) {
        return Err(Error::file(path, "is also an input; choose another output"));
    }
    stage(path).map(drop).map_err(|source| Error::io(path, source))
}

/// Whether writing `path` would destroy something other than an earlier result that begins with one of `openings`.
pub fn holds_other_data(path: &Path, openings: &[&str]) -> Result<bool> {
    if is_stream(path) || !path.is_file() {
        return Ok(false);
    }
    let longest = openings.iter().map(|opening| opening.len() as u64).max().unwrap_or(1);
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(longest).read_to_end(&mut head));
    read.map_err(|source| Error::io(path, source))?;
    Ok(!head.is_empty() && !openings.iter().any(|opening| head.starts_with(opening.as_bytes())))
}

/// Makes `folder` and any missing parents.
pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|source| Error::io(folder, source))
}

/// Whether `path` is a device, a pipe or an open descriptor, which a rename would replace instead of write to.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|stream| path.starts_with(stream))
        || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// An empty file beside the one that `path` leads to, with the permissions it should have, and that file's path.
fn stage(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = follow_links(path)?;
    if target.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let old = match File::options().write(true).open(&target) {
        Ok(file) => Some(file.metadata()?.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let folder = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // `File::create_new` obeys the umask, where tempfile's own files are private to their owner.
    let file = tempfile::Builder::new().prefix(".houghforest-").make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = old {
        file.as_file().set_permissions(permissions)?;
    }
    Ok((file, target))
}

/// Where a chain of symbolic links ends, whether or not a file is there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !target.is_symlink() {
            return Ok(target);
        }
        let next = fs::read_link(&target)?;
        target.pop();
        target.push(next);
    }
    Err(io::Error::other("too many symbolic links"))
}
