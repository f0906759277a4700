//! Plots each estimator's result for one model against the time that it took.

use crate::figure::{Axis, Figure, Guide, GuideKind, Point, Series, Style};
use crate::marker::Marker;
use crate::palette::Colour;
use rbmscope_core::measure::{Doubt, Estimator};

pub struct TimedEstimate {
    pub estimator: Estimator,
    pub seconds: f64,
    pub value: f64,
    pub doubt: Option<Doubt>,
}

const KINDS: [(&str, Marker, Colour); 4] = [
    ("Exact", Marker::Circle, Colour::Arm(0)),
    ("AIS", Marker::Diamond, Colour::Arm(3)),
    ("Monte Carlo", Marker::Up, Colour::Arm(1)),
    ("Truncation", Marker::Square, Colour::Arm(2)),
];

fn estimator_name(estimator: Estimator) -> &'static str {
    let kind = match estimator {
        Estimator::Exact => 0,
        Estimator::Ais(_) => 1,
        Estimator::MonteCarlo { .. } => 2,
        Estimator::Truncation => 3,
    };
    KINDS[kind].0
}

/// `quantity` names what was estimated.
pub fn estimators(title: &str, quantity: &str, estimates: &[TimedEstimate]) -> Figure {
    let time = Axis {
        logarithmic: true,
        unit: " s".to_owned(),
        include: vec![1e-3, 10.0],
        ..Axis::new("Time (s)")
    };
    let mut figure = Figure::new(title, time, Axis::new(quantity));
    let finite = || {
        estimates
            .iter()
            .filter(|estimate| estimate.value.is_finite())
    };
    for (name, marker, colour) in KINDS {
        let points = finite()
            .filter(|estimate| estimator_name(estimate.estimator) == name)
            .map(|estimate| Point {
                doubts: estimate.doubt.map(|doubt| (1, doubt)),
                ..Point::new(estimate.seconds.max(1e-6), estimate.value)
            });
        figure
            .series
            .push(Series::new(name, colour, Style::Markers(marker), points));
    }
    figure.series.retain(|series| !series.points.is_empty());
    if let Some(exact) = finite().find(|estimate| estimate.estimator == Estimator::Exact) {
        let level = Guide {
            kind: GuideKind::Level,
            at: exact.value,
            label: String::new(),
            colour: Colour::Weak,
        };
        figure.guides.push(level);
    }
    figure
}
