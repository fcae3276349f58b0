/// The children of a node. Their running sums fill one cache line.
const WIDTH: usize = 8;

/// Weights that can be changed, and sampled from, in logarithmic time.
///
/// Every sum is recomputed from its children rather than adjusted. So rounding never builds up,
/// a small weight survives a large neighbour, and equal weights always give an equal tree.
#[derive(Clone, Debug, PartialEq)]
pub struct SumTree {
    /// The weights, then the sum of each group of them, and so on up to a single group.
    levels: Vec<Level>,
    len: usize,
    total: f64,
}

#[derive(Clone, Debug, PartialEq)]
struct Level {
    groups: Vec<[f64; WIDTH]>,
    starts: Vec<Starts>,
}

/// For each member of a group, the sum of those before it. It is infinite for members of weight 0
/// at the group's end, so that no rounding can lead to them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
struct Starts([f64; WIDTH]);

impl Starts {
    const EMPTY: Self = {
        let mut starts = [f64::INFINITY; WIDTH];
        starts[0] = 0.0;
        Self(starts)
    };

    /// Adds up `weights`, and returns their sum.
    #[inline(always)]
    fn set(&mut self, weights: &[f64; WIDTH]) -> f64 {
        let mut starts = [0.0; WIDTH];
        for member in 1..WIDTH {
            starts[member] = starts[member - 1] + weights[member - 1];
        }
        let sum = starts[WIDTH - 1] + weights[WIDTH - 1];
        self.0 = std::array::from_fn(|member| {
            let beyond = u64::from(starts[member] >= sum) * Self::EMPTY.0[member].to_bits();
            f64::from_bits(beyond.max(starts[member].to_bits()))
        });
        sum
    }
}

impl SumTree {
    /// A tree of `len` weights, all 0.
    pub fn new(len: usize) -> Self {
        let above = |&groups: &usize| (groups > 1).then(|| groups.div_ceil(WIDTH));
        let levels = std::iter::successors(Some(len.div_ceil(WIDTH).max(1)), above).map(|groups| {
            Level { groups: vec![[0.0; WIDTH]; groups], starts: vec![Starts::EMPTY; groups] }
        });
        Self { levels: levels.collect(), len, total: 0.0 }
    }

    /// The weights.
    #[inline]
    pub fn weights(&self) -> &[f64] {
        &self.levels[0].groups.as_flattened()[..self.len]
    }

    /// The sum of the weights.
    #[inline]
    pub fn total(&self) -> f64 {
        self.total
    }

    /// Sets one weight to a finite value of at least 0.
    #[inline]
    pub fn set(&mut self, mut position: usize, mut weight: f64) {
        for Level { groups, starts } in &mut self.levels {
            let group = position / WIDTH;
            groups[group][position % WIDTH] = weight;
            (position, weight) = (group, starts[group].set(&groups[group]));
        }
        self.total = weight;
    }

    /// Sets every weight to `weight(position)`, in linear time.
    pub fn fill(&mut self, mut weight: impl FnMut(usize) -> f64) {
        let weights = &mut self.levels[0].groups.as_flattened_mut()[..self.len];
        weights.iter_mut().enumerate().for_each(|(position, entry)| *entry = weight(position));

        let mut levels = self.levels.as_mut_slice();
        while let [Level { groups, starts }, above @ ..] = levels {
            let sums = match above.first_mut() {
                Some(next) => next.groups.as_flattened_mut(),
                None => std::slice::from_mut(&mut self.total),
            };
            for ((group, starts), sum) in groups.iter().zip(starts).zip(sums) {
                *sum = starts.set(group);
            }
            levels = above;
        }
    }

    /// The position whose stretch holds `mass`, when the weights are laid end to end from 0.
    ///
    /// Its weight is above 0 whenever the total is, even if rounding took `mass` past the total.
    #[inline]
    pub fn find(&self, mass: f64) -> usize {
        let mut mass = mass.abs().min(f64::MAX);
        self.levels.iter().rev().fold(0, |group, level| level.descend(group, &mut mass))
    }

    /// Sets each of `positions` to the [`find`](Self::find) of one of `masses`, which are finite and
    /// positive, and are used up. The searches go down together, so that their memory reads overlap.
    #[inline]
    pub fn find_each(&self, masses: &mut [f64], positions: &mut [usize]) {
        positions.fill(0);
        for level in self.levels.iter().rev() {
            for (position, mass) in positions.iter_mut().zip(&mut *masses) {
                *position = level.descend(*position, mass);
            }
        }
    }
}

impl Level {
    /// The member of `group` that holds `mass`, which then counts from that member's start.
    #[inline(always)]
    fn descend(&self, group: usize, mass: &mut f64) -> usize {
        let Starts(starts) = &self.starts[group];
        // Counting takes no branch, and floats of one sign compare fastest by their bits.
        let passed = |member: usize| usize::from(starts[member].to_bits() <= mass.to_bits());
        let pair = 2 * (passed(2) + passed(4) + passed(6));
        let member = pair + passed(pair + 1);
        *mass -= starts[member];
        WIDTH * group + member
    }
}
