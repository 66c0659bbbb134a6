//! Answers in protobuf's JSON mapping, in which a field at its default is left out unless it has
//! presence. Whole numbers are written without a decimal point, as grpcurl writes them.

use std::fmt::{self, Display, Write};

use serde_json::Value;

use crate::proto::{Analysis, JumpEffect, Move, Race, Solution, Statistics, solution::Outcome};

pub(super) fn solution(
    Solution { id, outcome, route, statistics: found }: &Solution,
) -> impl Display {
    object(move |fields| {
        fields.text("id", id)?;
        match outcome {
            Some(Outcome::Moves(moves)) => fields.add("moves", moves)?,
            Some(Outcome::Error(error)) => fields.add(
                "error",
                object(|fields| {
                    fields.text("code", error.code().as_str_name())?;
                    fields.text("message", &error.message)
                }),
            )?,
            None => {}
        }
        fields.list("route", route, |&Move { roll, landed_on, ended_on }| {
            // No field of a move on a shortest route is ever zero.
            fmt::from_fn(move |f| {
                write!(f, r#"{{"roll":{roll},"landedOn":{landed_on},"endedOn":{ended_on}}}"#)
            })
        })?;
        fields.optional("statistics", found.as_ref().map(statistics))
    })
}

pub(super) fn analysis(analysis: &Analysis) -> impl Display {
    object(|fields| {
        fields.text("id", &analysis.id)?;
        fields.number("fewestTurns", analysis.fewest_turns)?;
        fields.optional("statistics", analysis.statistics.as_ref().map(statistics))?;
        fields.list("traps", &analysis.traps, |trap| trap)?;
        fields.list("finishOnTurn", &analysis.finish_on_turn, |&chance| number(chance))?;
        fields.list("turnsLeft", &analysis.turns_left, |&turns| number(turns))?;
        fields.list("visits", &analysis.visits, |&visits| number(visits))?;
        fields.list("jumps", &analysis.jumps, jump_effect)?;
        fields.optional("race", analysis.race.as_ref().map(race))
    })
}

fn statistics(found: &Statistics) -> impl Display {
    object(|fields| {
        fields.number("finishProbability", found.finish_probability)?;
        fields.number("trapSquares", found.trap_squares)?;
        fields.optional("meanMoves", found.mean_moves.map(number))?;
        fields.optional("standardDeviation", found.standard_deviation.map(number))?;
        fields.optional("medianMoves", found.median_moves)?;
        fields.optional("p90Moves", found.p90_moves)?;
        fields.optional("firstPlayerWinProbability", found.first_player_win_probability.map(number))
    })
}

fn jump_effect(effect: &JumpEffect) -> impl Display {
    object(|fields| {
        let jump = effect.jump.unwrap_or_default();
        fields.add(
            "jump",
            format_args!(r#"{{"source":{},"target":{}}}"#, jump.source, jump.target),
        )?;
        fields.number("meanUses", effect.mean_uses)?;
        fields.number("meanTurnsWithout", effect.mean_turns_without)
    })
}

fn race(race: &Race) -> impl Display {
    object(|fields| {
        fields.number("meanRounds", race.mean_rounds)?;
        fields.number("meanTurns", race.mean_turns)?;
        fields.list("winProbabilities", &race.win_probabilities, |&chance| number(chance))
    })
}

fn number(value: f64) -> impl Display {
    fmt::from_fn(move |f| match value {
        f64::INFINITY => f.write_str("\"Infinity\""),
        whole if whole.fract() == 0.0 && whole.abs() <= u32::MAX.into() => write!(f, "{whole}"),
        _ => write!(f, "{}", Value::from(value)),
    })
}

fn object(fields: impl Fn(&mut Fields<'_, '_>) -> fmt::Result) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('{')?;
        fields(&mut Fields { out: f, comma: "" })?;
        f.write_char('}')
    })
}

struct Fields<'a, 'b> {
    out: &'a mut fmt::Formatter<'b>,
    comma: &'static str,
}

impl Fields<'_, '_> {
    fn add(&mut self, name: &str, value: impl Display) -> fmt::Result {
        write!(self.out, "{}\"{name}\":{value}", std::mem::replace(&mut self.comma, ","))
    }

    fn optional(&mut self, name: &str, value: Option<impl Display>) -> fmt::Result {
        value.map_or(Ok(()), |value| self.add(name, value))
    }

    fn text(&mut self, name: &str, text: &str) -> fmt::Result {
        self.optional(name, (!text.is_empty()).then(|| Value::from(text)))
    }

    fn number(&mut self, name: &str, value: impl Into<f64>) -> fmt::Result {
        self.optional(name, Some(value.into()).filter(|&value| value != 0.0).map(number))
    }

    fn list<'a, T, D: Display>(
        &mut self,
        name: &str,
        items: &'a [T],
        show: impl Fn(&'a T) -> D,
    ) -> fmt::Result {
        let list = fmt::from_fn(|f| {
            items.iter().enumerate().try_for_each(|(index, item)| {
                write!(f, "{}{}", if index == 0 { '[' } else { ',' }, show(item))
            })?;
            f.write_char(']')
        });
        self.optional(name, (!items.is_empty()).then_some(list))
    }
}
