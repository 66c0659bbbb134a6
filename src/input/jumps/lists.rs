//! Checks that the pairs are jumps: one list, or a list of ladders and a list of snakes.
//!
//! A list is pairs that look alike, under one heading and in one bracket.

use std::{cmp::Reverse, collections::HashMap};

use super::found::{Found, MAX_KEPT, Pair};
use super::words::{Kind, Phrase};
use super::{Refusal, lone};
use crate::input::Options;
use crate::proto::Jump;

struct List<'a> {
    /// Entries that stand together under the heading.
    together: &'a [Pair],
    /// Later entries that each repeat the heading.
    apart: Vec<&'a Pair>,
    heading: &'a Phrase,
    /// A number before it gives its length.
    is_counted: bool,
}

pub(super) fn check(found: &Found, squares: u32) -> Result<(), Refusal> {
    let blame = |pair: &Pair, why: &str| {
        let ([first, second], heading) = (pair.ends, found.heading_of(pair));
        let is_unknown = heading.kind().is_none() && !heading.text.is_empty();
        let name = if is_unknown { format!(", under {heading}") } else { String::new() };
        Err((pair.line, format!("the pair {first} and {second} {why}{name}")))
    };
    if begins_with_two_counts(found, squares) {
        let why =
            "may be counts of the jumps after it, so remove it or write every jump with an arrow";
        return blame(&found.pairs[0], why);
    }
    let counted = lone::counted_starts(found, squares)?;
    if found.pairs.is_empty() && counted.is_empty() && !found.has_empty_list {
        return Err((1, "there are no jumps in this text (a board with none is [])".into()));
    }
    let mut lists = gather(found, &counted);
    if let Some(pair) = lists.iter().find_map(List::odd_entry) {
        return blame(pair, "is not written as the other jumps are");
    }
    // The likeliest list comes first, so that the error points at what intrudes on it.
    let labels = |list: &List<'_>| usize::from(list.heading.kind().is_some());
    lists.sort_by_cached_key(|list| Reverse((list.entries().count() + labels(list), labels(list))));
    let partner = (1..lists.len()).find(|&other| lists[0].goes_with(&lists[other]));
    let others = (1..lists.len()).filter(|&other| Some(other) != partner);
    let intruder = others.map(|other| lists[other].first()).min_by_key(|pair| pair.line);
    intruder.map_or(Ok(()), |pair| blame(pair, "is outside the list of jumps"))
}

/// Judges begin a case with the counts of its ladders and snakes, or with its size and a count.
fn begins_with_two_counts(found: &Found, squares: u32) -> bool {
    let [first, rest @ ..] = &found.pairs[..] else { return false };
    let [one, other] = first.ends.map(|count| count as usize);
    let is_alike =
        |pairs: &[Pair]| pairs.iter().all(|pair| direction(pair) == direction(&pairs[0]));
    let are_kinds = one + other == rest.len() && is_alike(&rest[..one]) && is_alike(&rest[one..]);
    let is_plain =
        !first.is_linked && first.bracket.is_none() && found.heading_of(first).text.is_empty();
    is_plain && (are_kinds || [one, other] == [squares as usize, rest.len()])
}

fn gather<'a>(found: &'a Found, counted: &[usize]) -> Vec<List<'a>> {
    let (mut lists, mut by_heading) = (Vec::<List<'_>>::new(), HashMap::new());
    let mut start = 0;
    while let Some(first) = found.pairs.get(start).filter(|_| lists.len() < MAX_KEPT) {
        let is_counted = |index: usize| counted.binary_search(&index).is_ok();
        let ends_run = |&index: &usize| {
            let next = &found.pairs[index];
            next.follows_heading || next.bracket != first.bracket || is_counted(index)
        };
        let end = (start + 1..found.pairs.len()).find(ends_run).unwrap_or(found.pairs.len());
        let (together, is_counted) = (&found.pairs[start..end], is_counted(start));
        // Entries that each repeat a name, as `snake 17 4` and `moves[3] = 22` do, are one list.
        let place = match together.len() == 1 && !is_counted {
            true => *by_heading.entry((first.heading, first.bracket)).or_insert(lists.len()),
            false => lists.len(),
        };
        match lists.get_mut(place) {
            Some(list) => list.apart.push(first),
            None => {
                let heading = found.heading_of(first);
                lists.push(List { together, apart: Vec::new(), heading, is_counted });
            }
        }
        start = end;
    }
    lists
}

