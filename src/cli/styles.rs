//! The kinds of generated board. No jump starts on the first or the last square.
//!
//! Only 32-bit ranges are drawn, because `usize` ranges differ between platforms.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::square_board::SquareBoard;
use crate::game::Shape;

/// `(source, target)`, with no source twice.
pub(super) type Jumps = Vec<(u32, u32)>;

pub(super) fn random(rng: &mut Rng, last: u32, density: f64, longest: u32) -> Jumps {
    let jump = |source: u32| {
        (rng.f64() < density).then(|| {
            let target = rng.u32(
                source.saturating_sub(longest).max(1)..source.saturating_add(longest).min(last),
            );
            (source, target + u32::from(target >= source))
        })
    };
    (2..last).filter_map(jump).collect()
}

/// Snakes and ladders in turn, as many as the printed game has for its size. Each spans a few
/// rows and leans a little. No four start in a row, so a piece can always roll on: no traps.
pub(super) fn classic(rng: &mut Rng, side: u32) -> Jumps {
    let wanted = (side * side * 19).div_ceil(100) as usize;
    let (mut taken, mut jumps) = (TakenSquares::new(side), Jumps::new());
    // Bounded, since a tiny board may have no room left.
    for _ in 0..100 * wanted {
        let jump = classic_jump(rng, side, jumps.len().is_multiple_of(2));
        if taken.has_room_for(jump) {
            taken.mark(jump, true);
            jumps.push(jump);
        }
        if jumps.len() == wanted {
            break;
        }
    }
    jumps
}

pub(super) fn classic_jump(rng: &mut Rng, side: u32, is_snake: bool) -> (u32, u32) {
    let shape = Shape { rows: side, columns: side };
    let rows = 1 + rng.u32(..side.div_ceil(2)).min(rng.u32(..side - 1));
    let (top_row, column) = (rng.u32(..side - rows), rng.u32(..side));
    let lean = rows.min(side / 3) + 1;
    let other_column = rng.u32(column.saturating_sub(lean)..side.min(column + lean + 1));
    let top = shape.square_of(top_row * side + column);
    let bottom = shape.square_of((top_row + rows) * side + other_column);
    if is_snake { (top, bottom) } else { (bottom, top) }
}

/// The squares of a classic board that its jumps use.
pub(super) struct TakenSquares {
    last: u32,
    is_used: Vec<bool>,
    is_source: Vec<bool>,
}

impl TakenSquares {
    pub(super) fn new(side: u32) -> Self {
        let (last, none) = (side * side, vec![false; (side * side) as usize + 4]);
        Self { last, is_used: none.clone(), is_source: none }
    }

    pub(super) fn has_room_for(&self, (source, target): (u32, u32)) -> bool {
        let neighbours = &self.is_source[source.saturating_sub(3) as usize..=source as usize + 3];
        let is_crowded = neighbours.iter().filter(|&&is_source| is_source).count() >= 3;
        let is_free = !self.is_used[source as usize] && !self.is_used[target as usize];
        source != 1 && source != self.last && !is_crowded && is_free
    }

    pub(super) fn mark(&mut self, (source, target): (u32, u32), is_taken: bool) {
        (self.is_used[source as usize], self.is_used[target as usize]) = (is_taken, is_taken);
        self.is_source[source as usize] = is_taken;
    }
}

struct Family {
    name: &'static str,
    fits: fn(side: u32) -> bool,
    /// The jumps that make the point, given the last square.
    plant: fn(&mut Rng, u32) -> Jumps,
}

