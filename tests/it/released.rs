//! A program written against the first release. It is added to, and never changed.

use std::time::Duration;

use ladders::proto::{self, board::Layout, board_error::Code, rules, solution::Outcome};
use ladders::server::{Config, Server};
use ladders::{
    Board, BoardError, ErrorKind, Move, Overshoot, Rules, Solver, Statistics, client::Client,
};
use tokio_stream::StreamExt;

use crate::support::process::run;

fn is_shareable<T: Send + Sync + std::fmt::Debug>() {}
fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
fn is_copy<T: Copy + PartialEq>() {}

#[test]
fn the_core() -> Result<(), BoardError> {
    let _ = [
        is_shareable::<Board>,
        is_shareable::<Solver>,
        is_shareable::<Client>,
        is_shareable::<Server>,
        is_shareable::<Config>,
    ];
    let _ = [is_error::<BoardError>, is_error::<ladders::server::Error>];
    let _ = [
        is_copy::<Rules>,
        is_copy::<Move>,
        is_copy::<Statistics>,
        is_copy::<ErrorKind>,
        is_copy::<proto::Rules>,
        is_copy::<proto::Statistics>,
    ];
    let mut rules = Rules::default();
    (rules.die_sides, rules.start_off_board, rules.overshoot, rules.chain_jumps) =
        (6, false, Overshoot::Stay, false);
    for board in [
        Board::from_grid(&[-1, -1, -1, 3], 0, rules)?,
        Board::from_matrix(&[[-1, -1], [-1, 3]], rules)?,
        Board::from_track(4, [(2, 3)], rules)?,
    ] {
        assert_eq!(
            (board.squares(), board.rules(), Vec::from_iter(board.jumps())),
            (4, rules, vec![(2, 3)])
        );
        for mut solver in [Solver::new(), Solver::portable(), Solver::default()] {
            let Move { roll, landed_on, ended_on, .. } = solver.route(&board).unwrap()[0];
            assert_eq!(
                (solver.fewest_moves(&board), roll, landed_on, ended_on),
                (Some(1), 3, 4, 4)
            );
        }
        let Statistics {
            finish_probability,
            trap_squares,
            mean_moves,
            standard_deviation,
            median_moves,
            p90_moves,
            first_player_win_probability,
            ..
        } = Statistics::of(&board)?;
        assert_eq!(
            (finish_probability, trap_squares, median_moves, p90_moves),
            (1.0, 0, Some(4), Some(13))
        );
        assert!(mean_moves > standard_deviation && first_player_win_probability > Some(0.5));
    }
    let _ = (
        Overshoot::Win,
        Overshoot::Bounce,
        ErrorKind::BadJump,
        ErrorKind::BadRules,
        ErrorKind::TooLarge,
    );
    assert_eq!(Board::try_from(&proto::Board::default()).unwrap_err().kind(), ErrorKind::Malformed);
    Ok(())
}

/// Every literal names all its fields, so a new field breaks this as it would break a user.
#[tokio::test]
async fn the_messages_the_server_and_the_clients() {
    let rules = Some(proto::Rules {
        die_sides: 1,
        start_off_board: false,
        overshoot: rules::Overshoot::Win.into(),
        chain_jumps: false,
    });
    let track = proto::Track { squares: 4, jumps: vec![proto::Jump { source: 2, target: 4 }] };
    let board = proto::Board {
        id: "a".into(),
        layout: Some(Layout::Track(track)),
        rules,
        include_route: true,
        include_statistics: true,
    };
    let statistics = Some(proto::Statistics {
        finish_probability: 1.0,
        trap_squares: 0,
        mean_moves: Some(1.0),
        standard_deviation: Some(0.0),
        median_moves: Some(1),
        p90_moves: Some(1),
        first_player_win_probability: Some(1.0),
    });
    let route = vec![proto::Move { roll: 1, landed_on: 2, ended_on: 4 }];
    let solution =
        proto::Solution { id: "a".into(), outcome: Some(Outcome::Moves(1)), route, statistics };
    let _ = (
        Layout::Grid(proto::Grid { cells: vec![], columns: 0 }),
        Layout::Matrix(prost_types::ListValue::default()),
    );
    let _ =
        Outcome::Error(proto::BoardError { code: Code::TooLarge.into(), message: String::new() });
    assert_eq!(ladders::solve(&board), solution);

    let mut config = Config::default();
    (config.workers, config.portable, config.tls) =
        (1.try_into().unwrap(), true, None::<tonic::transport::ServerTlsConfig>);
    (config.max_message_size, config.max_bytes_in_flight) = (1_usize << 20, 1_usize << 24);
    (config.max_squares, config.max_calls, config.max_connections, config.stream_window) =
        (99_u32, 9_u32, 9_u32, 1_u32 << 20);
    (config.keepalive, config.drain_timeout) = (Duration::from_secs(9), Duration::from_secs(9));
    let bind = async || tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let listener = bind().await;
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        Server::new(config)
            .unwrap()
            .with_metrics(bind().await)
            .serve(listener, tokio::time::sleep(Duration::from_secs(60))),
    );

    let mut generated = proto::solver_client::SolverClient::connect(url.clone()).await.unwrap();
    assert_eq!(generated.solve(board.clone()).await.unwrap().into_inner(), solution);
    let batch =
        generated.solve_batch(proto::BoardBatch { boards: vec![board.clone()] }).await.unwrap();
    assert_eq!(batch.into_inner(), proto::SolutionBatch { solutions: vec![solution.clone()] });
    let client = Client::new(url.parse().unwrap()).retry_for(Duration::from_secs(1));
    assert_eq!(
        client.solve_stream(tokio_stream::once(board)).next().await.unwrap().unwrap(),
        solution
    );
}

#[test]
fn the_flags() {
    let rules = "die-sides start-off-board overshoot chain-jumps";
    for (command, flags) in [
        (
            "serve",
            "listen workers portable metrics-listen log-format log-level max-message-size max-squares max-calls",
        ),
        (
            "serve",
            "max-connections max-bytes-in-flight stream-window keepalive drain-timeout tls-cert tls-key tls-client-ca",
        ),
        ("solve", "output workers route statistics server retry-for tls-ca tls-cert tls-key"),
        ("solve", rules),
        ("generate", "count size seed style density longest-jump"),
        ("draw", "output"),
        ("draw", rules),
    ] {
        let help = run(&[command, "--help"], "").stdout;
        for flag in flags.split(' ') {
            assert!(
                help.split_whitespace().any(|word| word == format!("--{flag}")),
                "{command} --{flag}"
            );
        }
    }
}
