use bandit_core::prelude::*;
use bandit_core::support::numeric::{assert_levels_agree, narrow, vector_levels};
use fearless_simd::{Level, dispatch};

use super::*;

#[test]
fn the_exponential_is_exact_at_its_ends() {
    let mut weights = Padded::new(vec![f64::NAN; 4], f64::NAN);
    let exponents = [0.0, -651.0, -1e300, f64::NEG_INFINITY];
    let total =
        dispatch!(Level::new(), simd => exponentials(simd, 1.0, &exponents, 0.0, &mut weights));
    assert_eq!((total, weights.values()), (1.0, &[1.0, 0.0, 0.0, 0.0][..]));
}

/// All that the passes make of some random input.
fn outputs<F: Float>(level: Level, len: usize) -> Vec<f64> {
    let mut rng = seeded(len as u64);
    let losses: Vec<F> = (0..len).map(|_| narrow(rng.random())).collect();
    let mut logs = Padded::new((0..len).map(|_| rng.random_range(-30.0..0.0)).collect(), f64::MIN);
    let mut weights = Padded::new(vec![F::zero(); len], F::zero());
    let mut others = Padded::new(vec![0.0; len], 0.0);

    let mut outputs = Vec::new();
    dispatch!(level, simd => {
        let total = descend(simd, &mut logs, 0.7, &losses, 0.0, &mut weights);
        normalise(simd, &mut weights, total);
        let Summary { mean, lowest, highest } = summarise(simd, &weights, &losses);
        outputs.extend([total, mean, lowest, highest]);
        outputs.push(exponentials(simd, 0.3, logs.values(), 0.0, &mut others));
        outputs.extend(&others.whole);
        let powers = inverse_powers(simd, &mut logs.whole[..len], (-31.0, 1.0), &mut others.whole);
        outputs.extend([powers.squares, powers.cubes, powers.nearest]);
    });
    let vectors = weights.whole.into_iter().map(widen).chain(logs.whole).chain(others.whole);
    outputs.into_iter().chain(vectors).collect()
}

#[test]
fn every_level_gives_the_same_results() {
    for len in (1..=25).chain([1000]) {
        assert_levels_agree(1e-14, |level| outputs::<f64>(level, len));
        assert_levels_agree(1e-6, |level| outputs::<f32>(level, len));
    }
}

#[test]
fn a_summary_notices_nan_anywhere_at_every_level() {
    for level in vector_levels() {
        for place in 0..11 {
            let mut values = [0.5; 11];
            values[place] = f64::NAN;
            assert!(dispatch!(level, simd => summarise(simd, &Padded::new(vec![0.0; 11], 0.0), &values)).mean.is_nan());
        }
    }
}
