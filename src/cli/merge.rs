//! `rbmscope merge`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use rbmscope_lab::store;

#[derive(Args)]
#[command(after_help = "Example:\n  rbmscope merge shard-0 shard-1 shard-2 --out results")]
pub(super) struct Arguments {
    /// The folders that `run --shard` wrote
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The folder for the joined results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let merged = store::merge(&self.shards, &self.out)?;
        if merged.builds.len() > 1 {
            let builds = merged
                .builds
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(" and ");
            eprintln!(
                "warning: the shards were made by {builds}, so they agree with one run only statistically."
            );
        }
        super::print(&format!(
            "{} now holds the {} runs of {} shards.\n",
            self.out.display(),
            merged.runs,
            self.shards.len()
        ))
    }
}
