//! Runs of supervised online learners.
//!
//! A [`Teacher`] poses an input, sees the prediction, and reveals the label.
//!
//! | teacher | its examples |
//! |---|---|
//! | [`Examples`] | a data set, in order or shuffled |
//! | [`Sampled`] | drawn afresh by a closure |
//! | [`Contrary`] | always the opposite of the prediction |
//! | [`Bisection`] | the same, and yet one threshold gives every label |
//!
//! Regret is the learner's loss, less that of the best hypothesis of a class on the same examples.
//!
//! | the class | how it is found |
//! |---|---|
//! | the learner's own, as with weighted majority | [`run`] asks [`Learner::class_losses`] |
//! | one that you give, as for a perceptron on noisy labels | [`run_against`] |
//! | none | [`run`] asks [`Teacher::comparator_loss`], which by default is a perfect predictor's |
//!
//! That default is the setting of a mistake bound, such as the perceptron's: some hypothesis is
//! always right, so the regret is the whole loss. [`Summary::comparator_loss`] shows what was subtracted.
//!
//! ```
//! use bandit_sim::supervised::{self, Contrary};
//! use bandit_sim::{Error, Learner, Simulation, rand::Rng};
//!
//! #[derive(Clone)]
//! struct LastLabel(bool);
//!
//! impl Learner for LastLabel {
//!     type Input = ();
//!     type Label = bool;
//!
//!     fn predict<R: Rng + ?Sized>(&self, _: &(), _: &mut R) -> Result<bool, Error> {
//!         Ok(self.0)
//!     }
//!
//!     fn learn(&mut self, _: &(), label: &bool) -> Result<f64, Error> {
//!         let prediction = std::mem::replace(&mut self.0, *label);
//!         Ok(self.loss(&prediction, label))
//!     }
//!
//!     fn loss(&self, prediction: &bool, label: &bool) -> f64 {
//!         f64::from(prediction != label)
//!     }
//! }
//!
//! let plan = Simulation::new(100, 1, 1)?;
//! let outcome = supervised::run(&plan, &LastLabel(true), &Contrary::new(()))?;
//! assert_eq!((outcome.loss.last().mean, outcome.regret.last().mean), (100.0, 50.0));
//! # Ok::<(), Error>(())
//! ```

mod adversaries;
mod data;

use std::borrow::Borrow;

use bandit_core::support::check;
use bandit_core::{Error, Generator, Learner};

use crate::{Curve, Simulation};

pub use adversaries::{Bisection, Contrary, Dyadic};
pub use data::{Examples, Sampled};

/// The source of a learner's inputs and labels. Each round calls `pose` and then `reveal`.
pub trait Teacher {
    /// An input, in a form that the learner can borrow its own from.
    type Input;
    /// A label, in the form of the learner's predictions.
    type Label;

    /// Starts a round, and gives its input.
    fn pose(&mut self, rng: &mut Generator) -> &Self::Input;

    /// The round's input again, and its label. Only an adversary looks at the `prediction`.
    fn reveal(&mut self, prediction: &Self::Label) -> (&Self::Input, &Self::Label);

    /// The total loss so far of what a learner is compared with, if it has no class of hypotheses.
    /// By default that is a perfect predictor.
    fn comparator_loss(&self) -> f64 {
        0.0
    }
}

/// The results of all the runs of one learner with one teacher.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Summary {
    /// The total loss of the predictions that were made.
    pub loss: Curve,
    /// The total loss of the best hypothesis so far, or else of the teacher's comparator.
    pub comparator_loss: Curve,
    /// `loss` minus `comparator_loss`.
    pub regret: Curve,
    /// The regret with each round's loss averaged over the learner's own draw. It has less noise,
    /// and has the same mean unless the teacher looks at the prediction.
    pub expected_regret: Curve,
}

/// Plays a clone of `learner` with a clone of `teacher` in each run.
///
/// # Errors
/// If the learner refuses an input or a label, and as for [`Simulation::curves`].
pub fn run<L, T>(simulation: &Simulation, learner: &L, teacher: &T) -> Result<Summary, Error>
where
    L: Learner<Label: ToOwned<Owned = T::Label>> + Clone + Sync,
    T: Teacher<Input: Borrow<L::Input>, Label: Borrow<L::Label>> + Clone + Sync,
{
    play(simulation, learner, teacher, |learner, input, label, losses| {
        losses.extend(learner.class_losses(input, label));
    })
}

