//! From a `Board` to its bytes.

use prost::Message;

use super::fields::{bytes_key, varint_key, write_head, write_varint, zigzag};
use crate::proto::{Board, Grid, board::Layout};

/// Appends what prost would. Its loop over a grid's cells takes longer than solving them.
pub(crate) fn encode_board(mut board: Board, out: &mut Vec<u8>) {
    let is_filled =
        |layout: &mut Layout| matches!(layout, Layout::Grid(grid) if !grid.cells.is_empty());
    if let Some(Layout::Grid(Grid { cells, columns })) = board.layout.take_if(is_filled) {
        let packed = pack(&cells);
        let mut head = Vec::with_capacity(12);
        write_head(bytes_key(1), packed.len() as u32, &mut head);
        let tail = Grid { cells: Vec::new(), columns };
        let id = Board { id: std::mem::take(&mut board.id), ..Board::default() };
        id.encode(out).expect("a Vec has room for any message");
        write_head(bytes_key(2), (head.len() + packed.len() + tail.encoded_len()) as u32, out);
        out.extend(head);
        out.extend(packed);
        if columns > 0 {
            write_head(varint_key(2), columns, out);
        }
    }
    board.encode(out).expect("a Vec has room for any message");
}

fn pack(cells: &[i32]) -> Vec<u8> {
    if cells.iter().fold(0, |all, &cell| all | zigzag(cell)) >= 1 << 14 {
        let mut packed = Vec::with_capacity(cells.len());
        cells.iter().for_each(|&cell| write_varint(zigzag(cell), &mut packed));
        return packed;
    }
    // Two bytes are written and one or two kept, since which cells jump cannot be predicted.
    let (mut packed, mut end) = (vec![0; 2 * cells.len()], 0);
    for value in cells.iter().map(|&cell| zigzag(cell)) {
        let is_long = u8::from(value >= 0x80);
        packed[end..end + 2].copy_from_slice(&[value as u8 | is_long << 7, (value >> 7) as u8]);
        end += 1 + usize::from(is_long);
    }
    packed.truncate(end);
    packed
}
