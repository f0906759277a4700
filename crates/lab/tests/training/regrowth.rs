//! SET and RigL.

use super::{links, set, train, trainer};
use rbmscope_core::rbm::Rbm;
use rbmscope_core::settings::{Edit, Key};
use rbmscope_core::train::Trace;

type Links = Vec<(usize, usize)>;

/// The links that a batch added, and those that it cut.
fn swapped(trace: &Trace) -> (Links, Links) {
    let is_present = |&(unit, pixel): &(usize, usize)| trace.after.rbm.mask.get(unit, pixel);
    let (added, cut): (Links, Links) = trace.switched().partition(is_present);
    assert_eq!(added.len(), cut.len());
    (added, cut)
}

fn present(rbm: &Rbm) -> Links {
    let all = (0..16).flat_map(|unit| (0..16).map(move |pixel| (unit, pixel)));
    all.filter(|&(unit, pixel)| rbm.mask.get(unit, pixel))
        .collect()
}

#[test]
fn set_cuts_each_sign_by_itself_after_each_epoch_but_the_last() {
    // Without learning, only a swap alters a weight.
    let mut trainer =
        trainer("epochs = 30\ntrain = { batch = 8, rate = 1e-30 }\nmask.rule = 'set'");
    let (mut new_weights, mut returned) = (Vec::new(), 0);
    for batch in 1..=120 {
        assert_eq!(links(&trainer), 64);
        let trace = trainer.clone().trace().unwrap();
        let (before, after) = (&trace.before.rbm, &trace.after.rbm);
        let weight = |rbm: &Rbm, (unit, pixel): (usize, usize)| rbm.acting(unit, pixel);
        let is_kept = |link: &(usize, usize)| weight(before, *link) == weight(after, *link);
        let share = if batch % 4 == 0 && batch < 120 {
            0.3
        } else {
            0.0
        };
        for is_negative in [true, false] {
            let mut of_sign = present(before);
            of_sign.retain(|&link| (weight(before, link) < 0.0) == is_negative);
            of_sign.sort_by(|&a, &b| weight(before, a).abs().total_cmp(&weight(before, b).abs()));
            let cut = of_sign.iter().take_while(|link| !is_kept(link)).count();
            assert!(of_sign[cut..].iter().all(is_kept));
            assert!((cut as f64 - share * of_sign.len() as f64).abs() < 1.0);
        }
        let new = present(after).into_iter().filter(|link| !is_kept(link));
        let new: Vec<f32> = new.map(|link| weight(after, link)).collect();
        assert_eq!(new.len(), (share * 64.0).round() as usize);
        returned += new.len() - swapped(&trace).0.len();
        new_weights.extend(new);
        train(&mut trainer, 1);
    }
    // Of the 211 links that can be drawn, 19 were just cut.
    assert!((25..80).contains(&returned), "{returned}");
    let squares: f32 = new_weights.iter().map(|weight| weight * weight).sum();
    assert!(((squares / new_weights.len() as f32).sqrt() - 0.05).abs() < 0.005);
}

#[test]
fn rigl_adds_the_largest_gradients_and_stops_at_three_quarters() {
    let mut trainer =
        trainer("epochs = 10\ntrain = { batch = 8, centering = true }\nmask.rule = 'rigl'");
    let (mut counts, mut returned) = (Vec::new(), 0);
    for _ in 0..40 {
        let trace = trainer.clone().trace().unwrap();
        let (before, after) = (&trace.before.rbm, &trace.after.rbm);
        let (added, cut) = swapped(&trace);
        let size = |&(unit, pixel): &(usize, usize)| after.weights.get(unit, pixel).abs();
        let gradient = |&(unit, pixel): &(usize, usize)| trace.gradient(unit, pixel).abs();
        assert!(added.iter().all(|link| size(link) == 0.0));
        // A link that stays with a weight among those that were cut has been cut too, and has come back.
        let largest_cut = cut.iter().map(size).fold(0.0, f32::max);
        let mut back = present(before);
        back.retain(|link| !cut.contains(link) && size(link) < largest_cut);
        assert!(back.iter().all(|link| size(link) > 0.0));
        let smallest_added = added
            .iter()
            .chain(&back)
            .map(gradient)
            .fold(f32::MAX, f32::min);
        for (link, &is_present) in after.mask.to_array().indexed_iter() {
            assert!(is_present || gradient(&link) <= smallest_added + 1e-6);
        }
        returned += back.len();
        counts.push(added.len() + back.len());
        train(&mut trainer, 1);
    }
    // 30 % of 64 at first, and half of that halfway to the stop.
    assert_eq!((counts[0], counts[14], links(&trainer)), (19, 10, 64));
    assert!(returned > 0 && counts[29..].iter().all(|&count| count == 0));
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
