//! Shutting down on a signal.

use std::io::{Read, Write};
use std::net::TcpStream;

use tonic::Code;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use crate::support::boards::{named, slow_search, track};
use crate::support::process::Server;
use crate::support::raw::{Connection, message};

#[tokio::test(flavor = "multi_thread")]
async fn accepted_boards_are_answered_and_the_stream_then_ends_unavailable() {
    // Under `nohup`, the server rightly ignores a hangup too.
    let hangup = std::process::Command::new("sh").args(["-c", "kill -HUP $$"]).status().unwrap();
    for signal in ["TERM", "INT"].into_iter().chain((!hangup.success()).then_some("HUP")) {
        let mut server = Server::start(&["--drain-timeout", "50s"]);
        let mut watch = HealthClient::new(server.channel().await)
            .watch(HealthCheckRequest::default())
            .await
            .unwrap()
            .into_inner();
        assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::Serving);
        let (mut sender, mut receiver) = Connection::open(server.address).await.stream().await;
        sender.send(message(&slow_search()).repeat(5)).await;
        receiver.solution().await;

        server.process.signal(signal);
        assert_eq!(watch.message().await.unwrap().unwrap().status(), ServingStatus::NotServing);
        drop(watch);
        assert_eq!(receiver.count().await, (4, Code::Unavailable));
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
    sender.send(message(&slow_search()).repeat(7000)).await;
    sender.finish();
    receiver.solution().await;
    receiver
}

#[tokio::test(flavor = "multi_thread")]
async fn work_that_outlasts_the_timeout_is_cut_short() {
    let mut server = Server::start(&["--drain-timeout", "4s", "--workers", "1"]);
    let _silent = TcpStream::connect(server.address).unwrap();
    let receiver = busy_stream(&server).await;
    server.process.signal("TERM");
    assert_eq!(receiver.count().await.1, Code::Unavailable);
    assert_eq!(server.process.exit_status().code(), Some(0));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_drain_starts_with_goaway_and_a_closed_listener_and_a_second_signal_ends_it() {
    let mut server = Server::start(&["--drain-timeout", "10m"]);
    let _receiver = busy_stream(&server).await;
    let mut idle = TcpStream::connect(server.address).unwrap();
    idle.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0").unwrap();
    let mut next_frame_type = || {
        let mut header = [0; 9];
        idle.read_exact(&mut header).unwrap();
        idle.read_exact(&mut vec![0; header[2].into()]).unwrap();
        header[3]
    };
    next_frame_type();
    assert!(server.get("/readyz").starts_with("HTTP/1.0 200"));

    server.process.signal("TERM");
    const GOAWAY: u8 = 7;
    assert!((0..4).any(|_| next_frame_type() == GOAWAY));
    assert!(TcpStream::connect(server.address).is_err());
    assert!(server.get("/readyz").starts_with("HTTP/1.0 503"));
    assert!(server.get("/healthz").starts_with("HTTP/1.0 200"));
    server.process.signal("INT");
    assert_eq!(server.process.exit_status().code(), Some(130));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn under_nohup_a_hangup_is_ignored() {
    let script = format!("trap '' HUP; exec '{}' serve", crate::support::process::BINARY);
    let server = Server::from_command(std::process::Command::new("sh").args(["-c", &script]));
    server.process.signal("HUP");
    tokio::time::sleep(std::time::Duration::from_millis(300)).await;
    assert!(server.client().await.solve(track(9, &[])).await.is_ok());
}
