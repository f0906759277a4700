//! `rbmscope table`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::results::{arm_named, ensure_measured, metric, open_results};
use rbmscope_core::measure::Metric;
use rbmscope_figures::arm_table::{self, Printed, Row};
use rbmscope_figures::{Content, Exhibit};
use rbmscope_lab::history::Record;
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
        let text = self.text(&open_results(&self.folder, self.out.as_deref())?)?;
        match &self.out {
            Some(out) => Ok(store::save_text(out, &text)?),
            None => super::print(&text),
        }
    }

    pub fn text(&self, record: &Record) -> Result<String> {
        ensure!(
            self.epoch.is_none_or(|epoch| epoch >= 0.0),
            "--epoch must be a number from 0 up"
        );
        let baseline = self
            .baseline
            .as_ref()
            .map(|id| arm_named(record, "--baseline", id));
        let baseline = baseline.transpose()?.unwrap_or(0);
        let mut metrics = self.metric.clone();
        if metrics.is_empty() {
            metrics = usual_metrics(record);
        }
        metrics.extend(self.sort.filter(|sort| !metrics.contains(sort)));
        for &metric in &metrics {
            ensure_measured(record, metric, &self.folder)?;
        }

        let until = self
            .epoch
            .map_or(u64::MAX, |epoch| record.inputs.rows_at(epoch));
        let rows = rows_of(record, &metrics, until, baseline);
        let mut rows: Vec<&Row> = rows.iter().collect();
        if let Some(metric) = self.sort {
            arm_table::sort(&mut rows, metric, metric.better_sign() == Some(1.0));
        }
        let printed = || Printed::new(record, &rows, &metrics, baseline, until);
        Ok(match self.format() {
            Format::Text => printed().text(),
            Format::Latex => printed().latex(),
            Format::Csv => {
                let content = Content::Table(arm_table::as_csv(record, &rows, baseline));
                store::csv_text(&Exhibit::new(record, content).table().unwrap_or_default())
            }
        })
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

fn usual_metrics(record: &Record) -> Vec<Metric> {
    let mut metrics = arm_table::main_metrics(record, &record.accuracies());
    metrics.retain(|&metric| metric != Metric::DegreeMean && record.has_measured(metric));
    metrics
}

fn rows_of(record: &Record, metrics: &[Metric], until: u64, baseline: usize) -> Vec<Row> {
    // Every row shows the arm's links.
    let mut measured = metrics.to_vec();
    measured.extend(Some(Metric::DegreeMean).filter(|links| !metrics.contains(links)));
    arm_table::rows(record, &measured, until, Some(baseline))
}

/// What `rbmscope run` prints: the table with no options.
pub(super) fn of_finished_run(record: &Record) -> String {
    let metrics = usual_metrics(record);
    let rows = rows_of(record, &metrics, u64::MAX, 0);
    Printed::new(record, &Vec::from_iter(&rows), &metrics, 0, u64::MAX).text()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rbmscope_lab::history::test_records::{chain_of_forks, measure, with_one_survivor};

    fn lines(record: &Record) -> Vec<String> {
        let squeezed = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
        of_finished_run(record).lines().map(squeezed).collect()
    }

    #[test]
    fn a_survivor_is_not_given_as_its_arm() {
        let mut record = with_one_survivor();
        let shown = lines(&record);
        let expected = [
            "Arm Epoch Seeds Links Training NLL Difference",
            "Slow 20 6 256 2.50",
            "Fast 20 1 256 6.00 +6.00",
            "Independent pixels 11.09",
        ];
        assert_eq!(shown[..4], expected);
        assert_eq!(
            shown[6],
            "Fast: 5 of 6 seeds stopped early, and the means leave them out."
        );
        measure(&mut record, 0, Metric::Nll, &[(20.0, f64::NAN)]);
        assert!(
            lines(&record)
                .iter()
                .any(|line| line == "Slow: nll is over 5 of 6 seeds.")
        );
    }

    #[test]
    fn a_chain_of_forks_has_a_line_for_each() {
        let lines = lines(&chain_of_forks(999));
        assert_eq!(lines[1000], "a999 1000 1 15984 9.00 +0.00, noise, earlier");
        assert!(lines.iter().any(|line| line == "a999: nll is at epoch 1."));
    }
}
