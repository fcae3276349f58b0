//! Help for code that is generic over its float type or its vector instructions.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use fearless_simd::{Level, f64x8, prelude::*};
use num_traits::Float;

/// An `f32` or `f64` as an `f64`.
#[inline(always)]
pub fn widen<F: Float>(value: F) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}

/// The nearest `f32` or `f64`.
#[inline(always)]
pub fn narrow<F: Float>(value: f64) -> F {
    F::from(value).unwrap_or_else(F::nan)
}

/// The first eight `values` as one vector. If there are fewer, the other lanes hold `spare`.
#[inline(always)]
pub fn load<S: Simd, F: Float>(simd: S, values: &[F], spare: f64) -> f64x8<S> {
    if let Some(&block) = values.first_chunk() {
        return f64x8::load_array(simd, block.map(widen));
    }
    let mut lanes = [spare; 8];
    for (lane, slot) in lanes.iter_mut().enumerate() {
        if let Some(&value) = values.get(lane) {
            *slot = widen(value);
        }
    }
    f64x8::load_array(simd, lanes)
}

/// Writes a vector over the first eight `values`, or as many as there are.
#[inline(always)]
pub fn store<S: Simd, F: Float>(lanes: f64x8<S>, values: &mut [F]) {
    if let Some(block) = values.first_chunk_mut() {
        return *block = lanes.to_array().map(narrow);
    }
    for (lane, value) in lanes.to_array().into_iter().enumerate() {
        if let Some(slot) = values.get_mut(lane) {
            *slot = narrow(value);
        }
    }
}

/// The sum of the lanes, added in the same order on every processor.
#[inline(always)]
pub fn total<S: Simd>(lanes: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Values that are followed by copies of a spare one, up to a whole number of vectors.
///
/// A pass then writes its last vector whole. Reading a vector that was written in pieces would stall
/// the processor for longer than a whole round of twenty experts takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Padded<F> {
    /// The values, and then the spare ones.
    pub whole: Vec<F>,
    len: usize,
}

impl<F: Copy> Padded<F> {
    /// Pads `values` with `spare`.
    pub fn new(mut values: Vec<F>, spare: F) -> Self {
        let len = values.len();
        values.resize(len.next_multiple_of(8), spare);
        Self { whole: values, len }
    }

    /// The values, without the spare ones.
    #[inline]
    pub fn values(&self) -> &[F] {
        &self.whole[..self.len]
    }

    /// The whole vector that holds this block of values.
    #[inline(always)]
    pub fn block(&mut self, block: &std::ops::Range<usize>) -> &mut [F] {
        &mut self.whole[block.start..block.start + 8]
    }
}

/// ln 2 in two parts, of which the first times an exponent is exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];

/// Adding this rounds to a whole number k, and leaves k + 1023, the exponent field of 2ᵏ, in the low bits.
const ROUND: f64 = (3u64 << 51) as f64 + 1023.0;

/// `eˣ` in each lane, for `x ≤ 709`, to within a few units in the last place.
///
/// Below `e⁻⁶⁵⁰` it is 0, which keeps later products clear of slow subnormal numbers. So is NaN.
#[inline(always)]
pub fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (power, growth) = exp_parts(x);
    x.simd_ge(-650.0).select(power.mul_add(growth, power), f64x8::splat(x.token(), 0.0))
}

/// `eˣ − 1` in each lane, for `|x| ≤ 650`, with all its digits near 0.
#[inline(always)]
pub fn exp_m1<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let (power, growth) = exp_parts(x);
    (power - 1.0) + power * growth
}

/// `2ᵏ` and `eʳ − 1`, where `x = k ln 2 + r` and `|r| ≤ ln 2 / 2`.
#[inline(always)]
fn exp_parts<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut n) = ([1.0; 14], 1);
        while n < terms.len() {
            terms[n] = terms[n - 1] / n as f64;
            n += 1;
        }
        terms
    };

    let rounded = x.mul_add(LOG2_E, ROUND);
    let k = rounded - ROUND;
    let r = k.mul_add(-LN_2[1], k.mul_add(-LN_2[0], x));
    let [_, _, terms @ ..] = TAYLOR;
    (f64x8::from_bits(rounded.to_bits() << 52), polynomial(terms, r).mul_add(r * r, r))
}

