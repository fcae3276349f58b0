mod decide;
mod expire;
mod rewards;

pub use expire::Closed;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bandit_catalogue::Spec;
use bandit_live::{Forget, LiveError, Settings, Totals, UpdateTotals};

use crate::database::{Connection, Database};
use crate::definition::Definition;
use crate::ledger::{Ledger, Pending};
use crate::state::State;
use crate::{DatabaseError, Engine, Request, StoreError, lock};

/// An experiment in a [`Store`](crate::Store), with the calls of an in-memory
/// [`Experiment`](crate::Experiment).
///
/// Any number of threads, processes and machines may serve it. A clone is the same handle, and
/// threads that share a handle share their commits. It keeps working in both processes after a
/// `fork`. Calls block, and every time is a [`Duration`](std::time::Duration) since an epoch on which
/// all the processes agree, such as the Unix epoch.
#[derive(Clone)]
pub struct StoredExperiment(Arc<Shared>);

struct Shared {
    database: Arc<Database>,
    ledger: Ledger,
    name: String,
    definition: Definition,
    spec: Spec,
    settings: Settings,
    decisions: decide::Queue,
    rewards: rewards::Queue,
    /// Used by one thread at a time: the one that leads a group of decisions.
    drawer: Mutex<Option<decide::Drawer>>,
    /// A second copy of the state for every other call, so that learning holds up no decision. A
    /// call takes it out, and puts it back only if all its changes were committed.
    spare: Mutex<Option<State>>,
    /// Whether the drawer's copy is probably stale, so that deciding from it is not worth a try.
    drawer_is_behind: AtomicBool,
    /// Decisions whose commit may have gone through, although their callers got an error.
    unserved: Mutex<Vec<Pending>>,
}

impl StoredExperiment {
    pub(crate) fn new(database: Arc<Database>, ledger: Ledger, name: &str, state: State) -> Self {
        Self(Arc::new(Shared {
            database,
            ledger,
            name: name.into(),
            definition: Definition::of(&state.engine),
            spec: state.engine.policy().spec().clone(),
            settings: state.engine.settings().clone(),
            decisions: decide::Queue::new(),
            rewards: rewards::Queue::new(),
            drawer: Mutex::new(None),
            spare: Mutex::new(Some(state)),
            drawer_is_behind: AtomicBool::new(false),
            unserved: Mutex::default(),
        }))
    }

    /// Its name in the store.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its policy's name and parameters.
    pub fn spec(&self) -> &Spec {
        &self.0.spec
    }

    /// The settings with which it was created.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The number of decisions that [`expire`](Self::expire) has yet to close. It counts rows.
    ///
    /// # Errors
    /// If the database fails.
    pub fn pending(&self) -> Result<u64, StoreError> {
        Ok(self.0.database.with(|db| self.0.ledger.count(db))?)
    }

    /// A copy of the policy, the rules and the arms as they are now, with each arm's totals and
    /// pending pulls. It counts the pending rows, so it suits a dashboard and not each request.
    ///
    /// # Errors
    /// If the database fails.
    pub fn state(&self) -> Result<Engine, StoreError> {
        self.0.with_state(|db, state| {
            let pending = self.0.ledger.count_by_arm(db, &self.0.settings)?;
            let mut engine = state.engine.clone();
            engine.set_all_pending(|arm| pending.get(&arm).copied().unwrap_or(0))?;
            Ok(engine)
        })
    }

    /// Each arm's name and the share that it would have of requests like this one, or `None` if the
    /// policy can only draw. No decision is made.
    ///
    /// # Errors
    /// If the experiment refuses the request, or the database fails.
    pub fn shares(&self, request: &Request) -> Result<Option<Vec<(String, f64)>>, StoreError> {
        Ok(self.0.with_state(|_, State { engine, .. }| {
            let shares = request.lend(|request| engine.shares(request));
            let names = engine.arms().iter().map(|arm| arm.name().to_owned());
            Ok(shares.map(|shares| shares.map(|shares| names.zip(shares).collect())))
        })??)
    }

