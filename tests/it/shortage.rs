//! The rules for overload, on a small server. The soak benchmark has the same loads at full size.

use std::time::{Duration, Instant};

use ladders::proto::{
    Board, BoardArray, BoardBatch, Rules, Solution, TrackShape, board_array::Shape,
};
use tokio::time::sleep;
use tonic::Code;

use crate::support::boards::{grid, moves, named, slow_search, track, with_route};
use crate::support::overload::{self, LIMITED, ROOMY, beside_a_live_stream, wait_until_shed};
use crate::support::process::{PATIENCE, Server, eventually, run};
use crate::support::raw::{Connection, message};

const ANSWERS: &str = r#"ladders_bytes_in_flight{kind="answers"}"#;
const IMPATIENT: [&str; 2] = ["--stall-timeout", "100ms"];

async fn stays_under(mebibytes: u32, load: impl AsyncFnOnce(&Server)) -> Server {
    let server = Server::start(&["--max-memory", &format!("{mebibytes}MiB")]);
    beside_a_live_stream(&server, load(&server)).await;
    let peak = server.process.memory("VmHWM");
    assert!(peak < mebibytes.into(), "{peak}");
    server.wait_until_idle().await;
    server
}

#[tokio::test]
async fn honest_crowds_are_only_slowed() {
    let server = stays_under(128, async |server| {
        overload::honest_batches(server, 150, 1).await;
        overload::honest_streams(server, 150, 4000).await;
        overload::slow_readers(server, 50, 6, Duration::from_millis(100)).await;
    })
    .await;
    assert_eq!(server.metric("ladders_shed_total"), 0.0);
}

#[tokio::test]
async fn a_crowd_of_arrays_loses_nothing_beside_the_largest_boards() {
    let server = stays_under(128, async |server| {
        overload::honest_arrays(server, 2, overload::most_squares(server).await).await;
    })
    .await;
    assert_eq!(server.metric("ladders_shed_total"), 0.0);
}

/// Each bad board still has its row of moves left, so these 1,200 bytes ask for 240 MB.
#[tokio::test]
async fn the_answers_to_bad_boards_count_too() {
    stays_under(64, async |server| {
        let array = BoardArray {
            shape: Some(Shape::Track(TrackShape { squares: 100_000, jumps: 1 })),
            value_bytes: 1,
            values: [3, 0].repeat(600).into(),
            include_moves_left: true,
            ..BoardArray::default()
        };
        let status = server.client().await.solve_array(array).await.unwrap_err();
        assert_eq!(status.code(), Code::ResourceExhausted, "{status}");
    })
    .await;
}

