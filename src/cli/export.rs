//! `rbmscope export`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use rbmscope_lab::store;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  rbmscope export model.npz --as edges --out edges.csv\n  rbmscope export model.npz --as ising --out ising.json"
)]
pub(super) struct Arguments {
    /// An .npz model, or a .rbm file of the thesis's program
    model: PathBuf,
    /// What to write
    #[arg(long = "as", value_name = "FORM", ignore_case = true)]
    form: Form,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// A .csv file with the source, the target and the weight of each link
    Edges,
    /// A .json file with the fields and couplings for spins of ±1, which dimod loads
    Ising,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (ending, save): (_, fn(_, _) -> _) = match self.form {
            Form::Edges => ("csv", store::save_edges),
            Form::Ising => ("json", store::save_ising),
        };
        super::ending_of(&self.out, &[ending])?;
        store::protect_inputs(&self.out, [&self.model])?;
        let model = store::read_model(&self.model)?;
        Ok(save(&self.out, &model)?)
    }
}
