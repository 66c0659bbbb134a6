//! The flags that say how to read boards, and the files that they apply to.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use clap::{Args, value_parser};

use super::question::{OWN_RULES_WARNING, RuleFlags};
use super::{Error, Exit, heading::Heading, unpack, warn};
use crate::game::{DEFAULT_MAX_SQUARES, Shape};
use crate::input::{self, Form, Options, Record, Records};
use crate::proto::{Board, Jump, board::Layout};

/// A command that takes one board reads on this far, for any complaint about that board.
const RECORDS_AFTER_THE_FIRST: usize = 1000;

#[derive(Args, Clone)]
#[command(next_help_heading = "Input")]
pub(super) struct ReadingFlags {
    /// The form of each file, which also settles any doubt [default: chosen from the file's start]
    #[arg(long, value_name = "FORM")]
    format: Option<Form>,
    /// Each file is one board of this many squares, given as its jumps: 4 -> 14, 17 -> 7
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), required_if_eq("format", "jumps"))]
    squares: Option<u32>,
    /// The jumps count the squares from 0; answers still count them from 1
    #[arg(long, requires = "squares")]
    zero_based: bool,
    /// Each row or flat array is one board of this shape, such as 10x10
    #[arg(long, value_name = "RxC", value_parser = shape, conflicts_with = "squares")]
    shape: Option<Shape>,
    /// The column that holds the ids, by its name or its number from 1, or the JSON field that does
    #[arg(long, value_name = "COLUMN", conflicts_with = "squares")]
    id_column: Option<String>,
    /// The column that holds the boards, by its name or its number from 1
    #[arg(long, value_name = "COLUMN", conflicts_with = "squares")]
    board_column: Option<String>,
    /// Skip fields that a board does not have, and columns that are named like its rules
    #[arg(long)]
    ignore_unknown_fields: bool,
}

fn shape(text: &str) -> Result<Shape, String> {
    let sides = text.split_once(['x', 'X', '×', ',']).and_then(|(rows, columns)| {
        rows.trim().parse::<u32>().ok().zip(columns.trim().parse::<u32>().ok())
    });
    let (rows, columns) = sides.ok_or("give the rows and the columns, such as 10x10")?;
    let cells = (rows as usize).saturating_mul(columns as usize);
    Shape::new(cells, columns, DEFAULT_MAX_SQUARES).map_err(|fault| fault.to_string())
}

impl ReadingFlags {
    fn options(&self) -> Result<Options, Error> {
        let Self {
            format,
            squares,
            zero_based,
            shape,
            id_column,
            board_column,
            ignore_unknown_fields,
        } = self.clone();
        if format.is_some_and(|form| squares.is_some() && form != Form::Jumps) {
            return Err(Error::Usage("--squares is only for --format jumps".into()));
        } else if format.is_some_and(|form| board_column.is_some() && form != Form::Columns) {
            return Err(Error::Usage("--board-column is only for --format columns".into()));
        } else if id_column.is_some() && !matches!(format, None | Some(Form::Columns | Form::Json))
        {
            return Err(Error::Usage("--id-column is only for --format columns or json".into()));
        }
        Ok(Options {
            form: format,
            squares,
            zero_based,
            shape,
            id_column,
            board_column,
            ignore_unknown_fields,
            rules: None,
        })
    }

    /// Reads each file in turn, where `-` or no file at all is standard input.
    fn read(
        &self,
        mut files: Vec<PathBuf>,
        rules: RuleFlags,
        sink: &mut dyn FnMut(Records) -> bool,
    ) -> Result<(), Error> {
        let options = self.options()?;
        if files.is_empty() {
            files.push("-".into());
        }
        for path in files {
            let name =
                if path == Path::new("-") { "<stdin>".into() } else { path.to_string_lossy() };
            let mut read = || {
                let (heading, text) = Heading::find(input::as_utf8(unpack::open(&path)?))?;
                input::read(&name, text, &with_heading(options.clone(), heading, rules), sink)
            };
            read().map_err(Error::cannot(format!("read {name}")))?;
        }
        Ok(())
    }

