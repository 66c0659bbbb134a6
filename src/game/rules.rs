//! House rules.

use super::Fault;

pub(crate) const MAX_DIE_SIDES: u32 = 100;

/// How a board is played. The default is LeetCode 909.
///
/// ```
/// let mut printed_game = ladders::Rules::default();
/// printed_game.start_off_board = true;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rules {
    /// From 1 to 100; 6 by default.
    pub die_sides: u32,
    /// Start before square 1 and not on it. Its jump is then taken like any other.
    pub start_off_board: bool,
    /// What a roll past the last square does.
    pub overshoot: Overshoot,
    /// Keep jumping until a plain square. A cycle of jumps is then an error.
    pub chain_jumps: bool,
}

/// What a roll past the last square does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overshoot {
    /// The move is spent; the piece stays and takes no jump.
    #[default]
    Stay,
    /// The piece lands on the last square, as if by an exact roll.
    Win,
    /// The piece walks the excess backwards and lands there.
    Bounce,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            die_sides: 6,
            start_off_board: false,
            overshoot: Overshoot::Stay,
            chain_jumps: false,
        }
    }
}

impl Rules {
    /// The first position: square 1, or 0 for a piece that is not yet on the board.
    #[inline]
    pub(crate) fn start(&self) -> u32 {
        u32::from(!self.start_off_board)
    }

    /// Where `roll` puts a piece, or `None` if it stays and takes no jump.
    #[inline(always)]
    pub(crate) fn landing(&self, at: u32, roll: u32, last: u32) -> Option<u32> {
        match self.overshoot {
            _ if at + roll <= last => Some(at + roll),
            Overshoot::Stay => None,
            Overshoot::Win => Some(last),
            Overshoot::Bounce => Some(2 * last - at - roll),
        }
    }

    #[inline]
    pub(crate) fn check(&self, squares: u32) -> Result<(), Fault> {
        let sides = self.die_sides;
        if !(1..=MAX_DIE_SIDES).contains(&sides) {
            return Err(Fault::DieSides { sides });
        }
        if self.overshoot == Overshoot::Bounce && sides > squares {
            return Err(Fault::BounceOffBoard { sides, squares });
        }
        Ok(())
    }
}
