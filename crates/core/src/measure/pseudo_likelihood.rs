//! How well a model tells each pixel from all the others. It needs no ln Z, and higher is better.
//!
//! ```text
//! X · mean ln σ(F(x′) − F(x))        x′ is x with one pixel flipped
//! ```

use crate::dataset::Split;
use crate::kernel::{RandomStream, softplus};
use crate::rbm::Gibbs;

/// The total number of flips, shared among the rows. One flip for each row would be too noisy for comparing arms.
const FLIPS: usize = 20_000;
const ROWS_AT_ONCE: usize = 64;

/// The pseudo-likelihood over these `rows` of the split. Every model gets the same flips.
pub(super) fn of(model: Gibbs<'_>, split: &Split, rows: &[usize]) -> f64 {
    let pixels = model.rbm.layout.pixels();
    let flips = (FLIPS / rows.len()).clamp(1, pixels);
    // A row's flips are evenly spaced from a random start, so if there are as many flips as pixels, each pixel is
    // flipped once.
    let pixel_of = |row: usize, flip: usize| {
        let start = (RandomStream::new(1).uniform(row, 0) * pixels as f64) as usize;
        (start + flip * pixels / flips) % pixels
    };
    let (mut chains, mut total) = (model.chains(0), 0.0);
    for rows in rows.chunks(ROWS_AT_ONCE) {
        chains.reset(rows.len());
        for (chain, &row) in rows.iter().enumerate() {
            let state = chains.visible.states.row_mut(chain);
            state.copy_from_slice(split.bits.row(row));
        }
        chains.update_hidden_sums(model.tables);
        let unflipped: Vec<f64> = (0..rows.len())
            .map(|chain| model.hidden_term(&chains, chain))
            .collect();
        for flip in 0..flips {
            for (chain, &row) in rows.iter().enumerate() {
                chains.visible.states.flip(chain, pixel_of(row, flip));
            }
            chains.update_hidden_sums(model.tables);
            for (chain, &row) in rows.iter().enumerate() {
                let pixel = pixel_of(row, flip);
                total -= softplus(model.fall_by_flip(&chains, chain, pixel, unflipped[chain]));
                chains.visible.states.flip(chain, pixel);
            }
        }
    }
    pixels as f64 * total / (rows.len() * flips) as f64
}
