//! Settles the periods once all rows are in, and says what they cannot support.

use super::cells::{Cell, Period};
use super::running::{Running, Series};
use super::users::Census;
use super::weights::Weighted;
use super::{Basis, Cohort, Collected, Collector, Layout, Rows, Shrunk, Timescale};
use crate::verdict::{Metric, Periods, Sample, Withheld, split_p_value};

/// The level of the test that totals were split evenly.
const SPLIT_LEVEL: f64 = 0.001;

/// A log is weighted if its periods keep less than this share of its information.
const LEAST_EFFICIENCY_OF_LOGS: f64 = 0.5;

impl Collector {
    /// The periods of so many `arms` and `segments`.
    ///
    /// # Errors
    /// If running totals fall.
    ///
    /// # Panics
    /// If there are no arms, or a row had an arm or a segment beyond these.
    pub fn finish(mut self, arms: usize, segments: usize) -> Result<Collected, Shrunk> {
        let census = self.add_users();
        self.settle(&census, arms, segments)
    }

    fn settle(
        mut self,
        census: &Census,
        arms: usize,
        segments: usize,
    ) -> Result<Collected, Shrunk> {
        let doubtful_sums =
            self.drift.take().and_then(|drift| drift.doubtful_sums(&self.cells, arms));
        let mut other_reading =
            doubtful_sums.map(|sums| (self.without(&sums), Withheld::DriftWithinPeriods));
        if !self.seen.draws {
            self.choose_width();
        } else if self.weighted.is_none() && self.cells.efficiency() < LEAST_EFFICIENCY_OF_LOGS {
            self.start_weighting();
        }
        let running = if census.users == 0 { self.handle_running_totals()? } else { Running::No };
        if running == Running::Possible {
            let layout = Layout { cumulative: Some(true), ..self.layout };
            other_reading = Some((Self { layout, ..self.clone() }, Withheld::MaybeRunningTotals));
        }
        let basis = self.basis();
        if basis == Basis::Totals {
            self.regroup(|_| 0);
        }

        let (overall, parts) = self.periods(self.empty(arms, census), segments);
        let is_unrandomised = self.seen.draws && 2 * self.seen.randomised_rows < self.seen.rows;
        let shared_fault = [
            (running == Running::Likely, Withheld::RunningTotals),
            (census.is_sorted_by_arm, Withheld::SortedByArm),
            (is_unrandomised && !overall.has_overlap(), Withheld::NotRandomised),
            (self.weights_fall_short(), Withheld::UnknownEligibility),
        ];
        let shared_fault = shared_fault.into_iter().find(|fault| fault.0).map(|fault| fault.1);
        let cohort = |periods: Periods| {
            let is_uneven = basis == Basis::Totals && !self.layout.steady && is_uneven(&periods);
            let fault = shared_fault.or(is_uneven.then_some(Withheld::UnevenTotals));
            Cohort { periods, fault, other_reading: None }
        };
        let (mut overall, mut parts): (_, Vec<_>) =
            (cohort(overall), parts.into_iter().map(cohort).collect());
        overall.fault = overall.fault.or(parts.iter().find_map(|part| part.fault));
        if let Some((collector, reason)) = other_reading {
            let other = collector.settle(census, arms, segments)?;
            overall.other_reading = Some((other.overall.periods, reason));
            for (segment, other) in parts.iter_mut().zip(other.segments) {
                segment.other_reading = Some((other.periods, reason));
            }
        }
        let (users, switched) = (census.users, census.switched);
        Ok(Collected {
            overall,
            segments: parts,
            basis,
            is_binary: !self.seen.amounts,
            users,
            switched,
        })
    }

    /// Adds each user as one unit.
    fn add_users(&mut self) -> Census {
        let (census, users) = std::mem::take(&mut self.users).finish();
        for user in users {
            self.seen.repeated_successes |= user.sum > 1.0;
            self.add_to(user.place as usize, Sample::single(user.sum), user.weight);
        }
        census
    }

    /// A copy with these `sums` taken out of the cells.
    fn without(&self, sums: &[f64]) -> Self {
        let (mut copy, metric) = (self.clone(), self.metric());
        for (Cell { sample, .. }, sum) in copy.cells.all.iter_mut().zip(sums) {
            let (least, most) = metric.range();
            sample.sum = (sample.sum - sum).clamp(least, most * sample.units.max(1.0));
        }
        copy
    }

    fn choose_width(&mut self) {
        while let Some(ratio) = self.buckets.ratio() {
            let periods = &self.cells.periods;
            // Dates lose nothing in wider buckets, and rows of counts may each have their own time.
            let is_free = periods.iter().all(|period| period.key.bucket % ratio == 0);
            let lacks_overlap = self.cells.all.len() == periods.len();
            let is_too_fine = self.buckets.are_within_days() && (is_free || lacks_overlap)
                || self.cells.efficiency() < self.buckets.enough();
            if !is_too_fine {
                break;
            }
            self.widen();
        }
    }

