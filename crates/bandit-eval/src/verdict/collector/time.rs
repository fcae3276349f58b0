const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// The widths of a clock's buckets, in seconds. Each is a multiple of the one before.
const CLOCK: [i64; 8] = [MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY];

/// Bare numbers start in buckets of 4⁻¹⁰, which grow fourfold up to 4²⁰.
const FINEST_POWER: i32 = -10;
const POWERS: usize = 31;

/// What the rows' times are.
///
/// Each period costs one unit's worth of information. So buckets are widened until enough is left:
/// nine tenths while they are shorter than an hour, and a quarter from there on, since a wider one
/// would soon span a change of shares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timescale {
    /// There are none.
    #[default]
    None,
    /// Each value is a period, and they are in order, as the numbers of days are.
    Ordered,
    /// Each value is a period, and their order is that of the file, which may be reversed.
    Names,
    /// Seconds since a midnight, in buckets from a minute to a week.
    Clock,
    /// Numbers in an unknown unit, in buckets that leave half of the information.
    Numbers,
}

/// Numbers the buckets of time, in order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Buckets {
    timescale: Timescale,
    level: usize,
    /// The bucket last asked for, which is usually the next one too, with the times that it spans.
    latest: (i64, f64, f64),
    /// Whether every time so far was the start of its bucket, so that none were merged.
    pub(super) are_exact: bool,
}

impl Buckets {
    pub(super) fn new(timescale: Timescale) -> Self {
        Self { timescale, level: 0, latest: (0, 0.0, 0.0), are_exact: true }
    }

    /// `None` if each time is a period of its own.
    pub(super) fn width(&self) -> Option<f64> {
        match self.timescale {
            Timescale::Clock => Some(CLOCK[self.level] as f64),
            Timescale::Numbers => Some(4_f64.powi(FINEST_POWER + self.level as i32)),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn of(&mut self, time: f64) -> i64 {
        let (bucket, start, end) = self.latest;
        if (start..end).contains(&time) {
            self.are_exact &= time == start;
            return bucket;
        }
        let Some(width) = self.width() else {
            return if self.timescale == Timescale::None {
                0
            } else {
                sortable(time.to_bits() as i64)
            };
        };
        let index = (time / width).floor();
        self.latest = (index as i64, index * width, (index + 1.0) * width);
        self.are_exact &= time == self.latest.1;
        self.latest.0
    }

    /// A log's propensities say where to cut it, so its times only keep days apart.
    #[inline]
    pub(super) fn of_log(&mut self, time: f64) -> i64 {
        match self.timescale {
            Timescale::Numbers => return 0,
            Timescale::Clock => self.level = CLOCK.len() - 2,
            _ => {}
        }
        self.of(time)
    }

    /// The time at which a bucket starts.
    pub(super) fn start(&self, bucket: i64) -> f64 {
        match self.width() {
            Some(width) => bucket as f64 * width,
            None => f64::from_bits(sortable(bucket) as u64),
        }
    }

    /// How many buckets make one of the next wider ones.
    pub(super) fn ratio(&self) -> Option<i64> {
        match self.timescale {
            Timescale::Clock => CLOCK.get(self.level + 1).map(|wider| wider / CLOCK[self.level]),
            Timescale::Numbers => (self.level + 1 < POWERS).then_some(4),
            _ => None,
        }
    }

    /// Moves on to the next wider buckets, and returns their [`ratio`](Self::ratio).
    pub(super) fn widen(&mut self) -> Option<i64> {
        let ratio = self.ratio()?;
        (self.level, self.latest) = (self.level + 1, (0, 0.0, 0.0));
        Some(ratio)
    }

    /// The share of the information that buckets of this width must keep.
    pub(super) fn enough(&self) -> f64 {
        match self.timescale {
            Timescale::Clock if CLOCK[self.level] < HOUR => 0.9,
            Timescale::Clock => 0.25,
            _ => 0.5,
        }
    }

    pub(super) fn are_within_days(&self) -> bool {
        self.timescale == Timescale::Clock && CLOCK[self.level] < DAY
    }
}

/// Turns a float's bits into an integer in the same order, and back.
fn sortable(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}
