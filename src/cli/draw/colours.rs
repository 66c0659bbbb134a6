//! Colours for snakes and for shading.

use super::figures::Axis;

const SCALES: [&str; 7] =
    ["#2e9160", "#d1495b", "#8a5cb8", "#e08a1e", "#0e9aa7", "#c2569b", "#6b7f1e"];
/// Snakes whose axes come this close may touch, since each winds and has a head.
const REACH: f64 = 36.0;
/// From squares never stood on to those stood on most.
pub(super) const SHADES: [&str; 6] =
    ["#fffaf0", "#fdebc0", "#fbd38a", "#f7b25c", "#ef8a4a", "#dc6046"];

/// Snakes that touch or cross differ. The usual colours take turns, and more are mixed if needed.
pub(super) fn of_snakes(snakes: &[Axis]) -> Vec<String> {
    let mut numbers: Vec<usize> = Vec::new();
    for (index, snake) in snakes.iter().enumerate() {
        let mut is_taken = vec![false; SCALES.len() + index + 1];
        for (other, &number) in snakes.iter().zip(&numbers) {
            is_taken[number] |= snake.distance_to(other) < REACH;
        }
        let usual = (index..index + SCALES.len()).map(|number| number % SCALES.len());
        numbers.extend(usual.chain(SCALES.len()..).find(|&number| !is_taken[number]));
    }
    // Steps of the golden angle keep the first few far apart, and no two the same.
    let mixed = |number: usize| {
        format!("hsl({:.2},55%,{}%)", number as f64 * 137.508 % 360.0, 28 + number % 3 * 14)
    };
    numbers
        .into_iter()
        .map(|number| SCALES.get(number).map_or_else(|| mixed(number), |&scales| scales.into()))
        .collect()
}
