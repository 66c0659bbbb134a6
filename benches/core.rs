//! The library alone, from cells in memory to an answer, beside the textbook search.

mod harness;

use std::hint::black_box;
use std::time::Instant;

use harness::{Rounds, peers::textbook, workloads};
use ladders::{Board, Rules, Solver};

fn main() {
    if !harness::should_run() {
        return;
    }
    if harness::section("core", "nanoseconds a board") {
        standard();
    }
    if harness::section("crossing", "microseconds for a million cells whose jumps go anywhere") {
        crossing();
    }
}

/// Jumps that cross many others suit the leaps worst, because each one reorders the stops.
fn crossing() {
    let (mut rng, mut solver) = (fastrand::Rng::with_seed(909), Solver::new());
    for jumps in [1000, 10_000, 100_000] {
        let mut cells = vec![-1; 1_000_000];
        for _ in 0..jumps {
            cells[rng.usize(1000..999_000)] = rng.i32(1..=1_000_000);
        }
        let load = || Board::from_grid(&cells, 0, Rules::default()).unwrap();
        let (board, answer) = (load(), u32::try_from(textbook(&cells)).ok());
        let rounds = Rounds::of(3, |contender| {
            let began = Instant::now();
            let found = match contender {
                0 => u32::try_from(textbook(black_box(&cells))).ok(),
                1 => solver.fewest_moves(black_box(&board)),
                _ => solver.fewest_moves(&load()),
            };
            assert_eq!(found, answer);
            began.elapsed().as_secs_f64() * 1e6
        });
        let [a, b, c] = [0, 1, 2].map(|contender| rounds.median(|round| round[contender]));
        println!("{jumps:7} jumps: textbook {a:.0}, search {b:.0}, load and search {c:.0}");
    }
}

fn standard() {
    println!(
        "{:10} {:>12} {:>12} {:>12} {:>16}",
        "", "textbook", "search", "portable", "load and search"
    );
    for (name, _) in workloads::STANDARD {
        let cells = workloads::cells(name);
        let load = |index: usize| Board::from_grid(&cells[index], 0, Rules::default()).unwrap();
        let boards: Vec<_> = (0..cells.len()).map(load).collect();
        let answers: Vec<_> =
            cells.iter().map(|cells| u32::try_from(textbook(cells)).ok()).collect();
        let (mut tuned, mut portable) = (Solver::new(), Solver::portable());
        let rounds = Rounds::of(4, |contender| {
            let began = Instant::now();
            for (index, &answer) in answers.iter().enumerate() {
                let found = match contender {
                    0 => u32::try_from(textbook(black_box(&cells[index]))).ok(),
                    1 => tuned.fewest_moves(black_box(&boards[index])),
                    2 => portable.fewest_moves(black_box(&boards[index])),
                    _ => tuned.fewest_moves(&load(index)),
                };
                assert_eq!(found, answer);
            }
            began.elapsed().as_nanos() as f64 / answers.len() as f64
        });
        let [a, b, c, d] = [0, 1, 2, 3].map(|contender| rounds.median(|round| round[contender]));
        println!("{name:10} {a:12.0} {b:12.0} {c:12.0} {d:16.0}");
    }
}
