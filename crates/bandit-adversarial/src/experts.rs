//! The algorithms that see every expert's loss.

mod ada_hedge;
mod fixed_share;
mod hedge;

pub use ada_hedge::AdaHedge;
pub use fixed_share::FixedShare;
pub use hedge::Hedge;

use bandit_core::Error;
use bandit_core::support::check;
use bandit_core::support::numeric::widen;
use fearless_simd::Simd;
use num_traits::Float;

use crate::vector::{self, Padded, Summary};

/// Summarises one round's losses, of which there must be one for each weight, all in `[low, high]`.
#[inline(always)]
fn checked_summary<F: Float>(
    simd: impl Simd,
    weights: &Padded<F>,
    losses: &[F],
    low: f64,
    high: f64,
) -> Result<Summary, Error> {
    check::length("the losses", losses, weights.values().len())?;
    let summary = vector::summarise(simd, weights, losses);
    if summary.mean.is_nan() || summary.lowest < low || summary.highest > high {
        for &loss in losses {
            check::between("each loss", widen(loss), low, high)?;
        }
    }
    // The weights add up to 1 only to within rounding.
    Ok(Summary { mean: summary.mean.clamp(summary.lowest, summary.highest), ..summary })
}
