//! From a `Board` to its bytes.

use prost::{Message, length_delimiter_len};

use super::fields::{bytes_key, sign_in_low_bit, varint_key, write_head, write_varint};
use crate::game::{PLAIN, PLAIN_BYTE};
use crate::proto::{Board, Grid, board::Layout};
use crate::vector::Backend;

/// Appends what prost would. Its loop over a grid's cells takes longer than solving them.
pub(crate) fn encode_board(mut board: Board, out: &mut Vec<u8>) {
    let is_filled =
        |layout: &mut Layout| matches!(layout, Layout::Grid(grid) if !grid.cells.is_empty());
    if let Some(Layout::Grid(Grid { cells, columns })) = board.layout.take_if(is_filled) {
        let packed = pack(&cells);
        let id = std::mem::take(&mut board.id);
        if !id.is_empty() {
            write_head(bytes_key(1), id.len() as u32, out);
            out.extend_from_slice(id.as_bytes());
        }
        let tail = Grid { cells: Vec::new(), columns }.encoded_len();
        write_head(
            bytes_key(2),
            (1 + length_delimiter_len(packed.len()) + packed.len() + tail) as u32,
            out,
        );
        write_head(bytes_key(1), packed.len() as u32, out);
        out.extend(packed);
        if columns > 0 {
            write_head(varint_key(2), columns, out);
        }
    }
    board.encode(out).expect("a Vec has room for any message");
}

fn pack(cells: &[i32]) -> Vec<u8> {
    if cells.iter().fold(0, |all, &cell| all | sign_in_low_bit(cell)) >= 1 << 14 {
        let mut packed = Vec::with_capacity(cells.len());
        cells.iter().for_each(|&cell| write_varint(sign_in_low_bit(cell), &mut packed));
        return packed;
    }
    // Every cell is taken as plain at first, and the few others are then put in.
    let (mut packed, mut extra) = (vec![PLAIN_BYTE; 2 * cells.len()], 0);
    for (block, first) in cells.chunks(64).zip((0..).step_by(64)) {
        let mut bytes = [PLAIN_BYTE; 64];
        bytes.iter_mut().zip(block).for_each(|(byte, &cell)| *byte = u8::from(cell == PLAIN));
        let mut jumps = Backend::Portable.differing(&bytes, PLAIN_BYTE);
        while jumps != 0 {
            let cell = first + jumps.trailing_zeros() as usize;
            let value = sign_in_low_bit(cells[cell]);
            let is_long = value >= 0x80;
            let pair = [value as u8 | u8::from(is_long) << 7, ((value >> 7) as u8).max(PLAIN_BYTE)];
            packed[cell + extra..][..2].copy_from_slice(&pair);
            (extra, jumps) = (extra + usize::from(is_long), jumps & (jumps - 1));
        }
    }
    packed.truncate(cells.len() + extra);
    packed
}
