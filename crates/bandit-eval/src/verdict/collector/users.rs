//! Each user's first row, and the sum of all their rewards.

use std::hint::black_box;

use super::Observation;
use super::weights::Weight;

/// Users are looked up many at a time, so that their cache misses overlap.
const BATCH: usize = 512;

#[derive(Clone, Copy, Debug)]
pub(super) struct User {
    key: u64,
    pub(super) sum: f64,
    pub(super) weight: Weight,
    /// The cell of their first row.
    pub(super) place: u32,
    arm: u32,
    time: f64,
    /// In a later slot a user is a further unit, but no further user.
    is_counted: bool,
    has_switched: bool,
    /// Whether they saw another arm at the very time of their first row.
    is_tied: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Users {
    /// In the order of their first rows in the file.
    all: Vec<User>,
    /// A hash table of places in `all`, with linear probing. Unlike a `HashMap` it lets a batch be
    /// fetched into the cache at once, which with millions of users is several times faster.
    slots: Vec<Slot>,
    /// The rows still to be added.
    waiting: Vec<User>,
    latest_arm: u32,
    /// How often a row had another arm than the row before.
    changes_of_arm: u64,
    rows: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Slot {
    hash: u32,
    place: u32,
}

const EMPTY: Slot = Slot { hash: 0, place: u32::MAX };

/// What is known of all users together.
pub(super) struct Census {
    pub(super) units: u64,
    pub(super) users: u64,
    pub(super) switched: u64,
    pub(super) rows: u64,
    /// Whether ties in time were settled by the arms' order in the file.
    pub(super) is_sorted_by_arm: bool,
}

impl Users {
    #[inline(always)]
    pub(super) fn add(&mut self, key: u64, row: &Observation, place: usize, weight: Weight) {
        let (sum, time, place, arm) = (row.sample.sum, row.time, place as u32, row.arm as u32);
        self.changes_of_arm += u64::from(std::mem::replace(&mut self.latest_arm, arm) != arm);
        let is_counted = !row.draw.is_some_and(|draw| draw.is_later_slot);
        let (has_switched, is_tied) = (false, false);
        let user = User { key, sum, weight, place, arm, time, is_counted, has_switched, is_tied };
        self.waiting.push(user);
        if self.waiting.len() == BATCH {
            self.catch_up();
        }
    }

    /// Follows the cells to their new `places`.
    pub(super) fn move_to(&mut self, places: &[usize]) {
        self.catch_up();
        self.all.iter_mut().for_each(|user| user.place = places[user.place as usize] as u32);
    }

    pub(super) fn finish(mut self) -> (Census, Vec<User>) {
        self.catch_up();
        let (mut users, mut switched, mut tied) = (0, 0, 0);
        for user in self.all.iter().filter(|user| user.is_counted) {
            users += 1;
            switched += u64::from(user.has_switched);
            tied += u64::from(user.is_tied);
        }
        // In the order of time, or by user, each switch comes with a change between rows.
        let is_sorted_by_arm = tied > self.changes_of_arm + 5;
        let census = Census {
            units: self.all.len() as u64,
            users,
            switched,
            rows: self.rows,
            is_sorted_by_arm,
        };
        (census, self.all)
    }

    fn catch_up(&mut self) {
        let needed = 3 * (self.all.len() + self.waiting.len()) / 2;
        if needed >= self.slots.len() {
            let larger = vec![EMPTY; (needed + 1).next_power_of_two()];
            for slot in std::mem::replace(&mut self.slots, larger) {
                if slot != EMPTY {
                    let free = find(&self.slots, slot.hash, |_| false);
                    self.slots[free] = slot;
                }
            }
        }
        let Self { all, slots, waiting, .. } = self;
        // These two passes only fetch the slots and then the users into the cache.
        black_box(waiting.iter().fold(0, |bits, row| bits ^ slots[home(slots, hash(row))].hash));
        let mut places = [0; BATCH];
        for (place, row) in places.iter_mut().zip(&*waiting) {
            *place = slots[find(slots, hash(row), |_| true)].place;
        }
        let known = places.iter().filter_map(|&place| all.get(place as usize));
        black_box(known.fold(0, |bits, user| bits ^ user.key ^ u64::from(user.is_tied)));

        self.rows += waiting.len() as u64;
        for row in waiting.drain(..) {
            let slot = find(slots, hash(&row), |place| all[place].key == row.key);
            match all.get_mut(slots[slot].place as usize) {
                Some(user) => user.add(row),
                None => {
                    slots[slot] = Slot { hash: hash(&row), place: all.len() as u32 };
                    all.push(row);
                }
            }
        }
    }
}

/// The factor spreads keys that are no hashes themselves.
#[inline]
fn hash(user: &User) -> u32 {
    (user.key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// The slot at which the search for a hash starts.
#[inline]
fn home(slots: &[Slot], hash: u32) -> usize {
    ((u64::from(hash) * slots.len() as u64) >> 32) as usize
}

/// The first slot with this hash whose place `is_wanted`, or else the empty one that ends the search.
#[inline]
fn find(slots: &[Slot], hash: u32, is_wanted: impl Fn(usize) -> bool) -> usize {
    let mut at = home(slots, hash);
    while slots[at] != EMPTY && !(slots[at].hash == hash && is_wanted(slots[at].place as usize)) {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

impl User {
    #[inline]
    fn add(&mut self, row: Self) {
        let (sum, differs) = (self.sum + row.sum, row.arm != self.arm);
        let has_switched = self.has_switched | differs;
        self.is_tied |= differs & (row.time == self.time);
        *self = Self { sum, has_switched, ..if row.time < self.time { row } else { *self } };
    }
}
