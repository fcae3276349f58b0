//! Which arms of a log are still in service: those that its latest decisions list as eligible.

use bandit_table::{Column, Names, Row};
use foldhash::{HashMap, HashSet};
use serde_json::Value;

pub(super) const LATEST_DECISIONS: usize = 1_000;

#[derive(Debug, Default)]
pub(super) struct LatestOffers {
    /// Each decision's time and the hash of its offer, in the order of the rows.
    decisions: Vec<(f64, u64)>,
    /// The cell that lists each offer's arms.
    lists: HashMap<u64, Vec<u8>>,
}

impl LatestOffers {
    #[inline(always)]
    pub(super) fn add(&mut self, row: &Row<'_>, eligible: Column, time: f64, offer: u64) {
        self.lists.entry(offer).or_insert_with(|| row.key(eligible).unwrap_or_default().into());
        self.decisions.push((time, offer));
        if self.decisions.len() == 4 * LATEST_DECISIONS {
            self.forget_earlier();
        }
    }

    /// The `arms` in service, in order. They are all of them unless the lists show otherwise.
    pub(super) fn in_service(mut self, arms: &Names) -> Vec<usize> {
        self.forget_earlier();
        let mut is_listed = vec![false; arms.all().len()];
        for list in self.lists.values() {
            let Ok(names) = serde_json::from_slice::<Vec<Value>>(list) else {
                is_listed.fill(true);
                break;
            };
            let find = |name: &Value| match name {
                Value::String(name) => arms.find(name),
                number => arms.find(&number.to_string()),
            };
            names.iter().filter_map(find).for_each(|arm| is_listed[arm] = true);
        }
        let is_unknown = !is_listed.contains(&true);
        (0..is_listed.len()).filter(|&arm| is_listed[arm] || is_unknown).collect()
    }

    fn forget_earlier(&mut self) {
        self.decisions.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.decisions.drain(..self.decisions.len().saturating_sub(LATEST_DECISIONS));
        let offers: HashSet<_> = self.decisions.iter().map(|&(_, offer)| offer).collect();
        self.lists.retain(|offer, _| offers.contains(offer));
    }
}
