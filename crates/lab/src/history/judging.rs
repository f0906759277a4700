//! What an experiment's models are judged by: which rows, which metric, and the score of the simplest model.

use super::Record;
use rbmscope_core::dataset::Part;
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{AccuracyRule, Key};

/// A baseline model, and its score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SimpleModel {
    /// For example, "independent columns".
    pub name: &'static str,
    pub value: f64,
}

impl SimpleModel {
    /// The name, capitalised and without "the".
    pub fn title(self) -> String {
        let name = self.name.trim_start_matches("the ");
        name[..1].to_uppercase() + &name[1..]
    }
}

impl Record {
    /// The number of rows in a part of the data, if it has that part. Stored results know this without their data.
    pub fn rows_in(&self, part: Part) -> Option<usize> {
        let data = &self.inputs.data;
        match part {
            Part::Training => Some(data.rows_per_epoch),
            Part::Validation if self.inputs.missing.is_some() => {
                Some(self.experiment.shared_settings().validation_rows).filter(|&rows| rows > 0)
            }
            Part::Validation => data.validation.as_ref().map(|split| split.len()),
            Part::Test => data.test_rows(),
        }
    }

    /// The split that models are compared on. A user who sets validation rows is tuning settings, and must not tune on
    /// the test rows. If the program held the validation rows out, it has already tuned on them, so the test rows are
    /// preferred.
    pub fn judged_on(&self) -> Part {
        let mut order = [Part::Validation, Part::Test];
        if self.experiment.shared.is_chosen(Key::ValidationRows) {
            order.reverse();
        }
        let is_present = |part: &Part| self.rows_in(*part).is_some();
        order.into_iter().find(is_present).unwrap_or(Part::Training)
    }

    /// The accuracy on the training rows, by the rule of `measure.accuracy`.
    pub fn accuracy(&self) -> Metric {
        match self.experiment.shared_settings().accuracy {
            AccuracyRule::Exact => Metric::AccuracyExact,
            AccuracyRule::Thesis => Metric::Accuracy,
        }
    }

    /// Both accuracy metrics, starting with the one that `measure.accuracy` selects.
    pub fn accuracies(&self) -> [Metric; 2] {
        match self.accuracy() {
            Metric::Accuracy => [Metric::Accuracy, Metric::AccuracyExact],
            _ => [Metric::AccuracyExact, Metric::Accuracy],
        }
    }

    /// The NLL on the training rows or, where no NLL is measured, the pseudo-likelihood.
    pub fn likelihood(&self) -> Metric {
        if !self.has_measured(Metric::Nll) && self.schedule(0).estimator.is_none() {
            Metric::PseudoLikelihood
        } else {
            Metric::Nll
        }
    }

    /// The metric that ranks the arms: `accuracy` if labels are learned, the F1 if the true wiring is known, and
    /// otherwise the likelihood.
    pub fn decisive_metric(&self, accuracy: Metric) -> Metric {
        let data = &self.inputs.data;
        let metric = if data.classes > 0 {
            accuracy
        } else if data.true_wiring().is_some() {
            Metric::WiringRecovered
        } else {
            self.likelihood()
        };
        metric.on(self.judged_on())
    }

    /// What a model must beat on this metric to have learned anything, and then any stronger standard model.
    pub fn simple_models(&self, metric: Metric) -> Vec<SimpleModel> {
        let data = &self.inputs.data;
        let Some(baselines) = metric.part().and_then(|part| data.baselines(part)) else {
            return Vec::new();
        };
        let independent = match data.height {
            1 => "independent columns",
            _ => "independent pixels",
        };
        let models = match metric {
            _ if metric.is_nll() => [
                (independent, Some(baselines.independent_nll)),
                ("one full Gaussian", baselines.gaussian_nll),
            ],
            _ if metric.is_accuracy() => [
                ("the majority class", baselines.majority_accuracy),
                ("logistic regression", baselines.logistic_accuracy),
            ],
            _ => return Vec::new(),
        };
        models
            .into_iter()
            .filter_map(|(name, value)| {
                Some(SimpleModel {
                    name,
                    value: value?,
                })
            })
            .collect()
    }
}
