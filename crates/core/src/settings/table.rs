//! Every setting, described once for the file, the window and the error messages.
//!
//! The values in the table give plain contrastive divergence, with every refinement off. For the keys that
//! `choices.rs` lists, an experiment that leaves one out gets a value that is chosen from its data instead.

use serde::{Deserialize, Serialize};
use toml::Value;

use super::ColumnTypes;
use super::setting::{Kind, Overrides, Scope, Setting};
use crate::formula::{Formula, FormulaKind, Name};
use crate::mask::RuleName;

macro_rules! choices {
    ($name:ident { $($variant:ident = $word:literal $label:literal,)* }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name {
            #[default]
            $(#[serde(rename = $word)] $variant,)*
        }
        impl $name {
            const KIND: Kind = Kind::Choice(&[$(($word, $label)),*]);
        }
    };
}

choices!(Binarize {
    Sample = "sample" "Sample",
    Fresh = "fresh" "Sample each epoch",
    Threshold = "threshold" "Threshold",
    None = "none" "Keep grey",
});
choices!(Separator {
    Auto = "auto" "Automatic",
    Comma = "comma" "Comma",
    Semicolon = "semicolon" "Semicolon",
    Tab = "tab" "Tab",
    Space = "space" "Spaces",
    Bar = "bar" "Bar",
});
choices!(HeaderRow { Auto = "auto" "Automatic", Yes = "yes" "Yes", No = "no" "No", });
choices!(DecimalMark { Auto = "auto" "Automatic", Point = "point" "Point", Comma = "comma" "Comma", });
choices!(Init { Uniform = "uniform" "Uniform", Normal = "normal" "Normal", });
choices!(BiasStart { Zero = "zero" "Zero", Data = "data" "From the data", });
choices!(LabelUnits { Binary = "binary" "Independent", Softmax = "softmax" "Softmax", });
choices!(PatternName {
    Dense = "dense" "Dense",
    Line = "line" "Line",
    Spiral = "spiral" "Spiral",
    Stairs = "stairs" "Stairs",
    Cross = "cross" "Cross",
    Random = "random" "Random",
    Data = "data" "From the data",
    Stencil = "stencil" "Stencil",
    File = "file" "Given mask",
    Formula = "formula" "Formula",
});
choices!(RateSchedule {
    Constant = "constant" "Constant",
    Linear = "linear" "Linear",
    Cosine = "cosine" "Cosine",
    Exponential = "exponential" "Exponential",
});
choices!(SamplerName { Cd = "cd" "CD", Pcd = "pcd" "Persistent CD", Tempering = "tempering" "Tempering", });
choices!(Objective {
    Generative = "generative" "Generative",
    Discriminative = "discriminative" "Discriminative",
    Hybrid = "hybrid" "Hybrid",
});
choices!(AccuracyRule { Exact = "exact" "Exact rule", Thesis = "thesis" "Thesis rule", });
choices!(NllMethod { Auto = "auto" "Automatic", Exact = "exact" "Exact", Ais = "ais" "AIS", Off = "off" "Off", });

/// About the most that an `f32` holds.
const ANY: f64 = 1e38;

const fn number(allowed: [f64; 2], usual: [f64; 2]) -> Kind {
    Kind::Number { allowed, usual }
}

const fn whole(allowed: [i64; 2], usual: [i64; 2]) -> Kind {
    Kind::Whole { allowed, usual }
}

macro_rules! settings {
    ($($key:ident $name:literal $field:ident: $type:ty = $default:expr, $scope:ident, $kind:expr, $(auto $auto:literal,)?
        $label:literal $symbol:literal $tip:literal;)*) => {
        /// Names a setting. Keys sort in the order of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Key {
            $($key,)*
        }

        impl Key {
            /// The key as it is written in an experiment file.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$key => $name,)* }
            }

            pub fn setting(self) -> &'static Setting {
                &SETTINGS[self as usize]
            }
        }

        /// An arm's settings at one moment. `None` is "auto" or "not given".
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct Settings {
            $(pub $field: $type,)*
        }

        pub static SETTINGS: &[Setting] = &[$(Setting {
            key: Key::$key, label: $label, symbol: $symbol, tip: $tip, scope: Scope::$scope, kind: $kind, auto: false $(|| $auto)?,
        }),*];

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            pub fn get(&self, setting: &Setting) -> Option<Value> {
                let value = match setting.key {
                    $(Key::$key => Value::try_from(&self.$field).ok(),)*
                };
                value.or_else(|| setting.auto.then(|| "auto".into()))
            }

            pub fn apply(&mut self, overrides: &Overrides) {
                for (setting, value) in overrides.iter() {
                    // "auto" becomes `None`, even for a text setting, where it could be read as a name.
                    let given = Some(value).filter(|value| !(setting.auto && value.as_str() == Some("auto")));
                    match setting.key {
                        $(Key::$key => self.$field = given.and_then(|value| value.clone().try_into().ok()).unwrap_or_default(),)*
                    }
                }
            }
        }
    };
}

