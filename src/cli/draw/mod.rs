//! `ladders draw`.

mod colours;
mod figures;
mod picture;

use std::path::{Path, PathBuf};

use clap::Args;

use super::question::{DiceFlags, RuleFlags};
use super::{Error, Exit, destination::Destination, reading::ReadingFlags};
use crate::game::{Board, BoardError, DEFAULT_MAX_SQUARES, Fault};
use crate::proto::{self, board::Layout};
use crate::{search::Solver, wire};
use picture::Picture;

/// Past these, the numbers are too small to read once the picture fits a screen.
const MAX_SQUARES: u64 = 2500;
const MAX_SIDE: u64 = 100;
const OTHER_FORMATS: [&str; 4] = ["png", "jpg", "jpeg", "pdf"];

#[derive(Args)]
pub(super) struct Flags {
    /// A board in any form that `solve` reads, or several lists of its jumps [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to write the picture [default: standard output]
    #[arg(short, long, value_name = "OUT.svg")]
    output: Option<PathBuf>,
    /// Leave out the solution and its caption, for a board to print and play
    #[arg(long)]
    no_route: bool,
    /// A heading above the board
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Shade each square by how often it is stood on
    #[arg(long)]
    visits: bool,
    #[command(flatten)]
    dice: DiceFlags,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub(super) fn run(flags: Flags) -> Result<Exit, Error> {
    flags.output.as_deref().map(check_extension).transpose()?;
    if flags.dice != DiceFlags::default() && !(flags.visits && flags.no_route) {
        return Err(Error::Usage(
            "the dice flags need --visits, and --no-route, because a route is for one plain die"
                .into(),
        ));
    }
    let files = flags.files.clone();
    let svg =
        match flags.reading.with_first_board(files, flags.rules, |board| draw(board, &flags))? {
            Ok(svg) => svg,
            Err(exit) => return Ok(exit),
        };
    let mut destination = Destination::open(flags.output, &flags.files)?;
    destination.write(&svg).map_err(Error::Output)?;
    destination.commit()?;
    Ok(Exit::Done)
}

fn check_extension(path: &Path) -> Result<(), Error> {
    let (name, extension) = (path.display(), path.extension().unwrap_or_default());
    if OTHER_FORMATS.iter().any(|format| extension.eq_ignore_ascii_case(format)) {
        return Err(Error::Usage(format!(
            "the picture is SVG, which {name} is not; write a .svg, and convert it with a tool such as rsvg-convert"
        )));
    }
    Ok(())
}

fn draw(mut message: proto::Board, flags: &Flags) -> Result<String, BoardError> {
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
    let visits = flags.visits.then(|| visits(&flags.dice.game(message.clone()))).transpose()?;
    // Under chained jumps the board keeps only the end of each chain, but every link is drawn.
    message.rules = None;
    let picture = Picture {
        name: &message.id,
        title: flags.title.as_deref(),
        columns,
        board: &Board::try_from(&message)?,
        start: board.start(),
        solution: (!flags.no_route).then(|| Solver::new().route(&board)),
        visits,
    };
    Ok(picture.to_string())
}

fn visits(game: &proto::Game) -> Result<Vec<f64>, Fault> {
    let visits = pollster::block_on(wire::analysis::load_game(game, DEFAULT_MAX_SQUARES)?.visits());
    visits.filter(|visits| visits.iter().all(|count| count.is_finite())).ok_or_else(|| {
        Fault::BadGame(
            "some games never end, so visits cannot be counted; `ladders analyze` says why".into(),
        )
    })
}
