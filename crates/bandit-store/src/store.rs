use std::ffi::OsStr;
use std::fmt;
use std::sync::Arc;

use bandit_catalogue::{AnyContextPolicy, Spec};
use bandit_live::engine::Outcome;
use bandit_live::support::check;
use bandit_live::{DecisionId, Error, Experiment, Row, Settings};

use crate::database::{CHUNK, Connection, Database, values};
use crate::definition::Definition;
use crate::ledger::{Entry, Ledger, Pending};
use crate::state::State;
use crate::{
    DatabaseError, Engine, Options, StoreError, StoredExperiment, check_text, log, schema,
};

/// An engine, its pending decisions, and the number of its next decision.
pub(crate) type Parts = (Engine, Vec<(DecisionId, Entry, Outcome)>, u64);

/// A database that holds named experiments and their logs. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    pub(crate) database: Arc<Database>,
}

impl Store {
    /// Opens the SQLite file at a path, or the PostgreSQL database at a `postgres://` URL. The file
    /// and the tables are created if they are missing. Only its owner may read a new file.
    ///
    /// # Errors
    /// If the database cannot be reached, is not a store, or was made by a later release.
    pub fn open(location: impl AsRef<OsStr>) -> Result<Self, StoreError> {
        Self::options().open(location)
    }

    /// The default options, to change before opening.
    pub fn options() -> Options {
        Options::default()
    }

    /// Whether `location` is a PostgreSQL URL or a SQLite file, for programs that read other files too.
    ///
    /// Ask this before reading the file in any other way. On Unix, a process that opens and closes
    /// a store's file by itself drops the locks of its own connections.
    pub fn is_at(location: impl AsRef<OsStr>) -> bool {
        crate::database::is_at(location.as_ref())
    }

    pub(crate) fn connect(location: &OsStr, options: Options) -> Result<Self, StoreError> {
        let database = Database::new(location, options)?;
        database.with(|db| schema::prepare(db, options.create))?;
        Ok(Self { database: Arc::new(database) })
    }

    /// The names of its experiments, oldest first.
    ///
    /// # Errors
    /// If the database fails.
    pub fn names(&self) -> Result<Vec<String>, StoreError> {
        let sql = "SELECT name FROM bandit_experiments ORDER BY id";
        Ok(self.database.with(|db| db.query(sql, &[], |row| row.get(0)))?)
    }

    /// Opens an experiment, which is created if it is missing. Many processes may do so at once.
    ///
    /// The `policy` is any of the catalogue's, such as `"thompson"` or `"lin-ucb:features=8"`. One
    /// for rewards in [0, 1] is rescaled to the range in the `settings`. The `arms` are only those
    /// that it starts with: [`change`](StoredExperiment::change) adds and removes them later.
    ///
    /// # Errors
    /// [`Mismatch`](StoreError::Mismatch) if it exists with another policy or other settings. Also if
    /// an argument is not valid, or the database fails.
    pub fn experiment(
        &self,
        name: &str,
        policy: &str,
        arms: impl IntoIterator<Item = impl AsRef<str>>,
        settings: Settings,
    ) -> Result<StoredExperiment, StoreError> {
        let (arms, [low, high]) = (Vec::from_iter(arms), settings.reward_range());
        let spec = policy.parse::<Spec>()?.or_reward_range(low, high);
        let policy = AnyContextPolicy::from_spec(&spec, arms.len())?;
        self.experiment_from(name, Experiment::new(policy, arms, settings)?)
    }

    /// As [`experiment`](Self::experiment), but one that is missing starts as `initial` stands, with
    /// its rules and all that its policy has learnt.
    ///
    /// # Errors
    /// As for [`experiment`](Self::experiment).
    pub fn experiment_from(
        &self,
        name: &str,
        initial: Experiment<AnyContextPolicy>,
    ) -> Result<StoredExperiment, StoreError> {
        let initial = initial.into_parts();
        let definition = Definition::of(&initial.0);
        let experiment = match self.existing(name) {
            Err(StoreError::UnknownExperiment(_)) => {
                self.create(name, initial)?;
                self.existing(name)
            }
            found => found,
        }?;
        experiment.check_definition(definition).map(|()| experiment)
    }

    /// Opens an experiment with the policy and settings that it has.
    ///
    /// # Errors
    /// If there is none of this name, or the database fails.
    pub fn existing(&self, name: &str) -> Result<StoredExperiment, StoreError> {
        check_name(name)?;
        let found = self.database.with(|db| {
            find(db, name)?
                .map(|ledger| State::load(db, ledger).map(|state| (ledger, state)))
                .transpose()
        })?;
        let (ledger, state) = found.ok_or_else(|| StoreError::UnknownExperiment(name.into()))?;
        Ok(StoredExperiment::new(self.database.clone(), ledger, name, state))
    }

    /// Returns whether the name was free.
    pub(crate) fn create(&self, name: &str, parts: Parts) -> Result<bool, StoreError> {
        self.database.with(|db| {
            db.transaction(|db| {
                schema::lock_for_creation(db)?;
                let is_free = find(db, name)?.is_none();
                if is_free {
                    insert(db, name, parts)?;
                }
                Ok(is_free)
            })
        })
    }
}

impl fmt::Debug for Store {
    /// Leaves out the location, which may hold a password.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}

pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    check::size("the length in bytes of an experiment's name", name.len(), 1024)?;
    check_text("experiment's name", name)
}

fn find(db: &mut Connection, name: &str) -> Result<Option<Ledger>, DatabaseError> {
    let sql = "SELECT id FROM bandit_experiments WHERE name = $1";
    db.find(sql, &values![name], |row| row.get(0).map(Ledger))
}

fn insert(db: &mut Connection, name: &str, parts: Parts) -> Result<(), StoreError> {
    let (mut engine, pending, next_number) = parts;
    let ledger = Ledger(db.number("SELECT coalesce(max(id) + 1, 1) FROM bandit_experiments", &[])?);
    db.execute("INSERT INTO bandit_experiments VALUES ($1, $2, 0, 0)", &values![ledger.0, name])?;
    if next_number > 0 {
        ledger.add_worker(db, engine.settings().replica(), next_number)?;
    }
    for chunk in pending.chunks(CHUNK) {
        let (mut open, mut lost) = (Vec::new(), Vec::new());
        for (id, entry, outcome) in chunk {
            match *outcome {
                Outcome::Waiting => open.push(Pending::new(*id, entry, None)?),
                Outcome::Rewarded(reward) => {
                    let mut row = Pending::new(*id, entry, None)?;
                    row.reward = Some(reward);
                    open.push(row);
                }
                // It can take no reward, so nothing is gained by waiting.
                Outcome::Unknown => lost.push(Row::from(&engine.close(*id, entry, *outcome))),
            }
        }
        ledger.add(db, &open, None)?;
        log::append(db, name, &lost)?;
    }
    State::new(engine, next_number).save(db, ledger)
}
