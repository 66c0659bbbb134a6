//! Signs that a file is not in the form that it is read as. Only its first board is asked, because
//! among many boards some show these signs by chance.

use super::Options;
use crate::game::PLAIN;
use crate::proto::Grid;

/// Smaller boards often have only a few low targets by chance.
const LEAST_FLAT_CELLS: usize = 9;
const LABELS: &str = "every square's number appears exactly once, as if these were labels, but a \
    cell should hold -1 or the square that its jump leads to";

/// For a bare matrix, table or flat board. `--format form` would say that it is what it seems.
pub(super) fn about(grid: &Grid, form: &str, options: &Options) -> Option<String> {
    let meaning =
        other_meaning(grid, options.shape.is_some()).filter(|_| options.form.is_none())?;
    Some(format!("{meaning}; to read it as it stands, add --format {form}"))
}

fn other_meaning(Grid { cells, columns }: &Grid, is_shape_given: bool) -> Option<String> {
    let (squares, columns) = (cells.len(), *columns as usize);
    if cells.contains(&PLAIN) {
        let jumps = || cells.iter().filter(|&&cell| cell != PLAIN);
        let are_rows_boards = !is_shape_given
            && (LEAST_FLAT_CELLS..squares).contains(&columns)
            && jumps().all(|&cell| cell as usize <= columns)
            && jumps().count() >= 4;
        return are_rows_boards.then(|| shape_advice(columns));
    }
    let own_places = cells.iter().zip(1..).filter(|&(&cell, place)| cell == place).count();
    let are_rows_jumps = columns == 2 && cells.chunks(2).any(|ends| ends.first() != ends.last());
    if are_rows_jumps && !is_shape_given {
        Some("this looks like a list of jumps; if it is, add --squares N".into())
    } else if squares > columns.max(4) && 2 * own_places > squares {
        let advice = format!("if it does, write it as one row and use --shape 1x{squares}");
        Some(format!("this may give each square's destination, from square 1; {advice}"))
    } else {
        let mut sorted = cells.clone();
        sorted.sort_unstable();
        (squares >= 4 && sorted.into_iter().eq(1..=squares as i32)).then(|| LABELS.into())
    }
}

pub(super) fn shape_advice(cells: usize) -> String {
    let side = cells.isqrt();
    let shape =
        if side > 1 && side * side == cells { format!("{side}x{side}") } else { "RxC".into() };
    format!("each row may be a whole board; if it is, add --shape {shape}")
}
