//! No crowd of clients holds the others up. The figures are in the soak benchmark.

use std::time::Duration;

use futures_util::future::select_all;
use ladders::proto::{BoardBatch, SolutionBatch};
use prost::Message;
use tonic::Code;

use crate::support::boards::{grid, slow_statistics, track};
use crate::support::crowds::{self, Holder, batch_of, send_batches, time_solve, time_upload};
use crate::support::raw::{Connection, compress};
use crate::support::{process::Server, relay::Relay};

/// With more uploads than there is room for, and a delay that keeps each in its room for a while.
#[tokio::test]
async fn distant_uploads_wait_their_turn_and_none_fails() {
    let server = Server::start(&["--max-bytes-in-flight", "64MiB", "--stall-timeout", "1m"]);
    let relay = Relay::new(server.address, Duration::from_millis(20));
    send_batches(relay.address, 20, 1, &batch_of(grid(&vec![-1; 999 * 999], 0))).join_all().await;
    server.wait_until_idle().await;
}

#[tokio::test]
async fn smaller_calls_pass_batches_that_wait_for_workers() {
    let server = Server::start(&[
        "--max-bytes-in-flight",
        "172MiB",
        "--workers",
        "1",
        "--stall-timeout",
        "2s",
    ]);
    let mut clients = send_batches(server.address, 20, 1, &batch_of(slow_statistics()));
    server.wait_for_metric("ladders_open_calls", |calls| calls == 20.0).await;
    server.wait_for_metric("ladders_bytes_in_flight", |held| held > 3.5e7).await;
    time_upload(&server, 500_000).await;
    crowds::time_tiny_gzip_batch(&server).await;
    // This is longer than a call may be stalled, but the wait for a worker is not held against it.
    tokio::time::sleep(Duration::from_secs(3)).await;
    assert!(clients.try_join_next().is_none());
}

async fn a_holder_is_ended_for_those_who_wait(holder: Holder) {
    let server = Server::start(&[crowds::ROOM, ["--stall-timeout", "2s"]].concat());
    let (_senders, receivers) = crowds::hold(&server, holder).await;
    time_upload(&server, 4_000_000).await;
    time_upload(&server, 16_000_000).await;
    assert!(server.log_line("ended a call").contains("peer=127.0.0.1:"));
    let mut endings: Vec<_> =
        receivers.into_iter().map(|receiver| Box::pin(receiver.rest::<()>())).collect();
    let ((_, status), ..) = select_all(&mut endings).await;
    assert!(
        status.code() == Code::Unavailable && status.message().contains("others waited"),
        "{status}"
    );
}

#[tokio::test]
async fn uploads_that_never_half_close() {
    a_holder_is_ended_for_those_who_wait(Holder::NeverHalfCloses).await;
}

#[tokio::test]
async fn uploads_that_trickle() {
    a_holder_is_ended_for_those_who_wait(Holder::Trickles).await;
}

#[tokio::test]
async fn streams_that_stop_reading() {
    a_holder_is_ended_for_those_who_wait(Holder::StopsReading).await;
}

#[tokio::test]
async fn a_compressed_message_is_counted_for_what_it_holds() {
    let (held, decompressed) = crowds::gzip_batches(&Server::start(&[])).await;
    assert!(held < 1.1 * decompressed, "{held} for {decompressed}");
}

#[tokio::test]
async fn compressed_messages_that_together_exceed_their_room_all_get_through() {
    let server = Server::start(&["--max-bytes-in-flight", "4MiB"]);
    let connection = Connection::open(server.address).await;
    // Large both before and after decompression.
    let mut rng = fastrand::Rng::with_seed(1);
    let cells: Vec<_> = (0..500 * 500).map(|_| rng.i32(1..=500 * 500)).collect();
    let batch = compress("zstd", &BoardBatch { boards: vec![grid(&cells, 0)] }.encode_to_vec());
    let calls = (0..12).map(|_| {
        connection.exchange::<SolutionBatch>(
            "SolveBatch",
            &[("grpc-encoding", "zstd")],
            batch.clone(),
        )
    });
    for (replies, status) in futures_util::future::join_all(calls).await {
        assert_eq!((replies.len(), status.code()), (1, Code::Ok), "{status}");
    }
    server.wait_until_idle().await;
}

#[tokio::test]
async fn a_search_is_served_beside_any_number_of_long_statistics() {
    let server = Server::start(&[]);
    let _streams = crowds::statistics_streams(&server, 48).await;
    let connection = Connection::open(server.address).await;
    for _ in 0..50 {
        time_solve(&connection, &track(100_000, &[]), 100_000).await;
    }
    // Had each waited for a whole board of statistics, as many of those would be done.
    assert!(server.metric("ladders_boards_total") < 50.0 + 10.0);
}
