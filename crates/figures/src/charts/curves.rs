//! Plots every arm's metric against epochs: the mean over seeds with a band, and a mark for each mid-run change.

use std::collections::HashMap;

use super::means::{add_simple_models, mean_point, metric_axis, metric_label, notes, plotted};
use crate::figure::{Axis, Figure, Guide, GuideKind, Note, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::Colour;
use rbmscope_core::dataset::Part;
use rbmscope_core::measure::Metric;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::summary::is_rate;

/// Values in this first fraction of a run are far from the later ones, so they may fall outside the y axis.
const EARLY_SHARE: f64 = 0.03;
const MOST_SINGLE_SEEDS: usize = 50;

/// The metrics of one plot: one drawn as a solid line with a band, and optionally one drawn as a dashed line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurveMetrics {
    pub solid: Metric,
    pub dashed: Option<Metric>,
}

impl CurveMetrics {
    pub fn only(solid: Metric) -> Self {
        Self {
            solid,
            dashed: None,
        }
    }

    /// Returns a name for the plot that covers both metrics.
    pub fn name(self) -> String {
        match (self.solid, self.dashed) {
            (solid, None) => metric_label(solid),
            (Metric::LinksAdded, Some(Metric::LinksRemoved)) => {
                "Links added and removed per epoch".to_owned()
            }
            (solid, Some(dashed))
                if let Some(part) = self.dashed_part()
                    && solid == dashed.on(Part::Training) =>
            {
                solid
                    .label()
                    .replacen(' ', &format!(" and {} ", part.word()), 1)
            }
            (solid, Some(dashed)) => {
                format!("{} and {}", metric_label(solid), metric_label(dashed))
            }
        }
    }

    /// The held-out rows that the dashed metric is measured on.
    fn dashed_part(self) -> Option<Part> {
        self.dashed?.part().filter(|&part| part != Part::Training)
    }

    fn axis(self) -> Axis {
        match self.dashed.map(|dashed| [self.solid, dashed]) {
            None => metric_axis(self.solid),
            Some(both) if both.into_iter().all(Metric::is_nll) => Axis::new("NLL (nats)"),
            Some(both) if both.into_iter().all(Metric::is_accuracy) => Axis::new("Accuracy (%)"),
            Some(both) if both.into_iter().all(Metric::is_pseudo_likelihood) => {
                Axis::new("Pseudo-likelihood (nats)")
            }
            Some([Metric::SwapRate, Metric::SwapRateMin]) => Axis::new("Share of swaps made"),
            Some(both) if both.into_iter().all(is_rate) => Axis::new("Links switched per epoch"),
            Some(_) => Axis::new("Value"),
        }
    }
}

pub fn curves(record: &Record, metrics: CurveMetrics, single_seeds: bool) -> Figure {
    curves_of(
        record,
        &Vec::from_iter(0..record.plans.len()),
        metrics,
        single_seeds,
    )
}

pub fn curves_of(
    record: &Record,
    arms: &[usize],
    metrics: CurveMetrics,
    single_seeds: bool,
) -> Figure {
    let metric = metrics.solid;
    let epochs = Axis {
        include: vec![0.0],
        ..Axis::new("Epoch")
    };
    let mut figure = Figure::new(&record.experiment.name, epochs, metrics.axis());
    for &arm in arms {
        if single_seeds {
            let runs = record.runs_of(arm).take(MOST_SINGLE_SEEDS);
            figure
                .series
                .extend(runs.map(|run| seed_series(record, run, metric)));
        }
        figure.series.push(solid_series(record, arm, metric));
        figure.series.extend(
            metrics
                .dashed
                .map(|dashed| dashed_series(record, arm, dashed)),
        );
    }
    figure.series.retain(|series| !series.points.is_empty());

    figure.guides = changes(record, arms);
    let floor = record.inputs.data.entropy.filter(|_| metric.is_nll());
    if let Some(at) = floor {
        let label = "The data's entropy".to_owned();
        figure.guides.push(Guide {
            kind: GuideKind::Level,
            at,
            label,
            colour: Colour::Weak,
        });
    }
    if metric.better_sign().is_some() {
        figure.y.range = settled_range(&figure);
    } else {
        figure.y.include.push(0.0);
    }
    figure.y.include.extend(floor);

    figure.notes = notes(record, arms, metric, &figure);
    add_simple_models(record, metrics.dashed.unwrap_or(metric), &mut figure);
    if metric == Metric::DegreeMean {
        figure.notes.push(Note::new(
            "bands: fewest to most",
            "Bands run from the fewest to the most.",
        ));
    } else if figure.points().any(|point| point.band.is_some()) {
        figure.notes.push(Note::new("", "Bands are quartiles."));
    }
    if metric.is_nll() {
        let is_exact = !arms.iter().any(|&arm| record.is_estimated(arm, metric));
        figure.notes.push(Note::new(
            if is_exact {
                "exact, and lower is better"
            } else {
                "lower is better"
            },
            "",
        ));
    }
    if metric.is_pseudo_likelihood() {
        figure.notes.push(Note::new("higher is better", ""));
    }
    if let Some(dashed) = metrics.dashed {
        let what = match dashed {
            Metric::LinksRemoved => "removed".to_owned(),
            Metric::SwapRateMin => "the lowest".to_owned(),
            _ => metrics.dashed_part().map_or(metric_label(dashed), |part| {
                format!("{} rows; solid: training rows", part.word())
            }),
        };
        let styles = format!(
            "Solid lines: {}. Dashed lines: {}.",
            metric_label(metric),
            metric_label(dashed)
        );
        figure
            .notes
            .insert(0, Note::new(format!("dashed: {what}"), styles));
    }
    figure
}

