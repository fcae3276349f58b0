use bandit_core::Error;
use bandit_core::regret::Notion;

use crate::{Curve, Pulls, Simulation, Summary, Tally};

/// With many arms, pulls are kept at fewer checkpoints, so as to hold about this many counts.
const PULL_COUNTS: usize = 1 << 15;

/// The results of some of a [`Job`](crate::Job)'s runs, to save, send and merge.
///
/// Merging in any order and grouping gives the same numbers as one process. Records know their plan
/// and their [origin](crate::Job::with_label), and merge only with others that have the same.
#[derive(Clone, Debug, PartialEq)]
pub struct Records {
    simulation: Simulation,
    /// Names the policy and the environment. Records saved by version 0.1 have none.
    origin: Option<String>,
    notion: Notion,
    runs: Vec<Run>,
    /// An entry for each run, or none at all if the environment does not know its means.
    optimal: Vec<OptimalPulls>,
    /// Whole numbers add up exactly in any order, so the runs share one table.
    pulls: Vec<PullTotals>,
}

/// The result of one run.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Run {
    /// Its number, from 0.
    pub number: u64,
    /// The regret at each checkpoint.
    pub regret: Vec<f64>,
    /// The total reward at each checkpoint.
    pub reward: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct OptimalPulls {
    run: u64,
    /// The count so far, at each checkpoint.
    counts: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct PullTotals {
    round: u64,
    totals: Vec<u64>,
}

impl Records {
    /// The plan that the runs followed.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// The runs that are here, in the order of their numbers.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The numbers of the plan's runs that are not here.
    pub fn missing(&self) -> impl Iterator<Item = u64> + '_ {
        let mut present = self.runs.iter().map(|run| run.number).peekable();
        (0..self.simulation.runs()).filter(move |number| present.next_if_eq(number).is_none())
    }

    /// The runs of both.
    ///
    /// # Errors
    /// If they share a run, or differ in their plan, their policy or their environment.
    pub fn merge(mut self, other: Self) -> Result<Self, Error> {
        if self.experiment() != other.experiment() {
            return Err(Error::invalid("records", "they come from different experiments"));
        }
        if self.origin != other.origin {
            let [ours, theirs] = [&self.origin, &other.origin]
                .map(|origin| origin.as_deref().unwrap_or("an earlier release"));
            let reason = format_args!("some come from {ours}, and others from {theirs}");
            return Err(Error::invalid("records", reason));
        }
        for (ours, theirs) in self.pulls.iter_mut().zip(&other.pulls) {
            ours.add(&theirs.totals);
        }
        self.runs.extend(other.runs);
        self.optimal.extend(other.optimal);
        self.in_order()
    }

    /// The summary of all the plan's runs.
    ///
    /// # Errors
    /// If a run is missing, or the results are so large that their variance overflows.
    pub fn summary(&self) -> Result<Summary, Error> {
        let planned = self.simulation.runs();
        if let Some(first) = self.missing().next() {
            let count = planned - self.runs.len() as u64;
            let reason = format_args!("they lack {count} of {planned} runs, first run {first}");
            return Err(Error::invalid("records", reason));
        }
        let rounds = self.simulation.checkpoints();
        let mean_pulls = |pulls: &PullTotals| Pulls {
            round: pulls.round,
            mean: pulls.totals.iter().map(|&total| total as f64 / planned as f64).collect(),
        };
        let share = |run: usize, place| {
            since_previous(&self.optimal[run].counts, place) as f64
                / since_previous(rounds, place) as f64
        };
        let optimal_share =
            (!self.optimal.is_empty()).then(|| Curve::of(rounds, self.optimal.len(), &share));
        Ok(Summary {
            optimal_share: optimal_share.transpose()?,
            notion: self.notion,
            regret: Curve::of(rounds, self.runs.len(), &|run, place| self.runs[run].regret[place])?,
            reward: Curve::of(rounds, self.runs.len(), &|run, place| self.runs[run].reward[place])?,
            pulls: self.pulls.iter().map(mean_pulls).collect(),
            final_regrets: self.runs.iter().map(|run| run.regret[rounds.len() - 1]).collect(),
        })
    }

    pub(crate) fn empty(simulation: &Simulation, arms: usize, notion: Notion) -> Self {
        let zeros = |round| PullTotals { round, totals: vec![0; arms] };
        let pulls = pull_rounds(simulation, arms).map(zeros).collect();
        let simulation = simulation.clone();
        Self { simulation, origin: None, notion, runs: Vec::new(), optimal: Vec::new(), pulls }
    }

    pub(crate) fn with_origin(self, origin: &str) -> Self {
        Self { origin: Some(origin.into()), ..self }
    }

    pub(crate) fn count_pulls(&mut self, tally: &Tally) {
        if let Ok(place) = self.pulls.binary_search_by_key(&tally.rounds, |pulls| pulls.round) {
            self.pulls[place].add(&tally.pulls);
        }
    }

    /// Call [`in_order`](Self::in_order) after the last.
    pub(crate) fn push(&mut self, run: Run, optimal_pulls: Vec<u64>) -> Result<(), Error> {
        if !optimal_pulls.is_empty() {
            check_optimal_pulls(&optimal_pulls, &self.simulation)?;
            self.optimal.push(OptimalPulls { run: run.number, counts: optimal_pulls });
        }
        self.runs.push(run);
        Ok(())
    }

    pub(crate) fn in_order(mut self) -> Result<Self, Error> {
        self.runs.sort_by_key(|run| run.number);
        if let Some(pair) = self.runs.windows(2).find(|pair| pair[0].number == pair[1].number) {
            let reason = format_args!("run {} is there twice", pair[0].number);
            return Err(Error::invalid("records", reason));
        }
        self.optimal.sort_by_key(|optimal| optimal.run);
        let counted = self.optimal.iter().map(|optimal| optimal.run);
        if !self.optimal.is_empty() && !counted.eq(self.runs.iter().map(|run| run.number)) {
            return Err(Error::invalid("records", "the optimal pulls do not match the runs"));
        }
        Ok(self)
    }

    fn experiment(&self) -> (&Simulation, Notion, usize) {
        (&self.simulation, self.notion, self.pulls[0].totals.len())
    }
}

