//! Drives the real binary.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Output};

/// The binary, to be run in `folder` with these space-separated arguments.
pub fn rbmscope(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rbmscope"));
    command
        .current_dir(folder)
        .args(arguments.split_whitespace());
    command
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The values of each (arm, epoch, metric), seed by seed.
pub fn metrics(folder: &Path) -> BTreeMap<(String, String, String), Vec<f64>> {
    let mut table = BTreeMap::<_, Vec<f64>>::new();
    for row in csv::Reader::from_path(folder.join("metrics.csv"))
        .unwrap()
        .deserialize()
    {
        let (arm, _seed, epoch, metric, value): (String, u64, String, String, f64) = row.unwrap();
        table.entry((arm, epoch, metric)).or_default().push(value);
    }
    table
}
