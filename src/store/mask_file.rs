//! Masks as CSV, PNG or NumPy: a row for each hidden unit and a column for each pixel.

use std::io::Write;
use std::path::Path;

use ndarray::{Array2, Ix2, s};

use super::ModelError;
use super::npy::{self, Npy};
use super::staging::{Output, Written, write_whole};
use super::{At, StoreError, extension, read_model, read_text};
use crate::data::Cause;
use crate::experiment::MOST_LINKS;
use crate::kernel::Mask;

/// Writes the links to the first `pixels` visible units, in the format of the file's ending.
pub fn save_mask(path: &Path, mask: &Mask, pixels: usize) -> Result<(), StoreError> {
    let links = mask.to_array().slice(s![.., ..pixels]).mapv(u8::from);
    write_whole(path, |output| match extension(path).as_str() {
        "npy" => write_npy(output, &links),
        "png" => {
            let (width, height) = (links.ncols() as u32, links.nrows() as u32);
            let image = image::GrayImage::from_fn(width, height, |x, y| [255 * links[[y as usize, x as usize]]].into());
            Ok(image.write_to(output, image::ImageFormat::Png)?)
        }
        "csv" => Ok(links
            .rows()
            .into_iter()
            .try_for_each(|row| writeln!(output, "{}", row.map(u8::to_string).to_vec().join(",")))?),
        _ => Err("a mask is saved as .csv, .png or .npy".into()),
    })
}

pub(super) fn write_npy(output: &mut Output<'_>, links: &Array2<u8>) -> Written {
    Ok(npy::write(output, links.shape(), links.iter().copied())?)
}

pub fn read_mask(path: &Path) -> Result<Mask, StoreError> {
    let links = match extension(path).as_str() {
        "npz" | "rbm" => return Ok(read_model(path)?.rbm.mask),
        "npy" => read_npy(std::fs::File::open(path).at(path)?).at(path)?,
        "png" => {
            let image = image::open(path).at(path)?.into_luma8();
            // White is a link; an image of only 0 and 1 holds the numbers themselves.
            let on_from = if image.iter().all(|&level| level <= 1) { 1 } else { 128 };
            let shape = (image.height() as usize, image.width() as usize);
            Array2::from_shape_fn(shape, |(y, x)| image.get_pixel(x as u32, y as u32).0[0] >= on_from)
        }
        _ => parse(&read_text(path, 32 * MOST_LINKS as u64)?).at(path)?,
    };
    if !(1..=MOST_LINKS).contains(&links.len()) {
        return Err(StoreError::new(path, ModelError::MaskSize { links: links.len() }));
    }
    Ok(Mask::from_array(links.view()))
}

fn read_npy(file: std::fs::File) -> Result<Array2<bool>, ModelError> {
    let length = file.metadata().map_err(Cause::from)?.len();
    let numbers = Npy::read(file, length)?.numbers()?;
    if let Some(other) = numbers.iter().find(|&&number| number != 0.0 && number != 1.0) {
        return Err(ModelError::MaskValue { other: *other });
    }
    // An image for each unit is as good as a row for each.
    let rows =
        numbers.shape().first().copied().filter(|&rows| rows > 0 && numbers.ndim() > 1).ok_or(ModelError::MaskShape)?;
    let links = numbers.mapv(|number| number == 1.0);
    Ok(links.to_shape(Ix2(rows, numbers.len() / rows)).map_err(|_| ModelError::MaskShape)?.into_owned())
}

fn link(cell: &str) -> Option<bool> {
    match cell.replace(',', ".").parse::<f64>() {
        Ok(number) => (number == 0.0 || number == 1.0).then_some(number == 1.0),
        Err(_) => cell.to_ascii_lowercase().parse().ok(),
    }
}

/// The cells of a line, without the empty ones at its end. A lone run of digits is a cell for each.
fn cells(line: &str) -> Vec<&str> {
    let line = line.trim_end();
    let mut cells: Vec<&str> = match ['\t', ';', ',', '|'].into_iter().find(|&separator| line.contains(separator)) {
        Some(separator) => line.split(separator).map(|cell| cell.trim().trim_matches('"').trim()).collect(),
        None => line.split_whitespace().collect(),
    };
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    match cells[..] {
        [digits] if digits.bytes().all(|digit| digit == b'0' || digit == b'1') => {
            (0..digits.len()).map(|at| &digits[at..=at]).collect()
        }
        _ => cells,
    }
}

/// Reads rows of 0 and 1, past any title, header, empty rows or column of row names.
fn parse(text: &str) -> Result<Array2<bool>, ModelError> {
    let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..).filter(|(line, _)| !line.starts_with("# "));
    let rows = lines.map(|(line, number)| (cells(line), number)).filter(|(cells, _)| !cells.is_empty());
    // A heading has words or column numbers, where a row with a slip in it still has mostly links.
    let is_heading = |cells: &[&str]| {
        let counts_up = cells.len() > 2
            && cells[1..].windows(2).all(|pair| pair[0].parse::<usize>().is_ok_and(|n| pair[1].parse() == Ok(n + 1)));
        counts_up && link(cells[cells.len() - 1]).is_none()
            || 2 * cells.iter().filter(|cell| link(cell).is_some()).count() < cells.len()
    };
    let rows: Vec<(Vec<&str>, usize)> = rows.skip_while(|(cells, _)| is_heading(cells)).collect();
    let (first, _) = rows.first().ok_or(ModelError::NoMaskRows)?;
    let numbered_from = |start: usize| {
        rows.len() > 2 && rows.iter().zip(start..).all(|((cells, _), number)| cells[0].parse() == Ok(number))
    };
    let named = numbered_from(0) || numbered_from(1) || rows.iter().all(|(cells, _)| link(cells[0]).is_none());
    let (skipped, mut links) = (usize::from(named), Vec::new());
    for (cells, line) in &rows {
        if cells.len() != first.len() {
            return Err(ModelError::RaggedMask { line: *line, values: cells.len(), first: first.len() });
        }
        for (column, cell) in cells.iter().enumerate().skip(skipped) {
            links.push(link(cell).ok_or_else(|| ModelError::MaskCell {
                line: *line,
                column: column + 1,
                cell: format!("{cell:.30}"),
            })?);
        }
    }
    Array2::from_shape_vec((rows.len(), first.len() - skipped), links).map_err(|_| ModelError::MaskShape)
}
