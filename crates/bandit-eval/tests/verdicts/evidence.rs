use approx::{assert_abs_diff_eq, assert_relative_eq};
use bandit_eval::verdict::{Analysis, Goal, Metric, Periods, Rule, Sample, Withheld};
use proptest::prelude::*;

use crate::{amounts, analyse, rates, verdict};

/// The p-value of two arms, from the documented formulas. The first arm leads.
fn plain_p_value(days: &[[(u64, u64); 2]]) -> f64 {
    let (mut lead, mut variance, mut cumulant) = (0.0, 0.0, 0.0);
    for day in days {
        let [(x1, n1), (x2, n2)] = day.map(|(x, n)| (x as f64, n as f64));
        let (m, n) = (x1 + x2, n1 + n2);
        let own = n1 * n2 * m * (n - m) / (n * n * (n - 1.0));
        lead += x1 - m * n1 / n;
        variance += own;
        cumulant += own * (n - 2.0 * n1) * (n - 2.0 * m) / (n * (n - 2.0));
    }
    let (mut evidence, mut weights) = (0.0, 0.0);
    for step in -40..=10 {
        let lambda = 0.125 * 2_f64.powf(f64::from(step) / 2.0);
        let weight = 1.0 / (1.0 + ((lambda / 0.125).ln() / 1.6).powi(4));
        let psi = variance * (lambda.cosh() - 1.0) + cumulant * (lambda.sinh() - lambda);
        evidence += weight * (lambda * lead - psi).exp();
        weights += weight;
    }
    2.0 * weights / evidence
}

#[test]
fn the_p_value_follows_the_formula() {
    let days = [[(620, 5_000), (500, 5_000)], [(450, 9_000), (30, 1_000)], [(9, 40), (80, 700)]];
    let found = analyse(&rates(&days)).verdict();
    assert_relative_eq!(found.p_value, plain_p_value(&days), max_relative = 1e-6);
    assert!(found.stop && found.leader == 0);
}

/// The exact mean, over every way to share out the `successes`, of the evidence for the first arm.
///
/// An earlier period gives that arm a lead, so the p-value shows this period's factor on it.
fn mean_factor(
    trials: [u64; 2],
    successes: u64,
    as_if: impl Fn(u64, u64) -> [(u64, u64); 2],
) -> f64 {
    let earlier = [(700, 2_000), (400, 2_000)];
    let before = analyse(&rates(&[earlier])).verdict().p_value;
    let choose = |n: u64, k: u64| (0..k).map(|i| (n - i) as f64 / (i + 1) as f64).product::<f64>();
    let term = |first: u64| {
        let after = analyse(&rates(&[earlier, as_if(first, successes - first)])).verdict().p_value;
        choose(trials[0], first) * choose(trials[1], successes - first) * before / after
    };
    let ways = successes.saturating_sub(trials[1])..=successes.min(trials[0]);
    ways.map(term).sum::<f64>() / choose(trials[0] + trials[1], successes)
}

#[test]
fn the_evidence_of_equal_rates_never_grows_on_average_however_small_and_uneven_the_period() {
    for trials in [[1, 1], [1, 2], [2, 1], [1, 40], [40, 1], [3, 30], [30, 3], [12, 12]] {
        for successes in 0..=trials[0] + trials[1] {
            let mean = mean_factor(trials, successes, |a, b| [(a, trials[0]), (b, trials[1])]);
            assert!(mean <= 1.0 + 1e-7, "{mean} with {successes} of {trials:?}");
        }
    }
    // The same sum sees a split that is misreported by one trial in thirteen.
    assert!(mean_factor([13, 12], 6, |a, b| [(a, 12), (b, 12)]) > 1.01);
}

#[test]
fn one_lucky_success_on_a_tiny_arm_is_no_verdict() {
    // Its z is 10.
    assert!(analyse(&rates(&[[(1, 10), (100, 100_000)]])).verdict().p_value > 0.5);
}

