//! Shutting down on a signal.

use tonic::Code;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::support::boards::{named, track};
use crate::support::process::Server;
use crate::support::raw::{Connection, message};

#[tokio::test(flavor = "multi_thread")]
async fn accepted_boards_are_answered_and_the_stream_then_ends_unavailable() {
    for signal in ["TERM", "INT"] {
        let mut server = Server::start(&["--drain-timeout", "50s"]);
        let _silent = std::net::TcpStream::connect(server.address).unwrap();
        let mut watch = HealthClient::new(server.channel().await)
            .watch(HealthCheckRequest::default())
            .await
            .unwrap()
            .into_inner();
        assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
        let (mut sender, mut receiver) = Connection::open(server.address).await.stream().await;
        sender.send(message(&track(16_000_000, &[])).repeat(20)).await;
        receiver.solution().await;

        server.process.signal(signal);
        assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
        assert_eq!(receiver.count().await, (19, Code::Unavailable));
        assert_eq!(server.process.exit_status().code(), Some(0));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_that_is_still_sending_gets_an_unbroken_prefix_and_its_status() {
    let mut server = Server::start(&[]);
    let (mut sender, mut receiver) = Connection::open(server.address).await.stream().await;
    tokio::spawn(async move {
        for first in (0..50_000_000).step_by(1000) {
            let boards: Vec<_> =
                (first..first + 1000).flat_map(|id| message(&named(id, track(9, &[])))).collect();
            if !sender.send(boards).await {
                break;
            }
        }
    });
    assert_eq!(receiver.solution().await.id, "0");
    server.process.signal("TERM");
    let (solutions, status) = receiver.rest::<ladders::proto::Solution>().await;
    assert!(solutions.iter().zip(1..).all(|(solution, id)| solution.id.parse() == Ok(id)));
    assert_eq!(status.code(), Code::Unavailable, "{status}");
    assert_eq!(server.process.exit_status().code(), Some(0));
}

/// A stream with minutes of accepted work.
async fn busy_stream(server: &Server) -> crate::support::raw::Receiver {
    let (mut sender, mut receiver) = Connection::open(server.address).await.stream().await;
    sender.send(message(&track(16_000_000, &[])).repeat(10_000)).await;
    sender.finish();
    receiver.solution().await;
    receiver
}

#[tokio::test(flavor = "multi_thread")]
async fn work_that_outlasts_the_timeout_is_cut_short() {
    let mut server = Server::start(&["--drain-timeout", "3s"]);
    let receiver = busy_stream(&server).await;
    server.process.signal("TERM");
    assert_eq!(receiver.count().await.1, Code::Unavailable);
    assert_eq!(server.process.exit_status().code(), Some(0));
}

#[tokio::test(flavor = "multi_thread")]
async fn new_calls_are_refused_while_draining_and_a_second_signal_ends_it() {
    let mut server = Server::start(&["--drain-timeout", "10m"]);
    let _receiver = busy_stream(&server).await;
    server.process.signal("TERM");
    server.log_line("draining");
    assert_eq!(
        server.client().await.solve(track(9, &[])).await.unwrap_err().code(),
        Code::Unavailable
    );
    let request = HealthCheckRequest { service: "ladders.v1.Solver".into() };
    let health = HealthClient::new(server.channel().await).check(request).await.unwrap();
    assert_eq!(health.get_ref().status(), ServingStatus::NotServing);
    server.process.signal("INT");
    assert_eq!(server.process.exit_status().code(), Some(130));
}
