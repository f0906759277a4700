//! Colours. No meaning rests on red against green.

use std::sync::LazyLock;

pub type Rgb = [u8; 3];

pub const BLUE: Rgb = [0, 114, 178];
pub const ORANGE: Rgb = [230, 159, 0];
pub const VERMILION: Rgb = [213, 94, 0];
pub const SKY: Rgb = [86, 180, 233];
/// An absent link. No scale passes through it.
pub const ABSENT: Rgb = [150, 154, 162];

/// A colour in a figure, which the window and the page each make to suit their background.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Arm(usize),
    /// That of text.
    Ink,
    /// That of notes.
    Weak,
    Fixed(Rgb),
}

impl Colour {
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

/// Okabe and Ito's colours, with grey for black so that it shows in both themes.
pub fn arm(index: usize, dark: bool) -> Rgb {
    let (grey, yellow) = if dark {
        ([190, 194, 202], [240, 228, 66])
    } else {
        ([78, 82, 90], [166, 152, 0])
    };
    let base = [
        grey,
        ORANGE,
        [0, 158, 115],
        if dark { [40, 146, 214] } else { BLUE },
        [204, 121, 167],
        VERMILION,
        SKY,
        yellow,
    ][index % 8];
    // Past the eighth arm the colours come again, paler and then deeper.
    base.map(|level| [level, level / 2 + 120, level / 3 * 2][index / 8 % 3])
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

    /// `share` is clamped to 0…1.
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
pub static AMOUNT: LazyLock<Scale> = LazyLock::new(|| Scale::new(colorous::VIRIDIS, 0.0, 1.0));
