//! The random choices that make a data set: which rows a subset has, and which grey pixels are on.
//!
//! Run folders store a checksum of the result, so no number here may ever change. That is why
//! no generator is shared with training or taken from `rand`.

use rbmscope_core::dataset::image_shape::split_mix;
use rbmscope_platform::memory::{self, OutOfMemory};

const DATA_SEED: u64 = 0xda7a;

const GOLDEN_32: u32 = 0x9e37_79b9;

/// A reproducible stream of random numbers for one purpose, such as the training rows or the test rows.
#[derive(Clone, Copy)]
pub(super) struct Draws {
    for_rows: u64,
    for_pixels: u64,
}

impl Draws {
    pub fn for_training() -> Self {
        Self::of_stream(0)
    }

    pub fn for_test() -> Self {
        Self::of_stream(1)
    }

    /// The stream that chooses the validation rows. Their pixels are still sampled with the training stream.
    pub fn for_validation() -> Self {
        Self::of_stream(2)
    }

    /// The stream that generates the rows of a built-in source.
    pub fn for_making() -> Self {
        Self::of_stream(3)
    }

    fn of_stream(stream: u64) -> Self {
        let key = split_mix(split_mix(0, DATA_SEED), stream);
        Self {
            for_rows: split_mix(key, 0),
            for_pixels: split_mix(key, 1),
        }
    }

    /// Returns the uniform random number in (0, 1) that a pixel's grey level is compared with.
    #[inline]
    pub fn uniform(self, row: usize, pixel: usize) -> f64 {
        let key = split_mix(self.for_pixels, (row as u64) << 24 | (pixel / 64) as u64);
        let mut x = GOLDEN_32
            .wrapping_mul((pixel % 64) as u32)
            .wrapping_add(key as u32);
        x = (x ^ x >> 16).wrapping_mul(0x21f0_aaad);
        x = (x ^ x >> 15 ^ (key >> 32) as u32).wrapping_mul(0x735a_2d97);
        f64::from(x >> 1 | 1) / f64::from(1_u32 << 31)
    }

    /// Chooses `count` distinct row indices below `rows`, and returns them in ascending order.
    pub fn subset(self, rows: u32, count: u32) -> Result<Vec<u32>, OutOfMemory> {
        let mut generator = Xoshiro::new(self.for_rows);
        let mut is_chosen = memory::collect(rows as usize, (0..rows).map(|_| false))?;
        match Method::for_sizes(rows, count) {
            Method::Floyd => {
                for last in rows - count..rows {
                    let drawn = generator.below_by_carry(last + 1);
                    let row = if is_chosen[drawn as usize] {
                        last
                    } else {
                        drawn
                    };
                    is_chosen[row as usize] = true;
                }
            }
            Method::Shuffle => {
                let mut order = memory::collect(rows as usize, 0..rows)?;
                for place in 0..count {
                    let other = place + generator.below_by_carry(rows - place);
                    order.swap(place as usize, other as usize);
                    is_chosen[order[place as usize] as usize] = true;
                }
            }
            Method::Rejection => {
                let mut missing = count;
                while missing > 0 {
                    let row = generator.below_by_rejection(rows) as usize;
                    missing -= u32::from(!is_chosen[row]);
                    is_chosen[row] = true;
                }
            }
        }
        memory::collect(
            count as usize,
            (0..rows).filter(|&row| is_chosen[row as usize]),
        )
    }
}

enum Method {
    /// Floyd's algorithm (Bentley and Floyd, 1987).
    Floyd,
    /// The first steps of a Fisher–Yates shuffle.
    Shuffle,
    /// Draws rows, rejecting repeats, until there are enough.
    Rejection,
}

impl Method {
    /// The thresholds are those of the crate `rand` 0.10, because some stored run folders hold rows
    /// chosen by that crate.
    fn for_sizes(rows: u32, count: u32) -> Self {
        let is_few = count < 163;
        let is_large = rows >= 500_000;
        let rows_per_choice = match (is_few, is_large) {
            (true, false) => 10.0 + 1.6 * count as f32,
            (true, true) => 70.0 / 9.0 + 8.0 / 45.0 * count as f32,
            (false, false) => 270.0,
            (false, true) => 330.0 / 9.0,
        };
        if count > 11 && (rows as f32) < rows_per_choice * count as f32 {
            Self::Shuffle
        } else if is_few {
            Self::Floyd
        } else {
            Self::Rejection
        }
    }
}

/// xoshiro256++ (Blackman and Vigna, 2021).
struct Xoshiro([u64; 4]);

impl Xoshiro {
    fn new(seed: u64) -> Self {
        Self([0, 1, 2, 3].map(|index| split_mix(seed, index)))
    }

    /// The upper half of the next output.
    fn next(&mut self) -> u32 {
        let [a, b, c, d] = self.0;
        let output = a.wrapping_add(d).rotate_left(23).wrapping_add(a);
        self.0 = [
            a ^ b ^ d,
            a ^ b ^ c,
            a ^ c ^ b << 17,
            (b ^ d).rotate_left(45),
        ];
        (output >> 32) as u32
    }

    /// Multiplies `end` by a random fraction, and returns the integer part and 32 bits of the fractional part.
    fn scaled(&mut self, end: u32) -> (u32, u32) {
        let product = u64::from(self.next()) * u64::from(end);
        ((product >> 32) as u32, product as u32)
    }

    /// Draws an integer below `end` by Canon's method, which draws more bits only if they could carry into the result.
    fn below_by_carry(&mut self, end: u32) -> u32 {
        let (whole, rest) = self.scaled(end);
        let carries = rest > end.wrapping_neg() && rest.overflowing_add(self.scaled(end).0).1;
        whole + u32::from(carries)
    }

    /// Draws an integer below `end` by Lemire's method (2019).
    fn below_by_rejection(&mut self, end: u32) -> u32 {
        let surplus = end.wrapping_neg() % end;
        loop {
            let (whole, rest) = self.scaled(end);
            if rest >= surplus {
                return whole;
            }
        }
    }
}
