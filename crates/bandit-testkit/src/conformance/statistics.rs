//! The checks of [`UpdateTotals`] and [`Inspect`].

use bandit_core::{Inspect, Probabilities, Totals, UpdateTotals, seeded};
use rand::RngExt;

use super::dyn_policy::{select, update};
use super::probabilities::assert_close;
use super::without_context::logged;
use super::{Playable, Suite};

const ARMS: usize = 3;

pub(super) fn check_totals<P>(suite: &Suite<P>)
where
    P: Playable<Context = ()> + UpdateTotals + Probabilities,
{
    let mut rng = seeded(12);
    // A deterministic policy shows only its best arm, so many small states are compared.
    for _ in 0..40 {
        let (mut singly, mut batched) = (suite.fresh(ARMS), suite.fresh(ARMS));
        for batch in 0..2 * ARMS {
            let arm = batch % ARMS;
            let pulls = rng.random_range(0..30);
            // No two arms tie, or rounding in the sums would decide between them.
            let rewards: Vec<f64> =
                (0..pulls).map(|_| suite.harness.reward_at(rng.random::<f64>().powi(2))).collect();
            for &reward in &rewards {
                update(&mut singly, logged(arm, ARMS), reward)
                    .expect("a logged pull must be accepted");
            }
            let totals = Totals::from_rewards(rewards).expect("the rewards are finite");
            batched.update_totals(arm, totals).expect("possible totals must be accepted");
            let promise = "totals must teach the same as single updates";
            assert_close(&singly.probabilities(), &batched.probabilities(), promise);
        }
    }

    let before = suite.trained(ARMS, 30);
    let mut policy = before.clone();
    for totals in
        suite.harness.bad_rewards().into_iter().flat_map(|bad| Totals::from_rewards([bad; 5]))
    {
        assert!(policy.update_totals(0, totals).is_err(), "{totals:?} must be refused");
    }
    let totals =
        Totals::from_rewards([suite.harness.reward_at(1.0)]).expect("the reward is finite");
    assert!(policy.update_totals(ARMS, totals).is_err(), "an unknown arm's totals must be refused");
    suite.harness.assert_unchanged(&policy, &before, ARMS);
}

pub(super) fn check_summaries<P: Playable<Context = ()> + Inspect>(suite: &Suite<P>) {
    let mut rng = seeded(13);
    let mut policy = suite.fresh(ARMS);
    assert!(policy.summary(ARMS).is_err(), "an unknown arm must have no summary");
    let (lowest, highest) = (suite.harness.reward_at(0.0), suite.harness.reward_at(1.0));
    let rounding = 1e-9 * lowest.abs().max(highest.abs());
    let mut given = [Totals::default(); ARMS];
    for _ in 0..100 {
        for (arm, totals) in given.iter().enumerate() {
            let summary = policy.summary(arm).expect("every arm must have a summary");
            let pulls = totals.pulls() as f64;
            let agrees = match (summary.mean, totals.mean()) {
                (None, None) => summary.count == 0.0,
                (None, Some(_)) => suite.forgets && summary.count == 0.0,
                (Some(_), None) => false,
                (Some(mean), Some(_)) if suite.forgets => {
                    (0.0..=pulls * (1.0 + 1e-9)).contains(&summary.count)
                        && (lowest - rounding..=highest + rounding).contains(&mean)
                }
                (Some(mean), Some(expected)) => {
                    (summary.count - pulls).abs() <= 1e-9 && (mean - expected).abs() <= rounding
                }
            };
            assert!(agrees, "a summary must match the rewards, but {totals:?} gave {summary:?}");
        }
        // The reward is for a logged pull, so crediting the latest choice would show.
        select(&mut policy, &mut rng);
        let arm = rng.random_range(0..ARMS);
        let reward = suite.harness.reward(arm, &mut rng);
        update(&mut policy, logged(arm, ARMS), reward).expect("a logged pull must be accepted");
        given[arm] = given[arm].with_reward(reward).expect("the reward is finite");
    }
}
