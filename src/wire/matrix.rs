//! The `matrix` layout, a `google.protobuf.ListValue` of rows.

use prost_types::{ListValue, Value, value::Kind};

use crate::game::{Board, Fault, Shape};

/// What each of `Value`'s fields holds, by number. 0 stands for no field.
pub(super) const KINDS: [&str; 7] =
    ["an empty value", "null", "a number", "a string", "a boolean", "an object", "a list"];

pub(super) fn load(matrix: &ListValue, max_squares: u32, board: &mut Board) -> Result<(), Fault> {
    let rows = matrix.values.iter().zip(1..).map(|(value, row)| match &value.kind {
        Some(Kind::ListValue(cells)) => Ok(&cells.values),
        _ => Err(Fault::NotARow { row, found: describe(value) }),
    });
    let rows: Vec<_> = rows.collect::<Result<_, _>>()?;
    let shape = Shape::of_rows(rows.iter().map(|row| row.len()), max_squares)?;
    board.load_cells(shape, |jumps| {
        for (value, cell) in rows.iter().copied().flatten().zip(0..) {
            let Some(Kind::NumberValue(number)) = value.kind else {
                return Err(shape.not_whole(cell, describe(value)));
            };
            if let Some(target) = shape.check_cell(cell, shape.whole(cell, number)?)? {
                jumps.add(shape.square_of(cell), target);
            }
        }
        Ok(())
    })
}

fn describe(value: &Value) -> &'static str {
    KINDS[match value.kind {
        None => 0,
        Some(Kind::NullValue(_)) => 1,
        Some(Kind::NumberValue(_)) => 2,
        Some(Kind::StringValue(_)) => 3,
        Some(Kind::BoolValue(_)) => 4,
        Some(Kind::StructValue(_)) => 5,
        Some(Kind::ListValue(_)) => 6,
    }]
}
