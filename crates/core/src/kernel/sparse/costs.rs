//! Estimates of what the dense and the sparse kernels cost, from which the quicker one is chosen.
//!
//! Costs are in quarters of a cycle, as measured with AVX2.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::kernel::bits::BitRows;
use crate::kernel::grid::Mask;
use crate::kernel::lanes::Isa;
use crate::kernel::shorts::SHORTS;
use crate::kernel::table::Direction;

/// A dense Gibbs step: adding one line of a row in one chain, and fetching that line for the first chain.
const ADDING_A_LINE: usize = 8;
const FETCHING_A_LINE: usize = 14;
/// A sparse Gibbs step, for each link and for each unit: a part for each 64 chains, and a part for each 32.
const ADDING_A_LINK: [usize; 2] = [3, 3];
const TURNING_A_UNIT: [usize; 2] = [16, 20];
/// Making one direction's lists: for each link, and for each word of the mask.
const LISTING_A_LINK: usize = 10;
const LISTING_A_WORD: usize = 64;
/// Picking one direction's weights out of the rows: for each link, and for each word of the mask.
const PICKING_A_LINK: usize = 10;
const PICKING_A_WORD: usize = 32;
/// Rounding the weights: into rows, for each word of the mask; and into the lists, for each link and each unit.
const ROUNDING_A_WORD: usize = 290;
const ROUNDING_A_LINK: usize = 28;
const ROUNDING_A_UNIT: usize = 200;
/// Updating the weights: a fixed part, and a part for each 32 rows of the batch.
const UPDATING_A_WORD: [usize; 2] = [140, 60];
const UPDATING_A_LINK: [usize; 2] = [12, 10];
const UPDATING_A_UNIT: [usize; 2] = [80, 140];
/// Checking that the absent links of a word are at rest.
const CHECKING_A_WORD: usize = 400;

/// What the kernels cost with this instruction set, in hundredths of what they cost with AVX2: a dense step, and a
/// sparse one.
fn percents(isa: Isa) -> [usize; 2] {
    match isa.name() {
        "AVX2" => [100, 100],
        // Estimated: on a Zen 5, dense epochs take 1.5 to 1.8 times as long with AVX2. A sparse step uses no wider
        // vectors than AVX2 has.
        "AVX-512" => [60, 100],
        // These cannot shuffle bytes.
        "SSE2" | "portable" => [140, 1000],
        // As measured in WebAssembly.
        _ => [160, 240],
    }
}

/// A sum to which the threads of a batch add.
#[derive(Default)]
struct Tally(AtomicUsize);

impl Tally {
    fn add(&self, amount: usize) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }

    fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    fn take(&mut self) -> usize {
        std::mem::take(self.0.get_mut())
    }
}

impl Clone for Tally {
    fn clone(&self) -> Self {
        Self(self.get().into())
    }
}

/// What one direction's lists save in Gibbs steps, or would save if they were used.
#[derive(Clone, Default)]
struct Savings {
    this_batch: Tally,
    last_batch: usize,
    /// In all earlier batches under this mask, less what picking their weights costs.
    so_far: usize,
}

#[derive(Clone)]
pub(super) struct Costs {
    pub percents: [usize; 2],
    links: usize,
    units: usize,
    words: usize,
    /// By `Direction`.
    savings: [Savings; 2],
    /// What this batch's steps would lose if they all had to use the lists.
    lost: Tally,
    /// The rows of this batch, as far as its steps have shown them.
    rows: Tally,
    /// What the other layout would have saved in recent batches.
    regret: isize,
}

impl Costs {
    /// A rule changes few links at a time, so the last batch under the mask `before` is a guide to the next.
    pub fn new(isa: Isa, mask: &Mask, links: usize, before: Option<&Self>) -> Self {
        Self {
            percents: percents(isa),
            links,
            units: mask.hidden() + mask.visible(),
            words: mask.cells.len(),
            savings: [0, 1].map(|direction| Savings {
                last_batch: before.map_or(0, |costs| costs.savings[direction].this_batch.get()),
                ..Savings::default()
            }),
            lost: Tally::default(),
            rows: Tally::default(),
            regret: 0,
        }
    }

    /// Returns whether the lists are quicker in a step from `states`, in which the dense kernel would add `rows` rows
    /// of `width` lines.
    pub fn note_step(
        &self,
        direction: Direction,
        states: &BitRows,
        rows: usize,
        width: usize,
    ) -> bool {
        let chains = states.len();
        let of = |[each_64, each_32]: [usize; 2]| {
            each_64 * chains.div_ceil(2 * SHORTS) + each_32 * chains.div_ceil(SHORTS)
        };
        let dense = (rows * ADDING_A_LINE + rows.min(states.units()) * FETCHING_A_LINE) * width;
        let sparse = self.links * of(ADDING_A_LINK) + self.units * of(TURNING_A_UNIT);
        let (dense, sparse) = (
            dense / 100 * self.percents[0],
            sparse / 100 * self.percents[1],
        );
        self.savings[direction as usize]
            .this_batch
            .add(dense.saturating_sub(sparse));
        self.lost.add(sparse.saturating_sub(dense));
        self.rows.0.fetch_max(chains, Ordering::Relaxed);
        sparse < dense
    }

    fn listing(&self) -> usize {
        self.links * LISTING_A_LINK + self.words * LISTING_A_WORD
    }

    fn picking(&self) -> usize {
        self.links * PICKING_A_LINK + self.words * PICKING_A_WORD
    }

    /// Whether it pays to pick a direction's weights out of the rows, and to make its lists first unless they exist.
    /// The weights serve for one batch, and the lists until the mask changes.
    pub fn repays_picking(&self, direction: Direction, has_lists: bool) -> bool {
        let savings = &self.savings[direction as usize];
        let expected = savings.this_batch.get().max(savings.last_batch);
        let unpaid = if has_lists {
            0
        } else {
            self.listing().saturating_sub(savings.so_far)
        };
        expected >= self.picking() + unpaid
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

    /// Adds this batch's savings to the earlier ones, and clears the tallies. A second call changes nothing.
    pub fn end_batch(&mut self) {
        if self.rows.take() == 0 {
            return;
        }
        self.lost.take();
        let picking = self.picking();
        for savings in &mut self.savings {
            savings.last_batch = savings.this_batch.take();
            savings.so_far = savings
                .so_far
                .saturating_add(savings.last_batch.saturating_sub(picking));
        }
    }

    /// Ends a batch, and returns whether the lists alone should serve the next. The layout changes once the other one
    /// would have saved what the change costs.
    pub fn note_batch(&mut self, only_lists: bool) -> bool {
        let [rows, lost] = [&self.rows, &self.lost].map(Tally::get);
        self.end_batch();
        let picking: usize = self
            .savings
            .iter()
            .map(|savings| savings.last_batch.min(self.picking()))
            .sum();
        let with_rows = self.words * ROUNDING_A_WORD + self.update_saving(rows) + picking;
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
