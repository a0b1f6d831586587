//! `devices --check`: whether each adapter finds what the CPU does, and how fast.

use std::env::consts::{ARCH, OS};
use std::process::ExitCode;

use houghforest::Result;
use houghforest::bench::{self, Trial};
use serde::Serialize;

use crate::cli::{print, print_json};

#[derive(Serialize)]
struct Report {
    version: &'static str,
    os: &'static str,
    arch: &'static str,
    /// Whether every device agrees with the CPU.
    parity: bool,
    devices: Vec<Device>,
}

#[derive(Default, Serialize)]
struct Device {
    /// Its number for `--adapter`. The CPU has none.
    number: Option<usize>,
    adapter: String,
    driver: String,
    /// Whether it is a GPU, and neither the CPU nor a software adapter.
    hardware: bool,
    parity: bool,
    /// Why it could not be run.
    error: Option<String>,
    trials: Vec<Trial>,
}

impl Device {
    fn check(&mut self) {
        match bench::check(self.number.map(|number| number.to_string()).as_deref()) {
            Ok(trials) => self.trials = trials,
            Err(error) => self.error = Some(error.to_string()),
        }
        self.parity = self.error.is_none() && self.trials.iter().all(|trial| trial.differs_in.is_empty());
    }

    fn text(&self) -> String {
        let title = self.number.map(|number| format!("adapter {number}: ")).unwrap_or_default() + &self.adapter;
        let mut lines = vec![format!("\n{title}"), format!("  driver  {}", self.driver)];
        if let Some(error) = &self.error {
            lines.push(format!("  parity  FAILED: {error}"));
            return lines.join("\n");
        }
        if self.parity {
            let boxes: usize = self.trials.iter().map(|trial| trial.boxes).sum();
            lines.push(format!("  parity  exact, in {boxes} boxes"));
        }
        for Trial { model, differs_in, timing, .. } in self.trials.iter().filter(|trial| !trial.differs_in.is_empty()) {
            let formats = differs_in.join(", ");
            lines.push(format!("  parity  DIFFERS for {model} at {}x{} in {formats}", timing.width, timing.height));
        }
        let mut row = |name: &str, cell: &dyn Fn(&Trial) -> String| {
            let cells = String::from_iter(self.trials.iter().map(|trial| format!("{:>18}", cell(trial))));
            lines.push(format!("  {name:<14}{cells}"));
        };
        row("", &|trial| format!("{} {}x{}", trial.model, trial.timing.width, trial.timing.height));
        row("fps in flight", &|trial| format!("{:.1}", trial.timing.frames_per_second));
        row("ms a frame", &|trial| format!("{:.3}", trial.timing.median_ms));
        for &(stage, _) in &self.trials[0].timing.stages {
            let time = |trial: &Trial| trial.timing.stages.iter().find(|own| own.0 == stage).map_or(0.0, |own| own.1);
            row(&format!("  {stage}"), &|trial| format!("{:.3}", time(trial)));
        }
        lines.join("\n")
    }
}

#[cfg(feature = "gpu")]
fn adapters(only: Option<&str>) -> Result<Vec<Device>> {
    let only = only.map(houghforest::adapter_number).transpose()?;
    let wanted =
        houghforest::adapters().into_iter().enumerate().filter(|(number, _)| only.is_none_or(|only| only == *number));
    let device = |(number, adapter): (usize, houghforest::Adapter)| Device {
        number: Some(number),
        adapter: adapter.to_string(),
        hardware: !adapter.software,
        driver: adapter.driver,
        ..Device::default()
    };
    Ok(wanted.map(device).collect())
}

#[cfg(not(feature = "gpu"))]
fn adapters(only: Option<&str>) -> Result<Vec<Device>> {
    only.map_or(Ok(Vec::new()), |_| Err(houghforest::Error::Gpu("this build lacks the `gpu` feature".into())))
}

/// Checks the CPU, and every adapter or the one that `only` names.
pub fn run(only: Option<&str>, json: bool) -> Result<ExitCode> {
    let version = env!("CARGO_PKG_VERSION");
    let cpu = Device {
        adapter: "CPU".into(),
        driver: format!("{} threads", rayon::current_num_threads()),
        ..Device::default()
    };
    let mut devices = Vec::from_iter([cpu].into_iter().chain(adapters(only)?));
    if !json {
        print(format_args!("houghforest {version} on {OS}, {ARCH}"))?;
    }
    for device in &mut devices {
        device.check();
        if !json {
            print(device.text())?;
        }
    }
    let parity = devices.iter().all(|device| device.parity);
    if json {
        print_json(&Report { version, os: OS, arch: ARCH, parity, devices })?;
    }
    Ok(if parity { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
