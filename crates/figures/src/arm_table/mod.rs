//! The table of arms as plain data, for the window, its CSV, `rbmscope run` and `rbmscope table`.

mod printed;
mod verdict;

pub use printed::{Printed, Statistic, columns};
pub use verdict::verdict;

use rbmscope_core::measure::{Doubt, Metric};
use rbmscope_core::settings::show_number;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::ranking::{Comparison, Relation};
use rbmscope_lab::history::summary::{CurvePoint, is_rate};

const LEVEL: &str = "noise";
const UNDECIDED: &str = "undecided";

pub struct Row {
    pub arm: usize,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub metric: Metric,
    pub point: CurvePoint,
    /// The comparison with the baseline arm. `None` if there is no baseline, or if this arm is the baseline.
    pub comparison: Option<Comparison>,
}

/// The metrics that a table shows by default: the training NLL, the NLL and the `accuracies` on the rows that arms are
/// judged on, and the mean degree. If the NLL is not measured, the pseudo-likelihood replaces it.
pub fn main_metrics(record: &Record, accuracies: &[Metric]) -> Vec<Metric> {
    let (part, likelihood) = (record.judged_on(), record.likelihood());
    let mut metrics = vec![likelihood, likelihood.on(part)];
    metrics.dedup();
    metrics.extend(accuracies.iter().map(|accuracy| accuracy.on(part)));
    if record.inputs.data.true_wiring().is_some() {
        metrics.extend([
            Metric::WiringRecovered,
            Metric::WiringPrecision,
            Metric::WiringRecall,
        ]);
    }
    metrics.extend(
        record
            .has_measured(Metric::MixingTime)
            .then_some(Metric::MixingTime),
    );
    metrics.push(Metric::DegreeMean);
    metrics
}

/// Builds a table row for each arm, from its last means at or before `rows` rows of training.
pub fn rows(record: &Record, metrics: &[Metric], rows: u64, baseline: Option<usize>) -> Vec<Row> {
    let measured: Vec<Metric> = metrics
        .iter()
        .copied()
        .filter(|&metric| record.has_measured(metric))
        .collect();
    let cell = |arm: usize, metric: Metric| {
        let point = record.point_at(arm, metric, rows)?;
        let baseline = baseline.filter(|&baseline| baseline != arm);
        let comparison = baseline.and_then(|baseline| record.compare(arm, baseline, metric, rows));
        Some(Cell {
            metric,
            point,
            comparison,
        })
    };
    let row = |arm: usize| Row {
        arm,
        cells: measured
            .iter()
            .filter_map(|&metric| cell(arm, metric))
            .collect(),
    };
    (0..record.plans.len()).map(row).collect()
}

/// Arms without a current value of the metric come last.
pub fn sort(rows: &mut [&Row], metric: Metric, falling: bool) {
    let sign = if falling { -1.0 } else { 1.0 };
    let value = |row: &Row| {
        row.cell(metric)
            .filter(|cell| !cell.point.is_old)
            .map_or(f64::MAX, |cell| sign * cell.point.spread.mean)
    };
    rows.sort_by(|a, b| value(a).total_cmp(&value(b)));
}

