//! `ladders generate`.

use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;

use clap::{Args, ValueEnum, value_parser};
use fastrand::Rng;

use super::square_board::{self, SquareBoard};
use super::tuning::{Length, Missed, Target};
use super::{Error, Exit, heading::Heading, question::RuleFlags, styles, words};
use crate::game::{Board, Rules};
use crate::proto::{self, board::Layout};
use crate::statistics::MAX_PLAYERS;

/// Larger boards would take minutes to tune.
const LONGEST_TUNED_SIDE: u32 = 30;

#[derive(Args)]
pub(super) struct Flags {
    /// How many boards
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,
    /// The side of the grid, from 2 to 4096, or a range such as 2-20
    #[arg(long, value_name = "N", default_value = "10", value_parser = |text: &str| square_board::sides(text, 4096))]
    size: RangeInclusive<u32>,
    /// What to write for each board
    #[arg(long, value_name = "FORMAT", default_value = "json")]
    output: Format,
    /// The same seed gives the same boards
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// What kind of boards
    #[arg(long, default_value = "random")]
    style: Style,
    /// For random: the share of squares with a jump, from 0 to 1 [default: 0.1]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    density: Option<f64>,
    /// For random: how many squares a jump may span [default: any]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    longest_jump: Option<u32>,
    /// For classic: the mean length of a game, which each board meets within 1%
    #[arg(long, value_name = "N", value_parser = length)]
    turns: Option<f64>,
    /// For classic: the fewest moves that win, or a range such as 4-12 to spread the boards over
    #[arg(long, value_name = "N", conflicts_with = "turns", value_parser = moves)]
    moves: Option<RangeInclusive<u32>>,
    /// Players who take turns; --turns is then the mean of rounds [default: 1]
    #[arg(long, value_name = "N", requires = "turns", value_parser = value_parser!(u32).range(1..=i64::from(MAX_PLAYERS)))]
    players: Option<u32>,
    #[command(flatten)]
    rules: RuleFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Style {
    /// Jumps anywhere, or up to a length
    Random,
    /// Like a printed game: it can be won, has no traps, and no two jumps share a square
    Classic,
    /// Families that break wrong solvers, each named in the board's id
    Hard,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// A Board as protobuf JSON, with an id
    Json,
    /// A bare matrix, as LeetCode takes it
    Matrix,
    /// One board's ladders and snakes, to edit and to read back
    Jumps,
}

fn length(text: &str) -> Result<f64, &'static str> {
    let turns = text.parse().ok().filter(|turns| (1.0..=1e9).contains(turns));
    turns.ok_or("use a number from 1 to 1000000000, such as 30")
}

fn moves(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    words::range(text, 1..=u32::MAX).ok_or("use a number from 1, or a range such as 4-12")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("use a number from 0 to 1, such as 0.1")
}

pub(super) fn run(flags: &Flags) -> Result<Exit, Error> {
    let rules = flags.check().and_then(|()| flags.checked_rules()).map_err(Error::Usage)?;
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let mut rng = Rng::with_seed(flags.seed);
    for number in 1..=flags.count {
        let (least, most) = flags.size.clone().into_inner();
        let side = if least == most { least } else { rng.u32(least..=most) };
        let (name, jumps) = match (flags.style, flags.length_of(number - 1)) {
            (Style::Random, _) => {
                let (density, longest) =
                    (flags.density.unwrap_or(0.1), flags.longest_jump.unwrap_or(u32::MAX));
                ("random", styles::random(&mut rng, side * side, density, longest))
            }
            (Style::Classic, None) => ("classic", styles::classic(&mut rng, side)),
            (Style::Classic, Some(length)) => {
                let jumps = Target { length, rules }.classic(&mut rng, side);
                ("classic", jumps.map_err(|missed| explain(missed, length, side))?)
            }
            (Style::Hard, _) => styles::hard(&mut rng, side, number - 1),
        };
        flags
            .write(&format!("{name}-{number}"), &SquareBoard { side, jumps }, &mut out)
            .map_err(Error::Output)?;
    }
    out.flush().map_err(Error::Output)?;
    Ok(Exit::Done)
}

