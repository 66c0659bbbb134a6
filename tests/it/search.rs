//! Both back ends of the search against the naive oracle.

use fastrand::Rng;
use ladders::{Board, ErrorKind, Overshoot, Rules, Solver};

use crate::support::oracle::{Game, random_rules};

/// Around every word and vector boundary.
fn random_game(rng: &mut Rng) -> Game {
    let boundary: u32 =
        rng.choice([4, 12, 32, 64, 100, 128, 192, 256, 320, 400, 448, 512, 1024]).unwrap();
    let (squares, density) = (
        boundary - 3 + rng.u32(..7),
        rng.choice([0.0, 0.02, 0.1, 0.13, 0.2, 0.5, 0.8, 1.0]).unwrap(),
    );
    let reach = rng.choice([3, 20, 2000]).unwrap();
    Game::random(rng, squares, density, reach)
}

/// The solvers are reused from board to board, as the workers' are.
fn check(game: &Game, solvers: &mut [Solver; 2]) {
    let (board, moves, route) = (game.board().unwrap(), game.fewest_moves(), game.route());
    for solver in solvers {
        assert_eq!(solver.fewest_moves(&board), moves, "{solver:?} {board:?}");
        let found = solver.route(&board).map(|route| {
            route.iter().map(|played| (played.roll, played.landed_on, played.ended_on)).collect()
        });
        assert_eq!(found, route, "{solver:?} {board:?}");
    }
}

#[test]
fn default_rules_match_the_oracle() {
    let (mut rng, mut solvers) = (Rng::with_seed(1), [Solver::new(), Solver::portable()]);
    for _ in 0..6000 {
        check(&random_game(&mut rng), &mut solvers);
    }
    for (density, reach) in [(0.01, 5), (0.01, 1000), (0.01, 200_000), (0.005, 200_000)] {
        check(&Game::random(&mut rng, 200_000, density, reach), &mut solvers);
    }
    // No jump ends near the last square, so the frontier spreads all over the board.
    let mut game = Game::random(&mut rng, 300_000, 0.03, 300_000);
    game.leads_to
        .iter_mut()
        .zip(0..)
        .filter(|(to, from)| **to != *from)
        .for_each(|(to, _)| *to = (*to).min(290_000));
    check(&game, &mut solvers);
}

#[test]
fn every_mix_of_rules_matches_the_oracle() {
    let (mut rng, mut solvers) = (Rng::with_seed(2), [Solver::new(), Solver::portable()]);
    let mut changed_by_bouncing = 0;
    for _ in 0..5000 {
        let mut game = random_game(&mut rng);
        let last = game.last();
        game.rules = random_rules(&mut rng, last);
        if rng.bool() {
            // A snake on the last square, and a ladder to it from just before.
            game.leads_to[last as usize] = rng.u32(1..=last);
            game.leads_to[rng.u32(last.saturating_sub(4).max(1)..=last) as usize] = last;
        }
        if game.rules.chain_jumps && game.has_cycle() {
            assert_eq!(game.board().unwrap_err().kind(), ErrorKind::BadJump);
            game.rules.chain_jumps = false;
        }
        check(&game, &mut solvers);
        if game.rules.overshoot == Overshoot::Bounce {
            let route = game.route();
            game.rules.overshoot = Overshoot::Stay;
            changed_by_bouncing += u32::from(game.route() != route);
        }
    }
    assert!(changed_by_bouncing > 20, "{changed_by_bouncing}");
}

#[test]
fn long_sparse_boards_match_the_oracle() {
    let (mut rng, mut solvers) = (Rng::with_seed(4), [Solver::new(), Solver::portable()]);
    for _ in 0..600 {
        let (squares, density) = (rng.u32(600..4000), rng.choice([0.0, 0.001, 0.01]).unwrap());
        let reach = rng.choice([10, 300, 4000]).unwrap();
        let mut game = Game::random(&mut rng, squares, density, reach);
        // Walls of jumps, some at the very end, are where rolling sixes goes wrong.
        for wall in [rng.u32(1..squares - 8), rng.u32(1..squares - 8), squares - 7] {
            for square in wall..wall + 8 {
                let nearby =
                    rng.u32(square.saturating_sub(reach).max(1)..=squares.min(square + reach));
                game.leads_to[square as usize] = if rng.u8(..4) > 0 { nearby } else { square };
            }
        }
        game.rules = random_rules(&mut rng, squares);
        (game.rules.die_sides, game.rules.chain_jumps) = (6, false);
        check(&game, &mut solvers);
    }
}

