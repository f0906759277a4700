//! The kernels for a sparse mask, which take time in proportion to its links.
//!
//! The dense kernels put hidden units in a vector's lanes, so an absent link costs as much as a present one. Here a
//! lane is a chain, and each unit goes through a list of its own links. Both compute the same integers, so the choice
//! between them decides only the speed.

mod costs;
mod link_update;
mod lists;
mod step;
mod subset_sums;
#[cfg(test)]
mod tests;
mod weights;

use std::sync::OnceLock;

use fearless_simd::dispatch;

use self::costs::Costs;
pub(super) use self::link_update::LinkTerms;
use self::lists::Lists;
use self::step::Step;
use self::subset_sums::SubsetSums;
use self::weights::Addresses;
use super::bits::BitRows;
use super::grid::{Grid, Mask};
use super::lanes::Isa;
use super::sums::Totals;
use super::table::{Direction, Table, Tables};

/// Above this share of links, lists are seldom quicker.
const HIGHEST_DENSITY: f64 = 0.5;
/// A listed link takes about eleven times the memory of a weight. Past this many links, the lists may take no more
/// memory than the weights do.
const MANY_LINKS: usize = 2_000_000;
const HIGHEST_DENSITY_OF_MANY: f64 = 1.0 / 11.0;

/// The links of a sparse mask and their rounded weights, listed by unit.
#[derive(Clone)]
pub struct SparseLinks {
    isa: Isa,
    pub(super) mask: Mask,
    /// By `Direction`. Each is made when it first pays, and lasts as long as the mask.
    lists: [OnceLock<Lists>; 2],
    addresses: OnceLock<Addresses>,
    /// By `Direction`, the weights of each burst of the lists.
    weights: [OnceLock<SubsetSums>; 2],
    /// True while only the listed weights are kept up to date, and the rows of the tables are not.
    pub(super) replaces_rows: bool,
    costs: Costs,
}

impl SparseLinks {
    /// Returns `None` if the mask is too dense for lists. `before` has the links of the last batch, if it was sparse.
    pub(super) fn of(isa: Isa, mask: &Mask, before: Option<&Self>) -> Option<Self> {
        let links = dispatch!(isa.0, _simd => mask.count(mask.visible()));
        let highest = if links > MANY_LINKS {
            HIGHEST_DENSITY_OF_MANY
        } else {
            HIGHEST_DENSITY
        };
        let is_sparse = links as f64 <= highest * (mask.hidden() * mask.visible()) as f64;
        is_sparse.then(|| Self {
            isa,
            mask: mask.clone(),
            lists: Default::default(),
            addresses: OnceLock::new(),
            weights: Default::default(),
            replaces_rows: false,
            costs: Costs::new(isa, mask, links, before.map(|before| &before.costs)),
        })
    }

    /// Whether the next batch of this many rows would touch no absent link.
    #[cfg(any(test, feature = "test-support"))]
    pub fn skips_absent_links(&self, rows: usize) -> bool {
        self.should_update(rows)
    }

    fn lists(&self, direction: Direction) -> &Lists {
        self.lists[direction as usize].get_or_init(|| Lists::of(self.isa, &self.mask, direction))
    }

    fn addresses(&self) -> &Addresses {
        let [up, down] = [Direction::Up, Direction::Down].map(|of| self.lists(of));
        self.addresses
            .get_or_init(|| Addresses::of(up, down, self.mask.visible()))
    }

    /// Whether to compute a step from the lists, given how many `rows` of `table` the dense kernel would add.
    pub(super) fn should_sum(
        &self,
        direction: Direction,
        states: &BitRows,
        rows: usize,
        table: &Table,
    ) -> bool {
        let is_quicker = self.costs.note_step(direction, states, rows, table.width);
        let has_lists = self.lists[direction as usize].get().is_some();
        let has_weights = self.weights[direction as usize].get().is_some();
        self.replaces_rows
            || is_quicker && (has_weights || self.costs.repays_picking(direction, has_lists))
    }

    /// Makes `totals` the sums that `states` give the other layer.
    pub(super) fn sum(
        &self,
        tables: &Tables,
        direction: Direction,
        states: &BitRows,
        totals: &mut Totals,
    ) {
        let lists = self.lists(direction);
        let weights = self.weights[direction as usize].get_or_init(|| {
            weights::from_rows(self.isa, lists, tables.table(direction.opposite()))
        });
        let step = Step {
            lists,
            weights,
            states,
        };
        step.sum(self.isa, tables.table(direction), totals);
    }

    /// Decides, after a batch, whether the next batch should do without the rows of the tables.
    pub(super) fn choose_layout(&mut self, weights: &Grid, velocity: Option<&Grid>) {
        let lists_pay = self.costs.note_batch(self.replaces_rows);
        if lists_pay && !self.replaces_rows && !link_update::can_skip(&self.mask, weights, velocity)
        {
            return self.costs.wait_before_trying_again();
        }
        self.replaces_rows = lists_pay;
    }

    /// Must be called when the rows of the tables have been filled anew.
    pub(super) fn forget_weights(&mut self) {
        self.weights = Default::default();
        self.costs.end_batch();
    }
}
