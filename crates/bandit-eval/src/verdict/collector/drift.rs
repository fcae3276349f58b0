//! Finds from the order of the rows that the shares changed within a period.
//!
//! Events often carry only their date, but still stand in the order of time. If rewards rise through
//! the day, an arm whose rows come late has an advantage: the slope of the reward on a row's rank,
//! times how much later than the others its rows came. That is its bias, as in analysis of covariance.

use super::cells::Cells;

/// Biases count once one of them is this many standard errors from what steady shares would give.
const CERTAIN: f64 = 4.0;

/// A straight line catches only a part of a drift, so this multiple of each bias is taken out.
const MARGIN: f64 = 3.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Drift {
    periods: Vec<Sequence>,
    /// For each cell, the sum of its units' ranks in their period, and of rank times reward.
    cells: Vec<(f64, f64)>,
}

/// The units of one period, in the order of the rows.
#[derive(Clone, Copy, Debug, Default)]
struct Sequence {
    units: f64,
    first_reward: f64,
    /// The latest unit's cell, and whether its reward was positive and at least the first.
    latest: (usize, bool),
    /// How often each of those two changed. A sorted file has next to no changes of one.
    changes: (u64, u64),
}

impl Drift {
    #[inline(always)]
    pub(super) fn add(&mut self, cells: &Cells, place: usize, reward: f64) {
        if self.cells.len() < cells.all.len() {
            self.cells.resize(cells.all.len(), (0.0, 0.0));
            self.periods.resize(cells.periods.len(), Sequence::default());
        }
        let period = &mut self.periods[cells.all[place].period];
        if period.units == 0.0 {
            period.first_reward = reward;
        }
        let is_high = (reward > 0.0) & (reward >= period.first_reward);
        period.changes.0 += u64::from(place != period.latest.0);
        period.changes.1 += u64::from(is_high != period.latest.1);
        (period.units, period.latest) = (period.units + 1.0, (place, is_high));
        self.cells[place].0 += period.units;
        self.cells[place].1 += period.units * reward;
    }

    /// If the shares surely changed within periods: how much of each cell's sum that may explain.
    pub(super) fn doubtful_sums(&self, cells: &Cells, arms: usize) -> Option<Vec<f64>> {
        let mut places: Vec<_> = (0..self.cells.len()).collect();
        places.retain(|&place| cells.all[place].sample.units > 0.0);
        places.sort_by_key(|&place| cells.all[place].period);
        let (mut sums, mut biases) = (vec![0.0; self.cells.len()], vec![(0.0, 0.0); arms]);
        for places in places.chunk_by(|&a, &b| cells.all[a].period == cells.all[b].period) {
            let Sequence { units, changes, .. } = self.periods[cells.all[places[0]].period];
            let own_units = |place: usize| cells.all[place].sample.units;
            let lateness =
                |place: usize| self.cells[place].0 - own_units(place) * (units + 1.0) / 2.0;
            let over_cells =
                |term: &dyn Fn(usize) -> f64| places.iter().map(|&p| term(p)).sum::<f64>();

            let changes_if_shuffled = units - over_cells(&|place| own_units(place).powi(2) / units);
            let is_sorted = changes.0.min(changes.1) <= 2 * places.len() as u64
                || (changes.0 as f64) < 0.1 * changes_if_shuffled;
            if is_sorted {
                continue;
            }
            // The slope is fitted within arms, so that a better arm does not pass for a drift.
            let covariance = over_cells(&|place| {
                self.cells[place].1 - self.cells[place].0 * cells.all[place].sample.average()
            });
            let between_arms = over_cells(&|place| lateness(place).powi(2) / own_units(place));
            let slope = covariance / ((units.powi(3) - units) / 12.0 - between_arms);
            for &place in places {
                let (own, (bias, variance)) = (own_units(place), &mut biases[cells.all[place].arm]);
                sums[place] = MARGIN * slope * lateness(place);
                *bias += slope * lateness(place);
                *variance += slope.powi(2) * own * (units - own) * (units + 1.0) / 12.0;
            }
        }
        let is_certain = |&(bias, variance): &(f64, f64)| bias.abs() > CERTAIN * variance.sqrt();
        biases.iter().any(is_certain).then_some(sums)
    }
}
