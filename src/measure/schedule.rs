//! When a run is measured. Defaults come from the arm's sizes, never from a clock.

use super::{Effort, Estimator, RECONSTRUCTED_ROWS, check_exact, exact};
use crate::experiment::{NllMethod, Settings, rows_at};
use crate::rbm::Layout;

/// Each count divides the later ones, so that arms of different sizes share their measuring points.
const POINT_COUNTS: [u64; 5] = [10, 20, 40, 80, 160];

/// What costs depend on.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub layout: Layout,
    pub hidden: usize,
    pub rows: usize,
    pub test_rows: usize,
}

/// Rough seconds on one core. Only their ratios matter for the schedule.
impl Sizes {
    fn links(&self) -> f64 {
        (self.hidden * self.layout.visible()) as f64
    }

    fn gibbs_step(&self) -> f64 {
        5e-8 + 5e-10 * (self.hidden + self.layout.visible()) as f64 + 4e-12 * self.links()
    }

    pub fn epoch_seconds(&self, settings: &Settings) -> f64 {
        let update = self.links() * (1e-11 + 4e-10 / settings.batch.min(self.rows) as f64);
        self.rows as f64 * ((settings.steps + 1) as f64 * self.gibbs_step() + update)
    }

    fn basics(&self) -> f64 {
        let classified = if self.layout.classes > 0 { self.rows + self.test_rows } else { 0 };
        1e-4 + self.links() * (1.5e-11 * classified as f64 + 5e-11 * self.rows.min(RECONSTRUCTED_ROWS) as f64)
    }

    fn quick_ais(&self) -> f64 {
        2.5 * self.gibbs_step() * Effort::Quick.steps() as f64
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spacing {
    Every(f64),
    /// At `epochs · (k / count)²`, since most happens early.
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
    /// `start` are the arm's starting settings, and `epochs` its length as now planned.
    pub fn new(start: &Settings, epochs: f64, sizes: Sizes) -> Result<Self, String> {
        let exact = exact::seconds(sizes.layout, sizes.hidden);
        let estimator = match start.nll {
            NllMethod::Off => None,
            NllMethod::Exact => {
                check_exact(sizes.layout, sizes.hidden)
                    .map_err(|cause| format!("`measure.nll` must be \"auto\", \"ais\" or \"off\": {cause}"))?;
                Some(Estimator::Exact)
            }
            NllMethod::Auto if exact.is_some_and(|seconds| seconds < sizes.quick_ais().max(0.5)) => {
                Some(Estimator::Exact)
            }
            NllMethod::Auto | NllMethod::Ais => Some(Estimator::Ais(Effort::Quick)),
        };
        let nll_cost = match estimator {
            Some(Estimator::Exact) => exact.unwrap_or_default(),
            Some(_) => sizes.quick_ais(),
            None => 0.0,
        };
        let training = epochs * sizes.epoch_seconds(start);
        let most_within = |counts: &[u64], cost: f64, allowance: f64| {
            counts.iter().copied().take_while(|&count| count as f64 * cost <= allowance).last().unwrap_or(counts[0])
        };
        let count = most_within(&POINT_COUNTS, sizes.basics(), (0.1 * training).max(0.5));
        let divisors: Vec<u64> = (2..=count).filter(|divisor| count % divisor == 0).collect();
        let nll_count = start
            .nll_points
            .map_or_else(|| most_within(&divisors, nll_cost, (training / 3.0).max(0.05)), |count| count as u64);
        let basics = start.every.map_or(Spacing::Points(count), Spacing::Every);
        let nll = start.nll_every.or(start.every).map_or(Spacing::Points(nll_count), Spacing::Every);
        let points = |spacing: Spacing| match spacing {
            Spacing::Every(every) => 1.0 + epochs / every,
            Spacing::Points(count) => 1.0 + count as f64,
        };
        let seconds = training + points(basics) * sizes.basics() + points(nll) * nll_cost;
        Ok(Self { rows_per_epoch: sizes.rows, epochs, basics, nll, estimator, seconds })
    }

    pub fn end(&self) -> u64 {
        rows_at(self.epochs, self.rows_per_epoch)
    }

    /// The first row count after `rows` at which the basic metrics are due.
    pub fn next_basics(&self, rows: u64) -> u64 {
        self.next(self.basics, rows)
    }

    pub fn next_nll(&self, rows: u64) -> u64 {
        if self.estimator.is_some() { self.next(self.nll, rows) } else { u64::MAX }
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
        points.find(|&point| point > rows).map_or(u64::MAX, |point| point.min(self.end().max(rows + 1)))
    }
}
