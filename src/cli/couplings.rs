//! `rbmscope couplings`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rbmscope_core::measure::couplings;
use rbmscope_lab::store;

use super::{Progress, Threads};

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
        let rbm = &model.rbm;
        store::check_room_for_couplings(rbm)?;
        if model.is_discriminative {
            super::warn("this model is trained only to classify, so its couplings mean nothing.");
        }
        let bar = Progress::new("Sampling");
        let strengths = self
            .threads
            .pool()?
            .install(|| couplings::of_model(rbm, &|share| bar.show(share)));
        Ok(store::save_couplings(
            &self.out,
            &rbm.layout,
            &strengths.expect("nothing stops it"),
        )?)
    }
}
