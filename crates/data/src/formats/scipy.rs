//! The sparse matrices of `scipy.sparse.save_npz`.

use super::array::Header;
use super::npz::Archive;
use crate::Cause;
use crate::raw::{RawRows, check_size};
use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::dataset::sparse::Sparse;
use rbmscope_core::dataset::values::Values;
use rbmscope_platform::memory;

pub fn read(archive: &mut Archive<'_>) -> Result<RawRows, Cause> {
    let format = archive
        .read_named("format", Header::read_labels)?
        .names
        .concat();
    let values = archive.read_named("data", |header, stream| match header.shape[..] {
        [_] => header.read_numbers(stream),
        _ => Err(Cause::SparseFormat {
            format: format.clone(),
        }),
    })?;
    let mut indices = |name: &str| archive.read_named(name, Header::read_indices);
    let [rows, pixels] = match indices("shape")?[..] {
        [rows, pixels] => [rows as usize, pixels as usize],
        _ => return Err(Cause::SingleList),
    };
    check_size(rows, pixels)?;
    let count = values.len();
    let [of_row, of_column] = match format.as_str() {
        "csr" => [expanded(&indices("indptr")?, count)?, indices("indices")?],
        "csc" => [indices("indices")?, expanded(&indices("indptr")?, count)?],
        "coo" => [indices("row")?, indices("col")?],
        _ => return Err(Cause::SparseFormat { format }),
    };
    let fits = |places: &[u32], size: usize| {
        places.len() == count && places.iter().all(|&place| (place as usize) < size)
    };
    if !fits(&of_row, rows) || !fits(&of_column, pixels) {
        return Err(Cause::SparseDamaged);
    }
    let entry = |at: usize| ([of_row[at], of_column[at]], values.get(at));
    let mut entries = memory::collect(count, (0..count).map(entry))?;
    entries.sort_unstable_by_key(|(place, _)| *place);
    // SciPy sums duplicate entries at the same position.
    entries.dedup_by(|(place, value), (earlier, sum)| {
        let is_same = place == earlier;
        *sum = if is_same {
            (*sum + *value).clamp(f32::MIN, f32::MAX)
        } else {
            *sum
        };
        is_same
    });
    let end_of = |row: usize| entries.partition_point(|([of, _], _)| *of as usize <= row);
    let sparse = Sparse::new(
        pixels,
        memory::collect(rows, (0..rows).map(end_of))?,
        memory::map(&entries, |([_, column], _)| column)?,
        Numbers::Floats(memory::map(&entries, |(_, value)| value)?),
    );
    Ok(RawRows {
        findings: vec![Finding::remark("It is a sparse matrix of SciPy's.")],
        ..RawRows::of(pixels, Values::Sparse(sparse))
    })
}

/// Expands SciPy's `indptr` offsets, `starts`, into the row or column index of each of the `count` entries.
fn expanded(starts: &[u32], count: usize) -> Result<Vec<u32>, Cause> {
    if !starts.is_sorted() || starts.first() != Some(&0) || starts.last() != Some(&(count as u32)) {
        return Err(Cause::SparseDamaged);
    }
    let lines = starts.windows(2).zip(0..);
    let lines = lines.flat_map(|(ends, line)| (ends[0]..ends[1]).map(move |_| line));
    Ok(memory::collect(count, lines)?)
}
