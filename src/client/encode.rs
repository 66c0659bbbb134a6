//! From a `Board` to its bytes. prost's loop over a grid's cells takes longer than solving them.

use bytes::Bytes;
use prost::Message;
use wide::u8x64;

use super::asked::Asked;
use crate::proto::{Board, Grid, board::Layout};

/// A cell with no jump, and the one byte that it is packed as.
const PLAIN: i32 = -1;
const PLAIN_BYTE: u8 = 1;
const HAS_ROOM: &str = "a Vec has room for any message";

/// The first two fields of a `Board`. A message may be written in parts, one after another.
#[derive(Message)]
struct PackedBoard {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(message, optional, tag = "2")]
    grid: Option<PackedGrid>,
}

/// A `Grid` whose cells are already encoded.
#[derive(Message)]
struct PackedGrid {
    #[prost(bytes = "vec", tag = "1")]
    cells: Vec<u8>,
    #[prost(uint32, tag = "2")]
    columns: u32,
}

/// A board that is encoded once, however often it is sent.
pub(crate) struct EncodedBoard {
    pub(super) bytes: Bytes,
    pub(super) asked: Asked,
}

impl EncodedBoard {
    pub(super) fn new(board: Board) -> Self {
        let (asked, mut bytes) = (Asked::of(&board), Vec::new());
        encode_board(board, &mut bytes);
        Self { bytes: bytes.into(), asked }
    }

    /// They share one allocation.
    #[cfg(feature = "cli")]
    pub(crate) fn many(boards: Vec<Board>) -> Vec<Self> {
        let mut all = Vec::new();
        let parts = Vec::from_iter(boards.into_iter().map(|board| {
            let (start, asked) = (all.len(), Asked::of(&board));
            encode_board(board, &mut all);
            (all.len() - start, asked)
        }));
        let mut all = Bytes::from(all);
        let split = |(length, asked)| Self { bytes: all.split_to(length), asked };
        parts.into_iter().map(split).collect()
    }
}

/// Appends what prost would.
fn encode_board(mut board: Board, out: &mut Vec<u8>) {
    let grid = board.layout.take_if(|layout| matches!(layout, Layout::Grid(_)));
    if let Some(Layout::Grid(Grid { cells, columns })) = grid {
        let grid = Some(PackedGrid { cells: pack(&cells), columns });
        PackedBoard { id: std::mem::take(&mut board.id), grid }.encode(out).expect(HAS_ROOM);
    }
    board.encode(out).expect(HAS_ROOM);
}

fn pack(cells: &[i32]) -> Vec<u8> {
    if cells.iter().fold(0, |all, &cell| all | sign_in_low_bit(cell)) < 1 << 14 {
        return pack_short(cells);
    }
    let mut packed = Vec::with_capacity(cells.len());
    for &cell in cells {
        match cell {
            PLAIN => packed.push(PLAIN_BYTE),
            _ => prost::encode_length_delimiter(sign_in_low_bit(cell) as usize, &mut packed)
                .expect(HAS_ROOM),
        }
    }
    packed
}

/// For cells of one byte or two. All are taken as plain at first, and the few others are then put in.
fn pack_short(cells: &[i32]) -> Vec<u8> {
    let (mut packed, mut extra) = (vec![PLAIN_BYTE; 2 * cells.len()], 0);
    for (block, first) in cells.chunks(64).zip((0..).step_by(64)) {
        let mut marks = [0; 64];
        for (mark, &cell) in marks.iter_mut().zip(block) {
            *mark = if cell == PLAIN { 0 } else { 0xff };
        }
        let mut jumps = u8x64::from_array(marks).to_bitmask();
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

/// A `sint32` as the value of its varint.
fn sign_in_low_bit(value: i32) -> u32 {
    (value << 1 ^ value >> 31) as u32
}

#[test]
fn every_grid_is_encoded_as_prost_encodes_it() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..4000 {
        let largest = rng.choice([2, 64, 400, 8191, 8192, i32::MAX]).unwrap();
        let (length, density) = (rng.usize(..300), rng.choice([0, 10, 100]).unwrap());
        let cell = |_| if rng.u8(..100) < density { rng.i32(!largest..=largest) } else { PLAIN };
        let grid = Grid { cells: (0..length).map(cell).collect(), columns: rng.u32(..3) * 100 };
        let board = Board {
            id: "x".repeat(rng.usize(..3) * 100),
            layout: Some(Layout::Grid(grid)),
            include_route: rng.bool(),
            ..Board::default()
        };
        let mut encoded = Vec::new();
        encode_board(board.clone(), &mut encoded);
        assert_eq!(encoded, board.encode_to_vec(), "{board:?}");
    }
}