impl List<'_> {
    fn first(&self) -> &Pair {
        &self.together[0]
    }

    fn entries(&self) -> impl Iterator<Item = &Pair> {
        self.together.iter().chain(self.apart.iter().copied())
    }

    /// Its label, or else the way that all its entries go.
    fn kind_beside(&self, other: &Self) -> Option<Kind> {
        let (first, way) = (self.first(), direction(self.first()));
        // One pair alone could be anything, unless its words or its partner's show that it is labelled.
        let is_labelled = first.own_kind.is_some()
            || self.heading.hint() == Some(way)
            || (!other.apart.is_empty() && other.is_named_as(self));
        let is_list = is_labelled || self.is_counted || self.entries().nth(1).is_some();
        let is_one_way = self.entries().all(|pair| direction(pair) == way);
        self.heading.kind().or((is_list && is_one_way).then_some(way))
    }

    /// Whether both have names that we do not know, and look alike.
    fn is_named_as(&self, other: &Self) -> bool {
        let is_named = |list: &Self| list.heading.kind().is_none() && !list.heading.text.is_empty();
        is_named(self) && is_named(other) && look(self.first()) == look(other.first())
    }

    fn goes_with(&self, other: &Self) -> bool {
        self.kind_beside(other)
            .zip(other.kind_beside(self))
            .is_some_and(|(one, other)| one != other)
    }

    /// An entry that does not look as the middle one does. Titles and notes are at the ends.
    fn odd_entry(&self) -> Option<&Pair> {
        let usual = look(self.entries().nth(self.entries().count() / 2)?);
        self.entries().find(|pair| look(pair) != usual)
    }
}

fn look(pair: &Pair) -> (bool, bool) {
    (pair.is_linked, pair.has_words_after)
}

fn kind_of(pair: &Pair) -> Option<Kind> {
    pair.own_kind.or(pair.heading_kind)
}

fn source_and_target(pair @ &Pair { ends: [first, second], .. }: &Pair) -> [u32; 2] {
    let is_turned = pair.is_upright && kind_of(pair) == Some(Kind::Snake);
    if is_turned { [second, first] } else { [first, second] }
}

fn direction(pair: &Pair) -> Kind {
    let [source, target] = source_and_target(pair);
    if source < target { Kind::Ladder } else { Kind::Snake }
}

pub(super) fn jump(pair: &Pair, may_name_snakes: bool, options: &Options) -> Result<Jump, Refusal> {
    let (shift, [first, second]) = (u32::from(options.zero_based), pair.ends);
    let (least, most) = (1 - shift, options.squares.unwrap_or_default() - shift);
    let off_board = pair.ends.into_iter().find(|end| !(least..=most).contains(end));
    let [source, target] = source_and_target(pair);
    let misfit = |kind, way, other| {
        format!(
            "the {kind} from {source} to {target} goes {way}; swap its ends, or list it as a {other}"
        )
    };
    let reason = match (off_board, kind_of(pair)) {
        (Some(0), _) => format!("0 is not a square; use 1 to {most}, or add --zero-based"),
        (Some(end), _) => {
            format!("{end} is not a square; use {least} to {most}, or mend --squares")
        }
        _ if pair.is_upright && first > second => {
            format!("the bottom {first} is above the top {second}; swap them")
        }
        (_, None) if pair.is_upright && may_name_snakes => {
            format!(
                "the jump between {first} and {second} may be a ladder or a snake; label it, or name its ends `from` and `to`"
            )
        }
        (_, Some(Kind::Snake)) if source < target => misfit("snake", "up", "ladder"),
        (_, Some(Kind::Ladder)) if source > target => misfit("ladder", "down", "snake"),
        _ => return Ok(Jump { source: source + shift, target: target + shift }),
    };
    Err((pair.line, reason))
}
