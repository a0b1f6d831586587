//! The real V4L2 code, against a mock of the system calls.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::{TempDir, tempdir};

use crate::support::{Running, failure, ffmpeg, frames_of, watch};

/// A folder that holds the compiled mock, and a green JPEG from which the Huffman tables are cut, as webcams do.
fn mock() -> TempDir {
    let folder = tempdir().unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/video/v4l2_mock.c");
    let compiled = Command::new("cc").args(["-shared", "-fPIC", "-o", "mock.so", source]).current_dir(&folder).status();
    assert!(compiled.unwrap().success());
    let path = ffmpeg(folder.path(), "-f lavfi -i color=lime:s=160x120 -frames:v 1 -huffman default frame.jpg");
    let mut jpeg = fs::read(&path).unwrap();
    let at = jpeg.windows(2).position(|marker| marker == [0xff, 0xc4]).unwrap();
    jpeg.drain(at..at + 2 + usize::from(u16::from_be_bytes([jpeg[at + 2], jpeg[at + 3]])));
    assert!(!jpeg.windows(2).any(|marker| marker == [0xff, 0xc4]));
    fs::write(path, jpeg).unwrap();
    folder
}

fn plug_in(mut command: Command, folder: &Path, fault: &str) -> Command {
    command.env("LD_PRELOAD", folder.join("mock.so")).env("MOCK_FAULT", fault);
    command.env("MOCK_JPEG", folder.join("frame.jpg")).env("MOCK_LOG", folder.join("log"));
    command
}

fn start(folder: &Path, fault: &str, args: &str) -> Running {
    Running::start(&mut plug_in(watch(folder, &format!("--headless {args}")), folder, fault))
}

#[test]
fn the_mode_with_the_full_rate_is_chosen_and_the_camera_is_released() {
    let folder = mock();
    for (fault, args, mode, warns) in [
        ("", "", "MJPG 640x480 30", false),
        ("", "3 --size 160x120", "YUYV 160x120 30", false),
        ("", "/dev/video3 --fps 10", "YUYV 640x480 10", false),
        ("", "--size 1280x720 --fps 15", "MJPG 1280x720 15", false),
        ("", "--size 1920x1080", "MJPG 1280x720 30", true),
        ("pi", "", "MJPG 640x480 30", false),
        ("fixed", "--size 640x480", "YUYV 160x120 30", true),
    ] {
        let (records, errors) = start(folder.path(), fault, &format!("{args} --frames 1 --min-size 100")).finish(0);
        assert_eq!((records.len(), errors.contains("its nearest mode")), (1, warns), "{args}: {errors}");
        let log = folder.path().join("log");
        assert_eq!(fs::read_to_string(&log).unwrap(), format!("on {mode}\noff {mode}\n"), "{args}");
        fs::remove_file(log).unwrap();
    }
}

#[test]
fn both_formats_give_true_colours_and_corrupt_frames_are_skipped_and_counted() {
    let folder = mock();
    for (args, colours) in [("", [[0, 255, 0]; 2]), ("--size 160x120", [[255, 0, 0], [0, 0, 255]])] {
        let errors =
            start(folder.path(), "corrupt", &format!("{args} --frames 3 --save seen.mkv --overwrite")).finish(0).1;
        let count = |what: &str| errors.split(", ").find_map(|part| part.strip_suffix(what)?.parse::<u64>().ok());
        assert!(count(" corrupt").unwrap() >= 3 * (3 + count(" dropped").unwrap()), "{errors}");
        let frames = frames_of(&folder.path().join("seen.mkv"));
        assert_eq!(frames.len(), 3);
        for (frame, (x, colour)) in
            frames.iter().flat_map(|frame| [20, 140].into_iter().zip(colours).map(move |it| (frame, it)))
        {
            let pixel = frame.image[(x, 110)].0;
            assert!(pixel.iter().zip(colour).all(|(got, wanted)| got.abs_diff(wanted) < 25), "{args}: {pixel:?}");
        }
    }
}

#[test]
fn each_fault_says_what_to_do() {
    let folder = mock();
    for (fault, source, advice) in [
        ("absent", "", "camera: none was found; connect one"),
        ("denied", "", "usermod -aG video"),
        ("busy", "3", "camera 3: it is busy; close the program"),
        ("silent", "", "no whole frames in MJPG 640x480 at 30 fps; reconnect it"),
        ("pi-only", "", "camera: it needs the media controller"),
        ("pi-only", "3", "pipe it in: rpicam-vid"),
        ("", "2", "camera 2: there is no such camera; `houghforest devices`"),
    ] {
        let error = failure(&mut plug_in(watch(folder.path(), source), folder.path(), fault));
        assert!(error.contains(advice), "{error}");
    }
    let (records, errors) = start(folder.path(), "unplugged", "").finish(1);
    assert!(records.last().unwrap().frame == 2 && errors.contains("it was disconnected"), "{errors}");
}

#[test]
fn devices_lists_the_camera_by_any_name_and_no_other_node() {
    let folder = mock();
    for (fault, name) in [("", "Mock Camera"), ("pi", "Mock Camera"), ("misnamed", "Caméra int\u{fffd}")] {
        let mut command = plug_in(Command::new(env!("CARGO_BIN_EXE_houghforest")), folder.path(), fault);
        let listing = String::from_utf8(command.arg("devices").output().unwrap().stdout).unwrap();
        assert!(listing.contains(&format!("3: {name} (MJPG 640x480 at 30 fps)")), "{listing}");
        assert_eq!(listing.matches(name).count(), 1);
    }
}
