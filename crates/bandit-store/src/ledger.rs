//! The pending decisions of one experiment, and the workers who number them.

use std::collections::BTreeMap;
use std::time::Duration;

use bandit_catalogue::AnyTicket;
use bandit_live::engine::Outcome;
use bandit_live::{DecisionId, Error, Settings};

use crate::database::{CHUNK, Connection, Result, Row, Value, values};
use crate::{DatabaseError, Reward, check_text};

pub(crate) type Entry = bandit_live::engine::Entry<AnyTicket>;

/// A row of `bandit_pending`.
pub(crate) struct Pending {
    pub(crate) id: DecisionId,
    time: i64,
    drawn_by: Option<i64>,
    arm: Option<i64>,
    pub(crate) reward: Option<f64>,
    pub(crate) reward_keys: Option<String>,
    entry: String,
}

impl Pending {
    pub(crate) fn new(id: DecisionId, entry: &Entry, drawn_by: Option<u32>) -> Result<Self, Error> {
        check_text("arm's name", entry.arm())?;
        entry.user().map(|key| check_text("user's key", key)).transpose()?;
        let time = entry.time().as_nanos().try_into().map_err(|_| {
            let allowed = "under 9.2e9 in a store, which is the year 2262";
            Error::out_of_range("the time in seconds", allowed, entry.time().as_secs_f64())
        })?;
        let arm = entry.arm_id().map(|arm| arm as i64);
        let entry = serde_json::to_string(entry).map_err(|why| Error::invalid("decision", why))?;
        let drawn_by = drawn_by.map(i64::from);
        Ok(Self { id, time, drawn_by, arm, reward: None, reward_keys: None, entry })
    }

    fn read(row: Row<'_>) -> Result<Self> {
        let part = |column| row.get::<i64>(column);
        Ok(Self {
            id: DecisionId::from_parts(part(0)? as u32, part(1)? as u64, part(2)? as u32),
            time: row.get(3)?,
            arm: row.get(4)?,
            reward: row.get(5)?,
            reward_keys: row.get(6)?,
            entry: row.get(7)?,
            drawn_by: row.get(8)?,
        })
    }

    pub(crate) fn entry(&self) -> Result<Entry> {
        serde_json::from_str(&self.entry)
            .map_err(|why| DatabaseError::damaged(format_args!("decision {}: {why}", self.id)))
    }

    pub(crate) fn time(&self) -> Duration {
        Duration::from_nanos(self.time as u64)
    }

    pub(crate) fn arm_id(&self) -> Option<usize> {
        self.arm.map(|arm| arm as usize)
    }

    /// Its values for an `INSERT`, from the third parameter on.
    fn values(&self) -> [Value<'_>; 8] {
        let [worker, number, stamp] = parts(self.id);
        values![
            worker,
            number,
            stamp,
            self.drawn_by,
            self.time,
            self.arm,
            self.reward,
            &*self.entry
        ]
    }

    pub(crate) fn outcome(&self) -> Outcome {
        self.reward.map_or(Outcome::Waiting, Outcome::Rewarded)
    }
}

/// The time of the latest decision whose window has passed.
fn last_due(settings: &Settings, now: Duration) -> i64 {
    now.checked_sub(settings.window())
        .map_or(-1, |time| time.as_nanos().try_into().unwrap_or(i64::MAX))
}

/// The worker, the number and the stamp.
fn parts(id: DecisionId) -> [Value<'static>; 3] {
    values![i64::from(id.replica()), id.number() as i64, i64::from(id.stamp())]
}

/// The key of an experiment in the store's tables.
#[derive(Clone, Copy)]
pub(crate) struct Ledger(pub(crate) i64);

impl Ledger {
    /// Adds all of `rows`, or none if a `version` is given and the state has another. With a
    /// version there may be at most a [`CHUNK`] of them.
    pub(crate) fn add(
        self,
        db: &mut Connection,
        rows: &[Pending],
        version: Option<i64>,
    ) -> Result<bool> {
        let rows = Vec::from_iter(rows.iter().map(Pending::values));
        let sql = "INSERT INTO bandit_pending
                   SELECT $1, $3, $4, $5, $6, $7, $8, $9, NULL, $10 /*FROM rows*/
                   WHERE $2 IS NULL OR $2 = (SELECT version FROM bandit_experiments WHERE id = $1)";
        Ok(!db.execute_each(sql, &values![self.0, version], &rows)?.contains(&false))
    }