fn means(record: &Record, arm: usize, metric: Metric) -> Vec<Point> {
    let curve = record.curve(arm, metric);
    curve
        .iter()
        .map(|point| mean_point(record.inputs.epoch_at(point.rows), metric, point))
        .collect()
}

fn solid_series(record: &Record, arm: usize, metric: Metric) -> Series {
    let mut points = means(record, arm, metric);
    if metric == Metric::DegreeMean {
        let fewest = means(record, arm, Metric::DegreeMin);
        let most = means(record, arm, Metric::DegreeMax);
        for ((point, fewest), most) in points.iter_mut().zip(fewest).zip(most) {
            point.band = Some([fewest.y, most.y]);
        }
    }
    // Mark the points of an estimated metric, since they are few and the line between them is a guess. Also mark a lone
    // point, which would draw no line.
    if points.len() == 1 || record.is_estimated(arm, metric) {
        for point in &mut points {
            point.marker.get_or_insert(Marker::Dot);
        }
    }
    Series::new(
        &record.experiment.arms[arm].name,
        Colour::of_arm(record, arm),
        Style::Line,
        points,
    )
}

fn dashed_series(record: &Record, arm: usize, metric: Metric) -> Series {
    let name = format!(
        "{}, {}",
        record.experiment.arms[arm].name,
        metric_label(metric)
    );
    let points = means(record, arm, metric).into_iter().map(|point| Point {
        band: None,
        ..point
    });
    Series::new(name, Colour::of_arm(record, arm), Style::Dashed, points).unlisted()
}

fn seed_series(record: &Record, run: usize, metric: Metric) -> Series {
    let finite = record
        .run_series(run, metric)
        .into_iter()
        .filter(|point| point.value.is_finite() && !point.is_old);
    let points = finite.map(|point| Point {
        doubts: point.doubt.map(|doubt| (1, doubt)),
        ..Point::new(
            record.inputs.epoch_at(point.rows),
            plotted(metric, point.value),
        )
    });
    Series::new(
        super::run_name(record, run),
        Colour::of_arm(record, record.arm_of(run)),
        Style::Faint,
        points,
    )
    .unlisted()
}

/// Returns a guide for each mid-run change. A change that several arms share is drawn once, in grey.
fn changes(record: &Record, arms: &[usize]) -> Vec<Guide> {
    let mut guides: Vec<Guide> = Vec::new();
    let mut places = HashMap::new();
    for &arm in arms {
        let plan = &record.plans[arm];
        let mut settings = plan.settings_after(plan.inherited);
        for step in &plan.steps[plan.inherited..] {
            let label = step.edit.describe(&settings);
            settings.apply(&step.edit.set);
            let place = *places
                .entry((step.rows, label.clone()))
                .or_insert(guides.len());
            match guides.get_mut(place) {
                Some(shared) => shared.colour = Colour::Weak,
                None => {
                    let at = record.inputs.epoch_at(step.rows);
                    guides.push(Guide {
                        kind: GuideKind::Change,
                        at,
                        label,
                        colour: Colour::of_arm(record, arm),
                    });
                }
            }
        }
    }
    guides
}

/// Returns the range of the values, ignoring the first `EARLY_SHARE` of the run.
fn settled_range(figure: &Figure) -> Option<[f64; 2]> {
    let last = figure.points().map(|point| point.x).reduce(f64::max)?;
    let settled = || {
        figure
            .points()
            .filter(|point| point.x >= EARLY_SHARE * last)
    };
    let first = settled().map(|point| point.x).reduce(f64::min)?;
    let values = || settled().flat_map(Point::heights);
    // Do not clip a curve with few points, which would lose its whole first segment.
    (first <= 0.2 * last).then_some([values().reduce(f64::min)?, values().reduce(f64::max)?])
}
