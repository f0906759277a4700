//! Fix some of a table's columns, and see what the model then expects of the others.

use std::sync::Arc;

use egui::{Align2, Button, Ui};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::tables::{Expectations, Fixed};
use rbmscope_figures::{Content, charts};
use rbmscope_lab::experiment::View;
use rbmscope_lab::runner::{Computation, Latest};

use super::comparison::grid;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::arm_colour;
use crate::gui::widgets::{DistributionPlot, header, short_text, warn_if_discriminative};

#[derive(Default)]
pub struct WhatIf {
    fixed: Fixed,
    expected: Latest<(ByIdentity<Snapshot>, Fixed), Expectations>,
}

impl WhatIf {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>) {
        header(
            ui,
            scene,
            View::Draw,
            "What if",
            "grey bars are all the data, and lines are what the model expects",
            |ui, _| {
                if ui
                    .add_enabled(!self.fixed.is_empty(), Button::new("Free all"))
                    .on_hover_text("Let every column vary again.")
                    .clicked()
                {
                    self.fixed.clear();
                }
            },
        );
        warn_if_discriminative(
            ui,
            snapshot,
            "expectations of other columns than the label mean",
        );
        let (key, data) = (
            (ByIdentity(snapshot.clone()), self.fixed.clone()),
            ByIdentity(scene.record.inputs.data.clone()),
        );
        self.expected
            .update_in_worker(key, &scene.wake, |key| (key, data), Expect);
        let Some(
            expected @ Expectations {
                distributions,
                is_rough,
            },
        ) = self.expected.value()
        else {
            ui.weak("Drawing samples…");
            return;
        };
        scene.offer("Expectations", || {
            Content::Histograms(expected.histograms(
                charts::moment_name(&scene.record, scene.run, snapshot),
                &self.fixed,
            ))
        });
        match is_rough {
            true => ui.colored_label(
                ui.visuals().warn_fg_color,
                "These lines are rough, because only a few of the chains carry the weight.",
            ),
            false => ui.label(
                "Click a bar to fix its column at that value. Click it again to free the column.",
            ),
        };
        let model_colour = arm_colour(ui, &scene.record, scene.arm);
        grid(ui, distributions.len(), |ui, place, rect| {
            let (of, fixed) = (&distributions[place], self.fixed.get(&place).copied());
            let value = fixed.map_or(String::new(), |bin| format!(" = {}", of.label(bin)));
            short_text(
                ui,
                rect.left_top(),
                Align2::LEFT_TOP,
                &format!("{}{value}", of.column.name),
                rect.width(),
            );
            match (DistributionPlot {
                of,
                model_colour,
                fixed,
                is_clickable: true,
            })
            .show(ui, rect.with_min_y(rect.top() + 15.0))
            {
                Some(bin) if fixed == Some(bin) => _ = self.fixed.remove(&place),
                Some(bin) => _ = self.fixed.insert(place, bin),
                None => {}
            }
        });
    }
}

/// Samples the columns that are not fixed.
pub struct Expect;

impl Computation for Expect {
    type Input = ((ByIdentity<Snapshot>, Fixed), ByIdentity<Dataset>);
    type Output = Expectations;

    fn compute(((ByIdentity(snapshot), fixed), ByIdentity(data)): Self::Input) -> Self::Output {
        Expectations::of(&snapshot, &data, &fixed)
    }
}
