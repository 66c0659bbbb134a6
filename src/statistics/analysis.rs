//! How one board plays in detail, with any dice and any number of players.

use super::{Chain, Dice, Landings, Means, Meter, Statistics, elimination, tabulation::tabulate};
use crate::game::{Board, Fault, Overshoot, Rules};
use crate::vector::Backend;

pub(crate) const MAX_PLAYERS: u32 = 100;
const MAX_SQUARES: u64 = 10_000;
/// This bounds the chain's memory.
const MAX_SQUARES_TOTALS: u64 = 2_500_000;
/// The board is solved again without each jump, and each solve sweeps it once for each snake.
const MAX_SQUARES_JUMPS_JUMPS: u64 = 250_000_000;
/// At 8 bytes each, this keeps the whole answer under 4 MiB.
const MAX_LISTED_TURNS: usize = 400_000;
/// The share of the winning games that may go unlisted.
const UNLISTED: f64 = 1e-9;

/// A board as people play it, checked and within the limits.
pub(crate) struct CheckedGame {
    board: Board,
    /// The jumps as they were given, before any chain was shortened.
    links: Vec<(u32, u32)>,
    dice: Dice,
    players: u32,
}

/// The fields mean what those of the schema's `Analysis` do.
#[derive(Default)]
pub(crate) struct Analysis {
    pub(crate) fewest_turns: Option<u32>,
    pub(crate) statistics: Statistics,
    pub(crate) traps: Vec<u32>,
    pub(crate) finish_on_turn: Vec<f64>,
    pub(crate) turns_left: Vec<f64>,
    pub(crate) visits: Vec<f64>,
    pub(crate) jumps: Vec<JumpEffect>,
    pub(crate) race: Option<Race>,
}

pub(crate) struct JumpEffect {
    pub(crate) jump: (u32, u32),
    pub(crate) mean_uses: f64,
    pub(crate) mean_turns_without: f64,
}

pub(crate) struct Race {
    pub(crate) mean_rounds: f64,
    pub(crate) mean_turns: f64,
    pub(crate) win_probabilities: Vec<f64>,
}

impl CheckedGame {
    /// `links` is the board without its `rules`.
    pub(crate) fn new(
        links: &Board,
        rules: Rules,
        dice: Dice,
        players: u32,
    ) -> Result<Self, Fault> {
        let (squares, reach) = (links.squares(), dice.reach);
        if !(1..=MAX_PLAYERS).contains(&players) {
            return Err(Fault::BadGame(format!(
                "a game cannot have {players} players; use 1 to {MAX_PLAYERS}"
            )));
        } else if rules.overshoot == Overshoot::Bounce && reach > squares {
            return Err(Fault::BadGame(format!(
                "a throw of {reach} could bounce a piece off a board of {squares} squares; use fewer dice, or another overshoot rule"
            )));
        }
        let size = u64::from(squares);
        Fault::check_limit("for an analysis, the count of squares", size, MAX_SQUARES)?;
        Fault::check_limit(
            "for an analysis, squares times the dice's totals",
            size * u64::from(dice.totals()),
            MAX_SQUARES_TOTALS,
        )?;
        let links = Vec::from_iter(links.jumps());
        Ok(Self { board: Board::from_jumps(squares, &links, rules)?, links, dice, players })
    }

    /// A limit that only [`Self::analyze`] has.
    pub(crate) fn check_jumps(&self) -> Result<(), Fault> {
        let work = u64::from(self.board.squares()) * (self.links.len() as u64).pow(2);
        Fault::check_limit(
            "for an analysis, squares times jumps times jumps",
            work,
            MAX_SQUARES_JUMPS_JUMPS,
        )
    }

    /// Roughly the most memory that [`Self::analyze`] holds.
    #[cfg(feature = "service")]
    pub(crate) fn working_bytes(&self) -> usize {
        let (squares, jumps) = (self.board.squares(), self.links.len());
        2 * super::working_bytes(squares, jumps, self.dice.totals()) + 32 * jumps * squares as usize
    }

