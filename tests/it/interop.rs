//! The behaviours of gRPC's interoperability suite, and requests that break the protocol.

use std::io::{Read, Write};

use futures_util::future::join_all;
use ladders::proto::{BoardBatch, Solution, SolutionBatch};
use prost::Message;
use tonic::Code;

use crate::support::boards::{grid, moves, plain_moves, track};
use crate::support::process::Server;
use crate::support::raw::{Connection, compress, frame, message};

async fn connect() -> (Server, Connection) {
    let server = Server::start(&[]);
    let connection = Connection::open(server.address).await;
    (server, connection)
}

#[tokio::test]
async fn empty_stream_and_empty_batch() {
    let (server, connection) = connect().await;
    let (mut sender, receiver) = connection.stream().await;
    sender.finish();
    assert_eq!(receiver.count().await, (0, Code::Ok));
    let batch = server.client().await.solve_batch(BoardBatch::default()).await;
    assert_eq!(batch.unwrap().into_inner().solutions, []);
}

#[tokio::test]
async fn ping_pong_after_headers_that_come_first() {
    let (_server, connection) = connect().await;
    let (mut sender, mut receiver) = connection.stream().await;
    receiver.begin().await.unwrap();
    for squares in [9, 1_000_000, 1, 30_000, 100] {
        sender.send(message(&track(squares, &[]))).await;
        assert_eq!(moves(&receiver.solution().await), plain_moves(squares));
    }
    sender.finish();
    assert_eq!(receiver.count().await, (0, Code::Ok));
}

#[tokio::test]
async fn cancel_after_begin_and_after_the_first_response() {
    let (server, connection) = connect().await;
    for boards in [0, 1] {
        let (mut sender, mut receiver) = connection.stream().await;
        receiver.begin().await.unwrap();
        for _ in 0..boards {
            sender.send(message(&track(9, &[]))).await;
            receiver.solution().await;
        }
        sender.cancel();
        server.wait_until_idle().await;
    }
    assert_eq!(
        server.metric(r#"ladders_calls_total{method="SolveStream",status="CANCELLED"}"#),
        2.0
    );
}

#[tokio::test]
async fn deadline_on_an_idle_call() {
    let (_server, connection) = connect().await;
    for method in ["SolveStream", "Solve", "SolveBatch"] {
        let (_sender, receiver) = connection.call(method, &[("grpc-timeout", "50m")]).await;
        assert_eq!(receiver.count().await, (0, Code::DeadlineExceeded), "{method}");
    }
}

#[tokio::test]
async fn unknown_method_and_encoding() {
    let (_server, connection) = connect().await;
    let unknown =
        [("Guess", &[][..]), ("Solve/More", &[]), ("Solve", &[("grpc-encoding", "snappy")])];
    join_all(unknown.map(async |(method, headers)| {
        let (_sender, receiver) = connection.call(method, headers).await;
        assert_eq!(receiver.count().await, (0, Code::Unimplemented), "{method}");
    }))
    .await;
}

#[tokio::test]
async fn large_message() {
    let server = Server::start(&[]);
    let solution = server.client().await.solve(grid(&vec![-1; 4000 * 4000], 0)).await.unwrap();
    assert_eq!(moves(solution.get_ref()), plain_moves(4000 * 4000));
}

#[tokio::test]
async fn compressed_requests_mixed_with_plain_ones() {
    let (_server, connection) = connect().await;
    let board = grid(&[-1; 400], 0);
    for encoding in ["gzip", "zstd"] {
        let (headers, compressed) =
            ([("grpc-encoding", encoding)], compress(encoding, &board.encode_to_vec()));
        let stream =
            [compressed.clone(), message(&track(9, &[])), compressed.clone()].concat().repeat(100);
        let (solutions, status) = connection.exchange("SolveStream", &headers, stream).await;
        assert_eq!(
            (Vec::from_iter(solutions.iter().map(moves)), status.code()),
            ([67, 2, 67].repeat(100), Code::Ok)
        );

        assert_eq!(moves(&connection.exchange("Solve", &headers, compressed).await.0[0]), 67);
        let batch =
            compress(encoding, &BoardBatch { boards: vec![board.clone(); 50] }.encode_to_vec());
        assert_eq!(
            connection.exchange::<SolutionBatch>("SolveBatch", &headers, batch).await.0[0]
                .solutions
                .len(),
            50
        );
    }
}

#[tokio::test]
async fn broken_framing_fails_the_call_after_the_answers_before_it() {
    let (_server, connection) = connect().await;
    let good = message(&track(9, &[]));
    let gzip = &[("grpc-encoding", "gzip")][..];
    for (headers, rest) in [
        (&[][..], good[..3].to_vec()),
        (&[], good[..7].to_vec()),
        (&[], [frame(2, b""), good.clone()].concat()),
        (&[], [frame(1, b""), good.clone()].concat()),
        (gzip, [frame(1, b"not gzip"), good.repeat(50_000)].concat()),
    ] {
        let (solutions, status) = connection
            .exchange::<Solution>("SolveStream", headers, [good.repeat(3), rest].concat())
            .await;
        assert_eq!((solutions.len(), status.code()), (3, Code::Internal), "{status}");
    }
    for count in [0, 2] {
        let (_, status) = connection.exchange::<Solution>("Solve", &[], good.repeat(count)).await;
        assert!(status.message().contains("exactly one message"), "{status}");
    }
}

#[tokio::test]
async fn health_answers_on_a_compressing_channel() {
    let (_server, connection) = connect().await;
    for encoding in ["gzip", "zstd"] {
        let (path, headers) = ("/grpc.health.v1.Health/Check", [("grpc-encoding", encoding)]);
        let (replies, status) =
            connection.exchange::<u32>(path, &headers, compress(encoding, b"")).await;
        assert_eq!(replies, [1], "1 is SERVING: {status}");
    }
}

#[tokio::test]
async fn what_is_not_a_grpc_post_gets_an_http_error() {
    let (server, connection) = connect().await;
    for path in ["/ladders.v1.Solver/Solve", "/grpc.health.v1.Health/Check", "/"] {
        for (method, content_type, expected) in [
            ("GET", "application/grpc", 405),
            ("POST", "application/json", 415),
            ("POST", "application/grpc-web", 415),
            ("POST", "application/grpc+proto; charset=utf-8", 200),
        ] {
            let request =
                http::Request::builder().method(method).uri(format!("http://localhost{path}"));
            let (mut sender, receiver) =
                connection.request(request.header("content-type", content_type)).await;
            sender.finish();
            assert_eq!(receiver.http_status().await, expected, "{method} {path} {content_type}");
        }
    }
    let (mut browser, mut page) =
        (std::net::TcpStream::connect(server.address).unwrap(), String::new());
    browser.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").unwrap();
    browser.read_to_string(&mut page).unwrap();
    assert!(page.starts_with("HTTP/1.1 405") && page.contains("gRPC service"), "{page}");
}
