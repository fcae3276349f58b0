//! A normal belief about log-odds, and how one label changes it.

use std::f64::consts::FRAC_PI_8;

/// What a [`LogisticRegression`](crate::LogisticRegression) believes of an outcome: its log-odds
/// are normal, with this mean and variance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogOdds {
    /// `w·z`.
    pub mean: f64,
    /// `zᵀΣz`.
    pub variance: f64,
}

/// `w += step·Σz` and `Σ −= shrink·ΣzzᵀΣ`.
#[derive(Clone, Copy)]
pub(super) struct Update {
    pub(super) step: f64,
    pub(super) shrink: f64,
}

fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

impl LogOdds {
    /// The probability of the outcome, `σ(mean / √(1 + π variance / 8))`. Uncertainty moves it towards ½.
    pub fn probability(self) -> f64 {
        sigmoid(self.mean / (1.0 + FRAC_PI_8 * self.variance).sqrt())
    }

    /// Laplace's approximation after a `label` that counts `weight` times.
    ///
    /// The mode `t` of the posterior solves `t = mean + variance·weight·(label − σ(t))`.
    pub(super) fn update(self, label: f64, weight: f64) -> Update {
        let reach = weight * self.variance;
        // `σ` bends one way on each side of 0, so Newton's method converges if it stays on the mode's side.
        let is_positive = self.mean + reach * (label - 0.5) > 0.0;
        let keep_side = |t: f64| if is_positive { t.max(0.0) } else { t.min(0.0) };
        let mut mode = keep_side(self.mean);
        let mut p = sigmoid(mode);
        for _ in 0..100 {
            let slope = p * (1.0 - p);
            let change = (self.mean - mode + reach * (label - p)) / (1.0 + reach * slope);
            if change.abs() < 1e-5 {
                p += slope * change;
                break;
            }
            mode = keep_side(mode + change);
            p = sigmoid(mode);
        }
        let curvature = weight * p * (1.0 - p);
        Update { step: weight * (label - p), shrink: curvature / (1.0 + self.variance * curvature) }
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn the_update_moves_the_mean_to_the_mode(
        mean in -50.0..50.0,
        log_variance in -12.0..8.0f64,
        label in proptest::sample::select(&[0.0, 0.001, 0.4, 1.0][..]),
        weight in proptest::sample::select(&[0.0, 1.0, 30.0][..]),
    ) {
        let variance = log_variance.exp();
        let Update { step, .. } = LogOdds { mean, variance }.update(label, weight);
        let slope = weight * (label - sigmoid(mean + variance * step));
        approx::assert_abs_diff_eq!(step, slope, epsilon = 1e-4);
    }
}
