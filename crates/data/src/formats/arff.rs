//! Weka's ARFF files. They are rewritten line for line as a table with Orange's header of names, types and roles.

use super::table;
use crate::Cause;
use crate::raw::{RawRows, ReadRequest, check_size};
use crate::text::{lines, shorten};
use rbmscope_platform::memory;

pub fn is_like(start: &str) -> bool {
    let mut filled = lines(start)
        .map(|(line, _)| line.trim())
        .filter(|line| !line.is_empty());
    // The comments at the top may be longer than `start`.
    filled.clone().any(|line| {
        after(line, "@relation")
            .or(after(line, "@attribute"))
            .is_some()
    }) || start.len() > 4000 && filled.all(|line| line.starts_with('%'))
}

/// The rest of a line that begins with this keyword.
fn after<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then(|| rest.trim())
}

struct Attribute {
    name: String,
    /// Orange's letter for its type. A number gets none, so that its type is inferred.
    kind: &'static str,
    /// The value that a sparse row leaves out.
    default: String,
}

impl Attribute {
    fn parse(declaration: &str) -> Option<Self> {
        let (name, rest) = next_value(declaration, |letter| {
            letter.is_whitespace() || letter == '{'
        });
        let (kind, default) = match rest.trim().strip_prefix('{') {
            Some(values) => ("d", next_value(values, |letter| ",;}".contains(letter)).0),
            None => match rest
                .split_whitespace()
                .next()?
                .to_ascii_lowercase()
                .as_str()
            {
                "numeric" | "real" | "integer" => ("", "0".to_owned()),
                "string" => ("s", String::new()),
                "date" => ("t", String::new()),
                _ => return None,
            },
        };
        Some(Self {
            name,
            kind,
            default,
        })
    }
}

/// Splits off a value, which may be in quotes of either kind, and returns it with the text after it.
fn next_value(text: &str, is_end: impl Fn(char) -> bool) -> (String, &str) {
    let text = text.trim_start_matches(' ');
    let Some(quote) = text
        .chars()
        .next()
        .filter(|letter| ['\'', '"'].contains(letter))
    else {
        let (value, rest) = text.split_at(text.find(is_end).unwrap_or(text.len()));
        return (value.trim().to_owned(), rest);
    };
    let (mut value, mut letters) = (String::new(), text[1..].chars());
    while let Some(letter) = letters.next().filter(|&letter| letter != quote) {
        value.extend(if letter == '\\' {
            letters.next()
        } else {
            Some(letter)
        });
    }
    (value, letters.as_str())
}

fn values_of(line: &str, attributes: &[Attribute]) -> Option<Vec<String>> {
    let Some(mut rest) = line.strip_prefix('{') else {
        let separator = [',', ';', '\t', '|']
            .into_iter()
            .find(|&sign| line.contains(sign))
            .unwrap_or(' ');
        let (mut values, mut rest) = (Vec::new(), Some(line));
        while let Some((value, after)) =
            rest.map(|rest| next_value(rest, |letter| letter == separator))
        {
            values.push(value);
            rest = after.split_once(separator).map(|(_, rest)| rest);
        }
        return Some(values);
    };
    let mut values: Vec<String> = attributes
        .iter()
        .map(|attribute| attribute.default.clone())
        .collect();
    while !rest.trim_start().starts_with('}') {
        let (index, after) = rest.trim_start().split_once(' ')?;
        let (value, after) = next_value(after, |letter| letter == ',' || letter == '}');
        *values.get_mut(index.parse::<usize>().ok()?)? = value;
        rest = after.trim_start().trim_start_matches(',');
    }
    Some(values)
}

pub fn read(text: &str, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    let mut filled = lines(text)
        .map(|(line, number)| (line.trim(), number))
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('%'));
    let mut attributes = Vec::new();
    for (line, number) in filled
        .by_ref()
        .take_while(|(line, _)| after(line, "@data").is_none())
    {
        if let Some(declaration) = after(line, "@attribute") {
            let refusal = || {
                Cause::ArffAttribute {
                    line: shorten(line),
                }
                .at_line(number)
            };
            attributes.push(Attribute::parse(declaration).ok_or_else(refusal)?);
        }
    }
    let last = attributes
        .last()
        .ok_or(Cause::ArffLacks("@attribute lines"))?;
    let rows = filled.clone().count();
    if rows == 0 {
        return Err(Cause::ArffLacks("rows under a @data line"));
    }
    check_size(rows, attributes.len())?;
    memory::check(2 * (text.len() + 2 * rows * attributes.len()))?;

    let mut table = table::TableText::default();
    table.write_row(1, attributes.iter().map(|attribute| &attribute.name[..]));
    table.write_row(
        2,
        attributes.iter().map(|attribute| {
            if attribute.kind.is_empty() {
                table::INFERRED
            } else {
                attribute.kind
            }
        }),
    );
    // Weka takes the last attribute for the class.
    let is_class = |place: usize| {
        last.kind == "d"
            && place + 1 == attributes.len()
            && !attributes.iter().any(|of| table::is_label_name(&of.name))
    };
    table.write_row(
        3,
        (0..attributes.len()).map(|place| if is_class(place) { "class" } else { "" }),
    );
    for (line, number) in filled {
        let values = values_of(line, &attributes).ok_or_else(|| {
            Cause::NotAPair {
                word: shorten(line),
            }
            .at_line(number)
        })?;
        table.write_row(number, values.iter().map(String::as_str));
    }
    let mut raw = table.read(request)?;
    raw.findings
        .retain(|finding| finding.key != Some(rbmscope_core::settings::Key::Header));
    Ok(raw)
}
