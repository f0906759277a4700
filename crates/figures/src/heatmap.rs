//! A grid of coloured cells whose rows and columns have names.

use crate::page::{Anchor, INK, Page, SMALL, WEAK};
use crate::palette::Rgb;
use crate::{Image, Legend, Size, colour_key};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Heatmap {
    pub title: String,
    /// What the colours mean, and what is left out.
    pub note: String,
    /// In a CSV, the heading of the rows' names.
    pub corner: String,
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// What the columns are, if their names do not say it.
    pub across: String,
    /// Row by row, each cell's colour and value. NaN is no value.
    pub cells: Vec<(Rgb, f32)>,
    pub legend: Legend,
    /// Whether an exported figure writes each value in its cell, where there is room.
    pub writes_values: bool,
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
            corner: String::new(),
            across: String::new(),
            rows,
            columns,
            cells,
            legend,
            writes_values: false,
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
        let header = std::iter::once(self.corner.clone())
            .chain(self.columns.iter().cloned())
            .collect();
        std::iter::once(header)
            .chain(self.rows.iter().enumerate().map(line))
            .collect()
    }

    pub(crate) fn draw(&self, caveat: &str, size: Size) -> Page {
        let mut page = Page::new(size);
        let (em, top) = (page.em, page.title(&self.title));
        let foot = page.foot(caveat, &self.note);
        let foot = colour_key::draw(&mut page, &self.legend, foot);
        page.text(
            &self.across,
            [page.width / 2.0, foot - 0.6 * em],
            Anchor::Middle,
            1.0,
            INK,
        );
        let foot = foot
            - if self.across.is_empty() {
                0.0
            } else {
                1.3 * em
            };
        let widest = |names: &[String], most: f64| {
            names
                .iter()
                .map(|name| page.width_of(name, SMALL))
                .fold(0.0, f64::max)
                .min(most)
        };
        // Long names would take the room of the cells. If the columns have the same names as the rows, both are numbered.
        let is_numbered =
            self.rows == self.columns && widest(&self.columns, f64::MAX) > 0.2 * page.height;
        let numbered = |(number, name): (usize, &String)| {
            (
                format!(
                    "{} ({number})",
                    page.shorten(name, SMALL, 0.4 * page.width - 2.5 * em)
                ),
                number.to_string(),
            )
        };
        let (rows, columns) = match is_numbered {
            true => (1..).zip(&self.rows).map(numbered).unzip(),
            false => (self.rows.clone(), self.columns.clone()),
        };
        let (of_rows, of_columns) = (
            widest(&rows, 0.4 * page.width),
            widest(&columns, 0.2 * page.height),
        );
        let (left, right) = (of_rows + 1.3 * em, page.width - em);
        // Short names, such as numbers, stand upright. Longer ones read upwards.
        let is_turned = of_columns > 2.0 * em;
        let bottom =
            (foot - 0.7 * em - if is_turned { of_columns } else { 0.8 * em }).max(top + em);
        let [width, height] = [
            (right - left) / self.columns.len() as f64,
            (bottom - top) / self.rows.len() as f64,
        ];
        page.picture(self.image(), [[left, top], [right, bottom]]);
        for (index, &(colour, value)) in self
            .cells
            .iter()
            .enumerate()
            .filter(|_| self.writes_values && height >= SMALL * em)
        {
            let (text, is_dark) = (
                value.to_string(),
                colour.iter().map(|&level| u32::from(level)).sum::<u32>() < 400,
            );
            let [column, row] = [index % self.columns.len(), index / self.columns.len()]
                .map(|place| place as f64 + 0.5);
            if value != 0.0 && page.width_of(&text, SMALL) <= width {
                page.text(
                    &text,
                    [left + width * column, top + height * row],
                    Anchor::Middle,
                    SMALL,
                    if is_dark { [255; 3] } else { INK },
                );
            }
        }
        page.frame([left, top], [right, bottom], WEAK);
        for (row, name) in rows
            .iter()
            .enumerate()
            .step_by((SMALL * em / height).ceil() as usize)
        {
            page.text(
                &page.shorten(name, SMALL, of_rows),
                [left - 0.3 * em, top + height * (row as f64 + 0.5)],
                Anchor::End,
                SMALL,
                INK,
            );
        }
        let needed = if is_turned {
            SMALL * em
        } else {
            of_columns + 0.3 * em
        };
        for (column, name) in columns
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
                &page.shorten(name, SMALL, of_columns),
                [x, y],
                if is_turned {
                    Anchor::End
                } else {
                    Anchor::Middle
                },
                SMALL,
                INK,
            );
            page.add(format_args!("</g>"));
        }
        page
    }
}
