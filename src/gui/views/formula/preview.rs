//! The mask that a draft would give, redrawn as the draft is typed.

use std::sync::Arc;

use egui::Ui;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::formula::{FormulaKind, Name};
use rbmscope_core::kernel::Mask;
use rbmscope_core::mask::RuleName;
use rbmscope_core::settings::{Overrides, Settings, show_links};
use rbmscope_core::train::{Inputs, Snapshot};
use rbmscope_figures::{Image, LinkMap, Painter, ViewOptions};
use serde::{Deserialize, Serialize};

use super::draft::Draft;
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{Painting, Picture, link_map, percent, room_for_units};

/// The text above the picture has this height, in points, so that the picture stays still while one types.
const WORDS_HEIGHT: f32 = 50.0;
/// This many of the units or pixels without links are named.
const MOST_NAMED: usize = 4;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    model: ByIdentity<Snapshot>,
    kind: FormulaKind,
    draft: Overrides,
    viewing: ViewOptions,
    room: [usize; 2],
}

#[derive(Default)]
pub struct Preview(Picture<Subject, (LinkMap, String)>);

impl Preview {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>, draft: &Draft) {
        let formula = draft.last_good_formula();
        if !scene.record.inputs.data.has_rows() && formula.names().any(Name::needs_data) {
            ui.weak("This formula needs the data, which was not found.");
            return;
        }
        if formula.uses(Name::Gradient) || formula.uses(Name::MeanGradient) {
            ui.weak("This rule needs gradients, so its mask can be seen only by training. Race it, and open Mask.");
            return;
        }
        // A pattern does not depend on the weights, so it is not drawn again as they change.
        let model = match draft.kind {
            FormulaKind::Pattern => scene.timeline.first(),
            FormulaKind::Score => scene.settled_snapshot(),
        };
        ui.allocate_ui(egui::vec2(ui.available_width(), WORDS_HEIGHT), |ui| {
            ui.set_min_height(WORDS_HEIGHT);
            ui.label(egui::RichText::new(self.0.about().map_or("", |(_, words)| words)).size(12.5));
        });
        let subject = Subject {
            model: ByIdentity(model.unwrap_or(snapshot).clone()),
            kind: draft.kind,
            draft: draft.overrides(),
            viewing: scene.viewing(ui),
            room: room_for_units(ui, scene),
        };
        if draft.mistake().is_some() {
            ui.multiply_opacity(0.4);
        }
        if let Some(drawn) =
            self.0
                .update_in_worker(ui, subject, &scene.wake, |subject| subject, PaintFormula)
        {
            link_map(ui, scene, "The formula's mask", &drawn.about.0, &drawn);
        }
    }
}

/// Applies a draft to a copy of a model, and paints the links of some units.
pub struct PaintFormula;

impl Painting for PaintFormula {
    type Input = Subject;
    type About = (LinkMap, String);

    fn paint(
        Subject {
            model: ByIdentity(model),
            kind,
            draft,
            viewing,
            room: [columns, lines],
        }: Subject,
    ) -> (Image, Self::About) {
        let mut copy = Snapshot::of(
            model.rbm.clone(),
            Settings {
                rule: RuleName::Fixed,
                ..model.settings.clone()
            },
            model.seed,
        );
        copy.rows = model.rows;
        copy.apply(&draft.into(), &Inputs::new(viewing.data.clone()));
        let (rbm, hidden, pixels) = (&copy.rbm, copy.rbm.hidden(), copy.rbm.layout.pixels());
        let count = hidden.min(columns * lines);
        let units = Vec::from_iter((0..count).map(|place| (2 * place + 1) * hidden / (2 * count)));
        let painter = Painter::links_and_gaps(&rbm.mask, pixels, viewing.dark);
        let (image, map) =
            LinkMap::paint(rbm, &viewing, (&units, columns), &painter, |unit, pixel| {
                rbm.mask.get(unit, pixel).into()
            });
        let subject = match kind {
            FormulaKind::Pattern => "The pattern has",
            FormulaKind::Score => "On the selected arm's weights, the rule would keep",
        };
        (
            image,
            (
                map,
                format!("{subject} {}", describe(&rbm.mask, &viewing.data)),
            ),
        )
    }
}

/// The mask's density, and the units and pixels that it leaves without links.
fn describe(mask: &Mask, data: &Dataset) -> String {
    let (degrees, pixels) = (mask.degrees(data.pixels()), data.pixels());
    let (fewest, most) = (
        degrees.iter().min().unwrap_or(&0),
        degrees.iter().max().unwrap_or(&0),
    );
    let each = if fewest == most {
        show_links((*most).into())
    } else {
        format!("{fewest} to {}", show_links((*most).into()))
    };
    let density = percent(mask.count(pixels) as f64 / (degrees.len() * pixels) as f64);
    let unlinked = |counts: &[u32], noun: &str, name: &dyn Fn(usize) -> String| {
        let without = Vec::from_iter((0..counts.len()).filter(|&place| counts[place] == 0));
        let named =
            Vec::from_iter(without.iter().take(MOST_NAMED).map(|&place| name(place))).join(", ");
        match without.len() {
            0 => String::new(),
            1 => format!(" 1 {noun} has no link ({named})."),
            count => format!(
                " {count} {noun}s have no link ({named}{}).",
                if count > MOST_NAMED { ", …" } else { "" }
            ),
        }
    };
    let noun = if data.columns.is_some() {
        "column"
    } else {
        "pixel"
    };
    let gaps = unlinked(&degrees, "unit", &|unit| unit.to_string())
        + &unlinked(&mask.pixel_use(pixels), noun, &|pixel| {
            format!(
                "{:.16}",
                data.column_name(pixel).unwrap_or(pixel.to_string())
            )
        });
    let gaps = if gaps.is_empty() {
        format!(" Every unit and {noun} has a link.")
    } else {
        gaps
    };
    format!("{density} of all links, {each} for each unit.{gaps}")
}
