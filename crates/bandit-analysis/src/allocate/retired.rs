//! Which arms of a log are still in service.
//!
//! A log does not record removals, only which arms each decision could have. An arm that the latest decisions
//! all leave out has been removed, unless it is one that comes and goes, as an offer for weekends does.

use bandit_table::{Column, Error, Names, Row, Table, listed_briefly, quoted};
use foldhash::{HashMap, HashSet};
use serde_json::Value;

const LATEST_DECISIONS: usize = 1_000;

/// Absences are counted in blocks of so many decisions. One of `LATEST_DECISIONS` covers a whole block.
const BLOCK: usize = LATEST_DECISIONS / 2;

#[derive(Debug, Default)]
pub(super) struct LatestOffers {
    /// The latest decisions' times and the hashes of their offers.
    decisions: Vec<(f64, u64)>,
    /// Their offers, by hash.
    offers: HashMap<u64, Offer>,
    rows: usize,
    /// The number of each arm that has been listed, by name.
    numbers: HashMap<String, usize>,
    arms: Vec<Presence>,
}

#[derive(Debug)]
struct Offer {
    /// The numbers of its arms, unless the log leaves them out.
    arms: Option<Vec<usize>>,
    last_block: usize,
}

#[derive(Debug)]
struct Presence {
    last_block: usize,
    has_come_back: bool,
}

impl LatestOffers {
    #[inline(always)]
    pub(super) fn add(&mut self, row: &Row<'_>, eligible: Column, time: f64, offer: u64) {
        let block = self.rows / BLOCK;
        if self.offers.get(&offer).is_none_or(|offer| offer.last_block != block) {
            self.note_offer(offer, &row.key(eligible).unwrap_or_default(), block);
        }
        self.rows += 1;
        self.decisions.push((time, offer));
        if self.decisions.len() == 4 * LATEST_DECISIONS {
            self.forget_earlier();
        }
    }

    fn note_offer(&mut self, hash: u64, list: &[u8], block: usize) {
        let offer = self.offers.entry(hash).or_insert_with(|| {
            let number = |name: Value| {
                let name = if let Value::String(name) = name { name } else { name.to_string() };
                *self.numbers.entry(name).or_insert_with(|| {
                    self.arms.push(Presence { last_block: block, has_come_back: false });
                    self.arms.len() - 1
                })
            };
            let names = serde_json::from_slice::<Vec<Value>>(list).ok();
            Offer {
                arms: names.map(|names| names.into_iter().map(number).collect()),
                last_block: block,
            }
        });
        offer.last_block = block;
        for &number in offer.arms.iter().flatten() {
            let arm = &mut self.arms[number];
            arm.has_come_back |= block > arm.last_block + 1;
            arm.last_block = block;
        }
    }

    fn forget_earlier(&mut self) {
        self.decisions.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.decisions.drain(..self.decisions.len().saturating_sub(LATEST_DECISIONS));
        let hashes: HashSet<_> = self.decisions.iter().map(|&(_, hash)| hash).collect();
        self.offers.retain(|hash, _| hashes.contains(hash));
    }

    /// The `arms` that the log has retired. It notes them, and those that are in doubt.
    fn retired(mut self, arms: &Names, table: &mut Table) -> Vec<usize> {
        self.forget_earlier();
        let lists: Option<Vec<_>> = self.offers.values().map(|offer| offer.arms.as_ref()).collect();
        let Some(lists) = lists else { return Vec::new() };
        let listed: HashSet<_> = lists.into_iter().flatten().collect();
        let (mut retired, mut doubtful) = (Vec::new(), Vec::new());
        for (name, number) in self.numbers.iter().filter(|(_, number)| !listed.contains(number)) {
            let list = if self.arms[*number].has_come_back { &mut doubtful } else { &mut retired };
            list.extend(arms.find(name));
        }
        if retired.len() == arms.all().len() {
            return Vec::new();
        }
        for (list, outcome) in [
            (&mut retired, "They are taken for retired, and get no share"),
            (&mut doubtful, "They have come back before, so they are taken to be in service"),
        ] {
            list.sort_unstable();
            if !list.is_empty() {
                let names = listed_briefly(list.iter().map(|&arm| &arms.all()[arm]));
                table.note(format_args!(
                    "none of the latest {LATEST_DECISIONS} decisions could have {names}. {outcome} (see --retired)"
                ));
            }
        }
        retired
    }

    /// The `arms` in service, in order: all but those `named` as retired, or else those that the log has retired.
    pub(super) fn in_service(
        self,
        arms: &Names,
        named: Option<&[String]>,
        table: &mut Table,
    ) -> Result<Vec<usize>, Error> {
        let find = |name: &String| {
            arms.find(name).ok_or_else(|| {
                Error::new(format_args!("--retired: there is no arm {}", quoted(name)))
            })
        };
        let retired: HashSet<usize> = match named {
            Some(names) => {
                names.iter().filter(|name| !name.is_empty()).map(find).collect::<Result<_, _>>()?
            }
            None => self.retired(arms, table).into_iter().collect(),
        };
        if named.is_some() && retired.len() == arms.all().len() {
            return Err(Error::new("--retired leaves no arm in service"));
        }
        Ok((0..arms.all().len()).filter(|arm| !retired.contains(arm)).collect())
    }
}
