//! `--backend gpu`, `bench` and `devices --check`, on software adapters.

use std::process::Command;

use serde_json::Value;

use crate::desk::{Desk, records};

/// Parts of the names of lavapipe, of llvmpipe on GL, and of SwiftShader.
const ADAPTERS: [&str; 3] = ["llvmpipe", "[gl,", "swiftshader"];

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Writes `clip.mkv`, in which the face moves, as YUV.
fn film(desk: &Desk) {
    let args = "-v error -loop 1 -i in/face.jpg -vf crop=112:100:4*n:0 -frames:v 4 -pix_fmt yuv420p -c:v ffv1 clip.mkv";
    assert!(Command::new("ffmpeg").args(args.split(' ')).current_dir(desk.path("")).status().unwrap().success());
}

#[test]
fn detect_and_eval_print_the_cpus_bytes_on_every_adapter() {
    let desk = Desk::new();
    film(&desk);
    desk.label("face");
    for command in ["detect in clip.mkv --format jsonl --threshold 0", "eval truth.json --json"] {
        let command = format!("{command} --min-size 50 --threads 4");
        let expected = desk.ok(&format!("{command} --backend cpu"));
        assert!(expected.contains("face"));
        for adapter in ADAPTERS {
            assert_eq!(desk.ok(&format!("{command} --backend gpu --adapter {adapter}")), expected, "{adapter}");
        }
    }
    desk.fails("detect in --backend gpu --adapter abacus", "no adapter matches \"abacus\"");
}

#[test]
fn watch_gives_each_frame_that_it_searches_that_frames_boxes() {
    let desk = Desk::new();
    film(&desk);
    let expected = records(&desk.ok("detect clip.mkv --format jsonl --threshold 0 --backend cpu"));
    assert_ne!(expected[0].detections, expected[1].detections);
    let watched = records(&desk.ok("watch clip.mkv --headless --loop --frames 6 --threshold 0 --backend gpu"));
    assert!(watched.len() == 6 && watched.is_sorted_by(|a, b| a.frame < b.frame));
    for record in watched {
        assert_eq!(record.detections, expected[record.frame as usize % 4].detections);
    }
}

#[test]
fn bench_counts_a_gpus_work_and_times_its_kernels_apart() {
    let desk = Desk::new();
    let bench = |flags| json(&desk.ok(&format!("bench in/face.jpg --json --pixel-format nv12 --min-size 50 {flags}")));
    let [cpu, gpu] = ["--backend cpu", "--backend gpu --adapter llvmpipe"].map(bench);
    for figures in [&cpu, &gpu] {
        assert_eq!([&figures["width"], &figures["height"], &figures["detections"]], [128, 112, 1]);
        for figure in [&figures["median_ms"], &figures["frames_per_second"], &figures["stages"]["vote"]] {
            assert!(figure.as_f64().unwrap() > 0.0, "{figures}");
        }
    }
    assert!(cpu["adapter"] == "CPU" && cpu.get("uploaded_bytes").is_none());
    assert!(gpu["adapter"].as_str().unwrap().contains("[vulkan, software"));
    assert_eq!([&gpu["submissions"], &gpu["passes"], &gpu["allocations"]], [1, 1, 0]);
    let pixels = 128 * 112;
    assert!((pixels * 3 / 2..pixels * 2).contains(&gpu["uploaded_bytes"].as_u64().unwrap()), "{gpu}");
    assert!((1..32_000).contains(&gpu["readback_bytes"].as_u64().unwrap()), "{gpu}");
}

#[test]
fn devices_check_needs_no_files_and_reports_parity_and_stages() {
    let desk = Desk::new();
    let report = json(&desk.ok("devices --check --adapter llvmpipe --json"));
    let [cpu, adapter] = &report["devices"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(report["parity"] == true && cpu["adapter"] == "CPU");
    assert!(adapter["driver"].as_str().unwrap().contains("Mesa") && adapter["hardware"] == false);
    let trials = adapter["trials"].as_array().unwrap();
    let cases = Vec::from_iter(trials.iter().map(|trial| format!("{} {}", trial["model"], trial["height"])));
    assert_eq!(cases, ["\"face\" 480", "\"face\" 1080", "\"person\" 480", "\"person\" 1080"]);
    for trial in trials {
        assert!(trial["adapter"] == adapter["adapter"] && trial["boxes"].as_u64().unwrap() > 0);
        assert!(trial["stages"]["verify"].as_f64().unwrap() > 0.0);
    }
    desk.fails("devices --check --adapter abacus", "no adapter matches");
}
