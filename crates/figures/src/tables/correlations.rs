//! The correlations of a table's columns in the data, beside those in a model's samples.

use super::left_out;
use crate::palette::{DIVERGING, empty};
use crate::{Heatmap, Legend};
use rbmscope_core::dataset::{Column, ColumnKind};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub struct Correlations {
    /// The data's are below the diagonal, and the model's above it.
    pub map: Heatmap,
    /// The pair whose correlation the model misses by most, with the data's and the model's.
    pub worst: Option<([usize; 2], [f32; 2])>,
}

impl Correlations {
    pub const MOST_COLUMNS: usize = 60;

    /// `data` and `model` have the cells of each of the first columns. Either may have no rows.
    pub fn of(columns: &[Column], data: &[Vec<f32>], model: &[Vec<f32>], dark: bool) -> Self {
        let count = columns.len().min(Self::MOST_COLUMNS);
        let of = |cells: &[Vec<f32>], a: usize, b: usize| {
            association([&columns[a], &columns[b]], [&cells[a], &cells[b]])
        };
        let cell = |a: usize, b: usize| {
            let value = if a == b {
                f32::NAN
            } else {
                of(if a > b { data } else { model }, a, b)
            };
            (
                if value.is_nan() {
                    empty(dark)
                } else {
                    DIVERGING.at(0.5 + 0.5 * value)
                },
                value,
            )
        };
        let names = Vec::from_iter(columns[..count].iter().map(|column| column.name.clone()));
        let legend = Legend {
            scale: Some((&DIVERGING, "−1".to_owned(), "+1".to_owned())),
            keys: Vec::new(),
        };
        let map = Heatmap {
            note: format!(
                "The data's correlations are below the diagonal, and the model's above it. A correlation with a category has no sign.{}",
                left_out(columns.len(), Self::MOST_COLUMNS)
            ),
            ..Heatmap::new(names.clone(), names, legend, cell)
        };
        let pairs = (0..count).flat_map(|a| (0..a).map(move |b| [b, a]));
        let compared = pairs.map(|[a, b]| ([a, b], [map.cell(b, a).1, map.cell(a, b).1]));
        let miss = |(_, [data, model]): &([usize; 2], [f32; 2])| (data - model).abs();
        let worst = compared
            .filter(|pair| !miss(pair).is_nan())
            .max_by(|a, b| miss(a).total_cmp(&miss(b)));
        Self { map, worst }
    }
}

/// Pearson's correlation of two columns of numbers, the correlation ratio of a category and a number, or Cramér's V of
/// two categories. It is NaN if a column does not vary in the rows that have both.
pub(super) fn association(columns: [&Column; 2], cells: [&[f32]; 2]) -> f32 {
    let is_category = |side: usize| matches!(columns[side].kind, ColumnKind::Category { .. });
    if !is_category(0) && is_category(1) {
        return association([columns[1], columns[0]], [cells[1], cells[0]]);
    }
    let pairs = cells[0]
        .iter()
        .zip(cells[1])
        .map(|(&a, &b)| [a, b].map(f64::from));
    let pairs: Vec<[f64; 2]> = pairs.filter(|pair| !(pair[0] + pair[1]).is_nan()).collect();
    let mean = |side: usize| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64;
    let means = [mean(0), mean(1)];
    let products = |a: usize, b: usize| {
        pairs
            .iter()
            .map(|pair| (pair[a] - means[a]) * (pair[b] - means[b]))
            .sum::<f64>()
    };
    // For each value of a key, the number of rows and the sum of the second column's deviations.
    let totals = |key: &dyn Fn(&[f64; 2]) -> [usize; 2]| {
        let mut totals = BTreeMap::<[usize; 2], [f64; 2]>::new();
        for pair in &pairs {
            let [rows, sum] = totals.entry(key(pair)).or_default();
            (*rows, *sum) = (*rows + 1.0, *sum + pair[1] - means[1]);
        }
        totals
    };
    let of_side = |side: usize| totals(&|pair| [pair[side] as usize, 0]);
    let value = if !is_category(0) {
        products(0, 1) / (products(0, 0) * products(1, 1)).sqrt()
    } else if !is_category(1) {
        (of_side(0)
            .values()
            .map(|[rows, sum]| sum * sum / rows)
            .sum::<f64>()
            / products(1, 1))
        .sqrt()
    } else {
        let (first, second) = (of_side(0), of_side(1));
        let both = totals(&|pair| pair.map(|cell| cell as usize));
        let terms = both
            .iter()
            .map(|(&[a, b], [rows, _])| rows * rows / (first[&[a, 0]][0] * second[&[b, 0]][0]));
        ((terms.sum::<f64>() - 1.0).max(0.0) / (first.len().min(second.len()) as f64 - 1.0)).sqrt()
    };
    if value.is_finite() && !pairs.is_empty() {
        value as f32
    } else {
        f32::NAN
    }
}
