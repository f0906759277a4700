//! The data sets that the program generates itself.

pub(super) mod bars;
pub(super) mod drawn;
pub(super) mod ising;
pub(super) mod made;
pub(super) mod planted;
