//! The free energy of the chains that walk over a landscape, step by step.

use rbmscope_core::measure::landscape::Landscape;

use crate::figure::{Axis, Figure, Guide, GuideKind, Point, Series, Style};
use crate::palette::Colour::{self, Arm};
use crate::walkers::{CHAINS, Walkers};

/// These differ from the colours of the data and of the false valleys.
pub const CHAIN_COLOURS: [Colour; CHAINS] = [Arm(8), Arm(2), Arm(4), Arm(9), Arm(7), Arm(6)];
const FEWEST_STEPS: f64 = 20.0;

pub fn chain_energies(title: &str, walkers: &Walkers, landscape: &Landscape) -> Figure {
    let first = walkers.path[0].step as f64;
    let steps = Axis {
        include: vec![first, first + FEWEST_STEPS],
        ..Axis::new("Gibbs step")
    };
    let mut figure = Figure::new(title, steps, Axis::new("Free energy"));
    for (chain, colour) in CHAIN_COLOURS.into_iter().enumerate() {
        let points = walkers
            .path
            .iter()
            .map(|footprint| Point::new(footprint.step as f64, footprint.energies[chain]));
        // One bold line is easier to follow than six.
        let style = if chain == 0 {
            Style::Line
        } else {
            Style::Faint
        };
        figure
            .series
            .push(Series::new(format!("Chain {}", chain + 1), colour, style, points).unlisted());
    }
    let false_energy = landscape
        .false_valleys()
        .next()
        .map(|valley| valley.mode.free_energy);
    for (at, label) in [
        (landscape.data_energy, "mean of the data"),
        (false_energy, "deepest false valley"),
    ] {
        figure.guides.extend(at.map(|at| Guide {
            kind: GuideKind::Level,
            at,
            label: label.to_owned(),
            colour: Colour::Weak,
        }));
    }
    figure
}
