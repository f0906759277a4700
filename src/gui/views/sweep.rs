//! Makes an arm for each value of one setting, and plots a metric against that setting.

use egui::{Role, TextEdit, Ui, vec2};
use egui_plot::{Line, Points};

use super::plotted;
use super::table::Row;
use crate::experiment::{Kind, Revision, SETTINGS, Scope, Setting, Settings, Value, show_number};
use crate::gui::scene::Scene;
use crate::gui::theme::arm_colour;
use crate::gui::widgets::{choose, named, still_plot};
use crate::measure::Metric;
use crate::picture::figure::Axis;
use crate::picture::{Content, charts};
use crate::runner::Command;

pub struct Sweep {
    setting: &'static Setting,
    values: String,
    metric: Metric,
    trouble: Option<String>,
}

impl Default for Sweep {
    fn default() -> Self {
        Self { setting: Setting::named("train.rate"), values: String::new(), metric: Metric::Nll, trouble: None }
    }
}

impl Sweep {
    pub fn ui(&mut self, ui: &mut Ui, scene: &mut Scene, rows: &[&Row], metrics: &[Metric]) {
        let settings = scene.settings();
        ui.horizontal(|ui| {
            ui.heading("Sweep");
            let can_sweep = |setting: &&Setting| {
                setting.scope != Scope::Shared
                    && !matches!(setting.kind, Kind::Path | Kind::Offsets)
                    && settings.uses(setting)
            };
            choose(
                ui,
                "The setting to sweep",
                &mut self.setting,
                SETTINGS.iter().filter(can_sweep).map(|setting| (setting, setting.full_label())),
            );
            let field = TextEdit::singleline(&mut self.values)
                .hint_text("values, such as 0.01, 0.1, 0.3")
                .desired_width((ui.available_width() - 100.0).max(40.0));
            let field = named(ui.add(field), Role::TextInput, "The values to sweep")
                .on_hover_text(format!("Each must be {}.", self.setting.allowed()));
            let entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
            if entered
                | ui.button("Make arms")
                    .on_hover_text("A copy of the selected arm for each value, trained from the start.")
                    .clicked()
            {
                match Revision::sweep(scene.arm_name(), &scene.as_overrides(), self.setting, &self.values) {
                    Ok(revision) => {
                        self.trouble = None;
                        scene.revise(revision);
                        scene.send(Command::Play);
                    }
                    Err(error) => self.trouble = Some(error.to_string()),
                }
            }
        });
        self.trouble.iter().for_each(|trouble| _ = ui.colored_label(ui.visuals().error_fg_color, trouble));
        if !metrics.contains(&self.metric) {
            self.metric = metrics.first().copied().unwrap_or(self.metric);
        }
        ui.horizontal(|ui| {
            choose(
                ui,
                "The metric to plot",
                &mut self.metric,
                metrics.iter().map(|&metric| (metric, metric.label().to_owned())),
            );
            ui.add(
                egui::Label::new(
                    egui::RichText::new(format!(
                        "against {}, for arms otherwise like the selected one",
                        self.setting.label.to_lowercase()
                    ))
                    .weak(),
                )
                .truncate(),
            );
        });
        self.plot(ui, scene, &settings, rows);
    }

    fn plot(&self, ui: &mut Ui, scene: &Scene, selected: &Settings, rows: &[&Row]) {
        let (setting, metric) = (self.setting, self.metric);
        let words = if let Kind::Choice(choices) = setting.kind { choices } else { &[] };
        let place = |row: &&Row| {
            let plan = &scene.record.plans[row.arm];
            let settings = plan.settings_at(scene.rows_shown());
            // A value that came mid-run is not the one that the arm trained with.
            let alike = (setting.key == "epochs" || plan.start.get(setting) == settings.get(setting))
                && settings.differences_from(selected).iter().all(|(differing, _)| differing == setting);
            let x = match settings.get(setting).filter(|_| alike)? {
                Value::Float(number) => number,
                Value::Integer(whole) => whole as f64,
                word => words.iter().position(|(choice, _)| Some(*choice) == word.as_str())? as f64,
            };
            Some((x, row.arm, row.point(metric)?.rows))
        };
        let alike: Vec<(f64, usize, u64)> = rows.iter().filter_map(place).collect();
        // An arm that is behind would look worse than it is, so all are taken where the last one stands.
        let common = alike.iter().map(|(_, _, rows)| *rows).min().filter(|_| setting.key != "epochs");
        let at_common = |&(x, arm, own): &(f64, usize, u64)| {
            Some((arm, x, scene.record.point_at(arm, metric, common.unwrap_or(own))?))
        };
        let mut arms: Vec<_> = alike.iter().filter_map(at_common).collect();
        arms.sort_by(|a, b| a.1.total_cmp(&b.1));
        let points: Vec<_> = arms.iter().map(|(arm, x, point)| (*x, point.spread, arm_colour(ui, *arm))).collect();
        if points.len() < 2 {
            ui.weak("Make arms for some values, and their curve appears here.");
            return;
        }
        common.into_iter().for_each(|rows| {
            _ = ui.small(format!(
                "At epoch {}, which all of them have reached. Bars are quartiles.",
                scene.epoch_text(rows)
            ))
        });
        let logarithmic = points[0].0 > 0.0 && points[points.len() - 1].0 >= 20.0 * points[0].0;
        scene.offer("Sweep", || {
            let name = |x: f64| words.get(x as usize).map_or(show_number(x), |(_, name)| (*name).to_owned());
            let marks = points.iter().map(|point| (point.0, name(point.0))).collect();
            let x = Axis { logarithmic, marks, ..Axis::new(setting.full_label()) };
            Content::Plot(charts::across_arms(&scene.record, x, metric, &arms))
        });
        let at = |x: f64| if logarithmic { x.log10() } else { x };
        let marks: Vec<egui_plot::GridMark> = points
            .iter()
            .map(|point| egui_plot::GridMark { value: at(point.0), step_size: f64::from(f32::MAX) })
            .collect();
        let name =
            move |mark: egui_plot::GridMark, _: &std::ops::RangeInclusive<f64>| match words.get(mark.value as usize) {
                Some((_, name)) => (*name).to_owned(),
                None => show_number(if logarithmic { 10_f64.powf(mark.value) } else { mark.value }),
            };
        let weak = ui.visuals().weak_text_color();
        let plot = still_plot(ui, "sweep")
            .set_margin_fraction(vec2(0.08, 0.12))
            .x_grid_spacer(move |_| marks.clone())
            .x_axis_formatter(name);
        plot.show(ui, |plot| {
            plot.line(
                Line::new(
                    "",
                    points.iter().map(|(x, spread, _)| [at(*x), plotted(metric, spread.mean)]).collect::<Vec<_>>(),
                )
                .color(weak),
            );
            for (x, spread, colour) in &points {
                plot.line(
                    Line::new("", [spread.lower, spread.upper].map(|y| [at(*x), plotted(metric, y)]).to_vec())
                        .color(*colour)
                        .width(2.0),
                );
                plot.points(Points::new("", vec![[at(*x), plotted(metric, spread.mean)]]).color(*colour).radius(5.0));
            }
        });
    }
}
