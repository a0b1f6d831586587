//! Trains and scores every benchmark set with the default settings, and prints the table of `docs/accuracy.md`.
//!
//! `cargo bench --bench accuracy -- DATA [ROW...] [seeds=N] [SETTING=VALUE...]`

use std::path::Path;
use std::time::Instant;

use houghforest::eval::{self, ImageResult};
use houghforest::scenes::{Scenes, Shape};
use houghforest::{Backend, Dataset, Model, Options, Rect, Settings};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const ROWS: [&str; 11] = [
    "cars",
    "pedestrians",
    "faces",
    "blood",
    "chess",
    "voc10",
    "faces-20",
    "blood-20",
    "chess-20",
    "blood-15%",
    "plates",
];

/// The training set of a row, and its test sets.
fn sets(data: &Path, row: &str, scratch: &Path) -> Outcome<(Dataset, Vec<Dataset>)> {
    if row == "plates" {
        let plates = Scenes { size: [4000, 3000], shapes: vec![Shape::Disc], count: [0, 1500], sizes: [16.0, 80.0] };
        let mut test = plates.write(scratch, 100..105)?;
        test.images.extend(Scenes { count: [0, 0], ..plates.clone() }.write(scratch, 200..201)?.images);
        return Ok((plates.write(scratch, 0..30)?, vec![test]));
    }
    let (name, part) = row.split_once('-').unwrap_or((row, ""));
    let open = |split: &str| Dataset::open(data.join(name).join(format!("{split}.json")));
    let mut train = open("train")?;
    let count = train.images.len();
    match part {
        "20" => train.images = (0..20).map(|index| train.images[index * count / 20].clone()).collect(),
        "15%" => train
            .images
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| index % 20 >= 3)
            .for_each(|(_, image)| image.labels.clear()),
        _ => {}
    }
    let splits = if name == "cars" { &["test", "test-scale"][..] } else { &["test"] };
    Ok((train, splits.iter().map(|split| open(split)).collect::<Result<_, _>>()?))
}

/// The equal-error rate under the UIUC rule: a box's centre and width lie in an ellipsoid around the car's.
fn uiuc_equal_error(results: &[ImageResult]) -> f32 {
    let mut judged = Vec::new();
    for image in results {
        let mut open: Vec<_> = image.labels.iter().map(|label| label.rect).collect();
        for found in &image.detections {
            let off = |car: &Rect| {
                let ([x, y], [car_x, car_y]) = (found.rect.centre(), car.centre());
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
    let cars = results.iter().map(|image| image.labels.len()).sum();
    judged.iter().take(cars).filter(|(_, hit)| *hit).count() as f32 / cars as f32
}

/// The named figures of a model on a row's test sets.
fn figures(row: &str, model: &Model, tests: &[Dataset]) -> Outcome<Vec<(&'static str, f32)>> {
    let options = Options { backend: Backend::Cpu, ..Options::default() };
    let first = eval::evaluate(model, &options, &tests[0])?;
    let overall = first.scores.overall;
    let mut figures = match row {
        "cars" => {
            let scaled = eval::evaluate(model, &options, &tests[1])?;
            vec![("EER", uiuc_equal_error(&first.results)), ("scale EER", uiuc_equal_error(&scaled.results))]
        }
        "plates" => {
            let error = |image: &ImageResult| {
                let count = image.detections.iter().filter(|found| found.score >= model.threshold()).count();
                count.abs_diff(image.labels.len()) as f32 / image.labels.len().max(1) as f32
            };
            vec![("worst count error", first.results.iter().map(error).fold(0.0, f32::max))]
        }
        _ => vec![("AP50", overall.ap50), ("AP", overall.ap)],
    };
    figures.extend([("F", overall.f), ("best F", overall.best_f)]);
    Ok(figures)
}

fn main() -> Outcome<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let Some(data) = arguments.next() else {
        println!("usage: cargo bench --bench accuracy -- DATA [ROW...] [seeds=N] [SETTING=VALUE...]");
        return Ok(());
    };
    let (mut rows, mut settings, mut seeds) = (Vec::new(), Settings::default(), 3);
    for argument in arguments {
        match argument.split_once('=') {
            Some(("seeds", count)) => seeds = count.parse::<std::num::NonZeroU64>()?.get(),
            Some((name, value)) => settings.set(name, value)?,
            None => rows.push(*ROWS.iter().find(|row| **row == argument).ok_or(format!("the rows are {ROWS:?}"))?),
        }
    }
    println!("| Set | Mean of {seeds} seeds | Training |\n|---|---|---|");
    for row in if rows.is_empty() { &ROWS[..] } else { &rows } {
        let scratch = tempfile::tempdir()?;
        let (train, tests) = sets(Path::new(&data), row, scratch.path())?;
        let (mut runs, mut seconds) = (Vec::new(), 0.0);
        for seed in 0..seeds {
            settings.seed = seed;
            let start = Instant::now();
            let model = houghforest::train(&train, &settings)?.model;
            seconds += start.elapsed().as_secs_f32() / seeds as f32;
            runs.push(figures(row, &model, &tests)?);
        }
        let mean = |index: usize| {
            format!("{} {:.3}", runs[0][index].0, runs.iter().map(|run| run[index].1).sum::<f32>() / seeds as f32)
        };
        println!("| `{row}` | {} | {seconds:.0} s |", Vec::from_iter((0..runs[0].len()).map(mean)).join(", "));
    }
    Ok(())
}
