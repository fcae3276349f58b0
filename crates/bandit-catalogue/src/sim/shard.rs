//! One process's part of an experiment.

use std::fmt;
use std::ops::ControlFlow;
use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bandit_sim::{Job, Records};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Description;
use crate::{CatalogueError, Result, limits};

/// How far a simulation has come, in rounds over all the runs that it had left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The rounds that have been played.
    pub done: u64,
    /// The rounds to play in all.
    pub total: u64,
}

/// A callback for progress, which any thread may call. Returning `Break` cancels the simulation.
pub type Watch<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// Saves the runs that have finished.
pub type Save<'a> = &'a (dyn Fn(&Shard) -> Result<()> + Sync);

/// Every nth run of an experiment, written `3/16` for the share with index 3 of 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Share {
    index: u64,
    count: u64,
}

impl Share {
    /// Every run.
    pub const ALL: Self = Self { index: 0, count: 1 };

    /// Its number, from 0.
    pub fn index(self) -> u64 {
        self.index
    }

    /// The number of shares that the runs are split into.
    pub fn count(self) -> u64 {
        self.count
    }

    /// The numbers of this share's runs, in the case at `place`, which has `runs` of them.
    fn numbers(self, place: usize, runs: u64) -> impl Iterator<Item = u64> {
        let dealt = place as u64 * runs % self.count;
        ((self.index + self.count - dealt) % self.count..runs).step_by(self.count as usize)
    }
}

impl FromStr for Share {
    type Err = CatalogueError;

