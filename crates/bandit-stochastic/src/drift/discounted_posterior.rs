//! A discounted Beta posterior, as the thinned sampler sees it.
//!
//! Every tick changes every arm's posterior, and a new envelope for each would take a pass over the
//! arms. So each arm gets one envelope that holds at every value of the memory's
//! [unit](Memory::unit), from 1 down to the 0.97 at which the totals are rescaled.
//!
//! With stored successes `S` and failures `F` and the unit `u`, the shapes are `a = α + u S` and
//! `b = β + u F`. As for a [`BetaPosterior`], the density of the log-odds lies under an exponential
//! curve that starts at the threshold `x` with the height `h = xᵃ (1 − x)ᵇ / B(a, b)`, and falls at the
//! rate `λ = b x − a (1 − x)`. The envelope takes the greatest `h` and the least `λ` of any unit:
//!
//! - `λ` is linear in `u`, so it is least at one end of the range.
//! - `ln h` is concave in `u`, so it lies under its tangent at the least unit. With `a`, `b` and `λ` taken
//!   there, and `ψ` the digamma function, the tangent's slope is
//!   `S (ln x − ψ(a) + ψ(a + b)) + F (ln(1 − x) − ψ(b) + ψ(a + b))`. Since `ln y − 1/y < ψ(y) < ln y` and
//!   `ln y ≤ y − 1` for every `y > 0`, that is at most `S (1 + λ) / a + F (1 − λ) / b`.

use cdflib::special::internal::beta_rcomp;
use rand::{Rng, RngExt};

use super::discount::Discount;
use super::memory::{Memory, StoredTotals};
use super::thompson_engine::{BetaMemory, shapes};
use crate::posterior::Beta;
use crate::thinning::{NormalApproximation, Posterior};
use crate::thompson::{BetaPosterior, Threshold};

/// A discount that rescales once the unit is below 0.97. A wider range would loosen the envelopes, and
/// a narrower one would need more passes over the arms.
pub(super) type OftenRescaled = Discount<97>;

/// With a smaller `γ` the unit reaches 0.97 within six ticks. An envelope costs about as much as six
/// draws, so every arm is then drawn directly.
const LEAST_GAMMA: f64 = 0.995;

impl BetaMemory for OftenRescaled {
    type Arm = DiscountedPosterior;

    #[inline(always)]
    fn posterior(&self, prior: Beta, position: usize) -> DiscountedPosterior {
        let (totals, may_thin) = (self.stored()[position], self.gamma() >= LEAST_GAMMA);
        DiscountedPosterior { prior, totals, unit: self.unit(), may_thin }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct DiscountedPosterior {
    prior: Beta,
    totals: StoredTotals,
    unit: f64,
    /// Whether `γ` is at least [`LEAST_GAMMA`].
    may_thin: bool,
}

impl DiscountedPosterior {
    /// The posterior at this unit.
    #[inline(always)]
    fn at(self, unit: f64) -> BetaPosterior {
        shapes(self.prior, self.totals, unit)
    }

    /// The least `λ`.
    #[inline(always)]
    fn decay(self, at: &Threshold) -> f64 {
        self.at(OftenRescaled::LEAST_UNIT).decay(at).min(self.at(1.0).decay(at))
    }

    /// At least the greatest `h`.
    #[inline(always)]
    fn height(self, at: &Threshold) -> f64 {
        let (BetaPosterior { a, b }, StoredTotals { weight, sum }) =
            (self.at(OftenRescaled::LEAST_UNIT), self.totals);
        let decay = BetaPosterior { a, b }.decay(at);
        let slope = sum * (1.0 + decay) / a + (weight - sum) * (1.0 - decay) / b;
        // With a `rise` of 100 or more the product could be 0 × ∞, so the arm is drawn directly.
        match slope.max(0.0) * (1.0 - OftenRescaled::LEAST_UNIT) {
            rise @ ..100.0 => beta_rcomp(a, b, at.x, at.rest) * rise.exp(),
            _ => f64::INFINITY,
        }
    }
}

impl Posterior for DiscountedPosterior {
    type Threshold = Threshold;
    type Sampler = <BetaPosterior as Posterior>::Sampler;

    const THRESHOLD_LIMIT: f64 = BetaPosterior::THRESHOLD_LIMIT;

    #[inline(always)]
    fn threshold(log_odds: f64) -> (Threshold, f64) {
        BetaPosterior::threshold(log_odds)
    }

    fn centre(self) -> f64 {
        self.at(self.unit).centre()
    }

    #[inline]
    fn normal_approximation(self, at: &Threshold) -> NormalApproximation {
        self.at(self.unit).normal_approximation(at)
    }

    #[inline(always)]
    fn envelope_mass(self, at: &Threshold) -> Option<f64> {
        let (BetaPosterior { a, b }, decay) = (self.at(1.0), self.decay(at));
        // `λ / √curvature` must be above √2, with the least `λ` and the greatest curvature.
        // With `λ` above 0.1, no proposal goes so far that `1 − x` underflows.
        let thinned =
            self.may_thin && decay > 0.1 && decay * decay > 2.0 * (a + b) * at.x * at.rest;
        thinned.then(|| self.height(at) / decay)
    }

    #[inline(always)]
    fn propose(self, at: &Threshold, exponential: f64) -> f64 {
        exponential / self.decay(at)
    }

    #[inline(always)]
    fn score(at: &Threshold, excess: f64) -> f64 {
        BetaPosterior::score(at, excess)
    }

    #[inline(always)]
    fn accepts<R: Rng + ?Sized>(self, at: &Threshold, excess: f64, rng: &mut R) -> bool {
        let ((point, _), BetaPosterior { a, b }) =
            (Self::threshold(at.log_odds + excess), self.at(self.unit));
        let envelope = self.height(at) * (-self.decay(at) * excess).exp();
        rng.random::<f64>() * envelope < beta_rcomp(a, b, point.x, point.rest)
    }

    #[inline(always)]
    fn sampler(self) -> Self::Sampler {
        self.at(self.unit).sampler()
    }

    #[inline(always)]
    fn draw<R: Rng + ?Sized>(sampler: &Self::Sampler, exponential: &mut f64, rng: &mut R) -> f64 {
        BetaPosterior::draw(sampler, exponential, rng)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(5000))]

        #[test]
        fn the_envelope_covers_the_density_at_every_unit(
            powers in [-2.0..3.0f64, -2.0..3.0, -3.0..5.0],
            mean in prop_oneof![Just(0.0), Just(1.0), 0.0..1.0],
            unit in prop_oneof![Just(1.0), OftenRescaled::LEAST_UNIT..1.0],
            above in prop_oneof![0.0..0.3f64, 0.0..3.0],
            excess in prop_oneof![Just(0.0), 0.0..2.0],
        ) {
            let [alpha, beta, weight] = powers.map(|power| 10f64.powf(power));
            let (prior, totals) = (Beta::new(alpha, beta)?, StoredTotals { weight, sum: mean * weight });
            let posterior = DiscountedPosterior { prior, totals, unit, may_thin: true };
            let value = posterior.centre() + above * above;
            let ((at, _), (point, _)) = (DiscountedPosterior::threshold(value), DiscountedPosterior::threshold(value + excess));
            if let Some(mass) = posterior.envelope_mass(&at) {
                let (BetaPosterior { a, b }, decay) = (posterior.at(unit), posterior.decay(&at));
                let envelope = mass * decay * (-decay * excess).exp();
                let density = beta_rcomp(a, b, point.x, point.rest);
                prop_assert!(mass >= 0.5 || density <= envelope * (1.0 + 1e-9) + 1e-250);
            }
        }
    }
}