settings! {
    Epochs "epochs" epochs: f64 = 1000.0, Live, number([0.0, 1e9], [1.0, 20_000.0]),
        "Epochs" "" "How many passes over the training data to make.";

    Source "data.source" source: String = "bas4".to_owned(), Shared, Kind::Path,
        "Source" "" "Bars and stripes, the built-in digits, MNIST, Fashion-MNIST, planted patches, an Ising lattice, a table of penguins, or a file or folder of your own.";
    Temperature "data.temperature" temperature: f64 = 2.5, Shared, number([0.01, 1e6], [1.0, 5.0]),
        "Temperature" "T" "The lattice is ordered below 2.27, and ever noisier above.";
    Drawings "data.drawings" drawings: Option<String> = None, Shared, Kind::Text,
        "Drawings" "" "For the source \"drawn\": images of # and . with an empty line between them.";
    Test "data.test" test: Option<String> = None, Shared, Kind::Path,
        "Test data" "" "Rows to test on, for a source without a test set of its own.";
    Rows "data.rows" rows: Option<usize> = None, Shared, whole([1, 1 << 31], [10, 60_000]), auto true,
        "Training rows" "" "Train on a random subset, the same for every run. Auto is all of them.";
    TestRows "data.test_rows" test_rows: Option<usize> = None, Shared, whole([1, 1 << 31], [10, 10_000]), auto true,
        "Test rows" "" "Test on a random subset, the same for every run. Auto is all of them.";
    ValidationRows "data.validation_rows" validation_rows: usize = 0, Shared, whole([0, 1 << 31], [0, 10_000]),
        "Validation rows" "" "Hold these out of training and measure on them, to choose settings without looking at the test rows.";
    Labels "data.labels" labels: bool = false, Shared, Kind::Flag,
        "Learn labels too" "" "Adds a visible unit for each class, so that the model can classify.";
    Binarize "data.binarize" binarize: Binarize = Binarize::Sample, Shared, Binarize::KIND,
        "Grey pixels" "" "Turn a pixel on with its value as the chance, once or anew each epoch, or from one half up; or train on the grey values.";
    ShufflePixels "data.shuffle_pixels" shuffle_pixels: bool = false, Shared, Kind::Flag,
        "Scramble the pixels" "" "Move the pixels of every image in the same random way, so that neighbours no longer go together.";
    Separator "data.separator" separator: Separator = Separator::Auto, Shared, Separator::KIND,
        "Separator" "" "What stands between the values of a table.";
    Decimal "data.decimal" decimal: DecimalMark = DecimalMark::Auto, Shared, DecimalMark::KIND,
        "Decimal mark" "" "Whether a half is written 0.5 or 0,5. The other mark then groups thousands.";
    Header "data.header" header: HeaderRow = HeaderRow::Auto, Shared, HeaderRow::KIND,
        "Header" "" "Whether the table's first full row names its columns.";
    Array "data.array" array: Option<String> = None, Shared, Kind::Text, auto true,
        "Array of rows" "" "The name of the array in an .npz file that holds the training rows.";
    LabelColumn "data.label_column" label_column: Option<String> = None, Shared, Kind::Text, auto true,
        "Label column" "" "first, last, none, a column's name or its number from 1, a range of one-hot columns such as 37-39, or an array's name.";
    LabelFile "data.label_file" label_file: Option<String> = None, Shared, Kind::Path,
        "File of labels" "" "An array or a table with a label for each row, or for each image's name. One that is named like the data is found by itself.";
    TestLabelFile "data.test_label_file" test_label_file: Option<String> = None, Shared, Kind::Path,
        "File of test labels" "" "The same for the test data.";
    SkipColumns "data.skip_columns" skip_columns: Option<String> = None, Shared, Kind::Text, auto true,
        "Leave out" "" "Names or numbers of columns, with commas between them, or none. Auto leaves out ids, dates, constants and free text.";
    Columns "data.columns" columns: Option<ColumnTypes> = None, Shared, Kind::ColumnTypes,
        "Types of columns" "" "The type of each column that you name. The others get the type that suits their values.";
    FirstIndex "data.first_index" first_index: Option<usize> = None, Shared, whole([0, 1], [0, 1]), auto true,
        "First index" "" "Whether a LIBSVM file counts from 0 or from 1.";
    Width "data.width" width: Option<usize> = None, Shared, whole([1, 65_536], [1, 256]), auto true,
        "Image width" "" "Pixels in a line of the image. Auto is what the file says, or a square if that fits.";
    Height "data.height" height: Option<usize> = None, Shared, whole([1, 65_536], [1, 256]), auto true,
        "Image height" "" "Lines in the image; 1 for data that is not an image.";
    Transpose "data.transpose" transpose: bool = false, Shared, Kind::Flag,
        "Transpose" "" "Swap the lines and columns of every image, as EMNIST needs.";
    Low "data.low" low: Option<f64> = None, Shared, number([-ANY, ANY], [0.0, 255.0]), auto true,
        "Value for 0" "" "The value in the file that becomes 0. Above the value for 1, it inverts the images.";
    High "data.high" high: Option<f64> = None, Shared, number([-ANY, ANY], [0.0, 255.0]), auto true,
        "Value for 1" "" "The value in the file that becomes 1.";
    PerColumn "data.per_column" per_column: bool = false, Shared, Kind::Flag,
        "Scale each column" "" "Read numbers as grey levels, and give each column its own range.";

    Hidden "model.hidden" hidden: Option<usize> = None, Start, whole([1, 1 << 20], [1, 1000]), auto true,
        "Hidden units" "H" "How many features the model can learn. Auto is as many as pixels, at most 500.";
    Init "model.init" init: Init = Init::Uniform, Start, Init::KIND,
        "Starting weights" "" "Uniform between −s and s, or normal with standard deviation s.";
    InitScale "model.init_scale" init_scale: f64 = 1.0, Start, number([0.0, 1e4], [0.001, 2.0]),
        "Starting size" "s" "The spread of the starting weights. NCG hardly moves when they start small.";
    BiasStart "model.bias_start" bias_start: BiasStart = BiasStart::Zero, Start, BiasStart::KIND,
        "Starting biases" "" "From the data, each pixel starts out as often on as it is in the training rows.";
    LabelUnits "model.label_units" label_units: LabelUnits = LabelUnits::Binary, Start, LabelUnits::KIND,
        "Label units" "" "Sample each label unit by itself, or all as one group in which exactly one is on.";
    From "model.from" from: Option<String> = None, Start, Kind::Path,
        "Saved model" "" "Start from the weights, biases and mask of this model file.";

    Pattern "mask.pattern" pattern: PatternName = PatternName::Dense, Live, PatternName::KIND,
        "Pattern" "" "Which pixels each hidden unit is linked to. Choosing one mid-run replaces the mask.";
    Neighbors "mask.neighbors" neighbors: usize = 8, Live, whole([1, 65_536], [1, 400]),
        "Neighbors" "v" "How many pixels each hidden unit is linked to.";
    Density "mask.density" density: f64 = 0.5, Live, number([0.0, 1.0], [0.0, 1.0]),
        "Density" "p" "The chance that each link is present when the pattern is laid.";
    MaskPath "mask.path" mask_path: Option<String> = None, Live, Kind::Path,
        "Mask file" "" "A CSV, PNG or NumPy file with a row for each hidden unit and a column for each pixel.";
    Stencil "mask.stencil" stencil: Option<Vec<[i32; 2]>> = None, Live, Kind::Offsets,
        "Stencil" "" "A shape of links that every hidden unit repeats around its own place in the image.";
    Formula "mask.formula" formula: String = "dist <= 3".to_owned(), Live, Kind::Formula(FormulaKind::Pattern),
        "Formula" "" "A link is present where this formula is true.";
    Rule "mask.rule" rule: RuleName = RuleName::Fixed, Live, RuleName::KIND,
        "Rule" "" "Keep the mask as it is, let Network Connectivity Gradient (NCG) add and cut links, keep a budget of the links that matter most, prune the smallest weights for good, swap them for random links (SET) or for those of largest gradient (RigL), or type a formula of your own.";
    Score "mask.score" score: String = "abs(w) * sd".to_owned(), Live, Kind::Formula(FormulaKind::Score),
        "Score" "" "The links at which this formula is highest are kept.";
    A "mask.a" a: f64 = 1.0, Live, number([-ANY, ANY], [0.01, 100.0]),
        "a" "" "A free parameter of the pattern's formula or the rule's score.";
    B "mask.b" b: f64 = 1.0, Live, number([-ANY, ANY], [0.01, 100.0]),
        "b" "" "A free parameter of the pattern's formula or the rule's score.";
    C "mask.c" c: f64 = 1.0, Live, number([-ANY, ANY], [0.01, 100.0]),
        "c" "" "A free parameter of the pattern's formula or the rule's score.";
    Budget "mask.budget" budget: f64 = 0.25, Live, number([0.0, 1.0], [0.01, 1.0]),
        "Budget" "D" "The share of all possible links that is kept.";
    Returns "mask.returns" returns: bool = true, Live, Kind::Flag,
        "Cut links may return" "" "A cut link goes on learning without acting, and returns if its score rises. Otherwise it is gone for good.";
    AdjustBiases "mask.adjust_biases" adjust_biases: bool = true, Live, Kind::Flag,
        "Adjust the biases" "" "When a link switches, move the biases at its ends so that both units keep their mean input.";
    RewireEvery "mask.every" rewire_every: Option<u64> = None, Live, whole([1, 1 << 31], [1, 1000]), auto true,
        "Choose links every" "" "The batches from one choice of links to the next. Auto is 50, or fewer in a short run.";
    ThinFrom "mask.thin_from" thin_from: f64 = 0.1, Live, number([0.0, 1.0], [0.0, 1.0]),
        "Thinning starts at" "" "The share of the run after which the number of links begins to fall towards the budget.";
    ThinUntil "mask.thin_until" thin_until: f64 = 0.7, Live, number([0.0, 1.0], [0.0, 1.0]),
        "Thinning ends at" "" "The share of the run after which the number of links is at the budget.";
    Turnover "mask.turnover" turnover: f64 = 0.3, Live, number([0.0, 1.0], [0.0, 1.0]),
        "Turnover" "ζ" "The share of the links that is swapped for new ones at a time. Under RigL it falls from this to nothing.";
    MaskRate "mask.rate" mask_rate: Option<f64> = None, Live, number([0.0, ANY], [0.001, 5.0]), auto true,
        "Mask learning rate" "α_A" "How fast link strengths move. Auto is five times the learning rate.";
    Threshold "mask.threshold" threshold: f64 = 0.5, Live, number([0.0, 1.0], [0.0, 1.0]),
        "Threshold" "γ" "A link is present while its strength is at least this.";
    Hysteresis "mask.hysteresis" hysteresis: f64 = 0.0, Live, number([0.0, 1.0], [0.0, 0.5]),
        "Hysteresis" "m" "The gap between switching on and switching off, which stops links from flickering.";
    MaskSchedule "mask.schedule" mask_schedule: RateSchedule = RateSchedule::Constant, Live, RateSchedule::KIND,
        "Mask rate over time" "" "How the mask learning rate falls over the epochs. Left constant, an automatic rate follows the weights' schedule.";
    MaskFinalShare "mask.final_share" mask_final_share: f64 = 0.01, Live, number([0.0, 1.0], [0.001, 1.0]),
        "Final share of α_A" "" "The share of the mask learning rate that is left at the last epoch.";

    Objective "train.objective" objective: Objective = Objective::Generative, Live, Objective::KIND,
        "Objective" "" "Learn to make images with their labels (generative), only to tell an image's label (discriminative), or mostly that with a little of the first (hybrid).";
    GenerativeShare "train.generative_share" generative_share: f64 = 0.01, Live, number([0.0, 1e4], [0.001, 1.0]),
        "Generative share" "g" "How much of the generative gradient is added to the discriminative one.";
    Rate "train.rate" rate: f64 = 0.01, Live, number([0.0, ANY], [0.0001, 5.0]),
        "Learning rate" "α" "How far each batch moves the weights.";
    Steps "train.steps" steps: usize = 10, Live, whole([1, 100_000], [1, 100]),
        "Gibbs steps" "k" "How long the model dreams before its dream is compared with the data.";
    Batch "train.batch" batch: usize = 5, Live, whole([1, 1 << 20], [1, 500]),
        "Batch size" "B" "How many rows go into each update.";
    Sampler "train.sampler" sampler: SamplerName = SamplerName::Cd, Live, SamplerName::KIND,
        "Sampler" "" "Start each batch's chains from the data (contrastive divergence), or from where the last batch left them. Tempering also trades them with hotter copies, which move between modes more freely.";
    Chains "train.chains" chains: Option<usize> = None, Live, whole([1, 1 << 20], [1, 2000]), auto true,
        "Chains" "N" "How many chains go on from batch to batch. Auto is as many as the batch has rows.";
    Replicas "train.replicas" replicas: usize = 10, Live, whole([2, 1000], [2, 50]),
        "Replicas" "R" "The copies of each chain, at temperatures from independent pixels to the model. Add more if swaps are rare.";
    Centering "train.centering" centering: bool = false, Live, Kind::Flag,
        "Centering" "" "Take each unit's mean out of the gradient, which allows a higher learning rate.";
    Momentum "train.momentum" momentum: f64 = 0.0, Live, number([0.0, 0.999], [0.0, 0.99]),
        "Momentum" "μ" "The share of the last update that is repeated.";
    Decay "train.decay" decay: f64 = 0.0, Live, number([0.0, ANY], [0.0, 0.1]),
        "Weight decay" "λ" "Pulls every acting weight towards zero.";
    Schedule "train.schedule" schedule: RateSchedule = RateSchedule::Constant, Live, RateSchedule::KIND,
        "Rate over time" "" "How the learning rate falls over the epochs.";
    FinalShare "train.final_share" final_share: f64 = 0.01, Live, number([0.0, 1.0], [0.001, 1.0]),
        "Final share of α" "" "The share of the learning rate that is left at the last epoch.";
    Average "train.average" average: f64 = 0.0, Live, number([0.0, 1e9], [0.0, 100.0]),
        "Epochs averaged" "" "The run ends with the mean of its parameters over this many last epochs.";

    Alpha "regularize.alpha" alpha: f64 = 1.0, Live, number([0.0, ANY], [0.0, 1.0]),
        "Weight of the fit" "α_R" "Bayesian regularization scales every gradient by this.";
    Beta "regularize.beta" beta: Option<f64> = Some(0.0), Live, number([0.0, ANY], [0.0, 10_000.0]), auto true,
        "Weight of the penalty" "β_R" "The price of the mean squared weight. Auto chooses it from rows that it holds out of the first half of training.";

    Every "measure.every" every: Option<f64> = None, Shared, number([1e-9, 1e9], [0.01, 1000.0]), auto true,
        "Measure every" "" "Epochs between measurements. Auto draws a smooth curve at little cost, closest at the start.";
    NllEvery "measure.nll_every" nll_every: Option<f64> = None, Shared, number([1e-9, 1e9], [0.01, 1000.0]), auto true,
        "NLL every" "" "Epochs between likelihood measurements. Auto spends about a quarter of the run on them.";
    NllPoints "measure.nll_points" nll_points: Option<usize> = None, Shared, whole([1, 10_000], [1, 100]), auto true,
        "NLL points" "" "In place of an interval: this many likelihood measurements after the start, closest at first.";
    Nll "measure.nll" nll: NllMethod = NllMethod::Auto, Shared, NllMethod::KIND,
        "Likelihood" "" "Automatic is exact where that is affordable, and otherwise an estimate by annealed importance sampling.";
    Refine "measure.refine" refine: bool = true, Shared, Kind::Flag,
        "Refine the last NLL" "" "Give each finished run the full estimate, which takes about ten times as long as the quick one.";
    Mixing "measure.mixing" mixing: bool = false, Shared, Kind::Flag,
        "Measure mixing" "" "At each measurement, also find how many Gibbs steps a chain takes to forget where it was.";
    Accuracy "measure.accuracy" accuracy: AccuracyRule = AccuracyRule::Exact, Shared, AccuracyRule::KIND,
        "Accuracy by" "" "The rule whose accuracy is shown and ranked. Both rules are always measured.";
}

