//! What a model of a table or an alignment has learned, by the names of the columns.

mod correlations;
mod couplings;
mod distributions;
mod logo;
#[cfg(test)]
mod tests;
mod units;

pub use correlations::Correlations;
pub use couplings::{Couplings, couplings};
pub use distributions::{Distribution, cells_of};
pub use logo::Logo;
pub use units::{describe_unit, strongest_first, wiring, wiring_with_values};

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
