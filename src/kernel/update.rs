//! The gradient of one batch and the update of weights, strengths and mask, in a single pass.

use fearless_simd::{dispatch, mask32x16, prelude::*};
use rayon::prelude::*;

use super::bits::{BitRows, low_bits, ones};
use super::grid::{Counts, Grid, Mask, Matrix, TILE, Tile};
use super::lanes::{Floats, Isa, LANES, prefetch, with_quarters};

/// Weights and velocities below this become zero, before decay makes them subnormal and slow.
const NEGLIGIBLE: f32 = 1e-20;

/// Pixels between the one being updated and the one being fetched.
const AHEAD: usize = 6;

/// `V ← (momentum·V + rate·G − shrink·W) ⊙ A`, then `W += V`.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub rate: f32,
    pub momentum: f32,
    pub shrink: f32,
    pub ncg: Option<NcgRule>,
    /// If given, absent links learn too, and lose this share of their weight on top of `shrink`.
    pub fade: Option<f32>,
}

/// `S ← clip(S + rate·G ⊙ W, 0, 1)`, for the links to the first `pixels` visible units.
#[derive(Clone, Copy, Debug)]
pub struct NcgRule {
    pub rate: f32,
    /// An absent link appears at this strength.
    pub on_at: f32,
    /// A present link goes below this strength.
    pub off_below: f32,
    pub pixels: usize,
}

/// What an update changes. Without a velocity there is no momentum; NCG needs `strength` and `flips`.
pub struct Links<'a> {
    pub weights: &'a mut Grid,
    pub mask: &'a mut Mask,
    pub velocity: Option<&'a mut Grid>,
    pub strength: Option<&'a mut Grid>,
    pub flips: Option<&'a mut Counts>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Switches {
    pub added: u64,
    pub removed: u64,
}

impl std::ops::Add for Switches {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { added: self.added + other.added, removed: self.removed + other.removed }
    }
}

/// Both phases of a batch, sorted by pixel: `B·G[·, j]` is the sum of `value · hidden[row]` over the
/// terms of pixel `j`. The data's terms are positive and the chains' negative.
#[derive(Clone)]
pub struct Phases {
    batch: usize,
    /// The data's hidden probabilities, then the chains'.
    hidden: Matrix,
    /// The visible units that are not zero, in the same order.
    lit: BitRows,
    /// The data's values, if they are not all 0 or 1.
    grey: Matrix,
    terms: Vec<Term>,
    /// Pixel `j` has the terms from `bounds[j]` to `bounds[j + 1]`.
    bounds: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Term {
    first_tile: u32,
    value: f32,
}

impl Phases {
    pub fn new(hidden: usize, visible: usize) -> Self {
        Self {
            batch: 0,
            hidden: Matrix::zeros(0, hidden),
            lit: BitRows::zeros(0, visible),
            grey: Matrix::zeros(0, visible),
            terms: Vec::new(),
            bounds: vec![0; visible + 2],
        }
    }

    pub fn begin(&mut self, batch: usize) {
        self.batch = batch;
        self.hidden.resize(2 * batch);
        self.lit.reset(2 * batch);
        self.grey.resize(0);
    }

    /// Gives the data's phase from row `first` on. `grey`, if given, is read in place of `visible`.
    pub fn set_data(&mut self, first: usize, visible: &BitRows, grey: Option<&Matrix>, hidden: &Matrix) {
        self.set(first, visible, hidden);
        let Some(grey) = grey else { return };
        self.grey.resize(self.batch);
        for row in 0..grey.rows() {
            self.grey.row_mut(first + row).copy_from_slice(grey.row(row));
            for (pixel, &value) in grey.row(row).iter().enumerate() {
                self.lit.set(first + row, pixel, value != 0.0);
            }
        }
    }

    pub fn set_chains(&mut self, first: usize, visible: &BitRows, hidden: &Matrix) {
        self.set(self.batch + first, visible, hidden);
    }

    fn set(&mut self, first: usize, visible: &BitRows, hidden: &Matrix) {
        self.hidden.tiles[first * hidden.stride..][..hidden.tiles.len()].copy_from_slice(&hidden.tiles);
        self.lit.words_mut()[first * visible.stride()..][..visible.words().len()].copy_from_slice(visible.words());
    }

    /// Sorts the terms by pixel, once both phases are given.
    pub fn finish(&mut self) {
        // Counts go two places up, so that filling moves each bound into its own place.
        self.bounds.fill(0);
        for row in self.lit.rows() {
            ones(row).for_each(|pixel| self.bounds[pixel + 2] += 1);
        }
        let mut total = 0;
        for bound in &mut self.bounds {
            total += *bound;
            *bound = total;
        }
        self.terms.resize(total.max(self.terms.len()), Term::default());
        let grey_rows = self.grey.rows();
        for (row, lit) in self.lit.rows().enumerate() {
            let first_tile = (row * self.hidden.stride) as u32;
            let sign = if row < self.batch { 1.0 } else { -1.0 };
            let grey = (row < grey_rows).then(|| self.grey.row(row));
            ones(lit).for_each(|pixel| {
                let next = &mut self.bounds[pixel + 1];
                self.terms[*next] = Term { first_tile, value: grey.map_or(sign, |grey| grey[pixel]) };
                *next += 1;
            });
        }
    }

    #[inline(always)]
    fn terms(&self, pixel: usize) -> &[Term] {
        &self.terms[self.bounds[pixel]..self.bounds[pixel + 1]]
    }

