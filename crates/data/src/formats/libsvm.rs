//! LIBSVM's sparse format. Each row has a label, then `index:value` for each value that is not zero.

use rbmscope_core::dataset::Finding;
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_core::dataset::sparse::Sparse;
use rbmscope_core::dataset::values::Values;
use rbmscope_core::settings::Key;
use rbmscope_platform::memory;

use crate::labels::Labels;
use crate::raw::{RawRows, ReadRequest, check_size};
use crate::shape::is_square_image;
use crate::text::{lines, shorten};
use crate::{Cause, MOST_PIXELS};

/// Yields the words and the line number of each line that is neither empty nor a comment.
fn rows(text: &str) -> impl Iterator<Item = (std::str::SplitAsciiWhitespace<'_>, usize)> {
    let contents = lines(text)
        .map(|(line, number)| (line.split('#').next().unwrap_or_default().trim(), number));
    contents
        .filter(|(line, _)| !line.is_empty())
        .map(|(line, number)| (line.split_ascii_whitespace(), number))
}

fn pair(word: &str) -> Option<(usize, f32)> {
    let (index, value) = word.split_once(':')?;
    Some((
        index.parse().ok()?,
        value.parse().ok().filter(|value: &f32| value.is_finite())?,
    ))
}

/// True if the text looks like LIBSVM: `index:value` pairs outnumber the other words and cells, not counting labels.
/// Counting keeps a time of day in a table's title from being mistaken for this format.
pub fn is_like(start: &str) -> bool {
    let (mut pairs, mut others) = (0, 0);
    for (place, word) in rows(start).flat_map(|(words, _)| words.enumerate()) {
        pairs += usize::from(pair(word).is_some());
        others += word.matches([',', ';']).count() + usize::from(place > 0 && !word.contains(':'));
    }
    pairs > others
}

pub fn read(text: &str, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    let (mut labels, mut pairs, mut ends) =
        (Labels::default(), Vec::<(u32, f32)>::new(), Vec::new());
    let mut first_words = rows(text).filter_map(|(mut words, _)| words.next());
    let several = first_words.find(|word| word.contains(',') && !word.contains(':'));
    let several = several.map(|word| Cause::MultipleLabels {
        word: shorten(word),
    });
    let mut findings = match several {
        Some(cause) if request.settings.labels && !request.has_labels => return Err(cause),
        Some(_) => vec![Finding::new(
            Key::Labels,
            "Rows have several labels, and a model takes one, so they are left out; train with `data.labels` false.",
        )],
        None => Vec::new(),
    };
    let keeps_labels = findings.is_empty();
    for (words, line) in rows(text) {
        let at_line = |cause: Cause| cause.at_line(line);
        let (mut words, start) = (words.peekable(), pairs.len());
        let label = words
            .next_if(|word| !word.contains(':'))
            .filter(|_| keeps_labels);
        if labels.of_row.len() != if label.is_some() { ends.len() } else { 0 } {
            return Err(at_line(Cause::SomeRowsUnlabelled));
        }
        if let Some(word) =
            label.filter(|label| label.split(',').any(|part| part.parse::<f64>().is_err()))
            && words.peek().is_none()
        {
            return Err(at_line(Cause::NeitherLabelNorPair {
                word: shorten(word),
            }));
        }
        label
            .map(|label| labels.push(label))
            .transpose()
            .map_err(at_line)?;
        for word in words.filter(|word| !word.starts_with("qid:")) {
            let (index, value) = pair(word).ok_or_else(|| {
                at_line(Cause::NotAPair {
                    word: shorten(word),
                })
            })?;
            if index > MOST_PIXELS {
                return Err(at_line(Cause::IndexTooLarge { index }));
            }
            memory::push(&mut pairs, (index as u32, value))?;
        }
        pairs[start..].sort_unstable_by_key(|(index, _)| *index);
        if let Some(twice) = pairs[start..].windows(2).find(|two| two[0].0 == two[1].0) {
            return Err(at_line(Cause::IndexTwice { index: twice[0].0 }));
        }
        memory::push(&mut ends, pairs.len())?;
        if ends.len() % 1024 == 0 {
            request.progress.report(pairs.len(), text.len() / 6)?;
        }
    }

    let has_zero = pairs.iter().any(|(index, _)| *index == 0);
    let says_zero = lines(text)
        .take(8)
        .any(|(line, _)| line.starts_with('#') && line.contains("zero-based"));
    let settled = request
        .settings
        .first_index
        .or(request.training.and_then(|training| training.first_index));
    let first = settled.unwrap_or(usize::from(!has_zero && !says_zero));
    let is_guess = settled.is_none() && first == 1;
    if has_zero && first == 1 {
        return Err(Cause::IndexZero);
    }
    let pixels = pairs
        .iter()
        .map(|(index, _)| *index as usize + 1 - first)
        .max()
        .unwrap_or(0);
    check_size(ends.len(), pixels)?;
    let mut is_used = vec![false; pixels];
    for (index, _) in &pairs {
        is_used[*index as usize - first] = true;
    }
    // Images have pixels that are always blank. So if the rows are one pixel short of a square, the missing pixel could
    // be either the first or the last.
    if is_guess && is_square_image(pixels + 1) && is_used.contains(&false) {
        return Err(Cause::WhichFirstIndex {
            last: pixels,
            side: (pixels + 1).isqrt(),
        });
    }
    let text = if is_guess && !is_used[0] && !is_square_image(pixels) {
        "Indices are taken to count from 1, though neither 0 nor 1 is among them. Those of scikit-learn count from 0.".to_owned()
    } else {
        format!("Indices count from {first}.")
    };
    findings.push(Finding::new(Key::FirstIndex, text));
    let columns = memory::map(&pairs, |(index, _)| index - first as u32)?;
    let entries = Numbers::Floats(memory::map(&pairs, |(_, value)| value)?);
    let values = Values::Sparse(Sparse::new(pixels, ends, columns, entries));
    Ok(RawRows {
        labels: (!labels.of_row.is_empty()).then_some(labels),
        first_index: Some(first),
        findings,
        ..RawRows::of(pixels, values)
    })
}
