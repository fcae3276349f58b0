use bandit_core::Error;

use crate::interval::Ratio;
use crate::report::Findings;
use crate::target::Terms;
use crate::{Estimate, Evaluator, Report, Row, RowError};

/// Judges several targets on one log, and pairs each with the first.
///
/// Two targets that mostly agree gain and lose by the same rows. So the interval of their
/// difference is far narrower than their own two intervals suggest.
///
/// # Rule
/// A difference is the mean, over the rows, of one target's doubly robust term less the other's.
/// Its interval is built as any [`Estimate`]'s is, from those differences. It allows for the larger
/// of the two targets' weights, and for the weight that either may lack. Each interval holds its
/// level alone, so the best of many targets looks better than it is.
///
/// # Example
/// ```
/// use bandit_eval::{Comparison, Evaluator, Row, Target, prelude::*};
///
/// let shares = |first: f64| Evaluator::new(Target::Shares(vec![first, 1.0 - first]));
/// let mut comparison = Comparison::new([shares(0.5)?, shares(0.45)?])?;
/// let mut rng = seeded(1);
/// for _ in 0..20_000 {
///     let arm = rng.random_range(0..2);
///     comparison.add(Row::new(arm, f64::from(rng.random_bool([0.1, 0.15][arm])), 0.5))?;
/// }
/// let [first, second] = &comparison.reports()?[..] else { unreachable!() };
/// assert!(second.doubly_robust.low < first.doubly_robust.high, "the intervals overlap");
/// assert!(second.over_first.is_some_and(|gain| gain.low > 0.0), "yet the gain is clear");
/// # Ok::<(), bandit_eval::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Comparison {
    first: Evaluator,
    others: Vec<Other>,
}

#[derive(Clone, Debug)]
struct Other {
    evaluator: Evaluator,
    /// The moments of this target's term and the first's, over the rows that have no user.
    single_rows: Ratio,
    /// The terms of the row being added, kept until every target has accepted it.
    terms: Terms,
}

impl Comparison {
    /// Compares the targets of these `evaluators`.
    ///
    /// # Errors
    /// If there are none, one has rows already, or they differ in their reward range or confidence.
    pub fn new(evaluators: impl IntoIterator<Item = Evaluator>) -> Result<Self, Error> {
        let refusal = |reason| Error::invalid("comparison", reason);
        let mut evaluators = evaluators.into_iter();
        let first = evaluators.next().ok_or_else(|| refusal("it has no target"))?;
        let pair =
            |evaluator| Other { evaluator, single_rows: Ratio::default(), terms: Terms::default() };
        let others: Vec<_> = evaluators.map(pair).collect();
        for evaluator in others.iter().map(|other| &other.evaluator).chain([&first]) {
            if evaluator.rows > 0 || evaluator.settings != first.settings {
                return Err(refusal("its evaluators must be new, with one range and confidence"));
            }
        }
        Ok(Self { first, others })
    }

    /// Takes the next row of the log.
    ///
    /// # Errors
    /// If a target [refuses](Evaluator::add) it.
    #[inline(always)]
    pub fn add(&mut self, row: Row) -> Result<(), RowError> {
        self.add_each(|_| row).map_err(|(_, error)| error)
    }

    /// Takes the next row, where `row(place)` is that decision with the probabilities and
    /// predictions of the target at `place`. All else about it must be the same for each target.
    ///
    /// # Errors
    /// If a target [refuses](Evaluator::add) it. The error comes with that target's place.
    #[inline(always)]
    pub fn add_each<'a>(
        &mut self,
        row: impl Fn(usize) -> Row<'a>,
    ) -> Result<(), (usize, RowError)> {
        if self.others.is_empty() {
            return self.first.add(row(0)).map_err(|error| (0, error));
        }
        self.add_to_all(row)
    }

    #[inline(never)]
    fn add_to_all<'a>(&mut self, row: impl Fn(usize) -> Row<'a>) -> Result<(), (usize, RowError)> {
        let first_row = row(0);
        let terms = self.first.terms(&first_row).map_err(|fault| (0, self.first.refuse(*fault)))?;
        for (other, place) in self.others.iter_mut().zip(1..) {
            let terms = other.evaluator.terms(&row(place));
            other.terms = terms.map_err(|fault| (place, self.first.refuse(*fault)))?;
        }
        let first_term = self.first.record(&first_row, terms);
        for (other, place) in self.others.iter_mut().zip(1..) {
            let term =
                other.evaluator.record(&Row { user: first_row.user, ..row(place) }, other.terms);
            if first_row.user.is_none() {
                other.single_rows.add(term, first_term);
            }
        }
        Ok(())
    }

    /// Each target's estimates. All but the first have [`over_first`](Report::over_first).
    ///
    /// # Errors
    /// If there are no rows.
    pub fn reports(&self) -> Result<Vec<Report>, Error> {
        let first = self.first.findings()?;
        let others = self.others.iter().map(|other| {
            let own = other.evaluator.findings()?;
            let over_first = Some(self.difference(other, &own, &first));
            Ok(Report { over_first, ..own.report() })
        });
        std::iter::once(Ok(first.report())).chain(others).collect()
    }

    fn difference(&self, other: &Other, own: &Findings, first: &Findings) -> Estimate {
        let [scale, first_scale] = [own, first].map(|each| each.summary.scale);
        let (units, first_units) = (other.evaluator.units.settled(), self.first.units.settled());
        let paired = other.single_rows.scaled(scale, first_scale);
        let mut ratio = Ratio::of_rows(first_units.single_rows(), paired.powers_of_excess(1.0));
        for (group, first) in units.groups().zip(first_units.groups()) {
            ratio.add(scale * group.doubly_robust - first_scale * first.doubly_robust, group.rows);
        }
        own.difference(ratio, Some(first))
    }
}
