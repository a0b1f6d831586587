//! `detect`, `eval`, `explain` and the frame around every command.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use houghforest::video::{VideoFile, VideoWriter};
use houghforest::{Dataset, images};
use serde_json::{Value, json};

use crate::desk::{Desk, FACE, blank, portrait, records, rect};

#[test]
fn every_image_gets_a_record_in_order_at_any_thread_count() {
    let desk = Desk::new();
    let out = desk.ok("detect in/wall.png in --format jsonl --threads 3");
    assert_eq!(out, desk.ok("detect in/wall.png in --format jsonl --threads 1"));
    let wall = r#"{"source":"in/wall.png","frame":0,"width":128,"height":112,"detections":[]}"#;
    assert_eq!([out.lines().next(), out.lines().nth(2)], [Some(wall); 2]);
    let [face] = &records(&out)[1].detections[..] else { panic!("{out}") };
    assert!(face.class == "face" && rect(face.rect).iou(&FACE) > 0.5, "{out}");
}

#[test]
fn a_bad_source_is_named_and_does_not_stop_the_others() {
    let desk = Desk::new();
    fs::write(desk.path("broken.jpg"), "no picture").unwrap();
    let run = desk.feed("detect gone.jpg - --format counts", "broken.jpg\r\n\nin/face.jpg\r\nin/wall.png");
    assert_eq!(run.out, "source,frame,time,class,count\nin/face.jpg,0,,face,1\nin/wall.png,0,,face,0\n");
    let errors: Vec<_> = run.err.lines().collect();
    assert!(errors[0].starts_with("error: gone.jpg: ") && errors[1].starts_with("error: broken.jpg: "));
    assert_eq!((run.code, errors.len()), (1, 2));
}

#[test]
fn each_path_is_answered_before_the_next_and_a_closed_pipe_is_no_error() {
    let desk = Desk::new();
    let mut command = desk.command("detect - --format jsonl");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut paths = child.stdin.take().unwrap();
    writeln!(paths, "in/wall.png").unwrap();
    let answer = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(records(&answer)[0].source, "in/wall.png");
    writeln!(paths, "in/wall.png").unwrap();
    drop(paths);
    let end = child.wait_with_output().unwrap();
    assert!(end.status.success() && end.stderr.is_empty());
}

#[test]
fn every_label_format_reads_back_as_the_same_boxes() {
    let desk = Desk::new();
    let face = rect(records(&desk.ok("detect in/face.jpg --format jsonl"))[0].detections[0].rect);
    fs::create_dir(desk.path("out")).unwrap();
    for (format, output) in [("coco", "out/found.json"), ("csv", "out/found.csv"), ("yolo", "yolo"), ("voc", "voc")] {
        assert_eq!(desk.ok(&format!("detect in --format {format} -o {output}")), "");
        let images = desk.path(output).is_dir().then(|| desk.path("in"));
        let options = houghforest::dataset::ReadOptions { images, ..Default::default() };
        let read = Dataset::open_with(desk.path(output), &options).unwrap();
        let labels: Vec<_> = read.images.iter().flat_map(|image| &image.labels).collect();
        assert_eq!((read.images.len(), labels.len(), &read.warnings[..]), (2, 1, &[][..]), "{format}");
        assert_eq!(read.classes[labels[0].class].name, "face", "{format}");
        let slack = if format == "voc" { 0.51 } else { 0.02 };
        assert!(labels[0].rect.edges().iter().zip(face.edges()).all(|(a, b)| (a - b).abs() < slack), "{format}");
    }
}

