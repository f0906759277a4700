//! Reads data for saved models, in the way in which their own data was read.

use std::path::{Path, PathBuf};

use super::model_error::Units;
use super::model_file::read_schema;
use super::{At, ModelError, StoreError, read_model};
use crate::experiment::Experiment;
use crate::history::Record;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::rbm::{Rbm, VisibleLayer};
use rbmscope_core::settings::{Binarize, Key, Overrides, Settings, SourceName, path_for_seed};
use rbmscope_core::train::{Inputs, Snapshot};
use rbmscope_data::{DataError, MOST_CLASSES, Schema, Source};

/// Gives a model the data's image shape and labels, or says how their sizes differ.
pub fn fit_to_data(rbm: &mut Rbm, data: &Dataset) -> Result<(), ModelError> {
    let (model, classes) = (rbm.layout.classes, data.classes);
    if rbm.layout.pixels() == data.pixels() && model != classes && model.min(classes) > 0 {
        return Err(ModelError::OtherClasses {
            model,
            data: classes,
        });
    }
    if rbm.visible() != data.visible() {
        return Err(ModelError::OtherUnits {
            model: Units {
                visible: rbm.visible(),
                labels: rbm.layout.classes,
            },
            data: Units {
                visible: data.visible(),
                labels: data.classes,
            },
        });
    }
    rbm.layout = VisibleLayer {
        width: data.width,
        height: data.height,
        classes: data.classes,
        softmax: rbm.layout.softmax && data.classes > 0,
    };
    Ok(())
}

/// The settings that are `given`, and for the rest those of a model's reading.
fn settings_for(schema: Option<&Schema>, given: &Overrides) -> Settings {
    let mut all = given.clone();
    if let Some(schema) = schema {
        schema.complete(&mut all);
    }
    Settings::default().with(&all)
}

