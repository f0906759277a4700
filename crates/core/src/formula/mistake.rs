//! What is wrong with a formula, and where.

use std::ops::Range;

use super::{FUNCTIONS, FormulaKind, MOST_CHARACTERS, MOST_NESTING, Name};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("at character {character}, {problem}")]
pub struct Mistake {
    /// The bytes of the text that are at fault. The range is empty if something is missing at the end.
    pub place: Range<usize>,
    /// The start of `place`, in characters from 1.
    pub character: usize,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error("the formula passes the limit of {MOST_CHARACTERS} characters")]
    TooLong,
    #[error("the formula is nested more than {MOST_NESTING} deep")]
    TooDeep,
    #[error("a number or a name is missing")]
    NoValue,
    #[error("an operator such as `*` or `and` is missing before `{0:.30}`")]
    NoOperator(String),
    #[error("the sign `{0}` has no meaning here")]
    StraySign(char),
    #[error("bars do not give a size; write it as `abs(x)`")]
    Bars,
    #[error("this comma is not in a function's brackets; a half is written 0.5")]
    StrayComma,
    #[error("this bracket is never closed")]
    Unclosed,
    #[error("this bracket closes nothing")]
    Unopened,
    #[error("this number is too large")]
    HugeNumber,
    #[error("`{word:.30}` is not a known name; the nearest is `{nearest}`")]
    UnknownName { word: String, nearest: &'static str },
    #[error("`{word:.30}` is not a known function; the nearest is `{nearest}`")]
    UnknownFunction { word: String, nearest: &'static str },
    #[error("`{}` comes from training, so a rule's score can use it but a pattern cannot", .0.word())]
    OnlyInScore(Name),
    #[error("this function is written `{0}`")]
    Usage(&'static str),
}

/// Words that people use for the names, which no likeness of spelling would find.
const SYNONYMS: [(&str, Name); 12] = [
    ("weight", Name::Weight),
    ("gradient", Name::Gradient),
    ("g", Name::Gradient),
    ("std", Name::Deviation),
    ("sigma", Name::Deviation),
    ("variance", Name::Deviation),
    ("degree", Name::UnitDegree),
    ("epoch", Name::Progress),
    ("time", Name::Progress),
    ("radius", Name::Distance),
    ("x", Name::Column),
    ("y", Name::Row),
];

impl Problem {
    pub(super) fn unknown_name(word: &str, kind: FormulaKind) -> Self {
        let own = Name::ALL.iter().map(|&name| (name.word(), name));
        let allowed = own
            .chain(SYNONYMS)
            .filter(|(_, name)| name.is_allowed_in(kind));
        let nearest = nearest(
            word,
            allowed.map(|(spelling, name)| (spelling, name.word())),
        );
        Self::UnknownName {
            word: word.to_owned(),
            nearest,
        }
    }

    pub(super) fn unknown_function(word: &str) -> Self {
        let own = FUNCTIONS
            .iter()
            .map(|function| (function.word, function.word));
        let nearest = nearest(
            word,
            own.chain([("ln", "log"), ("where", "if"), ("pow", "^"), ("mod", "%")]),
        );
        Self::UnknownFunction {
            word: word.to_owned(),
            nearest,
        }
    }
}

/// Each candidate is a spelling to compare with, and the word to suggest for it.
fn nearest(
    word: &str,
    candidates: impl Iterator<Item = (&'static str, &'static str)>,
) -> &'static str {
    let likeness = |spelling: &str| {
        strsim::jaro_winkler(spelling, word)
            + strsim::normalized_damerau_levenshtein(spelling, word)
    };
    let best = candidates.max_by(|a, b| likeness(a.0).total_cmp(&likeness(b.0)));
    best.map_or("", |(_, suggestion)| suggestion)
}