/// `Σ terms[n] xⁿ`, by Estrin's scheme: adding neighbours in pairs keeps short the chain of operations that
/// wait for each other.
#[inline(always)]
fn polynomial<S: Simd>(terms: [f64; 12], x: f64x8<S>) -> f64x8<S> {
    let (square, mut fours) = (x * x, [x; 3]);
    for (four, &[a, b, c, d]) in fours.iter_mut().zip(terms.as_chunks().0) {
        *four = x.mul_add(d, c).mul_add(square, x.mul_add(b, a));
    }
    let fourth = square * square;
    fours[2].mul_add(fourth * fourth, fours[1].mul_add(fourth, fours[0]))
}

/// `ln(1 + x)` in each lane, for a finite `x > −1`, to within a few units in the last place.
#[inline(always)]
pub fn ln_1p<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // Write 1 + x as 2ᵏ (1 + f), with 1 + f between √½ and √2.
    let sum = (x + 1.0).to_bits();
    let exponent = (sum + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let k = f64x8::from_bits(exponent + (ROUND - 1023.0).to_bits()) - ROUND;
    let f =
        k.simd_eq(0.0).select(x, f64x8::from_bits(sum + 1f64.to_bits() - (exponent << 52)) - 1.0);
    // ln(1 + f) = 2 (s + s³/3 + s⁵/5 + …), and 2 s = f − f s.
    let s = f / (f + 2.0);
    let series = polynomial(std::array::from_fn(|n| 2.0 / (2 * n + 3) as f64), s * s);
    k * LN_2[0] + (f - s * (f - series * (s * s)) + k * LN_2[1])
}

/// As [`f64::ln_1p`], in half the time: the logarithm of the rounded sum, corrected for the rounding.
#[inline(always)]
pub fn quick_ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    sum.ln() + (x - (sum - 1.0)) / sum
}

/// Whether `mul_add` rounds once at this level, as it does with AVX2, AVX-512 and NEON. All such levels
/// give the same bits. The others round twice, since imitating one rounding is many times slower.
fn fuses(level: Level) -> bool {
    fearless_simd::dispatch!(level, simd => f64x8::splat(simd, 0.1).mul_add(10.0, -1.0)[0] != 0.0)
}

/// Asserts that `outputs` are the same at every level that fuses as this processor's best does, and
/// within a relative `tolerance` at the others. It is for tests.
pub fn assert_levels_agree(tolerance: f64, outputs: impl Fn(Level) -> Vec<f64>) {
    let expected = outputs(Level::new());
    for level in vector_levels() {
        let tolerance = if fuses(level) == fuses(Level::new()) { 0.0 } else { tolerance };
        let outputs = outputs(level);
        assert_eq!(outputs.len(), expected.len(), "{level:?}");
        for (found, &expected) in outputs.into_iter().zip(&expected) {
            let is_near =
                found.to_bits() == expected.to_bits() || (found / expected - 1.0).abs() < tolerance;
            assert!(is_near, "{level:?} gives {found}, not {expected}");
        }
    }
}

/// Every level of vector instructions that this processor has, so that tests can compare them.
pub fn vector_levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![Level::baseline()];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend(
        [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)].iter().flatten(),
    );
    levels.push(best);
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

#[cfg(test)]
#[test]
fn each_function_is_as_good_as_the_standard_one_at_every_level() {
    use crate::prelude::*;

    let mut rng = seeded(1);
    for level in vector_levels().into_iter().cycle().take(100_000) {
        let x = 650.0 * rng.random_range(-1.0..1.0f64).powi(rng.random_range(1..20));
        let inside = x.max(-0.999);
        let ours = fearless_simd::dispatch!(level, simd => {
            let [x, inside] = [f64x8::splat(simd, x), f64x8::splat(simd, inside)];
            [exp(x)[0], exp_m1(x)[0], ln_1p(inside)[0], quick_ln_1p(inside[0])]
        });
        let standard = [x.exp(), x.exp_m1(), inside.ln_1p(), inside.ln_1p()];
        for (ours, standard) in ours.into_iter().zip(standard) {
            assert!((ours - standard).abs() <= 3.0 * f64::EPSILON * standard.abs(), "{x}");
        }
    }
}
