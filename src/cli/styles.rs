//! The kinds of generated board. No jump starts on the first or the last square.
//!
//! Only 32-bit ranges are drawn, because `usize` ranges differ between platforms.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::square_board::SquareBoard;
use crate::game::Shape;

/// `(source, target)`, with no source twice.
type Jumps = Vec<(u32, u32)>;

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
    let (shape, last) = (Shape { rows: side, columns: side }, side * side);
    let wanted = (last * 19).div_ceil(100) as usize;
    let (mut is_used, mut is_source) =
        (vec![false; last as usize + 1], vec![false; last as usize + 4]);
    let mut jumps = Jumps::new();
    // Bounded, since a tiny board may have no room left.
    for _ in 0..100 * wanted {
        let rows = 1 + rng.u32(..side.div_ceil(2)).min(rng.u32(..side - 1));
        let (top_row, column) = (rng.u32(..side - rows), rng.u32(..side));
        let lean = rows.min(side / 3) + 1;
        let other_column = rng.u32(column.saturating_sub(lean)..side.min(column + lean + 1));
        let (top, bottom) = (
            shape.square_of(top_row * side + column),
            shape.square_of((top_row + rows) * side + other_column),
        );
        let (source, target) =
            if jumps.len().is_multiple_of(2) { (top, bottom) } else { (bottom, top) };
        let neighbours = &is_source[source.saturating_sub(3) as usize..=source as usize + 3];
        let is_crowded = neighbours.iter().filter(|&&is_source| is_source).count() >= 3;
        if source == 1
            || source == last
            || is_crowded
            || is_used[top as usize]
            || is_used[bottom as usize]
        {
            continue;
        }
        (is_used[top as usize], is_used[bottom as usize], is_source[source as usize]) =
            (true, true, true);
        jumps.push((source, target));
        if jumps.len() == wanted {
            break;
        }
    }
    jumps
}

struct Family {
    name: &'static str,
    fits: fn(side: u32) -> bool,
    /// The jumps that make the point, given the last square.
    plant: fn(&mut Rng, u32) -> Jumps,
}

pub(super) const FAMILY_COUNT: u64 = FAMILIES.len() as u64;
const FAMILIES: [Family; 9] = [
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
