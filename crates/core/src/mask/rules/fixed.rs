//! The mask stays as it was laid or painted.

use serde::{Deserialize, Serialize};

use crate::kernel::{Grid, StateSource};
use crate::mask::rule::Rule;
use crate::mask::wiring::Wiring;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixed;

impl Rule for Fixed {
    fn start(_: &mut Wiring<'_>, _: Option<&Grid>) -> Self {
        Self
    }

    /// It has no arrays to be known by.
    fn restore(_: &mut dyn StateSource) -> Option<Self> {
        None
    }
}
