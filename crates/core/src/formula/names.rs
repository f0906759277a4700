//! The names that a formula can use, with their meanings.

use super::FormulaKind;
use crate::settings::Key;

macro_rules! names {
    ($($name:ident $word:literal $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Name {
            $($name,)*
        }

        impl Name {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$name => $word,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$name => $meaning,)* }
            }
        }
    };
}

// The names down to `progress` come from training, so only a score can use them.
names! {
    Weight "w" "the link's weight",
    Gradient "grad" "the weight's gradient in the latest batch",
    MeanGradient "mean_grad" "the running mean of the weight's gradient",
    Activity "activity" "how often the unit is on, from 0 to 1",
    Present "present" "1 if the link is present, and 0 if it is absent",
    Age "age" "the epochs since the link was last added or cut",
    UnitDegree "unit_degree" "the number of links that the unit has",
    PixelDegree "pixel_degree" "the number of links that the pixel has",
    Progress "progress" "the share of the run that is done, from 0 to 1",

    Deviation "sd" "the pixel's standard deviation in the training data",
    Mean "mean" "the pixel's mean in the training data",
    Distance "dist" "the distance from the unit's place to the pixel",
    Across "dx" "how far the pixel is to the right of the unit's place",
    Down "dy" "how far the pixel is below the unit's place",
    Correlation "corr" "the size of the pixel's correlation with the pixel at the unit's place",
    Random "random" "a random number from 0 to 1 for each link",
    A "a" "a free parameter, with a slider",
    B "b" "a second free parameter",
    C "c" "a third free parameter",
    Unit "unit" "the hidden unit's number, from 0",
    UnitRow "unit_row" "the row of the unit's place, from 0",
    UnitColumn "unit_col" "the column of the unit's place, from 0",
    Pixel "pixel" "the pixel's number, from 0",
    Row "row" "the pixel's row, from 0",
    Column "col" "the pixel's column, from 0",
    Width "width" "the image's width",
    Height "height" "the image's height",
    Units "units" "the number of hidden units",
    Pixels "pixels" "the number of pixels",
}

impl Name {
    /// The free parameters, each with the setting that holds its value.
    pub const PARAMETERS: [(Self, Key); 3] =
        [(Self::A, Key::A), (Self::B, Key::B), (Self::C, Key::C)];

    pub fn is_allowed_in(self, kind: FormulaKind) -> bool {
        kind == FormulaKind::Score || self > Self::Progress
    }

    pub fn needs_data(self) -> bool {
        matches!(self, Self::Deviation | Self::Mean | Self::Correlation)
    }
}
