//! A plot as plain data. The window and the exporter both draw it, and its CSV is read from it.

use serde::{Deserialize, Serialize};

use super::marker::Marker;
use super::palette::{Colour, Rgb};
use super::ruler::Ruler;
use rbmscope_core::measure::Doubt;
use rbmscope_core::settings::show_number;
use rbmscope_lab::history::summary::Seeds;

/// At most this many mid-run changes are labelled, since more labels would cover the curves.
const MOST_NAMED_CHANGES: usize = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Figure {
    pub title: String,
    /// The notes, most important first. Read them through `all_notes`, which adds the note on clipping.
    pub notes: Vec<Note>,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub guides: Vec<Guide>,
    pub shading: Option<Box<Shading>>,
}

/// Coloured cells behind the series. The cell in a column and a row reaches from those numbers to the next ones.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shading {
    pub legend: crate::Legend,
    /// What the cells' values are.
    pub name: String,
    pub columns: usize,
    /// Row by row, each cell's colour and value.
    pub cells: Vec<Option<(Rgb, f32)>>,
}

impl Shading {
    pub fn colour_at(&self, x: f64, y: f64) -> Option<Rgb> {
        let is_inside = (0.0..self.columns as f64).contains(&x) && y >= 0.0;
        let cell = self
            .cells
            .get(y as usize * self.columns + x as usize)
            .filter(|_| is_inside)?;
        cell.map(|(colour, _)| colour)
    }

    /// The cells that have a value, each with its column and row.
    pub fn filled(&self) -> impl Iterator<Item = ([f64; 2], Rgb, f32)> {
        self.cells.iter().enumerate().filter_map(|(index, cell)| {
            let place = [index % self.columns, index / self.columns].map(|at| at as f64);
            cell.map(|(colour, value)| (place, colour, value))
        })
    }
}

/// Something that a reader needs to know, such as what the bands are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// A short form of the note, for small spaces. Either `brief` or `sentence` may be empty.
    pub brief: String,
    pub sentence: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Axis {
    pub label: String,
    /// The unit, written after each number when there is no room for the label.
    pub unit: String,
    pub logarithmic: bool,
    /// If set, the axis shows this range instead of covering all the points.
    pub range: Option<[f64; 2]>,
    /// True if the axis ends exactly at `range`, with no margins, because a user set that range.
    pub is_tight: bool,
    /// Values that the axis must cover even if no point is near them.
    pub include: Vec<f64>,
    /// True if the values are counts, so that ticks stand only at whole numbers.
    pub is_count: bool,
    /// Labelled positions, to be used as ticks instead of round numbers.
    pub ticks: Vec<(f64, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Series {
    /// A series without a name only guides the eye, and stays out of the CSV.
    pub name: String,
    pub colour: Colour,
    pub style: Style,
    pub points: Vec<Point>,
    pub in_legend: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Style {
    Line,
    Dashed,
    /// Thin and pale, for one seed among many.
    Faint,
    /// Markers without a line. A point's band is drawn as an error bar.
    Markers(Marker),
    /// Bars of this width, rising from zero.
    Bars(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The lower and upper edges of the band around the point.
    pub band: Option<[f64; 2]>,
    /// A marker that replaces the series' marker at this point.
    pub marker: Option<Marker>,
    /// The seeds that were averaged, if the point is a mean over seeds.
    pub seeds: Option<Seeds>,
    /// The number of unreliable estimates behind the point, and the reason for one of them.
    pub doubts: Option<(usize, Doubt)>,
}

/// A line across the whole plot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guide {
    pub kind: GuideKind,
    pub at: f64,
    pub label: String,
    pub colour: Colour,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GuideKind {
    /// A dashed horizontal line at a value of y.
    Level,
    /// A dotted vertical line at the epoch of a mid-run change.
    Change,
    /// A solid vertical line at a value of x.
    Threshold,
}

impl Note {
    pub fn new(brief: impl Into<String>, sentence: impl Into<String>) -> Self {
        Self {
            brief: brief.into(),
            sentence: sentence.into(),
        }
    }
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..Self::default()
        }
    }

    pub fn limit_to(&mut self, range: [f64; 2]) {
        (self.range, self.is_tight, self.include) = (Some(range), true, Vec::new());
        self.logarithmic &= range[0] > 0.0;
    }

    /// Returns the label of the tick at `value`, if that label is a word and not a number.
    pub fn word_at(&self, value: f64) -> Option<&str> {
        let (_, name) = self.ticks.iter().find(|(at, _)| *at == value)?;
        name.parse::<f64>().is_err().then_some(name)
    }

    /// Returns the word from `word_at`, or else the value formatted by `number`.
    pub fn text_at(&self, value: f64, number: fn(f64) -> String) -> String {
        self.word_at(value)
            .map_or_else(|| number(value), str::to_owned)
    }
}

impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Self {
            x,
            y,
            band: None,
            marker: None,
            seeds: None,
            doubts: None,
        }
    }

    pub fn lacks_failed_seeds(&self) -> bool {
        self.seeds.is_some_and(|seeds| seeds.failed > 0)
    }

    /// The value and the edges of its band.
    pub fn heights(&self) -> impl Iterator<Item = f64> + use<> {
        self.band.into_iter().flatten().chain([self.y])
    }
}

