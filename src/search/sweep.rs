//! Solves 32 small boards at once, one in each byte of a vector.
//!
//! The fewest moves from a square is one more than the least among the landings a roll ahead of it.
//! So a sweep from the last square to the first, with a sliding minimum, would solve a board that
//! had only ladders. Landing on a jump costs what standing on its target does, so each target's
//! cost is copied to its source once it has been swept. A snake's source has been passed by then,
//! and waits for the next sweep. Costs only fall, and sweeping ends once nothing has changed that
//! could shorten a game.
//!
//! The copy could wait until the sweep reaches the source. But the processor stalls if it reads a
//! vector just after writing one of its bytes.

use super::outcome::{Declined, GroupMoves, WIDTH, require};
use crate::game::{Overshoot, Rules};

const MAX_SQUARES: u32 = 1023;
const MAX_SIDES: usize = 12;
/// Rows whose costs are copied out together. A ladder within one waits for the next sweep, but
/// each block costs a branch that cannot be predicted.
const BLOCK_ROWS: usize = 4;
const BLOCKS: usize = (MAX_SQUARES as usize + 1) / BLOCK_ROWS;
/// Boards that have not settled by then are quicker to search one by one.
const MAX_SWEEPS: usize = 24;
/// Each sweep copies every jump. Past this many copies for each square, the queue is also quicker.
const MAX_COPIES_A_SQUARE: usize = 5;
/// A cost of this much or more, or no way to win at all.
const FAR: u8 = u8::MAX;

/// One square of each board. Row 0 has their last squares, so their sizes may differ.
type Row = [u8; WIDTH];
/// A place is `row * WIDTH + board`. With room for any `u16`, no access needs a bounds check.
type Table = [u8; 1 << 16];

pub(crate) struct Sweep {
    /// The cost of a move that ends on each square: itself, and the fewest that win from there.
    standing: Box<Table>,
    /// The cost of a move that lands on each jump, and 0 for a plain square.
    landing: Box<Table>,
    blocks: Box<Blocks>,
    /// Each board's first position, as a place. `None` for a board that is left out.
    starts: [Option<u16>; WIDTH],
    /// The count of rows in use. Only they need clearing.
    rows: usize,
    /// The die of all the boards.
    sides: usize,
}

/// The places of a source and its target.
type Jump = [u16; 2];

/// The jumps that lead to each block of rows.
struct Blocks {
    counts: [u32; BLOCKS],
    /// The length is no power of two, which spreads the blocks over the cache.
    jumps: [[Jump; BLOCK_ROWS * WIDTH + 16]; BLOCKS],
    /// Those whose block was full. They are copied at the end of each sweep.
    spilled: Vec<Jump>,
}

/// One board's share of the tables, while its jumps are added.
pub(crate) struct Slot<'a> {
    landing: &'a mut Table,
    blocks: &'a mut Blocks,
    /// The place of position 0, from which square `s` is `s` rows back.
    origin: u16,
    /// The latest jump, which is not in the tables yet. Holding it back lets the processor decode
    /// one jump while it stores another, which is measurably quicker on AMD Zen 3.
    pending: Option<Jump>,
}

impl Sweep {
    pub(crate) const MAX_SQUARES: u32 = MAX_SQUARES;

