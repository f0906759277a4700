//! A model's landscape as a map: states shaded by free energy, with the data and the valleys marked.

use rbmscope_core::measure::landscape::{Atlas, Landscape};

use crate::figure::{Axis, Figure, Note, Point, Series, Shading, Style};
use crate::marker::Marker;
use crate::palette::{Colour, ORANGE, RED, TERRAIN};

/// At most this many training rows are marked.
const MOST_MARKED_ROWS: usize = 300;
/// The colours span at least this many nats, so that a flat landscape looks flat and valleys darken as they deepen.
const LEAST_SPAN: f32 = 12.0;

/// The figure's first series marks the data.
pub fn landscape(title: &str, atlas: &Atlas, landscape: &Landscape) -> Figure {
    let [width, height] = atlas.size();
    let energy = |cell: &Option<u32>| cell.map(|state| landscape.energies[state as usize]);
    let energies = Vec::from_iter(landscape.cells.iter().map(energy));
    let heights = if atlas.projection.is_some() {
        smoothed(&smoothed(&energies, width), width)
    } else {
        energies.clone()
    };
    let mut sorted = Vec::from_iter(heights.iter().copied().flatten());
    sorted.sort_by(f32::total_cmp);
    let at_tenths = |tenths: usize| {
        sorted
            .get(sorted.len() * tenths / 10)
            .copied()
            .unwrap_or(0.0)
    };
    let (lowest, high) = (at_tenths(0), at_tenths(9));
    let low = lowest.min(high - LEAST_SPAN);
    let shade = |(height, energy): (&Option<f32>, Option<f32>)| {
        Some((TERRAIN.at(((*height)? - low) / (high - low)), energy?))
    };

    let (labels, about) = match &atlas.projection {
        Some(projection) => {
            let left_out = 100.0 * (1.0 - projection.kept_share);
            let brief = format!(
                "A map has only two directions, so it misses {left_out:.0} % of how the data varies."
            );
            (
                ["First principal component", "Second principal component"],
                Note::new(&brief, &brief),
            )
        }
        None => {
            let brief = format!(
                "Each of the {} possible states has a square. Neighbouring squares differ in one unit.",
                width * height
            );
            (
                [
                    "First half of the units (Gray code)",
                    "Second half (Gray code)",
                ],
                Note::new(&brief, &brief),
            )
        }
    };
    let [x, y] = [(labels[0], width), (labels[1], height)].map(|(label, cells)| {
        let mut axis = Axis::new(label);
        axis.limit_to([0.0, cells as f64]);
        axis
    });
    let mut figure = Figure::new(title, x, y);
    let point = |[x, y]: [f32; 2]| Point::new(x.into(), y.into());
    let rows = (0..atlas.rows.len()).step_by(atlas.rows.len().div_ceil(MOST_MARKED_ROWS).max(1));
    let valleys = |is_false: bool| {
        landscape
            .valleys
            .iter()
            .filter(move |valley| valley.is_false == is_false)
            .map(|valley| point(valley.place))
    };
    figure.series = vec![
        Series::new(
            "Training data",
            Colour::Fixed(ORANGE),
            Style::Markers(Marker::Dot),
            rows.map(|row| point(atlas.place(&atlas.rows, row))),
        ),
        Series::new(
            "Deepest valleys at the data",
            Colour::Fixed(ORANGE),
            Style::Markers(Marker::Ring),
            valleys(false),
        ),
        Series::new(
            "False valleys",
            Colour::Fixed(RED),
            Style::Markers(Marker::Square),
            valleys(true),
        ),
    ];
    figure.notes = vec![about];
    // Rounding to an integer avoids "−0".
    let [low, high] = [low, high].map(|end| end.round() as i64);
    let [lowest, highest] =
        [format!("Energy {low}"), format!("{high} or more")].map(|end| end.replace('-', "−"));
    figure.shading = Some(Box::new(Shading {
        legend: crate::Legend {
            scale: Some((&TERRAIN, lowest, highest)),
            keys: Vec::new(),
        },
        name: "Free energy".to_owned(),
        columns: width,
        cells: heights.iter().zip(energies).map(shade).collect(),
    }));
    figure
}

/// Replaces each value by the mean of the values in the 3×3 cells around it.
fn smoothed(cells: &[Option<f32>], width: usize) -> Vec<Option<f32>> {
    let around = |at: usize, length: usize| at.saturating_sub(1)..length.min(at + 2);
    let mean = |index: usize| {
        let rows = around(index / width, cells.len() / width);
        let values = Vec::from_iter(
            rows.flat_map(|row| &cells[row * width..][around(index % width, width)])
                .flatten(),
        );
        cells[index].map(|_| values.iter().copied().sum::<f32>() / values.len() as f32)
    };
    (0..cells.len()).map(mean).collect()
}
