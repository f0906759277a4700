//! The window's views, by the names that experiment files and lessons call them.

macro_rules! views {
    ($($(#[$mark:meta])? $variant:ident $word:literal $place:ident $title:literal $tip:literal,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum View {
            $($(#[$mark])? #[serde(rename = $word)] $variant,)*
        }

        impl View {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            pub fn place(self) -> Place {
                match self { $(Self::$variant => Place::$place,)* }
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
    Overview "overview" Learning "Overview" "Every arm's mask, filters and samples at a glance.",
    #[default]
    Watch "watch" Learning "One arm" "The filters, the mask and the samples of the selected arm.",
    Mistakes "mistakes" Learning "Mistakes" "Which classes are taken for which, and the rows that are misread.",
    Network "network" Learning "Network" "A small model, whole: every link, and the probability of every image.",
    SlowMotion "slow-motion" Learning "Slow motion" "One real batch, term by term.",
    Mask "mask" Wiring "Mask" "Which links are present, and which pixels go together.",
    MaskEvolution "mask-evolution" Wiring "Mask evolution" "How the selected arm's links are added and cut.",
    SideBySide "side-by-side" Wiring "Side by side" "Two runs, two moments of one, or all the seeds of an arm, with their units matched.",
    Formula "formula" Wiring "Your own wiring" "Type or paint a wiring of your own, and race it against the other arms.",
    PaintWiring "wiring" Wiring "Paint" "Paint a stencil or one unit's links. Load, save and reuse masks.",
    Samples "samples" Generating "Samples" "Images that the model generates, each beside its nearest training row.",
    Draw "draw" Generating "Draw" "Draw or hide part of an image, and watch the model complete and classify it.",
    Landscape "landscape" Generating "Landscape" "The model's energy as a map, with chains that move over it at any temperature.",
    Table "table" Comparing "Table" "Every arm's figures over its seeds, and its difference from a baseline.",
    AgainstLinks "against-links" Comparing "Trade-offs" "Every arm's quality against its links, its cost or a setting.",
    Likelihood "likelihood" Comparing "Estimators" "Every estimator of the NLL on this moment, with the time that each takes.",
    Data "data" Data "Data" "The training images, and which pixels go together in them.",
    // The views below are parts of those above. Lessons and presenter mode can show them alone.
    Filters "filters" Learning "Filters" "Each hidden unit's weights, in the image's shape.",
    Inspector "inspector" Learning "Inspector" "The unit, pixel or link that is pinned.",
    Nll "nll" Comparing "NLL curves" "Every arm's negative log-likelihood by epoch.",
    Accuracy "accuracy" Comparing "Accuracy curves" "Every arm's accuracy by epoch.",
    Links "links" Wiring "Link curves" "Every arm's links per hidden unit by epoch.",
    Histogram "histogram" Wiring "Histogram" "The degrees, weights or strengths now.",
}

/// The window's views are grouped under five places, each of which answers a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Learning,
    Wiring,
    Generating,
    Comparing,
    Data,
}

impl Place {
    /// Each place with its question, and a word for a narrow window.
    pub const ALL: [(Self, &str, &str); 5] = [
        (Self::Learning, "What has it learned?", "Learning"),
        (Self::Wiring, "How is it wired?", "Wiring"),
        (Self::Generating, "What does it generate?", "Generating"),
        (Self::Comparing, "Which is better?", "Comparing"),
        (Self::Data, "What is my data?", "Data"),
    ];
}

impl View {
    /// The views that the middle of the window switches between.
    pub const TABS: &[Self] = Self::ALL.split_at(Self::Filters as usize).0;
}
