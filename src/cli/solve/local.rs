//! Solving in this process, on the same workers and engine as the server.

use std::ops::Range;
use std::pin::pin;

use futures_util::TryStreamExt;

use super::render::{Format, Lines};
use super::{Input, on_workers, printer::Printer};
use crate::cli::{Error, input::Records, question::QuestionFlags};
use crate::game::DEFAULT_MAX_SQUARES;
use crate::vector::Backend;
use crate::wire::{Engine, Question};
use crate::workers::{Chunk, Pool, Turn};

pub(super) async fn solve(
    pool: &Pool,
    input: Input,
    question: QuestionFlags,
    format: Format,
    printer: &mut Printer,
) -> Result<(), Error> {
    let mut outputs =
        pin!(on_workers(pool, input, move |records| Solving { records, question, format }));
    while let Some(lines) = outputs.try_next().await? {
        printer.print(lines)?;
    }
    Ok(())
}

struct Solving {
    records: Records,
    question: QuestionFlags,
    format: Format,
}

impl Chunk for Solving {
    type Output = Lines;

    fn records(&self) -> usize {
        self.records.len()
    }

    fn run(&self, records: Range<usize>, turn: &mut Turn<'_>) -> (usize, Lines) {
        let mut lines = Lines::default();
        Engine::with(Backend::detect(), |engine| {
            for index in records {
                let board = self.records.parse(index).map(|board| self.question.apply(board));
                let question = match &board {
                    Ok(board) => engine.load(board, DEFAULT_MAX_SQUARES),
                    Err(bad) => Question::refused(&bad.id, bad.fault.clone()),
                };
                turn.spend(engine.weight(&question));
                let Some(answer) = engine.answer(&question, &|| turn.give_way()) else {
                    break;
                };
                lines.push(
                    self.format,
                    &answer.into(),
                    &self.records.file,
                    self.records.line(index),
                );
                if turn.is_over() {
                    break;
                }
            }
        });
        (lines.boards, lines)
    }

    fn size_of(lines: &Lines) -> usize {
        lines.output.len()
    }
}
