//! Pictures that are written into the experiment itself, with `#` for a pixel that is on and `.` for one that is off.

use super::numbers::Numbers;
use super::raw::Raw;

#[derive(Debug, thiserror::Error)]
pub enum DrawingError {
    #[error(
        "`data.drawings` has no picture; for a file or a folder named drawn, write \"./drawn\""
    )]
    Empty,
    #[error("picture {picture} of `data.drawings` has “{letter}”; write # for on and . for off")]
    Letter { picture: usize, letter: char },
    #[error(
        "picture {picture} of `data.drawings` is not {width} wide and {height} high, as the first is; put an empty line between pictures"
    )]
    Size {
        picture: usize,
        width: usize,
        height: usize,
    },
}

pub(super) fn images(text: &str) -> Result<Raw, DrawingError> {
    let lines: Vec<String> = text
        .lines()
        .map(|line| line.split_whitespace().collect())
        .collect();
    let pictures: Vec<&[String]> = lines
        .split(String::is_empty)
        .filter(|lines| !lines.is_empty())
        .collect();
    let first = pictures.first().ok_or(DrawingError::Empty)?;
    let (width, height, mut levels) = (first[0].chars().count(), first.len(), Vec::new());
    for (picture, lines) in (1..).zip(pictures) {
        for letter in lines.iter().flat_map(|line| line.chars()) {
            levels.push(match letter {
                '#' | 'x' | 'X' | '1' => 1,
                '.' | '0' => 0,
                _ => return Err(DrawingError::Letter { picture, letter }),
            });
        }
        if lines.len() != height || lines.iter().any(|line| line.len() != width) {
            return Err(DrawingError::Size {
                picture,
                width,
                height,
            });
        }
    }
    Ok(Raw {
        shape: Some([width, height]),
        ..Raw::new(width * height, Numbers::Bytes(levels))
    })
}

/// The value of `data.drawings` that holds these pictures.
pub fn drawings_text(pictures: &[Vec<bool>], width: usize) -> String {
    let line = |pixels: &[bool]| {
        pixels
            .iter()
            .map(|&on| if on { '#' } else { '.' })
            .collect::<String>()
    };
    let picture = |pixels: &Vec<bool>| {
        pixels
            .chunks(width)
            .map(line)
            .collect::<Vec<_>>()
            .join("\n")
    };
    pictures
        .iter()
        .map(picture)
        .collect::<Vec<_>>()
        .join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Dataset;
    use crate::experiment::Settings;

    fn load(text: &str) -> Result<(usize, Vec<Vec<f32>>), String> {
        let settings = Settings {
            source: "drawn".to_owned(),
            drawings: Some(text.to_owned()),
            ..Settings::default()
        };
        let data = Dataset::load(&settings, &|_| true).map_err(|error| error.to_string())?;
        Ok((
            data.width,
            (0..data.train.len())
                .map(|row| data.train.bits.values(row))
                .collect(),
        ))
    }

    #[test]
    fn drawings_read_the_same_however_they_are_spaced_and_faults_name_the_picture() {
        let pictures = [[1, 0, 0, 1, 1, 0], [0, 0, 1, 0, 1, 1]];
        let written = drawings_text(
            &pictures.map(|picture| picture.map(|on| on == 1).to_vec()),
            3,
        );
        let expected = (
            3,
            pictures
                .map(|picture| picture.map(|on| on as f32).to_vec())
                .to_vec(),
        );
        for text in [
            written.as_str(),
            "\r\n  x . .\r\n  X X .\r\n \r\n\r\n001\r\n011\r\n",
        ] {
            assert_eq!(load(text).unwrap(), expected);
        }
        for (text, words) in [
            ("#.\n\n#", "picture 2"),
            ("#.\n#", "picture 1"),
            ("#é", "“é”"),
            (" ", "no picture"),
        ] {
            assert!(load(text).unwrap_err().contains(words), "{text}");
        }
    }
}
