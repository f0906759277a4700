//! Images that are written into the experiment itself, with `#` for a pixel that is on and `.` for one that is off.

use crate::raw::RawRows;
use rbmscope_core::dataset::numbers::Numbers;

#[derive(Debug, thiserror::Error)]
pub enum DrawingError {
    #[error("`data.drawings` has no image; for a file or a folder named drawn, write \"./drawn\"")]
    Empty,
    #[error("image {image} of `data.drawings` has “{letter}”; write # for on and . for off")]
    Letter { image: usize, letter: char },
    #[error(
        "image {image} of `data.drawings` is not {width} wide and {height} high, as the first is; put an empty line between images"
    )]
    Size {
        image: usize,
        width: usize,
        height: usize,
    },
}

pub fn images(text: &str) -> Result<RawRows, DrawingError> {
    let lines: Vec<String> = text
        .lines()
        .map(|line| line.split_whitespace().collect())
        .collect();
    let images: Vec<&[String]> = lines
        .split(String::is_empty)
        .filter(|lines| !lines.is_empty())
        .collect();
    let first = images.first().ok_or(DrawingError::Empty)?;
    let (width, height, mut levels) = (first[0].chars().count(), first.len(), Vec::new());
    for (image, lines) in (1..).zip(images) {
        for letter in lines.iter().flat_map(|line| line.chars()) {
            levels.push(match letter {
                '#' | 'x' | 'X' | '1' => 1,
                '.' | '0' => 0,
                _ => return Err(DrawingError::Letter { image, letter }),
            });
        }
        if lines.len() != height || lines.iter().any(|line| line.len() != width) {
            return Err(DrawingError::Size {
                image,
                width,
                height,
            });
        }
    }
    Ok(RawRows {
        shape: Some([width, height]),
        ..RawRows::new(width * height, Numbers::Bytes(levels))
    })
}

/// The value of `data.drawings` that holds these images.
pub fn drawings_text(images: &[Vec<bool>], width: usize) -> String {
    let line = |pixels: &[bool]| {
        pixels
            .iter()
            .map(|&on| if on { '#' } else { '.' })
            .collect::<String>()
    };
    let image = |pixels: &Vec<bool>| {
        pixels
            .chunks(width)
            .map(line)
            .collect::<Vec<_>>()
            .join("\n")
    };
    images.iter().map(image).collect::<Vec<_>>().join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use rbmscope_core::settings::Settings;

    fn load(text: &str) -> Result<(usize, Vec<Vec<f32>>), String> {
        let settings = Settings {
            source: "drawn".to_owned(),
            drawings: Some(text.to_owned()),
            ..Settings::default()
        };
        let data = crate::load(&settings, &|_| true).map_err(|error| error.to_string())?;
        Ok((
            data.width,
            (0..data.rows_per_epoch)
                .map(|row| data.training_rows().bits.values(row))
                .collect(),
        ))
    }

    #[test]
    fn drawings_read_the_same_however_they_are_spaced_and_faults_name_the_picture() {
        let images = [[1, 0, 0, 1, 1, 0], [0, 0, 1, 0, 1, 1]];
        let written = drawings_text(&images.map(|image| image.map(|on| on == 1).to_vec()), 3);
        let expected = (
            3,
            images
                .map(|image| image.map(|on| on as f32).to_vec())
                .to_vec(),
        );
        for text in [
            written.as_str(),
            "\r\n  x . .\r\n  X X .\r\n \r\n\r\n001\r\n011\r\n",
        ] {
            assert_eq!(load(text).unwrap(), expected);
        }
        for (text, words) in [
            ("#.\n\n#", "image 2"),
            ("#.\n#", "image 1"),
            ("#é", "“é”"),
            (" ", "no image"),
        ] {
            assert!(load(text).unwrap_err().contains(words), "{text}");
        }
    }
}
