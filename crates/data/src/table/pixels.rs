//! Tells images from tables, and reads a table as pixels where that is asked for.

use super::file_column::type_of_others;
use crate::Cause;
use crate::growing::Growing;
use crate::labels::identity;
use crate::raw::{RawRows, check_size};
use crate::training_columns::{TrainingColumns, pixels_of};
use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::dataset::values::Values;
use rbmscope_core::settings::{Binarize, ColumnType, Key, Settings};
use std::collections::BTreeSet;

/// From this many columns on, numbers that share a range are taken for grey levels and not for measurements.
pub const MANY_COLUMNS: usize = 64;
/// Rows of more grey levels or bits than this stay pixels even if they make no image, since no view could list them.
const MOST_LISTED_COLUMNS: usize = 1000;

/// Whether the settings ask for the rows to be read as pixels, whatever they hold.
pub fn are_asked_for(settings: &Settings) -> bool {
    let gives_other_types = settings.columns.iter().flatten().any(|(_, kind)| {
        matches!(
            kind,
            ColumnType::Real | ColumnType::Category | ColumnType::Binary
        )
    });
    let describes_pixels = settings.width.is_some()
        || settings.height.is_some_and(|height| height > 1)
        || settings.low.or(settings.high).is_some()
        || settings.transpose
        || settings.per_column
        || settings.shuffle_pixels
        || settings.binarize == Binarize::Threshold;
    (describes_pixels || type_of_others(settings) == Some(ColumnType::Grey)) && !gives_other_types
}

/// Whether these rows of a training file are pixels, and not the columns of a table.
pub fn are_pixels(raw: &RawRows, settings: &Settings) -> bool {
    let has_types =
        raw.data_columns().any(|column| column.kind.is_some()) || settings.columns.is_some();
    if are_asked_for(settings) || raw.shape.is_some() || raw.is_image {
        return true;
    }
    if has_types || !raw.categories.is_empty() || raw.first_gap.is_some() {
        return false;
    }
    let is_sparse = matches!(raw.values, Values::Sparse(_));
    if raw.pixels > MOST_LISTED_COLUMNS && (is_sparse || shared_range(raw).is_some()) {
        return true;
    }
    let is_square = raw.pixels.isqrt().pow(2) == raw.pixels && raw.pixels > 1;
    let may_be_image =
        is_square || is_sparse && crate::shape::side_of_sparse_image(raw, raw.pixels).is_some();
    if !may_be_image || settings.height == Some(1) || have_own_names(&raw.names) {
        return false;
    }
    let [low, high] = raw.values.range();
    let has_two_values = !raw.values.any(|value| value != low && value != high);
    let has_many_levels =
        shared_range(raw).is_some() && (high > 15.0 || high <= 1.0 || raw.pixels >= MANY_COLUMNS);
    has_two_values
        || raw.pixels >= 16 && has_many_levels
        || raw.pixels >= 100 && crate::scale::unlikeness(raw).is_none() && spans_are_alike(raw)
}

/// True if the names differ in more than their numbers, as `age` and `height` do but `pixel1` and `pixel2` do not.
pub fn have_own_names(names: &[String]) -> bool {
    let letters = |name: &String| name.replace(|letter: char| letter.is_ascii_digit(), "");
    names.iter().any(|name| letters(name) != letters(&names[0]))
}

/// The range of the values, if they are fractions or bytes that most columns use much of, as grey levels are.
pub fn shared_range(raw: &RawRows) -> Option<[f32; 2]> {
    match raw.values.range().into() {
        (0.0.., ..=1.0) => Some([0.0, 1.0]),
        (low @ 0.0.., high @ ..=255.0)
            if !raw.values.any(|value| value.fract() > 0.0) && spans_are_alike(raw) =>
        {
            Some([low, high])
        }
        _ => None,
    }
}

/// True if a quarter of the columns span at least half of the widest span. An image's margins may span nothing.
fn spans_are_alike(raw: &RawRows) -> bool {
    let spans: Vec<f32> = raw
        .values
        .column_ranges(raw.pixels)
        .iter()
        .map(|[low, high]| high - low)
        .collect();
    let widest = spans.iter().copied().fold(0.0, f32::max);
    4 * spans.iter().filter(|&&span| 2.0 * span >= widest).count() >= spans.len()
}

/// Makes every value a pixel. A column of words becomes a pixel for each word, in alphabetical order, with a gap as a
/// word of its own. A missing number is an error.
pub fn from_cells(raw: &mut RawRows, training: Option<&TrainingColumns>) -> Result<(), Cause> {
    if let Some(gap) = raw.first_gap.take() {
        return Err(gap);
    }
    if raw.categories.is_empty() {
        return Ok(());
    }
    let canonical = |word: &String| {
        if word.is_empty() {
            "?".to_owned()
        } else {
            identity(word)
        }
    };
    let sorted = |words: &Vec<String>| {
        Vec::from_iter(words.iter().map(canonical).collect::<BTreeSet<String>>())
    };
    let categories = match training.filter(|training| training.categories.len() == raw.pixels) {
        Some(training) => training.categories.clone(),
        None => raw.categories.iter().map(sorted).collect(),
    };
    let place_of_each = |(words, known): (&Vec<String>, &Vec<String>)| {
        Vec::from_iter(
            words
                .iter()
                .map(|word| known.binary_search(&canonical(word)).ok()),
        )
    };
    let places: Vec<Vec<Option<usize>>> = raw
        .categories
        .iter()
        .zip(&categories)
        .map(place_of_each)
        .collect();
    let pixels = pixels_of(&categories);
    check_size(raw.rows(), pixels)?;
    let (mut values, mut unknown) = (Numbers::with_capacity(raw.rows() * pixels)?, 0);
    for (index, column) in (0..raw.values.len()).zip((0..raw.pixels).cycle()) {
        let value = raw.values.get(index);
        if categories[column].is_empty() {
            values.push(value)?;
            continue;
        }
        let on = places[column].get(value as usize).copied().flatten();
        unknown += usize::from(on.is_none());
        (0..categories[column].len())
            .try_for_each(|place| values.push(f32::from(on == Some(place))))?;
    }
    let coded = categories.iter().filter(|words| !words.is_empty()).count();
    raw.findings.push(Finding::new(
        Key::Columns,
        format!("{coded} columns hold words, and get a pixel for each word."),
    ));
    raw.findings.extend((unknown > 0).then(|| Finding {
        holds_for_test: true,
        ..Finding::remark(format!(
            "Values that the training rows lack switch no unit on; there are {unknown}."
        ))
    }));
    (raw.pixels, raw.values, raw.categories) = (pixels, Values::Dense(values), categories);
    Ok(())
}
