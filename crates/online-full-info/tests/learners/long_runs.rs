//! After 10⁷ rounds nothing has overflowed, and each learner still follows a change.

use online_full_info::prelude::*;
use online_full_info::*;

use crate::Outcome;

const ROUNDS: usize = 10_000_000;

/// Teaches `before` for 45% of the rounds, and `after` for the rest. Gives the predictions at the
/// change and at the end.
fn switch<L: Learner>(
    mut learner: L,
    input: &L::Input,
    [before, after]: [&L::Label; 2],
) -> [<L::Label as ToOwned>::Owned; 2] {
    [(before, ROUNDS / 100 * 45), (after, ROUNDS / 100 * 55)].map(|(label, rounds)| {
        let total: f64 = (0..rounds).map(|_| learner.learn(input, label).unwrap()).sum();
        assert!(total.is_finite());
        learner.predict(input, &mut seeded(1)).unwrap()
    })
}

#[test]
fn a_weight_far_below_the_smallest_float_recovers() -> Outcome {
    let learner = WeightedMajority::with_rate(TruthTable::from_rows(&[[true], [false]])?, 0.5)?;
    assert_eq!(switch(learner, &0, [&true, &false]), [true, false]);
    Ok(())
}

#[test]
fn perceptrons() -> Outcome {
    assert_eq!(switch(Perceptron::new(1)?, &[1e30], [&true, &false]), [true, false]);
    assert_eq!(switch(MulticlassPerceptron::new(3, 1)?, &[1e30], [&2, &1]), [2, 1]);
    assert_eq!(switch(StructuredPerceptron::new(1, 2)?, &[0], [&[1], &[0]]), [[1], [0]]);
    Ok(())
}

#[test]
fn newton_steps_on_squared_loss() -> Outcome {
    let [before, mean] = switch(Regression::new(1, Loss::Squared)?, &[1e10], [&1.0, &3.0]);
    assert!((before - 1.0).abs() < 1e-6 && (mean - 2.1).abs() < 1e-6);
    Ok(())
}

#[test]
fn newton_steps_on_absolute_loss() -> Outcome {
    let [before, after] = switch(Regression::new(1, Loss::Absolute)?, &[1e10], [&1.0, &3.0]);
    assert!((before - 1.0).abs() < 1e-6 && after > 2.5, "{before}, {after}");
    Ok(())
}

#[test]
fn scinol() -> Outcome {
    for loss in [Loss::Absolute, Loss::Squared] {
        let [before, after] = switch(Scinol::new(1, loss)?, &[1e10], [&1.0, &3.0]);
        assert!((before - 1.0).abs() < 0.01 && (after - 3.0).abs() < 0.01, "{before}, {after}");
    }
    Ok(())
}

#[test]
fn boosting_outlasts_the_smallest_weight() -> Outcome {
    let stumps =
        Stumps::new((0..9).map(|x| ([f64::from(x / 3), f64::from(x % 3)], x / 3 + x % 3 > 1)))?;
    let mut booster = AdaBoost::new(stumps.clone())?;
    assert_eq!(booster.boost(20_000)?, 20_000);
    assert!(booster.weights().iter().any(|&weight| weight < 1e-300));
    assert!(stumps.examples().all(|(x, label)| booster.ensemble().classify(x) == Ok(label)));
    Ok(())
}
