//! The result, as `--json` prints it.

use bandit_eval::verdict::{Analysis, Basis, Cohort, Goal, Lift, Metric, Periods, Rule, Withheld};
use bandit_table::{Error, listed_briefly, quoted};
use serde::Serialize;

use super::read::Data;
use super::time::{Calendar, DAY, distinct_times};
use super::{Options, advice};

/// How to split the next traffic, and whether to stop. Rates, shares and lifts are fractions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Allocation {
    /// In the order of the table.
    pub arms: Vec<Arm>,
    /// On all the traffic.
    pub verdict: Verdict,
    /// With `by`, the answer for each of its values, in the order of the table.
    pub segments: Vec<Segment>,
    /// What a unit's reward can be.
    pub metric: Metric,
    /// If the units are users.
    pub users: Option<Users>,
    /// How the table was understood.
    #[serde(skip)]
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(super) workings: Workings,
}

/// What the text and the page need beside the result.
#[derive(Clone, Debug)]
pub(super) struct Workings {
    pub(super) options: Options,
    pub(super) rule: Rule,
    pub(super) control: Option<usize>,
    pub(super) periods: Periods,
    pub(super) calendar: Calendar,
    /// Whether a unit is a visit or user that succeeds at most once.
    pub(super) has_rates: bool,
    /// Whether comparisons within the periods could mislead.
    pub(super) is_doubtful: bool,
}

/// One arm. Its units are users if there is a column of them, and else trials.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Arm {
    /// Its name.
    pub name: String,
    /// The sum of its rewards, if they are all 0 or 1.
    pub successes: Option<u64>,
    /// The number of its units.
    pub trials: u64,
    /// The successes over the trials.
    pub rate: Option<f64>,
    /// The mean reward of a unit, if it has any.
    pub mean: Option<f64>,
    /// The mean that it would have had on all the traffic. The fields below are about this one.
    pub adjusted: Option<f64>,
    /// The lower end of the credible interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The probability that it is the best.
    pub prob_best: f64,
    /// The mean reward that one expects to give up by settling on it now.
    pub expected_loss: f64,
    /// Its share of the next traffic.
    pub share: f64,
    /// Its relative difference from the control, if they can be compared.
    pub lift: Option<Lift>,
}

/// Whether the experiment can stop.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether the leader is the best arm, or within the tolerance of it.
    pub stop: bool,
    /// The arm with the best adjusted mean, apart from those that a log has retired.
    pub leader: String,
    /// The rival least ruled out.
    pub challenger: Option<String>,
    /// Valid at any look. The verdict is to stop when it is below 1 − confidence.
    pub p_value: f64,
    /// As given.
    pub confidence: f64,
    /// As given.
    pub tolerance: f64,
    /// Why the data allow no verdict, and the cure. The p-value is then 1.
    pub withheld: Option<String>,
    /// What the verdict takes on trust.
    pub assumes: String,
    /// The traffic that a verdict will probably still take under the shares given.
    pub needed: Option<Needed>,
    /// The same under the shares of the goal `decide`.
    pub needed_to_decide: Option<Needed>,
}

/// Further traffic, if the differences seen so far are the true ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Needed {
    /// The units, over all arms. They are infinite, or `null` in JSON, if no verdict would come.
    pub trials: f64,
    /// The days that they take at the pace so far, if the table has times.
    pub days: Option<f64>,
}

/// The answer for the rows with one value of `by`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Segment {
    /// The value.
    pub name: String,
    /// All arms, in the order of the table.
    pub arms: Vec<Arm>,
    /// It allows for there being a verdict on every segment, and one on all.
    pub verdict: Verdict,
}

/// The users, each of whom counts once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Users {
    /// How many there are.
    pub count: u64,
    /// How many saw more than one arm. Each counts for the first that they saw.
    pub switched: u64,
}

impl Allocation {
    pub(super) fn new(mut data: Data, rule: Rule, options: &Options) -> Result<Self, Error> {
        let collected = &data.collected;
        let rule = Rule { analyses: 1 + collected.segments.len(), ..rule };
        let control = options.control.as_deref().map(|name| control(name, &data)).transpose()?;
        let judge = Judge { data: &data, rule, options, control };
        let (arms, verdict, is_doubtful) = judge.answer(&collected.overall).map_err(Error::new)?;
        let segment = |(place, name): (usize, &String)| {
            let cohort = collected.segments.get(place).unwrap_or(&collected.overall);
            let (arms, verdict, _) = judge.answer(cohort).map_err(Error::new)?;
            Ok(Segment { name: name.clone(), arms, verdict })
        };
        let segments =
            data.segments.iter().enumerate().map(segment).collect::<Result<_, Error>>()?;

        let users = Users { count: collected.users, switched: collected.switched };
        let metric = collected.overall.periods.metric();
        let is_weighted_rate = collected.basis == Basis::Weights && collected.is_binary;
        let has_rates = metric == Metric::Rate || is_weighted_rate && users.count == 0;
        if metric != Metric::Rate && options.prior != Options::default().prior {
            data.notes.push("--prior is for plain rates, and was not used".to_owned());
        }
        let (periods, calendar) = (data.collected.overall.periods, data.calendar);
        Ok(Self {
            arms,
            verdict,
            segments,
            metric,
            users: (users.count > 0).then_some(users),
            notes: data.notes,
            workings: Workings {
                options: options.clone(),
                rule,
                control,
                periods,
                calendar,
                has_rates,
                is_doubtful,
            },
        })
    }
}