impl PullTotals {
    fn add(&mut self, pulls: &[u64]) {
        self.totals.iter_mut().zip(pulls).for_each(|(total, pulls)| *total += pulls);
    }
}

/// How much the total in this `place` has grown since the one before.
fn since_previous(totals: &[u64], place: usize) -> u64 {
    totals[place] - place.checked_sub(1).map_or(0, |before| totals[before])
}

fn check_optimal_pulls(counts: &[u64], simulation: &Simulation) -> Result<(), Error> {
    let rounds = simulation.checkpoints();
    let fits = |place| since_previous(counts, place) <= since_previous(rounds, place);
    if counts.len() == rounds.len() && counts.is_sorted() && (0..rounds.len()).all(fits) {
        return Ok(());
    }
    Err(Error::invalid("optimal pulls", "they do not fit the rounds played"))
}

/// Every so many checkpoints, ending with the horizon.
fn pull_rounds(simulation: &Simulation, arms: usize) -> impl Iterator<Item = u64> {
    let checkpoints = simulation.checkpoints();
    let stride = checkpoints.len().div_ceil((PULL_COUNTS / arms).max(1));
    checkpoints.iter().copied().rev().step_by(stride).rev()
}

bandit_core::saved! {
    type: Records,
    fields: {
        simulation: Simulation,
        #[serde(default)] origin: Option<String>,
        notion: Notion,
        runs: Vec<Run>,
        #[serde(default)] optimal: Vec<OptimalPulls>,
        pulls: Vec<PullTotals>,
    },
    load: Self { simulation, origin, notion, runs, optimal, pulls }.checked(),
}

#[cfg(feature = "serde")]
impl Records {
    /// Refuses loaded records whose parts do not fit together.
    fn checked(self) -> Result<Self, Error> {
        use bandit_core::support::check;

        let Self { simulation, runs, optimal, pulls, .. } = &self;
        optimal.iter().try_for_each(|run| check_optimal_pulls(&run.counts, simulation))?;
        for run in runs {
            check::count("a run's number", run.number, 0, simulation.runs() - 1)?;
            for curve in [&run.regret, &run.reward] {
                check::length("a run's curve", curve, simulation.checkpoints().len())?;
                curve.iter().try_for_each(|&value| check::finite("a result", value).map(drop))?;
            }
        }
        let arms = check::arms(pulls.first().map_or(0, |pulls| pulls.totals.len()))?;
        let adds_up = |PullTotals { round, totals }: &PullTotals| {
            let sum: u128 = totals.iter().copied().map(u128::from).sum();
            totals.len() == arms && sum == u128::from(*round) * runs.len() as u128
        };
        let rounds = pulls.iter().map(|pulls| pulls.round);
        if !rounds.eq(pull_rounds(simulation, arms)) || !pulls.iter().all(adds_up) {
            return Err(Error::invalid("records", "the pulls do not match the rounds"));
        }
        self.in_order()
    }
}
