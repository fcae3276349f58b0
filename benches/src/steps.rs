//! Races of policies. A step is a select, a reward draw and an update, through [`Policy`].

use bandit_core::prelude::*;
use bandit_core::{Error, regret};

use crate::means::Means;
use crate::{Contender, Lap, Race};

pub(crate) const HORIZON: u64 = 100_000;

/// Makes a policy from the number of arms, the horizon and a seed, which only peers need.
pub(crate) trait Build<P>: Fn(usize, u64, u64) -> Result<P, Error> + Copy + 'static {}

impl<P, F: Fn(usize, u64, u64) -> Result<P, Error> + Copy + 'static> Build<P> for F {}

/// Times `horizon` steps. The outcome is the pseudo-regret.
#[inline(never)]
pub(crate) fn lap(mut policy: impl Policy, means: &[f64], horizon: u64, seed: u64) -> Lap {
    let (mut rng, mut pulls) = (seeded(seed), vec![0; means.len()]);
    let lap = Lap::time(horizon, || {
        for _ in 0..horizon {
            let choice = policy.select(&mut rng);
            let reward = f64::from(rng.random::<f64>() < means[choice.arm]);
            policy.update(choice, reward).expect("the reward is 0 or 1");
            pulls[choice.arm] += 1;
        }
        0.0
    });
    Lap { outcome: regret::pseudo(means, &pulls).expect("each mean has its count"), ..lap }
}

pub(crate) fn laps<P: Policy + 'static>(
    build: impl Build<P>,
    means: Means,
    arms: usize,
    horizon: u64,
) -> impl FnMut(u64) -> Lap {
    move |seed| {
        let policy = build(arms, horizon, seed).expect("the parameters are in range");
        lap(policy, &means.of(arms, seed), horizon, seed)
    }
}

/// Makes a peer's contender for some means and number of arms. `None` if peers are not built in.
pub(crate) type Peer = Box<dyn Fn(Means, usize) -> Option<Contender>>;

pub(crate) fn peer<P: Policy + 'static>(name: &'static str, build: impl Build<P>) -> Peer {
    Box::new(move |means, arms| Some(Contender::new(name, laps(build, means, arms, HORIZON))))
}

/// The races of one algorithm against its fastest peer, with the speed-ups that it must have at 20
/// arms, at 20 arms with other means, and at 1,000 arms. `same` says whether the peer runs the same algorithm.
pub(crate) fn against_peer<P: Policy + 'static>(
    name: &str,
    ours: impl Build<P>,
    peer: &Peer,
    [few, few_others, many]: [f64; 3],
    same: bool,
) -> Vec<Race> {
    let race = |name: String, means, arms, target| {
        let race = Race::new(name, laps(ours, means, arms, HORIZON));
        Race { same_outcome: same, ..race.against(peer(means, arms), target) }
    };
    let mut races = Vec::new();
    for (arms, target) in [(2, 1.0), (5, 1.0), (20, few), (1000, many)] {
        races.push(race(format!("peers/{name}/{arms} arms"), Means::Spread, arms, target));
        for means in Means::others().filter(|_| arms >= 20) {
            let name = format!("other means/{name}/{arms} arms, {}", means.name());
            races.push(race(name, means, arms, if arms == 20 { few_others } else { many / 3.0 }));
        }
    }
    races.extend(growth(name, ours));
    races
}

/// With 100 steps an arm, a step at 100,000 arms may take at most 5 times one at 1,000.
fn growth<P: Policy + 'static>(name: &str, ours: impl Build<P>) -> [Race; 5] {
    let at = |arms: usize| laps(ours, Means::Spread, arms, (100 * arms as u64).max(10_000));
    [10, 100, 1000, 10_000, 100_000].map(|arms| {
        let race = Race::new(format!("growth/{name}/{arms} arms"), at(arms));
        if arms < 100_000 {
            race
        } else {
            race.against(Contender::new("ours at 1000 arms", at(1000)), 1.0 / 5.0)
        }
    })
}

/// The time of a step at 20 and at 1,000 arms, for a policy that has no peer.
pub(crate) fn alone<P: Policy + 'static>(name: &str, ours: impl Build<P>) -> [Race; 2] {
    [20, 1000].map(|arms| {
        Race::new(format!("policies/{name}/{arms} arms"), laps(ours, Means::Spread, arms, HORIZON))
    })
}
