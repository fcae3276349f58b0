//! Vectorised passes over all experts or arms.
//!
//! Every pass works on eight `f64` lanes, whatever the processor's own width and whatever the
//! caller's float type. So all processors that can fuse a multiply with an add give the same bits.

use std::ops::Range;

pub(crate) use bandit_core::support::numeric::Padded;
use bandit_core::support::numeric::{exp, load, store, widen};
use fearless_simd::{f64x8, prelude::*};
use num_traits::Float;

const LANES: usize = 8;

/// What one pass finds out about some values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    /// The weighted sum. It is NaN if any value is, even one of weight 0.
    pub(crate) mean: f64,
    pub(crate) lowest: f64,
    pub(crate) highest: f64,
}

#[inline(always)]
pub(crate) fn summarise<S: Simd, F: Float>(simd: S, weights: &Padded<F>, values: &[F]) -> Summary {
    let first = widen(values[0]);
    let mut mean = f64x8::splat(simd, 0.0);
    let (mut lowest, mut highest) = (f64x8::splat(simd, first), f64x8::splat(simd, first));
    blocks(
        values.len(),
        #[inline(always)]
        |block| {
            let weight = load(simd, &weights.whole[block.start..block.start + LANES], 0.0);
            let value = load(simd, &values[block], first);
            mean += weight * value;
            (lowest, highest) = (lowest.min(value), highest.max(value));
        },
    );
    // Processors disagree on the lesser of 0 and −0, and adding 0 makes both 0.
    let (lowest, highest) = (lowest.reduce_min() + 0.0, highest.reduce_max() + 0.0);
    Summary { mean: mean.reduce_sum(), lowest, highest }
}

/// Lowers each log-weight by `rate · (loss − origin)`, writes its exponential to `weights`, and
/// returns the sum of those. No log-weight may end above 0.
#[inline(always)]
pub(crate) fn descend<S: Simd, F: Float>(
    simd: S,
    log_weights: &mut Padded<f64>,
    rate: f64,
    losses: &[F],
    origin: f64,
    weights: &mut Padded<F>,
) -> f64 {
    let mut total = f64x8::splat(simd, 0.0);
    blocks(
        losses.len(),
        #[inline(always)]
        |block| {
            let (log_weights, weights) = (log_weights.block(&block), weights.block(&block));
            let excess = load(simd, &losses[block], origin) - origin;
            let log_weight = excess.mul_add(-rate, load(simd, log_weights, 0.0));
            let weight = exp(log_weight);
            total += weight;
            store(log_weight, log_weights);
            store(weight, weights);
        },
    );
    total.reduce_sum()
}

/// Writes `exp(scale · (value − origin))` to `weights`, and returns their sum. No exponent may be
/// above 0.
#[inline(always)]
pub(crate) fn exponentials<S: Simd, F: Float>(
    simd: S,
    scale: f64,
    values: &[f64],
    origin: f64,
    weights: &mut Padded<F>,
) -> f64 {
    let mut total = f64x8::splat(simd, 0.0);
    blocks(
        values.len(),
        #[inline(always)]
        |block| {
            let (weights, values) = (weights.block(&block), &values[block]);
            // A spare lane holds NaN, of which `exp` makes 0 whatever the scale.
            let weight = exp((load(simd, values, f64::NAN) - origin) * scale);
            total += weight;
            store(weight, weights);
        },
    );
    total.reduce_sum()
}

/// Divides the weights by their `total`.
#[inline(always)]
pub(crate) fn normalise<S: Simd, F: Float>(simd: S, weights: &mut Padded<F>, total: f64) {
    let scale = total.recip();
    for weights in weights.whole.chunks_exact_mut(LANES) {
        // A number times its rounded reciprocal never rounds to more than 1.
        store(load(simd, weights, 0.0) * scale, weights);
    }
}

/// Sums over distances `d`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct InversePowers {
    /// `Σ d⁻²`.
    pub(crate) squares: f64,
    /// `Σ d⁻³`.
    pub(crate) cubes: f64,
    /// The least `d`.
    pub(crate) nearest: f64,
}

/// Replaces each distance `d` by `(d − from) + to`, and writes the new `d⁻²` to `squares`.
#[inline(always)]
pub(crate) fn inverse_powers<S: Simd>(
    simd: S,
    distances: &mut [f64],
    (from, to): (f64, f64),
    squares: &mut [f64],
) -> InversePowers {
    let squares = &mut squares[..distances.len()];
    let (mut sum, mut cubes) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    let mut nearest = f64x8::splat(simd, f64::INFINITY);
    blocks(
        distances.len(),
        #[inline(always)]
        |block| {
            let (distances, squares) = (&mut distances[block.clone()], &mut squares[block]);
            let distance = load(simd, distances, f64::INFINITY) - from + to;
            let inverse = f64x8::splat(simd, 1.0) / distance;
            let square = inverse * inverse;
            sum += square;
            cubes += square * inverse;
            nearest = nearest.min(distance);
            store(distance, distances);
            store(square, squares);
        },
    );
    let nearest = nearest.reduce_min();
    InversePowers { squares: sum.reduce_sum(), cubes: cubes.reduce_sum(), nearest }
}

/// Visits `0..len` in blocks of [`LANES`], and then what is left.
#[inline(always)]
fn blocks(len: usize, mut visit: impl FnMut(Range<usize>)) {
    let mut start = 0;
    while start + LANES <= len {
        visit(start..start + LANES);
        start += LANES;
    }
    if start < len {
        visit(start..len);
    }
}

#[cfg(test)]
mod tests;
