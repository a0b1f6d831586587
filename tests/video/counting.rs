//! Tracks, lines, zones and crops, through `detect` and `watch`.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use houghforest::export::{Event, EventKind, Record};
use houghforest::images;
use houghforest::render::class_colour;
use image::{Rgb, RgbImage, imageops};
use tempfile::{TempDir, tempdir};

use crate::support::{Running, eventually, face_clip, failure, ffmpeg, frames_of, watch};

const FRAMES: usize = 20;
const COUNTERS: &str = "--line door=200,0,200,120 --zone mat=150,0,250,0,250,120,150,120";

/// A folder with `walk.mkv`, in which a face goes right by 12 pixels a frame, from x = 76, to the sound of a tone.
fn walk() -> TempDir {
    let folder = tempdir().unwrap();
    face_clip(folder.path());
    let filters = "-vf format=gbrp,pad=640:120:240:0:gray,crop=400:120:240-12*n:0";
    ffmpeg(
        folder.path(),
        &format!("-stream_loop 3 -i face.mkv -f lavfi -i sine=d=0.8 {filters} -c:v ffv1 -c:a flac walk.mkv"),
    );
    folder
}

fn detect(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_houghforest"));
    command.args(["detect", "--backend", "cpu"]).args(args.split_whitespace()).current_dir(folder).process_group(0);
    command
}

