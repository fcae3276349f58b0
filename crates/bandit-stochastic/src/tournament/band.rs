//! Ranges of levels, and the straight bands that stand in for indices over such a range.

/// A closed range of levels. The tree's own window is the range over which its bands hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Window {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Window {
    pub(super) const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    /// The levels within `radius` of `level`.
    pub(crate) fn around(level: f64, radius: f64) -> Self {
        Self { low: level - radius, high: level + radius }
    }

    /// The part of it that lies within `1 / factor` of its width from `level`.
    #[inline]
    pub(super) fn shrunk(self, level: f64, factor: f64) -> Self {
        Validity::around(level, self.width() / factor).intersect(Validity::of(self)).window()
    }

    #[inline]
    pub(crate) fn width(self) -> f64 {
        self.high - self.low
    }

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.low > self.high
    }

    #[inline]
    pub(super) fn contains(self, level: f64) -> bool {
        (self.low <= level) & (level <= self.high)
    }
}

/// Where an index lies throughout a [`Window`]: within `slack` of the line `base + slope × offset`.
/// An *offset* is a level less the lowest level of the window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Band {
    pub(super) base: f64,
    pub(super) slope: f64,
    pub(super) slack: f64,
    /// The arm's mean. Identical bands count as a tie, and this keeps two arms from having identical
    /// bands just because their lines round alike. Pass 0 if equal lines always mean equal indices.
    pub(super) mean: f64,
}

impl Band {
    /// Covers the rounding in an index and in its band, relative to their size.
    const ROUNDING: f64 = 1e-13;

    /// The slack of a constant. It is not 0, so that [`Self::distance_to_change`] of two identical
    /// bands is infinite, and not 0 / 0.
    const NO_SLACK: f64 = 1e-120;

    /// Fills a lane or a leaf that has no arm. Every arm beats it.
    pub(super) const EMPTY: Self = Self::constant(-1e300, 0.0);

    /// An index that is `value` throughout.
    #[inline]
    pub(crate) const fn constant(value: f64, mean: f64) -> Self {
        Self { base: value, slope: 0.0, slack: Self::NO_SLACK, mean }
    }

    /// An index that is within `slack` of `base` at the window's lowest level, and of the line
    /// from there with this `slope`, which is at least 0.
    #[inline]
    pub(crate) fn line(base: f64, slope: f64, slack: f64, window: Window, mean: f64) -> Self {
        debug_assert!((base + slope + slack).is_finite(), "{base} {slope} {slack}");
        let rounding = Self::ROUNDING * (base.abs() + slope * window.width());
        Self { base, slope, slack: slack + rounding + Self::NO_SLACK, mean }
    }

    /// An index that goes from `start` to `end`, by any path between the two.
    #[inline]
    pub(crate) fn flat(start: f64, end: f64, window: Window, mean: f64) -> Self {
        let half = 0.5 * (end - start).abs();
        Self::line(start + half, 0.0, half, window, mean)
    }

    /// An index that starts at `base`, and whose slope stays between `gentlest` and `steepest`.
    #[inline]
    pub(crate) fn wedge(
        base: f64,
        gentlest: f64,
        steepest: f64,
        window: Window,
        mean: f64,
    ) -> Self {
        let slack = 0.5 * (steepest - gentlest).abs() * window.width();
        Self::line(base, 0.5 * (gentlest + steepest), slack, window, mean)
    }

    #[inline]
    pub(super) fn centre(&self, offset: f64) -> f64 {
        self.base + self.slope * offset
    }

    #[inline]
    pub(super) fn top(&self, offset: f64) -> f64 {
        self.centre(offset) + self.slack
    }

    #[inline]
    pub(super) fn bottom(&self, offset: f64) -> f64 {
        self.centre(offset) - self.slack
    }

    /// Whether an index of this `value` at this `offset` lies in the band.
    #[cfg(test)]
    pub(crate) fn holds(&self, offset: f64, value: f64) -> bool {
        (value - self.centre(offset)).abs() <= self.slack
    }

    pub(super) fn is_constant(&self) -> bool {
        self.slope == 0.0 && self.slack == Self::NO_SLACK
    }

    /// How far the level can move before the bands stop deciding a match with `other`, given that
    /// this one's centre is now `lead` above the other's. That is the gap between the bands over the
    /// difference of their slopes. It is `None` for bands that overlap, unless their centres and means
    /// are equal, which counts as a tie. For identical bands it is infinite.
    #[inline(always)]
    pub(super) fn distance_to_change(&self, other: &Self, lead: f64) -> Option<f64> {
        let overlap = (self.slack + other.slack) - lead.abs();
        let difference = lead.abs() + (self.mean - other.mean).abs();
        // One test for "apart or identical": a branch of its own for ties would often be mispredicted.
        (smaller(overlap, difference) <= 0.0).then(|| (overlap / (self.slope - other.slope)).abs())
    }
}

/// The levels at which a result is certain. It is a [`Window`] with its lower end negated, so that
/// an intersection is one vector minimum.
#[derive(Clone, Copy, Debug)]
pub(super) struct Validity([f64; 2]);

impl Validity {
    #[inline(always)]
    pub(super) fn of(window: Window) -> Self {
        Self([-window.low, window.high])
    }

    #[inline(always)]
    pub(super) fn around(level: f64, radius: f64) -> Self {
        Self([radius + -level, radius + level])
    }

    /// The levels in both. An end of `self` that is NaN sets no limit.
    #[inline(always)]
    pub(super) fn intersect(self, other: Self) -> Self {
        Self([smaller(self.0[0], other.0[0]), smaller(self.0[1], other.0[1])])
    }

    #[inline(always)]
    pub(super) fn window(self) -> Window {
        Window { low: -self.0[0], high: self.0[1] }
    }
}

/// As `f64::max`, in one instruction.
#[inline(always)]
pub(super) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
