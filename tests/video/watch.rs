//! `watch --headless` on files and pipes.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};

use houghforest::Rect;
use houghforest::export::{Record, RecordedBox};
use houghforest::video::VideoFile;
use tempfile::tempdir;

use crate::support::{Running, counting_clip, eventually, face_clip, failure, ffmpeg, frames_of, has_exited, watch};

/// The best detection in a frame of [`face_clip`], which must be on the face.
fn face(record: &Record) -> &RecordedBox {
    let [x, y, w, h] = record.detections[0].rect;
    assert!(Rect::new(x, y, w, h).iou(&Rect::new(46.0, 15.0, 60.0, 78.0)) > 0.5, "{record}");
    &record.detections[0]
}

#[test]
fn a_tracked_face_keeps_its_id_and_is_drawn_in_the_recording() {
    let folder = tempdir().unwrap();
    let plain = &frames_of(&face_clip(folder.path()))[0].image;
    let args = "face.mkv --headless --loop --track --frames 6 --save out.mp4";
    let (records, errors) = Running::start(&mut watch(folder.path(), args)).finish(0);
    assert!(errors.contains("face.mkv: 6 frames searched"), "{errors}");
    let saved = frames_of(&folder.path().join("out.mp4"));
    assert_eq!((records.len(), saved.len()), (6, 6));
    for (record, frame) in records.iter().zip(saved).skip(2) {
        assert_eq!(face(record).id, Some(1));
        assert!((record.time.unwrap() - record.frame as f64 / 25.0).abs() < 1e-3);
        assert!((record.time.unwrap() - records[0].time.unwrap() - frame.time).abs() < 2e-3);
        assert!(plain.iter().zip(frame.image.iter()).filter(|(a, b)| a.abs_diff(**b) > 60).count() > 300);
    }
}

#[test]
fn a_recording_plays_and_no_ffmpeg_is_left_however_the_program_is_ended() {
    let folder = tempdir().unwrap();
    counting_clip(folder.path(), 10);
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGKILL] {
        let args = format!("count.mkv --headless --loop --save {signal}.mp4");
        let mut running = Running::start(&mut watch(folder.path(), &args));
        for _ in 0..4 {
            running.record();
        }
        let children = running.children();
        assert_eq!(children.len(), 2);
        running.signal(signal);
        let recording = folder.path().join(format!("{signal}.mp4"));
        if signal == libc::SIGKILL {
            eventually("ffmpeg to exit", || children.iter().all(|child| has_exited(child)).then_some(()));
            assert!(frames_of(&recording).len() >= 3);
        } else {
            let printed = 4 + running.finish(0).0.len();
            assert!(children.iter().all(|child| !child.exists()));
            assert_eq!(frames_of(&recording).len(), printed);
        }
    }
}

