use bandit_core::Error;
use bandit_core::regret::Notion;
use bandit_core::support::check;
use rayon::prelude::*;

use crate::Difference;

/// The results of all the runs of one policy in one environment.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Summary {
    /// Which regret the environment measured.
    pub notion: Notion,
    /// The total regret so far, at each checkpoint.
    pub regret: Curve,
    /// The total reward, from which [`regret::realised`](crate::regret::realised) follows.
    pub reward: Curve,
    /// The pulls of each arm, at every checkpoint. Where arms × checkpoints would pass 32,768 they
    /// are at every second, third, … checkpoint. The last entry is always at the horizon.
    pub pulls: Vec<Pulls>,
    /// Each run's regret at the horizon, in run order, for histograms and paired comparisons.
    pub final_regrets: Vec<f64>,
    /// At each checkpoint, the share of the choices since the one before that went to an arm with
    /// the highest mean. There is none if the environment does not know its means.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub optimal_share: Option<Curve>,
}

impl Summary {
    /// The final regret less that of `baseline`, run for run, with a 95% interval.
    ///
    /// Give both the same environment and seed. Otherwise the interval still holds, but is wider.
    ///
    /// # Errors
    /// If they differ in their horizon, runs or notion of regret, or have only one run.
    pub fn difference(&self, baseline: &Self) -> Result<Difference, Error> {
        let measured = |summary: &Self| (summary.notion, summary.regret.rounds.last().copied());
        if measured(self) != measured(baseline) {
            return Err(Error::invalid("baseline", "it has another horizon or notion of regret"));
        }
        Difference::paired(&self.final_regrets, &baseline.final_regrets, 0.95)
    }
}

/// How often each arm had been pulled at a checkpoint.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Pulls {
    /// The rounds played.
    pub round: u64,
    /// Each arm's pulls, as a mean over the runs.
    pub mean: Vec<f64>,
}

/// One measure over many runs, at each checkpoint.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Curve {
    rounds: Vec<u64>,
    values: Vec<Statistics>,
}

impl Curve {
    /// Each checkpoint's round and statistics, in order.
    pub fn points(&self) -> impl Iterator<Item = (u64, Statistics)> + '_ {
        self.rounds.iter().copied().zip(self.values.iter().copied())
    }

    /// The statistics after `round`, if that is a checkpoint.
    pub fn at(&self, round: u64) -> Option<Statistics> {
        self.rounds.binary_search(&round).ok().map(|place| self.values[place])
    }

    /// The statistics at the horizon.
    pub fn last(&self) -> Statistics {
        self.values[self.values.len() - 1]
    }

    /// `value(run, place)` reads one of so many `runs` at the checkpoint in a given place.
    pub(crate) fn of(
        rounds: &[u64],
        runs: usize,
        value: &(dyn Fn(usize, usize) -> f64 + Sync),
    ) -> Result<Self, Error> {
        let at = |place| Statistics::of((0..runs).map(|run| value(run, place)));
        let values = (0..rounds.len()).into_par_iter().map(at).collect::<Result<_, _>>()?;
        Ok(Self { rounds: rounds.to_vec(), values })
    }
}

/// The mean and spread of one number over independent runs.
///
/// Quantiles interpolate linearly between the sorted values, as R and NumPy do by default.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Statistics {
    /// The number of values.
    pub runs: u64,
    /// Their mean.
    pub mean: f64,
    /// The standard error of the mean. One run cannot estimate it, and gives 0.
    pub stderr: f64,
    /// The least value.
    pub min: f64,
    /// The 5th percentile.
    pub p5: f64,
    /// The lower quartile.
    pub p25: f64,
    /// The median.
    pub median: f64,
    /// The upper quartile.
    pub p75: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The greatest value.
    pub max: f64,
}

impl Statistics {
    /// The statistics of `values`. Their order makes no difference, even to rounding.
    ///
    /// ```
    /// let statistics = bandit_sim::Statistics::of([1.0, 2.0, 3.0, 6.0])?;
    /// assert_eq!((statistics.mean, statistics.median, statistics.p75), (3.0, 2.5, 3.75));
    /// # Ok::<(), bandit_sim::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there are none, or a value or their variance is not finite.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Result<Self, Error> {
        Self::of_vector(values.into_iter().collect())
    }

    fn of_vector(mut values: Vec<f64>) -> Result<Self, Error> {
        values.sort_unstable_by(f64::total_cmp);
        let (Some(&min), Some(&max)) = (values.first(), values.last()) else {
            return Err(Error::invalid("values", "there are none"));
        };
        // The total order puts NaN at the ends.
        check::finite("a measured value", min)?;
        check::finite("a measured value", max)?;
        let count = values.len() as f64;
        let quantile = |share: f64| {
            let place = share * (count - 1.0);
            let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
            below + place.fract() * (above - below)
        };
        // Summing distances from the median makes the mean of equal values exact.
        let median = quantile(0.5);
        let mean = median + values.iter().map(|value| value - median).sum::<f64>() / count;
        let squared_deviations: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let variance =
            check::finite("the variance over runs", squared_deviations / (count - 1.0).max(1.0))?;
        let [p5, p25, p75, p95, p99] = [0.05, 0.25, 0.75, 0.95, 0.99].map(quantile);
        let (runs, stderr) = (values.len() as u64, (variance / count).sqrt());
        Ok(Self { runs, mean, stderr, min, p5, p25, median, p75, p95, p99, max })
    }
}