#[test]
fn one_huge_amount_on_a_small_arm_is_no_verdict() {
    let mut small = Sample::amounts(499, 499.0, 5.0).unwrap();
    small.add(Sample::one(3_000.0).unwrap());
    let mut periods = Periods::new(2, Metric::Amount).unwrap();
    periods.push(0.0, [(0, small), (1, Sample::amounts(99_500, 99_500.0, 5.0).unwrap())]).unwrap();
    let found = analyse(&periods).verdict();
    assert_eq!((found.leader, found.p_value, analyse(&periods).withheld()), (0, 1.0, None));
}

#[test]
fn a_z_over_three_has_a_small_p_value() {
    for totals in [[(6_330, 30_000), (6_000, 30_000)], [(8_502, 44_700), (8_279, 45_489)]] {
        assert!(analyse(&rates(&[totals])).verdict().p_value < 0.1);
    }
}

#[test]
fn a_tolerance_allows_for_the_successes_that_were_not_seen() {
    let within = |tolerance, trials| {
        verdict(&rates(&[[(0, trials), (0, trials)]]), Rule { tolerance, ..Rule::default() }).stop
    };
    // A rate of 0.1% leaves 3,000 trials without a success one time in 20.
    assert!(!within(0.001, 3_000) && within(0.001, 30_000));
    assert!(!within(0.0, 1 << 50));
}

#[test]
fn amounts_are_judged_alike_in_any_unit_and_either_direction() {
    let p_value = |unit: f64, lower_is_better| {
        let arms = [(400, 100.0 * unit, 30.0 * unit.abs()), (500, 108.0 * unit, 35.0 * unit.abs())];
        let metric = if unit > 0.0 { Metric::Amount } else { Metric::SignedAmount };
        let found = verdict(&amounts(metric, &arms), Rule { lower_is_better, ..Rule::default() });
        assert!(found.stop && found.leader == usize::from(lower_is_better == (unit < 0.0)));
        found.p_value
    };
    for (unit, lower_is_better) in [(1e-30, false), (1e30, false), (-1.0, true), (1.0, true)] {
        assert_relative_eq!(
            p_value(unit, lower_is_better),
            p_value(1.0, false),
            max_relative = 1e-6
        );
    }
}

#[test]
fn rounding_does_not_part_equal_amounts() {
    let sample = |units| (0..units).map(|_| Sample::one(9.99).unwrap()).sum();
    let mut periods = Periods::new(2, Metric::Amount).unwrap();
    periods.push(0.0, [(0, sample(30_000)), (1, sample(70_001))]).unwrap();
    assert_eq!(analyse(&periods).verdict().p_value, 1.0);
}

#[test]
fn few_amounts_and_arms_that_never_met_are_held_back() {
    let held_back = |periods: Periods| {
        let analysis = analyse(&periods);
        let found = analysis.verdict();
        assert!(!found.stop);
        (found.leader, found.challenger, analysis.withheld())
    };
    let few = amounts(Metric::Amount, &[(9, 10.0, 0.1), (9, 20.0, 0.1)]);
    assert_eq!(held_back(few), (1, Some(0), Some(Withheld::FewAmounts)));
    let apart = rates(&[[(100, 9_000), (0, 0)], [(0, 0), (900, 9_000)]]);
    assert_eq!(held_back(apart), (1, Some(0), Some(Withheld::NoOverlap(0))));
    assert_eq!(held_back(rates(&[[(900, 1_000), (1, 1_000), (0, 0)]])), (0, Some(2), None));
}

#[test]
fn lift_is_the_common_ratio_and_its_interval_agrees_with_the_verdict() {
    let days = rates(&[[(900, 9_000), (150, 1_000)], [(20, 1_000), (270, 9_000)]]);
    let lifts = analyse(&days).lifts(0..2, 0).unwrap();
    assert_eq!(lifts[0], Some(Default::default()));
    assert_abs_diff_eq!(lifts[1].unwrap().value, 0.5, epsilon = 1e-12);

    for (successes, stops) in [(3_230, false), (3_270, true)] {
        let totals = rates(&[[(3_000, 100_000), (successes, 100_000)]]);
        let lift = analyse(&totals).lifts([1], 0).unwrap()[0].unwrap();
        assert_eq!((lift.low > 0.0, analyse(&totals).verdict().stop), (stops, stops));
    }
}

