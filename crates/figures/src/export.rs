//! Saves figures and tables in the formats that their files end in.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use rbmscope_lab::store::{StoreError, csv_text, extension, save_lines};

use crate::palette::Rgb;
use crate::{Content, Exhibit, FileFormat, Image, Legend, LinkPicture, Size};

type Written = Result<(), rbmscope_lab::store::Cause>;

/// The duration of an animation, and the pause on its last frame, in hundredths of a second.
const FILM_TIME: usize = 600;
const LAST_FRAME_TIME: u16 = 200;

/// Saves an exhibit in the format given by the file's extension. For a GIF, `on_progress` receives the completed
/// fraction, and returns false to cancel.
pub fn save_exhibit(
    path: &Path,
    exhibit: &Exhibit,
    size: Size,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<(), StoreError> {
    let Some(format) = exhibit
        .formats()
        .iter()
        .find(|format| format.ending() == extension(path))
    else {
        let endings: Vec<String> = exhibit
            .formats()
            .iter()
            .map(|format| format!(".{}", format.ending()))
            .collect();
        return Err(StoreError::new(
            path,
            format!("this figure's file must end in {}", endings.join(" or ")),
        ));
    };
    const CANNOT: &str = "this figure does not come in that format";
    save_lines(path, |mut output| match (format, &exhibit.content) {
        (FileFormat::Pdf, _) => {
            let pdf = exhibit.page(size).ok_or(CANNOT)?.into_pdf();
            Ok(output
                .write_all(&pdf.map_err(|cause| format!("a font cannot be embedded: {cause}"))?)?)
        }
        (FileFormat::Latex, Content::Arms(printed, _)) => {
            Ok(output.write_all(printed.latex().as_bytes())?)
        }
        (FileFormat::Svg, _) => Ok(output.write_all(exhibit.svg(size).ok_or(CANNOT)?.as_bytes())?),
        (FileFormat::Csv, _) => {
            Ok(output.write_all(csv_text(&exhibit.table().ok_or(CANNOT)?).as_bytes())?)
        }
        (FileFormat::Gif, Content::Links(links)) => {
            write_film(output, links, &exhibit.caveat, size, on_progress)
        }
        _ => write_png(&mut output, &exhibit.image(size).ok_or(CANNOT)?, size.dpi),
    })
}

/// The file beside a figure that holds the figure's numbers.
pub fn numbers_beside(figure: &Path) -> std::path::PathBuf {
    figure.with_extension(FileFormat::Csv.ending())
}

pub fn png_bytes(image: &Image) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    write_png(&mut bytes, image, None).ok().map(|()| bytes)
}

fn write_png(output: &mut impl Write, image: &Image, dpi: Option<f64>) -> Written {
    const INCHES_A_METRE: f64 = 1.0 / 0.0254;
    let mut encoder = png::Encoder::new(output, image.width as u32, image.height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_pixel_dims(dpi.map(|dpi| {
        let dots = (dpi * INCHES_A_METRE).round() as u32;
        png::PixelDimensions {
            xppu: dots,
            yppu: dots,
            unit: png::Unit::Meter,
        }
    }));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(image.pixels.as_flattened())?;
    Ok(writer.finish()?)
}

fn write_film(
    output: &mut dyn Write,
    links: &LinkPicture,
    caveat: &str,
    size: Size,
    on_progress: &dyn Fn(f64) -> bool,
) -> Written {
    let moments = links.frames();
    if moments.len() < 2 || moments[0].rows == moments[moments.len() - 1].rows {
        return Err("only one moment of this run was kept, so it makes no film; the first seed keeps the most, and `plot --replay` makes the rest".into());
    }
    let (width, height) = (size.width as u16, size.height as u16);
    let mut encoder = gif::Encoder::new(output, width, height, &[])?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    for (index, moment) in moments.iter().enumerate() {
        if !on_progress(index as f64 / moments.len() as f64) {
            return Err("saving was cancelled".into());
        }
        let (page, legend) = links.draw(moment, caveat, size);
        let (image, palette) = (page.into_image(), palette(&legend));
        let mut frame = gif::Frame::from_palette_pixels(
            width,
            height,
            indices(&image.pixels, &palette),
            palette.as_flattened(),
            None,
        );
        frame.delay = if index + 1 == moments.len() {
            LAST_FRAME_TIME
        } else {
            (FILM_TIME / moments.len()).min(50) as u16
        };
        encoder.write_frame(&frame)?;
    }
    encoder.into_inner()?;
    Ok(())
}

/// Builds a GIF palette from the legend's colours, so that none flickers between frames, and greys for the text.
fn palette(legend: &Legend) -> Vec<Rgb> {
    let scale = legend
        .scale
        .iter()
        .flat_map(|(scale, ..)| (0..=200_u8).map(|step| scale.at(f32::from(step) / 200.0)));
    let greys = (0..=31_u16).map(|step| [(step * 255 / 31) as u8; 3]);
    legend
        .keys
        .iter()
        .map(|(colour, _)| *colour)
        .chain(greys)
        .chain(scale)
        .take(256)
        .collect()
}

fn indices(pixels: &[Rgb], palette: &[Rgb]) -> Vec<u8> {
    let nearest = |colour: Rgb| {
        let distance = |other: &Rgb| {
            colour
                .iter()
                .zip(other)
                .map(|(a, &b)| u32::from(a.abs_diff(b)).pow(2))
                .sum::<u32>()
        };
        (0..palette.len())
            .min_by_key(|&index| distance(&palette[index]))
            .unwrap_or(0) as u8
    };
    let (mut known, mut indices) = (HashMap::new(), Vec::with_capacity(pixels.len()));
    for run in pixels.chunk_by(|a, b| a == b) {
        indices.extend(std::iter::repeat_n(
            *known.entry(run[0]).or_insert_with(|| nearest(run[0])),
            run.len(),
        ));
    }
    indices
}
