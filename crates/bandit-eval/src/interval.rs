//! Gaffke's bound for a ratio of sums, from the first three moments.
//!
//! Each independent unit has an amount `x` and a size `d`, and the value sought is `E x / E d`.
//! Give the units independent Exp(1) multipliers `E`, and add one unit as extreme as any could be.
//! A value `v` is too high when `Σ E (x − v d)` is positive with a probability below the error rate.

use cdflib::special::{cumnor, try_beta_inc};
use fearless_simd::{Level, dispatch};

/// The amount and size of one unit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub(crate) amount: f64,
    pub(crate) size: f64,
}

impl Part {
    fn excess(self, value: f64) -> f64 {
        self.amount - value * self.size
    }
}

/// What the log may have missed, on one side of the estimate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Worst {
    /// The furthest that the value can be.
    pub(crate) value: f64,
    /// The most extreme unit that could come.
    pub(crate) unit: Part,
    /// The weight that is known to be missing, at the most extreme reward.
    pub(crate) missing: Part,
    /// The effective number of units.
    pub(crate) units: f64,
}

/// Sums over units of the products of `x` and `d`, up to the third degree.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ratio {
    /// `x`, `d`.
    first: [f64; 2],
    /// `x²`, `x d`, `d²`.
    second: [f64; 3],
    /// `x³`, `x² d`, `x d²`, `d³`.
    third: [f64; 4],
}

impl Ratio {
    #[inline(always)]
    pub(crate) fn add(&mut self, x: f64, d: f64) {
        self.add_products(products(x, d));
    }

    /// Adds many units with vector instructions. The order of the sums is the same on any machine.
    pub(crate) fn add_all<const N: usize>(&mut self, amounts: &[f64; N], sizes: &[f64; N]) {
        const LANES: usize = 8;
        const { assert!(N.is_multiple_of(LANES)) };
        let sums = dispatch!(Level::new(), _ => {
            let mut sums = [[0.0; LANES]; 9];
            for (x, d) in amounts.as_chunks::<LANES>().0.iter().zip(sizes.as_chunks::<LANES>().0) {
                for lane in 0..LANES {
                    for (sum, product) in sums.iter_mut().zip(products(x[lane], d[lane])) {
                        sum[lane] += product;
                    }
                }
            }
            sums
        });
        self.add_products(sums.map(|lanes| lanes.iter().sum()));
    }

    #[inline(always)]
    fn add_products(&mut self, [x, d, xx, xd, dd, xxx, xxd, xdd, ddd]: [f64; 9]) {
        add_to(&mut self.first, [x, d]);
        add_to(&mut self.second, [xx, xd, dd]);
        add_to(&mut self.third, [xxx, xxd, xdd, ddd]);
    }

    /// The sums for `count` units of size 1, from the sums of `x`, `x²` and `x³`.
    pub(crate) fn of_rows(count: f64, [x, xx, xxx]: [f64; 3]) -> Self {
        Self { first: [x, count], second: [xx, x, count], third: [xxx, xx, x, count] }
    }

    /// `Σ d`, `Σ d²` and `Σ d³`.
    pub(crate) fn powers_of_size(&self) -> [f64; 3] {
        [self.first[1], self.second[2], self.third[3]]
    }

    /// The sums if every amount had been `a` times, and every size `b` times, as large.
    pub(crate) fn scaled(self, a: f64, b: f64) -> Self {
        let Self { first: [x, d], second: [xx, xd, dd], third: [xxx, xxd, xdd, ddd] } = self;
        Self {
            first: [x * a, d * b],
            second: [xx * a * a, xd * a * b, dd * b * b],
            third: [xxx * a * a * a, xxd * a * a * b, xdd * a * b * b, ddd * b * b * b],
        }
    }

    pub(crate) fn amount(&self) -> f64 {
        self.first[0]
    }

    pub(crate) fn value(&self) -> f64 {
        self.first[0] / self.first[1]
    }

