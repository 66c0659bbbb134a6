//! The words, numbers and marks in a list of jumps.

use crate::input::row::{Splitter, trimmed};
use crate::input::{cursor, excerpt};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// Or its text, if it is no square's number.
    Number(Result<u32, String>),
    Word(Word),
    /// An arrow, a dash, a colon or an equals sign.
    Link {
        is_backwards: bool,
    },
    /// A comma or the like.
    Separator(char),
    Open,
    Close,
    LineBreak,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Word {
    pub(super) kind: Option<Kind>,
    pub(super) role: Option<Role>,
    /// It names the field that holds a jump's kind.
    pub(super) is_kind_field: bool,
    /// It names a field that only tells jumps apart.
    pub(super) is_id_field: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Snake,
    Ladder,
    /// As in "snakes and ladders".
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Source,
    Target,
    /// Which of these two is the source depends on the kind.
    Bottom,
    Top,
}

impl Word {
    /// Looks at each part of a name such as `snake_head` or `ladderTop`.
    pub(super) fn of(name: &str) -> Self {
        let (mut word, mut spaced, mut was_lower) = (Self::default(), String::new(), false);
        for letter in name.chars() {
            spaced.extend(
                (letter.is_uppercase() && was_lower)
                    .then_some(' ')
                    .into_iter()
                    .chain(letter.to_lowercase()),
            );
            was_lower = letter.is_lowercase();
        }
        for part in spaced.split(|letter: char| !letter.is_alphabetic()) {
            match part.strip_suffix('s').unwrap_or(part) {
                "snake" | "chute" | "slide" | "serpent" => word.add_kind(Kind::Snake),
                "ladder" => word.add_kind(Kind::Ladder),
                "from" | "start" | "source" | "src" | "begin" | "origin" | "head" | "mouth" => {
                    word.role = Some(Role::Source)
                }
                "to" | "end" | "target" | "dest" | "destination" | "dst" | "tail" => {
                    word.role = Some(Role::Target)
                }
                "bottom" | "foot" | "base" => word.role = Some(Role::Bottom),
                "top" => word.role = Some(Role::Top),
                "kind" | "type" => word.is_kind_field = true,
                "id" | "index" | "name" => word.is_id_field = true,
                _ => {}
            }
        }
        word
    }

    fn add_kind(&mut self, kind: Kind) {
        self.kind =
            Some(if self.kind.is_none_or(|earlier| earlier == kind) { kind } else { Kind::Either });
    }
}

/// Whether what follows a `#` makes it a comment, and not a numbering or a spreadsheet's error.
fn is_remark(text: &str) -> bool {
    const CELL_ERRORS: [&str; 7] = ["DIV/0!", "N/A", "NAME?", "NULL!", "NUM!", "REF!", "VALUE!"];
    !text.starts_with(|first: char| first.is_ascii_digit())
        && !CELL_ERRORS.iter().any(|error| text.starts_with(error))
}

/// Turns lines into tokens. A row under a header becomes an object with the header's names.
pub(super) struct Tokenizer {
    pub(super) tokens: Vec<(u64, Token)>,
    splitter: Splitter,
    header: Vec<Word>,
    is_in_comment: bool,
}

impl Tokenizer {
    pub(super) fn new() -> Self {
        Self {
            tokens: Vec::new(),
            splitter: Splitter::new(),
            header: Vec::new(),
            is_in_comment: false,
        }
    }

    pub(super) fn add_line(&mut self, line: u64, text: &[u8]) {
        let text = self.without_comments(&String::from_utf8_lossy(text));
        let is_delimited = !text.contains(['[', '{', '(', ':', '=', '>']);
        let has_digits = text.contains(|letter: char| letter.is_ascii_digit());
        let mut fields = Vec::new();
        if is_delimited && !(has_digits && self.header.is_empty()) {
            fields.extend(
                self.splitter
                    .split(text.as_bytes(), Splitter::delimiter_of(text.as_bytes()))
                    .iter()
                    .map(trimmed),
            );
        }
        let name = |field: &String| Word {
            is_id_field: field.is_empty() || Word::of(field).is_id_field,
            ..Word::of(field)
        };
        if !has_digits && fields.iter().filter(|field| Word::of(field).role.is_some()).count() >= 2
        {
            self.header = fields.iter().map(name).collect();
        } else if has_digits && !fields.is_empty() && fields.len() == self.header.len() {
            self.tokens.push((line, Token::Open));
            for (index, field) in fields.iter().enumerate().filter(|(_, field)| !field.is_empty()) {
                if !self.header[index].is_id_field {
                    self.tokens.extend(
                        [Token::Word(self.header[index]), Token::Link { is_backwards: false }]
                            .map(|token| (line, token)),
                    );
                    self.add_text(line, field);
                    self.tokens.push((line, Token::Separator(',')));
                }
            }
            self.tokens.push((line, Token::Close));
        } else {
            // A dash and a space at the start are a bullet.
            self.add_text(line, text.trim_start().strip_prefix("- ").unwrap_or(&text));
        }
        self.tokens.push((line, Token::LineBreak));
    }

