//! A plot as plain data, from which its SVG, its PNG and its CSV are made.

use super::palette::Rgb;

#[derive(Clone, Debug, Default)]
pub struct Figure {
    pub title: String,
    /// What a reader needs to know, such as what the bands are.
    pub note: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: String,
    pub logarithmic: bool,
    /// The stretch that must show. `None` is all the points.
    pub range: Option<[f64; 2]>,
    /// Named places, to be marked instead of round numbers.
    pub marks: Vec<(f64, String)>,
}

#[derive(Clone, Debug)]
pub struct Series {
    pub name: String,
    pub colour: Rgb,
    pub style: Style,
    pub points: Vec<Point>,
    pub in_legend: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Line,
    Dashed,
    /// Thin and pale, for one seed among many.
    Faint,
    /// With a bar for the band.
    Dots,
    /// Of this width, up from zero.
    Bars(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The lower and the upper edge.
    pub band: Option<[f64; 2]>,
    /// An estimate that is not reliable, which gets a cross.
    pub doubtful: bool,
}

/// A line across the whole plot.
#[derive(Clone, Debug)]
pub struct Rule {
    pub upright: bool,
    pub at: f64,
    pub label: String,
    pub colour: Rgb,
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }
}

impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y, band: None, doubtful: false }
    }
}

impl Series {
    pub fn new(name: impl Into<String>, colour: Rgb, style: Style, points: impl IntoIterator<Item = Point>) -> Self {
        let name = name.into();
        Self { in_legend: !name.is_empty(), name, colour, style, points: points.into_iter().collect() }
    }
}

impl Figure {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, ..Self::default() }
    }

    /// A header, then a row for each point.
    pub fn table(&self) -> Vec<Vec<String>> {
        let header = ["series", &self.x.label, &self.y.label, "lower", "upper", "reliable"].map(str::to_owned).to_vec();
        let row = |series: &Series, point: &Point| {
            let named = self.x.marks.iter().find(|(at, name)| *at == point.x && name.parse::<f64>().is_err());
            let [lower, upper] = point.band.map(|band| band.map(|edge| edge.to_string())).unwrap_or_default();
            let x = named.map_or(point.x.to_string(), |(_, name)| name.clone());
            vec![series.name.clone(), x, point.y.to_string(), lower, upper, u8::from(!point.doubtful).to_string()]
        };
        // A series without a name only guides the eye.
        let named = self.series.iter().filter(|series| !series.name.is_empty());
        let rows = named.flat_map(|series| series.points.iter().map(move |point| row(series, point)));
        std::iter::once(header).chain(rows).collect()
    }
}
