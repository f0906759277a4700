//! A small histogram of one column: grey bars for the data, and an outline for the model.

use super::{named, percent, short_text};
use crate::gui::theme::HIGHLIGHT;
use crate::gui::widgets::PointerTip;
use egui::{Align2, Color32, Rect, Role, Sense, Stroke, Ui, pos2};
use rbmscope_figures::tables::Distribution;

const LINE: f32 = 13.0;

#[derive(Clone, Copy)]
pub struct DistributionPlot<'a> {
    pub of: &'a Distribution,
    pub model_colour: Color32,
    /// The bin that the column is held at.
    pub fixed: Option<usize>,
    pub is_clickable: bool,
}

impl DistributionPlot<'_> {
    /// Draws the bars with their labels below. Returns the bin that was clicked.
    pub fn show(self, ui: &mut Ui, rect: Rect) -> Option<usize> {
        let (of, bars) = (self.of, rect.with_max_y(rect.bottom() - LINE));
        let (bins, top) = (
            of.data.len(),
            of.data
                .iter()
                .chain(&of.model)
                .copied()
                .fold(1e-6, f32::max),
        );
        let width = bars.width() / bins as f32;
        let left = |bin: usize| bars.left() + width * bin as f32;
        let level = |share: f32| bars.bottom() - bars.height() * share / top;
        let gap = if of.has_numbers() {
            0.0
        } else {
            (0.12 * width).min(6.0)
        };
        let bar = |bin: usize, y: f32| {
            Rect::from_min_max(
                pos2(left(bin) + gap, y),
                pos2(left(bin + 1) - gap, bars.bottom()),
            )
        };
        let (painter, grey) = (
            ui.painter(),
            ui.visuals().weak_text_color().gamma_multiply(0.35),
        );
        for (bin, &share) in of.data.iter().enumerate() {
            painter.rect_filled(bar(bin, level(share)), 0.0, grey);
        }
        if let Some(bin) = self.fixed {
            painter.rect_filled(bar(bin, bars.top()), 0.0, HIGHLIGHT);
        }
        let stroke = Stroke::new(1.8, self.model_colour);
        let tops = of
            .model
            .iter()
            .enumerate()
            .map(|(bin, &share)| bar(bin, level(share)));
        if of.has_numbers() {
            painter.line(
                tops.flat_map(|bar| [bar.left_top(), bar.right_top()])
                    .collect(),
                stroke,
            );
        } else {
            tops.for_each(|bar| {
                _ = painter.line(
                    vec![
                        bar.left_bottom(),
                        bar.left_top(),
                        bar.right_top(),
                        bar.right_bottom(),
                    ],
                    stroke,
                )
            });
        }
        if !of.has_numbers() && width >= 8.0 {
            for bin in 0..bins {
                short_text(
                    ui,
                    pos2(left(bin) + 0.5 * width, bars.bottom()),
                    Align2::CENTER_TOP,
                    &of.label(bin),
                    (width - 4.0).max(11.0),
                );
            }
        } else {
            short_text(
                ui,
                bars.left_bottom(),
                Align2::LEFT_TOP,
                &of.ends()[0],
                0.5 * bars.width(),
            );
            short_text(
                ui,
                bars.right_bottom(),
                Align2::RIGHT_TOP,
                &of.ends()[1],
                0.5 * bars.width(),
            );
        }

        let sense = if self.is_clickable {
            Sense::click()
        } else {
            Sense::hover()
        };
        let response = named(
            ui.interact(rect, ui.scope_id().with(&of.column.name), sense),
            Role::Image,
            &format!("Histogram of {}", of.column.name),
        );
        let bin = response
            .hover_pos()
            .map(|pointer| (((pointer.x - bars.left()) / width) as usize).min(bins - 1))?;
        let of_model = of.model.get(bin).map_or(String::new(), |&share| {
            format!(", and {} of the model's", percent(share.into()))
        });
        let about = if of.has_numbers() { "about " } else { "" };
        let tip = format!(
            "{} is {about}{}\nin {} of the data's rows{of_model}",
            of.column.name,
            of.label(bin),
            percent(of.data[bin].into())
        );
        response.tip(tip);
        response.clicked().then_some(bin)
    }
}
