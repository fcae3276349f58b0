//! The maximum of independent variables, by quadrature. It knows no particular distribution.
//!
//! With `G = ∏ Fⱼ`, arm `i` is highest with probability `∫ G fᵢ / Fᵢ`. One sweep of panels runs
//! from the top down, where every `F` starts at 1. Each panel integrates the densities to get the
//! `F`s at its own nodes, so no distribution function is ever called, and all arms share one `G`.
//! A panel on which some curve is not yet a polynomial is tried again, narrower.

use std::array;

use bandit_core::support::numeric::exp;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

pub(crate) use super::chebyshev::Values;
use super::chebyshev::{NODES, RULE, dot, load, store};

/// A [`Span`] leaves out at most `exp(−TAIL_DEPTH)` of the mass on each side.
pub(crate) const TAIL_DEPTH: f64 = 27.0;

/// The roughness that a panel may have. Its integrals are about a thousand times as accurate as that.
const TOLERANCE: f64 = 3e-5;

/// The sweep ends when the maximum has no more than this probability of lying lower.
const NEGLIGIBLE: f64 = 1e-9;

/// Where a variable lies. All three are finite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) low: f64,
    pub(crate) peak: f64,
    pub(crate) high: f64,
}

impl Span {
    /// The point below which the maximum does not fall.
    pub(crate) fn floor(spans: &[Self]) -> f64 {
        spans.iter().map(|span| span.low).fold(f64::MIN, f64::max)
    }

    /// The widest panel down from `top` that is worth trying. Its nodes cannot step over the peak unawares.
    ///
    /// For a normal, the upper half of the span is about 7.5 standard deviations. A panel may reach down to
    /// 4 of them above the peak, where the mass starts, and from there may be 4 wide.
    #[inline]
    fn widest_panel(&self, top: f64) -> f64 {
        let half = self.high - self.peak;
        // From far above, stop short: the rounding of the distance could exceed the whole span.
        let approach = 0.999_999 * (top - self.high) + 0.45 * half;
        if top > self.peak { approach.max(0.55 * half) } else { f64::INFINITY }
    }
}

/// Independent variables, one for each arm, whose densities are smooth and have one peak.
///
/// An `f64` must resolve each span: give its width at least a million representable values.
pub(crate) trait Family {
    /// What the arms' densities at the nodes of a panel have in common.
    type Points;

    fn spans(&self) -> &[Span];

    fn points<S: Simd>(&self, simd: S, nodes: &Values) -> Self::Points;

    /// The logarithm of the normalised density at one of the nodes.
    fn ln_density(&self, arm: usize, points: &Self::Points, node: usize) -> f64;
}

/// Each arm's probability of being the highest.
pub(crate) fn probability_best(family: &impl Family) -> Vec<f64> {
    dispatch!(Level::new(), simd => sweep(simd, family, |_| 0.0).0)
}

/// The mean of `value` at the maximum. It is a monotone function with values in [0, 1].
pub(crate) fn expectation(family: &impl Family, value: impl Fn(f64) -> f64) -> f64 {
    dispatch!(Level::new(), simd => sweep(simd, family, value).1)
}

