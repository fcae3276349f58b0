//! Each row's time, as one number, from the columns that say when it happened.
//!
//! A date and an hour may stand in separate columns. Each column then counts in its own unit, in
//! seconds, and the time is their sum.

use std::cmp::Reverse;

use bandit_eval::verdict::{Periods, Timescale};
use bandit_report::number;
use bandit_table::limits::Limit;
use bandit_table::{Column, Names, Result, Role, Row, Table, listed_briefly};
use jiff::Timestamp;
use jiff::civil::Time;

pub(super) const DAY: f64 = 86_400.0;

const NAMED_PERIODS: Limit =
    Limit { what: "periods that are not dates or numbers", most: 1_000_000 };

/// The words that name a column's unit, finest first. Months and years have their longest length.
const UNITS: [(&str, f64); 8] = [
    ("minute", 60.0),
    ("hour", 3_600.0),
    ("day", DAY),
    ("date", DAY),
    ("week", 7.0 * DAY),
    ("month", 31.0 * DAY),
    ("quarter", 93.0 * DAY),
    ("year", 372.0 * DAY),
];

/// Names that mean the row's own time, where others may mean that of a sign-up or a purchase.
const PLAIN_NAMES: [&str; 9] =
    ["timestamp", "datetime", "time", "ts", "hour", "date", "day", "week", "period"];

#[derive(Debug)]
pub(super) struct Times {
    parts: Vec<Part>,
}

#[derive(Debug)]
struct Part {
    column: Column,
    name: String,
    spelling: Spelling,
    /// The seconds in one step, where the column's name or its cells tell.
    unit: Option<f64>,
    /// The cell last read, which the next row usually repeats, and its value.
    latest: (Vec<u8>, f64),
}

#[derive(Debug)]
enum Spelling {
    Date,
    /// Seconds since 1970, which need no calendar.
    Epoch,
    TimeOfDay,
    Number,
    Words(Box<Names>),
}

impl Times {
    /// The column that is `given`, or else those that look like times and are not `used`.
    pub(super) fn locate(table: &Table, given: Option<&str>, used: &[Column]) -> Result<Self> {
        if let Some(name) = given {
            let column = table.column(name, "--period")?;
            if used.contains(&column) {
                return Err(table.error("--period must name a column that has no other purpose"));
            }
            return Ok(Self { parts: vec![Part::new(table, column)] });
        }
        let is_time = |&column: &Column| {
            let is_plain = PLAIN_NAMES.contains(&&*table.names()[column.0].to_lowercase());
            // A time that only some rows have, such as that of a purchase, is a result.
            !used.contains(&column)
                && matches!(table.role(column), Role::Time | Role::Counter)
                && (is_plain || !table.sample().any(|row| row.is_missing(column)))
        };
        let columns = (0..table.names().len()).map(Column).filter(is_time);
        let (mut dates, mut counters): (Vec<_>, Vec<_>) =
            columns.map(|column| Part::new(table, column)).partition(|part| part.is_date(table));
        dates.sort_by_cached_key(|part| (!part.has_plain_name(), !part.has_clock(table)));
        dates.truncate(1);

        let is_within_days = |part: &Part| part.unit.is_some_and(|unit| unit < DAY);
        match dates.first() {
            Some(date) if date.has_clock(table) => counters.clear(),
            Some(date) => counters.retain(|part| {
                is_within_days(part)
                    || part.is_period()
                    || part.unit == Some(DAY) && date.is_coarse()
            }),
            None if counters.iter().any(|part| part.unit.is_some()) => {
                counters.retain(|part| part.unit.is_some() || part.is_period());
            }
            None => counters.truncate(1),
        }
        // A second column in the same unit, such as the weekday beside the day, adds nothing.
        if counters.iter().any(|part| matches!(part.spelling, Spelling::TimeOfDay)) {
            counters.retain(|part| !is_within_days(part) || part.unit == Some(1.0));
        }
        counters.sort_by_key(|part| {
            (Reverse(part.unit.map(|unit| unit as u64)), !part.has_plain_name())
        });
        counters.dedup_by_key(|part| part.unit);
        let mut parts = dates;
        parts.append(&mut counters);
        if parts.len() > 1 {
            parts.iter_mut().for_each(|part| part.unit = part.unit.or(Some(60.0)));
        }
        Ok(Self { parts })
    }

