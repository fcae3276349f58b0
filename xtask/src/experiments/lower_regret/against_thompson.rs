//! Finite-horizon's and pooled Thompson's regret as a share of Thompson's, over many instances.

use std::path::PathBuf;

use anyhow::Result;
use bandit_report::{Figure, Table, estimate, number};
use bandit_sim::{Bernoulli, Simulation, Statistics};
use bandit_stochastic::{FiniteHorizon, PooledThompson, Thompson};

use crate::check::{Check, STANDARD_ERRORS};
use crate::report::Report;
use crate::suite::{self, Instance};

/// The most that the geometric mean of the ratios may be.
const REQUIRED: f64 = 0.65;

/// Finite-horizon's regret varies more and its steps cost less, so it gets this many times the runs.
const MORE_RUNS: u64 = 10;

struct Row {
    instance: Instance,
    ours: Statistics,
    thompson: Statistics,
}

impl Row {
    /// Gives Thompson about this many `steps` in all, and at least `least_runs`.
    fn measure(instance: Instance, steps: u64, least_runs: u64) -> Result<Self> {
        let (arms, horizon) = (Bernoulli::new(&instance.means)?, instance.horizon);
        let count = instance.means.len();
        // Regret is a sum over arms, so the more there are, the less it varies between runs.
        let runs = (steps / horizon).clamp((20 / count.isqrt() as u64).max(least_runs), 2_000);
        let plan = |runs| Simulation::new(horizon, runs, 1)?.with_checkpoints(1);
        let ours = plan(MORE_RUNS * runs)?.run(&FiniteHorizon::new(count, horizon)?, &arms)?;
        let thompson = plan(runs)?.run(&Thompson::new(count)?, &arms)?;
        Ok(Self { instance, ours: ours.regret.last(), thompson: thompson.regret.last() })
    }

    fn name(&self) -> String {
        let Instance { name, means, horizon } = &self.instance;
        format!("{name} (K = {}, T = {horizon})", means.len())
    }

    fn ratio(&self) -> f64 {
        self.ours.mean / self.thompson.mean
    }

    fn stderr(&self) -> f64 {
        let relative = |regret: Statistics| regret.stderr / regret.mean;
        self.ratio() * relative(self.ours).hypot(relative(self.thompson))
    }
}

pub(super) fn reported(report: &mut Report) -> Result<()> {
    let data = std::env::var_os("BANDIT_DATA").map(PathBuf::from);
    report.text(
        "No constant was fitted to this half of the suite of Bernoulli instances. K is the number \
         of arms and T the horizon. The ratio is finite-horizon's mean pseudo-regret over \
         Thompson's. Percentiles need 100 runs, and are left out where there are fewer.",
    );
    if data.is_none() {
        report.text("Caption contests 509 and 559 are left out, since BANDIT_DATA is not set.");
    }
    let rows = measure(report, suite::reported(data.as_deref())?, 10_000_000, 100)?;
    tabulate(report, &rows);

    let mut tails = Table::new(["99th percentile on", "finite-horizon", "Thompson"]);
    let p99 = |regret: Statistics| {
        if regret.runs < 100 { String::new() } else { number(regret.p99.round()) }
    };
    for row in &rows {
        tails.push([row.name(), p99(row.ours), p99(row.thompson)]);
    }
    report.table(tails);
    judge(report, &rows, report.pick(0.0, STANDARD_ERRORS));
    draw(report, &rows);
    pooled(report, rows)
}

