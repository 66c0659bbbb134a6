//! Lists of jumps whose columns are named by a header row, such as `from,to,kind`.

use super::words::Phrase;
use super::{Pairing, Refusal, tokens};
use crate::input::{excerpt, row};

/// It has no names until a header has been seen.
#[derive(Default)]
pub(super) struct Header(Vec<Phrase>);

impl Header {
    /// Reads `line` if it is a header or one of its rows, and returns whether it was.
    pub(super) fn read(&mut self, line: &str, pairing: &mut Pairing) -> Result<bool, Refusal> {
        let is_row = has_digits(line);
        if line.contains(['[', '{', ':', '=', '>'])
            || (is_row && (self.0.is_empty() || line.contains('(')))
        {
            return Ok(false);
        }
        let fields = row::fields(line.replace('|', "\t").as_bytes());
        let fields = Vec::from_iter(fields.iter().map(row::trimmed));
        if is_row {
            return self.read_row(&fields, pairing).map(|()| true);
        }
        // A header's names pair up, as `from` and `to` do. Those of "from head to tail" do not.
        let names = Vec::from_iter(fields.iter().map(|field| Phrase::of(field)));
        let ends = Vec::from_iter(names.iter().filter(|name| name.role.is_some()));
        let is_pair = |pair: &[&Phrase]| matches!(pair, [one, other] if one.is_partner_of(other));
        let has_label = ends.len() < names.len() && names[0].kind().is_some();
        let is_prose = has_label && !line.contains([',', ';', '\t', '|']);
        let is_header = !ends.is_empty() && ends.chunks(2).all(is_pair) && !is_prose;
        if is_header {
            self.0 = names;
        }
        Ok(is_header)
    }

    fn read_row(&self, fields: &[String], pairing: &mut Pairing) -> Result<(), Refusal> {
        let Self(names) = self;
        let (found, wanted) = (fields.len(), names.len());
        if names.iter().skip(found).any(|name| !name.text.is_empty())
            || fields.iter().skip(wanted).any(|field| !field.is_empty())
        {
            return pairing
                .refuse(format!("the row has {found} fields, but its header has {wanted}"));
        }
        let columns = || names.iter().zip(fields).filter(|(_, field)| !field.is_empty());
        for (name, field) in columns().filter(|(name, _)| name.role.is_none()) {
            let kind = Phrase::of(field).kind();
            let is_known = name.text.is_empty() || name.is_id_field || name.is_kind_field;
            pairing.next_kind = kind.or(pairing.next_kind);
            if !is_known && kind.is_none() && has_digits(field) && !pairing.skips_fields {
                let advice = "--ignore-unknown-fields skips its column";
                return pairing.refuse(format!("{} is no end of a jump; {advice}", excerpt(field)));
            }
        }
        for (name, field) in columns().filter(|(name, _)| name.role.is_some()) {
            // As in any table, a comma that survived the split is a decimal one.
            let square = tokens::square(&field.replace(',', "."), pairing.squares);
            pairing.add_end(name, square.map_err(|reason| (pairing.line, reason))?)?;
        }
        pairing.expect_no_half()
    }
}

fn has_digits(text: &str) -> bool {
    text.contains(|letter: char| letter.is_ascii_digit())
}
