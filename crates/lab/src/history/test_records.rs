//! Records that are filled in by hand, for tests.

use std::sync::Arc;

use rbmscope_core::measure::{Metric, Values};
use rbmscope_core::train::Inputs;

use super::{Record, Status};
use crate::experiment::Experiment;

/// An unstarted experiment on bars and stripes, which has 32 rows.
pub fn unstarted(text: &str) -> Record {
    let experiment = Experiment::parse(&format!("format = 1\n{text}")).unwrap();
    let data = rbmscope_data::load(&experiment.shared_settings(), &|_| true).unwrap();
    Record::new(experiment, Inputs::new(Arc::new(data))).unwrap()
}

/// Adds a value at each given epoch, and advances the run to the last of them.
pub fn measure(record: &mut Record, run: usize, metric: Metric, by_epoch: &[(f64, f64)]) {
    for &(epoch, value) in by_epoch {
        let rows = record.inputs.rows_at(epoch);
        let mut values = Values::default();
        values.set(metric, value);
        let run = Arc::make_mut(&mut record.runs[run]);
        run.points.add(rows, &values);
        run.rows = run.rows.max(rows);
    }
}

pub fn stop(record: &mut Record, run: usize) {
    Arc::make_mut(&mut record.runs[run]).status = Status::Stopped("it diverged".to_owned());
}

/// Two arms of six seeds. Five seeds of `fast` stop between epochs 10 and 20.
pub fn with_one_survivor() -> Record {
    let arms = "[[arm]]\nname = 'Slow'\ntrain.rate = 0.1\n[[arm]]\nname = 'Fast'\ntrain.rate = 9";
    let mut record = unstarted(&format!("seeds = 6\nepochs = 20\n{arms}"));
    for run in 0..12 {
        let kept = if run > 6 { 2 } else { 3 };
        measure(
            &mut record,
            run,
            Metric::Nll,
            &[(0.0, 11.0), (10.0, 8.0), (20.0, run as f64)][..kept],
        );
        measure(
            &mut record,
            run,
            Metric::DegreeMean,
            &[(0.0, 16.0), (10.0, 16.0), (20.0, 16.0)][..kept],
        );
        if run > 6 {
            stop(&mut record, run);
        } else {
            Arc::make_mut(&mut record.runs[run]).status = Status::Finished;
        }
    }
    record
}

/// Each arm forks from the previous arm, one epoch later. Only the first has an NLL, so the others inherit it.
pub fn chain_of_forks(forks: usize) -> Record {
    let mut text = format!("seeds = 1\nepochs = {}\n[[arm]]\nid = 'a0'\n", forks + 1);
    for fork in 1..=forks {
        text += &format!(
            "[[arm]]\nid = 'a{fork}'\nfrom = {{ arm = 'a{}', epoch = {fork} }}\n",
            fork - 1
        );
    }
    let mut record = unstarted(&text);
    measure(
        &mut record,
        0,
        Metric::Nll,
        &[(0.0, 11.0), (1.0, 9.0), (2.0, 7.0)],
    );
    for run in 0..=forks {
        measure(
            &mut record,
            run,
            Metric::DegreeMean,
            &[(run as f64 + 1.0, run as f64)],
        );
    }
    record
}
