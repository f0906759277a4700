//! The columns of a file in the preview, each with its type and its histogram.

use crate::gui::widgets::{DistributionPlot, choose, short_text};
use egui::{Align2, Color32, Rect, Sense, Ui, UiBuilder, pos2, vec2};
use rbmscope_core::dataset::{Column, ColumnKind};
use rbmscope_core::settings::{ColumnType, ColumnTypes, Key, Overrides, Settings, Value};
use rbmscope_data::{Cells, FileColumn, NO_LABEL, Source};
use rbmscope_figures::tables::{Distribution, MOST_LISTED_COLUMNS};
use serde::{Deserialize, Serialize};

const LINE: f32 = 40.0;
const MOST_ROWS: usize = 5000;

#[derive(Serialize, Deserialize)]
pub struct ColumnList {
    lines: Vec<Line>,
    unlisted: usize,
}

#[derive(Serialize, Deserialize)]
struct Line {
    name: String,
    kind: ColumnType,
    /// Why the column is ignored, or how many of its cells are missing.
    remark: String,
    distribution: Option<Distribution>,
}

impl ColumnList {
    pub fn of(source: &Source, cells: &Cells) -> Self {
        let rows = || (0..cells.rows()).step_by(cells.rows().div_ceil(MOST_ROWS));
        let mut data = cells.columns.iter().enumerate();
        let line = |of: &FileColumn| {
            let (mut remark, kind) = (
                of.ignored_as.map_or(String::new(), |ignored| {
                    format!("Ignored, since {}.", ignored.reason())
                }),
                of.kind,
            );
            let distribution =
                if let Some((place, column)) = data.by_ref().take(of.is_data().into()).next() {
                    let missing = (0..cells.rows())
                        .filter(|&row| cells.get(row, place).is_none())
                        .count();
                    remark = if missing > 0 {
                        format!("{missing} missing")
                    } else {
                        remark
                    };
                    Some(Distribution::of(
                        column,
                        &Vec::from_iter(rows().filter_map(|row| cells.get(row, place))),
                    ))
                } else {
                    source
                        .train
                        .labels
                        .as_ref()
                        .filter(|_| kind == Some(ColumnType::Label) && !source.classes.is_empty())
                        .map(|labels| {
                            let kind = ColumnKind::Category {
                                values: source.classes.clone(),
                                shares: Vec::new(),
                            };
                            let classes = rows()
                                .map(|row| labels[row])
                                .filter(|&class| class != NO_LABEL)
                                .map(|class| class as f32);
                            Distribution::of(
                                &Column {
                                    name: of.name.clone(),
                                    kind,
                                },
                                &Vec::from_iter(classes),
                            )
                        })
                };
            Line {
                name: of.name.clone(),
                kind: kind.unwrap_or(ColumnType::Ignore),
                remark,
                distribution,
            }
        };
        Self {
            lines: source
                .columns
                .iter()
                .take(MOST_LISTED_COLUMNS)
                .map(line)
                .collect(),
            unlisted: source.columns.len().saturating_sub(MOST_LISTED_COLUMNS),
        }
    }

    /// A new type is written into `data.columns`. The sites of an alignment have no other type to choose.
    pub fn ui(&self, ui: &mut Ui, shared: &mut Overrides, has_choices: bool) {
        let given = Settings::default().with(shared).columns.unwrap_or_default();
        for line in &self.lines {
            let (rect, _) =
                ui.allocate_exact_size(vec2(ui.available_width() - 8.0, LINE), Sense::hover());
            if !ui.is_rect_visible(rect) {
                continue;
            }
            ui.painter().hline(
                rect.x_range(),
                rect.top() - 1.0,
                ui.visuals().widgets.noninteractive.bg_stroke,
            );
            let (of_type, of_values) = (
                rect.left() + 0.3 * rect.width(),
                rect.left() + 0.3 * rect.width() + 100.0,
            );
            let values = Rect::from_min_max(pos2(of_values, rect.top() + 2.0), rect.max);
            short_text(
                ui,
                rect.left_top() + vec2(0.0, 13.0),
                Align2::LEFT_CENTER,
                &line.name,
                of_type - rect.left() - 6.0,
            );
            match &line.distribution {
                Some(of) => {
                    crate::gui::widgets::caption(
                        ui,
                        rect.left_bottom(),
                        Align2::LEFT_BOTTOM,
                        &line.remark,
                    );
                    DistributionPlot {
                        of,
                        model_colour: Color32::TRANSPARENT,
                        fixed: None,
                        is_clickable: false,
                    }
                    .show(ui, values);
                }
                None => short_text(
                    ui,
                    values.left_top() + vec2(0.0, 11.0),
                    Align2::LEFT_CENTER,
                    &line.remark,
                    values.width(),
                ),
            }
            let own = given
                .iter()
                .find(|(name, _)| name.to_lowercase() == line.name.to_lowercase())
                .map(|(_, kind)| *kind);
            let mut kind = Some(own.unwrap_or(line.kind));
            let types = ColumnType::ALL.map(|kind| (Some(kind), kind.word().to_owned()));
            let choices = types
                .into_iter()
                .chain(own.map(|_| (None, "automatic".to_owned())));
            let place = Rect::from_min_max(
                pos2(of_type, rect.top() + 3.0),
                pos2(of_values, rect.bottom()),
            );
            let mut within = ui.new_child(UiBuilder::new().max_rect(place).id_salt(&line.name));
            if !has_choices {
                within.disable();
            }
            if choose(
                &mut within,
                &format!("Type of {}", line.name),
                &mut kind,
                choices,
            ) {
                set_types(shared, with_type(given.clone(), &line.name, kind));
            }
        }
        if self.unlisted > 0 {
            ui.weak(format!("{} more columns are not listed.", self.unlisted));
        }
    }
}

/// Gives a column a type, or takes its type away. A new label replaces the old one.
fn with_type(mut types: ColumnTypes, name: &str, kind: Option<ColumnType>) -> ColumnTypes {
    let is_replaced = |other: ColumnType| other == ColumnType::Label && kind == Some(other);
    types.retain(|other, own| other.to_lowercase() != name.to_lowercase() && !is_replaced(*own));
    types.extend(kind.map(|kind| (name.to_owned(), kind)));
    types
}

fn set_types(shared: &mut Overrides, types: ColumnTypes) {
    match Value::try_from(&types) {
        Ok(value) if !types.is_empty() => shared.insert(Key::Columns.setting(), value),
        _ => shared.remove(Key::Columns.setting()),
    }
}
