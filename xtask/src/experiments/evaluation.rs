//! Judging a policy from logs: whether the intervals hold, and what they cost in width.

mod live_logs;
mod logs;

use anyhow::Result;
use bandit_eval::Estimate;
use bandit_report::Table;
use bandit_sim::Simulation;

use super::Experiment;
use crate::check::Check;
use crate::report::Report;
use logs::{BENIGN, HARD, Judged, Kind, UNDECLARED};

const LOGS: u64 = 1000;
const LEAST_COVERAGE: f64 = 93.0;
const ESTIMATES: [&str; 3] = ["IPS", "SNIPS", "doubly robust"];

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_963_984_540_054;

pub(super) fn experiments() -> Vec<Experiment> {
    vec![
        Experiment::further("coverage", "Intervals for a policy's value, from logs", coverage),
        Experiment::further(
            "live-logs",
            "Intervals from the logs of live experiments",
            live_logs::coverage,
        ),
    ]
}

fn coverage(report: &mut Report) -> Result<()> {
    let (benign, hard) = (simulate(&BENIGN)?, simulate(&HARD)?);
    report.text(
        "Each row sums up 1,000 simulated logs whose true answer is known. It gives the percentage \
         of 95% intervals that cover the truth, and in brackets the same for the normal interval \
         of 1.96 standard errors. Every log counts, also those that say that they cannot answer. \
         A true coverage of 95% falls below 93% in one study of about 400.",
    );
    let mut table = Table::new(["log"].into_iter().chain(ESTIMATES).chain(["cannot answer"]));
    for (kind, logs) in benign.iter().chain(&hard) {
        let both = [0, 1, 2].map(|which| {
            let [ours, normal] =
                [Estimate::covers, normal_covers].map(|by| covered(logs, which, by));
            format!("{ours:.1} ({normal:.1})")
        });
        let doubted = format!("{:.1}", percentage(logs, |log| !log.report.is_reliable()));
        table.push([kind.name.to_owned()].into_iter().chain(both).chain([doubted]));

        let least = [0, 1, 2].map(|which| covered(logs, which, Estimate::covers));
        let name = format!("{}: least coverage, %", kind.name);
        report.check(Check::at_least(
            name,
            least.into_iter().fold(100.0, f64::min),
            LEAST_COVERAGE,
        ));
    }
    report.table(table);
    for (which, estimate) in ESTIMATES.iter().enumerate() {
        let normal = hard.iter().map(|(_, logs)| covered(logs, which, normal_covers));
        let name = format!("{estimate}: the normal interval fails, with least coverage, %");
        report.check(Check::at_most(name, normal.fold(100.0, f64::min), 85.0));
    }

    for (kind, logs) in simulate(&UNDECLARED)? {
        let worst_case = percentage(&logs, |log| {
            log.report.worst_case.is_none_or(|each| each.covers(log.truth))
        });
        report.text(format!(
            "A weight far above any that a log shows or implies can hide in the noise of the mean \
             weight. With the {}, the SNIPS interval covers the truth in only {:.1}% of the logs. \
             The worst-case interval, which the command prints for any log that could hide such a \
             weight, covers it in {worst_case:.1}%.",
            kind.name,
            covered(&logs, 1, Estimate::covers)
        ));
        let name = format!("{}: coverage of the worst case, %", kind.name);
        report.check(Check::at_least(name, worst_case, LEAST_COVERAGE));
    }

    report.text(
        "On benign logs the safety costs little. This is the interval's width over the normal \
         interval's: the median, and in brackets the 99th percentile.",
    );
    let mut table = Table::new(["log"].into_iter().chain(ESTIMATES));
    for (kind, logs) in &benign {
        let widths = [0, 1, 2].map(|which| relative_widths(logs, which));
        let cells = widths.map(|[median, top]| format!("{median:.2} ({top:.2})"));
        table.push([kind.name.to_owned()].into_iter().chain(cells));
        let widest = widths.iter().map(|[_, top]| *top).fold(0.0, f64::max);
        report.check(Check::at_most(format!("{}: relative width", kind.name), widest, 2.0));
    }
    report.table(table);

    let mut table = Table::new(["log", "how it is made"]);
    for kind in BENIGN.iter().chain(&HARD).chain(&UNDECLARED) {
        table.push([kind.name, kind.description]);
    }
    report.table(table);
    Ok(())
}

fn simulate(kinds: &[Kind]) -> Result<Vec<(&Kind, Vec<Judged>)>> {
    let simulation = Simulation::new(1, LOGS, 1)?;
    let logs = |kind: &Kind| simulation.each_run(|streams| (kind.judge)(&mut streams.environment));
    kinds.iter().map(|kind| Ok((kind, logs(kind)?))).collect()
}

fn estimate(log: &Judged, which: usize) -> Option<Estimate> {
    [Some(log.report.ips), log.report.snips, Some(log.report.doubly_robust)][which]
}

fn normal_covers(estimate: &Estimate, truth: f64) -> bool {
    (estimate.value - truth).abs() <= Z * estimate.stderr
}

/// A log that has no estimate claims nothing, so it counts as covering for both intervals.
fn covered(logs: &[Judged], which: usize, covers: fn(&Estimate, f64) -> bool) -> f64 {
    percentage(logs, |log| estimate(log, which).is_none_or(|found| covers(&found, log.truth)))
}

fn percentage(logs: &[Judged], holds: impl Fn(&Judged) -> bool) -> f64 {
    100.0 * logs.iter().filter(|log| holds(log)).count() as f64 / logs.len() as f64
}

/// The median and the 99th percentile.
fn relative_widths(logs: &[Judged], which: usize) -> [f64; 2] {
    let relative = |found: Estimate| (found.high - found.low) / (2.0 * Z * found.stderr);
    let width = |log| estimate(log, which).map_or(f64::INFINITY, relative);
    let mut widths: Vec<f64> = logs.iter().map(width).collect();
    widths.sort_by(f64::total_cmp);
    [50, 99].map(|percentile| widths[widths.len() * percentile / 100])
}