#[inline(always)]
fn sweep(simd: impl Simd, family: &impl Family, value: impl Fn(f64) -> f64) -> (Vec<f64>, f64) {
    let (rule, spans) = (&*RULE, family.spans());
    let floor = Span::floor(spans);
    let contenders: Vec<usize> = (0..spans.len()).filter(|&arm| spans[arm].high > floor).collect();
    let mut top = spans.iter().map(|span| span.high).fold(floor, f64::max);
    let mut width = f64::INFINITY;
    let mut panel = Panel::default();
    // The probability that each arm, and that all of them, lie below `top`.
    let (mut below, mut all_below) = (vec![1.0; spans.len()], 1.0);
    let (mut wins, mut mean) = (vec![0.0; spans.len()], 0.0);

    while top > floor && all_below > NEGLIGIBLE {
        let limits = contenders.iter().map(|&arm| spans[arm].widest_panel(top));
        // A panel this narrow is taken as it is, so that the sweep always moves on.
        let narrowest = (64.0 * f64::EPSILON * top.abs()).max(f64::MIN_POSITIVE);
        let bottom = top - limits.fold(width.min(top - floor), f64::min).max(narrowest);
        let is_narrowest = width <= narrowest;
        width = top - bottom;

        let nodes = rule.nodes.map(|node| top - width * node);
        let reached = contenders.iter().copied().filter(|&arm| spans[arm].high > bottom);
        panel.measure(simd, family, &nodes, width, reached.map(|arm| (arm, below[arm])));
        let valued = array::from_fn(|i| value(nodes[i]) * panel.density[i]);
        let roughness = panel.roughness + width * rule.roughness(simd, &valued);

        if roughness <= TOLERANCE || is_narrowest {
            let weights = array::from_fn(|i| width * rule.weights[i] * panel.all_below[i]);
            for part in &panel.parts {
                wins[part.arm] += dot(simd, &weights, &part.curve);
                below[part.arm] = part.below;
            }
            mean += width * dot(simd, &rule.weights, &valued);
            (top, all_below) = (bottom, panel.all_below[NODES - 1]);
        }
        // Roughness grows about as the tenth power of the width. The next panel is steeper than this one,
        // so the width moves by only the twentieth root.
        width *= (0.8 * (TOLERANCE / roughness).powf(0.05)).clamp(0.4, 3.0);
    }

    let total: f64 = wins.iter().sum();
    (wins.into_iter().map(|win| win / total).collect(), mean / total)
}

/// The curves at the nodes of one panel, from its top down.
#[derive(Default)]
struct Panel {
    parts: Vec<Part>,
    /// `G`, the distribution function of the maximum.
    all_below: Values,
    /// `G′`, its density.
    density: Values,
    /// The mass that polynomials through the nodes may misplace.
    roughness: f64,
}

/// One arm's part in a [`Panel`].
struct Part {
    arm: usize,
    /// The density `f`, and then `f / F`.
    curve: Values,
    /// `F` at the panel's top, and then at its bottom.
    below: f64,
}

impl Panel {
    /// `arms` gives each arm that reaches the panel, with its probability of lying below the top.
    #[inline(always)]
    fn measure(
        &mut self,
        simd: impl Simd,
        family: &impl Family,
        nodes: &Values,
        width: f64,
        arms: impl Iterator<Item = (usize, f64)>,
    ) {
        /// Keeps `F` above 0, where rounding could take it, so that `G / F` is defined.
        const LEAST: f64 = 1e-30;
        let rule = &*RULE;
        let points = family.points(simd, nodes);
        self.parts.clear();
        for (arm, below) in arms {
            let mut curve = [0.0; NODES];
            for (node, ln_density) in curve.iter_mut().enumerate() {
                *ln_density = family.ln_density(arm, &points, node);
            }
            self.parts.push(Part { arm, curve, below });
        }
        // In a loop of their own, several arms' exponentials are worked out at once.
        let mut sum = [f64x8::splat(simd, 0.0); 2];
        for part in &mut self.parts {
            let ([low, high], scale) = (load(simd, &part.curve), part.below.recip());
            let [low, high] = [exp(low), exp(high)];
            part.curve = store([low, high]);
            sum = [sum[0] + low * scale, sum[1] + high * scale];
        }
        let roughness = rule.roughness(simd, &store(sum));

        let [mut all_below, mut hazards] =
            [[f64x8::splat(simd, 1.0); 2], [f64x8::splat(simd, 0.0); 2]];
        for part in &mut self.parts {
            let passed = load(simd, &rule.running_integral(simd, &part.curve));
            let (mut hazard, mut below) =
                (load(simd, &part.curve), [f64x8::splat(simd, part.below); 2]);
            for half in 0..2 {
                below[half] = (below[half] - passed[half] * width).max(LEAST);
                hazard[half] /= below[half];
                all_below[half] *= below[half];
                hazards[half] += hazard[half];
            }
            (part.curve, part.below) = (store(hazard), store(below)[NODES - 1]);
        }
        let (all_below, hazards) = (store(all_below), store(hazards));
        self.all_below = all_below;
        self.density = array::from_fn(|i| all_below[i] * hazards[i]);
        let missed =
            all_below[0] - all_below[NODES - 1] - width * dot(simd, &rule.weights, &self.density);
        self.roughness =
            width * (all_below[0] * roughness + rule.roughness(simd, &self.density)) + missed.abs();
    }
}
