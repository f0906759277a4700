//! Summarises a column of the table in plain words.

use rbmscope_core::dataset::Part;
use rbmscope_core::measure::Metric;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::ranking::{Ranking, Relation, list};

/// Says which arm leads at or before `rows` rows of training, and how each arm compares with the baseline arm. It needs
/// at least two arms, and a metric for which either higher or lower is better.
pub fn verdict(record: &Record, metric: Metric, rows: u64, baseline: usize) -> Option<String> {
    let ranking = Ranking::of_all(record, metric, rows);
    let mut text = format!("{}: {}.", metric.label(), ranking.lead(record)?);
    let arms = || ranking.entries.iter().map(|entry| entry.arm);
    // With only two arms, or with all arms tied, the sentence about the leader already says everything.
    let has_more = ranking.entries.len() > 2 && ranking.groups().count() > 1;
    let can_compare = has_more && arms().any(|arm| arm == baseline);
    let relations: Vec<(usize, Relation)> = arms()
        .filter(|&arm| can_compare && arm != baseline)
        .filter_map(|arm| {
            Some((
                arm,
                record
                    .compare(arm, baseline, metric, ranking.rows)?
                    .relation,
            ))
        })
        .collect();
    for (wanted, words) in [
        (Relation::Better, "Better than"),
        (Relation::Level, "Level with"),
        (Relation::Worse, "Worse than"),
        (Relation::Undecided, "Undecided against"),
    ] {
        let matching = relations.iter().filter(|(_, relation)| *relation == wanted);
        let names: Vec<String> = matching.map(|(arm, _)| record.quoted_name(*arm)).collect();
        if !names.is_empty() {
            text += &format!(
                " {words} {}: {}.",
                record.quoted_name(baseline),
                list(&names)
            );
        }
    }
    if ranking
        .entries
        .iter()
        .all(|entry| entry.point.seeds.counted == 1)
    {
        text += " This is one seed, so small gaps count as level. More seeds can tell them apart.";
    }
    if metric.part() == Some(Part::Training) && record.inputs.data.entropy.is_none() {
        text += " These are the training rows, which flatter a model that has memorised them.";
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rbmscope_lab::history::test_records::{measure, unstarted};

    fn verdict_on(of_a: &[f64], of_b: &[f64]) -> String {
        let mut record = unstarted("seeds = 2\nepochs = 1\n[[arm]]\nid = 'a'\n[[arm]]\nid = 'b'");
        for (first_run, values) in [(0, of_a), (2, of_b)] {
            for (run, &value) in (first_run..).zip(values) {
                measure(&mut record, run, Metric::Nll, &[(1.0, value)]);
            }
        }
        verdict(&record, Metric::Nll, u64::MAX, 0).unwrap()
    }

    #[test]
    fn an_arm_leads_only_by_more_than_noise() {
        assert!(verdict_on(&[5.0, 6.0], &[4.0, 5.01]).contains("“b” leads."));
        assert!(verdict_on(&[5.0, 6.0], &[4.0, 6.5]).contains("“b” and “a” are level."));
        assert!(verdict_on(&[5.0, 6.0], &[5.0, 6.0]).contains("“a” and “b” are level."));
        // The second seed of `b` is missing, and its first is no better than the first of `a`.
        assert!(verdict_on(&[5.0, 6.0], &[5.0]).contains("are level."));
    }
}