pub(super) const FAMILY_COUNT: u64 = FAMILIES.len() as u64;
const FAMILIES: [Family; 10] = [
    // Two jumps in one move would win at once.
    Family { name: "chain", fits: |side| side >= 4, plant: |rng, last| chain(rng, last - 7, last) },
    // The chain's middle is first reached by a jump, and must still be landed on afterwards.
    Family { name: "revisit", fits: |side| side >= 5, plant: |rng, last| chain(rng, 13, last) },
    // Up past the winning ladder, and back down to it: three moves, where ladders alone need four.
    Family {
        name: "helpful-snake",
        fits: |side| side >= 6,
        plant: |rng, last| {
            let foot = rng.u32(20..=last - 14);
            let top = rng.u32(foot + 1..=last - 13);
            vec![(rng.u32(2..=7), top), (top + rng.u32(1..=6), foot - 1), (foot, last)]
        },
    },
    Family {
        name: "ladder-to-last",
        fits: |_| true,
        plant: |rng, last| vec![(rng.u32(2..=last.saturating_sub(7).max(2)), last)],
    },
    // Six snakes in a row, and no ladder over them.
    Family {
        name: "unreachable",
        fits: |side| side >= 3,
        plant: |rng, last| {
            let wall = rng.u32(2..=last - 6);
            (wall..wall + 6).map(|source| (source, rng.u32(1..wall))).collect()
        },
    },
    // Every roll is followed by a slide of five, so only a six gains a square.
    Family {
        name: "long-route",
        fits: |side| side >= 3,
        plant: |rng, last| {
            let spared = rng.u32(2..=last);
            let slide = |source: u32| {
                (source, source.saturating_sub(if source == spared { 4 } else { 5 }).max(1))
            };
            (2..last).map(slide).collect()
        },
    },
    // With rows turned by counting from the top, this ladder would start on square 1.
    Family {
        name: "odd-rows",
        fits: |side| side % 2 == 1,
        plant: |_, last| vec![(last.isqrt(), last)],
    },
    Family {
        name: "past-a-byte",
        fits: |side| side >= 17,
        plant: |rng, last| vec![(rng.u32(2..=7), rng.u32(257..=last))],
    },
    // Six in a row, so that every game has to stand on one.
    Family {
        name: "own-square",
        fits: |side| side >= 3,
        plant: |rng, last| {
            let first = rng.u32(2..=last - 6);
            (first..first + 6).map(|square| (square, square)).collect()
        },
    },
    // The only way on is a ladder to just short of a winning roll, and the only way to win is the
    // ladder on square 8. The snakes between them give up one square a move.
    Family {
        name: "long-descent",
        fits: |side| side >= 4,
        plant: |rng, last| {
            let (foot, top) = (rng.u32(2..=7), last - 7);
            let target = |source: u32| match source {
                _ if source == foot => top,
                ..8 => 1,
                8 => last,
                _ => top.min(source - 2),
            };
            (2..last).map(|source| (source, target(source))).collect()
        },
    },
];

fn chain(rng: &mut Rng, highest_middle: u32, last: u32) -> Jumps {
    let middle = rng.u32(8..=highest_middle);
    vec![(rng.u32(2..=7), middle), (middle, last)]
}

/// The families that fit take turns.
pub(super) fn planted(rng: &mut Rng, side: u32, index: u64) -> (&'static str, Jumps) {
    let families: Vec<_> = FAMILIES.iter().filter(|family| (family.fits)(side)).collect();
    let family = families[(index % families.len() as u64) as usize];
    (family.name, (family.plant)(rng, side * side))
}

/// The same, disguised by stray snakes unless they change the answer.
pub(super) fn hard(rng: &mut Rng, side: u32, index: u64) -> (&'static str, Jumps) {
    let (name, jumps) = planted(rng, side, index);
    let strays =
        random(rng, side * side, 0.1, 12).into_iter().filter(|(source, target)| target < source);
    let disguised =
        strays.chain(jumps.iter().copied()).collect::<BTreeMap<_, _>>().into_iter().collect();
    let [planted, disguised] = [jumps, disguised].map(|jumps| SquareBoard { side, jumps });
    (name, if disguised.moves() == planted.moves() { disguised.jumps } else { planted.jumps })
}
