//! Seeded boards from `ladders generate`, encoded ahead of time with their right answers.

use std::sync::Arc;

use bytes::Bytes;
use ladders::proto::Board;
use prost::Message;

use super::peers::textbook;
use super::support::{boards::grid, process::generate, raw};

/// Each name with its flags for `ladders generate`.
pub const STANDARD: [(&str, &str); 4] = [
    ("classic", "--count 50000 --size 10 --density 0.19"),
    ("leetcode", "--count 20000 --size 20 --density 0.1"),
    ("deep", "--count 20000 --size 20 --density 0.1 --longest-jump 20"),
    ("large", "--count 8 --size 1000 --density 0.01 --longest-jump 1000"),
];

/// Boards in a batch, as the schema advises.
const BATCH: usize = 10_000;

pub fn cells(name: &str) -> Vec<Vec<i32>> {
    let (_, flags) = STANDARD.into_iter().find(|&(standard, _)| standard == name).unwrap();
    generate(&format!("{flags} --seed 909")).into_iter().map(|(_, cells)| cells).collect()
}

/// Whole messages, and the id and moves that must answer each board in them.
pub struct Part {
    pub bytes: Bytes,
    pub answers: Vec<(String, i32)>,
}

#[derive(Clone)]
pub struct Workload {
    pub parts: Arc<Vec<Part>>,
    pub is_batched: bool,
}

pub fn solved_grids(name: &str) -> Vec<(Board, i32)> {
    cells(name).iter().map(|cells| (grid(cells, 0), textbook(cells))).collect()
}

impl Workload {
    pub fn streamed(boards: &[(Board, i32)]) -> Self {
        let per_part = ((256 << 10) / boards[0].0.encoded_len()).max(1);
        Self::new(boards, per_part, false, |boards| {
            boards.iter().flat_map(|(board, _)| raw::message(board)).collect()
        })
    }

    pub fn batched(boards: &[(Board, i32)]) -> Self {
        Self::new(boards, BATCH, true, |boards| {
            raw::frame(
                0,
                &Vec::from_iter(
                    boards.iter().flat_map(|(board, _)| raw::field(1, &board.encode_to_vec())),
                ),
            )
        })
    }

    /// The same bytes, expecting the floor's constant answer.
    pub fn for_the_floor(&self) -> Self {
        let part = |part: &Part| Part {
            bytes: part.bytes.clone(),
            answers: vec![(String::new(), 1); part.answers.len()],
        };
        Self { parts: Arc::new(self.parts.iter().map(part).collect()), ..*self }
    }

    fn new(
        boards: &[(Board, i32)],
        per_part: usize,
        is_batched: bool,
        encode: fn(&[(Board, i32)]) -> Vec<u8>,
    ) -> Self {
        let part = |boards: &[(Board, i32)]| Part {
            bytes: encode(boards).into(),
            answers: boards.iter().map(|(board, moves)| (board.id.clone(), *moves)).collect(),
        };
        Self { parts: Arc::new(boards.chunks(per_part).map(part).collect()), is_batched }
    }
}
