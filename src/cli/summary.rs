//! The table that `rbmscope run` prints.

use rbmscope_core::dataset::Part;
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::show_number;
use rbmscope_figures::arm_table::{self, Cell};
use rbmscope_lab::history::{Record, Status};

/// Each arm's last values, as means over its seeds.
pub(super) fn summary(record: &Record) -> String {
    let held_out = match record.judged_on() {
        Part::Validation => Part::Validation,
        _ => Part::Test,
    };
    let wanted = [
        Metric::Nll,
        Metric::Nll.on(held_out),
        record.accuracy(),
        record.accuracy().on(held_out),
        record.accuracies()[1].on(held_out),
        Metric::WiringRecovered,
        Metric::DegreeMean,
    ];
    let mut rows = arm_table::rows(record, &wanted, u64::MAX, None);
    let metrics: Vec<Metric> = wanted
        .into_iter()
        .filter(|&metric| rows.iter().any(|row| row.cell(metric).is_some()))
        .collect();
    rows.retain(|row| {
        record
            .runs_of(row.arm)
            .any(|run| record.runs[run].status != Status::Elsewhere)
    });

    let simple_models = arm_table::simple_models(record, &metrics);
    let width = record
        .experiment
        .arms
        .iter()
        .map(|arm| arm.id.len())
        .chain(simple_models.iter().map(|(name, _)| name.len()))
        .fold(3, usize::max);
    let line = |arm: &str, epoch: &str, cells: Vec<String>, seeds: &str| {
        let widths = metrics.iter().map(|metric| metric.name().len().max(19));
        let cells = cells.iter().zip(widths);
        let cells: String = cells
            .map(|(cell, width)| format!("  {cell:>width$}"))
            .collect();
        let line = format!("{arm:width$}  {epoch:>8}{cells}  {seeds:>7}");
        format!("{}\n", line.trim_end())
    };
    let names = metrics
        .iter()
        .map(|metric| metric.name().to_owned())
        .collect();
    let mut table = line("arm", "epoch", names, "seeds");
    for row in &rows {
        let epoch = row
            .heading()
            .map_or(0.0, |point| record.inputs.epoch_at(point.rows));
        let cells = metrics
            .iter()
            .map(|&metric| row.cell(metric).map(mean).unwrap_or_default())
            .collect();
        let seeds = format!(
            "{}/{}",
            row.heading().map_or(0, |point| point.seeds.counted),
            record.seeds()
        );
        table += &line(
            &record.experiment.arms[row.arm].id,
            &show_number(epoch),
            cells,
            &seeds,
        );
    }
    for (name, values) in &simple_models {
        let shown = |value: &Option<f64>| value.map(show_number).unwrap_or_default();
        table += &line(name, "", values.iter().map(shown).collect(), "");
    }

    table.extend(arm_table::doubt_note(&rows).map(|note| format!("{note}\n")));
    let footnotes = rows
        .iter()
        .flat_map(|row| row.footnotes(record, &record.experiment.arms[row.arm].id));
    table.extend(footnotes.map(|note| note + "\n"));
    table
}

/// Who wins, and what is wrong with any arm.
pub(super) fn verdict(record: &Record) -> String {
    let metric = record.decisive_metric(record.accuracy());
    let lead = arm_table::verdict(record, metric, u64::MAX, 0);
    let sentences = lead.into_iter().chain(record.warnings(metric, u64::MAX));
    sentences
        .map(|sentence| sentence.replace(char::is_control, " ") + "\n")
        .collect()
}

fn mean(cell: &Cell) -> String {
    let doubt = if cell.point.doubts.is_some() { "?" } else { "" };
    format!("{}{doubt}", show_number(cell.point.spread.mean))
}

#[cfg(test)]
mod tests {
    use super::*;
    use rbmscope_lab::history::test_records::{chain_of_forks, measure, with_one_survivor};

    fn lines(record: &Record) -> Vec<String> {
        summary(record)
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect()
    }

    #[test]
    fn a_survivor_is_not_given_as_its_arm() {
        let mut record = with_one_survivor();
        let expected = [
            "arm epoch nll degree_mean seeds",
            "slow 20 2.5 16 6/6",
            "fast 20 6 16 1/6",
            "Independent pixels 11.09",
            "fast: 5 of 6 seeds stopped early, and the means leave them out.",
        ];
        assert_eq!(lines(&record), expected);
        measure(&mut record, 0, Metric::Nll, &[(20.0, f64::NAN)]);
        assert_eq!(lines(&record)[4], "slow: nll is over 5 of 6 seeds.");
    }

    #[test]
    fn a_chain_of_forks_has_a_line_for_each() {
        let lines = lines(&chain_of_forks(999));
        assert_eq!(lines[1000], "a999 1000 9 999 1/1");
        assert_eq!(lines.last().unwrap(), "a999: nll is at epoch 1.");
    }
}
