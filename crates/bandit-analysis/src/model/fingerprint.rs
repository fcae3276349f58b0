//! Recognises the rows that a model has learnt, under another name, in another format, in another
//! order, or among other rows.
//!
//! A model keeps hashes of single rows, and of runs of consecutive rows for logs whose single rows
//! are too alike to tell apart. A new row can equal a learnt one by chance. How often is known from
//! how often the learnt rows equal each other, so only more matches than that count as an overlap.

use std::collections::VecDeque;

use bandit_table::{Column, Role, Row, Table};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The lengths of the runs. A single row's hash also covers its time, if the log has times.
const LENGTHS: [u32; 3] = [1, 8, 32];

/// Of each length, the runs with the least hashes are kept, which makes them a fair sample.
const SAMPLED: usize = 8192;

/// So are the last runs, since the next log most often overlaps there.
const LATEST: usize = 2048;

/// Numbers in the file have 52 bits, so that any JSON reader keeps them.
const SPARE_BITS: u32 = 12;

/// A run as one number. The low byte is a hash of its last reward, or 0 if the run came more than
/// once. The other bits are its *key*: a hash of all else about it.
type Run = u64;

fn key(run: Run) -> u64 {
    run >> 8
}

/// What a model file records of its log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LogRecord {
    pub(crate) name: String,
    pub(crate) rows: u64,
    /// The sum of the rows' hashes, which does not depend on their order.
    sum: u64,
    /// One for each of the first [`LENGTHS`].
    #[serde(default)]
    runs: Vec<Runs>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Runs {
    /// Every run whose key is at most this is kept.
    sampled_to: u64,
    kept: Vec<Run>,
}

impl Runs {
    /// Sorts the runs, and leaves one for each key.
    fn merge_repeats(&mut self) {
        self.kept.sort_unstable();
        self.kept.dedup_by(|later, earlier| {
            let is_repeat = key(*later) == key(*earlier);
            if is_repeat {
                *earlier = key(*earlier) << 8;
            }
            is_repeat
        });
    }

    fn thin(&mut self) {
        self.merge_repeats();
        if self.kept.len() > SAMPLED {
            self.kept.truncate(SAMPLED);
            self.sampled_to = key(self.kept[SAMPLED - 1]);
        }
    }

    fn repeats(&self) -> usize {
        self.kept.iter().filter(|&&run| run as u8 == 0).count()
    }
}

/// Hashes a log's rows as they come.
struct Hasher {
    time: Option<Column>,
    rows: u64,
    sum: u64,
    /// For each length, a hash of the rows that begin the next run. Each row shifts the oldest out.
    beginnings: [u64; LENGTHS.len()],
}

impl Hasher {
    fn new(table: &Table) -> Self {
        let is_time = |&column: &Column| table.label_role(column) == Some(Role::Time);
        let time = table.find("time").ok().flatten();
        let time = time.or_else(|| (0..table.names().len()).map(Column).find(is_time));
        Self { time, rows: 0, sum: 0, beginnings: Default::default() }
    }

    /// The runs that end at this row, whose `features` are given as a hash.
    fn next(&mut self, row: &Row<'_>, arm: &str, reward: f64, features: u64) -> [Run; 3] {
        let mix = |first: u64, second| xxh3_64_with_seed(&first.to_le_bytes(), second);
        let decision = xxh3_64_with_seed(arm.as_bytes(), features);
        // Adding 0 makes −0 and 0 the same reward.
        let reward = mix((reward + 0.0).to_bits(), 0);
        let whole = mix(decision, reward);
        self.rows += 1;
        self.sum = self.sum.wrapping_add(whole) << SPARE_BITS >> SPARE_BITS;
        if let Some(time) = self.time.and_then(|column| row.time(column).ok()) {
            self.beginnings[0] = time.as_millisecond() as u64;
        }
        std::array::from_fn(|place| {
            let beginning = self.beginnings[place];
            self.beginnings[place] =
                beginning.wrapping_add(whole).unbounded_shl(u64::BITS / LENGTHS[place]);
            key(mix(decision, beginning) >> SPARE_BITS) << 8 | (1 + reward % 255)
        })
    }
}

/// Makes the record of a log that is being learnt, in bounded memory.
pub(crate) struct Fingerprint {
    hasher: Hasher,
    samples: [Runs; LENGTHS.len()],
    latest: VecDeque<[Run; LENGTHS.len()]>,
}

impl Fingerprint {
    pub(crate) fn new(table: &Table) -> Self {
        let empty = |_| Runs { sampled_to: key(u64::MAX >> SPARE_BITS), kept: Vec::new() };
        Self { hasher: Hasher::new(table), samples: LENGTHS.map(empty), latest: VecDeque::new() }
    }

    pub(crate) fn rows(&self) -> u64 {
        self.hasher.rows
    }

