//! The kinds of generated board. No jump starts on the first or the last square.
//!
//! Only 32-bit ranges are drawn, because `usize` ranges differ between platforms.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::game::{Board, Rules, Shape};
use crate::search::Solver;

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
pub(super) fn classic(rng: &mut Rng, shape: Shape) -> Jumps {
    let (side, last) = (shape.columns, shape.squares());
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
    fewest_squares: u32,
    /// The jumps that make the point, given the last square.
    plant: fn(&mut Rng, u32) -> Jumps,
}

const FAMILIES: [Family; 6] = [
    // Two jumps in one move would win at once.
    Family { name: "chain", fewest_squares: 15, plant: |rng, last| chain(rng, last - 7, last) },
    // The chain's middle is first reached by a jump, and must still be landed on afterwards.
    Family { name: "revisit", fewest_squares: 20, plant: |rng, last| chain(rng, 13, last) },
    // Up past the winning ladder, and back down to it: three moves, where ladders alone need four.
    Family {
        name: "helpful-snake",
        fewest_squares: 34,
        plant: |rng, last| {
            let foot = rng.u32(20..=last - 14);
            let top = rng.u32(foot + 1..=last - 13);
            vec![(rng.u32(2..=7), top), (top + rng.u32(1..=6), foot - 1), (foot, last)]
        },
    },
    Family {
        name: "ladder-to-last",
        fewest_squares: 4,
        plant: |rng, last| vec![(rng.u32(2..=last.saturating_sub(7).max(2)), last)],
    },
    // Six snakes in a row, and no ladder over them.
    Family {
        name: "unreachable",
        fewest_squares: 8,
        plant: |rng, last| {
            let wall = rng.u32(2..=last - 6);
            (wall..wall + 6).map(|source| (source, rng.u32(1..wall))).collect()
        },
    },
    // Every roll is followed by a slide of five, so only a six gains a square.
    Family {
        name: "long-route",
        fewest_squares: 8,
        plant: |rng, last| {
            let spared = rng.u32(2..=last);
            let slide = |source: u32| {
                (source, source.saturating_sub(if source == spared { 4 } else { 5 }).max(1))
            };
            (2..last).map(slide).collect()
        },
    },
];

fn chain(rng: &mut Rng, highest_middle: u32, last: u32) -> Jumps {
    let middle = rng.u32(8..=highest_middle);
    vec![(rng.u32(2..=7), middle), (middle, last)]
}

/// The families that fit take turns. Stray snakes disguise each, unless they change its answer.
pub(super) fn hard(rng: &mut Rng, last: u32, index: u64) -> (&'static str, Jumps) {
    let families: Vec<_> = FAMILIES.iter().filter(|family| family.fewest_squares <= last).collect();
    let family = families[(index % families.len() as u64) as usize];
    let planted = (family.plant)(rng, last);
    let strays = random(rng, last, 0.1, 12).into_iter().filter(|(source, target)| target < source);
    let disguised: Jumps =
        strays.chain(planted.iter().copied()).collect::<BTreeMap<_, _>>().into_iter().collect();
    let moves = |jumps: &Jumps| {
        let board = Board::from_track(last, jumps.iter().copied(), Rules::default())
            .expect("every family stays on the board");
        Solver::new().fewest_moves(&board)
    };
    (family.name, if moves(&disguised) == moves(&planted) { disguised } else { planted })
}
