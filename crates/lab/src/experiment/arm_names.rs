//! The ids and names of arms. An id names a folder and a value in `metrics.csv`.

use std::collections::{HashMap, HashSet};

use super::Arm;

const LONGEST_ID: usize = 64;

pub(super) fn is_id(id: &str) -> bool {
    let word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    id.len() <= LONGEST_ID && id.split('-').all(word)
}

pub(super) fn unused_id(name: &str, taken: impl Fn(&str) -> bool) -> String {
    let name = name.to_ascii_lowercase();
    let words: Vec<&str> = name
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut stem = if words.is_empty() {
        "arm".to_owned()
    } else {
        words.join("-")
    };
    stem.truncate(LONGEST_ID - 8);
    let stem = stem.trim_end_matches('-');
    let stem = in_place_of(stem).unwrap_or_else(|| stem.to_owned());
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    std::iter::once(stem.clone())
        .chain(numbered)
        .find(|id| !taken(id))
        .unwrap_or_default()
}

/// The replacement for an id that Windows forbids as a folder name, or that pandas reads as a missing value. The
/// original id still finds the arm, and may still be given explicitly.
pub(super) fn in_place_of(id: &str) -> Option<String> {
    let is_port = matches!(
        id.as_bytes(),
        [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    );
    (is_port || ["con", "prn", "aux", "nul", "nan", "null"].contains(&id))
        .then(|| format!("{id}-arm"))
}

/// Appends a number to repeated arm names, since legends and tables show only names.
pub(super) fn tell_apart(arms: &mut [Arm]) {
    let taken: HashSet<String> = arms.iter().map(|arm| arm.name.clone()).collect();
    let mut counts = HashMap::<String, usize>::new();
    for arm in arms {
        let count = counts.entry(arm.name.clone()).or_default();
        *count += 1;
        let numbered = |count: usize| format!("{} ({count})", arm.name);
        if *count > 1 {
            while taken.contains(&numbered(*count)) {
                *count += 1;
            }
            arm.name = numbered(*count);
        }
    }
}
