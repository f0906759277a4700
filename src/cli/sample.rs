//! `rbmscope sample`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::{Progress, Threads};
use rbmscope_core::dataset::ImageShape;
use rbmscope_core::kernel::Precision;
use rbmscope_core::measure::samples::{self, Method, Request, SampleDoubt, Samples, TimeBudget};
use rbmscope_core::rbm::{Rbm, Sampling};
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_data::MOST_VALUES;
use rbmscope_figures::{Content, Exhibit, FileFormat, Legend, Sheet, Tile};
use rbmscope_lab::store;
use rbmscope_platform::memory;

const EXAMPLES: &str = "Examples:
  rbmscope sample model.npz --count 1000 --out samples.npz
  rbmscope sample model.npz --count 40 --class 3 --out threes.png";
const MOST_TILES: usize = 1000;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// An .npz model, or a .rbm file of the thesis's program
    model: PathBuf,
    /// How many samples to draw
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// Run plain Gibbs chains of this many steps from noise. They can stay in a mode that the model finds unlikely
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// Hold the label units at this class, named as in the training data
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    class: Option<String>,
    /// Divides the model's energy: below 1 sharpens, above 1 blurs
    #[arg(long, value_name = "T", default_value_t = 1.0, value_parser = temperature, allow_hyphen_values = true)]
    temperature: f32,
    /// The seed of the chains
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// Ends in .npz or .csv; for images also in .png, and for an alignment in .fasta
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

fn temperature(text: &str) -> Result<f32, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (0.01..=1000.0).contains(number));
    number.ok_or("write a number from 0.01 to 1000")
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let ending = super::ending_of(&self.out, &["npz", "csv", "png", "fasta", "fa"])?;
        let count = self.count as usize;
        store::protect_inputs(&self.out, [&self.model])?;
        let model = store::read_model(&self.model)?;
        let rbm = &model.rbm;
        let columns = rbm.layout.columns.as_deref();
        let fits = match ending.as_str() {
            "png" => rbm.layout.mixed_columns().is_none(),
            "fasta" | "fa" => columns.is_some_and(|columns| columns.is_alignment),
            _ => true,
        };
        ensure!(
            fits,
            "this model's samples cannot be written as .{ending}; end --out in .csv or .npz"
        );
        let most = if ending == "png" {
            MOST_TILES
        } else {
            MOST_VALUES / rbm.visible().max(64)
        };
        ensure!(
            count <= most,
            "--count must be at most {most} for a .{ending} file of this model"
        );
        memory::check(
            4 * store::table_bytes(rbm)
                + 5 * count * size_of::<u64>() * rbm.layout.states(0).stride(),
        )?;
        if model.is_discriminative {
            super::warn("this model is trained only to classify, so its samples mean nothing.");
        }
        let class = self.class.as_deref();
        let class = class.map(|name| class_named(&model, name)).transpose()?;
        let samples = self.threads.pool()?.install(|| self.draw(rbm, class));
        if let Some(doubt) = samples.doubt {
            super::warn(format!("{doubt}."));
        }
        Ok(match ending.as_str() {
            "png" => rbmscope_figures::save_exhibit(
                &self.out,
                &picture(&model, &samples),
                FileFormat::Png.usual_size(),
                &|_| true,
            ),
            _ => store::save_samples(&self.out, &model, &samples),
        }?)
    }

    fn draw(&self, rbm: &Rbm, class: Option<usize>) -> Samples {
        let (count, temperature) = (self.count as usize, self.temperature);
        let (stream, bar) = (
            Purpose::Display.stream(self.seed, 0),
            Progress::new("Sampling"),
        );
        let Some(steps) = self.steps else {
            let request = Request {
                count,
                class,
                temperature,
                patience: TimeBudget::Minutes,
                stream,
                parallel: true,
                on_progress: &|share| bar.show(share),
            };
            return samples::draw(rbm, None, request).expect("nothing stops it");
        };
        let sampling = Sampling {
            steps,
            class,
            temperature,
            stream,
        };
        let tables = rbm.tables(Precision::Sampling);
        Samples {
            rows: rbm
                .gibbs(&tables)
                .sample(count, sampling, &|share| _ = bar.show(share)),
            method: Method::PlainChains,
            doubt: None,
        }
    }
}

fn class_named(model: &Snapshot, name: &str) -> Result<usize> {
    let classes = model.class_names();
    if classes.is_empty() {
        bail!("--class needs a model with label units, and this one has none");
    }
    let place = classes.iter().position(|class| class == name);
    let place = place.or(classes
        .iter()
        .position(|class| class.eq_ignore_ascii_case(name)));
    place.with_context(|| format!("--class must be one of {}", classes.join(", ")))
}

fn picture(model: &Snapshot, samples: &Samples) -> Exhibit {
    let sheet = Sheet {
        title: String::new(),
        shape: ImageShape::new(model.rbm.layout.width, model.rbm.layout.height),
        rows: Vec::new(),
        headings: Vec::new(),
        tiles: (0..samples.rows.len())
            .map(|row| Tile::grey(&samples.rows.values(row)))
            .collect(),
        legend: Legend::default(),
    };
    Exhibit {
        content: Content::Sheet(sheet),
        caveat: samples.doubt.map(SampleDoubt::sentence).unwrap_or_default(),
    }
}
