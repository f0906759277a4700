//! One Gaussian over a table's real columns, as a baseline. It works on the standardised values.

use super::{ColumnKind, Split};
use ndarray::{Array1, Array2, Axis};

/// More real columns than this get no full covariance, whose cost grows with their cube.
const MOST_COLUMNS: usize = 300;
/// Rounds of expectation maximisation, if cells are missing.
const ROUNDS: usize = 12;
/// This is added to each variance, so that columns that determine each other keep a finite density.
const RIDGE: f64 = 1e-6;

pub(super) struct Gaussian {
    /// For each real column, its index among all columns, its unit, and the logarithm of its scale.
    columns: Vec<(usize, usize, f64)>,
    mean: Array1<f64>,
    variances: Array1<f64>,
    /// The inverse of a full covariance, with the logarithm of that covariance's determinant.
    full: Option<(Array2<f64>, f64)>,
}

/// A row's deviations from the mean, with its missing cells at their expected values.
struct Expected {
    deviations: Array1<f64>,
    missing: Vec<usize>,
    /// The covariance of the missing cells, given the others.
    uncertainty: Array2<f64>,
    /// The logarithm of the determinant of the inverse of `uncertainty`.
    log_determinant: f64,
}

impl Gaussian {
    /// A Gaussian for each real column by itself. Returns `None` if there is no real column.
    pub fn independent(train: &Split) -> Option<Self> {
        let all = train.columns.as_ref().filter(|_| train.bits.has_reals())?;
        let reals =
            all.iter()
                .zip(all.spans())
                .enumerate()
                .filter_map(|(index, (column, span))| match column.kind {
                    ColumnKind::Real { deviation, .. } => Some((index, span.start, deviation.ln())),
                    _ => None,
                });
        let columns: Vec<(usize, usize, f64)> = reals.collect();
        let (mut sums, mut counts) = (vec![0.0; train.bits.units()], vec![0.0; train.pixels]);
        for row in 0..train.len() {
            train
                .known_entries(row)
                .for_each(|(unit, value)| sums[unit] += f64::from(value));
            columns.iter().for_each(|&(column, ..)| {
                counts[column] += f64::from(!train.is_missing(row, column))
            });
        }
        let mean_of = |offset: usize| -> Array1<f64> {
            columns
                .iter()
                .map(|&(column, unit, _)| sums[unit + offset] / counts[column].max(1.0))
                .collect()
        };
        let mean = mean_of(0);
        let variances =
            (-2.0 * mean_of(1) - &mean * &mean).mapv(|variance| variance.max(0.0) + RIDGE);
        Some(Self {
            columns,
            mean,
            variances,
            full: None,
        })
    }

    /// Returns `None` unless there are several real columns, and more rows than those.
    pub fn full(train: &Split) -> Option<Self> {
        let mut gaussian = Self::independent(train)?;
        let count = gaussian.columns.len();
        if !(2..=MOST_COLUMNS).contains(&count) || train.len() <= count {
            return None;
        }
        gaussian.full = Some(invert(&Array2::from_diag(&gaussian.variances)));
        for _ in 0..if train.missing.is_some() { ROUNDS } else { 1 } {
            let (mut shift, mut covariance) = (
                Array1::<f64>::zeros(count),
                Array2::<f64>::zeros((count, count)),
            );
            for row in 0..train.len() {
                let Expected {
                    deviations,
                    missing,
                    uncertainty,
                    ..
                } = gaussian.expected(train, row)?;
                shift += &deviations;
                for (mut products, &deviation) in covariance.rows_mut().into_iter().zip(&deviations)
                {
                    products.scaled_add(deviation, &deviations);
                }
                uncertainty
                    .indexed_iter()
                    .for_each(|((a, b), shared)| covariance[[missing[a], missing[b]]] += shared);
            }
            shift /= train.len() as f64;
            covariance /= train.len() as f64;
            covariance.indexed_iter_mut().for_each(|((a, b), shared)| {
                *shared += RIDGE * f64::from(a == b) - shift[a] * shift[b]
            });
            gaussian.mean += &shift;
            gaussian.full = Some(invert(&covariance));
        }
        Some(gaussian)
    }

    /// A row's deviations from the mean, with zero for a missing cell, and the places of its missing cells.
    fn deviations(&self, split: &Split, row: usize) -> (Array1<f64>, Vec<usize>) {
        let values = split.bits.values(row);
        let mut deviations = self
            .columns
            .iter()
            .map(|&(_, unit, _)| f64::from(values[unit]))
            .collect::<Array1<f64>>()
            - &self.mean;
        let missing: Vec<usize> = (0..self.columns.len())
            .filter(|&place| split.is_missing(row, self.columns[place].0))
            .collect();
        missing.iter().for_each(|&place| deviations[place] = 0.0);
        (deviations, missing)
    }

    fn expected(&self, split: &Split, row: usize) -> Option<Expected> {
        let ((precision, _), (mut deviations, missing)) =
            (self.full.as_ref()?, self.deviations(split, row));
        let of_missing = precision.select(Axis(0), &missing);
        let (uncertainty, log_determinant) = invert(&of_missing.select(Axis(1), &missing));
        for (&place, pull) in missing
            .iter()
            .zip(uncertainty.dot(&of_missing.dot(&deviations)))
        {
            deviations[place] = -pull;
        }
        Some(Expected {
            deviations,
            missing,
            uncertainty,
            log_determinant,
        })
    }

    /// The mean NLL of the cells that the rows have, in the data's own units.
    pub fn nll(&self, split: &Split) -> f64 {
        split.mean((0..split.len()).map(|row| {
            let known = (0..self.columns.len())
                .filter(|&place| !split.is_missing(row, self.columns[place].0));
            let constant: f64 = known
                .clone()
                .map(|place| self.columns[place].2 + 0.5 * std::f64::consts::TAU.ln())
                .sum();
            let Some(((precision, log_determinant), expected)) =
                self.full.as_ref().zip(self.expected(split, row))
            else {
                let (deviations, _) = self.deviations(split, row);
                let terms = known.map(|place| {
                    deviations[place].powi(2) / self.variances[place] + self.variances[place].ln()
                });
                return constant + 0.5 * terms.sum::<f64>();
            };
            let distance = expected
                .deviations
                .dot(&precision.dot(&expected.deviations));
            constant + 0.5 * (distance + log_determinant + expected.log_determinant)
        }))
    }
}

/// The inverse of a symmetric positive definite matrix and the logarithm of its determinant, by the sweep operator.
fn invert(matrix: &Array2<f64>) -> (Array2<f64>, f64) {
    let (mut swept, mut log_determinant) = (matrix.clone(), 0.0);
    for k in 0..swept.nrows() {
        let (pivot, own) = (
            swept[[k, k]].max(f64::MIN_POSITIVE),
            swept.row(k).to_owned(),
        );
        log_determinant += pivot.ln();
        for (mut row, &factor) in swept.rows_mut().into_iter().zip(&own) {
            row.scaled_add(-factor / pivot, &own);
        }
        swept.row_mut(k).assign(&(&own / pivot));
        swept.column_mut(k).assign(&(&own / pivot));
        swept[[k, k]] = -1.0 / pivot;
    }
    (-swept, log_determinant)
}
