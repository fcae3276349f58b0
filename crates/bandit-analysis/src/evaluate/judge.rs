//! Passes each row of a log to the estimates.

use bandit_eval::{Comparison, Evaluator, Field, Report, RowError, Target as Resolved};
use bandit_table::{Column, Error, Format, Row, Table, quoted};

use super::arms::{self, Arms};
use super::columns::{Columns, Propensity};
use super::split::Split;
use super::{Evaluation, MAX_TARGETS, Options, Target, TargetValue};
use crate::model::{Greedy, Logged, Model};

pub(crate) struct Judge<'a> {
    options: &'a Options,
    comparison: Comparison,
    columns: Columns,
    arms: Arms,
    split: Split,
    targets: Vec<TargetReader>,
    /// Each model, with its place among the targets.
    models: Vec<(usize, Greedy)>,
    /// Whether a target is uniform over whichever arms each row had.
    needs_offers: bool,
    /// Whether a row brings only its arm, reward, propensity and user.
    is_plain: bool,
    seen: Seen,
    notes: Vec<String>,
}

/// What one target needs of a row, beyond what all share.
#[derive(Clone, Copy, Default)]
struct TargetReader {
    /// Whether it is a list of shares, in which all unlisted arms have one place.
    pools_arms: bool,
    /// The column of its probabilities.
    column: Option<Column>,
    /// Its probability of the current row's arm, if each row has its own.
    probability: Option<f64>,
    /// The reward that a model expects of its own choice in the current row.
    expected: Option<f64>,
}

/// A row's arm, by its id, with its reward and its propensity.
struct Numbers {
    arm: usize,
    reward: f64,
    propensity: f64,
}

/// What the rows have shown so far, for the notes and the assumptions.
#[derive(Default)]
struct Seen {
    users: bool,
    pages: bool,
    rows_with_least_propensity: u64,
    unknown_rewards: u64,
    unknown_offers: u64,
    out_of_time: u64,
}

impl<'a> Judge<'a> {
    pub(crate) fn new(
        table: &mut Table,
        columns: Columns,
        options: &'a Options,
        format: &Format,
    ) -> Result<Self, Error> {
        if !(1..=MAX_TARGETS).contains(&options.target.len()) {
            return Err(Error::new(format_args!("give --target from 1 to {MAX_TARGETS} times")));
        }
        let (mut names, given) = (arms::listed(&options.all_arms)?, options.all_arms.len());
        let mut notes = Vec::new();
        let resolve = |target: &Target| target.resolve(&mut names, given, format, &mut notes);
        let mut resolved = options.target.iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
        if let Some(name) = names.all().get(given).filter(|_| given > 0) {
            let name = quoted(name);
            return Err(Error::new(format_args!("the target's arm {name} is not in --all-arms")));
        }
        let arms = Arms::new(names, given > 0);

        let (mut targets, mut models) = (Vec::new(), Vec::new());
        for (target, resolved) in options.target.iter().zip(&mut resolved) {
            let mut reader = TargetReader::default();
            if let Resolved::Shares(shares) = resolved {
                shares.resize((arms.pool() + 1).min(Resolved::MAX_ARMS), 0.0);
                reader.pools_arms = true;
            }
            if let Target::Column(name) = target {
                let column = table.column(name, "--target column:NAME")?;
                table.require(&[column], None);
                reader.column = Some(column);
            }
            let model = match target {
                Target::ModelFile(path) => Some(Greedy::new(&Model::load(path)?, table)?),
                Target::Model(model) => Some(Greedy::new(model, table)?),
                _ => None,
            };
            models.extend(model.map(|model| (targets.len(), model)));
            targets.push(reader);
        }
        let needs_offers = columns.offer.is_some() && resolved.contains(&Resolved::UniformOverLog);
        let evaluators = resolved.into_iter().map(|target| evaluator(target, options));
        let comparison = Comparison::new(evaluators.collect::<Result<Vec<_>, _>>()?);
        let is_plain = columns.offer.is_none()
            && columns.times.is_none()
            && columns.predictions.is_none()
            && models.is_empty()
            && targets.iter().all(|target| target.column.is_none());
        Ok(Self {
            options,
            comparison: comparison.map_err(Error::new)?,
            columns,
            arms,
            split: Split::default(),
            targets,
            models,
            needs_offers,
            is_plain,
            seen: Seen::default(),
            notes,
        })
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, row: &Row) -> Result<(), Error> {
        if !self.is_plain {
            return self.add_with_extras(row);
        }
        let (logged, Numbers { arm, .. }) = self.read(row, true)?;
        let (targets, pool) = (&self.targets, self.arms.pool());
        let added = self.comparison.add_each(
            #[inline(always)]
            move |place| {
                logged.with_arm(if targets[place].pools_arms { arm.min(pool) } else { arm })
            },
        );
        added.map_err(|(place, error)| self.explain(error, place, row))
    }

