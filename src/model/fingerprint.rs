//! Recognises an image that a model has learned from, and tells nothing of what it shows.

use std::path::Path;

use image::RgbImage;
use serde::{Deserialize, Serialize};

/// Two checksums of an image. Either is enough to know it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// Of its file, which stays the same when a decoder changes.
    file: [u8; 8],
    /// Of its pixels, which stay the same in another lossless format or with other metadata.
    pixels: [u8; 8],
}

impl Fingerprint {
    /// `pixels` are what the file at `path` decodes to. An image from memory has no file, and is known by them alone.
    pub fn of(path: &Path, pixels: &RgbImage) -> Self {
        let pixels = checksum(pixels);
        Self { file: std::fs::read(path).map_or(pixels, |file| checksum(&file)), pixels }
    }

    pub fn matches(&self, other: &Self) -> bool {
        self.file == other.file || self.pixels == other.pixels
    }
}

/// The CRC-32 of each half. With one alone, two sets of some thousands of images would now and then collide.
fn checksum(bytes: &[u8]) -> [u8; 8] {
    let (first, second) = bytes.split_at(bytes.len() / 2);
    (u64::from(crc32fast::hash(second)) << 32 | u64::from(crc32fast::hash(first))).to_le_bytes()
}
