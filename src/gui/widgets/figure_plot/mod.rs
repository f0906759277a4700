//! Draws a `Figure` in the window. Points are plotted as fractions along the figure's own rulers, so the axes match the
//! exported ones.

mod labels;
mod series;
mod tooltip;

use egui::{Align2, Color32, Label, Rect, Response, RichText, Sense, TextStyle, Ui, pos2, vec2};
use egui_plot::{AxisHints, GridMark, HLine, LineStyle, Plot, PlotBounds, PlotUi, VLine};

use crate::gui::scene::Scene;
use crate::gui::theme::figure_colour;
use labels::Labels;
use rbmscope_figures::figure::{Axis, Figure, Guide, GuideKind, Series, Style};
use rbmscope_figures::palette::Colour;
use rbmscope_figures::ruler::Ruler;

const NARROWEST_Y_AXIS: f32 = 36.0;
const X_TITLE_HEIGHT: f32 = 14.0;
/// A plot with at least this much room lists its notes under it, each on a line of its own.
const TALL: f32 = 420.0;

pub struct FigurePlot<'a> {
    figure: &'a Figure,
    id: &'a str,
    rulers: [Ruler; 2],
    /// The colour of the selected arm, whose series are drawn on top and labelled first.
    selected: Colour,
    thickness: f32,
    legend: bool,
    names_points: bool,
    names_changes: bool,
    caveat: &'a str,
    cursor: Option<(f64, Color32)>,
}

pub struct Shown {
    pub response: Response,
    /// The pointer's x coordinate, in the figure's own units.
    pub pointer_x: Option<f64>,
    /// The pointer's position, as a fraction of each axis.
    pointer: Option<[f64; 2]>,
}

impl<'a> FigurePlot<'a> {
    pub fn new(figure: &'a Figure, id: &'a str, scene: &Scene) -> Self {
        Self {
            figure,
            id,
            rulers: figure.rulers(),
            selected: Colour::of_arm(&scene.record, scene.arm),
            thickness: scene.thickness(),
            legend: false,
            names_points: false,
            names_changes: false,
            caveat: "",
            cursor: None,
        }
    }

    pub fn legend(self, legend: bool) -> Self {
        Self { legend, ..self }
    }

    /// Writes each series' name beside its marker, where there is room.
    pub fn names_points(self) -> Self {
        Self {
            names_points: true,
            ..self
        }
    }

    /// Sets whether the selected arm's most recent changes are labelled.
    pub fn names_changes(self, names_changes: bool) -> Self {
        Self {
            names_changes,
            ..self
        }
    }

    pub fn caveat(self, caveat: &'a str) -> Self {
        Self { caveat, ..self }
    }

    /// Adds a vertical line that is not part of the figure, such as one for the moment shown.
    pub fn cursor(self, x: Option<f64>, colour: Color32) -> Self {
        Self {
            cursor: x.map(|x| (x, colour)),
            ..self
        }
    }

    /// Fixes the x axis, for a figure that is still growing.
    pub fn x_range(mut self, range: [f64; 2]) -> Self {
        self.rulers[0] = Ruler::new(&Axis::default(), range.into_iter(), [0.02; 2]);
        self
    }

    /// Draws the plot in the remaining space, with a tooltip for the values under the pointer.
    pub fn show_with_values(self, ui: &mut Ui, hint: &str) -> Shown {
        let shown = self.show(ui);
        if let Some(pointer) = shown.pointer.filter(|_| shown.response.hovered()) {
            self.show_values_near(&shown.response, pointer, hint);
        }
        shown
    }

