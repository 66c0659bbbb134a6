//! One record's text to a `Board`: a matrix literal, or protobuf JSON.
//!
//! The grammar has a fixed depth, so no input can make the parser recurse.

mod cells;

use super::cursor::{self, Cursor};
use super::{Options, Record, doubt, excerpt};
use crate::game::{Fault, Shape};
use crate::proto::{Board, Jump, Rules, Track, board::Layout, rules::Overshoot};

/// `id` is there if the text came from a column of boards.
pub(super) fn record(
    text: &[u8],
    first_line: u64,
    id: Option<String>,
    options: &Options,
) -> Record {
    let mut parser = Parser { cursor: Cursor::new(text, first_line), deferred: None, options };
    let form = if id.is_some() { "columns" } else { "json, or --format paste" };
    let mut board = Board { id: id.unwrap_or_default(), ..Board::default() };
    let checked = match (parser.record(&mut board), parser.deferred, &board.layout) {
        (Err(fault), ..) | (_, Some(fault), _) => Err(fault),
        (Ok(false), None, Some(Layout::Grid(grid))) => doubt::check(grid, form, options),
        _ => Ok(()),
    };
    match checked {
        Ok(()) => Record::Board(board),
        Err(fault) => Record::Bad { id: board.id, fault },
    }
}

const BOARD: &str = "a board";