impl Row {
    pub fn cell(&self, metric: Metric) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.metric == metric)
    }

    /// The point that supplies the row's epoch and seed count. The mean degree is preferred, because it is measured
    /// whenever the cheap metrics are.
    pub fn heading(&self) -> Option<&CurvePoint> {
        self.cell(Metric::DegreeMean)
            .or(self.cells.first())
            .map(|cell| &cell.point)
    }

    /// Describes how a cell differs from the row's heading in epoch or seeds, and whether its value predates an edit.
    /// Cells can differ because the NLL is measured less often than other metrics, and arrives later.
    pub fn exception(&self, record: &Record, cell: &Cell) -> Option<String> {
        let heading = self.heading()?;
        let mut parts = Vec::new();
        if cell.point.rows != heading.rows {
            parts.push(format!(
                "at epoch {}",
                show_number(record.inputs.epoch_at(cell.point.rows))
            ));
        }
        if cell.point.seeds.counted != heading.seeds.counted {
            parts.push(format!("over {}", cell.point.seeds));
        }
        if cell.point.is_old {
            parts.push("from before an edit".to_owned());
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// Returns the arm's total number of links, and their fraction of all possible links.
    pub fn links(&self, record: &Record) -> Option<(f64, f64)> {
        let point = self.cell(Metric::DegreeMean)?.point;
        let degree = (!point.is_old).then_some(point.spread.mean)?;
        let hidden = record.inputs.hidden(&record.plans[self.arm].start);
        Some((
            degree * hidden as f64,
            degree / record.inputs.data.pixels() as f64,
        ))
    }

    /// Returns the footnotes that qualify this row's means. Each is a sentence that begins with `name`.
    pub fn footnotes(&self, record: &Record, name: &str) -> Vec<String> {
        let mut lines = Vec::new();
        let stopped = record.stopped_seeds(self.arm);
        if record.has_stopped(self.arm) {
            lines.push(format!(
                "{name}: every seed stopped early, so these are the last values before that."
            ));
        } else if stopped > 0 {
            let seeds = record.seeds();
            lines.push(format!(
                "{name}: {stopped} of {seeds} seeds stopped early, and the means leave them out."
            ));
        }
        for cell in &self.cells {
            if let Some(exception) = self.exception(record, cell) {
                lines.push(format!("{name}: {} is {exception}.", cell.metric.name()));
            }
        }
        if self.cells.iter().any(|cell| cell.point.means_nothing()) {
            lines.push(format!("{name}: {}.", Doubt::Discriminative));
        }
        lines
    }
}

impl Cell {
    /// The word printed after an inconclusive difference: "noise" or "undecided".
    pub fn qualifier(&self) -> Option<&'static str> {
        match self.comparison?.relation {
            _ if self.metric.better_sign().is_none() => None,
            Relation::Level => Some(LEVEL),
            Relation::Undecided => Some(UNDECIDED),
            Relation::Better | Relation::Worse => None,
        }
    }
}

/// Returns the note that explains a "?" after a mean, if any of these rows has one.
pub fn doubt_note<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Option<&'static str> {
    let cells = rows.into_iter().flat_map(|row| &row.cells);
    let are_quick = cells.filter_map(|cell| Some(cell.point.doubts?.1 == Doubt::Quick));
    Some(match are_quick.min()? {
        true => {
            "? marks a quick estimate, which is not reliable. A run ends with a full one, unless `measure.refine` is off."
        }
        false => "? marks a mean that includes an estimate which is not reliable.",
    })
}

/// Returns each simple reference model's name, with its score on each metric for which it has one.
pub fn simple_models(record: &Record, metrics: &[Metric]) -> Vec<(String, Vec<Option<f64>>)> {
    let mut lines: Vec<(String, Vec<Option<f64>>)> = Vec::new();
    let of_metric = |(column, &metric): (usize, &Metric)| {
        record
            .simple_models(metric)
            .into_iter()
            .map(move |simple| (column, simple))
    };
    for (column, simple) in metrics.iter().enumerate().flat_map(of_metric) {
        let known = lines.iter().position(|(name, _)| *name == simple.title());
        let line = known.unwrap_or_else(|| {
            lines.push((simple.title(), vec![None; metrics.len()]));
            lines.len() - 1
        });
        lines[line].1[column] = Some(simple.value);
    }
    lines
}

/// A header, then a line for each arm and metric. Accuracies are fractions, as in `metrics.csv`.
pub fn as_csv(record: &Record, rows: &[&Row], baseline: usize) -> Vec<Vec<String>> {
    let header = "arm metric epoch seeds mean lower upper reliable baseline difference margin pairs difference_epoch simple_model";
    let mut table = vec![header.split(' ').map(str::to_owned).collect()];
    let name = |arm: usize| record.experiment.arms[arm].name.clone();
    let optional =
        |number: Option<f64>| number.map(|number| number.to_string()).unwrap_or_default();
    for row in rows {
        for Cell {
            metric,
            point,
            comparison,
        } in &row.cells
        {
            let difference = comparison.map(|of| of.difference);
            table.push(vec![
                name(row.arm),
                format!(
                    "{}{}",
                    metric.name(),
                    if is_rate(*metric) { "_per_epoch" } else { "" }
                ),
                record.inputs.epoch_at(point.rows).to_string(),
                point.seeds.counted.to_string(),
                point.spread.mean.to_string(),
                point.spread.lower.to_string(),
                point.spread.upper.to_string(),
                u8::from(point.doubts.is_none() && !point.is_old).to_string(),
                name(baseline),
                optional(difference.map(|of| of.mean)),
                optional(difference.and_then(|of| of.margin)),
                optional(difference.map(|of| of.pairs as f64)),
                optional(
                    difference.map(|of| record.inputs.epoch_at(of.taken_at.unwrap_or(point.rows))),
                ),
                optional(
                    record
                        .simple_models(*metric)
                        .first()
                        .map(|simple| simple.value),
                ),
            ]);
        }
    }
    table
}
