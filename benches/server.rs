//! The real server over loopback, pinned to one core with the load on another.

mod harness;

use std::process::Command;
use std::time::{Duration, Instant};

use bytes::Bytes;
use harness::load::{measure, measure_at};
use harness::support::boards::{moves, named, track};
use harness::support::{
    oracle::Game,
    process::{BINARY, Server},
    raw,
    relay::Relay,
};
use harness::workloads::{self, Workload, solved_grids};
use harness::{Rounds, framed, ladders_on, peers, section};

fn main() {
    if !harness::should_run() {
        return;
    }
    harness::pin_load();
    let (ladders, plain) = (ladders_on("0", &[]), peers::start("plain"));
    if section("stream", "server CPU nanoseconds a board on one SolveStream") {
        stream(&ladders, &plain);
    }
    if section("framed", "the same for leetcode, with an HTTP/2 frame for each board") {
        let workload = Workload::streamed(&solved_grids("leetcode"));
        let rounds =
            Rounds::of(2, |index| framed::cpu_nanoseconds([&plain, &ladders][index], &workload));
        let [plain, ladders] = rounds.median_round(|round| round[0] / round[1], |&time| time);
        println!("plain {plain:.0}, ladders {ladders:.0}: {:.1}x", plain / ladders);
    }
    if section("distance", "leetcode boards a second on one stream, through a delaying relay") {
        distance(&ladders, &plain);
    }
    if section("forms", "CPU time a board, as a multiple of a bare streamed grid's") {
        forms(&ladders);
    }
    if section("latency", "median round trip for one classic board, in microseconds") {
        latency(&ladders, &plain);
    }
}

fn stream(ladders: &Server, plain: &Server) {
    let on_backend = |name| {
        let mut command = Command::new("taskset");
        Server::from_command(
            command.args(["-c", "0", BINARY, "serve"]).env("LADDERS_BACKEND", name),
        )
    };
    let (floor, avx2, portable) =
        (peers::start("floor"), on_backend("avx2"), on_backend("portable"));
    for (name, _) in workloads::STANDARD {
        let workload = Workload::streamed(&solved_grids(name));
        let constant = workload.for_the_floor();
        let servers = [plain, ladders, &avx2, &portable, &floor];
        let rounds = Rounds::of(5, |index| {
            measure(servers[index], if index == 4 { &constant } else { &workload }, 1)
                .cpu_nanoseconds
        });
        let [plain, ladders, floor] = [0, 1, 4].map(|index| rounds.median(|round| round[index]));
        let [best, avx2, portable] =
            [1, 2, 3].map(|index| rounds.median(|round| round[0] / round[index]));
        println!(
            "{name:10} plain {plain:.0}, ladders {ladders:.0}, floor {floor:.0}: \
             {best:.1}x, or {avx2:.1}x on avx2 and {portable:.1}x on portable"
        );
    }
}

fn distance(ladders: &Server, plain: &Server) {
    let workload = Workload::streamed(&solved_grids("leetcode"));
    for round_trip in [2, 20].map(Duration::from_millis) {
        let servers =
            [plain, ladders].map(|server| (server, Relay::new(server.address, round_trip)));
        let rounds = Rounds::of(2, |index| {
            measure_at(servers[index].1.address, servers[index].0, &workload, 1).boards_per_second
        });
        let [plain, ladders] = rounds.median_round(|round| round[1] / round[0], |&rate| rate);
        println!(
            "{round_trip:4?}: plain {plain:.0}, ladders {ladders:.0}: {:.1}x",
            ladders / plain
        );
    }
}

/// The same boards as bare grids, with ids, in batches, and as tracks.
fn forms_of(name: &str) -> [Workload; 4] {
    let grids = solved_grids(name);
    let with_ids = grids
        .iter()
        .zip(0..)
        .map(|((board, moves), id)| (named(format!("board-{id:030}"), board.clone()), *moves));
    let tracks = workloads::cells(name).into_iter().zip(&grids).map(|(cells, (_, moves))| {
        (track(cells.len() as u32, &Game::from_cells(&cells, cells.len().isqrt()).jumps()), *moves)
    });
    [
        Workload::streamed(&grids),
        Workload::streamed(&Vec::from_iter(with_ids)),
        Workload::batched(&grids),
        Workload::streamed(&Vec::from_iter(tracks)),
    ]
}

fn forms(ladders: &Server) {
    for (name, _) in workloads::STANDARD {
        let forms = forms_of(name);
        let rounds = Rounds::of(4, |index| measure(ladders, &forms[index], 1).cpu_nanoseconds);
        let [ids, batch, track] =
            [1, 2, 3].map(|index| rounds.median(|round| round[index] / round[0]));
        println!("{name:10} 36-byte ids {ids:.2}x, SolveBatch {batch:.2}x, track {track:.2}x");
    }
}

fn latency(ladders: &Server, plain: &Server) {
    let boards: Vec<_> = solved_grids("classic")[..3000]
        .iter()
        .map(|(board, moves)| (Bytes::from(raw::message(board)), *moves))
        .collect();
    for method in ["Solve", "SolveStream"] {
        let round_trips = async |server: &Server| {
            let connection = raw::Connection::open(server.address).await;
            let (mut sender, mut receiver) = connection.stream().await;
            let mut times = Vec::new();
            for (board, answer) in &boards {
                let began = Instant::now();
                let solution = if method == "Solve" {
                    connection.exchange(method, &[], board.clone()).await.0.remove(0)
                } else {
                    sender.send(board.clone()).await;
                    receiver.solution().await
                };
                times.push(began.elapsed().as_secs_f64() * 1e6);
                assert_eq!(moves(&solution), *answer);
            }
            harness::median(times)
        };
        let rounds = Rounds::of(2, |index| {
            harness::runtime().block_on(round_trips([plain, ladders][index]))
        });
        let [plain, ladders] = [0, 1].map(|index| rounds.median(|round| round[index]));
        println!(
            "{method:12} plain {plain:.0}, ladders {ladders:.0}: {:.2}x",
            rounds.median(|round| round[1] / round[0])
        );
    }
}
