//! Accounts for the numbers that are in no pair. Each must be a list's count or the board's size.

use super::Refusal;
use super::found::{Found, Lone};

/// Returns the index of the pair at which each counted list starts, in order.
pub(super) fn counted_starts(found: &Found, squares: u32) -> Result<Vec<usize>, Refusal> {
    let is_named_size = |lone: &&Lone| lone.name.as_ref().is_some_and(|name| name.is_size());
    let sides = Vec::from_iter(found.lone.iter().filter(is_named_size).map(|lone| lone.value));
    let (mut starts, mut outcome) = (Vec::new(), Ok(()));
    for lone @ &Lone { value, pairs_before: start, .. } in found.lone.iter().rev() {
        let following = starts.last().unwrap_or(&found.pairs.len()) - start;
        let fills_board = |other: u32| value.checked_mul(other) == Some(squares);
        if is_named_size(&lone) && sides.iter().copied().any(fills_board) {
            continue;
        }
        // Just before a list, a bare side could also be a wrong count.
        let is_bare_side = lone.name.is_none() && start + following == 0 && fills_board(value);
        if value as usize == following {
            starts.push(start);
            // One list with a count after others without is likelier a slip.
            outcome = if start == 0 { Ok(()) } else { Err(blame(lone, found, "")) };
        } else if value != squares && !is_bare_side {
            let why = format!(
                ", and is not the count of the {following} jumps that follow, or the board's size"
            );
            return Err(blame(lone, found, &why));
        }
    }
    starts.reverse();
    outcome.map(|()| starts)
}

pub(super) fn blame(Lone { line, value, name, .. }: &Lone, found: &Found, why: &str) -> Refusal {
    let reason = match name {
        None => format!("{value} belongs to no pair{why}"),
        Some(name) if name.is_size() => format!("{name} is {value}, which does not fit --squares"),
        Some(name) if name.kind().is_some() => format!("{value} belongs to no pair{why}"),
        Some(name) => name.as_unknown_field(!found.pairs.is_empty()),
    };
    (*line, reason)
}
