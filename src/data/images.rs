//! Images as a reader gives them, and their way to rows of bits.

use super::Split;
use crate::experiment::Binarize;
use crate::kernel::{BitRows, Noise};

/// Subsets and binarization draw from this seed, so that every run sees the same data.
const DATA_SEED: u64 = 0xda7a;

pub(super) struct Images {
    pub width: usize,
    pub height: usize,
    /// Row by row, out of 255.
    pub levels: Vec<u8>,
    pub labels: Option<Vec<u8>>,
}

impl Images {
    pub fn len(&self) -> usize {
        self.levels.len() / (self.width * self.height)
    }

    /// `classes` are the labels that get a unit, in order. Each `stream` has draws of its own.
    pub fn prepare(&self, subset: Option<usize>, classes: &[u8], binarize: Binarize, stream: u64) -> Split {
        let (pixels, noise) = (self.width * self.height, Noise::new(DATA_SEED).branch(stream));
        let mut rows = match subset {
            Some(count) => rand::seq::index::sample(&mut noise.branch(0).rng(), self.len(), count).into_vec(),
            None => (0..self.len()).collect(),
        };
        rows.sort_unstable();
        let image = |row: usize| &self.levels[row * pixels..][..pixels];
        let draws = noise.branch(1);
        let mut bits =
            BitRows::from_fn(rows.len(), pixels + classes.len(), |row, pixel| match image(rows[row]).get(pixel) {
                None | Some(0) => false,
                Some(&level) if binarize == Binarize::Threshold => level >= 128,
                Some(&level) => draws.uniform(rows[row], pixel) * 255.0 < f64::from(level),
            });
        let labels = self.labels.as_ref().filter(|_| !classes.is_empty());
        let class_of = |labels: &Vec<u8>, row: usize| classes.partition_point(|&class| class < labels[row]) as u8;
        let labels: Vec<u8> =
            labels.map(|labels| rows.iter().map(|&row| class_of(labels, row)).collect()).unwrap_or_default();
        for (row, &class) in labels.iter().enumerate() {
            bits.set(row, pixels + usize::from(class), true);
        }
        let stays_grey = binarize == Binarize::None && self.levels.iter().any(|&level| level != 0 && level != 255);
        let grey = stays_grey.then(|| rows.iter().flat_map(|&row| image(row)).copied().collect());
        Split { bits, grey, labels, pixels }
    }
}
