//! A covariance matrix kept as `U D Uᵀ`, with `U` unit upper triangular and `D` diagonal.
//!
//! Bierman's update only ever multiplies `D` by ratios of positive sums, so the matrix stays
//! positive definite whatever the rounding. Updating the matrix itself subtracts, and does not.

use std::ops::Range;

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::Error;
use crate::support::check;
use crate::support::numeric::{load, store, total};

/// Fixed, so that sums have the same order at every level of vector instructions.
const LANES: usize = 8;

/// One cache line of a vector or of a row of `U`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Block([f64; LANES]);

impl Block {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }
}

/// A vector, with zeros up to a whole number of blocks.
#[derive(Clone, Debug)]
pub struct Vector(Vec<Block>);

impl Vector {
    /// The zero vector.
    pub fn zeros(dimension: usize) -> Self {
        Self(vec![Block::default(); dimension.div_ceil(LANES)])
    }

    /// Takes `values`, of the dimension that the vector was made for.
    #[inline(always)]
    pub fn assign(&mut self, values: &[f64]) {
        let (whole, rest) = values.as_chunks();
        for (block, values) in self.0.iter_mut().zip(whole) {
            block.0 = *values;
        }
        if let Some(block) = self.0.get_mut(whole.len()) {
            block.0 = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(0.0));
        }
    }

    /// The entries, then the padding.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.0.iter().flat_map(|block| block.0)
    }

    /// The entries, then the padding, which must stay 0.
    #[inline]
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        self.0.iter_mut().flat_map(|block| &mut block.0)
    }

    /// Entry `index`.
    #[inline(always)]
    pub fn entry_mut(&mut self, index: usize) -> &mut f64 {
        &mut self.0[index / LANES].0[index % LANES]
    }

    /// The inner product.
    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, other: &Self) -> f64 {
        let mut sum = f64x8::splat(simd, 0.0);
        for (a, b) in self.0.iter().zip(&other.0) {
            sum += a.load(simd) * b.load(simd);
        }
        total(sum)
    }

    /// Adds `scale` times this vector to `target`, which is padded in the same way.
    #[inline(always)]
    pub fn add_scaled_to<S: Simd>(&self, simd: S, scale: f64, target: &mut [f64]) {
        for (target, block) in target.chunks_exact_mut(LANES).zip(&self.0) {
            store(load(simd, target, 0.0) + block.load(simd) * scale, target);
        }
    }

    /// Adds `scale` times `other`.
    #[inline(always)]
    pub fn add_scaled<S: Simd>(&mut self, simd: S, scale: f64, other: &Self) {
        for (a, b) in self.0.iter_mut().zip(&other.0) {
            a.0 = (a.load(simd) + b.load(simd) * scale).to_array();
        }
    }
}

/// The covariance `P = U D Uᵀ`.
#[derive(Clone, Debug)]
pub struct Factor {
    /// `U` in panels of eight columns, each from the top row down to the diagonal.
    upper: Vec<Block>,
    diagonal: Vector,
}

/// Where the rows of a panel lie.
#[inline(always)]
fn rows_of(panel: usize) -> Range<usize> {
    let start = LANES * panel * (panel + 1) / 2;
    start..start + LANES * (panel + 1)
}

impl Factor {
    /// `variance` times the identity.
    pub fn new(dimension: usize, variance: f64) -> Self {
        let upper = vec![Block::default(); Self::numbers(dimension) / LANES];
        let mut factor = Self { upper, diagonal: Vector::zeros(dimension) };
        for column in 0..dimension {
            factor.set_column(column, &[], variance);
        }
        factor
    }

    /// How many numbers `U` takes.
    pub fn numbers(dimension: usize) -> usize {
        LANES * rows_of(dimension.div_ceil(LANES)).start
    }

    /// The columns of `U` above its diagonal of ones, and the diagonal of `D`.
    pub fn columns(&self, dimension: usize) -> (Vec<Vec<f64>>, Vec<f64>) {
        let above = |column: usize| {
            let rows = &self.upper[rows_of(column / LANES)][..column];
            rows.iter().map(|row| row.0[column % LANES]).collect()
        };
        ((0..dimension).map(above).collect(), self.diagonal.values().take(dimension).collect())
    }

    /// The factor that has these [`columns`](Self::columns).
    ///
    /// # Errors
    /// If their lengths do not fit the `dimension`.
    pub fn from_columns(
        dimension: usize,
        upper: &[Vec<f64>],
        diagonal: &[f64],
    ) -> Result<Self, Error> {
        check::length("the factor's columns", upper, dimension)?;
        check::length("the factor's diagonal", diagonal, dimension)?;
        for (column, above) in upper.iter().enumerate() {
            check::length("a column of the factor", above, column)?;
        }
        let mut factor = Self::new(dimension, 0.0);
        for (column, (above, &diagonal)) in upper.iter().zip(diagonal).enumerate() {
            factor.set_column(column, above, diagonal);
        }
        Ok(factor)
    }

    /// Sets the first entries of `U` in `column`, and that column's entry of `D`.
    pub fn set_column(&mut self, column: usize, above: &[f64], diagonal: f64) {
        let (panel, lane) = (column / LANES, column % LANES);
        let rows = &mut self.upper[rows_of(panel)];
        for (row, &entry) in rows.iter_mut().zip(above) {
            row.0[lane] = entry;
        }
        rows[column].0[lane] = 1.0;
        self.diagonal.0[panel].0[lane] = diagonal;
    }

