//! Each limit, at its edge and past it.

use std::time::Duration;

use ladders::proto::{BoardBatch, Solution, SolutionBatch, board_error};
use prost::Message;
use tokio::time::timeout;
use tonic::{Code, Status};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::support::boards::{error, grid, matrix, moves, named, plain_moves, track, with_route};
use crate::support::process::Server;
use crate::support::raw::{Connection, compress, field, frame, message, overrunning_matrix};

#[track_caller]
fn assert_refused(status: &Status, code: Code, text: &str) {
    assert!(status.code() == code && status.message().contains(text), "{status}");
}

#[tokio::test]
async fn message_size_before_and_after_decompression() {
    let server = Server::start(&["--max-message-size", "1000"]);
    let connection = Connection::open(server.address).await;
    let [fits, over] = [991, 992].map(|cells| grid(&vec![-1; cells], cells as u32).encode_to_vec());
    assert_eq!(fits.len(), 1000);
    let headers = [("grpc-encoding", "zstd")];
    for (over, text) in [
        (frame(0, &over), "is 1001 bytes; the limit is 1000"),
        (compress("zstd", &over), "more than 1000"),
    ] {
        let stream =
            [frame(0, &fits), compress("zstd", &fits), over.clone(), frame(0, &fits)].concat();
        let (solutions, status) =
            connection.exchange::<Solution>("SolveStream", &headers, stream).await;
        assert_eq!(solutions.len(), 2);
        assert_refused(&status, Code::ResourceExhausted, "board 3 of the stream: ");
        assert_eq!(status.metadata().get("ladders-board-position").unwrap(), "3");
        assert_refused(&status, Code::ResourceExhausted, text);
        for method in ["Solve", "SolveBatch"] {
            assert_refused(
                &connection.exchange::<()>(method, &headers, over.clone()).await.1,
                Code::ResourceExhausted,
                text,
            );
        }
    }
}

#[tokio::test]
async fn a_message_is_refused_on_its_header_alone() {
    let server = Server::start(&[]);
    let (mut sender, receiver) = Connection::open(server.address).await.stream().await;
    sender.send(vec![0, 1, 0, 0, 1]).await;
    assert_refused(
        &receiver.rest::<()>().await.1,
        Code::ResourceExhausted,
        "16777217 bytes; the limit is 16777216",
    );
}

#[tokio::test]
async fn squares_and_ids() {
    let server = Server::start(&["--max-squares", "100"]);
    let mut boards = vec![
        track(101, &[]),
        grid(&[-1; 121], 0),
        matrix([[-1; 101]]),
        named("x".repeat(1025), track(9, &[])),
    ];
    boards.push(named("x".repeat(1024), grid(&[100; 100], 0)));
    let solutions = server
        .client()
        .await
        .solve_batch(BoardBatch { boards })
        .await
        .unwrap()
        .into_inner()
        .solutions;
    let texts = [
        "101 squares; the limit is 100",
        "121 squares",
        "101 squares",
        "is 1025; the limit is 1024",
    ];
    for (solution, text) in solutions.iter().zip(texts) {
        let (code, message) = error(solution);
        assert!(
            code == board_error::Code::TooLarge && message.contains(text) && solution.id.is_empty(),
            "{solution:?}"
        );
    }
    assert_eq!((moves(&solutions[4]), solutions[4].id.len()), (1, 1024));
}

#[tokio::test]
async fn boards_in_a_batch() {
    let server = Server::start(&[]);
    let connection = Connection::open(server.address).await;
    let batch = |boards| frame(0, &field(1, b"").repeat(boards));
    assert_eq!(
        connection.exchange::<SolutionBatch>("SolveBatch", &[], batch(100_000)).await.0[0]
            .solutions
            .len(),
        100_000
    );
    for boards in [100_001, 8 << 20] {
        let (_, status) = connection.exchange::<()>("SolveBatch", &[], batch(boards)).await;
        assert_refused(
            &status,
            Code::InvalidArgument,
            &format!("{boards} boards; the limit is 100000"),
        );
    }
}

#[tokio::test]
async fn large_matrices_are_refused_unexpanded_unless_they_hold_numbers() {
    let server = Server::start(&[]);
    let connection = Connection::open(server.address).await;
    let row = |cells: &[u8]| field(1, &field(6, cells));
    for (rows, text) in [
        (field(1, b"").repeat(8_000_000), "row 1 is an empty value"),
        (row(b"").repeat(100_000), "row 1 is empty"),
        (row(&field(1, b"").repeat(8_000_000)), "row 1, column 1: an empty value"),
        (row(&field(1, &field(5, &field(1, b""))).repeat(100_000)), "row 1, column 1: an object"),
    ] {
        let board = frame(0, &[field(1, b"id"), field(4, &rows)].concat());
        let solution: Solution = connection.exchange("SolveStream", &[], board).await.0.remove(0);
        assert!(error(&solution).1.starts_with(text) && solution.id == "id", "{solution:?}");
    }
    let (solutions, _) =
        connection.exchange("Solve", &[], message(&matrix([[-1; 200]; 200]))).await;
    assert_eq!(moves(&solutions[0]), plain_moves(40_000));
}

