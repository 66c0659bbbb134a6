//! `ladders draw`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;

use super::{Error, Outcome, picture::Picture, question::RuleFlags, reading::ReadingFlags};
use crate::game::{Board, BoardError, Fault};
use crate::proto::{self, board::Layout};
use crate::search::Solver;

/// Past these, the numbers are too small to read once the picture fits a screen.
const MAX_SQUARES: u64 = 2500;
const MAX_SIDE: u64 = 100;

#[derive(Args)]
pub(super) struct Flags {
    /// A board in any form that `solve` reads [default: standard input]
    file: Option<PathBuf>,
    /// Where to write the picture [default: standard output]
    #[arg(short, long, value_name = "OUT.svg")]
    output: Option<PathBuf>,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub(super) fn run(flags: Flags) -> Result<Outcome, Error> {
    let Some(svg) = flags.reading.with_first_board(flags.file, flags.rules, draw)? else {
        return Ok(Outcome::SomeBoardsBad);
    };
    match flags.output.filter(|path| path != "-") {
        Some(path) => std::fs::write(&path, svg)
            .map_err(Error::cannot(format!("write {}", path.display())))?,
        None => io::stdout().write_all(svg.as_bytes()).map_err(Error::Output)?,
    }
    Ok(Outcome::Done)
}

fn draw(mut message: proto::Board) -> Result<String, BoardError> {
    let board = Board::try_from(&message)?;
    let squares = board.squares();
    Fault::check_limit(
        "too large to draw legibly: the count of squares",
        squares.into(),
        MAX_SQUARES,
    )?;
    let columns = match &message.layout {
        Some(Layout::Grid(grid)) if grid.columns > 0 => grid.columns,
        _ => (squares - 1).isqrt() + 1,
    };
    Fault::check_limit(
        "too large to draw legibly: the longer side",
        columns.max(squares / columns).into(),
        MAX_SIDE,
    )?;
    // Under chained jumps the board keeps only the end of each chain, but every link is drawn.
    message.rules = None;
    let links = Board::try_from(&message)?;
    let route = Solver::new().route(&board);
    Ok(Picture {
        title: &message.id,
        columns,
        board: &links,
        start: board.start(),
        route: route.as_deref(),
    }
    .to_string())
}
