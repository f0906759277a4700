//! Masks as CSV, PNG or NumPy: a row for each hidden unit and a column for each pixel.

use std::io::Write;
use std::path::Path;

use image::ImageDecoder;
use ndarray::{Array2, s};
use rbmscope_core::kernel::Mask;
use rbmscope_core::settings::MOST_LINKS;
use rbmscope_data::Cause;
use rbmscope_platform::fs::{self, File};
use rbmscope_platform::memory;

use super::model_arrays::new_grid;
use super::npy::{self, Npy};
use super::staging::{Output, Written, write_whole};
use super::{At, ModelError, StoreError, extension, read_model, read_text};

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

pub fn read_mask(path: &Path) -> Result<Mask, StoreError> {
    match extension(path).as_str() {
        "npz" | "rbm" => Ok(read_model(path)?.rbm.mask),
        "npy" => read_npy(path).at(path),
        "png" => read_png(path),
        _ => parse(&read_text(path, 32 * MOST_LINKS as u64)?).at(path),
    }
}

fn check_size(links: usize) -> Result<(), ModelError> {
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

fn read_npy(path: &Path) -> Result<Mask, ModelError> {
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

fn link(cell: &str) -> Option<bool> {
    match cell.replace(',', ".").parse::<f64>() {
        Ok(number) => (number == 0.0 || number == 1.0).then_some(number == 1.0),
        Err(_) => cell.to_ascii_lowercase().parse().ok(),
    }
}

/// Splits a line into cells, and drops trailing empty ones. A line of only 0s and 1s gives one cell per digit.
fn cells(line: &str) -> Vec<&str> {
    let line = line.trim_end();
    let mut cells: Vec<&str> = match ['\t', ';', ',', '|']
        .into_iter()
        .find(|&separator| line.contains(separator))
    {
        Some(separator) => line
            .split(separator)
            .map(|cell| cell.trim().trim_matches('"').trim())
            .collect(),
        None => line.split_whitespace().collect(),
    };
    cells.truncate(
        cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1),
    );
    match cells[..] {
        [digits] if digits.bytes().all(|digit| digit == b'0' || digit == b'1') => {
            (0..digits.len()).map(|at| &digits[at..=at]).collect()
        }
        _ => cells,
    }
}

/// Reads rows of 0 and 1, skipping any title, header, empty rows or column of row names.
fn parse(text: &str) -> Result<Mask, ModelError> {
    // Only a few lines are split at a time, and a line has at most one cell per character.
    let longest_line = text.lines().map(str::len).max().unwrap_or(0);
    memory::check(longest_line.saturating_mul(4 * size_of::<&str>()))?;
    let lines = text
        .lines()
        .flat_map(|line| line.split('\r'))
        .zip(1..)
        .filter(|(line, _)| !line.starts_with("# "));
    let rows = lines
        .map(|(line, number)| (cells(line), number))
        .filter(|(cells, _)| !cells.is_empty());
    // A heading has words or column numbers, whereas a data row with a typo is still mostly 0s and 1s.
    let is_heading = |cells: &[&str]| {
        let counts_up = cells.len() > 2
            && cells[1..].windows(2).all(|pair| {
                pair[0]
                    .parse::<usize>()
                    .is_ok_and(|n| pair[1].parse() == Ok(n + 1))
            });
        counts_up && link(cells[cells.len() - 1]).is_none()
            || 2 * cells.iter().filter(|cell| link(cell).is_some()).count() < cells.len()
    };
    let rows = rows.skip_while(|(cells, _)| is_heading(cells));
    let width = rows.clone().next().ok_or(ModelError::NoMaskRows)?.0.len();
    let numbered_from = |start: usize| {
        rows.clone().nth(2).is_some()
            && rows
                .clone()
                .zip(start..)
                .all(|((cells, _), number)| cells[0].parse() == Ok(number))
    };
    let named = numbered_from(0)
        || numbered_from(1)
        || rows.clone().all(|(cells, _)| link(cells[0]).is_none());
    let (mut links, mut count) = (Vec::new(), 0);
    for (cells, line) in rows {
        if cells.len() != width {
            return Err(ModelError::RaggedMask {
                line,
                values: cells.len(),
                first: width,
            });
        }
        for (column, cell) in cells.iter().enumerate().skip(usize::from(named)) {
            let fault = || ModelError::MaskCell {
                line,
                column: column + 1,
                cell: format!("{cell:.30}"),
            };
            memory::push(&mut links, link(cell).ok_or_else(fault)?)?;
        }
        count += 1;
    }
    of_rows(&links, count)
}
