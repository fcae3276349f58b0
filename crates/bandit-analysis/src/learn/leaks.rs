//! Finds columns that were filled in after the decision, such as revenue beside a click.
//!
//! A model would lean on such a column, which no request can give it.

use bandit_table::{Column, Row, Table};
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::evaluate::Columns;

/// Rows are read until the reward has changed this often.
const ENOUGH_CHANGES: usize = 150;

/// The fewest rows that show anything.
const LEAST_ROWS: usize = 10;

/// A table's first rows, with their outcomes.
pub(super) struct Sample<'a> {
    rows: Vec<(Row<'a>, Outcome)>,
    /// The reward of at least half of the rows, such as no click, if there is one.
    usual_reward: Option<f64>,
}

#[derive(Clone, Copy)]
struct Outcome {
    /// Numbered from 0.
    arm: usize,
    reward: f64,
}

/// A cell, in an order that keeps equal cells together and close numbers near each other.
type Key = (u8, i64);

impl<'a> Sample<'a> {
    pub(super) fn of(table: &'a Table, columns: &Columns) -> Self {
        let (mut rows, mut ids, mut changes) = (Vec::<(_, Outcome)>::new(), HashMap::default(), 0);
        for row in table.sample() {
            let (Some(arm), Ok(reward)) = (row.key(columns.arm), row.number(columns.reward)) else {
                continue;
            };
            changes += usize::from(rows.last().is_some_and(|(_, last)| last.reward != reward));
            let next_id = ids.len();
            rows.push((row, Outcome { arm: *ids.entry(arm).or_insert(next_id), reward }));
            if changes == ENOUGH_CHANGES {
                break;
            }
        }
        let mut rewards: Vec<f64> = rows.iter().map(|(_, outcome)| outcome.reward).collect();
        rewards.sort_unstable_by(f64::total_cmp);
        let usual = rewards.chunk_by(|a, b| a == b).find(|run| 2 * run.len() >= rewards.len());
        Self { rows, usual_reward: usual.map(|run| run[0]) }
    }

    /// What `column` gives away, if anything.
    pub(super) fn leak_in(&self, column: Column) -> Option<&'static str> {
        let mut cells: Vec<_> =
            self.rows.iter().map(|(row, outcome)| (key(row, column), *outcome)).collect();
        if follows_the_arm(&cells) {
            return Some("arm");
        }
        cells.sort_unstable_by_key(|&(key, _)| key);
        let bins = bins(&cells);
        let is_leak = explains_the_reward(&bins)
            || self.usual_reward.is_some_and(|usual| marks_rewarded_rows(&bins, usual));
        is_leak.then_some("reward")
    }
}

type Cells = [(Key, Outcome)];

fn key(row: &Row<'_>, column: Column) -> Key {
    let Some(cell) = row.key(column) else { return (0, 0) };
    match row.is_number(column).then(|| row.number(column)) {
        Some(Ok(number)) => (1, number.abs().to_bits() as i64 * number.signum() as i64),
        _ => (2, xxh3_64(&cell) as i64),
    }
}

/// Cuts sorted cells into bins: one for each common value, and others of neighbouring rare values.
/// Each is sorted by arm.
fn bins(cells: &Cells) -> Vec<Vec<Outcome>> {
    let mut bins: Vec<Vec<Outcome>> = Vec::new();
    for equal in cells.chunk_by(|a, b| a.0 == b.0) {
        let outcomes = equal.iter().map(|&(_, outcome)| outcome);
        match bins.last_mut() {
            Some(bin) if bin.len().max(equal.len()) < LEAST_ROWS => bin.extend(outcomes),
            _ => bins.push(outcomes.collect()),
        }
    }
    bins.iter_mut().for_each(|bin| bin.sort_unstable_by_key(|outcome| outcome.arm));
    bins
}

fn by_arm(bin: &[Outcome]) -> impl Iterator<Item = &[Outcome]> {
    bin.chunk_by(|a, b| a.arm == b.arm)
}

/// Whether each arm has one value, and they are not all the same.
fn follows_the_arm(cells: &Cells) -> bool {
    let (mut values, mut confirmations) = (Vec::new(), 0);
    for &(key, Outcome { arm, .. }) in cells {
        match values.get(arm) {
            None => values.push(key),
            Some(&value) if value != key => return false,
            Some(_) => confirmations += usize::from(key != values[0]),
        }
    }
    confirmations >= LEAST_ROWS
}

/// The variance of the rewards within their groups.
fn variance<'a>(groups: impl Iterator<Item = &'a [Outcome]>) -> f64 {
    let (mut squares, mut degrees_of_freedom) = (0.0, 0);
    for group in groups {
        let rewards = || group.iter().map(|outcome| outcome.reward - group[0].reward);
        let mean = rewards().sum::<f64>() / group.len() as f64;
        squares += rewards().map(|reward| (reward - mean).powi(2)).sum::<f64>();
        degrees_of_freedom += group.len() - 1;
    }
    squares / degrees_of_freedom as f64
}

/// Whether the bins account for nine tenths of the rewards' variance, and the arm for little more.
fn explains_the_reward(bins: &[Vec<Outcome>]) -> bool {
    let all = bins.concat();
    // A column can single out a few rewards by chance.
    let is_varied = all.iter().take(LEAST_ROWS).all(|one| {
        all.iter().filter(|other| other.reward != one.reward).nth(LEAST_ROWS / 2).is_some()
    });
    let within_bins = variance(bins.iter().map(Vec::as_slice));
    is_varied
        && within_bins < 0.1 * variance(all.chunks(usize::MAX))
        && within_bins <= 2.0 * variance(bins.iter().flat_map(|bin| by_arm(bin)))
}

/// Whether some values come only with a reward above the `usual` one, as a purchase comes only with
/// a click. A true feature may suit one arm so well, but not several.
fn marks_rewarded_rows(bins: &[Vec<Outcome>], usual: f64) -> bool {
    let (mut rows, mut all_rewarded, mut evidence, mut mixed) = (0, 0, 0, 0);
    for bin in bins {
        let rewarded = bin.iter().filter(|outcome| outcome.reward > usual).count();
        (rows, all_rewarded) = (rows + bin.len(), all_rewarded + rewarded);
        if rewarded == bin.len() {
            evidence += rewarded - by_arm(bin).map(<[_]>::len).max().unwrap_or(0);
        } else if 2 * rewarded > bin.len() {
            mixed += bin.len();
        }
    }
    // A feature that only makes a reward likely has some pure bins too, among many that are mixed.
    evidence > mixed && (all_rewarded as f64 / rows as f64).powi(evidence as i32) < 1e-7
}
