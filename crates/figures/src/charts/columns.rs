//! Plots how many hidden units are linked to each column of a table, at the start of training and now.

use crate::figure::{Axis, Figure, Note, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::{BLUE, Colour};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::Mask;

/// The largest number of columns that an exported figure shows.
pub const MOST_COLUMNS: usize = 2000;

/// The column with the most links is at the top. If there are more than `most` columns, the middle ones are left out.
pub fn column_use(title: &str, masks: [&Mask; 2], data: &Dataset, most: usize) -> Figure {
    let [first, now] = masks.map(|mask| mask.pixel_use(data.pixels()));
    let mut columns: Vec<usize> = (0..data.pixels()).collect();
    columns.sort_by_key(|&column| (now[column], std::cmp::Reverse(column)));
    let left_out = columns.len().saturating_sub(most);
    if left_out > 0 {
        columns.drain(most / 2..most / 2 + left_out);
    }
    let placed = || (0..).map(f64::from).zip(columns.iter().copied());
    let x = Axis {
        include: vec![0.0, masks[1].hidden() as f64],
        ..Axis::new("Hidden units linked")
    };
    let y = Axis {
        ticks: placed()
            .map(|(y, column)| (y, data.pixel_name(column)))
            .collect(),
        ..Axis::new("Column")
    };
    let mut figure = Figure::new(title, x, y);
    for (name, colour, marker, users) in [
        ("at first", Colour::Weak, Marker::Ring, &first),
        ("now", Colour::Fixed(BLUE), Marker::Circle, &now),
    ] {
        let points = placed().map(|(y, column)| Point::new(users[column] as f64, y));
        figure
            .series
            .push(Series::new(name, colour, Style::Markers(marker), points));
    }
    if left_out > 0 {
        figure.notes.push(Note::new(
            format!("the most and the least linked, without the {left_out} between"),
            format!("The {left_out} columns between the most and the least linked are left out."),
        ));
    }
    figure
}
