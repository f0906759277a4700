//! Estimates of what the dense and the sparse kernels cost, from which the quicker one is chosen.
//!
//! Costs are in quarters of a cycle, as measured with AVX2. Wider or narrower vectors scale most of them alike.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::kernel::grid::Mask;
use crate::kernel::shorts::SHORTS;
use crate::kernel::table::Direction;

/// A Gibbs step: adding one line of a row in one chain; and adding one link, and turning one unit's states or sums
/// round, in 32 chains.
const ADDING_A_LINE: usize = 8;
const ADDING_A_LINK: usize = 8;
const TURNING_A_UNIT: usize = 40;
/// Making one direction's lists: for each link, and for each word of the mask.
const LISTING_A_LINK: usize = 10;
const LISTING_A_WORD: usize = 64;
/// Rounding the weights: into rows, for each word of the mask; and into the lists, for each link and each unit.
const ROUNDING_A_WORD: usize = 340;
const ROUNDING_A_LINK: usize = 26;
const ROUNDING_A_UNIT: usize = 260;
/// Updating the weights: a fixed part, and a part for each 32 rows of the batch.
const UPDATING_A_WORD: [usize; 2] = [170, 60];
const UPDATING_A_LINK: [usize; 2] = [18, 12];
const UPDATING_A_UNIT: [usize; 2] = [100, 200];
/// Checking that the absent links of a word are at rest.
const CHECKING_A_WORD: usize = 400;

/// A sum to which the threads of a batch add.
#[derive(Default)]
struct Tally(AtomicUsize);

impl Tally {
    fn add(&self, amount: usize) -> usize {
        self.0.fetch_add(amount, Ordering::Relaxed) + amount
    }
}

impl Clone for Tally {
    fn clone(&self) -> Self {
        Self(self.add(0).into())
    }
}

#[derive(Clone)]
pub(super) struct Costs {
    links: usize,
    units: usize,
    words: usize,
    /// By `Direction`, what the lists would have saved so far.
    forgone: [Tally; 2],
    /// What this batch's steps would lose if they all had to use the lists.
    lost: Tally,
    /// The rows of this batch, as far as its steps have shown them.
    rows: Tally,
    /// What the other layout would have saved in recent batches.
    regret: isize,
}

impl Costs {
    pub fn new(mask: &Mask, links: usize) -> Self {
        Self {
            links,
            units: mask.hidden() + mask.visible(),
            words: mask.cells.len(),
            forgone: Default::default(),
            lost: Tally::default(),
            rows: Tally::default(),
            regret: 0,
        }
    }

    /// Returns what the lists save in a step, if the dense kernel would add `rows` rows of `width` lines.
    pub fn note_step(&self, chains: usize, rows: usize, width: usize) -> usize {
        let dense = rows * (width + 1) * ADDING_A_LINE;
        let sparse =
            chains.div_ceil(SHORTS) * (self.links * ADDING_A_LINK + self.units * TURNING_A_UNIT);
        self.lost.add(sparse.saturating_sub(dense));
        self.rows.0.fetch_max(chains, Ordering::Relaxed);
        dense.saturating_sub(sparse)
    }

    fn listing(&self) -> usize {
        self.links * LISTING_A_LINK + self.words * LISTING_A_WORD
    }

    /// A mask that a rule changes in every batch may never repay its lists. So they are made only once they would have
    /// saved what they cost to make.
    pub fn has_repaid_lists(&self, direction: Direction, saving: usize) -> bool {
        self.forgone[direction as usize].add(saving) >= self.listing()
    }

    /// What updating link by link saves in a batch of this many rows.
    pub fn update_saving(&self, rows: usize) -> usize {
        let of = |[fixed, each]: [usize; 2]| fixed + each * rows.div_ceil(SHORTS);
        let sparse = self.links * of(UPDATING_A_LINK) + self.units * of(UPDATING_A_UNIT);
        (self.words * of(UPDATING_A_WORD)).saturating_sub(sparse)
    }

    fn changing_layout(&self) -> isize {
        (2 * self.listing() + self.words * CHECKING_A_WORD) as isize
    }

    /// Ends a batch, and returns whether the lists alone should serve the next. The layout changes once the other one
    /// would have saved what the change costs.
    pub fn note_batch(&mut self, only_lists: bool) -> bool {
        let [lost, rows] =
            [&mut self.lost, &mut self.rows].map(|of| std::mem::take(of.0.get_mut()));
        let with_rows = self.words * ROUNDING_A_WORD + self.update_saving(rows);
        let with_lists = self.links * ROUNDING_A_LINK + self.units * ROUNDING_A_UNIT + lost;
        let saving = with_rows as isize - with_lists as isize;
        let missed = if only_lists { -saving } else { saving };
        self.regret = (self.regret + missed).max(self.regret.min(0));
        let changes = self.regret > self.changing_layout();
        if changes {
            self.regret = 0;
        }
        only_lists != changes
    }

    /// Keeps the time spent on failed changes of layout to about a hundredth of what they would save.
    pub fn wait_before_trying_again(&mut self) {
        self.regret = self.changing_layout().saturating_mul(-100);
    }
}
