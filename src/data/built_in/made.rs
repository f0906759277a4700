//! The sources that are made up on the spot, with a truth to hold a model against.

use serde::{Deserialize, Serialize};

use super::{ising, planted};
use crate::data::image_shape;
use crate::data::numbers::Numbers;
use crate::data::raw::{Parts, Raw};
use crate::experiment::{Settings, SourceName};
use crate::kernel::Mask;

/// The side of the images, and the training and test rows.
pub const MADE_SIZES: (usize, usize, usize) = (planted::SIDE, 5000, 1000);
const _: () = assert!(planted::SIDE == ising::SIDE);

/// What is known of how a source was made.
#[derive(Debug, Serialize, Deserialize)]
pub enum Truth {
    /// A row for each hidden cause, with links to the pixels that it lights.
    Wiring(Mask),
    /// The pixels are the spins of an Ising lattice.
    Lattice,
}

impl Truth {
    /// `width` and `height` are those of the images as they were read.
    pub fn of(settings: &Settings, width: usize, height: usize) -> Option<Self> {
        match SourceName::of(&settings.source) {
            SourceName::Ising => Some(Self::Lattice),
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
                Some(Self::Wiring(mask))
            }
            _ => None,
        }
    }
}

/// `images` gives so many rows.
pub fn parts(images: impl FnOnce(usize) -> Vec<u8>) -> Parts {
    let (side, rows, test_rows) = MADE_SIZES;
    let mut train = images(rows + test_rows);
    let test = train.split_off(rows * side * side);
    let raw = |levels: Vec<u8>| Raw {
        shape: Some([side; 2]),
        ..Raw::new(side * side, Numbers::Bytes(levels))
    };
    (raw(train), Some(raw(test)))
}
