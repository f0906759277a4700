//! The columns of aligned sequences, and the weights that keep a large family of close relatives from counting as many.

use super::TableSchema;
use super::file_column::FileColumn;
use crate::formats::table::is_missing_word;
use crate::raw::{Progress, RawRows};
use crate::{Cause, MOST_PIXELS};
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::dataset::values::Values;
use rbmscope_core::dataset::{Column, ColumnKind, Columns, Finding};
use rbmscope_core::settings::ColumnType;
use std::collections::HashSet;
use std::sync::Arc;

/// Two sequences are relatives if they differ in at most one site in this many.
const ONE_DIFFERENCE_IN: usize = 5;
/// In a larger alignment, each sequence is compared with an even sample of this many others.
const MOST_COMPARED: usize = 20_000;

/// Every site is a category of all the letters that the alignment uses.
pub fn schema(raw: &RawRows) -> Result<TableSchema, Cause> {
    let alphabet = &raw.categories[0];
    let letters: Vec<usize> = (0..alphabet.len())
        .filter(|&letter| !is_missing_word(&alphabet[letter]))
        .collect();
    if letters.len() < 2 {
        return Err(Cause::NoColumnLeft {
            ignored: "every site has the same letter".to_owned(),
        });
    } else if letters.len() * raw.pixels > MOST_PIXELS {
        return Err(Cause::TooManySites {
            sites: raw.pixels,
            letters: letters.len(),
        });
    }
    let mut counts = vec![vec![0_usize; alphabet.len()]; raw.pixels];
    for (index, site) in (0..raw.values.len()).zip((0..raw.pixels).cycle()) {
        counts[site][raw.values.get(index) as usize] += 1;
    }
    let site = |(counts, number): (&Vec<usize>, usize)| {
        let known = letters
            .iter()
            .map(|&letter| counts[letter])
            .sum::<usize>()
            .max(1);
        let kind = ColumnKind::Category {
            values: letters
                .iter()
                .map(|&letter| alphabet[letter].clone())
                .collect(),
            shares: letters
                .iter()
                .map(|&letter| counts[letter] as f32 / known as f32)
                .collect(),
        };
        Column {
            name: number.to_string(),
            kind,
        }
    };
    let columns: Vec<Column> = counts.iter().zip(1..).map(site).collect();
    let in_file = |column: &Column| FileColumn {
        name: column.name.clone(),
        kind: Some(ColumnType::Category),
        ignored_as: None,
    };
    Ok(TableSchema {
        file: columns.iter().map(in_file).collect(),
        columns: Arc::new(Columns::new(columns, true)),
    })
}

/// Drops repeated sequences, and returns for each that is left one over its number of relatives, itself included.
pub fn weigh(raw: &mut RawRows, progress: Progress<'_>) -> Result<Vec<f32>, Cause> {
    let Values::Dense(Numbers::Bytes(letters)) = &raw.values else {
        unreachable!("an alignment's letters are bytes")
    };
    let (mut seen, sites, all) = (HashSet::new(), raw.pixels, raw.rows());
    let kept: Vec<u32> = (0..)
        .zip(letters.chunks(sites))
        .filter(|(_, sequence)| seen.insert(*sequence))
        .map(|(row, _)| row)
        .collect();
    // Padding to whole blocks lets the comparison use vector instructions.
    let padded = sites.next_multiple_of(BLOCK);
    rbmscope_platform::memory::check(2 * kept.len() * padded)?;
    let mut sequences = vec![0; kept.len() * padded];
    for (sequence, &row) in sequences.chunks_mut(padded).zip(&kept) {
        sequence[..sites].copy_from_slice(&letters[row as usize * sites..][..sites]);
    }
    let (step, allowed) = (
        kept.len().div_ceil(MOST_COMPARED),
        sites / ONE_DIFFERENCE_IN,
    );
    let mut relatives = vec![1.0_f32; kept.len()];
    for (row, own) in sequences.chunks(padded).enumerate() {
        if row % 256 == 0 {
            progress.report(row, kept.len())?;
        }
        for other in (row % step..row).step_by(step) {
            if are_relatives(own, &sequences[other * padded..][..padded], allowed) {
                relatives[row] += step as f32;
                relatives[other] += step as f32;
            }
        }
    }
    let weights: Vec<f32> = relatives.into_iter().map(f32::recip).collect();
    let (repeated, effective) = (
        all - kept.len(),
        weights.iter().copied().map(f64::from).sum::<f64>(),
    );
    raw.values = raw.values.pick_rows(&kept, sites);
    if let Some(labels) = &mut raw.labels {
        labels.of_row = kept
            .iter()
            .map(|&row| labels.of_row[row as usize])
            .collect();
    }
    raw.findings.push(Finding::remark(format!(
        "Of {all} sequences, {repeated} are repeats and are dropped. Those that share 80 % of their sites are weighed down, so the other {} count as {effective:.0}.",
        kept.len()
    )));
    Ok(weights)
}

const BLOCK: usize = 32;

fn are_relatives(a: &[u8], b: &[u8], allowed: usize) -> bool {
    let mut differences = 0;
    a.as_chunks::<BLOCK>()
        .0
        .iter()
        .zip(b.as_chunks::<BLOCK>().0)
        .all(|(a, b)| {
            differences += usize::from(
                a.iter()
                    .zip(b)
                    .fold(0_u8, |count, (a, b)| count.wrapping_add(u8::from(a != b))),
            );
            differences <= allowed
        })
}
