mod baselines;
mod checksums;
mod column_types;
mod damaged;
mod downloads;
mod formats;
mod made;
mod ordinary;
mod tables;
mod writers;

use std::io::Write;
use std::path::Path;

use rbmscope_core::dataset::{Dataset, Split};
use rbmscope_core::kernel::ones;
use rbmscope_core::settings::{Binarize, Overrides, Setting, Settings};

use super::*;

/// A line of `[data]` that has a table read as pixels.
const AS_PIXELS: &str = "columns = { '*' = 'grey' }";

fn load(source: &str, change: impl FnOnce(&mut Settings)) -> Result<Dataset, DataError> {
    let mut settings = Settings {
        source: source.to_owned(),
        ..Settings::default()
    };
    change(&mut settings);
    crate::load(&settings, &|_| true)
}

/// `data` is lines of an experiment file's `[data]`. Paths start from `folder`.
fn settings(folder: &Path, data: &str) -> Settings {
    let mut given = Overrides::default();
    for (name, value) in data.parse::<toml::Table>().unwrap() {
        given
            .set(Setting::find(&format!("data.{name}")).unwrap(), &value)
            .unwrap();
    }
    given.map_paths(&mut |_, path| folder.join(path).to_str().unwrap().to_owned());
    Settings::default().with(&given)
}

fn read(folder: &Path, file: &str, data: &str) -> Result<Source, String> {
    let settings = settings(folder, &format!("source = '{file}'\n{data}"));
    Source::read(&settings, &|_| true).map_err(|error| error.to_string())
}

fn rows(images: &SourceRows) -> Vec<Vec<f32>> {
    (0..images.rows()).map(|row| images.row(row)).collect()
}

fn idx_bytes(shape: &[u32], values: &[u8]) -> Vec<u8> {
    let header = [0, 0, 8, shape.len() as u8]
        .into_iter()
        .chain(shape.iter().flat_map(|length| length.to_be_bytes()));
    header.chain(values.iter().copied()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn folder_of(files: &[(impl AsRef<Path>, Vec<u8>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

#[test]
fn bars_and_stripes_have_their_true_entropy() {
    let data = load("bas4", |_| {}).unwrap();
    assert_eq!(data.rows_per_epoch, 32);
    assert!((data.entropy.unwrap() - 3.379).abs() < 0.001);
    assert!(
        (0..32).all(|row| is_bars_or_stripes(4, |pixel| data.training_rows().bits.get(row, pixel)))
    );
    assert_eq!(
        (0..1 << 16)
            .filter(|image| is_bars_or_stripes(4, |pixel| image >> pixel & 1 == 1))
            .count(),
        30
    );
}

#[test]
fn the_built_in_digits_are_balanced_and_binarized_by_chance() {
    let data = load("digits", |settings| {
        (settings.labels, settings.binarize) = (true, Binarize::None)
    })
    .unwrap();
    assert_eq!(
        (
            data.rows_per_epoch,
            data.test.as_ref().unwrap().len(),
            data.visible()
        ),
        (4000, 1000, 794)
    );
    assert!((0..10).all(|class| {
        data.training_rows()
            .labels
            .iter()
            .filter(|&&label| label == class)
            .count()
            == 400
    }));
    let ink: f64 = (0..4000 * 784)
        .map(|index| f64::from(data.training_rows().levels.as_ref().unwrap().get(index)) / 255.0)
        .sum();
    let on = data
        .training_rows()
        .bits
        .rows()
        .flat_map(ones)
        .filter(|&unit| unit < 784)
        .count();
    assert!((on as f64 / ink - 1.0).abs() < 0.002);
}

#[test]
fn idx_folders_read_the_same_however_they_are_packed_and_spelled() {
    let (images, labels) = (
        idx_bytes(&[2, 1, 3], &[0, 255, 0, 255, 255, 0]),
        idx_bytes(&[2], &[7, 3]),
    );
    for folder in [
        folder_of(&[
            ("train-images-idx3-ubyte", images.clone()),
            ("train-labels-idx1-ubyte", labels.clone()),
        ]),
        folder_of(&[
            ("Train-Images.idx3-ubyte", gzip(&images)),
            ("train-labels-idx1-ubyte.gz", labels.clone()),
        ]),
    ] {
        let data = load(folder.path().to_str().unwrap(), |settings| {
            settings.labels = true
        })
        .unwrap();
        assert_eq!(
            (
                data.width,
                data.height,
                data.training_rows().labels.as_slice()
            ),
            (3, 1, [1, 0].as_slice())
        );
        assert_eq!(data.training_rows().bits.words(), [0b10_010, 0b01_011]);
    }
}

#[test]
fn damaged_idx_files_are_named_with_the_cause() {
    let packed = gzip(&idx_bytes(&[2, 2, 2], &[9; 8]));
    for (bytes, cause) in [
        (idx_bytes(&[1000, 28, 28], &[0; 10]), "cut off"),
        (packed[..packed.len() - 12].to_vec(), "cut off"),
        (idx_bytes(&[u32::MAX; 3], &[]), "limit of 65536 pixels"),
        (
            idx_bytes(&[1 << 22, 28, 28], &[]),
            "limit of 2147483648 values",
        ),
        (idx_bytes(&[0, 2, 2], &[]), "no rows"),
        (idx_bytes(&[2], &[1, 2]), "like labels, not images"),
        (b"<!DOCTYPE html>".to_vec(), "web page"),
    ] {
        let folder = folder_of(&[("train-images-idx3-ubyte.gz", bytes)]);
        let message = load(folder.path().to_str().unwrap(), |_| {})
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("train-images-idx3-ubyte.gz") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn validation_rows_are_held_out_of_any_training_subset() {
    let rows_of = |split: &Split| -> std::collections::HashSet<Vec<u64>> {
        split.bits.rows().map(<[u64]>::to_vec).collect()
    };
    let digits = |validation_rows: usize, rows: Option<usize>| {
        load("digits", |settings| {
            (settings.validation_rows, settings.rows) = (validation_rows, rows)
        })
    };
    let (all, held, few) = (
        digits(0, None).unwrap(),
        digits(500, None).unwrap(),
        digits(500, Some(3000)).unwrap(),
    );
    let validation = rows_of(held.validation.as_ref().unwrap());
    assert_eq!(
        (
            validation.len(),
            held.training_rows().len(),
            few.training_rows().len()
        ),
        (500, 3500, 3000)
    );
    assert!(&validation | &rows_of(held.training_rows()) == rows_of(all.training_rows()));
    assert!(
        validation == rows_of(few.validation.as_ref().unwrap())
            && validation.is_disjoint(&rows_of(few.training_rows()))
    );
    assert!(
        digits(4000, None)
            .unwrap_err()
            .to_string()
            .contains("`data.validation_rows` must leave some of the 4000 rows")
    );
    assert!(
        digits(500, Some(3501))
            .unwrap_err()
            .to_string()
            .contains("at most the 3500 rows")
    );
}