impl std::fmt::Display for Key {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.as_str())
    }
}

impl Settings {
    pub fn with(mut self, overrides: &Overrides) -> Self {
        self.apply(overrides);
        self
    }

    /// The values that turn `base` into these settings.
    pub fn differences_from(&self, base: &Self) -> Overrides {
        let mut differences = Overrides::default();
        for setting in SETTINGS {
            if let Some(value) = self
                .get(setting)
                .filter(|value| Some(value) != base.get(setting).as_ref())
            {
                differences.insert(setting, value);
            }
        }
        differences
    }

    /// Whether a setting has any effect, given the others.
    pub fn uses(&self, setting: &Setting) -> bool {
        match setting.key {
            Key::Test => self.test.is_some(),
            Key::Drawings => super::SourceName::of(&self.source) == super::SourceName::Drawn,
            Key::Temperature => super::SourceName::of(&self.source) == super::SourceName::Ising,
            key if super::CORRECTIONS.contains(&key) => {
                Self::default().get(setting) != self.get(setting)
            }
            Key::From => self.from.is_some(),
            Key::Hidden | Key::Init | Key::InitScale | Key::BiasStart => self.from.is_none(),
            Key::LabelUnits => self.labels && self.from.is_none(),
            Key::Neighbors => matches!(
                self.pattern,
                PatternName::Line | PatternName::Spiral | PatternName::Data
            ),
            Key::Density => self.pattern == PatternName::Random,
            Key::MaskPath => self.pattern == PatternName::File,
            Key::Stencil => self.pattern == PatternName::Stencil,
            Key::Formula => self.pattern == PatternName::Formula,
            key if let Some(&(name, _)) = Name::PARAMETERS.iter().find(|(_, own)| *own == key) => {
                self.pattern == PatternName::Formula && self.pattern_formula().uses(name)
                    || self.rule == RuleName::Formula && self.score_formula().uses(name)
            }
            Key::MaskFinalShare if self.mask_schedule == RateSchedule::Constant => false,
            key if RuleName::ALL
                .iter()
                .any(|rule| rule.about().keys.contains(&key)) =>
            {
                self.rule.about().keys.contains(&key)
            }
            Key::Objective => self.labels || self.objective != Objective::Generative,
            Key::GenerativeShare => self.objective == Objective::Hybrid,
            Key::Steps | Key::Sampler => self.samples(),
            Key::Chains => self.samples() && self.sampler != SamplerName::Cd,
            Key::Replicas => self.samples() && self.sampler == SamplerName::Tempering,
            Key::Accuracy => self.labels,
            Key::Refine => matches!(self.nll, NllMethod::Auto | NllMethod::Ais),
            Key::FinalShare => self.schedule != RateSchedule::Constant,
            Key::NllEvery => self.nll != NllMethod::Off,
            Key::NllPoints => {
                self.nll != NllMethod::Off && self.nll_every.is_none() && self.every.is_none()
            }
            _ => true,
        }
    }