    /// The parts of a decision that every log has. Unless it `needs_id`, the arm is not read.
    #[inline(always)]
    fn read(
        &mut self,
        row: &Row,
        needs_id: bool,
    ) -> Result<(bandit_eval::Row<'static>, Numbers), Error> {
        let arm = if needs_id { self.arms.id_in(row, self.columns.arm)? } else { 0 };
        let reward = row.number(self.columns.reward)?;
        let propensity = match self.columns.propensity {
            Propensity::Column(column) => row.number(column)?,
            Propensity::Constant(value) => value,
        };
        if needs_id {
            self.split.add(arm, propensity);
        }
        let mut logged = bandit_eval::Row::new(arm, reward, propensity);
        if let Some(column) = self.columns.user
            && let Some(user) = row.key(column)
        {
            (logged, self.seen.users) = (logged.with_user(user), true);
        }
        Ok((logged, Numbers { arm, reward, propensity }))
    }

    #[inline(never)]
    fn add_with_extras(&mut self, row: &Row) -> Result<(), Error> {
        if self.leaves_out(row)? {
            return Ok(());
        }
        // Models go by names, so with them alone every row may bring arms of its own.
        let needs_ids = self.models.len() < self.targets.len() || !self.options.all_arms.is_empty();
        let (mut logged, Numbers { arm, reward, propensity }) = self.read(row, needs_ids)?;
        let Self { columns, seen, .. } = self;
        if let Some(page) = columns.offer.and_then(|offer| row.key(offer.page?)) {
            seen.pages = true;
            if columns.user.and_then(|column| row.key(column)).is_none() {
                logged = logged.with_user(page);
            }
        }
        if let Some([prediction, target]) = columns.predictions {
            logged = logged.with_summed_predictions(row.number(prediction)?, row.number(target)?);
        }
        for target in &mut self.targets {
            if let Some(column) = target.column {
                target.probability = Some(row.number(column)?);
            }
        }
        for (place, model) in &mut self.models {
            let (arm, eligible) =
                (&row.text(columns.arm)?, columns.offer.map(|offer| offer.eligible));
            let opinion = model.judge(row, &Logged { arm, reward, propensity, eligible })?;
            let ([low, high], target) = (self.options.reward_range, &mut self.targets[*place]);
            target.probability = Some(opinion.probability);
            target.expected =
                columns.predictions.is_none().then(|| opinion.expected.clamp(low, high));
        }

        let (pool, mut eligible) = (self.arms.pool(), None);
        if let Some(offer) = columns.offer.filter(|offer| !row.is_missing(offer.offered)) {
            let offered = row.count(offer.offered)?;
            if needs_ids {
                eligible = self.arms.eligible_in(row, offer.eligible)?;
            }
            logged = logged.with_eligible_count(offered as usize);
            if let Some(least) = row.optional_number(offer.least_propensity)? {
                logged = logged.with_least_propensity(least);
                seen.rows_with_least_propensity += 1;
            }
        }
        let targets = &self.targets;
        let added = self.comparison.add_each(
            #[inline(always)]
            |place| {
                let TargetReader { pools_arms, probability, expected, .. } = targets[place];
                let mut logged = if pools_arms { logged.with_arm(arm.min(pool)) } else { logged };
                if let Some(set) = eligible {
                    logged = logged.with_eligible(if pools_arms { &set.pooled } else { &set.all });
                }
                if let Some(expected) = expected {
                    // The logged arm has weight only where it is the model's choice.
                    logged = logged.with_summed_predictions(expected, expected);
                }
                probability.map_or(logged, |value| logged.with_target_probability(value))
            },
        );
        added.map_err(|(place, error)| self.explain(error, place, row))
    }

    fn leaves_out(&mut self, row: &Row) -> Result<bool, Error> {
        let count = match (&self.columns.times, self.columns.offer) {
            (Some((time, kept)), _) if !kept.contains(&row.time(*time)?) => {
                &mut self.seen.out_of_time
            }
            (_, Some(_)) if row.is_missing(self.columns.reward) => &mut self.seen.unknown_rewards,
            (_, Some(offer)) if self.needs_offers && row.is_missing(offer.offered) => {
                &mut self.seen.unknown_offers
            }
            _ => return Ok(false),
        };
        *count += 1;
        Ok(true)
    }

    /// Places a refusal by the target at `place` in the log.
    #[cold]
    fn explain(&self, error: RowError, place: usize, row: &Row) -> Error {
        let Columns { arm, reward, propensity, predictions, offer, .. } = self.columns;
        let probability = self.targets[place].column;
        let (column, hint) = match (error.field, propensity) {
            (Field::Reward, _) => (Some(reward), ": give the range with --reward-range LOW,HIGH"),
            (Field::Propensity, Propensity::Column(column)) => (Some(column), ""),
            (Field::Target, _) if probability.is_some() => (probability, ""),
            (Field::Target, _) => (None, ": list them with --all-arms"),
            (Field::Prediction, _) => (predictions.map(|[logged, _]| logged), ""),
            (Field::TargetPrediction, _) => (predictions.map(|[_, target]| target), ""),
            (Field::Eligible, _) => (offer.map(|offer| offer.eligible), ""),
            (Field::LeastPropensity, _) => (offer.map(|offer| offer.least_propensity), ""),
            (Field::Arm, _) => (Some(arm), ""),
            _ => (None, ""),
        };
        let cause = format_args!("{}{hint}", error.cause);
        column.map_or_else(|| row.error(cause), |column| row.error_in(column, cause))
    }

