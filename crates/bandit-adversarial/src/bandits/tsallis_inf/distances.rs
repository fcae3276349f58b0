use fearless_simd::{Level, dispatch};

use crate::vector::{self, InversePowers};

/// Distances `d`, all shifted by the one amount that makes `Σ (scale / d)²` equal to 1.
///
/// Keeping them shifted starts each solve next to its answer, and leaves nothing else to save.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Distances {
    distances: Vec<f64>,
    /// `d⁻²`.
    weights: Vec<f64>,
    total: f64,
}

impl Distances {
    pub(super) fn new(distances: Vec<f64>, scale: f64) -> Self {
        let mut solved = Self { distances, weights: Vec::new(), total: 0.0 };
        solved.change(scale, |_| ());
        solved
    }

    pub(super) fn values(&self) -> &[f64] {
        &self.distances
    }

    /// Edits the distances, and shifts them to suit `scale`.
    #[inline]
    pub(super) fn change(&mut self, scale: f64, edit: impl FnOnce(&mut Vec<f64>)) {
        edit(&mut self.distances);
        self.weights.resize(self.distances.len(), 0.0);
        self.solve(scale);
    }

    /// Newton's method on `(Σ d⁻²)^(−½) = scale`. The left side is concave and nearly straight in
    /// the shift, so after the first step it closes in from below, and fast. Distances that already
    /// fit are left as they are.
    fn solve(&mut self, scale: f64) {
        const TOLERANCE: f64 = 1e-13;
        // Only rounding in a sum over millions of arms can keep the tolerance unmet.
        const MOST_STEPS: usize = 50;
        // The leader's probability is from 1/K to 1, which brackets its distance.
        let least = scale * (1.0 - 2.0 * TOLERANCE);
        let most = 2.0 * scale * (self.distances.len() as f64).sqrt();
        let mut shift = (0.0, 0.0);
        for _ in 0..MOST_STEPS {
            let InversePowers { squares, cubes, nearest } = dispatch!(Level::new(), simd => {
                vector::inverse_powers(simd, &mut self.distances, shift, &mut self.weights)
            });
            self.total = squares;
            if !(least..=most).contains(&nearest) {
                shift = (nearest, scale);
                continue;
            }
            let excess = scale * squares.sqrt() - 1.0;
            if excess.abs() <= TOLERANCE {
                break;
            }
            shift = (nearest, (nearest + excess * squares / cubes).max(scale));
        }
    }

    /// The position at `quantile`, in [0, 1), with its probability, which is above 0.
    pub(super) fn find(&self, quantile: f64) -> (usize, f64) {
        let mut mass = quantile * self.total;
        let mut start = 0;
        // Whole blocks first: their sums do not wait for each other.
        for [a, b, c, d, e, f, g, h] in self.weights.as_chunks().0 {
            let sum = ((a + b) + (c + d)) + ((e + f) + (g + h));
            if mass < sum {
                break;
            }
            (mass, start) = (mass - sum, start + 8);
        }
        let found = (start..self.weights.len()).find(|&position| {
            mass -= self.weights[position];
            mass < 0.0
        });
        // Rounding can leave a little mass over.
        let last = || self.weights.iter().rposition(|&weight| weight > 0.0);
        let position = found.or_else(last).unwrap_or(0);
        (position, self.weights[position] / self.total)
    }

    pub(super) fn into_probabilities(self) -> Vec<f64> {
        self.weights.into_iter().map(|weight| weight / self.total).collect()
    }
}