    /// Draws the plot in the remaining space.
    pub fn show(&self, ui: &mut Ui) -> Shown {
        let is_tall =
            ui.available_height() >= TALL && ui.available_width() < 1.2 * ui.available_height();
        if !is_tall {
            self.show_notes(ui, " · ");
        }
        if self.legend {
            ui.horizontal_wrapped(|ui| {
                for listed in self.figure.series.iter().filter(|series| series.in_legend) {
                    series::legend_entry(ui, listed);
                }
            });
        }
        let below = X_TITLE_HEIGHT
            + if is_tall {
                8.0 + 14.0 * self.briefs().len() as f32
            } else {
                0.0
            };
        let size = ui.available_size() - vec2(0.0, below);
        let y_ticks = self.rulers[1].ticks(&self.figure.y, ((size.y / 28.0) as usize).clamp(3, 10));
        let y_axis = y_ticks
            .iter()
            .map(|(_, name)| text_width(ui, &format!("{name:.28}")) + 8.0)
            .fold(NARROWEST_Y_AXIS, f32::max);
        let x_ticks = self.x_ticks(ui, size.x - y_axis - 10.0);
        // The last label on the x axis may reach past the end of the axis.
        let overhang = x_ticks.iter().map(|(share, name)| {
            text_width(ui, name) / 2.0 - (1.0 - *share as f32) * (size.x - y_axis - 30.0)
        });
        let size = size - vec2(overhang.fold(4.0, f32::max), 0.0);
        let (dark, in_order) = (ui.visuals().dark_mode, self.in_drawing_order());
        // Only a threshold can be dragged. Elsewhere a drag must scroll the page.
        let has_threshold = self
            .figure
            .guides
            .iter()
            .any(|guide| guide.kind == GuideKind::Threshold);
        let plot = still_plot(ui, self.id)
            .sense(if has_threshold {
                Sense::click_and_drag()
            } else {
                Sense::click()
            })
            .width(size.x.max(30.0))
            .height(size.y.max(30.0))
            .x_grid_spacer(|_| grid_marks(&x_ticks))
            .y_grid_spacer(|_| grid_marks(&y_ticks))
            .custom_x_axes(vec![axis_hints(AxisHints::new_x(), &x_ticks)])
            .custom_y_axes(vec![axis_hints(
                AxisHints::new_y().min_thickness(y_axis),
                &y_ticks,
            )]);
        let plot = plot.show(ui, |plot| {
            plot.set_plot_bounds(PlotBounds::from_min_max([0.0; 2], [1.0; 2]));
            for series in &in_order {
                self.draw_series(plot, series, dark);
            }
            self.draw_guides(plot, dark);
            plot.pointer_coordinate()
                .map(|pointer| [pointer.x, pointer.y])
        });
        let frame = *plot.transform.frame();
        for series in &in_order {
            self.paint_markers(ui, frame, series);
        }
        self.paint_labels(ui, frame);
        let below_ticks = plot.response.rect.bottom().max(frame.bottom() + 16.0);
        super::caption(
            ui,
            pos2(frame.center().x, below_ticks),
            Align2::CENTER_TOP,
            &self.figure.x.label,
        );
        ui.add_space(X_TITLE_HEIGHT - ui.spacing().item_spacing.y);
        if is_tall {
            ui.add_space(6.0);
            self.show_notes(ui, "\n");
        }
        let pointer_x = plot.inner.map(|[x, _]| self.rulers[0].value(x));
        Shown {
            response: plot.response,
            pointer_x,
            pointer: plot.inner,
        }
    }

    /// The short forms of the figure's notes, each beginning with a capital.
    fn briefs(&self) -> Vec<String> {
        let notes = self.figure.all_notes().into_iter();
        notes
            .filter_map(|note| {
                let mut letters = note.brief.chars();
                Some(letters.next()?.to_uppercase().chain(letters).collect())
            })
            .collect()
    }

    fn show_notes(&self, ui: &mut Ui, separator: &str) {
        let briefs = self.briefs();
        if !briefs.is_empty() {
            ui.add_space(-4.0);
            let label = Label::new(RichText::new(briefs.join(separator)).small().weak())
                .wrap()
                .sense(Sense::hover());
            ui.add(label).on_hover_text(self.figure.note_text());
        }
    }

    /// The ticks of the x axis. A label that would touch the previous one is left out.
    fn x_ticks(&self, ui: &Ui, width: f32) -> Vec<(f64, String)> {
        let mut ticks = self.rulers[0].ticks(&self.figure.x, ((width / 50.0) as usize).min(12));

        let mut free_from = f32::MIN;
        for (share, name) in &mut ticks {
            name.push_str(&self.figure.x.unit);
            let half = text_width(ui, name) / 2.0;
            let middle = *share as f32 * width;
            if middle - half < free_from {
                name.clear();
            } else {
                free_from = middle + half + 6.0;
            }
        }
        ticks
    }

