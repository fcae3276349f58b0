//! Fits a contextual policy to a log, and judges it on the log's last part.
//!
//! ```
//! use bandit_analysis::learn::{Options, run};
//! use bandit_contextual::Context;
//! use bandit_table::Input;
//!
//! // An even split, in which only the readers from Oslo click on jazz, and only the others on rock.
//! let rows = "Oslo,jazz,1\nOslo,rock,0\nLima,jazz,0\nLima,rock,1\n".repeat(250);
//! let log = Input::reader("log", std::io::Cursor::new(format!("city,arm,reward\n{rows}")));
//! let options = Options { features: vec!["city".into()], propensity: "1/2".into(), ..Options::default() };
//! let learnt = run(log, &options)?;
//! assert!(learnt.held_out.unwrap().first.over_logging.low > 0.3);
//!
//! let mut policy = learnt.model.into_policy();
//! assert_eq!(policy.arm_names(), ["jazz", "rock"]);
//! let expected = policy.predict(&Context::from_json(r#"{"city": "Lima"}"#)?)?;
//! assert!(expected[1] > 0.9 && expected[0] < 0.1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod leaks;
mod order;
mod text;

use std::sync::Arc;

use bandit_catalogue::{AnyNamedPolicy, ContextKind, Spec};
use bandit_core::support::check;
use bandit_core::{ChangeArms, Serve};
use bandit_table::{Error, Holdout, Input, Names, Result, Row, limits};
use serde::{Deserialize, Serialize};

use crate::evaluate::{self, Columns, Evaluation, Judge, Propensity, Target};
use crate::model::{Contexts, Fingerprint};
pub use crate::model::{Feature, FeatureKind, Model};

/// What to learn, and how to read the log. A column is given by its name, or its place from 1.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// A policy of the catalogue that takes named features, such as `logistic-cb:pairs=false`.
    pub policy: String,
    /// The columns of features, where `*` is all that have no other use and do not give away the arm
    /// or the reward. By default it is `features`.
    pub features: Vec<String>,
    /// Columns of free text, whose words are features.
    pub text: Vec<String>,
    /// Columns whose values are categories, even if they are written as numbers.
    pub categories: Vec<String>,
    /// The share of the rows, at the end, on which the model is judged. It may be 0.
    pub holdout: f64,
    /// Whether to keep the model that was judged, and not go on to learn the held-out rows.
    pub frozen: bool,
    /// The lowest and the highest reward that can occur. By default they are those in the log.
    pub reward_range: Option<[f64; 2]>,
    /// The confidence level of the intervals.
    pub confidence: f64,
    /// The column of the arm that was shown.
    pub arm: String,
    /// The column of its reward.
    pub reward: String,
    /// The column of its probability of being shown, or one value for all rows, as `0.5` or `1/3`.
    pub propensity: String,
    /// Rows with the same value in this column are one unit. By default it is `user` or `user_id`.
    pub user: Option<String>,
    /// Whether to leave the log's users out of account.
    pub no_user: bool,
}

impl Default for Options {
    fn default() -> Self {
        let evaluate::Options { confidence, arm, reward, propensity, .. } = Default::default();
        Self {
            policy: "logistic-cb".into(),
            features: Vec::new(),
            text: Vec::new(),
            categories: Vec::new(),
            holdout: 0.2,
            frozen: false,
            reward_range: None,
            confidence,
            arm,
            reward,
            propensity,
            user: None,
            no_user: false,
        }
    }
}

/// A model, and how good it is. It prints as the text of `bandits learn`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Learnt {
    /// The policy, with its parameters.
    pub policy: String,
    /// The number of rows that the model has learnt.
    pub rows: u64,
    /// The arms of the rows that brought no candidates of their own.
    pub arms: Vec<String>,
    /// The columns that it reads.
    pub features: Vec<Feature>,
    /// The number of rows that it had learnt when it was judged.
    pub rows_before_holdout: u64,
    /// What always taking that model's best arm would have earned on the held-out rows, if any.
    pub held_out: Option<Evaluation>,
    /// The model, which is saved apart from this report.
    #[serde(skip)]
    pub model: Model,
    /// How the log was understood.
    #[serde(skip)]
    pub notes: Vec<String>,
}

