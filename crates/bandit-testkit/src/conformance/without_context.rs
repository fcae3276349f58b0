//! What only a policy without context promises.

use bandit_core::{Choice, Policy, seeded};
use rand::seq::SliceRandom;

use super::dyn_policy::{select, update};
use super::{Playable, Suite};

const ARMS: usize = 4;

/// A pull from a log of uniform choices among `arms` arms, which any policy can learn from.
pub(super) fn logged(arm: usize, arms: usize) -> Choice {
    Choice::with_probability(arm, 1.0 / arms as f64)
}

/// A policy that has seen the same rewards from each arm.
pub(super) fn with_equal_histories<P: Playable<Context = ()> + Policy>(
    suite: &Suite<P>,
    arms: usize,
) -> P {
    let mut policy = suite.fresh(arms);
    for round in 0..20 {
        for arm in 0..arms {
            let reward = suite.harness.reward_at(f64::from(round % 2));
            update(&mut policy, logged(arm, arms), reward).expect("a logged pull must be accepted");
        }
    }
    policy
}

pub(super) fn check<P: Playable<Context = ()> + Policy>(suite: &Suite<P>) {
    let before = suite.trained(ARMS, 30);
    let mut policy = before.clone();
    assert_eq!(policy.arms(), ARMS, "a policy must have the arms that it was given");
    assert!(policy.arm_ids().eq(0..ARMS), "the ids must count from 0");
    for arm in [ARMS, usize::MAX] {
        let updated = update(&mut policy, logged(arm, ARMS), suite.harness.reward_at(1.0));
        assert!(updated.is_err(), "a reward for an unknown arm must be refused");
        let refused = !policy.heeds_pending() || policy.set_pending(arm, 1).is_err();
        assert!(refused, "pending pulls of an unknown arm must be refused");
    }
    suite.harness.assert_unchanged(&policy, &before, ARMS);

    if policy.heeds_pending() {
        spreads_a_batch(with_equal_histories(suite, ARMS));
    } else {
        for arm in 0..ARMS {
            policy.set_pending(arm, 1000 << arm).expect("pending pulls must be accepted");
        }
        let promise = "pending pulls must change nothing unless they are heeded";
        suite.harness.assert_alike([&mut policy, &mut before.clone()], ARMS, promise);
    }
}

fn spreads_a_batch(mut policy: impl Playable<Context = ()> + Policy) {
    let mut rng = seeded(7);
    let mut pending = [0; ARMS];
    for _ in 0..200 {
        let arm = select(&mut policy, &mut rng).arm;
        pending[arm] += 1;
        policy.set_pending(arm, pending[arm]).expect("pending pulls must be accepted");
    }
    assert!(
        pending.iter().all(|&pulls| pulls > 0),
        "pending pulls must spread a batch over equal arms, but it went {pending:?}"
    );
    // A tie is spread by chance alone, so also see that a long queue is avoided.
    policy.set_pending(0, 100_000).expect("pending pulls must be accepted");
    for arm in 1..ARMS {
        policy.set_pending(arm, 0).expect("pending pulls must be accepted");
    }
    let queued = (0..400).filter(|_| select(&mut policy, &mut rng).arm == 0).count();
    assert!(queued < 50, "pending pulls must turn choices away, but {queued} of 400 joined them");
}

pub(super) fn learns<P: Playable<Context = ()> + Policy>(suite: &Suite<P>) {
    const BATCH: usize = 5;
    let mut rng = seeded(8);
    for best in [0, ARMS - 1] {
        let mut policy = suite.fresh(ARMS);
        let reward = |choice: Choice| suite.harness.reward_at(f64::from(choice.arm == best));
        let mut hits = 0;
        for batch in 0..4000 / BATCH {
            let mut choices = [(); BATCH].map(|()| select(&mut policy, &mut rng));
            choices.shuffle(&mut rng);
            for choice in choices {
                update(&mut policy, choice, reward(choice))
                    .expect("a late reward must be accepted");
                hits += usize::from(batch * BATCH >= 3000 && choice.arm == best);
            }
        }
        assert!(hits > 400, "the best arm must be preferred, but it had {hits} of 1,000 pulls");
    }
}
