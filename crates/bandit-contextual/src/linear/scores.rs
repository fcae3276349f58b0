//! Scoring every arm that a context offers, in the order of their positions.

use bandit_core::Error;
use fearless_simd::{Level, dispatch};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::{LinearModel, Prediction, Regression, units};

/// What a policy multiplies an arm's width by.
#[derive(Clone, Copy, Debug)]
pub enum Spread {
    /// This number.
    Fixed(f64),
    /// This many standard deviations of the noise.
    TimesNoise(f64),
}

/// `xᵀA⁻¹x` after learning `x` this many more times.
#[inline(always)]
pub(super) fn narrowed(variance: f64, repeats: f64) -> f64 {
    variance / (1.0 + repeats * variance)
}

// The nested loops serve both layouts: a context has one row for many regressions, or many rows for one.
impl LinearModel {
    /// Writes each arm's predicted reward to `means`.
    pub(crate) fn means(&mut self, context: &[f64], means: &mut [f64]) -> Result<(), Error> {
        self.check_context(context)?;
        let Self { regressions, x, dimension, .. } = self;
        let mut means = means.iter_mut();
        dispatch!(Level::new(), simd => for features in context.chunks_exact(*dimension) {
            x.assign(features);
            for (regression, mean) in regressions.iter().zip(&mut means) {
                *mean = regression.weights.dot(simd, x);
            }
        });
        Ok(())
    }

    /// Calls `each` with every offered arm's mean, and its width times the `spread`.
    #[inline]
    pub(crate) fn each_estimate(
        &mut self,
        context: &[f64],
        spread: Spread,
        pending: &[u64],
        mut each: impl FnMut(f64, f64),
    ) -> Result<(), Error> {
        dispatch!(Level::new(), _ => self.check_context(context))?;
        let mut position = 0;
        dispatch!(Level::new(), simd => for features in context.chunks_exact(self.dimension) {
            let is_sparse = self.load_if_sparse(features);
            if !is_sparse {
                units::load(self.units.as_ref(), features, &mut self.x);
            }
            for (place, Regression { weights, covariance, .. }) in self.regressions.iter().enumerate() {
                let mut variance = if is_sparse {
                    covariance.sparse_variance(simd, &self.nonzero)
                } else {
                    covariance.variance(simd, &self.x)
                };
                if let Some(&pulls) = pending.get(position) {
                    variance = narrowed(variance, pulls as f64 / self.dimension as f64);
                }
                each(weights.dot(simd, &self.x), self.multiplier(spread, place) * variance.sqrt());
                position += 1;
            }
        });
        Ok(())
    }

    /// If few `features` differ from 0, lists those in `self.nonzero` and loads `self.x`, without
    /// the pass over all the unseen features that [`units::load`] takes.
    #[inline(always)]
    fn load_if_sparse(&mut self, features: &[f64]) -> bool {
        const CHUNK: usize = 32;
        let nonzero = |values: &[f64]| values.iter().filter(|&&value| value != 0.0).count();
        if self.dimension < 64 || 8 * nonzero(features) > self.dimension {
            return false;
        }
        self.x.assign(features);
        self.nonzero.clear();
        for (start, chunk) in (0..).step_by(CHUNK).zip(features.chunks(CHUNK)) {
            if nonzero(chunk) == 0 {
                continue;
            }
            for (feature, &value) in (start..).zip(chunk).filter(|&(_, &value)| value != 0.0) {
                let is_unseen = self.units.as_ref().is_some_and(|units| units.is_unseen(feature));
                let value = if is_unseen { units::in_own_unit(value) } else { value };
                *self.x.entry_mut(feature) = value;
                self.nonzero.push((feature, value));
            }
        }
        true
    }

    #[inline(always)]
    pub(super) fn multiplier(&self, spread: Spread, place: usize) -> f64 {
        match spread {
            Spread::Fixed(multiplier) => multiplier,
            Spread::TimesNoise(factor) => factor * self.deviation(place),
        }
    }

    /// In a shared model, the mean of one row less another, and its width times the `spread`.
    pub(crate) fn difference(
        &mut self,
        context: &[f64],
        [first, second]: [usize; 2],
        spread: Spread,
    ) -> Result<(f64, f64), Error> {
        units::load(self.units.as_ref(), self.row(context, first)?, &mut self.x);
        units::load(self.units.as_ref(), self.row(context, second)?, &mut self.work);
        let Prediction { mean, width } = dispatch!(Level::new(), simd => {
            self.x.add_scaled(simd, -1.0, &self.work);
            self.regressions[0].estimate(simd, &self.x)
        });
        Ok((mean, self.multiplier(spread, 0) * width))
    }

    /// Appends each arm's reward under one draw of a shared model's weights, from `N(θ, v² A⁻¹)`.
    pub(crate) fn draw_shared_scores<R: Rng + ?Sized>(
        &mut self,
        context: &[f64],
        spread: Spread,
        scores: &mut Vec<f64>,
        rng: &mut R,
    ) -> Result<(), Error> {
        self.check_context(context)?;
        let scale = self.multiplier(spread, 0);
        let Self { regressions, units, x, work: drawn, dimension, .. } = self;
        for value in drawn.values_mut().take(*dimension) {
            *value = scale * rng.sample::<f64, _>(StandardNormal);
        }
        dispatch!(Level::new(), simd => {
            regressions[0].covariance.correlate(simd, drawn);
            drawn.add_scaled(simd, 1.0, &regressions[0].weights);
            for features in context.chunks_exact(*dimension) {
                units::load(units.as_ref(), features, x);
                scores.push(drawn.dot(simd, x));
            }
        });
        Ok(())
    }
}
