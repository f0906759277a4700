//! Guesses whether the first or the last columns of a numeric table hold labels.

use std::collections::HashMap;
use std::ops::Range;

use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::{NO_RANGE, widen};
use rbmscope_core::settings::Key;

use super::columns::class_in_name;
use crate::raw::{End, RawRows, ReadRequest};
use crate::shape::is_square_image;
use crate::table::pixels::have_own_names;
use crate::{Cause, MOST_CLASSES};

/// About this many values are sampled from the columns between the first and the last.
const SAMPLED_VALUES: usize = 400_000;

/// With fewer rows than this, columns may look one-hot by chance.
const FEWEST_ONE_HOT_ROWS: usize = 10;

/// A summary of a column's values.
struct Profile {
    range: [f32; 2],
    /// True if the values are integers, with few enough distinct ones to be classes.
    is_discrete: bool,
    /// True if the values are consecutive integers from 0 or 1, or are ±1, and no value fills over 90 % of the rows.
    is_like_classes: bool,
}

impl Profile {
    fn of(raw: &RawRows, column: usize, step: usize) -> Self {
        let (mut counts, mut range, mut is_discrete) =
            (HashMap::<i64, usize>::new(), NO_RANGE, true);
        for value in (0..raw.rows())
            .step_by(step)
            .map(|row| raw.values.get(row * raw.pixels + column))
        {
            range = widen(range, value);
            if is_discrete {
                *counts.entry(value as i64).or_default() += 1;
                is_discrete = value.fract() == 0.0 && counts.len() <= MOST_CLASSES;
            }
        }
        let (rows, levels, [low, high]) = (raw.rows().div_ceil(step), counts.len(), range);
        let is_run = (low == 0.0 || low == 1.0) && high - low + 1.0 == levels as f32
            || range == [-1.0, 1.0] && levels == 2;
        let is_shared_out = counts.values().all(|count| 10 * count <= 9 * rows);
        Self {
            range,
            is_discrete,
            is_like_classes: is_discrete && is_run && is_shared_out,
        }
    }
}

/// Guesses which columns hold the labels: a single column, or several one-hot columns.
pub(super) fn guess(
    raw: &mut RawRows,
    prefers_last: bool,
    request: ReadRequest<'_>,
) -> Result<Option<Range<usize>>, Cause> {
    if request.has_labels || !raw.categories.is_empty() {
        return Ok(None);
    }
    let columns = raw.pixels;
    let at = |end: End, count: usize| match end {
        End::First => 0..count,
        End::Last => columns - count..columns,
    };
    if let Some(training) = request.training
        && let Some(count) = columns.checked_sub(training.pixels)
    {
        match (count, training.label_end) {
            (0, _) => return Ok(None),
            (1, Some(end)) => return Ok(Some(at(end, 1))),
            (_, Some(end)) if one_hot_counts(raw, end, 0).contains(&count) => {
                return Ok(Some(at(end, count)));
            }
            _ => {}
        }
    }
    // Two adjacent one-hot blocks are encoded categorical features, and not a label.
    let blocks = [End::Last, End::First]
        .into_iter()
        .filter(|_| raw.rows() >= FEWEST_ONE_HOT_ROWS)
        .flat_map(|end| {
            let counts = one_hot_counts(raw, end, 0);
            let is_alone = !counts.is_empty() && one_hot_counts(raw, end, counts.start).is_empty();
            counts
                .filter(move |_| is_alone)
                .map(move |count| (end, at(end, count)))
        });
    let blocks: Vec<(End, Range<usize>)> = blocks.collect();
    let is_label = |(_, block): &&(End, Range<usize>)| {
        let names = raw.names.get(block.clone());
        names.is_some_and(|names| names.iter().all(|name| class_in_name(name).is_some()))
            || is_square_image(columns - block.len()) && !is_square_image(columns)
    };
    if let Some((_, block)) = blocks.iter().rfind(is_label) {
        return Ok(Some(block.clone()));
    }
    let single = guess_single(raw, prefers_last, request)?;
    let spelled = |block: &Range<usize>| format!("{}-{}", block.start + 1, block.end);
    if let Some((_, block)) = blocks.iter().find(|(end, _)| Some(*end) == single) {
        return Err(Cause::OneHotEnd {
            range: spelled(block),
        });
    }
    if let Some((_, block)) = blocks.first().filter(|_| single.is_none()) {
        let text = format!(
            "Columns {} are one-hot, and could be the label.",
            spelled(block)
        );
        raw.findings.push(Finding::new(Key::LabelColumn, text));
    }
    Ok(single.map(|end| at(end, 1)))
}

