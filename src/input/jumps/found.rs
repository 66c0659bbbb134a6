//! The numbers that were found in a list, and how each was written.
//!
//! A pair can take as little as four bytes of text, so it is kept small. Everything else has a
//! bound that no real list comes near.

use std::num::NonZeroU32;
use std::rc::Rc;

use super::words::{Kind, Phrase};

/// The most headings, lists or lone numbers that are kept. A board has at most two lists.
pub(super) const MAX_KEPT: usize = 100;

#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub(super) line: u32,
    pub(super) ends: [u32; 2],
    /// Tells apart the innermost brackets that hold several pairs.
    pub(super) bracket: Option<NonZeroU32>,
    /// Its heading's place in [`Found::headings`].
    pub(super) heading: u16,
    /// It is the first under that heading, though an earlier heading may have had the same words.
    pub(super) follows_heading: bool,
    pub(super) heading_kind: Option<Kind>,
    /// What the entry itself says that it is.
    pub(super) own_kind: Option<Kind>,
    /// `ends` are the bottom and the top, and not the source and the target.
    pub(super) is_upright: bool,
    /// The ends are named, or joined by an arrow, a dash, a colon or the like.
    pub(super) is_linked: bool,
    pub(super) has_words_after: bool,
}

/// A number that is in no pair.
pub(super) struct Lone {
    pub(super) line: u32,
    pub(super) value: u32,
    pub(super) pairs_before: usize,
    /// The words just before it.
    pub(super) name: Option<Rc<Phrase>>,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) pairs: Vec<Pair>,
    pub(super) lone: Vec<Lone>,
    /// Each different heading that has pairs. Those that name the same kind count as one.
    pub(super) headings: Vec<Rc<Phrase>>,
    pub(super) has_empty_list: bool,
    /// Some text that was skipped may have said which jumps are snakes.
    pub(super) may_name_snakes: bool,
}

impl Found {
    /// Growing the pairs would take up to three times their memory.
    pub(super) fn with_room_for(text: &[u8]) -> Self {
        let numbers = text.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
        Self { pairs: Vec::with_capacity(numbers.count() / 2), ..Self::default() }
    }

    /// `None` if there are too many.
    pub(super) fn place_of(&mut self, heading: &Rc<Phrase>) -> Option<u16> {
        let is_alike = |known: &Rc<Phrase>| {
            known.kind() == heading.kind() && (known.kind().is_some() || known.text == heading.text)
        };
        let place = self.headings.iter().position(is_alike).unwrap_or_else(|| {
            self.headings.push(heading.clone());
            self.headings.len() - 1
        });
        (place < MAX_KEPT).then_some(place as u16)
    }

    pub(super) fn heading_of(&self, pair: &Pair) -> &Phrase {
        &self.headings[usize::from(pair.heading)]
    }
}
