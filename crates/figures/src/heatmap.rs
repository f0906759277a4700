//! A grid of coloured cells whose rows and columns have names.

use crate::page::{Anchor, INK, Page, Size, TINY, WEAK};
use crate::palette::Rgb;
use crate::{Image, Legend};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Heatmap {
    pub title: String,
    /// What the colours mean, and what is left out.
    pub note: String,
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// Row by row, each cell's colour and value. NaN is no value.
    pub cells: Vec<(Rgb, f32)>,
    pub legend: Legend,
}

impl Heatmap {
    pub fn new(
        rows: Vec<String>,
        columns: Vec<String>,
        legend: Legend,
        cell: impl Fn(usize, usize) -> (Rgb, f32),
    ) -> Self {
        let cells = (0..rows.len() * columns.len())
            .map(|index| cell(index / columns.len(), index % columns.len()))
            .collect();
        Self {
            title: String::new(),
            note: String::new(),
            rows,
            columns,
            cells,
            legend,
        }
    }

    pub fn cell(&self, row: usize, column: usize) -> (Rgb, f32) {
        self.cells[row * self.columns.len() + column]
    }

    /// The cells alone, one pixel for each.
    pub fn image(&self) -> Image {
        Image::from_fn(self.columns.len(), self.rows.len(), |column, row| {
            self.cell(row, column).0
        })
    }

    /// A header, then a line for each row.
    pub fn table(&self) -> Vec<Vec<String>> {
        let line = |(row, name): (usize, &String)| {
            let values = (0..self.columns.len()).map(|column| self.cell(row, column).1);
            let values = values.map(|value| {
                if value.is_nan() {
                    String::new()
                } else {
                    value.to_string()
                }
            });
            std::iter::once(name.clone()).chain(values).collect()
        };
        let header = std::iter::once(String::new())
            .chain(self.columns.iter().cloned())
            .collect();
        std::iter::once(header)
            .chain(self.rows.iter().enumerate().map(line))
            .collect()
    }

    pub(crate) fn draw(&self, caveat: &str, size: Size) -> Page {
        let mut page = Page::new(size);
        let (em, top) = (page.em, page.title(&self.title));
        let foot = page.foot(caveat, &self.note) - 0.9 * em;
        self.draw_legend(&mut page, foot);
        let widest = |names: &[String], most: f64| {
            names
                .iter()
                .map(|name| page.width_of(name, TINY))
                .fold(0.0, f64::max)
                .min(most)
        };
        let (of_rows, of_columns) = (
            widest(&self.rows, 0.3 * page.width),
            widest(&self.columns, 0.2 * page.height),
        );
        let (left, right) = (of_rows + 1.3 * em, page.width - em);
        // Short names, such as numbers, stand upright. Longer ones read upwards.
        let is_turned = of_columns > 2.0 * em;
        let bottom =
            (foot - 1.4 * em - if is_turned { of_columns } else { 0.8 * em }).max(top + em);
        let [width, height] = [
            (right - left) / self.columns.len() as f64,
            (bottom - top) / self.rows.len() as f64,
        ];
        page.add(format_args!(r#"<g shape-rendering="crispEdges">"#));
        for (index, &(colour, _)) in self.cells.iter().enumerate() {
            let [x, y] = [
                left + width * (index % self.columns.len()) as f64,
                top + height * (index / self.columns.len()) as f64,
            ];
            page.block([x, y], [x + width, y + height], colour);
        }
        page.add(format_args!("</g>"));
        page.frame([left, top], [right, bottom], WEAK);
        for (row, name) in self
            .rows
            .iter()
            .enumerate()
            .step_by((TINY * em / height).ceil() as usize)
        {
            page.text(
                &page.shorten(name, TINY, of_rows),
                [left - 0.3 * em, top + height * (row as f64 + 0.5)],
                Anchor::End,
                TINY,
                INK,
            );
        }
        let needed = if is_turned {
            TINY * em
        } else {
            of_columns + 0.3 * em
        };
        for (column, name) in self
            .columns
            .iter()
            .enumerate()
            .step_by((needed / width).ceil() as usize)
        {
            let [x, y] = [
                left + width * (column as f64 + 0.5),
                bottom + if is_turned { 0.3 } else { 0.7 } * em,
            ];
            page.add(format_args!(
                r#"<g transform="rotate({} {x:.1} {y:.1})">"#,
                if is_turned { -90 } else { 0 }
            ));
            page.text(
                &page.shorten(name, TINY, of_columns),
                [x, y],
                if is_turned {
                    Anchor::End
                } else {
                    Anchor::Middle
                },
                TINY,
                INK,
            );
            page.add(format_args!("</g>"));
        }
        page
    }

    fn draw_legend(&self, page: &mut Page, y: f64) {
        const STEPS: usize = 40;
        let (em, mut x) = (page.em, page.em);
        let word = |page: &mut Page, x: &mut f64, text: &str| {
            page.text(text, [*x + 0.3 * em, y], Anchor::Start, TINY, INK);
            *x += page.width_of(text, TINY) + 0.6 * em;
        };
        let swatch = |page: &mut Page, x: &mut f64, width: f64, colour: Rgb| {
            page.block(
                [*x, y - 0.35 * em],
                [*x + width + 0.5, y + 0.35 * em],
                colour,
            );
            *x += width;
        };
        if let Some((scale, low, high)) = &self.legend.scale {
            word(page, &mut x, low);
            (0..STEPS).for_each(|step| {
                swatch(
                    page,
                    &mut x,
                    0.15 * em,
                    scale.at(step as f32 / (STEPS - 1) as f32),
                )
            });
            word(page, &mut x, high);
        }
        for (colour, name) in &self.legend.keys {
            x += 0.5 * em;
            swatch(page, &mut x, 0.7 * em, *colour);
            word(page, &mut x, name);
        }
    }
}
