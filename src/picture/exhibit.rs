//! Whatever can be taken away from a view, and the formats that it comes in.

use std::sync::Arc;

use super::figure::Figure;
use super::page::Size;
use super::palette::Rgb;
use super::plate::{self, Arrangement};
use super::{Image, Legend, Lens, Painter, plot};
use crate::experiment::{epoch_at, show_number};
use crate::history::Record;
use crate::measure::wiring::UnitOrder;
use crate::train::Snapshot;

/// A film has no more frames than this.
const MOST_FRAMES: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Png,
    Svg,
    Csv,
    Gif,
}

impl FileFormat {
    pub fn ending(self) -> &'static str {
        ["png", "svg", "csv", "gif"][self as usize]
    }
}

pub enum Exhibit {
    Plot(Figure),
    Links(Links),
    /// Rows of values from 0 to 1, shared out among rows of tiles with these names.
    Greys {
        title: String,
        shape: [usize; 2],
        tiles: Vec<Vec<f32>>,
        rows: Vec<String>,
    },
    /// A view as it was on the screen, and its figures if it is a table.
    Screen {
        image: Image,
        table: Vec<Vec<String>>,
    },
}

/// A run's links under a lens, at one moment or through all.
pub struct Links {
    pub name: String,
    tiles: Option<UnitOrder>,
    lens: Lens,
    shown: Arc<Snapshot>,
    pub since: Arc<Snapshot>,
    moments: Vec<Arc<Snapshot>>,
    rows_per_epoch: usize,
}

impl Links {
    /// The filters' weights in the units' own order, with change measured from the start.
    pub fn of(record: &Record, run: usize, shown: Arc<Snapshot>) -> Self {
        let (moments, arm) = (record.timeline(run), &record.experiment.arms[record.arm_of(run)]);
        Self {
            name: format!("{}, seed {}", arm.name, record.key(run).seed),
            tiles: Some(UnitOrder::Number),
            lens: Lens::Weights,
            since: moments.first().unwrap_or(&shown).clone(),
            shown,
            moments,
            rows_per_epoch: record.inputs.data.train.len(),
        }
    }

    /// `tiles` is the order of the filters, or `None` for the matrix.
    pub fn seen_as(self, tiles: Option<UnitOrder>, lens: Lens) -> Self {
        Self { tiles, lens, ..self }
    }

    /// The moments of the film.
    pub fn frames(&self) -> Vec<&Snapshot> {
        let (last, steps) = (self.moments.len().saturating_sub(1), self.moments.len().clamp(2, MOST_FRAMES) - 1);
        (0..=steps).filter_map(|step| self.moments.get(step * last / steps)).map(Arc::as_ref).collect()
    }

    /// With its legend. Units keep the order that they have in the moment shown.
    pub fn draw(&self, moment: &Snapshot, size: Size) -> (Image, Legend) {
        let painter = Painter::new(self.lens, moment, &self.since, false);
        let (layout, hidden) = (moment.rbm.layout, moment.rbm.hidden());
        let epoch = |moment: &Snapshot| show_number(epoch_at(moment.rows, self.rows_per_epoch));
        let since =
            if self.lens == Lens::Change { format!(" against epoch {}", epoch(&self.since)) } else { String::new() };
        let title = format!("{}, epoch {}{since}", self.name, epoch(moment));
        let units = self.tiles.map(|order| order.sort(&self.shown.rbm, &self.since.rbm));
        let (arrangement, colour): (_, &dyn Fn(usize, usize) -> Rgb) = match &units {
            Some(units) => (
                Arrangement::Tiles { shape: [layout.width, layout.height], count: hidden, rows: &[] },
                &|tile, pixel| painter.colour(units[tile], pixel),
            ),
            None => (
                Arrangement::Matrix { shape: [layout.pixels(), hidden], axes: ["Pixel", "Hidden unit"] },
                &|_, link| painter.colour(link / layout.pixels(), link % layout.pixels()),
            ),
        };
        (plate::draw(&title, arrangement, &painter.legend, colour, size), painter.legend.clone())
    }
}

impl Exhibit {
    pub fn formats(&self) -> &'static [FileFormat] {
        match self {
            Self::Plot(_) => &[FileFormat::Png, FileFormat::Svg, FileFormat::Csv],
            Self::Links(_) => &[FileFormat::Png, FileFormat::Gif],
            Self::Screen { table, .. } if !table.is_empty() => &[FileFormat::Png, FileFormat::Csv],
            Self::Greys { .. } | Self::Screen { .. } => &[FileFormat::Png],
        }
    }

    /// A picture of the screen keeps its own size.
    pub fn image(&self, size: Size) -> Image {
        match self {
            Self::Plot(figure) => plot::draw(figure, size).into_image(),
            Self::Links(links) => links.draw(&links.shown, size).0,
            Self::Greys { title, shape, tiles, rows } => {
                let grey = |tile: usize, pixel: usize| [(255.0 * tiles[tile][pixel]) as u8; 3];
                let arrangement = Arrangement::Tiles { shape: *shape, count: tiles.len(), rows };
                plate::draw(title, arrangement, &Legend::default(), &grey, size)
            }
            Self::Screen { image, .. } => Image { pixels: image.pixels.clone(), ..*image },
        }
    }
}

impl Figure {
    pub fn svg(&self, size: Size) -> String {
        plot::draw(self, size).into_svg()
    }
}
