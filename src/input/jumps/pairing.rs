//! Finds every pair of numbers, and notes how it is written and what it stands under.
//!
//! It decides nothing about which pairs are jumps. That is for [`lists`](super::lists).

use std::rc::Rc;

use super::Refusal;
use super::tokens::Token::{self, Close, Link, Number, Open, Separator, Words};
use super::words::{Kind, Phrase, Role, TARGET};

const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub(super) struct Pair {
    pub(super) line: u64,
    pub(super) ends: [u32; 2],
    /// `ends` are the bottom and the top, and not the source and the target.
    pub(super) is_upright: bool,
    /// What the entry itself says that it is.
    pub(super) own_kind: Option<Kind>,
    /// Two headings with the same words are told apart by their addresses.
    pub(super) heading: Rc<Phrase>,
    /// The first and the last pair in the innermost bracket that holds this pair and others.
    pub(super) bracket: Option<[usize; 2]>,
    /// The ends are named, or joined by an arrow, a dash, a colon or the like.
    pub(super) is_linked: bool,
    pub(super) has_words_after: bool,
}

/// A number that has no name, and the mark before it.
struct Loose {
    line: u64,
    value: u32,
    joint: Option<Token>,
}

struct OpenBracket {
    line: u64,
    heading_outside: Rc<Phrase>,
    pairs_before: usize,
}

#[derive(Default)]
pub(super) struct Pairing {
    pub(super) line: u64,
    pub(super) squares: u32,
    pub(super) skips_fields: bool,
    pub(super) next_kind: Option<Kind>,
    pub(super) pairs: Vec<Pair>,
    /// Numbers that stood alone: the line, the value, and how many pairs came before.
    pub(super) lone: Vec<(u64, u32, usize)>,
    pub(super) has_empty_list: bool,
    /// Numbers since the last bracket, phrase or outer line break.
    loose: Vec<Loose>,
    /// The mark since the last number.
    joint: Option<Token>,
    /// One end of a jump, with its line, that waits for the other.
    named: Option<(u64, Role, u32)>,
    heading: Rc<Phrase>,
    /// The count of pairs before a heading that may be for its own line alone.
    inline_since: Option<usize>,
    brackets: Vec<OpenBracket>,
    /// Whether a `kind` field follows its jump's ends, as the first one shows.
    kind_fields_trail: Option<bool>,
}

pub(super) fn unpaired(line: u64, value: u32) -> Result<(), Refusal> {
    Err((line, format!("{value} belongs to no pair")))
}

impl Pairing {
    pub(super) fn new(squares: u32, skips_fields: bool) -> Self {
        Self { squares, skips_fields, ..Self::default() }
    }

    pub(super) fn refuse(&self, reason: impl Into<String>) -> Result<(), Refusal> {
        Err((self.line, reason.into()))
    }

    /// Takes the tokens of one line.
    pub(super) fn add(&mut self, mut tokens: &[Token]) -> Result<(), Refusal> {
        while let [first, rest @ ..] = tokens {
            let mut length = 1;
            match (first, rest) {
                // The brackets of `moves[4] = 14` do not part its numbers.
                (Open, [Number(source), Close, Link { .. }, Number(_), ..]) => {
                    self.pair_loose()?;
                    self.add_number(*source);
                    length = 3;
                }
                // The word in `4 to 14` is a link.
                (Number(source), [Words(Phrase { role: Some(TARGET), .. }), ..])
                    if self.loose.len().is_multiple_of(2) =>
                {
                    self.add_number(*source);
                    (self.joint, length) = (Some(Link { is_backwards: false }), 2);
                }
                (Number(value), _) => self.add_number(*value),
                (Link { .. } | Separator(_), _) => self.joint = Some(first.clone()),
                (Words(phrase), _) => length += self.add_phrase(phrase, rest)?,
                (Open, _) => self.open(rest)?,
                (Close, _) => self.close()?,
            }
            tokens = &tokens[length..];
        }
        Ok(())
    }