    /// One panel's entries of `Uᵀx`.
    #[inline(always)]
    fn project<S: Simd>(&self, simd: S, panel: usize, x: &Vector) -> f64x8<S> {
        let mut sums = [f64x8::splat(simd, 0.0); 4];
        let (tiles, _) = self.upper[rows_of(panel)].as_chunks::<LANES>();
        for (tile, x) in tiles.iter().zip(&x.0) {
            for row in 0..LANES {
                sums[row % 4] = tile[row].load(simd).mul_add(x.0[row], sums[row % 4]);
            }
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    /// `xᵀPx`, as a sum of squares.
    #[inline(always)]
    pub fn variance<S: Simd>(&self, simd: S, x: &Vector) -> f64 {
        let mut sum = f64x8::splat(simd, 0.0);
        for (panel, diagonal) in self.diagonal.0.iter().enumerate() {
            let projected = self.project(simd, panel, x);
            sum += projected * diagonal.load(simd) * projected;
        }
        total(sum)
    }

    /// `xᵀPx`, from the places and values of the `nonzero` entries of `x`, in increasing order.
    #[inline(always)]
    pub fn sparse_variance<S: Simd>(&self, simd: S, nonzero: &[(usize, f64)]) -> f64 {
        let mut sum = f64x8::splat(simd, 0.0);
        for (panel, diagonal) in self.diagonal.0.iter().enumerate() {
            let (rows, mut projected) = (&self.upper[rows_of(panel)], f64x8::splat(simd, 0.0));
            for &(row, value) in nonzero.iter().take_while(|&&(row, _)| row < rows.len()) {
                projected += rows[row].load(simd) * value;
            }
            sum += projected * diagonal.load(simd) * projected;
        }
        total(sum)
    }

    /// Adds `xxᵀ` to the inverse of `P`. Leaves the old `Px` in `gain`, and returns the old `1 + xᵀPx`.
    #[inline(always)]
    pub fn absorb<S: Simd>(&mut self, simd: S, x: &Vector, gain: &mut Vector) -> f64 {
        let mut sum = 1.0;
        for panel in 0..x.0.len() {
            let projected = self.project(simd, panel, x);
            let diagonal = self.diagonal.0[panel].load(simd);
            let weighted = diagonal * projected;
            // The running sums of the terms, before and after each lane's own, in three doubling steps.
            let mut after = weighted * projected;
            after += after.shift_elements_right::<1>(0.0);
            after += after.shift_elements_right::<2>(0.0);
            after += after.shift_elements_right::<4>(0.0);
            let (before, after) = (after.shift_elements_right::<1>(0.0) + sum, after + sum);
            sum = after[LANES - 1];
            self.diagonal.0[panel].0 = (diagonal * (before / after)).to_array();

            let (steps, weighted) = ((-projected / before).to_array(), weighted.to_array());
            gain.0[panel] = Block::default();
            let (tiles, _) = self.upper[rows_of(panel)].as_chunks_mut::<LANES>();
            for (tile, gain) in tiles.iter_mut().zip(&mut gain.0) {
                let mut columns = transposed(load_tile(simd, tile));
                let mut partial = gain.load(simd);
                for (lane, column) in columns.iter_mut().enumerate() {
                    let old = *column;
                    *column = partial.mul_add(steps[lane], old);
                    // Not fused, since the next column waits for this sum alone.
                    partial += old * weighted[lane];
                }
                gain.0 = partial.to_array();
                for (row, values) in tile.iter_mut().zip(transposed(columns)) {
                    row.0 = values.to_array();
                }
            }
        }
        sum
    }

    /// Turns independent standard normal `noise` into `U √D noise`, whose covariance is `P`.
    #[inline(always)]
    pub fn correlate<S: Simd>(&self, simd: S, noise: &mut Vector) {
        // A panel reaches no row below its own, so later panels still find their noise untouched.
        for (panel, diagonal) in self.diagonal.0.iter().enumerate() {
            let scaled =
                std::mem::take(&mut noise.0[panel]).load(simd) * diagonal.load(simd).sqrt();
            for (row, sum) in self.upper[rows_of(panel)].iter().zip(noise.values_mut()) {
                *sum += total(row.load(simd) * scaled);
            }
        }
    }
}

#[inline(always)]
fn load_tile<S: Simd>(simd: S, tile: &[Block; LANES]) -> [f64x8<S>; LANES] {
    let mut rows = [f64x8::splat(simd, 0.0); LANES];
    for (row, block) in rows.iter_mut().zip(tile) {
        *row = block.load(simd);
    }
    rows
}

/// Three perfect shuffles transpose eight rows of eight.
#[inline(always)]
fn transposed<S: Simd>(mut rows: [f64x8<S>; LANES]) -> [f64x8<S>; LANES] {
    for _ in 0..3 {
        let old = rows;
        for pair in 0..LANES / 2 {
            (rows[2 * pair], rows[2 * pair + 1]) = old[pair].interleave(old[pair + LANES / 2]);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::support::numeric::assert_levels_agree;
    use fearless_simd::dispatch;

    use super::*;

    #[inline(always)]
    fn exercise<S: Simd>(simd: S) -> Vec<f64> {
        let mut rng = seeded(1);
        let (mut factor, mut x) = (Factor::new(21, 0.7), Vector::zeros(21));
        let (mut gain, mut results) = (x.clone(), Vec::new());
        for _ in 0..100 {
            x.assign(&rng.random::<[f64; 21]>());
            results.extend([factor.absorb(simd, &x, &mut gain), factor.variance(simd, &x)]);
            factor.correlate(simd, &mut x);
            gain.add_scaled(simd, 0.3, &x);
            results.push(gain.dot(simd, &x));
        }
        results
    }

    #[test]
    fn every_level_of_vector_instructions_gives_the_same_results() {
        assert_levels_agree(1e-9, |level| dispatch!(level, simd => exercise(simd)));
    }
}
