//! What the benchmarks on real data share.

use std::path::Path;

use houghforest::eval::ImageResult;
use houghforest::{Dataset, Rect};

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The command line, without what `cargo bench` adds.
pub fn arguments() -> impl Iterator<Item = String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench")
}

pub fn open(data: &Path, set: &str, split: &str) -> Outcome<Dataset> {
    Ok(Dataset::open(data.join(set).join(format!("{split}.json")))?)
}

/// So many images, at even steps through a set.
pub fn few(dataset: &Dataset, count: usize) -> Dataset {
    let images = (0..count).map(|index| dataset.images[index * dataset.images.len() / count].clone());
    Dataset { images: images.collect(), ..dataset.clone() }
}

/// The equal-error rate and the best F under the UIUC rule: a box's centre and width lie in an ellipsoid around the car's.
pub fn uiuc(results: &[ImageResult]) -> [f32; 2] {
    let mut judged = Vec::new();
    for image in results {
        let mut open: Vec<_> = image.labels.iter().map(|label| label.rect).collect();
        for found in &image.detections {
            let off = |car: &Rect| {
                let [x, y] = found.rect.centre();
                let [car_x, car_y] = car.centre();
                [(x - car_x) / 0.25, (y - car_y) / 0.1, (found.rect.w - car.w) / 0.25]
                    .map(|part| (part / car.w).powi(2))
                    .iter()
                    .sum::<f32>()
            };
            let nearest = (0..open.len()).min_by(|&a, &b| off(&open[a]).total_cmp(&off(&open[b])));
            judged.push((
                found.score,
                nearest.filter(|&car| off(&open[car]) <= 1.0).map(|car| open.remove(car)).is_some(),
            ));
        }
    }
    judged.sort_by(|a, b| b.0.total_cmp(&a.0));
    let cars = results.iter().map(|image| image.labels.len()).sum::<usize>() as f32;
    let mut hits = 0.0;
    let mut best = [0f32; 2];
    for (index, (_, hit)) in judged.into_iter().enumerate() {
        hits += f32::from(hit);
        let accepted = (index + 1) as f32;
        best = [best[0].max(hits / cars.max(accepted)), best[1].max(2.0 * hits / (cars + accepted))];
    }
    best
}
