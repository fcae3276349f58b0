//! At every step a fast policy picks a maximiser of a plain scan, whatever happened before.

use bandit_stochastic::prelude::*;
use bandit_stochastic::*;
use bandit_testkit::fit;
use bandit_testkit::oracle::{kl_divergence, kl_upper_bound_by_newton as kl_upper_bound};
use proptest::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

const HORIZON: u64 = 3000;

/// All that a formula may read of one arm.
#[derive(Clone, Copy)]
struct Seen {
    mean: f64,
    variance: f64,
    rewards: f64,
    n: f64,
    t: f64,
    arms: f64,
    best_mean: f64,
}

type Plain = fn(Seen) -> f64;

#[derive(Clone, Copy, Default)]
struct Arm {
    id: usize,
    rate: f64,
    pulls: f64,
    pending: u64,
    sum: f64,
    squares: f64,
}

fn scan(arms: &[Arm], observations: f64, formula: Plain, untried: f64) -> Vec<f64> {
    let mean = |arm: &Arm| arm.sum / arm.pulls.max(1.0);
    let t = (observations + arms.iter().map(|arm| arm.pending as f64).sum::<f64>()).max(1.0);
    let best_mean = arms.iter().map(mean).fold(0.0, f64::max);
    let index = |arm: &Arm| {
        let (mean, n) = (mean(arm), arm.pulls + arm.pending as f64);
        let variance = (arm.squares / arm.pulls.max(1.0) - mean * mean).max(0.0);
        let seen =
            Seen { mean, variance, rewards: arm.pulls, n, t, arms: arms.len() as f64, best_mean };
        if n == 0.0 { untried } else { formula(seen) }
    };
    arms.iter().map(index).collect()
}

#[derive(Clone, Copy, Debug)]
struct Story {
    seed: u64,
    arms: usize,
    steps: usize,
    /// The lowest and the highest rate. Equal ones make many ties.
    rates: (f64, f64),
    /// Rewards are multiples of this. Tenths make sums that differ only by rounding.
    grain: f64,
    /// They are then multiplied by this.
    scale: f64,
    most_delayed: usize,
    /// The probability, at each step, of a batch, a new arm or a removal.
    upheaval: f64,
}

fn stories() -> impl Strategy<Value = Story> {
    let rates = [(0.0, 1.0), (0.0, 0.05), (0.2, 0.2), (0.9, 1.0), (0.0, 0.0), (1.0, 1.0)];
    (
        any::<u64>(),
        prop_oneof![3 => 1..10usize, 2 => 10..70usize, 1 => 70..170usize],
        prop::sample::select(rates.to_vec()),
        prop::sample::select(vec![1.0, 1.0, 0.1, 1e-9]),
        prop::sample::select(vec![1.0, 1.0, 1.0, 1.0, 1.0, 1e-160, 1e-310]),
        prop::sample::select(vec![0, 0, 3, 40]),
        prop::sample::select(vec![0.0, 0.02]),
    )
        .prop_map(|(seed, arms, rates, grain, scale, most_delayed, upheaval)| Story {
            seed,
            arms,
            steps: 800,
            rates,
            grain,
            scale,
            most_delayed,
            upheaval,
        })
}

trait Subject: Probabilities + ChangeArms + UpdateTotals + Serialize + DeserializeOwned {}

impl<P: Probabilities + ChangeArms + UpdateTotals + Serialize + DeserializeOwned> Subject for P {}

