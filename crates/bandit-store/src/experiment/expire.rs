use std::time::{Duration, Instant};

use bandit_live::{DecisionId, Error, Row};

use super::Shared;
use crate::database::CHUNK;
use crate::{StoreError, StoredExperiment, log};

/// What one call of [`expire`](StoredExperiment::expire) did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Closed {
    /// How many decisions this call moved to the log.
    pub decisions: u64,
    /// Those among them whose reward the policy would not learn, as when it would overflow a model.
    pub refusals: Vec<(DecisionId, Error)>,
}

impl StoredExperiment {
    /// Closes the decisions whose window has passed, teaches the policy their rewards, and moves
    /// them to the log. Those without a reward get the default one.
    ///
    /// Call it on a timer, in as many processes as you like: each decision is learnt exactly once.
    /// Each closes by its own time, so one with a wrong time holds up no other. `Duration::MAX`
    /// closes them all.
    ///
    /// A large policy is not saved at each call. The batch is saved, and the other processes learn
    /// it too. Now and then a call takes longer, to write the whole policy while decisions go on.
    ///
    /// # Errors
    /// If the database fails. A long backlog is closed in several transactions, and those that
    /// were committed stand.
    pub fn expire(&self, now: Duration) -> Result<Closed, StoreError> {
        let (shared, mut closed) = (&self.0, Closed::default());
        shared.withdraw_unserved()?;
        if shared.database.with(|db| shared.ledger.has_due(db, &shared.settings, now))? {
            let mut has_more = true;
            while has_more {
                has_more = shared.close_some(now, &mut closed)?;
                shared.with_state(|db, state| {
                    if has_more {
                        db.let_other_writers_in();
                    }
                    Ok(state.checkpoint(db, shared.ledger)?)
                })?;
            }
        }
        Ok(closed)
    }
}

impl Shared {
    /// Closes decisions in one transaction, and returns whether more may be due. It stops after a
    /// tenth of the time-out, so that those who wait for its lock do not give up.
    fn close_some(&self, now: Duration, closed: &mut Closed) -> Result<bool, StoreError> {
        self.with_locked_state(|db, state| {
            let deadline = Instant::now() + self.database.timeout() / 10;
            let mut learnt = Vec::new();
            let has_more = loop {
                let mut rows = Vec::new();
                for due in self.ledger.take_due(db, &self.settings, now)? {
                    let entry = due.entry()?;
                    let record = state.engine.close(due.id, &entry, due.outcome());
                    if due.outcome().is_pending(&self.settings) {
                        learnt.push((entry, record.reward));
                    }
                    rows.push(Row::from(&record));
                    closed.refusals.extend(record.refusal.map(|why| (due.id, *why)));
                }
                log::append(db, &self.name, &rows)?;
                closed.decisions += rows.len() as u64;
                if rows.len() < CHUNK || Instant::now() > deadline {
                    break rows.len() == CHUNK;
                }
            };
            if !learnt.is_empty() {
                state.save_learning(db, self.ledger, &learnt)?;
            }
            Ok(has_more)
        })
    }
}
