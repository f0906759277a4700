//! Loads data for saved models, prepared in the same way as the data that they were trained on.

use std::path::{Path, PathBuf};

use super::model_error::Units;
use super::model_file::read_schema;
use super::{At, ModelError, StoreError, read_model};
use crate::experiment::Experiment;
use crate::history::Record;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::rbm::{Rbm, VisibleLayer};
use rbmscope_core::settings::{Binarize, Key, Overrides, Settings, SourceName, path_for_seed};
use rbmscope_core::settings::{ColumnType, OTHER_COLUMNS};
use rbmscope_core::train::{Inputs, Snapshot};
use rbmscope_data::{DataError, MOST_CLASSES, Schema, Source};
use rbmscope_data::{Purpose, SourceRows};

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
    if rbm.layout.mixed_columns() != data.mixed_columns() {
        return Err(ModelError::OtherColumns);
    }
    rbm.layout = VisibleLayer {
        width: data.width,
        height: data.height,
        classes: data.classes,
        columns: data.columns.clone(),
        softmax: rbm.layout.softmax && data.classes > 0,
    };
    Ok(())
}

/// The `given` settings, completed from a model's schema.
fn settings_for(schema: Option<&Schema>, given: &Overrides) -> Settings {
    let mut all = given.clone();
    if let Some(schema) = schema {
        schema.complete(&mut all);
    }
    Settings::default().with(&all)
}

/// Reads data for a model. A model without a schema has binary units, so its data is read as pixels.
fn read_for_model(
    schema: Option<&Schema>,
    settings: &mut Settings,
    purpose: Purpose,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<Source, DataError> {
    if schema.is_none() {
        settings
            .columns
            .get_or_insert_default()
            .insert(OTHER_COLUMNS.to_owned(), ColumnType::Grey);
    }
    Source::read_for(schema, settings, purpose, on_progress)
}

/// Loads data to evaluate a model on. The data has label units if the model has them.
pub fn load_data_for(
    model: &Snapshot,
    given: &Overrides,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<Dataset, StoreError> {
    let schema = Schema::of(&model.schema);
    let schema = schema.as_ref();
    let mut settings = settings_for(schema, given);
    settings.labels = model.rbm.layout.classes > 0;
    let source = read_for_model(schema, &mut settings, Purpose::Learning, on_progress)?;
    if schema.is_none() {
        // Without a schema, the model's file may not say which units are labels, so infer that from the unit count.
        let units = source.width * source.height + source.classes.len();
        settings.labels = can_label(&source) && (settings.labels || units == model.rbm.visible());
    }
    Ok(source.prepare(&settings)?)
}

/// Loads data to compute features or predictions for, and adapts the model's layout to it. The source's labels are
/// kept, for training the next layer.
pub fn load_data_for_answers(
    model: &mut Snapshot,
    given: &Overrides,
    purpose: Purpose,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<(Source, Dataset), StoreError> {
    let schema = Schema::of(&model.schema);
    let schema = schema.as_ref();
    // Features are computed with the label units clamped at 0.5, so the data's labels need not match the model's.
    let mut settings = Settings {
        labels: false,
        ..settings_for(schema, given)
    };
    if given.get(Key::Binarize).is_none() {
        settings.binarize = Schema::binarize_for_answers(schema);
    }
    let source = read_for_model(schema, &mut settings, purpose, on_progress)?;
    let data = source.prepare(&Settings {
        labels: can_label(&source),
        ..settings.clone()
    })?;
    if data.columns.is_none() && data.pixels() == model.rbm.visible() {
        model.rbm.layout = VisibleLayer::of_pixels(data.width, data.height);
    } else if schema.is_none() && data.pixels() != model.rbm.layout.pixels() {
        fit_to_data(&mut model.rbm, &data).at(Path::new(&settings.source))?;
    }
    Ok((source, data))
}

/// Reloads an experiment's data with its grey values, for `save_features`. Returns `None` unless the loaded data holds
/// only one binary sample of those values.
pub fn undrawn_rows(record: &Record) -> Result<Option<Dataset>, StoreError> {
    let mut experiment = record.experiment.as_ref().clone();
    if experiment.shared_settings().binarize != Binarize::Sample || !record.inputs.data.has_rows() {
        return Ok(None);
    }
    super::own_data::check_unchanged(record).map_err(StoreError::Folder)?;
    let grey = Overrides::of(Key::Binarize, "none").expect("it is one of the choices");
    experiment.shared.merge(&grey);
    load_data(&experiment, Some(&record.inputs), &|_| true).map(Some)
}

fn can_label(source: &Source) -> bool {
    let mut parts = std::iter::once(&source.train).chain(&source.test);
    source.classes.len() <= MOST_CLASSES && parts.all(SourceRows::has_every_label)
}

/// The distinct schemas of the models that an experiment starts from, each with a file that has it.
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

/// `schema` belongs to the model that the experiment starts from, if there is one.
fn read_with_defaults(
    experiment: &Experiment,
    schema: Option<&Schema>,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<(Source, Settings), DataError> {
    let mut settings = settings_for(schema, &experiment.shared);
    let source = match experiment.starts_from_a_model() {
        true => read_for_model(schema, &mut settings, Purpose::Learning, on_progress)?,
        false => Source::read(&settings, on_progress)?,
    };
    let settings = crate::defaults::data::with_defaults(&source, experiment, settings);
    Ok((source, settings))
}

/// Loads an experiment's data. All arms share it, so the schemas of their starting models must give the same data.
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
        return Ok(dataset_without_rows(&read_model(Path::new(
            &path_for_seed(&model, experiment.seeds[0]),
        ))?));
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

fn dataset_without_rows(model: &Snapshot) -> Dataset {
    let layout = &model.rbm.layout;
    let mut data = Dataset::without_rows(layout.width, layout.height, layout.classes);
    if let Some(schema) = Schema::of(&model.schema) {
        schema.describe(&mut data);
    }
    data
}
