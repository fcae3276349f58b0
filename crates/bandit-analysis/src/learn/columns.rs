//! Which columns are features, and of which kind.

use bandit_table::{Column, Result, Role, Row, Table, listed_briefly, quoted};

use super::Options;
use super::leaks::Sample;
use crate::evaluate::{Columns, Propensity};
use crate::model::{CONTEXT, Feature, FeatureKind};

/// The features that `options` ask for, each of the kind that its first cells show.
pub(super) fn features(
    table: &mut Table,
    options: &Options,
    used: &Columns,
) -> Result<Vec<Feature>> {
    let propensity = match used.propensity {
        Propensity::Column(column) => Some(column),
        Propensity::Constant(_) => table.find(&options.propensity)?,
    };
    let outcomes = [Some(used.arm), Some(used.reward), propensity];
    let mut forced = Vec::new();
    let lists = [
        (&options.text, "--text", FeatureKind::Text),
        (&options.categories, "--categories", FeatureKind::Category),
    ];
    for (names, flag, kind) in lists {
        for name in names {
            forced.push((table.column(name, flag)?, kind));
        }
    }
    let time = table.find("time")?;
    // A live experiment's other columns are about the decision, and not about the request.
    let is_spare = |&column: &Column| {
        let is_label = matches!(table.label_role(column), Some(Role::Time | Role::Id))
            || [used.user, time].contains(&Some(column));
        used.offer.is_none() && !outcomes.contains(&Some(column)) && !is_label
    };
    let spare: Vec<_> = (0..table.names().len()).map(Column).filter(is_spare).collect();
    let spare = || spare.iter().copied();
    let context = table.find(CONTEXT)?;
    let named = options.features.iter().filter(|name| *name != "*");
    let named = named.map(|name| table.column(name, "--features"));
    let mut columns = named.collect::<Result<Vec<_>>>()?;
    let mut notes = Vec::new();
    if options.features.iter().any(|name| name == "*") {
        let sample = Sample::of(table, used);
        for column in spare().filter(|&column| Some(column) != context) {
            let is_named = columns.contains(&column) || forced.iter().any(|each| each.0 == column);
            match sample.leak_in(column).filter(|_| !is_named) {
                None => columns.push(column),
                Some(leak) => notes.push(format!(
                    "left out {}, which gives away the {leak}. If it was known before each \
                     decision, name it beside '*' in --features",
                    quoted(&table.names()[column.0])
                )),
            }
        }
        columns.extend(context);
    }
    if options.features.is_empty() && forced.is_empty() {
        let names = listed_briefly(spare().map(|column| &table.names()[column.0]));
        if context.is_none() && !names.is_empty() {
            return Err(table.error(format_args!(
                "say which of {names} were known before each decision, with --features or --text. \
                 --features '*' takes all that do not give away the arm or the reward"
            )));
        }
        columns.extend(context);
    }
    notes.iter().for_each(|note| table.note(note));
    columns.extend(forced.iter().map(|&(column, _)| column));
    columns.sort();
    columns.dedup();

    let mut features = Vec::new();
    for column in columns {
        let name = table.names()[column.0].clone();
        if outcomes.contains(&Some(column)) || name.is_empty() {
            let cause = if name.is_empty() {
                "it has no name"
            } else {
                "it is not known before the decision"
            };
            return Err(
                table.error(format_args!("column {} cannot be a feature: {cause}", column.0 + 1))
            );
        }
        let kind = match forced.iter().find(|(forced, _)| *forced == column) {
            Some(&(_, kind)) => kind,
            None => kind_of(table, column, Some(column) == context),
        };
        features.push(Feature { name, kind });
    }
    Ok(features)
}

fn kind_of(table: &mut Table, column: Column, may_be_context: bool) -> FeatureKind {
    const ENOUGH_CELLS: usize = 300;
    let filled = || table.sample().filter(|row| !row.is_missing(column)).take(ENOUGH_CELLS);
    let is_json = |row: Row<'_>| {
        let is_nested = |cell: &[u8]| matches!(cell, [b'[' | b'{', ..]);
        let parses = |cell: &[u8]| serde_json::from_slice::<serde::de::IgnoredAny>(cell).is_ok();
        row.key(column).is_some_and(|cell| is_nested(&cell) && (may_be_context || parses(&cell)))
    };
    let first = filled().next();
    if may_be_context && first.is_none_or(is_json) {
        return FeatureKind::Context;
    } else if first.is_some_and(is_json) {
        return FeatureKind::Json;
    } else if first.is_none() {
        let name = quoted(&table.names()[column.0]);
        table.note(format_args!("{name} is empty in the first rows, and was taken for numbers"));
        return FeatureKind::Number;
    } else if table.label_role(column) == Some(Role::Id) {
        return FeatureKind::Category;
    }
    let word = filled().find(|row| !row.is_number(column));
    let Some(word) = word.and_then(|row| row.text(column).ok()) else {
        return FeatureKind::Number;
    };
    if 2 * filled().filter(|row| row.is_number(column)).count() > filled().count() {
        let (name, word) = (quoted(&table.names()[column.0]), quoted(&word));
        table.note(format_args!(
            "{name} has {word} among its numbers, so each value is a category (see --missing)"
        ));
    }
    FeatureKind::Category
}
