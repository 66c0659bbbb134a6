//! Writes answers to standard output, and complaints and progress to standard error.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use futures_util::{FutureExt, TryStreamExt, stream::BoxStream};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::parsing::{Place, Places};
use super::render::{Format, Lines};
use crate::cli::question::OWN_RULES_WARNING;
use crate::cli::{Error, Outcome, warn};
use crate::proto::{Solution, solution};

const PROGRESS_AFTER: Duration = Duration::from_secs(1);
const PRINT_AT_BYTES: usize = 64 << 10;

pub(super) type Solutions = BoxStream<'static, Result<Vec<Solution>, Error>>;

pub(super) struct Printer {
    format: Format,
    /// Solutions that have come, and whose places have not.
    ready: std::vec::IntoIter<Solution>,
    lines: Lines,
    has_warned: bool,
    /// Hidden at first, but it counts the boards from the start.
    progress: ProgressBar,
    show_progress_at: Option<Instant>,
    any_bad: bool,
}

impl Printer {
    /// Progress is not shown to someone who is typing the input.
    pub(super) fn new(format: Format, is_typed: bool) -> Self {
        let style = ProgressStyle::with_template("{human_pos} boards in {elapsed}")
            .expect("the template is valid");
        Self {
            format,
            ready: Vec::new().into_iter(),
            lines: Lines::default(),
            has_warned: false,
            progress: ProgressBar::hidden().with_style(style),
            show_progress_at: (io::stderr().is_terminal() && !is_typed)
                .then(|| Instant::now() + PROGRESS_AFTER),
            any_bad: false,
        }
    }

    /// Prints a line for each place. Nothing is held back while it waits for a solution.
    pub(super) async fn print_places(
        &mut self,
        places: Places,
        solutions: &mut Solutions,
    ) -> Result<(), Error> {
        let Places { file, lines } = places;
        for (line, place) in lines {
            let solution = match place {
                Place::Board { follows_flags } => {
                    if !follows_flags && !std::mem::replace(&mut self.has_warned, true) {
                        self.lines.remark(&file.name, line, OWN_RULES_WARNING);
                    }
                    self.next_solution(solutions).await?
                }
                Place::Refused(solution) => *solution,
                Place::Complaint(text) => {
                    self.any_bad = true;
                    self.lines.remark(&file.name, line, text);
                    continue;
                }
            };
            self.any_bad |= !matches!(solution.outcome, Some(solution::Outcome::Moves(_)));
            self.lines.push(self.format, &solution, &file.name, line);
            if self.lines.output.len() >= PRINT_AT_BYTES {
                self.flush()?;
            }
        }
        self.flush()
    }

    async fn next_solution(&mut self, solutions: &mut Solutions) -> Result<Solution, Error> {
        loop {
            if let Some(solution) = self.ready.next() {
                return Ok(solution);
            }
            let missing = || Error::Usage("an answer is missing; this is a bug".into());
            self.ready = self.next_solutions(solutions).await?.ok_or_else(missing)?.into_iter();
        }
    }

    pub(super) async fn next_solutions(
        &mut self,
        solutions: &mut Solutions,
    ) -> Result<Option<Vec<Solution>>, Error> {
        let ready = solutions.try_next().now_or_never();
        if !matches!(ready, Some(Ok(_))) {
            self.flush()?;
        }
        let mut next = match ready {
            Some(next) => next,
            None => solutions.try_next().await,
        };
        if let Err(Error::Call { answered, .. }) = &mut next {
            *answered = self.progress.position();
        }
        next
    }

    fn flush(&mut self) -> Result<(), Error> {
        let lines = std::mem::take(&mut self.lines);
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

    pub(super) fn outcome(&self) -> Outcome {
        if self.any_bad { Outcome::SomeBoardsBad } else { Outcome::Done }
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}
