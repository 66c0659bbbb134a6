//! `ladders analyze`.

mod report;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::question::{DiceFlags, RuleFlags};
use super::{Error, Exit, json, reading::ReadingFlags};
use crate::game::BoardError;
use crate::proto;
use crate::statistics::MAX_PLAYERS;

#[derive(Args)]
pub(super) struct Flags {
    /// A board in any form that `solve` reads, or several lists of its jumps [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_name = "FORMAT", default_value = "report")]
    output: Format,
    /// Players who take turns, from 1 to 100 [default: 2 in a report, 1 in JSON]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_PLAYERS)))]
    players: Option<u32>,
    #[command(flatten)]
    dice: DiceFlags,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For people
    Report,
    /// The Analysis as protobuf JSON
    Json,
}

pub(super) fn run(flags: Flags) -> Result<Exit, Error> {
    let players =
        flags.players.unwrap_or(if matches!(flags.output, Format::Report) { 2 } else { 1 });
    let analyze = |board| {
        let game = proto::Game { players, ..flags.dice.game(board) };
        let analysis = crate::analyze(&game)?;
        Ok::<_, BoardError>(match flags.output {
            Format::Report => report::of(&game, &analysis)?,
            Format::Json => format!("{}\n", json::analysis(&analysis)),
        })
    };
    let text = match flags.reading.with_first_board(flags.files, flags.rules, analyze)? {
        Ok(text) => text,
        Err(exit) => return Ok(exit),
    };
    io::stdout().write_all(text.as_bytes()).map_err(Error::Output)?;
    Ok(Exit::Done)
}
