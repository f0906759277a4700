//! `rbmscope eval`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use rbmscope_core::dataset::{Dataset, Part};
use rbmscope_core::kernel::Precision;
use rbmscope_core::measure::{
    self, Doubt, Effort, Estimate, EstimateRequest, Estimator, Metric, Values,
};
use rbmscope_core::rbm::Rbm;
use rbmscope_core::settings::{Key, Overrides};
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_lab::store;
use rbmscope_platform::memory;
use serde_json::json;

use super::{Progress, Threads};

#[derive(Clone, Copy, ValueEnum)]
enum EstimatorName {
    /// Exact if that is affordable, and otherwise AIS
    Auto,
    /// The sum over all states of a layer of at most 25 units
    Exact,
    /// Annealed importance sampling from several starts
    Ais,
    /// The thesis's Monte Carlo estimator, useless on a trained model
    MonteCarlo,
    /// The thesis's lower bound from the data and its neighbours
    Truncation,
}

#[derive(Args)]
#[command(after_help = "Example:\n  rbmscope eval results/ncg/seed-0/model.npz --data digits")]
pub(super) struct Arguments {
    /// An .npz model, or a .rbm file of the thesis's program
    model: PathBuf,
    /// bas2 to bas12, digits, mnist, fashion-mnist, planted, ising, penguins, or a path
    #[arg(long, value_name = "SOURCE")]
    data: Option<String>,
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    estimator: EstimatorName,
    /// How grey pixels become binary [default: as in the model's training, or else sample]
    #[arg(long, ignore_case = true, value_parser = ["sample", "threshold"])]
    binarize: Option<String>,
    #[command(flatten)]
    corrections: super::inspect::Corrections,
    /// For AIS: the short schedule of the live curves
    #[arg(long)]
    quick: bool,
    /// For AIS: a schedule ten times as long as the usual one, for an estimate that is in doubt
    #[arg(long, conflicts_with = "quick")]
    long: bool,
    /// For Monte Carlo: the number of samples
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..))]
    samples: u32,
    /// The seed of the estimator's chains
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let mut model = store::read_model(&self.model)?;
        let estimator = self.estimator(&model.rbm)?;
        let data = self
            .data
            .as_deref()
            .map(|source| self.load_fitting(source, &mut model))
            .transpose()?;
        let rbm = model.rbm;
        // Estimators hold the weights in more than one form.
        memory::check(2 * store::table_bytes(&rbm))
            .with_context(|| self.model.display().to_string())?;
        let bar = Progress::new("Estimating");
        let rows = data.as_ref().and_then(|data| data.training_bits());
        let job = EstimateRequest {
            rbm: &rbm,
            rows,
            stream: Purpose::Measuring.stream(self.seed, 0),
            parallel: true,
            on_progress: &|share| bar.show(share),
        };
        let mut estimate = self
            .threads
            .pool()?
            .install(|| job.estimate(estimator))
            .context("the estimate was stopped")?;
        ensure!(
            estimate.log_z.is_finite(),
            "{}: its weights are too large to estimate with",
            self.model.display()
        );
        if rbm.layout.has_reals() {
            // A single state of real columns has no probability, and proves nothing about ln Z.
            estimate.modes.clear();
        }
        if model.is_discriminative {
            estimate.doubt = Some(Doubt::Discriminative);
        }
        let mut values = Values::default();
        if let Some(data) = &data {
            values = measure::accuracies(rbm.gibbs(&rbm.tables(Precision::Full)), data);
            values.merge(&measure::likelihood(&rbm, data, &estimate));
        }
        drop(bar);
        super::print(&if self.json {
            as_json(&estimate, &values)
        } else {
            as_text(&estimate, &values)
        })
    }

    fn estimator(&self, rbm: &Rbm) -> Result<Estimator> {
        let ais = Estimator::Ais(match (self.quick, self.long) {
            (true, _) => Effort::Quick,
            (_, true) => Effort::Long,
            _ => Effort::Full,
        });
        Ok(match self.estimator {
            EstimatorName::Auto if Estimator::best_for(rbm) == Estimator::Exact => Estimator::Exact,
            EstimatorName::Auto | EstimatorName::Ais => ais,
            EstimatorName::Exact => {
                measure::check_exact(&rbm.layout, rbm.hidden())
                    .map_err(|cause| anyhow!("{cause}; use --estimator ais instead"))?;
                Estimator::Exact
            }
            EstimatorName::MonteCarlo => Estimator::MonteCarlo {
                samples: self.samples as usize,
            },
            EstimatorName::Truncation => {
                ensure!(
                    self.data.is_some(),
                    "truncation sums over the data and its neighbours, so it needs --data"
                );
                Estimator::Truncation
            }
        })
    }

    fn load_fitting(&self, source: &str, model: &mut Snapshot) -> Result<Dataset> {
        let mut given = Overrides::of(Key::Source, source)?;
        if let Some(binarize) = &self.binarize {
            given.merge(&Overrides::of(Key::Binarize, binarize.as_str())?);
        }
        given.merge(&self.corrections.overrides()?);
        let bar = Progress::new("Reading data");
        let data = store::load_data_for(model, &given, &|share| bar.show(share))?;
        drop(bar);
        super::inspect::report_findings(source, &data);
        store::fit_to_data(&mut model.rbm, &data)
            .map_err(|cause| anyhow!("{} does not fit {source}: {cause}", self.model.display()))?;
        Ok(data)
    }
}

