//! Replicas that stop answering without closing their connections. The client's clock is pushed
//! forward, so that its timeouts pass quickly.

use std::time::Duration;

use futures_util::StreamExt;
use ladders::client::Client;
use ladders::service::{Config, SolverService};
use tokio::time::{Instant, sleep};
use tokio_stream::wrappers::ReceiverStream;
use tower::ServiceExt;

use crate::support::boards::{moves, track};
use crate::support::process::Server;
use crate::support::relay::Relay;

/// Runs `work` while a second passes every few hundredths of a real one.
async fn hurried<T>(work: impl Future<Output = T>) -> T {
    let hurry = async {
        loop {
            sleep(Duration::from_millis(40)).await;
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(1)).await;
            tokio::time::resume();
        }
    };
    tokio::select! {
        output = work => output,
        () = hurry => unreachable!(),
    }
}

/// `set_frozen` acts on the replica that `url` leads to.
async fn a_run_goes_on_and_comes_back(sick: &Server, url: String, set_frozen: impl Fn(bool)) {
    let healthy = Server::start(&[]);
    let client = Client::new(url.parse().unwrap()).with_replica(healthy.url().parse().unwrap());
    let (boards, to_solve) = tokio::sync::mpsc::channel(1);
    let mut solutions =
        client.retry_for(Duration::from_hours(1)).solve_stream(ReceiverStream::new(to_solve));
    let mut round_trip = async || {
        boards.send(track(20, &[])).await.unwrap();
        assert_eq!(moves(&solutions.next().await.unwrap().unwrap()), 4);
    };
    while sick.metric("ladders_boards_total") == 0.0 {
        round_trip().await;
    }
    set_frozen(true);
    // One of two calls goes to the frozen replica. If later ones did, they would outlast the test.
    hurried(async { [round_trip().await, round_trip().await] }).await;
    for _ in 0..200 {
        round_trip().await;
    }
    set_frozen(false);
    let before = sick.metric("ladders_boards_total");
    let until_used = async {
        while sick.metric("ladders_boards_total") < before + 10.0 {
            round_trip().await;
        }
    };
    hurried(until_used).await;
}

#[tokio::test]
async fn a_stopped_process_is_left_and_used_again() {
    let server = Server::start(&[]);
    let signal = |is_frozen| server.process.signal(if is_frozen { "STOP" } else { "CONT" });
    a_run_goes_on_and_comes_back(&server, server.url(), signal).await;
}

#[tokio::test]
async fn a_link_that_swallows_bytes_is_left_and_used_again() {
    let server = Server::start(&[]);
    let relay = Relay::new(server.address, Duration::ZERO);
    let url = format!("http://{}", relay.address);
    a_run_goes_on_and_comes_back(&server, url, |is_frozen| relay.swallow(is_frozen)).await;
}

#[tokio::test]
async fn it_gives_up_on_its_only_server() {
    let server = Server::start(&[]);
    server.process.signal("STOP");
    let mut solutions =
        Client::new(server.url().parse().unwrap()).solve_stream(tokio_stream::once(track(20, &[])));
    let status = hurried(solutions.next()).await.unwrap().unwrap_err();
    assert!(status.message().contains("does not answer"), "{status}");
}

#[tokio::test]
async fn a_call_that_is_long_without_an_answer_is_not_taken_for_frozen() {
    let incoming = tonic::transport::server::TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let client = Client::new(format!("http://{}", incoming.local_addr().unwrap()).parse().unwrap());
    let solver = SolverService::new(Config::default()).unwrap();
    let busy = tower::service_fn(move |request: http::Request<tonic::body::Body>| {
        let solver = solver.clone();
        async move {
            if request.uri().path().ends_with("SolveStream") {
                sleep(Duration::from_secs(45)).await;
            }
            solver.oneshot(request).await
        }
    });
    tokio::spawn(tonic::transport::Server::builder().serve_with_incoming(busy, incoming));
    let (began, mut solutions) = (
        Instant::now(),
        client.retry_for(Duration::ZERO).solve_stream(tokio_stream::once(track(20, &[]))),
    );
    assert_eq!(moves(&hurried(solutions.next()).await.unwrap().unwrap()), 4);
    assert!(began.elapsed() >= Duration::from_secs(45));
}
