//! Heavy weights that a log implies but may never show.
//!
//! If the logged arm had the propensity `p`, all others together had `1 − p`. The target gives them
//! `1 − π`, so some choice in that row had a weight of at least `(1 − π) / (1 − p)`.

/// One band for each power of two that `1 − p` can reach, and one for `p = 1`.
const BANDS: usize = f64::MANTISSA_DIGITS as usize + 2;

/// Sums of 1, `π` and `π²` over the rows with `2⁻ᵇ ≤ 1 − p < 2¹⁻ᵇ`, for each band `b`.
#[derive(Clone, Debug)]
pub(crate) struct ImpliedWeights([[f64; 3]; BANDS]);

impl ImpliedWeights {
    pub(crate) fn new() -> Self {
        Self([[0.0; 3]; BANDS])
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, propensity: f64, probability: f64) {
        // The weight implied is then under 2, which is no heavy weight.
        if propensity <= 0.5 {
            return;
        }
        let exponent = |value: f64| (value.to_bits() >> (f64::MANTISSA_DIGITS - 1)) as usize;
        let band = &mut self.0[(exponent(1.0) - exponent(1.0 - propensity)).min(BANDS - 1)];
        *band = [band[0] + 1.0, band[1] + probability, band[2] + probability * probability];
    }

    /// The largest weight implied for a unit of `unit_rows` rows, once each `π` is times `scale`.
    ///
    /// A weight counts only as far as the target's mass behind it, less the `missing` weight that
    /// is allowed for already. So one row that was all but certain cannot spoil a long log.
    pub(crate) fn largest(&self, scale: f64, unit_rows: f64, missing: f64) -> f64 {
        let (mut at_stake, mut largest) = (-missing, 0.0_f64);
        for (band, &[rows, sum, squares]) in self.0.iter().enumerate().rev() {
            let elsewhere = rows - scale * sum;
            if elsewhere > 0.0 {
                // The mean of 1 − π, in which each row counts by its own 1 − π.
                let typical = ((elsewhere - scale * (sum - scale * squares)) / elsewhere).min(1.0);
                let weight = typical * 2f64.powi(band as i32 - 1);
                at_stake += elsewhere;
                largest = largest.max(at_stake.min(weight * unit_rows));
            }
        }
        largest
    }
}

#[cfg(test)]
#[test]
fn the_implied_weight_is_the_targets_rest_over_the_logs() {
    let mut implied = ImpliedWeights::new();
    // Scaled by a half, these are 0.2 and 0.6, and leave 0.8 and 0.4. So 1 − π is typically 2/3,
    // and the band of 1 − p ends at 2⁻⁶.
    for probability in [0.4, 1.2].repeat(1000) {
        implied.add(0.99, probability);
    }
    approx::assert_relative_eq!(implied.largest(0.5, 3.0, 0.0), 128.0, max_relative = 1e-9);
    approx::assert_relative_eq!(implied.largest(0.5, 3.0, 1190.0), 10.0, max_relative = 1e-9);
}
