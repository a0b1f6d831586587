//! Making clips, and running `watch` as a user would.

use std::io::{BufRead, BufReader, Lines};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use houghforest::export::Record;
use houghforest::video::{VideoFile, VideoFrame};

/// Polls until `check` gives something. The deadline only keeps a failure from hanging.
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(180), "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Runs ffmpeg in `folder`. The last of `args` names its output, whose path is returned.
pub fn ffmpeg(folder: &Path, args: &str) -> PathBuf {
    let status =
        Command::new("ffmpeg").args(["-nostdin", "-v", "error"]).args(args.split(' ')).current_dir(folder).status();
    assert!(status.expect("ffmpeg is installed").success(), "ffmpeg {args}");
    folder.join(args.rsplit(' ').next().unwrap())
}

/// A lossless 64×48 clip at 25 frames a second, whose frame `n` has a red value of `n`.
pub fn counting_clip(folder: &Path, frames: u32) -> PathBuf {
    ffmpeg(
        folder,
        &format!("-f lavfi -i color=s=64x48,format=gbrp,geq=r=N:g=0:b=0 -frames:v {frames} -c:v ffv1 count.mkv"),
    )
}

/// A short 160×120 clip that shows one face.
pub fn face_clip(folder: &Path) -> PathBuf {
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/astronaut.jpg"), folder.join("face.jpg")).unwrap();
    ffmpeg(folder, "-loop 1 -i face.jpg -vf crop=iw/2:ih*3/8:iw/5:ih/20,scale=160:120 -frames:v 5 -c:v ffv1 face.mkv")
}

pub fn frames_of(path: &Path) -> Vec<VideoFrame> {
    VideoFile::open(path).unwrap().collect::<Result<_, _>>().unwrap()
}

/// `houghforest watch` in `folder`, in a process group of its own, as a shell would start it.
pub fn watch(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_houghforest"));
    command.args(["watch", "--backend", "cpu", "--threads", "1"]).args(args.split_whitespace());
    command.current_dir(folder).env_remove("DISPLAY").stdin(Stdio::null()).process_group(0);
    command
}

/// Runs a command that must fail with one line and no results, and returns the line.
pub fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout.len(), errors.lines().count()), (Some(1), 0, 1), "{errors}");
    errors
}

/// A program that is killed if the test fails before it ends.
pub struct Running {
    pub child: Child,
    pub lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("it is installed");
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    pub fn record(&mut self) -> Record {
        let line = self.lines.next().unwrap_or_else(|| panic!("it ended early: {}", self.finish(0).1));
        serde_json::from_str(&line.unwrap()).unwrap()
    }

    /// Signals the whole process group, as a terminal does.
    pub fn signal(&self, signal: i32) {
        // SAFETY: `kill` takes no pointers, and the group is that of a child not yet waited for.
        assert_eq!(unsafe { libc::kill(-(self.child.id() as i32), signal) }, 0);
    }

    /// The folders in `/proc` of its children.
    pub fn children(&self) -> Vec<PathBuf> {
        let parent = format!("\nPPid:\t{}\n", self.child.id());
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        processes.filter(|process| status(process).contains(&parent)).collect()
    }

    /// Waits for it to exit with `code`, and returns the records not yet read and its standard error.
    pub fn finish(&mut self, code: i32) -> (Vec<Record>, String) {
        let records = self.lines.by_ref().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        let errors = std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{errors}");
        (records, errors)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn status(process: &Path) -> String {
    fs::read_to_string(process.join("status")).unwrap_or_default()
}

/// Whether a process has exited, reaped or not.
pub fn has_exited(process: &Path) -> bool {
    let status = status(process);
    status.is_empty() || status.contains("\nState:\tZ")
}
