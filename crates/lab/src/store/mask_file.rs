//! Masks as CSV, PNG or NumPy: a row for each hidden unit and a column for each pixel. `graph` reads edge lists.

use std::io::Write;
use std::path::Path;

use image::ImageDecoder;
use ndarray::{Array2, s};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::Mask;
use rbmscope_core::settings::MOST_LINKS;
use rbmscope_data::Cause;
use rbmscope_platform::fs::{self, File};
use rbmscope_platform::memory;

use super::model_arrays::new_grid;
use super::npy::{self, Npy};
use super::staging::{Output, Written, write_whole};
use super::{At, ModelError, StoreError, extension, graph, read_model, read_text};

/// Writes the links to the first `pixels` visible units, in the format given by the file's extension.
pub fn save_mask(path: &Path, mask: &Mask, pixels: usize) -> Result<(), StoreError> {
    let links = mask.to_array().slice(s![.., ..pixels]).mapv(u8::from);
    write_whole(path, |output| match extension(path).as_str() {
        "npy" => write_npy(output, &links),
        "png" => {
            let (width, height) = (links.ncols() as u32, links.nrows() as u32);
            let image = image::GrayImage::from_fn(width, height, |x, y| {
                [255 * links[[y as usize, x as usize]]].into()
            });
            Ok(image.write_to(output, image::ImageFormat::Png)?)
        }
        "csv" => Ok(links.rows().into_iter().try_for_each(|row| {
            writeln!(output, "{}", row.map(u8::to_string).to_vec().join(","))
        })?),
        _ => Err("a mask is saved as .csv, .png or .npy".into()),
    })
}

pub(super) fn write_npy(output: &mut Output<'_>, links: &Array2<u8>) -> Written {
    Ok(npy::write(output, links.shape(), links.iter().copied())?)
}

/// An edge list needs `data` for its pixels and their names, and `hidden` for the model's size, if that is known.
pub fn read_mask(path: &Path, data: &Dataset, hidden: Option<usize>) -> Result<Mask, StoreError> {
    match extension(path).as_str() {
        "npz" | "rbm" => Ok(read_model(path)?.rbm.mask),
        "npy" => read_npy(path).at(path),
        "png" => read_png(path),
        _ => match read_text(path, 32 * MOST_LINKS as u64)? {
            text if graph::is_edge_list(&text) => {
                graph::mask_of_edges(&text, data, hidden).at(path)
            }
            text => parse(&text).at(path),
        },
    }
}

pub(super) fn check_size(links: usize) -> Result<(), ModelError> {
    if (1..=MOST_LINKS).contains(&links) {
        Ok(())
    } else {
        Err(ModelError::MaskSize { links })
    }
}

/// `links` is in row-major order.
fn of_rows(links: &[bool], rows: usize) -> Result<Mask, ModelError> {
    check_size(links.len())?;
    let pixels = links.len() / rows;
    Ok(new_grid(rows, pixels, |unit, pixel| {
        links[unit * pixels + pixel]
    })?)
}

fn read_png(path: &Path) -> Result<Mask, StoreError> {
    let file = std::io::BufReader::new(File::open(path).at(path)?);
    let decoder = image::ImageReader::with_format(file, image::ImageFormat::Png)
        .into_decoder()
        .at(path)?;
    let (width, height) = decoder.dimensions();
    let links = (width as usize).saturating_mul(height as usize);
    check_size(links).at(path)?;
    // The decoder holds the image and some line buffers, and the greyscale copy needs memory too.
    memory::check(2 * decoder.total_bytes() as usize + links).at(path)?;
    let image = image::DynamicImage::from_decoder(decoder)
        .at(path)?
        .into_luma8();
    // White means a link. In an image whose levels are only 0 and 1, level 1 means a link.
    let on_from = if image.iter().all(|&level| level <= 1) {
        1
    } else {
        128
    };
    let is_link =
        |unit: usize, pixel: usize| image.get_pixel(pixel as u32, unit as u32).0[0] >= on_from;
    new_grid(height as usize, width as usize, is_link).at(path)
}

pub(super) fn read_npy(path: &Path) -> Result<Mask, ModelError> {
    let (file, length) = (
        fs::File::open(path).map_err(Cause::from)?,
        fs::length(path).map_err(Cause::from)?,
    );
    let numbers = Npy::read(file, length)?.numbers()?;
    if let Some(&other) = numbers
        .iter()
        .find(|&&number| number != 0.0 && number != 1.0)
    {
        return Err(ModelError::MaskValue { other });
    }
    // Further dimensions are flattened, so each unit may have an image in place of a row.
    let rows = match *numbers.shape() {
        [rows, _, ..] if rows > 0 => rows,
        _ => return Err(ModelError::MaskShape),
    };
    of_rows(
        &memory::collect(numbers.len(), numbers.iter().map(|&number| number == 1.0))?,
        rows,
    )
}

pub(super) fn link(cell: &str) -> Option<bool> {
    match cell.replace(',', ".").parse::<f64>() {
        Ok(number) => (number == 0.0 || number == 1.0).then_some(number == 1.0),
        Err(_) => cell.to_ascii_lowercase().parse().ok(),
    }
}

/// Reads a table of 0 and 1, which may have a column of row names. A row may also be one word of digits, as `rbmscope
/// mask` prints it.
fn parse(text: &str) -> Result<Mask, ModelError> {
    let (mut first_cells, mut other_links, mut width) = (Vec::new(), Vec::new(), None);
    let not_a_link = |line: usize, column: usize, cell: &str| ModelError::MaskCell {
        line,
        column: column + 1,
        cell: format!("{cell:.30}"),
    };
    rbmscope_data::for_each_table_row(text, true, |line, cells| {
        let cells = match *cells {
            [word] if word.bytes().all(|digit| b"01".contains(&digit)) => {
                &Vec::from_iter((0..word.len()).map(|at| &word[at..=at]))
            }
            _ => cells,
        };
        let first = *width.get_or_insert(cells.len());
        if cells.len() != first {
            return Err(ModelError::RaggedMask {
                line,
                values: cells.len(),
                first,
            });
        }
        memory::push(&mut first_cells, (line, cells[0].to_owned()))?;
        for (column, cell) in cells.iter().enumerate().skip(1) {
            memory::push(
                &mut other_links,
                link(cell).ok_or_else(|| not_a_link(line, column, cell))?,
            )?;
        }
        Ok(())
    })?;

    let rows = first_cells.len();
    let counts_from = |start: usize| {
        rows > 2
            && (start..)
                .zip(&first_cells)
                .all(|(number, (_, cell))| cell.parse() == Ok(number))
    };
    let has_row_names = counts_from(0)
        || counts_from(1)
        || first_cells.iter().all(|(_, cell)| link(cell).is_none());
    if has_row_names {
        return of_rows(&other_links, rows);
    }
    let first_links = first_cells
        .iter()
        .map(|(line, cell)| link(cell).ok_or_else(|| not_a_link(*line, 0, cell)));
    let first_links = first_links.collect::<Result<Vec<bool>, _>>()?;
    check_size(rows + other_links.len())?;
    let others = other_links.len() / rows;
    Ok(new_grid(rows, 1 + others, |unit, pixel| match pixel {
        0 => first_links[unit],
        _ => other_links[unit * others + pixel - 1],
    })?)
}
