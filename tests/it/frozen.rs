//! Replicas that stop answering without closing their connections.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use crate::support::process::{Process, Server, eventually, run};
use crate::support::relay::Relay;

const BOARD: &str = "{\"track\":{\"squares\":20}}\n";

/// `set_frozen` acts on the replica that `address` leads to.
fn a_run_goes_on_and_comes_back(sick: &Server, address: String, set_frozen: impl Fn(bool)) {
    let healthy = Server::start(&[]);
    let flags = ["solve", "--output=moves", "--server", &address, "--server", &healthy.url()];
    let mut solve = Process::ladders(&flags);
    let mut lines = BufReader::new(solve.0.stdout.take().unwrap()).lines();
    let mut round_trip = || {
        solve.0.stdin.as_mut().unwrap().write_all(BOARD.repeat(100).as_bytes()).unwrap();
        assert!(lines.by_ref().take(100).map(Result::unwrap).eq(["4"; 100]));
    };
    for is_first_time in [true, false] {
        let before = sick.metric("ladders_boards_total");
        eventually("the replica is used", || {
            round_trip();
            (sick.metric("ladders_boards_total") > before + 1000.0).then_some(())
        });
        if is_first_time {
            set_frozen(true);
            // If the frozen replica got even a tenth of these, they would outlast the test.
            (0..1000).for_each(|_| round_trip());
            set_frozen(false);
        }
    }
    drop(solve.0.stdin.take());
    assert_eq!((lines.count(), solve.exit_status().code()), (0, Some(0)));
}

#[test]
fn a_stopped_process_is_left_and_used_again() {
    let server = Server::start(&[]);
    a_run_goes_on_and_comes_back(&server, server.url(), |is_frozen| {
        server.process.signal(if is_frozen { "STOP" } else { "CONT" });
    });
}

#[test]
fn a_link_that_swallows_bytes_is_left_and_used_again() {
    let server = Server::start(&[]);
    let relay = Relay::new(server.address, Duration::ZERO);
    a_run_goes_on_and_comes_back(&server, relay.address.to_string(), |is_frozen| {
        relay.swallow(is_frozen);
    });
}

#[test]
fn it_gives_up_on_its_only_server() {
    let server = Server::start(&[]);
    server.process.signal("STOP");
    let output = run(&["solve", "--server", &server.url(), "--retry-for", "1s"], BOARD);
    assert!(output.code == 2 && output.stderr.contains("does not answer"), "{output:?}");
}

#[tokio::test]
async fn a_call_that_is_long_without_an_answer_is_not_taken_for_frozen() {
    use ladders::service::{Config, SolverService};
    use tower::ServiceExt;

    let incoming = tonic::transport::server::TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = incoming.local_addr().unwrap().to_string();
    let solver = SolverService::new(Config::default()).unwrap();
    let busy = tower::service_fn(move |request: http::Request<tonic::body::Body>| {
        let solver = solver.clone();
        async move {
            tokio::time::sleep(Duration::from_secs(10)).await;
            solver.oneshot(request).await
        }
    });
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(busy, incoming));
    let solve = move || run(&["solve", "--output=moves", "--server", &address], BOARD);
    let output = tokio::task::spawn_blocking(solve).await.unwrap();
    assert_eq!((output.code, &*output.stdout, &*output.stderr), (0, "4\n", ""));
}