impl Series {
    pub fn new(
        name: impl Into<String>,
        colour: Colour,
        style: Style,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let name = name.into();
        Self {
            in_legend: !name.is_empty(),
            name,
            colour,
            style,
            points: points.into_iter().collect(),
        }
    }

    pub fn unlisted(self) -> Self {
        Self {
            in_legend: false,
            ..self
        }
    }

    /// Returns the series' name, followed by its seed count if the last point lacks some seeds.
    pub fn legend_name(&self) -> String {
        match self.points.last().and_then(|point| point.seeds) {
            Some(seeds) if !seeds.is_all() => format!("{} ({seeds})", self.name),
            _ => self.name.clone(),
        }
    }

    /// Returns the markers to draw on one point of the series.
    pub fn markers(&self, point: &Point) -> impl Iterator<Item = Marker> + use<> {
        let usual = match self.style {
            Style::Markers(marker) => Some(marker),
            _ => None,
        };
        let ring = point.lacks_failed_seeds().then_some(Marker::Ring);
        point.marker.or(usual).into_iter().chain(ring)
    }

    /// True if the bands are drawn as error bars and not as one shaded area.
    pub fn has_band_bars(&self) -> bool {
        matches!(self.style, Style::Markers(_)) || self.points.len() == 1
    }
}

impl Guide {
    pub fn is_upright(&self) -> bool {
        self.kind != GuideKind::Level
    }
}

