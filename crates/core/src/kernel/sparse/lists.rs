//! A mask as a list of links for each unit.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::kernel::bits::{BitRows, transpose_square};
use crate::kernel::grid::{Mask, TILE};
use crate::kernel::lanes::{Isa, LANES};
use crate::kernel::shorts::{LIST_SLACK, SHORTS, append_ones};
use crate::kernel::table::{Direction, LARGEST_BLOCK, tiles_per_block};

/// A step adds links this many at a time, so each list is filled up to a multiple of this.
pub(super) const BURST: usize = 4;
/// The source of the entries that fill up a list. It lies past every block, and is never on.
const FILLER: u16 = LARGEST_BLOCK as u16;
/// The number of bytes that hold one source's states during a step. The lists store each source's offset in bytes, so
/// that a step need not multiply.
pub(super) const SPACING: usize = 32;

/// For each block of source units and then each target unit, the sources that the target is linked to.
#[derive(Clone)]
pub(super) struct Lists {
    /// The number of source units in a block.
    pub block_size: usize,
    /// The number of target units, rounded up to whole lines.
    pub targets: usize,
    /// `SPACING` times each source's number within its block, in rising order within each list. The entries of
    /// all lists together fill whole vectors.
    pub sources: Vec<u16>,
    /// The entries of each list, without those that fill it up.
    pub entries: Vec<Range<u32>>,
}

/// The links of one target unit to one block of source units.
pub(super) struct List {
    pub target: usize,
    pub first_source: usize,
    pub entries: Range<usize>,
}

/// The bursts that hold these entries.
#[inline(always)]
pub(super) fn bursts(entries: &Range<u32>) -> Range<usize> {
    entries.start as usize / BURST..(entries.end as usize).div_ceil(BURST)
}

impl Lists {
    pub fn of(isa: Isa, mask: &Mask, direction: Direction) -> Self {
        let rows = links_by_target(mask, direction);
        let block_tiles = tiles_per_block(rows.units());
        let targets = rows.len().next_multiple_of(SHORTS);
        let (mut sources, mut entries, mut end) = (Vec::new(), Vec::new(), 0);
        dispatch!(isa.0, simd => for first_tile in (0..rows.stride()).step_by(block_tiles) {
            for target in 0..targets {
                let words = if target < rows.len() {
                    &rows.row(target)[first_tile..rows.stride().min(first_tile + block_tiles)]
                } else {
                    &[]
                };
                let (start, room) = (end, end + words.len() * TILE + LIST_SLACK);
                if sources.len() < room {
                    sources.resize(2 * room, 0);
                }
                for (tile, &word) in words.iter().enumerate() {
                    end = append_ones(simd, &mut sources, end, word, (tile * TILE) as u16);
                }
                entries.push(start as u32..end as u32);
                sources[end..end + BURST].fill(FILLER);
                end = end.next_multiple_of(BURST);
            }
        });
        sources.truncate(end);
        sources.resize(end.next_multiple_of(LANES), FILLER);
        sources
            .iter_mut()
            .for_each(|source| *source *= SPACING as u16);
        Self {
            block_size: block_tiles * TILE,
            targets,
            sources,
            entries,
        }
    }

    pub fn blocks(&self) -> usize {
        self.entries.len() / self.targets
    }

    /// The number within its block of an entry's source.
    #[inline(always)]
    pub fn source(&self, entry: usize) -> usize {
        usize::from(self.sources[entry]) / SPACING
    }

    #[inline(always)]
    pub fn of_block(&self, block: usize) -> &[Range<u32>] {
        &self.entries[block * self.targets..][..self.targets]
    }

    pub fn iter(&self) -> impl Iterator<Item = List> {
        (0..self.blocks()).flat_map(move |block| {
            let lists = self.of_block(block).iter().enumerate();
            lists.map(move |(target, entries)| List {
                target,
                first_source: block * self.block_size,
                entries: entries.start as usize..entries.end as usize,
            })
        })
    }
}

/// A row for each target unit, with a bit for each source unit that it is linked to.
fn links_by_target(mask: &Mask, direction: Direction) -> BitRows {
    let (hidden, visible) = (mask.hidden(), mask.visible());
    let mut rows = match direction {
        Direction::Up => BitRows::zeros(hidden, visible),
        Direction::Down => BitRows::zeros(visible, hidden),
    };
    for (tile, block) in mask.cells.chunks(visible).enumerate() {
        if direction == Direction::Down {
            block
                .iter()
                .enumerate()
                .for_each(|(pixel, &word)| rows.row_mut(pixel)[tile] = word);
            continue;
        }
        for (place, words) in block.chunks(TILE).enumerate() {
            let mut square = [0; TILE];
            square[..words.len()].copy_from_slice(words);
            transpose_square(&mut square);
            (tile * TILE..hidden)
                .zip(square)
                .for_each(|(unit, word)| rows.row_mut(unit)[place] = word);
        }
    }
    rows
}
