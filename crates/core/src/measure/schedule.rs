//! When a run is measured. Defaults come from the arm's sizes, never from a clock.
//!
//! A resumed run must keep the measuring points that it began with. So the costs here must not change when the code
//! gets faster, and nothing here reads a cost from elsewhere.

use super::{Effort, Estimator, TooLargeForExact, check_exact};
use crate::rbm::VisibleLayer;
use crate::settings::{NllMethod, Settings, rows_at};

/// Each count divides the later ones, so that arms of different sizes share their measuring points.
const POINT_COUNTS: [u64; 5] = [10, 20, 40, 80, 160];

/// The cost of the full estimate at the end of a run, as a number of quick estimates. It affects no measuring point.
const FULL_IN_QUICK_ESTIMATES: f64 = 15.0;

/// The sizes that determine the cost of training and measuring.
#[derive(Clone, Debug)]
pub struct Sizes {
    pub layout: VisibleLayer,
    pub hidden: usize,
    pub rows: usize,
    pub test_rows: usize,
    /// The Gibbs steps that one measurement spends on rows with missing cells.
    pub steps_for_missing_cells: usize,
}

/// Costs in nominal seconds on one core. The gallery scales them to real seconds.
impl Sizes {
    fn links(&self) -> f64 {
        (self.hidden * self.layout.units()) as f64
    }

    fn gibbs_step(&self) -> f64 {
        let of_mixed = self.layout.mixed_columns().map_or(0.0, |columns| {
            1.5e-9 * columns.units() as f64
                + 8e-9 * columns.len() as f64
                + 2e-8 * columns.reals().len() as f64
        });
        5e-8 + 5e-10 * (self.hidden + self.layout.units()) as f64 + 4e-12 * self.links() + of_mixed
    }

    pub fn epoch_seconds(&self, settings: &Settings) -> f64 {
        let batch = settings.batch.min(self.rows);
        let update = self.links() * (1e-11 + 4e-10 / batch as f64);
        let steps = (settings.steps * settings.replicas_for(batch)) as f64 / batch as f64;
        self.rows as f64 * ((steps + 1.0) * self.gibbs_step() + update)
    }

    /// The exact sum or a quick estimate, whichever costs less, with that cost.
    pub fn cheapest_estimator(&self) -> (Estimator, f64) {
        match self.exact().filter(|&seconds| seconds < self.quick_ais()) {
            Some(seconds) => (Estimator::Exact, seconds),
            None => (Estimator::Ais(Effort::Quick), self.quick_ais()),
        }
    }

    fn basics(&self) -> f64 {
        let classified = if self.layout.classes > 0 {
            self.rows + self.test_rows
        } else {
            0
        };
        let of_mixed = self.layout.mixed_columns().map_or(0.0, |_| 0.01);
        let of_gaps = if self.layout.classes > 0 {
            self.missing_cells()
        } else {
            0.0
        };
        1e-4 + self.links() * (1.5e-11 * classified as f64 + 5e-11 * self.rows.min(1000) as f64)
            + of_mixed
            + of_gaps
    }

    fn missing_cells(&self) -> f64 {
        (1.5e-7 + 1e-9 * self.hidden as f64) * self.steps_for_missing_cells as f64
    }

    fn quick_ais(&self) -> f64 {
        2.5 * self.gibbs_step() * 64_400.0
    }

