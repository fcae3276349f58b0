//! Shares of traffic and a verdict, from the table of an experiment.
//!
//! This module finds the columns and words the answer. [`bandit_eval::verdict`] has the method.
//!
//! ```
//! use bandit_analysis::allocate::{Options, run};
//! use bandit_table::Input;
//!
//! let days = "day,arm,successes,trials\n1,A,500,5000\n1,B,550,5000\n2,A,40,1000\n2,B,450,9000";
//! let options = Options { control: Some("A".into()), ..Options::default() };
//! let allocation = run(Input::reader("days.csv", days.as_bytes()), &options)?;
//!
//! // B has the lower rate in total, but the higher one on each day.
//! assert_eq!(allocation.verdict.leader, "B");
//! assert!(allocation.arms[1].lift.unwrap().value > 0.1);
//! # Ok::<(), bandit_table::Error>(())
//! ```

mod advice;
mod answer;
mod columns;
mod log;
mod markers;
mod page;
mod read;
mod retired;
mod splits;
mod text;
mod time;

pub use answer::{Allocation, Arm, Needed, Segment, Users, Verdict};
use bandit_core::support::check;
use bandit_eval::verdict::{Beta, Rule};
pub use bandit_eval::verdict::{Goal, Lift, Metric};
use bandit_table::{Error, Input};

/// The flags of `bandits allocate`. A column is given by its name, or by its place from 1.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The column of arms.
    pub arm: Option<String>,
    /// With a row for each event, the column of rewards: 0 or 1, or amounts.
    pub reward: Option<String>,
    /// With counts, the column of successes.
    pub successes: Option<String>,
    /// With counts or sums, the column of trials.
    pub trials: Option<String>,
    /// The column with the sum of each row's amounts.
    pub sum: Option<String>,
    /// The column with the mean of each row's amounts, in place of their sum.
    pub mean: Option<String>,
    /// The column with the standard deviation of each row's amounts.
    pub sd: Option<String>,
    /// The column of periods or times. By default any that are named or written as such.
    pub period: Option<String>,
    /// The column of users, each of whom is one unit.
    pub user: Option<String>,
    /// Count each row as a unit, even if there is a column of users.
    pub no_user: bool,
    /// A column whose values are segments, each of which gets its own answer.
    pub by: Option<String>,
    /// The arm over which to measure the others' lift.
    pub control: Option<String>,
    /// The arms that are out of service, and get no share. By default those that a live log shows to be.
    pub retired: Option<Vec<String>>,
    /// The best arm is the one with the lowest mean.
    pub lower_is_better: bool,
    /// Each row includes its arm's earlier rows.
    pub cumulative: bool,
    /// Each row stands alone, although the counts only ever grow.
    pub no_cumulative: bool,
    /// The split was fixed or the rates were steady, so that totals can be trusted.
    pub steady: bool,
    /// What the shares are for.
    pub goal: Goal,
    /// The least share of any arm.
    pub floor: f64,
    /// The level of the verdict and of the intervals.
    pub confidence: f64,
    /// A difference in means too small to matter.
    pub tolerance: Option<f64>,
    /// The shapes α and β of the Beta prior of every rate.
    pub prior: (f64, f64),
    /// Past this many arms, the text and the page list only those most likely to be best.
    pub top: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            arm: None,
            reward: None,
            successes: None,
            trials: None,
            sum: None,
            mean: None,
            sd: None,
            period: None,
            user: None,
            no_user: false,
            by: None,
            control: None,
            retired: None,
            lower_is_better: false,
            cumulative: false,
            no_cumulative: false,
            steady: false,
            goal: Goal::Earn,
            floor: 0.0,
            confidence: 0.95,
            tolerance: None,
            prior: (1.0, 1.0),
            top: 30,
        }
    }
}

/// Reads the table once, and says how to split the next traffic and whether to stop.
///
/// # Errors
/// If an option is out of range or contradicts another, a column is absent, or a row is malformed.
pub fn run(input: Input, options: &Options) -> Result<Allocation, Error> {
    let rule = options.rule()?;
    Allocation::new(read::read(input, options)?, rule, options)
}

impl Options {
    /// Checks all that can be checked before a long file is read.
    fn rule(&self) -> Result<Rule, Error> {
        let has_counts = self.successes.is_some() || self.trials.is_some();
        for (clash, flags) in [
            (self.user.is_some() && self.no_user, "--user and --no-user"),
            (self.cumulative && self.no_cumulative, "--cumulative and --no-cumulative"),
            (self.sum.is_some() && self.mean.is_some(), "--sum and --mean"),
            (self.reward.is_some() && has_counts, "--reward and --successes or --trials"),
            (self.reward.is_some() && self.names_sums(), "--reward and --sum, --mean or --sd"),
            (
                self.successes.is_some() && self.names_sums(),
                "--successes and --sum, --mean or --sd",
            ),
        ] {
            if clash {
                return Err(Error::new(format_args!("{flags} cannot be given together")));
            }
        }
        check::unit("the floor", self.floor).map_err(Error::new)?;
        let tolerance = check::non_negative("the tolerance", self.tolerance.unwrap_or(0.0));
        let prior = Beta::new(self.prior.0, self.prior.1);
        Ok(Rule {
            confidence: check::open_unit("the confidence", self.confidence).map_err(Error::new)?,
            tolerance: tolerance.map_err(Error::new)?,
            lower_is_better: self.lower_is_better,
            prior: prior.map_err(|error| Error::new(format_args!("--prior: {error}")))?,
            analyses: 1,
        })
    }

    fn names_sums(&self) -> bool {
        self.sum.is_some() || self.mean.is_some() || self.sd.is_some()
    }
}
