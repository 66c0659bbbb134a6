//! The flags that change what is asked about each board.

use clap::{Args, ValueEnum, value_parser};

use crate::game::MAX_DIE_SIDES;
use crate::proto::{self, rules};
use crate::statistics::MAX_DICE;

pub(super) const OWN_RULES_WARNING: &str = "warning: this board brings its own rules, so the rule flags are ignored for it and any like it";

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Rules, for boards that bring none")]
pub(super) struct RuleFlags {
    /// Sides of the die, from 1 to 100 [default: 6]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_DIE_SIDES)))]
    die_sides: Option<u32>,
    /// Start before square 1, as the printed game does
    #[arg(long)]
    start_off_board: bool,
    /// What a roll past the last square does [default: stay]
    #[arg(long, value_name = "RULE", ignore_case = true)]
    overshoot: Option<Overshoot>,
    /// Keep jumping until a plain square
    #[arg(long)]
    chain_jumps: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Overshoot {
    Stay,
    Win,
    Bounce,
}

impl RuleFlags {
    /// Returns false if the board has rules of its own that go against a flag.
    pub(super) fn apply(self, board: &mut proto::Board) -> bool {
        let Some(given) = self.given() else { return true };
        let own = *board.rules.get_or_insert(given);
        self.over(own) == own
    }

    /// `rules`, with each one that has a flag replaced.
    pub(super) fn over(self, rules: proto::Rules) -> proto::Rules {
        let overshoot = self.overshoot.map(|rule| match rule {
            Overshoot::Stay => rules::Overshoot::Stay,
            Overshoot::Win => rules::Overshoot::Win,
            Overshoot::Bounce => rules::Overshoot::Bounce,
        });
        proto::Rules {
            die_sides: self.die_sides.unwrap_or(rules.die_sides),
            start_off_board: self.start_off_board || rules.start_off_board,
            overshoot: overshoot.map_or(rules.overshoot, i32::from),
            chain_jumps: self.chain_jumps || rules.chain_jumps,
        }
    }

    /// The flags as they would be typed, each after a space.
    pub(super) fn as_typed(self) -> String {
        let overshoot = self.overshoot.and_then(|rule| rule.to_possible_value());
        let flags = [
            self.die_sides.map(|sides| format!(" --die-sides {sides}")),
            self.start_off_board.then(|| " --start-off-board".into()),
            overshoot.map(|rule| format!(" --overshoot {}", rule.get_name())),
            self.chain_jumps.then(|| " --chain-jumps".into()),
        ];
        flags.into_iter().flatten().collect()
    }

    /// `None` if no flag was given.
    pub(super) fn given(self) -> Option<proto::Rules> {
        Some(self.over(proto::Rules::default())).filter(|&rules| rules != proto::Rules::default())
    }
}

#[derive(Args, Clone, Copy)]
pub(super) struct QuestionFlags {
    /// Include a shortest game
    #[arg(long)]
    pub(super) route: bool,
    /// Include the mean and the deviation of a game's length with a fair die
    #[arg(long)]
    pub(super) mean: bool,
    /// Include those, the median, the 90th percentile and the first player's chance, which take far longer
    #[arg(long)]
    pub(super) statistics: bool,
    #[command(flatten)]
    pub(super) rules: RuleFlags,
}

impl QuestionFlags {
    pub(super) fn apply(self, board: &mut proto::Board) -> bool {
        board.include_route |= self.route;
        board.include_mean |= self.mean;
        board.include_statistics |= self.statistics;
        self.rules.apply(board)
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Dice")]
pub(super) struct DiceFlags {
    /// Dice in a throw, from 1 to 10 [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_DICE)))]
    dice: Option<u32>,
    /// The relative chance of each side, such as 1,1,1,1,1,2 [default: fair]
    #[arg(long, value_name = "W,W,...", value_delimiter = ',', allow_hyphen_values = true)]
    side_weights: Vec<f64>,
    /// Throw again when every die shows its highest side
    #[arg(long)]
    highest_throws_again: bool,
}

impl DiceFlags {
    pub(super) fn game(&self, board: proto::Board) -> proto::Game {
        proto::Game {
            board: Some(board),
            dice: self.dice.unwrap_or(1),
            side_weights: self.side_weights.clone(),
            highest_throws_again: self.highest_throws_again,
            players: 1,
        }
    }
}
