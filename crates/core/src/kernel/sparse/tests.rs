//! The sparse kernels against the dense ones, on every instruction set that this machine has.

use super::*;
use crate::kernel::sums::Sums;
use crate::kernel::{
    Activation, Chains, LinkUpdate, Matrix, Phases, Precision, RandomStream, Rates, Vector, ones,
};

/// Sizes as `[hidden, visible]`, each with a number of chains.
const CASES: [([usize; 2], usize); 5] = [
    ([70, 131], 1),
    ([128, 64], 32),
    ([33, 1101], 33),
    ([2050, 9], 64),
    ([97, 160], 130),
];

/// Hidden unit 1 and pixel 2 have no links. Unit 3 and the last pixel have all, as a label has.
fn model([hidden, visible]: [usize; 2], density: f64) -> (Grid, Mask) {
    let stream = RandomStream::new(0);
    let weights = Grid::from_fn(hidden, visible, |unit, pixel| {
        stream.uniform(unit, pixel) as f32 - 0.5
    });
    let mask = Mask::from_fn(hidden, visible, |unit, pixel| {
        unit == 3
            || pixel == visible - 1
            || unit != 1 && pixel != 2 && stream.branch(1).uniform(unit, pixel) < density
    });
    (weights, mask)
}

/// Unit 5 is never on.
fn bits(rows: usize, units: usize, seed: u64) -> BitRows {
    BitRows::from_fn(rows, units, |row, unit| {
        unit != 5 && RandomStream::new(seed).uniform(row, unit) < 0.5
    })
}

fn shares(rows: usize, units: usize, seed: u64) -> Matrix {
    Matrix::from_rows(rows, units, |row, values| {
        for (unit, value) in values.iter_mut().enumerate() {
            // A third of the values are 1, so that the sums come near their limit.
            *value = (1.5 * RandomStream::new(seed).uniform(row, unit)).min(1.0) as f32;
        }
    })
}

/// Tables whose lists replace their rows, which are wiped.
fn only_lists(tables: &Tables, weights: &Grid) -> Tables {
    let mut tables = tables.clone();
    let step = tables.step().unwrap();
    let sparse = tables.sparse.as_mut().unwrap();
    sparse.replaces_rows = true;
    sparse.round_weights(weights, step);
    for table in [&mut tables.up, &mut tables.down] {
        bytemuck::cast_slice_mut::<_, u8>(&mut table.lines).fill(7);
    }
    tables
}

#[test]
fn lists_give_the_sums_that_whole_rows_give() {
    for (isa, (sizes, count)) in Isa::available()
        .into_iter()
        .flat_map(|isa| CASES.map(|case| (isa, case)))
    {
        let (weights, mask) = model(sizes, 0.1);
        let tables = Tables::new(isa, &weights, &mask, Precision::Sampling);
        let listed = only_lists(&tables, &weights);
        for (direction, [targets, sources]) in [
            (Direction::Up, sizes),
            (Direction::Down, [sizes[1], sizes[0]]),
        ] {
            let (states, table) = (bits(count, sources, 2), tables.table(direction));
            let weight = |source: usize, target: usize| {
                f32::from(
                    bytemuck::cast_slice::<_, i16>(&table.lines[source * table.stride..])[target],
                )
            };
            for tables in [&tables, &listed] {
                let mut totals = Totals {
                    step: 1.0,
                    ..Totals::default()
                };
                let sparse = tables.sparse().unwrap();
                sparse.sum(tables, direction, &states, &mut totals);
                for (chain, target) in
                    (0..count).flat_map(|chain| (0..targets).map(move |target| (chain, target)))
                {
                    let expected: f32 = ones(states.row(chain))
                        .map(|source| weight(source, target))
                        .sum();
                    assert_eq!(
                        totals.get(chain, target),
                        expected,
                        "{} {sizes:?}",
                        isa.name()
                    );
                }
            }
        }
        let products = [&tables, &listed].map(|tables| {
            let [mut up, mut down] = sizes.map(|units| Matrix::zeros(0, units));
            tables.multiply_up(&shares(2, sizes[1], 3), &mut up);
            tables.multiply_down(&shares(2, sizes[0], 4), &mut down);
            [up.tiles, down.tiles]
        });
        assert!(products[0] == products[1]);
    }
}

#[test]
fn chains_are_the_same_whichever_way_each_step_is_summed() {
    for isa in Isa::available() {
        let ((weights, mask), biases) = (model([150, 300], 0.05), [150, 300].map(Vector::zeros));
        let mut mixed = Tables::new(isa, &weights, &mask, Precision::Sampling);
        // With its own costs, an instruction set that cannot shuffle bytes would never use the lists.
        mixed.sparse.as_mut().unwrap().costs.percents = [100, 100];
        let mut only_rows = mixed.clone();
        only_rows.sparse = None;
        let run = |tables: &Tables| {
            let mut chains = Chains::new(BitRows::zeros(50, 300), 150);
            for step in 0..6 {
                let draw = |layer: usize| {
                    Activation::new(isa, &biases[layer])
                        .draw(RandomStream::new(2 * step + layer as u64), 0)
                };
                chains.redraw_hidden(tables, draw(0));
                chains.redraw_visible(tables, draw(1));
                // After one flip whole rows are quicker, and they must go on from the lists' sums.
                chains.update_hidden_sums(tables);
                chains.visible.states.flip(7, 5);
                chains.update_hidden_sums(tables);
            }
            (chains.visible.states, chains.hidden.sums.row(7).to_vec())
        };
        assert!(run(&mixed) == run(&only_rows));
        assert!(
            mixed
                .sparse
                .unwrap()
                .lists
                .iter()
                .all(|lists| lists.get().is_some())
        );
    }
}

