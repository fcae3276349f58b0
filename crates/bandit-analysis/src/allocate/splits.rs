//! Finds a column that splits the rows into groups with shares of their own.
//!
//! Adding up such groups misleads just as adding up days does: the arm with most of the good group
//! looks best. Counts give it away by having several rows for one arm and period. Events always
//! have other columns, so there the split itself must differ, or the column be named as experiments.

use std::collections::BTreeMap;

use bandit_eval::verdict::{Observation, Rows, Timescale, split_p_value};
use bandit_table::{Column, Result, Role, Row, Table};
use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::columns::first;
use super::time::DAY;

const EXPERIMENTS: &[&str] =
    &["experiment", "experiment_id", "experiment_name", "experiment_key", "test_id", "test_name"];

const MOST_COLUMNS: usize = 64;

/// A column with more values names single rows, and not groups of them.
const MOST_VALUES_OF_EVENTS: usize = 64;
const MOST_VALUES_OF_COUNTS: usize = 10_000;

/// A larger table of values by arms and periods is not tested, and its split counts as uneven.
const MOST_EXPECTED_COUNTS: usize = 20_000_000;

/// After so many events, one in `STRIDE` stands for the rest. It is prime, so that it does not
/// fall in step with a pattern in the rows.
const EVENTS_READ_IN_FULL: u64 = 100_000;
const STRIDE: u64 = 61;

/// A value, within a day or period and a segment, and an arm.
type Cell = (u64, (u64, usize), usize);

/// A column that splits the rows, and is not accounted for.
#[derive(Debug)]
pub(super) struct Split {
    pub(super) column: String,
    /// Whether its groups had different shares, so that their sums surely mislead.
    pub(super) is_uneven: bool,
}

#[derive(Debug)]
pub(super) struct Splits {
    suspects: Vec<Suspect>,
    has_events: bool,
    timescale: Timescale,
    rows: u64,
}

#[derive(Debug)]
struct Suspect {
    column: Column,
    names_experiments: bool,
    values: HashSet<u64>,
    units: HashMap<Cell, f64>,
}

impl Splits {
    /// Watches the columns that are not `used`. Without `rows`, as where propensities account for
    /// every split, it watches only one that names experiments.
    pub(super) fn new(
        table: &Table,
        used: &[Column],
        rows: Option<Rows>,
        timescale: Timescale,
    ) -> Result<Self> {
        let experiment = first(table, EXPERIMENTS)?;
        let may_split = |&column: &Column| match rows {
            Some(Rows::Events) => table.role(column) == Role::Text,
            other => other.is_some(),
        };
        let others = (0..table.names().len()).map(Column).filter(|&c| Some(c) != experiment);
        let mut others: Vec<_> = others.take(MOST_COLUMNS).filter(may_split).collect();
        others.sort_by_cached_key(|&column| table.role(column) != Role::Text);
        let suspect = |column| Suspect {
            column,
            names_experiments: Some(column) == experiment,
            values: HashSet::default(),
            units: HashMap::default(),
        };
        let unused = experiment.into_iter().chain(others).filter(|column| !used.contains(column));
        let has_events = rows.is_none_or(|rows| rows == Rows::Events);
        Ok(Self { suspects: unused.map(suspect).collect(), has_events, timescale, rows: 0 })
    }

    #[inline(always)]
    pub(super) fn watch(&mut self, row: &Row<'_>, seen: Observation) {
        if self.suspects.is_empty() {
            return;
        }
        self.rows += 1;
        let is_sampled = self.has_events && self.rows > EVENTS_READ_IN_FULL;
        if !is_sampled || self.rows.is_multiple_of(STRIDE) {
            let units = if is_sampled { STRIDE as f64 } else { seen.sample.units() };
            self.count(row, seen.time, seen.segment, seen.arm, units);
        }
    }