impl Figure {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self {
            title: title.into(),
            x,
            y,
            ..Self::default()
        }
    }

    pub fn points(&self) -> impl Iterator<Item = &Point> {
        self.series.iter().flat_map(|series| &series.points)
    }

    /// Where the axes begin and end.
    pub fn rulers(&self) -> [Ruler; 2] {
        let has_bars = self
            .series
            .iter()
            .any(|series| matches!(series.style, Style::Bars(_)));
        let has_markers = self
            .series
            .iter()
            .any(|series| matches!(series.style, Style::Markers(_)));
        let guides = |upright: bool| {
            self.guides
                .iter()
                .filter(move |guide| guide.is_upright() == upright)
                .map(|guide| guide.at)
        };
        let xs = self.series.iter().flat_map(|series| {
            let reach = if let Style::Bars(width) = series.style {
                width / 2.0
            } else {
                0.0
            };
            series
                .points
                .iter()
                .flat_map(move |point| [point.x - reach, point.x + reach])
        });
        let ys = self
            .points()
            .flat_map(Point::heights)
            .chain(has_bars.then_some(0.0));
        let side = if has_bars || has_markers { 0.06 } else { 0.02 };
        let below_and_above = if has_bars { [0.0, 0.15] } else { [0.08, 0.08] };
        [
            Ruler::new(&self.x, xs.chain(guides(true)), [side; 2]),
            Ruler::new(&self.y, ys.chain(guides(false)), below_and_above),
        ]
    }

    /// Returns the figure's notes. If the y axis clips values, a note that says so is inserted in second place.
    pub fn all_notes(&self) -> Vec<Note> {
        let mut notes = self.notes.clone();
        if let Some(note) = self.clipping_note() {
            notes.insert(notes.len().min(1), note);
        }
        notes
    }

    pub fn note_text(&self) -> String {
        let sentences = self.all_notes().into_iter().map(|note| note.sentence);
        sentences
            .filter(|sentence| !sentence.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn clipping_note(&self) -> Option<Note> {
        self.y.range?;
        let [_, ruler] = self.rulers();
        let values = || self.points().map(|point| point.y);
        let highest = values()
            .filter(|&value| value > ruler.value(1.0))
            .reduce(f64::max);
        let lowest = values()
            .filter(|&value| value < ruler.value(0.0))
            .reduce(f64::min);
        let reach = match (lowest.map(show_number), highest.map(show_number)) {
            (None, None) => return None,
            (Some(lowest), None) => format!("down to {lowest}"),
            (None, Some(highest)) => format!("up to {highest}"),
            (Some(lowest), Some(highest)) => format!("from {lowest} to {highest}"),
        };
        Some(Note::new(
            format!("values off the plot go {reach}"),
            format!("Values beyond the axis go {reach}."),
        ))
    }

    /// Returns the guides to label: the last few changes that pass `is_wanted`, and all guides of other kinds.
    pub fn named_guides(&self, is_wanted: impl Fn(&Guide) -> bool) -> Vec<&Guide> {
        let labelled = self.guides.iter().filter(|guide| !guide.label.is_empty());
        let (mut changes, others): (Vec<&Guide>, Vec<&Guide>) =
            labelled.partition(|guide| guide.kind == GuideKind::Change);
        changes.retain(|guide| is_wanted(guide));
        changes.sort_by(|a, b| a.at.total_cmp(&b.at));
        others
            .into_iter()
            .chain(changes.into_iter().rev().take(MOST_NAMED_CHANGES))
            .collect()
    }

    /// A header, then a row for each point of the series, and then for the middle of each cell of the shading.
    fn table_of_map(&self, shading: &Shading) -> Vec<Vec<String>> {
        let header = ["series", &self.x.label, &self.y.label, &shading.name]
            .map(str::to_owned)
            .to_vec();
        let marks = self.series.iter().flat_map(|series| {
            series.points.iter().map(|point| {
                vec![
                    series.name.clone(),
                    point.x.to_string(),
                    point.y.to_string(),
                    String::new(),
                ]
            })
        });
        let cells = shading.filled().map(|([x, y], _, value)| {
            vec![
                "map".to_owned(),
                (x + 0.5).to_string(),
                (y + 0.5).to_string(),
                value.to_string(),
            ]
        });
        std::iter::once(header).chain(marks).chain(cells).collect()
    }

    /// A header, then a row for each point.
    pub fn table(&self) -> Vec<Vec<String>> {
        if let Some(shading) = &self.shading {
            return self.table_of_map(shading);
        }
        let header = [
            "series",
            &self.x.label,
            &self.y.label,
            "lower",
            "upper",
            "reliable",
            "seeds",
        ];
        let mut table = vec![header.map(str::to_owned).to_vec()];
        for series in self.series.iter().filter(|series| !series.name.is_empty()) {
            for point in &series.points {
                let [x, y] = [(&self.x, point.x), (&self.y, point.y)]
                    .map(|(axis, value)| axis.text_at(value, |value| value.to_string()));
                let [lower, upper] = point
                    .band
                    .map(|band| band.map(|edge| edge.to_string()))
                    .unwrap_or_default();
                let reliable = u8::from(point.doubts.is_none()).to_string();
                let seeds = point.seeds.map_or(1, |seeds| seeds.counted).to_string();
                table.push(vec![
                    series.name.clone(),
                    x,
                    y,
                    lower,
                    upper,
                    reliable,
                    seeds,
                ]);
            }
        }
        table
    }
}
