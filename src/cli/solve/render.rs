//! Solutions as lines of text.

use std::fmt::{self, Display, Write};

use clap::ValueEnum;
use serde_json::Value;

use crate::cli::reading::remark;
use crate::proto::{Solution, Statistics, solution::Outcome};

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
            (Format::Json, _) => writeln!(self.output, "{}", json(solution)),
            (Format::Moves, Some(Outcome::Moves(moves))) => writeln!(self.output, "{moves}"),
            (Format::Moves, _) => writeln!(self.output, "error"),
        };
        match &solution.outcome {
            Some(Outcome::Moves(_)) => {}
            Some(Outcome::Error(error)) => self.remark(file, line, true, &error.message),
            None => self.remark(
                file,
                line,
                true,
                "the server's answer is of a kind that this release does not know",
            ),
        }
    }

    pub(super) fn remark(&mut self, file: &str, line: u64, is_error: bool, text: impl Display) {
        self.complaints += &remark(file, line, is_error, text);
    }
}

/// Protobuf's JSON mapping, in which a field at its default is left out unless it has presence.
fn json(solution: &Solution) -> impl Display {
    let Solution { id, outcome, route, statistics } = solution;
    object(move |field| {
        if !id.is_empty() {
            field("id", &Value::from(&**id))?;
        }
        match outcome {
            Some(Outcome::Moves(moves)) => field("moves", moves)?,
            Some(Outcome::Error(error)) => {
                let (code, message) = (error.code().as_str_name(), Value::from(&*error.message));
                field("error", &format_args!(r#"{{"code":"{code}","message":{message}}}"#))?;
            }
            None => {}
        }
        if !route.is_empty() {
            // No field of a move on a shortest route is ever zero.
            let moves = fmt::from_fn(|f| {
                route.iter().enumerate().try_for_each(|(index, played)| {
                    let comma = if index > 0 { "," } else { "" };
                    write!(
                        f,
                        r#"{comma}{{"roll":{},"landedOn":{},"endedOn":{}}}"#,
                        played.roll, played.landed_on, played.ended_on
                    )
                })
            });
            field("route", &format_args!("[{moves}]"))?;
        }
        statistics
            .as_ref()
            .map_or(Ok(()), |statistics| field("statistics", &statistics_json(statistics)))
    })
}

fn statistics_json(statistics: &Statistics) -> impl Display {
    let nonzero = |value: f64| (value != 0.0).then_some(value);
    let figures = [
        ("finishProbability", nonzero(statistics.finish_probability)),
        ("trapSquares", nonzero(statistics.trap_squares.into())),
        ("meanMoves", statistics.mean_moves),
        ("standardDeviation", statistics.standard_deviation),
        ("medianMoves", statistics.median_moves.map(f64::from)),
        ("p90Moves", statistics.p90_moves.map(f64::from)),
        ("firstPlayerWinProbability", statistics.first_player_win_probability),
    ];
    object(move |field| {
        figures.iter().try_for_each(|(name, value)| match *value {
            None => Ok(()),
            Some(whole) if f64::from(whole as u32) == whole => field(name, &whole),
            Some(value) => field(name, &Value::from(value)),
        })
    })
}

type Field<'a> = &'a mut dyn FnMut(&str, &dyn Display) -> fmt::Result;

fn object(fields: impl Fn(Field<'_>) -> fmt::Result) -> impl Display {
    fmt::from_fn(move |f| {
        let mut comma = "";
        f.write_char('{')?;
        fields(&mut |name, value| {
            write!(f, "{}\"{name}\":{value}", std::mem::replace(&mut comma, ","))
        })?;
        f.write_char('}')
    })
}
