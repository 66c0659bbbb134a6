//! Signs that a record means something other than what it is read as.

use std::fmt;

use crate::game::PLAIN;
use crate::proto::{Grid, board::Layout};

/// It displays as advice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    Jumps,
    /// It holds the count of cells in a row, or 0 if that is not known.
    Flat(usize),
    SquareNumbers,
    /// It holds the count of squares.
    Destinations(usize),
    EmptyRow,
    Notebook,
    RuleFlagsIgnored,
}

impl Doubt {
    /// For a bare matrix or table. Each test gives up at the first usual cell.
    pub(super) fn about(layout: &Layout) -> Option<Self> {
        /// Smaller boards often have only a few low targets by chance.
        const LEAST_FLAT_CELLS: u32 = 9;
        let Layout::Grid(Grid { cells, columns }) = layout else { return None };
        let has_no_plain = !cells.contains(&PLAIN);
        if let Some(doubt) = Self::about_flat(layout) {
            Some(doubt)
        } else if has_no_plain && cells.len() >= 4 && is_each_square_once(cells) {
            Some(if *columns == 2 { Self::Jumps } else { Self::SquareNumbers })
        } else if has_no_plain && *columns == 2 {
            Some(Self::Jumps)
        } else if *columns >= LEAST_FLAT_CELLS && cells.len() > *columns as usize {
            let jumps = || cells.iter().filter(|&&cell| cell != PLAIN);
            let fits_a_row = jumps().all(|&cell| cell <= *columns as i32) && jumps().count() >= 4;
            fits_a_row.then_some(Self::Flat(*columns as usize))
        } else {
            None
        }
    }

    /// For a board whose shape was given. In a list of every square's destination, most cells hold
    /// their own place, and a grid's rows would put them in another order.
    pub(super) fn about_flat(layout: &Layout) -> Option<Self> {
        let Layout::Grid(Grid { cells, columns }) = layout else { return None };
        let own_places = || cells.iter().zip(1..).filter(|&(&cell, place)| cell == place).count();
        let has_rows = cells.len() > *columns as usize && cells.len() > 4;
        (has_rows && !cells.contains(&PLAIN) && 2 * own_places() > cells.len())
            .then_some(Self::Destinations(cells.len()))
    }
}

fn is_each_square_once(cells: &[i32]) -> bool {
    let mut sorted = cells.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().eq(1..=cells.len() as i32)
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Jumps => f.write_str("this looks like a list of jumps; if it is, add --squares N, the count of squares"),
            Self::Flat(cells) => {
                let side = cells.isqrt();
                let shape = if side > 1 && side * side == cells { format!("{side}x{side}") } else { "RxC".into() };
                write!(f, "each row or flat array may be a whole board; if it is, add --shape {shape}")
            }
            Self::SquareNumbers => f.write_str(
                "every square's number appears exactly once, as if these were labels; \
                 a cell should hold -1, or the square that its jump leads to",
            ),
            Self::Destinations(squares) => write!(f, "this may give each square's destination, from square 1; if it does, write it as one row and use --shape 1x{squares}"),
            Self::EmptyRow => f.write_str("this row of empty cells is read as a board with no jumps; remove it if it is only a gap"),
            Self::Notebook => f.write_str("this looks like a notebook; copy the board out of it, and add --squares N if it is a list of jumps"),
            Self::RuleFlagsIgnored => f.write_str("this board brings its own rules, so the rule flags are ignored for it and any like it"),
        }
    }
}
