use bandit_core::support::check;
use bandit_core::{ContextualPolicy, Error, Ticket};
use rand::{Rng, RngExt};

use crate::row::{Fault, Field, RowTarget};
use crate::{Doubt, Estimate, Evaluator, Row, RowError, Target};

/// Runs a policy on the rows of a log that it would have chosen too.
///
/// It is the way to judge a policy that learns. It also takes a fixed target, for which an
/// [`Evaluator`] gets more from the same rows.
///
/// # Rule
/// The policy chooses an arm for each row. If that is the logged arm, whose propensity is `p`, the
/// row is kept with the probability `floor / p`. The policy learns from kept rows alone, and the estimate
/// is their mean reward.
///
/// # Guarantee
/// If contexts and rewards are independent and identically distributed, and no arm's propensity is
/// ever below `floor`, the kept rows have the distribution of a real run of the policy ([Li, Chu,
/// Langford and Wang, 2011](https://arxiv.org/abs/1003.5956)). That run lasts about `floor` times
/// as many rounds as the log has rows.
///
/// The interval is for the expected reward of the choices that this one run made. Another run may
/// learn sooner or later, so compare learning policies over several seeds. It is that of the
/// self-normalised [`Estimate`].
///
/// # Differences from the paper
/// The paper's log is uniform over K arms, so that `floor = p = 1/K` and every match is kept. The
/// extra coin extends it to other logs.
///
/// # Cost
/// One choice of the policy for each row, and one update for each kept row.
///
/// # Example
/// ```
/// use bandit_eval::{Replay, Row, prelude::*};
/// use bandit_stochastic::Thompson;
///
/// let mut policy = Thompson::new(2)?;
/// let mut replay = Replay::new(0.5)?;
/// let mut rng = seeded(1);
/// for _ in 0..10_000 {
///     let arm = rng.random_range(0..2);
///     let row = Row::new(arm, f64::from(rng.random_bool([0.2, 0.8][arm])), 0.5);
///     replay.add_for(&mut policy, &(), row, &mut rng)?;
/// }
/// assert!(replay.report()?.estimate.is_some_and(|estimate| estimate.low > 0.75));
/// # Ok::<(), bandit_eval::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Replay {
    floor: f64,
    /// A kept row has the weight `1 / floor` and any other has none, so SNIPS is the kept mean.
    evaluator: Evaluator,
    kept: u64,
    /// For each arm, the rows' worth of choices that it got, or `None` once the log has shown it.
    unseen: Vec<Option<f64>>,
}

/// What a [`Replay`] found.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ReplayReport {
    /// The mean reward of the kept rows, if there are any.
    pub estimate: Option<Estimate>,
    /// The number of kept rows: the length of the run that was replayed.
    pub kept: u64,
    /// Why the log cannot answer, if it cannot.
    pub doubts: Vec<Doubt>,
}

impl ReplayReport {
    /// Whether there are no [`doubts`](Self::doubts).
    pub fn is_reliable(&self) -> bool {
        self.doubts.is_empty()
    }
}

impl Replay {
    /// A replay of a log that gave every arm at least the probability `floor`, for rewards in [0, 1].
    ///
    /// # Errors
    /// Unless `floor` is from 10⁻¹⁵ to 1.
    pub fn new(floor: f64) -> Result<Self, Error> {
        check::between("the floor", floor, 1e-15, 1.0)?;
        Ok(Self { floor, evaluator: Evaluator::new(Target::PerRow)?, kept: 0, unseen: Vec::new() })
    }

    /// As [`Evaluator::with_reward_range`].
    ///
    /// # Errors
    /// If the range is empty or too large, or a row has been added.
    pub fn with_reward_range(self, low: f64, high: f64) -> Result<Self, Error> {
        Ok(Self { evaluator: self.evaluator.with_reward_range(low, high)?, ..self })
    }