    /// Changes arms or rules, or teaches the policy history, in one transaction. Every process
    /// follows from its next call. If `change` fails, none of it is kept.
    ///
    /// It saves the whole policy, and every process then loads it. Other changes wait meanwhile, and
    /// on SQLite so does all writing. So `change` must be quick, and must not call the store. For the
    /// arms' counts of pending pulls, use [`state`](Self::state).
    ///
    /// ```
    /// # use bandit_store::{Settings, Store, Totals};
    /// # let folder = tempfile::tempdir()?;
    /// # let settings = Settings::new(std::time::Duration::from_secs(600), 7);
    /// # let store = Store::open(folder.path().join("live.db"))?;
    /// # let headlines = store.experiment("headlines", "thompson", ["plain", "warm"], settings)?;
    /// headlines.change(|engine| {
    ///     engine.add_arm("bold")?;
    ///     engine.remove_arm("warm")?;
    ///     engine.set_floor(0.02)
    /// })?;
    /// assert_eq!(headlines.state()?.arms()[1].name(), "bold");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If `change` or the database fails.
    pub fn change<T>(
        &self,
        change: impl FnOnce(&mut Engine) -> Result<T, LiveError>,
    ) -> Result<T, StoreError> {
        self.0.with_locked_state(|db, state| {
            let outcome = change(&mut state.engine)?;
            self.check_definition(Definition::of(&state.engine))?;
            state.save(db, self.0.ledger).map(|()| outcome)
        })
    }

    /// Learns the totals of pulls that were served elsewhere, such as yesterday's counts.
    ///
    /// # Errors
    /// If the arm is unknown, the policy cannot learn these totals, or the database fails.
    pub fn update_totals(&self, arm: &str, totals: Totals) -> Result<(), StoreError> {
        self.change(|engine| {
            engine.update_totals_by(arm, totals, |policy, arm, totals| {
                policy.plain_mut()?.update_totals(arm, totals)
            })
        })
    }

    /// Lets `ticks` pass for a policy that forgets by the clock. Call it from one process only.
    ///
    /// # Errors
    /// If the policy does not forget, or the database fails.
    pub fn advance(&self, ticks: u64) -> Result<(), StoreError> {
        self.change(|engine| {
            engine.advance_by(|policy| {
                let policy = policy.plain_mut()?;
                policy.check_forgets().map(|()| policy.advance(ticks))
            })
        })
    }

    pub(crate) fn check_definition(&self, given: Definition) -> Result<(), StoreError> {
        self.0.definition.check(&self.0.name, given)
    }
}

impl Shared {
    /// Lends `work` a connection and the current state.
    fn with_state<T>(
        &self,
        work: impl FnOnce(&mut Connection, &mut State) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.database.with(|db| {
            let spare = lock(&self.spare).take();
            let mut state = spare.map_or_else(|| State::load(db, self.ledger), Ok)?;
            let version = State::latest_version(db, self.ledger)?;
            self.refresh(db, &mut state, version)?;
            let outcome = work(db, &mut state)?;
            *lock(&self.spare) = Some(state);
            Ok(outcome)
        })
    }

    /// As [`with_state`](Self::with_state), in one transaction and under the experiment's lock. If
    /// `work` changes the state, it must save it.
    fn with_locked_state<T>(
        &self,
        work: impl FnOnce(&mut Connection, &mut State) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        // The state is loaded before the lock is taken, and seldom has to be loaded again under it.
        let outcome = self.with_state(|db, state| {
            db.transaction(|db| {
                let version = State::lock(db, self.ledger)?;
                self.refresh(db, state, version)?;
                work(db, state)
            })
        });
        self.drawer_is_behind.store(true, Ordering::Relaxed);
        outcome
    }

    /// Brings a copy up to `version`, and up to the other workers' pending pulls.
    fn refresh(
        &self,
        db: &mut Connection,
        state: &mut State,
        version: i64,
    ) -> Result<(), DatabaseError> {
        if state.version != version && !state.follow_updates(db, self.ledger)? {
            let spare =
                lock(&self.spare).as_ref().filter(|spare| spare.version == version).cloned();
            let newer = spare.map_or_else(|| State::load(db, self.ledger), Ok)?;
            let older = std::mem::replace(state, newer);
            state.engine.continue_drawing_from(older.engine);
        }
        state.catch_up(db, self.ledger)
    }
}

impl fmt::Debug for StoredExperiment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredExperiment").field("name", &self.0.name).finish_non_exhaustive()
    }
}
