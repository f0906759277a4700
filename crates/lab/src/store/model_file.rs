//! Models as `.npz` files.

use std::io::{BufReader, Read, Seek};
use std::path::Path;

use ndarray::{ArrayView1, arr0, arr1};
use rbmscope_core::kernel::{TILE, Vector};
use rbmscope_core::rbm::{Rbm, VisibleLayer};
use rbmscope_core::settings::Settings;
use rbmscope_core::train::Snapshot;
use rbmscope_data::Schema;
use rbmscope_platform::{fs, memory};

use super::model_arrays::{grid, grid_of, guess_layout, new_grid, vector};
use super::npy::{Element, Npy, Npz, NpzWriter};
use super::run_folder::layout::MODEL;
use super::run_folder::manifest::Manifest;
use super::staging::{Output, Written, write_whole};
use super::{At, ModelError, StoreError, checkpoint, extension, rbm_text};

/// Format 2 added categories and real columns. A model of binary units is still written as format 1.
const FORMAT: u64 = 2;
const ARRAYS: [&str; 3] = ["weights", "visible_bias", "hidden_bias"];
/// The attribute names of scikit-learn's `BernoulliRBM`, in the order of `ARRAYS`.
const SCIKIT_ARRAYS: [&str; 3] = ["components_", "intercept_visible_", "intercept_hidden_"];
/// At most this many values are read from an array that should hold one or two sizes.
const MOST_SIZES: usize = 8;

pub fn save_model(path: &Path, snapshot: &Snapshot) -> Result<(), StoreError> {
    write_whole(path, |output| write(output, snapshot, false))
}

pub(super) fn write(output: &mut Output<'_>, snapshot: &Snapshot, as_checkpoint: bool) -> Written {
    let (rbm, mut npz) = (&snapshot.rbm, NpzWriter::new(output));
    let vector = |vector: &Vector| ArrayView1::from(&vector[..]).to_owned();
    npz.add_array("weights", &rbm.weights.to_array())?;
    npz.add_array("visible_bias", &vector(&rbm.visible_bias))?;
    npz.add_array("hidden_bias", &vector(&rbm.hidden_bias))?;
    npz.add_array("mask", &rbm.mask.to_array().mapv(u8::from))?;
    if let Some(scores) = snapshot.scores() {
        npz.add_array(scores.words.score, &scores.values.to_array())?;
    }
    let columns = rbm.layout.mixed_columns();
    npz.add_array("format", &arr0(if columns.is_some() { FORMAT } else { 1 }))?;
    if let Some(columns) = columns {
        let firsts: Vec<u64> = columns
            .spans()
            .iter()
            .map(|span| span.start as u64)
            .collect();
        npz.add_array("first_units", &arr1(&firsts))?;
    }
    npz.add_array(
        "image_shape",
        &arr1(&[rbm.layout.height as u64, rbm.layout.width as u64]),
    )?;
    npz.add_array("labels", &arr0(rbm.layout.classes as u64))?;
    npz.add_array("softmax_labels", &arr0(u64::from(rbm.layout.softmax)))?;
    if snapshot.is_discriminative {
        npz.add_array("discriminative", &arr0(1_u64))?;
    }
    if let Some(schema) = &snapshot.schema {
        npz.add_array("reading", &arr1(schema.json.as_bytes()))?;
    }
    if as_checkpoint {
        checkpoint::write(&mut npz, snapshot)?;
    }
    npz.finish()?;
    Ok(())
}

/// Reads an `.npz` model or checkpoint, or a `.rbm` text file. Its settings are the defaults.
pub fn read_model(path: &Path) -> Result<Snapshot, StoreError> {
    if fs::is_dir(path) {
        let runs = Manifest::read(path)
            .map(|manifest| manifest.runs)
            .unwrap_or_default();
        let folders = runs
            .iter()
            .map(|run| run.folder(path))
            .chain([path.to_owned()]);
        let example = folders
            .map(|folder| folder.join(MODEL))
            .find(|model| fs::exists(model));
        return Err(StoreError::new(path, ModelError::Folder { example }));
    }
    if extension(path) == "rbm" {
        return rbm_text::read(path).map(|rbm| Snapshot::of(rbm, Settings::default(), 0));
    }
    Npz::open(BufReader::new(fs::File::open(path).at(path)?))
        .and_then(read_arrays)
        .at(path)
}

