//! The library alone, from cells in memory to an answer, beside the textbook search.

mod harness;

use std::hint::black_box;
use std::time::Instant;

use harness::{Rounds, peers::textbook, workloads};
use ladders::{Board, Rules, Solver};

fn main() {
    if !(harness::should_run() && harness::section("core", "nanoseconds a board")) {
        return;
    }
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
