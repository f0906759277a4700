//! The metrics of `metrics.csv`.

use serde::{Deserialize, Serialize};

use super::Doubt;
use crate::dataset::Part;

macro_rules! metrics {
    ($($variant:ident $name:literal $label:literal,)*) => {
        /// A number that is measured during a run.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Metric {
            $(#[doc = $label] $variant,)*
        }

        impl Metric {
            /// Every metric, sorted by name.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in `metrics.csv`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The metric's display name.
            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label,)* }
            }
        }
    };
}

metrics! {
    Accuracy "accuracy" "Training accuracy",
    AccuracyExact "accuracy_exact" "Training accuracy, exact rule",
    AccuracyExactTest "accuracy_exact_test" "Test accuracy, exact rule",
    AccuracyExactValidation "accuracy_exact_validation" "Validation accuracy, exact rule",
    AccuracyTest "accuracy_test" "Test accuracy",
    AccuracyValidation "accuracy_validation" "Validation accuracy",
    Beta "beta" "Chosen β",
    DegreeMax "degree_max" "Most links of a unit",
    DegreeMean "degree_mean" "Links per hidden unit",
    DegreeMin "degree_min" "Fewest links of a unit",
    LinksAdded "links_added" "Links added",
    LinksRemoved "links_removed" "Links removed",
    MixingReliable "mixing_reliable" "Mixing time is reliable",
    MixingTime "mixing_time" "Mixing time",
    Nll "nll" "Training NLL",
    NllError "nll_error" "Standard error of the NLL",
    NllReliable "nll_reliable" "NLL is reliable",
    NllTest "nll_test" "Test NLL",
    NllValidation "nll_validation" "Validation NLL",
    PseudoLikelihood "pseudo_likelihood" "Training pseudo-likelihood",
    PseudoLikelihoodTest "pseudo_likelihood_test" "Test pseudo-likelihood",
    PseudoLikelihoodValidation "pseudo_likelihood_validation" "Validation pseudo-likelihood",
    ReconstructionError "reconstruction_error" "Reconstruction error",
    SwapRate "swap_rate" "Mean swap rate",
    SwapRateMin "swap_rate_min" "Lowest swap rate",
    WiringPrecision "wiring_precision" "Precision of the wiring",
    WiringRecall "wiring_recall" "Recall of the wiring",
    WiringRecovered "wiring_recovered" "Wiring recovered (F1)",
}

impl Metric {
    // Each of these arrays is indexed by `Part`.
    const NLL: [Self; 3] = [Self::Nll, Self::NllValidation, Self::NllTest];
    const PSEUDO_LIKELIHOOD: [Self; 3] = [
        Self::PseudoLikelihood,
        Self::PseudoLikelihoodValidation,
        Self::PseudoLikelihoodTest,
    ];
    const ACCURACY: [Self; 3] = [Self::Accuracy, Self::AccuracyValidation, Self::AccuracyTest];
    const ACCURACY_EXACT: [Self; 3] = [
        Self::AccuracyExact,
        Self::AccuracyExactValidation,
        Self::AccuracyExactTest,
    ];

    /// The metric of this name in `metrics.csv`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|metric| metric.name() == name)
    }

    pub fn is_accuracy(self) -> bool {
        self.name().starts_with("accuracy")
    }

    /// True if the metric compares the mask with the data's true wiring.
    pub fn is_recovery(self) -> bool {
        self.name().starts_with("wiring")
    }

    pub fn is_nll(self) -> bool {
        Self::NLL.contains(&self)
    }

    pub fn is_pseudo_likelihood(self) -> bool {
        Self::PSEUDO_LIKELIHOOD.contains(&self)
    }

    /// The part of the data that the metric is measured on, if it has a version for each part.
    pub fn part(self) -> Option<Part> {
        let place = self.family()?.iter().position(|&metric| metric == self)?;
        Some(Part::ALL[place])
    }

    /// The version of this metric for `part`, or the metric itself if it has no such versions.
    pub fn on(self, part: Part) -> Self {
        self.family().map_or(self, |family| family[part as usize])
    }

    fn family(self) -> Option<[Self; 3]> {
        let families = [
            Self::NLL,
            Self::PSEUDO_LIKELIHOOD,
            Self::ACCURACY,
            Self::ACCURACY_EXACT,
        ];
        families.into_iter().find(|family| family.contains(&self))
    }

    /// 1 if higher is better, −1 if lower is better, and `None` if neither.
    pub fn better_sign(self) -> Option<f64> {
        if self.is_accuracy() || self.is_pseudo_likelihood() || self.is_recovery() {
            Some(1.0)
        } else {
            (self.is_nll() || [Self::ReconstructionError, Self::MixingTime].contains(&self))
                .then_some(-1.0)
        }
    }
}

/// What was measured at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Values {
    values: [Option<f64>; Metric::ALL.len()],
    /// Why the NLL is not reliable.
    pub doubt: Option<Doubt>,
}

impl Values {
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.values[metric as usize]
    }

    pub fn set(&mut self, metric: Metric, value: f64) {
        self.values[metric as usize] = Some(value);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Metric, f64)> {
        Metric::ALL
            .iter()
            .filter_map(|&metric| Some((metric, self.get(metric)?)))
    }

    pub fn merge(&mut self, later: &Self) {
        later
            .iter()
            .for_each(|(metric, value)| self.set(metric, value));
        if later.get(Metric::NllReliable).is_some() {
            self.doubt = later.doubt;
        }
    }
}
