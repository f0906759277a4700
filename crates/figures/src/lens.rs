//! Colours a model's links. Each lens shows a different quantity, such as the weight or the strength.

use std::cell::OnceCell;

use rbmscope_core::kernel::Mask;
use rbmscope_core::mask::LinkScores;
use rbmscope_core::measure::agreement::Agreement;
use rbmscope_core::measure::pixel_maps::{local_density, response, spreads};
use rbmscope_core::rbm::Rbm;
use rbmscope_core::settings::show_number;
use rbmscope_core::train::Snapshot;
use serde::{Deserialize, Serialize};

use super::palette::{
    ABOUT_THRESHOLD, ABSENT, AMOUNT, BLUE, DIVERGING, GLOW, Rgb, Scale, TOWARDS_BLUE, VERMILION,
    empty,
};
use super::{Tile, ViewOptions};

/// The range of a colour scale is estimated from about this many links.
const SAMPLED_LINKS: usize = 20_000;
/// Responses are normalised for each unit, but a unit whose responses are below this has learned
/// nothing and stays pale.
const FAINT_RESPONSE: f32 = 0.02;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lens {
    #[default]
    Weights,
    /// The weight times its pixel's spread, so that links to pixels that never change fade.
    Effect,
    /// The covariance of a unit's activity with each pixel, whether or not they are linked.
    Response,
    Mask,
    /// The mask, blurred.
    Density,
    Strength,
    Change,
    Flips,
}