    fn in_drawing_order(&self) -> Vec<&'a Series> {
        let mut series: Vec<&Series> = self.figure.series.iter().collect();
        series.sort_by_key(|series| series.colour == self.selected);
        series
    }

    fn shares(&self, x: f64, y: f64) -> Option<[f64; 2]> {
        Some([self.rulers[0].share(x)?, self.rulers[1].share(y)?])
    }

    fn guide_share(&self, guide: &Guide) -> Option<f64> {
        self.rulers[usize::from(!guide.is_upright())].share(guide.at)
    }

    fn draw_guides(&self, plot: &mut PlotUi<'_>, dark: bool) {
        if let Some((x, colour)) = self.cursor
            && let Some(share) = self.rulers[0].share(x)
        {
            plot.vline(
                VLine::new("", share)
                    .color(colour)
                    .width(2.0)
                    .allow_hover(false),
            );
        }
        for guide in &self.figure.guides {
            let Some(share) = self.guide_share(guide) else {
                continue;
            };
            let colour = figure_colour(guide.colour, dark);
            let upright = VLine::new("", share).color(colour).allow_hover(false);
            match guide.kind {
                GuideKind::Change => plot.vline(upright.style(LineStyle::dotted_dense())),
                GuideKind::Threshold => plot.vline(upright.width(2.5)),
                GuideKind::Level => plot.hline(
                    HLine::new("", share)
                        .color(colour)
                        .style(LineStyle::dashed_loose())
                        .allow_hover(false),
                ),
            }
        }
    }

    fn paint_labels(&self, ui: &Ui, frame: Rect) {
        let dark = ui.visuals().dark_mode;
        let mut labels = Labels::new(ui, frame);
        if !self.caveat.is_empty() {
            labels.add(
                self.caveat,
                ui.visuals().weak_text_color(),
                &[(frame.right_bottom(), Align2::RIGHT_BOTTOM)],
            );
        }
        let is_wanted = |guide: &Guide| {
            self.names_changes && [self.selected, Colour::Weak].contains(&guide.colour)
        };
        for guide in self.figure.named_guides(is_wanted) {
            let Some(share) = self
                .guide_share(guide)
                .filter(|share| (0.0..=1.0).contains(share))
            else {
                continue;
            };
            let places = if guide.is_upright() {
                labels::along_upright(on_screen(frame, [share, 1.0]))
            } else {
                labels::along_level(on_screen(frame, [1.0, share]))
            };
            labels.add(&guide.label, figure_colour(guide.colour, dark), &places);
        }
        if !self.names_points {
            return;
        }
        let marked = self
            .in_drawing_order()
            .into_iter()
            .rev()
            .filter_map(|series| {
                let point = series
                    .points
                    .first()
                    .filter(|_| matches!(series.style, Style::Markers(_)))?;
                Some((series, on_screen(frame, self.shares(point.x, point.y)?)))
            });
        let marked: Vec<_> = marked.collect();
        let reach = series::MARKER_RADIUS * self.thickness + 1.0;
        for &(_, place) in &marked {
            labels.keep_clear(Rect::from_center_size(
                place,
                vec2(2.0 * reach, 2.0 * reach),
            ));
        }
        for (series, place) in marked {
            labels.add(
                &series.legend_name(),
                figure_colour(series.colour, dark),
                &labels::around(place, reach + 2.0),
            );
        }
    }
}

fn text_width(ui: &Ui, text: &str) -> f32 {
    ui.painter()
        .layout_no_wrap(
            text.to_owned(),
            TextStyle::Body.resolve(ui.style()),
            Color32::BLACK,
        )
        .size()
        .x
}

/// A plot that the pointer cannot move.
fn still_plot<'a>(ui: &Ui, id: &str) -> Plot<'a> {
    let lines = ui.visuals().widgets.noninteractive.bg_stroke.color;
    Plot::new(id)
        .min_size(vec2(30.0, 30.0))
        .show_background(false)
        .show_crosshair(false)
        .grid_color(lines.gamma_multiply(0.7))
        .grid_fade(0.0)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
}

fn on_screen(frame: Rect, [x, y]: [f64; 2]) -> egui::Pos2 {
    pos2(
        frame.left() + x as f32 * frame.width(),
        frame.bottom() - y as f32 * frame.height(),
    )
}

/// Converts ticks to grid marks. They get a large step, because egui_plot hides marks with a small one and the ticks
/// are already spaced.
fn grid_marks(ticks: &[(f64, String)]) -> Vec<GridMark> {
    ticks
        .iter()
        .map(|&(value, _)| GridMark {
            value,
            step_size: 100.0,
        })
        .collect()
}

fn axis_hints<'a>(hints: AxisHints<'a>, ticks: &'a [(f64, String)]) -> AxisHints<'a> {
    hints.formatter(|mark, _| {
        let tick = ticks.iter().find(|(share, _)| *share == mark.value);
        tick.map(|(_, name)| format!("{name:.28}"))
            .unwrap_or_default()
    })
}
