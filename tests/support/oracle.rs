//! The game played naively, sharing no code with the crate.

use std::collections::VecDeque;

use ladders::{Overshoot, Rules};

#[derive(Clone, Debug)]
pub struct Game {
    /// Where each square leads, which for a plain one is itself. Index 0 is off the board.
    pub leads_to: Vec<u32>,
    pub rules: Rules,
}

impl Game {
    pub fn from_cells(cells: &[i32], columns: usize) -> Self {
        let mut leads_to = vec![0];
        for (from_bottom, row) in cells.chunks(columns).rev().enumerate() {
            for step in 0..columns {
                let cell = row[if from_bottom % 2 == 0 { step } else { columns - 1 - step }];
                leads_to.push(if cell == -1 { leads_to.len() as u32 } else { cell as u32 });
            }
        }
        Self { leads_to, rules: Rules::default() }
    }

    /// The inverse of [`Self::from_cells`].
    pub fn cells(&self, columns: usize) -> Vec<i32> {
        let cell = |(square, &to): (u32, &u32)| if to == square { -1 } else { to as i32 };
        let cells: Vec<_> = (0..).zip(&self.leads_to).skip(1).map(cell).collect();
        let mut rows: Vec<_> = cells.chunks(columns).map(<[i32]>::to_vec).collect();
        rows.iter_mut().skip(1).step_by(2).for_each(|row| row.reverse());
        rows.into_iter().rev().flatten().collect()
    }

    /// A share `density` of the squares, the first and last included, jump up to `reach`.
    pub fn random(rng: &mut fastrand::Rng, squares: u32, density: f64, reach: u32) -> Self {
        let lead = |square: u32| match square > 0 && rng.f64() < density {
            true => rng.u32(square.saturating_sub(reach).max(1)..=squares.min(square + reach)),
            false => square,
        };
        Self { leads_to: (0..=squares).map(lead).collect(), rules: Rules::default() }
    }

    pub fn last(&self) -> u32 {
        self.leads_to.len() as u32 - 1
    }

    pub fn start(&self) -> u32 {
        if self.rules.start_off_board { 0 } else { 1 }
    }

    pub fn jumps(&self) -> Vec<(u32, u32)> {
        (0..)
            .zip(self.leads_to.iter().copied())
            .filter(|(source, target)| source != target)
            .collect()
    }

    pub fn board(&self) -> Result<ladders::Board, ladders::BoardError> {
        ladders::Board::from_track(self.last(), self.jumps(), self.rules)
    }

    pub fn has_cycle(&self) -> bool {
        let follow = |square, _| self.leads_to[square as usize];
        (1..=self.last())
            .map(|square| (0..self.last()).fold(square, follow))
            .any(|end| follow(end, 0) != end)
    }

    /// `(landed on, ended on)`.
    pub fn play(&self, at: u32, roll: u32) -> (u32, u32) {
        let landed = match self.rules.overshoot {
            _ if at + roll <= self.last() => at + roll,
            Overshoot::Win => self.last(),
            Overshoot::Bounce => self.last() - (at + roll - self.last()),
            _ => return (at, at),
        };
        let mut ended = self.leads_to[landed as usize];
        while self.rules.chain_jumps && self.leads_to[ended as usize] != ended {
            ended = self.leads_to[ended as usize];
        }
        (landed, ended)
    }

    /// Where each roll from `at` ends.
    pub fn outcomes(&self, at: u32) -> impl Iterator<Item = u32> {
        (1..=self.rules.die_sides).map(move |roll| self.play(at, roll).1)
    }

    /// The fewest moves from `origin` to each position.
    pub fn distances_from(&self, origin: u32) -> Vec<Option<u32>> {
        flood(self.leads_to.len(), origin, |at| {
            self.outcomes(at).filter(|_| at != self.last()).collect()
        })
    }

    /// The fewest moves that win from each position.
    pub fn distances_to_win(&self) -> Vec<Option<u32>> {
        let mut predecessors = vec![Vec::new(); self.leads_to.len()];
        for at in 0..self.last() {
            self.outcomes(at).for_each(|next| predecessors[next as usize].push(at));
        }
        flood(self.leads_to.len(), self.last(), |at| predecessors[at as usize].clone())
    }

    pub fn fewest_moves(&self) -> Option<u32> {
        self.distances_from(self.start())[self.last() as usize]
    }

    /// As the wire gives it.
    pub fn moves(&self) -> i32 {
        self.fewest_moves().map_or(-1, |moves| moves as i32)
    }

    /// `(roll, landed on, ended on)`, always taking the highest roll that gets closer.
    pub fn route(&self) -> Option<Vec<(u32, u32, u32)>> {
        let to_win = self.distances_to_win();
        let mut at = self.start();
        let route = (0..to_win[at as usize]?).rev().map(|left| {
            let roll = (1..=self.rules.die_sides)
                .rfind(|&roll| to_win[self.play(at, roll).1 as usize] == Some(left))
                .unwrap();
            let (landed, ended) = self.play(at, roll);
            at = ended;
            (roll, landed, ended)
        });
        Some(route.collect())
    }
}

fn flood(count: usize, origin: u32, neighbours: impl Fn(u32) -> Vec<u32>) -> Vec<Option<u32>> {
    let mut distances = vec![None; count];
    distances[origin as usize] = Some(0);
    let mut queue = VecDeque::from([(origin, 0)]);
    while let Some((at, distance)) = queue.pop_front() {
        for next in neighbours(at) {
            if distances[next as usize].is_none() {
                distances[next as usize] = Some(distance + 1);
                queue.push_back((next, distance + 1));
            }
        }
    }
    distances
}

/// Any mix of rules that a board of this size allows.
pub fn random_rules(rng: &mut fastrand::Rng, squares: u32) -> Rules {
    let mut rules = Rules::default();
    rules.die_sides = rng.choice([1, 2, 5, 6, 6, 6, 7, 20, 31, 32, 33, 63, 64, 65, 100]).unwrap();
    rules.start_off_board = rng.bool();
    rules.chain_jumps = rng.bool();
    rules.overshoot = rng.choice([Overshoot::Stay, Overshoot::Win, Overshoot::Bounce]).unwrap();
    if rules.overshoot == Overshoot::Bounce {
        rules.die_sides = rules.die_sides.min(squares);
    }
    rules
}
