//! Running totals: recognising them, and taking their differences.

use super::cells::{Cells, Key};
use super::{Rows, Sample};

/// A row of running totals that is below the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: the running totals of arm {arm} are below its earlier ones")]
pub struct Shrunk {
    /// The arm.
    pub arm: usize,
    /// The line of the lower row.
    pub line: u64,
}

/// How much rows look like running totals.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Running {
    No,
    Possible,
    Likely,
}

/// The places of each arm's cells in each segment, in the order of time.
pub(super) struct Series {
    all: Vec<Vec<usize>>,
    rows: Rows,
}

impl Series {
    /// If the order of the buckets `is_unsure`, it is reversed where the units then grow.
    pub(super) fn new(cells: &Cells, rows: Rows, is_unsure: bool) -> Self {
        let key = |&place: &usize| {
            let cell = cells.all[place];
            let Key { bucket, segment, .. } = cells.periods[cell.period].key;
            ((segment, cell.arm), bucket)
        };
        let mut places: Vec<usize> = (0..cells.all.len()).collect();
        places.sort_by_cached_key(key);
        let several =
            places.chunk_by(|a, b| key(a).0 == key(b).0).filter(|series| series.len() > 1);
        let mut series = Self { all: several.map(<[usize]>::to_vec).collect(), rows };
        let (first, last) = series.units_at_ends(cells);
        if is_unsure && last < first {
            series.all.iter_mut().for_each(|series| series.reverse());
        }
        series
    }

    /// Running totals are possible if no count ever falls and most grow. They are likely if the
    /// counts grow as those of single periods seldom do: to twice their size in three rows or more,
    /// at three steps in four over five rows or more, or to about twice from one time to a second.
    pub(super) fn running(&self, cells: &Cells, has_times: bool) -> Running {
        let steps = || {
            let pairs = self.all.iter().flat_map(|series| series.windows(2));
            pairs.map(|pair| (cells.all[pair[0]].sample, cells.all[pair[1]].sample))
        };
        let longest = self.all.iter().map(Vec::len).max().unwrap_or(0);
        let (first, last) = self.units_at_ends(cells);
        let growing = steps().filter(|(earlier, later)| later.units > earlier.units).count();
        if 2 * growing <= steps().count() || !steps().all(|(a, b)| self.can_follow(a, b)) {
            return Running::No;
        }
        let doubles = |(earlier, later): (Sample, Sample)| {
            earlier.units >= 10.0 && (1.6..=2.5).contains(&(later.units / earlier.units))
        };
        let is_likely = match longest {
            2 => has_times && steps().all(doubles),
            _ => last >= 2.0 * first || (longest >= 5 && 4 * growing >= 3 * steps().count()),
        };
        if is_likely { Running::Likely } else { Running::Possible }
    }

    /// Leaves in each cell what its own period added.
    pub(super) fn take_differences(&self, cells: &mut Cells) -> Result<(), Shrunk> {
        let mut order: Vec<_> =
            cells.periods.iter().map(|period| (period.key.segment, period.key.bucket)).collect();
        order.sort_unstable();
        for pair in self.all.iter().flat_map(|series| series.windows(2).rev()) {
            let (earlier, later) = (cells.all[pair[0]], cells.all[pair[1]]);
            if !self.can_follow(earlier.sample, later.sample) {
                return Err(Shrunk { arm: later.arm, line: later.line });
            }
            let [from, to] = [earlier.period, later.period].map(|period| {
                let Key { bucket, segment, .. } = cells.periods[period].key;
                order.partition_point(|&other| other < (segment, bucket))
            });
            let cell = &mut cells.all[pair[1]];
            cell.sample = later.sample.since(earlier.sample);
            // After a missing row the difference spans more time than the other arms' do.
            cell.is_apart = from.abs_diff(to) > 1;
        }
        Ok(())
    }

    fn can_follow(&self, earlier: Sample, later: Sample) -> bool {
        let added = later.since(earlier);
        match self.rows {
            Rows::Counts => (0.0..=added.units).contains(&added.sum),
            _ => added.units >= 0.0,
        }
    }

    fn units_at_ends(&self, cells: &Cells) -> (f64, f64) {
        let units = |place: usize| cells.all[place].sample.units;
        let ends =
            self.all.iter().map(|series| (units(series[0]), units(series[series.len() - 1])));
        ends.fold((0.0, 0.0), |sums, ends| (sums.0 + ends.0, sums.1 + ends.1))
    }
}
