//! The fewest moves from every position, for any size and any rules, by a breadth-first search
//! from the last square.

use std::ops::Range;

use super::Details;
use crate::game::{Bitmap, Board, Course, Overshoot, Route, Rules};

#[derive(Default)]
pub(crate) struct Backwards {
    /// Each jump's target and source, by ascending target.
    jumps: Vec<(u32, u32)>,
    targets: Bitmap,
    /// Position `p` is square `p + 1` of this set.
    found: Bitmap,
    queue: Vec<u32>,
    moves_left: Vec<i32>,
    rolls: Vec<u8>,
}

impl Backwards {
    /// Gives a number for each position from 0, which is -1 if the game cannot be won from there.
    pub(crate) fn search<'a>(&'a mut self, board: &'a Board, with_route: bool) -> Details<'a> {
        self.reset(board);
        let mut done = 0;
        while let Some(&position) = self.queue.get(done) {
            done += 1;
            let moves = self.moves_left[position as usize] + 1;
            if position == 0 {
                continue;
            }
            if !board.jump_table().sources().contains(position) {
                self.land_on(board, position, moves);
            }
            if self.targets.contains(position) {
                let mut next = self.jumps.partition_point(|&(target, _)| target < position);
                while let Some(&(_, source)) =
                    self.jumps.get(next).filter(|jump| jump.0 == position)
                {
                    self.land_on(board, source, moves);
                    next += 1;
                }
            }
        }
        let Self { moves_left, rolls, .. } = self;
        let route = (with_route && moves_left[board.start() as usize] >= 0).then(|| {
            let mut at = board.start();
            rolls.clear();
            for left in (0..moves_left[at as usize]).rev() {
                let played = board.highest_move(at, |end| moves_left[end as usize] == left);
                rolls.push(played.roll as u8);
                at = played.ended_on;
            }
            Route { rolls, course: board }
        });
        Details { route, moves_left }
    }

    fn reset(&mut self, board: &Board) {
        let Self { jumps, targets, found, queue, moves_left, .. } = self;
        let (last, table) = (board.squares(), board.jump_table());
        jumps.clear();
        jumps.reserve_exact(table.count() as usize);
        jumps.extend(table.targets().iter().copied().zip(table.sources().iter()));
        jumps.sort_unstable_by_key(|&(target, _)| target);
        targets.reset(last);
        jumps.iter().for_each(|&(target, _)| targets.insert(target));
        moves_left.clear();
        moves_left.resize(last as usize + 1, -1);
        moves_left[last as usize] = 0;
        found.reset(last + 1);
        queue.clear();
        queue.reserve_exact(last as usize + 1);
        queue.push(last);
    }

    /// Gives `moves` to each new position from which a roll lands on `square`.
    #[inline(always)]
    fn land_on(&mut self, board: &Board, square: u32, moves: i32) {
        for Range { mut start, end } in a_roll_from(board, square) {
            while start < end {
                let mut new = self.found.insert_after(start, (end - start).min(32));
                while new != 0 {
                    let position = start + new.trailing_zeros();
                    self.moves_left[position as usize] = moves;
                    self.queue.push(position);
                    new &= new - 1;
                }
                start += 32;
            }
        }
    }
}

/// The positions from which one roll lands on `square`: on its way out, and on its way back.
#[inline(always)]
fn a_roll_from(board: &Board, square: u32) -> [Range<u32>; 2] {
    // Every position gets its moves, wherever the game starts. The board has shortened its chains.
    let Rules { die_sides, start_off_board: _, overshoot, chain_jumps: _ } = board.rules();
    let last = board.squares();
    let first_to_bounce = match overshoot {
        Overshoot::Bounce => 2 * last - square - die_sides,
        // A roll that stays or wins gets nowhere that a lower roll could not.
        Overshoot::Stay | Overshoot::Win => last,
    };
    [square.saturating_sub(die_sides)..square, first_to_bounce..last]
}
