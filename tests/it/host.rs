//! The limits that the operating system sets. `.ci/outside` checks those of cgroups.

use std::net::TcpStream;
use std::process::Command;

use tonic::Code;

use crate::support::boards::{track, with_route};
use crate::support::process::{BINARY, Server};
use crate::support::raw::{Connection, message};

fn under_ulimit(limit: &str, flags: &[&str]) -> Server {
    let script = format!("ulimit {limit}; exec '{BINARY}' serve \"$@\"");
    Server::from_command(Command::new("sh").args(["-c", &script, "sh"]).args(flags))
}

#[tokio::test]
async fn a_soft_limit_on_descriptors_is_raised() {
    let server = under_ulimit("-S -n 64", &[]);
    let _crowd = Vec::from_iter((0..100).map(|_| TcpStream::connect(server.address).unwrap()));
    server.wait_for_metric("ladders_open_connections", |open| open == 100.0).await;
}

#[tokio::test]
async fn under_a_hard_limit_probes_and_secrets_keep_their_descriptors() {
    let tokens = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&tokens, "old").unwrap();
    let server = under_ulimit("-n 64", &["--token-file", tokens.path().to_str().unwrap()]);
    let early = Connection::open(server.address).await;
    let solve = async |connection: &Connection, token| {
        connection
            .exchange::<()>("Solve", &[("authorization", token)], message(&track(9, &[])))
            .await
            .1
            .code()
    };
    assert_eq!(solve(&early, "Bearer old").await, Code::Ok);
    let crowd = Vec::from_iter((0..100).map(|_| TcpStream::connect(server.address).unwrap()));
    server.wait_for_metric("ladders_open_connections", |open| open > 30.0).await;

    std::fs::write(&tokens, "new").unwrap();
    server.log_line("reloaded");
    assert_eq!(solve(&early, "Bearer old").await, Code::Unauthenticated);
    assert!(server.get("/healthz").starts_with("HTTP/1.0 200"));
    assert!(server.metric("ladders_resident_memory_bytes") > 1e6);
    drop(crowd);
    assert_eq!(solve(&Connection::open(server.address).await, "Bearer new").await, Code::Ok);
}

/// The client's window is wide, but it stops reading its socket.
#[tokio::test]
async fn little_waits_in_the_socket_of_a_client_that_does_not_read() {
    let server = Server::start(&[]);
    let connection = Connection::with_window(server.address, 64 << 20).await;
    let (mut sender, mut receiver) = connection.stream().await;
    receiver.begin().await.unwrap();
    sender.send(message(&with_route(track(1_000_000, &[]))).repeat(20)).await;
    tokio::task::yield_now().await;
    server.wait_for_metric("ladders_boards_total", |boards| boards > 0.0).await;
    // This blocks the only thread that could read.
    std::thread::sleep(std::time::Duration::from_secs(1));
    let unsent = server.unsent_socket_bytes();
    assert!((1..512 << 10).contains(&unsent), "{unsent}");
}
