#![doc = include_str!("../README.md")]

mod database;
mod definition;
mod error;
mod experiment;
mod group;
mod import;
mod ledger;
mod log;
mod options;
mod request;
mod schema;
mod state;
mod store;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bandit_catalogue::{AnyContext, AnyContextPolicy};
pub use bandit_contextual::Context;
pub use bandit_live::{
    Arm, Decision, DecisionId, Experiment, LiveError, LogFormat, Receipt, Row, Settings, Totals,
};
pub use error::{DatabaseError, Failure, StoreError};
pub use experiment::{Closed, StoredExperiment};
pub use log::Log;
pub use options::Options;
pub use request::{Request, Reward};
pub use store::Store;

/// The policy, settings, rules and arms of a stored experiment.
pub type Engine = bandit_live::engine::Engine<AnyContextPolicy>;

/// Poisoning is harmless here, since a call takes a value out of its mutex before it changes it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// PostgreSQL's text cannot hold a NUL. Refusing it at once keeps it from failing a later commit.
fn check_text(what: &'static str, text: &str) -> Result<(), bandit_live::Error> {
    if text.contains('\0') {
        return Err(bandit_live::Error::invalid(what, "a store cannot keep a NUL character"));
    }
    Ok(())
}
