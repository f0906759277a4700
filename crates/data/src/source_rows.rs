//! The rows of a source, and their conversion to visible states.

use super::draws::Draws;
use crate::labels::NO_LABEL;
use crate::table::cells::Cells;
use rbmscope_core::dataset::Split;
use rbmscope_core::dataset::values::Values;
use rbmscope_core::kernel::BitRows;
use rbmscope_core::settings::Binarize;
use rbmscope_platform::memory::{self, OutOfMemory};

pub struct SourceRows {
    pub(super) content: Content,
    /// Each row's class, or `NO_LABEL`.
    pub labels: Option<Vec<u32>>,
}

pub(super) enum Content {
    Images(Images),
    Table(Cells),
}

pub(super) struct Images {
    pub pixels: usize,
    /// Grey levels from 0 to 1. Levels stored as bytes run from 0 to 255.
    pub levels: Values,
}

impl SourceRows {
    pub fn rows(&self) -> usize {
        match &self.content {
            Content::Images(images) => images.rows(),
            Content::Table(cells) => cells.rows(),
        }
    }

    pub fn table(&self) -> Option<&Cells> {
        match &self.content {
            Content::Images(_) => None,
            Content::Table(cells) => Some(cells),
        }
    }

    /// An image's grey levels, or a table's cells with NaN for a missing one.
    pub fn row(&self, row: usize) -> Vec<f32> {
        match &self.content {
            Content::Images(images) => {
                let mut levels = vec![0.0; images.pixels];
                images.levels.read_levels(row, &mut levels);
                levels
            }
            Content::Table(cells) => (0..cells.columns.len())
                .map(|column| cells.get(row, column).unwrap_or(f32::NAN))
                .collect(),
        }
    }

    /// The mean level of the pixels, or of a table's binary, grey and category units.
    pub fn mean(&self) -> f64 {
        match &self.content {
            Content::Images(Images { levels, .. }) => {
                levels.sum() / f64::from(levels.full_level()) / levels.len() as f64
            }
            Content::Table(Cells { columns, .. }) => {
                let means = columns.unit_means().into_iter().enumerate();
                let levels: Vec<f64> = means
                    .filter(|&(unit, _)| !columns[columns.column_of(unit)].is_real())
                    .map(|(_, mean)| mean.into())
                    .collect();
                levels.iter().fold(0.0, |total, level| total + level) / levels.len().max(1) as f64
            }
        }
    }

    /// True if any grey level lies strictly between 0 and 1.
    pub fn is_grey(&self) -> bool {
        match &self.content {
            Content::Images(images) => images.is_grey(),
            Content::Table(cells) => cells.is_grey(),
        }
    }

    /// True if there are labels, and no row lacks its own.
    pub fn has_every_label(&self) -> bool {
        self.labels
            .as_ref()
            .is_some_and(|labels| !labels.contains(&NO_LABEL))
    }

    /// The states of the given rows, with a one-hot label unit for each of the `classes` classes.
    pub(super) fn prepare(
        &self,
        rows: &[u32],
        classes: usize,
        binarize: Binarize,
        draws: Draws,
    ) -> Result<Split, OutOfMemory> {
        let mut split = match &self.content {
            Content::Images(images) => images.prepare(rows, classes, binarize, draws)?,
            Content::Table(cells) => cells.prepare(rows, classes, binarize, draws)?,
        };
        if let Some(labels) = self.labels.as_ref().filter(|_| classes > 0) {
            split.labels = memory::map(rows, |row| labels[row as usize] as u8)?;
        }
        let first_label = split.bits.units() - classes;
        for (row, &class) in split.labels.iter().enumerate() {
            split.bits.set(row, first_label + usize::from(class), true);
        }
        Ok(split)
    }
}

impl Images {
    fn rows(&self) -> usize {
        self.levels.len() / self.pixels
    }

    fn is_grey(&self) -> bool {
        let full = self.levels.full_level();
        self.levels.any(|level| level != 0.0 && level != full)
    }

    fn prepare(
        &self,
        rows: &[u32],
        classes: usize,
        binarize: Binarize,
        draws: Draws,
    ) -> Result<Split, OutOfMemory> {
        let bits = self.binarize(rows, self.pixels + classes, binarize, draws)?;
        let keeps_levels = matches!(binarize, Binarize::None | Binarize::Fresh) && self.is_grey();
        if keeps_levels {
            memory::check(self.levels.bytes() / self.rows() * rows.len())?;
        }
        Ok(Split {
            pixels: self.pixels,
            levels: keeps_levels.then(|| self.levels.pick_rows(rows, self.pixels)),
            is_fresh: binarize == Binarize::Fresh,
            ..Split::of_bits(bits)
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
