//! Playing moves, and the routes that they make.

use super::{Board, Move, Rules};

/// A board in any form that a game can be played on. A position is a square, or 0 for a piece that
/// is not yet on the board.
pub(crate) trait Course {
    fn last_square(&self) -> u32;

    fn rules(&self) -> Rules;

    /// Where a piece that lands on `square` comes to stand.
    fn destination(&self, square: u32) -> u32;

    #[inline(always)]
    fn play(&self, at: u32, roll: u32) -> Move {
        let landing = self.rules().landing(at, roll, self.last_square());
        let ended_on = landing.map_or(at, |square| self.destination(square));
        Move { roll, landed_on: landing.unwrap_or(at), ended_on }
    }

    /// The move with the highest roll, among those that end where `is_wanted` says. One must.
    #[inline(always)]
    fn highest_move(&self, at: u32, is_wanted: impl Fn(u32) -> bool) -> Move
    where
        Self: Sized,
    {
        let mut moves = (1..self.rules().die_sides + 1).rev().map(|roll| self.play(at, roll));
        moves.find(|played| is_wanted(played.ended_on)).expect("the search found this move")
    }
}

/// A game, kept as its rolls.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    pub(crate) rolls: &'a [u8],
    pub(crate) course: &'a dyn Course,
}

impl Route<'_> {
    pub(crate) fn moves(self) -> impl ExactSizeIterator<Item = Move> {
        let mut at = self.course.rules().start();
        self.rolls.iter().map(move |&roll| {
            let played = self.course.play(at, roll.into());
            at = played.ended_on;
            played
        })
    }
}

impl Course for Board {
    fn last_square(&self) -> u32 {
        self.squares()
    }

    fn rules(&self) -> Rules {
        self.rules()
    }

    fn destination(&self, square: u32) -> u32 {
        self.destination(square)
    }
}
