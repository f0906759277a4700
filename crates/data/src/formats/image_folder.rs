//! A folder of PNG or JPEG images, with a subfolder for each class.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageDecoder, ImageReader};
use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_platform::{fs, memory};

use super::file::{entries, file_name};
use super::label_file;
use super::tone::{Survey, Tone};
use crate::labels::Labels;
use crate::raw::{RawRows, RawSplits, ReadRequest, check_size};
use crate::text::{quote, some_of};
use crate::training_columns::TrainingColumns;
use crate::{At, Cause, DataError};

/// Reads the images. The class subfolders may themselves be inside `train` and `test` subfolders.
pub fn read(folder: &Path, request: ReadRequest<'_>) -> Result<RawSplits, DataError> {
    let inside = entries(folder)?;
    let part = |names: &[&str]| {
        inside.iter().find(|path| {
            fs::is_dir(path) && names.contains(&file_name(path).to_lowercase().as_str())
        })
    };
    match part(&["train", "training"]) {
        Some(train) => {
            let test = part(&["test", "testing"]).or(part(&["val", "valid", "validation"]));
            let mut raw = read_part(train, request)?;
            let tested = test.map_or(String::new(), |test| {
                format!(", and {} to test", quote(&file_name(test)))
            });
            raw.findings.insert(
                0,
                Finding::remark(format!(
                    "Rows are the subfolder {}{tested}.",
                    quote(&file_name(train))
                )),
            );
            let training = TrainingColumns::of(&raw);
            let request = ReadRequest {
                training: Some(&training),
                label_file: None,
                ..request
            };
            Ok((raw, test.map(|test| read_part(test, request)).transpose()?))
        }
        None => Ok((read_part(folder, request)?, None)),
    }
}

fn is_image(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    ["png", "jpg", "jpeg"].iter().any(|known| ending == *known) && fs::is_file(path)
}

fn read_part(folder: &Path, request: ReadRequest<'_>) -> Result<RawRows, DataError> {
    let (mut loose, mut sorted, mut others, mut labels) =
        (Vec::new(), Vec::new(), Vec::new(), Labels::default());
    for path in entries(folder)? {
        if !fs::is_dir(&path) {
            if is_image(&path) {
                &mut loose
            } else {
                &mut others
            }
            .push(path);
            continue;
        }
        for inner in entries(&path)? {
            if is_image(&inner) {
                labels.push(&file_name(&path)).at(&path)?;
            }
            if is_image(&inner) {
                &mut sorted
            } else {
                &mut others
            }
            .push(inner);
        }
    }
    let images = match (loose.first(), sorted.is_empty()) {
        (Some(_), true) => &loose,
        (None, false) => &sorted,
        (Some(stray), false) => {
            return Err(DataError::new(stray, Cause::ImageWithoutClass));
        }
        (None, true) => {
            let files = others.iter().map(|path| file_name(path)).collect();
            return Err(DataError::new(folder, Cause::NoImages { files }));
        }
    };
    let mut raw = read_images(images, request)?;
    let listed = match labels.names.len() {
        2.. if request.label_file.is_none() => None,
        _ => label_file::of_images(folder, images, &others, request)?,
    };
    if let Some((listed, finding)) = listed {
        labels = listed;
        raw.findings.push(finding);
    }
    if !labels.of_row.is_empty() {
        raw.set_labels(labels).at(folder)?;
    }
    let left_out = some_of(others.iter().map(|path| quote(&file_name(path))));
    raw.findings.extend(
        (!others.is_empty())
            .then(|| Finding::remark(format!("Not PNG or JPEG, and so not rows: {left_out}."))),
    );
    Ok(raw)
}

fn read_images(paths: &[PathBuf], request: ReadRequest<'_>) -> Result<RawRows, DataError> {
    let given = request.training.and_then(|training| training.tone);
    let (mut raw, survey) = read_in_tone(paths, given.unwrap_or(Tone::PLAIN), request)?;
    // A user who sets `data.high` this low has already compensated for the unused bits of 16-bit images.
    let is_scaled = request
        .settings
        .high
        .is_some_and(|high| high > 0.0 && high <= 64.0);
    let found = survey.tone().map(|tone| Tone {
        bits: if is_scaled { 16 } else { tone.bits },
        ..tone
    });
    let tone = given.or(found).unwrap_or(Tone::PLAIN);
    if given.is_none() && tone != Tone::PLAIN {
        drop(raw);
        (raw, _) = read_in_tone(paths, tone, request)?;
    }
    let ground = if tone.on_black { "black" } else { "white" };
    let remarks = [
        (survey.is_coloured, "Colours are turned to grey.".to_owned()),
        (
            survey.is_clear,
            format!("Transparent pixels are taken as {ground}."),
        ),
        (
            survey.deepest.is_some(),
            format!("Values of {} bits are brought to 0 to 255.", tone.bits),
        ),
    ];
    let remarks = remarks.into_iter().filter(|(applies, _)| *applies);
    raw.findings = remarks.map(|(_, text)| Finding::remark(text)).collect();
    raw.tone = given.or(found);
    Ok(raw)
}

fn read_in_tone(
    paths: &[PathBuf],
    tone: Tone,
    request: ReadRequest<'_>,
) -> Result<(RawRows, Survey), DataError> {
    let (mut levels, mut shape, mut survey) = (Vec::new(), None, Survey::default());
    for (index, path) in paths.iter().enumerate() {
        request.progress.report(index, paths.len()).at(path)?;
        let image = decode(path, paths.len()).at(path)?;
        let own = [image.width(), image.height()].map(|side| side as usize);
        let [width, height] = *shape.get_or_insert(own);
        if own != [width, height] {
            let first = paths[0].clone();
            return Err(DataError::new(
                path,
                Cause::ImageSizeDiffers {
                    own,
                    first,
                    wanted: [width, height],
                },
            ));
        }
        if index == 0 {
            memory::reserve(&mut levels, paths.len() * width * height)
                .at(path.parent().unwrap_or(path))?;
        }
        tone.convert(&image, &mut survey, &mut levels);
    }
    let raw = RawRows {
        shape,
        is_image: true,
        ..RawRows::new(levels.len() / paths.len(), Numbers::Bytes(levels))
    };
    Ok((raw, survey))
}

/// Decodes an image and applies its stored orientation. `count` is the number of images, for checking the total size.
fn decode(path: &Path, count: usize) -> Result<DynamicImage, Cause> {
    memory::check(fs::length(path)?.try_into().unwrap_or(usize::MAX))?;
    let bytes = fs::read(path)?;
    let mut decoder = ImageReader::new(Cursor::new(&bytes))
        .with_guessed_format()?
        .into_decoder()
        .map_err(Cause::ImageDamaged)?;
    let (width, height) = decoder.dimensions();
    check_size(count, (width as usize).saturating_mul(height as usize))?;
    let orientation = decoder.orientation().map_err(Cause::ImageDamaged)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(Cause::ImageDamaged)?;
    image.apply_orientation(orientation);
    // The JPEG decoder fills a truncated image with grey instead of failing, so check for the end marker.
    let last = |marker: u8| bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
    if bytes.starts_with(&[0xff, 0xd8]) && last(0xd9) < last(0xda) {
        return Err(Cause::ImageCutOff);
    }
    Ok(image)
}
