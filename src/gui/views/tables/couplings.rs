//! A map of the pairs of columns that a model ties together, with a list of the strongest.

use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{Painting, Picture, PointerTip, header, heatmap, place};
use egui::{Grid, RichText, ScrollArea, Ui};
use rbmscope_core::dataset::Columns;
use rbmscope_core::settings::show_number;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::tables::{self, Couplings};
use rbmscope_figures::{Content, Heatmap, Image, ViewOptions, charts};
use rbmscope_lab::experiment::View;
use std::sync::Arc;

#[derive(Default)]
pub struct CouplingsView {
    picture: Picture<(ByIdentity<Snapshot>, ViewOptions), Result<Couplings, String>>,
}

impl CouplingsView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &Scene,
        snapshot: &Arc<Snapshot>,
        columns: &Columns,
    ) {
        let title = if columns.is_alignment {
            "Coupled sites"
        } else {
            "Coupled columns"
        };
        header(
            ui,
            scene,
            View::Mask,
            title,
            &format!(
                "how strongly “{}” ties each pair, in nats, once the other columns are known",
                scene.arm_name()
            ),
            |_, _| {},
        );
        let key = (ByIdentity(snapshot.clone()), scene.viewing(ui));
        let Some(drawn) =
            self.picture
                .update_in_worker(ui, key, &scene.wake, |key| key, PaintCouplings)
        else {
            return;
        };
        let couplings = match drawn.about {
            Ok(couplings) => couplings,
            Err(reason) => {
                ui.weak(reason);
                return;
            }
        };
        scene.offer(title, || {
            Content::Heatmap(Heatmap {
                title: charts::moment_name(&scene.record, scene.run, snapshot),
                ..couplings.map.clone()
            })
        });
        let name = |column: usize| scene.record.inputs.data.pixel_name(column);
        let (left, right) = ui
            .available_rect_before_wrap()
            .split_left_right_at_fraction(0.54);
        let mut listed = None;
        place(ui, right.with_min_x(right.left() + 6.0), "pairs", |ui| {
            ui.small(if columns.is_alignment {
                "The strongest pairs that lie at least 5 sites apart"
            } else {
                "The strongest pairs"
            });
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                Grid::new("pairs")
                    .striped(true)
                    .min_row_height(14.0)
                    .spacing([12.0, 1.0])
                    .show(ui, |ui| {
                        for &(a, b, strength) in &couplings.strongest {
                            ui.small(format!("{strength:.2}"));
                            let pair = ui.label(
                                RichText::new(format!("{:.22} and {:.22}", name(a), name(b)))
                                    .size(12.0),
                            );
                            listed = listed.or(pair.hovered().then_some((a, b)));
                            ui.end_row();
                        }
                    });
            });
        });
        place(ui, left, "map", |ui| {
            let shown = heatmap(ui, title, &couplings.map, &drawn);
            listed
                .into_iter()
                .for_each(|(a, b)| shown.mark(ui, Some(b), Some(a)));
            if let Some((a, b)) = shown.pointed.filter(|(a, b)| a != b) {
                let strength = show_number(couplings.map.cell(a, b).1.into());
                shown
                    .response
                    .tip(format!("{} and {}: {strength}", name(a), name(b)));
            }
        });
    }
}

/// Computes and paints a model's couplings.
pub struct PaintCouplings;

impl Painting for PaintCouplings {
    type Input = (ByIdentity<Snapshot>, ViewOptions);
    type About = Result<Couplings, String>;

    fn paint((ByIdentity(snapshot), viewing): Self::Input) -> (Image, Self::About) {
        let rbm = &snapshot.rbm;
        let columns = tables::columns_of(rbm);
        let couplings = match viewing.data.training_bits() {
            Some(rows) => tables::couplings(rbm, columns, rows, viewing.dark),
            None => tables::couplings(
                rbm,
                columns,
                &tables::draw_samples(&snapshot, None, true, 0).rows,
                viewing.dark,
            ),
        };
        (
            couplings
                .as_ref()
                .map_or(Image::from_fn(1, 1, |_, _| [0; 3]), |of| of.map.image()),
            couplings,
        )
    }
}