    pub fn pattern_formula(&self) -> Formula {
        Formula::parse(&self.formula, FormulaKind::Pattern)
            .expect("a formula is checked when it is set")
    }

    pub fn score_formula(&self) -> Formula {
        Formula::parse(&self.score, FormulaKind::Score)
            .expect("a formula is checked when it is set")
    }

    /// Whether training runs Gibbs chains, and so learns what the images look like.
    pub fn samples(&self) -> bool {
        self.objective != Objective::Discriminative
    }

    /// The conventional short name of the training method, such as "PCD-5".
    pub fn method_name(&self) -> String {
        let sampler = match self.sampler {
            SamplerName::Cd => "CD",
            SamplerName::Pcd => "PCD",
            SamplerName::Tempering => "Tempering",
        };
        match self.objective {
            Objective::Generative => format!("{sampler}-{}", self.steps),
            Objective::Hybrid => format!("Hybrid {sampler}-{}", self.steps),
            Objective::Discriminative => "Discriminative".to_owned(),
        }
    }

    /// The number of chains in the negative phase of a batch of this many rows.
    pub fn chains_for(&self, rows: usize) -> usize {
        match self.chains {
            _ if !self.samples() => 0,
            Some(chains) if self.uses(Key::Chains.setting()) => chains,
            _ => rows,
        }
    }

