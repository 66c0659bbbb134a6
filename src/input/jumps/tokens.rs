//! Turns lines into numbers, phrases and marks.

use super::words::{Phrase, Role};
use crate::input::row::{FieldSplitter, trimmed};
use crate::input::{Options, cursor, excerpt};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(u32),
    /// Something that can be no part of a jump, and why.
    Stray(String),
    Phrase(Box<Phrase>),
    /// An arrow, a dash, a colon or an equals sign.
    Link {
        is_backwards: bool,
    },
    /// A comma or the like.
    Separator(char),
    Open,
    Close,
    /// It ends a row under a header, whose ends must all have found their partners.
    RowEnd,
    LineBreak,
}

const LINK: Token = Token::Link { is_backwards: false };

pub(super) struct Tokenizer<'a> {
    /// Each token comes with its line.
    pub(super) tokens: Vec<(u64, Token)>,
    options: &'a Options,
    splitter: FieldSplitter,
    header: Vec<Phrase>,
}

impl<'a> Tokenizer<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Self { tokens: Vec::new(), options, splitter: FieldSplitter::new(), header: Vec::new() }
    }

    pub(super) fn add_line(&mut self, line: u64, text: &str) {
        let has_digits = text.contains(|letter: char| letter.is_ascii_digit());
        let is_delimited = !text.contains(['[', '{', ':', '=', '>']);
        if !has_digits
            && is_delimited
            && let Some(header) = self.header_in(text)
        {
            self.header = header;
        } else if has_digits && is_delimited && !text.contains('(') && !self.header.is_empty() {
            self.add_row(line, text);
        } else {
            // A dash and a space at the start are a bullet.
            self.add_text(line, text.trim_start().strip_prefix("- ").unwrap_or(text));
        }
        self.tokens.push((line, Token::LineBreak));
    }

    fn fields(&mut self, text: &str) -> Vec<String> {
        let text = text.replace('|', "\t");
        let fields =
            self.splitter.split(text.as_bytes(), FieldSplitter::delimiter_of(text.as_bytes()));
        fields.iter().map(trimmed).collect()
    }

    /// A header's names pair up, as `from` and `to` do. Those of "from head to tail" do not.
    fn header_in(&mut self, text: &str) -> Option<Vec<Phrase>> {
        let names = Vec::from_iter(self.fields(text).iter().map(|field| Phrase::of(field)));
        let ends = Vec::from_iter(names.iter().filter(|name| name.role.is_some()));
        let is_prose = !text.contains([',', ';', '\t', '|'])
            && ends.len() < names.len()
            && names[0].kind().is_some();
        let pair_up = ends.chunks(2).all(|pair| {
            matches!(pair, [one, other] if one.role.map(partner) == other.role && one.kind() == other.kind())
        });
        (!ends.is_empty() && pair_up && !is_prose).then_some(names)
    }

    /// The row becomes named ends, after its kind.
    fn add_row(&mut self, line: u64, text: &str) {
        let (fields, header) = (self.fields(text), std::mem::take(&mut self.header));
        let used = |names: &[Phrase]| {
            names.iter().rposition(|name| !name.text.is_empty()).map_or(0, |last| last + 1)
        };
        if fields.len() < used(&header)
            || fields.iter().skip(header.len()).any(|field| !field.is_empty())
        {
            let (found, wanted) = (fields.len(), header.len());
            let reason = format!("the row has {found} fields, but its header has {wanted}");
            self.tokens.push((line, Token::Stray(reason)));
        }
        let columns = || header.iter().zip(&fields).filter(|(_, field)| !field.is_empty());
        for (name, field) in columns().filter(|(name, _)| name.role.is_none()) {
            let is_skipped =
                name.text.is_empty() || name.is_id_field || self.options.ignore_unknown_fields;
            if name.is_kind_field || Phrase::of(field).kind().is_some() {
                let [key, value] =
                    ["kind", field].map(|text| Token::Phrase(Phrase::of(text).into()));
                self.tokens
                    .extend([key, LINK, value, Token::Separator(',')].map(|token| (line, token)));
            } else if !is_skipped && field.contains(|letter: char| letter.is_ascii_digit()) {
                let reason = format!(
                    "{} is no end of a jump; --ignore-unknown-fields skips its column",
                    excerpt(field.as_bytes())
                );
                self.tokens.push((line, Token::Stray(reason)));
            }
        }
        for (name, field) in columns().filter(|(name, _)| name.role.is_some()) {
            // As in any table, a comma that survived the split is a decimal one.
            let number = self.number(&field.replace(',', "."));
            let tokens = [Token::Phrase(name.clone().into()), LINK, number, Token::Separator(',')];
            self.tokens.extend(tokens.map(|token| (line, token)));
        }
        self.tokens.push((line, Token::RowEnd));
        self.header = header;
    }

    fn number(&self, text: &str) -> Token {
        let (shown, squares) =
            (excerpt(text.as_bytes()), self.options.squares.unwrap_or(0) as usize);
        let is_signed = text.starts_with(['+', '-']) || text.starts_with(cursor::MINUS_SIGNS);
        match cursor::number(text.as_bytes()) {
            Some(_) if is_signed => Token::Stray(format!(
                "{shown} is not a square; if it is a signed distance, write the square that it leads to"
            )),
            Some(value) if cursor::may_be_thousands(text, value, squares) || text == "000" => {
                Token::Stray(format!("{shown} {}", cursor::THOUSANDS))
            }
            Some(value) if f64::from(value as u32) == value => Token::Number(value as u32),
            _ => Token::Stray(format!("{shown} is not a square's number")),
        }
    }

    fn add_text(&mut self, line: u64, mut text: &str) {
        let mut follows_digit = false;
        while let Some(first) = text.chars().next() {
            let rest = &text[first.len_utf8()..];
            let precedes_digit = rest.starts_with(|next: char| next.is_ascii_digit());
            let is_dash = first == '-' || cursor::MINUS_SIGNS.contains(&first);
            let is_signed =
                (is_dash || first == '+') && precedes_digit && !(is_dash && follows_digit);
            let mut length = first.len_utf8();
            let token = match (first, self.tokens.last_mut()) {
                _ if first.is_ascii_digit() || is_signed => {
                    length += number_length(rest);
                    Some(self.number(&text[..length]))
                }
                (_, last) if first.is_alphabetic() || first == '_' => {
                    length = text.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(text.len());
                    match last {
                        Some((_, Token::Phrase(phrase))) => {
                            phrase.add(&text[..length]);
                            None
                        }
                        _ => Some(Token::Phrase(Phrase::of(&text[..length]).into())),
                    }
                }
                (_, last) if is_dash || "=:<>→←⇒⟶➔➡↦".contains(first) => {
                    let is_begun = matches!(last, Some((_, Token::Link { .. })));
                    (!is_begun).then_some(Token::Link { is_backwards: "<←".contains(first) })
                }
                ('#', _) if precedes_digit => Some(Token::Stray(
                    "a `#` before a number may be a comment or a numbering; put a space after it, or remove it".into(),
                )),
                ('[' | '{' | '(', _) => Some(Token::Open),
                (']' | '}' | ')', _) => Some(Token::Close),
                (',' | ';' | '|' | '/' | '\t', _) => Some(Token::Separator(first)),
                _ => None,
            };
            // The dashes of `3--22` are all one link.
            follows_digit = matches!(token, Some(Token::Number(_))) || (follows_digit && is_dash);
            self.tokens.extend(token.map(|token| (line, token)));
            text = &text[length..];
        }
    }
}

pub(super) fn partner(role: Role) -> Role {
    match role {
        Role::Source => Role::Target,
        Role::Target => Role::Source,
        Role::Bottom => Role::Top,
        Role::Top => Role::Bottom,
    }
}

/// Digits and points, and then an exponent if there is one.
fn number_length(text: &str) -> usize {
    let digits =
        |text: &str| text.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
    let length = digits(text);
    let exponent = text[length..]
        .strip_prefix(['e', 'E'])
        .map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
    match exponent {
        Some(rest) if digits(rest) > 0 => text.len() - rest.len() + digits(rest),
        _ => length,
    }
}