fn records(folder: &Path, args: &str) -> (Vec<Record>, String) {
    Running::start(&mut detect(folder, &format!("{args} --format jsonl"))).finish(0)
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The face must enter the zone, cross the line and leave.
fn assert_counted(records: &[Record], errors: &str) {
    let events = Vec::from_iter(records.iter().flat_map(|record| &record.events));
    let [enter, cross, Event { kind: EventKind::Exit { seconds }, .. }] = &events[..] else { panic!("{events:?}") };
    assert_eq!([enter, cross].map(|it| it.to_string()), ["face #1 entered mat", "face #1 crossed door going right"]);
    let rate =
        12.0 * (records[10].frame - records[0].frame) as f64 / (records[10].time.unwrap() - records[0].time.unwrap());
    assert!((seconds * rate - 100.0).abs() < 8.0 && (cross.time * rate - 124.0).abs() < 8.0, "{events:?}");
    assert_eq!([0, 10, 19].map(|frame| records[frame].zones[0].count), [0, 1, 0]);
    assert_eq!(Vec::from_iter(records[19].lines.iter().map(|line| line.count)), [0, 1]);
    assert!(errors.contains("door: face 0 left, 1 right\n") && errors.contains("mat: face 1 visit, 0."), "{errors}");
}

#[test]
fn detect_counts_each_video_by_itself_and_saves_it_with_the_counts_and_the_sound() {
    let folder = walk();
    fs::copy(folder.path().join("walk.mkv"), folder.path().join("again.mkv")).unwrap();
    let (records, errors) = records(folder.path(), &format!("walk.mkv again.mkv {COUNTERS} --save out"));
    assert_eq!(records.len(), 2 * FRAMES);
    for video in records.chunks(FRAMES) {
        assert_counted(video, &errors);
    }
    assert!(errors.contains("walk.mkv: door") && errors.contains("again.mkv: door"), "{errors}");

    let picture = &frames_of(&folder.path().join("out/walk.boxes.mp4"))[0].image;
    let is_orange = |Rgb([red, _, blue]): Rgb<u8>| red > blue.saturating_add(100);
    assert!(is_orange(picture[(200, 100)]) && is_orange(picture[(398, 20)]) && !is_orange(picture[(210, 100)]));
    let sound = fs::read(ffmpeg(folder.path(), "-i out/walk.boxes.mp4 -ar 8000 -f u8 sound.raw")).unwrap();
    assert!(sound.len().abs_diff(6400) < 320 && sound.iter().any(|sample| sample.abs_diff(128) > 10));
}

#[test]
fn watch_counts_and_prints_the_totals_on_ctrl_c() {
    let folder = walk();
    let raw = fs::read(ffmpeg(folder.path(), "-i walk.mkv -f rawvideo -pix_fmt rgb24 walk.raw")).unwrap();
    let mut command = watch(folder.path(), &format!("- --headless --size 400x120 --fps 25 {COUNTERS}"));
    let mut running = Running::start(command.stdin(Stdio::piped()));
    let mut pipe = running.child.stdin.take().unwrap();
    let mut records = Vec::new();
    for frame in raw.chunks(400 * 120 * 3) {
        pipe.write_all(frame).unwrap();
        records.push(running.record());
    }
    running.signal(libc::SIGINT);
    assert_counted(&records, &running.finish(0).1);
}

#[test]
fn detect_prints_the_totals_and_writes_the_crops_on_ctrl_c() {
    let folder = walk();
    ffmpeg(folder.path(), "-stream_loop 500 -i walk.mkv -an -c copy long.mkv");
    let mut running =
        Running::start(&mut detect(folder.path(), &format!("long.mkv {COUNTERS} --crops cut --format jsonl")));
    eventually("a crossing", || (running.record().lines[1].count > 0).then_some(()));
    running.signal(libc::SIGINT);
    let (rest, errors) = running.finish(130);
    let total = rest.last().map_or(1, |record| record.lines[1].count);
    assert!(rest.len() < 5000 && errors.contains(&format!(" left, {total} right\n")), "{errors}");
    assert!(folder.path().join("cut/face/long.crop-track-1.png").exists());
}

#[test]
fn every_format_with_a_place_for_them_has_the_ids_or_the_counts() {
    let folder = walk();
    let output = |args: &str| printed(&mut detect(folder.path(), &format!("walk.mkv {args}")));
    let mut expected = String::new();
    for record in records(folder.path(), "walk.mkv --track").0.iter().skip(2) {
        let [x, y, w, h] = record.detections[0].rect;
        expected += &format!("{},1,{x},{y},{w},{h},{},-1,-1,-1\n", record.frame + 1, record.detections[0].score);
    }
    assert_eq!(output("--format mot"), expected);
    let text = output(COUNTERS);
    assert!(text.contains("  face #1 0.") && text.contains("  face #1 left mat after 0."), "{text}");
    let csv = output("--track --format csv");
    assert!(csv.contains(",time,track_id\nwalk.mkv,,,,,,,0,0,\n") && csv.ends_with(",19,0.76,1\n"), "{csv}");
    assert!(output("--track --format coco").contains(r#""attributes":{"track_id":1}"#));
    let counts = output("--line =1+1=200,0,200,120 --format counts");
    assert!(counts.starts_with("source,frame,time,class,count,name,direction\n"), "{counts}");
    assert!(counts.ends_with("walk.mkv,19,0.76,face,1,'=1+1,right\n"), "{counts}");
}

#[test]
fn a_folder_of_numbered_images_is_tracked_as_a_video() {
    let folder = walk();
    fs::create_dir(folder.path().join("frames")).unwrap();
    ffmpeg(folder.path(), "-i walk.mkv frames/%d.png");
    let [video, images] = ["walk.mkv", "frames --fps 25"]
        .map(|source| printed(&mut detect(folder.path(), &format!("{source} --format mot"))));
    assert_eq!((images.lines().count(), images), (FRAMES - 2, video));

    let error = detect(folder.path(), "walk.mkv frames --format mot").output().unwrap();
    assert!(String::from_utf8(error.stderr).unwrap().contains("frames: the mot format holds one video"));
    assert!(failure(&mut detect(folder.path(), "frames/1.png --format mot")).contains("tracking needs a video"));
}

/// Writes `pair.png`, with faces at x = 76 and 236.
fn pair(folder: &Path) -> RgbImage {
    face_clip(folder);
    images::load(ffmpeg(folder, "-i face.mkv -vf tile=2x1 -frames:v 1 pair.png")).unwrap()
}

#[test]
fn on_an_image_zones_limit_the_counts_however_their_points_are_typed() {
    let folder = tempdir().unwrap();
    pair(folder.path());
    assert_eq!(records(folder.path(), "pair.png").0[0].detections.len(), 2);
    for zone in
        ["-9,0,160,0,160,120,0,120", "0,0 160,0 160,120 0,120", "[[0, 0], [160.5, 0], [160, 120], [0, 120], [0, 0]]"]
    {
        let counts = printed(detect(folder.path(), "pair.png --format counts --zone").arg(zone));
        assert!(counts.ends_with("direction\npair.png,0,,face,1,zone1,\n"), "{zone}: {counts}");
    }
    let (found, errors) =
        records(folder.path(), "pair.png --zone 160,0,320,0,320,120,160,120 --zone far=400,0,500,0,500,50");
    assert!(matches!(&found[0].detections[..], [only] if only.rect[0] > 160.0), "{found:?}");
    assert_eq!(errors, "warning: far lies outside the frame of 320x120 pixels\n");
}

#[test]
fn a_mistyped_line_or_zone_is_named() {
    let folder = tempdir().unwrap();
    for (args, cause) in [
        ("--line 10,20,30", "there are 3 numbers"),
        ("--line 10,20,30,40,50,60", "expected two points"),
        ("--line 10,20,10,20", "two different points"),
        ("--line door:10,20,30,40", r#""door:10" is not a number"#),
        ("--line 0.5,0,0.5,1", "not shares of the frame"),
        ("--zone 10,10,50,50", "three or more corners"),
        ("--zone 0,0,9,0,0,9,9,9", "may not cross itself"),
        ("--line a=0,5,9,5 --zone a=0,0,9,0,9,9", r#"are called "a""#),
    ] {
        let output = detect(folder.path(), &format!("clip.mp4 {args}")).output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{args}: {output:?}"
        );
    }
}

/// The rows of a table of crops, after checking that each crop is the part of the frame that its row names.
fn checked_crops(folder: &Path) -> Vec<csv::StringRecord> {
    let rows = Vec::from_iter(csv::Reader::from_path(folder.join("crops.csv")).unwrap().records().map(Result::unwrap));
    for row in &rows {
        let source = folder.join(&row[1]);
        let frame = match row[3].is_empty() {
            true => images::load(source).unwrap(),
            false => frames_of(&source).remove(row[2].parse().unwrap()).image.into_rgb(),
        };
        let [x, y, w, h] = [7, 8, 9, 10].map(|column| row[column].parse().unwrap());
        assert!(
            images::load(folder.join(&row[0])).unwrap() == imageops::crop_imm(&frame, x, y, w, h).to_image(),
            "{row:?}"
        );
    }
    rows
}

#[test]
fn each_detection_is_cut_out_undrawn_and_a_second_run_takes_no_crop_for_a_source() {
    let folder = tempdir().unwrap();
    pair(folder.path());
    fs::remove_file(folder.path().join("face.jpg")).unwrap();
    for args in [". --crops cut --save cut", ". --crops cut --save cut --overwrite"] {
        assert_eq!(records(folder.path(), args).0.len(), 1);
        let rows = checked_crops(&folder.path().join("cut"));
        assert_eq!(Vec::from_iter(rows.iter().map(|row| &row[0])), ["face/pair.crop-1.png", "face/pair.crop-2.png"]);
    }
    assert!(failure(&mut detect(folder.path(), "pair.png --crops cut")).contains("holds crops already"));
}

#[test]
fn a_track_gets_one_crop_from_its_best_frame() {
    let folder = walk();
    let found = records(folder.path(), "walk.mkv --track --crops best").0;
    let best = found.iter().flat_map(|record| &record.detections).map(|found| found.score).fold(0.0, f32::max);
    let [row] = &checked_crops(&folder.path().join("best"))[..] else { panic!("one track") };
    assert_eq!((&row[0], &row[4]), ("face/walk.crop-track-1.png", "1"));
    assert!(row[6].parse::<f32>().unwrap() > 0.98 * best, "{row:?}");

    records(folder.path(), "face.mkv --crops all");
    assert_eq!(&checked_crops(&folder.path().join("all"))[4][0], "face/face.crop-000004-1.png");
}

#[test]
fn captions_can_be_left_off() {
    let folder = tempdir().unwrap();
    let plain = pair(folder.path());
    for (args, has_captions) in [("", true), ("--no-captions", false)] {
        let found = records(folder.path(), &format!("pair.png --save out {args}")).0;
        let drawn = images::load(folder.path().join("out/pair.boxes.png")).unwrap();
        let changed = drawn.pixels().zip(plain.pixels()).filter(|(after, before)| after != before);
        let is_all_outline = changed.map(|(after, _)| *after == class_colour(0)).reduce(|a, b| a && b);
        assert_eq!((found[0].detections.len(), is_all_outline), (2, Some(!has_captions)));
    }
}
