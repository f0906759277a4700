//! The model and the rows that `features`, `predict` and `complete` work on.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::Progress;
use super::inspect::{Corrections, report_findings};
use anyhow::ensure;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::settings::{Key, Kind, Overrides};
use rbmscope_core::train::Snapshot;
use rbmscope_data::{Purpose, Source};
use rbmscope_lab::store;

#[derive(Args)]
pub(super) struct ModelInput {
    /// An .npz model, or a .rbm file of the thesis's program
    model: PathBuf,
    /// bas2 to bas12, digits, mnist, fashion-mnist, planted, ising, penguins, or a path. Rows need no labels
    #[arg(long, value_name = "SOURCE")]
    data: String,
    #[command(flatten)]
    corrections: Corrections,
    /// How grey values become binary [default: threshold if the model was trained so, and else none]
    #[arg(long, ignore_case = true, value_parser = ["sample", "threshold", "none"])]
    binarize: Option<String>,
}

impl ModelInput {
    /// It also refuses an `out` that is one of the inputs.
    pub fn load(self, out: &Path) -> Result<(Snapshot, Dataset)> {
        let (model, _, data) = self.load_for(Purpose::Answers, out)?;
        Ok((model, data))
    }

    pub fn load_for(self, purpose: Purpose, out: &Path) -> Result<(Snapshot, Source, Dataset)> {
        let mut model = store::read_model(&self.model)?;
        let mut given = Overrides::of(Key::Source, self.data.as_str())?;
        given.merge(&self.corrections.overrides()?);
        if let Some(binarize) = self.binarize {
            given.merge(&Overrides::of(Key::Binarize, binarize)?);
        }
        let paths = given
            .iter()
            .filter(|(setting, _)| matches!(setting.kind, Kind::Path));
        let files = paths
            .filter_map(|(_, path)| path.as_str())
            .map(PathBuf::from);
        store::protect_inputs(out, files.chain([self.model]))?;
        let bar = Progress::reading(&self.data);
        let is_table = model.rbm.layout.columns.is_some();
        ensure!(
            is_table || purpose != Purpose::Completion,
            "this model was trained on pixels, and only a model of a table or an alignment can fill in cells"
        );
        let (source, data) =
            store::load_data_for_answers(&mut model, &given, purpose, &|share| bar.show(share))?;
        drop(bar);
        report_findings(&self.data, &data);
        Ok((model, source, data))
    }
}
