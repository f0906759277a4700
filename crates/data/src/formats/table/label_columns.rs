//! Extracts the labels from a matrix in which some of the columns hold them.

use std::collections::HashSet;
use std::ops::Range;

use super::columns::{class_in_name, range_in};
use super::label_guess;
use crate::Cause;
use crate::labels::NO_LABEL;
use crate::labels::{Labels, numbered};
use crate::raw::{End, RawRows, ReadRequest, check_size};
use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::values::Values;
use rbmscope_core::settings::ColumnType;
use rbmscope_core::settings::Key;
use rbmscope_platform::memory;

/// True if a value of `data.label_column` selects columns by position and not by name.
pub fn is_place(choice: &str) -> bool {
    ["first", "last"].contains(&choice.to_lowercase().as_str())
        || choice.parse::<usize>().is_ok()
        || range_in(choice, usize::MAX).is_some()
}

pub fn take_labels(mut raw: RawRows, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    let columns = raw.pixels;
    let choice = request
        .settings
        .label_column
        .as_deref()
        .map(str::to_lowercase);
    let is_bare = request
        .training
        .is_some_and(|training| training.pixels == columns);
    let chosen = match choice.as_deref() {
        None => label_guess::guess(&mut raw, false, request)?,
        Some(choice) if choice == "none" || is_bare => None,
        Some("first") => Some(0..1),
        Some("last") => Some(columns - 1..columns),
        Some(other) => {
            let number = other
                .parse::<usize>()
                .ok()
                .filter(|number| (1..=columns).contains(number));
            let range = number
                .map(|number| number - 1..number)
                .or(range_in(other, columns));
            Some(range.ok_or_else(|| Cause::NoSuchArrayColumn {
                name: other.to_owned(),
                columns,
            })?)
        }
    };
    if let Some(range) = &chosen {
        move_to_labels(&mut raw, range.clone())?;
    }
    let describe = |column: usize| format!("column {}", column + 1);
    raw.findings.push(finding(
        chosen.map(|range| [range.start, range.end - 1]),
        describe,
    ));
    Ok(raw)
}

/// Removes `columns` from the pixels and makes them the labels. If there are several, they must be one-hot.
pub fn move_to_labels(raw: &mut RawRows, columns: Range<usize>) -> Result<(), Cause> {
    let (rows, width) = (raw.rows(), raw.pixels);
    check_size(rows, width - columns.len())?;
    let value = |row: usize, place: usize| raw.values.get(row * width + columns.start + place);
    let names = raw.names.get(columns.clone()).unwrap_or_default();
    raw.labels = Some(if columns.len() == 1 {
        raw.label_name = names.first().cloned();
        let mut labels = Labels::default();
        for label in (0..rows).map(|row| value(row, 0)) {
            if label.is_nan() {
                memory::push(&mut labels.of_row, NO_LABEL)?
            } else {
                labels.push(&label.to_string())?
            }
        }
        labels
    } else {
        Labels::of_one_hot(rows, &class_names(names, columns.len()), |row, class| {
            value(row, class) != 0.0
        })?
    });
    raw.label_end = Some(if columns.start == 0 {
        End::First
    } else {
        End::Last
    });
    if !raw.names.is_empty() {
        raw.names.drain(columns.clone());
    }
    raw.list_columns();
    for position in raw.positions.drain(columns.clone()) {
        raw.columns[position].set_type(ColumnType::Label);
    }
    if !raw.categories.is_empty() {
        raw.categories.drain(columns.clone());
    }
    let Values::Dense(numbers) = &mut raw.values else {
        return Err(Cause::LabelInSparseRows);
    };
    raw.pixels -= columns.len();
    numbers.remove_columns(width, columns);
    Ok(())
}

/// Takes class names from the names of one-hot columns. If those are missing, repeated or mere
/// numbers, the classes are numbered from 0.
pub(super) fn class_names(names: &[String], classes: usize) -> Vec<String> {
    let class = |name: &String| class_in_name(name).unwrap_or(name).to_owned();
    let own: Vec<String> = names.iter().map(class).collect();
    let are_numbers = names.iter().all(|name| name.parse::<f64>().is_ok());
    if are_numbers || own.iter().collect::<HashSet<_>>().len() < classes {
        numbered(classes)
    } else {
        own
    }
}

/// Reports which columns hold the labels. `ends` holds the first and the last of those columns.
pub(super) fn finding(ends: Option<[usize; 2]>, describe: impl Fn(usize) -> String) -> Finding {
    let text = match ends {
        None => "No column is taken for labels.".to_owned(),
        Some([first, last]) if first == last => format!("Labels are {}.", describe(first)),
        Some([first, last]) => format!(
            "Labels are one-hot, from {} to {}.",
            describe(first),
            describe(last)
        ),
    };
    Finding::new(Key::LabelColumn, text)
}
