//! An allocation, for people.

use std::fmt;

use bandit_core::traffic::SETTLED;
use bandit_report::{Table, harmless, number};
use bandit_table::quoted;

use super::{Allocation, Arm, Goal, Lift, Needed, Segment, Verdict};

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut section = |heading: Option<String>, arms: &[Arm], verdict: &Verdict| {
            heading.iter().try_for_each(|heading| writeln!(f, "{}\n", harmless(heading)))?;
            writeln!(f, "{}\n", self.table(arms))?;
            self.findings(arms, verdict)
                .iter()
                .try_for_each(|line| writeln!(f, "{}", harmless(line)))?;
            heading.iter().try_for_each(|_| writeln!(f))
        };
        for segment in &self.segments {
            section(Some(self.heading(segment)), &segment.arms, &segment.verdict)?;
        }
        let heading = (!self.segments.is_empty()).then(|| "All segments".to_owned());
        section(heading, &self.arms, &self.verdict)?;
        self.terms().iter().try_for_each(|line| writeln!(f, "{}", harmless(line)))
    }
}

impl Allocation {
    pub(super) fn heading(&self, segment: &Segment) -> String {
        let column = self.workings.options.by.as_deref().unwrap_or_default();
        format!("{column} = {}", quoted(&segment.name))
    }

    /// The places of at most `most` arms: all in order, or else those most likely to be best.
    pub(super) fn shown(arms: &[Arm], most: usize) -> Vec<usize> {
        let mut places: Vec<usize> = (0..arms.len()).collect();
        if arms.len() > most {
            places.sort_by(|&a, &b| arms[b].prob_best.total_cmp(&arms[a].prob_best));
        }
        places.truncate(most);
        places
    }

    pub(super) fn table(&self, arms: &[Arm]) -> Table {
        let shown = Self::shown(arms, self.workings.options.top);
        let has_rates = self.workings.has_rates;
        let scale = if has_rates { 100.0 } else { 1.0 };
        // Enough decimals for two digits of the narrowest interval's width, and three of a mean.
        let narrowest =
            shown.iter().map(|&arm| arms[arm].high - arms[arm].low).fold(f64::MAX, f64::min);
        let largest =
            shown.iter().filter_map(|&arm| arms[arm].mean).fold(0.0, |a, b| b.abs().max(a));
        let detail =
            if has_rates || largest == 0.0 { narrowest } else { narrowest.min(largest / 10.0) };
        let decimals =
            (1.0 - (scale * detail).log10().floor()).clamp(has_rates.into(), 8.0) as usize;
        let value = |value: f64| match has_rates {
            true => format!("{:.decimals$}%", 100.0 * value),
            false if value.abs() >= 1e12 || detail < 1e-7 => number(value),
            false => format!("{value:.decimals$}"),
        };
        let optional = |mean: Option<f64>| mean.map(value).unwrap_or_default();
        let level = level(self.verdict.confidence);
        let is_adjusted =
            shown.iter().any(|&arm| optional(arms[arm].mean) != optional(arms[arm].adjusted));
        let has_lift = self.workings.control.is_some();
        let has_successes = arms[0].successes.is_some();
        let kept =
            [true, has_successes, true, true, is_adjusted, true, has_lift, has_lift, true, true];
        let keep = |cells: [String; 10]| cells.into_iter().zip(kept).filter(|c| c.1).map(|c| c.0);

        let (interval, lift_interval) =
            (format!("{level} interval"), format!("{level} at any look"));
        let mean = if has_rates { "rate" } else { "mean" };
        let header = [
            "arm",
            "successes",
            self.units(),
            mean,
            "adjusted",
            &interval,
            "lift",
            &lift_interval,
            "P(best)",
            "share",
        ];
        let mut table = Table::new(keep(header.map(String::from)));
        for place in shown {
            let arm = &arms[place];
            let lift = arm.lift.filter(|_| Some(place) != self.workings.control);
            table.push(keep([
                shortened(&arm.name),
                arm.successes.unwrap_or(0).to_string(),
                arm.trials.to_string(),
                optional(arm.mean),
                optional(arm.adjusted),
                format!("{} – {}", value(arm.low), value(arm.high)),
                lift.map(|lift| signed(lift.value, lift)).unwrap_or_default(),
                lift.map(|l| format!("{} – {}", signed(l.low, l), signed(l.high, l)))
                    .unwrap_or_default(),
                share(arm.prob_best),
                share(arm.share),
            ]));
        }
        table
    }

    /// The verdict, and what explains the shares.
    pub(super) fn findings(&self, arms: &[Arm], verdict: &Verdict) -> Vec<String> {
        let mut lines = Vec::new();
        let shown = Self::shown(arms, self.workings.options.top);
        if shown.len() < arms.len() {
            let theirs = share(1.0 - shown.iter().map(|&arm| arms[arm].share).sum::<f64>());
            let count = arms.len() - shown.len();
            lines.push(format!(
                "Not shown: {count} more, with {theirs} of the traffic. See --top or --json."
            ));
        }
        let leader = quoted(&verdict.leader);
        let Some(challenger) = verdict.challenger.as_deref().map(quoted) else {
            return vec![format!("{leader} is the only arm, so there is nothing to compare.")];
        };
        let claim = match (verdict.tolerance, self.workings.has_rates) {
            (0.0, _) => "the best arm".to_owned(),
            (rate, true) => {
                format!("within {} percentage points of the best arm", number(100.0 * rate))
            }
            (amount, false) => format!("within {} of the best arm", number(amount)),
        };
        let confidence = level(verdict.confidence);
        if let Some(reason) = &verdict.withheld {
            lines.push(format!("No verdict. {reason}"));
        } else if verdict.stop {
            lines.push(format!("You can stop: {leader} is {claim}, with {confidence} confidence."));
        } else {
            lines.push(format!("Keep going: {leader} is not yet known to be {claim}."));
            lines.push(format!(
                "The rival least ruled out, at {confidence} confidence, is {challenger}."
            ));
            lines.extend(self.outlook(verdict));
        }
        lines.extend(self.explain_shares(arms, verdict));
        lines
    }

