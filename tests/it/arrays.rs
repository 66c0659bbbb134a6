//! `SolveArray` against the oracle and against `SolveBatch`, on several back ends.

use fastrand::Rng;
use futures_util::future::join_all;
use ladders::proto::{self, BoardArray, BoardBatch, GridShape, SolutionArray, TrackShape};
use ladders::proto::{board_array::Shape, board_error::Code, solution::Outcome};
use prost::Message;

use crate::support::boards::{grid, rules_message, track};
use crate::support::oracle::{Game, random_rules};
use crate::support::process::Server;
use crate::support::raw::{Connection, message};

fn array(shape: Shape, width: usize, values: &[i64]) -> BoardArray {
    let values = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width));
    BoardArray {
        shape: Some(shape),
        value_bytes: width as u32,
        values: values.collect(),
        ..BoardArray::default()
    }
}

fn grids(rows: u32, columns: u32) -> Shape {
    Shape::Grid(GridShape { rows, columns })
}

fn tracks(squares: u32, jumps: u32) -> Shape {
    Shape::Track(TrackShape { squares, jumps })
}

fn integers(bytes: &[u8]) -> Vec<i32> {
    bytes.as_chunks().0.iter().map(|&moves| i32::from_le_bytes(moves)).collect()
}

fn moves(solved: &SolutionArray) -> Vec<i32> {
    integers(&solved.moves)
}

fn doubles(bytes: &[u8]) -> Vec<String> {
    bytes.as_chunks().0.iter().map(|&figure| f64::from_le_bytes(figure).to_string()).collect()
}

/// An array, the same boards as messages, and the oracle's game for each that is good.
fn random_case(rng: &mut Rng) -> (BoardArray, Vec<proto::Board>, Vec<Option<Game>>) {
    let longest = rng.choice([3, 11, 11, 22, 36]).unwrap();
    let (rows, columns) = (rng.u32(1..=longest), rng.u32(1..=longest));
    let (squares, is_grid) = (rows * columns, rng.u8(..3) > 0);
    let rules = if rng.u8(..3) == 0 { random_rules(rng, squares) } else { Default::default() };
    let (density, reach) =
        (rng.choice([0.0, 0.03, 0.1, 0.2, 0.6, 1.0]).unwrap(), rng.choice([4, 20, 2000]).unwrap());
    let include_mean = squares < 130 && density < 0.5 && rng.u8(..4) == 0;
    let (mut values, mut boards, mut games) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..rng.usize(..80) {
        let game = Game { rules, ..Game::random(rng, squares, density, reach) };
        let is_spoilt = rng.u8(..20) == 0;
        let board = if is_grid {
            let mut cells = game.cells(columns as usize);
            if is_spoilt {
                cells[rng.usize(..squares as usize)] =
                    rng.choice([0, -2, -128, squares as i32 + 1]).unwrap();
            }
            values.extend(cells.iter().map(|&cell| i64::from(cell)));
            grid(&cells, columns)
        } else {
            let mut jumps = game.jumps();
            jumps.extend(rng.choice(&jumps).copied().filter(|_| rng.u8(..8) == 0));
            if is_spoilt {
                let twice = jumps.first().map(|&(source, _)| (source, source));
                jumps.push(rng.choice([twice, Some((0, 1))]).flatten().unwrap_or((1, squares + 1)));
            }
            jumps.resize(squares as usize + 2, (0, 0));
            rng.shuffle(&mut jumps);
            values
                .extend(jumps.iter().flat_map(|&(source, target)| [source, target].map(i64::from)));
            jumps.retain(|&jump| jump != (0, 0));
            track(squares, &jumps)
        };
        boards.push(proto::Board {
            rules: Some(rules_message(rules)),
            include_mean,
            include_statistics: include_mean && rng.u8(..4) == 0,
            ..board
        });
        let is_bad = is_spoilt || (rules.chain_jumps && game.has_cycle());
        games.push((!is_bad).then_some(game));
    }
    let shape = if is_grid { grids(rows, columns) } else { tracks(squares, squares + 2) };
    let array = array(shape, 1 << rng.u8(u8::from(squares > 126)..4), &values);
    (BoardArray { rules: Some(rules_message(rules)), include_mean, ..array }, boards, games)
}

