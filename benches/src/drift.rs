//! The forgetting and Gaussian policies, against plain scans of the same rules.

use std::collections::VecDeque;

use bandit_core::Error;
use bandit_core::prelude::*;
use bandit_core::support::draw;
use bandit_stochastic::{
    DiscountedThompson, DiscountedUcb, GaussianThompson, SlidingThompson, SlidingUcb,
};
use rand::Rng;
use rand_distr::{Beta, StandardNormal};

use crate::means::Means;
use crate::steps::{Build, HORIZON, alone, laps};
use crate::{Contender, Lap, Race};

const ALPHA: f64 = 0.6;
const VARIANCE: f64 = 0.25;

/// Fifty pulls an arm.
fn window(arms: usize) -> u64 {
    50 * arms as u64
}

fn gamma(arms: usize) -> f64 {
    1.0 - 1.0 / window(arms) as f64
}

pub(crate) fn races() -> Vec<Race> {
    use {Memory::*, Score::*};
    let ours = |k, _, _| DiscountedUcb::with_alpha(k, gamma(k), ALPHA);
    let mut races = Vec::from(against_scan("discounted-ucb", ours, Discounted, Ucb));
    let ours = |k, _, _| SlidingUcb::with_alpha(k, window(k), ALPHA);
    races.extend(against_scan("sliding-ucb", ours, Sliding, Ucb));
    let ours = |k, _, _| DiscountedThompson::new(k, gamma(k));
    races.extend(against_scan("discounted-thompson", ours, Discounted, BetaDraw));
    let ours = |k, _, _| SlidingThompson::new(k, window(k));
    races.extend(against_scan("sliding-thompson", ours, Sliding, BetaDraw));
    let ours = |k, _, _| GaussianThompson::with_variance(k, VARIANCE);
    races.extend(against_scan("gaussian-thompson, known variance", ours, Lasting, NormalDraw));
    races.extend(alone("gaussian-thompson", |k, _, _| GaussianThompson::new(k)));
    races.push(
        Race::new("drift/discounted-ucb, 20 pulls pending, 100000 arms", delayed(100_000, 20))
            .against(Contender::new("ours at 1000 arms", delayed(1000, 20)), 1.0 / 5.0),
    );
    races.push(
        Race::new(
            "drift/discounted-ucb, 10,000 pulls pending, 10000 arms",
            delayed(10_000, 10_000),
        )
        .against(Contender::new("20 pending", delayed(10_000, 20)), 1.0 / 5.0),
    );
    races
}

/// Discounted UCB when each reward comes `delay` choices late.
fn delayed(arms: usize, delay: usize) -> impl FnMut(u64) -> Lap {
    move |seed| {
        let (means, mut rng) = (Means::Spread.of(arms, seed), seeded(seed));
        let mut policy = DiscountedUcb::with_alpha(arms, gamma(arms), ALPHA).expect("it is valid");
        let (mut queue, mut pending) = (VecDeque::new(), vec![0; arms]);
        let steps = HORIZON.max(3 * arms as u64);
        let mut step = |_| {
            let choice = policy.select(&mut rng);
            pending[choice.arm] += 1;
            policy.set_pending(choice.arm, pending[choice.arm])?;
            queue.push_back(choice);
            if queue.len() > delay
                && let Some(due) = queue.pop_front()
            {
                pending[due.arm] -= 1;
                policy.set_pending(due.arm, pending[due.arm])?;
                policy.update(due, f64::from(rng.random::<f64>() < means[due.arm]))?;
            }
            Ok::<(), Error>(())
        };
        Lap::time(steps, || {
            (0..steps).try_for_each(&mut step).map(|()| 0.0).expect("the arms exist")
        })
    }
}

fn against_scan<P: Policy + 'static>(
    name: &str,
    ours: impl Build<P>,
    memory: Memory,
    score: Score,
) -> [Race; 2] {
    let scan = move |arms, _, _| {
        Ok(Scan { memory, score, arms: vec![[0.0; 2]; arms], recent: VecDeque::new() })
    };
    [(20, 1.0), (1000, 5.0)].map(|(arms, target)| {
        let scan = Contender::new("plain scan", laps(scan, Means::Spread, arms, HORIZON));
        Race::new(format!("drift/{name}/{arms} arms"), laps(ours, Means::Spread, arms, HORIZON))
            .against(scan, target)
            .with_same_outcome()
    })
}

#[derive(Clone, Copy)]
enum Memory {
    Lasting,
    Discounted,
    Sliding,
}

#[derive(Clone, Copy)]
enum Score {
    Ucb,
    BetaDraw,
    NormalDraw,
}

struct Scan {
    memory: Memory,
    score: Score,
    /// Each arm's count and sum.
    arms: Vec<[f64; 2]>,
    recent: VecDeque<(usize, f64)>,
}

impl Policy for Scan {
    fn arms(&self) -> usize {
        self.arms.len()
    }

    fn select<R: Rng + ?Sized>(&mut self, rng: &mut R) -> Choice {
        // The scores draw from `rng`, so ties need a generator of their own.
        let mut ties = seeded(rng.random());
        let arms = self.arms.iter();
        let untried_first = |n: f64, score: f64| if n > 0.0 { score } else { f64::INFINITY };
        Choice::new(match self.score {
            Score::Ucb => {
                let level = ALPHA * arms.clone().map(|[n, _]| n).sum::<f64>().max(1.0).ln();
                let index = |&[n, sum]: &[f64; 2]| untried_first(n, sum / n + (level / n).sqrt());
                draw::argmax(arms.map(index), &mut ties)
            }
            Score::BetaDraw => {
                let beta = |&[n, sum]: &[f64; 2]| Beta::new(1.0 + sum, 1.0 + n - sum);
                let draws = arms.map(|arm| rng.sample(beta(arm).expect("the shapes are positive")));
                draw::argmax(draws, &mut ties)
            }
            Score::NormalDraw => {
                let draws = arms.map(|&[n, sum]| {
                    let noise: f64 = rng.sample(StandardNormal);
                    untried_first(n, sum / n + noise * (VARIANCE / n).sqrt())
                });
                draw::argmax(draws, &mut ties)
            }
        })
    }

    fn update(&mut self, Choice { arm, .. }: Choice, reward: f64) -> Result<(), Error> {
        match self.memory {
            Memory::Lasting => {}
            Memory::Discounted => {
                let gamma = gamma(self.arms.len());
                self.arms.as_flattened_mut().iter_mut().for_each(|value| *value *= gamma);
            }
            Memory::Sliding => {
                self.recent.push_back((arm, reward));
                let full = self.recent.len() as u64 > window(self.arms.len());
                if full && let Some((arm, reward)) = self.recent.pop_front() {
                    self.arms[arm] = [self.arms[arm][0] - 1.0, self.arms[arm][1] - reward];
                }
            }
        }
        self.arms[arm] = [self.arms[arm][0] + 1.0, self.arms[arm][1] + reward];
        Ok(())
    }
}
