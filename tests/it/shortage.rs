//! One memory limit, and one rule for who gives way. The figures are in the soak benchmark.

use std::time::Duration;

use ladders::proto::Solution;
use tokio::time::sleep;
use tonic::Code;

use crate::support::boards::{grid, moves, named, track};
use crate::support::overload::{self, LIMIT_MIB, LIMITED, beside_a_live_stream, wait_until_shed};
use crate::support::process::{Server, eventually, run};
use crate::support::raw::message;

/// Longer than the server's grace.
const PAUSE: Duration = Duration::from_secs(4);

async fn stays_under_the_limit(load: impl AsyncFnOnce(&Server)) -> Server {
    let server = Server::start(&LIMITED);
    beside_a_live_stream(&server, load(&server)).await;
    let peak = server.process.memory("VmHWM");
    assert!(peak < LIMIT_MIB, "{peak}");
    server.wait_until_idle().await;
    eventually("memory is given back", || (server.process.memory("VmRSS") < 100.0).then_some(()));
    server
}

#[tokio::test]
async fn a_thousand_unread_streams_of_long_routes() {
    let server = stays_under_the_limit(async |server| {
        let _streams = overload::unread_routes(server, 1000, 100).await;
        wait_until_shed(server, PAUSE).await;
    })
    .await;
    assert!(server.log_line("ended a slow call").contains("memory"));
    assert!(server.log_line("closed a connection").contains("peer=127.0.0.1:"));
    assert!(server.metric(r#"ladders_shed_total{kind="connection""#) > 0.0);
}

#[tokio::test]
async fn stalled_streams_of_nine_byte_messages() {
    for each in [10, 1] {
        stays_under_the_limit(async |server| {
            let _writers = overload::stalled_streams(server, each, &track(9, &[]), 130_000).await;
            wait_until_shed(server, PAUSE).await;
        })
        .await;
    }
}

#[tokio::test]
async fn distant_clients_with_large_batches() {
    stays_under_the_limit(async |server| _ = overload::distant_batches(server).await).await;
}

#[tokio::test]
async fn the_costliest_messages_on_every_worker() {
    let server = stays_under_the_limit(async |server| {
        for (_, method, request) in overload::costliest_messages() {
            overload::send_at_once(server, 2, method, request).await;
        }
    })
    .await;
    assert_eq!(server.metric("ladders_shed_total"), 0.0);
}

#[tokio::test]
async fn while_nothing_is_short_stalled_streams_are_kept() {
    let server = Server::start(&[]);
    let board = named("a-board-with-an-id-of-thirty-six-bytes", grid(&[-1; 100], 0));
    let mut writers = overload::stalled_streams(&server, 10, &board, 20_000).await;
    server.wait_until_stalled(100 << 20).await;
    sleep(PAUSE).await;
    assert!(writers.try_join_next().is_none());
    assert_eq!(server.metric("ladders_open_calls"), 100.0);
    assert_eq!(server.metric("ladders_shed_total"), 0.0);
}

#[tokio::test]
async fn the_longest_idle_stream_gives_its_slot_to_a_new_call() {
    let server = Server::start(&[]);
    let mut streams = overload::open_streams(&server, 1024, 128).await;
    overload::call_until_served(server.address, "Solve", message(&track(9, &[])).into()).await;
    let (_, status) = streams.remove(0).1.rest::<Solution>().await;
    assert!(status.code() == Code::Unavailable && status.message().contains("short of calls"));
    sleep(Duration::from_secs(1)).await;
    assert_eq!(server.metric(r#"ladders_shed_total{kind="call",short_of="calls"}"#), 1.0);
    assert_eq!(server.metric("ladders_shed_total"), 1.0);
    for (mut sender, mut receiver) in streams {
        sender.send(message(&track(9, &[]))).await;
        assert_eq!(moves(&receiver.solution().await), 2);
    }
}

#[tokio::test]
async fn unread_routes_do_not_keep_the_budget_for_answers_full() {
    let server = Server::start(&["--max-bytes-in-flight", "128MiB"]);
    let _streams = overload::unread_routes(&server, 50, 1).await;
    let answers = r#"ladders_bytes_in_flight{kind="answers"}"#;
    server.wait_for_metric(answers, |held| held > f64::from(64 << 20)).await;
    overload::large_batch(&server).await;
    wait_until_shed(&server, PAUSE).await;
    // While the budget has room, a call may use every worker.
    assert!(server.metric(answers) < f64::from(64 << 20));
    server.log_line("ended a slow call");
}

#[tokio::test]
async fn means_are_served_beside_a_long_analysis() {
    let server = Server::start(&LIMITED);
    let _analysis = overload::long_analysis(&server).await;
    overload::means_of_a_blank_grid(&server).await;
    assert_eq!(server.metric(r#"ladders_open_calls{method="Analyze"}"#), 1.0);
}

#[tokio::test]
async fn a_client_that_writes_everything_first_is_named_once_and_kept() {
    let server = Server::start(&[]);
    let (mut sender, receiver) = overload::open_streams(&server, 1, 1).await.remove(0);
    let writer = tokio::spawn(async move {
        sender.send(message(&named("x".repeat(1000), track(9, &[]))).repeat(20_000)).await;
        sender.finish();
    });
    server.wait_until_stalled(1 << 20).await;
    assert!(server.log_line("writes everything before it reads").contains("peer="));
    sleep(Duration::from_secs(1)).await;
    assert!(!writer.is_finished());
    assert_eq!(receiver.count().await, (20_000, Code::Ok));
    assert_eq!(server.log().iter().filter(|line| line.contains("WARN")).count(), 1);
}

#[test]
fn a_limit_that_is_too_small_is_refused_with_one_that_would_do() {
    for flags in [&[][..], &["--max-bytes-in-flight", "1GiB"], &["--max-message-size", "100MiB"]] {
        let refused = run(&[&["serve", "--max-memory", "100MiB"], flags].concat(), "");
        assert!(refused.code == 2 && refused.stderr.contains("is too small"), "{refused:?}");
        let enough = refused.stderr.split(' ').find(|word| word.ends_with("MiB") && word.len() > 3);
        Server::start(&[&["--max-memory", enough.unwrap()], flags].concat());
    }
}
