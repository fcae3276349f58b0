//! Coverage on the logs of real live experiments, with and without the columns on eligibility.

use std::time::Duration;

use anyhow::Result;
use bandit_core::{Error, Generator, Totals};
use bandit_eval::{Evaluator, Report as Estimates, Row, Target};
use bandit_live::{Experiment, LiveError, Record, Request, Settings};
use bandit_report::Table;
use bandit_sim::Simulation;
use bandit_stochastic::Thompson;
use rand::RngExt;

use super::LEAST_COVERAGE;
use crate::check::Check;
use crate::report::Report;

const NAMES: [&str; 6] = ["0", "1", "2", "3", "4", "5"];

/// Closed decisions, each with the click rates that the arms had for its visitor.
type Log = Vec<(Record, &'static [f64])>;

struct Scenario {
    name: &'static str,
    description: &'static str,
    logs: u64,
    /// Always this arm, or else uniform choice.
    target: Option<usize>,
    run: fn(&mut Generator) -> Result<Log, LiveError>,
}

const SCENARIOS: [Scenario; 4] = [
    Scenario {
        name: "an ineligible arm",
        description: "Three equal arms, a floor of 0.1 and 100,000 visits, which convert at 2%. But \
                      1% convert at 40%, and arm 0, the target, is not eligible for those.",
        logs: 200,
        target: Some(0),
        run: ineligible_arm,
    },
    Scenario {
        name: "a dropped arm",
        description: "Two segments each have a warm-started Thompson with no floor, over 20,000 \
                      visits. The rich one, of 2%, has all but dropped arm 0, the target.",
        logs: 300,
        target: Some(0),
        run: dropped_arm,
    },
    Scenario {
        name: "users and changing arms",
        description: "Users keep their arms, and the 100 frequent ones convert more. After half of \
                      10,000 visits one arm replaces another. The target is uniform.",
        logs: 300,
        target: None,
        run: users_and_changing_arms,
    },
    Scenario {
        name: "pages",
        description: "2,000 pages show three of six arms, with a floor of 0.02. A fifth of the \
                      visitors click far more. The target is the best arm.",
        logs: 300,
        target: Some(5),
        run: pages,
    },
];

pub(super) fn coverage(report: &mut Report) -> Result<()> {
    report.text(
        "These logs come from bandit-live under Thompson sampling. The table gives the percentage \
         that are marked reliable, and among those the least coverage of the three estimates and \
         the gain over the logging policy. In brackets is the same without the log's columns on \
         eligibility and least propensity. A true coverage of 97% falls below 93% in fewer than \
         one study of 500.",
    );
    let mut table = Table::new(["log", "logs", "reliable", "coverage", "how it is made"]);
    let mut worst_without = 100.0_f64;
    for scenario in &SCENARIOS {
        let outcomes = Simulation::new(1, scenario.logs, 1)?.each_run(|streams| {
            let log = (scenario.run)(&mut streams.environment);
            let log = log.map_err(|cause| Error::invalid("experiment", cause))?;
            let [with, without] = [true, false].map(|is_whole| judge(scenario, &log, is_whole));
            let truth = truth(scenario, &log);
            Ok([covers(&with?, truth), covers(&without?, truth)])
        })?;
        let [(reliable, covered), (reliable_without, covered_without)] = [0, 1].map(|which| {
            let reliable: Vec<_> = outcomes.iter().filter_map(|both| both[which]).collect();
            let covered = |estimate: usize| reliable.iter().filter(|each| each[estimate]).count();
            let least = (0..4).map(covered).min().unwrap_or(0);
            let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
            (percent(reliable.len(), outcomes.len()), percent(least, reliable.len()))
        });
        table.push([
            scenario.name.into(),
            scenario.logs.to_string(),
            format!("{reliable:.1} ({reliable_without:.1})"),
            format!("{covered:.1} ({covered_without:.1})").replace("NaN", "none"),
            scenario.description.into(),
        ]);
        let name = scenario.name;
        report.check(Check::at_least(format!("{name}: coverage, %"), covered, LEAST_COVERAGE));
        report.check(Check::at_least(format!("{name}: reliable, %"), reliable, 90.0));
        worst_without = worst_without.min(covered_without);
    }
    report.table(table);
    report.check(Check::at_most(
        "without those columns it fails, with coverage, %",
        worst_without,
        85.0,
    ));
    Ok(())
}

fn place(name: &str) -> usize {
    usize::from(name.as_bytes()[0] - b'0')
}

fn eligible(record: &Record) -> Vec<usize> {
    record.eligible().expect("the arms are few").into_iter().map(place).collect()
}

/// The target's mean reward on these visits, and the logging policy's.
fn truth(scenario: &Scenario, log: &Log) -> [f64; 2] {
    let mut sums = [0.0; 2];
    for (record, rates) in log {
        let (eligible, logged) = (eligible(record), rates[place(&record.arm)]);
        sums[0] += match scenario.target {
            Some(arm) if eligible.contains(&arm) => rates[arm],
            Some(_) => logged,
            None => eligible.iter().map(|&arm| rates[arm]).sum::<f64>() / eligible.len() as f64,
        };
        sums[1] += logged;
    }
    sums.map(|sum| sum / log.len() as f64)
}

fn judge(scenario: &Scenario, log: &Log, is_whole: bool) -> Result<Estimates, Error> {
    let mut evaluator =
        Evaluator::new(scenario.target.map_or(Target::UniformOverLog, Target::Arm))?;
    for (record, _) in log {
        let known = "Thompson's probabilities are exact";
        let mut row = Row::new(place(&record.arm), record.reward, record.propensity.expect(known));
        row = record.page.iter().fold(row, Row::with_user);
        row = record.user.iter().fold(row, Row::with_user);
        if is_whole {
            let least = record.least_propensity.expect(known);
            evaluator.add(row.with_eligible(&eligible(record)).with_least_propensity(least))?;
        } else {
            evaluator.add(row)?;
        }
    }
    evaluator.report()
}

/// Whether each interval covers, if the log is marked reliable.
fn covers(report: &Estimates, [value, logged]: [f64; 2]) -> Option<[bool; 4]> {
    let snips = report.snips.filter(|_| report.is_reliable())?;
    let [ips, snips, doubly_robust] =
        [report.ips, snips, report.doubly_robust].map(|e| e.covers(value));
    Some([ips, snips, doubly_robust, report.over_logging.covers(value - logged)])
}

/// An experiment with one visit a second, which learns every 500 visits.
struct Site {
    experiment: Experiment<Thompson>,
    visits: u64,
    rates: Vec<&'static [f64]>,
    closed: Vec<Record>,
}

impl Site {
    fn new(arms: usize, floor: f64, rng: &mut Generator) -> Result<Self, LiveError> {
        let settings = Settings::new(Duration::from_secs(100), rng.random());
        let mut experiment = Experiment::new(Thompson::new(arms)?, &NAMES[..arms], settings)?;
        experiment.set_floor(floor)?;
        Ok(Self { experiment, visits: 0, rates: Vec::new(), closed: Vec::new() })
    }

    fn visit(
        &mut self,
        request: &Request<'_, ()>,
        slots: usize,
        rates: &'static [f64],
        rng: &mut Generator,
    ) -> Result<(), LiveError> {
        let now = Duration::from_secs(self.visits);
        let decisions = match slots {
            1 => vec![self.experiment.decide_for(request, now)?],
            _ => self.experiment.decide_page(request, slots, now)?,
        };
        for decision in decisions {
            self.rates.push(rates);
            if rng.random_bool(rates[place(&decision.arm)]) {
                self.experiment.reward(decision.id, 1.0, now)?;
            }
        }
        self.visits += 1;
        if self.visits.is_multiple_of(500) {
            self.closed.extend(self.experiment.expire(now));
        }
        Ok(())
    }

    /// Decisions close in the order in which they were made.
    fn log(mut self) -> Log {
        self.closed.extend(self.experiment.expire(Duration::from_secs(self.visits + 100)));
        self.closed.into_iter().zip(self.rates).collect()
    }
}

fn ineligible_arm(rng: &mut Generator) -> Result<Log, LiveError> {
    let mut site = Site::new(3, 0.1, rng)?;
    for _ in 0..100_000 {
        match rng.random_bool(0.01) {
            true => site.visit(&Request::new().with_eligible(&NAMES[1..3]), 1, &[0.4; 3], rng)?,
            false => site.visit(&Request::new(), 1, &[0.02; 3], rng)?,
        }
    }
    Ok(site.log())
}

fn dropped_arm(rng: &mut Generator) -> Result<Log, LiveError> {
    let mut log = Log::new();
    for (visits, rates) in [(19_600, &[0.03; 4]), (400, &[0.4, 0.5, 0.5, 0.5])] {
        let mut site = Site::new(4, 0.0, rng)?;
        for (name, rate) in NAMES.iter().zip(rates) {
            let totals = Totals::from_successes((1000.0 * rate) as u64, 1000)?;
            site.experiment.update_totals(name, totals)?;
        }
        (0..visits).try_for_each(|_| site.visit(&Request::new(), 1, rates, rng))?;
        log.extend(site.log());
    }
    Ok(log)
}

fn users_and_changing_arms(rng: &mut Generator) -> Result<Log, LiveError> {
    let mut site = Site::new(3, 0.1, rng)?;
    for visit in 0..10_000 {
        if visit == 5000 {
            site.experiment.add_arm(NAMES[3])?;
            site.experiment.remove_arm(NAMES[0])?;
        }
        let (user, rates) = match rng.random_bool(0.2) {
            true => (rng.random_range(0..100), &[0.1, 0.3, 0.2, 0.25]),
            false => (rng.random_range(100..100_000), &[0.04, 0.02, 0.03, 0.06]),
        };
        site.visit(&Request::new().with_user(&user.to_string()), 1, rates, rng)?;
    }
    Ok(site.log())
}

fn pages(rng: &mut Generator) -> Result<Log, LiveError> {
    let mut site = Site::new(6, 0.02, rng)?;
    for _ in 0..2000 {
        let rates = match rng.random_bool(0.2) {
            true => &[0.4, 0.4, 0.5, 0.5, 0.6, 0.7],
            false => &[0.01, 0.02, 0.02, 0.03, 0.03, 0.05],
        };
        site.visit(&Request::new(), 3, rates, rng)?;
    }
    Ok(site.log())
}