#[test]
fn updating_link_by_link_gives_the_bits_of_the_dense_update() {
    for (isa, (sizes, rows)) in Isa::available()
        .into_iter()
        .flat_map(|isa| CASES.map(|case| (isa, case)))
    {
        let ([hidden, visible], (weights, mut mask)) = (sizes, model(sizes, 0.1));
        let tables = Tables::new(isa, &weights, &mask, Precision::Sampling);
        let velocity = Grid::from_fn(hidden, visible, |unit, pixel| {
            if mask.get(unit, pixel) { 0.01 } else { 0.0 }
        });
        for (momentum, shrink, chains) in [(0.0, 0.0, rows), (0.0, 0.01, rows + 7), (0.5, 0.01, 1)]
        {
            let mut phases = Phases::new(hidden, visible);
            phases.begin(rows, chains);
            phases.set_data(0, &bits(rows, visible, 1), None, &shares(rows, hidden, 2));
            phases.set_chains(0, &bits(chains, visible, 3), &shares(chains, hidden, 4));
            phases.finish(&tables, RandomStream::new(5));
            let rates = Rates {
                rate: 0.1,
                momentum,
                shrink,
                fade: None,
            };
            let [mut dense, mut sparse] =
                [0; 2].map(|_| (weights.clone(), (momentum > 0.0).then(|| velocity.clone())));
            phases.update_links(
                tables.sparse().unwrap(),
                rates,
                &mut sparse.0,
                sparse.1.as_mut(),
            );
            let update = LinkUpdate {
                isa,
                phases: &mut phases,
                sparse: None,
                rates,
                centering: None,
                weights: &mut dense.0,
                velocity: dense.1.as_mut(),
                mask: &mut mask,
                flips: &mut None,
                pixels: visible,
                spans: None,
                parallel: false,
            };
            update.apply();
            assert!(
                dense == sparse && dense.0 != weights,
                "{} {sizes:?} {rates:?}",
                isa.name()
            );
        }
    }
}

#[test]
fn absent_links_are_skipped_only_if_the_dense_update_would_leave_them() {
    let (weights, mask) = model([70, 131], 0.1);
    let with = |grid: &Grid, value: f32| {
        let mut grid = grid.clone();
        grid.set(1, 2, value);
        grid
    };
    let still = Grid::zeros(70, 131);
    assert!(link_update::can_skip(&mask, &weights, Some(&still)));
    assert!(!link_update::can_skip(
        &mask,
        &weights,
        Some(&with(&still, 0.1))
    ));
    assert!([-0.0, 1e-30].iter().all(|&weight| !link_update::can_skip(
        &mask,
        &with(&weights, weight),
        None
    )));
}

#[test]
fn lists_follow_the_format_of_the_rows_as_weights_grow_until_they_diverge() {
    let (mut weights, mask) = model([300, 400], 0.01);
    let mut tables = Tables::new(Isa::best(), &weights, &mask, Precision::Sampling);
    let mut steps_of_lists = Vec::new();
    for batch in 0..120 {
        let growth = if batch < 20 { 1.0 } else { 1.2 };
        weights
            .values_mut()
            .iter_mut()
            .for_each(|weight| *weight *= growth);
        tables.refresh_after_batch(&weights, &mask, None);
        let fresh = Tables::new(Isa::best(), &weights, &mask, Precision::Sampling);
        assert_eq!(
            (tables.step(), tables.are_below(1e6)),
            (fresh.step(), fresh.are_below(1e6))
        );
        if tables.sparse().is_some_and(|sparse| sparse.replaces_rows) {
            steps_of_lists.push(tables.step());
        }
    }
    steps_of_lists.dedup();
    assert!(steps_of_lists.len() > 2 && !tables.are_below(1e6));
}

#[test]
fn a_huge_mask_is_listed_only_if_its_lists_are_no_larger_than_its_weights() {
    let is_listed = |visible: usize, every: usize| {
        let mut mask = Mask::full(640, visible);
        (0..mask.cells.len())
            .filter(|cell| cell % every != 0)
            .for_each(|cell| mask.cells[cell] = 0);
        SparseLinks::of(Isa::best(), &mask, None).is_some()
    };
    assert!(is_listed(1000, 4) && !is_listed(40_000, 4) && is_listed(40_000, 12));
}
