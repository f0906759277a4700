//! Where a row's pixels lie in its image, and the scrambling of `data.shuffle_pixels`.

use serde::{Deserialize, Serialize};

const ROUNDS: u64 = 6;

/// The size of an image, and the mapping between pixels and places. A *place* is a position in the displayed image,
/// counted line by line. It equals the pixel's index, unless scrambled data is being shown unscrambled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    pub width: usize,
    pub height: usize,
    pub unscrambles: bool,
}

impl ImageShape {
    pub fn new(width: usize, height: usize) -> Self {
        Self {
            width,
            height,
            unscrambles: false,
        }
    }

    pub fn pixels(self) -> usize {
        self.width * self.height
    }

    /// Whether the rows are not images at all.
    pub fn is_strip(self) -> bool {
        self.height == 1
    }

    /// The word shown to users for one value of a row: "column" or "pixel".
    pub fn word(self) -> &'static str {
        if self.is_strip() { "column" } else { "pixel" }
    }

    #[inline]
    pub fn pixel_at(self, place: usize) -> usize {
        if self.unscrambles {
            scrambled(place, self.pixels())
        } else {
            place
        }
    }

    #[inline]
    pub fn place_of(self, pixel: usize) -> usize {
        if self.unscrambles {
            permuted(pixel, self.pixels(), (0..ROUNDS).rev())
        } else {
            pixel
        }
    }

    /// A pixel's column and line.
    pub fn position(self, pixel: usize) -> [usize; 2] {
        let place = self.place_of(pixel);
        [place % self.width, place / self.width]
    }

    /// Every pair of pixels that share an edge, each pair once.
    pub fn neighbours(self) -> Vec<[usize; 2]> {
        let across = (0..self.pixels())
            .filter(|place| (place + 1) % self.width != 0)
            .map(|place| [place, place + 1]);
        let down = (self.width..self.pixels()).map(|place| [place - self.width, place]);
        across
            .chain(down)
            .map(|pair| pair.map(|place| self.pixel_at(place)))
            .collect()
    }
}

/// The pixel to which scrambling moves the one at `place`. Stored results depend on it, so it may never change.
pub fn scrambled(place: usize, pixels: usize) -> usize {
    permuted(place, pixels, 0..ROUNDS)
}

/// Permutes `0..count` with a Feistel network, repeated until the result is below `count`. This needs no table, and
/// running the rounds in reverse inverts it.
fn permuted(mut index: usize, count: usize, rounds: impl Iterator<Item = u64> + Clone) -> usize {
    let half = count.next_power_of_two().ilog2().div_ceil(2);
    let low_bits = (1 << half) - 1;
    loop {
        let mut halves = [index >> half, index & low_bits];
        for round in rounds.clone() {
            let altered = (round % 2) as usize;
            halves[altered] ^= split_mix(round, halves[1 - altered] as u64) as usize & low_bits;
        }
        index = halves[0] << half | halves[1];
        if index < count {
            return index;
        }
    }
}

const GOLDEN_64: u64 = 0x9e37_79b9_7f4a_7c15;

/// Output number `index` of SplitMix64 (Steele, Lea and Flood, 2014), counting from 0. Stored results depend on this
/// function, so it must never change.
#[inline]
pub fn split_mix(seed: u64, index: u64) -> u64 {
    let mut z = seed.wrapping_add(GOLDEN_64.wrapping_mul(index + 1));
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unscrambling_undoes_scrambling_and_no_neighbourhood_survives() {
        for (width, height) in [(1, 1), (3, 1), (4, 4), (28, 28), (31, 33)] {
            let shape = ImageShape {
                unscrambles: true,
                ..ImageShape::new(width, height)
            };
            let returns = |place: usize| shape.place_of(shape.pixel_at(place)) == place;
            assert!((0..shape.pixels()).all(returns));
            let kept = shape.neighbours().into_iter();
            let kept = kept.filter(|[a, b]| [1, width].contains(&a.abs_diff(*b)));
            assert!(kept.count() < 20);
        }
    }
}
