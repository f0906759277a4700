//! The terms of the program, each with a plain definition.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub struct Term {
    pub name: String,
    #[serde(default)]
    also: Vec<String>,
    #[serde(default)]
    jargon: bool,
    pub means: String,
}

pub static GLOSSARY: LazyLock<Vec<Term>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        term: Vec<Term>,
    }
    toml::from_str::<File>(include_str!("../../assets/glossary.toml"))
        .expect("a test reads the glossary")
        .term
});

impl Term {
    fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.also)
    }

    /// Finds a term by its singular or plural name, ignoring case.
    pub fn find(words: &str) -> Option<&'static Self> {
        let singular = words.strip_suffix('s').unwrap_or(words);
        let is_it = |name: &String| {
            [words, singular]
                .iter()
                .any(|words| name.eq_ignore_ascii_case(words))
        };
        GLOSSARY.iter().find(|term| term.names().any(is_it))
    }

    pub fn mentions(&self, words: &str) -> bool {
        let words = words.trim().to_lowercase();
        self.names()
            .chain([&self.means])
            .any(|text| text.to_lowercase().contains(&words))
    }
}

/// A piece of a paragraph that has one style, and may be a glossary term.
#[derive(Debug)]
pub struct Span<'a> {
    pub text: &'a str,
    pub is_starred: bool,
    pub term: Option<&'static Term>,
}

/// Splits a paragraph into spans. It marks terms between stars, and the first use of each jargon term that is
/// not in `seen`.
pub fn spans<'a>(paragraph: &'a str, seen: &mut Vec<&'static str>) -> Vec<Span<'a>> {
    let mut spans = Vec::new();
    for (mut rest, is_starred) in paragraph.split('*').zip([false, true].into_iter().cycle()) {
        let mut add = |text: &'a str, term: Option<&'static Term>, seen: &mut Vec<&'static str>| {
            seen.extend(term.map(|term| term.name.as_str()));
            spans.push(Span {
                text,
                is_starred,
                term,
            });
        };
        while let Some((place, term)) = first_jargon(rest, seen).filter(|_| !is_starred) {
            add(&rest[..place.start], None, seen);
            add(&rest[place.clone()], Some(term), seen);
            rest = &rest[place.end..];
        }
        add(rest, Term::find(rest).filter(|_| is_starred), seen);
    }
    spans
}

fn first_jargon(text: &str, seen: &[&str]) -> Option<(Range<usize>, &'static Term)> {
    let lower = text.to_ascii_lowercase();
    let place_of = |name: &String| {
        lower
            .match_indices(&name.to_ascii_lowercase())
            .find_map(|(start, name)| {
                let end =
                    start + name.len() + usize::from(lower[start + name.len()..].starts_with('s'));
                let is_whole = !lower[..start].ends_with(char::is_alphanumeric)
                    && !lower[end..].starts_with(char::is_alphanumeric);
                is_whole.then_some(start..end)
            })
    };
    let unseen = GLOSSARY
        .iter()
        .filter(|term| term.jargon && !seen.contains(&term.name.as_str()));
    let found = unseen.flat_map(|term| {
        term.names()
            .filter_map(place_of)
            .map(move |place| (place, term))
    });
    found.min_by_key(|(place, _)| place.start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_and_the_first_use_of_jargon_lead_to_definitions() {
        let spans = spans(
            "*Weights* harm no arms, *truly*: two Epochs, é, and an epoch of an arm.",
            &mut Vec::new(),
        );
        let terms: Vec<_> = spans
            .iter()
            .filter_map(|span| Some((span.text, span.term?.name.as_str())))
            .collect();
        assert_eq!(
            terms,
            [("Weights", "Weight"), ("arms", "Arm"), ("Epochs", "Epoch")]
        );
        assert!(
            spans
                .iter()
                .any(|span| span.text == "truly" && span.is_starred)
        );
        let whole: String = spans.iter().map(|span| span.text).collect();
        assert_eq!(
            whole,
            "Weights harm no arms, truly: two Epochs, é, and an epoch of an arm."
        );
    }

    #[test]
    fn every_term_that_a_built_in_lesson_marks_is_defined() {
        for (name, text) in crate::lesson::BUILT_IN {
            let marked = text
                .split("{{")
                .map(|part| part.rsplit("}}").next().unwrap())
                .collect::<String>();
            let marked = marked
                .lines()
                .filter(|line| !line.starts_with("when"))
                .collect::<String>();
            // A sentence between stars is emphasis, not a term.
            for words in marked
                .split('*')
                .skip(1)
                .step_by(2)
                .filter(|words| !words.ends_with('.') && words.split(' ').count() < 4)
            {
                assert!(Term::find(words).is_some(), "{name}: {words}");
            }
        }
    }
}
