//! Solutions as lines of text.

use std::collections::VecDeque;
use std::fmt::{Display, Write};
use std::sync::Arc;
use std::vec;

use clap::ValueEnum;

use super::csv::{self, FormulaIds};
use crate::cli::question::{OWN_RULES_WARNING, QuestionFlags};
use crate::cli::{Exit, json};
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
    pub(super) formula_ids: Option<FormulaIds>,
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
    Refused {
        solution: Box<Solution>,
        hides_records: bool,
    },
    Complaint(String),
}

impl Places {
    /// Takes and renders the places up to the first board for which no solution is left.
    pub(super) fn render(
        &mut self,
        solutions: &mut vec::IntoIter<Solution>,
        style: Style,
    ) -> Lines {
        let (mut lines, file) = (Lines::default(), &self.file.name);
        while lines.stop.is_none()
            && let Some((line, place)) = self.lines.pop_front_if(|(_, place)| {
                solutions.len() > 0 || !matches!(place, Place::Board { .. })
            })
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
                Place::Refused { solution, hides_records } => {
                    lines.push(style, &solution, file, line);
                    lines.exit = lines.exit.max(Exit::after_bad_record(hides_records));
                }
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
    pub(super) exit: Exit,
    /// Why the run must end after these lines.
    pub(super) stop: Option<String>,
}

impl Lines {
    fn push(&mut self, style: Style, solution: &Solution, file: &str, line: u64) {
        if let (Format::Csv, None) = (style.format, style.formula_ids)
            && csv::is_formula(&solution.id)
        {
            self.stop = Some(format!("{file}:{line}: {}", csv::FORMULA_ADVICE));
            return;
        }
        self.boards += 1;
        // Writing to a String cannot fail.
        let _ = match (style.format, &solution.outcome) {
            (Format::Json, _) => writeln!(self.output, "{}", json::solution(solution)),
            (Format::Csv, _) => writeln!(self.output, "{}", csv::row(solution, style)),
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
        self.exit = self.exit.max(Exit::FoundFault);
        self.complaints += &format!("{file}:{line}: {text}\n");
    }
}
