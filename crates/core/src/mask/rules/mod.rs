//! Every mask rule, one to a file.

mod budget;
mod fixed;
mod formula;
pub(super) mod ncg;
mod prune;
mod rigl;
mod set;

use serde::{Deserialize, Serialize};

use super::rule::{About, Rule};
use super::wiring::Wiring;
use super::words::Words;
use crate::kernel::{Grid, StateSource};
use crate::settings::Kind;

macro_rules! rules {
    ($($file:ident::$name:ident,)*) => {
        /// The values of the setting `mask.rule`.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum RuleName {
            #[default]
            $($name,)*
        }

        impl RuleName {
            pub const ALL: &[Self] = &[$(Self::$name),*];
            pub(crate) const KIND: Kind = Kind::Choice(&[$((stringify!($file), $file::ABOUT.label)),*]);

            /// The rule's name in experiment files and checkpoints.
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($file),)*
                }
            }

            pub fn about(self) -> &'static About {
                match self {
                    $(Self::$name => &$file::ABOUT,)*
                }
            }
        }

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

            /// Returns `None` if one of the rule's arrays is missing.
            pub fn restore(name: RuleName, source: &mut dyn StateSource) -> Option<Self> {
                match name {
                    $(RuleName::$name => Rule::restore(source).map(Self::$name),)*
                }
            }

            pub fn name(&self) -> RuleName {
                match self {
                    $(Self::$name(_) => RuleName::$name,)*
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
    formula::Formula,
}

impl MaskRule {
    /// The rule's text for its scores. A fixed mask has none, so its controls borrow NCG's.
    pub fn words_or_usual(&self) -> &'static Words {
        self.name().about().words.unwrap_or(&ncg::WORDS)
    }
}

impl Default for MaskRule {
    fn default() -> Self {
        Self::Fixed(fixed::Fixed)
    }
}
