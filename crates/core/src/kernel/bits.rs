//! Binary rows, packed 64 units to a word.

use serde::{Deserialize, Serialize};

use crate::serde_fields::as_bytes;

/// Rows of equal length. Bits past the end of a row are always zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BitRows {
    units: usize,
    #[serde(with = "as_bytes")]
    words: Vec<u64>,
}

impl BitRows {
    pub fn zeros(rows: usize, units: usize) -> Self {
        Self {
            units,
            words: vec![0; rows * units.div_ceil(64)],
        }
    }

    pub fn from_fn(rows: usize, units: usize, mut on: impl FnMut(usize, usize) -> bool) -> Self {
        let mut bits = Self::zeros(rows, units);
        for row in 0..rows {
            let words = bits.row_mut(row);
            for unit in 0..units {
                words[unit / 64] |= u64::from(on(row, unit)) << (unit % 64);
            }
        }
        bits
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.stride().max(1)
    }

    pub fn units(&self) -> usize {
        self.units
    }

    /// Words in a row.
    #[inline]
    pub fn stride(&self) -> usize {
        self.units.div_ceil(64)
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline]
    pub(super) fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[u64] {
        &self.words[row * self.stride()..][..self.stride()]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [u64] {
        let stride = self.stride();
        &mut self.words[row * stride..][..stride]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u64]> {
        self.words.chunks_exact(self.stride().max(1))
    }

    #[inline]
    pub fn get(&self, row: usize, unit: usize) -> bool {
        self.row(row)[unit / 64] >> (unit % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, row: usize, unit: usize, on: bool) {
        let word = &mut self.row_mut(row)[unit / 64];
        *word = *word & !(1 << (unit % 64)) | u64::from(on) << (unit % 64);
    }

    pub fn flip(&mut self, row: usize, unit: usize) {
        self.row_mut(row)[unit / 64] ^= 1 << (unit % 64);
    }

    /// `other` must be of the same size.
    pub fn copy_from(&mut self, other: &Self) {
        self.words.copy_from_slice(&other.words);
    }

    pub fn push(&mut self, row: &[u64]) {
        self.words.extend_from_slice(row);
    }

    /// Makes `rows` rows of zeros, keeping the allocation.
    pub fn reset(&mut self, rows: usize) {
        self.words.clear();
        self.words.resize(rows * self.stride(), 0);
    }

    pub fn values(&self, row: usize) -> Vec<f32> {
        (0..self.units)
            .map(|unit| f32::from(self.get(row, unit)))
            .collect()
    }
}

/// The units that are on in a packed row, in order.
#[inline]
pub fn ones(row: &[u64]) -> impl Iterator<Item = usize> + '_ {
    row.iter()
        .enumerate()
        .flat_map(|(index, &word)| ones_of_word(word).map(move |bit| index * 64 + bit))
}

#[inline]
pub(super) fn ones_of_word(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// The word whose lowest `count` bits are set.
#[inline(always)]
pub(super) fn low_bits(count: usize) -> u64 {
    if count >= 64 {
        u64::MAX
    } else {
        (1 << count) - 1
    }
}

/// Bit `j` of word `i` trades places with bit `i` of word `j`.
#[inline(always)]
pub(super) fn transpose_square(words: &mut [u64; 64]) {
    let mut low_halves = u64::MAX;
    for half in [32, 16, 8, 4, 2, 1] {
        low_halves ^= low_halves << half;
        for block in words.chunks_exact_mut(2 * half) {
            let (upper, lower) = block.split_at_mut(half);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> half ^ *lower) & low_halves;
                *upper ^= differing << half;
                *lower ^= differing;
            }
        }
    }
}