/// Learns from the log in one pass, oldest first.
///
/// The model is frozen before the last part and judged on it, as [`evaluate`] judges a target.
/// Unless it is to stay [frozen](Options::frozen), it then learns that part too.
///
/// # Errors
/// If an option is out of range, a column is missing, or a row is at fault.
pub fn run(input: Input, options: &Options) -> Result<Learnt> {
    let (policy, format) = (options.new_policy()?, input.format().for_another_table());
    let mut judging = options.for_judging()?;
    let named = options.features.iter().chain(&options.text).chain(&options.categories);
    let expected = [&options.arm, &options.reward, &options.propensity].into_iter().chain(named);
    let mut table = input.open(&expected.map(String::as_str).collect::<Vec<_>>())?;
    let columns = Columns::locate(&mut table, &judging, &format)?;
    let features = columns::features(&mut table, options, &columns)?;
    let mut learner = Learner {
        policy,
        contexts: Contexts::new(&table, &features)?,
        columns: columns.clone(),
        arms: Names::new(limits::ARMS),
        fingerprint: Fingerprint::new(&table),
        sequence: order::Sequence::default(),
        range: options.reward_range,
        rewards: [f64::MAX, f64::MIN],
        unknown_rewards: 0,
    };
    order::reverse_if_newest_first(&mut table)?;

    let mut holdout = Holdout::new(options.holdout);
    while let Some(row) = holdout.next_row(&mut table)? {
        if let Some(reward) = learner.reward_in(&row)? {
            learner.learn(&row, reward)?;
        }
    }
    let rows_before_holdout = learner.fingerprint.rows();
    let frozen = Arc::new(Model::new(learner.policy.clone(), features.clone(), Default::default()));
    let mut rewards_held_out = 0;
    for row in holdout.rows(&table) {
        let Some(reward) = learner.reward_in(&row)? else { continue };
        rewards_held_out += 1;
        if !options.frozen {
            learner.learn(&row, reward)?;
        }
    }
    if rows_before_holdout == 0 {
        return Err(table.error("no row before the held-out ones has a known reward"));
    }
    if learner.unknown_rewards > 0 {
        table.note(format_args!(
            "did not learn {} rows whose reward is unknown",
            learner.unknown_rewards
        ));
    }
    learner.arms.alike().into_iter().for_each(|note| table.note(note));

    let mut held_out = None;
    if rewards_held_out > 0 {
        learner.sequence.check(learner.arms.all().len(), &table)?;
        let (range, assumption) = learner.reward_range();
        (judging.target, judging.reward_range) = (vec![Target::Model(frozen)], range);
        let mut judge = Judge::new(&mut table, columns, &judging, &format)?;
        holdout.rows(&table).try_for_each(|row| judge.add(&row))?;
        held_out.insert(judge.finish(&mut table)?).assumptions.extend(assumption);
    }
    let notes = held_out
        .as_mut()
        .map_or_else(|| table.take_notes(), |judged| std::mem::take(&mut judged.notes));
    Ok(Learnt {
        policy: learner.policy.spec().to_string(),
        rows: learner.fingerprint.rows(),
        arms: learner.arms.all().to_vec(),
        features: features.clone(),
        rows_before_holdout,
        held_out,
        model: Model::new(learner.policy, features, learner.fingerprint.finish(table.name())),
        notes,
    })
}

impl Options {
    fn new_policy(&self) -> Result<AnyNamedPolicy> {
        let blame = |cause| Error::new(format_args!("--policy: {cause}"));
        let spec: Spec = self.policy.parse().map_err(blame)?;
        if spec.context() != ContextKind::Named {
            let fitting =
                bandit_catalogue::policies().filter(|entry| entry.context == ContextKind::Named);
            let fitting: Vec<_> = fitting.map(|entry| entry.name).collect();
            let (name, fitting) = (spec.name(), fitting.join(" or "));
            return Err(Error::new(format_args!(
                "--policy: {name} takes no named features: give {fitting}"
            )));
        }
        AnyNamedPolicy::from_spec(&spec, 1).map_err(blame)
    }