#[test]
fn a_recording_that_runs_out_of_room_plays_up_to_there() {
    let folder = tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i testsrc2=s=64x48:r=5 -t 60 clip.mp4");
    // `watch` would take a minute, and `detect` writes in the same way. The limit is in blocks of 512 bytes.
    let mut command = Command::new("sh");
    command.args(["-c", r#"trap '' XFSZ; ulimit -f 40; exec "$0" detect clip.mp4 --backend cpu --save out"#]);
    let output = command.arg(env!("CARGO_BIN_EXE_houghforest")).current_dir(&folder).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && errors.contains("clip.boxes.mp4: File too large"), "{errors}");
    let played = VideoFile::open(folder.path().join("out/clip.boxes.mp4")).unwrap().flatten().count();
    assert!((20..300).contains(&played), "{played} frames");
}

#[test]
fn ffmpeg_ends_with_the_program_even_while_its_source_is_silent() {
    let folder = tempdir().unwrap();
    let clip = fs::read(ffmpeg(folder.path(), "-f lavfi -i color=s=64x48 -frames:v 3 clip.y4m")).unwrap();
    // Waiting on a named pipe, ffmpeg neither times out nor notices that its reader has gone.
    assert!(Command::new("mkfifo").arg("pipe").current_dir(&folder).status().unwrap().success());
    for signal in [libc::SIGTERM, libc::SIGKILL] {
        let mut running = Running::start(&mut watch(folder.path(), "pipe --headless"));
        let mut pipe = File::options().read(true).write(true).open(folder.path().join("pipe")).unwrap();
        pipe.write_all(&clip).unwrap();
        eventually("the last frame", || (running.record().frame == 2).then_some(()));
        let ffmpeg = running.children().pop().unwrap();
        running.signal(signal);
        eventually("ffmpeg to exit", || has_exited(&ffmpeg).then_some(()));
    }
}

#[test]
fn a_closed_pipe_ends_the_program_with_success() {
    let folder = tempdir().unwrap();
    counting_clip(folder.path(), 10);
    let mut child = watch(folder.path(), "count.mkv --headless --loop").stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn each_piped_frame_is_answered_before_the_next_is_sent() {
    let folder = tempdir().unwrap();
    let mut command = watch(folder.path(), "- --headless --size 64x48 --pixel-format gray");
    let mut running = Running::start(command.stdin(Stdio::piped()));
    let mut pipe = running.child.stdin.take().unwrap();
    for frame in 0..3 {
        pipe.write_all(&[0; 64 * 48]).unwrap();
        assert_eq!(running.record().frame, frame);
    }
    running.signal(libc::SIGINT);
    assert!(running.finish(0).1.contains("3 frames searched"));
}

#[test]
fn raw_frames_in_each_of_ffmpegs_layouts_show_the_face() {
    let folder = tempdir().unwrap();
    face_clip(folder.path());
    for format in ["rgb24", "bgr24", "rgba", "gray", "yuyv422", "nv12"] {
        let raw = ffmpeg(folder.path(), &format!("-i face.mkv -frames:v 2 -f rawvideo -pix_fmt {format} {format}"));
        let mut command =
            watch(folder.path(), &format!("- --headless --size 160x120 --fps 50 --pixel-format {format}"));
        let last = Running::start(command.stdin(File::open(raw).unwrap())).finish(0).0.pop().unwrap();
        assert_eq!((last.frame, last.time, face(&last).id), (1, Some(0.02), None), "{format}");
    }
}

#[test]
fn names_like_options_or_protocols_are_plain_files() {
    let folder = tempdir().unwrap();
    let clip = counting_clip(folder.path(), 1);
    for name in ["-version.mkv", "concat:a|b.mkv", "pipe:0.mkv", "a:b@c%d.mkv"] {
        fs::copy(&clip, folder.path().join(name)).unwrap();
        let args = format!("--headless --save={name}.mp4 -- {name}");
        assert_eq!(Running::start(&mut watch(folder.path(), &args)).finish(0).0[0].source, name);
        assert_eq!(frames_of(&folder.path().join(format!("{name}.mp4"))).len(), 1);
    }
}

#[test]
fn each_mistake_gets_one_line_and_destroys_nothing() {
    let folder = tempdir().unwrap();
    let clip = counting_clip(folder.path(), 2);
    let before = fs::read(&clip).unwrap();
    for (args, advice) in [
        ("count.mkv", "add --headless"),
        ("gone.mkv --save new.mp4", "gone.mkv: No such file"),
        ("count.mkv --save count.mkv --overwrite", "is also an input"),
        ("- --save count.mkv", "replace it with --overwrite"),
        ("count.mkv --save new.txt", "must end in .mp4"),
        ("count.mkv --fps 5", "only a camera or raw frames"),
        ("- --loop", "only a file can loop"),
        ("-", "raw frames need a size"),
        ("- --size 640x480", "check the size and pixel format"),
    ] {
        let error = failure(watch(folder.path(), args).stdin(File::open(&clip).unwrap()));
        assert!(error.contains(advice), "{args}: {error}");
    }
    assert!(failure(watch(folder.path(), "count.mkv").env("PATH", folder.path())).contains("apt install ffmpeg"));
    assert_eq!((fs::read(clip).unwrap(), fs::read_dir(&folder).unwrap().count()), (before, 1));
}
