//! Reproduces the papers' tables and figures, and measures every method, for `docs/papers.md`.
//!
//! `cargo bench --bench papers -- DATA [presets|weights|classes|methods|angles|update]...`
//!
//! Tables go to standard output, and figures to `docs/figures`.

mod classes;
#[path = "../common/mod.rs"]
mod common;
mod figures;
mod methods;
mod update;
mod weights;

use std::path::Path;

use houghforest::eval::{self, Evaluation};
use houghforest::explain::{Workload, workload};
use houghforest::{Backend, Dataset, Model, Options, Settings, images};

use crate::common::{Outcome, few, open, uiuc};

const VOTES_ONLY: &str = "regress_trees=0 verify_trees=0 refine_trees=0 name_trees=0";

/// Trains with `changes` to a preset, or to the defaults. No figure here needs calibrated scores.
fn train(dataset: &Dataset, preset: Option<&str>, changes: &str) -> Outcome<Model> {
    let mut settings = preset.map_or(Ok(Settings::default()), Settings::preset)?;
    format!("validate=false screen=false {changes}").split_whitespace().try_for_each(|pair| settings.apply(pair))?;
    Ok(houghforest::train(dataset, &settings)?.model)
}

fn on_cpu() -> Options {
    Options { backend: Backend::Cpu, ..Options::default() }
}

fn evaluate<'a>(model: &Model, dataset: &'a Dataset) -> Outcome<Evaluation<'a>> {
    Ok(eval::evaluate(model, &on_cpu(), dataset)?)
}

/// The mean of one count over ten images.
fn mean_work(model: &Model, dataset: &Dataset, count: fn(Workload) -> usize) -> Outcome<usize> {
    let mut sum = 0;
    for image in few(dataset, 10).images {
        sum += count(workload(model, &on_cpu(), &images::load(image.path)?)?);
    }
    Ok(sum / 10)
}

fn heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Both presets on cars, through the shaders. The test cars are all about 100 px long.
fn presets(data: &Path) -> Outcome<()> {
    let cars = open(data, "cars", "train")?;
    let test = open(data, "cars", "test")?;
    let options = Options { backend: Backend::Gpu, min_size: Some(75.0), max_size: Some(135.0), ..Options::default() };
    heading(&["Preset", "Best F", "Equal-error rate", "Leaves", "Votes"]);
    for name in ["gall", "weighted"] {
        let model = train(&cars, Some(name), "")?;
        let summary = model.summary();
        let [rate, f] = uiuc(&eval::evaluate(&model, &options, &test)?.results);
        println!("| `{name}` | {f:.3} | {rate:.3} | {} | {} |", summary.leaves, summary.votes);
    }
    Ok(())
}

fn main() -> Outcome<()> {
    type Part = fn(&Path) -> Outcome<()>;
    let parts: [(&str, Part); 6] = [
        ("presets", presets),
        ("weights", weights::run),
        ("classes", classes::run),
        ("methods", methods::run),
        ("angles", methods::angles),
        ("update", update::run),
    ];
    let arguments: Vec<_> = common::arguments().collect();
    match arguments.split_first() {
        Some((data, wanted)) if wanted.iter().all(|name| parts.iter().any(|part| part.0 == name)) => {
            let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name);
            parts.iter().filter(|part| is_wanted(part.0)).try_for_each(|(_, run)| run(Path::new(data)))?;
        }
        _ => println!("usage: cargo bench --bench papers -- DATA [presets|weights|classes|methods|angles|update]..."),
    }
    Ok(())
}
