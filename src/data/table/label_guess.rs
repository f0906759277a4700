//! Whether the first or the last of some unnamed columns of numbers holds labels.

use std::collections::HashMap;

use crate::data::Cause;
use crate::data::MOST_CLASSES;
use crate::data::numbers::{NO_RANGE, widen};
use crate::data::raw::{End, Raw, Request};

/// About this many values of the inner columns are looked at.
const SAMPLED_VALUES: usize = 400_000;

/// What the values of a column are like.
struct Profile {
    range: [f32; 2],
    /// Whole numbers, and few enough to be classes.
    is_discrete: bool,
    /// Every number from 0 or 1 up, or ±1, with none that nearly all rows have.
    is_like_classes: bool,
}

impl Profile {
    fn of(raw: &Raw, column: usize, step: usize) -> Self {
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

fn is_square_image(pixels: usize) -> bool {
    pixels >= 16 && pixels.isqrt().pow(2) == pixels
}

/// `prefers_last` settles a tie, for formats that have a convention.
pub(super) fn guess(
    raw: &Raw,
    prefers_last: bool,
    request: Request<'_>,
) -> Result<Option<End>, Cause> {
    let columns = raw.pixels;
    match request.training {
        Some(training) if columns == training.pixels + 1 && training.label_end.is_some() => {
            return Ok(training.label_end);
        }
        Some(training) if columns == training.pixels => return Ok(None),
        _ if columns < 3 => return Ok(None),
        _ => {}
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
        _ if evidence[0] == evidence[1] => Err(Cause::EitherEndIsLabel { columns }),
        3 if is_square_image(columns) => Err(Cause::SquareWithLabel { columns }),
        _ => Ok(Some(end)),
    }
}
