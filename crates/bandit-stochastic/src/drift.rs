//! Policies for arms whose means change over time.
//!
//! They are judged by *dynamic* regret, against the best arm of each round. Each is a stationary
//! policy on a fading memory, and implements [`Forget`](crate::Forget).
//!
//! A *tick* is one step of forgetting. One passes before each reward, or, for a policy that forgets
//! [by the clock](crate::Forget::by_clock), only those given to [`advance`](crate::Forget::advance).
//!
//! | policy | memory | dynamic regret with `Υ` changes in `T` rounds |
//! |---|---|---|
//! | [`DiscountedUcb`] | a reward's weight falls by `γ` each tick | `O(√(TΥ) ln T)` |
//! | [`SlidingUcb`] | the last `τ` ticks | `O(√(TΥ ln T))` |
//! | [`DiscountedThompson`] | as `DiscountedUcb` | measured only |
//! | [`SlidingThompson`] | as `SlidingUcb` | measured only |
//!
//! A discount `γ` remembers about as much as a window of `1 / (1 − γ)`. A window keeps its rewards,
//! and a discount keeps two numbers an arm. Either must be long enough to tell the arms apart, and
//! shorter than the time between changes. Rewards lie in [0, 1].
//!
//! Totals do not say in which order their rewards came, so
//! [`update_totals`](crate::UpdateTotals::update_totals) is refused unless ticks pass
//! [by the clock](crate::Forget::by_clock):
//!
//! ```
//! use bandit_stochastic::{SlidingThompson, prelude::*};
//!
//! let mut last_week = SlidingThompson::new(2, 7)?.by_clock();
//! for _day in 0..30 {
//!     last_week.advance(1);
//!     last_week.update_totals(0, Totals::from_successes(30, 1000)?)?;
//! }
//! assert_eq!(last_week.summary(0)?.count, 7000.0);
//! # Ok::<(), bandit_stochastic::Error>(())
//! ```

mod discount;
mod discounted_posterior;
mod memory;
mod pending;
#[cfg(test)]
mod tests;
mod thompson;
mod thompson_engine;
mod ucb;
mod ucb_engine;
mod window;

pub use thompson::{DiscountedThompson, SlidingThompson};
pub use ucb::{DiscountedUcb, SlidingUcb};
