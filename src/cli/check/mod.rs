//! `ladders check`.

mod candidates;
mod crash;
mod hunt;
mod program;
mod solution;

use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use fastrand::Rng;

use super::square_board::{self, SquareBoard};
use super::words::count;
use super::{Error, Exit, runtime, signals};
use crate::search::Solver;
use hunt::{Failure, Hunt};
use program::{Ending, Program, Run, SHOWN_LINES, printable};

const USUAL_COUNT: u32 = 5000;
/// Unless a count is given, a slow program gets fewer boards.
const SEARCH_FOR: Duration = Duration::from_secs(20);
const SHOWN_MOVES: usize = 70;

#[derive(Args)]
pub(super) struct Flags {
    /// An unchanged LeetCode solution in Python, C++, Java or JavaScript
    #[arg(value_name = "FILE", required_unless_present = "command", conflicts_with = "command")]
    solution: Option<PathBuf>,
    /// The side of the grid, or a range of sides
    #[arg(long, value_name = "A-B", default_value = "2-20", value_parser = |text: &str| square_board::sides(text, 200))]
    size: RangeInclusive<u32>,
    /// How many boards [default: 5000, or as many as take 20 seconds]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// The same seed gives the same boards
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// How long one run of the program may take
    #[arg(long, value_name = "TIME", default_value = "5s")]
    timeout: humantime::Duration,
    /// Or a program that reads one JSON matrix a line, and prints one integer a line
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub(super) fn run(flags: &Flags) -> Result<Exit, Error> {
    let (text, exit) = runtime(1)?.block_on(async {
        let mut next_signal = signals::signals().map_err(Error::cannot("watch for signals"))?;
        let quit = signals::quit().map_err(Error::cannot("watch for signals"))?;
        // Dropping the check ends the program, and removes its files.
        tokio::select! {
            verdict = check(flags) => verdict,
            signal = next_signal() => Err(Error::Interrupted(signal)),
            signal = quit => Err(Error::Interrupted(signal)),
        }
    })?;
    // The verdict stands even if the reader has gone.
    match writeln!(io::stdout(), "{text}Seed: {}", flags.seed) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Output(error)),
        _ => Ok(exit),
    }
}

async fn check(flags: &Flags) -> Result<(String, Exit), Error> {
    let folder;
    let program = match &flags.solution {
        Some(path) => {
            folder = tempfile::tempdir().map_err(Error::cannot("make a temporary folder"))?;
            solution::build(path, folder.path(), *flags.timeout).await?
        }
        None => Program { command: flags.command.clone(), listing: None },
    };
    let (mut hunt, mut rng) = (Hunt::new(&program, *flags.timeout), Rng::with_seed(flags.seed));
    let (least, most) = flags.size.clone().into_inner();
    let (wanted, limit) =
        flags.count.map_or((USUAL_COUNT, SEARCH_FOR), |count| (count, Duration::MAX));
    let boards = candidates::mixed(least..=most, &mut rng).take(wanted as usize);
    let Some(failure) = hunt.find(boards, limit).await? else {
        let (passed, most) = (hunt.passed, most.min(least + hunt.passed as u32 - 1));
        let mut text =
            format!("All {passed} boards agree, from {least}x{least} to {most}x{most}.\n");
        if hunt.ran_out_of_time {
            text += &format!(
                "The program is slow, so it got fewer boards; --count {wanted} tries them all.\n"
            );
        }
        return Ok((text, Exit::Done));
    };
    let mut text = describe(&hunt.shrink(failure, least, &mut rng).await?, &program, flags);
    if hunt.ran_out_of_time {
        text += "Shrinking ran out of time, so a smaller board may fail too.\n";
    }
    Ok((text, Exit::FoundFault))
}

fn describe(Failure { boards, run, .. }: &Failure, program: &Program, flags: &Flags) -> String {
    let (board, mut text) = (&boards[boards.len() - 1], String::new());
    text.extend(boards.iter().map(|board| board.matrix() + "\n"));
    let (side, jumps) = (board.side, count(board.jumps.len(), "jump"));
    text += &match boards.len() {
        1 => format!("\nThis board is {side}x{side}, with {jumps}.\n"),
        _ => format!(
            "\nThe solution keeps state between calls. It gets the last board right alone, and wrong\n\
             after those above it, in this order. Reset any global, static or class variable in each call.\n\
             The last board is {side}x{side}, with {jumps}.\n"
        ),
    };
    text + &what_it_said(run, boards.len() - 1, flags)
        + &program.complaint(run)
        + &right_answer(board)
}

fn what_it_said(Run { output, ending, .. }: &Run, earlier_boards: usize, flags: &Flags) -> String {
    let lines = Vec::from_iter(
        output.trim_end().lines().skip(earlier_boards).take(SHOWN_LINES).map(printable),
    );
    let said = match &lines[..] {
        [] => "nothing".into(),
        [line] if line.trim().parse::<i64>().is_ok() => line.trim().into(),
        [line] => format!("`{line}`, which is not an integer"),
        _ => format!("more than one line: `{}`", lines.join("`, `")),
    };
    let ending = match ending {
        Ending::Exited(status) if status.success() => String::new(),
        Ending::Exited(status) => format!(", and crashed ({status})"),
        Ending::TimedOut => format!(", and was still running after {}", flags.timeout),
        Ending::Flooded => ", and was stopped for writing too much".into(),
    };
    format!("The program said {said}{ending}.\n")
}

fn right_answer(board: &SquareBoard) -> String {
    let Some(route) = Solver::new().route(&board.checked()) else {
        return format!("The right answer is -1: no game reaches square {}.\n", board.squares());
    };
    let (mut text, mut at) = (format!("The right answer is {}:\n", route.len()), 1);
    for (played, number) in route.iter().zip(1..).take(SHOWN_MOVES) {
        let jump = match played.ended_on {
            end if end > played.landed_on => format!(", and climb the ladder to {end}"),
            end if end < played.landed_on => format!(", and slide down the snake to {end}"),
            _ => String::new(),
        };
        text += &format!(
            "  {number}. From {at}, roll {} to {}{jump}.\n",
            played.roll, played.landed_on
        );
        at = played.ended_on;
    }
    text.extend(
        (route.len() > SHOWN_MOVES)
            .then_some("  And so on; `ladders solve --route` gives the rest.\n"),
    );
    text
}
