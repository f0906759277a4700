//! `rbmscope predict`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Progress;
use super::model_input::ModelInput;
use rbmscope_lab::store;

#[derive(Args)]
#[command(
    after_help = "Example:\n  rbmscope predict model.npz --data new.csv --out predictions.csv"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: ModelInput,
    /// The .csv file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        super::ending_of(&self.out, &["csv"])?;
        let (model, data) = self.input.load(&self.out)?;
        if model.is_discriminative {
            super::warn(
                "this model is trained only to classify, so its free energies mean nothing.",
            );
        }
        let bar = Progress::new("Predicting");
        Ok(store::save_predictions(
            &self.out,
            &model,
            &data,
            &|share| _ = bar.show(share),
        )?)
    }
}