fn explain(Missed(nearest): Missed, length: Length, side: u32) -> Error {
    let (wanted, flag, decimals) = match length {
        Length::Rounds { mean, players: 1 } => (format!("lasts {mean} turns"), "--turns", 1),
        Length::Rounds { mean, .. } => (format!("lasts {mean} rounds"), "--turns", 1),
        Length::FewestMoves(moves) => {
            (format!("takes {}", words::count(moves as usize, "move")), "--moves", 0)
        }
    };
    let nearest = nearest.map_or("no game that was tried always ends".into(), |length| {
        format!("the nearest found was {length:.decimals$}")
    });
    Error::Usage(format!(
        "found no classic {side}x{side} board that {wanted}; {nearest}, so change {flag}, --size or the rules"
    ))
}

impl Flags {
    fn check(&self) -> Result<(), String> {
        let is_tuned = self.length_of(0).is_some();
        let flag = if self.moves.is_some() { "--moves" } else { "--turns" };
        Err(
            if self.style != Style::Random
                && (self.density.is_some() || self.longest_jump.is_some())
            {
                "--density and --longest-jump apply only to --style random".into()
            } else if is_tuned && self.style != Style::Classic {
                format!("{flag} needs --style classic")
            } else if is_tuned && *self.size.end() > LONGEST_TUNED_SIDE {
                format!("{flag} needs a --size of at most {LONGEST_TUNED_SIDE}")
            } else if !is_tuned && self.rules.given().is_some() {
                "the rule flags apply only to --turns and --moves".into()
            } else if self.output == Format::Jumps && self.count > 1 {
                "--output jumps writes one board, so leave out --count".into()
            } else {
                return Ok(());
            },
        )
    }

    /// The counts of moves take turns, in longer steps if there are fewer boards than counts.
    fn length_of(&self, index: u64) -> Option<Length> {
        let rounds = |mean| Length::Rounds { mean, players: self.players.unwrap_or(1) };
        let moves = |range: &RangeInclusive<u32>| {
            let counts = u64::from(range.end() - range.start()) + 1;
            let offset = index % counts * counts / self.count.clamp(1, counts);
            Length::FewestMoves(range.start() + offset as u32)
        };
        self.turns.map(rounds).or(self.moves.as_ref().map(moves))
    }

    /// The rules are checked against the smallest board.
    fn checked_rules(&self) -> Result<Rules, String> {
        let layout = Some(Layout::Track(proto::Track {
            squares: self.size.start().pow(2),
            jumps: Vec::new(),
        }));
        let blank = Board::try_from(&proto::Board {
            layout,
            rules: self.rules.given(),
            ..Default::default()
        });
        Ok(blank.map_err(|error| error.to_string())?.rules())
    }

    fn write(&self, id: &str, board: &SquareBoard, out: &mut impl Write) -> io::Result<()> {
        match self.output {
            Format::Matrix => writeln!(out, "{}", board.matrix()),
            Format::Jumps => {
                writeln!(out, "{}", Heading::line(board.squares(), self.rules))?;
                let lines = words::jumps(&board.checked());
                writeln!(out, "{}", if lines.is_empty() { "[]".into() } else { lines.join("\n") })
            }
            Format::Json => {
                write!(out, r#"{{"id":"{id}","grid":{{"cells":"#)?;
                serde_json::to_writer(&mut *out, &board.cells())?;
                let rules = self.rules.given().map(|rules| {
                    let proto::Rules { die_sides, start_off_board, chain_jumps, .. } = rules;
                    let overshoot = rules.overshoot().as_str_name();
                    format!(r#","rules":{{"dieSides":{die_sides},"startOffBoard":{start_off_board},"overshoot":"{overshoot}","chainJumps":{chain_jumps}}}"#)
                });
                writeln!(out, "}}{}}}", rules.unwrap_or_default())
            }
        }
    }
}
