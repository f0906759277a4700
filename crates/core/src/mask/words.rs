//! The text that the window and the figures use to describe a mask rule.

use crate::settings::Settings;

/// Text in which the second of three parts is highlighted.
pub type Equation = [&'static str; 3];

pub struct Words {
    /// What a link's value is called. It also names the array in a model file.
    pub score: &'static str,
    /// What the value at which a link switches is called.
    pub line: &'static str,
    pub about_scores: &'static str,
    /// A word for the weight of an absent link.
    pub absent_weight: &'static str,
    /// The text for the slow-motion view, which explains how the scores change and when a link is present.
    pub update_meaning: &'static str,
    pub update_equation: Equation,
    pub update_numbers: fn(&ScoreUpdate<'_>) -> String,
    pub switch_equation: Equation,
    pub why_switched: fn(&Switch) -> String,
    /// The mask's settings in a few words, given the name of the pattern.
    pub summary: fn(&Settings, &str) -> String,
}

impl Words {
    /// `score` with a capital, for a heading.
    pub fn title(&self) -> String {
        self.score[..1].to_uppercase() + &self.score[1..]
    }
}

/// How one link's score changed in one batch.
pub struct ScoreUpdate<'a> {
    pub settings: &'a Settings,
    /// The share of the epochs that was done.
    pub progress: f64,
    pub weight: f32,
    pub gradient: f32,
    pub before: f32,
    pub after: f32,
}

/// A link's values in the batch in which it was added or cut.
pub struct Switch {
    pub added: bool,
    pub weight_before: f32,
    pub weight: f32,
    pub score: f32,
    pub line: f32,
}

/// Formats a number for an equation.
pub fn signed(value: f32) -> String {
    format!("{value:.4}").replace('-', "−")
}

/// Like `signed`, but puts a negative number in brackets, for use after an operator.
pub fn term(value: f32) -> String {
    if value < 0.0 {
        format!("({})", signed(value))
    } else {
        signed(value)
    }
}
