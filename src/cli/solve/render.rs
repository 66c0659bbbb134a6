//! Solutions as lines of text.

use std::collections::VecDeque;
use std::fmt::{Display, Write};
use std::sync::Arc;

use clap::ValueEnum;

use super::csv;
use crate::cli::json;
use crate::cli::question::{OWN_RULES_WARNING, QuestionFlags};
use crate::input::File;
use crate::proto::{Solution, solution::Outcome};

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    /// The Solution as protobuf JSON
    Json,
    /// The number of moves, or `error`
    Moves,
    /// A header, and a row with the id, the moves, whatever the flags ask for, and any error
    Csv,
}

/// The flags that decide what is written for each board.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub(super) format: Format,
    pub(super) question: QuestionFlags,
}

impl Style {
    pub(super) fn header(self) -> Lines {
        let output = match self.format {
            Format::Csv => csv::header(self.question),
            Format::Json | Format::Moves => String::new(),
        };
        Lines { output, ..Lines::default() }
    }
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
    pub(super) fn render(&mut self, solutions: Vec<Solution>, style: Style) -> Lines {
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
                    lines.push(style, &solutions.next().expect("one is left"), file, line);
                }
                Place::Refused(solution) => lines.push(style, &solution, file, line),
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
    fn push(&mut self, style: Style, solution: &Solution, file: &str, line: u64) {
        self.boards += 1;
        // Writing to a String cannot fail.
        let _ = match (style.format, &solution.outcome) {
            (Format::Json, _) => writeln!(self.output, "{}", json::solution(solution)),
            (Format::Csv, _) => writeln!(self.output, "{}", csv::row(solution, style.question)),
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
