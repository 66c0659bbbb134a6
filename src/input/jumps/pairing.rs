//! Finds every pair of numbers, and notes how it is written and what it stands under.
//!
//! It decides nothing about which pairs are jumps. That is for [`lists`](super::lists).

use std::rc::Rc;

use super::tokens::{Token, partner};
use super::words::{Kind, Phrase, Role};

/// A line, and why a number on it is no part of a jump.
pub(super) type Stray = (u64, String);

pub(super) struct Pair {
    pub(super) line: u64,
    pub(super) ends: [u32; 2],
    /// `ends` are the bottom and the top, and not the source and the target.
    pub(super) is_upright: bool,
    /// What the entry itself says that it is.
    pub(super) own_kind: Option<Kind>,
    pub(super) heading: Heading,
    /// The innermost bracket that holds this pair and others, by its place among the tokens.
    pub(super) bracket: Option<usize>,
    pub(super) look: Look,
}

/// The entries of one list are alike in this.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Look {
    /// The ends are named, or joined by an arrow, a dash, a colon or the like.
    pub(super) is_linked: bool,
    pub(super) has_words_after: bool,
}

#[derive(Clone, Default)]
pub(super) struct Heading {
    pub(super) phrase: Rc<Phrase>,
    /// It tells this heading from another with the same words.
    pub(super) place: usize,
}

#[derive(Default)]
pub(super) struct Numbers {
    pub(super) pairs: Vec<Pair>,
    /// Numbers that stood alone: the line, the value, and how many pairs came before.
    pub(super) lone: Vec<(u64, u32, usize)>,
    pub(super) strays: Vec<Stray>,
}

/// A number that has no name, and the mark before it.
struct Loose {
    line: u64,
    value: u32,
    joint: Token,
}

#[derive(Default)]
struct Pairing {
    found: Numbers,
    /// Numbers since the last bracket, phrase or outer line break.
    loose: Vec<Loose>,
    /// One end of a jump, with its line, that waits for the other.
    named: Option<(u64, Role, u32)>,
    heading: Heading,
    /// The count of pairs before a heading that may be for its own line alone.
    inline_since: Option<usize>,
    /// For each open bracket: its place, the heading outside it, and the count of pairs before it.
    brackets: Vec<(usize, Heading, usize)>,
    /// The pairs that have no bracket yet, by index.
    unbracketed: Vec<usize>,
    next_kind: Option<Kind>,
    /// Whether a `kind` field follows its jump's ends, as the first one shows.
    kind_fields_trail: Option<bool>,
}

pub(super) fn unpaired(line: u64, value: u32) -> Stray {
    (line, format!("{value} belongs to no pair"))
}

pub(super) fn find(tokens: &[(u64, Token)], ignore_unknown_fields: bool) -> Numbers {
    use Token::{Close, LineBreak, Link, Number, Open, RowEnd, Separator};
    let (mut pairing, mut joint, mut place) = (Pairing::default(), Separator(' '), 0);
    while let Some((line, token)) = tokens.get(place) {
        let (line, ahead) = (*line, |skip: usize| tokens.get(place + skip).map(|(_, token)| token));
        let mut length = 1;
        match token {
            Number(value) => {
                let joint = std::mem::replace(&mut joint, Separator(' '));
                pairing.loose.push(Loose { line, value: *value, joint });
            }
            Token::Stray(reason) => pairing.found.strays.push((line, reason.clone())),
            Link { .. } | Separator(_) => joint = token.clone(),
            // A link may be broken over lines, and so may a pair within brackets.
            LineBreak if matches!(joint, Link { .. }) && !pairing.loose.is_empty() => {}
            LineBreak if !pairing.brackets.is_empty() => joint = Separator('\n'),
            LineBreak => pairing.end_line(place),
            RowEnd => pairing.expect_no_half(),
            Open => match [1, 2, 3].map(ahead) {
                // The brackets of `moves[4] = 14` do not part its numbers.
                [Some(&Number(value)), Some(Close), Some(Link { .. })]
                    if matches!(ahead(4), Some(Number(_))) =>
                {
                    pairing.pair_loose();
                    pairing.loose.push(Loose { line, value, joint: Separator(' ') });
                    length = 3;
                }
                _ => pairing.open(place),
            },
            Close => pairing.close(),
            // The word in `4 to 14`.
            Token::Phrase(phrase)
                if phrase.role == Some(Role::Target)
                    && pairing.loose.len() % 2 == 1
                    && matches!(tokens[place - 1].1, Number(_)) =>
            {
                joint = Link { is_backwards: false };
            }
            Token::Phrase(phrase) => {
                pairing.pair_loose();
                length = pairing.phrase(phrase, place, tokens, ignore_unknown_fields);
                joint = Separator(' ');
            }
        }
        place += length;
    }
    pairing.pair_loose();
    pairing.expect_no_half();
    // This comes first, because a list that is cut short also leaves numbers without partners.
    if let Some(&(place, ..)) = pairing.brackets.first() {
        let reason = "a bracket that opens here is never closed, so the list may be cut short";
        pairing.found.strays.insert(0, (tokens[place].0, reason.into()));
    }
    pairing.found
}

