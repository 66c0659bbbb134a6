//! How the real server's cost grows with the board, and its speed with the workers.

mod harness;

use fastrand::Rng;
use harness::load::measure;
use harness::support::{
    boards::{grid, rules_message, track},
    oracle::Game,
};
use harness::workloads::{Workload, solved_grids};
use harness::{Rounds, ladders_on, peers::textbook, section};
use ladders::proto::Board;

/// Boards of one shape at a scale of 1 or 10, with their answers.
type Shape = fn(&mut Rng, u32) -> (Board, i32);

const SHAPES: [(&str, Shape); 6] = [
    ("squares, 1.6M to 16M, with 1,000 jumps", |rng, scale| {
        random_track(rng, 1_600_000 * scale, 1000, 1000)
    }),
    ("jumps, 100k to 1M, on 4M squares", |rng, scale| {
        random_track(rng, 4_000_000, 100_000 * scale, 1000)
    }),
    ("sparse grid, 1M to 10M cells", |rng, scale| {
        square_grid(1_000_000 * scale, |square, last| {
            if rng.u8(..100) == 0 { near(rng, square, 1000, last) } else { square }
        })
    }),
    ("every square a jump, 300k to 3M", |rng, scale| {
        square_grid(300_000 * scale, |square, last| near(rng, square, 50, last))
    }),
    ("frontier all over, 1M to 10M", |rng, scale| {
        square_grid(1_000_000 * scale, |square, last| {
            // No jump ends near the last square, so the whole board is searched.
            if rng.u8(..100) == 0 { rng.u32(1..last - 1000).min(square + last / 2) } else { square }
        })
    }),
    ("a move per square, 300k to 3M", |_, scale| {
        square_grid(300_000 * scale, |square, _| square.saturating_sub(5).max(1))
    }),
];

fn near(rng: &mut Rng, square: u32, reach: u32, last: u32) -> u32 {
    rng.u32(square.saturating_sub(reach).max(1)..=last.min(square + reach))
}

fn random_track(rng: &mut Rng, squares: u32, jumps: u32, reach: u32) -> (Board, i32) {
    let game = Game::random(rng, squares, f64::from(jumps) / f64::from(squares), reach);
    (track(squares, &game.jumps()), game.moves())
}

fn square_grid(about: u32, mut leads_to: impl FnMut(u32, u32) -> u32) -> (Board, i32) {
    let side = about.isqrt();
    let last = side * side;
    let mut cell = |square| match leads_to(square, last) {
        target if target == square || square == last => -1,
        target => target as i32,
    };
    let squares = (0..side).rev().flat_map(|row| {
        (0..side).map(move |column| {
            row * side + 1 + if row % 2 == 0 { column } else { side - 1 - column }
        })
    });
    let cells: Vec<_> = squares.map(&mut cell).collect();
    (grid(&cells, 0), textbook(&cells))
}

fn main() {
    if !harness::should_run() {
        return;
    }
    let mut rng = Rng::with_seed(909);
    if section("workers", "one stream of boards with 8M squares and 40,000 jumps, on two cores") {
        let games = [(); 4].map(|()| Game::random(&mut rng, 8_000_000, 0.005, 1000));
        let servers = ["1", "2"].map(|workers| ladders_on("0,1", &["--workers", workers]));
        // With the usual die, such a board takes longer to send than to search.
        for die_sides in [6, 5] {
            let workload = Workload::streamed(&games.clone().map(|mut game| {
                game.rules.die_sides = die_sides;
                let rules = Some(rules_message(game.rules));
                (Board { rules, ..track(game.last(), &game.jumps()) }, game.moves())
            }));
            let rounds =
                Rounds::of(2, |index| measure(&servers[index], &workload, 1).boards_per_second);
            let [one, two] = [0, 1].map(|index| rounds.median(|round| round[index]));
            println!(
                "boards a second with {die_sides} sides: one worker {one:.0}, two {two:.0}: {:.2}x",
                rounds.median(|round| round[1] / round[0])
            );
        }
    }
    harness::pin_load();
    if section("linear", "cost of ten times the size") {
        for (name, shape) in SHAPES {
            let workloads =
                [1, 10].map(|scale| Workload::streamed(&[(); 2].map(|()| shape(&mut rng, scale))));
            let servers = [(); 2].map(|()| ladders_on("0", &[]));
            let idle = servers[0].process.memory("VmHWM");
            let rounds = Rounds::of(2, |index| {
                measure(&servers[index], &workloads[index], 1).cpu_nanoseconds
            });
            let [small, large] = servers.map(|server| server.process.memory("VmHWM") - idle);
            let (time, base) =
                (rounds.median(|round| round[1] / round[0]), rounds.median(|round| round[0]) / 1e6);
            println!(
                "{name:40} time {time:4.1}x of {base:4.1} ms, memory {:4.1}x of {small:.0} MiB",
                large / small
            );
        }
    }
    if section("after-huge", "classic boards on a worker that has just solved 16M squares") {
        let (tiny, huge) = (
            Workload::streamed(&solved_grids("classic")),
            Workload::streamed(&[random_track(&mut rng, 16_000_000, 500_000, 1000)]),
        );
        let servers = [(); 2].map(|()| ladders_on("0", &[]));
        let runs = [(&servers[0], &tiny), (&servers[1], &huge), (&servers[1], &tiny)];
        let rounds =
            Rounds::of(3, |index| measure(runs[index].0, runs[index].1, 1).cpu_nanoseconds);
        println!(
            "{:.2}x the CPU time on a fresh worker",
            rounds.median(|round| round[2] / round[0])
        );
    }
}