    /// The first column that splits the rows. A `steady` split excuses one that bears it out.
    pub(super) fn find(&self, table: &Table, steady: bool) -> Option<Split> {
        self.suspects.iter().find_map(|suspect| {
            let is_several_experiments = suspect.names_experiments && suspect.values.len() > 1;
            if !((is_several_experiments || suspect.divides_cells()) && suspect.groups_arms()) {
                return None;
            }
            let (moved, p_value) = suspect.dependence();
            let is_uneven = p_value < 0.001;
            let splits = match is_several_experiments || !self.has_events {
                true => !steady || is_uneven,
                // A result, such as an order's status, also depends on the arm, but far less.
                false => !steady && moved > 0.1 && p_value < 1e-6,
            };
            splits.then(|| Split { column: table.names()[suspect.column.0].clone(), is_uneven })
        })
    }

    fn count(&mut self, row: &Row<'_>, time: f64, segment: usize, arm: usize, units: f64) {
        let time = match self.timescale {
            Timescale::Clock if self.has_events => (time / DAY).floor(),
            Timescale::Numbers if self.has_events => 0.0,
            _ => time,
        };
        let most = if self.has_events { MOST_VALUES_OF_EVENTS } else { MOST_VALUES_OF_COUNTS };
        self.suspects.retain_mut(|suspect| {
            let value = xxh3_64(&row.key(suspect.column).unwrap_or_default());
            suspect.values.insert(value);
            *suspect.units.entry((value, (time.to_bits(), segment), arm)).or_default() += units;
            suspect.values.len()
                <= if suspect.names_experiments { MOST_VALUES_OF_COUNTS } else { most }
        });
    }
}

impl Suspect {
    /// Whether one arm has several values in one period.
    fn divides_cells(&self) -> bool {
        self.distinct(|&(_, period, arm)| (period, arm)) < self.units.len()
    }

    /// Whether arms share its values, as they share a country and not a cost or a second name.
    fn groups_arms(&self) -> bool {
        4 * self.distinct(|&(value, _, arm)| (value, arm)) >= 5 * self.values.len()
    }

    /// How far the arms' shares depend on the value within periods: the share of the units that
    /// would have to change arms to make up for it, and the p-value of there being no dependence.
    fn dependence(&self) -> (f64, f64) {
        let by_period = self.sums(|&(_, period, _)| period);
        let by_arm = self.sums(|&(_, period, arm)| (period, arm));
        if by_arm.len() * self.values.len() > MOST_EXPECTED_COUNTS {
            return (0.0, 0.0);
        }
        let seen = self.sums(|&(value, _, arm)| (value, arm));
        let mut expected: BTreeMap<_, f64> = BTreeMap::new();
        for (&(value, period), units) in &self.sums(|&(value, period, _)| (value, period)) {
            let arms = by_arm.range((period, 0)..=(period, usize::MAX));
            for (&(_, arm), of_arm) in arms.filter(|_| *units > 0.0) {
                *expected.entry((value, arm)).or_default() += units * of_arm / by_period[&period];
            }
        }
        let pairs =
            || expected.iter().map(|(key, &mean)| (seen.get(key).map_or(0.0, |&n| n), mean));
        let moved: f64 = pairs().map(|(seen, expected)| (seen - expected).max(0.0)).sum();
        let freedom = (self.values.len().max(1) - 1) * (self.distinct(|cell| cell.2).max(1) - 1);
        (moved / by_period.values().sum::<f64>(), split_p_value(pairs(), freedom))
    }

    fn sums<K: Ord>(&self, key: impl Fn(&Cell) -> K) -> BTreeMap<K, f64> {
        let mut sums = BTreeMap::new();
        self.units.iter().for_each(|(cell, units)| *sums.entry(key(cell)).or_default() += units);
        sums
    }

    fn distinct<K: Ord>(&self, key: impl Fn(&Cell) -> K) -> usize {
        self.sums(key).len()
    }
}
