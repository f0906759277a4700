//! A model's samples as a NumPy archive, a CSV file or aligned sequences.

use std::path::Path;

use ndarray::{arr0, arr1};

use super::npy::NpzWriter;
use super::staging::write_whole;
use super::{StoreError, extension, save_lines};
use crate::store::text_files::csv_line;
use rbmscope_core::dataset::Columns;
use rbmscope_core::kernel::BitRows;
use rbmscope_core::measure::samples::{Method, Samples};
use rbmscope_core::train::Snapshot;
use rbmscope_data::Schema;

pub fn save_samples(path: &Path, model: &Snapshot, drawn: &Samples) -> Result<(), StoreError> {
    let samples = &drawn.rows;
    let (layout, count) = (&model.rbm.layout, samples.len());
    if let Some(columns) = layout.columns.as_ref().filter(|_| extension(path) != "npz") {
        return save_rows(path, model, columns, samples);
    }
    if extension(path) == "csv" {
        let pixels = (0..layout.pixels()).map(|pixel| format!("pixel_{pixel}"));
        let labels = model
            .class_names()
            .into_iter()
            .map(|class| format!("label_{class}"));
        return save_lines(path, |output| {
            output.write_all(csv_line(&pixels.chain(labels).collect::<Vec<_>>()).as_bytes())?;
            for row in 0..count {
                let digit = |unit: usize| [b',', b'0' + u8::from(samples.get(row, unit))];
                let line: Vec<u8> = (0..layout.units())
                    .flat_map(digit)
                    .skip(1)
                    .chain(*b"\n")
                    .collect();
                output.write_all(&line)?;
            }
            Ok(())
        });
    }
    write_whole(path, |output| {
        let mut npz = NpzWriter::new(output);
        for (name, units) in [
            ("samples", 0..layout.data_units()),
            ("labels", layout.data_units()..layout.units()),
        ] {
            let values = (0..count).flat_map(|row| {
                units
                    .clone()
                    .map(move |unit| u8::from(samples.get(row, unit)))
            });
            if let Some(columns) = layout.mixed_columns().filter(|_| name == "samples") {
                let cells = samples
                    .rows()
                    .flat_map(|row| (0..columns.len()).map(|column| columns.cell(row, column)));
                npz.add_values(name, &[count, columns.len()], cells)?;
            } else if !units.is_empty() {
                npz.add_values(name, &[count, units.len()], values)?;
            }
        }
        npz.add_array(
            "image_shape",
            &arr1(&[layout.height as u64, layout.width as u64]),
        )?;
        // Plain chains give no evidence that their samples follow the model, so they are never marked reliable.
        if drawn.method != Method::PlainChains || drawn.doubt.is_some() {
            npz.add_array("reliable", &arr0(u8::from(drawn.doubt.is_none())))?;
        }
        Ok(npz.finish()?)
    })
}

/// Writes the samples of a table with its columns' own names, units and words, or those of an alignment as sequences.
fn save_rows(
    path: &Path,
    model: &Snapshot,
    columns: &Columns,
    samples: &BitRows,
) -> Result<(), StoreError> {
    let classes = model.class_names();
    save_lines(path, |output| {
        if extension(path) == "csv" {
            let names = columns.iter().map(|column| column.name.clone());
            output.write_all(
                csv_line(&Vec::from_iter(names.chain(label_column(model)))).as_bytes(),
            )?;
        }
        for (row, state) in samples.rows().enumerate() {
            let mut cells = columns.spell_row(state);
            if extension(path) != "csv" {
                writeln!(output, ">sample_{}\n{}", row + 1, cells.concat())?;
                continue;
            }
            // Label units that are not one group may have none on, or several.
            let on = (0..classes.len()).filter(|class| samples.get(row, columns.units() + class));
            cells.extend(
                (!classes.is_empty())
                    .then(|| Vec::from_iter(on.map(|class| &classes[class][..])).join(" or ")),
            );
            output.write_all(csv_line(&cells).as_bytes())?;
        }
        Ok(())
    })
}

/// The name of the column of labels, if the model has label units.
pub fn label_column(model: &Snapshot) -> Option<String> {
    let schema = Schema::of(&model.schema);
    let name = schema
        .as_ref()
        .and_then(Schema::label_column)
        .unwrap_or("label");
    (model.rbm.layout.classes > 0).then(|| name.to_owned())
}
