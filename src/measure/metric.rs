//! The metrics of `metrics.csv`.

use serde::{Deserialize, Serialize};

use super::Doubt;

macro_rules! metrics {
    ($($variant:ident $name:literal $label:literal,)*) => {
        /// A number that is measured during a run.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Metric {
            $(#[doc = $label] $variant,)*
        }

        impl Metric {
            /// In the order of their names.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in `metrics.csv`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Its name for people.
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
    AccuracyTest "accuracy_test" "Test accuracy",
    Beta "beta" "Chosen β",
    DegreeMax "degree_max" "Most links of a unit",
    DegreeMean "degree_mean" "Links per hidden unit",
    DegreeMin "degree_min" "Fewest links of a unit",
    LinksAdded "links_added" "Links added",
    LinksRemoved "links_removed" "Links removed",
    Nll "nll" "Training NLL",
    NllReliable "nll_reliable" "NLL is reliable",
    NllTest "nll_test" "Test NLL",
    ReconstructionError "reconstruction_error" "Reconstruction error",
}

impl Metric {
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

    pub fn is_nll(self) -> bool {
        matches!(self, Self::Nll | Self::NllTest)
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
