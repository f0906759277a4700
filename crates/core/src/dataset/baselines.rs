//! The scores of the simplest models, which a trained model has to beat.

use super::gaussian::Gaussian;
use super::logistic::Logistic;
use super::{ColumnKind, Dataset, Part, Split};

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Baselines {
    /// The NLL of a model whose pixels or columns are independent, each as it is in the training rows. The label counts
    /// as one more independent variable.
    pub independent_nll: f64,
    /// The same, but with one Gaussian of full covariance for the real columns, if there are several.
    pub gaussian_nll: Option<f64>,
    /// The accuracy of always naming the commonest class of the training rows.
    pub majority_accuracy: Option<f64>,
    /// The accuracy of logistic regression, for a table that is not too large for it.
    pub logistic_accuracy: Option<f64>,
}

impl Dataset {
    /// The baselines on one part of the data. Returns `None` if that part is missing. The first call fits the models,
    /// which can take seconds.
    pub fn baselines(&self, part: Part) -> Option<Baselines> {
        let train = self.train.as_ref()?;
        let all = self.baselines.get_or_init(|| {
            let trained = Counts::of(train);
            let (independent, full) = (Gaussian::independent(train), Gaussian::full(train));
            let logistic = Logistic::fit(train, self.classes);
            let score = |split: &Split| {
                let of_discrete = self.discrete_nll(&trained, &Counts::of(split));
                let of_independent = independent
                    .as_ref()
                    .map_or(0.0, |gaussian| gaussian.nll(split));
                Baselines {
                    independent_nll: of_discrete + of_independent,
                    gaussian_nll: full.as_ref().map(|full| of_discrete + full.nll(split)),
                    majority_accuracy: self.majority_accuracy(&trained, &Counts::of(split)),
                    logistic_accuracy: logistic.as_ref().map(|logistic| logistic.accuracy(split)),
                }
            };
            Part::ALL.map(|part| self.split(part).map(score))
        });
        all[part as usize]
    }

    /// The NLL of independent columns on one part of the data, without fitting the other baselines.
    pub fn independent_nll(&self, part: Part) -> Option<f64> {
        let (train, split) = (self.train.as_ref()?, self.split(part)?);
        let of_reals = Gaussian::independent(train).map_or(0.0, |gaussian| gaussian.nll(split));
        Some(self.discrete_nll(&Counts::of(train), &Counts::of(split)) + of_reals)
    }

    /// The NLL of all but the real columns. Each count is raised by one (Laplace smoothing), so that a value never
    /// seen in training does not cost infinitely much.
    fn discrete_nll(&self, trained: &Counts, judged: &Counts) -> f64 {
        let of_values = |trained: &[f64], judged: &[f64]| -> f64 {
            let total = trained.iter().sum::<f64>() + trained.len() as f64;
            trained
                .iter()
                .zip(judged)
                .map(|(trained, rows)| rows * ((trained + 1.0) / total).ln())
                .sum()
        };
        let mut log_likelihood = 0.0;
        for pixel in 0..self.pixels() {
            let column = self
                .columns
                .as_ref()
                .map(|columns| (&columns[pixel].kind, columns.spans()[pixel].clone()));
            log_likelihood += match column {
                Some((ColumnKind::Real { .. }, _)) => 0.0,
                Some((ColumnKind::Category { .. }, units)) => {
                    of_values(&trained.on[units.clone()], &judged.on[units])
                }
                _ => {
                    let unit = column.map_or(pixel, |(_, units)| units.start);
                    let both =
                        |of: &Counts| [of.on[unit], of.rows - of.missing[pixel] - of.on[unit]];
                    of_values(&both(trained), &both(judged))
                }
            };
        }
        log_likelihood += of_values(
            &trained.on[self.data_units()..],
            &judged.on[self.data_units()..],
        );
        -log_likelihood / judged.rows
    }

    fn majority_accuracy(&self, trained: &Counts, judged: &Counts) -> Option<f64> {
        let labels = self.data_units()..self.visible();
        let commonest = labels.min_by(|&a, &b| trained.on[b].total_cmp(&trained.on[a]))?;
        Some(judged.on[commonest] / judged.rows)
    }
}

/// Numbers of rows, in which each row counts by its weight.
struct Counts {
    rows: f64,
    /// For each visible unit, the rows in which it is on.
    on: Vec<f64>,
    /// For each pixel or column, the rows that lack it.
    missing: Vec<f64>,
}

impl Counts {
    fn of(split: &Split) -> Self {
        let mut counts = Self {
            rows: 0.0,
            on: vec![0.0; split.bits.units()],
            missing: vec![0.0; split.pixels],
        };
        for row in 0..split.len() {
            let weight = split.weight(row);
            counts.rows += weight;
            split
                .known_entries(row)
                .for_each(|(unit, value)| counts.on[unit] += weight * f64::from(value));
            split
                .gaps(row)
                .for_each(|column| counts.missing[column] += weight);
        }
        counts
    }
}