/// Returns the possible widths of a one-hot block at one end of the rows, after `skipped` columns. In such a block each
/// row has a single 1 among zeros.
fn one_hot_counts(raw: &RawRows, end: End, skipped: usize) -> Range<usize> {
    let room = raw.pixels - skipped;
    let (mut counts, mut nearest) = (
        0..room.min(MOST_CLASSES) + usize::from(skipped > 0),
        usize::MAX,
    );
    for row in 0..raw.rows() {
        let value = |place: usize| {
            let column = if end == End::First {
                skipped + place
            } else {
                room - 1 - place
            };
            raw.values.get(row * raw.pixels + column)
        };
        let mut set = (0..room.min(counts.end)).filter(|&place| value(place) != 0.0);
        let Some(first) = set.next().filter(|&place| value(place) == 1.0) else {
            return 0..0;
        };
        counts = counts.start.max(first + 1)..set.next().map_or(counts.end, |second| second + 1);
        nearest = nearest.min(first);
    }
    // If the 1 is in the same column in every row, the block is not a label.
    if nearest + 1 < counts.start {
        counts
    } else {
        0..0
    }
}

/// Guesses whether the first or the last column is the label. With `prefers_last`, for formats that put the label last
/// by convention, the last column wins if there is any evidence for it.
fn guess_single(
    raw: &RawRows,
    prefers_last: bool,
    request: ReadRequest<'_>,
) -> Result<Option<End>, Cause> {
    let columns = raw.pixels;
    if columns < 3 {
        return Ok(None);
    }
    let step = (raw.values.len() / SAMPLED_VALUES).clamp(1, (raw.rows() / 50).max(1)) | 1;
    let inner: Vec<Profile> = (1..columns - 1)
        .map(|column| Profile::of(raw, column, step))
        .collect();
    let inner_are_small = inner
        .iter()
        .all(|profile| profile.range[0] >= -1.0 && profile.range[1] <= 1.0);
    let inner_are_unlike_classes = 20
        * inner
            .iter()
            .filter(|profile| profile.is_like_classes)
            .count()
        <= inner.len();
    let one_too_many = is_square_image(columns - 1)
        || request
            .training
            .is_some_and(|other| other.pixels + 1 == columns);

    let ends = [0, columns - 1].map(|column| Profile::of(raw, column, 1));
    let is_out_of_range = |end: &Profile| inner_are_small && end.range[1] > 1.0;
    let evidence = ends.each_ref().map(|end| match end {
        _ if !end.is_discrete => 0,
        _ if is_out_of_range(end) && (one_too_many || end.is_like_classes || columns > 16) => 4,
        _ if end.is_like_classes && inner_are_unlike_classes && raw.rows() >= 12 => 3,
        _ if !one_too_many => 0,
        _ if end.is_like_classes => 3,
        _ if end.range != [0.0; 2] => 2,
        _ => 1,
    });
    let (end, strongest) = if evidence[0] > evidence[1] {
        (End::First, evidence[0])
    } else {
        (End::Last, evidence[1])
    };

    match strongest {
        0 => Ok(None),
        _ if prefers_last && evidence[1] > 0 => Ok(Some(End::Last)),
        // Columns that have names of their own are all data, unless one end stands out.
        _ if evidence[0] == evidence[1] && have_own_names(&raw.names) => Ok(None),
        _ if evidence[0] == evidence[1] => Err(Cause::EitherEndIsLabel { columns }),
        3 if is_square_image(columns) && !have_own_names(&raw.names) => {
            Err(Cause::SquareWithLabel { columns })
        }
        _ => Ok(Some(end)),
    }
}
