//! Colours. Nothing relies on telling red from green.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use rbmscope_core::settings::{PatternName, Settings};
use rbmscope_lab::history::Record;

pub type Rgb = [u8; 3];

pub const BLUE: Rgb = [0, 114, 178];
pub const ORANGE: Rgb = [230, 159, 0];
pub const VERMILION: Rgb = [213, 94, 0];
pub const RED: Rgb = [222, 20, 50];
pub const SKY: Rgb = [86, 180, 233];
/// The colour of an absent link. No colour scale contains it.
pub const ABSENT: Rgb = [204, 202, 198];
/// The colour of lines and frames that should not draw attention.
pub const GREY: Rgb = [150, 154, 162];

/// A colour in a figure. The window and the exporter each convert it to RGB that suits their background.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Colour {
    /// An index into the palette of arms.
    Arm(usize),
    /// The colour of normal text.
    Ink,
    /// The paler colour of notes.
    Weak,
    Fixed(Rgb),
}

impl Colour {
    pub fn of_arm(record: &Record, arm: usize) -> Self {
        Self::of_arms(record.plans.iter().map(|plan| &plan.start))[arm]
    }

    /// Assigns a colour to each arm. The first arm with a given wiring gets that wiring's colour, which is the same in
    /// every experiment. The other arms take the remaining colours.
    pub fn of_arms<'a>(arms: impl Iterator<Item = &'a Settings>) -> Vec<Self> {
        let mut is_taken = [false; COLOURS];
        let claim =
            |place: usize| (!std::mem::replace(&mut is_taken[place], true)).then_some(place);
        let own: Vec<Option<usize>> = arms.map(place_of_wiring).map(claim).collect();
        let left = [8, 1, 2, 11, 6, 9, 4, 5, 7, 10, 3, 0].into_iter();
        let mut left = left.filter(|&place| !is_taken[place]).chain(COLOURS..);
        own.into_iter()
            .filter_map(|own| own.or_else(|| left.next()))
            .map(Self::Arm)
            .collect()
    }

    pub fn rgb(self, dark: bool) -> Rgb {
        match self {
            Self::Arm(index) => arm(index, dark),
            Self::Ink if dark => [232, 235, 240],
            Self::Ink => [20, 26, 36],
            Self::Weak if dark => [164, 171, 183],
            Self::Weak => [84, 92, 106],
            Self::Fixed(rgb) => rgb,
        }
    }
}

const COLOURS: usize = 12;

fn place_of_wiring(settings: &Settings) -> usize {
    settings
        .rule
        .about()
        .colour
        .unwrap_or(match settings.pattern {
            PatternName::Dense => 0,
            PatternName::Line => 1,
            PatternName::Spiral => 2,
            PatternName::Random => 4,
            PatternName::Stairs => 9,
            PatternName::Cross => 10,
            _ => 11,
        })
}

/// Okabe and Ito's eight colours, with grey for black so that it shows in both themes, and four more.
fn arm(place: usize, dark: bool) -> Rgb {
    let on_light_and_dark: [[Rgb; 2]; COLOURS] = [
        [[78, 82, 90], [190, 194, 202]],
        [ORANGE; 2],
        [[0, 158, 115]; 2],
        [BLUE, [40, 146, 214]],
        [[204, 121, 167]; 2],
        [VERMILION; 2],
        [SKY; 2],
        [[166, 152, 0], [240, 228, 66]],
        [[124, 72, 200], [168, 128, 240]],
        [[132, 84, 36], [196, 150, 104]],
        [[28, 40, 120], [176, 190, 255]],
        [[168, 24, 76], [244, 96, 128]],
    ];
    let base = on_light_and_dark[place % COLOURS][usize::from(dark)];
    // When the palette runs out, its colours repeat, first paler and then darker.
    base.map(|level| [level, level / 2 + 120, level / 3 * 2][place / COLOURS % 3])
}

/// The background of a mask.
pub fn empty(dark: bool) -> Rgb {
    if dark { [40, 44, 52] } else { [236, 239, 243] }
}

pub struct Scale([Rgb; 256]);

impl Scale {
    fn new(gradient: colorous::Gradient, from: f64, to: f64) -> Self {
        Self(std::array::from_fn(|step| {
            gradient
                .eval_continuous(from + (to - from) * step as f64 / 255.0)
                .into_array()
        }))
    }

    /// Returns the colour at the position `share`, which is clamped to 0…1.
    #[inline]
    pub fn at(&self, share: f32) -> Rgb {
        self.0[usize::from((share * 255.0 + 0.5) as u8)]
    }
}

/// Blue for negative, white for zero, red for positive.
pub static DIVERGING: LazyLock<Scale> = LazyLock::new(|| Scale::new(colorous::RED_BLUE, 1.0, 0.0));
/// Orange below the middle, purple above.
pub static ABOUT_THRESHOLD: LazyLock<Scale> =
    LazyLock::new(|| Scale::new(colorous::PURPLE_ORANGE, 0.9, 0.1));
pub static TOWARDS_BLUE: LazyLock<Scale> =
    LazyLock::new(|| Scale::new(colorous::YELLOW_GREEN_BLUE, 0.15, 0.85));
pub static AMOUNT: LazyLock<Scale> = LazyLock::new(|| Scale::new(colorous::VIRIDIS, 0.0, 1.0));
/// A scale on which zero is black.
pub static GLOW: LazyLock<Scale> = LazyLock::new(|| Scale::new(colorous::INFERNO, 0.0, 1.0));
/// Dark blue for low ground, and pale yellow for high ground.
pub static TERRAIN: LazyLock<Scale> =
    LazyLock::new(|| Scale::new(colorous::YELLOW_GREEN_BLUE, 0.95, 0.0));

static SCALES: [&LazyLock<Scale>; 6] = [
    &DIVERGING,
    &ABOUT_THRESHOLD,
    &AMOUNT,
    &GLOW,
    &TOWARDS_BLUE,
    &TERRAIN,
];

/// A scale is serialised as its index in `SCALES`.
impl Serialize for Scale {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SCALES
            .iter()
            .position(|scale| scale.0 == self.0)
            .unwrap_or_default()
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for &'static Scale {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        usize::deserialize(deserializer).map(|place| &**SCALES[place % SCALES.len()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rbmscope_lab::history::test_records::unstarted;

    #[test]
    fn a_wiring_keeps_its_colour_and_no_two_arms_share_one() {
        let colours = |rules: &[&str]| {
            let arm = |(id, rule)| format!("[[arm]]\nid = 'a{id}'\nmask.rule = '{rule}'\n");
            let record = unstarted(&rules.iter().enumerate().map(arm).collect::<String>());
            Vec::from_iter((0..rules.len()).map(|arm| Colour::of_arm(&record, arm).rgb(false)))
        };
        let (few, many) = (
            colours(&["rigl", "ncg"]),
            colours(&["fixed", "fixed", "ncg", "ncg", "rigl"]),
        );
        assert_eq!(few, [many[4], many[2]]);
        assert_eq!(std::collections::HashSet::<Rgb>::from_iter(many).len(), 5);
    }
}
