//! `ladders generate`.

use std::collections::HashSet;

use crate::support::oracle::Game;
use crate::support::process::{generate, run};

fn games(style: &str, size: usize, count: usize) -> Vec<(String, Game)> {
    let boards = generate(&format!("--style {style} --size {size} --count {count} --seed 9"));
    assert_eq!(boards.len(), count);
    let check = |(id, cells): (_, Vec<i32>)| {
        let game = Game::from_cells(&cells, size);
        assert_eq!(game.board().unwrap().squares() as usize, size * size);
        assert!(
            game.jumps().iter().all(|&(source, _)| source != 1 && source != game.last()),
            "{game:?}"
        );
        (id, game)
    };
    boards.into_iter().map(check).collect()
}

#[test]
fn a_seed_gives_the_same_boards_everywhere() {
    let first = |flags: &str| generate(&format!("--size 4 --style {flags}")).remove(0).1;
    assert_eq!(
        first("random --density 0.3 --seed 1"),
        [-1, -1, -1, -1, 5, 6, -1, 6, -1, -1, -1, 6, -1, -1, -1, 6]
    );
    assert_eq!(
        first("classic --seed 1"),
        [-1, -1, -1, -1, -1, 1, 5, -1, -1, -1, 12, -1, -1, -1, -1, 7]
    );
    assert_eq!(
        first("hard --seed 1"),
        [-1, -1, -1, -1, 16, 9, -1, -1, -1, -1, 9, -1, -1, -1, -1, -1]
    );
    assert_ne!(first("classic --seed 1"), first("classic --seed 2"));
}

#[test]
fn every_style_and_size_is_valid_and_solve_reads_it() {
    for style in ["random", "classic", "hard"] {
        for size in [2, 3, 4, 5, 6, 7, 20] {
            let moves: String = games(style, size, 60)
                .iter()
                .map(|(_, game)| format!("{}\n", game.moves()))
                .collect();
            let boards = run(
                &[
                    "generate",
                    "--style",
                    style,
                    "--size",
                    &size.to_string(),
                    "--count=60",
                    "--seed=9",
                ],
                "",
            );
            assert_eq!(run(&["solve", "--output", "moves"], boards.stdout).stdout, moves);
        }
    }
    assert_eq!(run(&["generate", "--style", "classic", "--density", "0.5"], "").code, 2);
}

#[test]
fn a_range_of_sizes_as_bare_matrices() {
    let flags = "--size 2-20 --count 300 --style hard";
    let output =
        run(&Vec::from_iter("generate --output matrix".split(' ').chain(flags.split(' '))), "");
    let matrices: Vec<Vec<Vec<i32>>> =
        output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        matrices
            .iter()
            .map(|rows| rows.concat())
            .eq(generate(flags).into_iter().map(|(_, cells)| cells))
    );
    assert_eq!(HashSet::<_>::from_iter(matrices.iter().map(Vec::len)), HashSet::from_iter(2..=20));
    assert_eq!(run(&["generate", "--size", "9-3"], "").code, 2);
}

#[test]
fn random_keeps_to_its_density_and_longest_jump() {
    let jumps: Vec<_> = games("random --density 0.25 --longest-jump 7", 20, 100)
        .iter()
        .flat_map(|(_, game)| game.jumps())
        .collect();
    assert!((9500..10_400).contains(&jumps.len()), "{}", jumps.len());
    assert_eq!(jumps.iter().map(|(source, target)| source.abs_diff(*target)).max(), Some(7));
}

#[test]
fn classic_boards_can_be_won_from_anywhere_and_share_no_square() {
    for size in [3, 6, 10, 25] {
        for (_, game) in games("classic", size, 300) {
            let jumps = game.jumps();
            assert_eq!(
                jumps
                    .iter()
                    .flat_map(|&(source, target)| [source, target])
                    .collect::<HashSet<_>>()
                    .len(),
                2 * jumps.len()
            );
            assert!(game.distances_to_win().iter().all(Option::is_some), "{game:?}");
            assert!(
                size != 10
                    || (
                        jumps.len(),
                        jumps.iter().filter(|(source, target)| source < target).count()
                    ) == (19, 9)
            );
        }
    }
}

/// A search that marks the squares it lands on and those it jumps to in one set.
fn with_one_visited_set(game: &Game) -> Option<u32> {
    let (mut seen, mut level) = (HashSet::from([1]), vec![1]);
    (1..game.last()).find(|_| {
        let landings = level.iter().flat_map(|at| at + 1..=game.last().min(at + 6));
        let mut arrive = |square: u32| {
            seen.insert(square)
                .then(|| game.leads_to[square as usize])
                .inspect(|&to| seen.extend([to]))
        };
        level = landings.filter_map(&mut arrive).collect();
        level.contains(&game.last())
    })
}

/// Relaxes the squares in order a fixed number of times. Each backward jump needs another pass.
fn after_passes(game: &Game, passes: u32) -> Option<u32> {
    let last = game.last() as usize;
    let mut moves = vec![None::<u32>; last + 1];
    moves[1] = Some(0);
    for from in (0..passes).flat_map(|_| 1..last) {
        let Some(so_far) = moves[from] else { continue };
        for &to in &game.leads_to[from + 1..=last.min(from + 6)] {
            let best = &mut moves[to as usize];
            *best = Some(best.map_or(so_far + 1, |best| best.min(so_far + 1)));
        }
    }
    moves[last]
}

