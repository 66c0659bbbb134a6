//! Pairs a run of numbers that have no names of their own, as in `3-22, 5-8`.

use super::Refusal;
use super::found::Pair;
use super::tokens::AND;
use super::tokens::Mark::{self, Link};
use super::words::Phrase;

/// A number that is not a named end, and the mark before it.
pub(super) struct Loose {
    pub(super) line: u32,
    pub(super) value: u32,
    pub(super) joint: Option<Mark>,
}

pub(super) fn unpaired<T>(line: u32, value: u32) -> Result<T, Refusal> {
    Err((line, format!("{value} belongs to no pair")))
}

/// `name` is the words just before the run, and `is_labelled` says that it stands under a label
/// for snakes or for ladders.
pub(super) fn pairs(
    run: &[Loose],
    name: Option<&Phrase>,
    is_labelled: bool,
) -> Result<Vec<Pair>, Refusal> {
    let is_link = |number: &Loose| matches!(number.joint, Some(Link { .. }));
    let has_links = run.iter().any(is_link);
    // Without links or a label to check, a run of numbers must show its pairs by its marks.
    if !has_links && !is_labelled && run.len() > 3 && run[1].joint == run[2].joint {
        let name = name.map(|name| format!(" after {name}")).unwrap_or_default();
        let reason = format!("{} numbers in a row{name} do not show their pairs", run.len());
        return Err((run[0].line, reason));
    }
    let pair_of = |numbers: &[Loose]| {
        let [first, second] = numbers else { return unpaired(numbers[0].line, numbers[0].value) };
        let is_together =
            (run.len() == 2 || first.line == second.line || has_links) && second.joint != Some(AND);
        if !is_together || is_link(second) != has_links || is_link(first) {
            return unpaired(first.line, first.value);
        }
        let is_backwards = second.joint == Some(Link { is_backwards: true });
        let [source, target] = if is_backwards { [second, first] } else { [first, second] };
        let ends = [source.value, target.value];
        Ok(Pair { line: first.line, ends, is_linked: has_links, ..Pair::default() })
    };
    run.chunks(2).map(pair_of).collect()
}
