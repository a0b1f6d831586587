//! The window, on a virtual display.

use std::os::unix::process::CommandExt;
use std::process::Command;

use houghforest::render::class_colour;
use image::RgbImage;
use tempfile::tempdir;

use crate::support::{Running, eventually, face_clip, ffmpeg, watch};

fn has_box(picture: &RgbImage) -> bool {
    picture.pixels().filter(|&&pixel| pixel == class_colour(0)).count() > 100
}

/// Whether the left edge, where nothing votes, is dimmed as it is under the overlay.
fn is_dimmed(picture: &RgbImage) -> bool {
    (30..90).all(|y| picture[(2, y)][2] <= 85)
}

#[test]
fn the_window_shows_boxes_and_obeys_its_keys() {
    let folder = tempdir().unwrap();
    face_clip(folder.path());
    let mut server = Command::new("Xvfb");
    server.args("-displayfd 1 -nolisten tcp -noreset -screen 0 160x120x24".split(' ')).process_group(0);
    let mut server = Running::start(&mut server);
    let display = format!(":{}", server.lines.next().unwrap().unwrap());
    let mut running = Running::start(watch(folder.path(), "face.mkv --loop").env("DISPLAY", &display));
    let screen = |what: &str, check: fn(&RgbImage) -> bool| {
        let grab = format!("-y -f x11grab -draw_mouse 0 -i {display} -frames:v 1 screen.png");
        eventually(what, || houghforest::images::load(ffmpeg(folder.path(), &grab)).ok().filter(check));
    };
    // With no window manager, keys go to the window under the pointer, which starts in the middle.
    let press = |keys: &str| {
        assert!(
            Command::new("xdotool")
                .arg("key")
                .args(keys.split(' '))
                .env("DISPLAY", &display)
                .status()
                .unwrap()
                .success()
        );
    };

    screen("a box", |picture| has_box(picture) && !is_dimmed(picture));
    press("v");
    screen("the votes", is_dimmed);
    press("space v");
    screen("the paused frame without votes", |picture| has_box(picture) && !is_dimmed(picture));
    press(&format!("s {}", ["Up"; 20].join(" ")));
    screen("the threshold to hide the box", |picture| !has_box(picture));
    press("s space q");
    let (records, errors) = running.finish(0);
    assert!(records.is_empty() && errors.contains("saved snapshot-002.png"), "{errors}");
    let snapshots = ["snapshot-001.png", "snapshot-002.png"].map(|name| folder.path().join(name));
    assert_eq!(snapshots.map(|path| has_box(&houghforest::images::load(path).unwrap())), [true, false]);
    server.signal(libc::SIGTERM);
    server.finish(0);
}
