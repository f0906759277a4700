//! The fixed rule: the mask stays as its pattern or the user's painting left it.

use serde::{Deserialize, Serialize};

use crate::kernel::{Grid, StateSource};
use crate::mask::rule::{About, Rule};
use crate::mask::wiring::Wiring;

pub const ABOUT: About = About {
    label: "Fixed",
    colour: None,
    keys: &[],
    words: None,
    needs_all_gradients: |_| false,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixed;

impl Rule for Fixed {
    fn start(_: &mut Wiring<'_>, _: Option<&Grid>) -> Self {
        Self
    }

    fn restore(_: &mut dyn StateSource) -> Option<Self> {
        Some(Self)
    }
}