    pub(crate) fn finish(mut self, table: &mut Table) -> Result<Evaluation, Error> {
        for (_, model) in &self.models {
            model.check_is_new(table)?;
        }
        let left_out = self.seen.left_out();
        let reports = self.comparison.reports();
        let reports =
            reports.map_err(|_| table.error(format_args!("no row is left: {left_out}")))?;
        if !left_out.is_empty() {
            table.note(left_out);
        }
        self.notes.extend(table.take_notes());
        let has_shares = matches!(&self.targets[..], [only] if only.pools_arms);
        self.notes.extend(self.arms.mismatches(&self.split, has_shares));

        let Options { target, reward_range, confidence, all_arms, .. } = self.options;
        let rows = reports[0].rows;
        let arms = match self.arms.count() {
            _ if self.needs_offers => "each row's eligible arms".into(),
            1 => "one arm".into(),
            count if all_arms.is_empty() => {
                let shown = (0..count).filter(|&arm| self.split.shows(arm)).count();
                format!("the {shown} arms in the log")
            }
            count => format!("{count} arms"),
        };
        let short_total =
            self.split.short_total(rows).filter(|_| all_arms.is_empty() && !self.needs_offers);
        let value = |(report, target): (&Report, &Target)| {
            let mut value = TargetValue::new(report, target.describe(&arms), *reward_range);
            value.worst_case.take_if(|_| !self.may_hide_choices(rows));
            if let (Target::Uniform, Some(total)) = (target, short_total) {
                value.reliable = false;
                value.doubts.push(format!(
                    "the arms' propensities add up to {}, so there is an arm that the log never \
                     names: list every arm with --all-arms",
                    total as f32
                ));
            }
            value
        };
        let mut targets: Vec<_> = reports.iter().zip(target).map(value).collect();
        for (place, model) in &self.models {
            targets[*place].rows_left_to_log = model.rows_left_to_log;
        }
        let user = self.columns.user.filter(|_| self.seen.users);
        Ok(Evaluation {
            first: targets[0].clone(),
            targets,
            rows,
            user: user.map(|column| table.names()[column.0].clone()),
            confidence: *confidence,
            logged_reward: reports[0].logged_reward,
            assumptions: self.assumptions(rows),
            notes: self.notes,
        })
    }

    /// Whether nothing bounds the weight of a choice that the log does not show.
    fn may_hide_choices(&self, rows: u64) -> bool {
        !(matches!(self.columns.propensity, Propensity::Constant(_))
            || self.options.largest_weight.is_some()
            || self.seen.rows_with_least_propensity == rows
            || self.split.is_fixed())
    }

    fn assumptions(&self, rows: u64) -> Vec<String> {
        let assumptions = [
            (
                matches!(self.columns.propensity, Propensity::Constant(_)),
                "This assumes that every arm had the given propensity in every row.",
            ),
            (
                self.may_hide_choices(rows),
                "The log does not say how likely the other arms were. All but the worst case assume \
                 that no choice of a target was far less likely than any that the log shows or implies.",
            ),
            (
                self.seen.pages,
                "The slots of a page count as one unit. The estimates are for changing one slot, \
                 given the logged slots before it, and not for changing whole pages.",
            ),
        ];
        assumptions.iter().filter(|(holds, _)| *holds).map(|&(_, text)| text.into()).collect()
    }
}

impl Seen {
    fn left_out(&self) -> String {
        let reasons = [
            (self.out_of_time, "outside the range of time"),
            (self.unknown_rewards, "whose reward is unknown"),
            (self.unknown_offers, "that do not list their eligible arms (--all-arms keeps them)"),
        ];
        let reasons = reasons.iter().filter(|(rows, _)| *rows > 0);
        let parts = reasons.map(|(rows, reason)| format!("left out {rows} rows {reason}"));
        parts.collect::<Vec<_>>().join("; ")
    }
}

pub(crate) fn evaluator(target: Resolved, options: &Options) -> Result<Evaluator, Error> {
    let blame = |flag| move |cause| Error::new(format_args!("{flag}: {cause}"));
    let [low, high] = options.reward_range;
    let evaluator = Evaluator::new(target).map_err(blame("--target"))?;
    let evaluator = evaluator.with_reward_range(low, high).map_err(blame("--reward-range"))?;
    let evaluator = evaluator.with_confidence(options.confidence).map_err(blame("--confidence"))?;
    let largest_weight = options.largest_weight.unwrap_or(1.0);
    evaluator.with_largest_weight(largest_weight).map_err(blame("--largest-weight"))
}
