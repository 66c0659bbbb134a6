//! Writes answers to their destination, and complaints and progress to standard error.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::render::Lines;
use crate::cli::{Error, Exit, destination::Destination, warn};

const PROGRESS_AFTER: Duration = Duration::from_secs(1);

pub(super) struct Printer {
    destination: Destination,
    has_warned: bool,
    /// Hidden at first, but it counts the boards from the start.
    progress: ProgressBar,
    show_progress_at: Option<Instant>,
    exit: Exit,
}

impl Printer {
    /// Progress is not shown to someone who is typing the input.
    pub(super) fn new(destination: Destination, is_typed: bool) -> Self {
        let template = ProgressStyle::with_template("{human_pos} boards in {elapsed}")
            .expect("the template is valid");
        Self {
            destination,
            has_warned: false,
            progress: ProgressBar::hidden()
                .with_style(template)
                .with_finish(ProgressFinish::AndClear),
            show_progress_at: (io::stderr().is_terminal() && !is_typed)
                .then(|| Instant::now() + PROGRESS_AFTER),
            exit: Exit::Done,
        }
    }

    pub(super) fn boards(&self) -> u64 {
        self.progress.position()
    }

    pub(super) fn print(&mut self, mut lines: Lines) -> Result<(), Error> {
        self.exit = self.exit.max(lines.exit);
        if let Some(warning) =
            lines.warning.take_if(|_| !std::mem::replace(&mut self.has_warned, true))
        {
            lines.complaints.insert_str(0, &warning);
        }
        let shares_terminal = !self.progress.is_hidden()
            && (self.destination.is_terminal() || !lines.complaints.is_empty());
        let mut write = || self.destination.write(&lines.output).map(|()| warn(&lines.complaints));
        if shares_terminal { self.progress.suspend(write) } else { write() }
            .map_err(Error::Output)?;
        if self.show_progress_at.take_if(|at| *at <= Instant::now()).is_some() {
            self.progress.set_draw_target(ProgressDrawTarget::stderr_with_hz(4));
        }
        self.progress.inc(lines.boards as u64);
        lines.stop.map_or(Ok(()), |reason| Err(Error::Usage(reason)))
    }

    pub(super) fn finish(self) -> Result<Exit, Error> {
        match &self.destination {
            Destination::File { path, .. } if self.exit == Exit::MissedRecords => {
                let reason = "some records could not be told apart, so the result is not whole";
                Err(Error::Usage(format!("{} is not written: {reason}", path.display())))
            }
            _ => self.destination.commit().map(|()| self.exit),
        }
    }
}
