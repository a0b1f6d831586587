//! Trains and scores every benchmark set with the default settings, and prints the table of `docs/accuracy.md`.
//!
//! `cargo bench --bench accuracy -- DATA [ROW...] [seeds=N] [SETTING=VALUE...]`

mod common;

use std::path::Path;
use std::time::Instant;

use houghforest::eval::{self, ImageResult};
use houghforest::scenes::{Scenes, Shape, tiles};
use houghforest::{Backend, Dataset, Model, Options, Settings};

use crate::common::{Outcome, few, uiuc};

const ROWS: [&str; 15] = [
    "cars",
    "pedestrians",
    "faces",
    "blood",
    "chess",
    "logs",
    "bolts",
    "thermal_cars",
    "voc10",
    "faces-20",
    "blood-20",
    "chess-20",
    "blood-15%",
    "plates",
    "tiles",
];

/// The training set of a row, and its test sets.
fn sets(data: &Path, row: &str, scratch: &Path) -> Outcome<(Dataset, Vec<Dataset>)> {
    if row == "plates" {
        let plates = Scenes { size: [4000, 3000], shapes: vec![Shape::Disc], count: [0, 1500], sizes: [16.0, 80.0] };
        let mut test = plates.write(scratch, 100..105)?;
        test.images.extend(Scenes { count: [0, 0], ..plates.clone() }.write(scratch, 200..201)?.images);
        return Ok((plates.write(scratch, 0..30)?, vec![test]));
    }
    if row == "tiles" {
        return Ok((tiles::dataset(0..50), vec![tiles::dataset(1000..1100)]));
    }
    let (name, part) = row.split_once('-').unwrap_or((row, ""));
    let open = |split: &str| common::open(data, name, split);
    let mut train = open("train")?;

    match part {
        "20" => train = few(&train, 20),
        "15%" => {
            for (_, image) in train.images.iter_mut().enumerate().filter(|(index, _)| index % 20 >= 3) {
                image.labels.clear();
            }
        }
        _ => {}
    }
    let splits = if name == "cars" { &["test", "test-scale"][..] } else { &["test"] };
    Ok((train, splits.iter().map(|split| open(split)).collect::<Result<_, _>>()?))
}

/// The named figures of a model on a row's test sets.
fn figures(row: &str, model: &Model, tests: &[Dataset]) -> Outcome<Vec<(&'static str, f32)>> {
    let options = Options { backend: Backend::Cpu, ..Options::default() };
    let first = eval::evaluate(model, &options, &tests[0])?;
    let overall = first.scores.overall;
    let mut figures = match row {
        "cars" => {
            let scaled = eval::evaluate(model, &options, &tests[1])?;
            vec![("EER", uiuc(&first.results)[0]), ("scale EER", uiuc(&scaled.results)[0])]
        }
        "plates" => {
            let error = |image: &ImageResult| {
                let count = image.detections.iter().filter(|found| found.score >= model.threshold()).count();
                count.abs_diff(image.labels.len()) as f32 / image.labels.len().max(1) as f32
            };
            vec![("worst count error", first.results.iter().map(error).fold(0.0, f32::max))]
        }
        "logs" => vec![("AP50", overall.ap50), ("AP", overall.ap), ("count error", overall.count_error)],
        _ => vec![("AP50", overall.ap50), ("AP", overall.ap)],
    };
    figures.extend([("F", overall.f), ("best F", overall.best_f)]);
    Ok(figures)
}

fn main() -> Outcome<()> {
    let mut arguments = common::arguments();
    let Some(data) = arguments.next() else {
        println!("usage: cargo bench --bench accuracy -- DATA [ROW...] [seeds=N] [SETTING=VALUE...]");
        return Ok(());
    };
    let mut rows = Vec::new();
    let mut settings = Settings::default();
    let mut seeds = 3;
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
        let mut runs = Vec::new();
        let mut seconds = 0.0;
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