#[test]
fn lift_over_a_control_near_zero_is_unbounded_and_over_a_loss_keeps_its_sign() {
    let lift = |periods: Periods| analyse(&periods).lifts([1], 0).unwrap()[0];
    assert_eq!(lift(rates(&[[(0, 100), (5, 100)]])), None);
    assert_eq!(lift(rates(&[[(1, 100), (5, 100)]])).unwrap().high, f64::INFINITY);
    let none = lift(rates(&[[(50, 1_000), (0, 100)]])).unwrap();
    assert!(none.low == -1.0 && none.high > 0.0, "{none:?}");
    let loss = lift(amounts(Metric::SignedAmount, &[(900, -10.0, 3.0), (900, -8.0, 3.0)])).unwrap();
    assert_abs_diff_eq!(loss.value, 0.2, epsilon = 1e-12);
    assert!(0.15 < loss.low && loss.high < 0.25, "{loss:?}");
}

#[test]
fn bad_input_is_refused() {
    assert!(Sample::rate(2, 1).is_err() && Sample::one(f64::NAN).is_err());
    assert!(Sample::amounts(0, 1.0, 0.0).is_err() && Sample::amounts(2, 1.0, -1.0).is_err());
    let (mut periods, one) = (rates(&[[(1, 2), (1, 2)]]), Sample::one(1.0).unwrap());
    for cells in
        [[(1, one), (0, one)], [(0, one), (2, one)], [(0, one), (1, Sample::one(2.0).unwrap())]]
    {
        assert!(periods.push(1.0, cells).is_err());
    }
    assert_eq!(periods.totals()[0].units(), 2.0);
    let rule = Rule::default();
    for bad in [
        Rule { confidence: 1.0, ..rule },
        Rule { tolerance: 1.0, ..rule },
        Rule { analyses: 0, ..rule },
    ] {
        assert!(Analysis::new(&periods, bad).is_err());
    }
    assert!(
        analyse(&periods).lifts([0], 2).is_err() && analyse(&periods).units_needed(&[1.0]).is_err()
    );
}

fn any_count() -> impl Strategy<Value = u64> {
    (0..=48_u32, any::<u64>()).prop_map(|(bits, random)| random % (1 << bits))
}

proptest! {
    #[test]
    fn any_periods_get_finite_answers(
        days in prop::collection::vec(prop::array::uniform3((any_count(), any_count(), any_count())), 0..5),
        metric in prop::sample::select(vec![Metric::Rate, Metric::Amount, Metric::SignedAmount]),
        unit in prop::sample::select(vec![1e-200, 1e-30, 1.0, 1e30]),
        tolerance in prop::sample::select(vec![0.0, 1e-300, 0.01]),
        lower_is_better: bool,
    ) {
        let mut periods = Periods::new(3, metric).unwrap();
        for arms in days {
            let samples = arms.map(|(units, sum, deviation)| match metric {
                Metric::Rate => Sample::rate(sum.min(units), units),
                _ => {
                    let sign = if metric == Metric::SignedAmount && sum % 2 == 0 { -1.0 } else { 1.0 };
                    Sample::amounts(units, sign * unit * (sum * units.min(1)) as f64, unit * deviation as f64)
                }
            });
            periods.push(0.0, samples.map(Result::unwrap).into_iter().enumerate()).unwrap();
        }
        let analysis = Analysis::new(&periods, Rule { tolerance, lower_is_better, ..Rule::default() }).unwrap();
        prop_assert!((0.0..=1.0).contains(&analysis.verdict().p_value));
        for goal in [Goal::Earn, Goal::Decide] {
            let shares = analysis.shares(goal, 0.01).unwrap();
            prop_assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9, "{shares:?}");
            prop_assert!(analysis.units_needed(&shares).unwrap().is_none_or(|units| units >= 0.0));
        }
        prop_assert!(analysis.expected_loss().iter().all(|loss| loss.is_finite()));
        prop_assert!(analysis.intervals().unwrap().iter().all(|(low, high)| low <= high && high.is_finite()));
        for lift in analysis.lifts(0..3, 0).unwrap().into_iter().flatten() {
            prop_assert!(lift.low <= lift.value && lift.value <= lift.high, "{lift:?}");
        }
    }
}
