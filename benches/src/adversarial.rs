//! Hedge against a plain loop, and Exp3 against its peer.

use bandit_adversarial::prelude::*;
use bandit_adversarial::{AdaHedge, Error, Exp3, Exp3Ix, Exp3Loss, FixedShare, Hedge, TsallisInf};

use crate::means::Means;
use crate::steps::{HORIZON, Peer, against_peer, alone, laps};
use crate::{Contender, Lap, Race};

const RATE: f64 = 0.05;

pub(crate) fn races() -> Vec<Race> {
    let muxer = muxer();
    let mut races = against_peer(
        "exp3",
        |arms, rounds, _| Exp3::new(arms, rounds),
        &muxer,
        [7.0, 7.0 / 3.0, 100.0],
        false,
    );
    // The peer's algorithm is Exp3-IX, so at the peer's rate the regrets must agree.
    races.extend([20, 1000].map(|arms| {
        let rate = (2.0 * (arms as f64 + 1.0).ln() / (arms as f64 * HORIZON as f64)).sqrt();
        let ours = move |arms, _, _| Exp3Ix::with_rate(arms, rate, rate / 2.0);
        Race::new(format!("peers/exp3-ix/{arms} arms"), laps(ours, Means::Spread, arms, HORIZON))
            .against(muxer(Means::Spread, arms), 2.0)
            .with_same_outcome()
    }));
    races.extend(alone("exp3-loss", |arms, rounds, _| Exp3Loss::new(arms, rounds)));
    races.extend(alone("tsallis-inf", |arms, _, _| TsallisInf::new(arms)));

    let plain = |experts| Ok(PlainHedge(vec![1.0 / experts as f64; experts]));
    for (experts, target) in [(20, 2.5), (1000, 3.0)] {
        let race = |name: &str| format!("experts/{name}/{experts} experts");
        races.extend([
            Race::new(race("hedge"), rounds(experts, |n| Hedge::<f64>::with_rate(n, RATE)))
                .against(Contender::new("plain loop", rounds(experts, plain)), target)
                .with_same_outcome(),
            Race::new(race("hedge f32"), rounds(experts, |n| Hedge::<f32>::with_rate(n, RATE))),
            Race::new(race("ada-hedge"), rounds(experts, AdaHedge::new)),
            Race::new(
                race("fixed-share"),
                rounds(experts, |n| FixedShare::with_rate(n, RATE, 0.01)),
            ),
        ]);
    }
    races
}

/// Times rounds of uniform losses. The outcome is the algorithm's total loss.
fn rounds<F, E>(experts: usize, build: fn(usize) -> Result<E, Error>) -> impl FnMut(u64) -> Lap
where
    F: From<f32> + Into<f64>,
    E: Experts<F>,
{
    const ROUNDS: usize = 5000;
    // Few enough to stay in the cache, as losses that were just worked out would.
    const ROWS: usize = 32;
    move |seed| {
        let (mut algorithm, mut rng) = (build(experts).expect("there are experts"), seeded(seed));
        let table: Vec<F> = (0..ROWS * experts).map(|_| rng.random::<f32>().into()).collect();
        let rows = table.chunks(experts).cycle().take(ROUNDS);
        Lap::time(ROUNDS as u64, || {
            rows.map(|losses| algorithm.update(losses).expect("losses are in [0, 1]").into()).sum()
        })
    }
}

/// The textbook loop. It checks nothing, and a weight that underflows is lost.
struct PlainHedge(Vec<f64>);

impl Experts for PlainHedge {
    fn weights(&self) -> &[f64] {
        &self.0
    }

    fn update(&mut self, losses: &[f64]) -> Result<f64, Error> {
        let (mut own, mut total) = (0.0, 0.0);
        for (weight, loss) in self.0.iter_mut().zip(losses) {
            own += *weight * loss;
            *weight *= (-RATE * loss).exp();
            total += *weight;
        }
        let scale = 1.0 / total;
        self.0.iter_mut().for_each(|weight| *weight *= scale);
        Ok(own)
    }
}

#[cfg(not(feature = "peers"))]
fn muxer() -> Peer {
    Box::new(|_, _| None)
}

#[cfg(feature = "peers")]
fn muxer() -> Peer {
    /// The peer names its arms.
    struct Muxer(muxer::Exp3Ix, Vec<String>);

    impl Policy for Muxer {
        fn arms(&self) -> usize {
            self.1.len()
        }

        fn select<R: rand::Rng + ?Sized>(&mut self, _: &mut R) -> Choice {
            let name = self.0.select(&self.1).expect("there are arms");
            Choice::new(self.1.element_offset(name).expect("the name is one of those given"))
        }

        fn update(&mut self, choice: Choice, reward: f64) -> Result<(), Error> {
            self.0.update_reward(&self.1[choice.arm], reward);
            Ok(())
        }
    }

    crate::steps::peer("muxer", |arms, horizon, seed| {
        let config = muxer::Exp3IxConfig { horizon: horizon as usize, seed, ..Default::default() };
        Ok(Muxer(muxer::Exp3Ix::new(config), (0..arms).map(|arm| arm.to_string()).collect()))
    })
}
