//! `rbmscope table`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::results::{arm_named, ensure_measured, metric, open_results};
use rbmscope_core::measure::Metric;
use rbmscope_figures::arm_table::{self, Printed, Row};
use rbmscope_figures::{Content, Exhibit};
use rbmscope_lab::store;

const EXAMPLES: &str = "Examples:
  rbmscope table results
  rbmscope table results --baseline dense --metric nll_test --format latex
  rbmscope table sweep --sort nll_validation --out sweep.csv";

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    /// A line for each arm and metric, with every digit
    Csv,
    Latex,
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A run folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The id of the arm that differences are from [default: the first]
    #[arg(long, value_name = "ID")]
    baseline: Option<String>,
    /// The columns [default: NLL and accuracy on the validation rows, or else on the test rows]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', ignore_case = true, value_parser = metric())]
    metric: Vec<Metric>,
    /// Put the arms in the order of this metric, the best first
    #[arg(long, value_name = "NAME", ignore_case = true, hide_possible_values = true, value_parser = metric())]
    sort: Option<Metric>,
    /// The last measurements at or before this epoch [default: the end]
    #[arg(long, value_name = "E")]
    epoch: Option<f64>,
    /// [default: csv or latex if --out ends in .csv or .tex, and else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write this file in place of printing
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        ensure!(
            self.epoch.is_none_or(|epoch| epoch >= 0.0),
            "--epoch must be a number from 0 up"
        );
        let record = open_results(&self.folder, self.out.as_deref())?;
        let baseline = self
            .baseline
            .as_ref()
            .map(|id| arm_named(&record, "--baseline", id));
        let baseline = baseline.transpose()?.unwrap_or(0);
        let mut metrics = self.metric.clone();
        if metrics.is_empty() {
            metrics = arm_table::main_metrics(&record, &record.accuracies());
            metrics.retain(|&metric| metric != Metric::DegreeMean && record.has_measured(metric));
        }
        metrics.extend(self.sort.filter(|sort| !metrics.contains(sort)));
        for &metric in &metrics {
            ensure_measured(&record, metric, &self.folder)?;
        }

        // The links head every row.
        let mut measured = metrics.clone();
        measured.extend(Some(Metric::DegreeMean).filter(|links| !metrics.contains(links)));
        let until = self
            .epoch
            .map_or(u64::MAX, |epoch| record.inputs.rows_at(epoch));
        let rows = arm_table::rows(&record, &measured, until, Some(baseline));
        let mut rows: Vec<&Row> = rows.iter().collect();
        if let Some(metric) = self.sort {
            arm_table::sort(&mut rows, metric, metric.better_sign() == Some(1.0));
        }
        let printed = || Printed::new(&record, &rows, &metrics, baseline, until);
        let text = match self.format() {
            Format::Text => printed().text(),
            Format::Latex => printed().latex(),
            Format::Csv => {
                let content = Content::Table(arm_table::as_csv(&record, &rows, baseline));
                store::csv_text(&Exhibit::new(&record, content).table().unwrap_or_default())
            }
        };
        match &self.out {
            Some(out) => Ok(store::save_text(out, &text)?),
            None => super::print(&text),
        }
    }

    fn format(&self) -> Format {
        let ending = self.out.as_deref().map(store::extension);
        self.format.unwrap_or(match ending.as_deref() {
            Some("csv") => Format::Csv,
            Some("tex") => Format::Latex,
            _ => Format::Text,
        })
    }
}
