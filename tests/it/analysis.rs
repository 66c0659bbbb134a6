//! `Analyze` against known figures, closed forms and a naive dense solve.

use std::collections::HashMap;

use fastrand::Rng;
use ladders::Overshoot;
use ladders::proto::{self, Analysis, board_error::Code};
use prost::Message;

use crate::support::boards::{cruel, printed_game, rules_message, track};
use crate::support::oracle::{Game, random_rules};
use crate::support::process::{Server, run};
use crate::support::raw::{Connection, field, frame, message, overrunning_matrix};

fn game(squares: u32, jumps: &[(u32, u32)]) -> proto::Game {
    proto::Game { board: Some(track(squares, jumps)), ..Default::default() }
}

fn with_rules(rules: proto::Rules, mut game: proto::Game) -> proto::Game {
    game.board.as_mut().unwrap().rules = Some(rules);
    game
}

fn mean(analysis: &Analysis) -> f64 {
    analysis.statistics.unwrap().mean_moves.unwrap()
}

#[tokio::test]
async fn the_printed_milton_bradley_game() {
    let server = Server::start(&[]);
    let printed = with_rules(
        proto::Rules { start_off_board: true, ..Default::default() },
        game(100, &printed_game()),
    );
    let three = proto::Game { players: 3, ..printed.clone() };
    let found = server.client().await.analyze(three.clone()).await.unwrap().into_inner();
    assert_eq!(found, ladders::analyze(&three).unwrap());
    let again = ladders::analyze(&proto::Game { highest_throws_again: true, ..printed }).unwrap();
    let figures = [
        mean(&found),
        mean(&again),
        found.race.unwrap().mean_rounds,
        found.jumps[14].mean_turns_without,
    ];
    assert_eq!(
        figures.map(|figure| format!("{figure:.4}")),
        ["39.2251", "32.7994", "21.7281", "58.9908"]
    );
}

#[test]
fn cruel_boards_keep_nine_digits() {
    for sixes in [14, 60] {
        let found = ladders::analyze(&game(6 * sixes + 1, &Vec::from_iter(cruel(sixes)))).unwrap();
        let odds = 6_f64.powi(sixes as i32);
        // Each run of sixes is a sixth as common as the one before.
        for (figure, expected) in [
            (found.turns_left[1], 1.2 * (odds - 1.0)),
            (found.visits[7], odds / 6.0),
            (found.visits[6 * sixes as usize - 5], 6.0),
            (found.jumps[0].mean_uses, odds / 6.0),
        ] {
            assert!((figure / expected - 1.0).abs() < 1e-10, "{figure} {expected}");
        }
        assert!(found.race.is_none() && found.encoded_len() < 4 << 20);
    }
    // A turn of nothing but sixes, with a die that hardly ever shows anything else.
    let side_weights = vec![1e-30, 0.0, 0.0, 0.0, 0.0, 1.0];
    let found =
        ladders::analyze(&proto::Game { side_weights, highest_throws_again: true, ..game(3, &[]) })
            .unwrap();
    assert!((found.finish_on_turn[2] - 1.0).abs() < 1e-12 && (mean(&found) - 2.0).abs() < 1e-12);
}

/// A game with each throw spelled out: `(landed on, ended on, chance, goes on)`, by position.
struct Naive(Vec<Vec<Throw>>);
type Throw = (Option<u32>, usize, f64, bool);

impl Naive {
    fn new(game: &Game, dice: &proto::Game) -> Self {
        let sides = game.rules.die_sides;
        let weight = |side: u32| {
            dice.side_weights.get(side as usize - 1).map_or(1.0 / f64::from(sides), |weight| {
                weight / dice.side_weights.iter().sum::<f64>()
            })
        };
        let mut totals = HashMap::from([(0, 1.0)]);
        for _ in 0..dice.dice {
            for (total, chance) in std::mem::take(&mut totals) {
                (1..=sides).for_each(|side| {
                    *totals.entry(total + side).or_default() += chance * weight(side)
                });
            }
        }
        totals.retain(|_, chance| *chance > 0.0);
        let throws = |at| {
            let throw = |(&total, &chance): (&u32, &f64)| {
                let (landed, ended) = game.play(at, total);
                let lands = at + total <= game.last() || game.rules.overshoot != Overshoot::Stay;
                (
                    lands.then_some(landed),
                    ended as usize,
                    chance,
                    dice.highest_throws_again && total == dice.dice * sides && ended != game.last(),
                )
            };
            totals.iter().map(throw).filter(|_| at < game.last()).collect()
        };
        Self((0..=game.last()).map(throws).collect())
    }

