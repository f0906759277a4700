//! The values under the pointer, each with its seeds.

use egui::{Response, RichText, Ui};

use super::FigurePlot;
use super::series::sample;
use crate::gui::widgets::PointerTip;
use rbmscope_core::settings::show_number;
use rbmscope_figures::figure::{Point, Series, Style};
use rbmscope_figures::marker::Marker;

const MOST_LINES: usize = 16;
/// The tooltip lists a marker if the pointer is within this distance of it, as a fraction of the axes.
const NEAR: f64 = 0.05;

impl FigurePlot<'_> {
    pub(super) fn show_values_near(&self, response: &Response, pointer: [f64; 2], hint: &str) {
        let named = self
            .figure
            .series
            .iter()
            .filter(|series| !series.name.is_empty() && series.style != Style::Faint);
        let near: Vec<_> = named
            .filter_map(|series| Some((series, self.nearest(series, pointer)?)))
            .collect();
        if !near.is_empty() {
            response.tip_ui(|ui| self.list(ui, &near, hint));
        }
    }

    fn list(&self, ui: &mut Ui, near: &[(&Series, &Point)], hint: &str) {
        ui.set_max_width(460.0);
        for &(series, point) in near.iter().take(MOST_LINES) {
            ui.horizontal(|ui| {
                sample(ui, series);
                ui.label(self.describe(series, point));
            });
            // A dashed line uses the same estimates as the solid line listed above it, so the warning is not repeated.
            if let Some((count, doubt)) = point.doubts.filter(|_| series.style != Style::Dashed) {
                let seeds = point
                    .seeds
                    .map(|seeds| format!(" in {count} of {} seeds", seeds.counted));
                let text = format!("Not reliable{}: {doubt}.", seeds.unwrap_or_default());
                ui.label(RichText::new(text).small().weak());
            }
        }
        if near.len() > MOST_LINES {
            ui.weak(format!("and {} more", near.len() - MOST_LINES));
        }
        if !hint.is_empty() {
            ui.weak(hint);
        }
    }

    /// The point to describe in the tooltip. A line gives its nearest point in x. Markers give one only if the
    /// pointer is close.
    fn nearest<'a>(&self, series: &'a Series, [x, y]: [f64; 2]) -> Option<&'a Point> {
        let is_scattered = matches!(series.style, Style::Markers(_));
        let distances = series.points.iter().filter_map(|point| {
            let place = self.shares(point.x, point.y)?;
            let up = if is_scattered { place[1] - y } else { 0.0 };
            Some(((place[0] - x).hypot(up), point))
        });
        let (distance, point) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (!is_scattered || distance < NEAR).then_some(point)
    }

    fn describe(&self, series: &Series, point: &Point) -> String {
        let axis = &self.figure.x;
        let x = axis.text_at(point.x, show_number);
        if let Some(word) = self.figure.y.word_at(point.y) {
            return format!("{word}: {x} {}", series.name);
        }
        let place = match axis.unit.as_str() {
            "" => format!("{} {x}", axis.label.to_lowercase()),
            unit => format!("{x}{unit}"),
        };
        let seeds = point
            .seeds
            .map(|seeds| format!(", over {seeds}"))
            .unwrap_or_default();
        let refined = if point.seeds.is_some() && point.marker == Some(Marker::Diamond) {
            " (refined)"
        } else {
            ""
        };
        format!(
            "{} at {place}: {}{seeds}{refined}",
            series.name,
            self.figure.y.text_at(point.y, show_number)
        )
    }
}
