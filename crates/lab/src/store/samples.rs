//! A model's samples as a NumPy archive or a CSV file.

use std::path::Path;

use ndarray::{arr0, arr1};

use super::npy::NpzWriter;
use super::staging::write_whole;
use super::{StoreError, extension, save_lines};
use crate::store::text_files::csv_line;
use rbmscope_core::measure::samples::{Method, Samples};
use rbmscope_core::train::Snapshot;

pub fn save_samples(path: &Path, model: &Snapshot, drawn: &Samples) -> Result<(), StoreError> {
    let samples = &drawn.rows;
    let (layout, count) = (model.rbm.layout, samples.len());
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
            ("samples", 0..layout.pixels()),
            ("labels", layout.pixels()..layout.units()),
        ] {
            let values = (0..count).flat_map(|row| {
                units
                    .clone()
                    .map(move |unit| u8::from(samples.get(row, unit)))
            });
            if !units.is_empty() {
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
