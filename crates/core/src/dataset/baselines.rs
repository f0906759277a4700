//! The scores of the simplest models, which a trained model has to beat.

use super::{Dataset, Part, Split};
use crate::kernel::ones;

#[derive(Clone, Copy, Debug)]
pub struct Baselines {
    /// The NLL of a model whose pixels are independent, each on as often as in the training rows. The label counts as
    /// one more independent variable.
    pub independent_nll: f64,
    /// The accuracy of always naming the commonest class of the training rows.
    pub majority_accuracy: Option<f64>,
}

impl Dataset {
    /// The baselines on one part of the data. Returns `None` if that part is missing.
    pub fn baselines(&self, part: Part) -> Option<Baselines> {
        let train = self.train.as_ref()?;
        let all = self.baselines.get_or_init(|| {
            let trained = Counts::of(train);
            let score = |split: &Split| trained.score(&Counts::of(split), self.pixels());
            Part::ALL.map(|part| self.split(part).map(score))
        });
        all[part as usize]
    }
}

struct Counts {
    rows: f64,
    /// For each visible unit, the rows in which it is on.
    on: Vec<f64>,
}

impl Counts {
    fn of(split: &Split) -> Self {
        let mut on = vec![0.0; split.bits.units()];
        for unit in split.bits.rows().flat_map(ones) {
            on[unit] += 1.0;
        }
        Self {
            rows: split.len() as f64,
            on,
        }
    }

    /// Scores `judged` under these counts. Each count is raised by one (Laplace smoothing), so that a value never seen
    /// in training does not cost infinitely much.
    fn score(&self, judged: &Self, pixels: usize) -> Baselines {
        let mut log_likelihood = 0.0;
        for (trained, on) in self.on.iter().zip(&judged.on).take(pixels) {
            let rate = (trained + 1.0) / (self.rows + 2.0);
            log_likelihood += on * rate.ln() + (judged.rows - on) * (1.0 - rate).ln();
        }
        let classes = || self.on[pixels..].iter().zip(&judged.on[pixels..]);
        for (trained, rows) in classes() {
            log_likelihood += rows * ((trained + 1.0) / (self.rows + classes().len() as f64)).ln();
        }
        let commonest = classes().min_by(|a, b| b.0.total_cmp(a.0));
        Baselines {
            independent_nll: -log_likelihood / judged.rows,
            majority_accuracy: commonest.map(|(_, rows)| rows / judged.rows),
        }
    }
}