    /// Reads for `solve`, where each file has boards of its own.
    pub(super) fn read_apart(
        &self,
        files: Vec<PathBuf>,
        rules: RuleFlags,
        sink: &mut dyn FnMut(Records) -> bool,
    ) -> Result<(), Error> {
        if self.squares.is_none() || self.format.is_some() {
            return self.read(files, rules, sink);
        }
        // Each file is one record, and none may be answered before its other half could be seen.
        let mut lists = Vec::new();
        let result = self.read(files, rules, &mut |records| {
            lists.push(records);
            true
        });
        refuse_halves(&mut lists);
        lists.into_iter().all(sink);
        result
    }

    /// Gives the first board to `work`, for a command that takes one. Several lists of jumps make
    /// one board together. If reading or `work` fails, that is reported, and the result is
    /// how to exit.
    pub(super) fn with_first_board<T, E: Display>(
        &self,
        files: Vec<PathBuf>,
        rules: RuleFlags,
        work: impl FnOnce(Board) -> Result<T, E>,
    ) -> Result<Result<T, Exit>, Error> {
        let joins_lists = files.len() > 1;
        if joins_lists && self.squares.is_none() {
            return Err(Error::Usage("several files make one board only as lists of jumps; add --squares N, or give one file".into()));
        }
        let (mut first, mut later, mut errors) = (None::<(String, Board)>, 0, String::new());
        let mut failure = Exit::FoundFault;
        self.read(files, rules, &mut |records| {
            for index in 0..records.len() {
                let place = format!("{}:{}", records.file.name, records.line(index));
                match (records.parse(index), &mut first) {
                    _ if later >= RECORDS_AFTER_THE_FIRST => return false,
                    (Record::Complaint(text), _) => errors += &format!("{place}: {text}\n"),
                    (_, first) if !joins_lists && (first.is_some() || !errors.is_empty()) => {
                        later += 1
                    }
                    (Record::Bad { fault, hides_records, .. }, _) => {
                        errors += &format!("{place}: {fault}\n");
                        failure = Exit::after_bad_record(hides_records);
                    }
                    (Record::Board(board), None) => first = Some((place, board)),
                    (Record::Board(mut more), Some((_, board))) => {
                        if let (Some(all), Some(more)) = (jumps_of(board), jumps_of(&mut more)) {
                            all.append(more);
                        }
                    }
                }
            }
            true
        })?;
        if !errors.is_empty() {
            warn(&errors);
            return Ok(Err(failure));
        }
        let (place, mut board) =
            first.ok_or_else(|| Error::Usage("the input has no board".into()))?;
        if later > 0 {
            warn(&format!("{place}: the input goes on; only its first board is used\n"));
        }
        if !rules.apply(&mut board) {
            warn(&format!("{place}: {OWN_RULES_WARNING}\n"));
        }
        Ok(work(board).inspect_err(|error| warn(&format!("{place}: {error}\n"))).or(Err(failure)))
    }
}

/// A file's heading stands for each of its flags that the command line does not give.
fn with_heading(mut options: Options, heading: Option<Heading>, rules: RuleFlags) -> Options {
    if let Some(heading) = heading {
        options.squares.get_or_insert(heading.squares);
        options.rules = heading.rules.given().map(|own| rules.over(own));
    }
    options
}

/// A file of ladders beside a file of snakes is likelier to be one board than two.
fn refuse_halves(lists: &mut [Records]) {
    let goes_up = |list: &Records| {
        let Record::Board(mut board) = list.parse(0) else { return None };
        let mut directions = jumps_of(&mut board)?.iter().map(|jump| jump.source < jump.target);
        directions.next().filter(|&first| directions.all(|other| other == first))
    };
    let directions = Vec::from_iter(lists.iter().map(goes_up));
    let [Some(ladders), Some(snakes)] = [true, false].map(|up| {
        directions.iter().position(|&found| found == Some(up)).map(|index| &lists[index].file.name)
    }) else {
        return;
    };
    let reason = format!(
        "{ladders} has only ladders and {snakes} only snakes; if they are one board, join them, \
         and to solve each file as a board of its own, add --format jumps"
    );
    for (list, _) in lists.iter_mut().zip(directions).filter(|(_, direction)| direction.is_some()) {
        list.refuse_all(&reason);
    }
}

fn jumps_of(board: &mut Board) -> Option<&mut Vec<Jump>> {
    match &mut board.layout {
        Some(Layout::Track(track)) => Some(&mut track.jumps),
        _ => None,
    }
}