    fn reachable(&self, from: usize) -> Vec<usize> {
        let mut found = vec![from];
        for index in 0.. {
            let Some(&at) = found.get(index) else { break };
            self.0[at]
                .iter()
                .for_each(|throw| found.extend(Some(throw.1).filter(|to| !found.contains(to))));
        }
        found
    }

    fn traps(&self, from: usize) -> Vec<u32> {
        let reachable = self.reachable(from);
        let is_trap = |&at: &usize| {
            reachable.contains(&at) && !self.reachable(at).contains(&(self.0.len() - 1))
        };
        (0..self.0.len()).filter(is_trap).map(|at| at as u32).collect()
    }

    /// The mean throws made from each position, by Gauss-Jordan elimination. `None` with traps.
    fn throws_from(&self, start: usize) -> Option<Vec<f64>> {
        let (size, reachable) = (self.0.len(), self.reachable(start));
        let mut rows = vec![vec![0.0; size + 1]; size];
        (0..size).for_each(|at| rows[at][at] = 1.0);
        reachable
            .iter()
            .for_each(|&at| self.0[at].iter().for_each(|throw| rows[throw.1][at] -= throw.2));
        rows[start][size] = 1.0;
        for pivot in 0..size {
            let row = Vec::from_iter(rows[pivot].iter().map(|value| value / rows[pivot][pivot]));
            for other in &mut rows {
                let factor = other[pivot];
                other.iter_mut().zip(&row).for_each(|(value, part)| *value -= factor * part);
            }
            rows[pivot] = row;
        }
        self.traps(start).is_empty().then(|| rows.iter().map(|row| row[size]).collect())
    }

    /// The mean count of the throws that pass `test`.
    fn count(&self, start: usize, test: impl Fn(Option<u32>, usize, bool) -> bool) -> f64 {
        let Some(throws) = self.throws_from(start) else { return f64::INFINITY };
        let share = |at: usize| {
            self.0[at]
                .iter()
                .filter(|throw| test(throw.0, throw.1, throw.3))
                .map(|throw| throw.2)
                .sum::<f64>()
        };
        (0..self.0.len()).map(|at| throws[at] * share(at)).sum()
    }

    fn turns(&self, start: usize) -> f64 {
        self.count(start, |_, _, goes_on| !goes_on)
    }

    fn finish_on_turn(&self, start: usize, turns: usize) -> Vec<f64> {
        let mut standing = vec![0.0; self.0.len()];
        standing[start] = 1.0;
        let mut wins = Vec::new();
        while wins.len() < turns {
            wins.push(std::mem::take(standing.last_mut().unwrap()));
            let mut throwing = std::mem::replace(&mut standing, vec![0.0; self.0.len()]);
            for _ in 0..500 {
                let mut again = vec![0.0; self.0.len()];
                for (throws, share) in self.0.iter().zip(throwing) {
                    throws.iter().for_each(|&(_, to, chance, goes_on)| if goes_on { &mut again } else { &mut standing }[to] += share * chance);
                }
                if again.iter().sum::<f64>() < 1e-17 {
                    break;
                }
                throwing = again;
            }
        }
        wins
    }
}

