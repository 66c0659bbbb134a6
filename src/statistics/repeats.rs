//! Throwing again, any number of times within a turn, in closed form.
//!
//! The highest throw takes each position to exactly one other, so these moves form trees that
//! drain into the last square or into cycles. Chance flows down the trees in order, and round a
//! cycle as a geometric series.

pub(super) struct Repeats {
    chance: f64,
    /// `(from, to)`, each after all that lead to its `from`.
    steps: Vec<(usize, usize)>,
    /// Each cycle comes with the mean number of laps that are begun.
    cycles: Vec<(Vec<usize>, f64)>,
}

impl Repeats {
    /// `onward` is where the highest throw leads from each index, if play goes on there. The two
    /// chances add up to 1, but either may be too small to derive from the other.
    pub(super) fn new(onward: &[Option<usize>], chance: f64, other_chance: f64) -> Self {
        let mut inflows = vec![0; onward.len()];
        onward.iter().flatten().for_each(|&to| inflows[to] += 1);
        let mut ready = Vec::from_iter((0..onward.len()).filter(|&index| inflows[index] == 0));
        let mut steps = Vec::new();
        while let Some(from) = ready.pop() {
            if let Some(to) = onward[from] {
                steps.push((from, to));
                inflows[to] -= 1;
                ready.extend(Some(to).filter(|&to| inflows[to] == 0));
            }
        }
        let mut cycles = Vec::new();
        for first in 0..onward.len() {
            let unseen = |&index: &usize| std::mem::take(&mut inflows[index]) > 0;
            let cycle: Vec<_> = std::iter::successors(Some(first), |&index| onward[index])
                .take_while(unseen)
                .collect();
            if !cycle.is_empty() {
                let leaves = -(cycle.len() as f64 * (-other_chance).ln_1p()).exp_m1();
                cycles.push((cycle, 1.0 / leaves));
            }
        }
        Self { chance, steps, cycles }
    }

    /// From the chance of starting a turn at each index, to the mean throws made from there.
    pub(super) fn apply(&self, standing: &mut [f64]) {
        for &(from, to) in &self.steps {
            standing[to] += self.chance * standing[from];
        }
        for (cycle, laps) in &self.cycles {
            let first_lap =
                cycle[1..].iter().fold(0.0, |flow, &index| (flow + standing[index]) * self.chance);
            standing[cycle[0]] = (standing[cycle[0]] + first_lap) * laps;
            for step in cycle.windows(2) {
                standing[step[1]] += self.chance * standing[step[0]];
            }
        }
    }
}
