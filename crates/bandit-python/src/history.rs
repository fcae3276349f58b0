//! The past states of a policy, so that a choice's probability can be worked out at any later time.
//!
//! Most policies choose far faster than they can work out that probability, and few users ask for
//! it. So a choice keeps its place in a journal: a copy of the policy, and the changes since. Only
//! when the probability is read are the changes replayed up to that place.

use std::sync::{Arc, Mutex, MutexGuard};

use bandit_catalogue::AnyPolicy;
use bandit_core::prelude::*;
use bandit_core::{Choice, Error};

/// The fewest changes over which the cost of copying a policy is spread.
const SHORTEST_JOURNAL: usize = 512;

/// A change that a policy has accepted.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    /// One or more calls of `select`, at which pooled Thompson sampling refits its prior.
    Choices,
    Reward(Choice, f64),
    Totals(usize, Totals),
    Pending(usize, u64),
    Ticks(u64),
    AddArm,
    RemoveArm(usize),
}

/// Where a policy now is in its latest journal. There is none until a choice needs one.
#[derive(Default)]
pub(crate) struct History {
    now: Option<Moment>,
    /// The changes after which a new journal begins.
    limit: usize,
    /// Whether the policy has made a choice since its latest change.
    has_chosen: bool,
}

/// The state of a policy after so many of a journal's changes.
#[derive(Clone)]
pub(crate) struct Moment {
    journal: Arc<Mutex<Journal>>,
    changes: usize,
}

struct Journal {
    start: AnyPolicy,
    changes: Vec<Change>,
    /// The latest replay, from which a later moment carries on.
    replay: Option<Replay>,
}

struct Replay {
    policy: AnyPolicy,
    changes: usize,
    /// Each arm with its probability, if they have been worked out.
    probabilities: Vec<(usize, f64)>,
}

impl History {
    /// The present state of `policy`, all of whose changes have been recorded.
    #[inline]
    pub(crate) fn now(&mut self, policy: &AnyPolicy) -> Moment {
        let begin = || {
            // A copy takes time in proportion to the arms, or to a sliding window.
            let window = policy.spec().values().value("window").unwrap_or(0);
            self.limit = SHORTEST_JOURNAL.max(policy.arms()).max(window);
            let changes = Vec::with_capacity(SHORTEST_JOURNAL);
            let journal = Journal { start: policy.clone(), changes, replay: None };
            Moment { journal: Arc::new(Mutex::new(journal)), changes: 0 }
        };
        self.now.get_or_insert_with(begin).clone()
    }

    #[inline]
    pub(crate) fn record(&mut self, change: Change) {
        match &mut self.now {
            Some(now) if now.changes < self.limit => {
                now.changes = {
                    let changes = &mut now.journal().changes;
                    changes.extend(std::mem::take(&mut self.has_chosen).then_some(Change::Choices));
                    changes.push(change);
                    changes.len()
                };
            }
            _ => self.restart(),
        }
    }

    #[inline]
    pub(crate) fn record_choice(&mut self) {
        self.has_chosen = true;
    }

    /// For a change that is not recorded. Earlier moments keep their journal.
    pub(crate) fn restart(&mut self) {
        *self = Self::default();
    }
}

impl Moment {
    /// The probability with which the policy would then have picked `arm`.
    pub(crate) fn probability(&self, arm: usize) -> Result<f64, Error> {
        let Journal { start, changes, replay } = &mut *self.journal();
        replay.take_if(|replay| replay.changes > self.changes);
        let replay = replay.get_or_insert_with(|| Replay {
            policy: start.clone(),
            changes: 0,
            probabilities: Vec::new(),
        });
        changes[replay.changes..self.changes]
            .iter()
            .try_for_each(|&change| replay.apply(change))?;
        let Replay { policy, probabilities, .. } = replay;
        if probabilities.is_empty() {
            probabilities.extend(policy.arm_ids().zip(policy.probabilities()));
        }
        let place = probabilities.binary_search_by_key(&arm, |&(arm, _)| arm);
        Ok(probabilities[place.map_err(|_| Error::UnknownArm { arm })?].1)
    }

    #[inline]
    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().expect("nothing panics while it is locked")
    }
}

impl Replay {
    fn apply(&mut self, change: Change) -> Result<(), Error> {
        match change {
            Change::Choices => _ = self.policy.select(&mut seeded(0)),
            Change::Reward(choice, reward) => self.policy.update(choice, reward)?,
            Change::Totals(arm, totals) => self.policy.update_totals(arm, totals)?,
            Change::Pending(arm, pulls) => self.policy.set_pending(arm, pulls)?,
            Change::Ticks(ticks) => self.policy.advance(ticks),
            Change::AddArm => _ = self.policy.add_arm()?,
            Change::RemoveArm(arm) => self.policy.remove_arm(arm)?,
        }
        self.changes += 1;
        self.probabilities.clear();
        Ok(())
    }
}
