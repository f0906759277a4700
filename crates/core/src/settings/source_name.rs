//! What the value of `data.source` names.

use std::ops::RangeInclusive;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceName<'a> {
    /// Bars and stripes with this side.
    Bars(usize),
    Digits,
    Mnist,
    FashionMnist,
    Planted,
    Ising,
    /// The table of Palmer penguins.
    Penguins,
    /// The pictures of `data.drawings`.
    Drawn,
    /// No data, to look at a saved model by itself.
    None,
    Path(&'a Path),
}

impl<'a> SourceName<'a> {
    pub const BARS_SIDES: RangeInclusive<usize> = 2..=12;

    /// Whether it is downloaded on first use.
    pub fn is_remote(self) -> bool {
        matches!(self, Self::Mnist | Self::FashionMnist)
    }

    /// Parses a source. The built-in names are case-insensitive, and anything else is a path.
    pub fn of(source: &'a str) -> Self {
        let word = source.to_ascii_lowercase();
        if let Some(side) = word.strip_prefix("bas").and_then(|side| side.parse().ok()) {
            return Self::Bars(side);
        }
        let named = [
            Self::Digits,
            Self::Mnist,
            Self::FashionMnist,
            Self::Planted,
            Self::Ising,
            Self::Penguins,
            Self::Drawn,
            Self::None,
        ];
        named
            .into_iter()
            .find(|name| name.to_string() == word)
            .unwrap_or(Self::Path(Path::new(source)))
    }

    /// Its name in the window.
    pub fn title(self) -> String {
        match self {
            Self::Bars(side) => format!("Bars and stripes {side}×{side}"),
            Self::Digits => "Built-in digits".to_owned(),
            Self::Mnist => "MNIST".to_owned(),
            Self::FashionMnist => "Fashion-MNIST".to_owned(),
            Self::Planted => "Planted patches".to_owned(),
            Self::Ising => "Ising lattice".to_owned(),
            Self::Penguins => "Palmer penguins".to_owned(),
            Self::Drawn => "Your drawings".to_owned(),
            Self::None | Self::Path(_) => self.to_string(),
        }
    }

    /// Whether it is known to have no labels.
    pub fn lacks_labels(self) -> bool {
        matches!(
            self,
            Self::Bars(_) | Self::Planted | Self::Ising | Self::Drawn
        )
    }

    /// Whether there is such a source. A path is only checked when it is read.
    pub fn is_allowed(self) -> bool {
        !matches!(self, Self::Bars(side) if !Self::BARS_SIDES.contains(&side))
    }
}

impl std::fmt::Display for SourceName<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bars(side) => write!(out, "bas{side}"),
            Self::Digits => out.write_str("digits"),
            Self::Mnist => out.write_str("mnist"),
            Self::FashionMnist => out.write_str("fashion-mnist"),
            Self::Planted => out.write_str("planted"),
            Self::Ising => out.write_str("ising"),
            Self::Penguins => out.write_str("penguins"),
            Self::Drawn => out.write_str("drawn"),
            Self::None => out.write_str("none"),
            Self::Path(path) => path.display().fmt(out),
        }
    }
}

/// Whether a data source is one of the program's own names, and not a path.
pub fn is_named_source(source: &str) -> bool {
    !matches!(SourceName::of(source), SourceName::Path(_))
}
