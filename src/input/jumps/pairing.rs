//! Makes jumps of the numbers in a list, and checks them against its labels and counts.

use super::tokens::{Kind, Role, Token, Word};
use crate::proto::Jump;

/// A line, and what is wrong on it.
type Mistake = (u64, String);

struct Pair {
    line: u64,
    ends: [u32; 2],
    kind: Option<Kind>,
    /// `ends` are the bottom and the top, and not the source and the target.
    is_upright: bool,
}

/// A number that has no name, and the mark before it.
struct Loose {
    line: u64,
    value: u32,
    joint: Joint,
}

#[derive(Clone, Copy, PartialEq)]
enum Joint {
    Link { is_backwards: bool },
    Separator(char),
}

#[derive(Default)]
struct Pairing {
    pairs: Vec<Pair>,
    /// Numbers since the last bracket, word or outer line break.
    loose: Vec<Loose>,
    /// One end of a jump, with its line, that waits for the other.
    named: Option<(u64, Role, u32)>,
    /// Numbers that stood alone: the line, the value, and how many pairs came before.
    counts: Vec<(u64, u32, usize)>,
    /// The label in force, and how many pairs came before it.
    label: (Option<Kind>, usize),
    /// The labels outside the open brackets.
    outer_labels: Vec<(Option<Kind>, usize)>,
    /// Whether a `kind` field follows its jump's ends, as the first one shows.
    kind_fields_trail: Option<bool>,
}

pub(super) fn jumps(
    tokens: &[(u64, Token)],
    squares: u32,
    ignore_unknown_fields: bool,
) -> Result<Vec<Jump>, Mistake> {
    let (mut pairing, mut joint, mut rest) = (Pairing::default(), Joint::Separator(' '), tokens);
    while let [(line, token), after @ ..] = rest {
        let (line, before) = (*line, &tokens[..tokens.len() - rest.len()]);
        rest = after;
        match token {
            Token::Number(number) => {
                let value = square_number(line, number)?;
                pairing.loose.push(Loose {
                    line,
                    value,
                    joint: std::mem::replace(&mut joint, Joint::Separator(' ')),
                });
            }
            Token::Link { is_backwards } => joint = Joint::Link { is_backwards: *is_backwards },
            Token::Separator(mark) => joint = Joint::Separator(*mark),
            // A link may be broken over lines, and so may a pair within brackets.
            Token::LineBreak
                if matches!(joint, Joint::Link { .. }) && !pairing.loose.is_empty() => {}
            Token::LineBreak if !pairing.outer_labels.is_empty() => joint = Joint::Separator('\n'),
            Token::LineBreak => pairing.pair_loose()?,
            Token::Open if is_assignment(&tokens[before.len()..]) => {}
            Token::Close if is_assignment(&tokens[before.len().saturating_sub(2)..]) => {}
            Token::Open => {
                pairing.pair_loose()?;
                pairing.outer_labels.push(pairing.label);
            }
            Token::Close => {
                pairing.pair_loose()?;
                pairing.expect_no_half()?;
                pairing.label = pairing.outer_labels.pop().unwrap_or(pairing.label);
            }
            // The word in `4 to 14`.
            Token::Word(Word { role: Some(Role::Target), .. })
                if matches!(before.last(), Some((_, Token::Number(_))))
                    && !pairing.loose.is_empty() =>
            {
                joint = Joint::Link { is_backwards: false };
            }
            Token::Word(word) => {
                pairing.pair_loose()?;
                rest = pairing.word(line, *word, before, after, ignore_unknown_fields)?;
                joint = Joint::Separator(' ');
            }
        }
    }
    pairing.expect_no_half()?;
    pairing.check_counts(squares)?;
    pairing.pairs.iter().map(|pair| pair.checked(squares)).collect()
}

/// Such as `[4] = 14`, whose brackets do not part its numbers.
fn is_assignment(tokens: &[(u64, Token)]) -> bool {
    use Token::{Close, Link, Number, Open};
    matches!(tokens, [(_, Open), (_, Number(_)), (_, Close), (_, Link { .. }), (_, Number(_)), ..])
}

fn square_number(line: u64, number: &Result<u32, String>) -> Result<u32, Mistake> {
    number.clone().map_err(|text| {
        (
            line,
            format!(
                "{text} is not a square's number; with --squares, give only jumps, like 4 -> 14"
            ),
        )
    })
}

fn unpaired(line: u64, value: u32) -> Mistake {
    (line, format!("{value} belongs to no pair; write each jump like 4 -> 14"))
}

