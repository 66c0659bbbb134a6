//! Shortest games on long boards with few jumps and a six-sided die, at a cost for each jump.
//!
//! Between jumps a piece just rolls sixes. So distance is counted in *pips*, six to a move, and
//! the only *stops* are the jumps' sources and the last square. From a stop, a piece either takes
//! the jump and loses the rest of its move, or walks on to the next stop. Walking loses pips only
//! where a six would end on the jump.
//!
//! Any order of leaving the stops finds the least pips, so long as a stop that improves is left
//! again. Their own order is much the quickest while snakes are short. Otherwise it is Dijkstra's.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::outcome::Declined;
use crate::game::{Board, Rules};

const SIDES: u32 = 6;
/// No piece has come. Adding a board's length to it cannot overflow.
const FAR: u32 = u32::MAX / 2;
/// With fewer squares than these for each jump, the queue is quicker.
const SQUARES_A_JUMP_IN_ORDER: u32 = 32;
const SQUARES_A_JUMP_BY_HEAP: u32 = 128;
/// Setting up costs about as much as this many stops. Counting them also keeps out the boards of
/// up to 512 squares, whose jumps are not listed as they were added.
const STOPS_TO_SET_UP: u32 = 16;
/// About what a stop costs by the heap.
const STEPS_BACK_A_STOP: usize = 4;

#[derive(Default)]
pub(super) struct Leaps {
    stops: Vec<Stop>,
    /// Pips, and the index of a stop.
    heap: BinaryHeap<Reverse<(u32, u32)>>,
}

#[derive(Clone, Copy)]
struct Stop {
    square: u32,
    /// The least pips of a piece that comes with its sixes.
    walked: u32,
    /// The least of one that is only known to land here.
    landed: u32,
}

impl Leaps {
    #[inline(always)]
    pub(super) fn search(&mut self, board: &Board) -> Result<Option<u32>, Declined> {
        let (last, jumps) = (board.squares(), board.jump_table());
        let has_room = |squares_a_jump| last / squares_a_jump > STOPS_TO_SET_UP + jumps.count();
        // The board knows its start, and has shortened its chains. While the last square is plain,
        // the rule for overshooting it cannot matter.
        let Rules { die_sides, start_off_board: _, overshoot: _, chain_jumps: _ } = board.rules();
        if die_sides != SIDES
            || !has_room(SQUARES_A_JUMP_IN_ORDER)
            || jumps.sources().contains(last)
        {
            return Err(Declined);
        }
        if !self.leave_in_order(board) {
            has_room(SQUARES_A_JUMP_BY_HEAP).then(|| self.leave_by_heap(board)).ok_or(Declined)?;
        }
        let pips = self.stops[jumps.count() as usize].pips();
        Ok((pips < FAR).then(|| pips.div_ceil(SIDES)))
    }

    #[inline(always)]
    fn reset(&mut self, board: &Board) {
        let jumps = board.jump_table();
        let last = Stop { square: board.squares(), walked: FAR, landed: FAR };
        self.stops.clear();
        self.stops.resize(jumps.count() as usize + 1, last);
        for source in jumps.sources_as_added() {
            self.stops[jumps.rank(source)].square = source;
        }
    }

    /// Goes back wherever a snake improves a stop. Returns false if that gets out of hand.
    #[inline(always)]
    fn leave_in_order(&mut self, board: &Board) -> bool {
        self.reset(board);
        let stops = &mut self.stops[..];
        stand(board, stops, board.start(), 0, |_, _, _| {});
        let (mut index, mut steps_back) = (0, 0);
        while index + 1 < stops.len() {
            let mut earliest = usize::MAX;
            leave(board, stops, index, |stop, _, is_better| {
                earliest = earliest.min(if is_better { stop } else { usize::MAX });
            });
            index += 1;
            if earliest < index {
                steps_back += index - earliest;
                if steps_back > STEPS_BACK_A_STOP * (index + 64) {
                    return false;
                }
                index = earliest;
            }
        }
        true
    }

    #[inline(always)]
    fn leave_by_heap(&mut self, board: &Board) {
        self.reset(board);
        let Self { stops, heap } = self;
        let push = |heap: &mut BinaryHeap<_>, stop: usize, pips, is_better: bool| {
            heap.extend(is_better.then_some(Reverse((pips, stop as u32))));
        };
        heap.clear();
        stand(board, stops, board.start(), 0, |stop, pips, better| push(heap, stop, pips, better));
        while let Some(Reverse((pips, index))) = heap.pop()
            && index as usize + 1 < stops.len()
        {
            let Stop { walked, landed, .. } = stops[index as usize];
            if pips == walked || pips == landed {
                leave(board, stops, index as usize, |stop, pips, better| {
                    push(heap, stop, pips, better)
                });
            }
        }
    }
}

impl Stop {
    #[inline(always)]
    fn pips(self) -> u32 {
        self.walked.min(self.landed)
    }
}

/// Takes a stop's jump, and walks past it. `reached` gets each stop that this leads to, the pips,
/// and whether they are its least so far.
#[inline(always)]
fn leave(
    board: &Board,
    stops: &mut [Stop],
    index: usize,
    mut reached: impl FnMut(usize, u32, bool),
) {
    let stop @ Stop { square, walked, .. } = stops[index];
    // A six that would end here must end before the jumps in a row that this one closes.
    let behind = stops[..=index].iter().rev().zip(0..SIDES);
    let in_a_row = behind.take_while(|(stop, back)| stop.square + back == square).count() as u32;
    let lost = if in_a_row == SIDES { FAR } else { in_a_row };
    let next = &mut stops[index + 1];
    let pips = (walked + u32::from(walked % SIDES == 0) * lost).min(FAR) + next.square - square;
    reached(index + 1, pips, lower(&mut next.walked, pips));

    let target = board.jump_table().targets()[index];
    stand(board, stops, target, stop.pips().next_multiple_of(SIDES), reached);
}

/// Sets off a piece that has ended a move on `position`.
#[inline(always)]
fn stand(
    board: &Board,
    stops: &mut [Stop],
    position: u32,
    pips: u32,
    mut reached: impl FnMut(usize, u32, bool),
) {
    let jumps = board.jump_table();
    let index = jumps.rank(position + 1);
    let gap = stops[index].square - position;
    if gap != 1 {
        return reached(index, pips + gap, lower(&mut stops[index].walked, pips + gap));
    }
    // It may be amid jumps in a row, where no walker can stand. So it tries each roll.
    for square in position + 1..=board.squares().min(position + SIDES) {
        let index = jumps.rank(square);
        let stop = &mut stops[index];
        let pips = pips + SIDES + stop.square - square;
        let least = if stop.square == square { &mut stop.landed } else { &mut stop.walked };
        reached(index, pips, lower(least, pips));
    }
}

/// With no branch, since a ladder is as likely to help as not.
#[inline(always)]
fn lower(least: &mut u32, pips: u32) -> bool {
    pips < std::mem::replace(least, pips.min(*least))
}
