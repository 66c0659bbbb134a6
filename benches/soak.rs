//! Memory and latency under hostile clients, then three minutes of all kinds at once.

mod harness;

use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{StreamExt, future::join_all};
use harness::support::boards::{
    error, grid, moves, named, slow_search, slow_statistics, track, with_route,
};
use harness::support::crowds::{self, Holder, batch_of, send_batches, time_solve, time_upload};
use harness::support::overload::{self, LIMITED, beside_a_live_stream};
use harness::support::raw::{Connection, field, frame, message, overrunning_matrix};
use harness::support::{process::Server, relay::Relay};
use harness::workloads::{Workload, solved_grids};
use harness::{load::drive, section};
use ladders::proto::{Board, BoardBatch, Solution};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout, timeout_at};
use tonic::Code;

const SOAK: Duration = Duration::from_mins(3);

fn main() {
    if harness::should_run() {
        harness::runtime().block_on(async {
            if section("refusals", "16 MiB of nothing") {
                refusals().await;
            }
            if section("honest", "clients that must only be slowed, under --max-memory 512MiB") {
                honest().await;
            }
            if section("limit", "loads under --max-memory 512MiB, beside a live stream") {
                limit().await;
            }
            if section("frames", "slow boards in tiny frames, beside a live stream") {
                tiny_frames().await;
            }
            if section("sharing", "who is served beside clients that hold on") {
                sharing().await;
            }
            if section("stalled", "100 streams on 10 connections that write and never read") {
                let narrow = ["--stream-window", "128KiB"];
                stalled("10x10 boards", &[], grid(&[-1; 100], 0)).await;
                println!("with a window of 128 KiB:");
                stalled("9-byte messages", &narrow, track(9, &[])).await;
                stalled("1,000-byte ids", &narrow, named("x".repeat(1000), track(9, &[]))).await;
                stalled("routes of 4 MB", &narrow, with_route(track(2_000_000, &[]))).await;
            }
            if section("fairness", "Solve beside a heavy batch, which is then cancelled") {
                fairness("3,000 boards of 16M squares", vec![slow_search(); 3000]).await;
                fairness("100 of the slowest statistics", vec![slow_statistics(); 100]).await;
            }
            if section("admission", "crowds that compete for memory, then 15 s of idleness") {
                admission().await;
            }
            if section("mixed", "good, bad, stalled and cancelling clients") {
                mixed().await;
            }
        });
    }
}

/// Returns how many calls and connections were ended.
async fn under_the_limit(name: &str, load: impl AsyncFnOnce(&Server)) -> f64 {
    under(512, name, load).await
}

