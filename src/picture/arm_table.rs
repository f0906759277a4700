//! The table of arms as plain data, for the window, its CSV and `rbmscope run`.

use crate::experiment::show_number;
use crate::history::Record;
use crate::history::summary::{CurvePoint, Difference, is_rate};
use crate::measure::Metric;

pub struct Row {
    pub arm: usize,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    pub metric: Metric,
    pub point: CurvePoint,
    /// From the baseline, if there is one and this is another arm.
    pub difference: Option<Difference>,
}

/// Each arm's last means at or before `rows`.
pub fn rows(record: &Record, metrics: &[Metric], rows: u64, baseline: Option<usize>) -> Vec<Row> {
    let measured: Vec<Metric> = metrics
        .iter()
        .copied()
        .filter(|&metric| record.has_measured(metric))
        .collect();
    let cell = |arm: usize, metric: Metric| {
        let point = record.point_at(arm, metric, rows)?;
        let baseline = baseline.filter(|&baseline| baseline != arm);
        let difference =
            baseline.and_then(|baseline| record.paired_difference(arm, baseline, metric, rows));
        Some(Cell {
            metric,
            point,
            difference,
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

impl Row {
    pub fn cell(&self, metric: Metric) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.metric == metric)
    }

    /// The point whose epoch and seeds head the row. The links are measured whenever the cheap metrics are.
    pub fn heading(&self) -> Option<&CurvePoint> {
        self.cell(Metric::DegreeMean)
            .or(self.cells.first())
            .map(|cell| &cell.point)
    }

    /// A cell's own epoch and seeds, where they are not the heading's. The NLL is measured less often, and later.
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
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// A header, then a line for each arm and metric. Accuracies are fractions, as in `metrics.csv`.
pub fn as_csv(record: &Record, rows: &[&Row], baseline: usize) -> Vec<Vec<String>> {
    let header = "arm metric epoch seeds mean lower upper reliable baseline difference margin pairs difference_epoch";
    let mut table = vec![header.split(' ').map(str::to_owned).collect()];
    let name = |arm: usize| record.experiment.arms[arm].name.clone();
    let optional =
        |number: Option<f64>| number.map(|number| number.to_string()).unwrap_or_default();
    for row in rows {
        for Cell {
            metric,
            point,
            difference,
        } in &row.cells
        {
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
                u8::from(point.doubts.is_none()).to_string(),
                name(baseline),
                optional(difference.map(|of| of.mean)),
                optional(difference.and_then(|of| of.margin)),
                optional(difference.map(|of| of.pairs as f64)),
                optional(
                    difference.map(|of| record.inputs.epoch_at(of.taken_at.unwrap_or(point.rows))),
                ),
            ]);
        }
    }
    table
}
