//! `rbmscope inspect`.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::Progress;
use rbmscope_core::dataset::Dataset;
use rbmscope_core::dataset::{Column, Columns};
use rbmscope_core::settings::ColumnType;
use rbmscope_core::settings::{Key, Overrides, is_named_source};
use rbmscope_data::Source;
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::store;

const EXAMPLES: &str = "Examples:
  rbmscope inspect train.csv
  rbmscope inspect train.csv --set data.label_column=last --set data.test=test.csv";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A data file or folder, bas2 to bas12, digits, mnist, fashion-mnist, or an experiment file
    source: String,
    #[command(flatten)]
    corrections: Corrections,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub(super) struct Corrections {
    /// Correct how the data is read, such as data.label_column=last
    #[arg(long, value_name = "KEY=VALUE", value_parser = super::run::assignment)]
    set: Vec<String>,
}

impl Corrections {
    pub fn overrides(&self) -> Result<Overrides> {
        let mut experiment = Experiment::parse("format = 2")?;
        for assignment in &self.set {
            experiment
                .set(assignment)
                .with_context(|| format!("--set {assignment}"))?;
        }
        Ok(experiment.shared)
    }
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let path = Path::new(&self.source);
        let mut experiment = if store::extension(path) == "toml" {
            store::read_experiment(path)?
        } else {
            // The checksum is of all the rows, however an experiment may split them.
            let mut whole = Experiment::parse(
                "format = 2\ndata = { validation_rows = 0, binarize = 'sample' }",
            )?;
            whole.give(&Overrides::of(Key::Source, self.source.as_str())?);
            whole
        };
        experiment.shared.merge(&self.corrections.overrides()?);
        let bar = Progress::reading(&experiment.shared_settings().source);
        let (source, settings) = store::read_source(&experiment, &|share| bar.show(share))?;
        let checksum = source.prepare(&settings)?.checksum();
        drop(bar);
        super::print(&if self.json {
            as_json(&source, &checksum)
        } else {
            as_text(&source)
        })
    }
}

/// Says on standard error how a file of the user's was read.
pub(super) fn report_findings(source: &str, data: &Dataset) {
    if !is_named_source(source) {
        data.findings
            .iter()
            .for_each(|finding| eprintln!("{finding}"));
    }
}

fn as_text(source: &Source) -> String {
    let to_test = source.test.as_ref().map_or(String::new(), |test| {
        format!(", and {} to test", test.rows())
    });
    let mut text = format!(
        "format   {}\nrows     {}{to_test}\n",
        source.format.name(),
        source.train.rows()
    );
    _ = match source.train.table() {
        Some(cells) => writeln!(
            text,
            "columns  {} ({} visible units)",
            source.width,
            cells.columns.units()
        ),
        None => writeln!(
            text,
            "pixels   {} ({}×{})",
            source.width * source.height,
            source.width,
            source.height
        ),
    };
    _ = match source.train.labels {
        Some(_) => writeln!(
            text,
            "classes  {}: {}",
            source.classes.len(),
            source.describe_classes()
        ),
        None => writeln!(text, "classes  none"),
    };
    match source.train.table() {
        Some(cells) => text += &list_columns(source, &cells.columns),
        None => _ = writeln!(text, "mean     {:.6}", source.train.mean()),
    }
    text.push('\n');
    source
        .findings
        .iter()
        .for_each(|finding| _ = writeln!(text, "{finding}"));
    text
}

/// A line for each of the file's first columns, with its type and its values.
fn list_columns(source: &Source, columns: &Columns) -> String {
    const MOST_LISTED: usize = 60;
    let listed = &source.columns[..source.columns.len().min(if columns.is_alignment {
        0
    } else {
        MOST_LISTED
    })];
    let width = listed
        .iter()
        .map(|column| column.name.chars().count().min(40))
        .max()
        .unwrap_or(0);
    let (mut text, mut data) = (String::new(), columns.iter());
    for column in listed {
        let about = match column.ignored_as {
            Some(ignored) => ignored.reason().to_owned(),
            None if column.is_data() => data.next().map(Column::summary).unwrap_or_default(),
            None => String::new(),
        };
        let line = format!(
            "  {:<width$.40}  {:<8}  {about}",
            column.name,
            column.kind.map_or("", ColumnType::word)
        );
        _ = writeln!(text, "{}", line.trim_end());
    }
    if !listed.is_empty() && listed.len() < source.columns.len() {
        _ = writeln!(
            text,
            "  and {} more, which --json lists",
            source.columns.len() - listed.len()
        );
    }
    text
}

/// Every column of the file. Images that come from no table have a column for each pixel.
fn columns_as_json(source: &Source) -> Vec<serde_json::Value> {
    if source.columns.is_empty() {
        let kind = if source.train.is_grey() {
            ColumnType::Grey
        } else {
            ColumnType::Binary
        };
        return (1..=source.width * source.height)
            .map(|number| json!({ "name": format!("column {number}"), "type": kind }))
            .collect();
    }
    source.columns.iter().map(|column| json!(column)).collect()
}

fn as_json(source: &Source, checksum: &str) -> String {
    let classes = if source.train.labels.is_some() {
        &source.classes[..]
    } else {
        &[]
    };
    let object = json!({
        "rows": source.train.rows(),
        "pixels": source.width * source.height,
        "width": source.width,
        "height": source.height,
        "classes": classes.len(),
        "mean": source.train.mean(),
        "test_rows": source.test.as_ref().map(|test| test.rows()),
        "format": source.format.name(),
        "labels": classes,
        "class_rows": source.class_counts()[..classes.len()],
        "columns": columns_as_json(source), "missing": source.train.table().map_or(0, |cells| cells.missing()), "checksum": checksum,
        "notes": source.findings.iter().map(|finding| &finding.text).collect::<Vec<_>>(),
    });
    format!("{object:#}\n")
}
