//! The posterior of a normal mean, and how the thinned sampler draws from it.
//!
//! Give a standardised value `t > 0` the *depth* `E = (ν/2) ln(1 + t²/ν)`, which is `t²/2` for a
//! normal. The depth has the density `c √(1/t² + 1/ν) exp(−E)`, where `c` is the density of `t` at 0.
//! The root falls as `t` grows, so its value at the threshold gives an exponential envelope.

use std::f64::consts::TAU;

use cdflib::special::beta_log;
use rand::{Rng, RngExt};
use rand_distr::{StandardNormal, StudentT};

use crate::thinning::{NormalApproximation, Posterior};

/// The distribution of `mean + scale × T`, where `T` is Student's t.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Student {
    /// The centre.
    pub mean: f64,
    /// The scale, which for a normal is its standard deviation.
    pub scale: f64,
    /// The degrees of freedom, `ν`. They are infinite for a normal.
    pub freedom: f64,
}

impl Student {
    /// Stands in for an arm without a posterior, and never wins.
    pub(super) const ABSENT: Self = Self { mean: -1e150, scale: 1.0, freedom: f64::INFINITY };

    /// An arm is drawn directly if the threshold is less than this many scales above its mean.
    const DIRECT_WITHIN: f64 = 1.5;

    #[inline(always)]
    fn is_normal(self) -> bool {
        self.freedom == f64::INFINITY
    }

    #[inline(always)]
    pub(super) fn depth(self, t: f64) -> f64 {
        0.5 * if self.is_normal() { t * t } else { self.freedom * (t * t / self.freedom).ln_1p() }
    }

    /// The `t²` that has this depth. At most `exp(−depth)` of the mass lies farther out.
    #[inline(always)]
    pub(super) fn square_at(self, depth: f64) -> f64 {
        let twice = 2.0 * depth;
        if self.is_normal() { twice } else { self.freedom * (twice / self.freedom).exp_m1() }
    }

    /// `ln c`.
    #[inline(always)]
    pub(super) fn ln_peak(self) -> f64 {
        if self.is_normal() {
            -0.5 * TAU.ln()
        } else {
            -beta_log(0.5 * self.freedom, 0.5) - 0.5 * self.freedom.ln()
        }
    }

    /// `1/t² + 1/ν`, given `t²`: the square of the factor by which the depth's density falls short of
    /// an exponential one.
    #[inline(always)]
    fn taper(self, square: f64) -> f64 {
        square.recip() + self.freedom.recip()
    }

    #[inline(always)]
    fn standardised(self, value: f64) -> f64 {
        (value - self.mean) / self.scale
    }
}

impl Posterior for Student {
    type Threshold = f64;
    type Sampler = (Self, Option<StudentT<f64>>);

    const THRESHOLD_LIMIT: f64 = 1e110;

    fn threshold(value: f64) -> (f64, f64) {
        (value, value)
    }

    fn centre(self) -> f64 {
        self.mean
    }

    /// The deviation is widened in the tail, so that `z` over it is about the slope of the log-density.
    #[inline]
    fn normal_approximation(self, &threshold: &f64) -> NormalApproximation {
        let distance = self.standardised(threshold).clamp(-1e6, 1e6);
        let flattening = 1.0 + distance.max(0.0).powi(2) / self.freedom;
        NormalApproximation { distance, inverse_deviation: (self.scale * flattening).recip() }
    }

    #[inline(always)]
    fn envelope_mass(self, &threshold: &f64) -> Option<f64> {
        let t = self.standardised(threshold);
        (t > Self::DIRECT_WITHIN)
            .then(|| (self.ln_peak() - self.depth(t)).exp() * self.taper(t * t).sqrt())
    }

    #[inline(always)]
    fn propose(self, &threshold: &f64, exponential: f64) -> f64 {
        let t = self.standardised(threshold);
        self.scale * (self.square_at(self.depth(t) + exponential).sqrt() - t).max(0.0)
    }

    #[inline(always)]
    fn score(threshold: &f64, excess: f64) -> f64 {
        threshold + excess
    }

    #[inline(always)]
    fn accepts<R: Rng + ?Sized>(self, &threshold: &f64, excess: f64, rng: &mut R) -> bool {
        let t = self.standardised(threshold);
        let proposed = t + excess / self.scale;
        rng.random::<f64>().powi(2) * self.taper(t * t) < self.taper(proposed * proposed)
    }

    #[inline(always)]
    fn sampler(self) -> Self::Sampler {
        let student = || StudentT::new(self.freedom).expect("there is a degree of freedom");
        (self, (!self.is_normal()).then(student))
    }

    #[inline(always)]
    fn draw<R: Rng + ?Sized>(
        (posterior, student): &Self::Sampler,
        _: &mut f64,
        rng: &mut R,
    ) -> f64 {
        let t: f64 = match student {
            Some(student) => rng.sample(student),
            None => rng.sample(StandardNormal),
        };
        posterior.mean + posterior.scale * t
    }
}