/// Data to evaluate a model on. It has label units if the model has.
pub fn load_data_for(
    model: &Snapshot,
    given: &Overrides,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<Dataset, StoreError> {
    let schema = Schema::of(&model.schema);
    let schema = schema.as_ref();
    let mut settings = settings_for(schema, given);
    settings.labels = model.rbm.layout.classes > 0;
    let source = Source::read_for(schema, &settings, on_progress)?;
    if schema.is_none() {
        // Its file may not say which units are labels, so their number decides.
        let units = source.width * source.height + source.classes.len();
        settings.labels = can_label(&source) && (settings.labels || units == model.rbm.visible());
    }
    Ok(source.prepare(&settings)?)
}

/// Data to compute features or predictions of, to which the model is fitted. It has labels if the source has, for the next layer.
pub fn load_data_for_features(
    model: &mut Snapshot,
    given: &Overrides,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<Dataset, StoreError> {
    let schema = Schema::of(&model.schema);
    let schema = schema.as_ref();
    // Features hold label units undecided, so they need no label that the model knows.
    let mut settings = Settings {
        labels: false,
        ..settings_for(schema, given)
    };
    if given.get(Key::Binarize).is_none() {
        settings.binarize = Schema::binarize_for_answers(schema);
    }
    let source = Source::read_for(schema, &settings, on_progress)?;
    let data = source.prepare(&Settings {
        labels: can_label(&source),
        ..settings.clone()
    })?;
    if data.pixels() == model.rbm.visible() {
        model.rbm.layout = VisibleLayer {
            width: data.width,
            height: data.height,
            classes: 0,
            softmax: false,
        };
    } else if schema.is_none() && data.pixels() != model.rbm.layout.pixels() {
        fit_to_data(&mut model.rbm, &data).at(Path::new(&settings.source))?;
    }
    Ok(data)
}

/// The rows of an open experiment for `save_features`, if they must be read again because only one draw of their grey
/// values was kept.
pub fn undrawn_rows(record: &Record) -> Result<Option<Dataset>, StoreError> {
    let mut experiment = record.experiment.as_ref().clone();
    if experiment.shared_settings().binarize != Binarize::Sample || record.inputs.data.is_blank {
        return Ok(None);
    }
    super::own_data::check_unchanged(record).map_err(StoreError::Folder)?;
    let grey = Overrides::of(Key::Binarize, "none").expect("it is one of the choices");
    experiment.shared.merge(&grey);
    load_data(&experiment, Some(&record.inputs), &|_| true).map(Some)
}

fn can_label(source: &Source) -> bool {
    let mut parts = std::iter::once(&source.train).chain(&source.test);
    source.classes.len() <= MOST_CLASSES && parts.all(|part| part.labels.is_some())
}

/// The different readings of the models that an experiment starts from, each with a file that has it.
fn schemas(
    experiment: &Experiment,
    known: Option<&Inputs>,
) -> Result<Vec<(PathBuf, Schema)>, StoreError> {
    let mut schemas: Vec<(PathBuf, Schema)> = Vec::new();
    for (_, path) in experiment
        .paths()
        .into_iter()
        .filter(|(setting, _)| setting.key == Key::From)
    {
        let name = &*path.to_string_lossy();
        let schema = match known.and_then(|known| known.attachments.models.get(name)) {
            Some(model) => Schema::of(&model.schema),
            None => read_schema(Path::new(name))?,
        };
        if let Some(schema) =
            schema.filter(|schema| schemas.iter().all(|(_, other)| other != schema))
        {
            schemas.push((name.into(), schema));
        }
    }
    Ok(schemas)
}

/// An experiment's source as training will read it, and the settings that it is read with.
pub fn read_source(
    experiment: &Experiment,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<(Source, Settings), StoreError> {
    let schemas = schemas(experiment, None)?;
    let schema = schemas.first().map(|(_, schema)| schema);
    Ok(read_with_defaults(experiment, schema, on_progress)?)
}

/// `schema` is that of a model which the experiment starts from.
fn read_with_defaults(
    experiment: &Experiment,
    schema: Option<&Schema>,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<(Source, Settings), DataError> {
    let mut settings = settings_for(schema, &experiment.shared);
    let mut source = Source::read_for(schema, &settings, on_progress)?;
    let is_open = experiment.leaves_out(Key::PerColumn) && !experiment.starts_from_a_model();
    if is_open && source.has_unlike_columns() {
        settings.per_column = true;
        source = Source::read_for(schema, &settings, on_progress)?;
    }
    let settings = crate::defaults::data::with_defaults(&source, experiment, settings);
    Ok((source, settings))
}

/// An experiment's data. All arms share it, so the models that they start from must agree on it.
pub(super) fn load_data(
    experiment: &Experiment,
    known: Option<&Inputs>,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<Dataset, StoreError> {
    let shared = experiment.shared_settings();
    if let Some(model) = shared
        .from
        .filter(|_| SourceName::of(&shared.source) == SourceName::None)
    {
        return Ok(blank_for(&read_model(Path::new(&path_for_seed(
            &model,
            experiment.seeds[0],
        )))?));
    }
    let load = |schema: Option<&Schema>| {
        let (source, settings) = read_with_defaults(experiment, schema, on_progress)?;
        source.prepare(&settings)
    };
    let schemas = schemas(experiment, known)?;
    let Some(((first_path, first), others)) = schemas.split_first() else {
        return Ok(load(None)?);
    };
    let data = load(Some(first))?;
    for (path, schema) in others {
        if load(Some(schema))?.checksum() != data.checksum() {
            return Err(StoreError::new(
                path,
                ModelError::ReadingsDiffer {
                    other: first_path.clone(),
                },
            ));
        }
    }
    Ok(data)
}

fn blank_for(model: &Snapshot) -> Dataset {
    let layout = model.rbm.layout;
    let mut data = Dataset::blank(layout.width, layout.height, layout.classes);
    if let Some(schema) = Schema::of(&model.schema) {
        schema.describe(&mut data);
    }
    data
}
