//! Writing files so that a failure leaves the old one whole, and checking first that nothing would be lost.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// The most symbolic links followed from one path, as on Linux.
const MAX_LINKS: usize = 40;
/// The most bytes that every system takes in one write.
const MAX_WRITE: usize = 1 << 30;

/// Writes `bytes` beside `path`, then renames the result into place.
///
/// An old file keeps its permissions and a symbolic link keeps its target. A device or pipe is written directly.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        if is_stream(path) {
            return write_whole(&mut open_output(path)?, bytes);
        }
        let (mut file, target) = stage(path)?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(target).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|source| Error::io(path, source))
}

/// Writes `bytes` to standard output at once. If that is a file with no room for them all, it gets none.
pub fn print_whole(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    #[cfg(unix)]
    if !bytes.is_empty() {
        stdout.flush()?;
        return write_whole(&mut open_output(Path::new("/dev/stdout"))?, bytes);
    }
    stdout.write_all(bytes)
}

/// Adds `bytes` to `file`. If the disk has no room for them all, the file is left as it was.
pub(crate) fn write_whole(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    if bytes.len() > MAX_WRITE || !file.metadata()?.is_file() {
        return file.write_all(bytes);
    }
    // A file takes part of a write only when it is full. At a limit on its size, another try would end the process.
    let written = file.write(bytes)?;
    if written == bytes.len() {
        return Ok(());
    }
    let end = file.stream_position()?;
    // Whatever lies past the end is another writer's.
    if end == file.metadata()?.len() {
        let start = file.seek(io::SeekFrom::Current(-(written as i64)))?;
        file.set_len(start)?;
    }
    Err(io::Error::new(io::ErrorKind::StorageFull, "the disk is full, or the file has reached a limit on its size"))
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

/// Like [`check_output`], and `path` may replace only an earlier result, which begins with one of `openings`.
pub fn check_result(path: &Path, inputs: &[&Path], openings: &[&str]) -> Result<()> {
    check_output(path, inputs)?;
    if holds_other_data(path, openings)? {
        return Err(Error::file(path, "already holds something else; remove it or choose another output"));
    }
    Ok(())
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

/// The folder that holds `path`, as an absolute path with no links. `path` itself need not exist.
pub fn real_folder(path: &Path) -> io::Result<PathBuf> {
    std::path::absolute(path)?.with_file_name("").canonicalize()
}

/// The path that leads to `target` from the folder that holds `file`.
pub(crate) fn path_from(file: &Path, target: &Path) -> io::Result<PathBuf> {
    let from = real_folder(file)?;
    let to = real_folder(target)?;
    // Between two drives, only the whole path will do.
    let is_same_drive = from.components().next() == to.components().next();
    let mut path = pathdiff::diff_paths(&to, &from).filter(|_| is_same_drive).unwrap_or(to);
    path.extend(target.file_name());
    Ok(path)
}

/// Opens `path` to be written bit by bit. A file starts empty; a stream keeps what was already sent to it.
pub(crate) fn open_output(path: &Path) -> io::Result<File> {
    // Opened again by name, a redirected standard output would have a second position in its file.
    #[cfg(unix)]
    if path == Path::new("/dev/stdout") {
        return std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned().map(File::from);
    }
    if is_stream(path) { File::options().append(true).open(path) } else { File::create(path) }
}

/// Whether `path` is a device, a pipe or an open descriptor, which a rename would replace instead of write to.
pub(crate) fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|stream| path.starts_with(stream))
        || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// An empty file beside the one that `path` leads to, with the permissions it should have, and that file's path.
pub(crate) fn stage(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = follow_links(path)?;
    if target.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let old = match File::options().write(true).open(&target) {
        Ok(file) => Some(file.metadata()?.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let folder = real_folder(&target)?;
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

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_new_file_gets_the_usual_permissions_and_an_old_one_keeps_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let [usual, ours] = ["usual", "ours"].map(|name| folder.path().join(name));
        fs::write(&usual, "").unwrap();
        write_atomic(&ours, b"one").unwrap();
        assert_eq!(mode(&ours), mode(&usual));
        fs::set_permissions(&ours, fs::Permissions::from_mode(0o640)).unwrap();
        write_atomic(&ours, b"two").unwrap();
        assert_eq!((mode(&ours), fs::read(&ours).unwrap()), (0o640, b"two".into()));
    }

    #[test]
    fn a_link_is_written_through_and_counts_as_its_target() {
        let folder = tempfile::tempdir().unwrap();
        let [link, target] = ["link", "target"].map(|name| folder.path().join(name));
        symlink("target", &link).unwrap();
        write_atomic(&link, b"new").unwrap();
        assert!(link.is_symlink() && fs::read(&target).unwrap() == b"new");
        assert!(check_output(&link, &[&target]).is_err());
    }

    #[test]
    fn a_check_refuses_what_cannot_be_written_and_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        for unwritable in ["", "gone/model", "model/"] {
            assert!(check_output(&folder.path().join(unwritable), &[]).is_err(), "{unwritable}");
        }
        check_output(&folder.path().join("model"), &[]).unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
