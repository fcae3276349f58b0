//! Tells a user who is really called `NA` or `None` from rows that have no user.
//!
//! Rows without a user are spread over the arms, and a real user keeps to one. That is also the case
//! in which counting each of their rows as a unit would favour that arm.

use bandit_eval::verdict::Sample;
use bandit_table::{Column, Row};

/// The rows whose user is a marker that could be a name, for each such marker.
#[derive(Debug, Default)]
pub(super) struct MarkedUsers(Vec<Marked>);

#[derive(Debug)]
struct Marked {
    name: String,
    rows: u64,
    /// The arm that all these rows have, if there is one.
    arm: Option<usize>,
}

impl MarkedUsers {
    pub(super) fn add(&mut self, row: &Row<'_>, column: Column, arm: usize) {
        let name = row.written(column).unwrap_or_default();
        match self.0.iter_mut().find(|marked| marked.name == name) {
            Some(marked) => {
                marked.rows += 1;
                marked.arm = marked.arm.filter(|&first| first == arm);
            }
            None => self.0.push(Marked { name: name.into(), rows: 1, arm: Some(arm) }),
        }
    }

    /// Each marker, and its number of rows.
    pub(super) fn all(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|marked| (&*marked.name, marked.rows))
    }

    /// A marker and the one arm of its rows, if chance gives that less than once in a thousand.
    pub(super) fn likely_name(&self, totals: &[Sample]) -> Option<(&str, usize)> {
        let all: f64 = totals.iter().map(|arm| arm.units()).sum();
        self.0.iter().find_map(|Marked { name, rows, arm }| {
            let share = totals[(*arm)?].units() / all;
            (share.powf(*rows as f64 - 1.0) < 0.001).then_some((&**name, (*arm)?))
        })
    }
}
