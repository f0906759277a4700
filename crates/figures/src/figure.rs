//! A plot as plain data. The window and the exporter both draw it, and its CSV is read from it.

use serde::{Deserialize, Serialize};

use super::marker::Marker;
use super::palette::Colour;
use super::ruler::Ruler;
use rbmscope_core::measure::Doubt;
use rbmscope_core::settings::show_number;
use rbmscope_lab::history::summary::Seeds;

/// More names of changes than this would cover the curves.
const MOST_NAMED_CHANGES: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Figure {
    pub title: String,
    /// The most important first. Read them through `all_notes`.
    pub notes: Vec<Note>,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub guides: Vec<Guide>,
}

/// Something that a reader needs to know, such as what the bands are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// A few words, for where there is little room. Either form may be empty.
    pub brief: String,
    pub sentence: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Axis {
    pub label: String,
    /// Follows each number where there is no room for the label.
    pub unit: String,
    pub logarithmic: bool,
    /// The stretch to show in place of all the points.
    pub range: Option<[f64; 2]>,
    /// Whether it ends exactly at its range, as a user asked.
    pub is_tight: bool,
    /// Values that show even if no point is near them.
    pub include: Vec<f64>,
    /// Named places, to be marked instead of round numbers.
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
    /// With a bar for the band.
    Markers(Marker),
    /// Of this width, up from zero.
    Bars(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The lower and the upper edge.
    pub band: Option<[f64; 2]>,
    /// In place of the series' own.
    pub marker: Option<Marker>,
    /// If it is a mean over seeds.
    pub seeds: Option<Seeds>,
    /// How many of its estimates are not reliable, and why one of them is not.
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
    /// Dashed, at a value of y.
    Level,
    /// Dotted, at the epoch of a change.
    Change,
    /// Solid, at a value of x.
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

    /// The word that a place stands for, on an axis of choices.
    pub fn word_at(&self, value: f64) -> Option<&str> {
        let (_, name) = self.ticks.iter().find(|(at, _)| *at == value)?;
        name.parse::<f64>().is_err().then_some(name)
    }

    /// That word, or else the value as `number` writes it.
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

    /// Its name, and its seeds if it ends without some.
    pub fn legend_name(&self) -> String {
        match self.points.last().and_then(|point| point.seeds) {
            Some(seeds) if !seeds.is_all() => format!("{} ({seeds})", self.name),
            _ => self.name.clone(),
        }
    }

    /// What is drawn on one of its points.
    pub fn markers(&self, point: &Point) -> impl Iterator<Item = Marker> + use<> {
        let usual = match self.style {
            Style::Markers(marker) => Some(marker),
            _ => None,
        };
        let ring = point.lacks_failed_seeds().then_some(Marker::Ring);
        point.marker.or(usual).into_iter().chain(ring)
    }

    /// Whether its bands are upright bars, and not one area.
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

    /// Its own notes, and after the first one that tells what the y axis leaves out.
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
            format!("clipped: {reach}"),
            format!("The axis is clipped: values go {reach}."),
        ))
    }

    /// The guides whose labels are written: the last few changes that `is_wanted`, and every other kind.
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

    /// A header, then a row for each point.
    pub fn table(&self) -> Vec<Vec<String>> {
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