    /// Takes their differences if the layout says so. If it does not say, returns how they look.
    fn handle_running_totals(&mut self) -> Result<Running, Shrunk> {
        let layout = self.layout;
        if layout.rows == Rows::Events || layout.cumulative == Some(false) {
            return Ok(Running::No);
        }
        let is_unsure = matches!(layout.timescale, Timescale::None | Timescale::Names);
        let series = Series::new(&self.cells, layout.rows, is_unsure);
        match layout.cumulative {
            Some(_) => series.take_differences(&mut self.cells).map(|()| Running::No),
            None => Ok(series.running(&self.cells, layout.timescale != Timescale::None)),
        }
    }

    fn basis(&self) -> Basis {
        // A single date may be that of an export, and says nothing of the split before it.
        let has_one_time =
            self.cells.periods.windows(2).all(|pair| pair[0].key.bucket == pair[1].key.bucket);
        if self.weighted.is_some() {
            Basis::Weights
        } else if self.seen.draws {
            Basis::Propensities
        } else if self.layout.steady || self.layout.timescale == Timescale::None || has_one_time {
            Basis::Totals
        } else {
            Basis::Periods(self.buckets.width().filter(|_| !self.buckets.are_exact))
        }
    }

    fn metric(&self) -> Metric {
        if self.seen.negative_amounts {
            Metric::SignedAmount
        } else if self.seen.amounts || self.seen.repeated_successes || self.weighted.is_some() {
            Metric::Amount
        } else {
            Metric::Rate
        }
    }

    fn empty(&self, arms: usize, census: &Census) -> Periods {
        let mut empty = Periods::new(arms, self.metric()).expect("there are arms");
        let units = self.seen.rows - census.rows + census.units;
        empty.rewards_per_unit = (self.seen.rows as f64 / units as f64).max(1.0);
        empty
    }

    /// The periods of all segments together, and of each if there are several.
    fn periods(&self, empty: Periods, segments: usize) -> (Periods, Vec<Periods>) {
        let (cells, periods) = (&self.cells.all, &self.cells.periods);
        let mut places: Vec<usize> = (0..cells.len()).collect();
        let start = |period: &Period| period.start.unwrap_or(self.buckets.start(period.key.bucket));
        let starts: Vec<f64> = periods.iter().map(start).collect();
        places.sort_by(|&a, &b| {
            let (a, b) = (cells[a], cells[b]);
            let by_time = starts[a.period].total_cmp(&starts[b.period]);
            by_time.then((a.period, a.arm).cmp(&(b.period, b.arm)))
        });
        let mut parts = vec![empty.clone(); if segments > 1 { segments } else { 0 }];
        let (mut overall, mut compared) = (empty, Vec::new());
        for places in places.chunk_by(|&a, &b| cells[a].period == cells[b].period) {
            let period = periods[cells[places[0]].period];
            let (time, segment) = (start(&period), period.key.segment);
            compared.clear();
            compared.extend(places.iter().filter_map(|&place| match &self.weighted {
                Some(weighted) => Some((cells[place].arm, weighted.get(place)?.effective()?)),
                None if cells[place].is_apart || !period.is_confirmed() => None,
                None => Some((cells[place].arm, cells[place].sample)),
            }));
            for cohort in parts.get_mut(segment).into_iter().chain([&mut overall]) {
                cohort.push_compared(time, compared.iter().copied());
                for cell in places.iter().map(|&place| cells[place]) {
                    cohort.totals[cell.arm].add(cell.sample);
                }
            }
        }
        (overall, parts)
    }

    fn weights_fall_short(&self) -> bool {
        let Some(weighted) = self.weighted.as_ref().filter(|_| self.seen.unknown_eligibility)
        else {
            return false;
        };
        let cells = || self.cells.all.iter().map(|cell| cell.period).zip(weighted);
        let mut traffic = vec![0.0; self.cells.periods.len()];
        cells().for_each(|(period, cell)| traffic[period] += cell.traffic);
        cells().any(|(period, cell)| Weighted::falls_short_of(cell, traffic[period]))
    }
}

/// The sample-ratio test. An arm without units is new, and blocks a verdict by itself.
fn is_uneven(periods: &Periods) -> bool {
    let units = || periods.totals.iter().map(|arm| arm.units).filter(|&units| units > 0.0);
    let (arms, all) = (units().count(), units().sum::<f64>());
    let counts = units().map(|units| (units, all / arms as f64));
    split_p_value(counts, arms.saturating_sub(1)) < SPLIT_LEVEL
}