    /// What holds for every verdict above.
    pub(super) fn terms(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(users) = self.users {
            let (count, switched) = (grouped(users.count as f64), grouped(users.switched as f64));
            lines.push(format!(
                "Each of {count} users counts once, with all their rewards, for the first arm that \
                 they saw. {switched} switched arms."
            ));
        }
        let verdicts = || self.segments.iter().map(|part| &part.verdict).chain([&self.verdict]);
        let mut winners = verdicts().filter(|verdict| verdict.stop).map(|verdict| &verdict.leader);
        if winners.next().is_some_and(|first| winners.any(|other| other != first)) {
            lines.push("The segments have different winners, so give each its own shares.".into());
        }
        let is_given =
            |verdict: &&Verdict| verdict.withheld.is_none() && verdict.challenger.is_some();
        if verdicts().filter(is_given).any(|verdict| !verdict.stop && verdict.tolerance == 0.0) {
            lines.push(
                "Equal arms never get a verdict unless --tolerance sets a difference too small to matter.".into(),
            );
        }
        if verdicts().any(|verdict| is_given(&verdict)) {
            lines.push(self.verdict.assumes.clone());
            if self.segments.len() > 1 {
                lines.push("The confidence holds for all these verdicts at once.".into());
            }
            lines.push(
                "This verdict stays valid however often you check. Stopping on P(best) does not."
                    .into(),
            );
        }
        lines
    }

    fn outlook(&self, verdict: &Verdict) -> Vec<String> {
        let (Some(needed), Some(to_decide)) = (verdict.needed, verdict.needed_to_decide) else {
            return Vec::new();
        };
        let traffic = |needed: Needed| {
            let days = needed.days.map(|days| match rounded(days.ceil()) {
                1.0 => " (a day)".to_owned(),
                days => format!(" ({} days)", grouped(days)),
            });
            format!(
                "about {} more {}{}",
                grouped(rounded(needed.trials)),
                self.units(),
                days.unwrap_or_default()
            )
        };
        let is_endless = |needed: Needed| needed.trials > 1e12;
        let mut lines = vec![match is_endless(needed) {
            true => "If the differences hold, these shares will in practice never reach a verdict."
                .to_owned(),
            false => format!(
                "If the differences hold, these shares reach a verdict in {}.",
                traffic(needed)
            ),
        }];
        if self.workings.options.goal == Goal::Earn
            && !is_endless(to_decide)
            && to_decide.trials < 0.8 * needed.trials
        {
            lines.push(format!("The shares of --goal decide take {}.", traffic(to_decide)));
        }
        lines
    }

    fn explain_shares(&self, arms: &[Arm], verdict: &Verdict) -> Vec<String> {
        if self.workings.options.goal == Goal::Decide {
            return vec!["The shares are those that reach a verdict soonest.".into()];
        }
        let mut lines = Vec::new();
        let leader =
            arms.iter().find(|arm| arm.name == verdict.leader).expect("the leader is an arm");
        let likeliest =
            arms.iter().fold(leader, |a, b| if b.prob_best > a.prob_best + 0.005 { b } else { a });
        let name = quoted(&likeliest.name);
        if likeliest.name != leader.name {
            lines.push(format!(
                "{} leads so far, but {name} has the highest P(best): less is known of it, so it \
                 could be much better.",
                quoted(&leader.name)
            ));
        }
        let is_capped = likeliest.share < likeliest.prob_best - 0.005;
        if likeliest.trials < SETTLED && is_capped {
            lines.push(format!(
                "{name} is new, so its share is capped. The cap lifts within its first {SETTLED} {}.",
                self.units()
            ));
        }
        lines
    }

    fn units(&self) -> &'static str {
        if self.users.is_some() { "users" } else { "trials" }
    }
}

/// A share that is not quite none or all does not print as such.
fn share(share: f64) -> String {
    match 100.0 * share {
        ..0.005 => "<0.01%".to_owned(),
        99.995..100.0 => ">99.99%".to_owned(),
        percent => format!("{percent:.2}%"),
    }
}

/// A part of `lift`, with enough decimals for its interval.
fn signed(value: f64, lift: Lift) -> String {
    let decimals = (-1.0 - (lift.high - lift.low).log10().floor()).clamp(1.0, 4.0) as usize;
    match value {
        f64::INFINITY => "∞".to_owned(),
        f64::NEG_INFINITY => "−∞".to_owned(),
        _ if value.abs() >= 1e6 => format!("{:+.1e}%", 100.0 * value),
        _ => format!("{:+.decimals$}%", 100.0 * value),
    }
}

/// 0.95 as `95%`, and 0.99999 as `99.999%`.
pub(super) fn level(confidence: f64) -> String {
    format!("{}%", (confidence * 1e12).round() / 1e10)
}

/// To two significant digits, which is all that a forecast has.
fn rounded(count: f64) -> f64 {
    let step = 10_f64.powf((count.log10().floor() - 1.0).max(0.0));
    (count / step).round() * step
}

/// A whole number with commas between its thousands.
fn grouped(count: f64) -> String {
    let digits = format!("{count:.0}");
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// One long name would otherwise widen every row.
pub(super) fn shortened(name: &str) -> String {
    match name.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}
