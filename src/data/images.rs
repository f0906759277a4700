//! Rows of levels from 0 to 1, and their way to rows of bits.

use super::Split;
use super::draws::Draws;
use super::numbers::Numbers;
use crate::experiment::Binarize;
use crate::kernel::BitRows;

pub struct Images {
    pub(super) pixels: usize,
    /// Row by row. Bytes are out of 255.
    pub(super) levels: Numbers,
    /// Each row's class.
    pub labels: Option<Vec<u32>>,
}

/// The value that stands for 1.
fn full_level(levels: &Numbers) -> f32 {
    if matches!(levels, Numbers::Bytes(_)) { 255.0 } else { 1.0 }
}

impl Images {
    pub fn rows(&self) -> usize {
        self.levels.len() / self.pixels
    }

    pub fn row(&self, row: usize) -> Vec<f32> {
        let indices = row * self.pixels..(row + 1) * self.pixels;
        indices.map(|index| self.levels.get(index) / full_level(&self.levels)).collect()
    }

    pub fn mean(&self) -> f64 {
        let sum = match &self.levels {
            Numbers::Bytes(levels) => levels.iter().copied().map(u64::from).sum::<u64>() as f64 / 255.0,
            Numbers::Floats(levels) => levels.iter().copied().map(f64::from).sum(),
        };
        sum / self.levels.len() as f64
    }

    /// Each of `classes` gets a unit.
    pub(super) fn prepare(&self, subset: Option<usize>, classes: usize, binarize: Binarize, draws: Draws) -> Split {
        let (pixels, full) = (self.pixels, full_level(&self.levels));
        let rows: Vec<usize> = match subset {
            Some(count) => draws.subset(self.rows() as u32, count as u32).into_iter().map(|row| row as usize).collect(),
            None => (0..self.rows()).collect(),
        };
        let mut bits = BitRows::from_fn(rows.len(), pixels + classes, |row, pixel| {
            match if pixel < pixels { self.levels.get(rows[row] * pixels + pixel) } else { 0.0 } {
                0.0 => false,
                level if binarize == Binarize::Threshold => level >= 0.5 * full,
                level => draws.uniform(rows[row], pixel) * f64::from(full) < f64::from(level),
            }
        });
        let labels = self.labels.as_ref().filter(|_| classes > 0);
        let labels: Vec<u8> =
            labels.map(|labels| rows.iter().map(|&row| labels[row] as u8).collect()).unwrap_or_default();
        for (row, &class) in labels.iter().enumerate() {
            bits.set(row, pixels + usize::from(class), true);
        }
        let is_grey = |index: usize| ![0.0, full].contains(&self.levels.get(index));
        let stays_grey = binarize == Binarize::None && (0..self.levels.len()).any(is_grey);
        let grey = stays_grey.then(|| self.levels.pick(rows.iter().flat_map(|row| row * pixels..(row + 1) * pixels)));
        Split { bits, grey, labels, pixels }
    }
}
