use approx::assert_relative_eq;
use bandit_sim::rand::RngExt;
use bandit_sim::{Bernoulli, Difference, Simulation, Statistics, seeded};
use proptest::prelude::*;

use crate::players::fixed;

#[test]
fn the_numbers_to_a_hundred() {
    let s = Statistics::of((0..=100).rev().map(f64::from)).unwrap();
    assert_eq!((s.runs, s.mean), (101, 50.0));
    assert_relative_eq!(s.stderr, 8.5_f64.sqrt());
    let quantiles = [s.min, s.p5, s.p25, s.median, s.p75, s.p95, s.p99, s.max];
    assert_eq!(quantiles, [0.0, 5.0, 25.0, 50.0, 75.0, 95.0, 99.0, 100.0]);
}

#[test]
fn equal_values_have_an_exact_mean_and_no_error() {
    for count in [1, 3, 1000] {
        let statistics = Statistics::of(vec![0.1; count]).unwrap();
        assert_eq!((statistics.mean, statistics.stderr), (0.1, 0.0));
    }
}

#[test]
fn a_large_offset_costs_no_accuracy() {
    assert_eq!(Statistics::of([1e15 - 1.0, 1e15 + 1.0]).unwrap().stderr, 1.0);
}

#[test]
fn what_has_no_statistics_is_refused() {
    for values in [&[][..], &[1.0, f64::NAN], &[-f64::NAN, 1.0], &[f64::MIN, f64::MAX]] {
        assert!(Statistics::of(values.iter().copied()).is_err(), "{values:?}");
    }
}

#[test]
fn a_paired_interval_covers_as_often_as_it_says() {
    let mut rng = seeded(1);
    let (mut by_student, mut by_normal) = (0, 0);
    for _ in 0..10_000 {
        let baseline = [(); 4].map(|()| 1000.0 * rng.random::<f64>());
        let values = baseline.map(|b| b + 3.0 + rng.sample::<f64, _>(rand_distr::StandardNormal));
        let difference = Difference::paired(&values, &baseline, 0.95).unwrap();
        by_student += i32::from((difference.low..difference.high).contains(&3.0));
        by_normal += i32::from((difference.mean - 3.0).abs() < 1.96 * difference.stderr);
    }
    // Five standard errors: a false alarm in 1.7 million seeds. The normal quantile falls short.
    assert!((9390..9700).contains(&by_student) && by_normal < 9390, "{by_student}");
}

#[test]
fn a_paired_interval_allows_for_a_long_tail_on_either_side() {
    let mut rng = seeded(1);
    for sign in [1.0, -1.0] {
        let (mut covered, mut by_student) = (0, 0);
        for _ in 0..5000 {
            // One run in twenty is bad.
            let values = [(); 200].map(|()| sign * (f64::from(rng.random_bool(0.05)) - 0.05));
            let difference = Difference::paired(&values, &[0.0; 200], 0.95).unwrap();
            covered += i32::from((difference.low..difference.high).contains(&0.0));
            by_student += i32::from(difference.mean.abs() < 1.972 * difference.stderr);
        }
        // Student's interval covers 92.6% here. The limit is four standard errors below 95%.
        assert!(covered > 4690 && by_student < 4690, "{covered} and {by_student}");
    }
}

#[test]
fn only_like_summaries_have_a_difference() {
    let arms = Bernoulli::new([0.25, 0.75]).unwrap();
    let run = |horizon, runs, arm| Simulation::new(horizon, runs, 1)?.run(&fixed(2, arm), &arms);
    let difference = |ours, theirs| -> Result<_, bandit_sim::Error> {
        let [(h0, r0), (h1, r1)] = [ours, theirs];
        run(h0, r0, 0)?.difference(&run(h1, r1, 1)?)
    };
    let Difference { mean, low, high, .. } = difference((10, 2), (10, 2)).unwrap();
    assert_eq!([mean, low, high], [5.0; 3]);
    for (ours, theirs) in [((10, 2), (11, 2)), ((10, 2), (10, 3)), ((10, 1), (10, 1))] {
        assert!(difference(ours, theirs).is_err());
    }
}

proptest! {
    #[test]
    fn order_makes_no_difference(values in prop::collection::vec(-1e9..1e9, 1..40)) {
        let s = Statistics::of(values.iter().copied()).unwrap();
        prop_assert_eq!(s, Statistics::of(values.into_iter().rev()).unwrap());
        prop_assert!([s.min, s.p5, s.p25, s.median, s.p75, s.p95, s.p99, s.max].is_sorted());
    }
}