    /// Like `chains_for`, but counts every replica under tempering.
    pub fn replicas_for(&self, rows: usize) -> usize {
        match self.sampler {
            SamplerName::Tempering => self.replicas * self.chains_for(rows),
            _ => self.chains_for(rows),
        }
    }

    pub fn mask_rate(&self) -> f64 {
        self.mask_rate.unwrap_or(5.0 * self.rate)
    }

    /// α and α_A once this share of the epochs is done.
    pub fn rates_at(&self, progress: f64) -> (f64, f64) {
        let share = self.schedule.share(self.final_share, progress);
        let follows = self.mask_rate.is_none() && self.mask_schedule == RateSchedule::Constant;
        let mask_share = if follows {
            share
        } else {
            self.mask_schedule.share(self.mask_final_share, progress)
        };
        (self.rate * share, self.mask_rate() * mask_share)
    }

    pub fn hidden_for(&self, pixels: usize) -> usize {
        self.hidden.unwrap_or(pixels.min(500))
    }
}

impl RateSchedule {
    /// Goes from 1 to `last` as `progress` goes from 0 to 1.
    fn share(self, last: f64, progress: f64) -> f64 {
        let progress = progress.clamp(0.0, 1.0);
        match self {
            Self::Constant => 1.0,
            Self::Linear => 1.0 - (1.0 - last) * progress,
            Self::Cosine => {
                last + (1.0 - last) * (0.5 + 0.5 * libm::cos(std::f64::consts::PI * progress))
            }
            Self::Exponential => libm::pow(last, progress),
        }
    }
}
