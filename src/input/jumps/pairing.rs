//! Finds every pair of numbers, and notes how it is written and what it stands under.
//!
//! It decides nothing about which pairs are jumps. That is for [`lists`](super::lists).

use std::num::NonZeroU32;
use std::rc::Rc;

use super::found::{Found, Lone, MAX_KEPT, Pair};
use super::loose::{self, Loose, unpaired};
use super::tokens::Mark::{self, Link, Separator};
use super::tokens::Token::{self, Close, Number, Open, Text, Words};
use super::words::{Kind, Phrase, Role, TARGET};
use super::{Refusal, lone, tokens};
use crate::input::excerpt;

const MAX_DEPTH: usize = 64;
/// The most tokens that any rule looks at.
const LOOKAHEAD: usize = 7;
/// A long run of numbers is paired this many at a time.
const LOOSE_BATCH: usize = 1024;

struct OpenBracket {
    line: u32,
    heading_outside: Rc<Phrase>,
    pairs_before: usize,
}

#[derive(Default)]
pub(super) struct Pairing {
    pub(super) line: u32,
    pub(super) squares: u32,
    pub(super) skips_fields: bool,
    pub(super) next_kind: Option<Kind>,
    pub(super) found: Found,
    /// Numbers since the last bracket, phrase or outer line break.
    loose: Vec<Loose>,
    /// The words just before those numbers.
    loose_name: Option<Rc<Phrase>>,
    /// The mark since the last number.
    joint: Option<Mark>,
    /// One end of a jump, with its line, that waits for the other.
    named: Option<(u32, Role, u32)>,
    /// A field of the current entry that has a number, and a name that we do not know.
    unknown_field: Option<Rc<Phrase>>,
    heading: Rc<Phrase>,
    /// Two headings with the same words are told apart by their addresses.
    heading_of_last_pair: Option<Rc<Phrase>>,
    /// The count of pairs before a heading that may be for its own line alone.
    inline_since: Option<usize>,
    brackets: Vec<OpenBracket>,
    /// Whether a `kind` field follows its jump's ends, as the first one shows.
    kind_fields_trail: Option<bool>,
}

impl Pairing {
    pub(super) fn new(found: Found, squares: u32, skips_fields: bool) -> Self {
        Self { found, squares, skips_fields, ..Self::default() }
    }

    pub(super) fn refuse(&self, reason: impl Into<String>) -> Result<(), Refusal> {
        Err((self.line, reason.into()))
    }

    /// Takes the tokens of one line.
    pub(super) fn add(&mut self, mut tokens: impl Iterator<Item = Token>) -> Result<(), Refusal> {
        let mut next = Vec::new();
        loop {
            next.extend(tokens.by_ref().take(LOOKAHEAD - next.len()));
            let [first, rest @ ..] = &next[..] else { return Ok(()) };
            let taken = self.add_token(first, rest)?;
            next.drain(..=taken);
        }
    }

    /// Returns how many tokens of `rest` it took too.
    fn add_token(&mut self, first: &Token, rest: &[Token]) -> Result<usize, Refusal> {
        match (first, rest) {
            // The brackets of `moves[4] = 14` do not part its numbers.
            (Open, [Number(Ok(source)), Close, Token::Mark(Link { .. }), Number(_), ..]) => {
                self.pair_loose()?;
                self.add_number(*source)?;
                return Ok(2);
            }
            // The word in `4 to 14` is a link.
            (Number(Ok(source)), [Words(word), ..])
                if word.role == Some(TARGET) && self.loose.len().is_multiple_of(2) =>
            {
                self.add_number(*source)?;
                self.joint = Some(Link { is_backwards: false });
                return Ok(1);
            }
            (Number(Ok(value)), _) => self.add_number(*value)?,
            (Number(Err(reason)), _) => self.refuse(reason)?,
            (Token::Mark(mark), _) => self.joint = Some(*mark),
            (Words(phrase), _) => return self.add_phrase(phrase, rest),
            (Text(text), _) => {
                self.pass_over(text, tokens::may_be_squares(text))?;
                return self.add_phrase(&Phrase::of_text(text).into(), rest);
            }
            (Open, _) => self.open(rest)?,
            (Close, _) => self.close()?,
        }
        Ok(0)
    }

