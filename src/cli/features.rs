//! `rbmscope features`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::Progress;
use super::inspect::Corrections;
use crate::data::Dataset;
use crate::experiment::{Overrides, Settings};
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
    /// How grey pixels become binary
    #[arg(long, ignore_case = true, value_parser = ["sample", "threshold", "none"], default_value = "sample")]
    binarize: String,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        ensure!(store::extension(&self.out) == "npz", "--out must end in .npz");
        let is_model = |path: PathBuf| self.model.canonicalize().is_ok_and(|model| model == path);
        ensure!(!self.out.canonicalize().is_ok_and(is_model), "--out would replace the model");
        let mut rbm = store::read_model(&self.model)?.rbm;
        let mut settings =
            self.corrections.apply(Settings::default().with(&Overrides::of("data.source", self.data)?))?;
        settings.apply(&Overrides::of("data.binarize", self.binarize)?);
        let bar = Progress::reading(&settings.source);
        let data = store::load_data_for(&rbm, &mut settings, &|share| bar.show(share))?;
        store::fit_to_data(&mut rbm, &data)?;
        // The next layer may want the labels even if this one never learned them.
        let labelled =
            (!settings.labels).then(|| Dataset::load(&Settings { labels: true, ..settings }, &|_| true).ok());
        Ok(store::save_features(&self.out, &rbm, &labelled.flatten().unwrap_or(data))?)
    }
}
