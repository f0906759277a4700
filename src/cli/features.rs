//! `rbmscope features`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::Progress;
use super::inspect::{Corrections, report_findings};

use crate::experiment::{Key, Overrides};
use crate::store;

#[derive(Args)]
pub(super) struct Arguments {
    /// An .npz model, or a .rbm file of the thesis's program
    model: PathBuf,
    /// bas2 to bas12, digits, mnist, fashion-mnist, or a path
    #[arg(long, value_name = "SOURCE")]
    data: String,
    #[command(flatten)]
    corrections: Corrections,
    /// The .npz file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How grey pixels become binary [default: as in the model's training, or else sample]
    #[arg(long, ignore_case = true, value_parser = ["sample", "threshold", "none"])]
    binarize: Option<String>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        ensure!(
            store::extension(&self.out) == "npz",
            "--out must end in .npz"
        );
        let mut model = store::read_model(&self.model)?;
        let mut given = Overrides::of(Key::Source, self.data.as_str())?;
        given.merge(&self.corrections.overrides()?);
        if let Some(binarize) = self.binarize {
            given.merge(&Overrides::of(Key::Binarize, binarize)?);
        }
        let data_files = [Key::Source, Key::Test]
            .into_iter()
            .filter_map(|key| given.get(key)?.as_str());
        store::protect_inputs(
            &self.out,
            data_files.map(PathBuf::from).chain([self.model.clone()]),
        )?;
        let bar = Progress::reading(&self.data);
        let data = store::load_data_for_features(&mut model, &given, &|share| bar.show(share))?;
        drop(bar);
        report_findings(&self.data, &data);
        Ok(store::save_features(&self.out, &model.rbm, &data)?)
    }
}
