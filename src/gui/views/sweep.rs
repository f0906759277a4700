//! Makes an arm for each value of one setting, and plots a metric against that setting.

use egui::{Role, TextEdit, Ui};

use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{FigurePlot, choose, named};
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{Key, Kind, SETTINGS, Scope, Setting, Settings};
use rbmscope_figures::figure::Figure;
use rbmscope_figures::{Content, charts};
use rbmscope_lab::experiment::Revision;
use rbmscope_lab::history::Record;
use rbmscope_lab::runner::{Command, Latest};

#[derive(Clone, PartialEq)]
struct SweepKey {
    record: ByIdentity<Record>,
    setting: &'static Setting,
    like: Settings,
    metric: Metric,
    rows: u64,
}

pub struct Sweep {
    setting: &'static Setting,
    values: String,
    metric: Option<Metric>,
    trouble: Option<String>,
    figure: Latest<SweepKey, Option<Figure>>,
}

impl Default for Sweep {
    fn default() -> Self {
        Self {
            setting: Key::Rate.setting(),
            values: String::new(),
            metric: None,
            trouble: None,
            figure: Latest::default(),
        }
    }
}

impl Sweep {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) {
        let mut metrics = vec![scene.record.decisive_metric(scene.accuracy())];
        let others = Metric::ALL
            .iter()
            .copied()
            .filter(|&metric| scene.record.has_measured(metric) && !metrics.contains(&metric));
        metrics.extend(Vec::from_iter(others));
        let settings = scene.settings();
        ui.horizontal(|ui| {
            ui.label("Try these values of");
            let can_sweep = |setting: &&Setting| {
                setting.scope != Scope::Shared
                    && !matches!(
                        setting.kind,
                        Kind::Path | Kind::Offsets | Kind::ColumnTypes | Kind::Formula(_)
                    )
                    && settings.uses(setting)
            };
            choose(
                ui,
                "The setting to sweep",
                &mut self.setting,
                SETTINGS
                    .iter()
                    .filter(can_sweep)
                    .map(|setting| (setting, setting.full_label())),
            );
            let field = TextEdit::singleline(&mut self.values)
                .id_salt("values")
                .hint_text("values, such as 0.01, 0.1, 0.3")
                .desired_width((ui.available_width() - 100.0).max(40.0));
            let field = named(ui.add(field), Role::TextInput, "The values to sweep")
                .on_hover_text(format!("Each must be {}.", self.setting.allowed()));
            let entered =
                field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
            if entered
                | ui.button("Make arms")
                    .on_hover_text(
                        "A copy of the selected arm for each value, trained from the start.",
                    )
                    .clicked()
            {
                match Revision::sweep(
                    scene.arm_name(),
                    &scene.as_overrides(),
                    self.setting,
                    &self.values,
                ) {
                    Ok(revision) => {
                        self.trouble = None;
                        scene.revise(revision);
                        scene.send(Command::Play);
                    }
                    Err(error) => self.trouble = Some(error.to_string()),
                }
            }
        });
        self.trouble
            .iter()
            .for_each(|trouble| _ = ui.colored_label(ui.visuals().error_fg_color, trouble));
        let mut metric = self.metric.unwrap_or(metrics[0]);
        ui.horizontal(|ui| {
            if choose(
                ui,
                "The metric to plot",
                &mut metric,
                metrics
                    .iter()
                    .map(|&metric| (metric, charts::metric_label(metric))),
            ) {
                self.metric = Some(metric);
            }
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
        self.plot(ui, scene, settings, metric);
    }

    fn plot(&mut self, ui: &mut Ui, scene: &Scene, like: Settings, metric: Metric) {
        let record = ByIdentity(scene.record.clone());
        let key = SweepKey {
            record,
            setting: self.setting,
            like,
            metric,
            rows: scene.rows_shown(),
        };
        self.figure.update(key, &scene.wake, |key| {
            charts::sweep(&key.record.0, key.setting, &key.like, key.metric, key.rows)
        });
        let Some(Some(figure)) = self.figure.value() else {
            ui.weak("Make arms for some values, and their curve appears here.");
            return;
        };
        scene.offer("Sweep", || Content::Plot(figure.clone()));
        FigurePlot::new(figure, "sweep", scene).show_with_values(ui, "");
    }
}