#[tokio::test]
async fn a_matrix_whose_inner_length_overruns_its_outer_one_is_refused_unexpanded() {
    let server = Server::start(&[]);
    let connection = Connection::open(server.address).await;
    let (_, status) = connection.exchange::<()>("Solve", &[], overrunning_matrix()).await;
    assert_refused(&status, Code::InvalidArgument, "a field is longer than its message");
}

#[tokio::test]
async fn one_solution_fits_a_default_client() {
    let server = Server::start(&[]);
    let mut client = server.client().await;
    // A move takes 12 bytes on most of these squares, so the first route is just under 4 MiB.
    let batch = BoardBatch { boards: vec![with_route(track(2_099_000, &[]))] };
    let solution = client.solve_batch(batch).await.unwrap().into_inner().solutions.remove(0);
    assert!(
        solution.encoded_len() > (4 << 20) - 4000
            && solution.route.len() == moves(&solution) as usize
    );
    let status = client.solve(with_route(track(2_101_000, &[]))).await.unwrap_err();
    assert_refused(&status, Code::InvalidArgument, "the limit for a solution is 4194288");
}

#[tokio::test]
async fn a_batchs_response() {
    let batch = BoardBatch { boards: vec![with_route(track(2_000_000, &[])); 20] };
    for (flags, text) in [
        (&[][..], "the limit is 67108864, so send smaller batches"),
        (&["--max-bytes-in-flight", "10MiB"], "the limit is 5242880, so send smaller batches"),
    ] {
        let server = Server::start(flags);
        assert_refused(
            &server.client().await.solve_batch(batch.clone()).await.unwrap_err(),
            Code::ResourceExhausted,
            text,
        );
        server.wait_until_idle().await;
    }
}

#[tokio::test]
async fn open_calls_while_health_still_answers() {
    let server = Server::start(&["--stall-timeout", "1h"]);
    let mut streams = Vec::new();
    for _ in 0..8 {
        let connection = Connection::open(server.address).await;
        for _ in 0..128 {
            let (sender, mut receiver) = connection.stream().await;
            receiver.begin().await.unwrap();
            streams.push((sender, receiver));
        }
    }
    let mut client = server.client().await;
    assert_refused(
        &client.solve(track(9, &[])).await.unwrap_err(),
        Code::Unavailable,
        "its limit is 1024",
    );
    HealthClient::new(server.channel().await).check(HealthCheckRequest::default()).await.unwrap();

    let (mut sender, receiver) = streams.pop().unwrap();
    sender.finish();
    assert_eq!(receiver.count().await, (0, Code::Ok));
    server.wait_for_metric("ladders_open_calls", |calls| calls < 1024.0).await;
    client.solve(track(9, &[])).await.unwrap();
}

#[tokio::test]
async fn the_widest_window_still_leaves_128_streams() {
    let server = Server::start(&["--stream-window", "16MiB"]);
    let connection = Connection::open(server.address).await;
    let mut streams = Vec::new();
    for _ in 0..128 {
        let (sender, mut receiver) = connection.stream().await;
        receiver.begin().await.unwrap();
        streams.push((sender, receiver));
    }
    assert_eq!(server.metric("ladders_open_calls"), 128.0);
}

#[tokio::test]
async fn a_refused_request_is_read_to_its_end() {
    let server = Server::start(&["--max-calls", "1", "--max-message-size", "1MiB"]);
    let connection = Connection::open(server.address).await;
    let mut holders = Vec::new();
    for code in [Code::ResourceExhausted, Code::Unavailable] {
        let (mut sender, receiver) = connection.call("SolveBatch", &[]).await;
        assert!(sender.send(frame(0, &vec![0; 4 << 20])).await, "the stream was reset");
        sender.finish();
        assert_eq!(receiver.count().await, (0, code));
        let (sender, mut receiver) = connection.stream().await;
        receiver.begin().await.unwrap();
        holders.push((sender, receiver));
    }
}

#[tokio::test]
async fn a_connection_past_the_limit_waits_for_another_to_close() {
    let server = Server::start(&["--max-connections", "1"]);
    let mut first = server.client().await;
    first.solve(track(9, &[])).await.unwrap();
    let mut second = std::pin::pin!(async { server.client().await.solve(track(9, &[])).await });
    assert!(timeout(Duration::from_millis(300), &mut second).await.is_err());
    drop(first);
    assert_eq!(moves(second.await.unwrap().get_ref()), 2);
}
