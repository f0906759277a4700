//! Histograms of the degrees, weights, strengths or scores at one moment.

use crate::figure::{Axis, Figure, Guide, GuideKind, Note, Point, Series, Style};
use crate::palette::Colour;
use rbmscope_core::mask::LineSetting;
use rbmscope_core::measure::wiring::Histogram;
use rbmscope_core::train::Snapshot;
use rbmscope_lab::history::Record;

/// What a histogram counts.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Counted {
    #[default]
    Degrees,
    Weights,
    /// The scores by which the mask rule switches links, such as NCG's strengths.
    Scores,
}

/// If scores are requested but the links have none, the histogram shows degrees.
pub fn histogram(record: &Record, run: usize, moment: &Snapshot, counted: Counted) -> Figure {
    let mut figure = Figure {
        title: super::moment_name(record, run, moment),
        y: Axis::new("Links"),
        ..Figure::default()
    };
    let histogram = match (counted, moment.scores()) {
        (Counted::Scores, Some(of)) => {
            figure.x = Axis::new(format!("Link {}", of.words.score));
            let label = format!(
                "{} {}",
                of.words.line,
                rbmscope_core::settings::show_number(of.line.into())
            );
            figure.guides.push(Guide {
                kind: GuideKind::Threshold,
                at: of.line.into(),
                label,
                colour: Colour::Ink,
            });
            if matches!(of.moved_by, LineSetting::Share(_)) {
                figure.notes.push(Note::new(
                    "",
                    "The outer bars also hold all the scores beyond them.",
                ));
            }
            Histogram::of_scores(of.values, [of.bottom, of.top], moment.rbm.layout.pixels())
        }
        (Counted::Weights, _) => {
            figure.x = Axis::new("Weight");
            Histogram::of_weights(&moment.rbm)
        }
        _ => {
            let histogram = Histogram::of_degrees(&moment.rbm.degrees());
            // Widen the axis, or a single bar would fill the plot.
            let end = histogram.from + histogram.width * histogram.counts.len() as f64;
            figure.x = Axis {
                include: vec![histogram.from - 2.0, end + 2.0],
                is_count: true,
                ..Axis::new("Links of a unit")
            };
            figure.y = Axis::new("Hidden units");
            histogram
        }
    };
    figure.y.is_count = true;
    let bars = histogram.counts.iter().enumerate().map(|(bin, &count)| {
        let middle = histogram.from + (bin as f64 + 0.5) * histogram.width;
        Point::new(middle, count as f64)
    });
    let colour = Colour::of_arm(record, record.arm_of(run));
    figure
        .series
        .push(Series::new(&figure.y.label, colour, Style::Bars(histogram.width), bars).unlisted());
    figure
}
