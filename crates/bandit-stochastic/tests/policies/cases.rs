//! Values worked out by hand, most of them for faults that other libraries have had.

use approx::assert_abs_diff_eq;
use bandit_stochastic::posterior::Beta;
use bandit_stochastic::prelude::*;
use bandit_stochastic::*;
use bandit_testkit::fit;

type Outcome = Result<(), Error>;

/// Gives each arm `pulls` rewards with its mean.
fn with_means<P: UpdateTotals>(mut policy: P, means: &[f64], pulls: u64) -> Result<P, Error> {
    for (arm, mean) in means.iter().enumerate() {
        policy.update_totals(arm, Totals::new(pulls, mean * pulls as f64, 0.0)?)?;
    }
    Ok(policy)
}

#[track_caller]
fn assert_chances(mut policy: impl Probabilities, probabilities: &[f64]) {
    assert_abs_diff_eq!(policy.probabilities().as_slice(), probabilities, epsilon = 1e-6);
    fit::assert_frequencies(&policy.probabilities(), 50_000, 1, |rng| policy.select(rng).arm);
}

#[test]
fn an_untouched_index_follows_time() -> Outcome {
    let mut ucb = with_means(Ucb::new(2)?, &[0.5, 0.9], 1)?;
    assert_abs_diff_eq!(ucb.index(0)?, 1.6774, epsilon = 5e-5);
    assert_eq!(ucb.select(&mut seeded(1)).arm, 1);
    ucb.update_totals(1, Totals::from_successes(98, 98)?)?;
    assert_abs_diff_eq!(ucb.index(0)?, 3.5349, epsilon = 5e-5);
    assert_eq!(ucb.select(&mut seeded(1)).arm, 0);
    Ok(())
}

#[test]
fn indices_can_be_infinite() -> Outcome {
    let imed = with_means(Imed::new(3)?, &[1.0, 0.5], 4)?;
    assert_eq!(
        [imed.index(0)?, imed.index(1)?, imed.index(2)?],
        [-4f64.ln(), -f64::INFINITY, f64::INFINITY]
    );
    Ok(())
}

#[test]
fn greedy_ties_are_fair() -> Outcome {
    assert_chances(
        with_means(EpsilonGreedy::new(3, 0.0)?, &[0.5, 0.5, 0.2], 10)?,
        &[0.5, 0.5, 0.0],
    );
    Ok(())
}

/// One success in two and none in one both have the index −ln 2.
#[test]
fn imed_ties_are_fair_between_different_means() -> Outcome {
    let mut policy = Imed::new(2)?;
    policy.update_totals(0, Totals::from_successes(1, 2)?)?;
    policy.update_totals(1, Totals::from_successes(0, 1)?)?;
    assert_chances(policy, &[0.5, 0.5]);
    Ok(())
}

#[test]
fn full_exploration_reaches_every_arm() -> Outcome {
    assert_chances(with_means(EpsilonGreedy::new(4, 1.0)?, &[0.9], 10)?, &[0.25; 4]);
    Ok(())
}

#[test]
fn exploration_stays_among_eligible_arms() -> Outcome {
    let policy = with_means(EpsilonGreedy::new(3, 0.1)?, &[0.25, 0.3, 0.55], 20)?;
    assert_abs_diff_eq!(policy.probabilities_among(&[0, 1])?.as_slice(), [0.05, 0.95].as_slice());
    Ok(())
}

#[test]
fn imed_compares_eligible_arms_with_the_best_of_them() -> Outcome {
    let mut imed = with_means(Imed::new(3)?, &[0.9, 0.5], 1000)?;
    imed.update_totals(2, Totals::from_successes(10, 100)?)?;
    assert_eq!(imed.probabilities_among(&[1, 2])?, [1.0, 0.0]);
    Ok(())
}

#[test]
fn decreasing_exploration_follows_its_formula() -> Outcome {
    // In round 199, ε = 3 × 2 / (0.25 × 199).
    let half = 12.0 / 199.0;
    assert_chances(
        with_means(EpsilonDecreasing::new(2, 3.0, 0.5)?, &[0.1, 0.7], 99)?,
        &[half, 1.0 - half],
    );
    assert_chances(with_means(EpsilonDecreasing::new(2, 3.0, 0.5)?, &[0.1, 0.7], 11)?, &[0.5, 0.5]);
    Ok(())
}

#[test]
fn only_the_greedy_variant_changes_its_mind() -> Outcome {
    fn after_a_collapse<P: UpdateTotals + Probabilities>(policy: P) -> Result<Vec<f64>, Error> {
        let mut policy = with_means(policy, &[0.5, 0.25], 14)?;
        assert_eq!(policy.probabilities(), [0.5, 0.5]);
        policy.update(Choice::new(1), 0.0)?;
        assert_eq!(policy.probabilities(), [1.0, 0.0]);
        policy.update_totals(0, Totals::from_successes(0, 50)?)?;
        assert_eq!(policy.probabilities()[policy.select(&mut seeded(1)).arm], 1.0);
        Ok(policy.probabilities())
    }
    assert_eq!(after_a_collapse(ExploreCommit::new(2, 100, 0.29)?)?, [1.0, 0.0]);
    assert_eq!(after_a_collapse(ExploreGreedy::new(2, 100, 0.29)?)?, [0.0, 1.0]);
    Ok(())
}

