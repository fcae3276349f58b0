use bandit_core::support::factor::{Factor, Vector};
use fearless_simd::Simd;

use super::Prediction;

/// One ridge regression, by recursive least squares.
#[derive(Clone, Debug)]
pub(super) struct Regression {
    /// `θ = A⁻¹ Σ r x`.
    pub(super) weights: Vector,
    /// `A⁻¹`, where `A = λI + Σ xxᵀ`.
    pub(super) covariance: Factor,
    /// The number of rewards learnt. Version 1 of the saved format lacks it.
    pub(super) rewards: u64,
}

impl Regression {
    pub(super) fn new(dimension: usize, ridge: f64) -> Self {
        Self {
            weights: Vector::zeros(dimension),
            covariance: Factor::new(dimension, 1.0 / ridge),
            rewards: 0,
        }
    }

    pub(super) fn is_new(&self, dimension: usize, ridge: f64) -> bool {
        self.rewards == 0
            && self.covariance.columns(dimension).1.iter().all(|&variance| variance == 1.0 / ridge)
    }

    #[inline(always)]
    pub(super) fn estimate<S: Simd>(&self, simd: S, x: &Vector) -> Prediction {
        Prediction {
            mean: self.weights.dot(simd, x),
            width: self.covariance.variance(simd, x).sqrt(),
        }
    }

    /// Returns how much the least value of the objective grew. `gain` is scratch space.
    #[inline(always)]
    pub(super) fn learn<S: Simd>(
        &mut self,
        simd: S,
        x: &Vector,
        reward: f64,
        gain: &mut Vector,
    ) -> f64 {
        let residual = reward - self.weights.dot(simd, x);
        let step = residual / self.covariance.absorb(simd, x, gain);
        self.weights.add_scaled(simd, step, gain);
        step * residual
    }
}
