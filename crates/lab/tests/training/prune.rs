//! Gradual magnitude pruning.

use std::sync::Arc;

use rbmscope_core::settings::{Key, Overrides};
use rbmscope_core::train::{Inputs, Snapshot, Trainer};
use rbmscope_lab::experiment::Experiment;

#[test]
fn the_smallest_weights_go_on_a_cubic_ramp_and_never_return() {
    let text = "format = 1\nepochs = 10\ntrain.batch = 8\nmask = { rule = 'prune', budget = 0.25 }";
    let settings = Experiment::parse(text).unwrap().shared_settings();
    let inputs = Inputs::new(Arc::new(rbmscope_data::load(&settings, &|_| true).unwrap()));
    let mut trainer = Trainer::new(Snapshot::start(&settings, &inputs, 0), inputs);
    let mut counts = vec![256];
    for _ in 0..40 {
        let before = trainer.state().rbm.mask.clone();
        trainer.step().unwrap();
        let rbm = &trainer.state().rbm;
        let kept = rbm
            .to_f64()
            .0
            .iter()
            .filter(|&&w| w != 0.0)
            .fold(f64::MAX, |least, w| least.min(w.abs()));
        for (unit, pixel) in rbm.mask.differences(&before) {
            assert!(
                before.get(unit, pixel) && f64::from(rbm.weights.get(unit, pixel).abs()) <= kept
            );
        }
        counts.push(rbm.mask.count(16));
    }
    // Halfway along the ramp, an eighth of the 192 links that go are left.
    assert_eq!(
        [counts[4], counts[16], counts[28], counts[40]],
        [256, 64 + 24, 64, 64]
    );
    trainer.apply(&Overrides::of(Key::Budget, 0.5).unwrap().into());
    assert_eq!(trainer.state().rbm.mask.count(16), 64);
}
