//! Summaries of records that are filled in by hand.

use std::sync::Arc;

use super::*;
use crate::history::test_records::*;

const WITH_FORK: &str = "[[arm]]\nid = 'a'\n[[arm]]\nid = 'b'\nfrom = { arm = 'a', epoch = 6 }";

fn means(record: &Record, arm: usize, metric: Metric) -> Vec<(f64, f64)> {
    record
        .curve(arm, metric)
        .iter()
        .map(|point| (record.inputs.epoch_at(point.rows), point.spread.mean))
        .collect()
}

#[test]
fn a_mean_counts_its_seeds() {
    let mut record = with_one_survivor();
    let seeds: Vec<String> = record
        .curve(1, Metric::Nll)
        .iter()
        .map(|point| point.seeds.to_string())
        .collect();
    assert_eq!(seeds, ["6 seeds", "6 seeds", "1 of 6 seeds"]);
    assert_eq!(
        record
            .point_at(1, Metric::Nll, u64::MAX)
            .unwrap()
            .seeds
            .failed,
        5
    );
    assert_eq!(
        record
            .paired_difference(1, 0, Metric::Nll, u64::MAX)
            .unwrap()
            .pairs,
        1
    );

    measure(&mut record, 0, Metric::Nll, &[(20.0, f64::INFINITY)]);
    let point = record.point_at(0, Metric::Nll, u64::MAX).unwrap();
    assert_eq!(
        (point.spread.mean, point.seeds),
        (
            3.0,
            Seeds {
                counted: 5,
                planned: 6,
                failed: 1
            }
        )
    );
}

#[test]
fn a_stopped_seed_of_a_fork_is_not_replaced_by_its_parent() {
    let mut record = unstarted(&format!("seeds = 2\nepochs = 10\n{WITH_FORK}"));
    for (run, value) in [(0, 5.0), (1, 5.0), (2, 7.0)] {
        measure(&mut record, run, Metric::Nll, &[(10.0, value)]);
    }
    stop(&mut record, 3);
    let difference = record
        .paired_difference(1, 0, Metric::Nll, u64::MAX)
        .unwrap();
    assert_eq!((difference.mean, difference.pairs), (2.0, 1));
}

#[test]
fn switches_are_a_rate_and_a_forks_first_interval_begins_in_its_parent() {
    let mut record = unstarted(&format!("seeds = 1\nepochs = 16\n{WITH_FORK}"));
    for metric in [Metric::LinksAdded, Metric::LinksRemoved] {
        measure(
            &mut record,
            0,
            metric,
            &[(0.0, 0.0), (1.0, 30.0), (4.0, 60.0), (9.0, 50.0)],
        );
        measure(&mut record, 1, metric, &[(9.0, 20.0), (16.0, 14.0)]);
        assert_eq!(
            means(&record, 0, metric),
            [(1.0, 30.0), (4.0, 20.0), (9.0, 10.0)]
        );
        assert_eq!(
            means(&record, 1, metric),
            [(4.0, 20.0), (9.0, 4.0), (16.0, 2.0)]
        );
    }
    record.runs[0] = Arc::default();
    assert_eq!(
        means(&record, 1, Metric::LinksAdded),
        [(16.0, 2.0)],
        "without the parent, the interval is unknown"
    );
}

#[test]
fn a_fork_that_changes_nothing_has_its_parents_rates() {
    let mut text = "seeds = 1\nepochs = 6\ntrain = { batch = 5, rate = 0.5 }\nmeasure = { every = 0.7, nll = 'off' }\n\
        mask = { pattern = 'random', rule = 'ncg' }\n[[arm]]\nid = 'a'\n"
        .to_owned();
    // Before a measurement, in its batch, on it, and on the end of an epoch.
    for (fork, epoch) in [1.0, 1.35, 1.4, 1.46875, 2.0, 2.05].into_iter().enumerate() {
        text += &format!("[[arm]]\nid = 'f{fork}'\nfrom = {{ arm = 'a', epoch = {epoch} }}\n");
    }
    let record = crate::runner::finish(unstarted(&text), 1).unwrap();
    let parent = means(&record, 0, Metric::LinksAdded);
    assert!(parent.iter().all(|&(_, rate)| rate > 0.0), "{parent:?}");
    for fork in 1..record.plans.len() {
        // Its first point is the parent's own.
        let own = means(&record, fork, Metric::LinksAdded);
        assert!(
            own.len() > 5 && parent.ends_with(&own[1..]),
            "{fork}: {own:?} against {parent:?}"
        );
    }
}

#[test]
fn a_chain_of_forks_needs_no_deep_stack() {
    let record = chain_of_forks(999);
    let check = move || {
        assert_eq!(means(&record, 999, Metric::Nll), [(1.0, 9.0)]);
        assert_eq!(
            means(&record, 999, Metric::DegreeMean),
            [(999.0, 998.0), (1000.0, 999.0)]
        );
        assert_eq!(
            record
                .point_at(999, Metric::DegreeMean, 32 * 5)
                .unwrap()
                .spread
                .mean,
            4.0
        );
        assert_eq!(
            record
                .paired_difference(999, 0, Metric::Nll, u64::MAX)
                .unwrap()
                .mean,
            0.0
        );
        assert_eq!(record.point_at(999, Metric::Accuracy, u64::MAX), None);
    };
    std::thread::Builder::new()
        .stack_size(64 << 10)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}
