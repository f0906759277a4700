//! The data sets that the program generates itself, and its built-in table.

pub(super) mod bars;
pub(super) mod drawn;
pub(super) mod ising;
pub(super) mod made;
pub(super) mod planted;

/// The Palmer penguins, under CC0. Kristen Gorman and Palmer Station Antarctica LTER collected the data (Gorman,
/// Williams and Fraser, 2014), and Allison Horst, Alison Hill and Kristen Gorman published this table of it (2020).
pub(super) const PENGUINS: &str = include_str!("penguins.csv");
