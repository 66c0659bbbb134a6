//! An analysis in words, for a game's designer.

use crate::cli::words::{self, count, list};
use crate::game::{Board, BoardError, DEFAULT_MAX_SQUARES, Overshoot};
use crate::proto::{self, Analysis, Game, JumpEffect, Race, rules};
use crate::wire;

const MOST_BARS: usize = 12;
const LONGEST_BAR: f64 = 40.0;
const MOST_JUMPS: usize = 6;
const MOST_TRAPS: usize = 10;

pub(super) fn of(game: &Game, analysis: &Analysis) -> Result<String, BoardError> {
    let message = game.board.clone().unwrap_or_default();
    let board = Board::try_from(&message)?;
    // Under chained jumps the board keeps only the end of each chain, and not what was read.
    let as_given = Board::try_from(&proto::Board { rules: None, ..message })?;
    let mut sections = vec![rules_in_words(game, &board, &analysis.id)];
    sections.extend(Some(words::jumps(&as_given)).filter(|lines| !lines.is_empty()));
    sections.push(lengths(analysis));
    sections.extend((!analysis.traps.is_empty()).then(|| traps(game, &board, analysis)));
    sections.extend(histogram(analysis));
    sections.extend((game.players > 1 && analysis.traps.is_empty()).then(|| race(analysis)));
    sections.extend(jumps(analysis, game.players));
    Ok(Vec::from_iter(sections.iter().map(|lines| lines.join("\n") + "\n")).join("\n"))
}

fn rules_in_words(game: &Game, board: &Board, id: &str) -> Vec<String> {
    let (rules, last) = (board.rules(), board.squares());
    let ladders = board.jumps().filter(|(source, target)| source < target).count();
    let (ladders, snakes) =
        (count(ladders, "ladder"), count(board.jumps().count() - ladders, "snake"));
    let name = if id.is_empty() {
        String::new()
    } else {
        format!("{}: ", id.replace(char::is_control, " "))
    };
    let dice = if game.dice > 1 { format!("{} dice", game.dice) } else { "one die".into() };
    let weights = Vec::from_iter(game.side_weights.iter().map(f64::to_string)).join(" : ");
    let weights = if weights.is_empty() { weights } else { format!(", weighted {weights}") };
    let start = if rules.start_off_board { "off the board" } else { "on square 1" };
    let mut lines = vec![
        format!("{name}{}, {ladders} and {snakes}", count(last as usize, "square")),
        format!(
            "  Start {start}, and throw {dice} of {}{weights}.",
            count(rules.die_sides as usize, "side")
        ),
        match rules.overshoot {
            Overshoot::Stay => format!("  Land exactly on {last}; a throw past it is lost."),
            Overshoot::Win => format!("  A throw past {last} lands on it."),
            Overshoot::Bounce => format!("  A throw past {last} bounces back."),
        },
    ];
    let start_jump = board.jumps().find(|&(source, _)| source == 1 && !rules.start_off_board);
    lines.extend(start_jump.map(|(_, target)| {
        format!("  The jump from 1 to {target} is not taken at the start; --start-off-board lets a first throw reach it.")
    }));
    let highest = game.dice.max(1) * rules.die_sides;
    lines.extend(
        game.highest_throws_again.then(|| format!("  After a throw of {highest}, throw again.")),
    );
    lines.extend(rules.chain_jumps.then(|| "  A jump that ends on another takes that too.".into()));
    lines
}

fn lengths(analysis: &Analysis) -> Vec<String> {
    let Ok(fewest) = usize::try_from(analysis.fewest_turns) else {
        return vec!["The game cannot be won.".into()];
    };
    let found = analysis.statistics.unwrap_or_default();
    let turns = |turns: Option<u32>, note| {
        turns.map_or("too long to count".into(), |turns| {
            format!("{}; {note}", count(turns as usize, "turn"))
        })
    };
    let mut lines =
        vec!["One player's game".into(), format!("  Shortest  {}", count(fewest, "turn"))];
    if analysis.traps.is_empty() {
        let [mean, spread] = [found.mean_moves, found.standard_deviation]
            .map(|figure| rounded(figure.unwrap_or(f64::INFINITY)));
        lines.extend([
            format!(
                "  Typical   {}",
                turns(found.median_moves, "half of all games are over by then")
            ),
            format!("  Long      {}", turns(found.p90_moves, "nine in ten are over by then")),
            format!("  Mean      {mean} turns, give or take {spread}"),
        ]);
    }
    lines
}

fn traps(game: &Game, board: &Board, analysis: &Analysis) -> Vec<String> {
    let shown = analysis.traps.iter().take(MOST_TRAPS);
    let mut places = Vec::from_iter(
        shown.map(|&at| if at == 0 { "the start".into() } else { format!("square {at}") }),
    );
    if let more @ 1.. = analysis.traps.len() - places.len() {
        places.push(format!("{more} more"));
    }
    let stuck = 1.0 - analysis.statistics.unwrap_or_default().finish_probability;
    let mut lines = vec![
        format!("Traps: a piece on {} can never win", list(&places, "or")),
        format!(
            "  {} of games never end, so there is no mean length.",
            percent(stuck.max(f64::MIN_POSITIVE))
        ),
    ];
    if board.rules().overshoot != Overshoot::Stay {
        return lines;
    }
    let is_cure = |overshoot: rules::Overshoot| {
        let mut game = game.clone();
        game.board.get_or_insert_default().rules.get_or_insert_default().set_overshoot(overshoot);
        wire::analysis::load_game(&game, DEFAULT_MAX_SQUARES)
            .is_ok_and(|game| !pollster::block_on(game.has_traps()))
    };
    let cures = [
        (rules::Overshoot::Win, "--overshoot win"),
        (rules::Overshoot::Bounce, "--overshoot bounce"),
    ];
    let cures = Vec::from_iter(
        cures.into_iter().filter(|&(rule, _)| is_cure(rule)).map(|(_, flag)| flag.into()),
    );
    if !cures.is_empty() {
        lines.push(format!(
            "  No throw from there lands exactly on {}; {} cures that.",
            board.squares(),
            list(&cures, "or")
        ));
    }
    lines
}

