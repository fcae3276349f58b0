//! Where to put the threshold. This affects speed alone, and never the distribution of the winner.
//!
//! The *hazard* of a threshold is `h = −ln P(no draw exceeds it)`, a sum of one term for each arm. A
//! lower threshold has a higher hazard. A step then costs about `h` draws and visits, plus a draw for
//! all `K` arms with probability `exp(−h)`. That is least near `h = ln K`.
//!
//! Every [`STEPS_BETWEEN_REVIEWS`] steps the hazard is estimated. Moving the threshold takes a pass
//! over the arms, so one that is off target stays until the steps taken with it have cost about twice
//! as much as the last move did.
//!
//! Costs are counted in direct draws. A constant whose comment gives no derivation is empirical: check
//! a change with `cargo xtask compare thompson`. It also changes the choices that a seed gives.

use super::{Posterior, Thinning};

/// Where a threshold lies in a posterior that is taken to be normal on the tuning scale.
pub(crate) struct NormalApproximation {
    /// How many standard deviations the threshold lies above the centre.
    pub(crate) distance: f64,
    /// One over the standard deviation.
    pub(crate) inverse_deviation: f64,
}

/// The sampler's own state. It steers later draws, and is no part of what was learnt.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(tag = "method", rename_all = "kebab-case"))]
pub(crate) enum Tuning {
    Thinning {
        threshold: f64,
        steps_to_review: u32,
        /// How much more work may be done at a threshold that is off target, before it is moved.
        patience: f64,
    },
    /// No threshold yet, or the state of a method that this version does not know.
    #[default]
    #[cfg_attr(feature = "serde", serde(other))]
    Untuned,
}

/// A review looks at every direct arm, as a step does, so this keeps reviews to a few per cent.
const STEPS_BETWEEN_REVIEWS: u32 = 32;

/// A pass costs about 6 draws for each arm. Twice that much work is allowed off target before moving again.
const PATIENCE_PER_ARM: f64 = 12.0;

/// The cost of a visit: finding the arm in the sum tree, and one proposal.
const VISIT_COST: f64 = 2.0;

/// The cost of each arm when no draw exceeds the threshold: its sampler's constants, and a draw.
const FULL_DRAW_COST: f64 = 2.5;

/// An envelope's area over that of the tail under it. For a normal it is 1.43 at 1.15 standard
/// deviations, where thinning starts, 1.19 at 2 and 1.09 at 3.
const ENVELOPE_EXCESS: f64 = 1.25;

impl Tuning {
    /// Itself, unless its threshold is farther from 0 than `limit`.
    pub(super) fn within(self, limit: f64) -> Self {
        if self.threshold().is_some_and(|value| value.abs() <= limit) {
            self
        } else {
            Self::Untuned
        }
    }

    #[inline(always)]
    pub(super) fn threshold(&self) -> Option<f64> {
        match *self {
            Self::Thinning { threshold, .. } => Some(threshold),
            Self::Untuned => None,
        }
    }

    #[inline(always)]
    pub(super) fn review_is_due(&mut self) -> bool {
        let Self::Thinning { steps_to_review: steps @ 1.., .. } = self else { return true };
        *steps -= 1;
        false
    }
}

/// A direct arm's hazard, `−ln Φ(z)`, and how fast it falls as `z` grows. The parabola is the Taylor
/// series at 0, `ln 2 − √(2/π) z + z²/π`, held level from just before its minimum at 1.25.
fn direct_hazard(distance: f64) -> (f64, f64) {
    let near = distance.min(1.2);
    (0.69 - near * (0.8 - 0.32 * near), 0.8 - 0.64 * near)
}

impl<P: Posterior> Thinning<P> {
    /// The target: an empirical form of `ln K`. The last term raises it when few arms are drawn. The
    /// lower threshold then makes it rarer that no draw exceeds it, and adds few visits.
    fn target_hazard(&self) -> f64 {
        let draws = (self.direct.len() as f64 + self.rates.total()).max(1.0);
        0.85 * (self.arms as f64).ln() + 1.2 + 2.5 / draws
    }

