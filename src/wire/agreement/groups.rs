//! Holds every back end's groups equal to the portable search of one board at a time.

use fastrand::Rng;
use prost::Message;

use super::check_grouped;
use crate::engine::{Engine, Settings, solve_as_group};
use crate::proto::{self, board::Layout, board_array::Shape};
use crate::search::GroupMoves;
use crate::vector::Backend;
use crate::{local::answer_array, wire::EncodedBoards};

/// Rows and columns, up to a little more than any search in registers takes.
fn shape(rng: &mut Rng) -> (i32, i32) {
    let (most, widest) = (rng.choice([128, 256, 448, 530]), rng.choice([24, 24, 24, 40]));
    let columns = rng.i32(1..=widest.unwrap());
    (rng.i32(1..=most.unwrap() / columns), columns)
}

/// One in ten has a bad cell.
fn cells(rng: &mut Rng, squares: i32, reach: i32) -> Vec<i32> {
    let (jumps, first) = (rng.i32(0..70), rng.i32(0..squares));
    // Some have all their jumps in a row or two.
    let among = if rng.u8(..8) == 0 { first..squares.min(first + 30) } else { 0..squares };
    let mut cells = vec![-1; squares as usize];
    for _ in 0..jumps.min(squares / 4 + 1) {
        let cell = rng.i32(among.clone());
        let near = squares - cell;
        cells[cell as usize] = rng.i32((near - reach).max(1)..=(near + reach).min(squares));
    }
    if rng.u8(..10) == 0 {
        let bad = [0, -2, -65, squares + 1, 513, 8193, 1 << 14 | 1, 1 << 16 | 1, i32::MIN];
        cells[rng.choice([0, first, squares - 1]).unwrap() as usize] = rng.choice(bad).unwrap();
    }
    cells
}

fn rules(rng: &mut Rng) -> Option<proto::Rules> {
    let (start_off_board, chain_jumps) = (rng.bool(), rng.u8(..20) == 0);
    Some(proto::Rules { start_off_board, chain_jumps, ..Default::default() })
}

fn house_rules(rng: &mut Rng) -> Option<proto::Rules> {
    let (die_sides, overshoot) = (rng.u32(1..=17), rng.i32(0..4));
    Some(proto::Rules {
        die_sides,
        overshoot,
        start_off_board: rng.bool(),
        chain_jumps: rng.bool(),
    })
}

fn board(layout: Layout, rules: Option<proto::Rules>) -> proto::Board {
    proto::Board { layout: Some(layout), rules, ..Default::default() }
}

fn solve_encoded(boards: &[Vec<u8>], settings: Settings) -> GroupMoves {
    solve_as_group(&EncodedBoards(boards), boards.len(), settings)
}

/// One engine takes them all, so that left-overs of earlier groups would show.
#[test]
fn groups_take_most_small_boards_of_any_shape_and_no_bad_one() {
    for backend in Backend::supported() {
        let (mut rng, mut taken) = (Rng::with_seed(7), 0);
        for _ in 0..400 {
            let reach = rng.choice([9, 600]).unwrap();
            let boards = Vec::from_iter((0..rng.usize(1..=32)).map(|_| {
                let (rows, columns) = shape(&mut rng);
                let cells = cells(&mut rng, rows * columns, reach);
                let grid = Layout::Grid(proto::Grid { cells, columns: columns as u32 });
                board(grid, rules(&mut rng)).encode_to_vec()
            }));
            let settings = Settings { backend, ..Default::default() };
            let found = solve_encoded(&boards, settings);
            boards.iter().zip(found).for_each(|(board, found)| check_grouped(board, found));
            taken += found.iter().flatten().count();
        }
        assert!(taken > 4500, "{backend:?} took {taken}");
    }
}

#[test]
fn groups_take_other_dice_bouncing_and_chains() {
    for backend in Backend::supported() {
        let (mut rng, mut taken) = (Rng::with_seed(9), 0);
        for round in 0..600 {
            let (reach, shared) = (rng.choice([9, 600]).unwrap(), house_rules(&mut rng));
            let boards = Vec::from_iter((0..16).map(|_| {
                let (rows, columns) =
                    if round % 3 == 0 { (rng.i32(1..5), 4) } else { shape(&mut rng) };
                let cells = cells(&mut rng, rows * columns, reach);
                let rules = if round % 5 == 0 { house_rules(&mut rng) } else { shared };
                board(Layout::Grid(proto::Grid { cells, columns: columns as u32 }), rules)
            }));
            let encoded = Vec::from_iter(boards.iter().map(Message::encode_to_vec));
            let settings = Settings { backend, ..Default::default() };
            for found in
                [solve_encoded(&encoded, settings), solve_as_group(&&boards[..], 16, settings)]
            {
                encoded.iter().zip(found).for_each(|(board, found)| check_grouped(board, found));
                taken += found.iter().flatten().count();
            }
        }
        assert!(taken > 7000, "{backend:?} took {taken}");
    }
}

#[test]
fn groups_follow_the_longest_chain_and_take_no_cycle() {
    let rules = Some(proto::Rules { chain_jumps: true, ..Default::default() });
    // In a grid of one column, the top cell is the last square.
    let column = |target: &dyn Fn(i32) -> i32| {
        let cells = (1..=500).rev().map(target).collect();
        board(Layout::Grid(proto::Grid { cells, columns: 1 }), rules).encode_to_vec()
    };
    let chain = |square| if (2..499).contains(&square) { square + 1 } else { -1 };
    let boards = [column(&chain), column(&|square| if square == 499 { 2 } else { chain(square) })];
    for backend in Backend::supported() {
        let found = solve_encoded(&boards, Settings { backend, ..Default::default() });
        boards.iter().zip(found).for_each(|(board, found)| check_grouped(board, found));
        assert_eq!(found[..2], [Some(2), None], "{backend:?}");
    }
}

