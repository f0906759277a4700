//! Measurements of a model. Nothing here can change a run.

pub mod agreement;
mod ais;
mod confusion;
pub mod couplings;
mod estimate;
mod exact;
pub mod exact_distribution;
mod hidden_states;
pub mod landscape;
pub mod locality;
pub mod matching;
mod metric;
pub mod missing_cells;
mod mixing;
pub mod modes;
mod monte_carlo;
pub mod pixel_maps;
mod pseudo_likelihood;
pub mod samples;
mod schedule;
#[cfg(test)]
mod tests;
mod truncation;
pub mod unit_order;
pub mod wiring;

pub use ais::{Effort, LARGEST_ERROR, quick_is_calibrated};
pub use confusion::Confusion;
pub use estimate::{Doubt, Estimate, EstimateRequest, Estimator};
pub use exact::{TooLargeForExact, check_exact};
pub use metric::{Metric, Values};
pub use mixing::Mixing;
pub use schedule::{Schedule, Sizes};

use crate::dataset::{Dataset, Split};
use crate::kernel::{Matrix, Precision, RandomStream, Switches};
use crate::rbm::Judgement;
use crate::rbm::{Gibbs, Prediction, Rbm};

/// The reconstruction error and the pseudo-likelihood are taken over at most this many rows, evenly spaced.
const MOST_ROWS: usize = 1000;

/// A callback that is given the fraction of a long job that is done, and returns false to stop the job.
pub type OnProgress<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// Every metric but the likelihood.
pub fn basics(rbm: &Rbm, data: &Dataset, switches: Switches) -> Values {
    let tables = rbm.tables(Precision::Full);
    let (model, degrees) = (rbm.gibbs(&tables), rbm.degrees());
    let mut values = Values::default();
    values.set(
        Metric::DegreeMin,
        degrees.iter().copied().min().unwrap_or(0).into(),
    );
    values.set(
        Metric::DegreeMean,
        degrees.iter().copied().map(f64::from).sum::<f64>() / degrees.len() as f64,
    );
    values.set(
        Metric::DegreeMax,
        degrees.iter().copied().max().unwrap_or(0).into(),
    );
    values.set(Metric::LinksAdded, switches.added as f64);
    values.set(Metric::LinksRemoved, switches.removed as f64);
    if let Some(truth) = data.true_wiring() {
        let recovery = matching::WiringRecovery::of(truth, &rbm.mask);
        values.set(Metric::WiringPrecision, recovery.precision);
        values.set(Metric::WiringRecall, recovery.recall);
        values.set(Metric::WiringRecovered, recovery.f1);
    }
    let Some(train) = &data.train else {
        return values;
    };
    values.set(
        Metric::ReconstructionError,
        reconstruction_error(model, train),
    );
    for (part, split) in data.parts() {
        let mut rows = spread_rows(split, MOST_ROWS);
        rows.retain(|&row| !split.has_gaps(row));
        if !rows.is_empty() {
            values.set(
                Metric::PseudoLikelihood.on(part),
                pseudo_likelihood::of(model, split, &rows),
            );
        }
    }
    values.merge(&accuracies(model, data));
    values
}

/// The accuracy by both prediction rules on each split, if the data has labels.
pub fn accuracies(model: Gibbs<'_>, data: &Dataset) -> Values {
    let mut values = Values::default();
    for (part, split) in data.parts().filter(|_| data.classes > 0) {
        let (mut thesis, mut exact) = (0, 0);
        for (prediction, &label) in predictions(model, split).iter().zip(&split.labels) {
            thesis += u32::from(prediction.thesis == usize::from(label));
            exact += u32::from(prediction.exact == usize::from(label));
        }
        values.set(
            Metric::Accuracy.on(part),
            f64::from(thesis) / split.len() as f64,
        );
        values.set(
            Metric::AccuracyExact.on(part),
            f64::from(exact) / split.len() as f64,
        );
    }
    values
}

/// The mean of `−ln P(label | pixels)` over a split that has labels.
pub fn classification_loss(model: Gibbs<'_>, split: &Split) -> f64 {
    let judged = judge_rows(model, split).zip(&split.labels);
    let chances = judged.map(|(row, &label)| row.probabilities[usize::from(label)]);
    let total: f64 = chances
        .map(|chance| -chance.max(f64::MIN_POSITIVE).ln())
        .sum();
    total / split.len() as f64
}

/// The free energy and the class probabilities of each row. The rows' own labels are disregarded.
pub fn judge_rows(model: Gibbs<'_>, split: &Split) -> impl Iterator<Item = Judgement> {
    let mut units = vec![0.0; split.bits.units()];
    let write_row = move |row: usize, values: &mut [f32]| {
        split.write_row(row, &mut units);
        values.copy_from_slice(&units[..values.len()]);
    };
    let rbm = model.rbm;
    let judged = model.judge(split.len(), write_row).enumerate();
    judged.map(move |(row, as_whole)| {
        if split.has_gaps(row) {
            missing_cells::judge(rbm, split, row)
        } else {
            as_whole
        }
    })
}

