//! The gradient of one batch and the update of the weights, in a single pass that a mask rule may join.

use fearless_simd::{dispatch, mask32x16, prelude::*};
use rayon::prelude::*;

use super::bits::low_bits;
use super::grid::{Counts, Grid, Mask, TILE, Tile};
use super::lanes::{Floats, Isa, LANES, Presence, prefetch, with_quarters};
use super::phases::Phases;

/// Weights and velocities below this become zero, before decay makes them subnormal and slow.
const NEGLIGIBLE: f32 = 1e-20;

/// Pixels between the one being updated and the one being fetched.
const AHEAD: usize = 6;

/// `V ← (momentum·V + rate·G − shrink·W) ⊙ A`, then `W += V`.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub rate: f32,
    pub momentum: f32,
    pub shrink: f32,
    /// If given, absent links learn too, and lose this share of their weight on top of `shrink`.
    pub fade: Option<f32>,
}

/// 16 links to one pixel, as they were before the batch.
#[derive(Clone, Copy)]
pub struct LinkVector<S: Simd> {
    /// Times `per_row`, this is the gradient `G`.
    pub gradient_sum: Floats<S>,
    pub per_row: f32,
    pub weight: Floats<S>,
    pub score: Floats<S>,
    pub present: Presence<S>,
}

/// A mask rule's work on every link's gradient.
pub trait Rescore: Copy + Sync {
    const HAS_SCORES: bool = true;

    /// Returns the new scores, and which links are now present. It must be `#[inline(always)]`, and give the same
    /// for a gradient of zero, which may be skipped.
    fn rescore<S: Simd>(self, simd: S, links: LinkVector<S>) -> (Floats<S>, Presence<S>);
}

#[derive(Clone, Copy)]
struct NoScores;

impl Rescore for NoScores {
    const HAS_SCORES: bool = false;

    #[inline(always)]
    fn rescore<S: Simd>(self, _: S, links: LinkVector<S>) -> (Floats<S>, Presence<S>) {
        (links.score, links.present)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Switches {
    pub added: u64,
    pub removed: u64,
}

impl std::ops::Add for Switches {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            added: self.added + other.added,
            removed: self.removed + other.removed,
        }
    }
}

/// A batch's update, ready to be applied.
pub struct LinkUpdate<'a> {
    pub isa: Isa,
    pub phases: &'a Phases,
    pub rates: Rates,
    pub weights: &'a mut Grid,
    /// Without it there is no momentum.
    pub velocity: Option<&'a mut Grid>,
    pub mask: &'a mut Mask,
    pub flips: &'a mut Option<Counts>,
    /// The visible units after these are labels, whose links never switch.
    pub pixels: usize,
    /// It does not affect the result.
    pub parallel: bool,
}

impl LinkUpdate<'_> {
    pub fn apply(self) -> Switches {
        self.run(&mut [], NoScores)
    }

    pub fn apply_and_rescore(self, scores: &mut Grid, rule: impl Rescore) -> Switches {
        self.flips
            .get_or_insert_with(|| Counts::zeros(scores.hidden(), scores.visible()));
        self.run(&mut scores.cells, rule)
    }

    fn run<R: Rescore>(self, scores: &mut [Tile], rule: R) -> Switches {
        let Self {
            isa,
            phases,
            rates,
            pixels,
            ..
        } = self;
        let (hidden, visible) = (self.weights.hidden(), self.weights.visible());
        let mut velocity = self.velocity.map(|grid| grid.cells.chunks_mut(visible));
        let mut scores = scores.chunks_mut(visible);
        let mut flips = self
            .flips
            .as_mut()
            .map(|grid| grid.cells.chunks_mut(visible));
        let blocks = self
            .weights
            .cells
            .chunks_mut(visible)
            .zip(self.mask.cells.chunks_mut(visible));
        let blocks = blocks.enumerate().map(|(tile, (weights, mask))| Block {
            tile,
            real_units: low_bits(hidden - tile * TILE),
            weights,
            mask,
            velocity: velocity.as_mut().and_then(Iterator::next),
            scores: scores.next().unwrap_or_default(),
            flips: flips.as_mut().and_then(Iterator::next).unwrap_or_default(),
        });
        let update = |mut block: Block<'_>| {
            dispatch!(isa.0, simd => with_quarters!(hidden - block.tile * TILE, N => {
                block.update::<_, R, N>(simd, phases, &rates, (rule, pixels))
            }))
        };
        if self.parallel {
            blocks
                .par_bridge()
                .map(update)
                .reduce(Switches::default, std::ops::Add::add)
        } else {
            blocks
                .map(update)
                .fold(Switches::default(), std::ops::Add::add)
        }
    }
}