#[test]
fn labels_and_inputs_are_not_overwritten() {
    let desk = Desk::new();
    desk.label("face");
    fs::write(desk.path("in/face.txt"), "").unwrap();
    let before = (desk.read("truth.json"), fs::read(desk.path("in/wall.png")).unwrap());
    desk.fails("detect in --format coco -o truth.json", "truth.json: already exists");
    desk.fails("detect in -o truth.json", "truth.json: already exists");
    desk.fails("detect in -o in/../in/wall.png --overwrite", "is also an input");
    desk.fails("eval truth.json --save-detections ./truth.json", "is also an input");
    desk.fails("detect in --format yolo -o in", "face.txt: already exists");
    assert_eq!(before, (desk.read("truth.json"), fs::read(desk.path("in/wall.png")).unwrap()));
    assert_eq!([desk.read("in/face.txt"), desk.read("in/wall.txt"), desk.read("in/classes.txt")], ["", "", "face\n"]);
    desk.ok("detect in --format yolo -o in --overwrite");
    assert!(desk.read("in/face.txt").starts_with("0 0."));
}

#[test]
fn a_second_run_replaces_only_its_own_results() {
    let desk = Desk::new();
    let original = fs::read(desk.path("in/face.jpg")).unwrap();
    for _ in 0..2 {
        desk.ok("detect in --format jsonl -o found.jsonl --save in");
        assert_eq!(records(&desk.read("found.jsonl")).len(), 2);
    }
    assert_eq!(fs::read(desk.path("in/face.jpg")).unwrap(), original);
    assert_eq!(images::list(desk.path("in")).unwrap().len(), 4);
    desk.fails("detect gone.jpg --format jsonl -o found.jsonl", "gone.jpg");
    assert_eq!(records(&desk.read("found.jsonl")).len(), 2);
    desk.ok("detect - --format counts -o found.jsonl");
    assert_eq!(desk.read("found.jsonl"), "source,frame,time,class,count\n", "no sources must not leave stale results");
    desk.fails("detect in/wall.png in/wall.boxes.png --save in", "wall.boxes.png: is also an input");
}

#[test]
fn sources_of_one_name_keep_their_own_results() {
    let desk = Desk::new();
    desk.put("a/x.png", &portrait());
    desk.put("b/x.bmp", &blank());
    desk.put("b/x.png", &portrait());
    for (sources, out) in [("a b", "listed"), ("-", "piped")] {
        let line = format!("detect {sources} --format yolo -o {out} --save {out}");
        assert_eq!(desk.feed(&line, "a/x.png\nb/x.bmp\nb/x.png\n").code, 0);
        let boxes =
            ["a/x.txt", "b/x.txt", "b/x.png.txt"].map(|name| desk.read(&format!("{out}/{name}")).lines().count());
        assert_eq!(boxes, [1, 0, 1]);
        let drawn = |name: &str| images::load(desk.path(out).join(name)).unwrap();
        assert!(drawn("a/x.boxes.png") != portrait() && drawn("b/x.boxes.png") == blank());
        assert!(drawn("a/x.boxes.png") == drawn("b/x.png.boxes.png"));
    }
}

#[test]
fn every_frame_of_a_video_gets_a_record_with_its_time() {
    let desk = Desk::new();
    let mut video = VideoWriter::create(desk.path("clip.mkv")).unwrap();
    for (image, time) in [(portrait(), 0.0), (blank(), 0.1), (blank(), 0.5), (portrait(), 0.6)] {
        video.write(&image, time).unwrap();
    }
    video.finish().unwrap();
    let frames = records(&desk.ok("detect clip.mkv in/wall.png --format jsonl --save out --threads 3"));
    let seen: Vec<_> = frames.iter().map(|record| (record.frame, record.time, record.detections.len())).collect();
    assert_eq!(seen, [(0, Some(0.0), 1), (1, Some(0.1), 0), (2, Some(0.5), 0), (3, Some(0.6), 1), (0, None, 0)]);
    assert_eq!(VideoFile::open(desk.path("out/clip.boxes.mp4")).unwrap().map(Result::unwrap).count(), 4);
    desk.ok("detect clip.mkv --format yolo -o out");
    assert_eq!(desk.read("out/clip_000003.txt").lines().count(), 1);
}

