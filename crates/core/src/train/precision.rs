//! Limits on the learned precision `λ = 1/σ²` of each real column. `σ` is in standard deviations of the column.

use crate::dataset::ColumnKind;
use crate::rbm::Rbm;

/// One batch may change a precision by at most this factor, so that an outlier cannot make it negative.
const LARGEST_CHANGE: f32 = 1.1;
const SMALLEST_DEVIATION: f64 = 0.01;
const LARGEST_DEVIATION: f32 = 10.0;

pub(super) fn precisions(rbm: &Rbm) -> Vec<f32> {
    let reals = rbm
        .layout
        .columns
        .iter()
        .flat_map(|columns| columns.reals().iter());
    reals.map(|&unit| rbm.visible_bias[unit + 1]).collect()
}

/// Brings each precision within its limits after an update. `before` are the precisions before the update.
///
/// `σ` stays above the column's resolution. Otherwise values that repeat would drive their density to infinity.
pub(super) fn limit(rbm: &mut Rbm, before: &[f32]) {
    let Some(columns) = &rbm.layout.columns else {
        return;
    };
    for (&unit, before) in columns.reals().iter().zip(before) {
        let ColumnKind::Real {
            deviation,
            resolution,
            ..
        } = columns[columns.column_of(unit)].kind
        else {
            continue;
        };
        let smallest = (resolution / deviation).clamp(SMALLEST_DEVIATION, 1.0) as f32;
        let precision = &mut rbm.visible_bias[unit + 1];
        *precision = precision
            .max(before / LARGEST_CHANGE)
            .min(before * LARGEST_CHANGE);
        *precision = precision.clamp(
            1.0 / (LARGEST_DEVIATION * LARGEST_DEVIATION),
            1.0 / (smallest * smallest),
        );
        // The unit `−x²/2` has no links, but some rules let the weights of absent links learn.
        (0..rbm.weights.hidden()).for_each(|hidden| rbm.weights.set(hidden, unit + 1, 0.0));
    }
}