fn read_arrays<R: Read + Seek>(mut npz: Npz<R>) -> Result<Snapshot, ModelError> {
    check_format(&mut npz)?;
    let classes = first_size(&mut npz, "labels")?.unwrap_or(0);
    let softmax = first_size(&mut npz, "softmax_labels")? == Some(1);

    let missing = |name: &'static str| ModelError::ArrayMissing { name };
    let [weights, visible_bias, hidden_bias] = if npz.has(SCIKIT_ARRAYS[0]) {
        SCIKIT_ARRAYS
    } else {
        ARRAYS
    };
    let visible_bias = npz
        .optional(visible_bias, vector)?
        .ok_or_else(|| missing(visible_bias))?;
    let hidden_bias = npz
        .optional(hidden_bias, vector)?
        .ok_or_else(|| missing(hidden_bias))?;
    let (hidden, visible) = (hidden_bias.len(), visible_bias.len());
    let grid = |array: &Npy| grid(array, hidden, visible);
    let weights = npz
        .optional(weights, grid)?
        .ok_or_else(|| missing(weights))?;
    let schema = npz.optional("reading", schema)?;
    let layout = match npz.optional("image_shape", sizes)?.as_deref() {
        Some(&[height, width]) => VisibleLayer {
            width,
            height,
            classes,
            softmax: softmax && classes > 0,
            columns: schema.as_ref().and_then(Schema::table_columns),
        },
        Some(shape) => {
            return Err(ModelError::ImageShape {
                shape: shape.to_vec(),
                classes,
                visible,
            });
        }
        None => guess_layout(visible),
    };
    let pixels = layout.width.saturating_mul(layout.height);
    let data_units = layout
        .mixed_columns()
        .map_or(pixels, |columns| columns.units());
    if pixels == 0 || data_units.saturating_add(layout.classes) != visible {
        return Err(ModelError::ImageShape {
            shape: vec![layout.height, layout.width],
            classes,
            visible,
        });
    }
    if schema.as_ref().is_some_and(|schema| {
        (schema.pixels(), schema.label_names().len()) != (pixels, layout.classes)
    }) {
        return Err(ModelError::InArray {
            name: "reading".to_owned(),
            cause: Box::new(ModelError::ReadingOfOtherModel),
        });
    }
    if layout
        .columns
        .iter()
        .flat_map(|columns| columns.reals().iter())
        .any(|&unit| visible_bias[unit + 1] <= 0.0)
    {
        return Err(ModelError::PrecisionNotPositive);
    }
    let links = pixels + layout.classes;
    let mask = npz.optional("mask", |array| {
        grid_of(array, hidden, links, |link| link != 0.0)
    })?;
    let mask = mask.map_or_else(|| new_grid(hidden, links, |_, _| true), Ok)?;
    let rbm = Rbm {
        layout,
        weights,
        mask,
        visible_bias,
        hidden_bias,
    };
    let mut snapshot = Snapshot::of(rbm, Settings::default(), 0);
    snapshot.is_discriminative = first_size(&mut npz, "discriminative")? == Some(1);

    snapshot.schema = schema.map(|schema| schema.to_stored());
    checkpoint::read(&mut npz, &mut snapshot)?;
    Ok(snapshot)
}

/// Reads only the schema from a model file. The schema says how the model's training data was read.
pub(super) fn read_schema(path: &Path) -> Result<Option<Schema>, StoreError> {
    if extension(path) == "rbm" || fs::is_dir(path) {
        return Ok(None);
    }
    let mut npz = Npz::open(BufReader::new(fs::File::open(path).at(path)?)).at(path)?;
    check_format(&mut npz).at(path)?;
    npz.optional("reading", schema).at(path)
}

fn check_format<R: Read + Seek>(npz: &mut Npz<R>) -> Result<(), ModelError> {
    match first_size(npz, "format")? {
        Some(newer) if newer as u64 > FORMAT => Err(ModelError::NewerFormat {
            newer,
            known: FORMAT,
        }),
        _ => Ok(()),
    }
}

fn first_size<R: Read + Seek>(npz: &mut Npz<R>, name: &str) -> Result<Option<usize>, ModelError> {
    Ok(npz
        .optional(name, sizes)?
        .and_then(|sizes| sizes.first().copied()))
}

fn sizes(array: &Npy) -> Result<Vec<usize>, ModelError> {
    Ok(array
        .numbers()?
        .iter()
        .take(MOST_SIZES)
        .map(|&number| number as usize)
        .collect())
}

fn schema(array: &Npy) -> Result<Schema, ModelError> {
    let bytes = array.bits(u8::DESCRIPTOR)?.map(u8::from_bits);
    let json = memory::collect(bytes.len(), bytes)?;
    // Parsing can take far more memory than the text: three bytes of JSON can make a `String`, in a `Vec` that doubles
    // as it grows.
    memory::check(json.len().saturating_mul(size_of::<String>()))?;
    Ok(Schema::from_json(&json)?)
}

/// The memory needed to sample from a model: a copy of its weights for each direction, padded to whole tiles.
pub fn table_bytes(rbm: &Rbm) -> usize {
    let padded = |rows: usize, columns: usize| {
        rows.saturating_mul(size_of::<f32>() * columns.next_multiple_of(TILE))
    };
    padded(rbm.visible(), rbm.hidden()).saturating_add(padded(rbm.hidden(), rbm.visible()))
}
