//! The boards that a program is tried on. All are valid for LeetCode.

use std::ops::RangeInclusive;

use fastrand::Rng;

use crate::cli::{square_board::SquareBoard, styles};

const DENSITIES: [f64; 7] = [0.02, 0.05, 0.1, 0.2, 0.35, 0.6, 0.9];
const LONGEST_JUMPS: [u32; 4] = [4, 15, u32::MAX, u32::MAX];
/// Fresh boards of each smaller size, for mistakes that do not survive being scaled down.
const FRESH_BOARDS: u32 = 40;

/// Each size in turn: first plain, then hard and random boards alternately.
pub(super) fn mixed(
    sides: RangeInclusive<u32>,
    rng: &mut Rng,
) -> impl Iterator<Item = SquareBoard> {
    let rounds = (0..).flat_map(move |round: u64| sides.clone().map(move |side| (round, side)));
    rounds.map(|(round, side)| {
        let jumps = match round {
            0 => Vec::new(),
            _ if round % 3 == 1 => styles::hard(rng, side, round / 3).1,
            _ => {
                let density = DENSITIES[rng.u32(..DENSITIES.len() as u32) as usize];
                let longest = LONGEST_JUMPS[rng.u32(..LONGEST_JUMPS.len() as u32) as usize];
                styles::random(rng, side * side, density, longest)
            }
        };
        SquareBoard { side, jumps }
    })
}

/// Boards with fewer rows, or as many and fewer jumps, the smallest first.
pub(super) fn smaller_than(
    board: &SquareBoard,
    least_side: u32,
    rng: &mut Rng,
) -> Vec<SquareBoard> {
    let mut found = Vec::new();
    for side in least_side..=board.side {
        let (last, cut) = (side * side, board.squares() - side * side);
        // Squares keep their distance from the start, or from the end, or whichever is nearer.
        for middle in [last, 0, last / 2] {
            let moved = |square: u32| match square {
                _ if square == board.squares() => last,
                _ if square <= middle => square,
                _ => square.saturating_sub(cut).max(middle.min(last - 1) + 1),
            };
            found.push(tidy(
                side,
                board.jumps.iter().map(|&(source, target)| (moved(source), moved(target))),
            ));
        }
        found.push(tidy(side, []));
        if side <= 3 {
            let single =
                || (2..last).flat_map(|source| (1..=last).map(move |target| (source, target)));
            found.extend(
                single().flat_map(|first| single().map(move |second| tidy(side, [first, second]))),
            );
        } else if side <= 20 {
            for index in 0..FRESH_BOARDS {
                found.push(tidy(
                    side,
                    (0..=index % 3).map(|_| (rng.u32(2..last), rng.u32(1..=last))),
                ));
            }
            found.extend(
                (0..styles::FAMILY_COUNT)
                    .map(|index| tidy(side, styles::planted(rng, side, index).1)),
            );
        }
    }
    // Runs of jumps are left out, from half of them down to one.
    let count = board.jumps.len();
    for length in std::iter::successors(Some(count.div_ceil(2).max(1)), |&length| {
        (length > 1).then(|| length.div_ceil(2))
    }) {
        for start in (0..count).step_by(length).take(512) {
            let kept = board.jumps[..start].iter().chain(board.jumps.iter().skip(start + length));
            found.push(tidy(board.side, kept.copied()));
        }
    }
    let size = |board: &SquareBoard| (board.side, board.jumps.len());
    found.retain(|candidate| size(candidate) < size(board));
    found.sort_by(|a, b| (size(a), &a.jumps).cmp(&(size(b), &b.jumps)));
    found.dedup();
    found
}

/// Keeps the jumps that LeetCode allows, one for each source.
fn tidy(side: u32, jumps: impl IntoIterator<Item = (u32, u32)>) -> SquareBoard {
    let mut jumps =
        Vec::from_iter(jumps.into_iter().filter(|(source, _)| (2..side * side).contains(source)));
    jumps.sort_unstable();
    jumps.dedup_by_key(|(source, _)| *source);
    SquareBoard { side, jumps }
}
