//! `explain`: why each box was found.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use houghforest::dataset::Purpose;
use houghforest::explain::{Explanation, explain};
use houghforest::render::{html, printable};
use houghforest::{Result, files, images};

use super::dataset::DataArgs;
use super::options::DetectArgs;
use super::{print, warn};

const EXAMPLES: &str = "\
Examples:
  houghforest explain photo.jpg -o why
  houghforest explain -m parts.hf photo.jpg -o why --data train.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The image to detect in
    image: PathBuf,
    /// The folder for the page, NAME.html, and the masks, NAME.masks.json
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The model's training data, to show the examples most like each box
    #[arg(long, value_name = "DATA")]
    data: Option<PathBuf>,
    /// The folder of DATA's images, if they do not lie with the labels
    #[arg(long, value_name = "DIR", requires = "data")]
    images: Option<PathBuf>,
    #[command(flatten)]
    detect: DetectArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (model, options) = args.detect.load()?;
    let image = images::load(&args.image)?;
    let training = args.data.map(|data| DataArgs { data, images: args.images }.open(Purpose::Train)).transpose()?;

    let name = Path::new(args.image.file_name().unwrap_or_default());
    let [page, masks] = ["html", "masks.json"].map(|extension| args.output.join(name.with_extension(extension)));
    let mut inputs = vec![args.detect.model.as_path(), &args.image];
    inputs.extend(training.iter().flat_map(|data| &data.origin.files).map(PathBuf::as_path));
    files::create_folder(&args.output)?;
    files::check_result(&page, &inputs, &[html::OPENING])?;
    files::check_result(&masks, &inputs, &[&Explanation::masks_opening(&args.image, &masks)])?;

    let explanation = explain(&model, &options, &image, training.as_ref())?;
    for warning in explanation.warnings.iter() {
        warn(warning);
    }
    let model_name = args.detect.model.file_name().unwrap_or_default();
    let html = explanation.page(&format!("{} on {}", model_name.display(), name.display()))?;
    files::write_atomic(&page, html.as_bytes())?;
    files::write_atomic(&masks, explanation.coco_masks(&args.image, &masks).as_bytes())?;
    for path in [page, masks].iter() {
        print(printable(&path.to_string_lossy()))?;
    }
    Ok(ExitCode::SUCCESS)
}
