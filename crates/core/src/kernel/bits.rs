//! Rows of a layer, packed 64 binary units to a word. Each real column adds one word at the end of a row.

use serde::{Deserialize, Serialize};

use crate::serde_fields::as_bytes;
use std::sync::Arc;

/// Rows of equal length. Bits past the end of a row are always zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BitRows {
    units: usize,
    /// The first of the two units of each real column. The bits of those units are always zero.
    reals: Arc<[usize]>,
    #[serde(with = "as_bytes")]
    words: Vec<u64>,
}

impl BitRows {
    pub fn zeros(rows: usize, units: usize) -> Self {
        Self::with_reals(rows, units, Arc::default())
    }

    pub fn with_reals(rows: usize, units: usize, reals: Arc<[usize]>) -> Self {
        let words = vec![0; rows * (units.div_ceil(64) + reals.len())];
        Self {
            units,
            reals,
            words,
        }
    }

    /// This many rows of zeros, for the same units.
    pub fn blank(&self, rows: usize) -> Self {
        Self::with_reals(rows, self.units, self.reals.clone())
    }

    /// These rows, which must be for the same units.
    pub fn with_rows<'a>(&self, rows: impl IntoIterator<Item = &'a [u64]>) -> Self {
        let mut all = self.blank(0);
        rows.into_iter().for_each(|row| all.push(row));
        all
    }

    #[inline]
    pub fn has_reals(&self) -> bool {
        !self.reals.is_empty()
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
        self.units.div_ceil(64) + self.reals.len()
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

    /// The units of a row that are not zero, each with its value.
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f32)> {
        entries(self.row(row), &self.reals)
    }

    pub fn write_values(&self, row: usize, values: &mut [f32]) {
        values.fill(0.0);
        self.entries(row)
            .for_each(|(unit, value)| values[unit] = value);
    }

    pub fn values(&self, row: usize) -> Vec<f32> {
        let mut values = vec![0.0; self.units];
        self.write_values(row, &mut values);
        values
    }

    /// Appends a row, given the value of each unit.
    pub fn push_values(&mut self, values: &[f32]) {
        let row = self.len();
        self.words.resize((row + 1) * self.stride(), 0);
        (0..self.units).for_each(|unit| self.set(row, unit, values[unit] != 0.0));
        for (place, &unit) in self.reals.clone().iter().enumerate() {
            self.set(row, unit, false);
            self.set(row, unit + 1, false);
            let word = self.units.div_ceil(64) + place;
            self.row_mut(row)[word] = real_word(values[unit]);
        }
    }

    /// The squared distance between two packed rows for these units. Without real columns, it is the number of units
    /// that differ.
    #[inline]
    pub fn distance(&self, a: &[u64], b: &[u64]) -> f32 {
        let bits = self.units.div_ceil(64);
        let differing: u32 = a[..bits]
            .iter()
            .zip(b)
            .map(|(a, b)| (a ^ b).count_ones())
            .sum();
        let gaps = a[bits..]
            .iter()
            .zip(&b[bits..])
            .map(|(&a, &b)| word_values(a)[0] - word_values(b)[0]);
        gaps.fold(differing as f32, |sum, gap| sum + gap * gap)
    }

    /// Each unit's mean over the rows. It is 0 without rows.
    pub fn means(&self) -> Vec<f32> {
        let mut means = vec![0.0; self.units];
        (0..self.len())
            .flat_map(|row| self.entries(row))
            .for_each(|(unit, value)| means[unit] += value);
        means
            .iter_mut()
            .for_each(|mean| *mean /= self.len().max(1) as f32);
        means
    }
}

/// The word that holds the two units of a real column, `x` and `−x²/2`.
#[inline]
pub fn real_word(value: f32) -> u64 {
    u64::from(value.to_bits()) | u64::from((-0.5 * value * value).to_bits()) << 32
}

#[inline]
pub fn word_values(word: u64) -> [f32; 2] {
    [
        f32::from_bits(word as u32),
        f32::from_bits((word >> 32) as u32),
    ]
}

/// The units of a packed row that are not zero, each with its value. `reals` has the first unit of each real column.
#[inline]
pub fn entries<'a>(row: &'a [u64], reals: &'a [usize]) -> impl Iterator<Item = (usize, f32)> + 'a {
    let (bits, words) = row.split_at(row.len() - reals.len());
    let of_reals = reals
        .iter()
        .zip(words)
        .flat_map(|(&unit, &word)| (unit..).zip(word_values(word)));
    ones(bits).map(|unit| (unit, 1.0)).chain(of_reals)
}

/// The units that are on in a packed row without real columns, in order.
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