    /// Adds `row` under the experiment's lock, unless the state has another `version` or another
    /// worker has taken the row's number.
    pub(crate) fn add_in_turn(
        self,
        db: &mut Connection,
        row: &Pending,
        version: i64,
    ) -> Result<bool> {
        let sql = "INSERT INTO bandit_pending SELECT $1, $3, $4, $5, $6, $7, $8, $9, NULL, $10
                   WHERE $2 = (SELECT version FROM bandit_experiments WHERE id = $1 FOR UPDATE)
                   ON CONFLICT DO NOTHING";
        Ok(db.execute_each(sql, &values![self.0, version], &[row.values()])?[0])
    }

    /// Deletes those of `rows` that are there, and says which those were.
    pub(crate) fn delete(self, db: &mut Connection, rows: &[Pending]) -> Result<Vec<bool>> {
        let keys = Vec::from_iter(rows.iter().map(|row| {
            let [worker, number, _] = parts(row.id);
            values![worker, number, row.drawn_by]
        }));
        let sql = "DELETE FROM bandit_pending /*USING rows*/
                   WHERE /*KEY*/(experiment = $1 AND worker = $2 AND number = $3)
                   AND drawn_by IS NOT DISTINCT FROM $4";
        db.execute_each(sql, &values![self.0], &keys)
    }

    /// Records each reward that is the first of an open decision whose arm is in service, and says
    /// which those were. This usual case needs no reading first.
    pub(crate) fn record_first_rewards(
        self,
        db: &mut Connection,
        rewards: &[&Reward],
        settings: &Settings,
    ) -> Result<Vec<bool>> {
        let rows = Vec::from_iter(rewards.iter().map(|reward| {
            let ([worker, number, stamp], due) = (parts(reward.id), last_due(settings, reward.now));
            values![worker, number, stamp, due, reward.value, reward.key.as_deref()]
        }));
        let sql = "UPDATE bandit_pending AS p SET reward = $6, reward_keys = $7 /*FROM rows*/
                   WHERE /*KEY*/(experiment = $1 AND worker = $2 AND number = $3) AND p.stamp = $4
                   AND p.time > $5 AND p.reward IS NULL AND (p.arm IS NULL OR EXISTS
                       (SELECT 1 FROM bandit_arms AS a WHERE a.experiment = $1 AND a.arm = p.arm))";
        db.execute_each(sql, &values![self.0], &rows)
    }

    /// The row with this id's worker and number, locked against `expire` until the commit.
    pub(crate) fn lock(self, db: &mut Connection, id: DecisionId) -> Result<Option<Pending>> {
        let [worker, number, _] = parts(id);
        let sql = "SELECT worker, number, stamp, time, arm, reward, reward_keys, entry, drawn_by
                   FROM bandit_pending WHERE experiment = $1 AND worker = $2 AND number = $3 FOR UPDATE";
        db.find(sql, &values![self.0, worker, number], Pending::read)
    }

    pub(crate) fn save_reward(self, db: &mut Connection, row: &Pending) -> Result<()> {
        let [worker, number, _] = parts(row.id);
        let sql = "UPDATE bandit_pending SET reward = $4, reward_keys = $5
                   WHERE experiment = $1 AND worker = $2 AND number = $3";
        let values = values![self.0, worker, number, row.reward, row.reward_keys.as_deref()];
        db.execute(sql, &values).map(drop)
    }

    pub(crate) fn has_lost_its_arm(self, db: &mut Connection, row: &Pending) -> Result<bool> {
        let sql = "SELECT count(*) FROM bandit_arms WHERE experiment = $1 AND arm = $2";
        Ok(row.arm.is_some() && db.number(sql, &values![self.0, row.arm])? == 0)
    }

    /// Whether a decision that is not pending has been closed, and so is not unknown.
    pub(crate) fn has_closed(self, db: &mut Connection, id: DecisionId) -> Result<bool> {
        let sql = "SELECT closed_below FROM bandit_workers WHERE experiment = $1 AND worker = $2";
        let below = db.find(sql, &values![self.0, parts(id)[0]], |row| row.get::<i64>(0))?;
        Ok(below.is_some_and(|below| id.number() < below as u64))
    }

