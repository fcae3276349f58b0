//! The HTML page of an experiment.

use bandit_report::{Figure, Page, Table, number};
use bandit_sim::{Curve, Statistics, Summary};

use super::Results;
use super::results::Case;
use super::text::{caption, differences, table};
use crate::config::{Swept, label, with_values};

/// Past these a page is too crowded to read, and the CSV files hold the rest.
const MOST_SCENARIOS: usize = 30;
const MOST_FIGURES: usize = 12;
const MOST_LINES: usize = 14;

impl Results {
    /// Tables and figures, as one self-contained page.
    pub fn page(&self) -> Page {
        let mut page = Page::new(&self.description.title);
        let seed = self.seed;
        page.text(format_args!("Seed {seed}. A band reaches two standard errors to either side."));

        let across_scenarios = sweeps(self, |case| {
            let (axis, others) = last_number(&case.scenario.swept)?;
            Some((axis, label(others), case.policy.name()))
        });
        let across_parameters = sweeps(self, |case| {
            let (axis, others) = last_number(&case.policy.swept)?;
            Some((axis, case.scenario.name(), with_values(&case.policy.family, others)))
        });
        for (figure, place) in across_scenarios.chain(across_parameters).zip(0..) {
            if place == 0 {
                page.section("sweeps", "Sweeps");
            }
            page.figure(figure);
        }

        let scenarios = self.scenarios();
        for cases in scenarios.iter().take(MOST_SCENARIOS) {
            let name = cases[0].scenario.name();
            page.section("scenario", if name.is_empty() { "Results" } else { &name });
            page.text(caption(cases)).table(table(cases));
            if let Some((caption, table)) = differences(cases) {
                page.text(caption).table(table);
            }
            for figure in curves(cases) {
                page.figure(figure);
            }
            page.table(most_pulled(cases));
        }
        if scenarios.len() > MOST_SCENARIOS {
            page.text(format_args!(
                "These are {MOST_SCENARIOS} of {} scenarios. All are in summary.csv.",
                scenarios.len()
            ));
        }
        page
    }
}

/// Regret over time and, where the environment knows its best arm, the share of optimal choices.
fn curves(cases: &[Case<'_>]) -> impl Iterator<Item = Figure> {
    let (mut shown, mut which) = (cases.to_vec(), String::new());
    if cases.len() > MOST_LINES {
        shown.sort_by(|a, b| a.result.regret.mean.total_cmp(&b.result.regret.mean));
        shown.truncate(MOST_LINES);
        which = format!(", for the best {MOST_LINES} policies");
    }
    let figure = |title: &str, measure: &str, curve: fn(&Summary) -> Option<&Curve>| {
        shown
            .iter()
            .try_fold(Figure::new(format!("{title}{which}"), "round", measure), |figure, case| {
                Some(figure.curve(&case.result.name, curve(&case.result.summary)?))
            })
    };
    let regret =
        figure("Regret over time", &cases[0].result.notion, |summary| Some(&summary.regret));
    let optimal = figure("Choices of a best arm", "share of choices", |summary| {
        summary.optimal_share.as_ref()
    });
    regret.into_iter().chain(optimal.map(Figure::percent_y))
}

fn most_pulled(cases: &[Case<'_>]) -> Table {
    let mut table = Table::new(["policy", "most pulled arm", "its share of pulls"]);
    for case in cases {
        let pulls = case.result.pulls.iter().enumerate();
        let Some((arm, pulls)) = pulls.max_by(|a, b| a.1.total_cmp(b.1)) else { continue };
        let share = number(pulls / case.scenario.simulation.horizon() as f64);
        table.push([case.policy.name(), case.arm_name(arm), share]);
    }
    table
}

/// A swept key, and a case's value of it.
type Axis<'a> = (&'a str, f64);

/// The last swept key if it is a number, and the keys before it.
fn last_number(swept: &Swept) -> Option<(Axis<'_>, &[(String, serde_json::Value)])> {
    let ((key, value), others) = swept.split_last()?;
    Some(((key, value.as_f64()?), others))
}

/// Figures of final regret against a swept key. For each case, `sort` gives its point on the axis,
/// the name of its figure and the name of its line.
fn sweeps<'a>(
    results: &'a Results,
    sort: impl Fn(Case<'a>) -> Option<(Axis<'a>, String, String)>,
) -> impl Iterator<Item = Figure> {
    type Lines = Vec<(String, Vec<(f64, Statistics)>)>;
    let mut figures: Vec<(_, Lines)> = Vec::new();
    for case in results.cases() {
        let Some(((key, x), setting, line)) = sort(case) else { continue };
        let lines = group(&mut figures, (key, setting, case.result.summary.notion));
        group(lines, line).push((x, case.result.summary.regret.last()));
    }
    figures.into_iter().take(MOST_FIGURES).map(|((key, setting, notion), lines)| {
        let xs = || lines.iter().flat_map(|(_, points)| points).map(|point| point.0);
        let (least, most) = (xs().fold(f64::INFINITY, f64::min), xs().fold(0.0, f64::max));
        let setting = if setting.is_empty() { setting } else { format!(", at {setting}") };
        let figure = Figure::new(format_args!("Final regret against {key}{setting}"), key, notion);
        let figure = if least > 0.0 && most >= 30.0 * least { figure.log_x() } else { figure };
        lines.into_iter().take(MOST_LINES).fold(figure, |figure, (name, mut points)| {
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            figure.sweep(name, points)
        })
    })
}

/// The group with this key. Groups stay in the order in which they first appear.
fn group<K: PartialEq, V: Default>(groups: &mut Vec<(K, V)>, key: K) -> &mut V {
    let place = groups.iter().rposition(|group| group.0 == key).unwrap_or_else(|| {
        groups.push((key, V::default()));
        groups.len() - 1
    });
    &mut groups[place].1
}
