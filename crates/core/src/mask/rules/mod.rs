//! Every mask rule, one to a file.

mod budget;
mod fixed;
pub(super) mod ncg;
mod prune;
mod rigl;
mod set;

use serde::{Deserialize, Serialize};

use super::rule::Rule;
use super::wiring::Wiring;
use super::words::Words;
use crate::kernel::{Grid, StateSource};
use crate::settings::RuleName;

macro_rules! rules {
    ($($file:ident::$name:ident,)*) => {
        /// A run's rule with its state. It dereferences to the [`Rule`].
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum MaskRule {
            $($name($file::$name),)*
        }

        impl MaskRule {
            pub fn start(wiring: &mut Wiring<'_>, inherited: Option<&Grid>) -> Self {
                match wiring.settings.rule {
                    $(RuleName::$name => Self::$name(Rule::start(wiring, inherited)),)*
                }
            }

            /// The rule whose arrays these are, or else the fixed mask.
            pub fn restore(source: &mut dyn StateSource) -> Self {
                None$(.or_else(|| Rule::restore(source).map(Self::$name)))*.unwrap_or_default()
            }

            pub fn name(&self) -> RuleName {
                match self {
                    $(Self::$name(_) => RuleName::$name,)*
                }
            }

            pub fn words_of(name: RuleName) -> Option<&'static Words> {
                match name {
                    $(RuleName::$name => $file::$name::words(),)*
                }
            }
        }

        impl std::ops::Deref for MaskRule {
            type Target = dyn Rule;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$name(rule) => rule,)*
                }
            }
        }

        impl std::ops::DerefMut for MaskRule {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self {
                    $(Self::$name(rule) => rule,)*
                }
            }
        }
    };
}

rules! {
    fixed::Fixed,
    ncg::Ncg,
    budget::Budget,
    prune::Prune,
    set::Set,
    rigl::Rigl,
}

impl MaskRule {
    /// Where the mask is fixed, controls for scores are named as under NCG.
    pub fn words_or_usual(&self) -> &'static Words {
        Self::words_of(self.name()).unwrap_or(&ncg::WORDS)
    }
}

impl Default for MaskRule {
    fn default() -> Self {
        Self::Fixed(fixed::Fixed)
    }
}
