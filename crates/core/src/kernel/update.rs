//! The gradient of one batch and the update of the weights, in a single pass that a mask rule may join.

use std::cell::RefCell;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask32x16};
use rayon::prelude::*;

use super::bits::{low_bits, ones_of_word};
use super::centering::{Centering, Shifts};
use super::grid::{Cell, Counts, Grid, Mask, TILE, Tile};
use super::lanes::{Floats, Isa, LANES, Presence, with_quarters};
use super::phases::{BAND, Phases};
use super::sparse::SparseLinks;

/// Weights and velocities below this become zero, before decay makes them subnormal and slow.
pub(super) const NEGLIGIBLE: f32 = 1e-20;

thread_local! {
    /// Room for the gradient of a band. Clearing new room for each batch would slow a tiny model.
    static BAND_SUMS: RefCell<Box<[Tile; BAND]>> = RefCell::new(Box::new([Tile::ZERO; BAND]));
}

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
    /// Multiplied by `scale`, this is the gradient `G`. For a category it is the length of its weights' gradient.
    pub gradient_sum: Floats<S>,
    /// Multiplied by `scale`, this is `G·W` summed over the link's weights, which is the gradient of its presence.
    pub pull: Floats<S>,
    pub scale: f32,
    pub score: Floats<S>,
    pub present: Presence<S>,
}

/// Lets a mask rule update each link's score from its gradient, during the weight update.
pub trait Rescore: Copy + Sync {
    const HAS_SCORES: bool = true;

