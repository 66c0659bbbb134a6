//! Holds the scanner equal to prost, for the property tests below and for the fuzzer.

#[cfg(test)]
mod groups;

use std::sync::LazyLock;

use prost::Message;

use super::{EncodedBoards, decode, guard};
use crate::engine::{Settings, load_lent, solve_as_group};
use crate::game::Board;
use crate::search::Solver;
use crate::vector::Backend;

/// Low enough that arbitrary bytes cannot ask for much memory or time.
const MAX_SQUARES: u32 = 1 << 17;
/// Boards are loaded over this one, whose left-overs must not show through.
static FULL_BOARD: LazyLock<Board> = LazyLock::new(|| {
    Board::from_track(600, (1..600).map(|square| (square, 600)), Default::default()).unwrap()
});

/// Returns whether every back end's scanner took the bytes.
///
/// # Panics
///
/// If a scanner reads them differently from prost, or a search disagrees with the portable one.
pub fn scanner_agrees_with_prost(encoded: &[u8]) -> bool {
    let mut reference = Board::unloaded();
    let expected = decode::load_encoded(encoded, MAX_SQUARES, &mut reference);
    let took = Backend::supported().map(|backend| {
        let settings = Settings { backend, max_squares: MAX_SQUARES };
        let source = EncodedBoards(&[encoded]);
        check_grouped(encoded, solve_as_group(&source, 1, settings)[0]);
        let Some((question, board)) = load_lent(&source, settings, FULL_BOARD.clone()) else {
            return false;
        };
        assert_eq!(question, expected, "{backend:?} {encoded:?}");
        if question.wanted.is_ok() {
            let parts =
                |board: &Board| (board.squares(), board.rules(), board.jumps().collect::<Vec<_>>());
            assert_eq!(parts(&board), parts(&reference), "{backend:?} {encoded:?}");
            let moves = Solver::with_backend(backend).fewest_moves(&board);
            assert_eq!(moves, Solver::portable().fewest_moves(&reference), "{backend:?} {board:?}");
        }
        true
    });
    // Counted, so that none is skipped.
    took.filter(|took| !took).count() == 0
}

/// A board that a group answered must be a good one, with those moves.
fn check_grouped(encoded: &[u8], grouped: Option<i32>) {
    let Some(moves) = grouped else { return };
    let mut board = Board::unloaded();
    let asked = decode::load_encoded(encoded, MAX_SQUARES, &mut board);
    assert!(asked.wanted.is_ok(), "{encoded:?}");
    assert_eq!(moves.try_into().ok(), Solver::portable().fewest_moves(&board), "{board:?}");
}

