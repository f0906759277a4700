//! SET and RigL.

use super::{links, set, train, trainer};
use crate::experiment::{Edit, Key};
use crate::train::Trace;

/// The links that a batch added, and those that it cut, which must have had the smallest weights.
fn swapped(trace: &Trace) -> (Vec<(usize, usize)>, usize) {
    let (before, after) = (&trace.before.rbm, &trace.after.rbm);
    let (added, cut): (Vec<_>, Vec<_>) = trace
        .switched()
        .partition(|&(unit, pixel)| after.mask.get(unit, pixel));
    let size = |&(unit, pixel): &(usize, usize)| after.weights.get(unit, pixel).abs();
    let largest_cut = cut.iter().map(size).fold(0.0, f32::max);
    for (link, &present) in after.mask.to_array().indexed_iter() {
        assert!(!present || !before.mask.get(link.0, link.1) || size(&link) >= largest_cut);
    }
    assert_eq!(added.len(), cut.len());
    (added, cut.len())
}

#[test]
fn set_swaps_the_smallest_weights_after_each_epoch_but_the_last() {
    let mut trainer = trainer("epochs = 3\ntrain.batch = 8\nmask.rule = 'set'");
    let mut counts = Vec::new();
    for _ in 0..12 {
        assert_eq!(links(&trainer), 64);
        let trace = trainer.clone().trace().unwrap();
        let (added, count) = swapped(&trace);
        let weights = &trace.after.rbm.weights;
        assert!(
            added
                .iter()
                .all(|&(unit, pixel)| (1e-9..0.01).contains(&weights.get(unit, pixel).abs()))
        );
        counts.push(count);
        train(&mut trainer, 1);
    }
    assert_eq!(counts, [0, 0, 0, 19, 0, 0, 0, 19, 0, 0, 0, 0]);
}

#[test]
fn rigl_adds_the_largest_gradients_at_zero_and_stops_at_three_quarters() {
    let mut trainer =
        trainer("epochs = 10\ntrain = { batch = 8, centering = true }\nmask.rule = 'rigl'");
    let mut counts = Vec::new();
    for _ in 0..40 {
        let trace = trainer.clone().trace().unwrap();
        let (added, count) = swapped(&trace);
        let size = |&(unit, pixel): &(usize, usize)| trace.gradient(unit, pixel).abs();
        let smallest_added = added.iter().map(size).fold(f32::MAX, f32::min);
        for (link, &present) in trace.before.rbm.mask.to_array().indexed_iter() {
            match added.contains(&link) {
                true => assert_eq!(trace.after.rbm.weights.get(link.0, link.1), 0.0),
                false => assert!(present || size(&link) <= smallest_added + 1e-6),
            }
        }
        counts.push(count);
        train(&mut trainer, 1);
    }
    // 30 % of 64 at first, and half of that halfway to the stop.
    assert_eq!((counts[0], counts[14], links(&trainer)), (19, 10, 64));
    assert!(counts[29..].iter().all(|&count| count == 0));
}

#[test]
fn both_start_from_the_pattern_and_hold_any_budget() {
    for rule in ["set", "rigl"] {
        let spiral = "mask.pattern = 'spiral'\nmask.neighbors = 4";
        let (fixed, mut ruled) = (
            trainer(spiral),
            trainer(&format!("{spiral}\nmask.rule = '{rule}'")),
        );
        assert!(fixed.state().rbm == ruled.state().rbm);
        for (budget, expected) in [(0.125, 32), (0.9, 230), (0.0, 0), (1.0, 256), (0.5, 128)] {
            set(&mut ruled, Key::Budget, budget);
            assert_eq!(links(&ruled), expected);
            train(&mut ruled, 150);
            assert_eq!(links(&ruled), expected);
        }
        let absent = (0..16)
            .find(|&pixel| !ruled.state().rbm.mask.get(0, pixel))
            .unwrap();
        ruled.apply(&Edit {
            add: vec![[0, absent]],
            ..Edit::default()
        });
        train(&mut ruled, 70);
        assert_eq!(links(&ruled), 128);
    }
}