impl Pairing {
    /// Takes the phrase at `place`, and any value that it names. Returns the count of tokens taken.
    fn phrase(
        &mut self,
        phrase: &Phrase,
        place: usize,
        tokens: &[(u64, Token)],
        ignore_unknown_fields: bool,
    ) -> usize {
        use Token::{Close, LineBreak, Link, Number, Open, Separator};
        let (line, token) = (tokens[place].0, |at: usize| tokens.get(at).map(|(_, token)| token));
        let is_key = matches!(token(place + 1), Some(Link { .. }));
        let value = place + 1 + usize::from(is_key);
        let ends_entry = |at| match token(at) {
            Some(Separator(_)) => matches!(token(at + 1), Some(LineBreak)),
            next => matches!(next, Some(LineBreak | Close)),
        };
        let last = self.found.pairs.last_mut().filter(|_| self.named.is_none());
        match (token(value), phrase.role) {
            (Some(&Number(number)), Some(role)) => {
                self.next_kind = phrase.kind().or(self.next_kind);
                self.name(line, role, number);
            }
            (Some(Open), Some(_))
                if matches!(
                    [value + 1, value + 2].map(token),
                    [Some(Number(_)), Some(Separator(_))]
                ) =>
            {
                self.found
                    .strays
                    .push((line, "the jumps' ends are in separate lists, and not in pairs".into()));
                return 1;
            }
            (Some(Number(_)), None)
                if is_key
                    && (phrase.is_id_field
                        || (ignore_unknown_fields && phrase.kind().is_none()))
                    && !self.brackets.is_empty() => {}
            (Some(Token::Phrase(kind)), _)
                if is_key && phrase.is_kind_field && kind.role.is_none() =>
            {
                let trails = *self.kind_fields_trail.get_or_insert(last.is_some());
                match last {
                    Some(pair) if trails => pair.own_kind = kind.kind(),
                    _ => self.next_kind = kind.kind(),
                }
            }
            // Such as `colour: red`.
            (Some(Token::Phrase(other)), _)
                if is_key
                    && phrase.kind().is_none()
                    && other.kind().is_none()
                    && (ends_entry(value + 1)
                        || matches!(token(value + 1), Some(Separator(_)))) => {}
            _ => {
                match last {
                    Some(pair) if pair.line == line && ends_entry(place + 1) => {
                        (pair.own_kind, pair.look.has_words_after) =
                            (phrase.kind().or(pair.own_kind), true);
                    }
                    _ => self.begin_heading(phrase, place, is_key, token(value)),
                }
                return 1;
            }
        }
        value + 1 - place
    }

