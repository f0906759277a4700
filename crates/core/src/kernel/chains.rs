//! Gibbs chains that keep each layer's summed weights, and add or subtract only the rows of the
//! units that flipped.

use fearless_simd::dispatch;

use super::bits::BitRows;
use super::flips::{Flips, StateChange};
use super::grid::Matrix;
use super::sampling::Draw;
use super::sums::Totals;
use super::table::{Direction, Format, Tables};

/// Sums of `f32` rows drift, so they are rebuilt after this many steps. Integers add exactly.
const STEPS_BETWEEN_REBUILDS: usize = 64;

#[derive(Clone)]
pub struct Layer {
    pub states: BitRows,
    /// Each unit's input from the other layer, without its bias.
    pub sums: Matrix,
    /// This layer's states when the other layer's sums were last updated.
    counted: BitRows,
    /// The other layer's sums as integers, used when the tables hold integers.
    totals: Totals,
    steps: usize,
}

impl Layer {
    fn new(states: BitRows) -> Self {
        Self {
            counted: states.clone(),
            sums: Matrix::zeros(states.len(), states.units()),
            states,
            totals: Totals::default(),
            steps: 0,
        }
    }

    /// Adds up the rows of `table` whose units are on. Float rows are summed into `sums`, and integer rows into the
    /// returned totals.
    fn add_rows(
        &mut self,
        sums: &mut Matrix,
        tables: &Tables,
        direction: Direction,
        flips: &mut Flips,
    ) -> Option<&Totals> {
        if tables.format == Format::Float && self.steps >= STEPS_BETWEEN_REBUILDS {
            self.steps = 0;
        }
        let change = StateChange {
            now: &self.states,
            before: (self.steps > 0).then_some(&self.counted),
        };
        let table = tables.table(direction);
        match tables.format {
            Format::Float => {
                dispatch!(tables.isa.0, simd => flips.add_floats(simd, table, change, sums))
            }
            Format::Fixed { step } => {
                self.totals.step = step;
                let sparse = tables.sparse().filter(|sparse| {
                    let rows = dispatch!(tables.isa.0, _simd => change.rows_to_add());
                    sparse.should_sum(direction, &self.states, rows, table)
                });
                match sparse {
                    Some(sparse) => sparse.sum(tables, direction, &self.states, &mut self.totals),
                    None => {
                        dispatch!(tables.isa.0, simd => flips.add_shorts(simd, table, change, &mut self.totals))
                    }
                }
            }
        }
        self.counted.copy_from(&self.states);
        self.steps += 1;
        tables.step().map(|_| &self.totals)
    }

    fn sum_into(
        &mut self,
        other: &mut Self,
        tables: &Tables,
        direction: Direction,
        flips: &mut Flips,
    ) {
        if let Some(totals) = self.add_rows(&mut other.sums, tables, direction, flips) {
            dispatch!(tables.isa.0, simd => totals.write(simd, &mut other.sums));
        }
    }

    fn redraw(
        &mut self,
        other: &mut Self,
        tables: &Tables,
        direction: Direction,
        flips: &mut Flips,
        draw: Draw<'_>,
    ) {
        match self.add_rows(&mut other.sums, tables, direction, flips) {
            Some(totals) => draw.sample_from(totals, &mut other.states),
            None => draw.sample(&other.sums, &mut other.states),
        }
    }
}

#[derive(Clone)]
pub struct Chains {
    pub visible: Layer,
    pub hidden: Layer,
    flips: Flips,
}

impl Chains {
    /// A chain for each of these visible states.
    pub fn new(visible: BitRows, hidden: usize) -> Self {
        Self {
            hidden: Layer::new(BitRows::zeros(visible.len(), hidden)),
            visible: Layer::new(visible),
            flips: Flips::default(),
        }
    }

    /// Starts again with this many chains and all units off, keeping the allocations.
    pub fn reset(&mut self, chains: usize) {
        for layer in [&mut self.visible, &mut self.hidden] {
            layer.states.reset(chains);
            layer.counted.reset(chains);
            layer.sums.resize(chains);
        }
        self.forget_sums();
    }

    /// Must be called when the weights have changed, or the sums were written from outside.
    pub fn forget_sums(&mut self) {
        (self.visible.steps, self.hidden.steps) = (0, 0);
    }

    /// Makes the hidden sums `C·x`.
    pub fn update_hidden_sums(&mut self, tables: &Tables) {
        if self.visible.states.has_reals() {
            return tables.multiply_states_up(&self.visible.states, &mut self.hidden.sums);
        }
        self.visible
            .sum_into(&mut self.hidden, tables, Direction::Up, &mut self.flips);
    }

    /// Makes the visible sums `Cᵀ·h`.
    pub fn update_visible_sums(&mut self, tables: &Tables) {
        self.hidden
            .sum_into(&mut self.visible, tables, Direction::Down, &mut self.flips);
    }

    /// Samples `h` from the hidden sums as they are.
    pub fn sample_hidden(&mut self, draw: Draw<'_>) {
        draw.sample(&self.hidden.sums, &mut self.hidden.states);
    }

    /// Samples `h` given `x`. This is quicker than `update_hidden_sums` followed by `sample_hidden`, but it may leave
    /// the hidden sums out of date.
    pub fn redraw_hidden(&mut self, tables: &Tables, draw: Draw<'_>) {
        if self.visible.states.has_reals() {
            self.update_hidden_sums(tables);
            return self.sample_hidden(draw);
        }
        self.visible.redraw(
            &mut self.hidden,
            tables,
            Direction::Up,
            &mut self.flips,
            draw,
        );
    }

    /// Samples `x` given `h`. This may leave the visible sums out of date.
    pub fn redraw_visible(&mut self, tables: &Tables, draw: Draw<'_>) {
        self.hidden.redraw(
            &mut self.visible,
            tables,
            Direction::Down,
            &mut self.flips,
            draw,
        );
    }
}