/// Decodes the bytes if the guard passes them, and returns whether it did.
///
/// # Panics
///
/// If prost then allocates more than the stated multiple of their size.
pub fn guard_bounds_prost(encoded: &[u8]) -> bool {
    /// The smallest vectors, and an error's text.
    const OVERHEAD: usize = 2048;
    if guard::check(encoded).is_err() {
        return false;
    }
    let peak = allocation_counter::measure(|| drop(crate::proto::Board::decode(encoded))).bytes_max;
    assert!(peak as usize <= guard::MAX_EXPANSION * encoded.len() + OVERHEAD, "{peak} bytes");
    true
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use prost::Message;
    use prost::encoding::{bytes, encode_varint, sint32};

    use super::scanner_agrees_with_prost as agrees;
    use crate::proto::{self, board::Layout};

    fn grid(rng: &mut Rng) -> proto::Grid {
        let longest = rng.choice([3, 9, 9, 24, 24, 24, 70, 130]).unwrap();
        let (rows, density) = (rng.i32(1..=longest), rng.choice([0, 2, 10, 50, 100]).unwrap());
        let columns = if rng.bool() { rows } else { rng.i32(1..=longest) };
        let cell = |_| if rng.u32(..100) < density { rng.i32(1..=rows * columns) } else { -1 };
        proto::Grid {
            cells: (0..rows * columns).map(cell).collect(),
            columns: if rows == columns { 0 } else { columns as u32 },
        }
    }

    fn track(rng: &mut Rng) -> proto::Track {
        let squares: u32 = rng.choice([1, 100, 127, 128, 400, 16_383, 16_384, 100_000]).unwrap();
        let sources = rng.choose_multiple(1..=squares.min(2000), rng.clone().usize(..60));
        let shift = rng.u32(..=squares.saturating_sub(2000));
        let jump = |source| proto::Jump { source: source + shift, target: rng.u32(1..=squares) };
        proto::Track { squares, jumps: sources.into_iter().map(jump).collect() }
    }

    fn board(rng: &mut Rng) -> proto::Board {
        proto::Board {
            id: "é".repeat(rng.choice([0, 1, 70]).unwrap()),
            layout: Some(if rng.u8(..3) == 0 {
                Layout::Track(track(rng))
            } else {
                Layout::Grid(grid(rng))
            }),
            rules: (rng.u8(..4) == 0).then(|| proto::Rules {
                die_sides: rng.u32(..=101),
                start_off_board: rng.bool(),
                overshoot: rng.i32(0..5),
                chain_jumps: rng.bool(),
            }),
            include_route: rng.bool(),
            include_statistics: rng.bool(),
            include_mean: rng.bool(),
        }
    }

    fn field(number: u32, content: Vec<u8>) -> Vec<u8> {
        let mut out = Vec::new();
        bytes::encode(number, &content, &mut out);
        out
    }

    #[test]
    fn no_bytes_that_pass_the_guard_expand_far() {
        let number = field(1, [&[0x11][..], &[0; 8]].concat());
        let units = [&number[..], b"\x0a\0", b"\x12\0", b"\x0a\x04\x2a\x02\x0a\0", b"\x01"];
        let mut rng = Rng::with_seed(5);
        let mut passed = 0;
        for _ in 0..20_000 {
            let mut bytes = rng.choice(units).unwrap().to_vec();
            let paths: [&[u32]; 5] = [&[6, 1, 4], &[6, 1, 6, 1, 4], &[4], &[1, 2], &[3]];
            let path = rng.choice(paths).unwrap();
            let repeated = rng.usize(..path.len());
            for (depth, &number) in path.iter().enumerate() {
                let content = bytes.repeat(if depth == repeated { rng.usize(1..300) } else { 1 });
                // Now and then a child overruns its parent.
                let inside = if rng.u8(..5) == 0 {
                    rng.usize(..=content.len().min(8))
                } else {
                    content.len()
                };
                bytes = [field(number, content[..inside].to_vec()), content[inside..].to_vec()]
                    .concat();
            }
            passed += u32::from(super::guard_bounds_prost(&bytes));
        }
        assert!((2000..18_000).contains(&passed), "{passed}");
    }

    #[test]
    fn the_scanner_takes_every_usual_encoding() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..4000 {
            let board = board(&mut rng);
            // Only prost's way can explain a rule that is not known.
            let is_known = board.rules.is_none_or(|rules| rules.overshoot < 4);
            assert_eq!(agrees(&board.encode_to_vec()), is_known, "{board:?}");
        }
    }

    /// The densest have too many jumps to list at once, and are read in pieces.
    #[test]
    fn the_scanner_takes_long_grids_of_any_density() {
        let mut rng = Rng::with_seed(6);
        for density in [1, 100, 24, 26, 28, 60] {
            let cell = |_| if rng.u32(..100) < density { rng.i32(1..=130_000) } else { -1 };
            let mut grid = proto::Grid { cells: (0..130_000).map(cell).collect(), columns: 325 };
            assert!(agrees(&field(2, grid.encode_to_vec())), "{density}%");
            grid.cells[129_990] = 130_001;
            assert!(!agrees(&field(2, grid.encode_to_vec())), "{density}%");
        }
    }

    #[test]
    fn a_bad_cell_anywhere_is_left_to_prost() {
        let mut rng = Rng::with_seed(2);
        for _ in 0..4000 {
            let mut grid = grid(&mut rng);
            let squares = grid.cells.len() as i32;
            let cell = rng.choice([0, squares - 1, rng.clone().i32(0..squares)]).unwrap();
            let bad = [
                0,
                -2,
                -64,
                -65,
                squares + 1,
                squares + 8192,
                squares + 65_536,
                i32::MAX,
                i32::MIN,
            ];
            grid.cells[cell as usize] = rng.choice(bad).unwrap();
            assert!(!agrees(&field(2, grid.encode_to_vec())), "{grid:?}");
        }
    }

    #[test]
    fn unusual_encodings_load_the_same_board() {
        let mut rng = Rng::with_seed(3);
        for _ in 0..500 {
            let proto::Grid { cells, columns } = grid(&mut rng);
            let packed = |cells: &[i32], columns| {
                proto::Grid { cells: cells.to_vec(), columns }.encode_to_vec()
            };
            let (front, back) = cells.split_at(rng.usize(..=cells.len()));
            let mut unpacked = packed(&[], columns);
            sint32::encode_repeated(1, &cells, &mut unpacked);
            let mut overlong = Vec::new();
            for cell in &cells {
                encode_varint(u64::from((cell << 1 ^ cell >> 31) as u32), &mut overlong);
                for _ in 0..if rng.u8(..30) == 0 { rng.u8(1..6) } else { 0 } {
                    *overlong.last_mut().unwrap() |= 0x80;
                    overlong.push(0);
                }
            }
            let usual = field(2, packed(&cells, columns));
            let load = |encoded: &[u8]| {
                agrees(encoded);
                let mut board = crate::Board::unloaded();
                super::decode::load_encoded(encoded, u32::MAX, &mut board).wanted.unwrap();
                format!("{board:?}")
            };
            for unusual in [
                field(2, unpacked),
                field(2, [packed(&[], columns), field(1, overlong)].concat()),
                field(2, [packed(front, columns), packed(back, 0)].concat()),
                [field(2, packed(front, 0)), field(2, packed(back, columns))].concat(),
                [field(3, track(&mut rng).encode_to_vec()), usual.clone()].concat(),
                [field(99, vec![1, 2, 3]), usual.clone()].concat(),
            ] {
                assert_eq!(load(&unusual), load(&usual));
            }
        }
    }

    #[test]
    fn damaged_and_arbitrary_bytes_are_read_as_prost_reads_them() {
        let mut rng = Rng::with_seed(4);
        let mut taken = 0;
        for round in 0..20_000 {
            let mut encoded = board(&mut rng).encode_to_vec();
            for _ in 0..rng.u8(1..3) {
                let (at, any) =
                    (rng.usize(..encoded.len().min(rng.clone().usize(1..2000))), rng.u8(..));
                encoded[at] = rng.choice([0, 1, 2, 8, 0x10, 0x12, 0x80, 0x81, any]).unwrap();
            }
            match round % 10 {
                0 => encoded.truncate(rng.usize(..encoded.len())),
                1 => encoded = (0..rng.u8(..20)).map(|_| rng.u8(..0x40)).collect(),
                _ => {}
            }
            taken += u32::from(agrees(&encoded));
        }
        assert!((500..19_000).contains(&taken), "{taken}: both paths should be exercised");
    }
}
