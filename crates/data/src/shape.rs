//! The width and height of the images in a data set's rows.

use rbmscope_core::dataset::Finding;
use rbmscope_core::settings::{Key, Settings};

use super::raw::{RawRows, check_size};
use super::{Cause, Schema, scale};

/// If column ranges differ by more than this factor, the rows are not taken for images, even if
/// their length is a square.
const UNLIKE_PIXELS: f64 = 1000.0;

pub(super) fn is_square_image(pixels: usize) -> bool {
    pixels >= 16 && pixels.isqrt().pow(2) == pixels
}

/// Gives the training and the test rows one shape, and returns it as width and height.
pub(super) fn settle(
    train: &mut RawRows,
    test: Option<&mut RawRows>,
    settings: &Settings,
    model: Option<&Schema>,
) -> Result<[usize; 2], Cause> {
    let pixels = train.pixels.max(
        test.as_ref()
            .filter(|_| train.first_index.is_some())
            .map_or(0, |test| test.pixels),
    );
    let pixels = model.map_or(pixels, Schema::pixels);
    let is_sparse = train.first_index.is_some();
    let followed = model.filter(|_| settings.width.is_none() && settings.height.is_none());
    if let Some(model) = followed.filter(|model| model.transpose == settings.transpose)
        && let Some((model, data)) = model.file_shape.zip(train.shape)
        && model != data
    {
        return Err(Cause::OtherImageShape { model, data });
    }
    // The requested width and height apply after transposing.
    let mut asked = followed.map_or([settings.width, settings.height], |model| {
        [Some(model.width), Some(model.height)]
    });
    if settings.transpose {
        asked.reverse();
    }
    let has_other_units = || scale::unlikeness(train).is_some_and(|factor| factor > UNLIKE_PIXELS);
    let (shape, reason) = match (asked[0], asked[1], train.shape) {
        (Some(width), Some(height), _) if followed.is_some() => {
            ([width, height], "as the model's are")
        }
        (Some(width), height, _) => ([width, height.unwrap_or(pixels.div_ceil(width))], "as set"),
        (None, Some(height), _) => ([pixels.div_ceil(height), height], "as set"),
        (.., Some(shape)) => (shape, "as the file says"),
        _ if !train.categories.is_empty() || has_other_units() => ([pixels, 1], ""),
        _ if pixels.isqrt().pow(2) == pixels => ([pixels.isqrt(); 2], "taken to be square"),
        _ if !is_sparse => ([pixels, 1], ""),
        _ => match side_of_sparse_image(train, pixels) {
            Some(side) => (
                [side; 2],
                "since pixels that far apart are alike; the last ones are never set",
            ),
            None => ([pixels, 1], ""),
        },
    };
    let size = shape[0].saturating_mul(shape[1]);
    if size != pixels && !(is_sparse && size > pixels) {
        return Err(Cause::ShapeDoesNotFit {
            pixels,
            width: shape[0],
            height: shape[1],
        });
    }
    if model.is_some() && size != pixels {
        return Err(Cause::OtherPixels {
            model: pixels,
            data: size,
        });
    }
    if let Some(test) = &test {
        let describe = |[width, height]: [usize; 2]| format!("{width}×{height}");
        let fits = test.pixels == size || test.first_index.is_some() && test.pixels < size;
        if !fits
            || train
                .shape
                .zip(test.shape)
                .is_some_and(|(train, test)| train != test)
        {
            let own = test
                .shape
                .map_or(format!("{} values", test.pixels), describe);
            return Err(Cause::TestShapeDiffers {
                test: own,
                training: describe(train.shape.unwrap_or(shape)),
            });
        }
    }
    for raw in std::iter::once(&mut *train).chain(test) {
        check_size(raw.rows(), size)?;
        raw.widen_sparse_rows(size);
        if settings.transpose {
            raw.values.transpose(shape[0], shape[1]);
        }
    }
    let [width, height] = if settings.transpose {
        [shape[1], shape[0]]
    } else {
        shape
    };
    let text = match reason {
        "" => format!("The {size} values of a row are not taken for an image."),
        _ => format!(
            "Images are {width}×{height}{}, {reason}.",
            if settings.transpose {
                " once transposed"
            } else {
                ""
            }
        ),
    };
    train.findings.push(Finding::new(Key::Width, text));
    Ok([width, height])
}

/// Guesses the side of square images in a sparse file, which omits their blank last pixels. A pixel resembles the one
/// below it, so the side is the offset at which pixels differ least.
pub(super) fn side_of_sparse_image(raw: &RawRows, pixels: usize) -> Option<usize> {
    let unlikeness = |lag: usize| {
        let mut values = vec![0.0; raw.pixels];
        let mut sum = 0.0;
        for row in (0..raw.rows()).step_by(raw.rows().div_ceil(200)) {
            raw.values.read_row(row, &mut values);
            for (a, b) in values.iter().zip(values.iter().skip(lag)) {
                sum += f64::from((a - b).abs());
            }
        }
        sum
    };
    let least = pixels.isqrt() + 1;
    let side = (least..least + 4)
        .min_by(|&a, &b| unlikeness(a).total_cmp(&unlikeness(b)))
        .filter(|_| least >= 8)?;
    let is_dip = [side - 1, side + 1]
        .into_iter()
        .all(|lag| unlikeness(side) < unlikeness(lag));
    (is_dip && unlikeness(side) < 0.5 * unlikeness(side / 2)).then_some(side)
}
