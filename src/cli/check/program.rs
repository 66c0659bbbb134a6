//! Runs the program under test on a batch of boards.

use std::ffi::OsString;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::crash::Listing;
use crate::cli::Error;

/// The status with which shells, and our adapters, say that something was not found.
const NOT_FOUND: i32 = 127;
pub(super) const SHOWN_LINES: usize = 8;
/// Room for each answer, with its line break and some padding.
const BYTES_PER_ANSWER: usize = 64;
const SPARE_OUTPUT_BYTES: usize = 64 << 10;
/// The end of standard error, where a crash explains itself.
const COMPLAINT_BYTES: usize = 256 << 10;

pub(super) struct Program {
    pub(super) command: Vec<OsString>,
    /// `None` for a command of the user's own.
    pub(super) listing: Option<Listing>,
}

impl Program {
    /// It fails if the program cannot run here, which is no board's fault.
    pub(super) async fn run(&self, input: &str, timeout: Duration) -> Result<Run, Error> {
        let tool = self.command[0].display();
        let ran = run(&self.command, input, timeout)
            .await
            .map_err(Error::cannot(format!("run {tool}")))?;
        match ran.ending {
            Ending::Exited(status) if status.code() == Some(NOT_FOUND) => {
                Err(Error::Usage(format!(
                    "the solution cannot run here, because it uses something that is not provided:\n{}",
                    self.complaint(&ran).trim_end()
                )))
            }
            _ => Ok(ran),
        }
    }

    /// A crash's error and its line, or else the end of standard error.
    pub(super) fn complaint(&self, run: &Run) -> String {
        let listing = self.listing.as_ref().filter(|_| !run.ending.is_clean());
        let lines = listing.and_then(|listing| listing.explain(&run.complaints));
        let report = self.listing.as_ref().map(|listing| listing.with_users_name(&run.complaints));
        let report = report.as_ref().unwrap_or(&run.complaints);
        let lines = lines.unwrap_or_else(|| report.trim_end().lines().map(Into::into).collect());
        let shown = &lines[lines.len().saturating_sub(SHOWN_LINES)..];
        shown.iter().map(|line| format!("  | {}\n", printable(line))).collect()
    }
}

pub(super) fn printable(line: &str) -> String {
    format!("{:.200}", line.replace(|c: char| c.is_control() && c != '\t', ""))
}

pub(super) struct Run {
    pub(super) output: String,
    pub(super) complaints: String,
    pub(super) ending: Ending,
    pub(super) took: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Exited(ExitStatus),
    TimedOut,
    /// It was stopped for writing far more than its answers.
    Flooded,
}

impl Ending {
    pub(super) fn is_clean(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

/// When dropped, ends the program and whatever it has started.
struct Family {
    child: Child,
    #[cfg(unix)]
    group: Option<rustix::process::Pid>,
}

impl Family {
    fn kill(&mut self) {
        #[cfg(unix)]
        if let Some(group) = self.group.take() {
            // It fails only if they are all gone.
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        let _ = self.child.start_kill();
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.kill();
    }
}

pub(super) async fn run(command: &[OsString], input: &str, timeout: Duration) -> io::Result<Run> {
    let mut builder = Command::new(&command[0]);
    builder.args(&command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    #[cfg(unix)]
    builder.process_group(0);
    let (began, mut child) = (Instant::now(), builder.spawn()?);
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, stdout), stderr) = pipes.expect("all three were piped");
    let mut family = Family {
        #[cfg(unix)]
        group: child.id().and_then(|id| rustix::process::Pid::from_raw(id as i32)),
        child,
    };
    let limit = BYTES_PER_ANSWER * input.lines().count() + SPARE_OUTPUT_BYTES;
    let (mut output, mut complaints) = (Vec::new(), Vec::new());
    // All four go on at once, so that no full pipe can stop the others.
    let write = async move {
        // The program may rightly exit before it has read everything.
        let _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let read = async {
        let mut stdout = stdout.take(limit as u64);
        while let Ok(1..) = stdout.read_buf(&mut output).await {}
        if stdout.limit() == 0 { Err(Ending::Flooded) } else { Ok(()) }
    };
    let wait = async {
        let status = family.child.wait().await;
        // What it left behind could hold the pipes open.
        family.kill();
        Ok(status)
    };
    let all = async { tokio::try_join!(write, read, keep_end(stderr, &mut complaints), wait) };
    let ending = match tokio::time::timeout(timeout, all).await {
        Ok(Ok((.., status))) => Ending::Exited(status?),
        Ok(Err(ending)) => ending,
        Err(_) => Ending::TimedOut,
    };
    let took = began.elapsed();
    family.kill();
    family.child.wait().await?;
    let [output, complaints] =
        [output, complaints].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Run { output, complaints, ending, took })
}

async fn keep_end(mut pipe: impl AsyncRead + Unpin, kept: &mut Vec<u8>) -> Result<(), Ending> {
    kept.reserve(64 << 10);
    while let Ok(1..) = pipe.read_buf(kept).await {
        if kept.len() > 2 * COMPLAINT_BYTES {
            kept.drain(..kept.len() - COMPLAINT_BYTES);
        }
    }
    Ok(())
}
