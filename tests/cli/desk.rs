//! A working folder to run commands in.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use houghforest::export::Record;
use houghforest::{Rect, images};
use image::{RgbImage, imageops};
use serde_json::json;
use tempfile::TempDir;

/// Where the face is in [`portrait`].
pub const FACE: Rect = Rect::new(36.0, 20.0, 48.0, 68.0);

/// The astronaut's head, small enough to search quickly.
pub fn portrait() -> RgbImage {
    let photo = images::load(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.jpg")).unwrap();
    let photo = imageops::thumbnail(&photo, 256, 256);
    imageops::crop_imm(&photo, 52, 0, 128, 112).to_image()
}

pub fn blank() -> RgbImage {
    RgbImage::from_pixel(128, 112, [90; 3].into())
}

/// A working folder that holds `in/face.jpg` and `in/wall.png`.
pub struct Desk(pub TempDir);

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.put("in/face.jpg", &portrait());
        desk.put("in/wall.png", &blank());
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, image: &RgbImage) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        image.save(self.path(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_houghforest"));
        command.args(line.split(' ')).current_dir(self.0.path());
        // A test run in the background inherits ignored signals, and would wait for ever after its Ctrl-C.
        // SAFETY: `signal` may be called between fork and exec.
        unsafe {
            command.pre_exec(|| {
                for signal in [libc::SIGINT, libc::SIGHUP] {
                    libc::signal(signal, libc::SIG_DFL);
                }
                Ok(())
            });
        }
        command
    }

    pub fn feed(&self, line: &str, input: &str) -> Run {
        let output = assert_cmd::Command::from_std(self.command(line)).write_stdin(input).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { code: output.status.code().unwrap(), out, err }
    }

    /// Runs a command that must succeed, and returns what it printed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let run = self.feed(line, "");
        assert_eq!(run.code, 0, "{}", run.err);
        run.out
    }

    /// Runs a command that must fail with one line that holds `words`.
    #[track_caller]
    pub fn fails(&self, line: &str, words: &str) {
        let Run { code, err, .. } = self.feed(line, "");
        assert!(code == 1 && err.contains(words) && err.lines().count() == 1, "exit code {code}: {err}");
    }

    /// Writes `truth.json`: the face, and a second one on the wall that no model can find.
    pub fn label(&self, class: &str) {
        let bbox = [FACE.x, FACE.y, FACE.w, FACE.h];
        let truth = json!({
            "categories": [{"id": 3, "name": "<b>cat</b>"}, {"id": 17, "name": class}],
            "images": [{"id": 900, "file_name": "in/face.jpg"}, {"id": 40, "file_name": "in/wall.png"}],
            "annotations": [
                {"id": 1, "image_id": 900, "category_id": 17, "bbox": bbox},
                {"id": 2, "image_id": 40, "category_id": 17, "bbox": bbox},
            ],
        });
        fs::write(self.path("truth.json"), truth.to_string()).unwrap();
    }
}

pub fn records(lines: &str) -> Vec<Record> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn rect([x, y, w, h]: [f32; 4]) -> Rect {
    Rect::new(x, y, w, h)
}