#[test]
fn each_hard_family_exposes_its_mistake() {
    for (size, expected_families) in [(6, 8), (7, 9), (19, 10), (20, 9)] {
        let mut families = HashSet::new();
        for (id, cells) in generate(&format!("--style hard --size {size} --count 300 --seed 9")) {
            let game = Game::from_cells(&cells, size);
            let (family, right, last) =
                (id.rsplit_once('-').unwrap().0, game.fewest_moves(), game.last());
            let without = |ignored: &dyn Fn(u32, u32) -> bool| {
                let leads_to = (0..)
                    .zip(&game.leads_to)
                    .map(|(square, &to)| if ignored(square, to) { square } else { to });
                Game { leads_to: leads_to.collect(), ..game.clone() }.fewest_moves()
            };
            let wrong = match family {
                "chain" => {
                    let mut chained = game.clone();
                    chained.rules.chain_jumps = true;
                    chained.fewest_moves()
                }
                "revisit" => with_one_visited_set(&game),
                // Treating every snake as a square to avoid, or as no snake at all.
                "helpful-snake" | "unreachable" => without(&|square, to| to < square),
                // Looking for the win only where a roll lands.
                "ladder-to-last" => without(&|_, to| to == last),
                // Giving up after far fewer moves than there are squares.
                "long-route" => right.filter(|&moves| moves < last - 10),
                "odd-rows" => {
                    let mirrored = cells.chunks(size).flat_map(|row| row.iter().rev().copied());
                    Game::from_cells(&Vec::from_iter(mirrored), size).fewest_moves()
                }
                "past-a-byte" => {
                    let cut =
                        cells.iter().map(|&cell| if cell < 0 { cell } else { (cell % 256).max(1) });
                    Game::from_cells(&Vec::from_iter(cut), size).fewest_moves()
                }
                // Taking a square that leads to itself for a dead end.
                "own-square" => {
                    let plain = Game::from_cells(
                        &Vec::from_iter(cells.iter().map(|&cell| cell.min(1))),
                        size,
                    );
                    let dead_ends = (0..).zip(game.leads_to.iter().zip(plain.leads_to));
                    let leads_to = dead_ends
                        .map(|(square, (&to, plain))| if to == square { plain } else { to });
                    Game { leads_to: leads_to.collect(), ..game.clone() }.fewest_moves()
                }
                "long-descent" => after_passes(&game, last - 14),
                other => panic!("unknown family {other}"),
            };
            assert_ne!(wrong, right, "{id}: {game:?}");
            assert_eq!(right.is_none(), family == "unreachable");
            families.insert(family.to_owned());
        }
        assert_eq!(families.len(), expected_families);
    }
}

fn run_words(line: &str, input: &str) -> crate::support::process::Output {
    crate::support::process::run(&Vec::from_iter(line.split_whitespace()), input)
}

#[test]
fn a_wanted_length_is_met_within_one_percent() {
    for (turns, players, rules) in [
        (12.0, 1, ""),
        (300.0, 1, "--start-off-board"),
        (30.0, 4, "--start-off-board --overshoot bounce"),
        (40.5, 2, "--die-sides 3 --chain-jumps"),
    ] {
        let generate =
            format!("generate --style classic --turns {turns} --players {players} {rules}");
        let [json, jumps] = ["", "--output jumps"]
            .map(|output| run_words(&format!("{generate} {output}"), "").stdout);
        assert_eq!(json, run_words(&generate, "").stdout);
        // The JSON carries its rules, and the list needs the flags again.
        for (flags, board) in [(String::new(), &json), (format!("--squares 100 {rules}"), &jumps)] {
            let output =
                run_words(&format!("analyze --output json --players {players} {flags}"), board);
            let found: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
            let rounds = found["race"]["meanRounds"].as_f64().unwrap();
            assert!((rounds - turns).abs() <= 0.01 * turns, "{generate}: {rounds}");
            let ends = found["jumps"].as_array().unwrap().iter().map(|effect| &effect["jump"]);
            let ends = Vec::from_iter(
                ends.map(|jump| ["source", "target"].map(|end| jump[end].as_u64().unwrap())),
            );
            assert_eq!(HashSet::<&u64>::from_iter(ends.iter().flatten()).len(), 38);
            assert_eq!(ends.iter().filter(|[source, target]| source < target).count(), 9);
            assert!(ends.iter().all(|[source, _]| (2..100).contains(source)));
        }
    }
}

#[test]
fn a_length_that_cannot_be_reached_gives_the_nearest() {
    for (flags, cause) in [
        ("--style classic --size 4 --turns 1", "the nearest found was "),
        ("--turns 30", "--style classic"),
        ("--start-off-board", "only to --turns"),
        ("--output jumps --count 2", "one board"),
    ] {
        let output = run_words(&format!("generate {flags}"), "");
        assert!(
            output.code == 2 && output.stdout.is_empty() && output.stderr.contains(cause),
            "{output:?}"
        );
    }
}