#[tokio::test]
async fn a_slow_batch_reserves_no_more_than_its_boards_can_produce() {
    let server = Server::start(&LIMITED);
    let rules = Some(Rules { die_sides: 5, ..Rules::default() });
    let quick = vec![named("x".repeat(1000), track(9, &[])); 2000];
    let boards = [quick, vec![Board { rules, ..track(5_000_000, &[]) }; 25_000]].concat();
    let (mut slow, _receiver) =
        Connection::open(server.address).await.call("SolveBatch", &[]).await;
    slow.send(message(&BoardBatch { boards })).await;
    slow.finish();
    server.wait_for_metric(ANSWERS, |held| held > 2e6).await;

    let routes = BoardBatch { boards: vec![with_route(grid(&[-1; 100], 0)); 10_000] };
    let solutions = server.client().await.solve_batch(routes).await.unwrap().into_inner().solutions;
    assert_eq!(Vec::from_iter(solutions.iter().map(|each| each.route.len())), [17; 10_000]);
    assert_eq!(server.metric(r#"ladders_open_calls{method="SolveBatch"}"#), 1.0);
}

#[tokio::test]
async fn a_crowd_of_tiny_frames_is_cut_and_its_neighbours_are_not() {
    let server = Server::start(&["--max-memory", "128MiB"]);
    // This one rests between its boards, so it is the longest stalled of all.
    let (mut sender, mut receiver) = Connection::open(server.address).await.stream().await;
    let mut use_the_resting_stream = async || {
        sender.send(message(&grid(&[-1; 400], 0)).repeat(10_000)).await;
        for _ in 0..10_000 {
            assert_eq!(moves(&receiver.solution().await), 67);
        }
    };
    use_the_resting_stream().await;
    beside_a_live_stream(&server, async {
        let _crowd = overload::tiny_frames_of_slow_boards(&server, 160).await;
        wait_until_shed(&server, Duration::from_secs(1)).await;
        eventually("the memory to be freed", || {
            (server.process.memory("VmRSS") < 128.0).then_some(())
        });
    })
    .await;
    use_the_resting_stream().await;
}

/// Each route is 3 MB, and the server has room for two.
#[test]
fn the_command_does_not_stall_its_own_calls() {
    let server = Server::start(&["--max-memory", "128MiB", "--stall-timeout", "2s"]);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tracks.jsonl");
    std::fs::write(&file, "{\"track\":{\"squares\":1500000}}\n".repeat(4)).unwrap();
    let flags = ["solve", "--route", "--output", "csv", "--server", &server.url()];
    let output = run(&[&flags[..], &[file.to_str().unwrap(); 6]].concat(), "");
    assert_eq!(
        (output.code, output.stdout.matches(",250000,").count()),
        (0, 24),
        "{}",
        output.stderr
    );
    assert_eq!(server.metric("ladders_shed_total"), 0.0);
}

#[tokio::test]
async fn unread_streams_of_long_routes() {
    stays_under(256, async |server| {
        let _streams = overload::unread_routes(server, 80, 10).await;
        // Made and kept, these would be 320 MB.
        server.wait_for_metric(ANSWERS, |held| held > 8e6).await;
        sleep(Duration::from_secs(2)).await;
    })
    .await;
}

/// Each ended stream keeps the rest of its route, and all of them would be 400 MB.
#[tokio::test]
async fn a_moving_call_does_not_shelter_the_unfinished_answers_on_its_connection() {
    let server = Server::start(&[["--max-memory", "256MiB"], IMPATIENT].concat());
    let connection = Connection::open(server.address).await;
    let mut unread = Vec::new();
    for _ in 0..100 {
        let (mut sender, receiver) = connection.stream().await;
        sender.send(message(&with_route(track(2_000_000, &[])))).await;
        unread.push((sender, receiver));
    }
    let (mut sender, mut receiver) = connection.stream().await;
    let began = Instant::now();
    let status = loop {
        assert!(began.elapsed() < PATIENCE, "the connection was never closed");
        sender.send(message(&track(9, &[]))).await;
        match receiver.next::<Solution>().await {
            Ok(_) => assert!(server.process.memory("VmHWM") < 256.0),
            Err(status) => break status,
        }
        sleep(Duration::from_millis(10)).await;
    };
    assert_eq!(status.code(), Code::Unavailable, "{status}");
    assert_eq!(server.metric(r#"ladders_shed_total{kind="connection""#), 1.0);
}

#[tokio::test]
async fn stalled_streams_of_nine_byte_messages() {
    let server = stays_under(160, async |server| {
        let _writers = overload::stalled_streams(server, 1, &track(9, &[]), 30_000).await;
        wait_until_shed(server, Duration::from_secs(1)).await;
    })
    .await;
    assert!(server.log_line("closed a connection").contains("peer=127.0.0.1:"));
    assert!(server.metric(r#"ladders_shed_total{kind="connection""#) > 0.0);
}

#[tokio::test]
async fn the_costliest_messages_on_every_worker() {
    let server = stays_under(1024, async |server| {
        for costly in overload::costliest_messages() {
            overload::send_at_once(server, 2, &costly).await;
        }
    })
    .await;
    assert_eq!(server.metric("ladders_shed_total"), 0.0);
}

#[tokio::test]
async fn a_stall_alone_ends_no_call() {
    let server = Server::start(&[&IMPATIENT[..], &["--stream-window", "128KiB"]].concat());
    let board = named("x".repeat(1000), grid(&[-1; 100], 0));
    let mut writers = overload::stalled_streams(&server, 10, &board, 1000).await;
    server.wait_until_stalled(10 << 20).await;
    sleep(Duration::from_secs(1)).await;
    assert!(writers.try_join_next().is_none());
    assert_eq!(server.metric("ladders_open_calls"), 100.0);
    assert_eq!(server.metric("ladders_shed_total"), 0.0);
}

#[tokio::test]
async fn an_unread_response_is_freed_for_a_call_that_waits_and_is_not_ok() {
    let server = Server::start(&["--max-bytes-in-flight", "64MiB", "--stall-timeout", "2s"]);
    let (mut sender, unread) = Connection::open(server.address).await.call("SolveBatch", &[]).await;
    sender.send(message(&overload::five_long_routes())).await;
    sender.finish();
    server.wait_for_metric(ANSWERS, |held| held > 1.9e7).await;
    overload::large_batch(&server).await;
    server.wait_for_metric(ANSWERS, |held| held < 2e5).await;
    assert!(server.log_line("ended a call").contains("memory"));
    assert_eq!(unread.count().await, (0, Code::Unavailable));
    server.wait_until_idle().await;
    for status in ["OK", "UNAVAILABLE"] {
        assert_eq!(
            server
                .metric(&format!(r#"ladders_calls_total{{method="SolveBatch",status="{status}""#)),
            1.0
        );
    }
}

#[tokio::test]
async fn finished_answers_do_not_wait_for_a_later_boards_memory() {
    let server = Server::start(&ROOMY);
    let _analysis = overload::long_analysis(&server).await;
    let (mut sender, mut receiver) = Connection::open(server.address).await.stream().await;
    sender.send([message(&track(9, &[])).repeat(2000), message(&slow_search())].concat()).await;
    for _ in 0..2000 {
        assert_eq!(moves(&receiver.solution().await), 2);
    }
    let last = tokio::time::timeout(Duration::from_millis(500), receiver.solution()).await;
    assert!(last.is_err(), "the analysis should hold the memory that it needs");
}

#[tokio::test]
async fn the_longest_idle_stream_gives_its_slot_to_a_new_call() {
    let server = Server::start(&[&IMPATIENT[..], &["--max-calls", "20"]].concat());
    let mut streams = overload::open_streams(&server, 20, 5).await;
    overload::call_until_served(server.address, "Solve", message(&track(9, &[])).into()).await;
    let (_, status) = streams.remove(0).1.rest::<Solution>().await;
    assert!(status.code() == Code::Unavailable && status.message().contains("short of calls"));
    assert_eq!(server.metric(r#"ladders_shed_total{kind="call",short_of="calls"}"#), 1.0);
    assert_eq!(server.metric("ladders_shed_total"), 1.0);
    for (mut sender, mut receiver) in streams {
        sender.send(message(&track(9, &[]))).await;
        assert_eq!(moves(&receiver.solution().await), 2);
    }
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
    let server = Server::start(&IMPATIENT);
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
    for flags in [
        &["--max-squares", "16777216"],
        &["--max-bytes-in-flight", "1GiB"],
        &["--max-message-size", "100MiB"],
    ] {
        let refused = run(&[&["serve", "--max-memory", "100MiB"], &flags[..]].concat(), "");
        assert!(refused.code == 2 && refused.stderr.contains("is too small"), "{refused:?}");
        let enough = refused.stderr.split(' ').find(|word| word.ends_with("MiB") && word.len() > 3);
        Server::start(&[&["--max-memory", enough.unwrap()], &flags[..]].concat());
    }
}

#[tokio::test]
async fn a_small_limit_lowers_the_default_limits() {
    let server = Server::start(&["--max-memory", "64MiB"]);
    let mut client = server.client().await;
    assert_eq!(moves(client.solve(track(9, &[])).await.unwrap().get_ref()), 2);
    let status = client.solve(slow_search()).await.unwrap_err();
    assert!(status.message().contains("16000000 squares; the limit is"), "{status}");
    assert!(!server.log().concat().contains("WARN"));
}
