use cdflib::special::try_gamma_inc;

/// Why the data allow no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withheld {
    /// There are only totals, and their split is not even. If it changed while the rates drifted,
    /// the totals favour whichever arm had the good days.
    UnevenTotals,
    /// Every arm's counts only ever grow, so each row seems to include the earlier ones.
    RunningTotals,
    /// No count ever falls, and the verdict would not stand if the rows were running totals.
    MaybeRunningTotals,
    /// The order of the events shows that the shares changed within periods, and the drift of the
    /// rewards there could explain the verdict.
    DriftWithinPeriods,
    /// This rival never had a period in common with the leader.
    NoOverlap(usize),
    /// There are too few amounts for the normal approximation.
    FewAmounts,
    /// The policy's choices were not random, or their probabilities are unknown.
    NotRandomised,
    /// The propensities change from row to row, and show that some arm could not be drawn for part
    /// of the traffic. The log does not say for which part.
    UnknownEligibility,
    /// Users saw several arms, and the rows are sorted by arm, so it is unknown which came first.
    SortedByArm,
}

/// The p-value of Pearson's test that `(observed, expected)` counts agree, with so many degrees of
/// `freedom`.
///
/// ```
/// use bandit_eval::verdict::split_p_value;
///
/// let p = split_p_value([(5_100.0, 5_000.0), (4_900.0, 5_000.0)], 1);
/// assert!((p - 0.0455).abs() < 1e-4);
/// ```
pub fn split_p_value(counts: impl IntoIterator<Item = (f64, f64)>, freedom: usize) -> f64 {
    let possible = counts.into_iter().filter(|&(_, expected)| expected > 0.0);
    let statistic: f64 =
        possible.map(|(seen, expected)| (seen - expected).powi(2) / expected).sum();
    match freedom {
        0 => 1.0,
        _ => try_gamma_inc(0.5 * freedom as f64, 0.5 * statistic).map_or(0.0, |(_, above)| above),
    }
}
