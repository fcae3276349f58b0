//! One pass over the table.

use bandit_core::support::check::MAX_PULLS;
use bandit_eval::verdict::{Collected, Collector, Layout, Observation, Rows, Shrunk, Timescale};
use bandit_table::limits::{self, Limit};
use bandit_table::{Column, Error, Input, Names, Result, Table, quoted};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::columns::{self, Columns, Measure};
use super::log::Log;
use super::markers::MarkedUsers;
use super::retired::LatestOffers;
use super::splits::Splits;
use super::time::{Calendar, Times};
use super::{Options, advice};

const SEGMENTS: Limit = Limit { what: "segments", most: 10_000 };
const ARMS_OF_SEGMENTS: Limit = Limit { what: "arms, over all segments", most: 2_000_000 };

/// What the table holds.
pub(super) struct Data {
    pub(super) collected: Collected,
    pub(super) arms: Names,
    /// The arms that are not retired, in order.
    pub(super) in_service: Vec<usize>,
    pub(super) segments: Vec<String>,
    pub(super) calendar: Calendar,
    /// From the earliest time to the latest.
    pub(super) span: f64,
    /// Why the table's other columns allow no verdict.
    pub(super) withheld: Option<String>,
    /// Whether its sums add up groups that had different shares, and so surely mislead.
    pub(super) has_uneven_groups: bool,
    pub(super) notes: Vec<String>,
}

pub(super) fn read(input: Input, options: &Options) -> Result<Data> {
    let mut table = input.open(&columns::expected(options))?;
    let mut reader = Reader::new(&mut table, options)?;
    table.for_each_row(|row| reader.add(&row))?;
    let Reader {
        collector,
        arms,
        segments,
        times,
        splits,
        marked_users,
        offers,
        unknown_rewards,
        earliest,
        latest,
        ..
    } = reader;

    if unknown_rewards > 0 {
        table.note(format_args!(
            "of the decisions, left out {unknown_rewards} whose reward is unknown"
        ));
    }
    arms.alike().into_iter().chain(segments.alike()).for_each(|note| table.note(note));
    let count = arms.all().len() as u64 * segments.all().len() as u64;
    ARMS_OF_SEGMENTS.check(count).map_err(|error| error.in_file(table.name()))?;
    let shrunk = |Shrunk { arm, line }| {
        let cause = format!(
            "with --cumulative an arm's counts can only grow, but those of {} fall here",
            quoted(&arms.all()[arm])
        );
        Error::new(cause).at_line(line).in_file(table.name())
    };
    let collected = collector.finish(arms.all().len(), segments.all().len()).map_err(shrunk)?;
    if collected.overall.may_be_running() {
        table.note("added up each arm's rows, though no count ever falls (see --cumulative)");
    }
    for (marker, rows) in marked_users.all() {
        let marker = quoted(marker);
        table
            .note(format_args!("took {marker} for no user, in {rows} of the rows (see --missing)"));
    }
    let in_service = offers.in_service(&arms, options.retired.as_deref(), &mut table)?;
    let split = splits.find(&table, options.steady);
    let named_user = marked_users.likely_name(collected.overall.periods.totals());
    Ok(Data {
        withheld: (split.as_ref().map(advice::split))
            .or_else(|| named_user.map(|(user, arm)| advice::named_user(user, &arms.all()[arm]))),
        has_uneven_groups: split.is_some_and(|split| split.is_uneven),
        collected,
        arms,
        in_service,
        segments: segments.all().to_vec(),
        calendar: times.into_calendar(),
        span: latest - earliest,
        notes: table.take_notes(),
    })
}

struct Reader {
    columns: Columns,
    log: Option<Log>,
    times: Times,
    splits: Splits,
    marked_users: MarkedUsers,
    /// The lists of eligible arms, if the times tell which are the latest.
    eligible: Option<Column>,
    offers: LatestOffers,
    arms: Names,
    segments: Names,
    collector: Collector,
    units: u64,
    unknown_rewards: u64,
    earliest: f64,
    latest: f64,
}

