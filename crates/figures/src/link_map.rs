//! Some hidden units' links: a tile for each unit if the data is images, or a grid by name if it is a table.

use rbmscope_core::measure::agreement::Agreement;
use rbmscope_core::rbm::Rbm;
use serde::{Deserialize, Serialize};

use crate::{Content, Heatmap, Image, Painter, Sheet, ViewOptions, tables};

#[derive(Clone, Serialize, Deserialize)]
pub enum LinkMap {
    Tiles(Sheet),
    ByName(Heatmap),
}

impl LinkMap {
    /// `value` gives the number that an export holds for a unit and a pixel.
    pub fn paint(
        rbm: &Rbm,
        viewing: &ViewOptions,
        (units, columns): (&[usize], usize),
        painter: &Painter<'_>,
        value: impl Fn(usize, usize) -> f32,
    ) -> (Image, Self) {
        if let Some(names) = &rbm.layout.columns {
            let map = tables::wiring_with_values(names, units, painter, value);
            return (map.image(), Self::ByName(map));
        }
        let tile = |&unit: &usize| crate::Tile {
            values: (0..rbm.layout.pixels())
                .map(|pixel| value(unit, pixel))
                .collect(),
            ..painter.tile(rbm, unit)
        };
        // Lines of equal length leave few blank tiles, which would look like units without links.
        let lines = units.len().div_ceil(columns);
        let size = [units.len().div_ceil(lines), lines];
        let tiles = Sheet {
            legend: painter.legend.clone(),
            ..Sheet::plain(viewing, units.iter().map(tile).collect(), size)
        };
        (Image::of_sheet(&tiles), Self::Tiles(tiles))
    }

    /// How many seeds have each link. The units of `rbm`, the first seed, that agree most with the others come first.
    pub fn of_agreement(
        agreement: &Agreement,
        rbm: &Rbm,
        viewing: &ViewOptions,
        [columns, lines]: [usize; 2],
    ) -> (Image, Self) {
        let agreeing_pairs = |unit: usize| -> usize {
            let counts = agreement
                .counts
                .column(unit)
                .into_iter()
                .map(|&count| usize::from(count));
            counts.map(|count| count * count.saturating_sub(1)).sum()
        };
        let mut units = Vec::from_iter(0..rbm.hidden());
        units.sort_by_cached_key(|&unit| std::cmp::Reverse(agreeing_pairs(unit)));
        units.truncate(columns * lines);
        let count = |unit: usize, pixel: usize| agreement.counts[[pixel, unit]].into();
        Self::paint(
            rbm,
            viewing,
            (&units, columns),
            &Painter::agreement(agreement, viewing.dark),
            count,
        )
    }
}

impl From<LinkMap> for Content {
    fn from(map: LinkMap) -> Self {
        match map {
            LinkMap::Tiles(sheet) => Self::Sheet(sheet),
            LinkMap::ByName(map) => Self::Heatmap(map),
        }
    }
}
