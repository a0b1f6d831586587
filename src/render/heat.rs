//! A Hough map over its image.

use image::{GrayImage, RgbImage};

/// The image is dimmed so many times, which leaves it just legible under the votes.
const DIMMING: i32 = 5;

/// [`Detector::hough_map`](crate::Detector::hough_map) in the colours of a flame, over a faint copy of its image.
pub fn heat_map(votes: &GrayImage, image: &RgbImage) -> RgbImage {
    let mut picture = image.clone();
    for (pixel, &votes) in picture.pixels_mut().zip(votes.as_raw()) {
        // Red fills first, then green, then blue.
        let heat = 3 * i32::from(votes);
        let ground = i32::from(pixel[1]) / DIMMING;
        pixel.0 = [0, 255, 510].map(|start| (ground + (heat - start).max(0)).min(255) as u8);
    }
    picture
}
