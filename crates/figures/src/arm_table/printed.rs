//! The table of arms for a terminal or a paper.

use serde::{Deserialize, Serialize};

use super::{Cell, LEVEL, Row, UNDECIDED, doubt_note, simple_models, verdict};
use crate::charts::{metric_label, plotted};
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::show_number;
use rbmscope_lab::history::Record;

const NOT_RELIABLE: &str = "?";
const EARLIER: &str = "earlier";

/// The text of the table's cells and notes. Each output format only lays this text out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Printed {
    /// The header, and then a line for each arm.
    lines: Vec<Vec<String>>,
    notes: Vec<String>,
}

/// What a column shows of its metric.
#[derive(Clone, Copy, PartialEq)]
pub enum Statistic {
    Mean,
    Quartiles,
    Difference,
}

/// The columns after the first `LEADING_COLUMNS`. Only a metric that can be better or worse gets a difference.
pub fn columns(
    rows: &[&Row],
    metrics: &[Metric],
    with_quartiles: bool,
) -> Vec<(Metric, Statistic)> {
    let mut columns = Vec::new();
    for &metric in metrics {
        let is_compared = metric.better_sign().is_some()
            && rows.iter().any(|row| {
                row.cell(metric)
                    .is_some_and(|cell| cell.comparison.is_some())
            });
        columns.push((metric, Statistic::Mean));
        columns.extend(with_quartiles.then_some((metric, Statistic::Quartiles)));
        columns.extend(is_compared.then_some((metric, Statistic::Difference)));
    }
    columns
}

impl Printed {
    pub const LEADING_COLUMNS: [&str; 4] = ["Arm", "Epoch", "Seeds", "Links"];

    /// Formats the table. `rows` must hold the values at or before `until` rows of training.
    pub fn new(
        record: &Record,
        rows: &[&Row],
        metrics: &[Metric],
        baseline: usize,
        until: u64,
    ) -> Self {
        Self::of_columns(
            record,
            rows,
            &columns(rows, metrics, false),
            baseline,
            until,
        )
    }

    pub fn of_columns(
        record: &Record,
        rows: &[&Row],
        columns: &[(Metric, Statistic)],
        baseline: usize,
        until: u64,
    ) -> Self {
        let name = |arm: usize| record.experiment.arms[arm].name.clone();
        let cells = || rows.iter().flat_map(|row| &row.cells);
        let has = |wanted: Statistic| columns.iter().any(|&(_, statistic)| statistic == wanted);
        let mut metrics = Vec::from_iter(columns.iter().map(|&(metric, _)| metric));
        metrics.dedup();

        let mut header = Self::LEADING_COLUMNS.map(str::to_owned).to_vec();
        header.extend(columns.iter().map(|&(metric, statistic)| match statistic {
            Statistic::Mean => metric_label(metric) + if metric.is_accuracy() { ", %" } else { "" },
            Statistic::Quartiles => "Quartiles".to_owned(),
            Statistic::Difference => "Difference".to_owned(),
        }));
        let mut lines = vec![header];
        for row in rows {
            let heading = row.heading();
            let mut line = vec![
                name(row.arm),
                heading.map_or_else(String::new, |point| {
                    show_number(record.inputs.epoch_at(point.rows))
                }),
                heading.map_or(0, |point| point.seeds.counted).to_string(),
                row.links(record)
                    .map_or_else(String::new, |(links, _)| format!("{links:.0}")),
            ];
            for &(metric, statistic) in columns {
                let text = match statistic {
                    Statistic::Mean => mean,
                    Statistic::Quartiles => quartiles,
                    Statistic::Difference => difference,
                };
                line.push(row.cell(metric).map(text).unwrap_or_default());
            }
            lines.push(line);
        }
        for (name, values) in simple_models(
            record,
            &Vec::from_iter(columns.iter().map(|&(metric, _)| metric)),
        ) {
            let mut line = vec![name, String::new(), String::new(), String::new()];
            for (&(metric, statistic), value) in columns.iter().zip(values) {
                line.push(
                    value
                        .filter(|_| statistic == Statistic::Mean)
                        .map(|value| number(metric, value))
                        .unwrap_or_default(),
                );
            }
            lines.push(line);
        }

        let mut notes = Vec::new();
        if has(Statistic::Difference) {
            let has_intervals = cells().any(|cell| {
                cell.comparison
                    .is_some_and(|of| of.difference.margin.is_some())
            });
            notes.push(match has_intervals {
 true => format!("Means over seeds. A difference is from “{}”, paired by seed, with its 95 % interval.", name(baseline)),
 false => format!("A difference is from “{}”. An interval needs more than one seed.", name(baseline)),
});
        }
        notes.extend(
            has(Statistic::Quartiles)
                .then(|| "Half of the seeds lie between the quartiles.".to_owned()),
        );
        for (word, meaning) in [
            (
                LEVEL,
                "a difference that the seeds and the error of the estimates can explain",
            ),
            (
                UNDECIDED,
                "a difference whose better value is not a reliable estimate",
            ),
        ] {
            if cells().any(|cell| cell.qualifier() == Some(word)) {
                notes.push(format!("“{word}” marks {meaning}."));
            }
        }
        if cells().any(|cell| {
            cell.comparison
                .is_some_and(|of| of.difference.taken_at.is_some())
        }) {
            notes.push(format!(
                "“{EARLIER}” marks a difference from the last epoch that both arms have reached."
            ));
        }
        notes.extend(doubt_note(rows.iter().copied()).map(str::to_owned));
        notes.extend(
            rows.iter()
                .flat_map(|row| row.footnotes(record, &name(row.arm))),
        );
        let judged = record.judged_on();
        // Skip the verdict on the training rows if there is one on the rows that arms are judged on, since it would
        // only distract. For the same reason, give a verdict on only one of the two kinds of accuracy.
        let [accuracy, other_accuracy] = record.accuracies().map(|rule| rule.on(judged));
        let counts = |metric: &&Metric| {
            let is_rivalled = metric.on(judged) == other_accuracy && metrics.contains(&accuracy);
            !is_rivalled && (metric.on(judged) == **metric || !metrics.contains(&metric.on(judged)))
        };
        notes.extend(
            metrics
                .iter()
                .filter(counts)
                .filter_map(|&metric| verdict(record, metric, until, baseline)),
        );
        for &metric in metrics.iter().filter(counts) {
            let mut warnings = record.warnings(metric, until);
            warnings.retain(|warning| !notes.contains(warning));
            notes.extend(warnings);
        }
        notes.extend(Some(record.experiment.caveat.clone()).filter(|caveat| !caveat.is_empty()));
        Self { lines, notes }
    }