    pub(crate) fn has_due(
        self,
        db: &mut Connection,
        settings: &Settings,
        now: Duration,
    ) -> Result<bool> {
        let sql = "SELECT time FROM bandit_pending
                   WHERE experiment = $1 AND time >= 0 AND time <= $2 ORDER BY time LIMIT 1";
        Ok(db.find(sql, &values![self.0, last_due(settings, now)], |_| Ok(()))?.is_some())
    }

    /// Removes and returns the oldest decisions whose window has passed, up to a [`CHUNK`] of them.
    ///
    /// A reward that races with this either commits first and is returned here, or finds its row
    /// gone and is refused. A row whose reward is being committed is left for the next call.
    pub(crate) fn take_due(
        self,
        db: &mut Connection,
        settings: &Settings,
        now: Duration,
    ) -> Result<Vec<Pending>> {
        let sql = "SELECT worker, number, stamp, time, arm, reward, reward_keys, entry, drawn_by
                   FROM bandit_pending WHERE experiment = $1 AND time >= 0 AND time <= $2
                   ORDER BY time, worker, number LIMIT $3 FOR UPDATE SKIP LOCKED";
        let values = values![self.0, last_due(settings, now), CHUNK as i64];
        let mut due = db.query(sql, &values, Pending::read)?;
        self.delete(db, &due)?;

        let mut closed_below = BTreeMap::new();
        for Pending { id, .. } in &due {
            let below = closed_below.entry(id.replica()).or_default();
            *below = u64::max(*below, id.number() + 1);
        }
        // Only times can order the decisions of several workers, but one worker's true order is known.
        if closed_below.len() == 1 {
            due.sort_by_key(|row| row.id);
        }
        let rows = Vec::from_iter(
            closed_below
                .into_iter()
                .map(|(worker, below)| values![i64::from(worker), below as i64]),
        );
        let sql = "UPDATE bandit_workers SET closed_below = $3 /*FROM rows*/
                   WHERE /*KEY*/(experiment = $1 AND worker = $2) AND closed_below < $3";
        db.execute_each(sql, &values![self.0], &rows)?;
        Ok(due)
    }

    /// The number and the arm of each of a worker's decisions, from the number `first` on.
    pub(crate) fn pulls_since(
        self,
        db: &mut Connection,
        worker: u32,
        first: u64,
    ) -> Result<Vec<(u64, Option<usize>)>> {
        let sql = "SELECT number, arm FROM bandit_pending
                   WHERE experiment = $1 AND worker = $2 AND number >= $3";
        db.query(sql, &values![self.0, i64::from(worker), first as i64], |row| {
            Ok((row.get::<i64>(0)? as u64, row.get::<Option<i64>>(1)?.map(|arm| arm as usize)))
        })
    }

    pub(crate) fn count(self, db: &mut Connection) -> Result<u64> {
        let sql = "SELECT count(*) FROM bandit_pending WHERE experiment = $1";
        Ok(db.number(sql, &values![self.0])? as u64)
    }

    /// For each arm, how many of its decisions have not been learnt.
    pub(crate) fn count_by_arm(
        self,
        db: &mut Connection,
        settings: &Settings,
    ) -> Result<BTreeMap<usize, u64>> {
        let sql = "SELECT arm, count(*), count(reward) FROM bandit_pending
                   WHERE experiment = $1 AND arm IS NOT NULL GROUP BY arm";
        let counts = db.query(sql, &values![self.0], |row| {
            let learnt = if settings.learns_on_arrival() { row.get(2)? } else { 0 };
            Ok((row.get::<i64>(0)? as usize, (row.get::<i64>(1)? - learnt) as u64))
        })?;
        Ok(counts.into_iter().collect())
    }

    /// A worker's number that nobody has had, or else `first`. The experiment must be locked.
    pub(crate) fn claim_worker(self, db: &mut Connection, first: u32) -> Result<u32> {
        let sql = "SELECT coalesce(max(worker) + 1, $2) FROM bandit_workers WHERE experiment = $1";
        let worker = db.number(sql, &values![self.0, i64::from(first)])?;
        let worker = worker.try_into().map_err(|_| DatabaseError::damaged("it has 2³² workers"))?;
        self.add_worker(db, worker, 0).map(|()| worker)
    }

    pub(crate) fn add_worker(
        self,
        db: &mut Connection,
        worker: u32,
        closed_below: u64,
    ) -> Result<()> {
        let sql = "INSERT INTO bandit_workers VALUES ($1, $2, $3)";
        db.execute(sql, &values![self.0, i64::from(worker), closed_below as i64]).map(drop)
    }
}
