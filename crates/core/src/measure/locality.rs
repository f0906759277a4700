//! Whether a unit's links lie together in the image.

use crate::dataset::ImageShape;
use crate::kernel::Mask;

/// A mask whose locality is below this multiple of chance is described as scattered.
const STRUCTURED: f64 = 1.25;
/// From this multiple of chance upwards, patches are visible to the eye.
const PATCHY: f64 = 1.6;

/// How often a pixel next to a linked pixel is linked to the same unit. Unlike a radius, this measure suits patches
/// that wrap round or lie apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Locality {
    pub beside: f64,
    /// The expected value of `beside` if each unit had the same number of links at random pixels.
    pub by_chance: f64,
    /// The share of all links that is present.
    pub density: f64,
}

impl Locality {
    pub fn of(mask: &Mask, shape: ImageShape) -> Self {
        let (pixels, degrees) = (shape.pixels(), mask.degrees(shape.pixels()));
        let users = mask.pixel_use(pixels);
        let (mut both, mut either) = (0.0, 0.0);
        for [a, b] in shape.neighbours() {
            both += 2.0 * f64::from(mask.units_in_common(a, b));
            either += f64::from(users[a] + users[b]);
        }
        let links: f64 = degrees.iter().copied().map(f64::from).sum();
        let pairs: f64 = degrees
            .iter()
            .map(|&degree| f64::from(degree) * f64::from(degree.saturating_sub(1)))
            .sum();
        Self {
            beside: both / f64::max(either, 1.0),
            by_chance: pairs / (links * (pixels - 1) as f64).max(1.0),
            density: links / (mask.hidden() * pixels) as f64,
        }
    }

    /// What there is to see in the mask, as a sentence.
    pub fn describe(&self, shape: ImageShape) -> String {
        let (share, times) = (
            crate::settings::show_share(self.density),
            self.beside / self.by_chance.max(f64::MIN_POSITIVE),
        );
        let word = shape.word();
        match self.density {
            1.0 => format!("The mask is dense: every unit is linked to every {word}."),
            0.0 => format!("No unit is linked to any {word}."),
            _ if shape.is_strip() => format!("The mask has {share} of the links."),
            0.5.. => {
                format!("The mask has {share} of the links, which is too many to form patches.")
            }
            _ if times < STRUCTURED => {
                format!(
                    "The mask has {share} of the links. They are scattered, like those of a random mask."
                )
            }
            _ if times < PATCHY => format!(
                "The mask has {share} of the links. They are mostly scattered: neighbours are linked only {times:.1} times as often as by chance."
            ),
            _ => format!(
                "The mask has {share} of the links. They form patches: neighbours are linked {times:.1} times as often as by chance."
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::matching::random_like;

    #[test]
    fn patches_are_local_and_a_random_mask_is_as_chance_has_it() {
        let shape = ImageShape::new(12, 12);
        let patches = Mask::from_fn(300, 144, |_, pixel| {
            (4..8).contains(&(pixel % 12)) && (4..8).contains(&(pixel / 12))
        });
        let of_patches = Locality::of(&patches, shape);
        assert_eq!(
            (of_patches.beside, of_patches.by_chance),
            (0.75, 15.0 / 143.0)
        );
        assert!(of_patches.describe(shape).contains("form patches"));
        let sparse = Mask::from_fn(4, 784, |unit, pixel| pixel % 262 == unit);
        let shape_of_digits = ImageShape::new(28, 28);
        assert!(
            Locality::of(&sparse, shape_of_digits)
                .describe(shape_of_digits)
                .contains("has 0.38 % of the links")
        );
        let of_random = Locality::of(&random_like(&patches, 144), shape);
        assert!((of_random.beside - of_random.by_chance).abs() < 0.01);
        assert!(of_random.describe(shape).contains("are scattered"));
        assert!(
            Locality::of(&Mask::full(3, 144), shape)
                .describe(shape)
                .contains("is dense")
        );
    }
}
