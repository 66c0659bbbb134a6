//! One record's text to a `Board`: a matrix literal, or protobuf JSON.
//!
//! The grammar has a fixed depth, so no input can make the parser recurse.

mod cells;
mod tokens;

use super::fields::{self, is_spelling_of};
use super::{Options, Record, excerpt, numbers};
use crate::game::Fault;
use crate::proto::{Board, Jump, Rules, Track, board::Layout, rules::Overshoot};
pub(super) use cells::check_flat;
use tokens::unquoted;

const BOARD: &str = "a board";

/// A place in a record. A copy of it can look ahead.
#[derive(Clone, Copy)]
struct Parser<'a> {
    text: &'a [u8],
    first_line: u64,
    rest: &'a [u8],
    options: &'a Options,
}

/// `id` is there if the text came from a column of boards.
pub(super) fn record(text: &[u8], first_line: u64, id: Option<&str>, options: &Options) -> Record {
    let parser = Parser { text, first_line, rest: text, options };
    let id_field = options.id_column.as_deref().filter(|_| id.is_none());
    parser.record(id, id_field).map_or_else(
        |fault| {
            let id = parser.find_id(id_field.unwrap_or("id")).or(id.map(String::from));
            Record::Bad { id: id.unwrap_or_default(), fault, hides_records: false }
        },
        Record::Board,
    )
}

/// Whether the record is a message, whose fields say what it is, and not a bare matrix.
pub(super) fn is_object(text: &[u8], options: &Options) -> bool {
    Parser { text, first_line: 0, rest: text, options }.is_at_object()
}