/// Pooled Thompson on the same instances, against the same runs of Thompson.
fn pooled(report: &mut Report, rows: Vec<Row>) -> Result<()> {
    let measure = |row: Row| -> Result<Row> {
        let Instance { means, horizon, .. } = &row.instance;
        let runs = row.thompson.runs.min((4_000_000 / horizon).max(100));
        let plan = Simulation::new(*horizon, runs, 1)?.with_checkpoints(1)?;
        let outcome = plan.run(&PooledThompson::new(means.len())?, &Bernoulli::new(means)?)?;
        Ok(Row { ours: outcome.regret.last(), ..row })
    };
    let rows = rows.into_iter().map(measure).collect::<Result<Vec<_>>>()?;
    report.text(
        "Pooled Thompson is not told the horizon. Each percentile is followed by Thompson's. Its \
         form was chosen with this half in view.",
    );
    let mut table =
        Table::new(["instance", "pooled Thompson", "ratio", "95th percentile", "99th percentile"]);
    for row in &rows {
        let pair = |percentile: fn(Statistics) -> f64| match row.ours.runs {
            ..100 => String::new(),
            _ => format!("{:.0} against {:.0}", percentile(row.ours), percentile(row.thompson)),
        };
        let ratio = format!("{:.2} ± {:.2}", row.ratio(), row.stderr());
        table.push([row.name(), estimate(row.ours), ratio, pair(|s| s.p95), pair(|s| s.p99)]);
    }
    report.table(table);

    // A quick run has too few runs to judge a tail, and leaves out the longest horizons.
    let mean = geometric_mean(&rows, Row::ratio);
    if report.pick(false, true) {
        report.check(Check::at_most("pooled: the geometric mean of the ratios", mean, 1.0));
        return Ok(());
    }
    let highest = rows.iter().map(Row::ratio).fold(0.0, f64::max);
    let tail = geometric_mean(&rows, |row| row.ours.p95 / row.thompson.p95);
    report.check(Check::at_most("pooled: the geometric mean of the ratios", mean, REQUIRED));
    report.check(Check::at_most("pooled: the highest ratio", highest, 1.05));
    report.check(Check::at_most(
        "pooled: the geometric mean of the 95th percentiles' ratios",
        tail,
        1.0,
    ));
    Ok(())
}

fn geometric_mean(rows: &[Row], value: impl Fn(&Row) -> f64) -> f64 {
    (rows.iter().map(|row| value(row).ln()).sum::<f64>() / rows.len() as f64).exp()
}

pub(super) fn tuning(report: &mut Report) -> Result<()> {
    report.text("The constants were fitted to this half of the suite, so it is not a fair test.");
    let rows = measure(report, suite::tuning(), 1_500_000, 3)?;
    tabulate(report, &rows);
    judge(report, &rows, STANDARD_ERRORS);
    Ok(())
}

pub(super) fn random(report: &mut Report) -> Result<()> {
    report.text(
        "Instances drawn at random, from outside the suite. The number of arms, the horizon and \
         the gaps are spread evenly on a log scale, and the means are low, middling or high. No \
         constant was fitted to them, though the third was in view when the index's floor was \
         chosen. Where the horizon is too short to learn anything, every policy has a ratio near \
         1.",
    );
    let rows = measure(report, suite::random(report.pick(30, 10), 1), 1_500_000, 3)?;
    tabulate(report, &rows);
    judge(report, &rows, STANDARD_ERRORS);
    draw(report, &rows);
    Ok(())
}

fn measure(
    report: &mut Report,
    mut instances: Vec<Instance>,
    steps: u64,
    least_runs: u64,
) -> Result<Vec<Row>> {
    if report.pick(false, true) {
        report.text("This quick run leaves out horizons above 100,000.");
        instances.retain(|instance| instance.horizon <= 100_000);
    }
    let (steps, least_runs) = report.pick((steps, least_runs), (steps / 20, 3));
    instances.into_iter().map(|instance| Row::measure(instance, steps, least_runs)).collect()
}

fn tabulate(report: &mut Report, rows: &[Row]) {
    let mut table = Table::new(["instance", "finite-horizon", "Thompson", "ratio"]);
    for row in rows {
        let ratio = format!("{:.2} ± {:.2}", row.ratio(), row.stderr());
        table.push([row.name(), estimate(row.ours), estimate(row.thompson), ratio]);
    }
    report.table(table);
}

/// Where runs are few, a single ratio is given an `allowance` of standard errors.
fn judge(report: &mut Report, rows: &[Row], allowance: f64) {
    let mean = geometric_mean(rows, Row::ratio);
    report.check(Check::at_most("the geometric mean of the ratios", mean, REQUIRED));
    let highest = rows.iter().map(|row| row.ratio() - allowance * row.stderr()).fold(0.0, f64::max);
    let name = match allowance {
        0.0 => "the highest ratio".to_string(),
        _ => format!("the highest ratio, less {allowance} standard errors"),
    };
    report.check(Check::at_most(name, highest, 1.0));
}

fn draw(report: &mut Report, rows: &[Row]) {
    let points = rows.iter().map(|row| (row.instance.means.len() as f64, row.ratio()));
    let figure = Figure::new("Regret as a share of Thompson's", "arms", "ratio")
        .log_x()
        .dots("finite-horizon", points)
        .bound("Thompson", [(2.0, 1.0), (1_000.0, 1.0)]);
    report.figure(figure);
}