#[test]
fn eval_matches_classes_by_name_and_saves_detections_with_the_datas_ids() {
    let desk = Desk::new();
    desk.label("face");
    let scores: Value = serde_json::from_str(&desk.ok("eval truth.json --json --save-detections found.json")).unwrap();
    assert_eq!([&scores["images"], &scores["boxes"], &scores["recall50"]], [&json!(2), &json!(2), &json!(0.5)]);
    assert!((scores["ap50"].as_f64().unwrap() - 51.0 / 101.0).abs() < 1e-6);
    let found: Vec<Value> = serde_json::from_str(&desk.read("found.json")).unwrap();
    let best = found.iter().find(|entry| entry["score"].as_f64() >= scores["threshold"].as_f64()).unwrap();
    assert_eq!((&best["image_id"], &best["category_id"]), (&json!(900), &json!(17)));

    let strict: Value = serde_json::from_str(&desk.ok("eval truth.json --json --threshold 1")).unwrap();
    assert_eq!(strict["ap50"], scores["ap50"], "a threshold must not change AP");
    desk.label("head");
    desk.fails("eval truth.json", "no class to score");
}

#[test]
fn the_report_is_one_page_that_shows_the_miss() {
    let desk = Desk::new();
    desk.label("face");
    for _ in 0..2 {
        assert!(desk.ok("eval truth.json --report report").starts_with("face on truth.json: 2 images"));
    }
    let page = desk.read("report/index.html");
    for part in ["<polyline", "Confusion matrix", "Accuracy by size", "wall.png at 36, 20", "&lt;b&gt;cat"] {
        assert!(page.contains(part), "{part}");
    }
    assert_eq!(page.matches("src=").count(), page.matches("src=\"data:image/jpeg;base64,/9j/").count());
    assert!(!page.contains("<b>") && !page.contains(desk.0.path().to_str().unwrap()));
    fs::write(desk.path("report/index.html"), "<p>My own page").unwrap();
    desk.fails("eval truth.json --report report", "index.html: already holds something else");
}

#[test]
fn explain_writes_a_page_and_masks_that_read_back_as_the_detections() {
    let desk = Desk::new();
    desk.label("face");
    for _ in 0..2 {
        assert_eq!(desk.ok("explain in/face.jpg -o why --data truth.json"), "why/face.html\nwhy/face.masks.json\n");
    }
    let page = desk.read("why/face.html");
    for part in ["Hough maps", "<h2>1. face ", "Backprojection box", "face.jpg at 36, 20", "2 of 2 boxes", "Rejected"] {
        assert!(page.contains(part), "{part}");
    }
    assert_eq!(page.matches("src=").count(), page.matches("src=\"data:image/jpeg;base64,/9j/").count());
    assert!(!page.contains(desk.0.path().to_str().unwrap()));
    assert!(Dataset::open(desk.path("why/face.masks.json")).unwrap().images[0].labels[0].rect.iou(&FACE) > 0.5);
    let masks: Value = serde_json::from_str(&desk.read("why/face.masks.json")).unwrap();
    let face = &masks["annotations"][0];
    assert!(face["segmentation"]["size"] == json!([112, 128]) && face["area"].as_f64() > Some(300.0), "{face}");

    desk.ok("explain in/wall.png -o why");
    assert!(desk.read("why/wall.html").contains("leaves 0."));
    desk.put("other/face.png", &blank());
    desk.fails("explain other/face.png -o why", "face.masks.json: already holds something else");
    fs::write(desk.path("why/wall.html"), "<p>My own page").unwrap();
    desk.fails("explain in/wall.png -o why", "wall.html: already holds something else");
    assert_eq!([desk.read("why/face.html"), desk.read("why/wall.html")], [&page, "<p>My own page"]);
    desk.label("head");
    desk.fails("explain in/face.jpg -o why --data truth.json", "none of the model's classes");
}

