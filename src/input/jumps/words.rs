//! What the words in a list of jumps say.

use std::fmt;

use crate::input::excerpt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Snake,
    Ladder,
}

/// Which end of a jump a word names.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Role {
    /// It is the source or the bottom.
    pub(super) is_first: bool,
    /// It is the bottom or the top. Which of those is the source depends on the kind.
    pub(super) is_upright: bool,
}

pub(super) const TARGET: Role = Role { is_first: false, is_upright: false };
const TOP: Role = Role { is_first: false, is_upright: true };
const SOURCES: [&str; 8] = ["from", "start", "source", "src", "begin", "origin", "head", "mouth"];
const TARGETS: [&str; 7] = ["to", "end", "target", "dest", "destination", "dst", "tail"];
const SIZES: [&str; 12] = [
    "size",
    "side",
    "sidelength",
    "dimension",
    "dimensions",
    "shape",
    "rows",
    "columns",
    "cols",
    "width",
    "height",
    "length",
];
/// More than this is never quoted in a message.
const MAX_SPELLING_BYTES: usize = 32;

impl Role {
    pub(super) fn partner(self) -> Self {
        Self { is_first: !self.is_first, ..self }
    }
}

/// Words that stand together, such as `Snakes and Ladders`, `snake_head` or `ladderTop`.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Phrase {
    /// Its letters in lower case.
    pub(super) text: String,
    /// Its start as it was written.
    spelling: String,
    has_other_words: bool,
    pub(super) names_snakes: bool,
    names_ladders: bool,
    /// The last that it names.
    pub(super) role: Option<Role>,
    /// It names the field that holds a jump's kind.
    pub(super) is_kind_field: bool,
    /// It names a field that only tells jumps apart.
    pub(super) is_id_field: bool,
}

impl Phrase {
    pub(super) fn of(words: &str) -> Self {
        let mut phrase = Self::default();
        phrase.add(words);
        phrase
    }

    /// Words in a string, which mean nothing.
    pub(super) fn of_text(words: &str) -> Self {
        let Self { text, spelling, .. } = Self::of(words);
        Self { text, spelling, has_other_words: true, ..Self::default() }
    }

    /// Whether it has no word but those that a list of jumps is written with.
    pub(super) fn has_only_known_words(&self) -> bool {
        !self.has_other_words
    }

    /// Whether it names a side of the board, as `n`, `boardSize` and `num_rows` do.
    pub(super) fn is_size(&self) -> bool {
        let is_size_after =
            |start| self.text.strip_prefix(start).is_some_and(|end| SIZES.contains(&end));
        self.text == "n" || ["", "board", "grid", "n", "num"].into_iter().any(is_size_after)
    }

    /// The kind that a short label suggests. A list of both kinds may be called `L` too.
    pub(super) fn hint(&self) -> Option<Kind> {
        match &*self.text {
            "l" | "u" | "up" => Some(Kind::Ladder),
            "s" | "d" | "down" => Some(Kind::Snake),
            _ => None,
        }
    }

    pub(super) fn as_unknown_field(&self, can_be_skipped: bool) -> String {
        let skip = if can_be_skipped { ", and otherwise add --ignore-unknown-fields" } else { "" };
        format!(
            "the field {self} is not known; if it is a jump's end, name it `from` or `to`{skip}"
        )
    }

    /// A name for both kinds labels neither.
    pub(super) fn kind(&self) -> Option<Kind> {
        match (self.names_snakes, self.names_ladders) {
            (true, false) => Some(Kind::Snake),
            (false, true) => Some(Kind::Ladder),
            _ => None,
        }
    }

    /// Whether the two name the ends of one jump.
    pub(super) fn is_partner_of(&self, other: &Self) -> bool {
        self.role.map(Role::partner) == other.role && self.kind() == other.kind()
    }

    pub(super) fn add(&mut self, words: &str) {
        if self.spelling.len() < MAX_SPELLING_BYTES {
            self.spelling.extend((!self.spelling.is_empty()).then_some(' '));
            self.spelling.extend(words.chars().take(MAX_SPELLING_BYTES));
        }
        let (mut spaced, mut was_lower) = (String::new(), false);
        for letter in words.chars() {
            spaced.extend((letter.is_uppercase() && was_lower).then_some(' '));
            spaced.extend(letter.to_lowercase());
            was_lower = letter.is_lowercase();
        }
        for word in spaced.split(|letter: char| !letter.is_alphabetic()) {
            self.text += word;
            match word.strip_suffix('s').unwrap_or(word) {
                "snake" | "chute" | "slide" | "serpent" => self.names_snakes = true,
                "ladder" => self.names_ladders = true,
                word if SOURCES.contains(&word) => self.role = Some(TARGET.partner()),
                word if TARGETS.contains(&word) => self.role = Some(TARGET),
                "bottom" | "foot" | "base" => self.role = Some(TOP.partner()),
                "top" => self.role = Some(TOP),
                "kind" | "type" => self.is_kind_field = true,
                "id" | "index" | "name" => self.is_id_field = true,
                _ => self.has_other_words |= !["", "and"].contains(&word),
            }
        }
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&excerpt(&self.spelling))
    }
}
