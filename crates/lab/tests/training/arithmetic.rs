//! The same experiment gives the same model, bit for bit, on every processor.

use rbmscope_core::kernel::{Isa, Precision};
use rbmscope_core::settings::Key;
use rbmscope_core::train::{ARITHMETIC, Snapshot, Trainer};
use sha2::{Digest, Sha256};

use super::{train, trainer};
use rayon::prelude::*;

/// Dotted keys, which between them take every path: `f32` and 16-bit rows, one block and several, grey data, labels,
/// weights too large to round, centering, fresh bits, a discriminative gradient, and every use of `exp`, `ln` and `cos`.
const MODELS: [&str; 8] = [
    "train.rate = 0.1\ntrain.schedule = 'exponential'\nmodel.init = 'normal'",
    "data.source = 'bas5'\nmodel.hidden = 100\ntrain.momentum = 0.5\ntrain.average = 0.1",
    "data.source = 'digits'\ndata.rows = 700\nmodel.hidden = 70\ntrain.batch = 70\ntrain.rate = 0.1\n\
     regularize.beta = 'auto'\ntrain.schedule = 'cosine'\nmask.pattern = 'data'",
    "data.source = 'digits'\ndata.rows = 100\ndata.labels = true\ndata.binarize = 'none'\nmodel.hidden = 20\n\
     model.label_units = 'softmax'\ntrain.batch = 10\ntrain.decay = 0.001",
    "data.source = 'bas4'\nmodel.hidden = 1100\nmodel.init = 'normal'\nmodel.init_scale = 0.01",
    "data.source = 'digits'\ndata.rows = 100\nmodel.hidden = 40\nmodel.init_scale = 9.0\ntrain.batch = 10",
    "data.source = 'digits'\ndata.rows = 100\ndata.binarize = 'fresh'\nmodel.hidden = 70\nmodel.bias_start = 'data'\n\
     train.batch = 10\ntrain.chains = 13\ntrain.centering = true",
    "data.source = 'digits'\ndata.rows = 100\ndata.labels = true\nmodel.hidden = 20\ntrain.batch = 10\n\
     train.objective = 'hybrid'",
];

fn trained(start: &Trainer, isa: Isa) -> Snapshot {
    let (state, inputs) = (start.state().clone(), start.inputs().clone());
    let mut trainer = Trainer::with_arithmetic(state, inputs, isa, Precision::Sampling);
    train(&mut trainer, 20);
    trainer.state().clone()
}

#[test]
fn every_instruction_set_trains_the_same_model_with_each_rule_and_sampler() {
    MODELS.par_iter().for_each(|model| {
        for rule in Key::Rule.setting().words() {
            for sampler in Key::Sampler.setting().words() {
                let settings = format!(
                    "epochs = 2\ntrain.steps = 2\ntrain.replicas = 3\nmask.rule = '{rule}'\ntrain.sampler = '{sampler}'\n{model}"
                );
                let start = trainer(&settings);
                let expected = trained(&start, Isa::best());
                assert!(expected.rbm != start.state().rbm);
                for isa in Isa::available() {
                    assert!(
                        trained(&start, isa) == expected,
                        "{}:\n{settings}",
                        isa.name()
                    );
                }
            }
        }
    });
}

/// This holds other machines to the same models. If training was changed on purpose, raise `ARITHMETIC`.
#[test]
fn models_are_those_of_this_version_of_the_arithmetic() {
    let digests = MODELS.map(|model| {
        let start = trainer(&format!("epochs = 2\nmask.rule = 'ncg'\n{model}"));
        let (acting, visible, hidden) = trained(&start, Isa::best()).rbm.to_f64();
        let values = acting.iter().chain(&visible).chain(&hidden);
        let digest = Sha256::digest(
            values
                .flat_map(|value| value.to_le_bytes())
                .collect::<Vec<u8>>(),
        );
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
    });
    assert_eq!(
        (ARITHMETIC, digests),
        (
            3,
            [
                1175877412, 2542037285, 241236946, 3066036785, 3722840899, 1426046273, 2017104769,
                4190058647
            ]
        )
    );
}

/// A new trainer starts with the dense layout, so making one for each batch never leaves that layout.
#[test]
fn a_sparse_mask_trains_the_same_model_in_both_layouts() {
    let cases = [
        "train.sampler = 'cd'",
        "train.sampler = 'pcd'\ntrain.chains = 70\ntrain.momentum = 0.5\ntrain.decay = 0.01\ndata.labels = true",
        "mask.rule = 'set'\nmask.budget = 0.02",
        "train.centering = true\nregularize.beta = 'auto'",
    ];
    cases.par_iter().for_each(|case| {
        let start = trainer(&format!(
            "epochs = 3\ndata.source = 'digits'\ndata.rows = 1000\nmodel.hidden = 330\nmodel.init = 'normal'\n\
             model.init_scale = 0.01\ntrain.batch = 45\ntrain.rate = 0.1\ntrain.steps = 2\n\
             mask.pattern = 'random'\nmask.density = 0.02\n{case}"
        ));
        let (inputs, mut dense) = (start.inputs(), start.state().clone());
        for _ in 0..45 {
            let mut trainer = Trainer::new(dense, inputs.clone());
            train(&mut trainer, 1);
            dense = trainer.state().clone();
        }
        for isa in Isa::available() {
            let mut sparse = Trainer::with_arithmetic(start.state().clone(), inputs.clone(), isa, Precision::Sampling);
            let mut sparse_batches = 0;
            for _ in 0..45 {
                train(&mut sparse, 1);
                sparse_batches += usize::from(sparse.tables().sparse().is_some_and(|lists| lists.skips_absent_links(45)));
            }
            assert!(*sparse.state() == dense, "{}:\n{case}", isa.name());
            assert!(sparse_batches > 10, "{sparse_batches} batches:\n{case}");
        }
    });
}