    /// Returns the new scores, and which links are now present. It must be `#[inline(always)]`. A gradient of zero must
    /// change nothing, since such links may be skipped.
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

/// Makes each link's score its gradient.
#[derive(Clone, Copy)]
pub struct KeepGradient;

impl Rescore for KeepGradient {
    #[inline(always)]
    fn rescore<S: Simd>(self, _: S, links: LinkVector<S>) -> (Floats<S>, Presence<S>) {
        (links.gradient_sum * links.scale, links.present)
    }
}

/// Adds each link's gradient to its score.
#[derive(Clone, Copy)]
pub struct AddGradient;

impl Rescore for AddGradient {
    #[inline(always)]
    fn rescore<S: Simd>(self, _: S, links: LinkVector<S>) -> (Floats<S>, Presence<S>) {
        (
            links.score + links.gradient_sum * links.scale,
            links.present,
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Switches {
    pub added: u64,
    pub removed: u64,
}

impl Switches {
    /// Counts the switches between two words of a mask, here and in each link's own count.
    #[inline(always)]
    pub(super) fn count(&mut self, before: u64, after: u64, flips: &mut [u16; TILE]) {
        self.added += u64::from((after & !before).count_ones());
        self.removed += u64::from((before & !after).count_ones());
        for lane in ones_of_word(before ^ after) {
            flips[lane] = flips[lane].saturating_add(1);
        }
    }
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
    pub phases: &'a mut Phases,
    /// The lists of the mask's links, if it is sparse.
    pub sparse: Option<&'a SparseLinks>,
    pub rates: Rates,
    pub centering: Option<Centering<'a>>,
    pub weights: &'a mut Grid,
    /// `None` if there is no momentum.
    pub velocity: Option<&'a mut Grid>,
    pub mask: &'a mut Mask,
    pub flips: &'a mut Option<Counts>,
    /// The visible units after these are labels, whose links never switch.
    pub pixels: usize,
    /// If some columns have several units, each column's linked units. The mask, the flips and the scores are by column.
    pub spans: Option<&'a [Range<usize>]>,
    /// Whether to use several threads, which does not affect the result.
    pub parallel: bool,
}

impl LinkUpdate<'_> {
    pub fn apply(self) -> Switches {
        match self.spans {
            Some(spans) => self.run_on_units(spans, &mut [], NoScores),
            None => self.run(&mut [], NoScores),
        }
    }

    pub fn apply_and_rescore(self, scores: &mut Grid, rule: impl Rescore) -> Switches {
        self.flips
            .get_or_insert_with(|| Counts::zeros(scores.hidden(), scores.visible()));
        match self.spans {
            Some(spans) => self.rescore_columns(spans, scores, rule),
            None => self.run(&mut scores.cells, rule),
        }
    }

    pub(super) fn run<R: Rescore>(self, scores: &mut [Tile], rule: R) -> Switches {
        let Self {
            isa,
            phases,
            rates,
            pixels,
            ..
        } = self;
        let needs_every_link = R::HAS_SCORES || rates.fade.is_some() || self.centering.is_some();
        if let Some(sparse) = self
            .sparse
            .filter(|sparse| !needs_every_link && phases.suits(sparse))
        {
            phases.update_links(sparse, rates, self.weights, self.velocity);
            return Switches::default();
        }
        phases.list_terms(isa);
        let phases = &*phases;
        let (hidden, visible) = (self.weights.hidden(), self.weights.visible());
        let mut velocity = self.velocity.map(|grid| grid.cells.chunks_mut(visible));
        let mut scores = scores.chunks_mut(visible);
        let mut flips = self
            .flips
            .as_mut()
            .map(|grid| grid.cells.chunks_mut(visible));
        let centering = self.centering.as_ref();
        let mut all_shifts = centering.map_or_else(Vec::new, Centering::blocks);
        let mut shifts = all_shifts.iter_mut();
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
            centering: centering.zip(shifts.next()),
        });
        let update = |mut block: Block<'_>| {
            BAND_SUMS.with_borrow_mut(|sums| {
                dispatch!(isa.0, simd => with_quarters!(hidden - block.tile * TILE, N => {
                    block.update::<_, R, N>(simd, phases, sums, &rates, (rule, pixels))
                }))
            })
        };
        let switches = if self.parallel {
            blocks
                .par_bridge()
                .map(update)
                .reduce(Switches::default, std::ops::Add::add)
        } else {
            blocks
                .map(update)
                .fold(Switches::default(), std::ops::Add::add)
        };
        if let Some(centering) = self.centering {
            centering.shift_biases(&all_shifts);
        }
        switches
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
    centering: Option<(&'a Centering<'a>, &'a mut Shifts)>,
}

impl Block<'_> {
    #[inline(always)]
    fn update<S: Simd, R: Rescore, const N: usize>(
        &mut self,
        simd: S,
        phases: &Phases,
        sums: &mut [Tile; BAND],
        rates: &Rates,
        (rule, pixels): (R, usize),
    ) -> Switches {
        let only_gradient = self.velocity.is_none() && rates.shrink == 0.0 && rates.fade.is_none();
        let (scale, mut switches) = (phases.scale(), Switches::default());
        let mut next = [0; BAND];
        for first in (0..self.weights.len()).step_by(BAND) {
            let band = first..self.weights.len().min(first + BAND);
            // Without a gradient or decay, nothing happens to a link.
            let moving = if only_gradient && self.centering.is_none() {
                phases.lit(band.clone())
            } else {
                low_bits(band.len())
            };
            let ahead = [
                &self.weights[band.clone()],
                self.scores.get(band.clone()).unwrap_or_default(),
            ];
            phases.sum_band::<S, N>(simd, self.tile, first, moving, ahead, sums);
            if let Some((centering, shifts)) = &mut self.centering {
                let links = (self.tile, first, &self.mask[band.clone()]);
                centering.center::<S, N>(simd, links, (sums, scale), shifts);
            }
            let scored = if R::HAS_SCORES {
                moving & low_bits(pixels.saturating_sub(first))
            } else {
                0
            };
            let switching =
                self.rescore::<S, R, N>(simd, rule, (first, scored), (sums, scale), &mut next);
            if only_gradient {
                self.follow_gradient::<S, N>(simd, (first, moving), sums, rates.rate * scale);
            } else {
                self.learn::<S, N>(simd, band, (sums, scale), rates);
            }
            for place in ones_of_word(switching) {
                self.switch(first + place, next[place], &mut switches);
            }
        }
        switches
    }