    pub(super) fn none() -> Self {
        Self { parts: Vec::new() }
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = Column> {
        self.parts.iter().map(|part| part.column)
    }

    pub(super) fn timescale(&self) -> Timescale {
        let has_words = self.parts.iter().any(|part| matches!(part.spelling, Spelling::Words(_)));
        match &self.parts[..] {
            [] => Timescale::None,
            _ if has_words => Timescale::Names,
            [part] if part.unit.is_none() && part.is_period() => Timescale::Ordered,
            [part] if part.unit.is_none() => Timescale::Numbers,
            _ => Timescale::Clock,
        }
    }

    /// The row's time, or 0 if there are none.
    #[inline(always)]
    pub(super) fn of(&mut self, row: &Row<'_>) -> Result<f64> {
        let mut time = 0.0;
        for part in &mut self.parts {
            time += part.of(row)?;
        }
        Ok(time)
    }

    pub(super) fn into_calendar(self) -> Calendar {
        let names = listed_briefly(self.parts.iter().map(|part| &part.name));
        let is_in_seconds = self.parts.first().is_some_and(|part| part.unit.is_some());
        let (unit, spelling) = match self.parts.into_iter().next() {
            Some(part) => (part.unit.unwrap_or(1.0), part.spelling),
            None => (1.0, Spelling::Number),
        };
        let words = match &spelling {
            Spelling::Words(words) => words.all().to_vec(),
            _ => Vec::new(),
        };
        let has_dates = matches!(spelling, Spelling::Date | Spelling::Epoch);
        Calendar { names, is_in_seconds, has_dates, unit, words }
    }
}

/// How to speak of the times.
#[derive(Clone, Debug)]
pub(super) struct Calendar {
    /// The columns' names, in quotes.
    pub(super) names: String,
    pub(super) is_in_seconds: bool,
    has_dates: bool,
    unit: f64,
    words: Vec<String>,
}

impl Calendar {
    /// A time as the table would give it, with its hour if the times `span` only a few days.
    pub(super) fn label(&self, time: f64, span: f64) -> String {
        let date = Timestamp::from_second(time as i64).ok().filter(|_| self.has_dates);
        match (date, self.words.get((time / self.unit) as usize)) {
            (Some(date), _) if span < 3.0 * DAY && (time % DAY != 0.0 || span % DAY != 0.0) => {
                date.strftime("%b %-d %H:%M").to_string()
            }
            (Some(date), _) => date.strftime("%Y-%m-%d").to_string(),
            (None, Some(word)) => word.clone(),
            (None, None) => number(time / self.unit),
        }
    }
}

impl Part {
    fn new(table: &Table, column: Column) -> Self {
        let name = table.names()[column.0].clone();
        let filled = || table.sample().filter(move |row| !row.is_missing(column)).take(200);
        let is_mostly = |test: &dyn Fn(Row<'_>) -> bool| {
            2 * filled().filter(|&row| test(row)).count() > filled().count()
        };
        let is_epoch =
            |row: Row<'_>| row.number(column).is_ok_and(|time| (1e9..3e9).contains(&time));
        // Periods need only be told apart, so a date such as 01/02/2024 can do without its order.
        let is_unclear = |row: Row<'_>| {
            let text = row.text(column).unwrap_or_default();
            let is_day_or_month = matches!(text.find(['/', '.', '-']), Some(1 | 2));
            is_day_or_month && !text.contains(':') && row.time(column).is_err()
        };
        let named_unit = UNITS.iter().find(|unit| name.to_lowercase().contains(unit.0));
        let named_unit = named_unit.map(|unit| unit.1);
        let words = || Spelling::Words(Box::new(Names::new(NAMED_PERIODS)));
        let (spelling, unit) = match table.role(column) {
            Role::Time if filled().any(is_unclear) => (words(), Some(DAY)),
            Role::Time if is_mostly(&is_epoch) => (Spelling::Epoch, Some(1.0)),
            Role::Time => (Spelling::Date, Some(1.0)),
            _ if is_mostly(&|row| row.is_number(column)) => (Spelling::Number, named_unit),
            _ if is_mostly(&|row| row.time_of_day(column).is_ok()) => {
                (Spelling::TimeOfDay, Some(1.0))
            }
            _ => (words(), named_unit),
        };
        Self { column, name, spelling, unit, latest: (Vec::new(), 0.0) }
    }

    #[inline(always)]
    fn of(&mut self, row: &Row<'_>) -> Result<f64> {
        let (column, unit) = (self.column, self.unit.unwrap_or(1.0));
        match &mut self.spelling {
            Spelling::Epoch => row.number(column),
            Spelling::Number => match row.number(column)? * unit {
                // A fraction of a day can fall just short of the hour that it stands for.
                time if time.abs() < 1e18 => Ok(if unit > 1.0 { time.round() } else { time }),
                _ => Err(row.error_in(column, "the number is too large for a time")),
            },
            Spelling::Words(names) => Ok(names.id_in(row, column)? as f64 * unit),
            spelling => {
                let key = row.key(column).unwrap_or_default();
                if key.is_empty() || *key != *self.latest.0 {
                    let elapsed = match spelling {
                        Spelling::Date => row.time(column)?.as_duration(),
                        _ => row.time_of_day(column)?.duration_since(Time::midnight()),
                    };
                    self.latest.1 = elapsed.as_secs_f64();
                    key[..].clone_into(&mut self.latest.0);
                }
                Ok(self.latest.1)
            }
        }
    }

    fn is_date(&self, table: &Table) -> bool {
        table.role(self.column) == Role::Time
    }

    /// Whether its first dates differ in their time of day.
    fn has_clock(&self, table: &Table) -> bool {
        let times = table.sample().filter_map(|row| row.time(self.column).ok());
        let mut clocks = times.map(|time| time.as_second().rem_euclid(DAY as i64));
        clocks.next().is_some_and(|first| clocks.any(|other| other != first))
    }

    fn has_plain_name(&self) -> bool {
        PLAIN_NAMES.contains(&&*self.name.to_lowercase())
    }

    fn is_period(&self) -> bool {
        self.name.eq_ignore_ascii_case("period")
    }

    /// Whether it is named as a week or longer.
    fn is_coarse(&self) -> bool {
        UNITS.iter().any(|unit| unit.1 > DAY && self.name.to_lowercase().contains(unit.0))
    }
}

/// The times at which the periods start, each once.
pub(super) fn distinct_times(periods: &Periods) -> Vec<f64> {
    let mut times: Vec<f64> = periods.iter().map(|(time, _)| time).collect();
    times.dedup();
    times
}
