//! Solutions as rows of a table.
//!
//! Readers such as Polars take a column's type from its first rows. So a real number always has a
//! decimal point or an exponent, and even a single roll is in brackets.

use std::fmt::{self, Display};

use clap::ValueEnum;

use super::render::Style;
use crate::cli::question::QuestionFlags;
use crate::proto::{Solution, Statistics, solution::Outcome};

pub(super) const FORMULA_ADVICE: &str = "a spreadsheet would run this id as a formula; add \
    --formula-ids keep to write ids as they are, or --formula-ids escape to put an apostrophe before such ids";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum FormulaIds {
    /// Write it as it is, for a program to read
    Keep,
    /// Put an apostrophe before it, for a spreadsheet to open
    Escape,
}

type Figure = fn(&Statistics) -> Option<serde_json::Value>;

const FIGURES: [(&str, Figure); 7] = [
    ("finish_probability", |found| Some(found.finish_probability.into())),
    ("trap_squares", |found| Some(found.trap_squares.into())),
    ("mean_moves", |found| found.mean_moves.map(Into::into)),
    ("standard_deviation", |found| found.standard_deviation.map(Into::into)),
    ("median_moves", |found| found.median_moves.map(Into::into)),
    ("p90_moves", |found| found.p90_moves.map(Into::into)),
    ("first_player_win_probability", |found| found.first_player_win_probability.map(Into::into)),
];

fn figures(question: QuestionFlags) -> &'static [(&'static str, Figure)] {
    match question {
        QuestionFlags { statistics: true, .. } => &FIGURES,
        QuestionFlags { mean: true, .. } => &FIGURES[..4],
        _ => &[],
    }
}

pub(super) fn header(question: QuestionFlags) -> String {
    // DuckDB expects no quotes in a table whose first rows have none, and a late error has them.
    let mut names = vec!["\"id\"", "moves"];
    names.extend(figures(question).iter().map(|(name, _)| name));
    names.extend(question.route.then_some("rolls"));
    names.join(",") + ",error\n"
}

/// Whatever the solution lacks is left empty.
pub(super) fn row(solution: &Solution, style: Style) -> impl Display {
    let (question, escapes_id) = (style.question, style.formula_ids == Some(FormulaIds::Escape));
    let (moves, error) = match &solution.outcome {
        Some(Outcome::Moves(moves)) => (Some(*moves), ""),
        Some(Outcome::Error(error)) => (None, &*error.message),
        None => (None, "the answer is of a kind that this release does not know"),
    };
    fmt::from_fn(move |f| {
        write!(f, "{},{}", text(&solution.id, escapes_id), or_empty(moves))?;
        for (_, figure) in figures(question) {
            write!(f, ",{}", or_empty(solution.statistics.as_ref().and_then(figure)))?;
        }
        if question.route {
            let rolls = Vec::from_iter(solution.route.iter().map(|played| played.roll));
            let list = fmt::from_fn(|f| write!(f, "\"{rolls:?}\""));
            write!(f, ",{}", or_empty(moves.is_some().then_some(list)))?;
        }
        write!(f, ",{}", text(error, true))
    })
}

fn or_empty(value: Option<impl Display>) -> impl Display {
    fmt::from_fn(move |f| value.as_ref().map_or(Ok(()), |value| value.fmt(f)))
}

/// Whether a spreadsheet would run the text.
pub(super) fn is_formula(text: &str) -> bool {
    let has_sign = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || text.starts_with(['\t', '\r']);
    has_sign && !text.parse::<f64>().is_ok_and(f64::is_finite)
}

fn text(text: &str, escapes_formula: bool) -> impl Display {
    let guard = if escapes_formula && is_formula(text) { "'" } else { "" };
    fmt::from_fn(move |f| match text {
        "" => Ok(()),
        _ => write!(f, "\"{guard}{}\"", text.replace('"', "\"\"")),
    })
}