    fn without_comments(&mut self, mut text: &str) -> String {
        let mut kept = String::new();
        while let Some(first) = text.chars().next() {
            if text.starts_with(if self.is_in_comment { "*/" } else { "/*" }) {
                (self.is_in_comment, text) = (!self.is_in_comment, &text[2..]);
                kept.push(' ');
                continue;
            } else if !self.is_in_comment
                && (text.starts_with("//") || text.strip_prefix('#').is_some_and(is_remark))
            {
                break;
            }
            kept.extend(Some(first).filter(|_| !self.is_in_comment));
            text = &text[first.len_utf8()..];
        }
        kept
    }

    fn add_text(&mut self, line: u64, mut text: &str) {
        let (start, mut kinds) = (self.tokens.len(), Word::default());
        while let Some(first) = text.chars().next() {
            let length = |is_part: fn(char) -> bool| {
                text.find(|letter| !is_part(letter)).unwrap_or(text.len())
            };
            let is_link = |letter: char| {
                "-=:<>→←⇒⟶➔➡↦".contains(letter) || cursor::MINUS_SIGNS.contains(&letter)
            };
            let follows_number = matches!(self.tokens.last(), Some((_, Token::Number(_))));
            let is_negative = first == '-'
                && !follows_number
                && text[1..].starts_with(|next: char| next.is_ascii_digit());
            let (token, length) = match first {
                _ if first.is_ascii_digit() || is_negative => {
                    let digits = text[1..].find(|next: char| !next.is_ascii_digit() && next != '.');
                    let length = 1 + digits.unwrap_or(text.len() - 1);
                    let number = cursor::number(&text.as_bytes()[..length])
                        .filter(|&number| f64::from(number as u32) == number);
                    (
                        Some(Token::Number(
                            number
                                .map(|number| number as u32)
                                .ok_or_else(|| excerpt(&text.as_bytes()[..length])),
                        )),
                        length,
                    )
                }
                _ if first.is_alphabetic() || first == '_' => {
                    let length = length(|letter| letter.is_alphanumeric() || letter == '_');
                    let word = Word::of(&text[..length]);
                    word.kind.into_iter().for_each(|kind| kinds.add_kind(kind));
                    (Some(Token::Word(word)), length)
                }
                // One mark at a time: a dash after a colon is a minus sign.
                _ if is_link(first) => {
                    (Some(Token::Link { is_backwards: "<←".contains(first) }), first.len_utf8())
                }
                '[' | '{' | '(' => (Some(Token::Open), 1),
                ']' | '}' | ')' => (Some(Token::Close), 1),
                ',' | ';' | '|' | '/' | '\t' => (Some(Token::Separator(first)), 1),
                _ => (None, first.len_utf8()),
            };
            let is_same_link = matches!(
                (&token, self.tokens.last()),
                (Some(Token::Link { .. }), Some((_, Token::Link { .. })))
            );
            self.tokens.extend(token.filter(|_| !is_same_link).map(|token| (line, token)));
            text = &text[length..];
        }
        // A title such as "Snakes and Ladders" labels nothing.
        let added = &mut self.tokens[start..];
        if kinds.kind == Some(Kind::Either)
            && !added.iter().any(|(_, token)| matches!(token, Token::Number(_) | Token::Close))
        {
            for (_, token) in added {
                if let Token::Word(Word { kind: Some(kind), .. }) = token {
                    *kind = Kind::Either;
                }
            }
        }
    }
}
