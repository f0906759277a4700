//! The values of a formula's names that do not come from training: places, sizes, parameters and the data's statistics.

use std::borrow::Cow;

use rand::RngExt;

use super::{Canvas, correlated};
use crate::dataset::Dataset;
use crate::formula::{Name, Values};
use crate::kernel::{Grid, RandomStream, links_in_memory_order};
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub(super) struct LinkFacts<'a> {
    pub canvas: Canvas,
    pub settings: &'a Settings,
    /// It may be `None` only if no name needs data.
    pub data: Option<&'a Dataset>,
    pub stream: RandomStream,
}

impl LinkFacts<'_> {
    pub fn values(self, name: Name) -> Values<'static> {
        let Self {
            canvas, settings, ..
        } = self;
        let (hidden, pixels) = (canvas.hidden, canvas.pixels());
        let data = || {
            self.data
                .expect("a formula that needs data is refused without it")
        };
        let by_unit = |value: &dyn Fn(usize) -> usize| {
            Values::ByUnit((0..hidden).map(|unit| value(unit) as f32).collect())
        };
        let by_pixel = |value: &dyn Fn(usize) -> usize| {
            Values::ByPixel((0..pixels).map(|pixel| value(pixel) as f32).collect())
        };
        match name {
            Name::Deviation => Values::ByPixel(data().spreads()),
            Name::Mean => Values::ByPixel(means(data())),
            Name::Distance => by_offset(canvas, |down, across| {
                (down * down + across * across).sqrt()
            }),
            Name::Across => by_offset(canvas, |_, across| across),
            Name::Down => by_offset(canvas, |down, _| down),
            Name::Correlation => {
                let places = (0..hidden).map(|unit| canvas.pixel_at(canvas.anchor(unit), [0, 0]));
                let sizes = correlated::sizes(data(), places);
                by_link(canvas, |unit, pixel| sizes[unit][pixel])
            }
            Name::Random => {
                // These are the draws of the pattern "random", so `random < a` gives the same mask.
                let mut rng = self.stream.rng();
                let mut draw = || (rng.random::<f64>() as f32).min(1f32.next_down());
                Values::ByLink(Cow::Owned(Grid::from_fn(hidden, pixels, |_, _| draw())))
            }
            Name::A => Values::Same(settings.a as f32),
            Name::B => Values::Same(settings.b as f32),
            Name::C => Values::Same(settings.c as f32),
            Name::Unit => by_unit(&|unit| unit),
            Name::UnitRow => by_unit(&|unit| canvas.anchor(unit).0),
            Name::UnitColumn => by_unit(&|unit| canvas.anchor(unit).1),
            Name::Pixel => by_pixel(&|pixel| pixel),
            Name::Row => by_pixel(&|pixel| pixel / canvas.width),
            Name::Column => by_pixel(&|pixel| pixel % canvas.width),
            Name::Width => Values::Same(canvas.width as f32),
            Name::Height => Values::Same(canvas.height as f32),
            Name::Units => Values::Same(hidden as f32),
            Name::Pixels => Values::Same(pixels as f32),
            of_training => unreachable!("only a rule has `{}`", of_training.word()),
        }
    }
}

pub(super) fn by_link(canvas: Canvas, value: impl Fn(usize, usize) -> f32) -> Values<'static> {
    let mut grid = Grid::zeros(canvas.hidden, canvas.pixels());
    links_in_memory_order(canvas.hidden, canvas.pixels())
        .for_each(|(unit, pixel)| grid.set(unit, pixel, value(unit, pixel)));
    Values::ByLink(Cow::Owned(grid))
}

/// `value` is given the offsets down and across from a unit's place to a pixel.
fn by_offset(canvas: Canvas, value: impl Fn(f32, f32) -> f32) -> Values<'static> {
    let anchors = Vec::from_iter((0..canvas.hidden).map(|unit| canvas.anchor(unit)));
    let places = Vec::from_iter(
        (0..canvas.pixels()).map(|pixel| (pixel / canvas.width, pixel % canvas.width)),
    );
    by_link(canvas, |unit, pixel| {
        let [down, across] = canvas.offset(anchors[unit], places[pixel]);
        value(down as f32, across as f32)
    })
}

/// A real column's mean is 0, since it is standardised. A category's is the share of its commonest value.
fn means(data: &Dataset) -> Vec<f32> {
    let of_units = data.unit_means();
    match data.mixed_columns() {
        Some(columns) => columns
            .spans()
            .iter()
            .map(|span| {
                of_units[span.clone()]
                    .iter()
                    .copied()
                    .fold(f32::MIN, f32::max)
            })
            .collect(),
        None => of_units.to_vec(),
    }
}
