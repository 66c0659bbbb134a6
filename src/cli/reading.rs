//! The flags that say how to read boards, and the files that they apply to.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, value_parser};

use super::{Error, question::RuleFlags, warn};
use crate::game::{DEFAULT_MAX_SQUARES, Shape};
use crate::input::{self, Doubt, File, Options, Record, Records};
use crate::proto::{Board, Jump, board::Layout};

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Input")]
pub(super) struct ReadingFlags {
    /// Each file is one board of this many squares, given as its jumps: 4 -> 14, 17 -> 7
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    squares: Option<u32>,
    /// The jumps count the squares from 0; answers still count them from 1
    #[arg(long, requires = "squares")]
    zero_based: bool,
    /// Each row or flat array is one board of this shape, such as 10x10
    #[arg(long, value_name = "RxC", value_parser = shape, conflicts_with = "squares")]
    shape: Option<Shape>,
    /// Skip fields and columns that a board does not have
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
    /// Reads each file in turn, where `-` or no file at all is standard input.
    pub(super) fn read(
        self,
        mut files: Vec<PathBuf>,
        sink: &mut dyn FnMut(Records) -> bool,
    ) -> Result<(), Error> {
        let Self { squares, zero_based, shape, ignore_unknown_fields } = self;
        if files.is_empty() {
            files.push("-".into());
        }
        for path in files {
            let (name, file) = match path.to_str() {
                Some("-") => ("<stdin>".into(), Ok(Box::new(io::stdin()) as Box<dyn Read>)),
                _ => (
                    path.to_string_lossy(),
                    std::fs::File::open(&path).map(|file| Box::new(file) as _),
                ),
            };
            let options = Options { squares, zero_based, shape, ignore_unknown_fields };
            file.and_then(|file| input::read(&name, file, options, sink))
                .map_err(Error::cannot(format!("read {name}")))?;
        }
        Ok(())
    }

    /// Reads for `solve`, where each file has boards of its own. Returns a warning if the files seem
    /// to be the two halves of one board.
    pub(super) fn read_apart(
        self,
        files: Vec<PathBuf>,
        sink: &mut dyn FnMut(Records) -> bool,
    ) -> Result<Option<String>, Error> {
        let (mut only_ladders, mut only_snakes) = (None, None);
        self.read(files, &mut |records| {
            if self.squares.is_some()
                && let Some(jumps @ [_, ..]) =
                    jumps_of(&mut records.parse(0)).as_deref().map(Vec::as_slice)
            {
                let ladders = jumps.iter().filter(|jump| jump.source < jump.target).count();
                for (name, wanted) in [(&mut only_ladders, jumps.len()), (&mut only_snakes, 0)] {
                    *name = name.take().or((ladders == wanted).then(|| records.file.name.clone()));
                }
            }
            sink(records)
        })?;
        Ok(only_ladders.zip(only_snakes).map(|(ladders, snakes)| {
            format!(
                "warning: {ladders} has only ladders and {snakes} only snakes, but each file is solved as \
                 a board of its own; if they are one board, join them, or give both to `ladders analyze`\n"
            )
        }))
    }

    /// Gives the first board to `work`, for a command that takes one. Several lists of jumps make
    /// one board together. If reading or `work` fails, that is reported, and there is no result.
    pub(super) fn with_first_board<T, E: Display>(
        self,
        files: Vec<PathBuf>,
        rules: RuleFlags,
        work: impl FnOnce(Board) -> Result<T, E>,
    ) -> Result<Option<T>, Error> {
        if files.len() > 1 && self.squares.is_none() {
            return Err(Error::Usage("several files make one board only as lists of jumps; add --squares N, or give one file".into()));
        }
        let (mut first, mut goes_on, mut has_error) =
            (None::<(Arc<File>, u64, Record)>, false, false);
        self.read(files, &mut |records| {
            for index in 0..records.len().min(3) {
                match (records.parse(index), &mut first) {
                    (Record::Remark { text, is_error }, _) => {
                        has_error |= is_error;
                        warn(&remark(&records.file.name, records.line(index), is_error, text));
                    }
                    (_, Some(_)) if self.squares.is_none() => goes_on = true,
                    (_, Some((.., Record::Bad { .. }))) => {}
                    (mut record @ Record::Board(..), Some((.., earlier))) => {
                        if let (Some(all), Some(more)) = (jumps_of(earlier), jumps_of(&mut record))
                        {
                            all.append(more);
                        }
                    }
                    (record, _) => {
                        first = Some((records.file.clone(), records.line(index), record))
                    }
                }
            }
            first.is_none()
        })?;
        let (file, line, record) =
            first.ok_or_else(|| Error::Usage("the input has no board".into()))?;
        let (result, doubt) = match record {
            Record::Board(mut board, doubt) => {
                let doubt = rules.apply(&mut board).or(doubt);
                (work(board).map_err(|error| error.to_string()), doubt)
            }
            Record::Bad { fault, doubt, .. } => (Err(fault.to_string()), doubt),
            Record::Remark { text, .. } => (Err(text), None),
        };
        match &result {
            Err(error) => warn(&remark(&file.name, line, true, error)),
            Ok(_) if goes_on => {
                warn(&format!("{}: the input goes on; only its first board is used\n", file.name))
            }
            Ok(_) => {}
        }
        doubt.inspect(|doubt| warn(&remark(&file.name, line, result.is_err(), doubt)));
        Ok(result.ok().filter(|_| !has_error))
    }
}

fn jumps_of(record: &mut Record) -> Option<&mut Vec<Jump>> {
    match record {
        Record::Board(Board { layout: Some(Layout::Track(track)), .. }, _) => {
            Some(&mut track.jumps)
        }
        _ => None,
    }
}

/// A line for standard error about a place in a file.
pub(super) fn remark(file: &str, line: u64, is_error: bool, text: impl Display) -> String {
    format!("{file}:{line}: {}{text}\n", if is_error { "" } else { "warning: " })
}

/// Sees to it that each doubt about a file is voiced once.
#[derive(Default)]
pub(super) struct Doubts {
    file: Option<Arc<File>>,
    voiced: Vec<std::mem::Discriminant<Doubt>>,
}

impl Doubts {
    pub(super) fn is_new(&mut self, file: &Arc<File>, doubt: Doubt) -> bool {
        if !self.file.as_ref().is_some_and(|known| Arc::ptr_eq(known, file)) {
            *self = Self { file: Some(file.clone()), voiced: Vec::new() };
        }
        let is_new = !self.voiced.contains(&std::mem::discriminant(&doubt));
        self.voiced.extend(is_new.then(|| std::mem::discriminant(&doubt)));
        is_new
    }
}
