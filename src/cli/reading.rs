//! The flags that say how to read boards, and the files that they apply to.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, value_parser};

use super::{Error, question::RuleFlags, warn};
use crate::game::{DEFAULT_MAX_SQUARES, Shape};
use crate::input::{self, Doubt, File, Options, Record, Records};
use crate::proto::Board;

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Input")]
pub(super) struct ReadingFlags {
    /// Each file is one board of this many squares, given as its jumps: 4 -> 14, 17 -> 7
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    squares: Option<u32>,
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
        let Self { squares, shape, ignore_unknown_fields } = self;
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
            let options = Options { squares, shape, ignore_unknown_fields };
            file.and_then(|file| input::read(&name, file, options, sink))
                .map_err(Error::cannot(format!("read {name}")))?;
        }
        Ok(())
    }

    /// Gives the first board to `work`, for a command that takes one. If either fails on the
    /// board, that is reported, and there is no result.
    pub(super) fn with_first_board<T, E: Display>(
        self,
        file: Option<PathBuf>,
        rules: RuleFlags,
        work: impl FnOnce(Board) -> Result<T, E>,
    ) -> Result<Option<T>, Error> {
        let (mut first, mut goes_on, mut has_error) = (None, false, false);
        self.read(Vec::from_iter(file), &mut |records| {
            for index in 0..records.len().min(3) {
                match records.parse(index) {
                    Record::Remark { text, is_error } => {
                        has_error |= is_error;
                        warn(&remark(&records.file.name, records.line(index), is_error, text));
                    }
                    _ if first.is_some() => goes_on = true,
                    record => first = Some((records.file.clone(), records.line(index), record)),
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

/// A line for standard error about a place in a file.
pub(super) fn remark(file: &str, line: u64, is_error: bool, text: impl Display) -> String {
    format!("{file}:{line}: {}{text}\n", if is_error { "" } else { "warning: " })
}

/// Sees to it that each doubt about a file is voiced once.
#[derive(Default)]
pub(super) struct Doubts {
    file: Option<Arc<File>>,
    voiced: Vec<std::mem::Discriminant<Doubt>>,
    has_sure_record: bool,
    has_explained_error: bool,
}

pub(super) enum Verdict {
    Print {
        advice: Option<Doubt>,
    },
    /// One more error of a file that is all in the wrong form, as has been said.
    Drop,
}

impl Doubts {
    #[inline]
    pub(super) fn weigh(
        &mut self,
        file: &Arc<File>,
        doubt: Option<Doubt>,
        is_error: bool,
    ) -> Verdict {
        if !self.file.as_ref().is_some_and(|known| Arc::ptr_eq(known, file)) {
            *self = Self { file: Some(file.clone()), ..Self::default() };
        }
        self.has_sure_record |= doubt.is_none();
        let Some(doubt) = doubt else { return Verdict::Print { advice: None } };
        let is_wrong_form =
            is_error && !self.has_sure_record && matches!(doubt, Doubt::Jumps | Doubt::Flat(_));
        if is_wrong_form && std::mem::replace(&mut self.has_explained_error, true) {
            return Verdict::Drop;
        }
        let is_new = !self.voiced.contains(&std::mem::discriminant(&doubt));
        self.voiced.extend(is_new.then(|| std::mem::discriminant(&doubt)));
        Verdict::Print { advice: is_new.then_some(doubt) }
    }
}
