//! Models whose ln Z is known exactly: trained ones, and ones with modes built to be missed.

use std::path::Path;
use std::sync::Arc;

use rbmscope_core::kernel::{BitRows, Grid, Mask, RandomStream, Vector};
use rbmscope_core::measure::{EstimateRequest, Estimator};
use rbmscope_core::rbm::{Rbm, VisibleLayer};
use rbmscope_core::train::{Inputs, Snapshot, Trainer};
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::store;

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub rbm: Rbm,
    pub rows: BitRows,
    pub log_z: f64,
}

const DIGITS: &str = "data.source = 'digits'\ntrain.batch = 50\ntrain.rate = 0.1";
const SMALL_START: &str = "model.init = 'normal'\nmodel.init_scale = 0.01";

/// The cases that are cheap to make and to estimate.
pub fn small(seed: u64) -> Vec<Case> {
    let bars = |name: &str, side: usize, epochs: u64, settings: &str| {
        trained(
            name,
            &format!("data.source = 'bas{side}'\n{settings}"),
            epochs,
            seed,
        )
    };
    let wide = bars(
        "bas8, 8 units",
        8,
        100,
        "model.hidden = 8\ntrain.rate = 0.05",
    );
    vec![
        bars("bas4, early", 4, 500, ""),
        bars("bas4, late", 4, 10_000, ""),
        bars("bas4, CD-1", 4, 2000, "train.steps = 1\ntrain.rate = 0.1"),
        bars(
            "bas4, spiral",
            4,
            3000,
            "mask.pattern = 'spiral'\ntrain.rate = 0.1",
        ),
        bars(
            "bas4, 64 units",
            4,
            1000,
            "model.hidden = 64\ntrain.rate = 0.1",
        ),
        bars("bas5", 5, 1500, "train.rate = 0.1"),
        bars(
            "bas6, NCG",
            6,
            500,
            "model.hidden = 18\ntrain.rate = 0.1\nmask.rule = 'ncg'",
        ),
        plant(&wide, "one deep mode", &[20.0], 1, seed),
        plant(&wide, "a mode as heavy as the rest", &[0.0], 1, seed),
        plant(&wide, "eight equal modes", &[1.0; 8], 1, seed),
        plant(&wide, "modes of three units", &[3.0, 4.0, 5.0], 3, seed),
        transposed(
            &plant(&wide, "four modes", &[2.0, 2.0, 3.0, 3.0], 2, seed),
            seed,
        ),
        wide,
    ]
}

pub fn large(seed: u64) -> Vec<Case> {
    let digits = |name: &str, epochs: u64, settings: &str| {
        trained(name, &format!("{DIGITS}\n{settings}"), epochs, seed)
    };
    let narrow = digits("digits, 10 units", 10, "model.hidden = 10");
    vec![
        digits(
            "digits, CD-1",
            30,
            &format!("model.hidden = 16\ntrain.steps = 1\n{SMALL_START}"),
        ),
        digits("digits, CD-10", 30, "model.hidden = 16"),
        digits(
            "digits, PCD",
            20,
            &format!("model.hidden = 16\ntrain.steps = 1\ntrain.sampler = 'pcd'\n{SMALL_START}"),
        ),
        digits(
            "digits, softmax labels",
            20,
            "model.hidden = 13\ndata.labels = true\nmodel.label_units = 'softmax'",
        ),
        plant(&narrow, "two modes of two units", &[4.0, 5.0], 2, seed),
        narrow,
        tiled(seed),
    ]
}

/// Models from elsewhere, in the folder that `tests/reference.rs` reads.
pub fn published(folder: &Path) -> Vec<Case> {
    let case = |(file, source): (&str, &str)| {
        let data = start(&format!("data.source = '{source}'"), 0).1.data;
        let mut rbm = store::read_model(&folder.join("models").join(file))
            .unwrap()
            .rbm;
        store::fit_to_data(&mut rbm, &data).unwrap();
        Case {
            name: file.to_owned(),
            log_z: exact(&rbm),
            rbm,
            rows: data.training_rows().bits.clone(),
        }
    };
    [
        ("mnist-h15.npz", "digits"),
        ("bas4-spiral8.rbm", "bas4"),
        ("bas5-dense.rbm", "bas5"),
    ]
    .map(case)
    .into()
}

pub fn exact(rbm: &Rbm) -> f64 {
    let job = EstimateRequest {
        rbm,
        rows: None,
        stream: RandomStream::new(0),
        parallel: false,
        on_progress: &|_| true,
    };
    job.estimate(Estimator::Exact).unwrap().log_z
}

fn start(settings: &str, seed: u64) -> (Snapshot, Inputs) {
    let settings = Experiment::parse(&format!("format = 1\n{settings}"))
        .unwrap()
        .shared_settings();
    let inputs = Inputs::new(Arc::new(rbmscope_data::load(&settings, &|_| true).unwrap()));
    (Snapshot::start(&settings, &inputs, seed), inputs)
}

