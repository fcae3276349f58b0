//! The checks of [`ChangeArms`].

use bandit_core::{ChangeArms, Inspect, Probabilities, seeded};
use rand::RngExt;

use super::dyn_policy::{DynPolicy, update};
use super::probabilities::assert_distribution;
use super::without_context::logged;
use super::{Playable, Suite};

pub(super) fn check<P: Playable + ChangeArms>(suite: &Suite<P>) {
    let harness = &suite.harness;
    let mut rng = seeded(14);
    let mut policy = suite.trained(4, 30);
    let mut ids = vec![0, 1, 2, 3];
    for next_id in 4..12 {
        let late = harness.decide(&mut policy, ids.len(), &mut rng);
        let removed = late.choice.arm;
        policy.remove_arm(removed).expect("an arm must be removable");
        ids.retain(|&id| id != removed);
        assert_plays_among(suite, &mut policy, &ids);

        let added = policy.add_arm().expect("an arm must be addable");
        assert_eq!(added, next_id, "a new arm must get the next id, never a used one");
        ids.push(added);

        let before = policy.clone();
        let refused = DynPolicy::learn(&mut policy, &late, harness.reward_at(1.0)).is_err();
        assert!(refused, "a removed arm's late reward must be refused");
        for arm in [removed, added + 1, usize::MAX] {
            assert!(policy.remove_arm(arm).is_err(), "removing an unknown arm must be refused");
        }
        harness.assert_unchanged(&policy, &before, ids.len());

        if let Some(saving) = &harness.saving {
            let promise =
                "a policy saved after its arms changed must carry on with the same choices";
            harness.assert_alike(
                [&mut *saving.reload(&policy), &mut policy.clone()],
                ids.len(),
                promise,
            );
        }
        assert_plays_among(suite, &mut policy, &ids);
    }
    for arm in ids.split_off(1) {
        policy.remove_arm(arm).expect("an arm must be removable");
    }
    assert!(policy.remove_arm(ids[0]).is_err(), "removing the last arm must be refused");
    assert_plays_among(suite, &mut policy, &ids);
}

fn assert_plays_among<P: Playable>(suite: &Suite<P>, policy: &mut P, ids: &[usize]) {
    for choice in suite.harness.play(policy, ids.len(), 30, 15) {
        assert!(ids.contains(&choice.arm), "a choice must be one of the arms {ids:?}: {choice:?}");
    }
}

pub(super) fn keep_statistics<P>(suite: &Suite<P>)
where
    P: Playable<Context = ()> + ChangeArms + Inspect + Probabilities,
{
    let mut rng = seeded(16);
    let mut policy = suite.fresh(5);
    let mut ids: Vec<usize> = (0..5).collect();
    for _ in 0..10 {
        for _ in 0..20 {
            let arm = ids[rng.random_range(0..ids.len())];
            let updated =
                update(&mut policy, logged(arm, ids.len()), suite.harness.reward(arm, &mut rng));
            updated.expect("a logged pull must be accepted");
        }
        let before = policy.clone();
        let removed = ids.remove(rng.random_range(0..ids.len()));
        policy.remove_arm(removed).expect("an arm must be removable");
        let added = policy.add_arm().expect("an arm must be addable");
        for &arm in &ids {
            assert_eq!(policy.summary(arm), before.summary(arm), "an arm must keep its statistics");
        }
        let mean = policy.summary(added).map(|summary| summary.mean);
        assert_eq!(mean, Ok(None), "a new arm must start with no statistics");
        let refused =
            policy.summary(removed).is_err() && policy.probabilities_among(&[removed]).is_err();
        assert!(refused, "a removed arm must be unknown");

        ids.push(added);
        assert!(policy.arm_ids().eq(ids.iter().copied()), "the ids must be {ids:?}");
        assert_eq!(policy.arms(), ids.len(), "the number of arms must follow the changes");
        assert_distribution(&policy.probabilities(), ids.len());
    }
}
