//! Decides which pairs are the jumps: one list, or a list of ladders and a list of snakes.
//!
//! A list is pairs that look alike, under one heading and in one bracket. Any number outside the
//! chosen lists refuses the whole text.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::pairing::{Numbers, Pair, Stray, unpaired};
use super::words::Kind;
use crate::input::Options;
use crate::proto::Jump;

struct List<'a> {
    entries: Vec<&'a Pair>,
    /// A number before it gives its length.
    is_counted: bool,
}

pub(super) fn jumps(found: Numbers, options: &Options) -> Result<Vec<Jump>, Stray> {
    let (Numbers { pairs, lone, mut strays }, squares) =
        (found, options.squares.unwrap_or_default());
    strays.extend(two_counts(&pairs, squares));
    let counted = check_counts(&lone, pairs.len(), squares, &mut strays);
    let mut lists = gather(&pairs, &counted);
    for list in &mut lists {
        strays.extend(list.remove_odd_entries());
    }
    lists.sort_by_key(|list| {
        Reverse((list.entries.len() + usize::from(list.label().is_some()), list.label().is_some()))
    });
    let partner = (1..lists.len()).find(|&other| lists[0].goes_with(&lists[other]));
    let (mut chosen, mut others) = (Vec::<&Pair>::new(), Vec::<&Pair>::new());
    for (index, list) in lists.iter().enumerate() {
        if index == 0 || Some(index) == partner { &mut chosen } else { &mut others }
            .extend(&list.entries);
    }
    strays.extend(others.iter().map(|pair| outside(pair, "is outside the list of jumps")));
    chosen.sort_by_key(|pair| pair.line);
    match strays.into_iter().min_by_key(|(line, _)| *line) {
        None => chosen.iter().map(|pair| checked(pair, options)).collect(),
        Some((line, reason)) => Err((
            line,
            format!(
                "{reason}; give only the list of jumps, such as `Ladders: 3-22, 5-8  Snakes: 17-4`"
            ),
        )),
    }
}

fn outside(Pair { line, ends: [first, second], .. }: &Pair, why: &str) -> Stray {
    (*line, format!("the pair {first} and {second} {why}"))
}

/// Judges begin a case with the counts of its ladders and snakes, or with its size and a count.
fn two_counts(pairs: &[Pair], squares: u32) -> Option<Stray> {
    let (first, rest) = pairs.split_first()?;
    let [one, other] = first.ends.map(|count| count as usize);
    let is_alike =
        |pairs: &[Pair]| pairs.windows(2).all(|two| direction(&two[0]) == direction(&two[1]));
    let are_kinds = one + other == rest.len() && is_alike(&rest[..one]) && is_alike(&rest[one..]);
    let is_plain =
        !first.look.is_linked && first.bracket.is_none() && first.heading.phrase.text.is_empty();
    (is_plain && (are_kinds || [one, other] == [squares as usize, rest.len()])).then(|| {
        outside(
            first,
            "may be counts of the jumps after it, so remove it or write every jump with an arrow",
        )
    })
}

/// A lone number is the count of the pairs up to the next count, or else the board's size. Returns
/// the index at which each counted list starts, in order.
fn check_counts(
    lone: &[(u64, u32, usize)],
    pairs: usize,
    squares: u32,
    strays: &mut Vec<Stray>,
) -> Vec<usize> {
    let (mut starts, mut first_count) = (Vec::new(), None);
    for &(line, count, start) in lone.iter().rev() {
        let following = starts.last().unwrap_or(&pairs) - start;
        if count as usize == following {
            starts.push(start);
            first_count = Some(unpaired(line, count));
        } else if count != squares {
            strays.push((line, format!("{count} belongs to no pair, and is not the count of the {following} jumps that follow")));
        }
    }
    // One list with a count after others without is likelier a slip.
    strays.extend(first_count.filter(|_| starts.last() != Some(&0)));
    starts.reverse();
    starts
}

fn gather<'a>(pairs: &'a [Pair], counted: &[usize]) -> Vec<List<'a>> {
    let indexed = Vec::from_iter(pairs.iter().enumerate());
    let runs = indexed.chunk_by(|(_, pair), (index, next)| {
        (pair.heading.place, pair.bracket) == (next.heading.place, next.bracket)
            && counted.binary_search(index).is_err()
    });
    // Entries that each repeat a name, as `snake 17 4` and `moves[3] = 22` do, are one list.
    let (mut lists, mut by_name) = (Vec::<List<'_>>::new(), HashMap::new());
    for run in runs {
        let ((index, first), entries) = (run[0], run.iter().map(|&(_, pair)| pair));
        let (is_counted, phrase) = (counted.binary_search(&index).is_ok(), &first.heading.phrase);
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
        self.entries[0].heading.phrase.kind()
    }

    /// Its label, or else the way that all its entries go. One pair alone could be anything.
    fn kind(&self) -> Option<Kind> {
        let first = direction(self.entries[0]);
        let is_list =
            self.entries.len() > 1 || self.is_counted || self.entries[0].own_kind.is_some();
        self.label()
            .or((is_list && self.entries.iter().all(|pair| direction(pair) == first))
                .then_some(first))
    }

    fn goes_with(&self, other: &Self) -> bool {
        self.kind().zip(other.kind()).is_some_and(|(one, other)| one != other)
    }

    /// Keeps the entries that look as the middle one does, since titles and notes are at the ends.
    fn remove_odd_entries(&mut self) -> Vec<Stray> {
        let usual = self.entries[self.entries.len() / 2].look;
        let odd = self.entries.extract_if(.., |pair| pair.look != usual);
        odd.map(|pair| outside(pair, "is not written as the other jumps are")).collect()
    }
}

fn kind_of(pair: &Pair) -> Option<Kind> {
    pair.own_kind.or(pair.heading.phrase.kind())
}

fn direction(pair: &Pair) -> Kind {
    let goes_up =
        pair.ends[0] < pair.ends[1] && !(pair.is_upright && kind_of(pair) == Some(Kind::Snake));
    if goes_up { Kind::Ladder } else { Kind::Snake }
}

fn checked(pair: &Pair, &Options { squares, zero_based, .. }: &Options) -> Result<Jump, Stray> {
    let (shift, [first, second]) = (u32::from(zero_based), pair.ends);
    let (least, most) = (1 - shift, squares.unwrap_or_default() - shift);
    let is_turned = pair.is_upright && kind_of(pair) == Some(Kind::Snake);
    let [source, target] = if is_turned { [second, first] } else { [first, second] };
    let reason = match (
        pair.ends.into_iter().find(|end| !(least..=most).contains(end)),
        kind_of(pair),
    ) {
        (Some(0), _) => format!(
            "0 is not a square; use 1 to {most}, or add --zero-based if the squares count from 0"
        ),
        (Some(end), _) => {
            format!("{end} is not a square; use {least} to {most}, or mend --squares")
        }
        _ if pair.is_upright && first > second => {
            format!("the bottom {first} is above the top {second}; swap them")
        }
        (_, Some(Kind::Snake)) if source < target => {
            format!(
                "the snake from {source} to {target} goes up; swap its ends, or list it as a ladder"
            )
        }
        (_, Some(Kind::Ladder)) if source > target => {
            format!(
                "the ladder from {source} to {target} goes down; swap its ends, or list it as a snake"
            )
        }
        _ => return Ok(Jump { source: source + shift, target: target + shift }),
    };
    Err((pair.line, reason))
}