    /// Takes the next row, with the hash of its `features`.
    pub(crate) fn add(&mut self, row: &Row<'_>, arm: &str, reward: f64, features: u64) {
        let runs = self.hasher.next(row, arm, reward, features);
        for (sample, run) in self.samples.iter_mut().zip(runs) {
            if key(run) <= sample.sampled_to {
                sample.kept.push(run);
            }
            if sample.kept.len() == 2 * SAMPLED {
                sample.thin();
            }
        }
        if self.latest.len() == LATEST {
            self.latest.pop_front();
        }
        self.latest.push_back(runs);
    }

    pub(crate) fn finish(self, name: &str) -> LogRecord {
        let mut runs = Vec::new();
        for (place, mut sample) in self.samples.into_iter().enumerate() {
            sample.thin();
            let latest = self.latest.iter().map(|runs| runs[place]);
            sample.kept.extend(latest.filter(|&run| key(run) > sample.sampled_to));
            sample.merge_repeats();
            // Longer runs would find nothing more, unless these need times that a copy may lack.
            let suffices = sample.repeats() == 0 && (place > 0 || self.hasher.time.is_none());
            runs.push(sample);
            if suffices {
                break;
            }
        }
        LogRecord { name: name.into(), rows: self.hasher.rows, sum: self.hasher.sum, runs }
    }
}

/// Compares a log's rows with those that a model has learnt.
pub(crate) struct Overlap {
    hasher: Hasher,
    /// The number of the learnt rows, and the sum of their hashes.
    learnt: (u64, u64),
    begins_with_all: bool,
    matches: Vec<Matches>,
}

/// How a log's runs of one length compare with the learnt ones.
#[derive(Default)]
struct Matches {
    sampled_to: u64,
    /// The low byte of each learnt run, by its key, or `None` once it has had its match.
    learnt: HashMap<u64, Option<u8>>,
    /// The learnt runs that came more than once.
    learnt_repeats: f64,
    /// The runs that equal one that was learnt just once, as the rows of an overlap do.
    copies: f64,
    /// The runs that equal such a one but for the reward, or match it again, as no copy does.
    returns: f64,
    /// The runs that equal one that was learnt more than once.
    common: f64,
    /// The runs that are known not to have been learnt.
    new: f64,
    /// The copies since the last run of another kind, and the most so far.
    streak: u32,
    longest_streak: u32,
}

impl Overlap {
    pub(crate) fn new(learnt: &LogRecord, table: &Table) -> Self {
        let matches = |runs: &Runs| Matches {
            sampled_to: runs.sampled_to,
            learnt: runs.kept.iter().map(|&run| (key(run), Some(run as u8))).collect(),
            learnt_repeats: runs.repeats() as f64,
            ..Matches::default()
        };
        Self {
            hasher: Hasher::new(table),
            learnt: (learnt.rows, learnt.sum),
            begins_with_all: false,
            matches: learnt.runs.iter().map(matches).collect(),
        }
    }

    /// Takes the next row, with the hash of its `features`.
    pub(crate) fn add(&mut self, row: &Row<'_>, arm: &str, reward: f64, features: u64) {
        let runs = self.hasher.next(row, arm, reward, features);
        self.matches.iter_mut().zip(runs).for_each(|(matches, run)| matches.add(run));
        self.begins_with_all |= (self.hasher.rows, self.hasher.sum) == self.learnt;
    }

    /// Whether the rows so far include some that were learnt.
    pub(crate) fn is_found(&self) -> bool {
        let growth = (self.hasher.rows as f64 / self.learnt.0 as f64).max(1.0);
        let mut lengths = self.matches.iter().zip(LENGTHS);
        self.begins_with_all || lengths.any(|(found, length)| found.exceed_chance(length, growth))
    }
}

impl Matches {
    fn add(&mut self, run: Run) {
        match self.learnt.get_mut(&key(run)) {
            None if key(run) > self.sampled_to => return,
            None => self.new += 1.0,
            Some(Some(0)) => self.common += 1.0,
            Some(reward) if *reward == Some(run as u8) => {
                (*reward, self.copies, self.streak) = (None, self.copies + 1.0, self.streak + 1);
                self.longest_streak = self.longest_streak.max(self.streak);
                return;
            }
            Some(_) => self.returns += 1.0,
        }
        self.streak = 0;
    }

    /// `growth` is how many times as long as the learnt log this one is, and at least 1.
    fn exceed_chance(&self, length: u32, growth: f64) -> bool {
        let Self { learnt_repeats, copies, returns, common, new, .. } = *self;
        // The same users may come again to the same arms, but then some of their rewards differ.
        if copies <= 100.0 * returns {
            return false;
        }
        // A fresh log as long as the learnt one has about two matches for each repeat within that
        // (Good and Turing's estimate). One match of a long run brings its neighbours with it.
        let is_many = copies > 4.0 * (learnt_repeats + 4.0) * growth + f64::from(2 * length);
        let is_streak = learnt_repeats == 0.0 && self.longest_streak > 2 * length;
        // If rows come at any rates, `copies²` is at most about `2 · new · common` (Chao's bound).
        // A part of the learnt log breaks that, since it has no new rows.
        let is_part =
            length == 1 && copies >= 16.0 && copies * copies > 40.0 * (new + 1.0) * (common + 1.0);
        is_many || is_streak || is_part
    }
}