    /// Writes `mean(x − x̃)` and `mean(p − p̃)`.
    pub fn bias_gradients(&self, visible: &mut [f32], hidden: &mut [f32]) {
        let per_row = 1.0 / self.batch as f32;
        for (pixel, gradient) in visible.iter_mut().enumerate() {
            *gradient = self.terms(pixel).iter().map(|term| term.value).sum::<f32>() * per_row;
        }
        hidden.fill(0.0);
        for row in 0..self.batch {
            let pairs = self.hidden.row(row).iter().zip(self.hidden.row(self.batch + row));
            for (gradient, (data, chain)) in hidden.iter_mut().zip(pairs) {
                *gradient += (data - chain) * per_row;
            }
        }
    }

    /// Moves each hidden unit's `activity` this share of the way to its mean probability on the data.
    pub fn follow_activity(&self, activity: &mut [f32], share: f32) {
        activity.iter_mut().for_each(|activity| *activity *= 1.0 - share);
        let per_row = share / self.batch as f32;
        for row in 0..self.batch {
            activity.iter_mut().zip(self.hidden.row(row)).for_each(|(activity, p)| *activity += per_row * p);
        }
    }

    /// Applies the rule to every link. `parallel` does not affect the result.
    pub fn update(&self, isa: Isa, rule: &Rule, links: Links<'_>, parallel: bool) -> Switches {
        let (hidden, visible) = (links.weights.hidden(), links.weights.visible());
        let mut velocity = links.velocity.map(|grid| grid.cells.chunks_mut(visible));
        let mut strength = links.strength.map(|grid| grid.cells.chunks_mut(visible));
        let mut flips = links.flips.map(|grid| grid.cells.chunks_mut(visible));
        let blocks = links.weights.cells.chunks_mut(visible).zip(links.mask.cells.chunks_mut(visible));
        let blocks = blocks.enumerate().map(|(tile, (weights, mask))| Block {
            tile,
            real_units: low_bits(hidden - tile * TILE),
            weights,
            mask,
            velocity: velocity.as_mut().and_then(Iterator::next),
            strength: strength.as_mut().and_then(Iterator::next).unwrap_or_default(),
            flips: flips.as_mut().and_then(Iterator::next).unwrap_or_default(),
        });
        let update = |mut block: Block<'_>| dispatch!(isa.0, simd => with_quarters!(hidden - block.tile * TILE, N => block.update::<_, N>(simd, self, rule)));
        if parallel {
            blocks.par_bridge().map(update).reduce(Switches::default, std::ops::Add::add)
        } else {
            blocks.map(update).fold(Switches::default(), std::ops::Add::add)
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
    strength: &'a mut [Tile],
    flips: &'a mut [[u16; TILE]],
}

impl Block<'_> {
    #[inline(always)]
    fn update<S: Simd, const N: usize>(&mut self, simd: S, phases: &Phases, rule: &Rule) -> Switches {
        let per_row = 1.0 / phases.batch as f32;
        let only_gradient = self.velocity.is_none() && rule.shrink == 0.0 && rule.fade.is_none();
        let absent_shrink = Floats::splat(simd, -rule.shrink - rule.fade.unwrap_or(0.0));
        let hidden = &phases.hidden.tiles[self.tile..];
        let zero = Floats::splat(simd, 0.0);
        let mut switches = Switches::default();
        for pixel in 0..self.weights.len() {
            let (terms, present) = (phases.terms(pixel), self.mask[pixel]);
            let ncg = rule.ncg.filter(|ncg| pixel < ncg.pixels);
            let learning = if rule.fade.is_some() { self.real_units } else { present };
            if terms.is_empty() && only_gradient || learning == 0 && ncg.is_none() && self.velocity.is_none() {
                continue;
            }
            prefetch(self.weights.get(pixel + AHEAD..=pixel + AHEAD).unwrap_or_default());
            prefetch(self.strength.get(pixel + AHEAD..=pixel + AHEAD).unwrap_or_default());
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
                if let Some(ncg) = ncg {
                    let s = self.strength[pixel].load(simd, quarter);
                    let s = (sum * w).mul_add(ncg.rate * per_row, s).max(0.0).min(1.0);
                    self.strength[pixel].store(quarter, s);
                    let threshold = a.select(Floats::splat(simd, ncg.off_below), Floats::splat(simd, ncg.on_at));
                    next |= s.simd_ge(threshold).to_bitmask() << (quarter * LANES);
                }
                if only_gradient {
                    self.weights[pixel].store(quarter, a.select(sum.mul_add(rule.rate * per_row, w), w));
                    continue;
                }
                let learns = mask32x16::from_bitmask(simd, learning >> (quarter * LANES));
                let mut v =
                    sum.mul_add(rule.rate * per_row, w * a.select(Floats::splat(simd, -rule.shrink), absent_shrink));
                if let Some(velocity) = &mut self.velocity {
                    v = learns
                        .select(without_dust(velocity[pixel].load(simd, quarter).mul_add(rule.momentum, v)), zero);
                    velocity[pixel].store(quarter, v);
                }
                self.weights[pixel].store(quarter, learns.select(without_dust(w + v), w));
            }
            if ncg.is_some() {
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
    values.abs().simd_lt(NEGLIGIBLE).select(Floats::splat(values.simd, 0.0), values)
}
