//! `rbmscope couplings`.

use super::{Progress, Threads};
use anyhow::{Result, ensure};
use clap::Args;
use rbmscope_core::measure::couplings::{self, MOST_COUPLED_COLUMNS};
use rbmscope_core::measure::samples::{self, Request, TimeBudget};
use rbmscope_core::train::Purpose;
use rbmscope_lab::store;
use rbmscope_platform::memory;
use std::path::PathBuf;

/// This many samples of the model show how much each hidden unit varies.
const SAMPLES: usize = 1000;

#[derive(Args)]
#[command(after_help = "Example:\n  rbmscope couplings model.npz --out couplings.csv")]
pub(super) struct Arguments {
    /// An .npz model, or a .rbm file of the thesis's program
    model: PathBuf,
    #[command(flatten)]
    threads: Threads,
    /// The .csv file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        super::ending_of(&self.out, &["csv"])?;
        store::protect_inputs(&self.out, [&self.model])?;
        let model = store::read_model(&self.model)?;
        let (rbm, columns) = (&model.rbm, model.rbm.layout.pixels());
        ensure!(
            columns <= MOST_COUPLED_COLUMNS,
            "the model's {columns} columns are past the limit of {MOST_COUPLED_COLUMNS} for couplings"
        );
        memory::check(4 * store::table_bytes(rbm) + size_of::<f32>() * columns * columns)?;
        if model.is_discriminative {
            super::warn("this model is trained only to classify, so its couplings mean nothing.");
        }
        let bar = Progress::new("Sampling");
        let request = Request {
            count: SAMPLES,
            class: None,
            temperature: 1.0,
            patience: TimeBudget::Seconds,
            stream: Purpose::Display.stream(0, 0),
            parallel: true,
            on_progress: &|share| bar.show(share),
        };
        let samples = self
            .threads
            .pool()?
            .install(|| samples::draw(rbm, None, request))
            .expect("nothing stops it");
        Ok(store::save_couplings(
            &self.out,
            &rbm.layout,
            &couplings::strengths(rbm, &samples.rows),
        )?)
    }
}
