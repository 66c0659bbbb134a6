//! Statistics against closed forms, known figures and a naive table.

use fastrand::Rng;
use ladders::{Board, ErrorKind, Overshoot, Rules, Statistics};

use crate::support::boards::{cruel, printed_game};
use crate::support::oracle::{Game, random_rules};

fn of(squares: u32, jumps: impl IntoIterator<Item = (u32, u32)>, rules: Rules) -> Statistics {
    Statistics::of(&Board::from_track(squares, jumps, rules).unwrap()).unwrap()
}

#[track_caller]
fn assert_close(found: Option<f64>, expected: f64, relative: f64) {
    assert!(
        (found.unwrap() - expected).abs() <= relative * expected.abs(),
        "{found:?} is not {expected}"
    );
}

#[test]
fn the_printed_milton_bradley_game() {
    let mut rules = Rules::default();
    rules.start_off_board = true;
    let found = of(100, printed_game(), rules);
    assert_close(found.mean_moves, 39.225_122_3, 1e-9);
    assert_eq!((found.median_moves, found.p90_moves), (Some(32), Some(72)));
    assert_eq!((found.finish_probability, found.trap_squares), (1.0, 0));
}

#[test]
fn cruel_boards_keep_nine_digits() {
    for sixes in [1, 5, 14, 15, 16, 25, 200, 390] {
        let found = of(6 * sixes + 1, cruel(sixes), Rules::default());
        // The closed form of the wait for a run of successes.
        let odds = 6_f64.powi(sixes as i32);
        let spread = 1.0 - f64::from(2 * sixes + 1) * (5.0 / 6.0) / odds - 1.0 / odds / odds / 6.0;
        assert_close(found.mean_moves, 1.2 * (odds - 1.0), 1e-10);
        assert_close(found.standard_deviation, 1.2 * odds * spread.sqrt(), 1e-10);
        assert_eq!(found.median_moves.is_some(), sixes <= 5);
    }
}

#[test]
fn figures_past_a_double_are_absent_and_a_trap_behind_them_is_still_weighed() {
    let found = of(6 * 450 + 1, cruel(450), Rules::default());
    assert_eq!(
        (found.finish_probability, found.mean_moves, found.standard_deviation),
        (1.0, None, None)
    );

    // After the sixes, one roll in six wins and one falls into a pit.
    let top = 6 * 450 + 1;
    let exits =
        (1..=6).map(|roll| (top + roll, [top + 7, top + 20, 1, 1, 1, 1][roll as usize - 1]));
    let pit = (top + 8..top + 14).map(|square| (square, top + 7));
    let found = of(top + 20, cruel(450).chain(exits).chain(pit), Rules::default());
    assert_close(Some(found.finish_probability), 0.5, 1e-10);
    assert_eq!((found.trap_squares, found.mean_moves), (1, None));
}

#[test]
fn a_chance_of_finishing_may_depend_on_odds_that_no_double_holds() {
    // A ladder leads to a perch from which all rolls lead back. Only the sixes get past it, to
    // a win or a pit.
    let (top, perch, pit) = (6 * 450 + 1, 6 * 450 + 8, 6 * 450 + 15);
    let mut jumps: Vec<_> = cruel(450)
        .map(|(source, target)| (source, if source == 2 { perch } else { target }))
        .collect();
    jumps.extend((1..=6).flat_map(|roll| {
        [(top + roll, if roll > 3 { pit } else { pit + 7 }), (perch + roll, 1), (pit + roll, pit)]
    }));
    assert_close(Some(of(pit + 7, jumps, Rules::default()).finish_probability), 0.5, 1e-10);
}

/// Only `before` sixes in a row do not win at once, and then only `after` sixes in a row do.
#[test]
fn a_finite_figure_survives_squares_whose_own_would_overflow() {
    for (before, after) in [(199, 199), (90, 400), (240, 250)] {
        let (gate, last) = (6 * before + 1, 6 * (before + after) + 1);
        let jumps = cruel(before + after)
            .map(|(source, _)| (source, if source < gate { last } else { gate }));
        let found = of(last, jumps, Rules::default());
        let power = |exponent: f64| 6_f64.powf(exponent);
        let (before, after) = (f64::from(before), f64::from(after));
        assert_close(found.mean_moves, 1.2 + 1.2 * power(after - before), 1e-10);
        let deviation = 1.2 * 2_f64.sqrt() * power(after - before / 2.0);
        assert_close(found.standard_deviation, deviation, 1e-10);
    }
}

const DEVIATION_OF_16_000_BY_COIN: f64 = 34.452_687_185_777;

fn coin() -> Rules {
    let mut rules = Rules::default();
    rules.die_sides = 2;
    rules
}

#[test]
fn a_long_plain_track_keeps_nine_digits_of_its_deviation() {
    assert_close(of(16_000, [], coin()).standard_deviation, DEVIATION_OF_16_000_BY_COIN, 1e-10);
}

/// The first one that is tossed leads to the long plain track, which adds a variance of 2. Only 400
/// twos in a row lead to a gate, from which only 45 more win.
#[test]
fn a_rarely_reached_square_with_a_huge_mean_costs_the_deviation_no_digits() {
    let (gate, top) = (801, 891);
    let (plain, last) = (top + 1, top + 16_000);
    let ones = (2..top).step_by(2).map(|one| (one, if one < gate { plain } else { gate }));
    let found = of(last, ones.chain([(top, last)]), coin());
    let expected = (2.0 + DEVIATION_OF_16_000_BY_COIN.powi(2)).sqrt();
    assert_close(found.standard_deviation, expected, 1e-10);
}