#[test]
#[cfg(unix)]
fn dev_stdout_shares_its_place_in_a_redirected_file() {
    let desk = Desk::new();
    let mut log = fs::File::create(desk.path("log")).unwrap();
    writeln!(log, "before").unwrap();
    let mut command = desk.command("detect in/wall.png -o /dev/stdout");
    assert!(command.stdout(log.try_clone().unwrap()).status().unwrap().success());
    writeln!(log, "after").unwrap();
    assert_eq!(desk.read("log"), "before\nin/wall.png: nothing found\nafter\n");
}

#[test]
fn wrong_usage_exits_2_and_a_missing_file_exits_1() {
    let desk = Desk::new();
    for line in ["detect", "detect in --format yolo", "detect in --threshold 50", "detect in --threads 0", "find"] {
        assert_eq!(desk.feed(line, "").code, 2, "{line}");
    }
    desk.fails("detect in -m gone.hf", "gone.hf");
    desk.fails("detect in -o gone/found.txt", "gone/found.txt");
    desk.fails("detect two\nlines.jpg", "two\\nlines.jpg");
    desk.fails("eval gone.json", "gone.json");
}

#[test]
fn help_has_examples_and_no_colour_in_a_pipe() {
    let desk = Desk::new();
    for line in ["--help", "detect --help", "eval --help", "explain --help"] {
        let help = desk.ok(line);
        assert!(help.contains("Examples:") && !help.contains('\x1b'), "{help}");
    }
    assert!(desk.ok("completions bash").contains("--save-detections"));
}

#[test]
fn each_page_of_a_stack_gets_its_own_record_labels_and_picture() {
    let desk = Desk::new();
    let mut encoder = tiff::encoder::TiffEncoder::new(fs::File::create(desk.path("z.tif")).unwrap()).unwrap();
    for page in [blank(), portrait(), blank()] {
        encoder.write_image::<tiff::encoder::colortype::RGB8>(128, 112, &page).unwrap();
    }
    let found = records(&desk.ok("detect z.tif --format jsonl --save out"));
    assert_eq!(Vec::from_iter(found.iter().map(|it| (it.frame, it.detections.len()))), [(0, 0), (1, 1), (2, 0)]);
    assert!(["z", "z.000001", "z.000002"].iter().all(|name| desk.path(&format!("out/{name}.boxes.png")).exists()));
    desk.ok("detect z.tif --format yolo -o labels");
    assert_eq!(["z", "z_000001"].map(|name| desk.read(&format!("labels/{name}.txt")).lines().count()), [0, 1]);
    assert!(desk.ok("detect z.tif --format csv").contains("\nz_000001.jpg,face,"));
}

#[test]
fn a_gif_of_one_frame_in_a_folder_is_an_image() {
    let desk = Desk::new();
    desk.put("gifs/face.gif", &portrait());
    let found = records(&desk.ok("detect gifs --format jsonl"));
    assert_eq!((found.len(), found[0].time, found[0].detections.len()), (1, None, 1));
}

#[test]
fn a_picture_piped_to_the_list_of_paths_gets_one_error_and_a_list_may_be_utf_16() {
    let desk = Desk::new();
    let piped =
        |input: Vec<u8>| assert_cmd::Command::from_std(desk.command("detect -")).write_stdin(input).output().unwrap();
    let files = ["in/face.jpg", "in/wall.png"].map(|name| fs::read(desk.path(name)).unwrap());
    for input in files.into_iter().chain([b"P2\n2 1\n255\n0\n9\n".into()]) {
        let output = piped(input);
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(errors.lines().count() == 1 && errors.contains("takes a path on each line"), "{errors}");
        assert_eq!(output.status.code(), Some(1));
    }
    let output = piped("\u{feff}in/face.jpg\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect());
    assert!(output.stdout.starts_with(b"in/face.jpg: 1 found"));
}

#[test]
fn an_absurd_number_of_threads_is_capped() {
    let desk = Desk::new();
    for source in ["in/face.jpg", "in", "-"] {
        let run = desk.feed(&format!("detect {source} --threads 4000000000"), "in/face.jpg\n");
        assert!(run.code == 0 && run.out.starts_with("in/face.jpg: 1 found"), "{}", run.err);
    }
}
