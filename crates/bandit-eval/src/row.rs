use std::hash::{Hash, Hasher};

use bandit_core::Error;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One logged decision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row<'a> {
    pub(crate) arm: usize,
    pub(crate) reward: f64,
    pub(crate) propensity: f64,
    pub(crate) user: Option<u64>,
    pub(crate) target: Option<RowTarget<'a>>,
    pub(crate) predictions: Option<Predictions<'a>>,
    pub(crate) eligible: Option<Eligible<'a>>,
    pub(crate) least_propensity: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RowTarget<'a> {
    LoggedArm(f64),
    EachArm(&'a [f64]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Predictions<'a> {
    Summed { logged: f64, target: f64 },
    EachArm(&'a [f64]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Eligible<'a> {
    Listed(&'a [usize]),
    Counted(usize),
}

impl<'a> Row<'a> {
    /// The log showed `arm`, with the probability `propensity`, and it paid `reward`.
    #[inline]
    pub fn new(arm: usize, reward: f64, propensity: f64) -> Self {
        Self {
            arm,
            reward,
            propensity,
            user: None,
            target: None,
            predictions: None,
            eligible: None,
            least_propensity: None,
        }
    }

    /// Whether it has nothing optional but a user.
    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        self.target.is_none()
            && self.predictions.is_none()
            && self.eligible.is_none()
            && self.least_propensity.is_none()
    }

    /// The same decision, for a target that has another number for the logged arm.
    #[inline]
    #[must_use]
    pub fn with_arm(self, arm: usize) -> Self {
        Self { arm, ..self }
    }

    /// Rows with the same `key` count as one unit in the intervals, wherever they are in the log.
    #[inline]
    #[must_use]
    pub fn with_user(self, key: impl Hash) -> Self {
        let mut hasher = PortableHasher(0);
        key.hash(&mut hasher);
        Self { user: Some(hasher.finish()), ..self }
    }

    /// Only these `arms`, in increasing order, could be shown.
    ///
    /// A fixed target then keeps to them, in proportion to their shares. If it gives none of them a
    /// share, it leaves this row to the logging policy. So `Target::Arm(0)` is "arm 0 wherever it is
    /// eligible, and as logged elsewhere". [`Target::PerRow`](crate::Target::PerRow) is not changed.
    #[inline]
    #[must_use]
    pub fn with_eligible(self, arms: &'a [usize]) -> Self {
        Self { eligible: Some(Eligible::Listed(arms)), ..self }
    }

    /// As [`with_eligible`](Self::with_eligible), for a log that has only the number of those arms.
    ///
    /// That is enough for [`Target::UniformOverLog`](crate::Target::UniformOverLog). For another
    /// fixed target, the intervals allow that its choice may not have been eligible.
    #[inline]
    #[must_use]
    pub fn with_eligible_count(self, count: usize) -> Self {
        Self { eligible: Some(Eligible::Counted(count)), ..self }
    }

    /// No eligible arm had a probability below `least`, which may be 0.
    ///
    /// This tells the intervals how large a weight the log could be hiding.
    #[inline]
    #[must_use]
    pub fn with_least_propensity(self, least: f64) -> Self {
        Self { least_propensity: Some(least), ..self }
    }

    /// The target's probability of the logged arm, for [`Target::PerRow`](crate::Target::PerRow).
    #[inline]
    #[must_use]
    pub fn with_target_probability(self, probability: f64) -> Self {
        Self { target: Some(RowTarget::LoggedArm(probability)), ..self }
    }

    /// The target's probability of every arm, for [`Target::PerRow`](crate::Target::PerRow).
    ///
    /// Unlike the logged arm's alone, this lets the doubly robust estimate use each arm's own
    /// mean, and reveals arms that the log never shows.
    #[inline]
    #[must_use]
    pub fn with_target_probabilities(self, probabilities: &'a [f64]) -> Self {
        Self { target: Some(RowTarget::EachArm(probabilities)), ..self }
    }

    /// A model's prediction of every arm's reward, for the doubly robust estimate.
    ///
    /// The model must not have been fitted to this row.
    #[inline]
    #[must_use]
    pub fn with_predictions(self, predictions: &'a [f64]) -> Self {
        Self { predictions: Some(Predictions::EachArm(predictions)), ..self }
    }

    /// As [`with_predictions`](Self::with_predictions), given only the prediction for the `logged`
    /// arm and the mean prediction under the `target`.
    #[inline]
    #[must_use]
    pub fn with_summed_predictions(self, logged: f64, target: f64) -> Self {
        Self { predictions: Some(Predictions::Summed { logged, target }), ..self }
    }
}

/// Gives a key the same hash on 32-bit and 64-bit machines, so that a log has the same intervals.
struct PortableHasher(u64);

impl Hasher for PortableHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    /// A slice's length comes through here before its bytes.
    #[inline]
    fn write_usize(&mut self, value: usize) {
        self.write(&(value as u64).to_le_bytes());
    }

    #[inline]
    fn write_isize(&mut self, value: isize) {
        self.write(&(value as i64).to_le_bytes());
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// A part of a [`Row`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// The arm that was shown.
    Arm,
    /// Its reward.
    Reward,
    /// Its probability under the logging policy.
    Propensity,
    /// The target's probabilities.
    Target,
    /// A prediction of an arm's reward.
    Prediction,
    /// The mean prediction under the target.
    TargetPrediction,
    /// The eligible arms, or their number.
    Eligible,
    /// The least probability of an eligible arm.
    LeastPropensity,
    /// The context or the reward that a [replayed](crate::Replay::add_for) policy refused.
    Policy,
}

/// Why a row was refused. A refused row changes nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("row {row}: {cause}")]
pub struct RowError {
    /// One more than the number of rows accepted before it.
    pub row: u64,
    /// The part of the row that is at fault.
    pub field: Field,
    /// What is wrong with it.
    pub cause: Error,
}

impl From<RowError> for Error {
    fn from(error: RowError) -> Self {
        Self::invalid("log", error)
    }
}

/// A fault in a row. It is boxed to keep the result of a check small.
pub(crate) type Fault = Box<(Field, Error)>;

impl Field {
    #[cold]
    pub(crate) fn fault(self, cause: Error) -> Fault {
        Box::new((self, cause))
    }

    /// Puts the blame for a failed check on this field.
    #[inline(always)]
    pub(crate) fn blame<T>(self, checked: Result<T, Error>) -> Result<T, Fault> {
        checked.map_err(|cause| self.fault(cause))
    }
}

#[cfg(test)]
#[test]
fn a_users_hash_does_not_depend_on_the_size_of_a_pointer() {
    let row = Row::new(0, 0.0, 1.0);
    assert_eq!(row.with_user(7_usize), row.with_user(7_u64));
    let length = xxh3_64_with_seed(&[3, 0, 0, 0, 0, 0, 0, 0], 0);
    assert_eq!(row.with_user(&b"ada"[..]).user, Some(xxh3_64_with_seed(b"ada", length)));
}