#[test]
fn games_with_no_chance_in_them() {
    let mut rules = Rules::default();
    rules.die_sides = 1;
    for squares in [1, 2, 3000] {
        let found = of(squares, [], rules);
        assert_eq!(
            (found.mean_moves, found.standard_deviation),
            (Some(f64::from(squares - 1)), Some(0.0))
        );
        assert_eq!((found.median_moves, found.p90_moves), (Some(squares - 1), Some(squares - 1)));
        assert_eq!(found.first_player_win_probability, Some(1.0));
    }
    // Exactly half of all games end on the first toss of a coin.
    (rules.die_sides, rules.overshoot) = (2, Overshoot::Win);
    assert_eq!(of(3, [], rules).median_moves, Some(1));
}

#[test]
fn large_boards_are_served_up_to_the_limits() {
    let mut rng = Rng::with_seed(1);
    let jumps: Vec<_> = (0..1000).map(|index| (5 + 10 * index, rng.u32(1..10_000))).collect();
    assert!(of(10_000, jumps, Rules::default()).standard_deviation.unwrap() > 1.0);
    assert!(of(10_000, [], Rules::default()).first_player_win_probability.unwrap() > 0.5);

    for (squares, jumps, limit) in
        [(20_001, 0, "20001; the limit is 20000"), (9000, 2501, "2501; the limit is 2500")]
    {
        let board =
            Board::from_track(squares, (0..jumps).map(|index| (2 + index, 1)), Rules::default())
                .unwrap();
        let error = Statistics::of(&board).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TooLarge);
        assert!(error.to_string().ends_with(limit), "{error}");
    }
}

/// The chance of winning on each move, until hardly any game that could still be won is left.
fn naive_table(game: &Game) -> Option<Vec<f64>> {
    let (to_win, last) = (game.distances_to_win(), game.last() as usize);
    let outcomes: Vec<Vec<_>> = (0..game.last()).map(|at| game.outcomes(at).collect()).collect();
    let mut standing = vec![0.0; last + 1];
    standing[game.start() as usize] = 1.0;
    let mut wins = Vec::new();
    while wins.len() < 3000 {
        wins.push(standing[last]);
        if (0..last).all(|at| to_win[at].is_none() || standing[at] < 1e-19) {
            return Some(wins);
        }
        let mut next = vec![0.0; last + 1];
        for (outcomes, chance) in outcomes.iter().zip(standing) {
            outcomes.iter().for_each(|&to| next[to as usize] += chance / outcomes.len() as f64);
        }
        standing = next;
    }
    None
}

#[test]
fn every_mix_of_rules_matches_a_naive_table() {
    let mut rng = Rng::with_seed(2);
    let (mut trapped, mut free) = (0, 0);
    for _ in 0..1500 {
        let (squares, density) = (rng.u32(1..40), rng.choice([0.0, 0.2, 0.5, 0.9]).unwrap());
        let mut game = Game::random(&mut rng, squares, density, 15);
        game.rules = random_rules(&mut rng, squares);
        game.rules.chain_jumps &= !game.has_cycle();
        let Some(wins) = naive_table(&game) else { continue };
        let found = Statistics::of(&game.board().unwrap()).unwrap();
        let near = |found: Option<f64>, expected: f64| {
            assert!(
                (found.unwrap() - expected).abs() < 1e-9 * expected.max(1.0),
                "{found:?} {expected} {game:?}"
            )
        };

        let places = game.distances_from(game.start()).into_iter().zip(game.distances_to_win());
        let traps =
            places.filter(|(reached, to_win)| reached.is_some() && to_win.is_none()).count();
        assert_eq!(found.trap_squares as usize, traps, "{game:?}");
        near(Some(found.finish_probability), wins.iter().sum());
        if traps > 0 {
            assert_eq!((found.mean_moves, found.median_moves), (None, None));
            trapped += u32::from(found.finish_probability > 0.0);
            continue;
        }
        free += 1;
        let expect = |figure: &dyn Fn(f64) -> f64| {
            (0..).zip(&wins).map(|(moves, chance)| figure(f64::from(moves)) * chance).sum::<f64>()
        };
        let mean = expect(&|moves| moves);
        near(found.mean_moves, mean);
        near(
            found.standard_deviation.map(|deviation| deviation * deviation),
            expect(&|moves| (moves - mean).powi(2)),
        );
        let within: Vec<f64> = wins
            .iter()
            .scan(0.0, |sum, chance| Some(std::mem::replace(sum, *sum + chance) + chance))
            .collect();
        let quantile = |share: f64| {
            within.iter().position(|&sum| sum >= share - 1e-12).map(|moves| moves as u32)
        };
        assert_eq!(
            (found.median_moves, found.p90_moves),
            (quantile(0.5), quantile(0.9)),
            "{game:?}"
        );
        near(
            found.first_player_win_probability,
            wins.iter().zip(&within).map(|(now, by_now)| now * (1.0 - by_now + now)).sum(),
        );
    }
    assert!(trapped >= 5 && free >= 500, "{trapped} winnable with traps, {free} without");
}
