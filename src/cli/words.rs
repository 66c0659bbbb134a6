//! Small pieces of English.

use std::ops::RangeInclusive;

use crate::game::Board;

const JUMPS_A_LINE: usize = 10;

/// "1 snake", "2 snakes".
pub(super) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Reads "10" or "2-20".
pub(super) fn range(text: &str, within: RangeInclusive<u32>) -> Option<RangeInclusive<u32>> {
    let (least, most) = text.split_once('-').unwrap_or((text, text));
    let [least, most] =
        [least, most].map(|end| end.parse().ok().filter(|end| within.contains(end)));
    Some(least?..=most?).filter(|range| !range.is_empty())
}

/// "a", "a or b", "a, b or c".
pub(super) fn list(items: &[String], conjunction: &str) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => {
            format!("{} {conjunction} {last}", most.join(", "))
        }
        _ => items.concat(),
    }
}

/// The lines of a list of ladders and a list of snakes, as `--squares` reads them.
pub(super) fn jumps(board: &Board) -> Vec<String> {
    let mut lines = Vec::new();
    for (label, goes_up) in [("Ladders:", true), ("Snakes: ", false)] {
        let jumps = board.jumps().filter(|(source, target)| (source < target) == goes_up);
        let jumps = Vec::from_iter(jumps.map(|(source, target)| format!("{source}-{target}")));
        for (index, some) in jumps.chunks(JUMPS_A_LINE).enumerate() {
            lines.push(format!("{:8} {}", if index == 0 { label } else { "" }, some.join(", ")));
        }
    }
    lines
}
