//! Lists of jumps whose columns are named by a header row, such as `from,to,kind`.

use super::tokens::{self, has_digits};
use super::words::{Phrase, TARGET};
use super::{Pairing, Refusal};
use crate::input::{excerpt, numbers, row};

/// A longer line is not split into fields, which would take far more memory than its text.
pub(super) const MAX_ROW_BYTES: usize = 64 << 10;
const ROW_OR_COMMENT: &str = "this line starts with `#`, so it may be a comment or a row; to keep \
    the row, put its first field in quotes, and otherwise remove the line";

#[derive(Default)]
pub(super) struct Header {
    /// It has none until a header has been seen.
    names: Vec<Phrase>,
    /// It stood in a comment, as NumPy writes a header, so it may be only a remark.
    is_comment: bool,
    /// Lines that are not its rows can be read as if it were not there.
    is_optional: bool,
}

impl Header {
    /// Reads a line if it is a header or one of its rows, and returns whether it was. `line` is
    /// `as_written` without its comments.
    pub(super) fn read(
        &mut self,
        as_written: &str,
        line: &str,
        pairing: &mut Pairing,
    ) -> Result<bool, Refusal> {
        let is_long = as_written.len().max(line.len()) >= MAX_ROW_BYTES;
        if self.names.is_empty() && (is_long || has_digits(line)) {
            return Ok(false);
        } else if is_long {
            let reason = format!("the row is longer than the limit of {MAX_ROW_BYTES} bytes");
            return if self.is_optional {
                Ok(false)
            } else {
                pairing.refuse(reason).map(|()| true)
            };
        } else if as_written.trim_start().starts_with('#') && line.trim().is_empty() {
            return self.read_comment(as_written, pairing).map(|()| true);
        }
        let bare = without_syntax_in_strings(line);
        let has_syntax = bare.contains(['[', '{', ':', '=', '>']);
        if !has_digits(line) {
            let header = Self::of(&bare).filter(|_| !has_syntax);
            return Ok(header.map(|header| *self = header).is_some());
        }
        // In a row, a `#` or a `//` may be part of a field.
        let rows = [fields(&bare), fields(&without_syntax_in_strings(as_written))];
        match rows.iter().find(|row| self.fits(row)) {
            Some(row) => self.read_row(row, pairing).map(|()| true),
            None if self.is_optional => Ok(false),
            None if (has_syntax || bare.contains('(')) && !self.is_comment => Ok(false),
            None => self.read_row(&rows[0], pairing).map(|()| true),
        }
    }

    /// A header's names pair up, as `from` and `to` do. Those of "from head to tail" do not.
    fn of(line: &str) -> Option<Self> {
        let names = Vec::from_iter(fields(line).iter().map(|field| Phrase::of(field)));
        let ends = Vec::from_iter(names.iter().filter(|name| name.role.is_some()));
        let is_pair = |pair: &[&Phrase]| matches!(pair, [one, other] if one.is_partner_of(other));
        let is_prose = may_be_prose(line, &names) && names[0].kind().is_some();
        let is_header = !ends.is_empty() && ends.chunks(2).all(is_pair) && !is_prose;
        is_header.then_some(Self { names, ..Self::default() })
    }

    fn read_comment(&mut self, comment: &str, pairing: &mut Pairing) -> Result<(), Refusal> {
        if has_digits(comment) {
            let row = fields(&without_syntax_in_strings(comment));
            let starts_with_text = self.names.first().is_some_and(|name| name.role.is_none());
            let may_be_row =
                starts_with_text && self.is_as_wide_as(&row) && self.ends(&row).any(is_number);
            return if may_be_row { pairing.refuse(ROW_OR_COMMENT) } else { Ok(()) };
        }
        let text = comment.trim_start_matches(['#', ' ', '\t']);
        let Some(Self { names, .. }) = Self::of(text) else { return Ok(()) };
        if !self.names.is_empty() && !self.is_comment {
            let roles = |names: &[Phrase]| Vec::from_iter(names.iter().map(|name| name.role));
            let differs = names.len() == self.names.len() && roles(&names) != roles(&self.names);
            let reason = "this comment may be a second header; remove it, or its `#`";
            return if differs { pairing.refuse(reason) } else { Ok(()) };
        }
        let first_end = names.iter().find_map(|name| name.role).unwrap_or(TARGET);
        // Without their header, `top bottom` would be read as snakes.
        pairing.found.may_name_snakes |= first_end.is_upright && !first_end.is_first;
        let is_optional = first_end.is_first || may_be_prose(text, &names);
        let says_nothing = first_end.is_first && names.len() == 2;
        *self = if says_nothing {
            Self::default()
        } else {
            Self { names, is_comment: true, is_optional }
        };
        Ok(())
    }

