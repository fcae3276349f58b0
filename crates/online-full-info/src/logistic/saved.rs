//! The saved form of a model. Tables are base64 of little-endian records, in the order of their
//! keys, so that millions of weights load quickly and equal models save equal bytes.

use std::fmt;

use bandit_core::Error;
use bandit_core::support::check;
use base64::Engine;
use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::LogisticRegression;
use super::actions::ActionBlock;
use super::block::Block;
use super::numbers::Moments;
use super::scales::{GROUPS, Scale};
use super::table::Table;
use super::weights::{MIN_VARIANCE, Slots, Weight};

const VERSION: u32 = 1;

/// Learning stays far below this size, and within it no sum overflows.
const LARGEST: f64 = 1e30;

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    pairs: bool,
    capacity: usize,
    rounds: u64,
    offset: f64,
    scales: Vec<Scale>,
    /// Key, count, mean, variance and only value: 8 bytes each.
    numbers: Bytes,
    /// An 8-byte key, then mean, variance and count in 4 bytes each.
    weights: Bytes,
    /// As the weights.
    #[serde(default)]
    counts: Bytes,
    action_slots: Bytes,
    actions: Vec<SavedAction>,
    shared_slots: Bytes,
    shared_block: Bytes,
}

#[derive(Serialize, Deserialize)]
struct SavedAction {
    /// In hexadecimal, since many readers of JSON round large integers.
    key: String,
    round: u64,
    block: Bytes,
}

/// Saved as base64, which is written and read without a copy of the text.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(&self.0, &STANDARD))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Self::default())
    }
}

impl de::Visitor<'_> for Bytes {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("base64")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        STANDARD.decode(text).map(Self).map_err(E::custom)
    }
}