    /// Scores the chosen pixels of a band, and writes their new masks to `next`. Returns those whose masks differ.
    #[inline(always)]
    fn rescore<S: Simd, R: Rescore, const N: usize>(
        &mut self,
        simd: S,
        rule: R,
        (first, chosen): (usize, u64),
        (sums, scale): (&[Tile; BAND], f32),
        next: &mut [u64; BAND],
    ) -> u64 {
        let (weights, mask, scores) = (&*self.weights, &*self.mask, &mut *self.scores);
        let mut switching = 0;
        for place in ones_of_word(chosen) {
            let (weights, present) = (&weights[first + place], mask[first + place]);
            let (scores, sums) = (&mut scores[first + place], &sums[place]);
            let mut word = 0;
            for quarter in 0..N {
                let gradient_sum = sums.load(simd, quarter);
                let links = LinkVector {
                    gradient_sum,
                    pull: gradient_sum * weights.load(simd, quarter),
                    scale,
                    score: scores.load(simd, quarter),
                    present: mask32x16::from_bitmask(simd, present >> (quarter * LANES)),
                };
                let (score, present) = rule.rescore(simd, links);
                scores.store(quarter, score);
                word |= present.to_bitmask() << (quarter * LANES);
            }
            next[place] = word & self.real_units;
            switching |= u64::from(next[place] != present) << place;
        }
        switching
    }

    /// `W += rate·sums` on the present links of the chosen pixels of a band.
    #[inline(always)]
    fn follow_gradient<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        (first, chosen): (usize, u64),
        sums: &[Tile; BAND],
        rate: f32,
    ) {
        let (weights, mask) = (&mut *self.weights, &*self.mask);
        for place in ones_of_word(chosen) {
            // Masking the sums avoids selecting between the new and old weights, which would compile to a masked store,
            // and that is slow with AVX2.
            let sums = sums[place].load_masked::<S, N>(simd, mask[first + place]);
            let weights = &mut weights[first + place];
            for (quarter, sum) in sums.into_iter().enumerate() {
                weights.store(quarter, weights.load(simd, quarter) + sum * rate);
            }
        }
    }

    /// Applies the full update that [`Rates`] describes, with momentum and decay.
    #[inline(always)]
    fn learn<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        band: Range<usize>,
        (sums, scale): (&[Tile; BAND], f32),
        &Rates {
            rate,
            momentum,
            shrink,
            fade,
        }: &Rates,
    ) {
        let (zero, present_shrink) = (Floats::splat(simd, 0.0), Floats::splat(simd, shrink));
        let absent_shrink = present_shrink + fade.unwrap_or(0.0);
        let always_learning = if fade.is_some() { self.real_units } else { 0 };
        let links = self.weights[band.clone()]
            .iter_mut()
            .zip(&self.mask[band.clone()]);
        let mut velocities = self
            .velocity
            .as_mut()
            .map(|velocity| velocity[band].iter_mut());
        for ((weights, &present), sums) in links.zip(sums) {
            let mut velocity = velocities.as_mut().and_then(Iterator::next);
            for quarter in 0..N {
                let a = mask32x16::from_bitmask(simd, present >> (quarter * LANES));
                let learns =
                    mask32x16::from_bitmask(simd, (present | always_learning) >> (quarter * LANES));
                let w = weights.load(simd, quarter);
                let mut v = sums.load(simd, quarter) * (rate * scale)
                    - w * a.select(present_shrink, absent_shrink);
                if let Some(velocity) = &velocity {
                    v = without_dust(velocity.load(simd, quarter) * momentum + v);
                }
                v = learns.select(v, zero);
                if let Some(velocity) = &mut velocity {
                    velocity.store(quarter, v);
                }
                weights.store(quarter, without_dust(w + v));
            }
        }
    }

    #[inline(always)]
    fn switch(&mut self, pixel: usize, next: u64, switches: &mut Switches) {
        switches.count(
            std::mem::replace(&mut self.mask[pixel], next),
            next,
            &mut self.flips[pixel],
        );
    }
}

#[inline(always)]
fn without_dust<S: Simd>(values: Floats<S>) -> Floats<S> {
    values
        .abs()
        .simd_lt(NEGLIGIBLE)
        .select(Floats::splat(values.simd, 0.0), values)
}
