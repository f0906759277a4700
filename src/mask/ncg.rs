//! Network Connectivity Gradient. Every possible link has a strength `S`, and each batch does
//!
//! ```text
//! S ← clip(S + α_A · G ⊙ W, 0, 1)      W unmasked, so absent links get a gradient too
//! A ← 1 where S ≥ γ
//! ```
//!
//! `kernel::plain::update` spells this out for one link.

use rand::RngExt;

use crate::experiment::Settings;
use crate::kernel::{Grid, Mask, NcgRule, Noise};

pub fn rule(settings: &Settings, pixels: usize) -> NcgRule {
    NcgRule {
        rate: (settings.mask_rate() * settings.alpha) as f32,
        on_at: (settings.threshold + settings.hysteresis / 2.0) as f32,
        off_below: (settings.threshold - settings.hysteresis / 2.0) as f32,
        pixels,
    }
}

/// U(γ, 1) for present links and U(0, γ) for absent ones. Links to labels stay at 1.
pub fn draw_strengths(mask: &Mask, pixels: usize, threshold: f32, noise: Noise) -> Grid {
    let mut rng = noise.rng();
    Grid::from_fn(mask.hidden(), mask.visible(), |unit, pixel| match mask.get(unit, pixel) {
        _ if pixel >= pixels => 1.0,
        true => threshold + (1.0 - threshold) * rng.random::<f32>(),
        false => threshold * rng.random::<f32>(),
    })
}

/// The mask that these strengths give, coming from `mask`.
pub fn thresholded(mask: &Mask, strength: &Grid, rule: NcgRule) -> Mask {
    Mask::from_fn(mask.hidden(), mask.visible(), |unit, pixel| {
        pixel >= rule.pixels
            || strength.get(unit, pixel) >= if mask.get(unit, pixel) { rule.off_below } else { rule.on_at }
    })
}
