//! The most different frames of a video, as image files.

use std::path::Path;

use image::imageops;

use crate::dataset::resume::folder_of;
use crate::dataset::text;
use crate::render::{self, Encoding};
use crate::video::VideoFile;
use crate::{Error, Result, files};

/// More frames than anyone needs to label for a model.
const MOST_FRAMES: usize = 100;
/// Frames are compared at this side: coarse enough to overlook noise, and fine enough to see a small object move.
const THUMBNAIL: u32 = 32;
/// Two frames are the same unless their thumbnails are this far apart, as when four of their values change by 20.
const LEAST_DISTANCE: u32 = 4 * 20 * 20;
/// Frames are considered this many seconds apart, or this share of the time so far, so that long videos give few.
const LEAST_GAP: f64 = 0.1;
const GAP_SHARE: f64 = 0.002;

struct Candidate {
    index: u64,
    thumbnail: Vec<u8>,
}

/// Makes `folder`, with the chosen frames under the names that `detect` gives them. It appears whole or not at all.
pub fn extract(video: &Path, folder: &Path) -> Result<()> {
    let chosen = most_different(&candidates(video)?);
    let failed = |source| Error::io(folder, source);
    let staging = tempfile::tempdir_in(folder_of(folder)).map_err(failed)?;
    let staged = staging.path().join("frames");
    files::create_folder(&staged)?;
    let frames = VideoFile::open(video)?.map_while(Result::ok);
    for frame in frames.filter(|frame| chosen.contains(&frame.index)).take(chosen.len()) {
        let name = format!("{}_{:06}.jpg", text::stem(video), frame.index);
        files::write_atomic(&staged.join(name), &render::encode(&frame.image, Encoding::Jpeg)?)?;
    }
    std::fs::rename(staged, folder).map_err(failed)
}

/// A video that is damaged part of the way gives the frames before that.
fn candidates(video: &Path) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    let mut due = f64::MIN;
    for frame in VideoFile::open(video)? {
        match frame {
            Ok(frame) if frame.time >= due => {
                due = frame.time + LEAST_GAP.max(GAP_SHARE * frame.time);
                let thumbnail = imageops::thumbnail(&*frame.image, THUMBNAIL, THUMBNAIL).into_raw();
                candidates.push(Candidate { index: frame.index, thumbnail });
            }
            Err(error) if candidates.is_empty() => return Err(error),
            _ => {}
        }
    }
    Ok(candidates)
}

/// Farthest-point sampling: each frame is the one least like those before it.
fn most_different(candidates: &[Candidate]) -> Vec<u64> {
    let mut distances = vec![u32::MAX; candidates.len()];
    let mut chosen = Vec::new();
    while chosen.len() < MOST_FRAMES {
        let farthest = candidates.iter().zip(&distances).rev().max_by_key(|&(_, distance)| distance);
        let Some((next, _)) = farthest.filter(|&(_, &distance)| distance >= LEAST_DISTANCE) else { break };
        chosen.push(next.index);
        for (other, distance) in candidates.iter().zip(&mut distances) {
            let squares = next.thumbnail.iter().zip(&other.thumbnail).map(|(a, b)| u32::from(a.abs_diff(*b)).pow(2));
            *distance = squares.sum::<u32>().min(*distance);
        }
    }
    chosen
}
