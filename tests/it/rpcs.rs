//! What the three RPCs answer.

use ladders::proto::{
    self, Board, BoardBatch, Rules, Solution, SolutionBatch, board::Layout, board_error::Code,
};
use prost::Message;
use prost_types::{ListValue, Value};
use tokio_stream::StreamExt;

use crate::support::boards::{
    board, error, grid, matrix, moves, named, plain_moves, track, with_route,
};
use crate::support::raw::{Connection, field, frame, message};
use crate::support::{oracle::Game, process::Server};

/// The answers by stream, having checked that a batch and the library give the same.
async fn solve_all(server: &Server, boards: Vec<Board>) -> Vec<Solution> {
    let mut client = server.client().await;
    let stream =
        client.solve_stream(tokio_stream::iter(boards.clone())).await.unwrap().into_inner();
    let streamed: Vec<_> = stream.map(Result::unwrap).collect().await;
    assert_eq!(streamed, Vec::from_iter(boards.iter().map(ladders::solve)));
    assert_eq!(
        streamed,
        client.solve_batch(BoardBatch { boards }).await.unwrap().into_inner().solutions
    );
    streamed
}

#[tokio::test]
async fn every_layout_gets_the_oracles_answer_in_order() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut boards, mut expected) = (Vec::new(), Vec::new());
    for index in 0..3000 {
        // Now and then a heavy board, which later ones could overtake.
        let (rows, columns) =
            if index % 500 == 0 { (600, 500) } else { (rng.i32(1..24), rng.i32(1..24)) };
        let cell = |_| if rng.u8(..8) == 0 { rng.i32(1..=rows * columns) } else { -1 };
        let cells: Vec<_> = (0..rows * columns).map(cell).collect();
        let game = Game::from_cells(&cells, columns as usize);
        boards.push(named(
            index,
            match index % 7 {
                6 if rows < 600 => matrix(cells.chunks(columns as usize).map(<[i32]>::to_vec)),
                4 | 5 => track(game.last(), &game.jumps()),
                _ => grid(&cells, if rows == columns { 0 } else { columns as u32 }),
            },
        ));
        expected.push((index.to_string(), game.moves()));
    }
    let mut servers =
        vec![Server::start(&["--workers", "4"]), Server::start(&["--workers", "1", "--portable"])];
    // A lone call on a single core is solved without the workers.
    servers.extend(cfg!(target_os = "linux").then(Server::on_one_core));
    for server in servers {
        let solutions = solve_all(&server, boards.clone()).await;
        assert_eq!(
            Vec::from_iter(solutions.iter().map(|solution| (solution.id.clone(), moves(solution)))),
            expected
        );
    }
}

fn bad_boards() -> Vec<(Board, Code, &'static str)> {
    let mut cells = [-1; 36];
    cells[10] = 0;
    let ruled = |rules, board| Board { rules: Some(rules), ..board };
    let (default, nine) = (Rules::default(), || track(9, &[]));
    vec![
        (
            grid(&cells, 0),
            Code::BadJump,
            "row 2, column 5: 0 is not a square; use -1 for a plain cell, or 1 to 36",
        ),
        (matrix([[-1, 5], [-1, -1]]), Code::BadJump, "row 1, column 2: 5 is not a square"),
        (matrix([[-1.0, 1e30]]), Code::BadJump, "is not a square"),
        (
            track(9, &[(2, 3), (10, 3)]),
            Code::BadJump,
            "jump 2: its source 10 is not a square; use 1 to 9",
        ),
        (track(9, &[(2, 0)]), Code::BadJump, "jump 1: its target 0 is not a square"),
        (
            track(9, &[(2, 2), (5, 6), (2, 3)]),
            Code::BadJump,
            "jump 3: square 2 leads to both 2 and 3",
        ),
        (
            ruled(Rules { chain_jumps: true, ..default }, track(9, &[(2, 3), (3, 2)])),
            Code::BadJump,
            "form a cycle",
        ),
        (Board::default(), Code::Malformed, "no layout"),
        (grid(&[], 0), Code::Malformed, "no squares"),
        (track(0, &[]), Code::Malformed, "no squares"),
        (matrix([[0; 0]; 2]), Code::Malformed, "no squares"),
        (grid(&[-1; 5], 0), Code::Malformed, "5 cells do not make a square grid"),
        (grid(&[-1; 5], 2), Code::Malformed, "5 cells do not fill rows of 2 columns"),
        (matrix([vec![-1, -1], vec![-1]]), Code::Malformed, "row 2 has 1 cells but row 1 has 2"),
        (matrix([[-1.0, 1.5]]), Code::Malformed, "row 1, column 2: 1.5 is not a whole number"),
        (matrix([[f64::NAN]]), Code::Malformed, "NaN is not a whole number"),
        (matrix([["1"]]), Code::Malformed, "a string is not a whole number"),
        (
            board(Layout::Matrix(ListValue { values: vec![Value::from(1)] })),
            Code::Malformed,
            "row 1 is a number",
        ),
        (
            ruled(Rules { die_sides: 101, ..default }, nine()),
            Code::BadRules,
            "101 sides; use 1 to 100",
        ),
        (
            ruled(Rules { overshoot: 9, ..default }, nine()),
            Code::BadRules,
            "overshoot 9 is not known",
        ),
        (
            ruled(Rules { overshoot: 3, die_sides: 10, ..default }, nine()),
            Code::BadRules,
            "use at most 9 sides",
        ),
        (track(16_777_217, &[]), Code::TooLarge, "16777217 squares; the limit is 16777216"),
        (track(u32::MAX, &[]), Code::TooLarge, "4294967295 squares"),
        (with_route(track(16_000_000, &[])), Code::TooLarge, "the route of 2666667 moves"),
        (
            Board { include_statistics: true, ..track(20_001, &[]) },
            Code::TooLarge,
            "for statistics",
        ),
    ]
}

