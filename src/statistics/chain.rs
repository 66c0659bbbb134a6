//! The game as a graph of the states that a piece can reach.
//!
//! Taking a jump is a state of its own that costs no move. A snake is then one backward edge
//! and not one for each side of the die, which keeps elimination sparse.

use std::ops::Range;

use super::Meter;
use crate::game::Board;

/// What following an edge costs, in the units of [`Meter`].
const EDGE_OPERATIONS: usize = 8;

/// States are numbered in the order of their squares.
pub(super) struct Chain {
    states: Vec<State>,
    successors: Vec<u32>,
    pub(super) start: usize,
    /// The state of having won, which is the last if the game can be won at all.
    pub(super) won: Option<usize>,
}

pub(super) struct State {
    /// True for standing on a square, false for having landed on a jump.
    pub(super) takes_a_move: bool,
    successors: Range<usize>,
}

/// Before states are numbered densely, each square has two places: landed on, and stood on.
fn stood_on(square: u32) -> u32 {
    2 * square + 1
}

fn next_places(board: &Board, place: u32) -> impl Iterator<Item = u32> {
    let (square, is_standing) = (place / 2, place % 2 == 1);
    let count = match is_standing {
        true if square == board.squares() => 0,
        true => board.rules().die_sides,
        false => 1,
    };
    (1..=count).map(move |roll| match board.landing(square, roll) {
        _ if !is_standing => stood_on(board.destination(square)),
        None => place,
        Some(landing) => stood_on(landing) - u32::from(board.destination(landing) != landing),
    })
}

impl Chain {
    pub(super) async fn new(board: &Board, meter: &mut Meter) -> Self {
        let (start, won) = (stood_on(board.start()), stood_on(board.squares()));
        let reachable =
            flood(won as usize + 1, start, |place| next_places(board, place), meter).await;
        let places = || (0..=won).filter(|&place| reachable[place as usize]);
        let mut numbers = vec![0; reachable.len()];
        for (place, number) in places().zip(0..) {
            numbers[place as usize] = number;
        }
        let (mut states, mut successors) = (Vec::new(), Vec::new());
        for place in places() {
            let first = successors.len();
            successors.extend(next_places(board, place).map(|next| numbers[next as usize]));
            states.push(State {
                takes_a_move: place % 2 == 1 && place != won,
                successors: first..successors.len(),
            });
            meter.spend(EDGE_OPERATIONS * (successors.len() - first)).await;
        }
        Self {
            states,
            successors,
            start: numbers[start as usize] as usize,
            won: reachable[won as usize].then_some(numbers[won as usize] as usize),
        }
    }

    pub(super) fn states(&self) -> &[State] {
        &self.states
    }

    /// The equally likely outcomes of a state, with repeats.
    pub(super) fn successors(&self, state: usize) -> &[u32] {
        &self.successors[self.states[state].successors.clone()]
    }

    /// For each state, whether no path from it wins.
    pub(super) async fn traps(&self, meter: &mut Meter) -> Vec<bool> {
        let count = self.states.len();
        let Some(won) = self.won else {
            return vec![true; count];
        };
        // Each state's predecessors, as a list threaded through the edges.
        let mut newest = vec![None; count];
        let mut edges = Vec::with_capacity(self.successors.len());
        for state in 0..count {
            for &next in self.successors(state) {
                let older = newest[next as usize].replace(edges.len() as u32);
                edges.push((state as u32, older));
            }
            meter.spend(EDGE_OPERATIONS * self.successors(state).len()).await;
        }
        let edge = |index: Option<u32>| index.map(|index| edges[index as usize]);
        let can_win = flood(
            count,
            won as u32,
            |state| {
                std::iter::successors(edge(newest[state as usize]), |&(_, older)| edge(older))
                    .map(|(from, _)| from)
            },
            meter,
        )
        .await;
        can_win.into_iter().map(|can_win| !can_win).collect()
    }
}

/// Which of `count` nodes can be reached from `origin`.
async fn flood<I: Iterator<Item = u32>>(
    count: usize,
    origin: u32,
    neighbours: impl Fn(u32) -> I,
    meter: &mut Meter,
) -> Vec<bool> {
    let mut reached = vec![false; count];
    reached[origin as usize] = true;
    let mut open = vec![origin];
    while let Some(node) = open.pop() {
        let mut edges = 0;
        let next = neighbours(node).inspect(|_| edges += 1);
        open.extend(next.filter(|&next| !std::mem::replace(&mut reached[next as usize], true)));
        meter.spend(EDGE_OPERATIONS * edges).await;
    }
    reached
}