/// The links of 64 hidden units.
struct Block<'a> {
    tile: usize,
    real_units: u64,
    weights: &'a mut [Tile],
    mask: &'a mut [u64],
    velocity: Option<&'a mut [Tile]>,
    scores: &'a mut [Tile],
    flips: &'a mut [[u16; TILE]],
}

impl Block<'_> {
    #[inline(always)]
    fn update<S: Simd, R: Rescore, const N: usize>(
        &mut self,
        simd: S,
        phases: &Phases,
        rates: &Rates,
        (rule, pixels): (R, usize),
    ) -> Switches {
        let per_row = 1.0 / phases.batch as f32;
        let only_gradient = self.velocity.is_none() && rates.shrink == 0.0 && rates.fade.is_none();
        let absent_shrink = Floats::splat(simd, -rates.shrink - rates.fade.unwrap_or(0.0));
        let hidden = &phases.hidden.tiles[self.tile..];
        let zero = Floats::splat(simd, 0.0);
        let mut switches = Switches::default();
        for pixel in 0..self.weights.len() {
            let (terms, present) = (phases.terms(pixel), self.mask[pixel]);
            let is_scored = R::HAS_SCORES && pixel < pixels;
            let learning = if rates.fade.is_some() {
                self.real_units
            } else {
                present
            };
            if terms.is_empty() && only_gradient
                || learning == 0 && !is_scored && self.velocity.is_none()
            {
                continue;
            }
            prefetch(
                self.weights
                    .get(pixel + AHEAD..=pixel + AHEAD)
                    .unwrap_or_default(),
            );
            prefetch(
                self.scores
                    .get(pixel + AHEAD..=pixel + AHEAD)
                    .unwrap_or_default(),
            );
            let mut sums = [zero; N];
            for term in terms {
                let probabilities = &hidden[term.first_tile as usize];
                for (quarter, sum) in sums.iter_mut().enumerate() {
                    *sum = probabilities.load(simd, quarter).mul_add(term.value, *sum);
                }
            }
            let mut next = 0;
            for (quarter, &sum) in sums.iter().enumerate() {
                let a = mask32x16::from_bitmask(simd, present >> (quarter * LANES));
                let w = self.weights[pixel].load(simd, quarter);
                if is_scored {
                    let score = self.scores[pixel].load(simd, quarter);
                    let links = LinkVector {
                        gradient_sum: sum,
                        per_row,
                        weight: w,
                        score,
                        present: a,
                    };
                    let (score, present) = rule.rescore(simd, links);
                    self.scores[pixel].store(quarter, score);
                    next |= present.to_bitmask() << (quarter * LANES);
                }
                if only_gradient {
                    self.weights[pixel]
                        .store(quarter, a.select(sum.mul_add(rates.rate * per_row, w), w));
                    continue;
                }
                let learns = mask32x16::from_bitmask(simd, learning >> (quarter * LANES));
                let mut v = sum.mul_add(
                    rates.rate * per_row,
                    w * a.select(Floats::splat(simd, -rates.shrink), absent_shrink),
                );
                if let Some(velocity) = &mut self.velocity {
                    v = learns.select(
                        without_dust(
                            velocity[pixel]
                                .load(simd, quarter)
                                .mul_add(rates.momentum, v),
                        ),
                        zero,
                    );
                    velocity[pixel].store(quarter, v);
                }
                self.weights[pixel].store(quarter, learns.select(without_dust(w + v), w));
            }
            if is_scored {
                self.switch(pixel, next & self.real_units, &mut switches);
            }
        }
        switches
    }

    #[inline(always)]
    fn switch(&mut self, pixel: usize, next: u64, switches: &mut Switches) {
        let mut changed = next ^ std::mem::replace(&mut self.mask[pixel], next);
        switches.added += u64::from((changed & next).count_ones());
        switches.removed += u64::from((changed & !next).count_ones());
        while changed != 0 {
            let flips = &mut self.flips[pixel][changed.trailing_zeros() as usize];
            *flips = flips.saturating_add(1);
            changed &= changed - 1;
        }
    }
}

#[inline(always)]
fn without_dust<S: Simd>(values: Floats<S>) -> Floats<S> {
    values
        .abs()
        .simd_lt(NEGLIGIBLE)
        .select(Floats::splat(values.simd, 0.0), values)
}
