//! Reads and writes single squares of a board that is laid out for sets of words.

use crate::game::{Course, Rules};
use crate::search::lookups::levels::{PLANES, Plane, Small};
use crate::search::outcome::{Declined, require};

/// Each square leads to itself.
static BLANK: [Plane; PLANES] = {
    let (mut planes, mut square) = ([Plane::NOWHERE; PLANES], 0);
    while square < 64 * PLANES {
        planes[square / 64].bytes[square % 64] = (square / 8) as u8;
        planes[square / 64].bits[square % 64] = 1 << (square % 8);
        square += 1;
    }
    planes
};

/// A board whose jumps are being added.
pub(crate) struct Aims<'a>(&'a mut Small);

impl<'a> Aims<'a> {
    /// It starts with no jumps.
    #[inline(always)]
    pub(super) fn blank(board: &'a mut Small) -> Self {
        board.planes().iter_mut().zip(&BLANK).for_each(|(plane, blank)| *plane = *blank);
        Self(board)
    }

    /// Both ends must be on the board.
    #[inline(always)]
    pub(crate) fn add(&mut self, source: u32, target: u32) {
        let (plane, place) =
            (&mut self.0.planes[source as usize / 64 % PLANES], source as usize % 64);
        (plane.bytes[place], plane.bits[place]) = ((target / 8) as u8, 1 << (target % 8));
    }

    /// Declines an end that is off the board, or a source that has come before.
    #[inline(always)]
    pub(crate) fn add_track(
        &mut self,
        jumps: impl Iterator<Item = (i64, i64)>,
    ) -> Result<(), Declined> {
        let (squares, mut has_jump) = (1..=self.0.squares as i64, [false; 64 * PLANES]);
        for (source, target) in jumps {
            require(squares.contains(&source) && squares.contains(&target))?;
            require(!std::mem::replace(&mut has_jump[source as usize % (64 * PLANES)], true))?;
            self.add(source as u32, target as u32);
        }
        Ok(())
    }
}

/// Points each jump at the end of its chain. It declines a cycle.
#[inline(always)]
pub(super) fn shorten_chains(board: &mut Small) -> Result<(), Declined> {
    for source in 1..=board.last_square() {
        let (mut end, mut steps) = (board.destination(source), 0);
        while board.destination(end) != end {
            (end, steps) = (board.destination(end), steps + 1);
            require(steps <= board.squares && end != source)?;
            Aims(board).add(source, end);
        }
    }
    Ok(())
}

impl Course for Small {
    #[inline(always)]
    fn last_square(&self) -> u32 {
        self.squares as u32
    }

    #[inline(always)]
    fn rules(&self) -> Rules {
        self.rules
    }

    #[inline(always)]
    fn destination(&self, square: u32) -> u32 {
        let (plane, place) = (&self.planes[square as usize / 64 % PLANES], square as usize % 64);
        8 * u32::from(plane.bytes[place]) + plane.bits[place].trailing_zeros()
    }
}