impl Serialize for LogisticRegression {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let action = |(key, entry): (&u64, &ActionBlock)| SavedAction {
            key: format!("{key:016x}"),
            round: entry.round,
            block: write_block(&entry.block),
        };
        let mut actions: Vec<_> = self.actions.blocks.iter().map(action).collect();
        actions.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        let numbers = write_table(&self.numbers, |key, moments| {
            let Moments { count, mean, variance, only_value } = moments;
            [key, count, mean.to_bits(), variance.to_bits(), only_value.to_bits()]
                .map(u64::to_le_bytes)
        });
        let weight = |key: u64, Weight { mean, variance, count }| {
            [key as u32, (key >> 32) as u32, mean.to_bits(), variance.to_bits(), count]
                .map(u32::to_le_bytes)
        };
        let slots =
            |slots: &Slots| Bytes(slots.keys.iter().flat_map(|key| key.to_le_bytes()).collect());
        let saved = Saved {
            version: VERSION,
            pairs: self.pairs,
            capacity: self.table.capacity,
            rounds: self.rounds,
            offset: self.offset,
            scales: self.scales.0.to_vec(),
            numbers,
            weights: write_table(&self.table, weight),
            counts: write_table(&self.counts, weight),
            action_slots: slots(&self.actions.slots),
            actions,
            shared_slots: slots(&self.shared_slots),
            shared_block: write_block(&self.shared_block),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for LogisticRegression {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Saved::deserialize(deserializer)?.check().map_err(de::Error::custom)
    }
}

impl Saved {
    fn check(self) -> Result<LogisticRegression, Error> {
        if self.version != VERSION {
            let reason =
                format_args!("it has version {}, and this release reads {VERSION}", self.version);
            return Err(Error::invalid("saved model", reason));
        }
        let mut model = LogisticRegression::new().with_capacity(self.capacity)?;
        (model.pairs, model.rounds) = (self.pairs, self.rounds);
        model.shift_log_odds(self.offset)?;
        check::length("the scales", &self.scales, GROUPS)?;
        for (scale, saved) in model.scales.0.iter_mut().zip(self.scales) {
            check::between("a scale", saved.value, 0.0, 100.0)?;
            check::positive("the precision of a scale", saved.precision)?;
            *scale = saved;
        }
        read_table(&self.numbers, &mut model.numbers, |fields| {
            let [key, count, mean, variance, only_value] = fields.map(u64::from_le_bytes);
            let mean = check::between("a number's mean", f64::from_bits(mean), -1e101, 1e101)?;
            let variance =
                check::between("a number's variance", f64::from_bits(variance), 0.0, 1e202)?;
            Ok((key, Moments { count, mean, variance, only_value: f64::from_bits(only_value) }))
        })?;
        let weight = |fields: [[u8; 4]; 5]| {
            let [low, high, mean, variance, count] = fields.map(u32::from_le_bytes);
            let (mean, variance) = (f32::from_bits(mean), f32::from_bits(variance));
            check::between("a weight", mean.into(), -LARGEST, LARGEST)?;
            check::between("a weight's variance", variance.into(), MIN_VARIANCE.into(), 1.0)?;
            Ok((u64::from(high) << 32 | u64::from(low), Weight { mean, variance, count }))
        };
        read_table(&self.weights, &mut model.table, weight)?;
        read_table(&self.counts, &mut model.counts, weight)?;
        model.actions.slots = read_slots(&self.action_slots)?;
        for SavedAction { key, round, block } in self.actions {
            let key =
                u64::from_str_radix(&key, 16).map_err(|why| Error::invalid("action's key", why))?;
            let block = read_block(&block, &model.actions.slots)?;
            model.actions.numbers += block.size();
            if model.actions.blocks.insert(key, ActionBlock { block, round }).is_some() {
                return Err(Error::invalid("saved model", "an action is listed twice"));
            }
        }
        model.shared_slots = read_slots(&self.shared_slots)?;
        model.shared_block = read_block(&self.shared_block, &model.shared_slots)?;
        Ok(model)
    }
}

/// Each record has five fields of `BYTES` bytes, and begins with its key.
fn write_table<T: Copy, const BYTES: usize>(
    table: &Table<T>,
    record: impl Fn(u64, T) -> [[u8; BYTES]; 5],
) -> Bytes {
    let mut records: Vec<_> =
        table.entries.iter().map(|(&key, &entry)| record(key, entry)).collect();
    records.sort_unstable_by_key(|record| {
        record.as_flattened().first_chunk().map_or(0, |&key| u64::from_le_bytes(key))
    });
    Bytes(records.into_flattened().into_flattened())
}

/// The fields of `BYTES` bytes, if they make whole records of this many `fields`.
fn read<const BYTES: usize>(Bytes(bytes): &Bytes, fields: usize) -> Result<&[[u8; BYTES]], Error> {
    if bytes.len() % (fields * BYTES) != 0 {
        return Err(Error::invalid("saved model", "a table ends within a record"));
    }
    Ok(bytes.as_chunks().0)
}

fn read_table<T, const BYTES: usize>(
    bytes: &Bytes,
    table: &mut Table<T>,
    entry: impl Fn([[u8; BYTES]; 5]) -> Result<(u64, T), Error>,
) -> Result<(), Error> {
    let (records, _) = read(bytes, 5)?.as_chunks();
    table.entries.reserve(records.len());
    for &record in records {
        let (key, entry) = entry(record)?;
        table.entries.insert(key, entry);
    }
    Ok(())
}

fn read_slots(bytes: &Bytes) -> Result<Slots, Error> {
    let (keys, mut slots) = (read(bytes, 1)?, Slots::default());
    keys.iter().for_each(|&key| slots.admit(u64::from_le_bytes(key)));
    check::length("the distinct slots", &slots.keys, keys.len())?;
    Ok(slots)
}

/// For each weight, its mean and then its covariances with itself and the weights before it.
fn write_block(block: &Block) -> Bytes {
    let mut bytes = Vec::new();
    for row in 0..block.len() {
        bytes.extend(block.mean(row).to_le_bytes());
        (0..=row).for_each(|column| bytes.extend(block.covariance(row, column).to_le_bytes()));
    }
    Bytes(bytes)
}

fn read_block(bytes: &Bytes, slots: &Slots) -> Result<Block, Error> {
    let values: Vec<f64> = read(bytes, 1)?.iter().copied().map(f64::from_le_bytes).collect();
    let (mut block, mut rest) = (Block::default(), &values[..]);
    while !rest.is_empty() {
        let row = rest.split_off(..block.len() + 2).filter(|_| block.len() < slots.keys.len());
        let row =
            row.ok_or_else(|| Error::invalid("saved model", "a block does not fit its slots"))?;
        check::between("a weight", row[0], -LARGEST, LARGEST)?;
        // No covariance exceeds the prior's variance of 1; the 2 leaves room for rounding.
        check::each_between("a covariance", &row[1..], -2.0, 2.0)?;
        block.push(row[0], &row[1..]);
    }
    Ok(block)
}
