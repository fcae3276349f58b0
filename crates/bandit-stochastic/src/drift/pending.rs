//! Pending pulls, as weights in a [`Memory`](super::memory::Memory).
//!
//! Pending pulls do not age, so their stored weight, `pulls / unit`, grows at every tick. Renewing every
//! one would take a pass over the arms. So each keeps its last weight until it matters. A weight that is
//! *stale* is too low, which makes the arm's index too high. So the arm with the highest index truly leads
//! if its own weight is not stale.

use std::collections::BTreeSet;

use bandit_core::Error;
use bandit_core::support::{Removal, check};

use crate::records::real;

#[derive(Clone, Debug)]
pub(super) struct Pending {
    pub(super) pulls: Vec<u64>,
    pub(super) total: u64,
    /// Each arm's stored weight of pending pulls, which may be stale.
    pub(super) weights: Vec<f64>,
    /// The positions of the arms that have pending pulls.
    awaited: BTreeSet<usize>,
    /// Whether the unit has moved since every weight was last renewed.
    pub(super) may_be_stale: bool,
}

impl Pending {
    pub(super) fn new(arms: usize) -> Self {
        let (pulls, weights) = (vec![0; arms], vec![0.0; arms]);
        Self { pulls, total: 0, weights, awaited: BTreeSet::new(), may_be_stale: false }
    }

    pub(super) fn set(&mut self, position: usize, pulls: u64, unit: f64) -> Result<(), Error> {
        let total = pulls.saturating_add(self.total - self.pulls[position]);
        self.total = check::pulls("the number of pending pulls", total)?;
        match (std::mem::replace(&mut self.pulls[position], pulls), pulls) {
            (0, 1..) => _ = self.awaited.insert(position),
            (1.., 0) => _ = self.awaited.remove(&position),
            _ => {}
        }
        self.renew(position, unit);
        Ok(())
    }

    /// An arm's true weight at this `unit`.
    #[inline]
    pub(super) fn weight(&self, position: usize, unit: f64) -> f64 {
        real(self.pulls[position]) / unit
    }

    /// Renews one arm's weight, and says whether it was stale.
    #[inline]
    pub(super) fn renew(&mut self, position: usize, unit: f64) -> bool {
        let weight = self.weight(position, unit);
        std::mem::replace(&mut self.weights[position], weight) != weight
    }

    /// Renews every weight, and calls `changed` with the weights and each position as it does.
    pub(super) fn renew_all(&mut self, unit: f64, mut changed: impl FnMut(&[f64], usize)) {
        for &position in &self.awaited {
            self.weights[position] = self.weight(position, unit);
            changed(&self.weights, position);
        }
        self.may_be_stale = false;
    }

    pub(super) fn add_arm(&mut self) {
        self.pulls.push(0);
        self.weights.push(0.0);
    }

    pub(super) fn remove_arms(&mut self, removal: &Removal) {
        self.total -= removal.positions().iter().map(|&arm| self.pulls[arm]).sum::<u64>();
        removal.apply(&mut self.pulls);
        removal.apply(&mut self.weights);
        self.awaited = (0..self.pulls.len()).filter(|&position| self.pulls[position] > 0).collect();
    }
}
