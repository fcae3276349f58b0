//! Simulated logs with a known answer.

use bandit_core::support::draw;
use bandit_core::{Error, Generator};
use bandit_eval::{Evaluator, Report, Row, Target};
use bandit_stochastic::posterior::{Beta, probability_best};
use rand::RngExt;

const ROWS: usize = 2000;

/// What one log said, beside the target's true value.
pub(super) struct Judged {
    pub(super) report: Report,
    pub(super) truth: f64,
}

pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) judge: fn(&mut Generator) -> Result<Judged, Error>,
}

pub(super) const BENIGN: [Kind; 3] = [
    Kind {
        name: "benign",
        description: "Arms with means 0.3, 0.5 and 0.6 get 50%, 30% and 20% of 2,000 rows. The \
                      target is uniform, here and wherever no other is named.",
        judge: |rng| fixed(&[0.3, 0.5, 0.6], &[0.5, 0.3, 0.2], None, rng),
    },
    Kind {
        name: "one arm of four",
        description: "Four arms are logged equally. The target is the one with mean 0.1.",
        judge: |rng| fixed(&[0.1, 0.03, 0.05, 0.2], &[0.25; 4], Some(0), rng),
    },
    Kind {
        name: "repeated users",
        description: "400 users each keep one of two arms for 1 to 9 rows, and have a click rate \
                      of their own.",
        judge: |rng| users(400, 0.5, 0.3, rng),
    },
];

pub(super) const HARD: [Kind; 11] = [
    Kind {
        name: "rare clicks",
        description: "The benign shares, with means 0.0005, 0.001 and 0.003: about two clicks a log.",
        judge: |rng| fixed(&[0.0005, 0.001, 0.003], &[0.5, 0.3, 0.2], None, rng),
    },
    Kind {
        name: "heavy weights",
        description: "Arms with means 0.1, 0.2 and 0.8 get 90%, 9.9% and 0.1%.",
        judge: |rng| fixed(&[0.1, 0.2, 0.8], &[0.9, 0.099, 0.001], None, rng),
    },
    Kind {
        name: "rare and heavy",
        description: "Arms with means 0.01, 0.02 and 0.05 get 90%, 9% and 1%.",
        judge: |rng| fixed(&[0.01, 0.02, 0.05], &[0.9, 0.09, 0.01], None, rng),
    },
    Kind {
        name: "unbounded weights",
        description: "The target's arm is logged with a probability p that is uniform on (0, 1), so the \
                      weights have infinite variance. It pays with probability (1 − p)⁸: most where it \
                      is seen least.",
        judge: unbounded_weights,
    },
    Kind {
        name: "hidden context",
        description: "The target's arm, one of two, pays 0.1 and is logged half of the time. But in \
                      5% of the rows it pays 0.9 and has the probability 0.005, so most logs never show that.",
        judge: |rng| hidden_context(2, 1.0, rng),
    },
    Kind {
        name: "declared floor",
        description: "As for the hidden context, but ten other arms share the rest, so no row hints \
                      at it. The largest weight, 200, is declared.",
        judge: |rng| hidden_context(11, 200.0, rng),
    },
    Kind {
        name: "skewed revenue",
        description: "Two arms get 80% and 20%. A row pays up to 1, but one in 500 pays 100.",
        judge: skewed_revenue,
    },
    Kind {
        name: "fading ε-greedy",
        description: "Means 0.1, 0.15 and 0.3 are logged by ε-greedy with ε = 10/t.",
        judge: |rng| adaptive(&[0.1, 0.15, 0.3], 1, fading_greedy, rng),
    },
    Kind {
        name: "Thompson",
        description: "The same arms are logged by Thompson sampling with no floor, updated every \
                      200 rows.",
        judge: |rng| adaptive(&[0.1, 0.15, 0.3], 200, thompson, rng),
    },
    Kind {
        name: "ε-greedy, equal arms",
        description: "As for fading ε-greedy, but every mean is 0.5, so the logging never settles.",
        judge: |rng| adaptive(&[0.5; 3], 1, fading_greedy, rng),
    },
    Kind {
        name: "few users",
        description: "As for repeated users, but there are 60, one arm gets 90%, and clicks are \
                      rarer.",
        judge: |rng| users(60, 0.1, 0.05, rng),
    },
];

/// Outside what the interval assumes.
pub(super) const UNDECLARED: [Kind; 1] = [Kind {
    name: "undeclared floor",
    description: "As for the declared floor, with nothing declared.",
    judge: |rng| hidden_context(11, 1.0, rng),
}];

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn logged(means: &[f64], shares: &[f64], rng: &mut Generator) -> (usize, f64) {
    let arm = draw::weighted(shares, rng);
    (arm, f64::from(rng.random_bool(means[arm])))
}

