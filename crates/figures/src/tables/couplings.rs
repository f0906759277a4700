//! A map of how strongly a model ties each pair of columns together.

use crate::lens::two_digits;
use crate::palette::{AMOUNT, empty};
use crate::{Heatmap, Legend};
use rbmscope_core::dataset::Columns;
use rbmscope_core::kernel::BitRows;
use rbmscope_core::measure::couplings::strengths;
use rbmscope_core::rbm::Rbm;

use serde::{Deserialize, Serialize};

/// The window computes the couplings of at most this many columns.
const MOST_COLUMNS: usize = 600;
const MOST_PAIRS: usize = 30;
/// Sites nearer than this along the chain are coupled whether or not they touch, so the list leaves them out.
const FEWEST_SITES_APART: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Couplings {
    pub map: Heatmap,
    /// The strongest pairs of columns, each with its strength.
    pub strongest: Vec<(usize, usize, f32)>,
}

/// `rows` are typical states of the model. Returns the reason if there are too many columns.
pub fn couplings(
    rbm: &Rbm,
    columns: &Columns,
    rows: &BitRows,
    dark: bool,
) -> Result<Couplings, String> {
    if columns.len() > MOST_COLUMNS {
        return Err(format!(
            "The map is drawn for up to {MOST_COLUMNS} columns. The command `rbmscope couplings` writes the pairs of a wider table."
        ));
    }
    let strengths = strengths(rbm, rows);
    let apart = if columns.is_alignment {
        FEWEST_SITES_APART
    } else {
        1
    };
    let pairs = strengths
        .indexed_iter()
        .filter(|((a, b), _)| a + apart <= *b);
    let mut strongest: Vec<(usize, usize, f32)> =
        pairs.map(|((a, b), &strength)| (a, b, strength)).collect();
    strongest.sort_by(|a, b| b.2.total_cmp(&a.2));
    strongest.truncate(MOST_PAIRS);
    // Among many pairs, the few strongest are off the scale, so that they do not hide the others.
    let top = strongest
        .get(columns.len() / 10)
        .or(strongest.last())
        .map_or(0.0, |pair| pair.2)
        .max(1e-3);
    let legend = Legend {
        scale: Some((&AMOUNT, "0".to_owned(), two_digits(top))),
        keys: Vec::new(),
    };
    let names = Vec::from_iter(columns.iter().map(|column| column.name.clone()));
    let cell = |a: usize, b: usize| match a == b {
        true => (empty(dark), f32::NAN),
        false => (AMOUNT.at(strengths[[a, b]] / top), strengths[[a, b]]),
    };
    let map = Heatmap {
        note: "How strongly the model ties each pair together, once the others are known."
            .to_owned(),
        ..Heatmap::new(names.clone(), names, legend, cell)
    };
    Ok(Couplings { map, strongest })
}