    /// `None` if the smaller layer is too large to sum over.
    fn exact(&self) -> Option<f64> {
        if self.layout.mixed_columns().is_some() {
            let for_a_unit = (self.hidden as f64).exp2() * 3e-10 + 1e-6;
            return (self.hidden <= 25).then(|| (self.layout.units() + 50) as f64 * for_a_unit);
        }
        let visible = self.layout.binary_units();
        let sums = self.layout.category_states();
        let (smaller, larger) = (self.hidden.min(visible), self.hidden.max(visible));
        (smaller <= 25)
            .then(|| (sums * (larger + 20)) as f64 * ((smaller as f64).exp2() * 1e-10 + 1e-6))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spacing {
    Every(f64),
    /// Measures at `epochs · (k / count)²`, since the model changes fastest early in a run.
    Points(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    rows_per_epoch: usize,
    epochs: f64,
    basics: Spacing,
    nll: Spacing,
    /// `None` if the likelihood is not measured.
    pub estimator: Option<Estimator>,
    /// A rough cost of the whole run, on one core.
    pub seconds: f64,
}

impl Schedule {
    /// `start` holds the arm's starting settings, and `epochs` is its currently planned length.
    pub fn new(start: &Settings, epochs: f64, sizes: &Sizes) -> Result<Self, TooLargeForExact> {
        let exact = sizes.exact();
        let estimator = match start.nll {
            NllMethod::Off => None,
            NllMethod::Exact => {
                check_exact(&sizes.layout, sizes.hidden)?;
                Some(Estimator::Exact)
            }
            NllMethod::Auto
                if exact.is_some_and(|seconds| seconds < sizes.quick_ais().max(0.5)) =>
            {
                Some(Estimator::Exact)
            }
            NllMethod::Auto | NllMethod::Ais => Some(Estimator::Ais(Effort::Quick)),
        };
        let nll_cost = match estimator {
            Some(Estimator::Exact) => exact.unwrap_or_default() + sizes.missing_cells(),
            Some(_) => sizes.quick_ais() + sizes.missing_cells(),
            None => 0.0,
        };
        let training = epochs * sizes.epoch_seconds(start);
        let most_within = |counts: &[u64], cost: f64, allowance: f64| {
            counts
                .iter()
                .copied()
                .take_while(|&count| count as f64 * cost <= allowance)
                .last()
                .unwrap_or(counts[0])
        };
        let count = most_within(&POINT_COUNTS, sizes.basics(), (0.1 * training).max(0.5));
        let divisors: Vec<u64> = (2..=count).filter(|divisor| count % divisor == 0).collect();
        let nll_count = start.nll_points.map_or_else(
            || most_within(&divisors, nll_cost, (training / 3.0).max(0.05)),
            |count| count as u64,
        );
        let basics = start.every.map_or(Spacing::Points(count), Spacing::Every);
        let nll = start
            .nll_every
            .or(start.every)
            .map_or(Spacing::Points(nll_count), Spacing::Every);
        let points = |spacing: Spacing| match spacing {
            Spacing::Every(every) => 1.0 + epochs / every,
            Spacing::Points(count) => 1.0 + count as f64,
        };
        let is_refined = start.refine && estimator == Some(Estimator::Ais(Effort::Quick));
        let estimates = points(nll)
            + if is_refined {
                FULL_IN_QUICK_ESTIMATES
            } else {
                0.0
            };
        let seconds = training + points(basics) * sizes.basics() + estimates * nll_cost;
        Ok(Self {
            rows_per_epoch: sizes.rows,
            epochs,
            basics,
            nll,
            estimator,
            seconds,
        })
    }

    pub fn end(&self) -> u64 {
        rows_at(self.epochs, self.rows_per_epoch)
    }

    /// The first row count after `rows` at which the basic metrics are due.
    pub fn next_basics(&self, rows: u64) -> u64 {
        self.next(self.basics, rows)
    }

    pub fn next_nll(&self, rows: u64) -> u64 {
        if self.estimator.is_some() {
            self.next(self.nll, rows)
        } else {
            u64::MAX
        }
    }

    fn next(&self, spacing: Spacing, rows: u64) -> u64 {
        let epoch = rows as f64 / self.rows_per_epoch as f64;
        let first = match spacing {
            Spacing::Every(every) if every * self.rows_per_epoch as f64 <= 1.0 => return rows + 1,
            Spacing::Every(every) => epoch / every,
            Spacing::Points(_) if rows >= self.end() => return u64::MAX,
            Spacing::Points(count) => count as f64 * (epoch / self.epochs).sqrt(),
        };
        let epoch_of = |k: u64| match spacing {
            Spacing::Every(every) => k as f64 * every,
            Spacing::Points(count) => self.epochs * (k * k) as f64 / (count * count) as f64,
        };
        let mut points = (first as u64..).map(|k| rows_at(epoch_of(k), self.rows_per_epoch));
        points
            .find(|&point| point > rows)
            .map_or(u64::MAX, |point| point.min(self.end().max(rows + 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected counts are those of the first release. If this fails, resumed runs would be measured at different
    /// points from those that they began with.
    #[test]
    fn automatic_points_are_those_of_the_first_release() {
        let counts =
            |side: usize, classes: usize, hidden: usize, rows: usize, batch: usize, epochs: f64| {
                let layout = VisibleLayer {
                    columns: None,
                    width: side,
                    height: side,
                    classes,
                    softmax: false,
                };
                let sizes = Sizes {
                    steps_for_missing_cells: 0,
                    layout,
                    hidden,
                    rows,
                    test_rows: if side == 28 { 1000 } else { 0 },
                };
                let schedule = Schedule::new(
                    &Settings {
                        batch,
                        ..Settings::default()
                    },
                    epochs,
                    &sizes,
                )
                .unwrap();
                let count = |next: fn(&Schedule, u64) -> u64| {
                    std::iter::successors(Some(0), |&rows| {
                        (rows < schedule.end()).then(|| next(&schedule, rows))
                    })
                    .count()
                };
                (
                    count(Schedule::next_basics),
                    count(Schedule::next_nll),
                    schedule.estimator == Some(Estimator::Exact),
                )
            };
        assert_eq!(counts(4, 0, 16, 32, 5, 1000.0), (161, 161, true));
        assert_eq!(counts(5, 0, 25, 64, 5, 3000.0), (161, 3, true));
        assert_eq!(counts(28, 0, 20, 4000, 1, 20.0), (161, 3, true));
        assert_eq!(counts(28, 0, 24, 4000, 1, 20.0), (161, 5, false));
        assert_eq!(counts(28, 10, 196, 4000, 1, 30.0), (41, 11, false));
    }
}
