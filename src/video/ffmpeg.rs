//! Running ffmpeg so that it never outlives this program.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread;

use super::Outcome;
use crate::images::decode::not_started;

/// The cause of a failure that ffmpeg did not explain.
pub(super) const STOPPED: &str = "ffmpeg was stopped";

/// What becomes of ffmpeg if this program is killed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Orphan {
    /// It is killed too on Linux. Elsewhere its next write fails, or its source times out.
    Dies,
    /// It sees its input end, completes its file and exits.
    Finishes,
}

/// A running ffmpeg, killed when dropped.
pub(super) struct Ffmpeg {
    pub stdin: Option<ChildStdin>,
    pub stdout: BufReader<ChildStdout>,
    /// The lines of standard error. The channel closes when ffmpeg exits.
    pub log: Receiver<String>,
    pub process: Process,
}

/// A handle through which any thread can end an ffmpeg.
#[derive(Clone)]
pub(super) struct Process(Arc<Mutex<Child>>);

impl Process {
    pub fn kill(&self) {
        let mut child = self.0.lock().unwrap();
        let _ = child.kill();
        let _ = child.wait();
    }
}

impl Ffmpeg {
    /// Starts ffmpeg, logging at `level`.
    pub fn spawn(level: &str, args: Vec<OsString>, orphan: Orphan) -> Outcome<Self> {
        let mut command = Command::new("ffmpeg");
        command.args(["-hide_banner", "-nostats", "-nostdin", "-loglevel", &format!("repeat+level+{level}")]);
        // A report is a log file that holds the command line, passwords and all.
        command.args(args).env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
        command.stdin(if orphan == Orphan::Finishes { Stdio::piped() } else { Stdio::null() });
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        isolate(&mut command, orphan);

        let (started, child) = mpsc::channel();
        let (lines, log) = mpsc::channel();
        // Linux ties a child to the thread that spawned it, and this one lives as long as the child does.
        thread::spawn(move || {
            let mut child = command.spawn();
            let stderr = child.as_mut().ok().and_then(|child| child.stderr.take());
            let _ = started.send(child);
            for line in stderr.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n').map_while(Result::ok)) {
                let _ = lines.send(String::from_utf8_lossy(&line).trim_end().to_owned());
            }
        });
        let mut child = child.recv().expect("the thread reports first").map_err(not_started)?;
        let stdin = child.stdin.take();
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { stdin, stdout, log, process: Process(Arc::new(Mutex::new(child))) })
    }

    /// Whether ffmpeg succeeded. Call it once the log has closed.
    pub fn succeeded(&self) -> bool {
        self.process.0.lock().unwrap().wait().is_ok_and(|status| status.success())
    }

    /// Waits for an ffmpeg that writes a file. Version 5 exits with success after failing to write, so any line of
    /// the log in which `fault` finds a cause counts too.
    pub fn finish(&self, fault: impl Fn(&str) -> Option<String>) -> Outcome {
        let lines = Vec::from_iter(self.log.iter());
        match lines.iter().find_map(|line| fault(line)) {
            Some(cause) => Err(cause),
            None if self.succeeded() => Ok(()),
            None => Err(lines.iter().rev().find_map(|line| error_in(line)).unwrap_or_else(|| STOPPED.into())),
        }
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        self.process.kill();
    }
}

/// Gives the child its own process group, so that Ctrl-C reaches only this program, which ends it in good order.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn isolate(command: &mut Command, orphan: Orphan) {
    #[cfg(unix)]
    use std::os::unix::process::CommandExt;
    #[cfg(unix)]
    command.process_group(0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
    #[cfg(target_os = "linux")]
    if orphan == Orphan::Dies {
        // SAFETY: `prctl` is a bare system call, which is safe between fork and exec.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
                Ok(())
            })
        };
    }
}

/// Splits fixed arguments at their spaces.
pub(super) fn words(text: &str) -> Vec<OsString> {
    text.split_whitespace().map(OsString::from).collect()
}

/// The part of ffmpeg that a log line comes from, such as `mjpeg`. The program itself has no name.
pub(super) fn speaker(line: &str) -> &str {
    line.strip_prefix('[').and_then(|rest| rest.split_once(" @ ")).map_or("", |(name, _)| name)
}

/// The cause in a log line, if the line reports an error. It holds no URL, and so no password.
pub(super) fn error_in(line: &str) -> Option<String> {
    let (_, message) = line.split_once("[error] ").or_else(|| line.split_once("[fatal] "))?;
    if message.contains("Option not found") {
        return Some("this ffmpeg is too old; install version 5.1 or later".into());
    }
    if message.contains("matches no streams") || message.contains("for option 'map'") {
        return Some("it holds no video".into());
    }
    // These follow a line that says more.
    if ["Error opening output file", "Error parsing options", "Did you mean"].iter().any(|it| message.starts_with(it)) {
        return None;
    }
    let cause = message.rsplit(": ").next()?.split_whitespace();
    let cause: Vec<_> = cause.filter(|word| !word.contains(['/', '@', '=', '?']) || word.len() < 4).collect();
    Some(cause.join(" ")).filter(|cause| !cause.is_empty())
}
