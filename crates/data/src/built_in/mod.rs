//! The data that is made on the spot.

pub(super) mod bars;
pub(super) mod drawn;
pub(super) mod ising;
pub(super) mod made;
pub(super) mod planted;
