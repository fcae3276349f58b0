//! A leaf of the tree: up to 32 arms, compared all at once by vector instructions.
//!
//! An arm's *lane* is its place in its group.

use fearless_simd::{Level as SimdLevel, Simd, dispatch, f64x8, prelude::*, u64x8};

use super::band::Band;

/// The arms in a group. A set of them is the bits of a `u32`.
pub(super) const LANES: usize = u32::BITS as usize;

const BLOCKS: usize = LANES / 8;

/// The bands of a group, stored as one array for each field.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(super) struct Group {
    bases: Row,
    slopes: Row,
    slacks: Row,
    means: Row,
    /// How many blocks of eight lanes hold arms. Comparisons leave out the rest.
    blocks: usize,
}

/// What the bands alone say of a group: each lane against the highest, as by
/// [`Band::distance_to_change`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Comparison {
    /// The first lane whose band is highest, and the lanes with the same centre and mean.
    pub(super) leaders: u32,
    /// The other lanes whose bands overlap theirs.
    pub(super) overlapping: u32,
    /// How far the level can move before either set changes.
    pub(super) distance: f64,
}

impl Group {
    pub(super) const EMPTY: Self = Self {
        bases: Row([Band::EMPTY.base; LANES]),
        slopes: Row([Band::EMPTY.slope; LANES]),
        slacks: Row([Band::EMPTY.slack; LANES]),
        means: Row([Band::EMPTY.mean; LANES]),
        blocks: 1,
    };

    #[inline(always)]
    pub(super) fn band(&self, lane: usize) -> Band {
        Band {
            base: self.bases.0[lane],
            slope: self.slopes.0[lane],
            slack: self.slacks.0[lane],
            mean: self.means.0[lane],
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, band: Band) {
        self.bases.0[lane] = band.base;
        self.slopes.0[lane] = band.slope;
        self.slacks.0[lane] = band.slack;
        self.means.0[lane] = band.mean;
        self.blocks = self.blocks.max(lane / 8 + 1);
    }

    /// As [`set`](Self::set), for a lane that has been set before. It is faster if the group is compared straight afterwards.
    #[inline(always)]
    pub(super) fn put_back(&mut self, simd: impl Simd, lane: usize, band: Band) {
        self.bases.blend(simd, lane, band.base);
        self.slopes.blend(simd, lane, band.slope);
        self.slacks.blend(simd, lane, band.slack);
        self.means.blend(simd, lane, band.mean);
    }

    /// Takes an arm out, by lowering its band below those of the empty lanes. It then neither wins
    /// nor ties, even if it is the only arm.
    #[inline(always)]
    pub(super) fn take_out(&mut self, simd: impl Simd, lane: usize) {
        self.bases.blend(simd, lane, 2.0 * Band::EMPTY.base);
    }

    /// The lanes whose band is the same as that of `lane`.
    pub(super) fn identical_to(&self, lane: usize) -> u32 {
        let band = self.band(lane);
        (0..LANES)
            .fold(0, |identical, other| identical | u32::from(self.band(other) == band) << other)
    }

    /// Compares the bands at this `offset` in their window.
    pub(super) fn compare(&self, offset: f64) -> Comparison {
        dispatch!(SimdLevel::new(), simd => self.compare_with(simd, offset))
    }

    #[inline(always)]
    pub(super) fn compare_with<S: Simd>(&self, simd: S, offset: f64) -> Comparison {
        let mut centres = [f64x8::splat(simd, f64::MIN); BLOCKS];
        for (block, centre) in centres.iter_mut().enumerate().take(self.blocks) {
            *centre = self.bases.load(simd, block) + self.slopes.load(simd, block) * offset;
        }
        let highest = centres[0].max(centres[1]).max(centres[2].max(centres[3])).reduce_max();
        let mut leaders = 0;
        for (block, centre) in centres.iter().enumerate().take(self.blocks) {
            leaders |= (centre.simd_eq(highest).to_bitmask() as u32) << (8 * block);
        }

        let first = self.band(nth_lane(leaders, 0));
        let (mut overlapping, mut same_mean, mut distance) =
            (0, 0, f64x8::splat(simd, f64::INFINITY));
        for (block, &centre) in centres.iter().enumerate().take(self.blocks) {
            let overlap = (self.slacks.load(simd, block) + first.slack) + (centre - highest);
            overlapping |= (overlap.simd_gt(0.0).to_bitmask() as u32) << (8 * block);
            let same = self.means.load(simd, block).simd_eq(first.mean);
            same_mean |= (same.to_bitmask() as u32) << (8 * block);
            // The addition keeps 0 / 0 out.
            let closing = (self.slopes.load(simd, block) - first.slope).abs() + f64::MIN_POSITIVE;
            distance = distance.min(overlap.abs() / closing);
        }
        // Equal centres nearly always have equal means. `black_box` keeps this a branch, so that the
        // processor can go on with `leaders` before the means have been compared.
        if leaders & !same_mean != 0 {
            crate::unlikely();
            leaders &= std::hint::black_box(same_mean);
        }
        Comparison { leaders, overlapping: overlapping & !leaders, distance: distance.reduce_min() }
    }
}

/// The `rank`-th lane of a set, counting from 0.
#[inline(always)]
pub(super) fn nth_lane(lanes: u32, rank: u32) -> usize {
    (0..rank).fold(lanes, |lanes, _| lanes & (lanes - 1)).trailing_zeros() as usize % LANES
}

#[derive(Clone, Debug)]
struct Row([f64; LANES]);

impl Row {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, block: usize) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0.as_chunks().0[block])
    }

    /// Sets one lane by writing the whole vector that holds it. A vector load just after a narrower
    /// store would stall until the store reached the cache. The masking is by hand because the
    /// compiler turns a `select` back into a narrow store.
    #[inline(always)]
    fn blend(&mut self, simd: impl Simd, lane: usize, value: f64) {
        static MASKS: [u64; 15] = [0, 0, 0, 0, 0, 0, 0, u64::MAX, 0, 0, 0, 0, 0, 0, 0];
        let only_lane = u64x8::from_slice(simd, &MASKS[7 - lane % 8..][..8]);
        let old = self.load(simd, lane / 8).to_bits();
        let new = old ^ ((old ^ value.to_bits()) & only_lane);
        self.0.as_chunks_mut().0[lane / 8] = f64x8::from_bits(new).to_array();
    }
}