/// Bars of a round width, up to where few games are left.
fn histogram(analysis: &Analysis) -> Option<Vec<String>> {
    let (chances, total) =
        (analysis.finish_on_turn.get(1..)?, analysis.statistics?.finish_probability);
    let mut finished = chances.iter().scan(0.0, |sum, chance| {
        *sum += chance;
        Some(*sum)
    });
    let end = 1 + finished.position(|finished| finished > 0.97 * total)?;
    let first = chances.iter().position(|&chance| chance > 1e-4 * total / end as f64)?;
    let mut widths = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    let width = widths.find(|&width| end.div_ceil(width) - first / width <= MOST_BARS)?;
    let bar = |index: usize| {
        let (low, high) =
            (if index == first / width { 1 } else { index * width + 1 }, (index + 1) * width);
        let label = if low == high { low.to_string() } else { format!("{low}-{high}") };
        (label, chances[low - 1..high.min(chances.len())].iter().sum::<f64>())
    };
    let mut bars = Vec::from_iter((first / width..end.div_ceil(width)).map(bar));
    let later = total - bars.iter().map(|(_, share)| share).sum::<f64>();
    bars.extend((later > 1e-6).then(|| (format!("{}+", end.next_multiple_of(width) + 1), later)));
    let (tallest, label_width) = bars.iter().fold((0.0, 0), |(tallest, widest), (label, share)| {
        (share.max(tallest), label.len().max(widest))
    });
    let line = |(label, share): &(String, f64)| {
        let bar = "█".repeat((LONGEST_BAR * share / tallest).round() as usize);
        format!("  {label:>label_width$} {:>6}  {bar}", percent(*share)).trim_end().into()
    };
    Some(std::iter::once("Turns to finish".into()).chain(bars.iter().map(line)).collect())
}

fn race(analysis: &Analysis) -> Vec<String> {
    let Some(Race { mean_rounds, mean_turns, win_probabilities }) = &analysis.race else {
        return vec!["Games run too long to work out a race.".into()];
    };
    let (players, rounds, turns) =
        (win_probabilities.len(), rounded(*mean_rounds), rounded(*mean_turns));
    let seats = (1..)
        .zip(win_probabilities)
        .map(|(seat, &wins)| format!("  Seat {seat} wins {}", percent(wins)));
    // A game goes on only while no player has finished.
    let round_by_which = |share: f64| {
        let mut unfinished = 1.0_f64;
        let round = analysis.finish_on_turn.iter().position(|chance| {
            unfinished -= chance;
            unfinished.powi(players as i32) <= 1.0 - share + 1e-12
        });
        round.unwrap_or(analysis.finish_on_turn.len())
    };
    let (half, most) = (round_by_which(0.5), round_by_which(0.9));
    let lengths = [
        format!("{players} players: {rounds} rounds on average, or {turns} turns in all"),
        format!("  Half of all games are over by round {half}, and nine in ten by round {most}"),
    ];
    lengths.into_iter().chain(seats).collect()
}

fn jumps(analysis: &Analysis, players: u32) -> Option<Vec<String>> {
    let mean = analysis.statistics?.mean_moves.filter(|_| !analysis.jumps.is_empty())?;
    let mut effects = Vec::from_iter(&analysis.jumps);
    let change = |effect: &JumpEffect| effect.mean_turns_without - mean;
    effects.sort_by(|a, b| change(b).abs().total_cmp(&change(a).abs()));
    let line = |effect: &&JumpEffect| {
        let (jump, change) = (effect.jump.unwrap_or_default(), change(effect));
        let name = format!(
            "{} {} to {}",
            if jump.source < jump.target { "ladder" } else { "snake " },
            jump.source,
            jump.target
        );
        let without = match effect.mean_turns_without {
            f64::INFINITY => "may never end".into(),
            turns => format!(
                "{} ({}{})",
                rounded(turns),
                if change < 0.0 { '-' } else { '+' },
                rounded(change.abs())
            ),
        };
        let uses = if effect.mean_uses < 100.0 {
            format!("{:.2}", effect.mean_uses)
        } else {
            rounded(effect.mean_uses)
        };
        format!("  {name:23}{uses:>11}   {without}")
    };
    let heading = "Jumps that matter most   Uses a game   Mean turns without it".into();
    let note = (players > 1).then(|| "  These figures are for one player's game.".into());
    Some(
        std::iter::once(heading)
            .chain(effects.iter().take(MOST_JUMPS).map(line))
            .chain(note)
            .collect(),
    )
}

fn rounded(figure: f64) -> String {
    match figure {
        ..1e3 => format!("{figure:.1}"),
        ..1e7 => format!("{figure:.0}"),
        ..f64::INFINITY => format!("{figure:.1e}"),
        _ => "over 1e308".into(),
    }
}

fn percent(share: f64) -> String {
    if share > 0.0 && share < 5e-4 { "<0.1%".into() } else { format!("{:.1}%", 100.0 * share) }
}
