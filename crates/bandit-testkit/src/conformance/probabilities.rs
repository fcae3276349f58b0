//! The checks of [`Probabilities`] and [`Serve`].

use bandit_core::{Chances, Choice, Generator, Probabilities, Serve, Ticket, seeded};

use super::dyn_policy::select;
use super::{Playable, Suite, damage, without_context};
use crate::fit;

const ARMS: usize = 4;
const ELIGIBLE: [usize; 2] = [3, 0];
const BAD_LISTS: [&[usize]; 4] = [&[], &[1, 1], &[2, 0, 2], &[0, ARMS]];

pub(super) fn check<P: Playable<Context = ()> + Probabilities>(suite: &Suite<P>) {
    let states = [0, 2, 30, 400].map(|rounds| suite.trained(ARMS, rounds));
    for mut policy in states.into_iter().chain([without_context::with_equal_histories(suite, ARMS)])
    {
        let all = policy.probabilities();
        assert_chosen_with(&all, &[0, 1, 2, 3], 8000, &mut |rng| select(&mut policy, rng));
        let promise = "probabilities must hold until the next update";
        assert_close(&all, &policy.probabilities(), promise);

        let among = |arms: &[usize]| policy.probabilities_among(arms).expect("they are eligible");
        let mut reversed = among(&[3, 2, 1, 0]);
        reversed.reverse();
        assert_close(&all, &reversed, "probabilities must follow the order of the eligible arms");
        assert_close(&among(&[2]), &[1.0], "the only eligible arm must have probability 1");

        // Each of these draws may work the probabilities out afresh, so there are fewer.
        assert_chosen_with(&among(&ELIGIBLE), &ELIGIBLE, 400, &mut |rng| {
            policy.select_among(&ELIGIBLE, rng).expect("they are eligible")
        });

        let before = policy.clone();
        for arms in BAD_LISTS {
            let refused = policy.probabilities_among(arms).is_err()
                && policy.select_among(arms, &mut seeded(9)).is_err();
            assert!(refused, "the eligible arms {arms:?} must be refused");
        }
        suite.harness.assert_unchanged(&policy, &before, ARMS);
    }
    damage::check(&suite.harness, &suite.trained(3, 40), |policy| {
        let policy: &P = policy.downcast_ref().expect("a policy loads as its own type");
        assert_distribution(&policy.probabilities(), policy.arms());
    });
}

fn assert_chosen_with(
    probabilities: &[f64],
    arms: &[usize],
    draws: usize,
    select: &mut dyn FnMut(&mut Generator) -> Choice,
) {
    assert_distribution(probabilities, arms.len());
    let mut rng = seeded(10);
    let mut counts = vec![0; arms.len()];
    for _ in 0..draws {
        let choice = select(&mut rng);
        let place = arms.iter().position(|&arm| arm == choice.arm);
        let place = place.expect("only an eligible arm may be chosen");
        counts[place] += 1;
        if let Some(stated) = choice.probability {
            assert_close(&[stated], &[probabilities[place]], "a choice must state its probability");
        }
    }
    if let Err(misfit) = fit::compare(probabilities, &counts) {
        panic!("arms must be chosen with their probabilities {probabilities:?}, but {misfit}");
    }
}

pub(super) fn assert_distribution(probabilities: &[f64], arms: usize) {
    assert!(
        probabilities.len() == arms && fit::is_distribution(probabilities),
        "probabilities must be a distribution over {arms} arms, but are {probabilities:?}"
    );
}

/// The tolerance leaves room for probabilities that come from quadrature.
pub(super) fn assert_close(first: &[f64], second: &[f64], promise: &str) {
    let close = first.iter().zip(second).all(|(first, second)| (first - second).abs() <= 1e-6);
    assert!(close && first.len() == second.len(), "{promise}, but {first:?} is not {second:?}");
}

pub(super) fn check_serving<P: Playable + Serve>(suite: &Suite<P>) {
    let mut rng = seeded(11);
    let mut policy = suite.fresh(ARMS);
    for _ in 0..50 {
        let context = (suite.harness.context)(ARMS, &mut rng);
        let served = policy.chances(&context, &ELIGIBLE, &mut rng).expect("they are eligible");
        let choice = match served {
            Chances::Drawn(place) => {
                Choice::new(*ELIGIBLE.get(place).expect("only an eligible arm may be drawn"))
            }
            Chances::Exact(exact) => {
                assert_distribution(&exact, ELIGIBLE.len());
                let place = bandit_core::support::draw::weighted(&exact, &mut rng);
                Choice::with_probability(ELIGIBLE[place], exact[place].min(1.0))
            }
        };
        let ticket = policy.ticket(&context, choice).expect("a served choice must get a ticket");
        assert_eq!(ticket.choice().arm, choice.arm, "a ticket must keep its arm");
        let reward = suite.harness.reward(choice.arm, &mut rng);
        policy.update_for(&ticket, reward).expect("a served choice's reward must be accepted");
    }
    let context = (suite.harness.context)(ARMS, &mut rng);
    let before = policy.clone();
    for arms in BAD_LISTS {
        let refused = policy.chances(&context, arms, &mut rng).is_err();
        assert!(refused, "the eligible arms {arms:?} must be refused");
    }
    suite.harness.assert_unchanged(&policy, &before, ARMS);
}