/// Plays the story, and says where the policy first left the formula, or its own reloaded copy.
fn follow<P: Subject>(
    story: Story,
    mut policy: P,
    formula: Plain,
    untried: f64,
) -> Result<(), String> {
    let mut rng = seeded(story.seed);
    let (low, high) = story.rates;
    let new_arm = |id, rng: &mut Generator| Arm {
        id,
        rate: low + (high - low) * rng.random::<f64>(),
        ..Arm::default()
    };
    let mut arms: Vec<Arm> = (0..story.arms).map(|id| new_arm(id, &mut rng)).collect();
    let (mut observations, mut waiting) = (0.0, Vec::new());
    let heeds_pending = u64::from(policy.heeds_pending() && story.most_delayed > 0);

    for step in 0..story.steps {
        let reloaded = (step % 50 == 49).then(|| {
            let (saved, mut rng) = (serde_json::to_string(&policy).unwrap(), rng.clone());
            (serde_json::from_str::<P>(&saved).unwrap().select(&mut rng), rng)
        });
        let leaders = (step % 7 < 2).then(|| policy.leaders()).flatten().map(|leaders| {
            let by_rank = Vec::from_iter((0..leaders.count()).map(|rank| leaders.nth(rank)));
            let ids = arms.iter().map(|arm| arm.id);
            assert_eq!(Vec::from_iter(ids.filter(|&arm| leaders.contains(arm))), by_rank);
            assert!(
                arms.iter().all(|arm| leaders.index(arm.id) <= leaders.index(by_rank[0]) + 1e-9)
            );
            by_rank[support::draw::below(by_rank.len(), &mut rng.clone())]
        });
        let choice = policy.select(&mut rng);
        if leaders.is_some_and(|drawn| drawn != choice.arm) {
            return Err(format!("step {step}: the leaders gave {leaders:?}, not {choice:?}"));
        }
        let place = arms.iter().position(|arm| arm.id == choice.arm).ok_or("a removed arm")?;
        let indices = scan(&arms, observations, formula, untried);
        let highest = indices.iter().copied().fold(f64::MIN, f64::max);
        if indices[place] < highest - 1e-10 * highest.abs().clamp(1.0, 1e3) {
            return Err(format!("step {step}: chose {place} of {indices:?}"));
        }
        if reloaded.as_ref().is_some_and(|reloaded| *reloaded != (choice, rng.clone())) {
            return Err(format!("step {step}: a reloaded copy chose {reloaded:?}, not {choice:?}"));
        }

        arms[place].pending += heeds_pending;
        policy.set_pending(choice.arm, arms[place].pending).unwrap();
        waiting.push(choice);
        while waiting.len() > rng.random_range(0..=story.most_delayed) {
            let choice = waiting.swap_remove(rng.random_range(0..waiting.len()));
            let arm = arms.iter_mut().find(|arm| arm.id == choice.arm).unwrap();
            let noisy = arm.rate + story.grain.max(0.1) * (rng.random::<f64>() - 0.5);
            let reward =
                ((noisy / story.grain).round() * story.grain).clamp(0.0, 1.0) * story.scale;
            arm.pending -= heeds_pending;
            policy.set_pending(arm.id, arm.pending).unwrap();
            policy.update(choice, reward).unwrap();
            (arm.pulls, arm.sum) = (arm.pulls + 1.0, arm.sum + reward);
            (arm.squares, observations) = (arm.squares + reward * reward, observations + 1.0);
        }

        if rng.random_bool(story.upheaval) {
            let place = rng.random_range(0..arms.len());
            match rng.random_range(0..3) {
                0 => arms.push(new_arm(policy.add_arm().unwrap(), &mut rng)),
                1 if arms.len() > 1 => {
                    let removed = arms.remove(place).id;
                    policy.remove_arm(removed).unwrap();
                    waiting.retain(|choice| choice.arm != removed);
                }
                _ => {
                    let (arm, trials) = (&mut arms[place], 10u64.pow(rng.random_range(0..5)));
                    let successes = (arm.rate * trials as f64).round();
                    let totals = Totals::from_successes(successes as u64, trials).unwrap();
                    policy.update_totals(arm.id, totals).unwrap();
                    (arm.pulls, arm.sum) = (arm.pulls + trials as f64, arm.sum + successes);
                    (arm.squares, observations) =
                        (arm.squares + successes, observations + trials as f64);
                }
            }
        }
    }
    Ok(())
}

fn ucb(Seen { mean, n, t, .. }: Seen) -> f64 {
    mean + (2.0 * t.ln() / n).sqrt()
}

fn kl_ucb(Seen { mean, n, t, .. }: Seen) -> f64 {
    kl_upper_bound(mean, t.ln() / n)
}

fn kl_ucb_with_c(Seen { mean, n, t, .. }: Seen) -> f64 {
    kl_upper_bound(mean, (t.ln() + 3.0 * t.ln().ln().max(0.0)) / n)
}

fn kl_ucb_plus_plus(Seen { mean, n, arms, .. }: Seen) -> f64 {
    let (z, ln_plus) = (HORIZON as f64 / (arms * n), |x: f64| x.ln().max(0.0));
    kl_upper_bound(mean, ln_plus(z * (ln_plus(z).powi(2) + 1.0)) / n)
}

