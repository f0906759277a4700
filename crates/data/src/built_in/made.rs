//! Synthetic data sets, each with a known ground truth to compare a model with.

use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::dataset::{Truth, image_shape};
use rbmscope_core::kernel::Mask;
use rbmscope_core::settings::{Settings, SourceName};

use super::{ising, planted};
use crate::raw::{RawRows, RawSplits};

/// The side of the images, the number of training rows and the number of test rows.
pub const MADE_SIZES: (usize, usize, usize) = (planted::SIDE, 5000, 1000);
const _: () = assert!(planted::SIDE == ising::SIDE);

/// Returns the ground truth of a synthetic source. `width` and `height` are those of the images as they were read.
pub fn truth(settings: &Settings, width: usize, height: usize) -> Option<Truth> {
    match SourceName::of(&settings.source) {
        SourceName::Ising => Some(Truth::Lattice),
        SourceName::Planted => {
            let patches = planted::patches();
            let mut mask = Mask::zeros(patches.len(), width * height);
            for (cause, patch) in patches.into_iter().enumerate() {
                for mut pixel in patch {
                    if settings.transpose {
                        pixel = pixel % height * width + pixel / height;
                    }
                    if settings.shuffle_pixels {
                        pixel = image_shape::scrambled(pixel, width * height);
                    }
                    mask.set(cause, pixel, true);
                }
            }
            Some(Truth::Wiring(mask))
        }
        _ => None,
    }
}

/// Generates the training and test rows. `images` returns the pixels of as many rows as it is asked for.
pub fn parts(images: impl FnOnce(usize) -> Vec<u8>) -> RawSplits {
    let (side, rows, test_rows) = MADE_SIZES;
    let mut train = images(rows + test_rows);
    let test = train.split_off(rows * side * side);
    let raw = |levels: Vec<u8>| RawRows {
        shape: Some([side; 2]),
        ..RawRows::new(side * side, Numbers::Bytes(levels))
    };
    (raw(train), Some(raw(test)))
}