impl Lens {
    /// Each lens with the name that web links and lessons use for it.
    pub const NAMED: [(Self, &str); 8] = [
        (Self::Weights, "weights"),
        (Self::Effect, "effect"),
        (Self::Response, "response"),
        (Self::Mask, "mask"),
        (Self::Density, "density"),
        (Self::Strength, "strength"),
        (Self::Change, "change"),
        (Self::Flips, "flips"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let found = Self::NAMED.into_iter().find(|(_, own)| *own == name);
        found.map(|(lens, _)| lens)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Legend {
    /// A colour scale, with the values at its ends.
    pub scale: Option<(&'static Scale, String, String)>,
    pub keys: Vec<(Rgb, String)>,
}

/// A number with two significant digits, for the end of a colour scale.
pub(crate) fn two_digits(number: f32) -> String {
    show_number(format!("{number:.1e}").parse().unwrap_or(1.0))
}

fn keys<const N: usize>(keys: [(Rgb, &str); N]) -> Vec<(Rgb, String)> {
    keys.map(|(colour, name)| (colour, name.to_owned())).into()
}

pub struct Painter<'a> {
    pub legend: Legend,
    colour: Box<dyn Fn(usize, usize) -> Rgb + 'a>,
}

impl<'a> Painter<'a> {
    /// Creates the painter for a lens. `Lens::Change` compares `snapshot` with `since`.
    pub fn new(
        lens: Lens,
        snapshot: &'a Snapshot,
        since: &'a Snapshot,
        viewing: &'a ViewOptions,
    ) -> Self {
        let (rbm, mask, dark) = (&snapshot.rbm, &snapshot.rbm.mask, viewing.dark);
        // These two lenses are maps over an image.
        let is_for_images = matches!(lens, Lens::Response | Lens::Density);
        let lens = if is_for_images && rbm.layout.columns.is_some() {
            Lens::Effect
        } else {
            lens
        };
        match (lens, snapshot.scores()) {
            (Lens::Weights, _) => Self::of_weights(snapshot, "weight", move |unit, pixel| {
                mask.get(unit, pixel).then(|| rbm.link_weight(unit, pixel))
            }),
            (Lens::Effect, _) => {
                let spreads = spreads(&viewing.data);
                Self::of_weights(snapshot, "effect", move |unit, pixel| {
                    mask.get(unit, pixel)
                        .then(|| rbm.link_weight(unit, pixel) * spreads[pixel])
                })
            }
            (Lens::Response, _) => Self::by_unit(
                rbm,
                &DIVERGING,
                ["off with it", "on with it"],
                move |unit| {
                    let covariances = response(rbm, unit, &viewing.data);
                    let end = covariances
                        .iter()
                        .map(|value| value.abs())
                        .fold(FAINT_RESPONSE, f32::max);
                    covariances
                        .iter()
                        .map(|value| 0.5 + 0.5 * value / end)
                        .collect()
                },
            ),
            (Lens::Density, _) => {
                Self::by_unit(rbm, &GLOW, ["no links near", "all"], move |unit| {
                    local_density(mask, unit, viewing.shape)
                })
            }
            (
                Lens::Strength,
                Some(LinkScores {
                    values,
                    line,
                    bottom,
                    top,
                    words,
                    ..
                }),
            ) => {
                let share = move |s: f32| {
                    if s < line {
                        0.5 * (s - bottom) / (line - bottom).max(f32::MIN_POSITIVE)
                    } else {
                        1.0 - 0.5 * (top - s) / (top - line).max(f32::MIN_POSITIVE)
                    }
                };
                Self {
                    legend: Legend {
                        scale: Some((&ABOUT_THRESHOLD, two_digits(bottom), two_digits(top))),
                        keys: keys([(ABOUT_THRESHOLD.at(0.5), words.line)]),
                    },
                    colour: Box::new(move |unit, pixel| {
                        ABOUT_THRESHOLD.at(share(values.get(unit, pixel)))
                    }),
                }
            }
            (Lens::Mask | Lens::Strength, _) => Self::links(mask, BLUE, dark),
            (Lens::Change, _) => {
                Self::change(&since.rbm.mask, mask, ["added", "removed", "kept"], dark)
            }
            (Lens::Flips, _) => {
                let most = high_end(snapshot, |unit, pixel| {
                    Some(f32::from(snapshot.flips(unit, pixel))).filter(|&flips| flips > 0.0)
                })
                .max(2.0);
                Self {
                    legend: Legend {
                        scale: Some((&AMOUNT, "1".into(), format!("{most}+ switches"))),
                        keys: keys([(empty(dark), "never")]),
                    },
                    colour: Box::new(move |unit, pixel| match snapshot.flips(unit, pixel) {
                        0 => empty(dark),
                        flips => AMOUNT.at(f32::from(flips).ln() / most.ln()),
                    }),
                }
            }
        }
    }

    pub fn links(mask: &'a Mask, colour: Rgb, dark: bool) -> Self {
        let colours = [empty(dark), colour];
        Self {
            legend: Legend {
                scale: None,
                keys: keys([(colour, "link"), (empty(dark), "no link")]),
            },
            colour: Box::new(move |unit, pixel| colours[usize::from(mask.get(unit, pixel))]),
        }
    }

    /// Like `links`, but marks the units and the pixels that have no link at all.
    pub fn links_and_gaps(mask: &'a Mask, pixels: usize, dark: bool) -> Self {
        let (degrees, users) = (mask.degrees(pixels), mask.pixel_use(pixels));
        let Self { mut legend, colour } = Self::links(mask, BLUE, dark);
        let gap = if dark { [96, 66, 44] } else { [250, 222, 196] };
        legend.keys.extend(
            (degrees.contains(&0) || users.contains(&0)).then(|| (gap, "never linked".to_owned())),
        );
        let colour = move |unit: usize, pixel: usize| match degrees[unit] == 0 || users[pixel] == 0
        {
            true => gap,
            false => colour(unit, pixel),
        };
        Self {
            legend,
            colour: Box::new(colour),
        }
    }

    /// Colours each link by the number of seeds that have it.
    pub fn agreement(agreement: &'a Agreement, dark: bool) -> Self {
        let seeds = agreement.shared.len();
        Self {
            legend: Legend {
                scale: Some((&TOWARDS_BLUE, "1 seed".into(), format!("all {seeds}"))),
                keys: keys([(empty(dark), "none")]),
            },
            colour: Box::new(move |unit, pixel| match agreement.counts[[pixel, unit]] {
                0 => empty(dark),
                count => TOWARDS_BLUE.at(f32::from(count - 1) / (seeds - 1).max(1) as f32),
            }),
        }
    }

    /// Colours each present link by the sign of its weight.
    pub fn signs(snapshot: &'a Snapshot, dark: bool) -> Self {
        let rbm = &snapshot.rbm;
        Self {
            legend: Legend {
                scale: None,
                keys: keys([
                    (VERMILION, "positive"),
                    (BLUE, "negative"),
                    (empty(dark), "no link"),
                ]),
            },
            colour: Box::new(move |unit, pixel| match rbm.mask.get(unit, pixel) {
                true if rbm.link_weight(unit, pixel) < 0.0 => BLUE,
                true => VERMILION,
                false => empty(dark),
            }),
        }
    }

    /// `shares` gives a unit's position on the colour scale for each pixel. It is called only when the unit is first
    /// painted, since few units are on screen.
    fn by_unit(
        rbm: &Rbm,
        scale: &'static Scale,
        [low, high]: [&str; 2],
        shares: impl Fn(usize) -> Vec<f32> + 'a,
    ) -> Self {
        let units = vec![OnceCell::new(); rbm.hidden()];
        Self {
            legend: Legend {
                scale: Some((scale, low.to_owned(), high.to_owned())),
                keys: Vec::new(),
            },
            colour: Box::new(move |unit, pixel| {
                scale.at(units[unit].get_or_init(|| shares(unit))[pixel])
            }),
        }
    }

    /// Colours the masked weights of `a` minus those of `b`. The two models must have the same size.
    pub fn difference(a: &'a Snapshot, b: &'a Snapshot) -> Self {
        let linked = move |unit, pixel| a.rbm.mask.get(unit, pixel) || b.rbm.mask.get(unit, pixel);
        Self::signed(a, move |unit, pixel| {
            linked(unit, pixel)
                .then(|| a.rbm.acting_link(unit, pixel) - b.rbm.acting_link(unit, pixel))
        })
    }

    /// Colours the differences between two masks. `names` labels the links only in `after`, only in
    /// `before`, and in both.
    pub fn change(before: &'a Mask, after: &'a Mask, names: [&'static str; 3], dark: bool) -> Self {
        Self::of_two_masks(
            [after, before],
            [(BLUE, names[0]), (VERMILION, names[1])],
            names[2],
            dark,
        )
    }

    /// `only` has the colour and the name of the links that only the first mask has, and that only the second has.
    pub fn of_two_masks(
        [first, second]: [&'a Mask; 2],
        only: [(Rgb, &'static str); 2],
        both: &str,
        dark: bool,
    ) -> Self {
        let kept = if dark {
            [104, 110, 122]
        } else {
            [186, 191, 200]
        };
        Self {
            legend: Legend {
                scale: None,
                keys: keys([only[0], only[1], (kept, both), (empty(dark), "no link")]),
            },
            colour: Box::new(move |unit, pixel| {
                match (first.get(unit, pixel), second.get(unit, pixel)) {
                    (true, false) => only[0].0,
                    (false, true) => only[1].0,
                    (true, true) => kept,
                    (false, false) => empty(dark),
                }
            }),
        }
    }

    /// Colours a signed value for each link, on a scale centred on zero. `value` returns `None` for an absent link.
    pub fn signed(snapshot: &Snapshot, value: impl Fn(usize, usize) -> Option<f32> + 'a) -> Self {
        let end = high_end(snapshot, |unit, pixel| value(unit, pixel).map(f32::abs)).max(1e-4);
        let shown = two_digits(end);
        let end: f32 = shown.parse().unwrap_or(end);
        Self {
            legend: Legend {
                scale: Some((&DIVERGING, format!("−{shown}"), format!("+{shown}"))),
                keys: keys([(ABSENT, "no link")]),
            },
            colour: Box::new(move |unit, pixel| {
                value(unit, pixel).map_or(ABSENT, |value| DIVERGING.at(0.5 + 0.5 * value / end))
            }),
        }
    }

    /// Like `signed`, but a link to a category, whose weight has no sign, gets a colour of its own.
    fn of_weights(
        snapshot: &'a Snapshot,
        quantity: &str,
        value: impl Fn(usize, usize) -> Option<f32> + Clone + 'a,
    ) -> Self {
        let layout = &snapshot.rbm.layout;
        let is_category = move |pixel: usize| layout.units_of(pixel).len() > 1;
        let Self { mut legend, colour } = Self::signed(snapshot, value.clone());
        legend
            .scale
            .iter_mut()
            .for_each(|(_, low, _)| *low = format!("{quantity} {low}"));
        if layout.mixed_columns().is_none() || !(0..layout.pixels()).any(is_category) {
            return Self { legend, colour };
        }
        let end = high_end(snapshot, |unit, pixel| value(unit, pixel).map(f32::abs)).max(1e-4);
        legend
            .keys
            .insert(0, (ABOUT_THRESHOLD.at(0.8), "to a category".to_owned()));
        let colour = move |unit: usize, pixel: usize| match value(unit, pixel) {
            Some(size) if is_category(pixel) => ABOUT_THRESHOLD.at(0.65 + 0.35 * size / end),
            _ => colour(unit, pixel),
        };
        Self {
            legend,
            colour: Box::new(colour),
        }
    }

    pub fn without_keys(mut self) -> Self {
        self.legend.keys.clear();
        self
    }

    #[inline]
    pub fn colour(&self, unit: usize, pixel: usize) -> Rgb {
        (self.colour)(unit, pixel)
    }

    /// Paints one unit. The tile's values are the unit's weights, with NaN for absent links.
    pub fn tile(&self, rbm: &Rbm, unit: usize) -> Tile {
        let pixels = 0..rbm.layout.pixels();
        let weight = |pixel: usize| {
            if rbm.mask.get(unit, pixel) {
                rbm.link_weight(unit, pixel)
            } else {
                f32::NAN
            }
        };
        Tile {
            colours: pixels
                .clone()
                .map(|pixel| self.colour(unit, pixel))
                .collect(),
            values: pixels.map(weight).collect(),
        }
    }
}

/// Returns a high percentile of the values, to end a colour scale so that outliers do not wash out the rest.
fn high_end(snapshot: &Snapshot, value: impl Fn(usize, usize) -> Option<f32>) -> f32 {
    let (hidden, pixels) = (snapshot.rbm.hidden(), snapshot.rbm.layout.pixels());
    let links = (0..hidden * pixels).step_by((hidden * pixels / SAMPLED_LINKS) | 1);
    let mut values: Vec<f32> = links
        .filter_map(|link| value(link / pixels, link % pixels))
        .collect();
    match values.len() * 998 / 1000 {
        place if place < values.len() => *values.select_nth_unstable_by(place, f32::total_cmp).1,
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use rbmscope_core::rbm::{VisibleLayer, random};

    use super::*;

    #[test]
    fn an_absent_link_looks_like_no_weight_at_all() {
        let mut rbm = random(
            VisibleLayer {
                columns: None,
                width: 2,
                height: 1,
                classes: 0,
                softmax: false,
            },
            1,
            1.0,
            0,
        );
        (rbm.weights, rbm.mask) = (
            rbmscope_core::kernel::Grid::zeros(1, 2),
            Mask::from_fn(1, 2, |_, pixel| pixel == 0),
        );
        let snapshot = Snapshot::of(rbm, rbmscope_core::settings::Settings::default(), 0);
        let viewing =
            ViewOptions::of(&rbmscope_core::dataset::Dataset::without_rows(2, 1, 0).into());
        let painter = Painter::new(Lens::Weights, &snapshot, &snapshot, &viewing);
        assert_eq!(
            (painter.colour(0, 0), painter.colour(0, 1)),
            (DIVERGING.at(0.5), ABSENT)
        );
        let distance = |colour: Rgb| {
            colour
                .iter()
                .zip(ABSENT)
                .map(|(a, b)| u32::from(a.abs_diff(b)))
                .sum::<u32>()
        };
        assert!((0..=255).all(|step| distance(DIVERGING.at(step as f32 / 255.0)) > 60));
    }

    #[test]
    fn every_lens_shows_something_of_every_rule() {
        use rbmscope_core::settings::Key;
        use rbmscope_lab::history::test_records::unstarted;

        for rule in Key::Rule.setting().words() {
            let record = unstarted(&format!(
                "epochs = 12\ndata.source = 'bas3'\nmodel.init_scale = 3\nmask = {{ rule = '{rule}', rate = 2 }}\n\
                 train.rate = 0.1\n[[change]]\nepoch = 7\nlinks = {{ add = [[0, 1]], remove = [[2, 3]] }}"
            ));
            let record = rbmscope_lab::runner::finish(record, 1).unwrap();
            let (run, viewing) = (&record.runs[0], ViewOptions::of(&record.inputs.data));
            for (lens, name) in Lens::NAMED {
                assert!(lens.name() == name && Lens::from_name(name) == Some(lens));
                let painter = Painter::new(
                    lens,
                    run.latest.as_ref().unwrap(),
                    &run.moments[0],
                    &viewing,
                );
                let colours: std::collections::HashSet<Rgb> = (0..81)
                    .map(|link| painter.colour(link % 9, link / 9))
                    .collect();
                assert!(colours.len() > 1, "{name} shows nothing of {rule}");
            }
        }
    }
}