    /// As [`Evaluator::with_confidence`].
    ///
    /// # Errors
    /// Unless `level` is from 0.5 to 0.9999.
    pub fn with_confidence(self, level: f64) -> Result<Self, Error> {
        Ok(Self { evaluator: self.evaluator.with_confidence(level)?, ..self })
    }

    /// Takes the next row, which [has the target's probability](Row::with_target_probability).
    /// Returns whether it was kept.
    ///
    /// # Errors
    /// As for [`Evaluator::add`], or if the propensity is below the floor.
    pub fn add<R: Rng + ?Sized>(&mut self, row: Row, rng: &mut R) -> Result<bool, RowError> {
        let probability =
            self.probability_to_keep(row).map_err(|fault| self.evaluator.refuse(*fault))?;
        if let Some(RowTarget::EachArm(shares)) = row.target {
            shares.iter().enumerate().for_each(|(arm, &probability)| self.want(arm, probability));
        }
        self.record(row, rng.random::<f64>() < probability)
    }

    /// Takes the next row, and lets `policy` choose for its `context`, which is `&()` for a policy
    /// without one. Returns whether the row was kept, and so learnt from.
    ///
    /// # Errors
    /// As for [`Evaluator::add`], or if the propensity is below the floor, or the policy refuses
    /// the context or the reward.
    pub fn add_for<P: ContextualPolicy, R: Rng + ?Sized>(
        &mut self,
        policy: &mut P,
        context: &P::Context,
        row: Row,
        rng: &mut R,
    ) -> Result<bool, RowError> {
        let mut play = || -> Result<_, Fault> {
            let probability = self.probability_to_keep(row.with_target_probability(1.0))?;
            let ticket = Field::Policy.blame(policy.select_for(context, rng))?;
            let arm = ticket.choice().arm;
            let is_kept = arm == row.arm && rng.random::<f64>() < probability;
            if is_kept {
                Field::Policy.blame(policy.update_for(&ticket, row.reward))?;
            }
            policy.recycle(ticket);
            Ok((arm, is_kept))
        };
        let (arm, is_kept) = play().map_err(|fault| self.evaluator.refuse(*fault))?;
        self.want(arm, 1.0);
        self.record(row, is_kept)
    }

    /// The estimate from the rows so far.
    ///
    /// # Errors
    /// If there are none.
    pub fn report(&self) -> Result<ReplayReport, Error> {
        let mut report = self.evaluator.report()?;
        let unseen: f64 = self.unseen.iter().flatten().sum();
        report
            .doubts
            .extend((unseen >= 1.0).then(|| Doubt::UnseenArms(unseen / report.rows as f64)));
        Ok(ReplayReport { estimate: report.snips, kept: self.kept, doubts: report.doubts })
    }

    fn probability_to_keep(&self, row: Row) -> Result<f64, Fault> {
        let probability = self.evaluator.terms(&row)?.probability;
        // A floor of 1/K and a propensity of 1/K may have been rounded differently.
        if row.propensity < self.floor * (1.0 - 1e-9) {
            let allowed = format_args!("at least the floor of {}", self.floor);
            let cause = Error::out_of_range("the propensity", allowed, row.propensity);
            return Err(Field::Propensity.fault(cause));
        }
        Ok(probability * self.floor / row.propensity)
    }

    /// Notes that the target gave `arm` this `probability` in one row.
    fn want(&mut self, arm: usize, probability: f64) {
        // No row can show an arm past the limit, so all those share one place.
        let arm = arm.min(Target::MAX_ARMS);
        self.unseen.resize(self.unseen.len().max(arm + 1), Some(0.0));
        self.unseen[arm] = self.unseen[arm].map(|rows| rows + probability);
    }

    fn record(&mut self, row: Row, is_kept: bool) -> Result<bool, RowError> {
        let weighted = Row { user: row.user, ..Row::new(0, row.reward, self.floor) };
        self.evaluator.add(weighted.with_target_probability(f64::from(is_kept)))?;
        self.want(row.arm, 0.0);
        self.unseen[row.arm] = None;
        self.kept += u64::from(is_kept);
        Ok(is_kept)
    }
}