impl Pairing {
    /// Takes a word, and its value if it names one. Returns the tokens that are left.
    fn word<'a>(
        &mut self,
        line: u64,
        word: Word,
        before: &[(u64, Token)],
        after: &'a [(u64, Token)],
        ignore_unknown_fields: bool,
    ) -> Result<&'a [(u64, Token)], Mistake> {
        let is_key = matches!(after, [(_, Token::Link { .. }), ..]);
        let value = &after[usize::from(is_key)..];
        if word.kind.is_some() {
            self.apply_label(line, word.kind, before, after);
        } else if is_key
            && word == Word::default()
            && self.pairs.len() > self.label.1
            && !matches!(value, [(_, Token::Number(_)), ..])
            && self.named.is_none()
        {
            // Another list begins, under a name that says nothing of its kind.
            self.label = (None, self.pairs.len());
        }
        match (word.role, value) {
            (Some(role), [(_, Token::Number(number)), rest @ ..]) => {
                self.name(line, role, square_number(line, number)?)?;
                Ok(rest)
            }
            (Some(_), [(_, Token::Open), (_, Token::Number(_)), (_, Token::Separator(_)), ..]) => {
                Err((line, "the jumps' ends are in separate lists; write each jump as a pair, like 4 -> 14".into()))
            }
            (None, [(_, Token::Number(_)), rest @ ..])
                if is_key && word.kind.is_none() && (word.is_id_field || ignore_unknown_fields) && !self.outer_labels.is_empty() => Ok(rest),
            _ => Ok(after),
        }
    }

    /// A label is for the jumps after it, unless it closes a jump's line or object.
    fn apply_label(
        &mut self,
        line: u64,
        kind: Option<Kind>,
        before: &[(u64, Token)],
        after: &[(u64, Token)],
    ) {
        let is_field = matches!(
            before,
            [.., (_, Token::Word(Word { is_kind_field: true, .. })), (_, Token::Link { .. })]
        );
        let follows_pair = self.named.is_none() && !self.pairs.is_empty();
        let trails = if is_field {
            *self.kind_fields_trail.get_or_insert(follows_pair)
        } else {
            let ends_line = matches!(
                after,
                [(_, Token::LineBreak | Token::Close), ..]
                    | [(_, Token::Separator(_)), (_, Token::LineBreak), ..]
            );
            follows_pair && ends_line && self.pairs.last().is_some_and(|pair| pair.line == line)
        };
        match self.pairs.last_mut() {
            Some(pair) if trails => pair.kind = kind,
            _ => self.label = (kind, self.pairs.len()),
        }
    }

    fn name(&mut self, line: u64, role: Role, value: u32) -> Result<(), Mistake> {
        let Some((first_line, first_role, first)) = self.named.take() else {
            self.named = Some((line, role, value));
            return Ok(());
        };
        let (ends, is_upright) = match (first_role, role) {
            (Role::Source, Role::Target) => ([first, value], false),
            (Role::Target, Role::Source) => ([value, first], false),
            (Role::Bottom, Role::Top) => ([first, value], true),
            (Role::Top, Role::Bottom) => ([value, first], true),
            _ => return Err(unpaired(first_line, first)),
        };
        self.pairs.push(Pair { line: first_line, ends, kind: self.label.0, is_upright });
        Ok(())
    }

    fn expect_no_half(&mut self) -> Result<(), Mistake> {
        self.named.take().map_or(Ok(()), |(line, _, value)| Err(unpaired(line, value)))
    }

    fn pair_loose(&mut self) -> Result<(), Mistake> {
        let loose = std::mem::take(&mut self.loose);
        if let [Loose { line, value, .. }] = loose[..] {
            self.counts.push((line, value, self.pairs.len()));
            return Ok(());
        }
        let is_link = |number: &Loose| matches!(number.joint, Joint::Link { .. });
        let has_links = loose.iter().skip(1).any(is_link);
        // Without links or a label to check, a run of numbers must show its pairs by its marks.
        if !has_links
            && loose.len() > 3
            && self.label.0.is_none_or(|kind| kind == Kind::Either)
            && loose[1].joint == loose[2].joint
        {
            return Err((
                loose[0].line,
                format!(
                    "{} numbers in a row do not show their pairs; write each jump like 4 -> 14",
                    loose.len()
                ),
            ));
        }
        for (index, pair) in loose.chunks(2).enumerate() {
            let [first, second] = pair else { return Err(unpaired(pair[0].line, pair[0].value)) };
            let crosses_lines = loose.len() > 2 && first.line != second.line && !is_link(second);
            if is_link(second) != has_links || (index > 0 && is_link(first)) || crosses_lines {
                return Err(unpaired(first.line, first.value));
            }
            let is_backwards = second.joint == Joint::Link { is_backwards: true };
            let ends = if is_backwards {
                [second.value, first.value]
            } else {
                [first.value, second.value]
            };
            self.pairs.push(Pair { line: first.line, ends, kind: self.label.0, is_upright: false });
        }
        Ok(())
    }

    /// A number alone is the count of the jumps up to the next such, or else the board's size.
    fn check_counts(&self, squares: u32) -> Result<(), Mistake> {
        let (mut end, mut first_counted) = (self.pairs.len(), None);
        for &(line, count, start) in self.counts.iter().rev() {
            if count as usize == end - start {
                (end, first_counted) = (start, Some((line, count)));
            } else if count != squares {
                let follow = end - start;
                return Err((
                    line,
                    format!(
                        "{count} belongs to no pair, and is not the count of the {follow} jumps that follow; mend or remove it"
                    ),
                ));
            }
        }
        // One list with a count after others without is likelier a slip.
        first_counted.filter(|_| end > 0).map_or(Ok(()), |(line, count)| Err(unpaired(line, count)))
    }
}

impl Pair {
    fn checked(&self, squares: u32) -> Result<Jump, Mistake> {
        let [source, target] = match self.ends {
            [bottom, top] if self.is_upright && self.kind == Some(Kind::Snake) => [top, bottom],
            ends => ends,
        };
        if let Some(end) = self.ends.iter().find(|end| !(1..=squares).contains(end)) {
            return Err((
                self.line,
                format!("{end} is not a square; use 1 to {squares}, or mend --squares"),
            ));
        }
        let reason = match self.kind {
            _ if self.is_upright && self.ends[0] > self.ends[1] => {
                format!("the bottom {} is above the top {}; swap them", self.ends[0], self.ends[1])
            }
            Some(Kind::Snake) if source < target => format!(
                "the snake from {source} to {target} goes up; swap its ends, or list it as a ladder"
            ),
            Some(Kind::Ladder) if source > target => format!(
                "the ladder from {source} to {target} goes down; swap its ends, or list it as a snake"
            ),
            _ => return Ok(Jump { source, target }),
        };
        Err((self.line, reason))
    }
}