/// A piece that a jump leaves amid a wall can get past it where one that walked up cannot.
#[test]
fn walls_that_lead_into_walls_match_the_oracle() {
    let (mut rng, mut solver) = (Rng::with_seed(5), Solver::new());
    for round in 0..1500 {
        // With many walls, snakes are too long for the jumps to be taken in order.
        let (squares, walls) = if round % 50 == 0 { (60_000, 40) } else { (2000, 4) };
        let mut game = Game::random(&mut rng, squares, 0.0, 0);
        let walls = Vec::from_iter((0..walls).map(|_| rng.u32(1..squares - 12)));
        for square in walls.iter().flat_map(|&wall| wall..wall + 12) {
            if rng.u8(..4) > 0 {
                game.leads_to[square as usize] = rng.choice(&walls).unwrap() + rng.u32(..12);
            }
        }
        let board = game.board().unwrap();
        assert_eq!(solver.fewest_moves(&board), game.fewest_moves(), "{board:?}");
    }
}

#[test]
fn grids_are_numbered_in_a_zigzag_from_the_bottom_left() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..1000 {
        let (rows, columns) = (rng.i32(1..20), rng.usize(1..20));
        let squares = rows * columns as i32;
        let cells: Vec<_> =
            (0..squares).map(|_| if rng.bool() { -1 } else { rng.i32(1..=squares) }).collect();
        let board =
            Board::from_matrix(&Vec::from_iter(cells.chunks(columns)), Rules::default()).unwrap();
        assert_eq!(Vec::from_iter(board.jumps()), Game::from_cells(&cells, columns).jumps());
    }
}

#[test]
fn the_edges_of_the_rules() {
    let moves = |squares, jumps: &[(u32, u32)]| {
        Solver::new().fewest_moves(
            &Board::from_track(squares, jumps.iter().copied(), Rules::default()).unwrap(),
        )
    };
    assert_eq!(moves(1, &[]), Some(0));
    assert_eq!(moves(30, &[(1, 30)]), Some(5), "a jump on square 1 is not taken at the start");
    assert_eq!(
        moves(30, &[(2, 10), (10, 30)]),
        Some(2),
        "one jump a move, and 10 can still be landed on"
    );
    assert_eq!(moves(5, &[(5, 1)]), None, "a snake on the last square is taken");
    assert_eq!(moves(5, &[(5, 1), (2, 5)]), Some(1), "but a jump that ends there wins");
    assert_eq!(moves(9, &[(9, 9), (3, 4), (3, 4)]), Some(2), "a jump may stay put or be repeated");
    let slides: Vec<_> =
        (2..400_u32).map(|square| (square, square.saturating_sub(5).max(1))).collect();
    assert_eq!(moves(400, &slides), Some(394));
}

#[test]
fn many_grids_from_one_slice_match_the_oracle() {
    let mut rng = Rng::with_seed(9);
    for round in 0..120 {
        let (rows, columns) = (rng.u32(1..24), rng.u32(1..24));
        let rules =
            if round % 2 == 0 { Rules::default() } else { random_rules(&mut rng, rows * columns) };
        let (density, reach) =
            (rng.choice([0.1, 0.2, 0.9]).unwrap(), rng.choice([5, 600]).unwrap());
        let (mut cells, mut expected) = (Vec::new(), Vec::new());
        for _ in 0..70 {
            let game = Game { rules, ..Game::random(&mut rng, rows * columns, density, reach) };
            cells.extend(game.cells(columns as usize).into_iter().map(|cell| cell as i16));
            let is_bad = rules.chain_jumps && game.has_cycle();
            expected.push(if is_bad { Err(ErrorKind::BadJump) } else { Ok(game.fewest_moves()) });
        }
        let found = ladders::solve_grids(&cells, rows, columns, rules).unwrap().into_iter();
        assert_eq!(
            Vec::from_iter(found.map(|moves| moves.map_err(|error| error.kind()))),
            expected
        );
    }
    for (cells, rows, text) in [(3, 2, "give a multiple of 4"), (4, 0, "no squares")] {
        let error =
            ladders::solve_grids(&vec![-1_i8; cells], rows, 2, Rules::default()).unwrap_err();
        assert!(error.to_string().contains(text), "{error}");
    }
}
