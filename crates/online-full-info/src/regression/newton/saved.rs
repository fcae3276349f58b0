use bandit_core::support::check;
use bandit_core::support::factor::Factor;
use bandit_core::support::numeric::Padded;

use super::{History, MAX_VARIANCE, Regression};
use crate::Loss;
use crate::limits::{self, MAX_MAGNITUDE, MAX_WEIGHT};

bandit_core::saved! {
    type: Regression,
    // `A⁻¹ = U D Uᵀ` is saved as each column of `U` above its diagonal, and the entries of `D`.
    fields: {
        loss: Loss,
        weights: Vec<f64> = |learner| learner.weights(),
        upper: Vec<Vec<f64>> = |learner| learner.inverse.columns(learner.weights().len()).0,
        diagonal: Vec<f64> = |learner| learner.inverse.columns(learner.weights().len()).1,
        history: History,
    },
    load: {
        let dimension = weights.len();
        let inverse = Factor::from_columns(dimension, &upper, &diagonal)?;
        check::between("the lowest label", history.lowest_label, -MAX_MAGNITUDE, 0.0)?;
        check::between("the highest label", history.highest_label, 0.0, MAX_MAGNITUDE)?;
        check::between("the typical error", history.typical_error, 0.0, MAX_WEIGHT)?;

        for (above, &variance) in upper.iter().zip(&diagonal) {
            check::between("the factor's diagonal", variance, 0.0, MAX_VARIANCE)?;
            // An entry `u` adds `u² · variance` to A⁻¹'s diagonal, which never grows.
            let most = if variance > 0.0 { 2.0 * (MAX_VARIANCE / variance).sqrt() } else { 0.0 };
            limits::magnitudes("an entry of the factor", above, most.min(MAX_WEIGHT))?;
        }
        let mut learner = Self::new(dimension, loss)?;
        learner.unseen.retain(|&feature| diagonal[feature] == 0.0);
        let weights = Padded::new(limits::saved_weights(weights, dimension)?, 0.0);
        Ok(Self { weights, inverse, history, ..learner })
    },
}