impl Parser<'_> {
    fn record(mut self, id: Option<&str>, id_field: Option<&str>) -> Result<Board, Fault> {
        let mut board = Board { id: id.unwrap_or("").into(), ..Board::default() };
        let mut has_id = false;
        match self.is_at_object() {
            true => has_id = self.board(&mut board, id_field.unwrap_or("id"))?,
            false => board.layout = Some(self.matrix()?),
        }
        let _ = self.eat(b',') || self.eat(b';');
        if self.peek().is_some() {
            return Err(self.expected("nothing more after the board"));
        } else if let Some(name) = id_field.filter(|_| !has_id).map(excerpt) {
            return Err(format!("the record has no {name}, which --id-column names").into());
        }
        Ok(board)
    }

    fn is_at_object(mut self) -> bool {
        self.eat(b'{') && !self.is_at_number() && self.open_list().is_none()
    }

    /// A bad record keeps its id, wherever that stands among its fields.
    fn find_id(mut self, id_field: &str) -> Option<String> {
        while self.eat(b'{') || self.eat(b',') {
            if self.string("").ok()? == id_field && self.eat(b':') {
                return self.id().ok();
            }
            self.skip_value().ok()?;
        }
        None
    }

    /// Returns whether it found the id.
    fn board(&mut self, board: &mut Board, id_field: &str) -> Result<bool, Fault> {
        let mut names = [id_field; fields::BOARD.len() + 1];
        names[1..].copy_from_slice(&fields::BOARD);
        let mut has_id = false;
        self.object(BOARD, &names[usize::from(id_field == "id")..], |parser, field| {
            match field {
                _ if field == id_field => (board.id, has_id) = (parser.id()?, true),
                "id" => parser.skip_value()?,
                "rules" => board.rules = Some(parser.rules()?),
                "includeRoute" => board.include_route = parser.boolean()?,
                "includeMean" => board.include_mean = parser.boolean()?,
                "includeStatistics" => board.include_statistics = parser.boolean()?,
                _ if board.layout.is_some() => {
                    let advice = "give one of grid, track and matrix";
                    return Err(format!("`{field}` is a second layout; {advice}").into());
                }
                "grid" => board.layout = Some(parser.grid()?),
                "track" => board.layout = Some(parser.track()?),
                _ => board.layout = Some(parser.matrix()?),
            }
            Ok(())
        })?;
        Ok(has_id)
    }

    /// A string, or a whole number as it is written.
    fn id(&mut self) -> Result<String, Fault> {
        if !self.is_at_number() {
            return self.string("the id, as a quoted UTF-8 string").map(String::from);
        }
        self.scalar("the id, as a string or a whole number", |token| {
            let text = str::from_utf8(token.strip_suffix(b".0").unwrap_or(token)).ok()?;
            text.parse::<i128>().is_ok().then(|| text.to_owned())
        })
    }

    fn track(&mut self) -> Result<Layout, Fault> {
        let mut track = Track::default();
        self.object("a track", &["squares", "jumps"], |parser, field| match field {
            "squares" => parser.unsigned().map(|squares| track.squares = squares),
            _ => parser.sequence(*b"[]", "a list of jumps", |parser| {
                parser.jump().map(|jump| track.jumps.push(jump))
            }),
        })?;
        Ok(Layout::Track(track))
    }

    fn jump(&mut self) -> Result<Jump, Fault> {
        let mut jump = Jump::default();
        self.object("a jump", &["source", "target"], |parser, field| match field {
            "source" => parser.unsigned().map(|source| jump.source = source),
            _ => parser.unsigned().map(|target| jump.target = target),
        })?;
        Ok(jump)
    }

    fn rules(&mut self) -> Result<Rules, Fault> {
        let mut rules = Rules::default();
        self.object("the rules", &fields::RULES, |parser, field| match field {
            "dieSides" => parser.unsigned().map(|sides| rules.die_sides = sides),
            "startOffBoard" => parser.boolean().map(|is_off| rules.start_off_board = is_off),
            "chainJumps" => parser.boolean().map(|chains| rules.chain_jumps = chains),
            _ => overshoot(unquoted(parser.token())).map(|value| rules.overshoot = value),
        })?;
        Ok(rules)
    }

    /// Calls `value` for each field that is not null, by its name in `fields`.
    fn object(
        &mut self,
        what: &str,
        fields: &[&str],
        mut value: impl FnMut(&mut Self, &str) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut seen = 0_u32;
        self.sequence(*b"{}", what, |parser| {
            let name = parser.string("a field's name, as a quoted UTF-8 string")?;
            let Some(index) = fields.iter().position(|field| is_spelling_of(&name, field)) else {
                // Inside a layout or the rules, a field that is skipped would change the answer.
                let may_skip = what == BOARD;
                if may_skip && parser.options.ignore_unknown_fields && parser.eat(b':') {
                    return parser.skip_value();
                }
                let (name, fields) = (excerpt(&*name), fields.join(", "));
                let flag = if may_skip { ", and --ignore-unknown-fields skips others" } else { "" };
                let known = format!("the fields of {what} are {fields}{flag}");
                return Err(format!("unknown field {name}; {known}").into());
            };
            if seen & 1 << index != 0 {
                return Err(format!("the field `{name}` is given twice; keep one").into());
            } else if !parser.eat(b':') {
                return Err(parser.expected("`:`"));
            }
            seen |= 1 << index;
            let is_null = parser.peek() == Some(b'n') && { *parser }.token() == b"null";
            if is_null { parser.scalar("null", |_| Some(())) } else { value(parser, fields[index]) }
        })
    }

    fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        what: &str,
        mut item: impl FnMut(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if !self.eat(open) {
            return Err(self.expected(&format!("{what}, starting with `{}`", char::from(open))));
        }
        while !self.eat(close) {
            item(self)?;
            if !self.eat(b',') && self.peek() != Some(close) {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
        }
        Ok(())
    }

    fn unsigned(&mut self) -> Result<u32, Fault> {
        self.scalar("a whole number from 0 to 4294967295", |token| {
            let value = numbers::parse(unquoted(token))?;
            (f64::from(value as u32) == value).then_some(value as u32)
        })
    }

    fn boolean(&mut self) -> Result<bool, Fault> {
        self.scalar("true or false", |token| {
            str::from_utf8(token).ok()?.to_ascii_lowercase().parse().ok()
        })
    }
}

/// Its name, with or without `OVERSHOOT_`, or its number.
fn overshoot(token: &[u8]) -> Result<i32, Fault> {
    let text = String::from_utf8_lossy(token).to_uppercase();
    let name = format!("OVERSHOOT_{}", text.trim_start_matches("OVERSHOOT_"));
    let value = Overshoot::from_str_name(&name).map(i32::from).or(text.parse().ok());
    value.ok_or_else(|| Fault::UnknownOvershoot(excerpt(token)))
}