impl Reader {
    fn new(table: &mut Table, options: &Options) -> Result<Self> {
        let columns = Columns::locate(table, options)?;
        let rows = columns.measure.rows();
        if options.cumulative && (rows == Rows::Events || columns.user.is_some()) {
            return Err(table.error("--cumulative is for counts or sums, not for events or users"));
        }
        let log = if rows == Rows::Events { Log::locate(table)? } else { None };
        let is_live = log.is_some_and(|log| log.is_live);
        let mut used = columns.used();
        // A log's own periods are always used, so naming them changes nothing.
        let names_logs = |name: &&str| {
            let column = table.find(name).ok().flatten();
            log.iter().flat_map(Log::columns).any(|other| Some(other) == column)
        };
        let period = options.period.as_deref().filter(|name| !names_logs(name));
        used.extend(log.iter().flat_map(Log::columns));
        let eligible = log.and_then(|log| log.live_eligible());
        let is_timeless =
            options.steady && rows == Rows::Events && columns.user.or(eligible).is_none();
        let times = match period {
            None if columns.arm.is_none() || is_timeless => Times::none(),
            _ => Times::locate(table, period, &used)?,
        };
        used.extend(times.columns());
        let timescale = times.timescale();
        let unit_rows = if columns.user.is_some() { Rows::Events } else { rows };
        let watched = (log.is_none() && columns.arm.is_some()).then_some(unit_rows);
        let splits = Splits::new(table, &used, watched, timescale)?;

        let mut required: Vec<_> = columns.arm.into_iter().chain(columns.segment).collect();
        required.extend(times.columns());
        if !is_live {
            required.extend(columns.measure.columns());
        }
        table.require(&required, columns.arm);
        if !is_live {
            table.leave_out_totals(columns.arm, &columns.measure.figures())?;
        }
        let cumulative =
            (options.cumulative || options.no_cumulative).then_some(options.cumulative);
        Ok(Self {
            columns,
            log,
            times,
            splits,
            marked_users: MarkedUsers::default(),
            eligible: eligible
                .filter(|_| matches!(timescale, Timescale::Clock | Timescale::Numbers)),
            offers: LatestOffers::default(),
            arms: Names::new(limits::ARMS),
            segments: Names::new(SEGMENTS),
            collector: Collector::new(Layout {
                rows,
                timescale,
                cumulative,
                steady: options.steady,
            }),
            units: 0,
            unknown_rewards: 0,
            earliest: f64::INFINITY,
            latest: f64::NEG_INFINITY,
        })
    }

    #[inline(always)]
    fn add(&mut self, row: &bandit_table::Row<'_>) -> Result<()> {
        let Columns { arm, measure, user, segment } = self.columns;
        let arm = match arm {
            Some(arm) => self.arms.id_in(row, arm)?,
            None => {
                let number = (self.arms.all().len() + 1).to_string();
                self.arms.id(&number).map_err(|error| row.error(error))?
            }
        };
        if let (Some(Log { is_live: true, .. }), Measure::Events { reward }) = (self.log, measure)
            && row.is_missing(reward)
        {
            self.unknown_rewards += 1;
            return Ok(());
        }
        let sample = measure.of(row)?;
        self.units += sample.units() as u64;
        if self.units > MAX_PULLS {
            return Err(row.error("the trials add up to more than 2^53"));
        }
        let (draw, slot) = match &self.log {
            Some(log) => log.draw(row).map(|(draw, slot)| (Some(draw), slot))?,
            None => (None, 0),
        };
        let observation = Observation {
            arm,
            segment: segment.map_or(Ok(0), |column| self.segments.id_in(row, column))?,
            time: self.times.of(row)?,
            // Each slot of a page is drawn afresh, so a user is a unit once in each.
            user: user.and_then(|column| row.key(column)).map(|key| xxh3_64_with_seed(&key, slot)),
            sample,
            draw,
            line: row.line(),
        };
        if let Some(column) = user.filter(|&it| observation.user.is_none() && row.may_be_name(it)) {
            self.marked_users.add(row, column, arm);
        }
        if let (Some(column), Some(draw)) = (self.eligible, draw) {
            self.offers.add(row, column, observation.time, draw.offer);
        }
        self.earliest = self.earliest.min(observation.time);
        self.latest = self.latest.max(observation.time);
        self.splits.watch(row, observation);
        self.collector.add(observation);
        Ok(())
    }
}