#[cfg(test)]
mod tests {
    use bandit_core::prelude::*;
    use bandit_core::support::numeric::vector_levels;

    use super::*;

    /// Values come from so few that identical and overlapping bands are common.
    #[test]
    fn a_comparison_agrees_with_each_lane_s_own_at_every_level_of_vector_instructions() {
        let mut rng = seeded(1);
        for _ in 0..2000 {
            let mut draw = |step: f64| step * f64::from(rng.random_range(1..4));
            let bands: [Band; LANES] = std::array::from_fn(|_| Band {
                base: draw(1.0),
                slope: draw(0.25),
                slack: draw(0.11),
                mean: draw(1.0),
            });
            let (absent, offset) = (rng.random_range(0..LANES), 2.0);
            let present = || (0..LANES).filter(|&lane| lane != absent);
            let higher = |best: usize, lane: usize| {
                if bands[lane].centre(offset) > bands[best].centre(offset) { lane } else { best }
            };
            let first = bands[present().reduce(higher).unwrap()];
            let (mut leaders, mut overlapping, mut distance) = (0, 0, f64::INFINITY);
            for lane in present() {
                let lead = first.centre(offset) - bands[lane].centre(offset);
                match first.distance_to_change(&bands[lane], lead) {
                    None => overlapping |= 1 << lane,
                    Some(certain) => {
                        leaders |= u32::from(lead == 0.0) << lane;
                        distance = distance.min(certain);
                    }
                }
            }

            for level in vector_levels() {
                let mut group = Group::EMPTY;
                group.set(LANES - 1, Band::EMPTY);
                let compare = dispatch!(level, simd => {
                    bands.iter().enumerate().for_each(|(lane, &band)| group.put_back(simd, lane, band));
                    group.take_out(simd, absent);
                    group.compare_with(simd, offset)
                });
                assert_eq!(
                    (compare.leaders, compare.overlapping),
                    (leaders, overlapping),
                    "{level:?}"
                );
                assert!(
                    compare.distance <= distance
                        && (overlapping != 0 || compare.distance >= distance.min(1e300))
                );
            }
        }
    }
}
