//! Fix some of a table's columns, and see what the model then expects of the others.

use super::comparison::{cells_of_data, grid};
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::arm_colour;
use crate::gui::widgets::{DistributionPlot, header, short_text, warn_if_discriminative};
use egui::{Align2, Button, Ui};
use rbmscope_core::dataset::{Column, ColumnKind, Dataset};
use rbmscope_core::measure::missing_cells::Completions;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::Content;
use rbmscope_figures::tables::Distribution;
use rbmscope_lab::experiment::View;
use rbmscope_lab::runner::{Computation, Latest};
use rbmscope_lab::store::label_column;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// With fewer effective chains than this, the histograms are called rough.
const FEWEST_CHAINS: f64 = 30.0;

/// The bin that each fixed histogram is held at, by the histogram's place. A label's histogram comes first.
type Fixed = BTreeMap<usize, usize>;

#[derive(Serialize, Deserialize)]
pub struct Expectations {
    distributions: Vec<Distribution>,
    is_rough: bool,
}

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
        let Some(Expectations {
            distributions,
            is_rough,
        }) = self.expected.value()
        else {
            ui.weak("Drawing samples…");
            return;
        };
        scene.offer("Expectations", || {
            Content::Table(Distribution::table(distributions))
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
        let rbm = &snapshot.rbm;
        let columns = super::columns_of(rbm);
        let label = label_column(&snapshot).map(|name| {
            let column = Column {
                name,
                kind: ColumnKind::Category {
                    values: snapshot.class_names(),
                    shares: Vec::new(),
                },
            };
            Distribution::of(
                &column,
                &Vec::from_iter(
                    data.train
                        .iter()
                        .flat_map(|train| &train.labels)
                        .map(|&class| f32::from(class)),
                ),
            )
        });
        let (first, class) = (
            usize::from(label.is_some()),
            fixed.get(&0).filter(|_| label.is_some()),
        );
        let of_columns = columns
            .iter()
            .zip(cells_of_data(&data, columns))
            .map(|(column, cells)| Distribution::of(column, &cells));
        let distributions: Vec<Distribution> = label.into_iter().chain(of_columns).collect();

        let mut row = rbm.layout.states(1);
        class
            .into_iter()
            .for_each(|class| row.set(0, columns.units() + class, true));
        for (&place, &bin) in fixed.range(first..) {
            let cell = distributions[place].cell_at(bin);
            let is_grey = matches!(columns[place - first].kind, ColumnKind::Grey { .. });
            columns.set_cell(
                row.row_mut(0),
                place - first,
                if is_grey { cell.round() } else { cell },
            );
        }
        let free = Vec::from_iter(
            (0..columns.len()).filter(|column| !fixed.contains_key(&(first + column))),
        );
        if free.is_empty() && (first == 0 || class.is_some()) {
            return Expectations {
                distributions,
                is_rough: false,
            };
        }
        let chains = (60_000_000 / (rbm.visible() * (rbm.hidden() + 100))).clamp(100, 4000);
        let completions = Completions::of(rbm, &row.values(0), &free, class.is_some(), chains);
        let expected = distributions.into_iter().enumerate().map(|(place, of)| {
            match place.checked_sub(first) {
                _ if fixed.contains_key(&place) => of,
                Some(column) => {
                    of.with_model(completions.cells(free.partition_point(|&other| other < column)))
                }
                None => of.with_model(
                    (0_u16..)
                        .map(f32::from)
                        .zip(completions.class_probabilities()),
                ),
            }
        });
        Expectations {
            distributions: expected.collect(),
            is_rough: completions.effective_chains() < FEWEST_CHAINS,
        }
    }
}
