//! The `.data` files of the thesis's program: `Key: value` lines, then a `Label: n` line and a row for each example.

use super::labels::Labels;
use super::numbers::Numbers;
use super::raw::{Raw, Request, check_size};
use super::text::{lines, quote};

const ROWS: &str = "number of examples";
const PIXELS: &str = "example size";

fn entry(line: &str) -> Option<(String, &str)> {
    line.split_once(':').map(|(key, value)| (key.trim().to_lowercase(), value.trim()))
}

pub(super) fn is_like(start: &str) -> bool {
    lines(start).filter_map(|(line, _)| entry(line)).any(|(key, _)| key == PIXELS)
}

pub(super) fn read(text: &str, request: Request<'_>) -> Result<Raw, String> {
    let promised = |wanted: &str| {
        let given = lines(text).take(64).find_map(|(line, _)| entry(line).filter(|(key, _)| key == wanted));
        let number = given.and_then(|(_, value)| value.parse::<usize>().ok());
        number.ok_or_else(|| format!("its header does not give the {wanted} as a whole number"))
    };
    let (rows, pixels) = (promised(ROWS)?, promised(PIXELS)?);
    check_size(rows, pixels)?;
    let cut_off = || format!("the file is cut off: its header promises {rows} rows of {pixels} values");
    if rows * pixels > text.len() {
        return Err(cut_off());
    }
    let (mut values, mut labels, mut done) = (Numbers::with_capacity(rows * pixels), Labels::default(), 0);
    for (line, number) in lines(text).filter(|(line, _)| !line.trim().is_empty()) {
        let at_line = |cause: String| format!("line {number}: {cause}");
        match entry(line) {
            Some((key, "")) if key == "label" => return Err(at_line("the label is missing".to_owned())),
            Some((key, label)) if key == "label" => labels.push(label).map_err(at_line)?,
            Some(_) if done == 0 => {}
            _ => {
                for word in line.split_ascii_whitespace() {
                    let value = word.parse().ok().filter(|value: &f32| value.is_finite());
                    values.push(value.ok_or_else(|| at_line(format!("{} is not a number", quote(word))))?);
                }
                let length = values.len() - done * pixels;
                done += 1;
                if length != pixels {
                    return Err(at_line(format!("it has {length} values, but the header promises {pixels}")));
                }
                if ![0, done].contains(&labels.of_row.len()) {
                    return Err(at_line("every row needs one `Label:` line above it, or none does".to_owned()));
                }
                request.report(done, rows)?;
            }
        }
    }
    match done {
        _ if done < rows => Err(format!("{}, and it holds {done}", cut_off())),
        _ if done > rows => Err(format!("it holds {done} rows, but its header promises {rows}")),
        _ if labels.of_row.is_empty() => Ok(Raw::new(pixels, values)),
        _ => Raw::new(pixels, values).with_labels(labels),
    }
}