fn moss(Seen { mean, n, arms, .. }: Seen) -> f64 {
    mean + ((HORIZON as f64 / (arms * n)).ln().max(0.0) / n).sqrt()
}

fn ucb_v(Seen { mean, variance, n, t, .. }: Seen) -> f64 {
    mean + (2.0 * variance * 1.2 * t.ln() / n).sqrt() + 3.0 * 1.2 * t.ln() / n
}

fn imed(Seen { mean, n, best_mean, .. }: Seen) -> f64 {
    -(n * kl_divergence(mean, best_mean) + n.ln())
}

/// An index that falls as the horizon nears.
#[derive(serde::Serialize, serde::Deserialize)]
struct RoundsLeft<const PROMISES: bool>;

impl<const PROMISES: bool> index::Formula for RoundsLeft<PROMISES> {
    const NAME: &str = "rounds-left";
    const REWARDS: [f64; 2] = [0.0, 1.0];
    const TREND: index::Trend =
        if PROMISES { index::Trend::Falling } else { index::Trend::Unknown };
    const RISES_WITH_REWARDS: bool = PROMISES;

    fn index(&self, arm: index::Arm, round: index::Round) -> f64 {
        arm.mean + (((HORIZON as f64 - round.time) / round.arms).max(1.0).ln() / arm.pulls).sqrt()
    }
}

/// A formula ranks the arms that have only pending pulls last.
fn if_rewarded(seen: Seen, index: impl Fn(Seen) -> f64) -> f64 {
    if seen.rewards == 0.0 { -1e6 * seen.n } else { index(seen) }
}

fn rounds_left(seen: Seen) -> f64 {
    if_rewarded(seen, |Seen { mean, n, t, arms, .. }| {
        mean + (((HORIZON as f64 - t) / arms).max(1.0).ln() / n).sqrt()
    })
}

fn poisson_kl_ucb(seen: Seen) -> f64 {
    if_rewarded(seen, |Seen { mean, n, t, .. }| {
        kl::Family::Poisson.upper_bound(mean, t.ln() / n).unwrap()
    })
}

fn bayes_ucb(Seen { mean, n, t, .. }: Seen) -> f64 {
    let posterior = posterior::Beta::new(1.0 + mean * n, 1.0 + n - mean * n).unwrap();
    posterior.quantile(1.0 - 1.0 / t).unwrap()
}

macro_rules! follows_its_formula {
    ($($name:ident: $build:expr, $formula:expr, $untried:expr;)*) => {$(
        mod $name {
            use super::*;

            proptest! {
                #![proptest_config(ProptestConfig { cases: 60, max_shrink_iters: 0, ..Default::default() })]

                #[test]
                fn in_any_story(story in stories()) {
                    let policy = $build(story.arms).unwrap();
                    prop_assert_eq!(follow(story, policy, $formula, $untried), Ok(()));
                }
            }

            #[test]
            fn in_a_long_run_and_among_many_arms() {
                for (arms, steps) in [(5, 30_000), (300, 2500)] {
                    let story = Story { arms, steps, ..PLAIN };
                    assert_eq!(follow(story, $build(arms).unwrap(), $formula, $untried), Ok(()));
                }
            }
        }
    )*};
}

const FIRST: f64 = f64::INFINITY;

const PLAIN: Story = Story {
    seed: 1,
    arms: 8,
    steps: 2000,
    rates: (0.1, 0.2),
    grain: 1.0,
    scale: 1.0,
    most_delayed: 0,
    upheaval: 0.0,
};

follows_its_formula! {
    greedy: |arms| EpsilonGreedy::new(arms, 0.0)?.with_initial_mean(0.6), |seen| seen.mean, 0.6;
    ucb: Ucb::new, ucb, FIRST;
    kl_ucb: KlUcb::new, kl_ucb, FIRST;
    kl_ucb_with_c: |arms| KlUcb::with_c(arms, 3.0), kl_ucb_with_c, FIRST;
    kl_ucb_plus_plus: |arms| KlUcbPlusPlus::new(arms, HORIZON), kl_ucb_plus_plus, FIRST;
    moss: |arms| Moss::new(arms, HORIZON), moss, FIRST;
    ucb_v: UcbV::new, ucb_v, FIRST;
    imed: Imed::new, imed, FIRST;
    falling: |arms| index::IndexPolicy::new(arms, RoundsLeft::<true>), rounds_left, FIRST;
    scanned: |arms| index::IndexPolicy::new(arms, RoundsLeft::<false>), rounds_left, FIRST;
    poisson: |arms| FamilyKlUcb::new(arms, kl::Family::Poisson), poisson_kl_ucb, FIRST;
}

