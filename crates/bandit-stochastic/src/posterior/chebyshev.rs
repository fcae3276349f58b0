//! Clenshaw–Curtis quadrature on [0, 1], with the integral up to every node.

use std::array;
use std::f64::consts::PI;
use std::sync::LazyLock;

use fearless_simd::{f64x8, prelude::*};

pub(super) const NODES: usize = 16;
const DEGREE: usize = NODES - 1;

/// A function's value at each node.
pub(crate) type Values = [f64; NODES];

pub(super) static RULE: LazyLock<Rule> = LazyLock::new(Rule::new);

#[repr(align(64))]
pub(super) struct Rule {
    /// From 0 to 1, both included.
    pub(super) nodes: Values,
    /// The weight of each node in the integral over [0, 1].
    pub(super) weights: Values,
    /// `running[k][i]` is the weight of node `k` in the integral from 0 to node `i`.
    running: [Values; NODES],
    /// The weights of the nodes in the two highest Chebyshev coefficients.
    highest: [Values; 2],
}

impl Rule {
    fn new() -> Self {
        let chebyshev = |m: usize, node: usize| (PI * (m * node) as f64 / DEGREE as f64).cos();
        let half_at_ends = |k: usize| if k == 0 || k == DEGREE { 0.5 } else { 1.0 };
        let coefficient = |m: usize, k: usize| {
            2.0 / DEGREE as f64 * half_at_ends(m) * half_at_ends(k) * chebyshev(m, k)
        };
        // ∫ Tₘ = (Tₘ₊₁ / (m + 1) − Tₘ₋₁ / (m − 1)) / 2, and [−1, 1] is twice as long as [0, 1].
        let integral = |m: usize, i: usize| {
            let term = |n: isize| (1.0 - chebyshev(n.unsigned_abs(), i)) / n as f64;
            let m = m as isize;
            (term(m + 1) - if m == 1 { 0.0 } else { term(m - 1) }) / 4.0
        };
        let running: [Values; NODES] = array::from_fn(|k| {
            array::from_fn(|i| (0..NODES).map(|m| coefficient(m, k) * integral(m, i)).sum())
        });
        Self {
            nodes: array::from_fn(|i| (1.0 - chebyshev(1, i)) / 2.0),
            weights: running.map(|weights| weights[DEGREE]),
            running,
            highest: [DEGREE - 1, DEGREE].map(|m| array::from_fn(|k| coefficient(m, k))),
        }
    }

    /// The integral from 0 to each node.
    #[inline(always)]
    pub(super) fn running_integral(&self, simd: impl Simd, values: &Values) -> Values {
        // The even and the odd nodes have their own sums, so that each chain of additions is half as long.
        let mut sums = [[f64x8::splat(simd, 0.0); 2]; 2];
        for (node, &value) in values.iter().enumerate() {
            for (sum, weights) in sums[node % 2].iter_mut().zip(load(simd, &self.running[node])) {
                *sum = weights.mul_add(value, *sum);
            }
        }
        store([sums[0][0] + sums[1][0], sums[0][1] + sums[1][1]])
    }

    /// About how far the function strays from the polynomial through its values.
    #[inline(always)]
    pub(super) fn roughness(&self, simd: impl Simd, values: &Values) -> f64 {
        dot(simd, &self.highest[0], values).abs() + dot(simd, &self.highest[1], values).abs()
    }
}

#[inline(always)]
pub(super) fn dot(simd: impl Simd, left: &Values, right: &Values) -> f64 {
    let (left, right) = (load(simd, left), load(simd, right));
    (left[0] * right[0] + left[1] * right[1]).reduce_sum()
}

/// The values as two vectors. Every processor uses eight lanes, and so adds in the same order.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &Values) -> [f64x8<S>; 2] {
    [f64x8::from_slice(simd, &values[..8]), f64x8::from_slice(simd, &values[8..])]
}

#[inline(always)]
pub(super) fn store<S: Simd>([low, high]: [f64x8<S>; 2]) -> Values {
    let mut values = [0.0; NODES];
    values[..8].copy_from_slice(&low.to_array());
    values[8..].copy_from_slice(&high.to_array());
    values
}
