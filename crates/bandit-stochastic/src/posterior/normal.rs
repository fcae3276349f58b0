//! Which of several amounts is probably highest, when each belief is normal.
//!
//! ```
//! use bandit_stochastic::posterior::normal::{Normal, expected_loss, probability_best};
//!
//! let arms = [Normal::new(10.0, 3.0)?, Normal::new(15.0, 4.0)?];
//! // The difference is 5 ± 5, so these are Φ(1) and 5 (φ(1) − Φ(−1)).
//! assert!((probability_best(&arms)[1] - 0.841345).abs() < 1e-6);
//! assert!((expected_loss(&arms)[1] - 0.416577).abs() < 1e-5);
//! # Ok::<(), bandit_stochastic::Error>(())
//! ```

use std::f64::consts::TAU;

use bandit_core::Error;
use bandit_core::support::check;
use fearless_simd::Simd;

use super::maximum::{self, Family, Span, Values};

/// How many standard deviations a span reaches either side of its mean.
const REACH: f64 = 7.5;

/// A normal belief about a mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normal {
    mean: f64,
    deviation: f64,
}

impl Normal {
    /// The belief with this mean and standard deviation.
    ///
    /// # Errors
    /// Unless the mean is within ±10¹⁵⁰, and the deviation lies from 10⁻¹⁵⁰ to 10¹⁵⁰.
    pub fn new(mean: f64, deviation: f64) -> Result<Self, Error> {
        Ok(Self {
            mean: check::between("the mean", mean, -1e150, 1e150)?,
            deviation: check::between("the standard deviation", deviation, 1e-150, 1e150)?,
        })
    }
}

/// Each arm's probability of having the highest mean, if the arms are independent.
///
/// It has the accuracy and the cost of [`super::probability_best`].
pub fn probability_best(arms: &[Normal]) -> Vec<f64> {
    maximum::probability_best(&Normals::new(arms))
}

/// The amount that one expects to give up by settling on each arm now.
pub fn expected_loss(arms: &[Normal]) -> Vec<f64> {
    let family = Normals::new(arms);
    let low = Span::floor(&family.spans);
    let width = family.spans.iter().map(|span| span.high).fold(low, f64::max) - low;
    let best = low + width * maximum::expectation(&family, |x| ((x - low) / width).clamp(0.0, 1.0));
    family.arms.iter().map(|arm| (best - arm.mean).max(0.0)).collect()
}

/// The arms, measured from the highest mean.
struct Normals {
    arms: Vec<Normal>,
    spans: Vec<Span>,
}

impl Normals {
    fn new(arms: &[Normal]) -> Self {
        let highest = arms.iter().map(|arm| arm.mean).fold(f64::MIN, f64::max);
        // A narrow arm far from the highest is widened until an `f64` resolves it.
        let measured = |arm: &Normal| {
            let mean = arm.mean - highest;
            Normal { mean, deviation: arm.deviation.max(1e-6 * mean.abs()) }
        };
        let arms: Vec<Normal> = arms.iter().map(measured).collect();
        let span = |&Normal { mean, deviation }: &Normal| Span {
            low: mean - REACH * deviation,
            peak: mean,
            high: mean + REACH * deviation,
        };
        Self { spans: arms.iter().map(span).collect(), arms }
    }
}

impl Family for Normals {
    type Points = Values;

    fn spans(&self) -> &[Span] {
        &self.spans
    }

    fn points<S: Simd>(&self, _: S, nodes: &Values) -> Values {
        *nodes
    }

    #[inline(always)]
    fn ln_density(&self, arm: usize, nodes: &Values, node: usize) -> f64 {
        let Normal { mean, deviation } = self.arms[arm];
        -0.5 * ((nodes[node] - mean) / deviation).powi(2) - (deviation * TAU.sqrt()).ln()
    }
}
