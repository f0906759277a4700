//! The formulas that users type for a pattern or for a rule's score. A formula gives each link a number.
//!
//! A formula has no loops and no side effects. It is computed in single precision with `libm`, so every platform gives
//! the same bits.

mod evaluate;
mod mistake;
mod names;
mod operation;
mod parse;
#[cfg(test)]
mod tests;

pub use evaluate::Values;
pub use mistake::{Mistake, Problem};
pub use names::Name;
pub use operation::{FUNCTIONS, Function, is_true};

use operation::Operation;

pub const MOST_CHARACTERS: usize = 1000;
/// The limit on brackets, functions, signs and powers that stand within one another.
pub const MOST_NESTING: usize = 32;

/// What a formula is for, which decides the names that it may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum FormulaKind {
    /// A link is present where the formula is true.
    Pattern,
    /// The links with the highest values are kept.
    #[default]
    Score,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// Each step uses only earlier steps, and the last one is the formula's value.
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Number(f32),
    Name(Name),
    /// An operation, and the indices of the steps that are its operands. It may use fewer than three.
    Apply(Operation, [usize; 3]),
}

impl Formula {
    pub fn parse(text: &str, kind: FormulaKind) -> Result<Self, Mistake> {
        parse::steps(text, kind).map(|steps| Self { steps })
    }

    pub fn uses(&self, name: Name) -> bool {
        self.steps.contains(&Step::Name(name))
    }

    /// The names that the formula uses, each once.
    pub fn names(&self) -> impl Iterator<Item = Name> + '_ {
        self.steps.iter().filter_map(|step| match step {
            Step::Name(name) => Some(*name),
            _ => None,
        })
    }
}
