//! Naming where frames come from, without giving away a password.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

/// Where frames come from. It converts from text as the command line reads it, and prints without passwords.
///
/// ```
/// use houghforest::video::Source;
///
/// assert_eq!(Source::from("1"), Source::Camera(Some(1)));
/// assert_eq!(Source::from("rtsp://admin:secret@gate/live").to_string(), "rtsp://***@gate/live");
/// ```
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The camera with this number in [`cameras`](super::cameras), or the first: `0`, `/dev/video0` or a link to it.
    Camera(Option<u32>),
    /// The URL of an RTSP, HTTP or other stream that ffmpeg reads.
    Stream(String),
    /// A video file, played at its own pace, or an SDP file that describes an RTP stream.
    File(PathBuf),
    /// Raw frames on standard input: `-`.
    Stdin,
}

impl Default for Source {
    /// The first camera.
    fn default() -> Self {
        Self::Camera(None)
    }
}

impl<T: AsRef<OsStr> + ?Sized> From<&T> for Source {
    fn from(name: &T) -> Self {
        let path = Path::new(name);
        let text = path.to_string_lossy();
        let target = path.canonicalize();
        let device = target.as_deref().unwrap_or(path).to_str().and_then(|path| path.strip_prefix("/dev/video"));
        // A mistyped URL is still a stream, so that the error does not show its password.
        let has_login = text.split_once(':').is_some_and(|(before, after)| before.len() > 1 && after.contains('@'));
        if let Ok(index) = device.unwrap_or(&text).parse() {
            Self::Camera(Some(index))
        } else if text == "-" {
            Self::Stdin
        } else if target.is_err() && (text.contains("://") || has_login) {
            Self::Stream(text.into())
        } else {
            Self::File(path.into())
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Camera(None) => f.write_str("camera"),
            Self::Camera(Some(index)) => write!(f, "camera {index}"),
            Self::Stream(url) => f.write_str(&redact(url)),
            Self::File(path) => path.display().fmt(f),
            Self::Stdin => f.write_str("standard input"),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Source({self})")
    }
}

/// The scheme of a URL, and what follows its `://`.
pub(super) fn split_scheme(url: &str) -> Option<(&str, &str)> {
    let is_name = |scheme: &str| !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    url.split_once("://").filter(|(scheme, _)| is_name(scheme))
}

/// Hides the login and any parameters. Cameras take passwords in both, and people leave them unescaped.
fn redact(url: &str) -> String {
    const PARAMETERS: [char; 3] = ['?', '=', '#'];
    let rest = split_scheme(url).map_or(url, |(_, rest)| rest);
    let scheme = &url[..url.len() - rest.len()];
    let (login, place) = match rest.rsplit_once('@') {
        // The `@` may end a login or lie inside a parameter, so neither side is safe.
        Some((before, _)) if before.contains(PARAMETERS) => return format!("{scheme}***"),
        Some((_, place)) => ("***@", place),
        None => ("", rest),
    };
    match place.find(PARAMETERS) {
        Some(at) => format!("{scheme}{login}{}***", &place[..=at]),
        None => format!("{scheme}{login}{place}"),
    }
}
