//! Checks that the pairs are jumps: one list, or a list of ladders and a list of snakes.
//!
//! A list is pairs that look alike, under one heading and in one bracket.

use std::{cmp::Reverse, collections::HashMap, rc::Rc};

use super::Refusal;
use super::pairing::{Pair, Pairing, unpaired};
use super::words::Kind;
use crate::input::Options;
use crate::proto::Jump;

struct List<'a> {
    entries: Vec<&'a Pair>,
    /// A number before it gives its length.
    is_counted: bool,
}

pub(super) fn check(found: Pairing) -> Result<Vec<Pair>, Refusal> {
    let Pairing { pairs, lone, has_empty_list, squares, .. } = found;
    if begins_with_two_counts(&pairs, squares) {
        let why =
            "may be counts of the jumps after it, so remove it or write every jump with an arrow";
        return Err(blame(&pairs[0], why));
    }
    let counted = counted_starts(&lone, pairs.len(), squares)?;
    if pairs.is_empty() && counted.is_empty() && !has_empty_list {
        return Err((1, "there are no jumps in this text (a board with none is [])".into()));
    }
    let mut lists = gather(&pairs, &counted);
    if let Some(pair) = lists.iter().find_map(List::odd_entry) {
        return Err(blame(pair, "is not written as the other jumps are"));
    }
    // The likeliest list comes first, so that the error points at what intrudes on it.
    let labels = |list: &List<'_>| usize::from(list.label().is_some());
    lists.sort_by_key(|list| Reverse((list.entries.len() + labels(list), labels(list))));
    let partner = (1..lists.len()).find(|&other| lists[0].goes_with(&lists[other]));
    let others = (1..lists.len()).filter(|&other| Some(other) != partner);
    match others.map(|other| lists[other].entries[0]).min_by_key(|pair| pair.line) {
        Some(pair) => Err(blame(pair, "is outside the list of jumps")),
        None => Ok(pairs),
    }
}

fn blame(Pair { line, ends: [first, second], .. }: &Pair, why: &str) -> Refusal {
    (*line, format!("the pair {first} and {second} {why}"))
}

/// Judges begin a case with the counts of its ladders and snakes, or with its size and a count.
fn begins_with_two_counts(pairs: &[Pair], squares: u32) -> bool {
    let [first, rest @ ..] = pairs else { return false };
    let [one, other] = first.ends.map(|count| count as usize);
    let is_alike =
        |pairs: &[Pair]| pairs.iter().all(|pair| direction(pair) == direction(&pairs[0]));
    let are_kinds = one + other == rest.len() && is_alike(&rest[..one]) && is_alike(&rest[one..]);
    let is_plain = !first.is_linked && first.bracket.is_none() && first.heading.text.is_empty();
    is_plain && (are_kinds || [one, other] == [squares as usize, rest.len()])
}

/// A lone number is the count of the pairs up to the next count, or else the board's size. Returns
/// the index at which each counted list starts, in order.
fn counted_starts(
    lone: &[(u64, u32, usize)],
    pairs: usize,
    squares: u32,
) -> Result<Vec<usize>, Refusal> {
    let (mut starts, mut outcome) = (Vec::new(), Ok(()));
    for &(line, count, start) in lone.iter().rev() {
        let following = starts.last().unwrap_or(&pairs) - start;
        if count as usize == following {
            starts.push(start);
            // One list with a count after others without is likelier a slip.
            outcome = if start == 0 { Ok(()) } else { unpaired(line, count) };
        } else if count != squares {
            let nor_a_count = format!("is not the count of the {following} jumps that follow");
            return Err((line, format!("{count} belongs to no pair, and {nor_a_count}")));
        }
    }
    starts.reverse();
    outcome.map(|()| starts)
}

fn gather<'a>(pairs: &'a [Pair], counted: &[usize]) -> Vec<List<'a>> {
    let indexed = Vec::from_iter(pairs.iter().enumerate());
    let runs = indexed.chunk_by(|(_, pair), (index, next)| {
        let is_together = Rc::ptr_eq(&pair.heading, &next.heading) && pair.bracket == next.bracket;
        is_together && counted.binary_search(index).is_err()
    });
    // Entries that each repeat a name, as `snake 17 4` and `moves[3] = 22` do, are one list.
    let (mut lists, mut by_name) = (Vec::<List<'_>>::new(), HashMap::new());
    for run in runs {
        let ((index, first), entries) = (run[0], run.iter().map(|&(_, pair)| pair));
        let (is_counted, phrase) = (counted.binary_search(&index).is_ok(), &first.heading);
        let name = if phrase.kind().is_some() { "" } else { &phrase.text };
        let list = match run.len() == 1 && !is_counted {
            true => *by_name.entry((phrase.kind(), name, first.bracket)).or_insert(lists.len()),
            false => lists.len(),
        };
        lists.resize_with(lists.len().max(list + 1), || List { entries: Vec::new(), is_counted });
        lists[list].entries.extend(entries);
    }
    lists
}

impl List<'_> {
    fn label(&self) -> Option<Kind> {
        self.entries[0].heading.kind()
    }

    /// Its label, or else the way that all its entries go. One pair alone could be anything.
    fn kind(&self) -> Option<Kind> {
        let (Self { entries, is_counted }, first) = (self, direction(self.entries[0]));
        let is_list = entries.len() > 1 || *is_counted || entries[0].own_kind.is_some();
        let is_one_way = entries.iter().all(|pair| direction(pair) == first);
        self.label().or((is_list && is_one_way).then_some(first))
    }

    fn goes_with(&self, other: &Self) -> bool {
        self.kind().zip(other.kind()).is_some_and(|(one, other)| one != other)
    }

    /// An entry that does not look as the middle one does. Titles and notes are at the ends.
    fn odd_entry(&self) -> Option<&Pair> {
        let look = |pair: &Pair| (pair.is_linked, pair.has_words_after);
        let usual = look(self.entries[self.entries.len() / 2]);
        self.entries.iter().copied().find(|pair| look(pair) != usual)
    }
}

fn kind_of(pair: &Pair) -> Option<Kind> {
    pair.own_kind.or(pair.heading.kind())
}

fn source_and_target(pair @ &Pair { ends: [first, second], .. }: &Pair) -> [u32; 2] {
    let is_turned = pair.is_upright && kind_of(pair) == Some(Kind::Snake);
    if is_turned { [second, first] } else { [first, second] }
}

fn direction(pair: &Pair) -> Kind {
    let [source, target] = source_and_target(pair);
    if source < target { Kind::Ladder } else { Kind::Snake }
}

pub(super) fn jump(pair: &Pair, options: &Options) -> Result<Jump, Refusal> {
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
        (_, Some(Kind::Snake)) if source < target => misfit("snake", "up", "ladder"),
        (_, Some(Kind::Ladder)) if source > target => misfit("ladder", "down", "snake"),
        _ => return Ok(Jump { source: source + shift, target: target + shift }),
    };
    Err((pair.line, reason))
}
