//! The probability that each of several [`Student`] variables is the highest.
//!
//! The quadrature runs on `z = asinh((x − m) / s)`, where `m` and `s` are those of the *anchor*, the
//! arm whose lower end is highest. So it is the same in any unit, and heavy tails become short.

use fearless_simd::Simd;

use super::Student;
use crate::posterior::maximum::{self, Family, Span, TAIL_DEPTH, Values};

/// Where an arm's body ends and its tail begins, in scales.
const SHOULDER: f64 = 8.0;

pub(super) fn probability_best(arms: &[Student]) -> Vec<f64> {
    let low = |arm: &&Student| arm.mean - arm.scale * reach(arm);
    let Some(anchor) = arms.iter().max_by(|a, b| low(a).total_cmp(&low(b))) else {
        return Vec::new();
    };
    let mut probabilities = maximum::probability_best(&Students::new(arms, anchor));
    probabilities.truncate(arms.len());
    probabilities
}

fn reach(arm: &Student) -> f64 {
    arm.square_at(TAIL_DEPTH).sqrt()
}

struct Students {
    unit: f64,
    /// Each arm, measured from the anchor's mean, with the logarithm of its density at its own.
    arms: Vec<(Student, f64)>,
    /// The arms' spans, and then one without mass for the body of each arm with long tails, which
    /// keeps a panel from stepping over it.
    spans: Vec<Span>,
}

impl Students {
    fn new(arms: &[Student], anchor: &Student) -> Self {
        let measured = |arm: &Student| {
            let mean = arm.mean - anchor.mean;
            // A narrow arm far from the anchor is widened until `z` resolves it.
            let scale = arm.scale.max(1e-6 * mean.abs());
            (Student { mean, scale, ..*arm }, arm.ln_peak() - scale.ln())
        };
        let (arms, unit): (Vec<_>, _) = (arms.iter().map(measured).collect(), anchor.scale);
        let z = |arm: &Student, t: f64| ((arm.mean + t * arm.scale) / unit).asinh();
        let span = |arm: &Student, above: f64| Span {
            low: z(arm, -reach(arm)),
            peak: z(arm, 0.0),
            high: z(arm, above),
        };
        let posteriors = arms.iter().map(|(arm, _)| arm);
        let bodies = posteriors.clone().filter(|arm| reach(arm) > 2.0 * SHOULDER);
        let spans = posteriors
            .map(|arm| span(arm, reach(arm)))
            .chain(bodies.map(|arm| span(arm, SHOULDER)));
        Self { unit, spans: spans.collect(), arms }
    }
}

impl Family for Students {
    /// `x − m`, and `ln(dx/dz)`.
    type Points = [Values; 2];

    fn spans(&self) -> &[Span] {
        &self.spans
    }

    fn points<S: Simd>(&self, _: S, nodes: &Values) -> [Values; 2] {
        [nodes.map(|z| self.unit * z.sinh()), nodes.map(|z| (self.unit * z.cosh()).ln())]
    }

    #[inline]
    fn ln_density(&self, arm: usize, [x, ln_stretch]: &[Values; 2], node: usize) -> f64 {
        self.arms.get(arm).map_or(f64::NEG_INFINITY, |&(arm, ln_peak)| {
            let depth = arm.depth((x[node] - arm.mean) / arm.scale);
            ln_peak + ln_stretch[node] - depth * (1.0 + arm.freedom.recip())
        })
    }
}
