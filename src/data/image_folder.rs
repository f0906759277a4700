//! A folder of PNG or JPEG images, with a subfolder for each class.

use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageDecoder, ImageReader};

use super::Cause;
use super::file::{entries, file_name};
use super::labels::Labels;
use super::memory;
use super::numbers::Numbers;
use super::raw::{Finding, Parts, Raw, Request, check_size};
use super::text::{quote, some_of};
use super::{At, DataError};

/// The folder may be split into `train` and `test` first.
pub(super) fn read(folder: &Path, request: Request<'_>) -> Result<Parts, DataError> {
    let inside = entries(folder)?;
    let part = |names: &[&str]| {
        inside
            .iter()
            .find(|path| path.is_dir() && names.contains(&file_name(path).to_lowercase().as_str()))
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
            Ok((raw, test.map(|test| read_part(test, request)).transpose()?))
        }
        None => Ok((read_part(folder, request)?, None)),
    }
}

fn is_image(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    ["png", "jpg", "jpeg"].iter().any(|known| ending == *known) && path.is_file()
}

fn read_part(folder: &Path, request: Request<'_>) -> Result<Raw, DataError> {
    let (mut loose, mut sorted, mut others, mut labels) =
        (Vec::new(), Vec::new(), Vec::new(), Labels::default());
    for path in entries(folder)? {
        if !path.is_dir() {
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
    let left_out = some_of(others.iter().map(|path| quote(&file_name(path))));
    let mut raw = match (loose.first(), sorted.is_empty()) {
        (Some(_), true) => read_images(&loose, request)?,
        (None, false) => read_images(&sorted, request)?
            .with_labels(labels)
            .at(folder)?,
        (Some(stray), false) => {
            return Err(DataError::new(stray, Cause::ImageWithoutClass));
        }
        (None, true) => {
            let files = others.iter().map(|path| file_name(path)).collect();
            return Err(DataError::new(folder, Cause::NoImages { files }));
        }
    };
    raw.findings.extend(
        (!others.is_empty())
            .then(|| Finding::remark(format!("Left out, as not PNG or JPEG: {left_out}."))),
    );
    Ok(raw)
}

fn read_images(paths: &[PathBuf], request: Request<'_>) -> Result<Raw, DataError> {
    let (mut levels, mut shape, mut coloured, mut clear) = (Vec::new(), None, false, false);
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
        coloured = coloured
            || image.color().has_color()
                && image
                    .to_rgb8()
                    .pixels()
                    .any(|p| p[0] != p[1] || p[1] != p[2]);
        for &image::LumaA([grey, cover]) in image.to_luma_alpha8().pixels() {
            clear |= cover < u8::MAX;
            levels.push(u8::MAX - (u16::from(u8::MAX - grey) * u16::from(cover) / 255) as u8);
        }
    }
    let remarks = [
        (coloured, "Colours are turned to grey."),
        (clear, "Transparent pixels are taken as white."),
    ];
    let findings = remarks
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, text)| Finding::remark(text))
        .collect();
    Ok(Raw {
        shape,
        is_image: true,
        findings,
        ..Raw::new(levels.len() / paths.len(), Numbers::Bytes(levels))
    })
}

/// One of `count` images, the right way up.
fn decode(path: &Path, count: usize) -> Result<DynamicImage, Cause> {
    let mut decoder = ImageReader::open(path)?
        .with_guessed_format()?
        .into_decoder()
        .map_err(Cause::ImageDamaged)?;
    let (width, height) = decoder.dimensions();
    check_size(count, (width as usize).saturating_mul(height as usize))?;
    let orientation = decoder.orientation().map_err(Cause::ImageDamaged)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(Cause::ImageDamaged)?;
    image.apply_orientation(orientation);
    // The JPEG decoder fills in what is missing with grey.
    let bytes = std::fs::read(path)?;
    let last = |marker: u8| bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
    if bytes.starts_with(&[0xff, 0xd8]) && last(0xd9) < last(0xda) {
        return Err(Cause::ImageCutOff);
    }
    Ok(image)
}
