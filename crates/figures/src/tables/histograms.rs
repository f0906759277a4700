//! A figure with a small histogram for each column of a table: bars for the data, and a line for the model.

use serde::{Deserialize, Serialize};

use super::{Distribution, left_out};
use crate::Size;
use crate::page::{Anchor, INK, Page, SMALL, WEAK};
use crate::palette::BLUE;

/// In ems. Columns that would not get this much room are left out.
const SMALLEST: [f64; 2] = [6.5, 4.0];

#[derive(Clone, Serialize, Deserialize)]
pub struct Histograms {
    pub title: String,
    /// What the bars and the lines are.
    pub note: String,
    pub columns: Vec<Distribution>,
}

impl Histograms {
    /// A header, then a line for each bin of each column.
    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let mut table = vec![
            ["column", "value", "data", "model"]
                .map(str::to_owned)
                .to_vec(),
        ];
        for of in &self.columns {
            let share =
                |shares: &[f32], bin: usize| shares.get(bin).map_or(String::new(), f32::to_string);
            table.extend((0..of.data.len()).map(|bin| {
                vec![
                    of.column.name.clone(),
                    of.label(bin),
                    share(&of.data, bin),
                    share(&of.model, bin),
                ]
            }));
        }
        table
    }

    pub(crate) fn draw(&self, caveat: &str, size: Size) -> Page {
        let mut page = Page::new(size);
        let (em, top) = (page.em, page.title(&self.title));
        let width = page.width - em;
        let most_across = ((width / (SMALLEST[0] * em)) as usize).max(1);
        let most =
            most_across * (((page.height - top - 3.0 * em) / (SMALLEST[1] * em)) as usize).max(1);
        let height = page.foot(
            caveat,
            &(self.note.clone() + &left_out(self.columns.len(), most)),
        ) - top;

        let count = self.columns.len().clamp(1, most);
        let cell = |across: usize| {
            [
                width / across as f64,
                height / count.div_ceil(across) as f64,
            ]
        };
        let fit =
            |&across: &usize| (cell(across)[0] / SMALLEST[0]).min(cell(across)[1] / SMALLEST[1]);
        let across = (1..=most_across)
            .max_by(|a, b| fit(a).total_cmp(&fit(b)))
            .unwrap_or(1);
        let [wide, tall] = cell(across);
        for (place, of) in self.columns.iter().take(count).enumerate() {
            let [left, above] = [
                0.9 * em + wide * (place % across) as f64,
                top + tall * (place / across) as f64,
            ];
            draw_one(
                &mut page,
                of,
                [left, above],
                [left + wide - 0.8 * em, above + tall - 0.4 * em],
            );
        }
        page
    }
}

fn draw_one(page: &mut Page, of: &Distribution, [left, top]: [f64; 2], [right, bottom]: [f64; 2]) {
    let (em, bins) = (page.em, of.data.len());
    let (ceiling, floor, width) = (
        top + 1.2 * em,
        bottom - 1.1 * em,
        (right - left) / bins as f64,
    );
    let label = |page: &mut Page, text: &str, place: [f64; 2], anchor: Anchor, room: f64| {
        page.text(&page.shorten(text, SMALL, room), place, anchor, SMALL, INK)
    };
    label(
        page,
        &of.column.name,
        [left, top + 0.5 * em],
        Anchor::Start,
        right - left + 0.6 * em,
    );

    let highest = of
        .data
        .iter()
        .chain(&of.model)
        .copied()
        .fold(1e-6, f32::max);
    let gap = if of.has_numbers() { 0.0 } else { 0.12 * width };
    let top_of = |(bin, &share): (usize, &f32)| {
        let (x, y) = (
            left + width * bin as f64,
            floor - (floor - ceiling) * f64::from(share / highest),
        );
        [[x + gap, y], [x + width - gap, y]]
    };
    let outline = |shares: &[f32]| {
        let corners = shares
            .iter()
            .enumerate()
            .map(top_of)
            .flat_map(|[from, to]| match of.has_numbers() {
                true => vec![from, to],
                false => vec![[from[0], floor], from, to, [to[0], floor]],
            });
        Vec::from_iter(
            [[left, floor]]
                .into_iter()
                .chain(corners)
                .chain([[right, floor]]),
        )
    };
    page.area(&outline(&of.data), [200, 203, 209], 1.0);
    page.line(&outline(&of.model), BLUE, 0.1, "");
    page.line(&[[left, floor], [right, floor]], WEAK, 0.11, "");

    let y = floor + 0.65 * em;
    if !of.has_numbers() && width >= em {
        (0..bins).for_each(|bin| {
            label(
                page,
                &of.label(bin),
                [left + width * (bin as f64 + 0.5), y],
                Anchor::Middle,
                width,
            )
        });
    } else {
        label(
            page,
            &of.ends()[0],
            [left, y],
            Anchor::Start,
            (right - left) / 2.0,
        );
        label(
            page,
            &of.ends()[1],
            [right, y],
            Anchor::End,
            (right - left) / 2.0,
        );
    }
}
