//! The search of [`queue`](super::queue), for long boards with few jumps and a six-sided die.
//!
//! Between jumps a piece just rolls sixes. So it leaps to where its next roll could land on one,
//! and waits in a ring of future levels until the search has caught up with it.

use crate::game::{Bitmap, Board};

const SIDES: u32 = 6;
/// One for each bit of `occupied`.
const LEVELS: u32 = 64;
/// More pieces than this in a level lie all over the board, where each leap misses the cache.
const WIDEST_LEVEL: usize = 256;

/// The search gave up. The queue, which fetches ahead, will be quicker.
pub(super) struct TooWide;

#[derive(Default)]
pub(super) struct Leaps {
    /// Leaps mark nothing here.
    landed: Bitmap,
    /// For the plain stretch before each jump. A piece's lag is six times its moves less its
    /// position, which sixes do not change. One that lags no less than another is never ahead.
    least_lags: Vec<i64>,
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
    pub(super) fn search(&mut self, board: &Board) -> Result<Option<u32>, TooWide> {
        let (last, jumps) = (board.squares(), board.jump_table());
        self.landed.reset(last);
        self.least_lags.clear();
        self.least_lags.resize(jumps.count() as usize + 1, i64::MAX);
        self.ring.resize(LEVELS as usize, Vec::new());
        self.ring.iter_mut().for_each(Vec::clear);
        self.ring[0].push(board.start());
        (self.occupied, self.moves) = (1, 0);
        while self.occupied != 0 {
            let wait = self.occupied.trailing_zeros();
            (self.occupied, self.moves) = (self.occupied >> wait & !1, self.moves + wait);
            let level = (self.moves % LEVELS) as usize;
            if self.ring[level].len() > WIDEST_LEVEL {
                return Err(TooWide);
            }
            let mut positions = std::mem::take(&mut self.ring[level]);
            for &at in &positions {
                if at + SIDES >= last {
                    for square in (1..=SIDES).filter_map(|roll| board.landing(at, roll)) {
                        if self.landed.insert_after(square - 1, 1) != 0
                            && self.arrive(board, board.destination(square))
                        {
                            return Ok(Some(self.moves + 1));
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
                        return Ok(Some(self.moves + 1));
                    }
                    sources &= sources - 1;
                }
            }
            positions.clear();
            self.ring[level] = positions;
        }
        Ok(None)
    }

    /// Queues a piece that the present move leaves on `position`. Returns whether it has won.
    #[inline(always)]
    fn arrive(&mut self, board: &Board, position: u32) -> bool {
        if position == board.squares() {
            return true;
        }
        let (jumps, mut sixes) = (board.jump_table(), 0);
        if jumps.sources().after(position) & ((1 << SIDES) - 1) == 0 {
            let lag = i64::from(SIDES) * i64::from(self.moves + 1) - i64::from(position);
            let least_lag = &mut self.least_lags[jumps.rank(position + 1)];
            if lag >= *least_lag {
                return false;
            }
            let most = (board.squares() - position - 1).min(SIDES * (LEVELS - 2));
            let gap = jumps.sources().gap_after(position, most);
            // A piece that has further to go must not find its own lag in the way.
            if gap < most {
                *least_lag = lag;
            }
            sixes = gap / SIDES;
        }
        self.ring[((self.moves + 1 + sixes) % LEVELS) as usize].push(position + SIDES * sixes);
        self.occupied |= 2 << sixes;
        false
    }
}
