//! Two models with their hidden units matched, their difference, and the overlap of their masks.

use std::sync::Arc;

use rbmscope_core::measure::matching::{MOST_MATCHED_UNITS, Matching, random_like};
use rbmscope_core::measure::wiring::Overlap;
use rbmscope_core::train::Snapshot;
use rbmscope_lab::transfer::by_identity;
use serde::{Deserialize, Serialize};

use crate::palette::Colour;
use crate::{Heatmap, Lens, Painter, Sheet, Tile, ViewOptions, tables};

/// Models A and B, with B's units reordered to line up with their matches in A.
#[derive(Serialize, Deserialize)]
pub struct Matched {
    #[serde(with = "by_identity")]
    a: Arc<Snapshot>,
    /// The moment of A's run that decides the order of the units.
    #[serde(with = "by_identity")]
    steady: Arc<Snapshot>,
    b: Snapshot,
    /// The colours of the links that only A has, and that only B has.
    colours: [Colour; 2],
    /// How much the two masks overlap.
    pub words: String,
}

impl Matched {
    /// `colours` are those of the two models' arms.
    pub fn new(
        [shown, steady]: [Arc<Snapshot>; 2],
        b: &Snapshot,
        colours: [Colour; 2],
        by_number: bool,
    ) -> Self {
        let (a, pixels) = (&shown.rbm, b.rbm.layout.pixels());
        let is_too_large = a.hidden().max(b.rbm.hidden()) > MOST_MATCHED_UNITS;
        let in_order = || Matching::in_order(a.hidden(), b.rbm.hidden());
        let is_matched = !by_number && !is_too_large;
        let matching = if is_matched {
            Matching::of_models(a, &b.rbm)
        } else {
            in_order()
        };
        let overlap @ Overlap {
            only_a,
            only_b,
            both,
        } = matching.overlap(&a.mask, &b.rbm.mask, pixels);
        let random = random_like(&b.rbm.mask, pixels);
        let by_chance = if is_matched {
            Matching::of_masks(&a.mask, &random, pixels)
        } else {
            in_order()
        };
        let pairing = match is_matched {
            true => "With their units matched".to_owned(),
            false if by_number => "Unit by unit".to_owned(),
            false => format!("Unit by unit, since more than {MOST_MATCHED_UNITS} are not matched"),
        };
        Self {
            words: format!(
                "{pairing}, A and B share {:.1} % of their links. A random mask in place of B would share {:.1} %. Links in both: {both}. Only in A: {only_a}. Only in B: {only_b}.",
                100.0 * overlap.shared(),
                100.0 * by_chance.overlap(&a.mask, &random, pixels).shared(),
            ),
            b: Snapshot::of(matching.reorder(&b.rbm), b.settings.clone(), b.seed),
            a: shown,
            steady,
            colours: if colours[0] == colours[1] {
                [colours[0], Colour::Ink]
            } else {
                colours
            },
        }
    }

    fn difference(&self, lens: Lens, dark: bool) -> Painter<'_> {
        let [of_a, of_b] = self.colours.map(|colour| colour.rgb(dark));
        match lens {
            Lens::Mask => Painter::of_two_masks(
                [&self.a.rbm.mask, &self.b.rbm.mask],
                [(of_a, "only in A"), (of_b, "only in B")],
                "in both",
                dark,
            ),
            _ => Painter::difference(&self.a, &self.b),
        }
    }

    /// For a table, a page of A's units with how each differs from its match in B.
    pub fn by_name(&self, lens: Lens, dark: bool, page: usize, count: usize) -> Heatmap {
        let (a, b) = (self.a.as_ref(), &self.b);
        let columns = tables::columns_of(&a.rbm);
        let units = tables::strongest_first(&self.steady.rbm, columns);
        let units = units
            .chunks(count)
            .take(page + 1)
            .next_back()
            .unwrap_or_default();
        let painter = self.difference(lens, dark);
        let map = tables::wiring_with_values(columns, units, &painter, |unit, column| {
            a.rbm.acting_link(unit, column) - b.rbm.acting_link(unit, column)
        });
        Heatmap {
            title: "A − B".to_owned(),
            ..map
        }
    }

    /// Arranges the tiles in blocks of three rows: units of A, their matches in B, and the difference.
    /// Also returns the unit of A in each column of each block.
    pub fn sheet(
        &self,
        lens: Lens,
        viewing: &ViewOptions,
        page: usize,
        [columns, blocks]: [usize; 2],
    ) -> (Sheet, Vec<usize>) {
        let (a, b, count) = (self.a.as_ref(), &self.b, columns * blocks);
        let units = viewing.in_pages(&self.steady.rbm, count, columns);
        let units: Vec<usize> = units.into_iter().skip(page * count).take(count).collect();
        let difference = self.difference(lens, viewing.dark);
        let [of_a, of_b] =
            [(a, self.colours[0]), (b, self.colours[1])].map(|(snapshot, colour)| match lens {
                Lens::Mask => {
                    Painter::links(&snapshot.rbm.mask, colour.rgb(viewing.dark), viewing.dark)
                }
                _ => Painter::new(lens, snapshot, snapshot, viewing),
            });
        let (painters, mut tiles) = ([of_a, of_b, difference], Vec::new());
        for (block, line) in (0..blocks).flat_map(|block| (0..3).map(move |line| (block, line))) {
            tiles.extend((0..columns).map(|column| {
                let Some(&unit) = units.get(block * columns + column) else {
                    return Tile::blank(viewing);
                };
                let mut tile = painters[line].tile(if line == 1 { &b.rbm } else { &a.rbm }, unit);
                for (pixel, value) in tile.values.iter_mut().enumerate().filter(|_| line == 2) {
                    *value = a.rbm.acting_link(unit, pixel) - b.rbm.acting_link(unit, pixel);
                }
                tile
            }));
        }
        let sheet = Sheet {
            rows: ["A", "B", "A − B"]
                .iter()
                .cycle()
                .take(3 * blocks)
                .map(|&name| name.to_owned())
                .collect(),
            legend: painters[2].legend.clone(),
            ..Sheet::plain(viewing, tiles, [columns, 3 * blocks])
        };
        (sheet, units)
    }
}
