//! Plain warnings about a model that is no better than the simplest one, or that has got worse with training.

use super::Record;
use super::ranking::list;
use super::summary::CurvePoint;
use rbmscope_core::dataset::Part;
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{Objective, show_number};

/// A model must beat the simple model's score by this fraction to count as better.
const SMALLEST_GAIN: f64 = 0.005;
/// A training NLL that has risen by this share of its lowest value has risen by more than the error of quick estimates.
const CLEAR_RISE: f64 = 0.1;

impl Record {
    /// Warnings about the arms at or before `rows`, judged by `metric`.
    pub fn warnings(&self, metric: Metric, rows: u64) -> Vec<String> {
        let named = |holds: &dyn Fn(usize) -> bool| {
            let arms = (0..self.plans.len()).filter(|&arm| !self.has_stopped(arm) && holds(arm));
            let names: Vec<String> = arms.map(|arm| self.quoted_name(arm)).collect();
            let verb = if names.len() == 1 { "is" } else { "are" };
            (!names.is_empty()).then(|| format!("{} {verb}", list(&names)))
        };
        let mut sentences = Vec::new();
        if let Some(simple) = self.simple_models(metric).first()
            && let Some(arms) = named(&|arm| self.is_no_better(arm, metric, rows, simple.value))
        {
            let value = match metric.is_accuracy() {
                true => format!("accuracy is {:.1} %", 100.0 * simple.value),
                false => format!("NLL is {}", show_number(simple.value)),
            };
            sentences.push(format!(
                "{arms} no better than {}, whose {value}.",
                simple.name
            ));
        }
        let (held_out, name) = match metric.is_accuracy() {
            true => (metric, "accuracy"),
            false => (Metric::Nll.on(self.judged_on()), "NLL"),
        };
        if let Some(part) = held_out.part().filter(|&part| part != Part::Training)
            && let Some(arms) = named(&|arm| self.overfits(arm, held_out, rows))
        {
            sentences.push(format!(
                "{arms} overfitting: the {name} has got better on the training rows, but worse on the {} rows.",
                part.word()
            ));
        }
        if let Some(arms) = named(&|arm| self.has_lost_its_fit(arm, rows)) {
            sentences.push(format!(
                "{arms} worse than earlier even on the training rows, which happens when chains stop mixing."
            ));
        }
        sentences
    }

    /// Whether the arm fails to beat the simple model. Every model starts that way, so only finished arms count.
    fn is_no_better(&self, arm: usize, metric: Metric, rows: u64, simple: f64) -> bool {
        let size = if metric.is_nll() {
            self.inputs.data.size_of_nll(simple)
        } else {
            simple
        };
        let sign = metric.better_sign().unwrap_or(1.0);
        self.current_point(arm, metric, rows).is_some_and(|point| {
            point.rows >= self.plans[arm].end().max(1)
                && !point.means_nothing()
                && sign * (point.spread.mean - simple) < SMALLEST_GAIN * size
        })
    }

    fn overfits(&self, arm: usize, held_out: Metric, rows: u64) -> bool {
        let Some([best, last]) = self.best_and_last(arm, held_out, rows) else {
            return false;
        };
        let sign = held_out.better_sign().unwrap_or(1.0);
        let training = |at: &CurvePoint| {
            let point = self.point_at(arm, held_out.on(Part::Training), at.rows)?;
            Some(sign * point.spread.mean)
        };
        let values = [best, last].map(|point| point.spread.mean);
        // With real columns, the NLL swings until the rate has fallen.
        let swings = self
            .inputs
            .data
            .mixed_columns()
            .is_some_and(|columns| !columns.reals().is_empty())
            && last.rows < self.plans[arm].end();
        let noise = self.assumed_margin(held_out, values) * if swings { 5.0 } else { 1.0 };
        sign * (values[0] - values[1]) > noise && training(&last) > training(&best)
    }

    fn has_lost_its_fit(&self, arm: usize, rows: u64) -> bool {
        // Cutting links or changing settings can worsen the fit by itself, so such arms get no warning.
        let is_unaltered = !self.may_rewire(arm) && self.plans[arm].steps.is_empty();
        let learns_only_the_likelihood = self.plans[arm].start.objective == Objective::Generative;
        let has_risen = |[best, last]: [CurvePoint; 2]| {
            last.spread.mean - best.spread.mean
                > CLEAR_RISE * self.inputs.data.size_of_nll(best.spread.mean)
        };
        is_unaltered
            && learns_only_the_likelihood
            && self
                .best_and_last(arm, Metric::Nll, rows)
                .is_some_and(has_risen)
    }

    /// The best of an arm's earlier points, and its last point at or before `rows`.
    fn best_and_last(&self, arm: usize, metric: Metric, rows: u64) -> Option<[CurvePoint; 2]> {
        let sign = metric.better_sign().filter(|_| self.has_measured(metric))?;
        let mut curve = self.curve(arm, metric);
        // Ignore points before the last mask edit, since a drop caused by the edit is not due to training.
        let edited_at = self.last_mask_edit(arm, rows).unwrap_or(0);
        curve.retain(|point| (edited_at..=rows).contains(&point.rows));
        let last = curve.pop().filter(|last| !last.means_nothing())?;
        let comparable = curve.into_iter().filter(|point| point.seeds == last.seeds);
        let merit = |point: &CurvePoint| sign * point.spread.mean;
        Some([
            comparable.max_by(|a, b| merit(a).total_cmp(&merit(b)))?,
            last,
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::test_records::{measure, unstarted};

    fn warnings(training: &[(f64, f64)], held_out: &[(f64, f64)]) -> String {
        let mut record = unstarted("epochs = 2\ndata.validation_rows = 8");
        measure(&mut record, 0, Metric::Nll, training);
        measure(&mut record, 0, Metric::NllValidation, held_out);
        record.warnings(Metric::NllValidation, u64::MAX).join(" ")
    }

    #[test]
    fn each_way_of_failing_is_named_and_a_good_model_gets_no_warning() {
        // Independent pixels have an NLL of about 11.5 here.
        let falling = [(1.0, 8.0), (2.0, 5.0)];
        assert_eq!(warnings(&falling, &[(1.0, 9.0), (2.0, 7.0)]), "");
        assert_eq!(warnings(&[(1.0, 20.0)], &[(1.0, 20.0)]), "");
        assert_eq!(
            warnings(&falling, &[(1.0, 9.0), (2.0, 10.0)]),
            "“main” is overfitting: the NLL has got better on the training rows, but worse on the validation rows."
        );
        let poor = warnings(&falling, &[(1.0, 21.0), (2.0, 20.0)]);
        assert!(poor.starts_with("“main” is no better than independent pixels"));
        let rising = [(1.0, 6.0), (2.0, 9.0)];
        assert!(warnings(&rising, &rising).ends_with("when chains stop mixing."));
    }
}
