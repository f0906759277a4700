//! What a model of a table or an alignment has learned, by the names of the columns.

mod comparison;
mod correlations;
mod couplings;
mod distributions;
mod expectations;
mod histograms;
mod logo;
mod logos;
mod rows;
#[cfg(test)]
mod tests;
mod units;

pub use comparison::{Compared, draw_samples};
pub use correlations::Correlations;
pub use couplings::{Couplings, couplings};
pub use distributions::{Distribution, cells_of};
pub use expectations::{Expectations, Fixed};
pub use histograms::Histograms;
pub use logo::Logo;
pub use logos::Logos;
pub use rows::TextRows;
pub use units::{describe_unit, strongest_first, wiring, wiring_with_values};

use rbmscope_core::dataset::Columns;
use rbmscope_core::rbm::Rbm;

/// A picture lists at most this many columns, the first ones.
pub const MOST_LISTED_COLUMNS: usize = 400;

/// A sentence that says how many of `count` columns a picture leaves out, if it lists only `most`.
fn left_out(count: usize, most: usize) -> String {
    if count > most {
        format!(" Only the first {most} of the {count} columns are shown.")
    } else {
        String::new()
    }
}

/// The columns of a model of a table or an alignment.
pub fn columns_of(rbm: &Rbm) -> &Columns {
    rbm.layout
        .columns
        .as_deref()
        .expect("only a table is shown by name")
}