#[test]
fn every_mix_of_dice_rules_and_players_matches_a_naive_solve() {
    let (mut rng, mut counts) = (Rng::with_seed(1), [0; 3]);
    for _ in 0..700 {
        let (squares, density) = (rng.u32(1..20), rng.choice([0.0, 0.2, 0.4]).unwrap());
        let mut board = Game::random(&mut rng, squares, density, 10);
        board.rules = random_rules(&mut rng, squares);
        board.rules.die_sides = board.rules.die_sides.min(7);
        board.rules.chain_jumps &= !board.has_cycle();
        let (sides, start) = (board.rules.die_sides, board.start() as usize);
        let side_weights =
            Vec::from_iter((0..sides * u32::from(rng.bool())).map(|_| rng.u8(..4).into()));
        let dice = proto::Game {
            dice: rng.choice([1, 1, 2, 3]).unwrap(),
            side_weights,
            highest_throws_again: rng.bool(),
            players: rng.u32(1..5),
            board: None,
        };
        let asked = with_rules(
            rules_message(board.rules),
            proto::Game { board: Some(track(squares, &board.jumps())), ..dice.clone() },
        );
        let is_unplayable = (board.rules.overshoot == Overshoot::Bounce
            && dice.dice * sides > squares)
            || (!dice.side_weights.is_empty()
                && dice.side_weights.iter().all(|&weight| weight == 0.0))
            || (dice.highest_throws_again
                && (0..sides as usize - 1).all(|side| dice.side_weights.get(side) == Some(&0.0)));
        assert_eq!(
            ladders::analyze(&asked).err().map(|error| error.kind()),
            is_unplayable.then_some(ladders::ErrorKind::BadRules)
        );
        let Ok(found) = ladders::analyze(&asked) else { continue };
        let naive = Naive::new(&board, &dice);
        if found.finish_on_turn.len() > 3000 {
            continue;
        }
        let near = |found: f64, expected: f64| {
            assert!(
                found == expected || (found - expected).abs() < 1e-7 * expected.clamp(1.0, 1e9),
                "{found} {expected} {asked:?}"
            )
        };

        let (statistics, wins) = (
            found.statistics.unwrap(),
            naive.finish_on_turn(start, 2 * found.finish_on_turn.len() + 20),
        );
        assert_eq!(found.traps, naive.traps(start), "{asked:?}");
        assert_eq!(
            found.fewest_turns,
            wins.iter().position(|&chance| chance > 0.0).map_or(-1, |turn| turn as i32),
            "{asked:?}"
        );
        found
            .finish_on_turn
            .iter()
            .zip(&wins)
            .for_each(|(&found, &expected)| near(found, expected));
        near(found.finish_on_turn.iter().sum(), statistics.finish_probability);
        near(statistics.finish_probability, wins.iter().sum());
        (0..=squares as usize).for_each(|at| near(found.turns_left[at], naive.turns(at)));
        if dice.dice == 1 && dice.side_weights.is_empty() && !dice.highest_throws_again {
            let solution = ladders::solve(&proto::Board {
                include_statistics: true,
                ..asked.board.clone().unwrap()
            });
            assert_eq!(
                (solution.statistics, found.fewest_turns),
                (found.statistics, board.moves())
            );
            counts[0] += 1;
        }
        let Some(race) = &found.race else {
            assert!(!found.traps.is_empty() && found.visits.is_empty() && found.jumps.is_empty());
            counts[1] += 1;
            continue;
        };
        counts[2] += 1;
        near(mean(&found), naive.turns(start));
        near(
            statistics.standard_deviation.unwrap().powi(2),
            (0..)
                .zip(&wins)
                .map(|(turn, chance)| (f64::from(turn) - mean(&found)).powi(2) * chance)
                .sum(),
        );
        (0..=squares as usize)
            .for_each(|at| near(found.visits[at], naive.count(start, |_, ended, _| ended == at)));
        assert!(
            found
                .jumps
                .iter()
                .map(|effect| effect.jump.map(|jump| (jump.source, jump.target)).unwrap())
                .eq(board.jumps())
        );
        for (effect, (source, _)) in found.jumps.iter().zip(board.jumps()) {
            near(effect.mean_uses, naive.count(start, |landed, _, _| landed == Some(source)));
            let mut without = board.clone();
            without.leads_to[source as usize] = source;
            near(effect.mean_turns_without, Naive::new(&without, &dice).turns(start));
        }
        // Seat by seat, turn by turn.
        let (mut unfinished, mut seats, mut rounds, mut turns) =
            (vec![1.0; dice.players as usize], vec![0.0; dice.players as usize], 0.0, 0.0);
        for (round, chance) in (0..).zip(&wins) {
            for seat in 0..seats.len() {
                let wins_now = chance
                    * (0..seats.len())
                        .filter(|&other| other != seat)
                        .map(|other| unfinished[other])
                        .product::<f64>();
                seats[seat] += wins_now;
                rounds += wins_now * f64::from(round);
                turns += wins_now
                    * (f64::from((round - 1) * dice.players as i32) + seat as f64 + 1.0).max(0.0);
                unfinished[seat] -= chance;
            }
        }
        assert_eq!(race.win_probabilities.len(), seats.len());
        race.win_probabilities
            .iter()
            .zip(seats)
            .for_each(|(&found, expected)| near(found, expected));
        near(race.mean_rounds, rounds);
        near(race.mean_turns, turns);
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}

fn large_game(jumps: u32) -> proto::Game {
    let mut rng = Rng::with_seed(2);
    game(
        2500,
        &Vec::from_iter((0..jumps).map(|index| (2 + 2490 * index / jumps, rng.u32(1..2500)))),
    )
}

#[tokio::test]
async fn limits_and_bad_games() {
    let server = Server::start(&[]);
    let mut client = server.client().await;
    assert_eq!(client.analyze(large_game(250)).await.unwrap().into_inner().jumps.len(), 250);
    let nine = || game(9, &[]);
    let hundred_sides = proto::Rules { die_sides: 100, ..Default::default() };
    for (bad, code, text) in [
        (proto::Game::default(), Code::Malformed, "no layout"),
        (game(9, &[(2, 10)]), Code::BadJump, "target 10"),
        (game(10_001, &[]), Code::TooLarge, "10001; the limit is 10000"),
        (large_game(317), Code::TooLarge, "the limit is 250000000"),
        (
            with_rules(hundred_sides, proto::Game { dice: 10, ..game(3000, &[]) }),
            Code::TooLarge,
            "the limit is 2500000",
        ),
        (proto::Game { dice: 11, ..nine() }, Code::BadRules, "11 dice; use 1 to 10"),
        (proto::Game { players: 101, ..nine() }, Code::BadRules, "101 players; use 1 to 100"),
        (
            proto::Game { side_weights: vec![1.0; 5], ..nine() },
            Code::BadRules,
            "5 side weights for a die of 6",
        ),
        (
            proto::Game { side_weights: vec![1.0, f64::NAN, 1.0, 1.0, 1.0, -1.0], ..nine() },
            Code::BadRules,
            "side 2",
        ),
    ] {
        let status = client.analyze(bad).await.unwrap_err();
        assert!(
            status.code() == tonic::Code::InvalidArgument && status.message().contains(text),
            "{status}"
        );
        let detail = tonic_types::Status::decode(status.details()).unwrap().details.remove(0);
        assert_eq!(proto::BoardError::decode(&*detail.value).unwrap().code(), code);
    }
    let overrunning = frame(0, &field(1, &overrunning_matrix()[5..1 << 20]));
    let (_, status) =
        Connection::open(server.address).await.exchange::<()>("Analyze", &[], overrunning).await;
    assert!(status.message().contains("longer than its message"), "{status}");
}

#[tokio::test]
async fn a_long_analysis_shares_its_worker_and_stops_on_a_cancel() {
    let server = Server::start(&["--workers", "1"]);
    let rules = proto::Rules { die_sides: 100, overshoot: 2, ..Default::default() };
    let long = with_rules(rules, proto::Game { dice: 10, ..large_game(316) });
    let connection = Connection::open(server.address).await;
    // The next can begin only once the last has let go of its working memory, and each would
    // keep that for a minute or more.
    for _ in 0..4 {
        let (mut sender, _receiver) = connection.call("Analyze", &[]).await;
        sender.send(message(&long)).await;
        sender.finish();
        server.wait_for_metric("ladders_open_calls", |calls| calls == 1.0).await;
        for _ in 0..5 {
            server.client().await.solve(track(100_000, &[])).await.unwrap();
        }
        sender.cancel();
        server.wait_until_idle().await;
    }
    let needs_the_same_memory = with_rules(rules, proto::Game { dice: 10, ..game(2500, &[]) });
    let next = async { server.client().await.analyze(needs_the_same_memory).await.unwrap() };
    tokio::time::timeout(crate::support::process::PATIENCE, next).await.unwrap();
}

#[test]
fn the_command_reports_in_words_or_in_json() {
    let jumps = String::from_iter(
        printed_game().iter().map(|(source, target)| format!("{source} -> {target}\n")),
    );
    let analyze = |flags: &str| {
        run(
            &Vec::from_iter(
                "analyze --squares=100 --start-off-board".split(' ').chain(flags.split(' ')),
            ),
            &jumps,
        )
    };
    let report = analyze("--players=3").stdout;
    for text in [
        "9 ladders and 10 snakes",
        "Shortest  7 turns",
        "Typical   32 turns",
        "39.2 turns",
        "21.7 rounds",
        "Seat 3 wins",
        "over by round 20, and nine in ten by round 34",
        "are for one player",
        "59.0 (+19.8)",
        "█",
    ] {
        assert!(report.contains(text), "{text}\n{report}");
    }
    let report = analyze("--dice=2").stdout;
    assert!(
        report.contains("a piece on square 99 can never win") && report.contains("--overshoot win"),
        "{report}"
    );
    assert!(!analyze("--dice=2 --overshoot=win").stdout.contains("Traps"));

    let json: serde_json::Value =
        serde_json::from_str(&analyze("--dice=2 --output=json").stdout).unwrap();
    assert_eq!((&json["traps"][0], &json["turnsLeft"][99]), (&99.into(), &"Infinity".into()));
    let bad = analyze("--side-weights=1,2");
    assert!(
        bad.code == 1 && bad.stdout.is_empty() && bad.stderr.contains("one for each side"),
        "{bad:?}"
    );
    for board in ["[[-1]]", "[[-1,1]]", "[[-1,-1]]"] {
        assert_eq!(run(&["analyze", "--players=2"], board).code, 0);
    }
}

#[test]
fn a_jump_on_the_first_square_that_is_not_taken_is_mentioned() {
    let mentions = |flags: &[&str], jumps| {
        let output = run(&[&["analyze", "--squares=100"], flags].concat(), jumps);
        assert_eq!(output.code, 0, "{output:?}");
        output.stdout.contains("--start-off-board")
    };
    assert!(mentions(&[], "1 38"));
    assert!(!mentions(&[], "2 38") && !mentions(&["--start-off-board"], "1 38"));
}
