//! What a delay or batches cost.

use anyhow::Result;
use bandit_contextual::{LinThompson, LinUcb};
use bandit_report::{Table, estimate, number};
use bandit_sim::context::Linear;
use bandit_sim::{Simulation, Summary};
use bandit_stochastic::{Imed, Thompson};

use super::{Instance, geometric_mean, instances, mean_regret, push_regrets};
use crate::check::{Check, STANDARD_ERRORS};
use crate::experiments::mean_gap;
use crate::report::Report;

/// The most that waiting adds for Thompson and for IMED, as multiples of the regret of the rounds
/// before the first reward.
const MOST_OPENINGS: [f64; 2] = [1.0, 2.0];

pub(super) fn run(report: &mut Report) -> Result<()> {
    report.text(
        "Rewards come at once, or with a delay or in batches of a hundredth of the horizon T. Until \
         the first of them comes, a policy can only split its choices evenly. The last column is \
         the regret of that opening. Where it is small beside the regret with no wait, waiting \
         costs little. Where it is large, it is most of the regret. IMED is told its pending pulls. \
         The checks allow Thompson one such opening and IMED two. Those limits describe these \
         instances, and are no theorem.",
    );
    let header = ["no wait", "batches", "delay", "an even split for T/100"];
    let mut tables =
        ["Thompson", "IMED"].map(|name| (name, Table::new([name].iter().chain(&header))));
    for Instance { name, arms, plan } in instances(report)? {
        let (count, wait) = (arms.means().len(), plan.horizon() / 100);
        let opening = wait as f64 * mean_gap(arms.means());
        let plans = [plan.clone(), plan.clone().with_batch(wait)?, plan.with_delay(wait)?];
        let (thompson, imed) = (Thompson::new(count)?, Imed::new(count)?);
        let results = [
            plans.iter().map(|plan| plan.run(&thompson, &arms)).collect::<Result<Vec<_>, _>>()?,
            plans.iter().map(|plan| plan.run(&imed, &arms)).collect::<Result<Vec<_>, _>>()?,
        ];
        for (((policy, table), summaries), openings) in
            tables.iter_mut().zip(results).zip(MOST_OPENINGS)
        {
            let regrets = summaries.iter().map(|summary| estimate(summary.regret.last()));
            table.push([name.clone()].into_iter().chain(regrets).chain([number(opening)]));
            let least_cost = |late: &Summary| {
                late.difference(&summaries[0]).map(|d| d.mean - STANDARD_ERRORS * d.stderr)
            };
            let cost = least_cost(&summaries[1])?.max(least_cost(&summaries[2])?);
            let claim = format!("{policy}, {name}: what waiting adds, less 4 standard errors");
            report.check(Check::at_most(claim, cost, openings * opening));
        }
    }
    tables.into_iter().for_each(|(_, table)| report.table(table));
    Ok(())
}

pub(super) fn contexts(report: &mut Report) -> Result<()> {
    let plan = Simulation::new(10_000, report.pick(12, 6), 1)?.with_checkpoints(1)?;
    report.text(format!(
        "Each arm has its own linear model. The table gives the pseudo-regret after 10,000 rounds, \
         over {} runs with default settings.",
        plan.runs()
    ));
    let mut table = Table::new(["instance", "LinUCB", "linear Thompson", "Thompson, no context"]);
    let mut ratios = Vec::new();
    for (arms, features) in [(5, 6), (20, 3)] {
        let environment = Linear::per_arm(arms, features)?;
        for batch in [1, 100, 1000] {
            let plan = plan.clone().with_batch(batch)?;
            let results = [
                plan.run_contextual(&LinUcb::new(arms, features)?, &environment)?,
                plan.run_contextual(&LinThompson::new(arms, features)?, &environment)?,
                plan.run(&Thompson::new(arms)?, &environment)?,
            ];
            let name = format!("{arms} arms, {features} features, batches of {batch}");
            push_regrets(&mut table, &name, &results);
            let [ucb, thompson, without] = results.each_ref().map(mean_regret);
            ratios.push(ucb / thompson);
            let claim = format!("{name}: the worse model's share of the regret without context");
            report.check(Check::at_most(claim, ucb.max(thompson) / without, 0.5));
        }
    }
    let claim = "LinUCB's regret ÷ linear Thompson's, as a geometric mean";
    report.check(Check::at_most(claim, geometric_mean(&ratios), 1.0));
    report.table(table);
    Ok(())
}
