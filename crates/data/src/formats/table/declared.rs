//! The header of Orange's `.tab` files: a row of names, a row of types and a row of roles.

use super::cells::Row;

/// In the row of types, this leaves a column's type to be inferred.
pub const INFERRED: &str = "auto";

/// What a header says of a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Declared {
    Nothing,
    Discrete,
    Text,
    Time,
    Class,
    Unused,
}

fn of_type(cell: &str) -> Option<Declared> {
    match cell.to_ascii_lowercase().as_str() {
        "d" | "discrete" => Some(Declared::Discrete),
        "c" | "continuous" | INFERRED => Some(Declared::Nothing),
        "s" | "string" | "text" => Some(Declared::Text),
        "t" | "time" => Some(Declared::Time),
        _ => None,
    }
}

fn of_role(cell: &str) -> Option<Declared> {
    let cell = cell.to_ascii_lowercase();
    match cell.split_whitespace().find(|word| !word.contains('=')) {
        None => Some(Declared::Nothing),
        Some("c" | "class") => Some(Declared::Class),
        Some("m" | "meta" | "i" | "ignore" | "w" | "weight") => Some(Declared::Unused),
        Some(_) => None,
    }
}

/// Finds such a header among the first rows. Returns the index of its row of names, its number of rows, and what it
/// says of each column.
pub(super) fn find(sample: &[Row]) -> Option<(usize, usize, Vec<Declared>)> {
    let at = |names: usize| {
        let (width, types) = (sample[names].len(), sample.get(names + 1)?);
        // A discrete column may list its values in place of its type.
        let kind = |cell: &str| of_type(cell).or(cell.contains(' ').then_some(Declared::Discrete));
        let kinds: Vec<Declared> = types.cells().map(kind).collect::<Option<_>>()?;
        let roles = sample.get(names + 2).and_then(|row| {
            (0..width)
                .map(|column| of_role(row.get(column)))
                .collect::<Option<Vec<_>>>()
        });
        let has_role = roles
            .iter()
            .flatten()
            .any(|&role| role != Declared::Nothing);

        let rows = 2 + usize::from(roles.is_some());
        // In a table of letters, a row of data may look like a row of types.
        let has_only_types = || {
            types.cells().all(|cell| of_type(cell).is_some())
                && is_unlike_data(types, &sample[names + rows..])
        };
        let has_empty_role = sample
            .get(names + 2)
            .is_some_and(|row| (0..width).any(|column| row.get(column).is_empty()));
        let is_header =
            kinds.len() == width && width > 1 && (has_role && has_empty_role || has_only_types());
        let role = |column: usize| {
            roles
                .as_ref()
                .map(|roles| roles[column])
                .filter(|&role| role != Declared::Nothing)
        };
        is_header.then(|| {
            (
                names,
                rows,
                (0..width)
                    .map(|column| role(column).unwrap_or(kinds[column]))
                    .collect(),
            )
        })
    };
    (0..sample.len().min(4)).find_map(at)
}

/// True if most cells of `row` are found nowhere in their column below.
fn is_unlike_data(row: &Row, below: &[Row]) -> bool {
    let is_new = |column: &usize| {
        below
            .iter()
            .all(|other| other.get(*column) != row.get(*column))
    };
    2 * (0..row.len()).filter(is_new).count() > row.len()
}
