//! Pictures that only ffmpeg reads, such as HEIC and AVIF.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use image::{DynamicImage, ImageFormat, ImageReader};

use super::hdr::Transfer;
use super::{MAX_PIXELS, Outcome};

/// With no `-map` and no filter, ffmpeg chooses the main picture and joins its tiles.
const OUTPUT: &str = "-frames:v 1 -c:v png -compression_level 0 -f image2pipe pipe:1";
/// The properties of a HEIF picture come before its pixels, within so many bytes.
const HEIF_HEADER: u64 = 64 << 10;

/// Names a file so that ffmpeg takes it for neither an option nor a protocol.
pub(crate) fn file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Why ffmpeg could not be started, and what to do.
pub(crate) fn not_started(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "this needs ffmpeg, which is not on the PATH; install it with \
            `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`"
            .to_owned(),
        _ => format!("cannot run ffmpeg: {error}"),
    }
}

/// Whether a file that starts like this is HEIC or AVIF, as a phone's photo may be under any name.
pub(super) fn is_heif(start: &[u8]) -> bool {
    [b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypavif"].iter().any(|brand| start.get(4..12) == Some(&brand[..]))
}

/// Whether a HEIF file says that its picture is stored turned or mirrored.
fn is_stored_turned(path: &Path) -> io::Result<bool> {
    let mut header = Vec::new();
    File::open(path)?.take(HEIF_HEADER).read_to_end(&mut header)?;
    // Each property is a box of nine bytes: its length, its name and its value.
    let turns = |part: &[u8; 9]| {
        matches!(part, [0, 0, 0, 9, b'i', b'r', b'o', b't', 1..=3] | [0, 0, 0, 9, b'i', b'm', b'i', b'r', _])
    };
    Ok(is_heif(&header) && header.array_windows().any(turns))
}

pub(super) fn decode(path: &Path) -> Outcome<DynamicImage> {
    let mut command = Command::new("ffmpeg");
    command.args(["-hide_banner", "-nostats", "-nostdin", "-loglevel", "level+info", "-protocol_whitelist", "file"]);
    command.args(["-max_pixels", &MAX_PIXELS.to_string(), "-i"]).arg(file_url(path)).args(OUTPUT.split(' '));
    let output = command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1").stdin(Stdio::null()).output();
    let output = output.map_err(not_started)?;
    let log = String::from_utf8_lossy(&output.stderr);
    let error = log.lines().find_map(|line| line.split_once("[error] ").or_else(|| line.split_once("[fatal] ")));
    // Older versions succeed with a single tile, or with the picture on its side.
    let cause = if error.is_some() || !output.status.success() {
        error.map_or("it failed", |(_, cause)| cause.trim())
    } else if log.contains("Tile Grid") && !log.contains("xstack") {
        "it does not join its tiles"
    } else if is_stored_turned(path)? && !log.contains("rotation of") {
        "it does not turn it upright"
    } else {
        let image = super::decode(ImageReader::with_format(Cursor::new(output.stdout), ImageFormat::Png))?;
        let Some(transfer) = log.lines().find(|line| line.contains("Stream")).and_then(Transfer::named_in) else {
            return Ok(image);
        };
        let mut image = image.into_rgb8();
        transfer.tone_map(&mut image);
        return Ok(image.into());
    };
    Err(format!("this ffmpeg cannot read it ({cause}); install the latest, or export the picture as JPEG").into())
}