async fn under(mebibytes: u32, name: &str, load: impl AsyncFnOnce(&Server)) -> f64 {
    let server = Server::start(&["--max-memory", &format!("{mebibytes}MiB")]);
    let began = Instant::now();
    let longest = beside_a_live_stream(&server, load(&server)).await;
    let took = began.elapsed();
    sleep(Duration::from_secs(6)).await;
    let [peak, idle] = ["VmHWM", "VmRSS"].map(|field| server.process.memory(field));
    let [calls, connections] = ["call", "connection"]
        .map(|kind| server.metric(&format!(r#"ladders_shed_total{{kind="{kind}""#)));
    println!(
        "{name}: {took:.0?}, peak {peak:.0} MiB, longest wait {longest:.0?}, {idle:.0} MiB after 6 s; \
         ended {calls} calls and {connections} connections"
    );
    assert!(peak < mebibytes.into());
    calls + connections
}

async fn honest() {
    let mut ended = 0.0;
    for clients in [600, 1000] {
        let load = async |server: &Server| overload::honest_batches(server, clients, 10).await;
        ended += under_the_limit(&format!("{clients} clients with 1 MB batches"), load).await;
    }
    let load = async |server: &Server| overload::honest_streams(server, 1000, 100_000).await;
    ended += under_the_limit("1,000 streams", load).await;
    let load = async |server: &Server| {
        overload::slow_readers(server, 100, 30, Duration::from_secs(1)).await
    };
    ended += under_the_limit("100 streams that read a route a second", load).await;
    ended += under_the_limit("four of our clients at 4 Mbit/s", async |server| {
        join_all([(); 4].map(|()| over_a_slow_link(server, 4_000_000, 150_000))).await;
    })
    .await;
    ended += under_the_limit("our client at 1 Mbit/s", async |server| {
        over_a_slow_link(server, 1_000_000, 60_000).await;
    })
    .await;
    ended += under(128, "240 clients with 1 MB arrays, under 128 MiB", async |server| {
        overload::honest_arrays(server, 20, overload::most_squares(server).await).await;
    })
    .await;
    assert_eq!(ended, 0.0);
}

/// With no time to retry in, any call that failed would fail the job.
async fn over_a_slow_link(server: &Server, bits_per_second: u32, boards: usize) {
    let relay = Relay::slow(server.address, bits_per_second);
    let client = ladders::client::Client::new(format!("http://{}", relay.address).parse().unwrap());
    let input = futures_util::stream::repeat(grid(&[-1; 100], 0)).take(boards);
    let solutions = client.retry_for(Duration::ZERO).solve_stream(input);
    assert_eq!(
        solutions.map(|solution| assert_eq!(moves(&solution.unwrap()), 17)).count().await,
        boards
    );
}

async fn limit() {
    for each in [100, 1] {
        under_the_limit(&format!("1,000 unread routes, {each} a connection"), async |server| {
            let _streams = overload::unread_routes(server, 1000, each).await;
            sleep(Duration::from_secs(25)).await;
        })
        .await;
    }
    under_the_limit("200 clients that stop reading their sockets", async |server| {
        let relay = Relay::slow(server.address, 100_000);
        let mut streams = Vec::new();
        for _ in 0..200 {
            let (mut sender, receiver) =
                Connection::with_window(relay.address, 16 << 20).await.stream().await;
            sender.send(message(&with_route(track(20_000, &[]))).repeat(500)).await;
            streams.push((sender, receiver));
        }
        sleep(Duration::from_secs(15)).await;
        println!("  unsent in sockets: {} MiB", server.unsent_socket_bytes() >> 20);
    })
    .await;
    for each in [100, 10, 1] {
        under_the_limit(
            &format!("100 stalled 9-byte streams, {each} a connection"),
            async |server| {
                let _writers = overload::stalled_streams(server, each, &track(9, &[]), 0).await;
                sleep(Duration::from_secs(30)).await;
            },
        )
        .await;
    }
    under_the_limit("200 distant batches", async |server| {
        println!("at most {} retries", overload::distant_batches(server).await);
    })
    .await;
    under(1024, "the costliest messages, four at once, under 1 GiB", async |server| {
        for costly in overload::costliest_messages() {
            overload::send_at_once(server, 4, &costly).await;
            println!("  {}: peak so far {:.0} MiB", costly.name, server.process.memory("VmHWM"));
        }
    })
    .await;
}

async fn tiny_frames() {
    under_the_limit("600 streams under 512 MiB", async |server| {
        let _crowd = overload::tiny_frames_of_slow_boards(server, 600).await;
        sleep(Duration::from_secs(15)).await;
    })
    .await;

    let (server, mut readings_over) = (Server::start(&["--max-memory", "128MiB"]), 0);
    let longest = beside_a_live_stream(&server, async {
        let _crowd = overload::tiny_frames_of_slow_boards(&server, 160).await;
        for _ in 0..1500 {
            sleep(Duration::from_millis(10)).await;
            readings_over += u32::from(server.process.memory("VmRSS") > 128.0);
        }
    })
    .await;
    println!(
        "160 streams under 128 MiB: peak {:.0} MiB, over the limit for {} ms, longest wait {longest:.0?}",
        server.process.memory("VmHWM"),
        10 * readings_over
    );
}

async fn timed(work: impl Future) -> Duration {
    let began = Instant::now();
    work.await;
    began.elapsed()
}

async fn sharing() {
    let server = Server::start(&[]);
    let _streams = overload::open_streams(&server, 1024, 128).await;
    let call = overload::call_until_served(server.address, "Solve", message(&track(9, &[])).into());
    println!("beside 1,024 idle streams: a new call in {:.1?}", timed(call).await);

    let server = Server::start(&LIMITED);
    let _streams = overload::unread_routes(&server, 50, 1).await;
    println!(
        "beside 50 unread routes: 20 MB in {:.0?}",
        timed(overload::large_batch(&server)).await
    );

    let server = Server::start(&[]);
    let _analysis = overload::long_analysis(&server).await;
    let means = timed(overload::means_of_a_blank_grid(&server)).await;
    println!("beside a long analysis: means of a blank grid in {means:.0?}");

    let server = Server::start(&[]);
    let status = harness::python("sharing.py").arg(server.address.to_string()).status();
    assert!(status.unwrap().success());
}

async fn refusals() {
    let empties = |bytes: usize| field(1, b"").repeat(bytes / 2);
    for (name, method, payload) in [
        ("cells of 0", "Solve", field(2, &field(1, &vec![0; 4095 * 4095]))),
        ("empty boards", "SolveBatch", empties(16 << 20)),
        ("empty values", "Solve", field(4, &field(1, &field(6, &empties((16 << 20) - 16))))),
    ] {
        let (server, request) = (Server::start(&[]), frame(0, &payload));
        let began = Instant::now();
        let (_, status) =
            Connection::open(server.address).await.exchange::<()>(method, &[], request).await;
        assert_eq!(status.code(), Code::InvalidArgument);
        println!(
            "{name}: refused in {:.0?}, peak {:.0} MiB",
            began.elapsed(),
            server.process.memory("VmHWM")
        );
    }
}

/// Each server's idleness overlaps the next crowd.
async fn admission() {
    let mut idlers = JoinSet::new();
    let mut report = |line: String, server: Server| {
        println!("{line}; peak {:.0} MiB", server.process.memory("VmHWM"));
        idlers.spawn(async move {
            sleep(Duration::from_secs(15)).await;
            server.process.memory("VmRSS")
        });
    };

    let server = Server::start(&crowds::ROOM);
    let board =
        Board { include_statistics: true, ..named("x".repeat(900), track(400, &[(390, 2)])) };
    let clients = send_batches(server.address, 60, 1, &batch_of(board));
    server.wait_for_metric("ladders_bytes_in_flight", |held| held > 1.2e8).await;
    let (solve, batch) =
        (time_upload(&server, 500_000).await, crowds::time_tiny_gzip_batch(&server).await);
    clients.join_all().await;
    report(
        format!("beside 60 statistics batches: 500 KB in {solve:.0?}, gzip in {batch:.0?}"),
        server,
    );

    for holder in [Holder::NeverHalfCloses, Holder::Trickles, Holder::StopsReading] {
        let server = Server::start(&crowds::ROOM);
        let _holders = crowds::hold(&server, holder).await;
        let (small, large) =
            (time_upload(&server, 4_000_000).await, time_upload(&server, 16_000_000).await);
        report(
            format!("beside 14 of {holder:?}: 4 MB in {small:.0?}, 16 MB in {large:.1?}"),
            server,
        );
    }

    let server = Server::start(&[]);
    let (held, size) = crowds::gzip_batches(&server).await;
    report(format!("100 gzip batches hold {:.2} times their real size", held / size), server);

    for streams in [16, 48] {
        let server = Server::start(&[]);
        let _streams = crowds::statistics_streams(&server, streams).await;
        let p99 = p99(&Connection::open(server.address).await, 100_000).await;
        report(format!("beside {streams} streams of statistics: p99 {p99:.1?}"), server);
    }

    let server = Server::start(&[]);
    let (_, status) = Connection::open(server.address)
        .await
        .exchange::<()>("Solve", &[], overrunning_matrix())
        .await;
    report(format!("an overrunning matrix: {:?}", status.code()), server);
    println!("MiB kept when idle: {:.0?}", idlers.join_all().await);
}

async fn p99(connection: &Connection, squares: u32) -> Duration {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 1000 && began.elapsed() < Duration::from_secs(8) {
        times.push(solve_plain(connection, squares).await);
        sleep(Duration::from_millis(1)).await;
    }
    times.sort();
    times[times.len() * 99 / 100]
}

/// Ends only if the server ends the stream.
async fn write_and_never_read(connection: Connection, board: Bytes) {
    let (mut sender, _receiver) = connection.stream().await;
    while sender.send(board.clone()).await {
        tokio::task::coop::consume_budget().await;
    }
}

async fn solve_plain(connection: &Connection, squares: u32) -> Duration {
    time_solve(connection, &track(squares, &[]), squares).await
}

async fn stalled(name: &str, flags: &[&str], board: Board) {
    let server = Server::start(flags);
    let mut writers = overload::stalled_streams(&server, 10, &board, 0).await;
    let boards = server.wait_until_stalled(100 << 20).await;
    // The windows fill after the last answer.
    sleep(Duration::from_secs(5)).await;
    let slowest = solve_plain(&Connection::open(server.address).await, 100_000).await;
    assert!(writers.try_join_next().is_none(), "a stream was ended");
    let peak = server.process.memory("VmHWM");
    println!(
        "{name}: peak {peak:.0} MiB, {:.0} boards answered a stream, new calls within {slowest:.0?}",
        boards / 100.0
    );
}

async fn fairness(name: &str, boards: Vec<Board>) {
    let server = Server::start(&[]);
    let connection = Connection::open(server.address).await;
    let (mut batch, _receiver) = connection.call("SolveBatch", &[]).await;
    batch.send(message(&BoardBatch { boards })).await;
    batch.finish();
    server.wait_for_metric("ladders_boards_total", |boards| boards > 0.0).await;
    print!("{name}: p99");
    // The first is solved on the I/O thread. The second must wait for a worker.
    for squares in [100, 100_000] {
        print!(" {:.1?} at {squares} squares,", p99(&connection, squares).await);
    }
    assert_eq!(server.metric(r#"ladders_open_calls{method="SolveBatch"}"#), 1.0);
    let began = Instant::now();
    batch.cancel();
    server.wait_until_idle().await;
    println!(" stopped and freed {:.0?} after the cancel", began.elapsed());
}

async fn mixed() {
    let (server, boards) = (Server::start(&[]), solved_grids("leetcode"));
    let (address, until) = (server.address, Instant::now() + SOAK);
    let mut good = JoinSet::new();
    for workload in [
        Workload::streamed(&boards),
        Workload::batched(&boards),
        Workload::streamed(&solved_grids("large")),
    ] {
        good.spawn(drive(Connection::open(address).await, workload, 0, until));
    }
    let rounds = (0..12_u64).map(async |seed| {
        let (mut rng, mut rounds) = (fastrand::Rng::with_seed(seed), 0);
        let _ = timeout_at(until.into(), async {
            loop {
                misbehave(
                    Connection::open(address).await,
                    seed % 4,
                    Duration::from_millis(rng.u64(50..3000)),
                )
                .await;
                rounds += 1;
            }
        })
        .await;
        rounds
    });
    let memory = async {
        let mut samples = Vec::new();
        while Instant::now() < until {
            samples.push(server.process.memory("VmRSS"));
            sleep(Duration::from_millis(500)).await;
        }
        samples
    };
    let (boards, rounds, memory) = tokio::join!(good.join_all(), join_all(rounds), memory);
    server.wait_until_idle().await;
    println!(
        "{} answers checked beside {} misbehaving calls",
        boards.iter().sum::<usize>(),
        rounds.iter().sum::<u32>()
    );
    let medians = memory
        .chunks(memory.len().div_ceil(6))
        .map(|part| harness::median(part.iter().copied()).round());
    println!(
        "median MiB in each half minute: {:?}, peak {:.0}",
        Vec::from_iter(medians),
        server.process.memory("VmHWM")
    );
}

/// One call on a connection of its own, which is then dropped.
async fn misbehave(connection: Connection, kind: u64, patience: Duration) {
    let heavy = message(&slow_search()).repeat(5000);
    match kind {
        0 => {
            let boards =
                [frame(0, b"\xff\xff"), message(&track(9, &[(2, 99)])), message(&track(9, &[]))]
                    .concat()
                    .repeat(500);
            let (solutions, status) = connection
                .exchange::<Solution>("SolveStream", &[], [boards, vec![0, 9, 0, 0, 0]].concat())
                .await;
            assert_eq!((solutions.len(), status.code()), (1500, Code::ResourceExhausted));
            assert!(
                solutions
                    .chunks(3)
                    .all(|three| error(&three[0]).0 != error(&three[1]).0 && moves(&three[2]) == 2)
            );
            sleep(patience / 10).await;
        }
        1 => {
            let board = message(&named("x".repeat(1000), track(9, &[])));
            assert!(
                timeout(patience, write_and_never_read(connection, board.into())).await.is_err()
            );
        }
        2 => assert!(
            timeout(patience, connection.exchange::<()>("SolveStream", &[], heavy)).await.is_err()
        ),
        _ => {
            let deadline = format!("{}m", patience.as_millis());
            let (_, status) = connection
                .exchange::<()>("SolveStream", &[("grpc-timeout", &deadline)], heavy)
                .await;
            assert_eq!(status.code(), Code::DeadlineExceeded);
        }
    }
}