/// Classifies the rows in the form that training sees them, grey or binary. The thesis has no rule for a row with
/// missing cells, which therefore gets the exact rule's class twice.
fn predictions(model: Gibbs<'_>, split: &Split) -> Vec<Prediction> {
    let mut predictions = if split.is_grey() {
        model.predict_grey(split.len(), |row, values| split.write_row(row, values))
    } else {
        model.predict(&split.bits)
    };
    for row in (0..split.len()).filter(|&row| split.has_gaps(row)) {
        let class = missing_cells::judge(model.rbm, split, row)
            .class()
            .unwrap_or(0);
        predictions[row] = Prediction {
            thesis: class,
            exact: class,
        };
    }
    predictions
}

/// A row with missing cells has the free energy of the cells that it has.
pub fn mean_free_energy(rbm: &Rbm, split: &Split) -> f64 {
    split.mean(free_energies(rbm, split))
}

/// Like `mean_free_energy`, but the highest fiftieth of the rows count only as much as the next row below them. With
/// real columns, one outlier could otherwise outweigh all the other rows.
pub fn capped_mean_free_energy(rbm: &Rbm, split: &Split) -> f64 {
    let energies = free_energies(rbm, split);
    let mut sorted = energies.clone();
    let (_, &mut cap, _) =
        sorted.select_nth_unstable_by(split.len() - 1 - split.len() / 50, f64::total_cmp);
    split.mean(
        energies
            .into_iter()
            .map(|energy| if energy > cap { cap } else { energy }),
    )
}

fn free_energies(rbm: &Rbm, split: &Split) -> Vec<f64> {
    let tables = rbm.tables(Precision::Full);
    let mut energies = rbm.gibbs(&tables).free_energies(&split.bits);
    for row in (0..split.len()).filter(|&row| split.has_gaps(row)) {
        energies[row] = missing_cells::free_energy(rbm, split, row);
    }
    energies
}

/// `NLL = mean F(x) + ln Z`, on each split of the data.
pub fn likelihood(rbm: &Rbm, data: &Dataset, estimate: &Estimate) -> Values {
    let mut values = Values::default();
    for (part, split) in data.parts() {
        let nll = mean_free_energy(rbm, split) + estimate.log_z;
        values.set(Metric::Nll.on(part), nll);
    }
    let is_finite = values.iter().all(|(_, nll)| nll.is_finite());
    values.doubt = if is_finite {
        estimate.doubt
    } else {
        Some(Doubt::TooLarge)
    };
    if let Some(error) = estimate.error {
        values.set(Metric::NllError, error);
    }
    values.set(Metric::NllReliable, f64::from(values.doubt.is_none()));
    values
}

/// Picks at most `most` rows, one at random from each equal interval. A fixed stride would be biased, since rows often
/// cycle through the classes.
pub fn spread_rows(split: &Split, most: usize) -> Vec<usize> {
    let count = split.len().min(most);
    let pick = |place: usize| {
        let (from, to) = (
            place * split.len() / count,
            (place + 1) * split.len() / count,
        );
        from + (RandomStream::new(0).uniform(place, 0) * (to - from) as f64) as usize
    };
    (0..count).map(pick).collect()
}

/// The mean squared difference per pixel between a row and `P(x | P(h|x))`.
fn reconstruction_error(model: Gibbs<'_>, split: &Split) -> f64 {
    const AT_ONCE: usize = 50;
    let picked = spread_rows(split, MOST_ROWS);
    let (count, pixels) = (picked.len(), model.rbm.layout.pixels());
    let (mut total, mut cells) = (0.0, 0_usize);
    for first in (0..count).step_by(AT_ONCE) {
        let rows = Matrix::from_rows(
            AT_ONCE.min(count - first),
            model.rbm.visible(),
            |row, values| split.write_row(picked[first + row], values),
        );
        let rebuilt = model.reconstruct(&rows);
        for row in 0..rows.rows() {
            let known = (0..pixels).filter(|&pixel| !split.is_missing(picked[first + row], pixel));
            let (own, rebuilt) = (rows.row(row), rebuilt.row(row));
            let units = known
                .inspect(|_| cells += 1)
                .flat_map(|pixel| model.rbm.layout.units_of(pixel));
            total += units
                .map(|unit| f64::from(own[unit] - rebuilt[unit]).powi(2))
                .sum::<f64>();
        }
    }
    total / cells.max(1) as f64
}
