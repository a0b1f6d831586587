//! Each CPU stage's time over frames of many sizes and kinds, beside the time to copy the bytes it must touch.
//! It begins with the amount of work in a frame.
//!
//! `cargo bench --bench stages [-- MODEL]`

use std::hint::black_box;
use std::time::{Duration, Instant};

use houghforest::explain::workload;
use houghforest::scenes::Scenes;
use houghforest::{Backend, Detector, Model, Options};
use image::{Rgb, RgbImage, imageops};

const STAGES: [&str; 6] = ["pyramid", "channels", "vote", "peaks", "heads", "suppress"];
const MIN_SIZE: f32 = 100.0;

/// The median of each figure that `run` gives, over half a second and at least five runs.
fn medians(mut run: impl FnMut() -> Vec<Duration>) -> Vec<f64> {
    let mut runs = Vec::new();
    let start = Instant::now();
    while runs.len() < 5 || start.elapsed() < Duration::from_millis(500) {
        runs.push(run());
    }
    let median = |index: usize| {
        let mut times: Vec<_> = runs.iter().map(|run| run[index]).collect();
        times.sort_unstable();
        times[times.len() / 2].as_secs_f64() * 1000.0
    };
    (0..runs[0].len()).map(median).collect()
}

/// Milliseconds for one core to copy so many bytes.
fn copy_time(bytes: usize) -> f64 {
    let from = vec![1u8; bytes];
    let mut to = vec![0u8; bytes];
    medians(|| {
        let start = Instant::now();
        black_box(&mut to).copy_from_slice(black_box(&from));
        vec![start.elapsed()]
    })[0]
}

fn row(name: &str, figures: impl IntoIterator<Item = f64>) {
    println!("| {name} | {} |", Vec::from_iter(figures.into_iter().map(|figure| format!("{figure:.3}"))).join(" | "));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = Model::open(std::env::args().skip(1).find(|argument| argument != "--bench").unwrap_or("face".into()))?;
    let options = Options { backend: Backend::Cpu, min_size: Some(MIN_SIZE), ..Options::default() };
    let mut detector = Detector::new(&model, &options)?;
    let photo = image::load_from_memory(include_bytes!("../assets/astronaut.jpg"))?.into_rgb8();
    for [w, h] in [[640, 480], [1920, 1080]] {
        let options = Options { backend: Backend::Cpu, min_size: Some(40.0), ..Options::default() };
        let frame = imageops::resize(&photo, w, h, imageops::FilterType::Triangle);
        println!("{w}x{h}, boxes of 40 px and up: {:?}\n", workload(&model, &options, &frame)?);
    }
    println!("| Frame, ms | all | {} |\n|{}", STAGES.join(" | "), "---|".repeat(STAGES.len() + 2));
    for [w, h] in [[160, 120], [640, 480], [1920, 1080], [4000, 3000], [8192, 8192]] {
        let frames = [
            ("blank", RgbImage::from_pixel(w, h, Rgb([128; 3]))),
            ("photo", imageops::resize(&photo, w, h, imageops::FilterType::Triangle)),
            ("a face every 256 px", RgbImage::from_fn(w, h, |x, y| photo[(100 + x % 256, y % 256)])),
            (
                "clutter",
                Scenes {
                    size: [w, h],
                    count: [(w * h / 20_000) as usize; 2],
                    sizes: [40.0, 100.0],
                    ..Scenes::default()
                }
                .draw(0)
                .0,
            ),
        ];
        for (kind, frame) in frames {
            detector.detect(&frame)?;
            let times = medians(|| {
                let start = Instant::now();
                black_box(detector.detect(&frame).expect("it worked before"));
                let time = |stage| {
                    detector.stages().iter().find(|(name, _)| *name == stage).map_or(Duration::ZERO, |&(_, time)| time)
                };
                [start.elapsed()].into_iter().chain(STAGES.map(time)).collect()
            });
            row(&format!("{w}x{h} {kind}"), times);
        }
        // The frame; then 16 bytes a cell, written once and read once; then one byte a cell of Hough space.
        let pixels = (w * h) as usize;
        let cells = workload(&model, &options, &RgbImage::new(w, h))?.cells;
        let limits = [3 * pixels, 16 * cells, 16 * cells, cells].map(copy_time);
        row(&format!("{w}x{h} copying each stage's bytes"), [limits.iter().sum()].into_iter().chain(limits));
    }
    Ok(())
}
