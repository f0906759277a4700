//! Estimates how long an experiment will take on this computer, without loading its data.

use serde::{Deserialize, Serialize};
use std::sync::Arc;
use web_time::Instant;

use rbmscope_core::measure::{Schedule, Sizes};
use rbmscope_core::rbm::VisibleLayer;
use rbmscope_core::settings::{LabelUnits, Settings, SourceName};
use rbmscope_core::train::{Inputs, Snapshot, Trainer};
use rbmscope_data::MADE_SIZES;
use rbmscope_lab::experiment::Experiment;

/// This computer's measured seconds for each second that the cost model predicts.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Speed {
    on_bars: f64,
    on_digits: f64,
}

impl Speed {
    /// Times a short training run, which takes a fraction of a second.
    pub fn measure() -> Option<Self> {
        let digits = Settings {
            source: "digits".to_owned(),
            batch: 50,
            rate: 0.1,
            ..Settings::default()
        };
        Some(Self {
            on_bars: slowness(
                &Settings {
                    batch: 4,
                    ..Settings::default()
                },
                4000,
            )?,
            on_digits: slowness(&digits, 60)?,
        })
    }

    /// The estimated duration of the experiment. It is `None` unless the data is one of the program's named data sets.
    pub fn seconds(&self, experiment: &Experiment, threads: usize) -> Option<f64> {
        let shared = experiment.shared_settings();
        let mut total = 0.0;
        for settings in experiment
            .arms
            .iter()
            .map(|arm| shared.clone().with(&arm.overrides))
        {
            total += Schedule::new(&settings, settings.epochs, &sizes(&settings)?)
                .ok()?
                .seconds;
        }
        let slowness = if matches!(SourceName::of(&shared.source), SourceName::Bars(_)) {
            self.on_bars
        } else {
            self.on_digits
        };
        let (seeds, runs) = (
            experiment.seeds.len(),
            experiment.seeds.len() * experiment.arms.len(),
        );
        let paced = experiment.pace.map_or(0.0, |pace| shared.epochs / pace);
        Some((slowness * total * seeds as f64 / threads.min(runs) as f64).max(paced))
    }
}

/// The ratio of measured to predicted training time. It uses the median batch, since other work may
/// interrupt some batches.
fn slowness(settings: &Settings, batches: usize) -> Option<f64> {
    let inputs = Inputs::new(Arc::new(rbmscope_data::load(settings, &|_| true).ok()?));
    let mut trainer = Trainer::new(Snapshot::start(settings, &inputs, 0), inputs);
    let time = |_| {
        let began = Instant::now();
        trainer.step().ok().map(|()| began.elapsed())
    };
    let mut times = (0..batches).map(time).collect::<Option<Vec<_>>>()?;
    times.sort();
    let sizes = sizes(settings)?;
    Some(
        times[batches / 2].as_secs_f64() * sizes.rows as f64
            / settings.batch as f64
            / sizes.epoch_seconds(settings),
    )
}

fn sizes(settings: &Settings) -> Option<Sizes> {
    let (side, rows, test_rows) = match SourceName::of(&settings.source) {
        SourceName::Digits => (28, 4000, 1000),
        SourceName::Mnist | SourceName::FashionMnist => (28, 60_000, 10_000),
        SourceName::Planted | SourceName::Ising => MADE_SIZES,
        SourceName::Bars(side) => (side, 2 << side, 0),
        SourceName::Penguins | SourceName::Drawn | SourceName::None | SourceName::Path(_) => {
            return None;
        }
    };
    let classes = if settings.labels { 10 } else { 0 };
    Some(Sizes {
        steps_for_missing_cells: 0,
        layout: VisibleLayer {
            columns: None,
            width: side,
            height: side,
            classes,
            softmax: classes > 0 && settings.label_units == LabelUnits::Softmax,
        },
        hidden: settings.hidden_for(side * side),
        rows: settings.rows.unwrap_or(rows),
        test_rows: settings.test_rows.unwrap_or(test_rows),
    })
}
