//! Clients that stall, flood, give up or vanish. The figures are in the soak benchmark.

use std::io::{Read, Write};
use std::net::TcpStream;

use bytes::Bytes;
use futures_util::future::join_all;
use ladders::proto::{BoardBatch, Solution};
use tonic::Code;

use crate::support::boards::{
    grid, moves, named, plain_moves, slow_search, slow_statistics, track, with_route,
};
use crate::support::crowds::batch_of;
use crate::support::process::{PATIENCE, Server};
use crate::support::raw::{Connection, Receiver, message};

#[tokio::test]
async fn a_client_may_write_100_000_boards_before_it_reads() {
    let server = Server::start(&[]);
    let (mut sender, receiver) = Connection::open(server.address).await.stream().await;
    let boards = message(&grid(&[-1; 100], 0)).repeat(100_000);
    assert!(tokio::time::timeout(PATIENCE, sender.send(boards)).await.unwrap());
    sender.finish();
    assert_eq!(receiver.count().await, (100_000, Code::Ok));
}

/// Go sends a frame for each message, which h2 by default takes for an attack once they wait.
#[tokio::test]
async fn stalled_streams_slow_their_intake_lose_nothing_and_starve_no_one() {
    let server = Server::start(&["--stream-window", "128KiB"]);
    let connection = Connection::open(server.address).await;
    let mut stalled = Vec::new();
    for (board, count) in [(track(9, &[]), 250_000), (named("x".repeat(1000), track(9, &[])), 5000)]
    {
        let ((mut sender, receiver), board) =
            (connection.stream().await, Bytes::from(message(&board)));
        let writer = tokio::spawn(async move {
            for _ in 0..count {
                assert!(sender.send(board.clone()).await);
            }
            sender.finish();
        });
        stalled.push((writer, receiver, count));
    }
    server.wait_until_stalled(2 << 20).await;
    assert!(server.metric("ladders_bytes_in_flight") < f64::from(4 << 20));
    let (solutions, _) = connection.exchange("Solve", &[], message(&grid(&[-1; 250_000], 0))).await;
    assert_eq!(moves(&solutions[0]), plain_moves(250_000));
    for (writer, receiver, count) in stalled {
        assert!(!writer.is_finished());
        assert_eq!(receiver.count().await, (count, Code::Ok));
    }
}

