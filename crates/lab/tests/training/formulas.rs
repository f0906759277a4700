//! Patterns and rules that are typed as formulas.

use rbmscope_core::kernel::Mask;
use rbmscope_core::measure::matching::WiringRecovery;
use rbmscope_core::settings::{Key, PatternName, Settings};
use rbmscope_core::train::{Snapshot, Trainer};

use crate::{set, train, trainer};

const PLANTED: &str = "data.source = 'planted'\nepochs = 10\nmodel = { hidden = 16, init = 'normal', init_scale = 0.01, bias_start = 'data' }\n\
                       train = { steps = 5, batch = 50, rate = 0.3, centering = true }";

fn mask(trainer: &Trainer) -> &Mask {
    &trainer.state().rbm.mask
}

fn started_with(settings: &Settings, like: &Trainer) -> Trainer {
    Trainer::new(
        Snapshot::start(settings, like.inputs(), 0),
        like.inputs().clone(),
    )
}

fn finish(trainer: &mut Trainer) {
    while trainer.state().progress(trainer.inputs()) < 1.0 {
        trainer.step().unwrap();
    }
}

#[test]
fn a_ring_has_the_same_links_at_every_unit_and_follows_its_parameter() {
    let mut ring = trainer(
        "data.source = 'planted'\nmask = { pattern = 'formula', formula = 'dist > 1 and dist <= a', a = 3 }",
    );
    assert_eq!(mask(&ring).degrees(256), [24; 256]);
    // Unit 0 is in the corner, so its ring wraps round the edges.
    assert!(mask(&ring).get(0, 255) && !mask(&ring).get(0, 15));
    train(&mut ring, 2);
    set(&mut ring, Key::A, 2);
    assert_eq!(mask(&ring).degrees(256), [8; 256]);
}

#[test]
fn every_pattern_written_as_a_formula_gives_the_same_mask() {
    let shapes = [
        "width = 28",
        "width = 49",
        "width = 16",
        "width = 7",
        "width = 784",
    ];
    let patterns = [
        "pattern = 'dense'",
        "pattern = 'line', neighbors = 40",
        "pattern = 'spiral', neighbors = 1",
        "pattern = 'spiral', neighbors = 78",
        "pattern = 'spiral', neighbors = 700",
        "pattern = 'stairs'",
        "pattern = 'cross'",
        "pattern = 'random', density = 0.3",
        "pattern = 'stencil', stencil = [[0, 0], [0, 1], [1, 0], [1, 1], [-9, 30], [3, -2]]",
    ];
    for shape in shapes {
        for pattern in patterns {
            let data = "source = 'digits', rows = 9, test_rows = 1, labels = true";
            let built_in = trainer(&format!(
                "data = {{ {data}, {shape} }}\nmodel.hidden = 70\nmask = {{ {pattern} }}"
            ));
            let written = built_in
                .state()
                .settings
                .with_pattern_as_formula(built_in.state().rbm.canvas())
                .unwrap();
            assert!(written.pattern == PatternName::Formula);
            assert!(
                mask(&started_with(&written, &built_in)) == mask(&built_in),
                "{shape}, {pattern}: {}",
                written.formula
            );
        }
    }
}

#[test]
fn the_budget_rule_and_pruning_written_as_formulas_train_the_same_bits() {
    for data in [
        "source = 'digits', rows = 100, test_rows = 1",
        "source = 'penguins'",
    ] {
        for rule in ["budget", "prune"] {
            let mut built_in = trainer(&format!(
                "data = {{ {data}, labels = true }}\nepochs = 3\nmodel = {{ hidden = 70, init_scale = 0.1 }}\nmask = {{ rule = '{rule}', budget = 0.2 }}"
            ));
            let mut written = started_with(
                &built_in.state().settings.with_rule_as_formula().unwrap(),
                &built_in,
            );
            finish(&mut built_in);
            finish(&mut written);
            assert!(
                written.state().rbm == built_in.state().rbm,
                "{rule} on {data}"
            );
        }
    }
}

#[test]
fn a_sensible_score_finds_the_planted_wiring_and_its_negative_does_not() {
    let f1 = |score: &str| {
        let mut trainer = trainer(&format!(
            "{PLANTED}\nmask = {{ rule = 'formula', score = '{score}', budget = 0.0625 }}"
        ));
        finish(&mut trainer);
        assert_eq!(mask(&trainer).count(256), 256);
        WiringRecovery::of(trainer.inputs().data.true_wiring().unwrap(), mask(&trainer)).f1
    };
    let (sensible, negative) = (f1("abs(w) * sd"), f1("-abs(w) * sd"));
    assert!(sensible >= 0.8 && negative < 0.3, "{sensible}, {negative}");
}

