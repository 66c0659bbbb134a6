//! A generated board, as LeetCode has them: square, and played by the default rules.

use std::ops::RangeInclusive;

use crate::game::{Board, PLAIN, Rules, Shape};
use crate::search::Solver;

#[derive(Clone, PartialEq)]
pub(super) struct SquareBoard {
    pub(super) side: u32,
    /// `(source, target)`, on the board and with no source twice.
    pub(super) jumps: Vec<(u32, u32)>,
}

impl SquareBoard {
    pub(super) fn squares(&self) -> u32 {
        self.side * self.side
    }

    pub(super) fn cells(&self) -> Vec<i32> {
        let shape = Shape { rows: self.side, columns: self.side };
        let mut cells = vec![PLAIN; self.squares() as usize];
        for &(source, target) in &self.jumps {
            cells[shape.cell_of(source) as usize] = target as i32;
        }
        cells
    }

    /// On one line.
    pub(super) fn matrix(&self) -> String {
        serde_json::to_string(&Vec::from_iter(self.cells().chunks(self.side as usize)))
            .expect("integers are JSON")
    }

    pub(super) fn checked(&self) -> Board {
        Board::from_jumps(self.squares(), &self.jumps, Rules::default())
            .expect("generated jumps stay on the board")
    }

    pub(super) fn moves(&self) -> i64 {
        Solver::new().fewest_moves(&self.checked()).map_or(-1, i64::from)
    }
}

/// Reads a flag such as `10` or `2-20`.
pub(super) fn sides(text: &str, longest: u32) -> Result<RangeInclusive<u32>, String> {
    super::words::range(text, 2..=longest)
        .ok_or_else(|| format!("use a side from 2 to {longest}, or a range of them such as 2-20"))
}
