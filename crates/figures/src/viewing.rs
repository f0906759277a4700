//! What a picture of a model needs besides the model.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use rbmscope_core::dataset::{Dataset, ImageShape};
use rbmscope_core::measure::matching::Matching;
use rbmscope_core::measure::pixel_maps::spreads;
use rbmscope_core::measure::unit_order::Centres;
use rbmscope_core::rbm::Rbm;
use rbmscope_lab::transfer::by_identity;

/// In images of up to this many pixels, a viewer can make out each individual weight.
const TINY_IMAGE: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub struct ViewOptions {
    #[serde(with = "by_identity")]
    pub data: Arc<Dataset>,
    pub shape: ImageShape,
    pub dark: bool,
}

impl PartialEq for ViewOptions {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.data, &other.data) && (self.shape, self.dark) == (other.shape, other.dark)
    }
}

impl ViewOptions {
    /// The default options: a light background, and the image shape that the model sees.
    pub fn of(data: &Arc<Dataset>) -> Self {
        Self {
            data: data.clone(),
            shape: data.shape(),
            dark: false,
        }
    }

    /// Returns the pixel whose mean is closest to 0.5. In a tie, the pixel nearest to the middle wins.
    pub fn busiest_pixel(&self) -> usize {
        let (means, ImageShape { width, height, .. }) = (self.data.unit_means(), self.shape);
        let rank = |pixel: usize| {
            (
                (means[pixel] - 0.5).abs(),
                pixel.abs_diff((height - 1) / 2 * width + (width - 1) / 2),
            )
        };
        let order = |&a: &usize, &b: &usize| {
            rank(a)
                .0
                .total_cmp(&rank(b).0)
                .then(rank(a).1.cmp(&rank(b).1))
        };
        (0..means.len()).min_by(order).unwrap_or(0)
    }

    /// True if the images are large enough that units are best shown with `Lens::Effect` and ordered by position,
    /// instead of with plain weights and ordered by number.
    pub fn has_large_images(&self) -> bool {
        self.data.has_rows() && self.data.columns.is_none() && self.shape.pixels() > TINY_IMAGE
    }

    /// Orders all units into pages of `page` tiles. Each page arranges its units by their position in the image, and
    /// the strongest units come first. If the true wiring is known, the units that match its causes come first instead.
    pub fn in_pages(&self, rbm: &Rbm, page: usize, columns: usize) -> Vec<usize> {
        let Some(truth) = self.data.true_wiring() else {
            return self.centres(rbm).in_pages(page.max(1), columns.max(1));
        };
        let matching = Matching::of_masks(truth, &rbm.mask, truth.visible());
        let mut units: Vec<usize> = matching.0.into_iter().flatten().collect();
        let spare: Vec<usize> = (0..rbm.hidden())
            .filter(|unit| !units.contains(unit))
            .collect();
        units.extend(spare);
        units
    }

    /// Chooses at most `count` units that are representative of a model.
    pub fn telling_units(&self, rbm: &Rbm, count: usize, columns: usize) -> Vec<usize> {
        let mut units = self.in_pages(rbm, count, columns);
        units.truncate(count);
        units
    }

    /// Orders all units by the position of their centres in the image, line by line.
    pub fn in_reading_order(&self, rbm: &Rbm) -> Vec<usize> {
        let mut units: Vec<usize> = (0..rbm.hidden()).collect();
        self.centres(rbm).arrange(&mut units, 1);
        units
    }

    fn centres(&self, rbm: &Rbm) -> Centres {
        Centres::of(rbm, &spreads(&self.data), self.shape)
    }
}