    fn begin_heading(&mut self, phrase: &Phrase, place: usize, is_key: bool, next: Option<&Token>) {
        let (has_kind, had_kind) = (phrase.kind().is_some(), self.heading.phrase.kind().is_some());
        // Within a labelled list, `Jump(3, 22)` is an entry. Nor is `dict` in `snakes = dict(` a name.
        let is_within_label = had_kind
            && (self.heading.place + 2 == place
                || self
                    .brackets
                    .last()
                    .is_some_and(|(_, outer, _)| outer.place == self.heading.place));
        if has_kind || is_key || !is_within_label {
            self.heading = Heading { phrase: phrase.clone().into(), place };
            let is_inline = matches!(next, Some(Token::Number(_))) && !(has_kind && is_key);
            self.inline_since = is_inline.then_some(self.found.pairs.len());
        }
    }

    /// A heading with one pair beside it, as in `Squares 1-30`, says nothing of the next line.
    fn end_line(&mut self, place: usize) {
        self.pair_loose();
        if self.inline_since.take().is_some_and(|before| self.found.pairs.len() <= before + 1) {
            self.heading = Heading { place, ..Heading::default() };
        }
    }

    fn open(&mut self, place: usize) {
        self.pair_loose();
        self.brackets.push((place, self.heading.clone(), self.found.pairs.len()));
    }

    fn close(&mut self) {
        self.pair_loose();
        self.expect_no_half();
        let Some((place, outer, before)) = self.brackets.pop() else { return };
        self.heading = outer;
        if self.found.pairs.len() > before + 1 {
            while let Some(index) = self.unbracketed.pop_if(|index| *index >= before) {
                self.found.pairs[index].bracket = Some(place);
            }
        }
    }

    fn push(&mut self, line: u64, ends: [u32; 2], is_upright: bool, is_linked: bool) {
        let (own_kind, heading) = (self.next_kind.take(), self.heading.clone());
        let look = Look { is_linked, has_words_after: false };
        self.unbracketed.push(self.found.pairs.len());
        self.found.pairs.push(Pair {
            line,
            ends,
            is_upright,
            own_kind,
            heading,
            bracket: None,
            look,
        });
    }

    fn name(&mut self, line: u64, role: Role, value: u32) {
        match self.named.take_if(|(_, first_role, _)| partner(*first_role) == role) {
            Some((first_line, _, first)) => {
                let ends = if matches!(role, Role::Target | Role::Top) {
                    [first, value]
                } else {
                    [value, first]
                };
                self.push(first_line, ends, matches!(role, Role::Bottom | Role::Top), true);
            }
            None => {
                self.expect_no_half();
                self.named = Some((line, role, value));
            }
        }
    }

    fn expect_no_half(&mut self) {
        self.found.strays.extend(self.named.take().map(|(line, _, value)| unpaired(line, value)));
    }

    fn pair_loose(&mut self) {
        let loose = std::mem::take(&mut self.loose);
        if let [Loose { line, value, .. }] = loose[..] {
            return self.found.lone.push((line, value, self.found.pairs.len()));
        }
        let is_link = |number: &Loose| matches!(number.joint, Token::Link { .. });
        let has_links = loose.iter().skip(1).any(is_link);
        // Without links or a label to check, a run of numbers must show its pairs by its marks.
        if !has_links
            && loose.len() > 3
            && self.heading.phrase.kind().is_none()
            && loose[1].joint == loose[2].joint
        {
            let reason = format!("{} numbers in a row do not show their pairs", loose.len());
            return self.found.strays.push((loose[0].line, reason));
        }
        for (index, pair) in loose.chunks(2).enumerate() {
            let is_pair = matches!(pair, [first, second]
                if is_link(second) == has_links
                    && !(index > 0 && is_link(first))
                    && (loose.len() == 2 || first.line == second.line || has_links));
            if !is_pair {
                return self.found.strays.push(unpaired(pair[0].line, pair[0].value));
            }
            let mut ends = [pair[0].value, pair[1].value];
            if pair[1].joint == (Token::Link { is_backwards: true }) {
                ends.reverse();
            }
            self.push(pair[0].line, ends, false, has_links);
        }
    }
}
