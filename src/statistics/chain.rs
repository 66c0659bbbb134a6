//! The game as a graph of the states that a piece can be in.
//!
//! Taking a jump is a state of its own that costs no throw. A snake is then one backward edge
//! and not one for each total of the dice, which keeps elimination sparse.

use std::ops::Range;

use super::{Dice, Meter};
use crate::game::Board;

/// What following an edge costs, in the units of [`Meter`].
const EDGE_OPERATIONS: usize = 8;

/// States are numbered in the order of their squares.
pub(super) struct Chain<'a> {
    dice: &'a Dice,
    states: Vec<State>,
    /// For a state that throws, one for each of the dice's totals.
    successors: Vec<u32>,
    pub(super) start: usize,
    /// The state of having won, which is the last if the game can be won at all.
    pub(super) won: Option<usize>,
}

pub(super) struct State {
    pub(super) position: u32,
    /// False for having landed on a jump.
    pub(super) is_standing: bool,
    /// The game is won here, or by the jump from here.
    wins: bool,
    successors: Range<usize>,
}

pub(super) struct Edge {
    pub(super) next: usize,
    pub(super) weight: f64,
    pub(super) ends_turn: bool,
}

/// Before states are numbered densely, each square has two places: landed on, and stood on.
fn stood_on(square: u32) -> u32 {
    2 * square + 1
}

fn next_places(board: &Board, dice: &Dice, place: u32) -> impl Iterator<Item = u32> {
    let (square, is_standing) = (place / 2, place % 2 == 1);
    let count = match is_standing {
        true if square == board.squares() => 0,
        true => dice.throws.len(),
        false => 1,
    };
    dice.throws[..count].iter().map(move |throw| match board.landing(square, throw.total) {
        _ if !is_standing => stood_on(board.destination(square)),
        None => place,
        Some(landing) => stood_on(landing) - u32::from(board.destination(landing) != landing),
    })
}

impl<'a> Chain<'a> {
    /// The states that can be reached from the start.
    pub(super) async fn new(board: &Board, dice: &'a Dice, meter: &mut Meter) -> Self {
        Self::from_positions(board, dice, [board.start()], meter).await
    }

    pub(super) async fn from_positions(
        board: &Board,
        dice: &'a Dice,
        origins: impl IntoIterator<Item = u32>,
        meter: &mut Meter,
    ) -> Self {
        let (last, won) = (board.squares(), stood_on(board.squares()));
        let origins = origins.into_iter().map(stood_on).collect();
        let reachable =
            flood(won as usize + 1, origins, |place| next_places(board, dice, place), meter).await;
        let places = || (0..=won).filter(|&place| reachable[place as usize]);
        let mut numbers = vec![0; reachable.len()];
        for (place, number) in places().zip(0..) {
            numbers[place as usize] = number;
        }
        let (mut states, mut successors) = (Vec::new(), Vec::new());
        for place in places() {
            let (first, position, is_standing) = (successors.len(), place / 2, place % 2 == 1);
            successors.extend(next_places(board, dice, place).map(|next| numbers[next as usize]));
            let wins = last == if is_standing { position } else { board.destination(position) };
            states.push(State { position, is_standing, wins, successors: first..successors.len() });
            meter.spend(EDGE_OPERATIONS * (successors.len() - first)).await;
        }
        Self {
            dice,
            states,
            successors,
            start: numbers[stood_on(board.start()) as usize] as usize,
            won: reachable[won as usize].then_some(numbers[won as usize] as usize),
        }
    }

    pub(super) fn states(&self) -> &[State] {
        &self.states
    }

    fn successors(&self, state: usize) -> &[u32] {
        &self.successors[self.states[state].successors.clone()]
    }

    /// A state's outcomes. Several may lead to the same next state.
    #[inline]
    pub(super) fn edges(&self, state: usize) -> impl ExactSizeIterator<Item = Edge> {
        let is_standing = self.states[state].is_standing;
        self.successors(state).iter().zip(&*self.dice.throws).map(move |(&next, throw)| Edge {
            next: next as usize,
            weight: if is_standing { throw.weight } else { 1.0 },
            ends_turn: is_standing && (throw.ends_turn || self.states[next as usize].wins),
        })
    }

    /// The sum of the weights of a state's edges.
    pub(super) fn weight(&self, state: usize) -> f64 {
        if self.states[state].is_standing { self.dice.weight } else { 1.0 }
    }

    /// For each state, whether no path from it wins.
    pub(super) async fn traps(&self, meter: &mut Meter) -> Vec<bool> {
        let can_win = self.can_reach(Vec::from_iter(self.won.map(|won| won as u32)), meter).await;
        can_win.into_iter().map(|can_win| !can_win).collect()
    }

    #[cfg(feature = "cli")]
    pub(super) async fn has_traps(&self, meter: &mut Meter) -> bool {
        self.traps(meter).await.contains(&true)
    }

    /// For each state, whether a path from it leads to any of `goals`.
    pub(super) async fn can_reach(&self, goals: Vec<u32>, meter: &mut Meter) -> Vec<bool> {
        let count = self.states.len();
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
        let predecessors = |state| {
            std::iter::successors(edge(newest[state as usize]), |&(_, older)| edge(older))
                .map(|(from, _)| from)
        };
        flood(count, goals, predecessors, meter).await
    }

    /// A breadth-first search in which a throw that does not end its turn is free.
    #[cfg(feature = "proto")]
    pub(super) async fn fewest_turns(&self, meter: &mut Meter) -> Option<u32> {
        let mut is_done = vec![false; self.states.len()];
        let (mut turns, mut present, mut next) = (0, vec![self.start], Vec::new());
        while !present.is_empty() {
            while let Some(state) = present.pop() {
                if Some(state) == self.won {
                    return Some(turns);
                } else if !std::mem::replace(&mut is_done[state], true) {
                    self.edges(state).for_each(|edge| {
                        if edge.ends_turn { &mut next } else { &mut present }.push(edge.next)
                    });
                    meter.spend(EDGE_OPERATIONS * self.successors(state).len()).await;
                }
            }
            (turns, present, next) = (turns + 1, next, present);
        }
        None
    }
}

/// Which of `count` nodes can be reached from those that are `open`.
async fn flood<I: Iterator<Item = u32>>(
    count: usize,
    mut open: Vec<u32>,
    neighbours: impl Fn(u32) -> I,
    meter: &mut Meter,
) -> Vec<bool> {
    let mut reached = vec![false; count];
    open.iter().for_each(|&origin| reached[origin as usize] = true);
    while let Some(node) = open.pop() {
        let mut edges = 0;
        let next = neighbours(node).inspect(|_| edges += 1);
        open.extend(next.filter(|&next| !std::mem::replace(&mut reached[next as usize], true)));
        meter.spend(EDGE_OPERATIONS * edges).await;
    }
    reached
}
