//! Allocations whose size comes from a file, and which must fail with an error instead of an abort.

/// After a large allocation, this much memory must remain for small allocations, which cannot be checked.
const SPARE_BYTES: usize = 16 << 20;
const LARGE_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("there is not enough memory: another {} MB are needed", .bytes.div_ceil(1 << 20))]
pub struct OutOfMemory {
    bytes: usize,
}

/// Checks that `bytes` could be allocated now. Call it before code that would abort if an allocation failed.
pub fn check(bytes: usize) -> Result<(), OutOfMemory> {
    if bytes < LARGE_BYTES {
        return Ok(());
    }
    let trial = with_capacity::<u8>(bytes)?;
    // An allocation that is never used may be optimised away.
    std::hint::black_box(&trial);
    Ok(())
}

/// Makes room for exactly `more` values.
pub fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
    let bytes = values
        .len()
        .saturating_add(more)
        .saturating_mul(size_of::<T>());
    let added = more.saturating_mul(size_of::<T>());
    let is_too_much = |left: u64| added.saturating_add(SPARE_BYTES) as u64 > left;
    if added >= LARGE_BYTES && crate::memory_left().is_some_and(is_too_much) {
        return Err(OutOfMemory { bytes });
    }
    values
        .try_reserve_exact(more)
        .map_err(|_| OutOfMemory { bytes })?;
    if bytes >= LARGE_BYTES {
        let mut spare = Vec::<u8>::new();
        spare
            .try_reserve_exact(SPARE_BYTES)
            .map_err(|_| OutOfMemory { bytes: SPARE_BYTES })?;
        std::hint::black_box(&spare);
    }
    Ok(())
}

/// Makes room for `more` values, and for some growth after them.
#[inline]
pub fn grow<T>(values: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
    if values.capacity() - values.len() >= more {
        Ok(())
    } else {
        reserve(values, more + values.len() / 2 + 16)
    }
}

pub fn with_capacity<T>(count: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut values = Vec::new();
    reserve(&mut values, count)?;
    Ok(values)
}

#[inline]
pub fn push<T>(values: &mut Vec<T>, value: T) -> Result<(), OutOfMemory> {
    grow(values, 1)?;
    values.push(value);
    Ok(())
}

/// Collects `values` into a vector of capacity `count`. The iterator must yield at most `count` items.
pub fn collect<T>(count: usize, values: impl Iterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    let mut all = with_capacity(count)?;
    all.extend(values);
    Ok(all)
}

pub fn map<T: Copy, U>(values: &[T], convert: impl FnMut(T) -> U) -> Result<Vec<U>, OutOfMemory> {
    collect(values.len(), values.iter().copied().map(convert))
}
