//! The columns in which a log says how each arm was drawn.

use bandit_eval::verdict::Draw;
use bandit_table::{Column, Result, Row, Table};
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Clone, Copy, Debug)]
pub(super) struct Log {
    propensity: Column,
    /// The rest are those that `bandit-live` writes after its first six.
    least_propensity: Option<Column>,
    period: Option<Column>,
    offered: Option<Column>,
    eligible: Option<Column>,
    slot: Option<Column>,
    /// Whether `bandit-live` wrote it, so that no row is a total and an empty reward is unknown.
    pub(super) is_live: bool,
}

impl Log {
    pub(super) fn locate(table: &Table) -> Result<Option<Self>> {
        let Some(propensity) = table.find("propensity")? else { return Ok(None) };
        let least_propensity = table.find("least_propensity")?;
        let is_six_columns = table.find("id")?.and(table.find("time")?).and(table.find("user")?);
        Ok(Some(Self {
            propensity,
            least_propensity,
            period: least_propensity.and(table.find("period")?),
            offered: table.find("offered")?,
            eligible: table.find("eligible")?,
            slot: table.find("slot")?,
            is_live: least_propensity.or(is_six_columns).is_some(),
        }))
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = Column> {
        let Self { propensity, least_propensity, period, offered, eligible, slot, .. } = *self;
        [Some(propensity), least_propensity, period, offered, eligible, slot].into_iter().flatten()
    }

    /// The lists of eligible arms, if `bandit-live` wrote them.
    pub(super) fn live_eligible(&self) -> Option<Column> {
        self.least_propensity.and(self.eligible)
    }

    /// The row's draw, and a hash of its slot.
    #[inline(always)]
    pub(super) fn draw(&self, row: &Row<'_>) -> Result<(Draw, u64)> {
        let propensity = row.optional_number(self.propensity)?;
        if let Some(value) = propensity.filter(|&value| value <= 0.0 || value > 1.0) {
            let cause = format_args!("a propensity must be in (0, 1], but is {value}");
            return Err(row.error_in(self.propensity, cause));
        }
        let mut least_propensity = None;
        if let Some(column) = self.least_propensity {
            least_propensity = row.optional_number(column)?;
            let most = propensity.unwrap_or(1.0) * (1.0 + 1e-6);
            if let Some(value) = least_propensity.filter(|value| !(0.0..=most).contains(value)) {
                let cause =
                    format_args!("it must be from 0 to the row's propensity, but is {value}");
                return Err(row.error_in(column, cause));
            }
        }
        let key = |column: Option<Column>| row.key(column?);
        let hash = |column, seed| key(column).map(|key| xxh3_64_with_seed(&key, seed));
        // An ordinary decision has no slot, and is like a first one.
        let slot =
            key(self.slot).filter(|key| **key != *b"1").map_or(0, |key| xxh3_64_with_seed(&key, 0));
        let eligible = hash(self.eligible, slot);
        let draw = Draw {
            propensity,
            least_propensity,
            period: hash(self.period, 0).unwrap_or(0),
            offer: eligible.or_else(|| hash(self.offered, slot)).unwrap_or(slot),
            names_eligible: eligible.is_some(),
            is_later_slot: slot != 0,
        };
        Ok((draw, slot))
    }
}
