//! A run's filters or mask as a picture, or as the frames of a film.

use std::sync::Arc;

use super::page::Size;
use super::palette::Rgb;
use super::plate::{self, Arrangement};
use super::{Image, Legend, Lens, Painter};
use crate::experiment::{epoch_at, show_number};
use crate::history::Record;
use crate::measure::wiring::UnitOrder;
use crate::train::Snapshot;

/// A film has no more frames than this.
const MOST_FRAMES: usize = 80;

/// A run's links under a lens, at one moment or through all.
#[derive(Clone)]
pub struct LinkPicture {
    pub(super) name: String,
    tiles: Option<UnitOrder>,
    lens: Lens,
    pub(super) shown: Arc<Snapshot>,
    since: Arc<Snapshot>,
    moments: Vec<Arc<Snapshot>>,
    rows_per_epoch: usize,
}

impl LinkPicture {
    /// The filters' weights in the units' own order, with change measured from the start.
    pub fn of(record: &Record, run: usize, shown: Arc<Snapshot>) -> Self {
        let moments = record.timeline(run);
        Self {
            name: super::charts::run_name(record, run),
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
        Self {
            tiles,
            lens,
            ..self
        }
    }

    pub fn since(self, since: Arc<Snapshot>) -> Self {
        Self { since, ..self }
    }

    /// The moments of the film.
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

    /// With its legend. Units keep the order that they have in the moment shown.
    pub fn draw(&self, moment: &Snapshot, caveat: &str, size: Size) -> (Image, Legend) {
        let painter = Painter::new(self.lens, moment, &self.since, false);
        let (layout, hidden) = (moment.rbm.layout, moment.rbm.hidden());
        let epoch = |moment: &Snapshot| show_number(epoch_at(moment.rows, self.rows_per_epoch));
        let since = if self.lens == Lens::Change {
            format!(" against epoch {}", epoch(&self.since))
        } else {
            String::new()
        };
        let title = format!("{}, epoch {}{since}", self.name, epoch(moment));
        let title = if self.name.is_empty() { "" } else { &title };
        let units = self
            .tiles
            .map(|order| order.sort(&self.shown.rbm, &self.since.rbm));
        let (arrangement, colour): (_, &dyn Fn(usize, usize) -> Rgb) = match &units {
            Some(units) => (
                Arrangement::Tiles {
                    shape: [layout.width, layout.height],
                    count: hidden,
                    rows: &[],
                },
                &|tile, pixel| painter.colour(units[tile], pixel),
            ),
            None => (
                Arrangement::Matrix {
                    shape: [layout.pixels(), hidden],
                    axes: ["Pixel", "Hidden unit"],
                },
                &|_, link| painter.colour(link / layout.pixels(), link % layout.pixels()),
            ),
        };
        (
            plate::draw([title, caveat], arrangement, &painter.legend, colour, size),
            painter.legend.clone(),
        )
    }
}
