//! Stands in for the search in registers on processors that have none. It is never made.

use crate::game::{Board, Rules, Shape};

pub(crate) enum SmallBoards {}

impl SmallBoards {
    pub(crate) fn add_packed(
        &mut self,
        _: usize,
        _: &[u8],
        _: impl FnOnce(usize) -> Option<Shape>,
        _: Rules,
    ) -> Option<()> {
        match *self {}
    }

    pub(crate) fn add_cells<T>(
        &mut self,
        _: usize,
        _: &[T],
        _: impl Fn(T) -> i64,
        _: Shape,
        _: Rules,
    ) -> Option<()> {
        match *self {}
    }

    pub(crate) fn add_board(&mut self, _: usize, _: &Board) -> Option<()> {
        match *self {}
    }

    pub(crate) fn solve(&mut self) -> [Option<i32>; super::WIDTH] {
        match *self {}
    }
}
