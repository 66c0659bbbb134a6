//! What a board asks for, which its answer is checked against.

use prost::Message;

use crate::proto::{Board, Solution, board::Layout, solution::Outcome};

#[derive(Clone, Copy)]
pub(super) struct Asked {
    route: bool,
    statistics: bool,
    /// The length that its route would have with no jumps. It is 0 if none is asked for.
    pub(super) likely_moves: usize,
}

impl Asked {
    pub(super) fn of(board: &Board) -> Self {
        let squares = match &board.layout {
            _ if !board.include_route => 0,
            Some(Layout::Grid(grid)) => grid.cells.len(),
            Some(Layout::Track(track)) => track.squares as usize,
            _ => board.encoded_len(),
        };
        let sides = board.rules.map(|rules| rules.die_sides).filter(|&sides| sides > 0);
        Self {
            route: board.include_route,
            statistics: board.include_mean || board.include_statistics,
            likely_moves: squares / sides.unwrap_or(6) as usize,
        }
    }

    /// The first thing that was asked and that `solution` lacks. A server ignores a question that
    /// it does not know.
    pub(super) fn missing_from(self, solution: &Solution) -> Option<&'static str> {
        let Some(Outcome::Moves(moves)) = solution.outcome else { return None };
        let parts = [
            ("route", self.route && solution.route.len() != moves.max(0) as usize),
            ("statistics", self.statistics && solution.statistics.is_none()),
        ];
        parts.into_iter().find_map(|(name, is_missing)| is_missing.then_some(name))
    }
}