/// As [`run`], with regret against the best of these `hypotheses`, under the learner's loss.
///
/// # Errors
/// If there are no hypotheses, and as for [`run`].
pub fn run_against<L, T>(
    simulation: &Simulation,
    learner: &L,
    teacher: &T,
    hypotheses: &[impl Fn(&L::Input) -> T::Label + Sync],
) -> Result<Summary, Error>
where
    L: Learner<Label: ToOwned<Owned = T::Label>> + Clone + Sync,
    T: Teacher<Input: Borrow<L::Input>, Label: Borrow<L::Label>> + Clone + Sync,
{
    if hypotheses.is_empty() {
        return Err(Error::invalid("hypotheses", "there are none"));
    }
    play(simulation, learner, teacher, |learner, input, label, losses| {
        losses
            .extend(hypotheses.iter().map(|predict| learner.loss(predict(input).borrow(), label)));
    })
}

/// The losses of one run so far.
#[derive(Default)]
struct Losses {
    incurred: f64,
    expected: f64,
    /// Each hypothesis's loss, in all and in the latest round.
    class_totals: Vec<f64>,
    class_latest: Vec<f64>,
}

/// `class_losses` appends each hypothesis's loss on an example.
fn play<L, T>(
    simulation: &Simulation,
    learner: &L,
    teacher: &T,
    class_losses: impl Fn(&L, &L::Input, &L::Label, &mut Vec<f64>) + Sync,
) -> Result<Summary, Error>
where
    L: Learner<Label: ToOwned<Owned = T::Label>> + Clone + Sync,
    T: Teacher<Input: Borrow<L::Input>, Label: Borrow<L::Label>> + Clone + Sync,
{
    let [loss, comparator_loss, regret, expected_regret] = simulation.curves(
        |_| Ok((learner.clone(), teacher.clone(), Losses::default())),
        |(learner, teacher, losses), streams| {
            let input = teacher.pose(&mut streams.environment);
            let prediction = learner.predict(input.borrow(), &mut streams.policy)?;
            let (input, label) = teacher.reveal(&prediction);
            let (input, label) = (input.borrow(), label.borrow());
            losses.incurred += learner.loss(prediction.borrow(), label);
            // Learning comes first, since it refuses an example that the class cannot take.
            losses.expected += learner.learn(input, label)?;
            class_losses(learner, input, label, &mut losses.class_latest);
            losses.class_totals.resize(losses.class_latest.len(), 0.0);
            for (total, loss) in losses.class_totals.iter_mut().zip(losses.class_latest.drain(..)) {
                *total += check::finite("a hypothesis's loss", loss)?;
            }
            Ok(())
        },
        |(_, teacher, losses)| {
            let best = losses.class_totals.iter().copied().reduce(f64::min);
            let best = best.unwrap_or_else(|| teacher.comparator_loss());
            Ok([losses.incurred, best, losses.incurred - best, losses.expected - best])
        },
    )?;
    Ok(Summary { loss, comparator_loss, regret, expected_regret })
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    /// Always says `true`. Its class, if it has one, is the two constants.
    #[derive(Clone)]
    struct Yes {
        has_class: bool,
    }

    impl Learner for Yes {
        type Input = u8;
        type Label = bool;

        fn predict<R: Rng + ?Sized>(&self, _: &u8, _: &mut R) -> Result<bool, Error> {
            Ok(true)
        }

        fn learn(&mut self, _: &u8, label: &bool) -> Result<f64, Error> {
            Ok(self.loss(&true, label))
        }

        fn loss(&self, prediction: &bool, label: &bool) -> f64 {
            f64::from(prediction != label)
        }

        fn class_losses(&self, _: &u8, label: &bool) -> impl Iterator<Item = f64> {
            [true, false].map(|h| self.loss(&h, label)).into_iter().filter(|_| self.has_class)
        }
    }

    #[test]
    fn regret_is_against_the_best_hypothesis_at_each_checkpoint() {
        let labels = [true, false, false, false, true];
        let (plan, examples) =
            (Simulation::new(5, 1, 1).unwrap(), Examples::new((0..).zip(labels)));
        let examples = examples.unwrap();
        let regrets = |summary: Result<Summary, Error>| -> Vec<f64> {
            summary.unwrap().regret.points().map(|(_, regret)| regret.mean).collect()
        };
        let [with, without] = [true, false].map(|has_class| Yes { has_class });
        assert_eq!(regrets(run(&plan, &with, &examples)), [0.0, 0.0, 1.0, 2.0, 1.0]);
        assert_eq!(regrets(run(&plan, &without, &examples)), [0.0, 1.0, 2.0, 3.0, 3.0]);

        let thresholds = [1, 5].map(|end| move |&x: &u8| x < end);
        let against = |class| run_against(&plan, &with, &examples, class);
        assert_eq!(regrets(against(&thresholds)), [0.0, 1.0, 2.0, 3.0, 2.0]);
        assert!(against(&[]).is_err());
    }
}