fn train(snapshot: Snapshot, inputs: Inputs, epochs: u64) -> (Rbm, BitRows) {
    let rows = inputs.data.training_rows().bits.clone();
    let mut trainer = Trainer::new(snapshot, inputs);
    while trainer.state().rows < epochs * rows.len() as u64 {
        trainer.step().unwrap();
    }
    (trainer.state().rbm.clone(), rows)
}

fn trained(name: &str, settings: &str, epochs: u64, seed: u64) -> Case {
    let (snapshot, inputs) = start(settings, seed);
    let (rbm, rows) = train(snapshot, inputs, epochs);
    Case {
        name: name.to_owned(),
        log_z: exact(&rbm),
        rbm,
        rows,
    }
}

pub fn dense(
    visible_bias: &[f32],
    hidden_bias: &[f32],
    weight: impl FnMut(usize, usize) -> f32,
) -> Rbm {
    Rbm {
        layout: VisibleLayer {
            columns: None,
            width: visible_bias.len(),
            height: 1,
            classes: 0,
            softmax: false,
        },
        weights: Grid::from_fn(hidden_bias.len(), visible_bias.len(), weight),
        mask: Mask::full(hidden_bias.len(), visible_bias.len()),
        visible_bias: Vector::from(visible_bias),
        hidden_bias: Vector::from(hidden_bias),
    }
}

/// Adds a narrow mode at a random image for each depth: the nats by which it outweighs all of `case`. Each mode
/// gets `units` hidden units, which reach that depth only together.
fn plant(case: &Case, name: &str, depths: &[f64], units: usize, seed: u64) -> Case {
    let old = &case.rbm;
    // Strong enough to be narrow, and weak enough for the fast exact sum.
    let strength = if old.visible() > 100 {
        1.2
    } else {
        6.0 / units as f32
    };
    let pull = |mode: usize, pixel: usize| {
        if RandomStream::new(seed).uniform(mode, pixel) < 0.5 {
            strength
        } else {
            -strength
        }
    };
    let mut hidden_bias = old.hidden_bias.to_vec();
    for (mode, depth) in depths.iter().enumerate() {
        let mut switched_on = old.clone();
        for (pixel, bias) in switched_on.visible_bias.iter_mut().enumerate() {
            *bias += units as f32 * pull(mode, pixel);
        }
        let bias = (case.log_z + depth - exact(&switched_on)) / units as f64;
        hidden_bias.extend(std::iter::repeat_n(bias as f32, units));
    }
    let rbm = dense(&old.visible_bias, &hidden_bias, |unit, pixel| {
        match unit.checked_sub(old.hidden()) {
            None => old.acting(unit, pixel),
            Some(added) => pull(added / units, pixel),
        }
    });
    Case {
        name: format!("{} + {name}", case.name),
        log_z: exact(&rbm),
        rbm,
        rows: case.rows.clone(),
    }
}

/// The same distribution with the layers exchanged. Its data are hidden states of the old data.
fn transposed(case: &Case, seed: u64) -> Case {
    let old = &case.rbm;
    let rows = BitRows::from_fn(case.rows.len(), old.hidden(), |row, unit| {
        let on = (0..old.visible()).filter(|&pixel| case.rows.get(row, pixel));
        let input = old.hidden_bias[unit] + on.map(|pixel| old.acting(unit, pixel)).sum::<f32>();
        RandomStream::new(seed).uniform(row, unit) < 1.0 / (1.0 + f64::from(-input).exp())
    });
    let rbm = dense(&old.hidden_bias, &old.visible_bias, |unit, pixel| {
        old.acting(pixel, unit)
    });
    Case {
        name: format!("{}, transposed", case.name),
        log_z: case.log_z,
        rbm,
        rows,
    }
}

/// A model of digits with no small layer. Each 7×7 tile has its own 12 hidden units, so Z is a product.
fn tiled(seed: u64) -> Case {
    const TILES: usize = 16;
    const UNITS: usize = 12;
    let tile_of = |pixel: usize| pixel / 28 / 7 * 4 + pixel % 28 / 7;
    let (mut snapshot, inputs) =
        start(&format!("{DIGITS}\nmodel.hidden = {}", TILES * UNITS), seed);
    snapshot.rbm.mask = Mask::from_fn(TILES * UNITS, 784, |unit, pixel| {
        unit / UNITS == tile_of(pixel)
    });
    let (rbm, rows) = train(snapshot, inputs, 20);
    let of_tile = |tile: usize| {
        let pixels: Vec<usize> = (0..784).filter(|&pixel| tile_of(pixel) == tile).collect();
        let visible_bias: Vec<f32> = pixels
            .iter()
            .map(|&pixel| rbm.visible_bias[pixel])
            .collect();
        let hidden_bias = &rbm.hidden_bias[tile * UNITS..][..UNITS];
        exact(&dense(&visible_bias, hidden_bias, |unit, pixel| {
            rbm.acting(tile * UNITS + unit, pixels[pixel])
        }))
    };
    Case {
        name: "digits, 192 units in tiles".to_owned(),
        log_z: (0..TILES).map(of_tile).sum(),
        rbm,
        rows,
    }
}
