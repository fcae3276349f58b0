//! Plays an algorithm that sees every expert's loss.
//!
//! [`on_losses`] takes the losses themselves, and [`against`] takes an [`Adversary`], which sets
//! rewards.
//!
//! ```
//! use bandit_sim::{Error, Experts, Simulation, experts};
//!
//! /// Trusts the expert that lost less in the last round.
//! #[derive(Clone)]
//! struct LastWinner([f64; 2]);
//!
//! impl Experts for LastWinner {
//!     fn weights(&self) -> &[f64] {
//!         &self.0
//!     }
//!
//!     fn update(&mut self, losses: &[f64]) -> Result<f64, Error> {
//!         let loss = self.0[0] * losses[0] + self.0[1] * losses[1];
//!         self.0 = if losses[0] <= losses[1] { [1.0, 0.0] } else { [0.0, 1.0] };
//!         Ok(loss)
//!     }
//! }
//!
//! let table = [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0]];
//! let summary = experts::on_losses(LastWinner([1.0, 0.0]), |round, n, _| table[round as usize][n])
//!     .with_weights()
//!     .run(&Simulation::new(3, 1, 1)?)?;
//! assert_eq!((summary.loss.last().mean, summary.regret.last().mean), (3.0, 2.0));
//! assert_eq!(summary.weights[1].last().mean, 1.0);
//! # Ok::<(), Error>(())
//! ```

use bandit_core::support::check;
use bandit_core::{Error, Experts, Generator};

use crate::adversary::{Adversary, Against, Oblivious};
use crate::{Curve, Simulation};

/// The results of all the runs of one algorithm against one adversary.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Summary {
    /// The algorithm's total loss, less that of the best expert so far.
    pub regret: Curve,
    /// The algorithm's total loss.
    pub loss: Curve,
    /// Each expert's weight after a checkpoint's round. It is empty unless
    /// [asked for](Contest::with_weights).
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub weights: Vec<Curve>,
}

/// Short for [`against`], and then [`Contest::run`].
///
/// # Errors
/// As for [`Contest::run`].
pub fn run<E, A>(simulation: &Simulation, algorithm: &E, adversary: &A) -> Result<Summary, Error>
where
    E: Experts + Clone + Sync,
    A: Adversary + Clone + Sync,
{
    against(algorithm.clone(), adversary.clone()).run(simulation)
}

/// The contest in which an expert's loss is 1 less the reward that `adversary` gives it.
pub fn against<E: Experts, A: Adversary>(algorithm: E, adversary: A) -> Contest<E, A> {
    Contest { algorithm, adversary, given_as_rewards: true, keeps_weights: false }
}

/// The contest in which an expert loses `loss(round, expert, rng)`. Rounds count from 0.
pub fn on_losses<E: Experts>(
    algorithm: E,
    mut loss: impl FnMut(u64, usize, &mut Generator) -> f64 + Clone + Sync,
) -> Contest<E, impl Adversary + Clone + Sync> {
    let reward = move |round, expert, rng: &mut Generator| -loss(round, expert, rng);
    let adversary = Oblivious::new(algorithm.experts(), reward);
    Contest { given_as_rewards: false, ..against(algorithm, adversary) }
}

/// An algorithm, and the source of its experts' losses.
#[derive(Clone, Debug)]
#[must_use]
pub struct Contest<E, A> {
    algorithm: E,
    adversary: A,
    /// If not, the adversary's rewards are the user's losses, negated.
    given_as_rewards: bool,
    keeps_weights: bool,
}

struct Progress<E, A> {
    algorithm: E,
    opponent: Against<A>,
    losses: Vec<f64>,
    loss: f64,
    rounds: f64,
}

impl<E: Experts + Clone + Sync, A: Adversary + Clone + Sync> Contest<E, A> {
    /// Also records the [weights](Summary::weights) at each checkpoint.
    pub fn with_weights(self) -> Self {
        Self { keeps_weights: true, ..self }
    }