/// The scores after three batches of a rule that keeps every link and chooses after each batch.
fn scores(formula: &str) -> (Trainer, ndarray::Array2<f32>) {
    let mut trainer = trainer(&format!(
        "epochs = 3\nmodel.hidden = 5\ntrain = {{ batch = 8, rate = 0.5 }}\n\
         mask = {{ rule = 'formula', score = '{formula}', budget = 1, every = 1, b = -2 }}"
    ));
    train(&mut trainer, 3);
    let values = trainer.state().scores().unwrap().values.to_array();
    (trainer, values)
}

#[test]
fn the_names_have_the_values_that_they_stand_for() {
    let mut plain = trainer("epochs = 3\nmodel.hidden = 5\ntrain = { batch = 8, rate = 0.5 }");
    let gradients = [(); 3].map(|()| {
        let before = plain.state().rbm.weights.to_array();
        train(&mut plain, 1);
        (plain.state().rbm.weights.to_array() - before) / 0.5
    });
    let mean = (&gradients[0] / 4.0 + &gradients[1] / 2.0 + &gradients[2]) / 1.75;
    let same = |value: f32| ndarray::Array2::from_elem((5, 16), value);
    for (formula, expected) in [
        ("w", plain.state().rbm.weights.to_array()),
        ("grad", gradients[2].clone()),
        ("mean_grad", mean.clone()),
        ("mean_grad + 0 * grad", mean),
        ("age", same(0.75)),
        ("progress", same(0.25)),
        ("present + b", same(-1.0)),
        ("unit_degree * 100 + pixel_degree", same(1605.0)),
        ("sd + mean", same(1.0)),
        ("units * 1000 + pixels + width / height", same(5017.0)),
        ("row * width + col - pixel", same(0.0)),
        (
            "(unit_col + dx - col) % 4 + (unit_row + dy - row) % 4",
            same(0.0),
        ),
        // In bars and stripes, pixels go together only within a row or a column.
        ("corr - (dx == 0) / 2 - (dy == 0) / 2", same(0.0)),
    ] {
        let miss = (scores(formula).1 - expected).fold(0f32, |most, miss| most.max(miss.abs()));
        assert!(miss < 1e-4, "{formula} is off by {miss}");
    }
    let kept = |formula: &str| scores(formula).0.state().bytes();
    assert!(
        kept("w") < kept("grad") && kept("grad") < kept("grad + age"),
        "only what is named is kept"
    );
}

#[test]
fn a_rule_that_starts_mid_run_knows_the_units_activity_at_once() {
    let mut trainer = trainer(
        "model = { hidden = 5, init_scale = 3 }\nmask = { score = 'activity', budget = 1 }",
    );
    train(&mut trainer, 3);
    set(&mut trainer, Key::Rule, "formula");
    let (weights, _, biases) = trainer.state().rbm.to_f64();
    let rows = &trainer.inputs().data.training_rows().bits;
    let rows = ndarray::Array2::from_shape_fn((rows.len(), 16), |(row, pixel)| {
        f64::from(rows.get(row, pixel))
    });
    let chances = (rows.dot(&weights.t()) + biases).mapv(|input| 1.0 / (1.0 + (-input).exp()));
    for (unit, chances) in chances.columns().into_iter().enumerate() {
        let score = trainer.state().scores().unwrap().values.get(unit, 0);
        assert!((f64::from(score) - chances.mean().unwrap()).abs() < 1e-5);
    }
}

#[test]
fn values_that_are_not_numbers_are_false_and_rank_last() {
    let pattern = trainer("mask = { pattern = 'formula', formula = 'sqrt(pixel - 14)' }");
    assert_eq!(mask(&pattern).degrees(16), [1; 16]);
    // From the best down: infinity at pixel 3, the pixels from 4 up, minus infinity at pixel 2, and NaN at 0 and 1.
    let score = "if(pixel == 3, 1 / 0, if(pixel > 3, -pixel, log(pixel - 2)))";
    let mut rule = trainer(&format!("mask = {{ rule = 'formula', score = '{score}' }}"));
    for (count, pixels) in [(1, 3..4), (3, 3..6), (13, 3..16), (14, 2..16)] {
        set(&mut rule, Key::Budget, f64::from(count) / 16.0);
        assert!(
            *mask(&rule) == Mask::from_fn(16, 16, |_, pixel| pixels.contains(&pixel)),
            "{count}"
        );
    }
}

#[test]
fn the_schedule_and_the_return_of_links_follow_the_settings() {
    for returns in [true, false] {
        let mut trainer = trainer(&format!(
            "epochs = 5\ntrain.batch = 8\n\
             mask = {{ rule = 'formula', score = 'random', budget = 0.5, every = 4, thin_from = 0.3, thin_until = 0.5, returns = {returns} }}"
        ));
        let mut added = 0;
        let counts = [(); 20].map(|()| {
            train(&mut trainer, 1);
            added += trainer.take_switches().added;
            mask(&trainer).count(16)
        });
        assert_eq!(
            [counts[6], counts[7], counts[10], counts[11], counts[19]],
            [256, 144, 144, 128, 128]
        );
        assert_eq!(added > 0, returns);
    }
}
