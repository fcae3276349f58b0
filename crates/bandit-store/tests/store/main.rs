//! The store through its public calls, from one process.

mod failures;
mod log;
mod matches_memory;
mod opening;
mod rewards;
mod saving;
#[path = "../support/mod.rs"]
mod support;
mod workers;
