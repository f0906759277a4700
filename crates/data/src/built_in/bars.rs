//! Bars and stripes: every image made of whole rows, then every image made of whole columns.

use std::collections::BTreeMap;

use crate::raw::RawRows;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::kernel::BitRows;

/// The empty and the full image each occur twice.
pub fn images(side: usize) -> RawRows {
    let mut levels = Vec::new();
    for by_column in [false, true] {
        for lines in 0..1_usize << side {
            let line = |pixel: usize| {
                if by_column {
                    pixel % side
                } else {
                    pixel / side
                }
            };
            levels.extend((0..side * side).map(|pixel| (lines >> line(pixel) & 1) as u8));
        }
    }
    RawRows {
        shape: Some([side; 2]),
        ..RawRows::new(side * side, Numbers::Bytes(levels))
    }
}

pub fn entropy(rows: &BitRows) -> f64 {
    let mut shares = BTreeMap::<&[u64], f64>::new();
    for row in rows.rows() {
        *shares.entry(row).or_default() += 1.0 / rows.len() as f64;
    }
    shares.values().map(|share| -share * share.ln()).sum()
}

pub fn is_bars_or_stripes(side: usize, on: impl Fn(usize) -> bool) -> bool {
    let all_like = |first: &dyn Fn(usize) -> usize| {
        (0..side * side).all(|pixel| on(pixel) == on(first(pixel)))
    };
    all_like(&|pixel| pixel - pixel % side) || all_like(&|pixel| pixel % side)
}