    pub(crate) fn new() -> Self {
        let table = || vec![0; size_of::<Table>()].try_into().expect("the length is the table's");
        let blocks =
            Box::new(Blocks { counts: [0; _], jumps: [[[0; 2]; _]; _], spilled: Vec::new() });
        Self {
            standing: table(),
            landing: table(),
            blocks,
            starts: [None; WIDTH],
            rows: 0,
            sides: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Makes this the board at `index`, unless it is not of a kind that is taken or `fill`
    /// declines. Each index may be tried once before [`Self::solve`].
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        index: usize,
        squares: u32,
        rules: Rules,
        fill: impl FnOnce(&mut Slot<'_>) -> Result<(), Declined>,
    ) -> Result<(), Declined> {
        let Rules { die_sides, start_off_board, overshoot, chain_jumps } = rules;
        let sides = die_sides as usize;
        require((1..=MAX_SQUARES).contains(&squares) && rules.check(squares).is_ok())?;
        require(!chain_jumps && sides <= MAX_SIDES && (self.is_empty() || sides == self.sides))?;
        self.sides = sides;
        self.rows = self.rows.max((squares as usize + 1).next_multiple_of(BLOCK_ROWS));
        let origin = (squares as usize * WIDTH + index) as u16;
        let mut slot =
            Slot { landing: &mut self.landing, blocks: &mut self.blocks, origin, pending: None };
        fill(&mut slot)?;
        slot.store_pending();
        match overshoot {
            Overshoot::Stay | Overshoot::Win => {}
            // A roll that bounces could have won instead, unless the last square has a jump.
            Overshoot::Bounce => require(self.landing[index] == 0)?,
        }
        self.starts[index] = Some(origin - if start_off_board { 0 } else { WIDTH as u16 });
        Ok(())
    }

    /// Leaves it empty.
    #[inline(always)]
    pub(crate) fn solve(&mut self) -> GroupMoves {
        let places = self.rows * WIDTH;
        self.standing[..places].fill(FAR);
        let mut moves = [None; WIDTH];
        let filed = self.blocks.counts[..self.rows / BLOCK_ROWS].iter().sum::<u32>() as usize;
        let jumps = filed + self.blocks.spilled.len();
        for _ in 0..MAX_SWEEPS.min(MAX_COPIES_A_SQUARE * places / jumps.max(1)) {
            let Self { standing, landing, blocks, rows, .. } = self;
            // A constant keeps the sliding minimum of the usual die in registers.
            let least_changed = match self.sides {
                6 => sweep(standing, landing, blocks, *rows, 6),
                sides => sweep(standing, landing, blocks, *rows, sides),
            };
            let mut are_all_settled = true;
            for ((moves, start), changed) in moves.iter_mut().zip(self.starts).zip(least_changed) {
                let cost = start.map_or(0, |start| self.standing[usize::from(start)]);
                // A game through a changed square takes at least one move to get there.
                let is_settled = changed.saturating_add(1) >= cost;
                *moves = cost.checked_sub(1).filter(|_| is_settled && cost < FAR).map(i32::from);
                are_all_settled &= is_settled;
            }
            if are_all_settled {
                break;
            }
        }
        self.landing[..places].fill(0);
        self.blocks.counts[..self.rows / BLOCK_ROWS].fill(0);
        self.blocks.spilled.clear();
        (self.starts, self.rows) = ([None; WIDTH], 0);
        moves
    }
}

impl Blocks {
    #[cold]
    fn spill(&mut self, jump: Jump) {
        self.spilled.push(jump);
    }
}

impl Slot<'_> {
    /// Both ends must be on the board, and the source must be new.
    #[inline(always)]
    pub(crate) fn add(&mut self, source: u32, target: u32) {
        let jump = [self.place(source), self.place(target)];
        self.store_pending();
        self.pending = Some(jump);
    }

    #[inline(always)]
    fn store_pending(&mut self) {
        let Some(jump @ [source, target]) = self.pending.take() else { return };
        self.landing[usize::from(source)] = FAR;
        let block = usize::from(target) / (BLOCK_ROWS * WIDTH) % BLOCKS;
        let count = self.blocks.counts[block];
        match self.blocks.jumps[block].get_mut(count as usize) {
            Some(free) => (*free, self.blocks.counts[block]) = (jump, count + 1),
            None => self.blocks.spill(jump),
        }
    }

    /// Declines an end that is off the board, or a source that has been added before.
    #[inline(always)]
    pub(crate) fn try_add(&mut self, source: i64, target: i64) -> Result<(), Declined> {
        let squares = 1..=i64::from(self.origin / WIDTH as u16);
        require(squares.contains(&source) && squares.contains(&target))?;
        let (source, target) = (source as u32, target as u32);
        // The pending jump may have the same source, so it must be stored before the check.
        self.store_pending();
        require(self.landing[usize::from(self.place(source))] == 0)?;
        self.add(source, target);
        Ok(())
    }

    #[inline(always)]
    fn place(&self, square: u32) -> u16 {
        self.origin - square as u16 * WIDTH as u16
    }
}

/// Returns the least cost that changed on each board.
#[inline(always)]
fn sweep(
    standing: &mut Table,
    landing: &mut Table,
    blocks: &Blocks,
    rows: usize,
    sides: usize,
) -> Row {
    // The least cost among the nearest one, two and more landings ahead. The last square is won.
    let mut ahead = [[FAR; WIDTH]; MAX_SIDES];
    ahead[sides - 1] = [0; WIDTH];
    let mut least_changed = [FAR; WIDTH];
    for (index, &count) in blocks.counts[..rows / BLOCK_ROWS].iter().enumerate() {
        let rows = index * BLOCK_ROWS..(index + 1) * BLOCK_ROWS;
        let landings = &landing.as_chunks().0[rows.clone()];
        for (standing, &jumps) in standing.as_chunks_mut().0[rows].iter_mut().zip(landings) {
            let costs = zip(ahead[sides - 1], [1; WIDTH], u8::saturating_add);
            // A cost that has not changed becomes FAR. Adding is quicker than choosing without AVX2.
            let unchanged = zip(costs, *standing, |new, old| if new == old { FAR } else { 0 });
            let changed = zip(costs, unchanged, u8::saturating_add);
            (*standing, least_changed) = (costs, zip(least_changed, changed, u8::min));
            let here = zip(costs, jumps, |plain, jump| if jump == 0 { plain } else { jump });
            for width in (1..sides).rev() {
                ahead[width] = zip(here, ahead[width - 1], u8::min);
            }
            ahead[0] = here;
        }
        copy_costs(&blocks.jumps[index][..count as usize], standing, landing);
    }
    copy_costs(&blocks.spilled, standing, landing);
    least_changed
}

#[inline(always)]
fn copy_costs(jumps: &[Jump], standing: &Table, landing: &mut Table) {
    for &[source, target] in jumps {
        landing[usize::from(source)] = standing[usize::from(target)];
    }
}

/// Compiles to one vector instruction or a few.
#[inline(always)]
fn zip(mut left: Row, right: Row, combine: impl Fn(u8, u8) -> u8) -> Row {
    // In a test build, a range's iterator would be a call for each byte.
    let mut index = 0;
    while index < WIDTH {
        left[index] = combine(left[index], right[index]);
        index += 1;
    }
    left
}
