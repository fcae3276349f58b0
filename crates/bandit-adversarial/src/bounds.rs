//! The guarantees, as functions: how much regret each algorithm can have, with the parameters that
//! its `new` chooses.
//!
//! `N` is the number of experts, `K` the number of arms and `T` the horizon. Every function refuses the arguments
//! that the algorithm would refuse.

use std::f64::consts::E;

use bandit_core::Error;
use bandit_core::support::check;

use crate::limits;

/// [`Hedge::new`](crate::Hedge::new), on every sequence: `√(2T ln N) + ln N`.
pub fn hedge(experts: usize, horizon: u64) -> Result<f64, Error> {
    hedge_small_loss(experts, check::horizon(horizon)? as f64)
}

/// [`Hedge::with_best_loss`](crate::Hedge::with_best_loss), on every sequence whose best expert
/// loses at most `L`: `√(2L ln N) + ln N`.
pub fn hedge_small_loss(experts: usize, best_loss: f64) -> Result<f64, Error> {
    let log_experts = (limits::experts(experts)? as f64).ln();
    let best_loss = check::non_negative("the best loss", best_loss)?;
    Ok(best_loss.sqrt() * (2.0 * log_experts).sqrt() + log_experts)
}

/// [`AdaHedge`](crate::AdaHedge), on every sequence in which no round's losses span more than
/// `S`: `S · (√(T ln N) + ⁴⁄₃ ln N + 2)`.
pub fn ada_hedge(experts: usize, horizon: u64, span: f64) -> Result<f64, Error> {
    let log_experts = (limits::experts(experts)? as f64).ln();
    let root = (check::horizon(horizon)? as f64 * log_experts).sqrt();
    Ok(check::non_negative("the span of the losses", span)?
        * (root + 4.0 / 3.0 * log_experts + 2.0))
}

/// [`FixedShare::new`](crate::FixedShare::new), on every sequence, against experts that change at
/// most `m` times: `√(T/2 · ((m + 1) ln N + (T − 1) · H(m / (T − 1))))`, where `H` is the binary
/// entropy in nats.
pub fn fixed_share(experts: usize, horizon: u64, switches: u64) -> Result<f64, Error> {
    let (_, complexity) = switching(experts, horizon, switches)?;
    Ok((horizon as f64 / 2.0 * complexity).sqrt())
}

/// Fixed Share's best share, and the nats that it then takes to describe a sequence of experts.
pub(crate) fn switching(experts: usize, horizon: u64, switches: u64) -> Result<(f64, f64), Error> {
    let log_experts = (limits::experts(experts)? as f64).ln();
    let steps = check::count("the horizon", horizon, 2, check::MAX_PULLS)? - 1;
    let switches = check::count("the number of switches", switches, 1, steps)? as f64;
    let (share, stays) = (switches / steps as f64, steps as f64 - switches);
    let staying = if stays > 0.0 { -stays * (-share).ln_1p() } else { 0.0 };
    Ok((share, (switches + 1.0) * log_experts - switches * share.ln() + staying))
}

/// [`Exp3::new`](crate::Exp3::new), in expectation: `2 √(e − 1) · √(TK ln K)`.
pub fn exp3(arms: usize, horizon: u64) -> Result<f64, Error> {
    let (k, t) = size(arms, horizon)?;
    Ok(2.0 * ((E - 1.0) * t * k * k.ln()).sqrt())
}

/// [`Exp3Loss::new`](crate::Exp3Loss::new), in expectation: `√(2TK ln K)`.
pub fn exp3_loss(arms: usize, horizon: u64) -> Result<f64, Error> {
    let (k, t) = size(arms, horizon)?;
    Ok((2.0 * t * k * k.ln()).sqrt())
}

/// [`Exp3Ix::new`](crate::Exp3Ix::new), in all but a share `δ` of runs:
/// `2 √(2TK ln K) + (√(2TK / ln K) + 1) · ln(2/δ)`, with `δ` in (0, 1). One arm has no regret.
pub fn exp3_ix(arms: usize, horizon: u64, delta: f64) -> Result<f64, Error> {
    let (k, t) = size(arms, horizon)?;
    let confidence = 2f64.ln() - check::open_unit("delta", delta)?.ln();
    if arms == 1 {
        return Ok(0.0);
    }
    Ok(2.0 * (2.0 * t * k * k.ln()).sqrt() + ((2.0 * t * k / k.ln()).sqrt() + 1.0) * confidence)
}

/// [`TsallisInf`](crate::TsallisInf), in expectation and at every `T`: `2 √(TK) + 14 K ln T + 16`.
///
/// The paper's Theorem 1 prints 10 in place of 14, but its proof gives 14.
pub fn tsallis_inf(arms: usize, horizon: u64) -> Result<f64, Error> {
    let (k, t) = size(arms, horizon)?;
    Ok(2.0 * (t * k).sqrt() + 14.0 * k * t.ln() + 16.0)
}

/// [`TsallisInf`](crate::TsallisInf), in expectation, on stochastic arms with these `means` and the
/// gaps `Δ` to the best: `Σ (ln T + 3) / Δ + 28 K ln T + 2 / min Δ + ³⁄₂ √K + 32`.
///
/// The means lie in [0, 1], and the theorem needs one arm to be better than all others.
pub fn tsallis_inf_stochastic(means: &[f64], horizon: u64) -> Result<f64, Error> {
    let (k, t) = size(means.len(), horizon)?;
    check::each_between("each mean", means, 0.0, 1.0)?;
    let best = means.iter().copied().fold(0.0, f64::max);
    let inverse_gaps = means.iter().filter(|&&mean| mean < best).map(|mean| 1.0 / (best - mean));
    if inverse_gaps.clone().count() + 1 < means.len() {
        return Err(Error::invalid("means", "this bound needs a single best arm"));
    }
    let (sum, largest) = (inverse_gaps.clone().sum::<f64>(), inverse_gaps.fold(0.0, f64::max));
    Ok((t.ln() + 3.0) * sum + 28.0 * k * t.ln() + 2.0 * largest + 1.5 * k.sqrt() + 32.0)
}

/// `K` and `T`.
pub(crate) fn size(arms: usize, horizon: u64) -> Result<(f64, f64), Error> {
    Ok((check::arms(arms)? as f64, check::horizon(horizon)? as f64))
}
