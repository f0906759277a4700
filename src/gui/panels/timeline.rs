//! The timeline: rewind, play history as a film, and fork.

use std::time::Duration;

use egui::{
    Align, Align2, Button, FontId, Layout, ProgressBar, Rect, Role, Sense, Stroke, Ui, pos2, vec2,
};
use rbmscope_core::settings::show_number;

use super::early_history::EarlyHistory;
use crate::gui::action::{Dialog, DisplayChange};
use crate::gui::scene::Scene;
use crate::gui::theme::ACCENT;
use crate::gui::widgets::PointerTip;
use crate::gui::widgets::named;

const FILM_SECONDS: f64 = 10.0;
const BUTTONS_WIDTH: f32 = 150.0;

#[derive(Default)]
pub struct Timeline {
    /// The playback position of the film, as a fractional index into the kept moments.
    film: Option<f64>,
    early_history: EarlyHistory,
}

impl Timeline {
    pub fn update(&mut self, scene: &Scene) {
        self.early_history.update(scene);
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) {
        self.roll_film(ui, scene);
        ui.allocate_ui_with_layout(
            vec2(ui.available_width(), 42.0),
            Layout::right_to_left(Align::Center),
            |ui| {
                // The buttons' room is kept while they are hidden, so that the track does not move under the pointer.
                let (room, _) = ui.allocate_exact_size(vec2(BUTTONS_WIDTH, 42.0), Sense::hover());
                let layout = egui::UiBuilder::new()
                    .max_rect(room)
                    .layout(Layout::right_to_left(Align::Center));
                self.buttons(&mut ui.new_child(layout), scene);
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    let text = scene
                        .rewound
                        .and(scene.snapshot())
                        .map_or("Epochs".to_owned(), |shown| {
                            format!("Epoch {}", scene.epoch_text(shown.rows))
                        });
                    let label = egui::Label::new(egui::RichText::new(text).strong()).truncate();
                    ui.add_sized([(0.35 * ui.available_width()).min(96.0), 20.0], label);
                    match self.early_history.progress() {
                        Some(done) => replaying(ui, done),
                        None => self.track(ui, scene),
                    }
                });
            },
        );
    }

    fn buttons(&mut self, ui: &mut Ui, scene: &Scene) {
        if scene.rewound.is_none() {
            ui.weak("Drag to go back in time");
            return;
        }
        if scene.last_epoch.is_none() {
            fork_button(ui, scene);
        }
        if ui
            .button("Live")
            .on_hover_text("Show the newest moment (End).")
            .clicked()
        {
            scene.display(DisplayChange::Rewind(None));
        }
        if ui
            .add(Button::new("Film").selected(self.film.is_some()))
            .on_hover_text("Play the history from here.")
            .clicked()
        {
            scene.display(DisplayChange::ToggleFilm);
        }
    }

    fn roll_film(&mut self, ui: &Ui, scene: &Scene) {
        if scene.toggles_film.take() {
            let from = scene.rewound.map_or(0, |rows| {
                scene.timeline.partition_point(|moment| moment.rows < rows)
            });
            self.film = self.film.is_none().then_some(from as f64);
            return scene.display(DisplayChange::Rewind(scene.rewound.or(Some(0))));
        }
        let Some(place) = self.film.take().filter(|_| scene.rewound.is_some()) else {
            return;
        };
        let moments_a_second = (scene.timeline.len() as f64 / FILM_SECONDS).max(3.0);
        let place =
            place + moments_a_second * f64::from(ui.input(|input| input.unstable_dt).min(0.2));
        let rows = scene.timeline.get(place as usize).map(|moment| moment.rows);
        scene.display(DisplayChange::Rewind(rows));
        self.film = rows.map(|_| place);
        ui.ctx().request_repaint_after(Duration::from_millis(40));
    }

    /// Draws the timeline's slider. Its axis is √epoch, which gives the early moments more room.
    fn track(&mut self, ui: &mut Ui, scene: &Scene) {
        let (rect, response) = ui.allocate_exact_size(
            vec2(ui.available_width() - 8.0, 40.0),
            Sense::click_and_drag(),
        );
        let response = named(response, Role::Slider, "Timeline");
        let (record, newest) = (
            scene.record.clone(),
            scene.timeline.last().map_or(0, |moment| moment.rows),
        );
        let (track, end) = (
            rect.shrink2(vec2(10.0, 0.0)),
            record.inputs.rows_at(record.epochs()).max(newest).max(1) as f32,
        );
        let at = |rows: u64| {
            pos2(
                track.left() + track.width() * (rows as f32 / end).sqrt(),
                rect.top() + 17.0,
            )
        };
        if let Some(pointer) = response.interact_pointer_pos() {
            let nearest = scene
                .timeline
                .iter()
                .map(|moment| moment.rows)
                .min_by(|&a, &b| {
                    (at(a).x - pointer.x)
                        .abs()
                        .total_cmp(&(at(b).x - pointer.x).abs())
                });
            scene.display(DisplayChange::Rewind(nearest.filter(|&rows| rows < newest)));
            self.film = None;
            ui.ctx().request_repaint();
        }

        let (painter, visuals) = (ui.painter(), ui.visuals());
        let shown = at(scene.snapshot().map_or(0, |snapshot| snapshot.rows));
        painter.line_segment(
            [at(0), at(end as u64)],
            Stroke::new(4.0, visuals.widgets.inactive.bg_fill),
        );
        painter.line_segment(
            [at(0), at(newest)],
            Stroke::new(4.0, ACCENT.gamma_multiply(0.4)),
        );
        painter.line_segment([at(0), shown], Stroke::new(4.0, ACCENT));
        let mut last_label = f32::MIN;
        for epoch in std::iter::once(0.0).chain(
            (-2..10).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power))),
        ) {
            let tick = at(record.inputs.rows_at(epoch));
            if tick.x > last_label + 48.0 && tick.x <= track.right() + 0.5 {
                painter.text(
                    tick + vec2(0.0, 9.0),
                    Align2::CENTER_TOP,
                    show_number(epoch),
                    FontId::proportional(11.0),
                    visuals.weak_text_color(),
                );
                last_label = tick.x;
            }
        }
        let (plan, mut tip) = (
            &record.plans[scene.arm],
            "Drag to rewind every view. Training goes on meanwhile.".to_owned(),
        );
        for (index, step) in plan
            .steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.rows as f32 <= end)
        {
            let point = at(step.rows) - vec2(0.0, 6.0);
            painter.add(egui::Shape::convex_polygon(
                vec![point, point + vec2(-5.0, -8.0), point + vec2(5.0, -8.0)],
                visuals.text_color(),
                Stroke::NONE,
            ));
            if response.hover_pos().is_some_and(|pointer| {
                Rect::from_center_size(point, vec2(14.0, 40.0)).contains(pointer)
            }) {
                tip = format!(
                    "Epoch {}: {}",
                    scene.epoch_text(step.rows),
                    step.edit.describe(&plan.settings_after(index))
                );
            }
        }
        painter.circle_filled(shown, 7.5, ACCENT);
        response.tip(tip);
    }
}

pub(super) fn fork_button(ui: &mut Ui, scene: &Scene) {
    let fork = ui
        .add_enabled(scene.snapshot().is_some(), Button::new("Fork…"))
        .on_hover_text("Start a new arm from the moment shown, with other settings.");
    if let Some(snapshot) = scene.snapshot().filter(|_| fork.clicked()) {
        scene.show(Dialog::Fork(snapshot.clone()));
    }
}

fn replaying(ui: &mut Ui, done: f32) {
    ui.label(format!(
        "Replaying this seed from its start, {:.0} %",
        100.0 * done
    ));
    ui.add(
        ProgressBar::new(done)
            .desired_height(6.0)
            .desired_width(ui.available_width() - 18.0),
    );
    ui.ctx().request_repaint_after(Duration::from_millis(200));
}