#[tokio::test]
async fn a_stream_that_never_reads_costs_one_long_route_however_much_memory_there_is() {
    let server = Server::start(&["--workers", "2", "--max-memory", "4GiB"]);
    let connection = Connection::open(server.address).await;
    let (mut sender, receiver) = connection.stream().await;
    sender.send(message(&with_route(track(1_000_000, &[]))).repeat(8)).await;
    sender.finish();
    server.wait_for_metric("ladders_boards_total", |boards| boards >= 1.0).await;
    server.wait_until_stalled(1_000_000).await;
    // Each route is 2 MB.
    let held = server.metric(r#"ladders_bytes_in_flight{kind="answers"}"#);
    assert!((1e6..3e6).contains(&held), "{held}");
    assert_eq!(receiver.count().await, (8, Code::Ok));
}

/// Each route is 400 kB, so a few fill the room for responses.
const LITTLE_ROOM: [&str; 4] = ["--max-bytes-in-flight", "3MiB", "--workers", "4"];

async fn ten_streams_of_eight_routes(connection: &Connection) -> Vec<Receiver> {
    let mut receivers = Vec::new();
    for _ in 0..10 {
        let (mut sender, receiver) = connection.stream().await;
        sender.send(message(&with_route(track(200_000, &[]))).repeat(8)).await;
        sender.finish();
        receivers.push(receiver);
    }
    receivers
}

#[tokio::test]
async fn unread_routes_hold_back_other_large_answers_but_not_small_calls() {
    let server = Server::start(&[&LITTLE_ROOM[..], &["--stall-timeout", "1h"]].concat());
    let connection = Connection::open(server.address).await;
    let _unread = ten_streams_of_eight_routes(&connection).await;
    let answers = r#"ladders_bytes_in_flight{kind="answers"}"#;
    server.wait_for_metric(answers, |held| held > 7e5).await;
    let (solutions, _) = Connection::open(server.address)
        .await
        .exchange("Solve", &[], message(&track(9, &[])))
        .await;
    assert_eq!(moves(&solutions[0]), 2);

    let boards = server.wait_until_stalled(700_000).await;
    assert!(boards <= 1.0 + 4.0 && server.metric(answers) < f64::from(2 << 20), "{boards}");
}

#[tokio::test]
async fn routes_that_wait_for_room_all_reach_clients_that_read() {
    let server = Server::start(&[&LITTLE_ROOM[..], &["--stall-timeout", "1h"]].concat());
    let connection = Connection::open(server.address).await;
    let receivers = ten_streams_of_eight_routes(&connection).await;
    assert_eq!(join_all(receivers.into_iter().map(Receiver::count)).await, [(8, Code::Ok); 10]);
    server.wait_until_idle().await;
}

#[tokio::test]
async fn large_messages_that_together_exceed_their_room_all_get_through() {
    let server = Server::start(&["--max-bytes-in-flight", "2MiB"]);
    let connection = Connection::open(server.address).await;
    let board = Bytes::from(message(&grid(&vec![-1; 1500 * 1500], 0)));
    let calls = (0..12).map(|index| {
        connection.exchange::<Solution>(["Solve", "SolveStream"][index % 2], &[], board.clone())
    });
    for (solutions, _) in join_all(calls).await {
        assert_eq!(moves(&solutions[0]), plain_moves(1500 * 1500));
    }
}

#[tokio::test]
async fn a_stalled_upload_cannot_keep_other_large_messages_out() {
    let server = Server::start(&["--max-bytes-in-flight", "1MiB", "--stall-timeout", "2s"]);
    let connection = Connection::open(server.address).await;
    let board = message(&grid(&vec![-1; 1500 * 1500], 0));
    let (mut sender, stalled) = connection.stream().await;
    assert!(sender.send(board[..1 << 20].to_vec()).await);
    assert_eq!(connection.exchange::<Solution>("Solve", &[], board).await.0.len(), 1);
    assert_eq!(stalled.count().await, (0, Code::Unavailable));
}

/// Minutes of work, so a server that made others wait for it, or failed to stop, would time out.
fn endless_batch() -> Vec<u8> {
    message(&BoardBatch { boards: vec![slow_search(); 100_000] })
}

#[tokio::test]
async fn other_calls_are_served_beside_a_heavy_batch() {
    let server = Server::start(&["--workers", "1"]);
    let (mut sender, _receiver) =
        Connection::open(server.address).await.call("SolveBatch", &[]).await;
    sender.send(endless_batch()).await;
    sender.finish();
    server.wait_for_metric("ladders_boards_total", |boards| boards > 0.0).await;
    let mut client = server.client().await;
    for squares in [9, 100_000, 16_000_000] {
        assert_eq!(
            moves(client.solve(track(squares, &[])).await.unwrap().get_ref()),
            plain_moves(squares)
        );
    }
    assert_eq!(server.metric(r#"ladders_open_calls{method="SolveBatch"}"#), 1.0);
}

#[tokio::test]
async fn a_cancel_or_a_deadline_stops_the_work_and_frees_what_it_held() {
    let server = Server::start(&[]);
    let connection = Connection::open(server.address).await;
    let heavy_stream = message(&slow_search()).repeat(5000);
    for (method, body) in [
        ("SolveBatch", endless_batch()),
        ("SolveStream", heavy_stream),
        ("SolveBatch", message(&batch_of(slow_statistics()))),
    ] {
        let (_, status) =
            connection.exchange::<()>(method, &[("grpc-timeout", "300m")], body.clone()).await;
        assert_eq!(status.code(), Code::DeadlineExceeded);
        server.wait_until_idle().await;

        let (mut sender, _receiver) = connection.call(method, &[]).await;
        sender.send(body).await;
        sender.finish();
        let before = server.metric("ladders_boards_total");
        server.wait_for_metric("ladders_boards_total", |boards| boards > before).await;
        sender.cancel();
        server.wait_until_idle().await;
    }
    assert_eq!(
        server.metric(r#"ladders_calls_total{method="SolveBatch",status="CANCELLED"}"#),
        2.0
    );
}

#[tokio::test]
async fn silent_peers_are_dropped_and_idle_ones_kept() {
    let server = Server::start(&["--keepalive", "2s"]);
    let (mut sender, mut receiver) = Connection::open(server.address).await.stream().await;
    let preface_and_settings = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
    let peers = [&b""[..], b"PRI", preface_and_settings].map(|greeting| {
        let mut socket = TcpStream::connect(server.address).unwrap();
        socket.write_all(greeting).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        tokio::task::spawn_blocking(move || socket.read_to_end(&mut Vec::new()))
    });
    for closed in join_all(peers).await {
        closed.unwrap().unwrap();
    }
    sender.send(message(&track(9, &[]))).await;
    assert_eq!(moves(&receiver.solution().await), 2);
}