    fn from_str(text: &str) -> Result<Self> {
        let numbers =
            text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
        let (index, count) =
            numbers.ok_or_else(|| CatalogueError::other("write a shard as in 3/16"))?;
        if index >= count {
            let reason = "shards count from 0, so the first number is below the second";
            return Err(CatalogueError::other(reason));
        }
        limits::SHARDS.check(count)?;
        Ok(Self { index, count })
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Share {
    type Error = CatalogueError;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Share> for String {
    fn from(share: Share) -> Self {
        share.to_string()
    }
}

/// The runs of one [`Share`] that have finished. [`Plan::shard`](super::Plan::shard) makes one.
#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Shard {
    share: Share,
    #[serde(rename = "experiment")]
    pub(super) description: Description,
    /// An entry for each case.
    pub(super) records: Vec<Option<Records>>,
}

impl Shard {
    pub(super) fn new(description: Description, share: Share) -> Self {
        Self { share, records: vec![None; description.cases().count()], description }
    }

    /// Which runs are its own.
    pub fn share(&self) -> Share {
        self.share
    }

    /// The experiment that it is a part of.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The number of runs that have been played.
    pub fn finished_runs(&self) -> usize {
        self.records.iter().flatten().map(|records| records.runs().len()).sum()
    }

    /// The number of its runs that are still to be played.
    pub fn unfinished_runs(&self) -> usize {
        (0..self.records.len()).map(|place| self.runs_left(place).count()).sum()
    }

    /// The runs of both, as a part of the whole experiment. Any order gives the same numbers.
    ///
    /// # Errors
    /// If they are of different experiments, or have a run in common.
    pub fn merge(mut self, other: Self) -> Result<Self> {
        other.check_experiment(&self.description)?;
        for (place, records) in other.records.into_iter().enumerate() {
            records.map(|records| self.add(place, records)).transpose()?;
        }
        Ok(Self { share: Share::ALL, ..self })
    }

    pub(super) fn check_experiment(&self, expected: &Description) -> Result<()> {
        expected.difference(&self.description).map_or(Ok(()), |difference| {
            Err(CatalogueError::other(format!("the shard is of an experiment with {difference}")))
        })
    }

    pub(super) fn play(
        self,
        jobs: &[Job<'_>],
        watch: Watch<'_>,
        save: Option<Save<'_>>,
    ) -> Result<Self> {
        let left: Vec<Vec<u64>> =
            (0..jobs.len()).map(|place| self.runs_left(place).collect()).collect();
        let names: Vec<String> =
            self.description.cases().map(|(_, policy)| policy.name()).collect();
        let rounds = |place: usize| left[place].len() as u64 * jobs[place].simulation().horizon();
        let total = (0..jobs.len()).map(rounds).fold(0, u64::saturating_add);
        let (done, is_cancelled) = (AtomicU64::new(0), AtomicBool::new(false));
        let report = |rounds| {
            let done = done.fetch_add(rounds, Ordering::Relaxed) + rounds;
            if is_cancelled.load(Ordering::Relaxed) || watch(Progress { done, total }).is_break() {
                is_cancelled.store(true, Ordering::Relaxed);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        };

        // Threads take pieces in order and never wait for each other, whatever the shape of the
        // sweep. Small pieces matter only if finished runs are saved.
        let pieces = left.iter().enumerate().flat_map(|(place, numbers)| {
            let size = save.map_or(usize::MAX, |_| runs_in_a_piece(numbers.len(), &jobs[place]));
            numbers.chunks(size).map(move |numbers| (place, numbers))
        });
        let shared = Mutex::new((self, Instant::now() + LEAST_WAIT));
        pieces.par_bridge().try_for_each(|(place, numbers)| -> Result<()> {
            let played = jobs[place].records_until(numbers.iter().copied(), &report);
            let stopped = format_args!("policy {} stopped", names[place]);
            let played = played.map_err(|error| CatalogueError::from(error).at(stopped))?;
            let (shard, next_save) = &mut *shared.lock().expect("no thread panics");
            shard.add(place, played.ok_or(CatalogueError::Cancelled)?)?;
            let now = Instant::now();
            if let Some(save) = save.filter(|_| now >= *next_save) {
                save(shard)?;
                *next_save = Instant::now() + LEAST_WAIT.max(WAIT_PER_SAVE * now.elapsed());
            }
            Ok(())
        })?;
        let (shard, _) = shared.into_inner().expect("no thread panics");
        save.map(|save| save(&shard)).transpose()?;
        Ok(shard)
    }

    fn runs_left(&self, place: usize) -> impl Iterator<Item = u64> {
        let scenario = &self.description.scenarios[place / self.description.policies.len()];
        let done = self.records[place].as_ref().map_or(&[][..], Records::runs);
        let numbers = self.share.numbers(place, scenario.simulation.runs());
        numbers.filter(|number| done.binary_search_by_key(number, |run| run.number).is_err())
    }

    fn add(&mut self, place: usize, more: Records) -> Result<()> {
        self.records[place] = Some(match self.records[place].take() {
            Some(records) => records.merge(more)?,
            None => more,
        });
        Ok(())
    }
}

#[derive(Deserialize)]
struct Unchecked {
    share: Share,
    experiment: Description,
    records: Vec<Option<Records>>,
}

impl TryFrom<Unchecked> for Shard {
    type Error = &'static str;

    fn try_from(Unchecked { share, experiment, records }: Unchecked) -> Result<Self, Self::Error> {
        let cases = experiment.scenarios.len() * experiment.policies.len();
        if cases == 0 || cases != records.len() {
            return Err("it has the wrong number of cases");
        }
        for (place, (scenario, _)) in experiment.cases().enumerate() {
            experiment.environments.get(scenario.environment).ok_or("an environment is missing")?;
            let Some(records) = &records[place] else { continue };
            let mut own = share.numbers(place, scenario.simulation.runs());
            let all_own = records.runs().iter().all(|run| own.any(|number| number == run.number));
            if !all_own || *records.simulation() != scenario.simulation {
                return Err("it holds foreign runs");
            }
        }
        Ok(Self { share, description: experiment, records })
    }
}

/// The least time between two saves.
const LEAST_WAIT: Duration = Duration::from_secs(1);
/// The wait is also at least this many times as long as the last save took.
const WAIT_PER_SAVE: u32 = 30;

/// How many of a job's `runs` to play before they count as finished work.
fn runs_in_a_piece(runs: usize, job: &Job<'_>) -> usize {
    const LEAST_ROUNDS: u64 = 1 << 18;
    const MOST_PIECES: usize = 1000;
    (LEAST_ROUNDS.div_ceil(job.simulation().horizon()) as usize).max(runs / MOST_PIECES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_deal_out_every_run_once_and_evenly() {
        for (cases, runs, count) in [(1, 10, 3), (7, 1, 3), (3, 5, 4), (2, 2, 9)] {
            let hand = |index| {
                let share = Share { index, count };
                (0..cases)
                    .flat_map(move |place| share.numbers(place, runs).map(move |n| (place, n)))
            };
            let mut all: Vec<_> = (0..count).flat_map(hand).collect();
            all.sort_unstable();
            assert!(
                all.into_iter().eq((0..cases).flat_map(|place| (0..runs).map(move |n| (place, n))))
            );
            assert!(hand(0).count() - hand(count - 1).count() <= 1);
        }
    }
}
