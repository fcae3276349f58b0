//! A Beta posterior as the thinned sampler sees it.
//!
//! In log-odds `y`, with `x = 1 / (1 + exp(−y))`, the density is `xᵃ (1 − x)ᵇ / B(a, b)`. Its
//! logarithm is concave for all shapes, so its tangent at the threshold is an exponential envelope.
//! The tangent falls at the rate `λ = (a + b) x − a`.
//!
//! By Stirling's formula, the density at the threshold is
//!
//! ```text
//! (1 + λ/a)ᵃ (1 − λ/b)ᵇ √(a b / (2π (a + b))) exp(−δ),    where 0 < δ < (1/a + 1/b) / 12.
//! ```
//!
//! The remainder `δ` is costly, so the envelope leaves it out, and is that much higher. With a shape
//! below 1 that would be far too high, and `δ` stays in.

use std::f64::consts::TAU;

use bandit_core::Error;
use bandit_core::support::check;
use bandit_core::support::numeric::quick_ln_1p;
use cdflib::special::internal::dbetrm;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::gamma_ratio::{GammaRatio, odds_score};
use crate::kl::unchecked::side;
use crate::posterior::Beta;
use crate::thinning::{NormalApproximation, Posterior};

/// Beta(`a`, `b`), on the scale of log-odds. Scores are odds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BetaPosterior {
    pub(crate) a: f64,
    pub(crate) b: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Threshold {
    pub(crate) log_odds: f64,
    pub(crate) x: f64,
    /// `1 − x`, which keeps its digits near `x = 1`.
    pub(crate) rest: f64,
}

impl BetaPosterior {
    /// An arm is drawn directly if `λ / √curvature` at the threshold is below this. For a normal, that is
    /// the number of standard deviations by which the threshold lies above the mean.
    const DIRECT_WITHIN: f64 = 1.15;

    pub(crate) fn check_prior(prior: Beta) -> Result<(), Error> {
        let largest = prior.alpha().max(prior.beta());
        let holds = largest <= check::MAX_PULLS as f64;
        check::that(holds, "a prior's shape", "at most 2⁵³", largest).map(drop)
    }

    /// The posterior after these counts.
    #[inline(always)]
    pub(crate) fn after(prior: Beta, successes: f64, failures: f64) -> Self {
        Self { a: prior.alpha() + successes, b: prior.beta() + failures }
    }

    /// The same distribution, as users see it.
    pub(crate) fn beta(self) -> Beta {
        Beta::new(self.a, self.b)
            .expect("priors and counts are limited so that shapes stay in range")
    }

    /// The rate `λ` at which the envelope falls.
    #[inline(always)]
    pub(crate) fn decay(self, at: &Threshold) -> f64 {
        self.b * at.x - self.a * at.rest
    }

    /// Whether the log-density at `excess` above the threshold is within `allowance` of the tangent.
    /// With an Exp(1) allowance, that has the probability density / envelope.
    #[inline(always)]
    fn is_near_tangent(self, at: &Threshold, excess: f64, allowance: f64) -> bool {
        let (allowance, Threshold { x, rest, .. }) = (allowance / (self.a + self.b), *at);
        // Divided by `a + b`, the gap below the tangent is at least `parabola × (1 − excess/2)`, and for
        // `excess < 2` at most `parabola / (1 − excess/2)`. That settles most cases with no logarithm.
        let (parabola, least_factor) = (0.5 * x * rest * excess * excess, 1.0 - excess / 2.0);
        if parabola < allowance * least_factor {
            true
        } else if parabola * least_factor > allowance {
            false
        } else if excess < 30.0 {
            (x * excess.exp_m1()).ln_1p() - x * excess < allowance
        } else {
            (x + rest * (-excess).exp()).ln() + rest * excess < allowance
        }
    }
}

impl Posterior for BetaPosterior {
    type Threshold = Threshold;
    type Sampler = GammaRatio;

    const THRESHOLD_LIMIT: f64 = 45.0;

    fn threshold(log_odds: f64) -> (Threshold, f64) {
        let odds = odds_score(log_odds);
        (Threshold { log_odds, x: odds / (1.0 + odds), rest: 1.0 / (1.0 + odds) }, odds)
    }

    fn centre(self) -> f64 {
        (self.a / self.b).ln()
    }

    /// It takes the curvature at the `x` two thirds of the way from the mean to the threshold. Then
    /// `distance² / 2` is close to the fall in log-density from the mode to the threshold.
    #[inline]
    fn normal_approximation(self, at: &Threshold) -> NormalApproximation {
        let total = self.a + self.b;
        let spread = (self.a + 2.0 * total * at.x) * (self.b + 2.0 * total * at.rest);
        let inverse_deviation = (spread / (9.0 * total)).sqrt();
        NormalApproximation { distance: self.decay(at) / inverse_deviation, inverse_deviation }
    }

    #[inline(always)]
    fn envelope_mass(self, at: &Threshold) -> Option<f64> {
        let (decay, curvature) = (self.decay(at), (self.a + self.b) * at.x * at.rest);
        let thinned = decay * decay.abs() > Self::DIRECT_WITHIN * Self::DIRECT_WITHIN * curvature;
        thinned.then(|| {
            let (Self { a, b }, total) = (self, self.a + self.b);
            let fall = side(b, total * at.rest, -decay) - a * quick_ln_1p(decay / a);
            let remainder = if a.min(b) < 1.0 { dbetrm(a, b) } else { 0.0 };
            (-fall - remainder).exp() * ((a * b / (TAU * total)).sqrt() / decay)
        })
    }

    #[inline(always)]
    fn propose(self, at: &Threshold, exponential: f64) -> f64 {
        exponential / self.decay(at)
    }

    #[inline(always)]
    fn score(at: &Threshold, excess: f64) -> f64 {
        odds_score(at.log_odds + excess)
    }

    #[inline(always)]
    fn accepts<R: Rng + ?Sized>(self, at: &Threshold, excess: f64, rng: &mut R) -> bool {
        // An envelope without δ is exp(δ) too high, so an Exp(1) number must first exceed δ. The upper bound
        // on δ usually settles that.
        let (Self { a, b }, exponential) = (self, rng.sample::<f64, _>(Exp1));
        (12.0 * a * b * exponential > a + b || a.min(b) < 1.0 || exponential > dbetrm(a, b))
            && self.is_near_tangent(at, excess, rng.sample(Exp1))
    }

    #[inline(always)]
    fn sampler(self) -> GammaRatio {
        GammaRatio::new([self.a, self.b])
    }

    #[inline(always)]
    fn draw<R: Rng + ?Sized>(sampler: &GammaRatio, exponential: &mut f64, rng: &mut R) -> f64 {
        sampler.draw(exponential, rng)
    }
}

#[cfg(test)]
#[test]
fn every_shortcut_agrees_with_the_distance_from_the_tangent() {
    let mut rng = bandit_core::seeded(1);
    for _ in 0..100_000 {
        let mut size = |low: f64, high: f64| 10f64.powf(rng.random_range(low..high));
        let (posterior, excess) =
            (BetaPosterior { a: size(-2.0, 3.0), b: size(-2.0, 3.0) }, size(-2.0, 2.5));
        let (at, _) = BetaPosterior::threshold(size(-15.0, 3.0).ln());
        let distance =
            (posterior.a + posterior.b) * ((at.x * excess.exp_m1()).ln_1p() - at.x * excess);
        let is_near = |share: f64| posterior.is_near_tangent(&at, excess, share * distance);
        assert!(is_near(1.001) && !is_near(0.999), "{posterior:?} {at:?} {excess}");
    }
}
