//! A run's filters or mask as a picture, or as the frames of a film.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::page::Page;
use super::palette::Rgb;
use super::plate::{self, Arrangement};
use super::{Legend, Lens, Painter, Sheet, Size, ViewOptions};
use rbmscope_core::dataset::ImageShape;
use rbmscope_core::measure::unit_order::UnitOrder;
use rbmscope_core::settings::{epoch_at, show_number};
use rbmscope_core::train::Snapshot;
use rbmscope_lab::history::{Record, steady_moment};
use rbmscope_lab::transfer::by_identity;

/// A film has no more frames than this.
const MOST_FRAMES: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum LinkLayout {
    /// An image for each unit.
    Tiles,
    /// A row for each unit, and a column for each pixel.
    Matrix,
}

/// A picture of a run's links under a lens, either at one moment or animated over the run's moments.
#[derive(Clone, Serialize, Deserialize)]
pub struct LinkPicture {
    pub(super) name: String,
    layout: LinkLayout,
    order: UnitOrder,
    lens: Lens,
    viewing: ViewOptions,
    #[serde(with = "by_identity")]
    pub(super) shown: Arc<Snapshot>,
    #[serde(with = "by_identity")]
    since: Arc<Snapshot>,
    #[serde(with = "by_identity")]
    steady: Arc<Snapshot>,
    #[serde(with = "by_identity")]
    moments: Vec<Arc<Snapshot>>,
}

impl LinkPicture {
    /// By default the picture shows weights as tiles, in order of unit number, with change measured
    /// from the run's start.
    pub fn of(record: &Record, run: usize, shown: Arc<Snapshot>) -> Self {
        let moments = record.timeline(run);
        Self {
            name: super::charts::run_name(record, run),
            layout: LinkLayout::Tiles,
            order: UnitOrder::Number,
            lens: Lens::Weights,
            viewing: ViewOptions::of(&record.inputs.data),
            since: moments.first().unwrap_or(&shown).clone(),
            steady: steady_moment(&moments, record.plan_of(run).end())
                .unwrap_or(&shown)
                .clone(),
            shown,
            moments,
        }
    }

    pub fn seen_as(
        mut self,
        layout: LinkLayout,
        order: UnitOrder,
        lens: Lens,
        shape: ImageShape,
    ) -> Self {
        (self.layout, self.order, self.lens, self.viewing.shape) = (layout, order, lens, shape);
        self
    }

    pub fn since(self, since: Arc<Snapshot>) -> Self {
        Self { since, ..self }
    }

    /// Returns the moments that become the frames of the animation, evenly spaced and at most `MOST_FRAMES`.
    pub fn frames(&self) -> Vec<&Snapshot> {
        let (last, steps) = (
            self.moments.len().saturating_sub(1),
            self.moments.len().clamp(2, MOST_FRAMES) - 1,
        );
        (0..=steps)
            .filter_map(|step| self.moments.get(step * last / steps))
            .map(Arc::as_ref)
            .collect()
    }

    /// A header, then a row for each unit with its weights. An absent link has none.
    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let (rbm, painter) = (&self.shown.rbm, Painter::signs(&self.shown, false));
        let tiles = (0..rbm.hidden())
            .map(|unit| painter.tile(rbm, unit))
            .collect();
        let rows = (0..rbm.hidden())
            .map(|unit| format!("Unit {unit}"))
            .collect();
        Sheet {
            rows,
            ..Sheet::plain(&self.viewing, tiles, [1, rbm.hidden()])
        }
        .table()
    }

    /// Draws one moment, and returns the page and its legend. The units have the same order at every moment.
    pub(crate) fn draw(&self, moment: &Snapshot, caveat: &str, size: Size) -> (Page, Legend) {
        let painter = Painter::new(self.lens, moment, &self.since, &self.viewing);
        let (shape, hidden) = (self.viewing.shape, moment.rbm.hidden());
        let epoch = |moment: &Snapshot| {
            show_number(epoch_at(moment.rows, self.viewing.data.rows_per_epoch))
        };
        let since = if self.lens == Lens::Change {
            format!(" against epoch {}", epoch(&self.since))
        } else {
            String::new()
        };
        let title = format!("{}, epoch {}{since}", self.name, epoch(moment));
        let title = if self.name.is_empty() { "" } else { &title };
        let units = |columns: usize| match (self.order, self.layout) {
            (UnitOrder::Place, LinkLayout::Matrix) => {
                self.viewing.in_reading_order(&self.steady.rbm)
            }
            (UnitOrder::Place, LinkLayout::Tiles) => {
                self.viewing.in_pages(&self.steady.rbm, hidden, columns)
            }
            (order, _) => order.sort(&self.shown.rbm, &self.since.rbm),
        };
        let (sorted, pixels) = (std::cell::OnceCell::new(), shape.pixels());
        let unit = |place: usize, columns: usize| sorted.get_or_init(|| units(columns))[place];
        let (arrangement, colour): (_, &dyn Fn(plate::Place) -> Rgb) = match self.layout {
            LinkLayout::Tiles => (
                Arrangement::Tiles {
                    shape,
                    count: hidden,
                    rows: &[],
                    headings: &[],
                },
                &|at| painter.colour(unit(at.tile, at.columns), at.pixel),
            ),
            LinkLayout::Matrix => (
                Arrangement::Matrix {
                    shape: [pixels, hidden],
                    axes: [
                        "Pixel",
                        if self.order == UnitOrder::Number {
                            "Hidden unit"
                        } else {
                            "Hidden units, sorted"
                        },
                    ],
                },
                &|at| {
                    painter.colour(
                        unit(at.pixel / pixels, 1),
                        shape.pixel_at(at.pixel % pixels),
                    )
                },
            ),
        };
        (
            plate::draw([title, caveat], arrangement, &painter.legend, colour, size),
            painter.legend.clone(),
        )
    }
}
