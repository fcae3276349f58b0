//! What a verdict assumes, and why one is withheld, in words.

use bandit_eval::verdict::{Basis, Withheld};
use bandit_report::number;
use bandit_table::quoted;

use super::splits::Split;
use super::time::{Calendar, DAY};

pub(super) fn assumption(basis: Basis, calendar: &Calendar) -> String {
    let names = &calendar.names;
    let period = match basis {
        Basis::Totals => {
            return "These are totals, so this assumes that the split was fixed or the rates were \
                    steady."
                .into();
        }
        Basis::Propensities => {
            return "Arms are compared within stretches of the log that had the same propensities."
                .into();
        }
        Basis::Weights => {
            return "The shares change from row to row, so rows are weighted by their propensities."
                .into();
        }
        Basis::Periods(None) => format!("each value of {names}"),
        Basis::Periods(Some(width)) => format!("each {} of {names}", length(width, calendar)),
    };
    format!("Arms are compared within {period}, which assumes that the shares stood still in each.")
}

fn length(width: f64, calendar: &Calendar) -> String {
    let units = [(7.0 * DAY, "week"), (DAY, "day"), (3_600.0, "hour"), (60.0, "minute")];
    match units.into_iter().find(|unit| calendar.is_in_seconds && width >= unit.0) {
        Some((unit, name)) if unit == width => name.into(),
        Some((unit, name)) => format!("{} {name}s", number(width / unit)),
        None => format!("stretch of {}", number(width)),
    }
}

pub(super) fn split(split: &Split) -> String {
    format!(
        "The column {} splits the rows into groups, and adding them up can make the worse arm look \
         better. Name it with --by to judge each group, with --where to pick one, or with --period \
         if it counts time.{}",
        quoted(&split.column),
        if split.is_uneven { " Until then the shares are even." } else { "" }
    )
}

pub(super) fn named_user(user: &str, arm: &str) -> String {
    format!(
        "Every row of the user {} has the arm {}, so that may be a real name and not a missing \
         value. Give --missing '' if it is a name, or --missing {user} if each row stands alone.",
        quoted(user),
        quoted(arm)
    )
}

pub(super) fn withheld(reason: Withheld, leader: &str, arms: &[String]) -> String {
    match reason {
        Withheld::UnevenTotals => {
            "These are totals, and their split is uneven (the sample-ratio test gives p < 0.001). \
             If the split changed while the rates drifted, totals favour the wrong arm. Give a row \
             for each day and arm, or --steady if the split was fixed or the rates were steady. \
             P(best) and the shares rest on the same totals."
        }
        Withheld::RunningTotals => {
            "The counts only ever grow, so they look like running totals, which must not be added \
             up. Give --cumulative if they are, or --no-cumulative if each row stands alone. \
             Until then the shares are even."
        }
        Withheld::MaybeRunningTotals => {
            "No count ever falls, so these may be running totals, and the verdict depends on whether \
             they are. Give --cumulative if they are, or --no-cumulative if each row stands alone."
        }
        Withheld::DriftWithinPeriods => {
            "The order of the rows shows that the shares changed within periods, and the drift of \
             the rewards could explain the lead. Give each row its time of day or its propensity, \
             or --steady if the rates were steady."
        }
        Withheld::NoOverlap(rival) => {
            return format!(
                "{} and {} never had traffic in the same period, so time could explain their \
                 difference. Run them together, leave one out with --where, or give --steady if the \
                 rates were steady.",
                quoted(leader),
                quoted(&arms[rival])
            );
        }
        Withheld::FewAmounts => {
            "There are too few amounts to know their spread. Go on until each arm has about 20 \
             units, and no handful of amounts makes up the sum."
        }
        Withheld::NotRandomised => {
            "The log's arms were not drawn at random with known propensities, so each arm may have \
             had other visitors. Give the experiment a floor and a policy that logs propensities."
        }
        Withheld::UnknownEligibility => {
            "The propensities change from row to row, and show that some arm could not be drawn for part \
             of the traffic. Log the columns \"eligible\" and \"least_propensity\", as bandit-live \
             does, or give --steady if the rates were steady and the policy saw no context."
        }
        Withheld::SortedByArm => {
            "Some users saw several arms, and the rows are sorted by arm, so it is unknown which \
             came first. Give each row its time, or keep the rows in the order of the visits."
        }
    }
    .into()
}
