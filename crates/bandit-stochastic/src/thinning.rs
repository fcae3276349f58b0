//! Finds the arm with the highest random draw, without drawing for most arms.
//!
//! Thompson sampling draws once from each of `K` posteriors and keeps only the highest draw. This
//! picks a winner with exactly that distribution, from about `ln K` draws. It knows no particular
//! distribution: a policy supplies each arm's [`Posterior`].
//!
//! # The idea
//!
//! Fix a **threshold** that the highest draw nearly always exceeds. Draws below it then rarely
//! matter, and arms are of two kinds.
//!
//! - A **direct** arm has a fair probability of exceeding the threshold. It is drawn at every step.
//! - A **thinned** arm seldom exceeds it. Above the threshold its density lies under an **envelope**:
//!   a curve that is easy to sample from, and whose area `M` is below ½.
//!
//! ```text
//!                  .-.   threshold
//!   density of    /   \     |
//!   a thinned    /     \    |*      * the envelope, of area M
//!   arm         /       `-. | *
//!              /           `|. `*._
//!       ____.-'             | `-.__`*-.___
//! ```
//!
//! A thinned arm is **visited** with probability `M`. A visit proposes a value from the envelope, and
//! accepts it with probability density / envelope. So each value above the threshold comes up with
//! exactly the arm's own density. No visit, or a rejection, means that the arm's draw was below the
//! threshold, and its value is not needed.
//!
//! Tossing a coin for each thinned arm would still take `K` steps. So give each the **rate**
//! `−ln(1 − M)`, lay the rates end to end in a sum tree, and walk along them in steps of Exp(1) length.
//! The stops are a Poisson process, so an arm's stretch holds at least one with probability `M`,
//! independently of the others. Arms that are stepped over cost nothing.
//!
//! # One step
//!
//! 1. Draw each direct arm.
//! 2. Walk along the rates, and draw a proposal for each arm in which the walk stops. Test them from the
//!    highest down, until one is accepted or they cannot beat the direct arms.
//! 3. If the highest value so far is above the threshold, its arm wins.
//! 4. Otherwise every thinned arm's draw is below the threshold, and now their values matter. Draw
//!    each again and again until it is below, and take the highest of all. This is the one case that
//!    costs `K` draws, and the threshold is set to make it rare.
//!
//! For example, let A be direct, and let B, C and D have the rates 0.3, 0.1 and 0.05. A first step of
//! 0.35 passes B's stretch and stops in C's, so C is visited. A second of 0.8 leaves the total of 0.45
//! behind, and ends the walk. If A drew above the threshold and C's proposal was rejected, A wins,
//! and B and D were never looked at.
//!
//! The threshold is set before the step, from the past alone. So any threshold gives the exact
//! distribution, and [`tuning`] only looks for a fast one.

mod tuning;

use std::hint::select_unpredictable;

use bandit_core::support::SumTree;
use bandit_core::support::numeric::quick_ln_1p;
use rand::{Rng, RngExt};
use rand_distr::{Distribution, Exp1};

pub(crate) use tuning::{NormalApproximation, Tuning};

/// How many stops of the walk are looked up together.
const STOPS: usize = 12;

/// Stands in for the excess of a proposal, and is below all of them.
const NO_PROPOSAL: f64 = -1.0;

/// The distribution of one arm's draw.
///
/// Two scales are in use. The threshold is tuned on the *tuning scale*, on which the distribution is
/// roughly normal: for a Beta, the log-odds. Draws are compared by their *score*, any increasing
/// function of that scale which is cheaper to draw: for a Beta, the odds.
pub(crate) trait Posterior: Copy {
    /// A threshold, with the values derived from it that every arm needs.
    type Threshold: Copy + std::fmt::Debug;
    /// The constants for drawing directly, worked out once for many draws.
    type Sampler: Copy + std::fmt::Debug;

    /// On the tuning scale, thresholds lie within this distance of 0.
    const THRESHOLD_LIMIT: f64;

    /// The threshold at this value of the tuning scale, and its score.
    fn threshold(value: f64) -> (Self::Threshold, f64);

    /// The middle of the distribution, on the tuning scale.
    fn centre(self) -> f64;

    /// Roughly where the threshold lies in the distribution. Only speed depends on it.
    fn normal_approximation(self, threshold: &Self::Threshold) -> NormalApproximation;

    /// The area under the envelope, or `None` if the arm should be drawn directly.
    fn envelope_mass(self, threshold: &Self::Threshold) -> Option<f64>;

    /// Turns an Exp(1) number into a value from the envelope. That *proposal* is given as its excess
    /// over the threshold, on the tuning scale.
    fn propose(self, threshold: &Self::Threshold, exponential: f64) -> f64;

    /// The score of the value that lies `excess` above the threshold.
    fn score(threshold: &Self::Threshold, excess: f64) -> f64;