fn control(name: &str, data: &Data) -> Result<usize, Error> {
    data.arms.find(name).ok_or_else(|| {
        let (name, arms) = (quoted(name), listed_briefly(data.arms.all()));
        Error::new(format_args!("--control: there is no arm {name}. The arms are {arms}"))
    })
}

struct Judge<'a> {
    data: &'a Data,
    rule: Rule,
    options: &'a Options,
    control: Option<usize>,
}

impl Judge<'_> {
    /// The arms, the verdict, and whether comparisons within the cohort's periods could mislead.
    fn answer(&self, cohort: &Cohort) -> Result<(Vec<Arm>, Verdict, bool), bandit_core::Error> {
        let in_service = Analysis::among(&cohort.periods, self.rule, &self.data.in_service)?;
        let mut shares = in_service.shares(self.options.goal, self.options.floor)?;
        // Once all its rivals are retired, the question is whether the last arm beat them.
        let is_over = self.data.in_service.len() == 1;
        let analysis =
            if is_over { Analysis::new(&cohort.periods, self.rule)? } else { in_service };
        let reason = cohort.withheld(&analysis);
        // Traffic must not follow sums that are known to mislead.
        if reason == Some(Withheld::RunningTotals) || self.data.has_uneven_groups {
            shares.fill(1.0 / cohort.periods.totals().len() as f64);
        }
        let is_doubtful = self.data.withheld.is_some() || reason != analysis.withheld();
        let arms = self.arms(&cohort.periods, &analysis, &shares, is_doubtful)?;
        Ok((arms, self.verdict(&cohort.periods, &analysis, &shares, reason)?, is_doubtful))
    }

    fn arms(
        &self,
        periods: &Periods,
        analysis: &Analysis<'_>,
        shares: &[f64],
        is_doubtful: bool,
    ) -> Result<Vec<Arm>, bandit_core::Error> {
        let (intervals, losses) = (analysis.intervals()?, analysis.expected_loss());
        let lifts =
            self.control.map(|control| analysis.lifts(0..shares.len(), control)).transpose()?;
        let is_binary = self.data.collected.is_binary;
        let arm = |(place, name): (usize, &String)| {
            let total = periods.totals()[place];
            Arm {
                name: name.clone(),
                successes: is_binary.then_some(total.sum() as u64),
                trials: total.units() as u64,
                rate: total.mean().filter(|_| is_binary),
                mean: total.mean(),
                adjusted: analysis.adjusted_mean(place),
                low: intervals[place].0,
                high: intervals[place].1,
                prob_best: analysis.probability_best()[place],
                expected_loss: losses[place],
                share: shares[place],
                lift: lifts.as_ref().and_then(|lifts| lifts[place]).map(|lift| {
                    match is_doubtful && Some(place) != self.control {
                        true => lift.unbounded(periods.metric()),
                        false => lift,
                    }
                }),
            }
        };
        Ok(self.data.arms.all().iter().enumerate().map(arm).collect())
    }

    fn verdict(
        &self,
        periods: &Periods,
        analysis: &Analysis<'_>,
        shares: &[f64],
        reason: Option<Withheld>,
    ) -> Result<Verdict, bandit_core::Error> {
        let (found, names) = (analysis.verdict(), self.data.arms.all());
        let withheld = (self.data.withheld.clone())
            .or_else(|| reason.map(|reason| advice::withheld(reason, &names[found.leader], names)));
        let is_open = withheld.is_none() && !found.stop && self.data.in_service.len() > 1;
        let days_a_unit = self.days(periods).map(|days| days / units(periods));
        let needed = |shares: &[f64]| -> Result<_, bandit_core::Error> {
            let trials = analysis.units_needed(shares)?.map(f64::ceil);
            Ok(trials.map(|trials| Needed { trials, days: days_a_unit.map(|days| days * trials) }))
        };
        let (needed, needed_to_decide) = match is_open {
            true => (needed(shares)?, needed(&analysis.shares(Goal::Decide, self.options.floor)?)?),
            false => (None, None),
        };
        Ok(Verdict {
            stop: found.stop && withheld.is_none(),
            leader: names[found.leader].clone(),
            challenger: found.challenger.map(|arm| names[arm].clone()),
            p_value: if withheld.is_some() { 1.0 } else { found.p_value },
            confidence: self.rule.confidence,
            tolerance: self.rule.tolerance,
            withheld,
            assumes: advice::assumption(self.data.collected.basis, &self.data.calendar),
            needed,
            needed_to_decide,
        })
    }

    /// How long the experiment has run, with its last period as long as the others.
    fn days(&self, periods: &Periods) -> Option<f64> {
        let count = distinct_times(periods).len() as f64;
        let stretch = if count > 1.0 { count / (count - 1.0) } else { 1.0 };
        (self.data.calendar.is_in_seconds && self.data.span > 0.0)
            .then(|| self.data.span * stretch / DAY)
    }
}

fn units(periods: &Periods) -> f64 {
    periods.totals().iter().map(|total| total.units()).sum()
}
