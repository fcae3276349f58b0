//! The divergence and its solver, for arguments that are known to be in range.

use bandit_core::support::numeric::quick_ln_1p;

/// `KL(p, q)`.
#[inline]
pub(crate) fn divergence(p: f64, q: f64) -> f64 {
    (side(p, q, q - p) + side(1.0 - p, 1.0 - q, p - q)).max(0.0)
}

/// `p ln(p/q)`, given `gap = q − p`, which keeps its digits when the two are close.
#[inline]
pub(crate) fn side(p: f64, q: f64, gap: f64) -> f64 {
    if p == 0.0 {
        0.0
    } else if gap.abs() < 0.5 * p {
        -p * quick_ln_1p(gap / p)
    } else {
        // The quotient of a subnormal number would overflow.
        let ratio = p / q;
        p * if ratio.is_normal() { ratio.ln() } else { p.ln() - q.ln() }
    }
}

/// The largest `q` with `KL(p, q) ≤ radius`.
#[inline]
pub(crate) fn upper_bound(p: f64, radius: f64) -> f64 {
    (p + (1.0 - p) * share_of_the_way(p, 1.0 - p, radius).covered).min(1.0)
}

/// The smallest `q` with `KL(p, q) ≤ radius`.
#[inline]
pub(crate) fn lower_bound(p: f64, radius: f64) -> f64 {
    p * (-share_of_the_way(1.0 - p, p, radius).exponent).exp()
}

/// Whether `upper_bound(p, radius) > q` is sure, by a test that needs no logarithm.
///
/// `KL(p, q)` is the integral of `(x − p) / (x (1 − x))` from `p` to `q`, and `1 / (x (1 − x))`
/// lies below its chord. The error is of the fourth order in `q − p`.
#[inline]
pub(crate) fn upper_bound_surely_exceeds(p: f64, radius: f64, q: f64) -> bool {
    let (at_p, at_q, gap) = (p * (1.0 - p), q * (1.0 - q), q - p);
    (gap < 0.0) | (gap * gap * (at_q + 2.0 * at_p) < 6.0 * radius * at_p * at_q) & (q < 1.0)
}

/// How far a bound lies along the way from the mean to 1: `covered = 1 − exp(−exponent)`.
struct Share {
    exponent: f64,
    covered: f64,
}

/// Solves `KL(p, q) = radius` for `q ≥ p`, where `rest = 1 − p`.
///
/// In `y = ln((1 − p)/(1 − q))` the divergence is `(1 − p) y − p ln(q/p)`. That is convex, has no
/// pole at `q = 1` and straightens out there, so Newton's method needs one to three steps.
#[inline]
fn share_of_the_way(p: f64, rest: f64, radius: f64) -> Share {
    /// Past this, `exp(−y)` is 0.
    const FARTHEST: f64 = 750.0;
    /// A step of this relative size leaves an error of about its fourth power.
    const SETTLED: f64 = 2e-4;

    let at = |exponent: f64| Share { exponent, covered: -(-exponent).exp_m1() };
    if radius == 0.0 {
        return at(0.0);
    }
    let (mut low, mut high) = (radius / rest, radius / rest + 1.0);
    if p < f64::MIN_POSITIVE || low > FARTHEST {
        return at(low);
    }
    let mut trial = first_trial(p, rest, radius).unwrap_or_else(|| {
        // The series of y in √radius, to its second term.
        at(((2.0 * p * low).sqrt() + low * (2.0 - p) / 3.0).clamp(low, high))
    });
    if low < 1e-17 * p {
        return trial;
    }
    for _ in 0..100 {
        let Share { exponent: y, covered } = trial;
        let gap = rest * covered;
        let excess = rest * y - p * quick_ln_1p(gap / p) - radius;
        *(if excess > 0.0 { &mut high } else { &mut low }) = y;

        // Newton's step, with the terms for the second and third derivatives, which make it of order four.
        let (q, per_gap) = (p + gap, gap.recip());
        let (newton, per_q) = (excess * (q * per_gap), q.recip());
        let bend = 0.5 * (p * per_q) * ((rest - gap) * per_gap);
        let third = 2.0 * bend + (2.0 / 3.0 * per_q - 1.0 / 3.0);
        let step = newton * (1.0 + bend * newton * (1.0 + newton * third));
        if newton.abs() <= SETTLED * y.min(1.0) {
            let covered =
                covered - (1.0 - covered) * step * (1.0 + step * (0.5 + step * (1.0 / 6.0)));
            return Share { exponent: y - step, covered };
        }
        trial = at(if (low..=high).contains(&(y - step)) { y - step } else { 0.5 * (low + high) });
    }
    trial
}

/// The series of `q` in `s = √(2 radius / v)` with `v = p (1 − p)`, to its fifth term, where it converges.
/// After about ten successes and ten failures it is so close that one step of Newton's method settles it.
#[inline(always)]
fn first_trial(p: f64, rest: f64, radius: f64) -> Option<Share> {
    let (v, skew) = (p * rest, rest - p);
    let square = 2.0 * radius / v;
    let (third, fourth) = (1.0 / 36.0 - 13.0 / 36.0 * v, 1.0 / 270.0 + 23.0 / 270.0 * v);
    let fifth = (1.0 - v * (26.0 - 313.0 * v)) * (1.0 / 4320.0);
    let odd = 1.0 + square * (third + square * fifth);
    let even = skew * (1.0 / 3.0 - square * fourth);
    let covered = p * (square.sqrt() * odd + square * even);
    (square < 6.0 && covered < 0.5).then(|| Share { exponent: -quick_ln_1p(-covered), covered })
}
