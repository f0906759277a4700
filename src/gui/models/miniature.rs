//! Quickly trains a scaled-down version of a preset, for the picture on its gallery card.

use std::sync::Arc;

use rbmscope_core::settings::{Objective, Settings, SourceName};
use rbmscope_core::train::{Inputs, Snapshot, Trainer};
use rbmscope_figures::palette::Colour;
use rbmscope_figures::{Lens, Painter, Sheet, Tile, ViewOptions};
use rbmscope_lab::experiment::{Arm, Experiment, View};
use serde::{Deserialize, Serialize};

use rbmscope_figures::samples::{Recipe, Samples};

const COLUMNS: usize = 4;
const MOST_UNITS: usize = 16;
const DATA_ROWS: usize = 1000;
const ROWS_TRAINED: f64 = 12_000.0;

#[derive(Serialize, Deserialize)]
pub struct Miniature {
    /// Two rows of tiles. The top row has the links of a unit from each arm, and the bottom row has what those units
    /// respond to. For a preset about sampling, the rows are data and samples.
    pub sheet: Sheet,
    /// The trained model of the last arm.
    pub model: Snapshot,
}

impl Miniature {
    pub fn of(experiment: &Experiment, dark: bool) -> Option<Self> {
        let shared = shrunk(experiment.shared_settings());
        let inputs = Inputs::new(Arc::new(rbmscope_data::load(&shared, &|_| true).ok()?));
        let viewing = ViewOptions {
            dark,
            ..ViewOptions::of(&inputs.data)
        };
        let of_arm = |arm: &Arm| experiment.shared_settings().with(&arm.overrides);
        let arms: Vec<Settings> = experiment.arms.iter().map(of_arm).collect();
        let (colours, count) = (Colour::of_arms(arms.iter()), arms.len().min(COLUMNS));
        // Choose evenly spaced arms, ending with the last.
        let chosen = (1..=count).map(|place| place * arms.len() / count - 1);
        let train =
            |arm: usize| Some((colours[arm], trained(&shrunk(arms[arm].clone()), &inputs)?));
        let mut models: Vec<(Colour, Snapshot)> = chosen.map(train).collect::<Option<_>>()?;

        let mut lines = [Vec::new(), Vec::new()];
        if [View::Samples, View::SlowMotion].contains(&experiment.view) {
            let recipe = Recipe {
                count: COLUMNS,

                ..Recipe::default()
            };
            let samples = Samples::draw(&models[count - 1].1, &inputs.data, recipe, None);
            lines = [samples.data, samples.generated]
                .map(|rows| rows.iter().map(|row| Tile::grey(row)).collect());
        }
        for column in lines[0].len()..COLUMNS {
            let (colour, model) = &models[column * count / COLUMNS];
            let units = viewing.telling_units(&model.rbm, COLUMNS, COLUMNS);
            let unit = units[column % units.len()];
            lines[0].push(
                Painter::links(&model.rbm.mask, colour.rgb(dark), dark).tile(&model.rbm, unit),
            );
            lines[1]
                .push(Painter::new(Lens::Response, model, model, &viewing).tile(&model.rbm, unit));
        }
        Some(Self {
            sheet: Sheet::plain(&viewing, lines.concat(), [COLUMNS, 2]),
            model: models.pop()?.1,
        })
    }
}

/// Scales settings down to few units, few rows and quick training. The mask and the initialisation are kept.
fn shrunk(settings: Settings) -> Settings {
    let (source, rows) = match SourceName::of(&settings.source) {
        SourceName::Mnist | SourceName::FashionMnist => ("digits".to_owned(), Some(DATA_ROWS)),
        SourceName::Bars(_) | SourceName::Drawn | SourceName::Penguins => {
            (settings.source.clone(), None)
        }
        _ => (settings.source.clone(), Some(DATA_ROWS)),
    };
    Settings {
        source,
        rows,
        hidden: Some(settings.hidden.unwrap_or(MOST_UNITS).min(MOST_UNITS)),
        labels: false,
        objective: Objective::Generative,
        batch: settings.batch.min(20),
        steps: 1,
        rate: 0.1,
        ..settings
    }
}

fn trained(settings: &Settings, inputs: &Inputs) -> Option<Snapshot> {
    let settings = Settings {
        epochs: ROWS_TRAINED / inputs.data.rows_per_epoch as f64,
        ..settings.clone()
    };
    let mut trainer = Trainer::new(Snapshot::start(&settings, inputs, 0), inputs.clone());
    while (trainer.state().rows as f64) < ROWS_TRAINED {
        trainer.step().ok()?;
    }
    Some(trainer.state().clone())
}

#[cfg(test)]
mod tests {
    use rbmscope_lab::experiment::presets::PRESETS;

    use super::*;

    #[test]
    fn every_preset_has_a_picture_with_something_in_it() {
        for preset in PRESETS {
            let miniature = Miniature::of(&preset.experiment(), false).expect(preset.name);
            let colours = miniature.sheet.tiles.iter().flat_map(|tile| &tile.colours);
            assert!(
                std::collections::HashSet::<&[u8; 3]>::from_iter(colours).len() > 2,
                "{}",
                preset.name
            );
        }
    }
}
