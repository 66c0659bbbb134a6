//! From prost's messages to the game: the reference that the scanner is held equal to.

use prost::Message;

use super::fields::{check_id, not_a};
use super::{guard, matrix};
use crate::engine::{self, Cells, Figures, Pairs, Puzzle, Question, Settings, Source, Wanted};
use crate::game::{Board, BoardError, DEFAULT_MAX_SQUARES, Fault, Overshoot, Rules, Shape};
use crate::proto::{self, board::Layout, rules};

impl Source for &[proto::Board] {
    #[inline(always)]
    fn size(&self, index: usize) -> usize {
        match &self[index].layout {
            Some(Layout::Grid(grid)) => grid.cells.len(),
            Some(Layout::Track(track)) => 2 * track.jumps.len(),
            _ => self[index].encoded_len(),
        }
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        if let Some(Layout::Grid(grid)) = &self[index].layout {
            engine::prefetch_board(&grid.cells);
        }
    }

    #[inline(always)]
    fn lend(&self, index: usize) -> Option<Puzzle<'_, impl Cells, impl Pairs>> {
        let message =
            Some(&self[index]).filter(|message| message.id.len() <= proto::MAX_ID_BYTES)?;
        let layout = match message.layout.as_ref()? {
            Layout::Grid(proto::Grid { cells, columns }) => {
                let shape = Shape::new(cells.len(), *columns, u32::MAX).ok()?;
                engine::Layout::Cells(shape, &cells[..])
            }
            Layout::Track(proto::Track { squares, jumps }) => {
                let jumps = jumps.iter().map(|jump| (jump.source.into(), jump.target.into()));
                engine::Layout::Track { squares: *squares, jumps }
            }
            Layout::Matrix(_) => return None,
        };
        let wanted =
            wanted(message.include_route, message.include_mean, message.include_statistics);
        Some(Puzzle { id: &message.id, layout, rules: rules(message.rules).ok()?, wanted })
    }

    fn load(&self, index: usize, settings: Settings, board: &mut Board) -> Question<'_> {
        let message = &self[index];
        Question { id: (&message.id).into(), wanted: load(message, settings.max_squares, board) }
    }
}

#[inline(always)]
pub(super) fn wanted(route: bool, mean: bool, statistics: bool) -> Wanted {
    let figures = match (mean, statistics) {
        (_, true) => Figures::Statistics,
        (true, false) => Figures::Means,
        (false, false) => Figures::None,
    };
    Wanted { route, moves_left: false, figures }
}

/// Checks the message's layout and rules, as the server does.
impl TryFrom<&proto::Board> for Board {
    type Error = BoardError;

    fn try_from(message: &proto::Board) -> Result<Self, BoardError> {
        let mut board = Self::unloaded();
        load_board(message, DEFAULT_MAX_SQUARES, &mut board)?;
        Ok(board)
    }
}

#[cold]
pub(super) fn load_encoded(
    encoded: &[u8],
    max_squares: u32,
    board: &mut Board,
) -> Question<'static> {
    let refused = |id: &str, fault| Question {
        id: id.to_owned().into(),
        wanted: check_id(id).and(Err(fault)).map_err(Box::new),
    };
    if encoded.len() > guard::HARMLESS_BYTES
        && let Err(fault) = guard::check(encoded)
    {
        return refused(guard::id_of(encoded), fault);
    }
    match proto::Board::decode(encoded) {
        Ok(message) => {
            Question { wanted: load(&message, max_squares, board), id: message.id.into() }
        }
        Err(error) => refused("", not_a("Board", error)),
    }
}

fn load(message: &proto::Board, max_squares: u32, board: &mut Board) -> Result<Wanted, Box<Fault>> {
    check_id(&message.id)?;
    load_board(message, max_squares, board)?;
    Ok(wanted(message.include_route, message.include_mean, message.include_statistics))
}

fn load_board(message: &proto::Board, max_squares: u32, board: &mut Board) -> Result<(), Fault> {
    load_layout(message, max_squares, board)?;
    board.finish(rules(message.rules)?)
}

pub(super) fn load_layout(
    message: &proto::Board,
    max_squares: u32,
    board: &mut Board,
) -> Result<(), Fault> {
    match message.layout.as_ref().ok_or(Fault::NoLayout)? {
        Layout::Grid(grid) => board.load_grid(
            Shape::new(grid.cells.len(), grid.columns, max_squares)?,
            &grid.cells,
            i64::from,
        )?,
        Layout::Track(track) => {
            let jumps = track.jumps.iter().map(|jump| (jump.source, jump.target));
            board.load_track(track.squares, jumps, max_squares)?;
        }
        Layout::Matrix(rows) => matrix::load(rows, max_squares, board)?,
    }
    Ok(())
}

#[inline]
pub(super) fn rules(message: Option<proto::Rules>) -> Result<Rules, Fault> {
    let Some(message) = message else {
        return Ok(Rules::default());
    };
    Ok(Rules {
        die_sides: if message.die_sides == 0 {
            Rules::default().die_sides
        } else {
            message.die_sides
        },
        start_off_board: message.start_off_board,
        overshoot: match rules::Overshoot::try_from(message.overshoot) {
            Ok(rules::Overshoot::Unspecified | rules::Overshoot::Stay) => Overshoot::Stay,
            Ok(rules::Overshoot::Win) => Overshoot::Win,
            Ok(rules::Overshoot::Bounce) => Overshoot::Bounce,
            Err(_) => return Err(Fault::UnknownOvershoot(message.overshoot.to_string())),
        },
        chain_jumps: message.chain_jumps,
    })
}
