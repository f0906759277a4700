//! The names of a model's units in a graph.

use rbmscope_core::rbm::VisibleLayer;

pub(super) const HIDDEN_WORDS: [&str; 4] = ["hidden", "h", "unit", "hidden_unit"];
pub(super) const VISIBLE_WORDS: [&str; 4] = ["pixel", "v", "visible", "column"];
pub(super) const SITE: &str = "site";
pub(super) const LABEL_PREFIX: &str = "label:";

pub(super) fn of_hidden(unit: usize) -> String {
    format!("{}_{unit}", HIDDEN_WORDS[0])
}

/// A name for each pixel or column, and then for each class. A column keeps its own name, unless that name could be
/// taken for another node's.
pub(super) fn of_visible(layer: &VisibleLayer, classes: &[String]) -> Vec<String> {
    let mut counts = std::collections::HashMap::new();
    for column in layer.columns.iter().flat_map(|columns| columns.iter()) {
        *counts.entry(key(&column.name)).or_insert(0) += 1;
    }
    let is_clear = |name: &str| is_own_name(name) && counts[&key(name)] == 1;
    let name = |pixel: usize| match &layer.columns {
        Some(columns) if columns.is_alignment => format!("{SITE}_{}", pixel + 1),
        Some(columns) if is_clear(&columns[pixel].name) => columns[pixel].name.clone(),
        _ => format!("{}_{pixel}", VISIBLE_WORDS[0]),
    };
    let labels = classes.iter().map(|class| format!("{LABEL_PREFIX}{class}"));
    (0..layer.pixels()).map(name).chain(labels).collect()
}

/// False for a column's name that is a number, or that looks like the names which other nodes are given.
pub(super) fn is_own_name(name: &str) -> bool {
    let name = key(name);
    let is_given = |word: &str| {
        name.strip_prefix(word)
            .and_then(|rest| rest.strip_prefix('_'))
            .is_some_and(|rest| rest.parse::<usize>().is_ok())
    };
    !(name.is_empty()
        || name.parse::<f64>().is_ok()
        || name.starts_with(LABEL_PREFIX)
        || is_given(HIDDEN_WORDS[0])
        || is_given(VISIBLE_WORDS[0]))
}

/// The form in which names are compared. It lacks the apostrophe that keeps a spreadsheet from running a name.
pub(super) fn key(name: &str) -> String {
    name.replace(char::is_control, " ")
        .trim_start_matches('\'')
        .trim()
        .to_lowercase()
}

/// The number in a name such as `pixel_12`, `v12` or `Hidden 3`, if the name begins with one of `words`.
pub(super) fn number_after(words: &[&str], key: &str) -> Option<usize> {
    words.iter().find_map(|word| {
        key.strip_prefix(word)?
            .trim_start_matches(['_', ' '])
            .parse()
            .ok()
    })
}
