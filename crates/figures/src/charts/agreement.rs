//! How many of an arm's links its seeds share, against chance.

use rbmscope_core::measure::agreement::Agreement;

use crate::figure::{Axis, Figure, Note, Point, Series, Style};
use crate::palette::Colour;

pub fn agreement(title: &str, agreement: &Agreement, colour: Colour) -> Figure {
    let seeds = agreement.shared.len();
    let ticks = (1..=seeds)
        .step_by(seeds.div_ceil(10))
        .map(|count| (count as f64, count.to_string()));
    let x = Axis {
        ticks: ticks.collect(),
        ..Axis::new("Links that at least this many seeds have")
    };
    let y = Axis {
        include: vec![0.0],
        ..Axis::new("Share of the links, %")
    };
    let points = |shares: &[f64]| {
        Vec::from_iter(
            (1..)
                .zip(shares)
                .map(|(count, share)| Point::new(count.into(), 100.0 * share)),
        )
    };
    let chance = "Chance is the same matching on shuffled masks, in which every unit and pixel keeps its number of links.";
    Figure {
        series: vec![
            Series::new("The seeds", colour, Style::Line, points(&agreement.shared)),
            Series::new(
                "Chance",
                Colour::Weak,
                Style::Dashed,
                points(&agreement.by_chance),
            ),
        ],
        notes: vec![Note::new("", chance)],
        ..Figure::new(title, x, y)
    }
}