    pub(crate) fn stderr(&self) -> f64 {
        self.powers_of_excess(self.value())[1].sqrt() / self.first[1]
    }

    /// The end of the interval towards `worst`. The normal quantile `z` is negative for the low end.
    pub(crate) fn bound(&self, worst: Worst, z: f64) -> f64 {
        let (mut inside, mut outside) = (self.value(), worst.value);
        if (outside - inside) * z <= 0.0 {
            return inside;
        }
        for _ in 0..64 {
            let value = inside.midpoint(outside);
            if self.is_plausible(value, worst, z) {
                inside = value;
            } else {
                outside = value;
            }
        }
        outside
    }

    /// Two distributions are fitted to `Σ E (x − v d)`, and either may keep `value` in the interval.
    fn is_plausible(&self, value: f64, worst: Worst, z: f64) -> bool {
        let [sum, squares, cubes] = self.powers_of_excess(value);
        let extreme = worst.unit.excess(value);
        // The low end is the high end with every sign reversed.
        let (sign, z) = (z.signum(), z.abs());
        let sum = sign * (sum + extreme + worst.missing.excess(value));
        let deviation = (squares + extreme * extreme).sqrt();
        let cubed = deviation.powi(3);
        // Exp(1) has the cumulants 1, 1 and 2. Only rounding can take this beyond ±1.
        let cubes = if cubed > 0.0 { sign * (cubes + extreme.powi(3)) / cubed } else { 0.0 };
        let cubes = cubes.clamp(-1.0, 1.0);
        sum + deviation * gamma_quantile(2.0 * cubes, z) >= 0.0
            || two_gammas(worst.units + 1.0, sum / deviation, cubes) >= cumnor(z).1
    }

    /// `Σ y`, `Σ y²` and `Σ y³` for `y = x − v d`.
    pub(crate) fn powers_of_excess(&self, v: f64) -> [f64; 3] {
        let Self { first: [x, d], second: [xx, xd, dd], third: [xxx, xxd, xdd, ddd] } = *self;
        [
            x - v * d,
            (xx - v * (2.0 * xd - v * dd)).max(0.0),
            xxx - v * (3.0 * xxd - v * (3.0 * xdd - v * ddd)),
        ]
    }
}

#[inline(always)]
fn products(x: f64, d: f64) -> [f64; 9] {
    let (xx, dd) = (x * x, d * d);
    [x, d, xx, x * d, dd, xx * x, xx * d, x * dd, dd * d]
}

#[inline(always)]
fn add_to<const N: usize>(sums: &mut [f64; N], terms: [f64; N]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

/// The quantile that matches the normal quantile `z`, of the gamma distribution with mean 0,
/// variance 1 and this skewness. It is Wilson and Hilferty's cube, in a form that holds at 0.
fn gamma_quantile(skewness: f64, z: f64) -> f64 {
    let sixth = skewness / 6.0;
    let root = 1.0 + sixth * (z - sixth);
    if root <= 0.0 { -2.0 / skewness } else { (z - sixth) * (root * root + root + 1.0) / 3.0 }
}

/// The probability that `Σ E y` is positive, if the `count` terms `y` take only two values, and
/// their first, second and third powers add up to `sum`, 1 and `cubes`. It is 0 if no terms can.
///
/// This is exact for unweighted clicks, where one gamma's tail is too thin at high confidence.
fn two_gammas(count: f64, sum: f64, cubes: f64) -> f64 {
    let mean = sum / count;
    let variance = count.recip() - mean * mean;
    let third = cubes / count - mean * (3.0 * variance + mean * mean);
    let middle = third / (2.0 * variance);
    let half_gap = (middle * middle + variance).sqrt();
    let (up, down) = (mean + middle + half_gap, half_gap - middle - mean);
    if !(variance > 0.0 && up > 0.0 && down > 0.0) {
        return 0.0;
    }
    let ups = count * (half_gap - middle) / (2.0 * half_gap);
    let total = up + down;
    try_beta_inc(ups, count - ups, down / total, up / total).map_or(0.0, |(_, above)| above)
}
