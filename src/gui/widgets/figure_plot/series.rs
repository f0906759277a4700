//! A series on the screen: its band, its line or bars, its markers and its entry in a legend.

use egui::{
    Align, Color32, Layout, Painter, Pos2, Rect, RichText, Sense, Shape, Stroke, TextStyle,
    TextWrapMode, Ui, Vec2, WidgetText, vec2,
};
use egui_plot::{Bar, BarChart, FilledArea, Line, LineStyle, PlotUi};
use rbmscope_figures::figure::{Point, Series, Style};
use rbmscope_figures::marker::{Marker, Outline, crowding};

use super::{FigurePlot, on_screen};
use crate::gui::theme::figure_colour;

pub const MARKER_RADIUS: f32 = 5.0;
/// A line with more points than this is thinned.
const MOST_POINTS: usize = 600;
const SAMPLE_SIZE: Vec2 = vec2(16.0, 12.0);

impl FigurePlot<'_> {
    pub(super) fn draw_series(&self, plot: &mut PlotUi<'_>, series: &Series, dark: bool) {
        let colour = figure_colour(series.colour, dark);
        let points = thinned(series);
        self.draw_band(plot, series, &points, colour);
        let places: Vec<[f64; 2]> = points
            .iter()
            .filter_map(|point| self.shares(point.x, point.y))
            .collect();
        let line = |width: f32| {
            Line::new("", spaced(&places))
                .color(colour)
                .width(width)
                .allow_hover(false)
        };
        match series.style {
            Style::Bars(width) => plot.bar_chart(self.bars(&places, width, colour)),
            Style::Markers(_) => {}
            _ if places.len() < 2 => {}
            Style::Line if series.colour == self.selected => plot.line(line(2.6 * self.thickness)),
            Style::Line => plot.line(line(1.6 * self.thickness)),
            Style::Dashed => plot.line(line(1.2 * self.thickness).style(LineStyle::dashed_dense())),
            Style::Faint => plot.line(line(0.8).color(colour.gamma_multiply(0.55))),
        }
    }

    fn bars(&self, tops: &[[f64; 2]], width: f64, colour: Color32) -> BarChart {
        let length = self.rulers[0].value(1.0) - self.rulers[0].value(0.0);
        let bars = tops
            .iter()
            .map(|&[x, y]| Bar::new(x, y).fill(colour).stroke(Stroke::NONE));
        BarChart::new("", bars.collect())
            .width(0.9 * width / length)
            .allow_hover(false)
    }

    fn draw_band(
        &self,
        plot: &mut PlotUi<'_>,
        series: &Series,
        points: &[&Point],
        colour: Color32,
    ) {
        let edges = points.iter().filter_map(|point| {
            let [lower, upper] = point.band?.map(|y| self.shares(point.x, y));
            Some([lower?, upper?])
        });
        let edges: Vec<[[f64; 2]; 2]> = edges.collect();
        if series.has_band_bars() {
            for bar in edges {
                plot.line(
                    Line::new("", bar.to_vec())
                        .color(colour)
                        .width(2.0)
                        .allow_hover(false),
                );
            }
        } else if edges.len() > 1 {
            let column = |edge: usize, axis: usize| {
                edges
                    .iter()
                    .map(|bar| bar[edge][axis])
                    .collect::<Vec<f64>>()
            };
            let area = FilledArea::new("", &column(0, 0), &column(0, 1), &column(1, 1));
            plot.add(
                area.fill_color(colour.gamma_multiply(0.2))
                    .allow_hover(false),
            );
        }
    }

    pub(super) fn paint_markers(&self, ui: &Ui, frame: Rect, series: &Series) {
        let painter = ui.painter_at(frame.expand(3.0));
        let colour = figure_colour(series.colour, ui.visuals().dark_mode);
        let mut marked = Vec::new();
        for point in thinned(series) {
            marked.extend(series.markers(point).map(|marker| (marker, point)));
        }
        let radius = MARKER_RADIUS * self.thickness * crowding(marked.len()) as f32;
        for (marker, point) in marked {
            if let Some(shares) = self.shares(point.x, point.y) {
                paint_marker(&painter, on_screen(frame, shares), marker, radius, colour);
            }
        }
    }
}

