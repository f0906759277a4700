//! What a lesson's words may refer to: the numbers of the student's run, and what the student has done.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::experiment::SETTINGS;
use crate::history::Record;
use crate::measure::Metric;
use crate::measure::whole::Whole;

/// Larger models take too long to sum over whenever the run moves.
const MOST_PIXELS_FOR_VALID: usize = 16;

/// No arm's id has a space.
pub(super) const SEEDS_NOTE: &str = "seeds note";

/// What the student has done in the window, as opposed to what training has.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Doings {
    /// Gibbs steps taken by hand.
    pub dreams: u64,
    pub saw_slow_motion: bool,
    /// How often the pinned link has switched, if a link is pinned.
    pub pinned_switches: Option<u16>,
    /// The latest NLL from each estimator of the Likelihood view.
    pub estimates: std::collections::BTreeMap<String, f64>,
}

pub struct Facts(pub(super) Value);

impl Facts {
    /// `before` is the record as the step began.
    pub fn of(record: &Record, before: &Record, doings: &Doings) -> Self {
        let mut facts = arms(record);
        facts["before"] = arms(before);
        facts["entropy"] = json!(record.inputs.data.entropy);
        facts["student"] = json!(doings);
        facts[SEEDS_NOTE] = json!(seeds_note(record));
        Self(facts)
    }
}

/// Follows an outcome, whose sentence cannot know that some of its seeds have diverged.
fn seeds_note(record: &Record) -> String {
    let of_arm = |(index, arm): (usize, &crate::experiment::Arm)| {
        let (all, stopped) = (record.seeds(), record.stopped_seeds(index));
        let left = all - stopped;
        (stopped > 0).then(|| {
            format!(
                " Only {left} of {all} seeds of “{}” are left: the rest diverged.",
                arm.name
            )
        })
    };
    record
        .experiment
        .arms
        .iter()
        .enumerate()
        .filter_map(of_arm)
        .collect()
}

fn arms(record: &Record) -> Value {
    let mut facts = json!({});
    for (index, of) in record.experiment.arms.iter().enumerate() {
        let arm = arm(record, index);
        if index + 1 == record.plans.len() {
            facts["newest"] = arm.clone();
        }
        // A hyphen would be read as a minus.
        facts[of.id.replace('-', "_")] = arm;
    }
    facts
}

fn arm(record: &Record, arm: usize) -> Value {
    let runs = &record.runs[record.runs_of(arm)];
    let (settings, data) = (record.plans[arm].settings_at(u64::MAX), &record.inputs.data);
    let settings: Map<String, Value> = SETTINGS
        .iter()
        .map(|setting| (setting.key.to_string(), json!(settings.get(setting))))
        .collect();
    let models = || {
        runs.iter()
            .filter_map(|run| Some(&run.latest.as_ref()?.rbm))
    };
    let is_small = data.entropy.is_some() && data.pixels() <= MOST_PIXELS_FOR_VALID;
    let whole = models()
        .next()
        .filter(|_| is_small)
        .and_then(|rbm| Whole::of(rbm, data));
    let mut facts = json!({
        "name": record.experiment.arms[arm].name,
        "epoch": record.inputs.epoch_at(runs[0].rows),
        "finished": runs.iter().all(|run| run.is_done()),
        "links": models().next().map(|rbm| rbm.degrees().iter().sum::<u32>()),
        "valid": whole.as_ref().map(|whole| 100.0 * whole.on_valid()),
        "rarest": whole.iter().flat_map(|whole| &whole.valid).map(|(_, chance)| 100.0 * chance).reduce(f64::min),
        "settings": settings,
        "stopped": record.stopped_seeds(arm),
        "start": {}, "lowest": {}, "seeds": {}, "count": {},
    });
    for &metric in Metric::ALL {
        let name = metric.name();
        let unit = if metric.is_accuracy() { 100.0 } else { 1.0 };
        let curve = record.curve(arm, metric);
        let means: Vec<f64> = curve.iter().map(|point| unit * point.spread.mean).collect();
        let by_seed = record
            .runs_of(arm)
            .filter_map(|run| Some(unit * record.run_series(run, metric).last()?.value));
        facts[name] = json!(means.last());
        facts["count"][name] = json!(curve.last().map_or(0, |point| point.seeds.counted));
        facts["start"][name] = json!(means.first());
        facts["lowest"][name] = json!(means.iter().copied().reduce(f64::min));
        facts["seeds"][name] = json!(by_seed.collect::<Vec<f64>>());
    }
    facts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::summary::tests::{measure, with_one_survivor};

    #[test]
    fn a_mean_comes_with_its_seeds_and_switches_are_a_rate() {
        let mut record = with_one_survivor();
        measure(
            &mut record,
            0,
            Metric::LinksAdded,
            &[(0.0, 0.0), (10.0, 50.0)],
        );
        let Facts(facts) = Facts::of(&record, &record, &Doings::default());
        assert_eq!(
            [
                &facts["slow"]["count"]["nll"],
                &facts["fast"]["count"]["nll"]
            ],
            [6, 1]
        );
        assert_eq!(facts["fast"]["stopped"], 5);
        assert_eq!(
            [
                &facts["slow"]["links_added"],
                &facts["slow"]["seeds"]["links_added"][0]
            ],
            [5.0, 5.0]
        );
    }
}
