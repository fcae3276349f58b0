//! Gathers rows into independent units: a user's rows together, and any other row alone.
//!
//! Users are hashed into a fixed number of groups. Groups of independent users are independent
//! too, so the intervals hold while memory stays bounded.

use crate::interval::Ratio;

const GROUP_BITS: u32 = 16;

/// Rows are added up this many at a time. Those with users then wait for memory together, and the
/// others share vector instructions.
const BATCH: usize = 256;

/// What some rows add up to. Rewards are in [0, 1].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Unit {
    pub(crate) rows: f64,
    pub(crate) reward: f64,
    pub(crate) weight: f64,
    pub(crate) weighted_reward: f64,
    pub(crate) doubly_robust: f64,
}

/// The moments behind each estimate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ratios {
    pub(crate) weight: Ratio,
    pub(crate) ips: Ratio,
    pub(crate) snips: Ratio,
    pub(crate) doubly_robust: Ratio,
    /// The doubly robust term less the reward.
    pub(crate) over_logging: Ratio,
}

impl Ratios {
    /// Adds a unit whose weights and predictions still lack the factor `scale`.
    fn add(&mut self, unit: Unit, scale: f64, offset: f64) {
        let unit = Unit {
            weight: scale * unit.weight,
            weighted_reward: scale * unit.weighted_reward,
            doubly_robust: scale * unit.doubly_robust,
            ..unit
        };
        self.weight.add(unit.weight, unit.rows);
        self.ips.add(unit.weighted_reward + offset * unit.weight, unit.rows);
        self.snips.add(unit.weighted_reward, unit.weight);
        self.doubly_robust.add(unit.doubly_robust, unit.rows);
        self.over_logging.add(unit.doubly_robust - unit.reward, unit.rows);
    }
}

/// The moments of rows that are units by themselves. With every size 1, two sets of sums will do.
#[derive(Clone, Debug)]
struct SingleRows {
    count: u64,
    /// The weighted reward, with the weight.
    snips: Ratio,
    /// The reward, with the doubly robust term.
    terms: Ratio,
    /// Those four numbers, for the rows since the last whole batch.
    waiting: Box<[[f64; BATCH]; 4]>,
}

impl Default for SingleRows {
    fn default() -> Self {
        let (snips, terms) = Default::default();
        Self { count: 0, snips, terms, waiting: Box::new([[0.0; BATCH]; 4]) }
    }
}

impl SingleRows {
    #[inline(always)]
    fn add(&mut self, row: Unit) {
        let numbers = [row.weighted_reward, row.weight, row.reward, row.doubly_robust];
        let place = self.count as usize % BATCH;
        for (column, number) in self.waiting.iter_mut().zip(numbers) {
            column[place] = number;
        }
        self.count += 1;
        if place == BATCH - 1 {
            self.add_batch();
        }
    }

    fn add_batch(&mut self) {
        let [weighted_rewards, weights, rewards, doubly_robust] = &*self.waiting;
        self.snips.add_all(weighted_rewards, weights);
        self.terms.add_all(rewards, doubly_robust);
    }

    /// Adds the last batch, after which no row may come. The zeros that fill it change no sum.
    fn finish(&mut self) {
        let waiting = self.count as usize % BATCH;
        self.waiting.iter_mut().for_each(|column| column[waiting..].fill(0.0));
        self.add_batch();
    }

