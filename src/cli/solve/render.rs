//! Solutions as lines of text.

use std::fmt::{Display, Write};

use clap::ValueEnum;

use crate::cli::json;
use crate::proto::{Solution, solution::Outcome};

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    /// The Solution as protobuf JSON
    Json,
    /// The number of moves, or `error`
    Moves,
}

/// The text for consecutive boards.
#[derive(Default)]
pub(super) struct Lines {
    pub(super) boards: usize,
    pub(super) output: String,
    pub(super) complaints: String,
}

impl Lines {
    pub(super) fn push(&mut self, format: Format, solution: &Solution, file: &str, line: u64) {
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

    pub(super) fn remark(&mut self, file: &str, line: u64, text: impl Display) {
        self.complaints += &format!("{file}:{line}: {text}\n");
    }
}