fn fixed(
    means: &[f64],
    shares: &[f64],
    only: Option<usize>,
    rng: &mut Generator,
) -> Result<Judged, Error> {
    let mut evaluator = Evaluator::new(only.map_or(Target::Uniform(means.len()), Target::Arm))?;
    for _ in 0..ROWS {
        let (arm, reward) = logged(means, shares, rng);
        evaluator.add(Row::new(arm, reward, shares[arm]))?;
    }
    Ok(Judged { report: evaluator.report()?, truth: only.map_or(mean(means), |arm| means[arm]) })
}

fn unbounded_weights(rng: &mut Generator) -> Result<Judged, Error> {
    let mut evaluator = Evaluator::new(Target::Arm(1))?;
    for _ in 0..ROWS {
        let probability: f64 = rng.random();
        // Two other arms share the rest, so their propensities give no hint of the heavy weights.
        let shares = [(1.0 - probability) / 2.0, probability, (1.0 - probability) / 2.0];
        let (arm, reward) = logged(&[0.1, (1.0 - probability).powi(8), 0.1], &shares, rng);
        evaluator.add(Row::new(arm, reward, shares[arm]))?;
    }
    Ok(Judged { report: evaluator.report()?, truth: 1.0 / 9.0 })
}

fn hidden_context(arms: usize, largest_weight: f64, rng: &mut Generator) -> Result<Judged, Error> {
    let mut evaluator = Evaluator::new(Target::Arm(0))?.with_largest_weight(largest_weight)?;
    for _ in 0..ROWS {
        let (probability, rate) = if rng.random_bool(0.05) { (0.005, 0.9) } else { (0.5, 0.1) };
        evaluator.add(if rng.random_bool(probability) {
            Row::new(0, f64::from(rng.random_bool(rate)), probability)
        } else {
            Row::new(rng.random_range(1..arms), 0.0, (1.0 - probability) / (arms - 1) as f64)
        })?;
    }
    Ok(Judged { report: evaluator.report()?, truth: 0.05 * 0.9 + 0.95 * 0.1 })
}

fn skewed_revenue(rng: &mut Generator) -> Result<Judged, Error> {
    const SHARES: [f64; 2] = [0.8, 0.2];
    let mut evaluator = Evaluator::new(Target::Uniform(2))?.with_reward_range(0.0, 100.0)?;
    for _ in 0..ROWS {
        let arm = draw::weighted(&SHARES, rng);
        let reward = if rng.random_bool(0.002) { 100.0 } else { rng.random() };
        evaluator.add(Row::new(arm, reward, SHARES[arm]))?;
    }
    Ok(Judged { report: evaluator.report()?, truth: 0.002 * 100.0 + 0.998 * 0.5 })
}

/// Each user keeps an arm, of which the second gets `share` and pays twice as often.
fn users(count: usize, share: f64, rate: f64, rng: &mut Generator) -> Result<Judged, Error> {
    let shares = [1.0 - share, share];
    let mut evaluator = Evaluator::new(Target::Uniform(2))?;
    for _ in 0..count {
        let (user, arm) = (rng.random::<u64>(), draw::weighted(&shares, rng));
        let own_rate = rate * [1.0, 2.0][arm] * rng.random_range(0.0..1.5);
        for _ in 0..rng.random_range(1..=9) {
            let reward = f64::from(rng.random_bool(own_rate));
            evaluator.add(Row::new(arm, reward, shares[arm]).with_user(user))?;
        }
    }
    Ok(Judged { report: evaluator.report()?, truth: rate * 1.5 * 0.75 })
}

/// Each arm's successes and failures so far.
type History = [(f64, f64)];

fn adaptive(
    means: &[f64],
    batch: usize,
    logging: fn(&History) -> Result<Vec<f64>, Error>,
    rng: &mut Generator,
) -> Result<Judged, Error> {
    let mut evaluator = Evaluator::new(Target::Uniform(means.len()))?;
    let mut history = vec![(0.0, 0.0); means.len()];
    for _ in 0..ROWS / batch {
        let shares = logging(&history)?;
        for _ in 0..batch {
            let (arm, reward) = logged(means, &shares, rng);
            history[arm] = (history[arm].0 + reward, history[arm].1 + 1.0 - reward);
            evaluator.add(Row::new(arm, reward, shares[arm]))?;
        }
    }
    Ok(Judged { report: evaluator.report()?, truth: mean(means) })
}

fn fading_greedy(history: &History) -> Result<Vec<f64>, Error> {
    let time: f64 = history.iter().map(|(won, lost)| won + lost).sum();
    let epsilon = (10.0 / time).min(1.0);
    let means = history.iter().map(|(won, lost)| won / (won + lost).max(1.0));
    let mixed = |greedy| epsilon / history.len() as f64 + (1.0 - epsilon) * greedy;
    Ok(draw::argmax_probabilities(means).into_iter().map(mixed).collect())
}

fn thompson(history: &History) -> Result<Vec<f64>, Error> {
    let posteriors = history.iter().map(|&(won, lost)| Beta::UNIFORM.after(won, lost));
    Ok(probability_best(&posteriors.collect::<Result<Vec<_>, _>>()?))
}
