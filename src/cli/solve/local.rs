//! The second stage where there is no server: boards to solutions, on the workers.

use std::ops::Range;

use prost::Message;

use crate::engine::{self, Settings, Unlimited};
use crate::proto::{Board, Solution};
use crate::workers::{Chunk, Ran, TURN_WORK};

pub(super) struct Solving(pub(super) Vec<Board>);

impl Chunk for Solving {
    type Output = Vec<Solution>;

    fn records(&self) -> usize {
        self.0.len()
    }

    async fn run(&self, records: Range<usize>) -> Ran<Vec<Solution>> {
        let (boards, settings, mut output) =
            (&self.0[..], Settings::default(), Vec::<Solution>::new());
        let progress =
            engine::answer(&boards, records, settings, TURN_WORK, &Unlimited, &mut output).await;
        let bytes = output.iter().map(|solution| size_of::<Solution>() + solution.encoded_len());
        Ran { records: progress.answered, work: progress.work, bytes: bytes.sum(), output }
    }
}