    fn ratios(&self, scale: f64, offset: f64) -> Ratios {
        let (snips, terms) = (self.snips.scaled(scale, scale), self.terms.scaled(1.0, scale));
        let of_rows = |powers| Ratio::of_rows(self.count as f64, powers);
        Ratios {
            weight: of_rows(snips.powers_of_size()),
            ips: of_rows(snips.powers_of_excess(-offset)),
            snips,
            doubly_robust: of_rows(terms.powers_of_size()),
            over_logging: of_rows(terms.powers_of_excess(1.0)).scaled(-1.0, 1.0),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Units {
    /// The lowest reward over the width of the range. IPS alone changes when rewards are shifted,
    /// so it gets the shift back.
    pub(crate) offset: f64,
    single_rows: SingleRows,
    groups: Vec<Unit>,
    /// The rows that have yet to join their groups, each with its group.
    waiting: Vec<(usize, Unit)>,
    grouped_squared_weights: f64,
    largest_weight: f64,
}

/// All that the estimates need of a log.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    pub(crate) ratios: Ratios,
    pub(crate) rows: f64,
    pub(crate) mean_reward: f64,
    /// The factor that was applied to every weight.
    pub(crate) scale: f64,
    pub(crate) effective_sample_size: f64,
    /// The size of the unit that a typical row belongs to.
    pub(crate) unit_rows: f64,
    /// The weight of the heaviest unit that was seen or declared possible.
    pub(crate) unit_weight: f64,
}

impl Units {
    #[inline(always)]
    pub(crate) fn add(&mut self, row: Unit, user: Option<u64>) {
        if row.weight > self.largest_weight {
            self.largest_weight = row.weight;
        }
        let Some(user) = user else {
            return self.single_rows.add(row);
        };
        self.grouped_squared_weights += row.weight * row.weight;
        self.waiting.push(((user >> (u64::BITS - GROUP_BITS)) as usize, row));
        if self.waiting.len() == BATCH {
            self.settle();
        }
    }

    fn settle(&mut self) {
        self.groups.resize(1 << GROUP_BITS, Unit::default());
        for (place, row) in self.waiting.drain(..) {
            let group = &mut self.groups[place];
            group.rows += row.rows;
            group.reward += row.reward;
            group.weight += row.weight;
            group.weighted_reward += row.weighted_reward;
            group.doubly_robust += row.doubly_robust;
        }
    }

    /// A copy in which no row is waiting, as the methods below need.
    pub(crate) fn settled(&self) -> Self {
        let mut units = self.clone();
        units.single_rows.finish();
        if !units.waiting.is_empty() {
            units.settle();
        }
        units
    }

    /// The number of rows that have no user.
    pub(crate) fn single_rows(&self) -> f64 {
        self.single_rows.count as f64
    }

    /// The groups of users that have rows.
    pub(crate) fn groups(&self) -> impl Iterator<Item = &Unit> {
        self.groups.iter().filter(|group| group.rows > 0.0)
    }

    /// Sums up `rows` rows, with every weight and prediction times `scale`. A row may have a
    /// weight up to `possible_weight`, or up to the largest seen.
    pub(crate) fn summary(&self, rows: f64, scale: f64, possible_weight: f64) -> Summary {
        let grouped_rows = rows - self.single_rows();
        let mut all = self.single_rows.ratios(scale, self.offset);
        let mut heaviest_group = 0.0_f64;
        for group in self.groups() {
            all.add(*group, scale, self.offset);
            heaviest_group = heaviest_group.max(group.weight);
        }
        // A user's square is at least the sum of its rows' squares, whatever the hashing's noise.
        let squared_weights = self.single_rows.snips.powers_of_size()[1]
            + self.squares_over_users(|group| group.weight).max(self.grouped_squared_weights);
        let squared_rows = self.squares_over_users(|group| group.rows).max(grouped_rows);
        let unit_rows = (rows - grouped_rows + squared_rows) / rows;
        let seen_weight =
            heaviest_group.clamp(self.largest_weight, self.largest_weight * unit_rows.max(1.0));
        let weight = all.weight.amount() / scale;
        let grouped_reward: f64 = self.groups().map(|group| group.reward).sum();
        Summary {
            ratios: all,
            mean_reward: (self.single_rows.terms.amount() + grouped_reward) / rows,
            effective_sample_size: weight * weight / squared_weights.max(f64::MIN_POSITIVE),
            rows,
            scale,
            unit_rows,
            unit_weight: (seen_weight * scale).max(possible_weight * unit_rows),
        }
    }

    /// The sum over users of a total's square. Users fall into groups at random, so the variance of
    /// the groups' totals estimates it without bias, and with a standard error under 0.6%.
    fn squares_over_users(&self, total: impl Fn(&Unit) -> f64) -> f64 {
        let count = f64::from(1 << GROUP_BITS);
        let mean = self.groups.iter().map(&total).sum::<f64>() / count;
        let squares: f64 = self.groups.iter().map(|group| (total(group) - mean).powi(2)).sum();
        squares * count / (count - 1.0)
    }
}
