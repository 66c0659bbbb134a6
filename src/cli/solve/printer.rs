//! Writes answers to standard output, and complaints and progress to standard error.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::render::{Lines, Places, Style};
use crate::cli::{Error, Exit, warn};
use crate::client::Answers;

const PROGRESS_AFTER: Duration = Duration::from_secs(1);

pub(super) struct Printer {
    style: Style,
    has_warned: bool,
    /// Hidden at first, but it counts the boards from the start.
    progress: ProgressBar,
    show_progress_at: Option<Instant>,
    any_bad: bool,
}

impl Printer {
    /// Progress is not shown to someone who is typing the input.
    pub(super) fn new(style: Style, is_typed: bool) -> Self {
        let template = ProgressStyle::with_template("{human_pos} boards in {elapsed}")
            .expect("the template is valid");
        Self {
            style,
            has_warned: false,
            progress: ProgressBar::hidden().with_style(template),
            show_progress_at: (io::stderr().is_terminal() && !is_typed)
                .then(|| Instant::now() + PROGRESS_AFTER),
            any_bad: false,
        }
    }

    pub(super) async fn print_as_answered(
        &mut self,
        mut places: Places,
        mut answers: Answers,
        server: &str,
    ) -> Result<(), Error> {
        self.print(places.render(Vec::new(), self.style))?;
        while let Some(solutions) = answers.next().await {
            let solutions = solutions.map_err(|status| Error::Call {
                server: server.into(),
                answered: self.progress.position(),
                status: Box::new(status),
            })?;
            self.print(places.render(solutions, self.style))?;
        }
        Ok(())
    }

    pub(super) fn print(&mut self, mut lines: Lines) -> Result<(), Error> {
        self.any_bad |= !lines.complaints.is_empty();
        if let Some(warning) =
            lines.warning.take_if(|_| !std::mem::replace(&mut self.has_warned, true))
        {
            lines.complaints.insert_str(0, &warning);
        }
        let write = || {
            let mut stdout = io::stdout().lock();
            stdout.write_all(lines.output.as_bytes())?;
            stdout.flush()?;
            warn(&lines.complaints);
            Ok(())
        };
        let shares_terminal = !self.progress.is_hidden()
            && (io::stdout().is_terminal() || !lines.complaints.is_empty());
        if shares_terminal { self.progress.suspend(write) } else { write() }
            .map_err(Error::Output)?;
        if self.show_progress_at.take_if(|at| *at <= Instant::now()).is_some() {
            self.progress.set_draw_target(ProgressDrawTarget::stderr_with_hz(4));
        }
        self.progress.inc(lines.boards as u64);
        Ok(())
    }

    pub(super) fn exit(&self) -> Exit {
        if self.any_bad { Exit::FoundFault } else { Exit::Done }
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}