    /// The options for judging, apart from the target and the rewards' range.
    fn for_judging(&self) -> Result<evaluate::Options> {
        let Self { holdout, confidence, arm, reward, propensity, user, no_user, .. } = self.clone();
        check::between("--holdout", holdout, 0.0, 0.9).map_err(Error::new)?;
        // Only judging needs the propensities.
        let propensity = if holdout > 0.0 { propensity } else { "1.0".into() };
        let options = evaluate::Options {
            confidence,
            arm,
            reward,
            propensity,
            user,
            no_user,
            ..Default::default()
        };
        let reward_range = self.reward_range.unwrap_or(options.reward_range);
        let options = evaluate::Options { reward_range, ..options };
        evaluate::evaluator(bandit_eval::Target::PerRow, &options).map(|_| options)
    }
}

struct Learner {
    policy: AnyNamedPolicy,
    contexts: Contexts,
    columns: Columns,
    /// The policy's own arms.
    arms: Names,
    fingerprint: Fingerprint,
    sequence: order::Sequence,
    /// The rewards that the user allows, and the least and the greatest so far.
    range: Option<[f64; 2]>,
    rewards: [f64; 2],
    unknown_rewards: u64,
}

impl Learner {
    fn learn(&mut self, row: &Row<'_>, reward: f64) -> Result<()> {
        let (context, hash) = self.contexts.read(row)?;
        let (known, written) = (self.arms.all().len(), row.text(self.columns.arm)?);
        let mut name = &*written;
        if context.candidate_names().len() == 0 {
            let id = self.arms.id_in(row, self.columns.arm)?;
            name = &self.arms.all()[id];
            if id == known {
                // The policy starts with one arm, which the first name takes.
                let arm = if id == 0 { Ok(0) } else { self.policy.add_arm() };
                let named = arm.and_then(|arm| self.policy.name_arm(arm, name));
                named.map_err(|cause| row.error_in(self.columns.arm, cause))?;
            }
        }
        self.policy.learn(context, name, reward).map_err(|cause| row.error(cause))?;
        self.fingerprint.add(row, &written, reward, hash);
        Ok(())
    }

    /// Checks a row's outcome, and returns its reward unless a live experiment logged it as unknown.
    fn reward_in(&mut self, row: &Row<'_>) -> Result<Option<f64>> {
        if self.columns.offer.is_some() && row.is_missing(self.columns.reward) {
            self.unknown_rewards += 1;
            return Ok(None);
        }
        let propensity = match self.columns.propensity {
            Propensity::Column(column) => {
                check::positive_unit("the propensity", row.number(column)?)
                    .map_err(|cause| row.error_in(column, cause))?
            }
            Propensity::Constant(value) => value,
        };
        let reward = row.number(self.columns.reward)?;
        if let Some([low, high]) = self.range.filter(|&[low, high]| reward < low || reward > high) {
            let cause = format_args!("{reward} is outside --reward-range {low},{high}");
            return Err(row.error_in(self.columns.reward, cause));
        }
        self.rewards = [self.rewards[0].min(reward), self.rewards[1].max(reward)];
        self.sequence.add(&row.key(self.columns.arm).unwrap_or_default(), reward, propensity);
        Ok(Some(reward))
    }

    /// The range that the intervals allow for, and what that assumes.
    fn reward_range(&self) -> ([f64; 2], Option<String>) {
        let [low, high] = self.rewards;
        let usual =
            [[0.0, 1.0], [-1.0, 0.0]].into_iter().find(|range| range[0] <= low && high <= range[1]);
        if let Some(range) = self.range.or(usual) {
            return (range, None);
        }
        let [low, high] = if low < high { [low, high] } else { [low.min(0.0), high.max(0.0)] };
        let assumption = format!(
            "This assumes that rewards stay from {low} to {high}, as in the log (see --reward-range)."
        );
        ([low, high], Some(assumption))
    }
}