/// Subsamples a long series. It keeps the ends and each chunk's lowest and highest points, so that no peak is lost.
fn thinned(series: &Series) -> Vec<&Point> {
    let points = &series.points;
    if points.len() <= MOST_POINTS {
        return points.iter().collect();
    }
    let mut kept = vec![&points[0]];
    for stretch in points.chunks(points.len().div_ceil(MOST_POINTS / 2)) {
        let lowest = stretch.iter().min_by(|a, b| a.y.total_cmp(&b.y));
        let highest = stretch.iter().max_by(|a, b| a.y.total_cmp(&b.y));
        kept.extend(lowest.into_iter().chain(highest));
    }
    kept.extend(points.last());
    kept.sort_by(|a, b| a.x.total_cmp(&b.x));
    kept.dedup();
    kept
}

/// Drops points within a pixel or two of the previous one, which would make the line's width uneven.
fn spaced(places: &[[f64; 2]]) -> Vec<[f64; 2]> {
    const NEAR: [f64; 2] = [0.004, 0.012];
    let mut kept = places.to_vec();
    kept.dedup_by(|later, earlier| {
        (0..2).all(|axis| (later[axis] - earlier[axis]).abs() < NEAR[axis])
    });
    kept.extend(places.last().filter(|last| kept.last() != Some(last)));
    kept
}

fn paint_marker(painter: &Painter, centre: Pos2, marker: Marker, radius: f32, colour: Color32) {
    let place = |&[x, y]: &[f64; 2]| centre + radius * vec2(x as f32, y as f32);
    let stroke = Stroke::new(0.28 * radius, colour);
    match marker.outline() {
        Outline::Disc(size) => _ = painter.circle_filled(centre, size as f32 * radius, colour),
        Outline::Ring(size) => _ = painter.circle_stroke(centre, size as f32 * radius, stroke),
        Outline::Polygon(corners) => {
            painter.add(Shape::convex_polygon(
                corners.iter().map(place).collect(),
                colour,
                Stroke::NONE,
            ));
        }
        Outline::Strokes(strokes) => {
            for ends in strokes {
                painter.line_segment(ends.each_ref().map(place), stroke);
            }
        }
    }
}

pub fn legend_entry(ui: &mut Ui, series: &Series) {
    let name = WidgetText::from(RichText::new(series.legend_name()).small()).into_galley(
        ui,
        Some(TextWrapMode::Extend),
        f32::INFINITY,
        TextStyle::Small,
    );
    // Allocate the entry as one piece, so that a line never breaks between the swatch and its name.
    let width = SAMPLE_SIZE.x + ui.spacing().item_spacing.x + name.size().x;
    let size = vec2(width, name.size().y.max(SAMPLE_SIZE.y));
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
        sample(ui, series);
        ui.label(name);
    });
    ui.add_space(4.0);
}

/// Draws a swatch in the series' style, for a legend or a tooltip.
pub fn sample(ui: &mut Ui, series: &Series) {
    let colour = figure_colour(series.colour, ui.visuals().dark_mode);
    let (rect, _) = ui.allocate_exact_size(SAMPLE_SIZE, Sense::hover());
    let ends = [rect.left_center(), rect.right_center()];
    match series.style {
        Style::Markers(marker) => {
            paint_marker(ui.painter(), rect.center(), marker, MARKER_RADIUS, colour)
        }
        Style::Dashed => ui
            .painter()
            .extend(Shape::dashed_line(&ends, (1.5, colour), 4.0, 2.0)),
        _ => _ = ui.painter().line_segment(ends, (3.0, colour)),
    }
}

#[cfg(test)]
mod tests {
    use egui_kittest::Harness;
    use egui_kittest::kittest::Queryable;
    use rbmscope_figures::palette::Colour;

    use super::*;

    #[test]
    fn a_legend_breaks_its_lines_only_between_entries() {
        let names = ["positive", "negative", "quiet positive", "quiet negative"];
        let series = names.map(|name| Series::new(name, Colour::Ink, Style::Line, []));
        for width in (130..250).step_by(6) {
            let legend = |ui: &mut Ui, has_fonts: &mut bool| {
                if std::mem::replace(has_fonts, true) {
                    ui.horizontal_wrapped(|ui| series.iter().for_each(|one| legend_entry(ui, one)));
                } else {
                    crate::gui::theme::install(ui.ctx());
                }
            };
            let mut harness = Harness::builder()
                .with_size(vec2(width as f32, 200.0))
                .build_ui_state(legend, false);
            harness.run_steps(3);
            let labels = names.map(|name| harness.get_by_label(name).rect());
            assert!(labels[3].top() > labels[0].top(), "one line at {width}");
            for label in labels {
                // No name may start left of the first, which would mean that its swatch was left on the previous line.
                assert!(label.left() >= labels[0].left() - 1.0, "at {width}");
                assert!(label.right() <= width as f32, "at {width}");
            }
        }
    }
}
