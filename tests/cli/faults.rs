//! A full disk, Ctrl-C and awkward names lose nothing.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use houghforest::video::VideoWriter;
use houghforest::{Dataset, Model};

use crate::desk::{Desk, portrait, records};

/// Every file on the desk, and what it holds.
fn contents(desk: &Desk) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(desk.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// Runs a command whose every write to a file fails, and returns its error.
fn with_no_room(desk: &Desk, line: &str) -> String {
    let command = desk.command(line);
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"]).arg(command.get_program());
    let output = shell.args(command.get_args()).current_dir(desk.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{line}");
    String::from_utf8(output.stderr).unwrap()
}

fn interrupt(mut child: Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    // Waiting would close its input, which is another way to end it.
    let _input = child.stdin.take();
    assert!(!child.wait().unwrap().success());
}

#[test]
fn a_full_disk_is_named_and_leaves_every_old_file_whole() {
    let desk = Desk::new();
    desk.label("face");
    for (line, output) in [
        ("detect in/face.jpg --format coco -o found.json --overwrite", "found.json"),
        ("detect in/face.jpg --format voc -o voc --overwrite", "voc/face.xml"),
        ("detect in/face.jpg --save drawn", "drawn/face.boxes.jpg"),
        ("eval truth.json --save-detections results.json", "results.json"),
        ("eval truth.json --report report", "report/index.html"),
        ("dataset truth.json --export export.json", "export.json"),
        ("dataset truth.json --save labelled", "labelled/"),
        ("explain in/wall.png -o why", "why/wall.html"),
    ] {
        desk.ok(line);
        let before = contents(&desk);
        let error = with_no_room(&desk, line);
        let errors: Vec<_> = error.lines().filter(|line| !line.starts_with("warning: ")).collect();
        assert!(errors.len() == 1 && errors[0].starts_with(&format!("error: {output}")), "{error}");
        assert!(contents(&desk) == before, "{line}");
    }
    assert!(with_no_room(&desk, "detect in --format jsonl -o found.jsonl").starts_with("error: found.jsonl: "));
}

#[test]
fn a_model_file_is_never_taken_for_an_output() {
    let desk = Desk::new();
    desk.label("face");
    Model::open("face").unwrap().save(desk.path("face.html")).unwrap();
    let before = contents(&desk);
    desk.fails("detect in -m face.html -o face.html --overwrite", "is also an input");
    desk.fails("eval truth.json -m face.html --save-detections face.html", "is also an input");
    desk.fails("explain in/face.jpg -m face.html -o .", "is also an input");
    desk.fails("dataset truth.json --export face.html", "already holds something else");
    desk.fails("explain in/face.jpg -o truth.json", "truth.json: ");
    assert!(contents(&desk) == before);
}

#[test]
fn ctrl_c_leaves_old_labels_whole() {
    let desk = Desk::new();
    desk.ok("detect in --format coco -o found.json");
    let before = contents(&desk);
    let mut command = desk.command("detect - --format coco -o found.json --overwrite");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Frames are handled in order, so the error shows that the first one is done.
    writeln!(child.stdin.as_ref().unwrap(), "in/wall.png\ngone.jpg").unwrap();
    assert!(BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap().contains("gone.jpg"));
    interrupt(child);
    assert!(contents(&desk) == before);
}

#[test]
fn ctrl_c_leaves_no_unpacked_zip_behind() {
    let desk = Desk::new();
    desk.label("face");
    // The second image is left out, so a warning shows that the zip has been read.
    let mut zip = zip::ZipWriter::new(File::create(desk.path("set.zip")).unwrap());
    for name in ["truth.json", "in/face.jpg"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&fs::read(desk.path(name)).unwrap()).unwrap();
    }
    zip.finish().unwrap();
    fs::create_dir(desk.path("temp")).unwrap();
    // Nothing reads this pipe, so the command waits on it.
    assert!(Command::new("mkfifo").arg(desk.path("pipe")).status().unwrap().success());
    let mut command = desk.command("dataset set.zip --export pipe");
    let mut child = command.env("TMPDIR", desk.path("temp")).stderr(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap().contains("wall.png"));
    let unpacked = || fs::read_dir(desk.path("temp")).unwrap().count();
    assert_eq!(unpacked(), 1);
    interrupt(child);
    assert_eq!(unpacked(), 0);
}

#[test]
fn a_file_name_stays_text_in_every_output() {
    let desk = Desk::new();
    let name = "=<b>&\"';$(x),%d";
    desk.put(&format!("odd/{name}.png"), &portrait());
    for (format, output) in [("coco", "found.json"), ("csv", "found.csv"), ("voc", "odd")] {
        desk.ok(&format!("detect odd --format {format} -o {output}"));
        let read = Dataset::open(desk.path(output)).unwrap();
        assert!(read.images[0].path.ends_with(format!("{name}.png")) && read.images[0].labels.len() == 1, "{format}");
    }
    desk.ok(&format!("explain odd/{name}.png -o why --data found.json"));
    let page = desk.read(&format!("why/{name}.html"));
    assert!(page.matches("=&lt;b&gt;&amp;&quot;").count() >= 3 && !page.contains("<b>"));

    let mut video = VideoWriter::create(desk.path("clip.mkv")).unwrap();
    video.write(&portrait(), 0.0).unwrap();
    video.finish().unwrap();
    for name in [name, "concat:a|b", "-y"] {
        fs::copy(desk.path("clip.mkv"), desk.path(&format!("{name}.mkv"))).unwrap();
        let out = desk.ok(&format!("detect --format jsonl --save . --threshold 0.8 -- {name}.mkv"));
        assert!(records(&out)[0].detections.len() == 1 && desk.path(&format!("{name}.boxes.mp4")).is_file(), "{name}");
    }
}
