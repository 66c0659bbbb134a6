//! `ladders generate`.

use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;

use clap::{Args, ValueEnum, value_parser};
use fastrand::Rng;

use super::square_board::{self, SquareBoard};
use super::{Error, Outcome, styles};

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
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("use a number from 0 to 1, such as 0.1")
}

pub(super) fn run(flags: &Flags) -> Result<Outcome, Error> {
    if flags.style != Style::Random && (flags.density.is_some() || flags.longest_jump.is_some()) {
        return Err(Error::Usage(
            "--density and --longest-jump apply only to --style random".into(),
        ));
    }
    write_boards(flags, BufWriter::with_capacity(64 << 10, io::stdout().lock()))
        .map_err(Error::Output)?;
    Ok(Outcome::Done)
}

fn write_boards(flags: &Flags, mut out: impl Write) -> io::Result<()> {
    let mut rng = Rng::with_seed(flags.seed);
    for number in 1..=flags.count {
        let (least, most) = flags.size.clone().into_inner();
        let side = if least == most { least } else { rng.u32(least..=most) };
        let (name, jumps) = match flags.style {
            Style::Random => (
                "random",
                styles::random(
                    &mut rng,
                    side * side,
                    flags.density.unwrap_or(0.1),
                    flags.longest_jump.unwrap_or(u32::MAX),
                ),
            ),
            Style::Classic => ("classic", styles::classic(&mut rng, side)),
            Style::Hard => styles::hard(&mut rng, side, number - 1),
        };
        let board = SquareBoard { side, jumps };
        if flags.output == Format::Matrix {
            writeln!(out, "{}", board.matrix())?;
            continue;
        }
        write!(out, r#"{{"id":"{name}-{number}","grid":{{"cells":"#)?;
        serde_json::to_writer(&mut out, &board.cells())?;
        out.write_all(b"}}\n")?;
    }
    out.flush()
}
