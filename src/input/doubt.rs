//! Signs that a record means something other than what it is read as.

use std::fmt;

use crate::game::PLAIN;
use crate::proto::{Grid, board::Layout};

/// It displays as advice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    Jumps,
    /// With the count of cells in a row, or 0 if that is not known.
    Flat(usize),
    SquareNumbers,
    RuleFlagsIgnored,
}

impl Doubt {
    /// For a bare matrix or table. Each test gives up at the first usual cell.
    pub(super) fn about(layout: &Layout) -> Option<Self> {
        /// Smaller boards often have only a few low targets by chance.
        const LEAST_FLAT_CELLS: u32 = 9;
        let Layout::Grid(Grid { cells, columns }) = layout else { return None };
        let has_no_plain = !cells.contains(&PLAIN);
        if has_no_plain && cells.len() >= 4 && is_each_square_once(cells) {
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
            Self::RuleFlagsIgnored => f.write_str("this board brings its own rules, so the rule flags are ignored for it and any like it"),
        }
    }
}
