//! The flags shared by every command that detects.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use houghforest::{Backend, Model, Options, PixelFormat, Result};

const HEADING: &str = "Detection";

/// A model and how to run it.
#[derive(clap::Args)]
pub struct DetectArgs {
    /// A model file, or the built-in `face` or `person`
    #[arg(short, long, default_value = "face", help_heading = HEADING)]
    pub model: PathBuf,
    /// Where to run; `gpu` accepts a software adapter and never falls back to the CPU
    #[arg(long, default_value = "auto", help_heading = HEADING)]
    #[arg(value_parser = PossibleValuesParser::new(["auto", "gpu", "cpu"]).try_map(|name| name.parse::<Backend>()))]
    backend: Backend,
    /// The graphics adapter to use, from those that `devices` lists
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    adapter: Option<String>,
    /// The most CPU threads to use [default: one a core]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    threads: Option<NonZeroUsize>,
    /// The lowest score to accept, from 0 to 1 [default: the model's]
    #[arg(long, value_name = "SCORE", value_parser = probability, help_heading = HEADING)]
    threshold: Option<f32>,
    /// Also report a box under its less likely classes
    #[arg(long, help_heading = HEADING)]
    second_choices: bool,
    /// Only these classes, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = HEADING)]
    classes: Vec<String>,
    /// The smallest box to find, by its longer side [default: the model's]
    #[arg(long, value_name = "PIXELS", value_parser = pixels, help_heading = HEADING)]
    min_size: Option<f32>,
    /// The largest box to find, by its longer side [default: the whole frame]
    #[arg(long, value_name = "PIXELS", value_parser = pixels, help_heading = HEADING)]
    max_size: Option<f32>,
}

impl DetectArgs {
    /// Opens the model and gathers the options.
    pub fn load(&self) -> Result<(Model, Options)> {
        let options = Options {
            backend: self.backend,
            adapter: self.adapter.clone(),
            threads: self.threads.map(NonZeroUsize::get),
            threshold: self.threshold,
            second_choices: self.second_choices,
            classes: self.classes.clone(),
            min_size: self.min_size,
            max_size: self.max_size,
            ..Options::default()
        };
        Ok((Model::open(&self.model)?, options))
    }
}

/// ffmpeg's names, so that both ends of a pipe can use the same word.
pub fn pixel_formats() -> impl TypedValueParser<Value = PixelFormat> {
    PossibleValuesParser::new(PixelFormat::ALL.map(PixelFormat::name))
        .map(|name| PixelFormat::named(&name).expect("clap checked the name"))
}

fn probability(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|score| (0.0..=1.0).contains(score)).ok_or("expected a number from 0 to 1")
}

fn pixels(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|size: &f32| size.is_finite() && *size > 0.0).ok_or("expected a number above 0")
}