pub(super) fn check_flat(cells: usize, shape: Shape) -> Result<(), Fault> {
    let (Shape { rows, columns }, wanted) = (shape, shape.squares());
    match cells == wanted as usize {
        true => Ok(()),
        false => Err(Fault::Unreadable(format!(
            "there are {cells} cells here, but --shape {rows}x{columns} needs {wanted}"
        ))),
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    /// A fault that leaves the syntax whole, so that an id after it can still be read.
    deferred: Option<Fault>,
    options: &'a Options,
}

impl Parser<'_> {
    /// Returns whether it was an object, and not a bare matrix.
    fn record(&mut self, board: &mut Board) -> Result<bool, Fault> {
        let start = self.cursor.rest;
        let is_object =
            self.cursor.eat(b'{') && !self.is_at_number() && self.cursor.open_list().is_none();
        self.cursor.rest = start;
        if is_object {
            self.board(board)?;
        } else {
            board.layout = Some(self.matrix()?);
        }
        let _ = self.cursor.eat(b',') || self.cursor.eat(b';');
        match self.cursor.peek() {
            None => Ok(is_object),
            Some(_) => Err(self.cursor.expected("nothing more after the board")),
        }
    }

    fn board(&mut self, board: &mut Board) -> Result<(), Fault> {
        let fields = [
            "id",
            "grid",
            "track",
            "matrix",
            "board",
            "rules",
            "includeRoute",
            "includeStatistics",
            "includeMean",
        ];
        self.object(BOARD, &fields, |parser, field| {
            match field {
                "id" => board.id = parser.id()?,
                "rules" => board.rules = Some(parser.rules()?),
                "includeRoute" => board.include_route = parser.boolean()?,
                "includeMean" => board.include_mean = parser.boolean()?,
                "includeStatistics" => board.include_statistics = parser.boolean()?,
                _ if board.layout.is_some() => {
                    return Err(Fault::Unreadable(format!(
                        "`{field}` is a second layout; give one of grid, track and matrix"
                    )));
                }
                "grid" => board.layout = Some(parser.grid()?),
                "track" => board.layout = Some(parser.track()?),
                _ => board.layout = Some(parser.matrix()?),
            }
            Ok(())
        })
    }

    fn is_at_number(&mut self) -> bool {
        matches!(self.cursor.peek(), Some(b'-' | b'0'..=b'9'))
    }

    /// A string, or a whole number as it is written.
    fn id(&mut self) -> Result<String, Fault> {
        if !self.is_at_number() {
            return self.cursor.string("the id").map(String::from);
        }
        self.scalar("the id, as a string or a whole number", |token| {
            let digits = token.strip_suffix(b".0").unwrap_or(token);
            let text = str::from_utf8(digits).ok()?;
            text.parse::<i128>().is_ok().then(|| text.to_owned())
        })
    }

    fn track(&mut self) -> Result<Layout, Fault> {
        let mut track = Track::default();
        self.object("a track", &["squares", "jumps"], |parser, field| {
            match field {
                "squares" => track.squares = parser.unsigned()?,
                _ => parser.sequence(*b"[]", "a list of jumps", |parser| {
                    parser.jump().map(|jump| track.jumps.push(jump))
                })?,
            }
            Ok(())
        })?;
        Ok(Layout::Track(track))
    }

    fn jump(&mut self) -> Result<Jump, Fault> {
        let mut jump = Jump::default();
        self.object("a jump", &["source", "target"], |parser, field| {
            *if field == "source" { &mut jump.source } else { &mut jump.target } =
                parser.unsigned()?;
            Ok(())
        })?;
        Ok(jump)
    }

    fn rules(&mut self) -> Result<Rules, Fault> {
        let mut rules = Rules::default();
        self.object(
            "the rules",
            &["dieSides", "startOffBoard", "overshoot", "chainJumps"],
            |parser, field| {
                match field {
                    "dieSides" => rules.die_sides = parser.unsigned()?,
                    "startOffBoard" => rules.start_off_board = parser.boolean()?,
                    "chainJumps" => rules.chain_jumps = parser.boolean()?,
                    _ => {
                        let token = unquoted(parser.cursor.token());
                        let text = str::from_utf8(token).unwrap_or_default();
                        let short = || {
                            Overshoot::from_str_name(&format!("OVERSHOOT_{}", text.to_uppercase()))
                        };
                        let value = Overshoot::from_str_name(text)
                            .or_else(short)
                            .map(i32::from)
                            .or_else(|| text.parse().ok());
                        rules.overshoot = value.unwrap_or_else(|| {
                            parser.defer(Fault::UnknownOvershoot(excerpt(token))) as i32
                        });
                    }
                }
                Ok(())
            },
        )?;
        Ok(rules)
    }

    /// Calls `value` for each field that is not null, by its name in `fields`. The input may
    /// spell a name in snake case.
    fn object(
        &mut self,
        what: &str,
        fields: &[&'static str],
        mut value: impl FnMut(&mut Self, &str) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut seen = 0_u32;
        self.sequence(*b"{}", what, |parser| {
            let name = parser.cursor.string("a field's name")?;
            let snake_case = |field: &'static str| {
                field.bytes().flat_map(|byte| {
                    byte.is_ascii_uppercase()
                        .then_some(b'_')
                        .into_iter()
                        .chain([byte.to_ascii_lowercase()])
                })
            };
            let Some(index) = fields
                .iter()
                .position(|field| name == *field || name.bytes().eq(snake_case(field)))
            else {
                // Inside a layout or the rules, a field that is skipped would change the answer.
                let may_skip = what == BOARD;
                if may_skip && parser.options.ignore_unknown_fields && parser.cursor.eat(b':') {
                    return parser.cursor.skip_value();
                }
                let (name, fields) = (excerpt(name.as_bytes()), fields.join(", "));
                let advice =
                    if may_skip { ", and --ignore-unknown-fields skips others" } else { "" };
                return Err(Fault::Unreadable(format!(
                    "unknown field {name}; the fields of {what} are {fields}{advice}"
                )));
            };
            if seen & 1 << index != 0 {
                return Err(Fault::Unreadable(format!(
                    "the field `{name}` is given twice; keep one"
                )));
            }
            seen |= 1 << index;
            if !parser.cursor.eat(b':') {
                return Err(parser.cursor.expected("`:`"));
            }
            if parser.cursor.peek() == Some(b'n') && parser.cursor.rest.starts_with(b"null") {
                parser.cursor.take(4);
                return Ok(());
            }
            value(parser, fields[index])
        })
    }

    fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        what: &str,
        mut item: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if !self.cursor.eat(open) {
            return Err(self
                .cursor
                .expected(&format!("{what}, starting with `{}`", char::from(open))));
        }
        while !self.cursor.eat(close) {
            item(self)?;
            if !self.cursor.eat(b',') && self.cursor.peek() != Some(close) {
                return Err(self.cursor.expected(&format!("`,` or `{}`", char::from(close))));
            }
        }
        Ok(())
    }

    fn unsigned(&mut self) -> Result<u32, Fault> {
        self.scalar("a whole number from 0 to 4294967295", |token| {
            cursor::number(unquoted(token))
                .filter(|&value| f64::from(value as u32) == value)
                .map(|value| value as u32)
        })
    }

    fn boolean(&mut self) -> Result<bool, Fault> {
        self.scalar("true or false", |token| {
            str::from_utf8(token).ok()?.to_ascii_lowercase().parse().ok()
        })
    }

    fn scalar<T>(
        &mut self,
        wanted: &str,
        read: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T, Fault> {
        let start = self.cursor.rest;
        read(self.cursor.token()).ok_or_else(|| {
            self.cursor.rest = start;
            self.cursor.expected(wanted)
        })
    }

    /// Returns a stand-in for the value that could not be had.
    fn defer(&mut self, fault: Fault) -> u32 {
        self.deferred.get_or_insert(fault);
        0
    }
}

fn unquoted(token: &[u8]) -> &[u8] {
    match token {
        [b'"', text @ .., b'"'] | [b'\'', text @ .., b'\''] => text,
        _ => token,
    }
}