    /// Whether a proposal is accepted, which has the probability density / envelope.
    fn accepts<R: Rng + ?Sized>(
        self,
        threshold: &Self::Threshold,
        excess: f64,
        rng: &mut R,
    ) -> bool;

    fn sampler(self) -> Self::Sampler;

    /// The score of one direct draw.
    ///
    /// `exponential` is an unused Exp(1) number, which a rejection sampler may use in place of a new
    /// random number. It must leave there an Exp(1) number that is independent of the score. After
    /// a test `E > c` has passed, `E − c` is such a number, whatever `c` was.
    fn draw<R: Rng + ?Sized>(sampler: &Self::Sampler, exponential: &mut f64, rng: &mut R) -> f64;
}

/// Finds the arm with the highest draw. It knows arms by their positions, and its methods take
/// `posteriors`, a function from a position to that arm's posterior.
///
/// Every field but `last_direct`, which affects no choice, follows from the posteriors and the
/// [`Tuning`]. So a saved run continues exactly.
#[derive(Clone, Debug)]
pub(crate) struct Thinning<P: Posterior> {
    tuning: Tuning,
    arms: usize,
    threshold: P::Threshold,
    threshold_score: f64,
    /// The direct arms, in increasing order of position.
    direct: Vec<(usize, P::Sampler)>,
    /// The entry of `direct` that had the highest draw last time. Its reward is likely to come next.
    last_direct: usize,
    /// Each thinned arm's rate, and 0 for the direct arms.
    rates: SumTree,
}

impl<P: Posterior> Thinning<P> {
    /// A sampler that continues from `tuning`. The default one tunes itself at the first draw.
    pub(crate) fn new(arms: usize, posteriors: impl Fn(usize) -> P, tuning: Tuning) -> Self {
        let (threshold, threshold_score) = P::threshold(0.0);
        let mut thinning = Self {
            tuning: tuning.within(P::THRESHOLD_LIMIT),
            arms,
            threshold,
            threshold_score,
            direct: Vec::with_capacity(arms),
            last_direct: 0,
            rates: SumTree::new(arms),
        };
        thinning.all_changed(posteriors);
        thinning
    }

    /// What to save beside the posteriors.
    #[cfg(feature = "serde")]
    pub(crate) fn tuning(&self) -> Tuning {
        self.tuning
    }

    /// Notes that any posterior may have changed, and that there are now this many arms. The
    /// work is put off until the next draw, which finds a new threshold.
    pub(crate) fn reset(&mut self, arms: usize) {
        (self.tuning, self.arms) = (Tuning::default(), arms);
    }

    /// Notes the new posterior of the arm at `position`.
    #[inline(always)]
    pub(crate) fn arm_changed(&mut self, position: usize, posterior: P) {
        if self.tuning.threshold().is_none() {
            return;
        }
        let rate = visit_rate(posterior, &self.threshold);
        match self.direct.get_mut(self.last_direct) {
            Some((direct, sampler)) if *direct == position && rate.is_none() => {
                *sampler = posterior.sampler();
            }
            _ => self.reclassify(position, posterior, rate),
        }
    }

    /// Notes that every posterior has changed, and keeps the threshold.
    pub(crate) fn all_changed(&mut self, posteriors: impl Fn(usize) -> P) {
        if let Some(value) = self.tuning.threshold() {
            self.set_threshold(&posteriors, value);
        }
    }

    /// Notes that every posterior has changed, but that their envelopes still hold.
    #[inline]
    pub(crate) fn renew_samplers(&mut self, posteriors: impl Fn(usize) -> P) {
        for (position, sampler) in &mut self.direct {
            *sampler = posteriors(*position).sampler();
        }
    }

    /// Makes an arm thinned, at this `rate`, or direct if there is none.
    #[inline(never)]
    fn reclassify(&mut self, position: usize, posterior: P, rate: Option<f64>) {
        match (self.direct.binary_search_by_key(&position, |&(direct, _)| direct), rate) {
            (Ok(entry), None) => return self.direct[entry].1 = posterior.sampler(),
            (Ok(entry), Some(_)) => drop(self.direct.remove(entry)),
            (Err(entry), None) => self.direct.insert(entry, (position, posterior.sampler())),
            (Err(_), Some(_)) => {}
        }
        self.rates.set(position, rate.unwrap_or(0.0));
    }

    /// Moves the threshold, and sorts every arm into direct or thinned again.
    fn set_threshold(&mut self, posteriors: &impl Fn(usize) -> P, value: f64) {
        (self.threshold, self.threshold_score) = P::threshold(value);
        if self.rates.weights().len() != self.arms {
            self.rates = SumTree::new(self.arms);
        }
        self.direct.clear();
        self.rates.fill(|position| {
            visit_rate(posteriors(position), &self.threshold).unwrap_or_else(|| {
                self.direct.push((position, posteriors(position).sampler()));
                0.0
            })
        });
    }

