//! Rows of grey levels from 0 to 1, and their conversion to rows of bits.

use super::draws::Draws;
use rbmscope_core::dataset::Split;
use rbmscope_core::dataset::values::Values;
use rbmscope_core::kernel::BitRows;
use rbmscope_core::settings::Binarize;
use rbmscope_platform::memory::{self, OutOfMemory};

pub struct Images {
    pub(super) pixels: usize,
    /// Levels stored as bytes run from 0 to 255.
    pub(super) levels: Values,
    /// Each row's class.
    pub labels: Option<Vec<u32>>,
}

impl Images {
    pub fn rows(&self) -> usize {
        self.levels.len() / self.pixels
    }

    pub fn row(&self, row: usize) -> Vec<f32> {
        let mut levels = vec![0.0; self.pixels];
        self.levels.read_levels(row, &mut levels);
        levels
    }

    pub fn mean(&self) -> f64 {
        self.levels.sum() / f64::from(self.levels.full_level()) / self.levels.len() as f64
    }

    /// True if any level lies strictly between 0 and 1.
    pub fn is_grey(&self) -> bool {
        let full = self.levels.full_level();
        self.levels.any(|level| level != 0.0 && level != full)
    }

    /// Binarizes the given rows, and appends a one-hot label unit for each of the `classes` classes.
    pub(super) fn prepare(
        &self,
        rows: &[u32],
        classes: usize,
        binarize: Binarize,
        draws: Draws,
    ) -> Result<Split, OutOfMemory> {
        let pixels = self.pixels;
        let labels = match &self.labels {
            Some(labels) if classes > 0 => memory::map(rows, |row| labels[row as usize] as u8)?,
            _ => Vec::new(),
        };
        let mut bits = self.binarize(rows, pixels + classes, binarize, draws)?;
        for (row, &class) in labels.iter().enumerate() {
            bits.set(row, pixels + usize::from(class), true);
        }
        let keeps_levels = matches!(binarize, Binarize::None | Binarize::Fresh) && self.is_grey();
        if keeps_levels {
            memory::check(self.levels.bytes() / self.rows() * rows.len())?;
        }
        let levels = keeps_levels.then(|| self.levels.pick_rows(rows, pixels));
        Ok(Split {
            bits,
            levels,
            is_fresh: binarize == Binarize::Fresh,
            labels,
            pixels,
        })
    }

    fn binarize(
        &self,
        rows: &[u32],
        units: usize,
        binarize: Binarize,
        draws: Draws,
    ) -> Result<BitRows, OutOfMemory> {
        memory::check(
            rows.len()
                .saturating_mul(size_of::<u64>() * units.div_ceil(64)),
        )?;
        let mut bits = BitRows::zeros(rows.len(), units);
        let mut scratch = vec![0.0; self.pixels];
        let full = self.levels.full_level();
        for (place, &row) in rows.iter().enumerate() {
            let words = bits.row_mut(place);
            self.levels
                .for_each_nonzero(row as usize, &mut scratch, |pixel, level| {
                    let is_on = match binarize {
                        Binarize::Threshold => level >= 0.5 * full,
                        _ => {
                            draws.uniform(row as usize, pixel) * f64::from(full) < f64::from(level)
                        }
                    };
                    words[pixel / 64] |= u64::from(is_on) << (pixel % 64);
                });
        }
        Ok(bits)
    }
}
