//! Prints where each face is in front of the camera, or in the stream or file named as the first argument.

use houghforest::track::Tracker;
use houghforest::video::{Capture, Source};
use houghforest::{Detector, Model, Options};

fn main() -> houghforest::Result<()> {
    let source = std::env::args_os().nth(1).map_or_else(Source::default, |name| Source::from(&name));
    let mut detector = Detector::new(&Model::open("face")?, &Options::default())?;
    let mut tracker = Tracker::by_class(&detector.class_thresholds());
    detector.set_threshold(tracker.least_score());
    for frame in &Capture::open(source)? {
        let frame = frame?;
        for track in tracker.update(&detector.detect(&frame.image)?, frame.time) {
            let [x, y] = track.detection.rect.centre();
            println!("{:.2} s: face {} is at {x:.0}, {y:.0}", frame.time, track.id);
        }
    }
    Ok(())
}
