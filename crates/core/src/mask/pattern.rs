//! Fixed patterns.

use rand::RngExt;

use super::canvas::Canvas;
use super::link_facts::LinkFacts;
use crate::dataset::{Dataset, Split};
use crate::formula::{Name, is_true};
use crate::kernel::{Mask, RandomStream, links_in_memory_order};
use crate::settings::{PatternName, Settings};

/// Why a mask cannot be built from a pattern.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("`mask.neighbors` must be from 1 to the data's {pixels} pixels, not {neighbors}")]
    Neighbors { neighbors: usize, pixels: usize },
    #[error("the pattern \"data\" needs training data")]
    NoData,
    #[error("`{}` in `mask.formula` needs training data", .0.word())]
    NameNeedsData(Name),
    #[error("the pattern \"stencil\" needs `mask.stencil`")]
    NoStencil,
    #[error("the pattern \"file\" needs `mask.path`")]
    NoFile,
    #[error(
        "`mask.path` has {rows} rows of {columns}, but the model has {hidden} hidden units (`model.hidden`) and {pixels} pixels"
    )]
    FileSize {
        rows: usize,
        columns: usize,
        hidden: usize,
        pixels: usize,
    },
}

#[derive(Clone, Debug)]
pub enum Pattern<'a> {
    Dense,
    Line {
        neighbors: usize,
    },
    Spiral {
        neighbors: usize,
    },
    Stairs,
    Cross,
    Random {
        density: f64,
    },
    Correlated {
        neighbors: usize,
        rows: &'a Split,
    },
    Stencil(&'a [[i32; 2]]),
    Given(&'a Mask),
    Formula {
        settings: &'a Settings,
        data: Option<&'a Dataset>,
    },
}

impl<'a> Pattern<'a> {
    /// `file` is the content of `mask.path`.
    pub fn of(
        settings: &'a Settings,
        canvas: Canvas,
        file: Option<&'a Mask>,
        data: Option<&'a Dataset>,
    ) -> Result<Self, PatternError> {
        let rows = data.and_then(|data| data.train.as_ref());
        let (neighbors, pixels) = (settings.neighbors, canvas.pixels());
        Ok(match settings.pattern {
            PatternName::Line | PatternName::Spiral | PatternName::Data if neighbors > pixels => {
                return Err(PatternError::Neighbors { neighbors, pixels });
            }
            PatternName::Dense => Self::Dense,
            PatternName::Line => Self::Line { neighbors },
            PatternName::Spiral => Self::Spiral { neighbors },
            PatternName::Stairs => Self::Stairs,
            PatternName::Cross => Self::Cross,
            PatternName::Random => Self::Random {
                density: settings.density,
            },
            PatternName::Data => Self::Correlated {
                neighbors,
                rows: rows.ok_or(PatternError::NoData)?,
            },
            PatternName::Stencil => {
                Self::Stencil(settings.stencil.as_ref().ok_or(PatternError::NoStencil)?)
            }
            PatternName::Formula => match settings
                .pattern_formula()
                .names()
                .find(|name| name.needs_data())
            {
                Some(name) if rows.is_none() => return Err(PatternError::NameNeedsData(name)),
                _ => Self::Formula { settings, data },
            },
            PatternName::File => {
                let mask = file.ok_or(PatternError::NoFile)?;
                if mask.hidden() != canvas.hidden
                    || ![pixels, pixels + canvas.classes].contains(&mask.visible())
                {
                    let (rows, columns) = (mask.hidden(), mask.visible());
                    return Err(PatternError::FileSize {
                        rows,
                        columns,
                        hidden: canvas.hidden,
                        pixels,
                    });
                }
                Self::Given(mask)
            }
        })
    }

    pub fn lay(&self, canvas: Canvas, stream: RandomStream) -> Mask {
        let (pixels, offsets) = (canvas.pixels(), self.offsets(canvas).unwrap_or_default());
        if let Self::Formula { settings, data } = *self {
            let facts = LinkFacts {
                canvas,
                settings,
                data,
                stream,
            };
            let values = settings
                .pattern_formula()
                .evaluate(canvas, |name| facts.values(name));
            let mut mask = Mask::full(canvas.hidden, pixels + canvas.classes);
            links_in_memory_order(canvas.hidden, pixels)
                .for_each(|(unit, pixel)| mask.set(unit, pixel, is_true(values.get(unit, pixel))));
            return mask;
        }
        let mut rng = stream.rng();
        let mut mask =
            Mask::from_fn(
                canvas.hidden,
                pixels + canvas.classes,
                |unit, pixel| match *self {
                    _ if pixel >= pixels => true,
                    Self::Dense => true,
                    Self::Random { density } => rng.random::<f64>() < density,
                    Self::Given(mask) => mask.get(unit, pixel),
                    _ => false,
                },
            );
        if let Self::Correlated { neighbors, rows } = *self {
            match rows
                .columns
                .as_deref()
                .filter(|columns| columns.are_mixed())
            {
                Some(columns) => {
                    super::correlated::link_columns(&mut mask, columns, &rows.bits, neighbors)
                }
                None => super::correlated::link(&mut mask, canvas, &rows.bits, neighbors),
            }
        }
        for unit in 0..canvas.hidden {
            let anchor = canvas.anchor(unit);
            offsets
                .iter()
                .for_each(|&offset| mask.set(unit, canvas.pixel_at(anchor, offset), true));
            if let Self::Line { neighbors } = *self {
                (0..neighbors).for_each(|step| {
                    mask.set(
                        unit,
                        (canvas.pixel_at(anchor, [0, 0]) + step) % pixels,
                        true,
                    )
                });
            }
        }
        mask
    }

    /// For a pattern that has the same shape at every anchor, that shape as [row, column] offsets.
    pub fn offsets(&self, canvas: Canvas) -> Option<Vec<[i32; 2]>> {
        let (width, height) = (canvas.width as i32, canvas.height as i32);
        match *self {
            Self::Spiral { neighbors } => Some(spiral(canvas).take(neighbors).collect()),
            Self::Stairs => Some(
                (0..height)
                    .flat_map(|row| [[row, row], [row, row + 1]])
                    .collect(),
            ),
            Self::Cross => Some(
                (0..width)
                    .map(|column| [0, column])
                    .chain((1..height).map(|row| [row, 0]))
                    .collect(),
            ),
            Self::Stencil(offsets) => Some(offsets.to_vec()),
            Self::Dense
            | Self::Line { .. }
            | Self::Random { .. }
            | Self::Correlated { .. }
            | Self::Given(_)
            | Self::Formula { .. } => None,
        }
    }
}

/// The offsets of a spiral outward from the anchor, skipping pixels that it has already visited by wrapping round the
/// torus.
fn spiral(canvas: Canvas) -> impl Iterator<Item = [i32; 2]> {
    let core: &[[i32; 2]] = if canvas.width.is_multiple_of(2) {
        &[[0, 0], [0, -1], [-1, -1], [-1, 0]]
    } else {
        &[[0, 0]]
    };
    let core_width = core.len().isqrt() as i32;
    let rings = (1..=canvas.width.max(canvas.height) as i32).flat_map(move |k| {
        let m = k - (core_width + 2 * k - 1);
        let left = (m..=0).rev().map(move |column| [k, column]);
        let up = (m..k).rev().map(move |row| [row, m]);
        let right = (m + 1..=k).map(move |column| [m, column]);
        let down = (m + 1..=k).map(move |row| [row, k]);
        let back = (1..k).rev().map(move |column| [k, column]);
        left.chain(up).chain(right).chain(down).chain(back)
    });
    let mut taken = vec![false; canvas.pixels()];
    let walk = core.iter().copied().chain(rings);
    walk.filter(move |&offset| {
        !std::mem::replace(&mut taken[canvas.pixel_at((0, 0), offset)], true)
    })
    .take(canvas.pixels())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn first_unit(pattern: Pattern<'_>, side: usize) -> String {
        let mask = pattern.lay(
            Canvas {
                width: side,
                height: side,
                hidden: side * side,
                classes: 0,
            },
            RandomStream::new(0),
        );
        (0..side * side)
            .map(|pixel| if mask.get(0, pixel) { '#' } else { '.' })
            .collect()
    }

    #[test]
    fn shapes_wrap_round_the_torus() {
        assert_eq!(
            first_unit(Pattern::Line { neighbors: 4 }, 3),
            ["###", "#..", "..."].concat()
        );
        assert_eq!(
            first_unit(Pattern::Cross, 3),
            ["###", "#..", "#.."].concat()
        );
        assert_eq!(
            first_unit(Pattern::Stairs, 3),
            ["##.", ".##", "#.#"].concat()
        );
        assert_eq!(
            first_unit(Pattern::Spiral { neighbors: 4 }, 3),
            ["#.#", "#.#", "..."].concat()
        );
        assert_eq!(
            first_unit(Pattern::Spiral { neighbors: 5 }, 4),
            ["#..#", "#...", "....", "#..#"].concat()
        );
        assert_eq!(
            first_unit(Pattern::Stencil(&[[-1, 1]]), 3),
            ["...", "...", ".#."].concat()
        );
    }

    #[test]
    fn a_quarter_as_many_units_sit_on_every_other_pixel() {
        let canvas = Canvas {
            width: 28,
            height: 28,
            hidden: 196,
            classes: 0,
        };
        assert!((0..196).all(|unit| canvas.anchor(unit) == (unit / 14 * 2, unit % 14 * 2)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_unit_has_its_neighbors_and_all_labels(width in 1..12_usize, height in 1..12_usize, hidden in 1..150_usize, share in 0.01..=1.0_f64) {
            let canvas = Canvas { width, height, hidden, classes: 2 };
            let neighbors = (share * canvas.pixels() as f64).ceil() as usize;
            for pattern in [Pattern::Line { neighbors }, Pattern::Spiral { neighbors }] {
                let mask = pattern.lay(canvas, RandomStream::new(0));
                prop_assert_eq!(mask.degrees(canvas.pixels()), vec![neighbors as u32; hidden]);
                prop_assert_eq!(mask.degrees(canvas.pixels() + 2), vec![neighbors as u32 + 2; hidden]);
            }
            let anchors: std::collections::HashSet<_> = (0..hidden).map(|unit| canvas.anchor(unit)).collect();
            prop_assert!(hidden > canvas.pixels() || anchors.len() == hidden || hidden > canvas.pixels() / 2);
            prop_assert!(hidden != canvas.pixels() || (0..hidden).all(|unit| canvas.anchor(unit) == (unit / width, unit % width)));
        }
    }
}