#[tokio::test]
async fn every_shape_width_and_rule_matches_the_oracle_and_a_batch() {
    let servers = [Server::start(&[]), Server::start(&["--portable"])];
    let mut clients = [servers[0].client().await, servers[1].client().await];
    let mut rng = Rng::with_seed(1);
    for _ in 0..400 {
        let (array, boards, games) = random_case(&mut rng);
        let expected =
            Vec::from_iter(games.iter().map(|game| game.as_ref().map_or(-2, Game::moves)));
        let in_process = ladders::solve_array(&array).unwrap();
        for client in &mut clients {
            let solved = client.solve_array(array.clone()).await.unwrap().into_inner();
            assert_eq!(moves(&solved), expected, "{:?} {:?}", array.shape, array.rules);
            assert_eq!(solved, in_process);

            let batch = client.solve_batch(BoardBatch { boards: boards.clone() }).await.unwrap();
            let (mut errors, mut figures) = (Vec::new(), [Vec::new(), Vec::new()]);
            for (solution, index) in batch.into_inner().solutions.into_iter().zip(0..) {
                let found =
                    solution.statistics.map(|found| [found.mean_moves, found.standard_deviation]);
                for (column, at) in figures.iter_mut().zip(0..).filter(|_| array.include_mean) {
                    column.push(
                        found
                            .map_or(f64::NAN, |found| found[at].unwrap_or(f64::INFINITY))
                            .to_string(),
                    );
                }
                match solution.outcome.unwrap() {
                    Outcome::Moves(moves) => assert_eq!(moves, expected[index as usize]),
                    Outcome::Error(error) => {
                        errors.push(proto::IndexedError { index, error: Some(error) })
                    }
                }
            }
            assert_eq!(solved.errors, errors);
            assert_eq!([doubles(&solved.mean_moves), doubles(&solved.standard_deviation)], figures);
        }
    }
}

#[tokio::test]
async fn every_route_and_every_move_left_matches_the_oracle() {
    let servers = Server::on_each_backend();
    let mut clients = join_all(servers.iter().map(Server::client)).await;
    let mut rng = Rng::with_seed(2);
    for case in 0..240 {
        let (mut array, mut boards, games) = random_case(&mut rng);
        (array.include_route, array.include_moves_left) = (case % 3 != 0, case % 3 != 1);
        // Boards that ask for a route share their groups with boards that do not.
        boards.iter_mut().for_each(|board| board.include_route = rng.u8(..4) > 0);
        let routes = Vec::from_iter(games.iter().zip(&boards).map(|(game, board)| {
            game.as_ref().filter(|_| board.include_route).and_then(Game::route).unwrap_or_default()
        }));
        let squares = match array.shape.unwrap() {
            Shape::Grid(grid) => grid.rows * grid.columns,
            Shape::Track(track) => track.squares,
        };
        let (mut fewest, mut rolls, mut moves_left) = (Vec::new(), Vec::new(), Vec::new());
        for game in &games {
            fewest.push(game.as_ref().map_or(-2, Game::moves));
            let route = game.as_ref().filter(|_| array.include_route).and_then(Game::route);
            rolls.extend(route.into_iter().flatten().map(|(roll, ..)| roll as u8));
            let as_moves = |left: Option<u32>| left.map_or(-1, |left| left as i32);
            match game {
                _ if !array.include_moves_left => {}
                Some(game) => moves_left.extend(game.distances_to_win().into_iter().map(as_moves)),
                None => moves_left.extend((0..=squares).map(|_| -2)),
            }
        }
        for client in &mut clients {
            let solved = client.solve_array(array.clone()).await.unwrap().into_inner();
            let found = (moves(&solved), &solved.rolls[..], integers(&solved.moves_left));
            let expected = (fewest.clone(), &rolls[..], moves_left.clone());
            assert!(found == expected, "{:?} {:?}", array.shape, array.rules);

            let batch = client.solve_batch(BoardBatch { boards: boards.clone() }).await.unwrap();
            let found = batch.into_inner().solutions.into_iter().map(|solution| {
                let moves = solution.route.into_iter();
                Vec::from_iter(moves.map(|step| (step.roll, step.landed_on, step.ended_on)))
            });
            assert!(found.eq(routes.iter().cloned()), "{:?} {:?}", array.shape, array.rules);
        }
    }
}

