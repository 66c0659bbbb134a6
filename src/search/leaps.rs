//! The search of [`queue`](super::queue), for long boards with few jumps and a six-sided die.
//!
//! Between jumps a piece just rolls sixes. So it leaps to where its next roll could land on one,
//! and waits in a ring of future levels until the search has caught up with it.

use crate::game::{Bitmap, Board};

const SIDES: u32 = 6;
/// One for each bit of `occupied`.
const LEVELS: u32 = 64;

#[derive(Default)]
pub(super) struct Leaps {
    /// Leaps mark nothing. Pieces that overtake each other meet at the next jump, and the later
    /// one is dropped there.
    landed: Bitmap,
    /// The positions due at each level, modulo `LEVELS`.
    ring: Vec<Vec<u32>>,
    /// Which levels have any, from the present one in the lowest bit.
    occupied: u64,
    moves: u32,
}

impl Leaps {
    pub(super) fn suits(board: &Board) -> bool {
        board.rules().die_sides == SIDES && board.squares() / 32 > 16 + board.jump_table().count()
    }

    #[inline(always)]
    pub(super) fn search(&mut self, board: &Board) -> Option<u32> {
        let (last, jumps) = (board.squares(), board.jump_table());
        self.landed.reset(last);
        self.ring.resize(LEVELS as usize, Vec::new());
        self.ring.iter_mut().for_each(Vec::clear);
        self.ring[0].push(board.start());
        (self.occupied, self.moves) = (1, 0);
        while self.occupied != 0 {
            let wait = self.occupied.trailing_zeros();
            (self.occupied, self.moves) = (self.occupied >> wait & !1, self.moves + wait);
            let level = (self.moves % LEVELS) as usize;
            let mut positions = std::mem::take(&mut self.ring[level]);
            for &at in &positions {
                if at + SIDES >= last {
                    for square in (1..=SIDES).filter_map(|roll| board.landing(at, roll)) {
                        if self.landed.insert_after(square - 1, 1) != 0
                            && self.arrive(board, board.destination(square))
                        {
                            return Some(self.moves + 1);
                        }
                    }
                    continue;
                }
                let new = self.landed.insert_after(at, SIDES);
                let mut sources = new & jumps.sources().after(at);
                if let Some(farthest) = (new ^ sources).checked_ilog2() {
                    self.arrive(board, at + farthest + 1);
                }
                while sources != 0 {
                    if self.arrive(board, jumps.target(at + sources.trailing_zeros() + 1)) {
                        return Some(self.moves + 1);
                    }
                    sources &= sources - 1;
                }
            }
            positions.clear();
            self.ring[level] = positions;
        }
        None
    }

    /// Queues a piece that the present move leaves on `position`. Returns whether it has won.
    #[inline(always)]
    fn arrive(&mut self, board: &Board, position: u32) -> bool {
        if position == board.squares() {
            return true;
        }
        let obstacle = board.jump_table().source_after(position).min(board.squares());
        let sixes = ((obstacle - position - 1) / SIDES).min(LEVELS - 2);
        self.ring[((self.moves + 1 + sixes) % LEVELS) as usize].push(position + SIDES * sixes);
        self.occupied |= 2 << sixes;
        false
    }
}
