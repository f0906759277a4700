//! Which columns each hidden unit ties together.

use super::{MOST_LISTED_COLUMNS, left_out};
use crate::{Heatmap, Painter};
use rbmscope_core::dataset::{ColumnKind, Columns};
use rbmscope_core::rbm::Rbm;

/// A unit's description names a column only if its effect is at least this share of the unit's largest.
const SMALLEST_SHARE: f32 = 0.35;
/// A link whose input varies by less than this has no effect worth naming.
const SMALLEST_EFFECT: f32 = 0.15;
const MOST_NAMED: usize = 5;

/// The standard deviation of the input that a column gives a unit.
fn effect(rbm: &Rbm, columns: &Columns, unit: usize, column: usize) -> f32 {
    rbm.acting_link(unit, column).abs() * columns.spread(column)
}

/// The hidden units, with the one that the columns move most first.
pub fn strongest_first(rbm: &Rbm, columns: &Columns) -> Vec<usize> {
    let strength = |unit: usize| {
        (0..columns.len())
            .map(|column| effect(rbm, columns, unit, column).powi(2))
            .sum::<f32>()
    };
    let mut ranked: Vec<(f32, usize)> = (0..rbm.hidden())
        .map(|unit| (strength(unit), unit))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, unit)| unit).collect()
}

/// What turns a unit on, such as "high mass, low depth, island = Biscoe". The columns that matter most come first.
pub fn describe_unit(rbm: &Rbm, columns: &Columns, unit: usize) -> String {
    let mut ranked: Vec<(f32, usize)> = (0..columns.len())
        .map(|column| (effect(rbm, columns, unit, column), column))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let smallest = SMALLEST_EFFECT.max(SMALLEST_SHARE * ranked[0].0);
    let phrase = |&(_, column): &(f32, usize)| {
        let (name, first) = (
            format!("{:.30}", columns[column].name),
            columns.spans()[column].start,
        );
        let is_positive = rbm.acting(unit, first) > 0.0;
        match &columns[column].kind {
            ColumnKind::Real { .. } | ColumnKind::Grey { .. } => {
                format!("{} {name}", if is_positive { "high" } else { "low" })
            }
            ColumnKind::Binary { values, .. } => {
                format!("{name} = {:.20}", values[usize::from(is_positive)])
            }
            ColumnKind::Category { values, shares } => {
                // The value that adds most to the variance of the input, and whether it raises or lowers the input.
                let weight = |value: usize| rbm.acting(unit, first + value);
                let mean: f32 = shares
                    .iter()
                    .enumerate()
                    .map(|(value, share)| share * weight(value))
                    .sum();
                let pull = |value: usize| shares[value].sqrt() * (weight(value) - mean);
                let best = (0..values.len())
                    .max_by(|&a, &b| pull(a).abs().total_cmp(&pull(b).abs()))
                    .unwrap_or(0);
                format!(
                    "{name} {} {:.20}",
                    if pull(best) > 0.0 { "=" } else { "≠" },
                    values[best]
                )
            }
        }
    };
    let mut phrases: Vec<String> = ranked
        .iter()
        .take_while(|(effect, _)| *effect >= smallest)
        .take(MOST_NAMED)
        .map(phrase)
        .collect();
    let unnamed = ranked
        .iter()
        .filter(|(effect, _)| *effect >= smallest)
        .count()
        - phrases.len();
    phrases.extend((unnamed > 0).then(|| format!("and {unnamed} more")));
    if phrases.is_empty() {
        "no column matters to it".to_owned()
    } else {
        phrases.join(", ")
    }
}

/// A row for each column of the table, and a column for each of these hidden units.
pub fn wiring(rbm: &Rbm, columns: &Columns, units: &[usize], painter: &Painter<'_>) -> Heatmap {
    let weight = |unit: usize, column: usize| {
        if rbm.mask.get(unit, column) {
            rbm.link_weight(unit, column)
        } else {
            f32::NAN
        }
    };
    wiring_with_values(columns, units, painter, weight)
}

/// Like `wiring`, with other values than the weights. `value` is given a hidden unit and a column.
pub fn wiring_with_values(
    columns: &Columns,
    units: &[usize],
    painter: &Painter<'_>,
    value: impl Fn(usize, usize) -> f32,
) -> Heatmap {
    let names = columns
        .iter()
        .take(MOST_LISTED_COLUMNS)
        .map(|column| column.name.clone())
        .collect();
    let cell = |column: usize, place: usize| {
        let unit = units[place];
        (painter.colour(unit, column), value(unit, column))
    };
    Heatmap {
        across: "Hidden unit".to_owned(),
        note: format!(
            "Each cell is the link from a hidden unit to a column.{}",
            left_out(columns.len(), MOST_LISTED_COLUMNS)
        ),
        ..Heatmap::new(
            names,
            units.iter().map(usize::to_string).collect(),
            painter.legend.clone(),
            cell,
        )
    }
}
