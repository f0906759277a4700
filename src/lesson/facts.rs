//! The facts that a lesson's templates can use: the numbers from the student's run, and what the student has done.

use serde::Serialize;
use serde_json::{Map, Value, json};

use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::BitRows;
use rbmscope_core::measure::Metric;
use rbmscope_core::measure::exact_distribution::ExactDistribution;
use rbmscope_core::rbm::Rbm;
use rbmscope_core::settings::{PatternName, SETTINGS, SamplerName};
use rbmscope_lab::experiment::Arm;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::evolution::quiet_pixels;

/// Exact probabilities are computed only up to this size. Larger models take too long to sum over at every update.
const MOST_PIXELS_FOR_VALID: usize = 16;

/// The key of the note about diverged seeds. It has a space, so it cannot clash with an arm's id.
pub(super) const SEEDS_NOTE: &str = "seeds note";

/// What the student has done in the window, as opposed to the results of training.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct StudentActivity {
    /// Gibbs steps taken by hand.
    pub dreams: u64,
    pub saw_slow_motion: bool,
    /// How often the pinned link has switched, if a link is pinned.
    pub pinned_switches: Option<u16>,
    pub pinned_pixel: Option<usize>,
    /// The image in the Network view. Templates get the terms of its free energy instead of its pixels.
    #[serde(skip)]
    pub image: Vec<bool>,
    /// Each estimator's value for the newest model, from the Likelihood view: the training NLL or, with no data, ln Z.
    pub estimates: std::collections::BTreeMap<String, f64>,
    pub landscape: Option<LandscapeFacts>,
}

/// What the Landscape view shows of the newest model.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LandscapeFacts {
    /// The number of false valleys that are marked. `false_energy` is the free energy of the deepest.
    pub false_valleys: usize,
    pub false_energy: Option<f64>,
    pub data_energy: Option<f64>,
    pub chains: Option<ChainFacts>,
}

/// How the chains on the landscape were set, and how low they went.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChainFacts {
    pub sampler: SamplerName,
    pub start: &'static str,
    pub temperature: f64,
    /// The mean free energy in the second half of the walk.
    pub energy: f64,
    /// How far the chains ended from the data, where 1 is the usual distance between a row and its nearest neighbour.
    pub remoteness: f32,
}

pub struct Facts(pub(super) Value);

impl Facts {
    /// Gathers the facts. `before` has the facts about the arms at the start of the step.
    pub fn of(record: &Record, before: &Value, activity: &StudentActivity) -> Self {
        let mut facts = Self::of_arms(record);
        facts["before"] = before.clone();
        facts["entropy"] = json!(record.inputs.data.entropy);
        facts["student"] = json!(activity);
        facts["landscape"] = facts["student"]["landscape"].take();
        facts["chains"] = facts["landscape"]["chains"].clone();
        facts["student"]["image"] = image(record, &activity.image);
        facts[SEEDS_NOTE] = json!(seeds_note(record));
        Self(facts)
    }

    pub fn of_arms(record: &Record) -> Value {
        let arms: Vec<Value> = (0..record.plans.len())
            .map(|index| arm(record, index))
            .collect();
        let is_attempt = |arm: &&Value| {
            arm["stencil"].is_u64() && arm["finished"] == true && arm["stopped"] == 0
        };
        let mut attempts: Vec<&Value> = arms.iter().filter(is_attempt).collect();
        let nll = |arm: &Value| arm["nll"].as_f64().unwrap_or(f64::INFINITY);
        attempts.sort_by(|a, b| nll(a).total_cmp(&nll(b)));
        let mut facts = json!({ "attempts": attempts, "newest": arms.last() });
        for (of, arm) in record.experiment.arms.iter().zip(arms) {
            // A template would read a hyphen in the id as a minus sign.
            facts[of.id.replace('-', "_")] = arm;
        }
        facts
    }
}

/// A note on the arms with diverged seeds. It is appended to an outcome's text, which does not allow for them.
fn seeds_note(record: &Record) -> String {
    let of_arm = |(index, arm): (usize, &Arm)| {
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

/// An image's free energy under the first run's model, and its two terms: from the visible biases and from
/// the hidden units.
fn image(record: &Record, image: &[bool]) -> Value {
    let model = record.runs[0].latest.as_ref().map(|latest| &latest.rbm);
    let sums = model.filter(|rbm| rbm.visible() == image.len()).map(|rbm| {
        let state = BitRows::from_fn(1, image.len(), |_, pixel| image[pixel]);
        let terms = rbm.energy_terms(state.row(0));
        (terms.of_biases, terms.of_hidden_units)
    });
    json!({
        "biases": sums.map(|(biases, _)| biases),
        "hidden": sums.map(|(_, hidden)| hidden),
        "energy": sums.map(|(biases, hidden)| -biases - hidden),
    })
}

/// Three percentages: of pixels that are quiet, of links that go to quiet pixels, and of those links that have a
/// negative weight.
fn quiet(rbm: &Rbm, data: &Dataset) -> Value {
    let is_quiet = quiet_pixels(data);
    let pixels: Vec<usize> = (0..data.pixels())
        .filter(|&pixel| is_quiet[pixel])
        .collect();
    let all = pixels
        .iter()
        .flat_map(|&pixel| (0..rbm.hidden()).map(move |unit| (unit, pixel)));
    let links = all.filter(|&(unit, pixel)| rbm.mask.get(unit, pixel));
    let negative = links
        .clone()
        .filter(|&(unit, pixel)| rbm.link_weight(unit, pixel) < 0.0)
        .count();
    let (percent, links) = (
        |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64,
        links.count(),
    );
    json!({
        "pixels": percent(pixels.len(), data.pixels()),
        "links": percent(links, rbm.mask.count(data.pixels())),
        "negative": percent(negative, links),
    })
}

fn arm(record: &Record, arm: usize) -> Value {
    let runs = &record.runs[record.runs_of(arm)];
    let (settings, data) = (record.plans[arm].settings_at(u64::MAX), &record.inputs.data);
    let stencil = settings
        .stencil
        .as_ref()
        .filter(|_| settings.pattern == PatternName::Stencil)
        .map(Vec::len);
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
        .and_then(|rbm| ExactDistribution::of(rbm, data));
    let mut facts = json!({
        "name": record.experiment.arms[arm].name,
        "epoch": record.inputs.epoch_at(runs[0].rows),
        "finished": runs.iter().all(|run| run.is_done()),
        "links": models().next().map(|rbm| rbm.degrees().iter().sum::<u32>()),
        "valid": whole.as_ref().map(|whole| 100.0 * whole.on_valid()),
        "rarest": whole.iter().flat_map(|whole| &whole.valid).map(|(_, chance)| 100.0 * chance).reduce(f64::min),
        "log_z": whole.as_ref().map(|whole| whole.log_z),
        "hidden": record.inputs.hidden(&record.plans[arm].start),
        "pixels": data.pixels(),
        "rows": data.rows_per_epoch,
        "quiet": models().next().map(|rbm| quiet(rbm, data)),
        "stencil": stencil,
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
    use rbmscope_lab::history::test_records::{measure, with_one_survivor};

    #[test]
    fn a_mean_comes_with_its_seeds_and_switches_are_a_rate() {
        let mut record = with_one_survivor();
        measure(
            &mut record,
            0,
            Metric::LinksAdded,
            &[(0.0, 0.0), (10.0, 50.0)],
        );
        let Facts(facts) = Facts::of(
            &record,
            &Facts::of_arms(&record),
            &StudentActivity::default(),
        );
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