    /// A link may be broken over lines, and so may a pair within brackets.
    pub(super) fn end_line(&mut self) -> Result<(), Refusal> {
        match self.joint {
            Some(Link { .. }) if !self.loose.is_empty() => {}
            _ if !self.brackets.is_empty() => self.joint = Some(Separator('\n')),
            _ => {
                self.pair_loose()?;
                // A heading with one pair beside it, as in `Squares 1-30`, is for that line alone.
                if self.inline_since.take().is_some_and(|start| self.found.pairs.len() <= start + 1)
                {
                    self.heading = Rc::default();
                }
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Found, Refusal> {
        if let Some(bracket) = self.brackets.first() {
            let reason = "a bracket that opens here is never closed, so the list may be cut short";
            return Err((bracket.line, reason.into()));
        }
        self.pair_loose()?;
        self.expect_no_half()?;
        Ok(self.found)
    }

    fn add_number(&mut self, value: u32) -> Result<(), Refusal> {
        let joint = self.joint.take().filter(|_| !self.loose.is_empty());
        self.loose.push(Loose { line: self.line, value, joint });
        if self.loose.len() == 2 * LOOSE_BATCH {
            let later = self.loose.split_off(LOOSE_BATCH);
            self.pair_loose()?;
            self.loose = later;
        }
        Ok(())
    }

    /// A string is skipped, unless that could lose jumps.
    fn pass_over(&mut self, text: &str, may_hold_jumps: bool) -> Result<(), Refusal> {
        if may_hold_jumps {
            let text = excerpt(text);
            return self.refuse(format!("{text} is in quotes, so it is text and not squares"));
        }
        self.found.may_name_snakes |= Phrase::of(text).kind() == Some(Kind::Snake);
        Ok(())
    }

    /// Takes a phrase and any value that it names. Returns how many tokens of `rest` that took.
    fn add_phrase(&mut self, phrase: &Rc<Phrase>, rest: &[Token]) -> Result<usize, Refusal> {
        self.pair_loose()?;
        self.joint = None;
        let is_key = matches!(rest, [Token::Mark(Link { .. }), ..]);
        let value = &rest[usize::from(is_key)..];
        let is_other_key = is_key && phrase.kind().is_none();
        let ends_value =
            |after: &[Token]| matches!(after, [] | [Token::Mark(Separator(_)) | Close, ..]);
        let ends_entry = matches!(rest, [] | [Token::Mark(Separator(_))] | [Close, ..]);
        let follows_pair = self.named.is_none()
            && self.found.pairs.last().is_some_and(|pair| pair.line == self.line);
        let is_skipped = (is_key && phrase.is_id_field) || (is_other_key && self.skips_fields);
        let is_kind_key = is_key && phrase.is_kind_field;
        match value {
            [Number(Ok(end)), ..] if phrase.role.is_some() => self.add_end(phrase, *end)?,
            [Open, Number(_), Token::Mark(Separator(_)), ..] if phrase.role.is_some() => {
                self.refuse("the jumps' ends are in separate lists, and not in pairs")?;
            }
            [Open, Number(Ok(rows)), Token::Mark(_), Number(Ok(columns)), Close, ..]
                if phrase.is_size() && rows.checked_mul(*columns) == Some(self.squares) =>
            {
                return Ok(usize::from(is_key) + 5);
            }
            [Number(_), ..] if is_skipped && phrase.role.is_none() && !self.brackets.is_empty() => {
                self.unknown_field = Some(phrase.clone()).filter(|_| !phrase.is_id_field);
            }
            [Number(Err(_)), after @ ..]
                if is_other_key && phrase.role.is_none() && ends_value(after) =>
            {
                if !is_skipped {
                    self.refuse(phrase.as_unknown_field(true))?;
                }
            }
            [Words(kind), ..] if is_kind_key && kind.role.is_none() => self.add_kind(kind),
            [Text(kind), ..] if is_kind_key => self.add_kind(&Phrase::of(kind)),
            [Text(text), ..] if is_key => {
                let is_end = phrase.role.is_some() && phrase.has_only_known_words();
                self.pass_over(text, is_end || (!is_other_key && tokens::may_be_squares(text)))?;
                // In `<snake colour="red" …>`, the tag runs into the first name.
                if !is_other_key {
                    self.begin_heading(phrase, is_key, value);
                }
            }
            // Such as `colour: red`.
            [Words(other), after @ ..]
                if is_other_key && other.kind().is_none() && ends_value(after) => {}
            // In `snakes = dict(`, the first name is the heading.
            [Words(other), Open, ..] | [Words(other)] if is_key && other.kind().is_none() => {
                self.begin_heading(phrase, is_key, value);
            }
            _ if follows_pair
                && ends_entry
                && let Some(pair) = self.found.pairs.last_mut() =>
            {
                (pair.own_kind, pair.has_words_after) = (phrase.kind().or(pair.own_kind), true);
                return Ok(0);
            }
            _ => {
                self.begin_heading(phrase, is_key, value);
                self.loose_name = matches!(value, [Number(_), ..]).then(|| phrase.clone());
                return Ok(0);
            }
        }
        Ok(usize::from(is_key) + 1)
    }

    /// Takes the value of a field such as `type`.
    fn add_kind(&mut self, value: &Phrase) {
        let last = self.found.pairs.last_mut().filter(|_| self.named.is_none());
        match (*self.kind_fields_trail.get_or_insert(last.is_some()), last) {
            (true, Some(pair)) => pair.own_kind = value.kind(),
            _ => self.next_kind = value.kind(),
        }
    }

    fn begin_heading(&mut self, phrase: &Rc<Phrase>, is_key: bool, value: &[Token]) {
        let has_kind = phrase.kind().is_some();
        // Within a labelled list, `Jump(3, 22)` is an entry.
        let is_its_own = |open: &OpenBracket| Rc::ptr_eq(&open.heading_outside, &self.heading);
        let is_labelled =
            self.heading.kind().is_some() && self.brackets.last().is_some_and(is_its_own);
        if has_kind || is_key || !is_labelled {
            self.heading = phrase.clone();
            let is_inline = matches!(value, [Number(_), ..]) && !(has_kind && is_key);
            self.inline_since = is_inline.then_some(self.found.pairs.len());
        }
    }

    fn open(&mut self, rest: &[Token]) -> Result<(), Refusal> {
        if self.brackets.len() == MAX_DEPTH {
            return self.refuse(format!("more than {MAX_DEPTH} brackets are open here"));
        }
        self.pair_loose()?;
        self.unknown_field = None;
        self.found.has_empty_list |= matches!(rest, [Close, ..]);
        let (heading_outside, pairs_before) = (self.heading.clone(), self.found.pairs.len());
        self.brackets.push(OpenBracket { line: self.line, heading_outside, pairs_before });
        Ok(())
    }

    fn close(&mut self) -> Result<(), Refusal> {
        self.pair_loose()?;
        if let Some(OpenBracket { heading_outside, pairs_before, .. }) = self.brackets.pop() {
            self.heading = heading_outside;
            // No two brackets that differ in their pairs have the same first pair of their own.
            let inside = &mut self.found.pairs[pairs_before..];
            if let Some(own) =
                inside.iter().position(|pair| pair.bracket.is_none()).filter(|_| inside.len() > 1)
            {
                let bracket = NonZeroU32::new((pairs_before + own + 1) as u32);
                inside.iter_mut().for_each(|pair| pair.bracket = pair.bracket.or(bracket));
            }
        }
        self.expect_no_half()
    }

    fn push(&mut self, pair: Pair) -> Result<(), Refusal> {
        let earlier = self.heading_of_last_pair.replace(self.heading.clone());
        let follows_heading = earlier.is_none_or(|earlier| !Rc::ptr_eq(&earlier, &self.heading));
        let Some(heading) = self.found.place_of(&self.heading) else {
            return self.refuse("the jumps have many different labels, where a board has two");
        };
        let (own_kind, heading_kind) = (self.next_kind.take(), self.heading.kind());
        self.found.pairs.push(Pair { heading, follows_heading, heading_kind, own_kind, ..pair });
        self.unknown_field = None;
        Ok(())
    }

    /// Takes an end whose `name` has a role.
    pub(super) fn add_end(&mut self, name: &Phrase, value: u32) -> Result<(), Refusal> {
        self.next_kind = name.kind().or(self.next_kind);
        let partner = name.role.map(Role::partner);
        if let Some((line, role, other)) = self.named.take_if(|half| partner == Some(half.1)) {
            let ends = if role.is_first { [other, value] } else { [value, other] };
            let is_upright = role.is_upright;
            return self.push(Pair { line, ends, is_upright, is_linked: true, ..Pair::default() });
        }
        self.expect_no_half()?;
        self.named = name.role.map(|role| (self.line, role, value));
        Ok(())
    }

    pub(super) fn expect_no_half(&self) -> Result<(), Refusal> {
        let Some((line, _, value)) = self.named else { return Ok(()) };
        match &self.unknown_field {
            Some(field) => Err((line, field.as_unknown_field(false))),
            None => unpaired(line, value),
        }
    }

    fn add_lone(&mut self, lone: Lone) -> Result<(), Refusal> {
        self.unknown_field =
            lone.name.clone().filter(|name| name.kind().is_none() && !name.is_size());
        let is_field = lone.name.as_ref().is_some_and(|name| name.kind().is_none());
        if self.found.lone.len() == MAX_KEPT {
            return Err(lone::blame(&lone, &self.found, ""));
        } else if !(is_field && self.skips_fields) {
            self.found.lone.push(lone);
        }
        Ok(())
    }

    fn pair_loose(&mut self) -> Result<(), Refusal> {
        let (loose, name) = (std::mem::take(&mut self.loose), self.loose_name.take());
        if let [Loose { line, value, .. }] = loose[..] {
            return self.add_lone(Lone { line, value, pairs_before: self.found.pairs.len(), name });
        }
        let is_labelled = self.heading.kind().is_some();
        loose::pairs(&loose, name.as_deref(), is_labelled)?
            .into_iter()
            .try_for_each(|pair| self.push(pair))
    }
}