    fn is_as_wide_as(&self, row: &[String]) -> bool {
        self.names.iter().skip(row.len()).all(|name| name.text.is_empty())
            && row.iter().skip(self.names.len()).all(String::is_empty)
    }

    fn ends<'a>(&self, row: &'a [String]) -> impl Iterator<Item = &'a str> {
        self.names.iter().zip(row).filter_map(|(name, field)| name.role.and(Some(&**field)))
    }

    fn fits(&self, row: &[String]) -> bool {
        self.is_as_wide_as(row) && self.ends(row).all(is_number)
    }

    fn read_row(&self, row: &[String], pairing: &mut Pairing) -> Result<(), Refusal> {
        if !self.is_as_wide_as(row) {
            let (found, wanted) = (row.len(), self.names.len());
            let header =
                if self.is_comment { "the header in the comment above" } else { "its header" };
            return pairing
                .refuse(format!("the row has {found} fields, but {header} has {wanted}"));
        }
        let columns = || self.names.iter().zip(row).filter(|(_, field)| !field.is_empty());
        for (name, field) in columns().filter(|(name, _)| name.role.is_none()) {
            let words = Phrase::of(field);
            if name.is_kind_field || words.has_only_known_words() {
                pairing.next_kind = words.kind().or(pairing.next_kind);
            }
            pairing.found.may_name_snakes |=
                words.kind().is_some() && words.names_snakes && pairing.next_kind.is_none();
            let is_known = name.text.is_empty() || name.is_id_field || name.is_kind_field;
            if !is_known
                && words.kind().is_none()
                && tokens::may_be_squares(field)
                && !pairing.skips_fields
            {
                return pairing.refuse(format!(
                    "{}, where the row has {}",
                    name.as_unknown_field(true),
                    excerpt(field)
                ));
            }
        }
        for (name, field) in columns().filter(|(name, _)| name.role.is_some()) {
            let square = tokens::square(&with_decimal_point(field), pairing.squares);
            pairing.add_end(name, square.map_err(|reason| (pairing.line, reason))?)?;
        }
        pairing.expect_no_half()
    }
}

fn fields(line: &str) -> Vec<String> {
    row::fields(line.replace('|', "\t").as_bytes()).iter().map(row::trimmed).collect()
}

/// Words with only spaces between them, of which some name no end.
fn may_be_prose(line: &str, names: &[Phrase]) -> bool {
    names.iter().any(|name| name.role.is_none()) && !line.contains([',', ';', '\t', '|'])
}

/// As in any table, a comma that survived the split is a decimal one.
fn with_decimal_point(field: &str) -> String {
    field.replace(',', ".")
}

fn is_number(field: &str) -> bool {
    numbers::parse(with_decimal_point(field).as_bytes()).is_some()
}

/// Each quoted string becomes one field whatever the delimiter, and holds no bracket or link.
fn without_syntax_in_strings(line: &str) -> String {
    let (mut bare, mut start) = (String::new(), 0);
    while let Some(quote) = line[start..].find(['"', '\'']).map(|distance| start + distance) {
        let end = quote + tokens::string_length(line, quote).max(1);
        let string = &line[quote..end];
        bare += &line[start..quote];
        match is_number(&row::trimmed(string.as_bytes())) {
            true => bare += string,
            false => bare += &string.replace(|mark| ",;|\t []{}():=>".contains(mark), "_"),
        }
        start = end;
    }
    bare + &line[start..]
}
