//! `eval`: a model's accuracy on boxed images.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use houghforest::dataset::Purpose;
use houghforest::eval::{ClassMap, Evaluation, Scores, evaluate_mapped};
use houghforest::render::html;
use houghforest::{Error, Result, files};

use super::dataset::DataArgs;
use super::options::DetectArgs;
use super::{note, print, print_json, progress, warn};

const EXAMPLES: &str = "\
Examples:
  houghforest eval -m parts.hf test.json
  houghforest eval -m parts.hf export.zip --report report
  houghforest eval -m person test.json --map pedestrian=person
  houghforest eval -m parts.hf test.json --json --save-detections found.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    data: DataArgs,
    /// Score the class FROM, of the data or else of the model, as TO
    #[arg(long, value_name = "FROM=TO", value_parser = names)]
    map: Vec<(String, String)>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Write every detection as a COCO results list, with the ids of DATA
    #[arg(long, value_name = "FILE")]
    save_detections: Option<PathBuf>,
    /// Write DIR/index.html, with curves, confusions and the worst mistakes
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    #[command(flatten)]
    detect: DetectArgs,
}

fn names(pair: &str) -> Result<(String, String), &'static str> {
    match Vec::from_iter(pair.split('=').map(str::trim))[..] {
        [from, to] if !from.is_empty() && !to.is_empty() => Ok((from.into(), to.into())),
        _ => Err("give two class names as FROM=TO, and repeat --map for more"),
    }
}

/// What `--json` prints.
#[derive(serde::Serialize)]
struct Summary<'a> {
    split: Option<&'a str>,
    skipped_images: usize,
    learned_images: Option<usize>,
    #[serde(flatten)]
    scores: &'a Scores,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (model, options) = args.detect.load()?;
    let dataset = args.data.open(Purpose::Eval)?;
    let mut inputs = vec![args.detect.model.as_path(), &args.data.data];
    inputs.extend(dataset.origin.files.iter().map(PathBuf::as_path));
    if let Some(path) = &args.save_detections {
        files::check_result(path, &inputs, &Evaluation::RESULTS_OPENINGS)?;
    }
    let report = args.report.as_ref().map(|folder| folder.join("index.html"));
    if let (Some(folder), Some(page)) = (&args.report, &report) {
        files::create_folder(folder)?;
        files::check_result(page, &inputs, &[html::OPENING])?;
    }

    let mut map = ClassMap::default();
    for (from, to) in &args.map {
        map.insert(from, to);
    }
    let bar = progress(Some(dataset.images.len()));
    let evaluation = evaluate_mapped(&model, &options, &dataset, &map, |done| {
        bar.set_position(done as u64);
        ControlFlow::Continue(())
    })?;
    drop(bar);
    evaluation.warnings.iter().for_each(warn);
    let scores = &evaluation.scores;
    if scores.overall.boxes == 0 {
        return Err(Error::file(&args.data.data, "has no boxes to score against"));
    }

    let split = dataset.split.as_deref();
    let name = |path: &Path| path.file_name().unwrap_or(path.as_os_str()).display().to_string();
    let subject = split.map(|split| format!("the {split} split of ")).unwrap_or_default() + &name(&args.data.data);
    let title = format!("{} on {subject}", name(&args.detect.model));
    if let Some(path) = &args.save_detections {
        files::write_atomic(path, evaluation.coco_results().as_bytes())?;
    }
    if let Some(page) = &report {
        files::write_atomic(page, evaluation.report(&title)?.as_bytes())?;
        note(format_args!("wrote {}", page.display()));
    }
    if args.json {
        let skipped_images = dataset.origin.skipped_images + dataset.images.len() - scores.images;
        print_json(&Summary { split, skipped_images, learned_images: evaluation.learned_images, scores })?;
    } else {
        let learned = match evaluation.learned_images {
            Some(learned @ 1..) => format!(", {learned} of them learned in training"),
            _ => String::new(),
        };
        print(format_args!("{}: {} images{learned}\n{scores}", houghforest::render::printable(&title), scores.images))?;
    }
    Ok(ExitCode::SUCCESS)
}
