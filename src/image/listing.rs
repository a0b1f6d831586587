//! Telling images by their names, and finding them in folders.

use std::path::{Path, PathBuf};

use image::ImageFormat;
use walkdir::WalkDir;

use crate::{Error, Result};

/// The extensions of pictures that ffmpeg may read.
const FOR_FFMPEG: &str = "avif avifs dds dpx heic heics heif hif j2k jls jp2 jpf jpx jxl pcx psd qoi sgi tga";
/// Those of pictures that need their own software: cameras' raw files, linear light, microscopes' and clinics' formats.
const UNREAD: &str = "arw cr2 cr3 crw czi dcm dng exr lif nd2 nef nrw oib orf pef raf rw2 srw svs vsi";
/// Those of JPEG, PNG and TIFF that the `image` crate does not know.
const ALIASES: &str = "btf jpe lsm tf2 tf8";
/// Where a converted copy of a picture is looked for.
const COPIES: [&str; 10] = ["jpg", "JPG", "jpeg", "JPEG", "png", "PNG", "tif", "TIF", "tiff", "TIFF"];

/// Whether the extension of `path` is one of the words of `list`.
pub(crate) fn has_extension(path: &Path, list: &str) -> bool {
    path.extension().is_some_and(|extension| list.split(' ').any(|known| extension.eq_ignore_ascii_case(known)))
}

pub(super) fn is_for_ffmpeg(path: &Path) -> bool {
    has_extension(path, FOR_FFMPEG)
}

pub(super) fn is_unread(path: &Path) -> bool {
    has_extension(path, UNREAD)
}

/// Whether the name is that of a picture, in any case. That includes formats that [`load`](super::load) refuses by
/// name, so that none is passed over in silence.
pub fn is_image(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let is_common = ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled());
    is_common || has_extension(path, ALIASES) || is_for_ffmpeg(path) || is_unread(path)
}

/// The images in a folder and below it, sorted.
///
/// Hidden files and `__MACOSX` are left out, and so is a raw or HEIC original beside a JPEG, PNG or TIFF of its name.
pub fn list(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    walk(folder.as_ref(), usize::MAX).filter(|file| file.as_ref().map_or(true, is_image)).collect()
}

fn has_converted_copy(path: &Path) -> bool {
    (is_for_ffmpeg(path) || is_unread(path)) && COPIES.iter().any(|extension| path.with_extension(extension).is_file())
}

/// The files at most `depth` levels below `folder`, sorted, less what operating systems leave behind and
/// originals that have been converted.
pub(crate) fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = Result<PathBuf>> + use<> {
    let is_junk =
        |name: &str| name.starts_with('.') || ["__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found"].contains(&name);
    let walker = WalkDir::new(folder).follow_links(true).max_depth(depth).sort_by_file_name().into_iter();
    let entries =
        walker.filter_entry(move |entry| entry.depth() == 0 || !is_junk(&entry.file_name().to_string_lossy()));
    entries.filter_map(|entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && !has_converted_copy(entry.path())).then(|| Ok(entry.into_path())),
        Err(error) => {
            let path = error.path()?.to_owned();
            let inside = error.depth() > 0;
            // Only a link back to a folder that is being listed has no I/O error.
            let source = error.into_io_error()?;
            // A broken link is listed, so that whoever opens it reports it.
            Some(if inside && path.is_symlink() { Ok(path) } else { Err(Error::io(path, source)) })
        }
    })
}