    /// Plays clones of the algorithm and of the source of losses in each run.
    ///
    /// # Errors
    /// If they differ in their number of experts, the algorithm refuses a loss, `simulation` has a
    /// delay or batches, or more than [`Simulation::MAX_MEASUREMENTS`] weights would be recorded.
    pub fn run(&self, simulation: &Simulation) -> Result<Summary, Error> {
        let (opponent, experts) = (Against::new(self.adversary.clone())?, self.algorithm.experts());
        check::length("the adversary's rewards", &opponent.rewards, experts)?;
        let kept = if self.keeps_weights { experts } else { 0 };
        let weights = simulation.runs() * simulation.checkpoints().len() as u64 * kept as u64;
        check::count("runs × checkpoints × experts", weights, 0, Simulation::MAX_MEASUREMENTS)?;

        let loss_at_no_reward = f64::from(self.given_as_rewards);
        let mut curves = simulation.many_curves(
            2 + kept,
            |_| {
                let (algorithm, opponent) = (self.algorithm.clone(), opponent.clone());
                let losses = vec![0.0; experts];
                Ok(Progress { algorithm, opponent, losses, loss: 0.0, rounds: 0.0 })
            },
            |run, streams| {
                run.opponent.adversary.see_weights(run.algorithm.weights());
                run.opponent.open_round(&mut streams.environment);
                for (loss, reward) in run.losses.iter_mut().zip(&run.opponent.rewards) {
                    *loss = loss_at_no_reward - reward;
                }
                let loss = run.algorithm.update(&run.losses);
                run.loss += loss.map_err(|error| self.as_given(error, &run.opponent.rewards))?;
                run.rounds += 1.0;
                Ok(())
            },
            |run, values| {
                let reward = loss_at_no_reward * run.rounds - run.loss;
                values.extend([run.opponent.regret_of(reward)?, run.loss]);
                check::length("the weights", run.algorithm.weights(), experts)?;
                values.extend(&run.algorithm.weights()[..kept]);
                Ok(())
            },
        )?;
        let weights = curves.split_off(2);
        let [regret, loss] = curves.try_into().expect("two curves come before the weights");
        Ok(Summary { regret, loss, weights })
    }

    /// Restates the refusal of a loss in terms of the reward that the user gave.
    #[cold]
    fn as_given(&self, error: Error, rewards: &[f64]) -> Error {
        if self.given_as_rewards
            && let Error::OutOfRange { allowed, value, .. } = &error
            && let Some(&reward) = rewards.iter().find(|&reward| 1.0 - reward == *value)
        {
            let allowed = format_args!("such that the loss, 1 − reward, is {allowed}");
            return Error::out_of_range("an expert's reward", allowed, reward);
        }
        error
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adversary::{Oblivious, Spoiler};

    #[derive(Clone)]
    struct Stubborn([f64; 2]);

    impl Experts for Stubborn {
        fn weights(&self) -> &[f64] {
            &self.0
        }

        fn update(&mut self, losses: &[f64]) -> Result<f64, Error> {
            check::each_between("a loss", losses, 0.0, 1.0)?;
            Ok(self.0[0] * losses[0] + self.0[1] * losses[1])
        }
    }

    fn play(adversary: impl Adversary + Clone + Sync) -> Result<(f64, f64), Error> {
        let summary = run(&Simulation::new(8, 2, 1)?, &Stubborn([0.25, 0.75]), &adversary)?;
        Ok((summary.regret.last().mean, summary.loss.last().mean))
    }

    #[test]
    fn losses_are_one_less_the_rewards() {
        assert_eq!(play(Oblivious::new(2, |_, expert, _| [0.75, 0.25][expert])), Ok((3.0, 5.0)));
    }

    #[test]
    fn losses_can_be_given_as_they_are_and_weights_recorded() {
        let contest = on_losses(Stubborn([0.25, 0.75]), |_, expert, _| [0.25, 0.75][expert]);
        let plan = Simulation::new(8, 2, 1).unwrap();
        assert!(contest.run(&plan).unwrap().weights.is_empty());
        let Summary { regret, loss, weights } = contest.with_weights().run(&plan).unwrap();
        assert_eq!((regret.last().mean, loss.last().mean), (3.0, 5.0));
        let halfway: Vec<f64> = weights.iter().map(|curve| curve.at(4).unwrap().mean).collect();
        assert_eq!(halfway, [0.25, 0.75]);
    }

    #[test]
    fn a_refusal_names_the_value_that_was_given() {
        let refusal = play(Oblivious::new(2, |_, expert, _| [1.0, -1.0][expert])).unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "an expert's reward must be such that the loss, 1 − reward, is in [0.0, 1.0], but is -1"
        );
        let contest = on_losses(Stubborn([0.5; 2]), |_, _, _| -1.0);
        let refusal = contest.run(&Simulation::new(1, 1, 1).unwrap()).unwrap_err();
        assert_eq!(refusal.to_string(), "a loss must be in [0.0, 1.0], but is -1");
    }

    #[test]
    fn the_spoiler_sees_the_weights() {
        assert_eq!(play(Spoiler::new(2, 1.0).unwrap()), Ok((6.0, 6.0)));
    }

    #[test]
    fn a_mismatch_or_a_bad_reward_is_an_error() {
        assert!(play(Oblivious::new(3, |_, _, _| 0.5)).is_err());
        assert!(play(Oblivious::new(2, |_, _, _| f64::NAN)).is_err());
    }
}