#[test]
fn bayes_ucb_follows_its_formula() {
    let eventful = Story { arms: 40, most_delayed: 9, upheaval: 0.02, grain: 0.1, ..PLAIN };
    for story in [Story { steps: 10_000, ..PLAIN }, eventful, Story { rates: (0.9, 1.0), ..PLAIN }]
    {
        assert_eq!(follow(story, BayesUcb::new(story.arms).unwrap(), bayes_ucb, FIRST), Ok(()));
    }
}

#[test]
fn a_slightly_wrong_formula_is_caught() {
    assert!(follow(PLAIN, Ucb::with_alpha(8, 2.002).unwrap(), ucb, FIRST).is_err());
}

#[test]
fn the_same_rewards_in_another_order_leave_ucb_v_tied() {
    let mut policy = UcbV::new(2).unwrap();
    for (arm, reward) in [(0, 0.2), (0, 0.4), (0, 1.0), (1, 0.2), (1, 1.0), (1, 0.4)] {
        policy.select(&mut seeded(1));
        policy.update(Choice::new(arm), reward).unwrap();
    }
    let reloaded = serde_json::from_str(&serde_json::to_string(&policy).unwrap()).unwrap();
    for mut policy in [policy, reloaded] {
        fit::assert_frequencies(&[0.5, 0.5], 1000, 1, |rng| policy.select(rng).arm);
    }
}

#[test]
fn hundreds_of_tied_arms_are_drawn_evenly() {
    let mut policy = KlUcb::new(1000).unwrap();
    let leads = |arm: usize| arm % 7 == 3 || arm > 900;
    for arm in 0..1000 {
        policy
            .update_totals(arm, Totals::from_successes(1 + u64::from(leads(arm)), 9).unwrap())
            .unwrap();
    }
    let share = 1.0 / (0..1000).filter(|&arm| leads(arm)).count() as f64;
    let probabilities: Vec<f64> =
        (0..1000).map(|arm| if leads(arm) { share } else { 0.0 }).collect();
    assert_eq!(policy.probabilities(), probabilities);
    fit::assert_frequencies(&probabilities, 200_000, 1, |rng| policy.select(rng).arm);
}

#[test]
fn only_policies_that_never_explore_at_random_have_leaders() -> Result<(), Error> {
    fn count(mut policy: impl Probabilities) -> Option<usize> {
        policy.leaders().map(Leaders::count)
    }
    assert_eq!(count(Rescaled::new(Imed::new(70)?, 0.0, 9.0)?), Some(70));
    assert_eq!(count(FiniteHorizon::new(70, 1000)?), Some(70));
    assert_eq!(count(DiscountedUcb::new(70, 0.9)?), Some(70));
    assert_eq!(count(EpsilonGreedy::new(70, 0.1)?), None);
    Ok(())
}

#[test]
fn removing_many_arms_at_once_is_removing_each() -> Result<(), Error> {
    fn check<P: Subject + Clone>(mut policy: P) {
        let mut rng = seeded(1);
        for arm in (0..9).cycle().take(200) {
            policy.update(Choice::new(arm), f64::from(rng.random_bool(0.4))).unwrap();
            policy.set_pending(arm, arm as u64).unwrap();
        }
        let (mut one_by_one, arms) = (policy.clone(), [7, 0, 3, 4]);
        arms.iter().for_each(|&arm| one_by_one.remove_arm(arm).unwrap());
        assert!(policy.remove_arms(&[1, 2, 1]).is_err() && policy.remove_arms(&[1, 9]).is_err());
        policy.remove_arms(&arms).unwrap();
        assert_eq!(Vec::from_iter(policy.arm_ids()), [1, 2, 5, 6, 8]);
        assert_eq!(policy.probabilities(), one_by_one.probabilities());
        let [at_once, one_by_one] = [policy, one_by_one].map(|one| serde_json::to_value(one).ok());
        assert_eq!(at_once, one_by_one);
    }
    check(Ucb::new(9)?);
    check(ExploreCommit::new(9, 100, 0.5)?);
    check(GaussianThompson::new(9)?);
    check(SlidingUcb::new(9, 50)?);
    check(DiscountedThompson::new(9, 0.99)?);
    Ok(())
}
