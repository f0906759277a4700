//! Converts the pixels of image files to grey levels from 0 to 255.

use image::DynamicImage;
use serde::{Deserialize, Serialize};

/// The possible bit depths. A camera may use only this many bits of a 16-bit file.
const DEPTHS: [u8; 5] = [8, 10, 12, 14, 16];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tone {
    /// The number of bits that 16-bit images actually use.
    pub bits: u8,
    /// True if the background behind transparent pixels is black, and false if it is white.
    pub on_black: bool,
}

/// Statistics of the images that have been read from a folder so far.
#[derive(Default)]
pub struct Survey {
    pub is_coloured: bool,
    pub is_clear: bool,
    /// The highest value of any 16-bit image.
    pub deepest: Option<u16>,
    pixels: u64,
    /// `cover` is the sum of the pixels' opacities, and `ink` is the sum of grey level times opacity.
    cover: u64,
    ink: u64,
}

impl Tone {
    pub const PLAIN: Self = Self {
        bits: 16,
        on_black: false,
    };

    pub fn is_valid(self) -> bool {
        DEPTHS.contains(&self.bits)
    }

    pub fn convert(self, image: &DynamicImage, survey: &mut Survey, levels: &mut Vec<u8>) {
        let colour = image.color();
        let is_grey = |pixel: &image::Rgb<u16>| pixel[0] == pixel[1] && pixel[1] == pixel[2];
        survey.is_coloured =
            survey.is_coloured || colour.has_color() && !image.to_rgb16().pixels().all(is_grey);
        let mut greys = image.to_luma_alpha8();
        if colour.bytes_per_pixel() > colour.channel_count() {
            let full = f32::from(u16::MAX >> (16 - self.bits));
            for (grey, deep) in greys.pixels_mut().zip(image.to_luma16().pixels()) {
                survey.deepest = survey.deepest.max(Some(deep[0]));
                if self.bits < 16 {
                    grey[0] = (255.0 * f32::from(deep[0]) / full).round() as u8;
                }
            }
        }
        for &image::LumaA([grey, cover]) in greys.pixels() {
            survey.is_clear |= cover < u8::MAX;
            survey.pixels += 1;
            survey.cover += u64::from(cover);
            survey.ink += u64::from(grey) * u64::from(cover);
            let covered = |level: u8| (u16::from(level) * u16::from(cover) / 255) as u8;
            levels.push(if self.on_black {
                covered(grey)
            } else {
                u8::MAX - covered(u8::MAX - grey)
            });
        }
    }
}

impl Survey {
    /// Chooses the smallest bit depth that holds every value, and a background that contrasts with the drawing. Returns
    /// `None` if no image is 16-bit or transparent.
    pub fn tone(&self) -> Option<Tone> {
        let holds = |bits: &u8| {
            self.deepest
                .is_some_and(|deepest| deepest <= u16::MAX >> (16 - bits))
        };
        let is_mostly_clear = 2 * self.cover < 255 * self.pixels;
        (self.deepest.is_some() || self.is_clear).then(|| Tone {
            bits: DEPTHS.into_iter().find(holds).unwrap_or(16),
            on_black: is_mostly_clear && self.ink > 192 * self.cover,
        })
    }
}