    /// It pauses about every millisecond.
    pub(crate) async fn analyze(&self, backend: Backend) -> Result<Analysis, Fault> {
        let (Self { board, dice, .. }, meter) = (self, &mut Meter::default());
        let chain = Chain::new(board, dice, meter).await;
        let mut landings = Landings::default();
        let means = Means::begin(board, dice, &mut landings, backend);
        let (exact, traps) = means.finish(board, dice, meter).await;
        let turns_left =
            match matches!(means, Means::Found(_)).then(|| landings.means(board)).flatten() {
                Some(turns_left) => turns_left,
                None => self.turns_left(meter).await,
            };
        let (mut finish_on_turn, mut unlisted) = (Vec::new(), exact.finish_probability);
        let is_listed = |unlisted| unlisted <= UNLISTED * exact.finish_probability;
        let list = |chance| {
            let has_room = |listed: &[f64]| listed.len() < MAX_LISTED_TURNS;
            if finish_on_turn.is_empty() || (!is_listed(unlisted) && has_room(&finish_on_turn)) {
                finish_on_turn.push(chance);
                unlisted -= chance;
            }
            !is_listed(unlisted) && has_room(&finish_on_turn)
        };
        let mut analysis = Analysis {
            statistics: tabulate(board, dice, Some(exact), list, meter).await,
            fewest_turns: chain.fewest_turns(meter).await,
            turns_left,
            ..Analysis::default()
        };
        if traps.is_empty() {
            let [uses, visits] = arrivals_by_position(&chain, board, meter).await;
            drop(chain);
            for (index, &jump) in self.links.iter().enumerate() {
                let mean_turns_without =
                    self.mean_turns_without(index, &mut landings, backend, meter).await?;
                analysis.jumps.push(JumpEffect {
                    jump,
                    mean_uses: uses[jump.0 as usize],
                    mean_turns_without,
                });
            }
            analysis.visits = visits;
            if let Some(mean) = exact.mean_moves.filter(|_| is_listed(unlisted)) {
                analysis.race =
                    Some(race(&finish_on_turn, unlisted.max(0.0), mean, self.players, meter).await);
            }
        }
        Ok(Analysis { traps, finish_on_turn, ..analysis })
    }

    #[cfg(feature = "cli")]
    pub(crate) async fn has_traps(&self) -> bool {
        let meter = &mut Meter::default();
        Chain::new(&self.board, &self.dice, meter).await.has_traps(meter).await
    }

    /// The visits alone, or `None` if there are traps.
    #[cfg(feature = "cli")]
    pub(crate) async fn visits(&self) -> Option<Vec<f64>> {
        let meter = &mut Meter::default();
        let chain = Chain::new(&self.board, &self.dice, meter).await;
        if chain.has_traps(meter).await {
            return None;
        }
        let [_, visits] = arrivals_by_position(&chain, &self.board, meter).await;
        Some(visits)
    }

    async fn turns_left(&self, meter: &mut Meter) -> Vec<f64> {
        let chain =
            Chain::from_positions(&self.board, &self.dice, 0..=self.board.squares(), meter).await;
        let traps = (0..)
            .zip(chain.traps(meter).await)
            .filter_map(|(state, is_trap)| is_trap.then_some(state));
        let may_never_win = chain.can_reach(traps.collect(), meter).await;
        let means = elimination::mean_turns(&chain, |state| may_never_win[state], meter).await;
        let standing = chain.states().iter().enumerate().filter(|(_, state)| state.is_standing);
        standing
            .map(
                |(state, _)| {
                    if may_never_win[state] { f64::INFINITY } else { means[state].to_f64() }
                },
            )
            .collect()
    }

    async fn mean_turns_without(
        &self,
        jump: usize,
        landings: &mut Landings,
        backend: Backend,
        meter: &mut Meter,
    ) -> Result<f64, Fault> {
        let others = [&self.links[..jump], &self.links[jump + 1..]].concat();
        let board = Board::from_jumps(self.board.squares(), &others, self.board.rules())?;
        let means = Means::begin(&board, &self.dice, landings, backend);
        meter.spend(landings.work).await;
        Ok(means.finish(&board, &self.dice, meter).await.0.mean_moves.unwrap_or(f64::INFINITY))
    }
}

/// The mean throws that land on each jump, and that leave the piece on each position.
async fn arrivals_by_position(
    chain: &Chain<'_>,
    board: &Board,
    meter: &mut Meter,
) -> [Vec<f64>; 2] {
    let mut by_position = [(); 2].map(|()| vec![0.0; board.squares() as usize + 1]);
    for (state, arrivals) in chain.states().iter().zip(elimination::arrivals(chain, meter).await) {
        by_position[usize::from(state.is_standing)][state.position as usize] = arrivals.to_f64();
    }
    by_position
}

/// A seat takes a turn if those before it have not won by this round, and the rest not by the last.
async fn race(
    finish_on_turn: &[f64],
    unlisted: f64,
    mean: f64,
    players: u32,
    meter: &mut Meter,
) -> Race {
    if players == 1 {
        return Race { mean_rounds: mean, mean_turns: mean, win_probabilities: vec![1.0] };
    }
    let mut race =
        Race { mean_rounds: 0.0, mean_turns: 0.0, win_probabilities: vec![0.0; players as usize] };
    // Backwards, so that the chance of being unfinished is a sum and not a difference.
    let mut unfinished = unlisted;
    for (turn, &chance) in finish_on_turn.iter().enumerate().rev() {
        let before = unfinished + chance;
        if before > 0.0 {
            let mut takes_turn = before.powi(players as i32);
            race.mean_rounds += f64::from(turn > 0) * takes_turn;
            for wins in &mut race.win_probabilities {
                race.mean_turns += f64::from(turn > 0) * takes_turn;
                *wins += takes_turn * chance / before;
                takes_turn *= unfinished / before;
            }
        }
        unfinished = before;
        meter.spend(8 * players as usize).await;
    }
    race
}
