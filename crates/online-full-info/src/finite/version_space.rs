use bandit_core::Error;
use bandit_core::support::check;

use super::hypotheses::{BLOCK, Block, Hypotheses, ones, whole_block};
use crate::limits::{self, MAX_HYPOTHESES};
use crate::vector::vectorised;

/// The hypotheses that agree with every label so far. It is never empty.
///
/// It is all that [`Consistent`](crate::Consistent), [`Halving`](crate::Halving) and
/// [`Randomized`](crate::Randomized) know, and each of them can be made `from` one. Closures
/// cannot be saved, so to resume over them, save the [`survivors`](Self::survivors).
#[derive(Clone, Debug)]
pub struct VersionSpace<H> {
    hypotheses: H,
    size: usize,
    /// The blocks that still have a member, in order, so that a pass shortens as the space shrinks.
    blocks: Vec<(usize, Block)>,
    /// Where the next blocks are built, so that a refused label changes nothing.
    spare: Vec<(usize, Block)>,
}

impl<H: Hypotheses> VersionSpace<H> {
    /// The whole class.
    ///
    /// # Errors
    /// If the class is empty or has more than [`MAX_HYPOTHESES`].
    pub fn new(hypotheses: H) -> Result<Self, Error> {
        let size = check::size("the number of hypotheses", hypotheses.count(), MAX_HYPOTHESES)?;
        let blocks: Vec<_> =
            (0..size.div_ceil(BLOCK)).map(|block| (block, whole_block(block, size))).collect();
        Ok(Self { hypotheses, size, spare: blocks.clone(), blocks })
    }

    /// The part of the class with these numbers, in any order.
    ///
    /// # Errors
    /// If there are no survivors or one is not in the class, and as for [`new`](Self::new).
    pub fn with_survivors(
        hypotheses: H,
        survivors: impl IntoIterator<Item = usize>,
    ) -> Result<Self, Error> {
        let mut space = Self::new(hypotheses)?;
        space.blocks.iter_mut().for_each(|(_, members)| members.fill(0));
        for survivor in survivors {
            limits::index("a survivor", survivor, space.size)?;
            space.blocks[survivor / BLOCK].1[survivor % BLOCK / 64] |= 1 << (survivor % 64);
        }
        space.blocks.retain(|(_, members)| is_occupied(members));
        space.size = check::size("the number of survivors", space.survivors().count(), space.size)?;
        Ok(space)
    }

    /// The whole class.
    pub fn hypotheses(&self) -> &H {
        &self.hypotheses
    }

    /// The number of survivors.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The numbers of the survivors, in increasing order.
    pub fn survivors(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().flat_map(|&(block, members)| {
            let firsts = (BLOCK * block..).step_by(64);
            firsts.zip(members).flat_map(|(first, bits)| ones(bits).map(move |bit| first + bit))
        })
    }

    /// How many survivors say `true` of `input`.
    ///
    /// # Errors
    /// If the class is not defined on `input`.
    pub fn votes(&self, input: &H::Input) -> Result<usize, Error> {
        self.hypotheses.check(input)?;
        Ok(vectorised(
            #[inline(always)]
            || {
                let mut votes = Count::default();
                for (block, members) in &self.blocks {
                    votes.add(&self.hypotheses.say_true(*block, members, input));
                }
                votes.total()
            },
        ))
    }

    /// Removes those that contradict `label`, and returns the share that they had.
    pub(crate) fn restrict(&mut self, input: &H::Input, label: bool) -> Result<f64, Error> {
        self.hypotheses.check(input)?;
        let flip = if label { 0 } else { u64::MAX };
        self.spare.truncate(self.blocks.len());
        let (size, blocks) = vectorised(
            #[inline(always)]
            || {
                let (mut size, mut blocks, spare) = (Count::default(), 0, &mut self.spare[..]);
                for (block, members) in &self.blocks {
                    let votes = self.hypotheses.say_true(*block, members, input);
                    let kept = std::array::from_fn(|word| (votes[word] ^ flip) & members[word]);
                    // An empty block is overwritten by the next, which spares a branch.
                    spare[blocks] = (*block, kept);
                    size.add(&kept);
                    blocks += usize::from(is_occupied(&kept));
                }
                (size.total(), blocks)
            },
        );
        if size == 0 {
            let reason = "it contradicts every remaining hypothesis; \
                          use WeightedMajority when no hypothesis is perfect";
            return Err(Error::invalid("label", reason));
        }
        std::mem::swap(&mut self.blocks, &mut self.spare);
        self.blocks.truncate(blocks);
        let before = std::mem::replace(&mut self.size, size);
        Ok((before - size) as f64 / before as f64)
    }
}

#[inline(always)]
fn is_occupied(members: &Block) -> bool {
    members.iter().fold(0, |any, bits| any | bits) != 0
}

/// Counts members word by word, so that the lanes of a vector are added up only once.
#[derive(Default)]
struct Count(Block);

impl Count {
    #[inline(always)]
    fn add(&mut self, members: &Block) {
        for (count, bits) in self.0.iter_mut().zip(members) {
            *count += u64::from(bits.count_ones());
        }
    }

    #[inline(always)]
    fn total(self) -> usize {
        self.0.iter().sum::<u64>() as usize
    }
}

bandit_core::saved! {
    type: VersionSpace<H>,
    generics: [H: Hypotheses],
    saved_generics: [H],
    fields: { hypotheses: H, survivors: Vec<usize> = |space| space.survivors().collect::<Vec<_>>() },
    load: Self::with_survivors(hypotheses, survivors),
}
