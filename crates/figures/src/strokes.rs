//! The lines and the markers of an exported plot, and the symbols that tell its curves apart in grey.

use crate::figure::{Figure, Series, Style};
use crate::marker::{Marker, Outline, SYMBOLS};
use crate::page::{Page, paint};
use crate::palette::{Colour, Rgb};

/// A curve gets its symbol on at most this many of its points.
const SYMBOLS_ON_A_CURVE: usize = 4;

/// The colours of a figure's curves, in the order of their symbols. It is empty if there is only one colour.
pub(crate) struct Symbols(Vec<Colour>);

impl Symbols {
    pub fn of(figure: &Figure) -> Self {
        let mut colours = Vec::new();
        for series in figure
            .series
            .iter()
            .filter(|series| series.in_legend && !series.points.is_empty())
        {
            if matches!(series.style, Style::Line | Style::Markers(Marker::Circle))
                && !colours.contains(&series.colour)
            {
                colours.push(series.colour);
            }
        }
        Self(if colours.len() > 1 {
            colours
        } else {
            Vec::new()
        })
    }

    fn place_of(&self, series: &Series) -> Option<usize> {
        let has_one = !series.name.is_empty()
            && matches!(
                series.style,
                Style::Line | Style::Dashed | Style::Markers(Marker::Circle)
            );
        self.0
            .iter()
            .position(|&colour| has_one && colour == series.colour)
    }

    pub fn of_series(&self, series: &Series) -> Option<Marker> {
        self.place_of(series)
            .map(|place| SYMBOLS[place % SYMBOLS.len()])
    }

    /// Chooses the points of a curve that get its symbol. Curves take turns, so that their symbols seldom overlap.
    pub fn places_on(&self, series: &Series, curve: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let Some((place, ([first, _], [last, _]))) =
            self.place_of(series).zip(curve.first().zip(curve.last()))
        else {
            return Vec::new();
        };
        let turn = (place + 1) as f64 / (self.0.len() + 1) as f64;
        let nearest = |symbol: usize| {
            let x = first + (last - first) * (symbol as f64 + turn) / SYMBOLS_ON_A_CURVE as f64;
            curve
                .iter()
                .copied()
                .min_by(|a, b| (a[0] - x).abs().total_cmp(&(b[0] - x).abs()))
        };
        (0..SYMBOLS_ON_A_CURVE).filter_map(nearest).collect()
    }
}

pub(crate) fn stroke(page: &mut Page, points: &[[f64; 2]], style: Style, colour: Rgb) {
    match style {
        Style::Dashed => page.line(points, colour, 0.1, &dashes(0.45 * page.em, 0.25 * page.em)),
        Style::Faint => page.line(points, colour, 0.04, r#"stroke-opacity="0.55""#),
        _ => page.line(points, colour, 0.13, ""),
    }
}

pub(crate) fn dashes(on: f64, off: f64) -> String {
    format!(r#"stroke-dasharray="{on:.1} {off:.1}""#)
}

/// Draws a curve's symbol, which is hollow on a dashed curve.
pub(crate) fn symbol(page: &mut Page, place: [f64; 2], marker: Marker, style: Style, colour: Rgb) {
    mark(page, place, marker, 1.15, colour);
    if style == Style::Dashed {
        mark(page, place, marker, 0.7, [255; 3]);
    }
}

/// `scale` is relative to the usual marker.
pub(crate) fn mark(page: &mut Page, [x, y]: [f64; 2], marker: Marker, scale: f64, colour: Rgb) {
    let radius = 0.28 * scale * page.em;
    let place = |corner: &[f64; 2]| [x + radius * corner[0], y + radius * corner[1]];
    let circle = |size: f64| format!(r#"circle cx="{x:.1}" cy="{y:.1}" r="{:.1}""#, size * radius);
    match marker.outline() {
        Outline::Disc(size) => page.add(format_args!(
            r#"<{} fill="{}"/>"#,
            circle(size),
            paint(colour)
        )),
        Outline::Ring(size) => page.add(format_args!(
            r#"<{} fill="none" stroke="{}" stroke-width="{:.2}"/>"#,
            circle(size),
            paint(colour),
            0.25 * radius
        )),
        Outline::Polygon(corners) => {
            page.area(&corners.iter().map(place).collect::<Vec<_>>(), colour, 1.0)
        }
        Outline::Strokes(strokes) => {
            for ends in strokes {
                page.line(&ends.each_ref().map(place), colour, 0.09, "");
            }
        }
    }
}