    /// A link may be broken over lines, and so may a pair within brackets.
    pub(super) fn end_line(&mut self) -> Result<(), Refusal> {
        match self.joint {
            Some(Link { .. }) if !self.loose.is_empty() => {}
            _ if !self.brackets.is_empty() => self.joint = Some(Separator('\n')),
            _ => {
                self.pair_loose()?;
                // A heading with one pair beside it, as in `Squares 1-30`, is for that line alone.
                if self.inline_since.take().is_some_and(|start| self.pairs.len() <= start + 1) {
                    self.heading = Rc::default();
                }
            }
        }
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result<(), Refusal> {
        if let Some(bracket) = self.brackets.first() {
            let reason = "a bracket that opens here is never closed, so the list may be cut short";
            return Err((bracket.line, reason.into()));
        }
        self.pair_loose()?;
        self.expect_no_half()
    }

    fn add_number(&mut self, value: u32) {
        self.loose.push(Loose { line: self.line, value, joint: self.joint.take() });
    }

    /// Takes a phrase and any value that it names. Returns how many tokens of `rest` that took.
    fn add_phrase(&mut self, phrase: &Phrase, rest: &[Token]) -> Result<usize, Refusal> {
        self.pair_loose()?;
        self.joint = None;
        let is_key = matches!(rest, [Link { .. }, ..]);
        let value = &rest[usize::from(is_key)..];
        let is_other_key = is_key && phrase.kind().is_none();
        let is_skipped = (is_key && phrase.is_id_field) || (is_other_key && self.skips_fields);
        let ends_entry = matches!(rest, [] | [Separator(_)] | [Close, ..]);
        match (value, self.pairs.last_mut().filter(|_| self.named.is_none())) {
            ([Number(end), ..], _) if phrase.role.is_some() => self.add_end(phrase, *end)?,
            ([Open, Number(_), Separator(_), ..], _) if phrase.role.is_some() => {
                self.refuse("the jumps' ends are in separate lists, and not in pairs")?;
            }
            ([Number(_), ..], _) if is_skipped && !self.brackets.is_empty() => {}
            ([Words(kind), ..], last) if is_key && phrase.is_kind_field && kind.role.is_none() => {
                match (*self.kind_fields_trail.get_or_insert(last.is_some()), last) {
                    (true, Some(pair)) => pair.own_kind = kind.kind(),
                    _ => self.next_kind = kind.kind(),
                }
            }
            // Such as `colour: red`.
            ([Words(other)] | [Words(other), Separator(_) | Close, ..], _)
                if is_other_key && other.kind().is_none() => {}
            // In `snakes = dict(`, the first name is the heading.
            ([Words(other), Open, ..] | [Words(other)], _) if is_key && other.kind().is_none() => {
                self.begin_heading(phrase, is_key, value);
            }
            (_, Some(pair)) if pair.line == self.line && ends_entry => {
                (pair.own_kind, pair.has_words_after) = (phrase.kind().or(pair.own_kind), true);
                return Ok(0);
            }
            _ => {
                self.begin_heading(phrase, is_key, value);
                return Ok(0);
            }
        }
        Ok(usize::from(is_key) + 1)
    }

    fn begin_heading(&mut self, phrase: &Phrase, is_key: bool, value: &[Token]) {
        let has_kind = phrase.kind().is_some();
        // Within a labelled list, `Jump(3, 22)` is an entry.
        let is_its_own = |open: &OpenBracket| Rc::ptr_eq(&open.heading_outside, &self.heading);
        let is_labelled =
            self.heading.kind().is_some() && self.brackets.last().is_some_and(is_its_own);
        if has_kind || is_key || !is_labelled {
            self.heading = phrase.clone().into();
            let is_inline = matches!(value, [Number(_), ..]) && !(has_kind && is_key);
            self.inline_since = is_inline.then_some(self.pairs.len());
        }
    }

    fn open(&mut self, rest: &[Token]) -> Result<(), Refusal> {
        if self.brackets.len() == MAX_DEPTH {
            return self.refuse(format!("more than {MAX_DEPTH} brackets are open here"));
        }
        self.pair_loose()?;
        self.has_empty_list |= matches!(rest, [Close, ..]);
        let (heading_outside, pairs_before) = (self.heading.clone(), self.pairs.len());
        self.brackets.push(OpenBracket { line: self.line, heading_outside, pairs_before });
        Ok(())
    }

    fn close(&mut self) -> Result<(), Refusal> {
        self.pair_loose()?;
        if let Some(OpenBracket { heading_outside, pairs_before, .. }) = self.brackets.pop() {
            self.heading = heading_outside;
            let (inside, first) = (&mut self.pairs[pairs_before..], pairs_before);
            let bracket = (inside.len() > 1).then(|| [first, first + inside.len() - 1]);
            inside.iter_mut().for_each(|pair| pair.bracket = pair.bracket.or(bracket));
        }
        self.expect_no_half()
    }

    fn push(&mut self, line: u64, ends: [u32; 2], is_upright: bool, is_linked: bool) {
        let (own_kind, heading) = (self.next_kind.take(), self.heading.clone());
        let pair = Pair { line, ends, is_upright, is_linked, own_kind, heading, ..Pair::default() };
        self.pairs.push(pair);
    }

    /// Takes an end whose `name` has a role.
    pub(super) fn add_end(&mut self, name: &Phrase, value: u32) -> Result<(), Refusal> {
        self.next_kind = name.kind().or(self.next_kind);
        let partner = name.role.map(Role::partner);
        if let Some((line, role, other)) = self.named.take_if(|half| partner == Some(half.1)) {
            let ends = if role.is_first { [other, value] } else { [value, other] };
            self.push(line, ends, role.is_upright, true);
        } else {
            self.expect_no_half()?;
            self.named = name.role.map(|role| (self.line, role, value));
        }
        Ok(())
    }

    pub(super) fn expect_no_half(&self) -> Result<(), Refusal> {
        self.named.map_or(Ok(()), |(line, _, value)| unpaired(line, value))
    }

    fn pair_loose(&mut self) -> Result<(), Refusal> {
        let loose = std::mem::take(&mut self.loose);
        if let [Loose { line, value, .. }] = loose[..] {
            self.lone.push((line, value, self.pairs.len()));
            return Ok(());
        }
        let is_link = |number: &Loose| matches!(number.joint, Some(Link { .. }));
        let has_links = loose.iter().skip(1).any(is_link);
        // Without links or a label to check, a run of numbers must show its pairs by its marks.
        let is_checked = has_links || self.heading.kind().is_some();
        if !is_checked && loose.len() > 3 && loose[1].joint == loose[2].joint {
            let reason = format!("{} numbers in a row do not show their pairs", loose.len());
            return Err((loose[0].line, reason));
        }
        for (index, pair) in loose.chunks(2).enumerate() {
            let [first, second] = pair else { return unpaired(pair[0].line, pair[0].value) };
            let is_together = loose.len() == 2 || first.line == second.line || has_links;
            if !is_together || is_link(second) != has_links || (index > 0 && is_link(first)) {
                return unpaired(first.line, first.value);
            }
            let is_backwards = second.joint == Some(Link { is_backwards: true });
            let [source, target] = if is_backwards { [second, first] } else { [first, second] };
            self.push(first.line, [source.value, target.value], false, has_links);
        }
        Ok(())
    }
}
