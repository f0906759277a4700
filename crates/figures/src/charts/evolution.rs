//! Plots how one run's mask changed: links added and cut, the lifetimes of links, and the mask's structure.

use serde::{Deserialize, Serialize};

use crate::figure::{Axis, Figure, Note, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::{BLUE, Colour, GREY, ORANGE, VERMILION};
use rbmscope_core::mask::words::Words;
use rbmscope_lab::history::evolution::{Evolution, LinkKind, Scores, Stage};

const PURPLE: Colour = Colour::Arm(8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EvolutionChart {
    Births,
    Deaths,
    Lifetimes,
    Drift,
    Locality,
    Idle,
    Kinds,
}

impl EvolutionChart {
    pub const ALL: [Self; 7] = [
        Self::Births,
        Self::Deaths,
        Self::Lifetimes,
        Self::Drift,
        Self::Locality,
        Self::Idle,
        Self::Kinds,
    ];

    fn name(self, words: &Words, pixel: &str) -> String {
        match self {
            Self::Births => "Links added per epoch".to_owned(),
            Self::Deaths => "Links cut per epoch".to_owned(),
            Self::Lifetimes => "Links still alive at an age, %".to_owned(),
            Self::Drift => format!("{}s and the {}", words.title(), words.line),
            Self::Locality => "Links beside a link, %".to_owned(),
            Self::Idle => format!("Dead units, unlinked {pixel}s"),
            Self::Kinds => "Links of each kind".to_owned(),
        }
    }

    /// Builds the chart. The figure has no series if there is nothing to draw.
    pub fn figure(self, title: &str, evolution: &Evolution, words: &Words) -> Figure {
        let x = Axis::new(if self == Self::Lifetimes {
            "Age in epochs"
        } else {
            "Epoch"
        });
        let pixel = evolution.shape.word();
        let mut figure = Figure::new(title, x, Axis::new(self.name(words, pixel)));
        let stages = &evolution.stages[..];
        let (series, note) = match self {
            Self::Births => (rates(stages, |stage| stage.born), KINDS),
            Self::Deaths => (rates(stages, |stage| stage.died), KINDS),
            Self::Kinds => (
                by_kind(|kind| over(stages, |stage| Some(stage.links[kind] as f64))),
                KINDS,
            ),
            Self::Lifetimes => (
                lifetimes(evolution),
                "Kaplan and Meier's estimate, from the kept moments.",
            ),
            Self::Drift => (
                drift(stages, words),
                "Lines are medians, and bands hold 80 % of the links.",
            ),
            Self::Locality => (
                locality(stages),
                "How often the pixel beside a link's pixel is linked to the same unit.",
            ),
            Self::Idle => (
                idle(stages, pixel),
                "A unit is dead if its chance of being on varies by less than 0.05 over the data.",
            ),
        };
        figure.series = series;
        figure.series.retain(|series| !series.points.is_empty());
        for series in figure
            .series
            .iter_mut()
            .filter(|series| series.points.len() == 1)
        {
            series.points[0].marker = Some(Marker::Dot);
        }
        figure.notes.push(Note::new("", note));
        figure.x.include.push(0.0);
        if self != Self::Drift {
            figure.y.include.extend([0.0, 1.0]);
        }
        figure
    }
}

const KINDS: &str = "Links are split by their weight's sign. Quiet ones go to a pixel that is on, or off, in under 1 % of the rows.";

fn over(stages: &[Stage], value: impl Fn(&Stage) -> Option<f64>) -> Vec<Point> {
    stages
        .iter()
        .filter_map(|stage| Some(Point::new(stage.epoch, value(stage)?)))
        .collect()
}

/// A kind of link that never occurs is left out.
fn by_kind(points: impl Fn(usize) -> Vec<Point>) -> Vec<Series> {
    let series = LinkKind::all().map(|kind| {
        let colour = Colour::Fixed(if kind.is_negative { BLUE } else { VERMILION });
        let style = if kind.is_quiet {
            Style::Dashed
        } else {
            Style::Line
        };
        Series::new(kind.name(), colour, style, points(kind.index()))
    });
    series
        .into_iter()
        .filter(|series| series.points.iter().any(|point| point.y > 0.0))
        .collect()
}

/// Returns counts per epoch for each kind of link. Stages are pooled until they span a fair share of the run. Otherwise
/// a rule that acts once per epoch would draw a row of spikes.
fn rates(stages: &[Stage], counts: impl Fn(&Stage) -> [u64; 4]) -> Vec<Series> {
    const MOST_POINTS: f64 = 24.0;
    let least_span = (stages[stages.len() - 1].epoch - stages[0].epoch) / MOST_POINTS;
    by_kind(|kind| {
        let (mut points, mut from, mut count) = (Vec::new(), stages[0].epoch, 0);
        for (place, stage) in stages.iter().enumerate() {
            count += counts(stage)[kind];
            let span = stage.epoch - from;
            if span > 0.0 && (span >= least_span || place + 1 == stages.len()) {
                points.push(Point::new(from + span / 2.0, count as f64 / span));
                (from, count) = (stage.epoch, 0);
            }
        }
        points
    })
}

fn lifetimes(evolution: &Evolution) -> Vec<Series> {
    let groups = [
        ("from the start", Colour::Ink),
        ("added later", Colour::Arm(2)),
    ];
    let series = |((name, colour), curve): ((&str, Colour), &Vec<[f64; 2]>)| {
        Series::new(
            name,
            colour,
            Style::Line,
            curve
                .iter()
                .map(|&[age, share]| Point::new(age, 100.0 * share)),
        )
    };
    let has_switched = evolution.switches() != [0, 0];
    groups
        .into_iter()
        .zip(&evolution.survival)
        .filter(|_| has_switched)
        .map(series)
        .collect()
}

fn drift(stages: &[Stage], words: &Words) -> Vec<Series> {
    let side = |name: &str, colour: Colour, deciles: fn(Scores) -> Option<[f32; 3]>| {
        let point = |stage: &Stage| {
            let [low, median, high] = deciles(stage.scores?)?.map(f64::from);
            Some(Point {
                band: Some([low, high]),
                ..Point::new(stage.epoch, median)
            })
        };
        Series::new(name, colour, Style::Line, stages.iter().filter_map(point))
    };
    let line = over(stages, |stage| Some(stage.scores?.line.into()));
    vec![
        side("present", PURPLE, |scores| scores.present),
        side("absent", Colour::Fixed(ORANGE), |scores| scores.absent),
        Series::new(words.line, Colour::Ink, Style::Dashed, line),
    ]
}

fn locality(stages: &[Stage]) -> Vec<Series> {
    let beside = over(stages, |stage| Some(100.0 * stage.locality.beside));
    let by_chance = over(stages, |stage| Some(100.0 * stage.locality.by_chance));
    vec![
        Series::new("this mask", Colour::Ink, Style::Line, beside),
        Series::new(
            "a random one",
            Colour::Fixed(GREY),
            Style::Dashed,
            by_chance,
        ),
    ]
}

fn idle(stages: &[Stage], pixel: &str) -> Vec<Series> {
    let dead = over(stages, |stage| Some(stage.dead_units? as f64));
    let unlinked = over(stages, |stage| Some(stage.unlinked_pixels as f64));
    vec![
        Series::new("dead units", PURPLE, Style::Line, dead),
        Series::new(
            format!("unlinked {pixel}s"),
            Colour::Ink,
            Style::Dashed,
            unlinked,
        ),
    ]
}
