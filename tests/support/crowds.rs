//! Crowds of clients that compete for memory and workers. The tests check that everyone is
//! served, and the soak benchmark how soon.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::Bytes;
use ladders::proto::{Board, BoardBatch, Solution, SolutionBatch};
use prost::Message;
use tokio::task::JoinSet;
use tonic::Code;

use super::boards::{grid, moves, plain_moves, slow_search, slow_statistics, track, with_route};
use super::process::Server;
use super::raw::{Connection, Receiver, compress, field, frame, message};

const GZIP: [(&str, &str); 1] = [("grpc-encoding", "gzip")];

/// Room that these crowds fill. The default follows from the machine's memory.
pub const ROOM: [&str; 2] = ["--max-bytes-in-flight", "512MiB"];

/// As many of `board` as make 4 MB.
pub fn batch_of(board: Board) -> BoardBatch {
    BoardBatch { boards: vec![board.clone(); 4_000_000 / board.encoded_len()] }
}

/// Each client has a connection, and sends the batch `rounds` times. None may fail.
pub fn send_batches(
    address: SocketAddr,
    clients: usize,
    rounds: usize,
    batch: &BoardBatch,
) -> JoinSet<()> {
    let (bytes, boards) = (Bytes::from(message(batch)), batch.boards.len());
    let client = |bytes: Bytes| async move {
        let connection = Connection::open(address).await;
        for _ in 0..rounds {
            let (replies, status) =
                connection.exchange::<SolutionBatch>("SolveBatch", &[], bytes.clone()).await;
            assert_eq!(status.code(), Code::Ok, "{status}");
            assert_eq!(replies[0].solutions.iter().map(moves).count(), boards);
        }
    };
    (0..clients).map(|_| client(bytes.clone())).collect()
}

/// The time that a `Solve` of a plain board takes, once connected.
pub async fn time_solve(connection: &Connection, board: &Board, squares: u32) -> Duration {
    let (request, began) = (message(board), Instant::now());
    let (solutions, status) = connection.exchange::<Solution>("Solve", &[], request).await;
    assert_eq!(solutions.first().map(moves), Some(plain_moves(squares)), "{status}");
    began.elapsed()
}

/// The time that a `Solve` of about this many bytes takes.
pub async fn time_upload(server: &Server, bytes: u32) -> Duration {
    let board = grid(&vec![-1; bytes as usize], 1000);
    time_solve(&Connection::open(server.address).await, &board, bytes).await
}

pub async fn time_tiny_gzip_batch(server: &Server) -> Duration {
    let batch = compress("gzip", &BoardBatch { boards: vec![track(9, &[]); 9] }.encode_to_vec());
    let (connection, began) = (Connection::open(server.address).await, Instant::now());
    let (replies, _) = connection.exchange::<SolutionBatch>("SolveBatch", &GZIP, batch).await;
    assert_eq!(Vec::from_iter(replies[0].solutions.iter().map(moves)), [2; 9]);
    began.elapsed()
}

#[derive(Clone, Copy, Debug)]
pub enum Holder {
    NeverHalfCloses,
    Trickles,
    StopsReading,
}

/// Fourteen calls that sit on messages of 16 MB. It returns once they have filled the room.
pub async fn hold(server: &Server, holder: Holder) -> (JoinSet<()>, Vec<Receiver>) {
    let board = with_route(track(2_000_000, &[])).encode_to_vec();
    let large = Bytes::from(frame(0, &[board, field(99, &vec![0; 16_000_000])].concat()));
    let (mut senders, mut receivers) = (JoinSet::new(), Vec::new());
    for _ in 0..14 {
        let method = if matches!(holder, Holder::StopsReading) { "SolveStream" } else { "Solve" };
        let (mut sender, receiver) = Connection::open(server.address).await.call(method, &[]).await;
        let large = large.clone();
        receivers.push(receiver);
        senders.spawn(async move {
            match holder {
                Holder::NeverHalfCloses => drop(sender.send(large).await),
                Holder::StopsReading => {
                    for _ in 0..8 {
                        sender.send(large.clone()).await;
                    }
                }
                Holder::Trickles => {
                    sender.send(large.slice(..15_000_000)).await;
                    for _ in 0..120 {
                        tokio::time::sleep(Duration::from_secs(1)).await;
                        sender.send(vec![0]).await;
                    }
                }
            }
            std::future::pending().await
        });
    }
    server.wait_for_metric(r#"ladders_bytes_in_flight{kind="requests"}"#, |held| held > 9e7).await;
    (senders, receivers)
}

/// A hundred small gzip batches that keep the workers busy for minutes. Returns the bytes that
/// the server holds for them, and their size when decompressed.
pub async fn gzip_batches(server: &Server) -> (f64, f64) {
    let batch = BoardBatch { boards: vec![slow_search(); 6000] }.encode_to_vec();
    let connection = Connection::open(server.address).await;
    let mut calls = Vec::new();
    for _ in 0..100 {
        let (mut sender, receiver) = connection.call("SolveBatch", &GZIP).await;
        sender.send(compress("gzip", &batch)).await;
        sender.finish();
        calls.push(receiver);
    }
    let (requests, size) =
        (r#"ladders_bytes_in_flight{kind="requests"}"#, 100.0 * batch.len() as f64);
    server.wait_for_metric(requests, |held| held >= size).await;
    (server.metric(requests), size)
}

/// Streams of the slowest statistics, which go on until the result is dropped.
pub async fn statistics_streams(server: &Server, streams: usize) -> Vec<Receiver> {
    let (boards, mut receivers) = (Bytes::from(message(&slow_statistics()).repeat(12)), Vec::new());
    for _ in 0..streams {
        let (mut sender, receiver) = Connection::open(server.address).await.stream().await;
        sender.send(boards.clone()).await;
        sender.finish();
        receivers.push(receiver);
    }
    server
        .wait_for_metric("ladders_bytes_in_flight", |held| held >= (streams * boards.len()) as f64)
        .await;
    receivers
}
