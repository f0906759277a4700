//! `rbmscope features`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::model_input::ModelInput;
use rbmscope_lab::store;

#[derive(Args)]
#[command(
    after_help = "Example:\n  rbmscope features model.npz --data train.csv --out features.npz"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: ModelInput,
    /// The .npz file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        super::ending_of(&self.out, &["npz"])?;
        let (model, data) = self.input.load(&self.out)?;
        Ok(store::save_features(&self.out, &model.rbm, &data)?)
    }
}