#[tokio::test]
async fn moves_left_past_the_response_limit_are_refused() {
    let server = Server::start(&["--max-bytes-in-flight", "8MiB", "--max-message-size", "1MiB"]);
    let request = BoardArray { include_moves_left: true, ..array(tracks(100_000, 1), 1, &[0; 40]) };
    let status = server.client().await.solve_array(request).await.unwrap_err();
    assert_eq!(status.code(), tonic::Code::ResourceExhausted, "{status}");
}

#[tokio::test]
async fn wide_values_are_not_cut_and_only_a_hundred_errors_are_explained() {
    let server = Server::start(&[]);
    let values = [[-1, -1, -1, (1 << 32) + 2], [-1, -1, -1, 2], [-1, 0xffff_ffff, -1, -1]]
        .concat()
        .repeat(33_333);
    let solved = server
        .client()
        .await
        .solve_array(array(grids(2, 2), 8, &values))
        .await
        .unwrap()
        .into_inner();
    assert_eq!(moves(&solved), [-2, 1, -2].repeat(33_333));
    assert!(solved.errors.iter().map(|bad| bad.index).eq((0..150).filter(|index| index % 3 != 1)));
    assert!(
        solved.errors[0].error.as_ref().unwrap().message.contains("4294967298 is not a square")
    );
    assert_eq!(server.metric(r#"ladders_boards_total{outcome="bad_jump"}"#), 66_666.0);

    let solved =
        ladders::solve_array(&array(tracks(9, 1), 8, &[2, (1 << 32) + 9, -2, 9, 2, 9])).unwrap();
    assert_eq!(moves(&solved), [-2, -2, 1]);
    let past_statistics = BoardArray { include_mean: true, ..array(tracks(20_001, 1), 1, &[0, 0]) };
    let solved = ladders::solve_array(&past_statistics).unwrap();
    assert_eq!((moves(&solved), doubles(&solved.mean_moves)), (vec![-2], vec!["NaN".into()]));
}

#[tokio::test]
async fn a_fault_of_the_whole_array_fails_the_call() {
    let server = Server::start(&["--max-squares", "1000"]);
    let die = |die_sides| Some(proto::Rules { die_sides, ..Default::default() });
    for (bad, code, text) in [
        (BoardArray::default(), Code::Malformed, "no shape"),
        (array(grids(0, 3), 1, &[]), Code::Malformed, "0 rows and 3 columns"),
        (array(tracks(9, 0), 1, &[]), Code::Malformed, "9 squares and 0 jumps"),
        (array(grids(40, 30), 1, &[]), Code::TooLarge, "1200 squares; the limit is 1000"),
        (array(grids(1 << 16, 1 << 16), 1, &[]), Code::TooLarge, "4294967296 squares"),
        (array(grids(2, 2), 3, &[-1; 4]), Code::Malformed, "value_bytes is 3"),
        (
            array(grids(2, 2), 2, &[-1; 5]),
            Code::Malformed,
            "10 bytes are not a whole number of boards",
        ),
        (array(grids(1, 1), 1, &[-1; 100_001]), Code::TooLarge, "100001; the limit is 100000"),
        (BoardArray { rules: die(101), ..array(grids(1, 1), 1, &[]) }, Code::BadRules, "101 sides"),
    ] {
        let status = server.client().await.solve_array(bad).await.unwrap_err();
        assert!(
            status.code() == tonic::Code::InvalidArgument && status.message().contains(text),
            "{status}"
        );
        let detail = tonic_types::Status::decode(status.details()).unwrap().details.remove(0);
        assert_eq!(proto::BoardError::decode(&*detail.value).unwrap().code(), code);
    }
}

#[tokio::test]
async fn a_heavy_array_shares_the_workers_and_stops_on_a_cancel() {
    let server = Server::start(&["--workers", "1"]);
    let connection = Connection::open(server.address).await;
    let rules = Some(proto::Rules { die_sides: 1, ..Default::default() });
    let (mut sender, _receiver) = connection.call("SolveArray", &[]).await;
    sender
        .send(message(&BoardArray { rules, ..array(tracks(4_000_000, 1), 1, &[0; 200_000]) }))
        .await;
    sender.finish();
    server.wait_for_metric("ladders_boards_total", |boards| boards > 0.0).await;
    server.client().await.solve(track(100_000, &[])).await.unwrap();
    sender.cancel();
    server.wait_until_idle().await;
}
