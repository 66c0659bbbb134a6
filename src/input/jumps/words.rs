//! What the words in a list of jumps say.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Snake,
    Ladder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Source,
    Target,
    /// Which of these two is the source depends on the kind.
    Bottom,
    Top,
}

/// Words that stand together, such as `Snakes and Ladders`, `snake_head` or `ladderTop`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Phrase {
    /// Its letters in lower case.
    pub(super) text: String,
    names_snakes: bool,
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

    /// A name for both kinds labels neither.
    pub(super) fn kind(&self) -> Option<Kind> {
        match (self.names_snakes, self.names_ladders) {
            (true, false) => Some(Kind::Snake),
            (false, true) => Some(Kind::Ladder),
            _ => None,
        }
    }

    pub(super) fn add(&mut self, words: &str) {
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
                "from" | "start" | "source" | "src" | "begin" | "origin" | "head" | "mouth" => {
                    self.role = Some(Role::Source);
                }
                "to" | "end" | "target" | "dest" | "destination" | "dst" | "tail" => {
                    self.role = Some(Role::Target);
                }
                "bottom" | "foot" | "base" => self.role = Some(Role::Bottom),
                "top" => self.role = Some(Role::Top),
                "kind" | "type" => self.is_kind_field = true,
                "id" | "index" | "name" => self.is_id_field = true,
                _ => {}
            }
        }
    }
}