#[test]
fn softmax_prefers_the_lowest_cost() -> Outcome {
    let policy = with_means(Softmax::new(3, 1.0)?, &[0.0, -1.0, -2.0], 1)?;
    assert_chances(policy, &[0.665241, 0.244728, 0.090031]);
    let colder = with_means(Softmax::new(3, 0.25)?, &[0.0, -0.25, -0.5], 1)?;
    assert_chances(colder, &[0.665241, 0.244728, 0.090031]);
    Ok(())
}

#[test]
fn softmax_neither_overflows_nor_vanishes() -> Outcome {
    let mut policy = with_means(Softmax::new(3, 1e-3)?, &[1e6, 5.0, 5.0], 1)?;
    assert_chances(policy.clone(), &[1.0, 0.0, 0.0]);
    policy.update(Choice::new(0), -1e9)?;
    assert_chances(policy, &[0.0, 0.5, 0.5]);
    Ok(())
}

#[test]
fn a_declared_range_is_mapped_to_the_unit_interval() -> Outcome {
    let mut policy = Rescaled::new(Ucb::new(2)?, -5.0, 5.0)?;
    policy.update(Choice::new(0), -2.0)?;
    assert_eq!((policy.inner().summary(0)?.mean, policy.summary(0)?.mean), (Some(0.3), Some(-2.0)));
    Ok(())
}

/// Decides `count` times before any reward, and returns each arm's pending pulls.
fn batch(mut policy: impl Policy, count: usize) -> Result<Vec<u64>, Error> {
    let (mut pending, mut rng) = (vec![0; policy.arms()], seeded(1));
    for _ in 0..count {
        let arm = policy.select(&mut rng).arm;
        pending[arm] += 1;
        policy.set_pending(arm, pending[arm])?;
    }
    Ok(pending)
}

#[test]
fn pending_pulls_prevent_herding() -> Outcome {
    assert_eq!(batch(with_means(Ucb::new(3)?, &[0.5, 0.49, 0.48], 100)?, 999)?, [382, 330, 287]);
    assert_eq!(batch(KlUcb::new(3)?, 999)?, [333; 3]);
    let with_a_new_arm = batch(with_means(KlUcb::new(3)?, &[0.1, 0.1], 10_000)?, 999)?;
    assert!((50..150).contains(&with_a_new_arm[2]), "{with_a_new_arm:?}");
    Ok(())
}

#[test]
fn totals_and_fractions_reach_the_posterior() -> Outcome {
    let mut policy = Thompson::new(2)?;
    policy.update_totals(0, Totals::from_successes(30, 1000)?)?;
    policy.update(Choice::new(1), 0.25)?;
    assert_eq!(policy.posterior(0)?, Beta::new(31.0, 971.0)?);
    assert_eq!(policy.posterior(1)?, Beta::new(1.25, 1.75)?);
    Ok(())
}

#[test]
fn bounds_have_their_values() -> Outcome {
    let (means, ln_100) = ([0.9, 0.5, 0.9], 100f64.ln());
    assert_abs_diff_eq!(bounds::ucb(&means, 100)?, 20.0 * ln_100 + 1.715947, epsilon = 1e-6);
    assert_abs_diff_eq!(bounds::ucb_v(&means, 100)?, 26.25 * ln_100, epsilon = 1e-9);
    assert_abs_diff_eq!(bounds::lai_robbins(&means)?, 0.4 / (5f64 / 3.0).ln(), epsilon = 1e-12);
    assert_eq!((bounds::lai_robbins(&[1.0, 0.5])?, bounds::ucb(&[0.3], 10)?), (0.0, 0.0));
    assert_eq!((bounds::moss(4, 100)?, bounds::kl_ucb_plus_plus(4, 100)?), (980.0, 764.0));
    Ok(())
}

/// With a large `c`, both indices round to 1 within a few steps of being equal.
#[test]
fn indices_that_differ_only_between_the_first_steps_are_not_tied() -> Outcome {
    fn check(mut policy: impl Probabilities, reward: f64, seed: u64) -> Outcome {
        let mut rng = seeded(seed);
        for step in 0..4 {
            let (probabilities, choice) = (policy.probabilities(), policy.select(&mut rng));
            assert!(probabilities[choice.arm] > 0.0, "step {step}: {probabilities:?}");
            policy.update(choice, reward)?;
        }
        Ok(())
    }
    (0..20).try_for_each(|seed| {
        check(BayesUcb::with_c(2, 100.0)?, 1.0, seed)?;
        check(KlUcb::with_c(2, 200.0)?, 0.0, seed)
    })
}
