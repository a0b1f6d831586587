//! Writing files so that a failure leaves the old one whole.

use std::io::Write;
use std::path::Path;

use crate::{Error, Result};

/// Writes `bytes` beside `path`, then renames the result into place.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|source| Error::io(path, source))
}
