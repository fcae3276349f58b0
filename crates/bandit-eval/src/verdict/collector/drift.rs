//! Finds from the order of the rows that the shares changed within a period.
//!
//! Events often carry only their date, but still stand in the order of time. If rewards rise through
//! the day, an arm whose rows come late has an advantage: the slope of the reward on a row's rank,
//! times how much later than the others its rows came. That is its bias.

use super::cells::Cells;

/// A bias counts if it is this many of its own standard errors from 0,
const CERTAIN: f64 = 4.0;
/// and this many standard errors of the arm's lead.
const MATERIAL: f64 = 0.5;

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

/// Sums over the periods, for one arm.
#[derive(Clone, Copy, Default)]
struct Bias {
    value: f64,
    variance: f64,
    variance_of_lead: f64,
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

    /// Whether the drift within periods surely gave one of the `arms` a material advantage.
    pub(super) fn biases_an_arm(&self, cells: &Cells, arms: usize) -> bool {
        let mut places: Vec<_> = (0..self.cells.len()).collect();
        places.retain(|&place| cells.all[place].sample.units > 0.0);
        places.sort_by_key(|&place| cells.all[place].period);
        let mut biases = vec![Bias::default(); arms];
        for places in places.chunk_by(|&a, &b| cells.all[a].period == cells.all[b].period) {
            self.add_period(cells, places, &mut biases);
        }
        biases.iter().any(|bias| {
            let least =
                f64::max(CERTAIN.powi(2) * bias.variance, MATERIAL.powi(2) * bias.variance_of_lead);
            bias.value.powi(2) > least
        })
    }

    fn add_period(&self, cells: &Cells, places: &[usize], biases: &mut [Bias]) {
        let Sequence { units, changes, .. } = self.periods[cells.all[places[0]].period];
        let each = || places.iter().map(|&place| (cells.all[place], self.cells[place]));
        let lateness = |own_units: f64, ranks: f64| ranks - own_units * (units + 1.0) / 2.0;

        // Sums of squares and products about each arm's own means, as in analysis of covariance.
        let (mut of_ranks, mut of_rewards, mut of_both) =
            ((units.powi(3) - units) / 12.0, 0.0, 0.0);
        let mut changes_if_shuffled = units;
        for (cell, (ranks, products)) in each() {
            of_ranks -= lateness(cell.sample.units, ranks).powi(2) / cell.sample.units;
            of_rewards += cell.sample.squared_deviations;
            of_both += products - ranks * cell.sample.average();
            changes_if_shuffled -= cell.sample.units.powi(2) / units;
        }
        let is_sorted = changes.0.min(changes.1) <= 2 * places.len() as u64
            || (changes.0 as f64) < 0.1 * changes_if_shuffled;
        let (slope, variance) = (of_both / of_ranks, of_rewards / units);
        for (cell, (ranks, _)) in each() {
            let (bias, own) = (&mut biases[cell.arm], cell.sample.units);
            let (late, pairs) = (lateness(own, ranks), own * (units - own));
            bias.variance_of_lead += variance * pairs / units;
            if !is_sorted {
                bias.value += slope * late;
                bias.variance += slope.powi(2) * pairs * (units + 1.0) / 12.0
                    + late.powi(2) * variance / of_ranks;
            }
        }
    }
}