#[tokio::test]
async fn a_bad_board_gets_an_error_in_its_place() {
    let server = Server::start(&[]);
    let mut client = server.client().await;
    let boards = bad_boards().into_iter().flat_map(|(bad, ..)| [named("bad", bad), track(9, &[])]);
    let solutions = solve_all(&server, boards.collect()).await;
    for (pair, (bad, code, text)) in solutions.chunks(2).zip(bad_boards()) {
        let (found, message) = error(&pair[0]);
        assert!(found == code && message.contains(text), "{found:?}: {message}");
        assert_eq!((&*pair[0].id, moves(&pair[1])), ("bad", 2));

        let status = client.solve(named("bad", bad)).await.unwrap_err();
        assert_eq!((status.code(), status.message()), (tonic::Code::InvalidArgument, message));
        let detail = tonic_types::Status::decode(status.details()).unwrap().details.remove(0);
        assert_eq!(detail.type_url, "type.googleapis.com/ladders.v1.BoardError");
        assert_eq!(proto::BoardError::decode(&*detail.value).unwrap().code(), code);
    }
}

#[tokio::test]
async fn bytes_that_are_not_a_board_are_malformed_and_the_rest_goes_on() {
    let server = Server::start(&[]);
    let connection = Connection::open(server.address).await;
    let payloads = [
        track(9, &[]).encode_to_vec(),
        vec![0xff; 3],
        field(1, b"\xff"),
        track(20, &[]).encode_to_vec(),
    ];
    let stream: Vec<_> = payloads.iter().flat_map(|payload| frame(0, payload)).collect();
    let (streamed, status) = connection.exchange::<Solution>("SolveStream", &[], stream).await;
    assert_eq!(status.code(), tonic::Code::Ok);
    assert_eq!([moves(&streamed[0]), moves(&streamed[3])], [2, 4]);
    assert_eq!([error(&streamed[1]).0, error(&streamed[2]).0], [Code::Malformed; 2]);

    let batch: Vec<_> = payloads
        .iter()
        .flat_map(|payload| [field(1, payload), field(7, b"unknown")].concat())
        .collect();
    let (replies, _) =
        connection.exchange::<SolutionBatch>("SolveBatch", &[], frame(0, &batch)).await;
    assert_eq!(replies[0].solutions, streamed);
    for broken in [&[0x0a, 0x05, 0x00][..], &[0x08, 0x01]] {
        let (_, status) =
            connection.exchange::<SolutionBatch>("SolveBatch", &[], frame(0, broken)).await;
        assert_eq!(status.code(), tonic::Code::InvalidArgument);
    }
}

#[tokio::test]
async fn routes_rules_and_statistics_cross_the_wire() {
    let server = Server::start(&[]);
    let rules = Rules { die_sides: 4, start_off_board: true, overshoot: 2, chain_jumps: true };
    let full = Board {
        rules: Some(rules),
        include_statistics: true,
        ..with_route(track(12, &[(1, 6), (6, 10)]))
    };
    let solutions = solve_all(&server, vec![full.clone(), with_route(track(5, &[(5, 1)]))]).await;
    assert_eq!(server.client().await.solve(full).await.unwrap().into_inner(), solutions[0]);
    let route = [(1, 1, 10), (4, 12, 12)].map(|(roll, landed_on, ended_on)| proto::Move {
        roll,
        landed_on,
        ended_on,
    });
    assert_eq!(solutions[0].route, route);
    assert_eq!(solutions[0].statistics.unwrap().median_moves, Some(4));
    assert_eq!((moves(&solutions[1]), solutions[1].route.len()), (-1, 0));
}

#[tokio::test]
async fn messages_may_be_cut_into_frames_anywhere() {
    let server = Server::start(&[]);
    let (mut sender, receiver) = Connection::open(server.address).await.stream().await;
    let sides = [3, 1, 40, 700, 2, 400, 5];
    let bytes: Vec<_> =
        sides.iter().flat_map(|side| message(&grid(&vec![-1; side * side], 0))).collect();
    let (mut rng, mut rest) = (fastrand::Rng::with_seed(1), &bytes[..]);
    while !rest.is_empty() {
        let length = if rest.len() < 40 || rest.len() > bytes.len() - 40 {
            1
        } else {
            rng.usize(1..9000).min(rest.len() - 39)
        };
        sender.send(rest.split_off(..length).unwrap().to_vec()).await;
        tokio::task::yield_now().await;
    }
    sender.finish();
    let (solutions, status) = receiver.rest().await;
    assert_eq!(
        Vec::from_iter(solutions.iter().map(moves)),
        sides.map(|side| plain_moves((side * side) as u32))
    );
    assert_eq!(status.code(), tonic::Code::Ok);
}