#[test]
fn groups_take_boards_whose_jumps_crowd_onto_a_few_squares() {
    for backend in Backend::supported() {
        let (mut rng, mut taken) = (Rng::with_seed(10), 0);
        for _ in 0..60 {
            let targets = [1, rng.i32(1..=600), rng.i32(1..=600), rng.i32(590..=600)];
            let boards = Vec::from_iter((0..32).map(|_| {
                let mut cell = || rng.choice(targets).filter(|_| rng.u8(..12) == 0).unwrap_or(-1);
                let cells = (0..600).map(|_| cell()).collect();
                board(Layout::Grid(proto::Grid { cells, columns: 20 }), None).encode_to_vec()
            }));
            let found = solve_encoded(&boards, Settings { backend, ..Default::default() });
            boards.iter().zip(found).for_each(|(board, found)| check_grouped(board, found));
            taken += found.iter().flatten().count();
        }
        assert!(taken > 1600, "{backend:?} took {taken}");
    }
}

#[test]
fn groups_take_tracks() {
    let track = proto::Track { squares: 99, jumps: vec![proto::Jump { source: 2, target: 9 }] };
    let track = board(Layout::Track(track), None).encode_to_vec();
    for backend in Backend::supported() {
        let settings = Settings { backend, ..Default::default() };
        let found = solve_encoded(std::slice::from_ref(&track), settings);
        assert_eq!(found[0], Some(16), "{backend:?}");
    }
}

#[test]
fn an_array_of_any_width_is_answered_as_its_boards_are_alone() {
    let mut rng = Rng::with_seed(8);
    for round in 0..300 {
        let ((rows, columns), rules) =
            (shape(&mut rng), [rules, house_rules][round % 5 / 3](&mut rng));
        let (squares, reach) = (rows * columns, rng.choice([9, 600]).unwrap());
        let (width, are_tracks) = (1 << (round % 4), round % 3 == 0);
        let (mut values, mut expected) = (Vec::new(), Vec::new());
        for _ in 0..rng.usize(1..50) {
            let unused_bits = 32 - 8 * width.min(4);
            let cells = cells(&mut rng, squares, reach).into_iter();
            let cells = Vec::from_iter(cells.map(|cell| cell << unused_bits >> unused_bits));
            let (layout, written) = if are_tracks {
                let jumps = (1..128).zip(cells).filter(|&(_, target)| target > 0);
                let mut pairs = Vec::from_iter(jumps.map(<[i32; 2]>::from));
                // A source may come again, but only with the same target.
                let again = rng.choice(&pairs).filter(|_| rng.u8(..10) == 0).copied();
                pairs.extend(again.map(|[from, to]| [from, if rng.bool() { to } else { from }]));
                let jump =
                    |&[from, to]: &[i32; 2]| proto::Jump { source: from as u32, target: to as u32 };
                let jumps = pairs.iter().map(jump).collect();
                pairs.resize(70, [0, 0]);
                (Layout::Track(proto::Track { squares: squares as u32, jumps }), pairs.concat())
            } else {
                (Layout::Grid(proto::Grid { cells: cells.clone(), columns: columns as u32 }), cells)
            };
            for value in written {
                values.extend_from_slice(&i64::from(value).to_le_bytes()[..width]);
            }
            expected.extend(match crate::solve(&board(layout, rules)).outcome {
                Some(proto::solution::Outcome::Moves(moves)) => moves.to_le_bytes(),
                _ => (-2_i32).to_le_bytes(),
            });
        }
        let shape = match are_tracks {
            true => Shape::Track(proto::TrackShape { squares: squares as u32, jumps: 70 }),
            false => Shape::Grid(proto::GridShape { rows: rows as u32, columns: columns as u32 }),
        };
        let message = proto::BoardArray {
            shape: Some(shape),
            value_bytes: width as u32,
            values: values.into(),
            rules,
            ..Default::default()
        };
        for backend in Backend::supported() {
            let engine = Engine {
                settings: Settings { backend, ..Default::default() },
                ..Default::default()
            };
            let Ok(solved) = pollster::block_on(answer_array(&engine, &message, &message.values))
            else {
                assert!(rules.unwrap().die_sides > squares as u32, "only bouncing can be refused");
                continue;
            };
            assert_eq!(solved.moves, expected, "{backend:?}, round {round}");
        }
    }
}

#[test]
fn an_array_allocates_nothing_for_each_board() {
    let mut rng = Rng::with_seed(6);
    let cells = (0..400 * 3200).map(|_| if rng.u8(..10) == 0 { rng.i16(1..=400) } else { -1 });
    let array = proto::BoardArray {
        shape: Some(Shape::Grid(proto::GridShape { rows: 20, columns: 20 })),
        value_bytes: 2,
        values: cells.flat_map(i16::to_le_bytes).collect(),
        ..Default::default()
    };
    let allocations = allocation_counter::measure(|| drop(crate::solve_array(&array))).count_total;
    assert!(allocations < 50, "{allocations} for 3,200 boards");
}
