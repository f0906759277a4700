//! Compares the energy and magnetisation of a model's samples with those of the Ising data that it was trained on.

use crate::figure::{Axis, Figure, Point, Series, Style};
use crate::palette::{Colour, GREY};

const BINS: usize = 20;

/// Each row of `data` and `samples` is an energy and a magnetisation. `colour` is that of the samples.
pub fn lattice_histograms(
    title: &str,
    data: &[[f64; 2]],
    samples: &[[f64; 2]],
    colour: Colour,
) -> [Figure; 2] {
    [
        (0, "Energy per spin", [-2.0, 0.5]),
        (1, "Magnetisation", [-1.0, 1.0]),
    ]
    .map(|(which, label, [low, high])| {
        let width = (high - low) / BINS as f64;
        let shares = |rows: &[[f64; 2]]| {
            let mut points: Vec<Point> = (0..BINS)
                .map(|bin| Point::new(low + (bin as f64 + 0.5) * width, 0.0))
                .collect();
            for row in rows {
                points[(((row[which] - low) / width) as usize).min(BINS - 1)].y +=
                    100.0 / rows.len() as f64;
            }
            points
        };
        let mut figure = Figure::new(title, Axis::new(label), Axis::new("Images (%)"));
        figure.series = vec![
            Series::new(
                "data",
                Colour::Fixed(GREY),
                Style::Bars(width),
                shares(data),
            ),
            Series::new("samples", colour, Style::Line, shares(samples)),
        ];
        figure
    })
}
