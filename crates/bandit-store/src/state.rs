//! What an experiment has learnt, and the copies of it that processes work on.

mod saved;

pub(crate) use saved::Learnt;

use std::collections::BTreeSet;

use bandit_live::Arm;

use crate::database::{Connection, Result, values};
use crate::ledger::Ledger;
use crate::{DatabaseError, Engine, StoreError, check_text};

/// A copy of an experiment's state, which is current while the experiment has the same version.
#[derive(Clone)]
pub(crate) struct State {
    pub(crate) engine: Engine,
    /// A hash of all saves so far. Unlike a counter, it shows that a copy is stale even after a
    /// backup is restored.
    pub(crate) version: i64,
    /// Orders the saves. An update raises it by its length in bytes.
    position: i64,
    /// The length in bytes of the last whole state that this copy read or wrote.
    size: i64,
    /// Under a policy that heeds pending pulls, all workers number their decisions in one series.
    /// The engine's counts cover those below this number, so catching up reads only the rest.
    pub(crate) counted: u64,
    counted_when_saved: u64,
    /// The ids in `bandit_arms`.
    listed_arms: BTreeSet<usize>,
}

impl State {
    /// A state that has not been saved yet.
    pub(crate) fn new(engine: Engine, counted: u64) -> Self {
        let listed_arms = BTreeSet::new();
        Self {
            engine,
            version: 0,
            position: 0,
            size: 0,
            counted,
            counted_when_saved: 0,
            listed_arms,
        }
    }

    pub(crate) fn latest_version(db: &mut Connection, ledger: Ledger) -> Result<i64> {
        db.number("SELECT version FROM bandit_experiments WHERE id = $1", &values![ledger.0])
    }

    /// As [`latest_version`](Self::latest_version), and no one else can change the state or take
    /// this lock until the transaction ends.
    pub(crate) fn lock(db: &mut Connection, ledger: Ledger) -> Result<i64> {
        let sql = "SELECT version FROM bandit_experiments WHERE id = $1 FOR UPDATE";
        db.number(sql, &values![ledger.0])
    }

    /// Tells a policy that heeds pending pulls of those that other workers have made.
    pub(crate) fn catch_up(&mut self, db: &mut Connection, ledger: Ledger) -> Result<()> {
        if self.engine.heeds_pending() {
            let series = self.engine.settings().replica();
            for (number, arm) in ledger.pulls_since(db, series, self.counted)? {
                self.shift_pending(arm, 1)?;
                self.counted = self.counted.max(number + 1);
            }
        }
        Ok(())
    }

    /// Changes an arm's count of pending pulls, if it is still in service.
    pub(crate) fn shift_pending(&mut self, arm: Option<usize>, by: i64) -> Result<()> {
        let arms = self.engine.arms();
        let Some(place) = arm.and_then(|id| arms.binary_search_by_key(&id, Arm::id).ok()) else {
            return Ok(());
        };
        let (id, count) = (arms[place].id(), arms[place].pending().saturating_add_signed(by));
        self.engine.set_pending(id, count).map_err(DatabaseError::damaged)
    }

    /// How many rows a process that loads the state must read to catch up.
    pub(crate) fn unsaved_pulls(&self) -> u64 {
        self.counted - self.counted_when_saved
    }

    /// Brings `bandit_arms` into line with the engine's arms.
    fn list_arms(&mut self, db: &mut Connection, ledger: Ledger) -> Result<(), StoreError> {
        let arms = self.engine.arms();
        let mut added = Vec::new();
        for arm in arms.iter().filter(|arm| !self.listed_arms.contains(&arm.id())) {
            check_text("arm's name", arm.name())?;
            added.push(values![arm.id() as i64, arm.name()]);
        }
        let sql = "INSERT INTO bandit_arms SELECT $1, $2, $3 /*FROM rows*/";
        db.execute_each(sql, &values![ledger.0], &added)?;
        let ids = arms.iter().map(Arm::id).collect();
        let removed =
            Vec::from_iter(self.listed_arms.difference(&ids).map(|&id| values![id as i64]));
        let sql = "DELETE FROM bandit_arms /*USING rows*/
                   WHERE /*KEY*/(experiment = $1 AND arm = $2)";
        db.execute_each(sql, &values![ledger.0], &removed)?;
        self.listed_arms = ids;
        Ok(())
    }
}
