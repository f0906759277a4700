//! Sequence logos: a stack of letters at each site, each as tall as it matters.

use super::Distribution;
use crate::palette::{BLUE, GREY, ORANGE, Rgb, VERMILION};
use rbmscope_core::dataset::{ColumnKind, Columns};
use rbmscope_core::rbm::Rbm;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Logo {
    pub name: String,
    /// For each site, its letters with their heights, the smallest first. A negative one hangs below the line. A site
    /// that a unit has no link to is `None`.
    pub sites: Vec<Option<Vec<(char, f32)>>>,
}

fn stack(values: &[String], heights: impl Iterator<Item = f32>) -> Vec<(char, f32)> {
    let mut letters: Vec<(char, f32)> = values
        .iter()
        .map(|value| value.chars().next().unwrap_or(' '))
        .zip(heights)
        .collect();
    letters.sort_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
    letters
}

impl Logo {
    /// The weights of a unit, less their mean at each site. Letters above the line turn the unit on.
    pub fn of_unit(rbm: &Rbm, columns: &Columns, unit: usize) -> Self {
        let site = |site: usize| {
            let ColumnKind::Category { values, .. } = &columns[site].kind else {
                return None;
            };
            let weights = || {
                columns.spans()[site]
                    .clone()
                    .map(|visible| rbm.weights.get(unit, visible))
            };
            let mean = weights().sum::<f32>() / values.len() as f32;
            rbm.mask
                .get(unit, site)
                .then(|| stack(values, weights().map(|weight| weight - mean)))
        };
        Self {
            name: format!("Unit {unit}"),
            sites: (0..columns.len()).map(site).collect(),
        }
    }

    /// Each site's information in bits, shared among its letters by their frequency.
    pub fn of_frequencies(
        name: &str,
        sites: &[Distribution],
        shares: impl Fn(&Distribution) -> &[f32],
    ) -> Self {
        let site = |site: &Distribution| {
            let shares = shares(site);
            let entropy: f32 = shares
                .iter()
                .filter(|&&share| share > 0.0)
                .map(|share| -share * share.log2())
                .sum();
            let bits = (shares.len() as f32).log2() - entropy;
            Some(stack(
                site.column.values(),
                shares.iter().map(|share| share * bits),
            ))
        };
        Self {
            name: name.to_owned(),
            sites: sites.iter().map(site).collect(),
        }
    }

    /// The height of the tallest stack below the line, and of the tallest above it.
    pub fn reach(&self) -> [f32; 2] {
        [-1.0, 1.0].map(|sign| {
            let heights = self.sites.iter().flatten().map(|letters| {
                letters
                    .iter()
                    .map(|(_, height)| (sign * height).max(0.0))
                    .sum()
            });
            heights.fold(0.0, f32::max)
        })
    }

    /// A letter's colour by the chemistry of its amino acid. The four nucleotides get four colours too.
    pub fn colour(letter: char) -> Option<Rgb> {
        match letter {
            'K' | 'R' | 'H' => Some(BLUE),
            'D' | 'E' => Some(VERMILION),
            'C' => Some(ORANGE),
            'S' | 'T' | 'N' | 'Q' | 'U' => Some([0, 158, 115]),
            'G' | 'P' => Some([204, 121, 167]),
            'F' | 'W' | 'Y' => Some([124, 72, 200]),
            '-' => Some(GREY),
            _ => None,
        }
    }
}
