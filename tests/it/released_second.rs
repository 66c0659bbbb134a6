//! A program written against what the second release added. It is never changed.

use std::time::Duration;

use ladders::client::Client;
use ladders::proto::{self, board::Layout, board_array::Shape, solver_client::SolverClient};
use ladders::service::{Config, Error, SolverService};
use tokio_stream::StreamExt;
use tonic::transport::{Server, server::TcpIncoming};

use crate::support::process::run;

fn doubles(figure: f64) -> bytes::Bytes {
    figure.to_le_bytes().to_vec().into()
}

/// Every literal names all its fields, so a new field breaks this as it would break a user.
#[tokio::test]
async fn arrays_analyses_a_mounted_service_and_replicas() -> Result<(), Error> {
    let rules = Some(proto::Rules { die_sides: 1, ..Default::default() });
    let array = proto::BoardArray {
        shape: Some(Shape::Track(proto::TrackShape { squares: 3, jumps: 1 })),
        value_bytes: 1,
        values: vec![2, 3].into(),
        rules,
        include_mean: true,
    };
    let solved = proto::SolutionArray {
        moves: vec![1, 0, 0, 0].into(),
        mean_moves: doubles(1.0),
        standard_deviation: doubles(0.0),
        errors: vec![],
    };
    let _ = Shape::Grid(proto::GridShape { rows: 1, columns: 1 });
    let _ = proto::IndexedError { index: 0, error: None::<proto::BoardError> };
    assert_eq!(ladders::solve_array(&array).as_ref(), Ok(&solved));

    let jump = proto::Jump { source: 2, target: 3 };
    let layout = Some(Layout::Track(proto::Track { squares: 3, jumps: vec![jump] }));
    let board = proto::Board { layout, rules, ..Default::default() };
    let game = proto::Game {
        board: Some(board.clone()),
        dice: 1,
        side_weights: vec![1.0],
        highest_throws_again: false,
        players: 1,
    };
    let found: Result<proto::Analysis, ladders::BoardError> = ladders::analyze(&game);
    let analysis = proto::Analysis {
        id: String::new(),
        fewest_turns: 1,
        statistics: found.as_ref().unwrap().statistics,
        traps: vec![],
        finish_on_turn: vec![0.0, 1.0],
        turns_left: vec![2.0, 1.0, 1.0, 0.0],
        visits: vec![0.0, 0.0, 0.0, 1.0],
        jumps: vec![proto::JumpEffect {
            jump: Some(jump),
            mean_uses: 1.0,
            mean_turns_without: 2.0,
        }],
        race: Some(proto::Race { mean_rounds: 1.0, mean_turns: 1.0, win_probabilities: vec![1.0] }),
    };
    assert_eq!(found.as_ref(), Ok(&analysis));

    let solver = SolverService::new(Config::default())?;
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", incoming.local_addr().unwrap());
    let router = solver.configure(Server::builder()).add_service(solver.clone());
    tokio::spawn(router.serve_with_incoming(incoming));

    let mut generated = SolverClient::connect(url.clone()).await.unwrap();
    assert_eq!(generated.solve_array(array).await.unwrap().into_inner(), solved);
    assert_eq!(generated.analyze(game).await.unwrap().into_inner(), analysis);
    let client = Client::new(url.parse().unwrap()).with_replica(url.parse().unwrap());
    let mut solutions = client.solve_stream(tokio_stream::once(board.clone()));
    assert_eq!(solutions.next().await.unwrap().unwrap(), ladders::solve(&board));

    let page: String = solver.metrics();
    for sample in [
        r#"ladders_build_info{version=""#,
        r#"ladders_boards_total{outcome="solved"} 3"#,
        r#"ladders_calls_total{method="SolveArray",status="OK"} 1"#,
        r#"ladders_open_calls{method="Analyze"}"#,
        r#"ladders_bytes_in_flight{kind="requests"}"#,
        r#"ladders_bytes_in_flight{kind="answers"}"#,
        "ladders_wait_seconds_count",
        "ladders_solve_seconds_count",
    ] {
        assert!(page.contains(sample), "{sample}");
    }
    tokio::time::timeout(Duration::from_secs(60), solver.drain()).await.unwrap();
    Ok(())
}

#[test]
fn the_flags() {
    let reading = "squares shape ignore-unknown-fields";
    let game =
        "die-sides start-off-board overshoot chain-jumps dice side-weights highest-throws-again";
    for (command, flags) in [
        ("solve", reading.to_owned()),
        ("analyze", format!("{reading} {game} players output")),
        ("draw", format!("{reading} {game} no-route title visits")),
        ("check", "count seed size timeout".to_owned()),
        ("generate", "output".to_owned()),
    ] {
        let help = run(&[command, "--help"], "").stdout;
        for flag in flags.split(' ').map(|flag| format!("--{flag}")) {
            assert!(help.split_whitespace().any(|word| word == flag), "{command} {flag}");
        }
    }
    assert_eq!(run(&["completions", "bash"], "").code, 0);
}