    /// The header, then a line for each arm, and then one for each simple model.
    pub fn lines(&self) -> &[Vec<String>] {
        &self.lines
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn text(&self) -> String {
        let width = |column: usize| {
            self.lines
                .iter()
                .map(|line| line[column].chars().count())
                .max()
        };
        let widths: Vec<usize> = (0..self.lines[0].len()).filter_map(width).collect();
        let mut text = String::new();
        for line in &self.lines {
            let mut cells = format!("{:1$}", line[0], widths[0]);
            for (cell, width) in line.iter().zip(&widths).skip(1) {
                cells += &format!("  {cell:>width$}");
            }
            text += &on_one_line(cells.trim_end());
            text.push('\n');
        }
        for (place, note) in self.notes.iter().enumerate() {
            text += &format!(
                "{}{}\n",
                if place == 0 { "\n" } else { "" },
                on_one_line(note)
            );
        }
        text
    }

    /// A `tabular` that needs no package, with the notes as comments.
    pub fn latex(&self) -> String {
        let columns = "r".repeat(self.lines[0].len() - 1);
        let mut text = format!("\\begin{{tabular}}{{l{columns}}}\n\\hline\n");
        for (place, line) in self.lines.iter().enumerate() {
            let cells: Vec<String> = line.iter().map(|cell| as_latex(cell)).collect();
            text += &format!("{} \\\\\n", cells.join(" & "));
            if place == 0 {
                text += "\\hline\n";
            }
        }
        text += "\\hline\n\\end{tabular}\n";
        for note in &self.notes {
            text += &format!("% {}\n", on_one_line(note));
        }
        text
    }
}

fn number(metric: Metric, value: f64) -> String {
    match metric {
        Metric::ReconstructionError => format!("{value:.4}"),
        _ if metric.better_sign().is_some() => format!("{:.2}", plotted(metric, value)),
        _ => show_number(value),
    }
    .replace('-', "−")
}

fn mean(cell: &Cell) -> String {
    let doubt = cell.point.doubts.map_or("", |_| NOT_RELIABLE);
    number(cell.metric, cell.point.spread.mean) + doubt
}

fn quartiles(cell: &Cell) -> String {
    let spread = cell.point.spread;
    format!(
        "{} to {}",
        number(cell.metric, spread.lower),
        number(cell.metric, spread.upper)
    )
}

fn difference(cell: &Cell) -> String {
    let Some(difference) = cell.comparison.map(|of| of.difference) else {
        return String::new();
    };
    let sign = if difference.mean < 0.0 { "" } else { "+" };
    let mut text = format!("{sign}{}", number(cell.metric, difference.mean));
    if let Some(margin) = difference.margin {
        text += &format!(" ± {}", number(cell.metric, margin));
    }
    if let Some(word) = cell.qualifier() {
        text += &format!(", {word}");
    }
    if difference.taken_at.is_some() {
        text += &format!(", {EARLIER}");
    }
    text
}

fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Escapes text for LaTeX. Greek letters, which name settings, become maths symbols that every TeX engine has.
fn as_latex(text: &str) -> String {
    let letter = |letter: char| match letter {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{letter}"),
        // At the start of a line these would be read as part of the `\\` before it.
        '[' | '*' => format!("{{{letter}}}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '<' | '>' | '|' => format!("${letter}$"),
        '−' => "$-$".to_owned(),
        _ => match SYMBOLS.iter().find(|(symbol, _)| *symbol == letter) {
            Some((_, command)) => format!("$\\{command}$"),
            None => letter.to_string(),
        },
    };
    on_one_line(text).chars().map(letter).collect()
}

const SYMBOLS: [(char, &str); 7] = [
    ('±', "pm"),
    ('α', "alpha"),
    ('β', "beta"),
    ('γ', "gamma"),
    ('ζ', "zeta"),
    ('λ', "lambda"),
    ('μ', "mu"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_in_latex() {
        assert_eq!(
            as_latex("[a]\\input{x} & 10 % ^^5c α_A\n"),
            "{[}a]\\textbackslash{}input\\{x\\} \\& 10 \\% \\textasciicircum{}\\textasciicircum{}5c $\\alpha$\\_A "
        );
    }
}
