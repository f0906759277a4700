//! The `.data` files of the thesis's program: `Key: value` lines, then a `Label: n` line and a row for each example.

use crate::Cause;
use crate::growing::Growing;
use crate::labels::Labels;
use crate::raw::{RawRows, ReadRequest, check_size};
use crate::text::{lines, shorten};
use rbmscope_core::dataset::numbers::Numbers;

const ROWS: &str = "number of examples";
const PIXELS: &str = "example size";

fn entry(line: &str) -> Option<(String, &str)> {
    line.split_once(':')
        .map(|(key, value)| (shorten(key.trim()).to_lowercase(), value.trim()))
}

pub fn is_like(start: &str) -> bool {
    lines(start)
        .filter_map(|(line, _)| entry(line))
        .any(|(key, _)| key == PIXELS)
}

pub fn read(text: &str, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    let promised = |wanted: &'static str| {
        let given = lines(text)
            .take(64)
            .find_map(|(line, _)| entry(line).filter(|(key, _)| key == wanted));
        let number = given.and_then(|(_, value)| value.parse::<usize>().ok());
        number.ok_or(Cause::HeaderLacks { wanted })
    };
    let (rows, pixels) = (promised(ROWS)?, promised(PIXELS)?);
    check_size(rows, pixels)?;

    if rows * pixels > text.len() {
        return Err(Cause::TextCutOff { rows, pixels });
    }
    let (mut values, mut labels, mut done) =
        (Numbers::with_capacity(rows * pixels)?, Labels::default(), 0);
    for (line, number) in lines(text).filter(|(line, _)| !line.trim().is_empty()) {
        let at_line = |cause: Cause| cause.at_line(number);
        match entry(line) {
            Some((key, "")) if key == "label" => return Err(at_line(Cause::LabelLineEmpty)),
            Some((key, label)) if key == "label" => labels.push(label).map_err(at_line)?,
            Some(_) if done == 0 => {}
            _ => {
                for word in line.split_ascii_whitespace() {
                    let value = word.parse().ok().filter(|value: &f32| value.is_finite());
                    values.push(value.ok_or_else(|| {
                        at_line(Cause::NotANumber {
                            word: shorten(word),
                        })
                    })?)?;
                }
                let length = values.len() - done * pixels;
                done += 1;
                if length != pixels {
                    return Err(at_line(Cause::RowLength { length, pixels }));
                }
                if ![0, done].contains(&labels.of_row.len()) {
                    return Err(at_line(Cause::LabelLineCount));
                }
                request.progress.report(done, rows)?;
            }
        }
    }
    match done {
        _ if done < rows => Err(Cause::TooFewRows { rows, pixels, done }),
        _ if done > rows => Err(Cause::TooManyRows { rows, done }),
        _ if labels.of_row.is_empty() => Ok(RawRows::new(pixels, values)),
        _ => RawRows::new(pixels, values).with_labels(labels),
    }
}