    /// An estimate of the hazard. A thinned arm's term is about the area of its tail.
    fn hazard(&self, posteriors: &impl Fn(usize) -> P) -> f64 {
        let direct = self
            .direct
            .iter()
            .map(|&(position, _)| posteriors(position).normal_approximation(&self.threshold));
        self.rates.total() / ENVELOPE_EXCESS
            + direct.map(|at| direct_hazard(at.distance).0).sum::<f64>()
    }

    /// How fast the hazard falls as the threshold rises. A normal tail `z` deviations out shrinks at
    /// about the relative rate `z` for each deviation.
    fn hazard_fall(&self, posteriors: &impl Fn(usize) -> P) -> f64 {
        let at = |position| posteriors(position).normal_approximation(&self.threshold);
        let direct = self.direct.iter().map(|&(position, _)| at(position));
        let thinned = self.rates.weights().iter().enumerate().map(|(arm, rate)| (rate, at(arm)));
        direct.map(|at| direct_hazard(at.distance).1 * at.inverse_deviation).sum::<f64>()
            + thinned.map(|(rate, at)| rate * at.distance * at.inverse_deviation).sum::<f64>()
    }

    /// Charges the recent steps to the patience if the hazard is off target, and moves the threshold
    /// once the patience is used up.
    #[inline(never)]
    pub(super) fn review(&mut self, posteriors: &impl Fn(usize) -> P) {
        let Tuning::Thinning { threshold, mut patience, .. } = self.tuning else {
            return self.tune(posteriors, None);
        };
        let (hazard, target) = (self.hazard(posteriors), self.target_hazard());
        if hazard < target - 1.0 || hazard > 1.4 * target {
            let full_draw = FULL_DRAW_COST * self.arms as f64 * (-hazard).exp();
            let step = self.direct.len() as f64 + VISIT_COST * self.rates.total() + full_draw;
            patience -= step * f64::from(STEPS_BETWEEN_REVIEWS);
        }
        if patience > 0.0 {
            let steps_to_review = STEPS_BETWEEN_REVIEWS;
            self.tuning = Tuning::Thinning { threshold, steps_to_review, patience };
        } else {
            // From more than twenty times off target, it is quicker to start afresh.
            let is_near = (0.05..20.0).contains(&(hazard / target));
            self.tune(posteriors, is_near.then_some(threshold));
        }
    }

    /// Brings the hazard to between 8% below its target and 16% above, by Newton's method on its
    /// logarithm. It starts from the current threshold if that is `near`, and otherwise from the
    /// highest centre. Each trial takes a pass over the arms.
    #[cold]
    fn tune(&mut self, posteriors: &impl Fn(usize) -> P, near: Option<f64>) {
        const MOST_PASSES: u32 = 30;

        let mut passes = u32::from(near.is_none());
        let mut value = near.unwrap_or_else(|| {
            let centres = (0..self.arms).map(|position| posteriors(position).centre());
            let value = centres.fold(-P::THRESHOLD_LIMIT, f64::max).min(P::THRESHOLD_LIMIT);
            self.set_threshold(posteriors, value);
            value
        });
        let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
        while passes < MOST_PASSES {
            let hazard = self.hazard(posteriors);
            let miss = (hazard / self.target_hazard()).ln();
            if (-0.08..0.15).contains(&miss) {
                break;
            }
            *(if miss > 0.0 { &mut low } else { &mut high }) = value;
            let newton = value + miss * hazard / self.hazard_fall(posteriors);
            let next = if low < newton && newton < high { newton } else { 0.5 * (low + high) };
            let next = next.clamp(-P::THRESHOLD_LIMIT, P::THRESHOLD_LIMIT);
            if next == value || next.is_nan() {
                break;
            }
            value = next;
            self.set_threshold(posteriors, value);
            passes += 1;
        }
        self.tuning = Tuning::Thinning {
            threshold: value,
            steps_to_review: STEPS_BETWEEN_REVIEWS,
            patience: PATIENCE_PER_ARM * self.arms as f64 * f64::from(passes.max(1)),
        };
    }
}
