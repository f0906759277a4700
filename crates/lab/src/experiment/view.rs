//! The window's views, by the names that experiment files and lessons call them.

macro_rules! views {
    ($($(#[$mark:meta])? $variant:ident $word:literal $title:literal $tip:literal,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum View {
            $($(#[$mark])? #[serde(rename = $word)] $variant,)*
        }

        impl View {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            pub fn title(self) -> &'static str {
                match self { $(Self::$variant => $title,)* }
            }

            pub fn tip(self) -> &'static str {
                match self { $(Self::$variant => $tip,)* }
            }
        }
    };
}

views! {
    Overview "overview" "Overview" "Every arm's mask, filters and samples at a glance.",
    #[default]
    Watch "watch" "Watch" "The filters, the mask and the samples of the selected run.",
    MaskEvolution "mask-evolution" "Mask evolution" "How the selected run's links are added and cut.",
    Landscape "landscape" "Landscape" "The model's energy as a map, with chains that move over it at any temperature.",
    Network "network" "Network" "A small model, whole: every link, and the probability of every image.",
    SlowMotion "slow-motion" "Slow motion" "One real batch, term by term.",
    PaintWiring "wiring" "Paint wiring" "Paint a stencil or one unit's links; load, save and reuse masks.",
    Formula "formula" "Formula" "Type a pattern or a rule of your own, and race it against the other arms.",
    Draw "draw" "Draw" "Draw or hide part of an image, and watch the model complete and classify it.",
    Mistakes "mistakes" "Mistakes" "Which classes are taken for which, and the images that are misread.",
    Table "table" "Table" "Every arm's figures over its seeds, and sweeps of one setting.",
    Samples "samples" "Samples" "Images that the model generates, each beside its nearest training row.",
    SideBySide "side-by-side" "Side by side" "Two runs, two moments of one, or all the seeds of an arm, with their units matched.",
    AgainstLinks "against-links" "Cost" "Every arm's accuracy and NLL against its links, its operations or its training time.",
    Likelihood "likelihood" "Likelihood" "Every estimator of the NLL on this moment, with the time that each takes.",
    Data "data" "Data" "The training images, and which pixels go together in them.",
    Filters "filters" "Filters" "Each hidden unit's weights, in the image's shape.",
    Mask "mask" "Mask" "Which links are present, and which pixels go together.",
    Inspector "inspector" "Inspector" "The unit, pixel or link that is pinned.",
    Nll "nll" "NLL curves" "Every arm's negative log-likelihood by epoch.",
    Accuracy "accuracy" "Accuracy curves" "Every arm's accuracy by epoch.",
    Links "links" "Link curves" "Every arm's links per hidden unit by epoch.",
    Histogram "histogram" "Histogram" "The degrees, weights or strengths now.",
}

impl View {
    /// The views that the middle of the window switches between.
    pub const TABS: &[Self] = Self::ALL.split_at(Self::Filters as usize).0;
}
