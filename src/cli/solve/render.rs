//! Solutions as lines of text.

use std::collections::VecDeque;
use std::fmt::{Display, Write};
use std::sync::Arc;

use clap::ValueEnum;

use crate::cli::{json, question::OWN_RULES_WARNING};
use crate::input::File;
use crate::proto::{Solution, solution::Outcome};

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    /// The Solution as protobuf JSON
    Json,
    /// The number of moves, or `error`
    Moves,
}

/// What the output needs to know of each record that is not yet rendered, by its line.
pub(super) struct Places {
    pub(super) file: Arc<File>,
    pub(super) lines: VecDeque<(u64, Place)>,
}

pub(super) enum Place {
    /// Its solution is the next to come.
    Board {
        follows_flags: bool,
    },
    /// It is not a board, and goes no further.
    Refused(Box<Solution>),
    Complaint(String),
}

impl Places {
    /// Takes and renders the places up to the first board for which no solution is left.
    pub(super) fn render(&mut self, solutions: Vec<Solution>, format: Format) -> Lines {
        let (mut lines, mut solutions, file) =
            (Lines::default(), solutions.into_iter(), &self.file.name);
        while let Some((line, place)) = self
            .lines
            .pop_front_if(|(_, place)| solutions.len() > 0 || !matches!(place, Place::Board { .. }))
        {
            match place {
                Place::Board { follows_flags } => {
                    if !follows_flags {
                        lines
                            .warning
                            .get_or_insert_with(|| format!("{file}:{line}: {OWN_RULES_WARNING}\n"));
                    }
                    lines.push(format, &solutions.next().expect("one is left"), file, line);
                }
                Place::Refused(solution) => lines.push(format, &solution, file, line),
                Place::Complaint(text) => lines.remark(file, line, text),
            }
        }
        lines
    }
}

/// The text for consecutive boards.
#[derive(Default)]
pub(super) struct Lines {
    pub(super) boards: usize,
    pub(super) output: String,
    pub(super) complaints: String,
    /// Only a run's first is shown.
    pub(super) warning: Option<String>,
}

impl Lines {
    fn push(&mut self, format: Format, solution: &Solution, file: &str, line: u64) {
        self.boards += 1;
        // Writing to a String cannot fail.
        let _ = match (format, &solution.outcome) {
            (Format::Json, _) => writeln!(self.output, "{}", json::solution(solution)),
            (Format::Moves, Some(Outcome::Moves(moves))) => writeln!(self.output, "{moves}"),
            (Format::Moves, _) => writeln!(self.output, "error"),
        };
        match &solution.outcome {
            Some(Outcome::Moves(_)) => {}
            Some(Outcome::Error(error)) => self.remark(file, line, &error.message),
            None => self.remark(
                file,
                line,
                "the server's answer is of a kind that this release does not know",
            ),
        }
    }

    fn remark(&mut self, file: &str, line: u64, text: impl Display) {
        self.complaints += &format!("{file}:{line}: {text}\n");
    }
}