    /// The position of the highest of one draw from each posterior.
    #[inline(always)]
    pub(crate) fn winner<R: Rng + ?Sized>(
        &mut self,
        posteriors: impl Fn(usize) -> P,
        rng: &mut R,
    ) -> usize {
        if self.tuning.review_is_due() {
            self.review(&posteriors);
        }

        let mut exponential = Exp1.sample(rng);
        let mut highest = self.draw_direct(&mut exponential, rng);
        let mut winner = self.direct.get(self.last_direct).map_or(0, |&(position, _)| position);

        // The number that the direct draws left over is the first step of the walk.
        let (mut walked, mut last) = (exponential, usize::MAX);
        while walked < self.rates.total() {
            let (mut stops, mut count) = ([0.0; STOPS], 0);
            while walked < self.rates.total() && count < STOPS {
                (stops[count], count) = (walked, count + 1);
                walked += rng.sample::<f64, _>(Exp1);
            }
            let mut positions = [0; STOPS];
            self.rates.find_each(&mut stops[..count], &mut positions);
            let mut excesses = [NO_PROPOSAL; STOPS];
            for (excess, &position) in excesses.iter_mut().zip(&positions[..count]) {
                let proposal = posteriors(position).propose(&self.threshold, rng.sample(Exp1));
                // A second stop in the same arm is no second visit.
                *excess = select_unpredictable(position == last, NO_PROPOSAL, proposal);
                last = position;
            }
            // Only the highest accepted proposal matters, so they are tested from the top down.
            while let Some((stop, excess)) = take_highest(&mut excesses[..count])
                && let score = P::score(&self.threshold, excess)
                && score > highest
            {
                if posteriors(positions[stop]).accepts(&self.threshold, excess, rng) {
                    (winner, highest) = (positions[stop], score);
                    break;
                }
            }
        }

        if highest > self.threshold_score {
            winner
        } else {
            self.winner_below_threshold(&posteriors, winner, highest, rng)
        }
    }

    /// Draws each direct arm, sets `last_direct` to the entry of the highest, and returns its score.
    #[inline(always)]
    fn draw_direct<R: Rng + ?Sized>(&mut self, exponential: &mut f64, rng: &mut R) -> f64 {
        let (mut leader, mut highest, mut previous_bits) = (0, f64::NEG_INFINITY, u64::MAX);
        for (entry, (_, sampler)) in self.direct.iter().enumerate() {
            let score = P::draw(sampler, exponential, rng);
            previous_bits =
                select_unpredictable(entry == self.last_direct, score.to_bits(), previous_bits);
            leader = select_unpredictable(score > highest, entry, leader);
            highest = if score > highest { score } else { highest };
        }
        // `previous_bits` is this step's score of the last leader. If it is the highest, that arm stays.
        // This is `self.last_direct = leader`, written as a branch. The same arm usually wins again,
        // so the processor can guess that and start the next step without waiting for the draws.
        if previous_bits != highest.to_bits() {
            crate::unlikely();
            self.last_direct = leader;
        }
        highest
    }

    /// Step 4: draws every thinned arm given that it is below the threshold. `winner` and `highest`
    /// are those of the direct arms.
    #[cold]
    fn winner_below_threshold<R: Rng + ?Sized>(
        &self,
        posteriors: &impl Fn(usize) -> P,
        mut winner: usize,
        mut highest: f64,
        rng: &mut R,
    ) -> usize {
        let mut direct = self.direct.iter().map(|&(position, _)| position).peekable();
        let mut exponential = rng.sample(Exp1);
        for position in (0..self.arms).filter(|position| direct.next_if_eq(position).is_none()) {
            let sampler = posteriors(position).sampler();
            let score = loop {
                let score = P::draw(&sampler, &mut exponential, rng);
                if score <= self.threshold_score {
                    break score;
                }
            };
            if score > highest {
                (winner, highest) = (position, score);
            }
        }
        winner
    }
}

/// Removes the highest proposal, and returns it with its place.
#[inline(always)]
fn take_highest(excesses: &mut [f64]) -> Option<(usize, f64)> {
    let (mut place, mut highest) = (0, NO_PROPOSAL);
    for (other, &excess) in excesses.iter().enumerate() {
        place = select_unpredictable(excess > highest, other, place);
        highest = if excess > highest { excess } else { highest };
    }
    excesses[place] = NO_PROPOSAL;
    (highest >= 0.0).then_some((place, highest))
}

/// An arm's rate, or `None` if it is to be drawn directly.
#[inline(always)]
fn visit_rate<P: Posterior>(posterior: P, threshold: &P::Threshold) -> Option<f64> {
    posterior.envelope_mass(threshold).filter(|&mass| mass < 0.5).map(|mass| -quick_ln_1p(-mass))
}