fn as_text(estimate: &Estimate, values: &Values) -> String {
    let digits = if matches!(estimate.estimator, Estimator::Exact | Estimator::Truncation) {
        6
    } else {
        2
    };
    let mut text = format!(
        "estimator  {}\nln Z       {:.digits$}\n",
        estimate.estimator.name(),
        estimate.log_z
    );
    if let Some(error) = estimate.error {
        _ = writeln!(text, "std. error {error:.2}");
    }
    for (metric, name) in [(Metric::Nll, "NLL"), (Metric::NllTest, "test NLL")] {
        values
            .get(metric)
            .iter()
            .for_each(|value| _ = writeln!(text, "{name:<10} {value:.digits$}"));
    }
    for (part, name) in [(Part::Training, "accuracy"), (Part::Test, "test acc.")] {
        let [exact, thesis] =
            [Metric::AccuracyExact, Metric::Accuracy].map(|rule| values.get(rule.on(part)));
        if let Some((exact, thesis)) = exact.zip(thesis) {
            let [exact, thesis] = [100.0 * exact, 100.0 * thesis];
            _ = writeln!(
                text,
                "{name:<10} {exact:.2} % by the exact rule, {thesis:.2} % by the thesis's"
            );
        }
    }
    estimate
        .states
        .iter()
        .for_each(|states| _ = writeln!(text, "states     {states}"));
    _ = writeln!(
        text,
        "reliable   {}",
        estimate
            .doubt
            .map_or("yes".to_owned(), |doubt| format!("no: {doubt}"))
    );
    if let Some(deepest) = estimate.modes.first() {
        text.push_str("\nln Z from each start:\n");
        for start in &estimate.starts {
            _ = writeln!(
                text,
                "  {:>9.2}  {}{}",
                start.log_z,
                start.name,
                if start.is_long {
                    ""
                } else {
                    " (short annealing)"
                }
            );
        }
        let (proven, share) = (-deepest.free_energy, 100.0 * deepest.share(estimate.log_z));
        _ = writeln!(
            text,
            "\nThe deepest state found proves ln Z ≥ {proven:.2}, and holds {share:.1} % of the probability."
        );
    }
    estimate
        .remark()
        .iter()
        .for_each(|remark| _ = writeln!(text, "{remark}"));
    text
}

fn as_json(estimate: &Estimate, values: &Values) -> String {
    let mut object = json!({ "estimator": estimate.estimator.name(), "log_z": estimate.log_z, "reliable": estimate.doubt.is_none() });
    if let Some(nll) = values.get(Metric::Nll) {
        (object["nll"], object["nll_test"]) = (json!(nll), json!(values.get(Metric::NllTest)));
    }
    for (metric, value) in values.iter().filter(|(metric, _)| metric.is_accuracy()) {
        object[metric.name()] = json!(value);
    }
    if let Some(deepest) = estimate.modes.first() {
        object["starts"] = estimate
            .starts
            .iter()
            .map(
                |start| json!({ "start": start.name, "log_z": start.log_z, "long": start.is_long }),
            )
            .collect();
        (object["certificate"], object["deepest_share"]) = (
            json!(-deepest.free_energy),
            json!(deepest.share(estimate.log_z)),
        );
    }
    let extras = [
        ("error", json!(estimate.error)),
        ("states", json!(estimate.states)),
        (
            "doubt",
            json!(estimate.doubt.map(|doubt| doubt.to_string())),
        ),
        ("remark", json!(estimate.remark())),
    ];
    for (key, value) in extras.into_iter().filter(|(_, value)| !value.is_null()) {
        object[key] = value;
    }
    format!("{object:#}\n")
}
