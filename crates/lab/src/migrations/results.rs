//! Migrates the results in a run folder of format 1. Its experiment is migrated as it is parsed.

use std::sync::Arc;

use rbmscope_core::kernel::Switches;
use rbmscope_core::measure::{Doubt, Metric, Values, quick_is_calibrated};
use rbmscope_core::train::Snapshot;

use crate::experiment::{Experiment, Plan};
use crate::history::{MeasurementKind, Pending, Record, RunRecord};
use crate::store::run_folder::checksum;
use crate::store::run_folder::manifest::Manifest;

/// Format 1's checksum covered `measure.refine`, and so tells whether the runs ended with the full estimate.
pub fn was_refined(experiment: &Experiment, checksum: &str) -> bool {
    checksum::with_extra(experiment, Some("measure.refine=true")) == checksum
}

/// Format 1 called quick estimates of large models reliable. Their values stay, but they are marked as quick, so
/// that they decide no ranking. `stored` is the experiment that the folder was saved with.
pub fn mark_quick_estimates(record: &mut Record, stored: &Experiment, manifest: &Manifest) {
    let is_refined = was_refined(stored, &manifest.experiment_checksum);
    for index in 0..record.runs.len() {
        let (plan, inputs) = (record.plan_of(index), &record.inputs);
        let is_estimated = record.is_estimated(record.arm_of(index), Metric::Nll);
        if !is_estimated || quick_is_calibrated(inputs.data.visible(), inputs.hidden(&plan.start)) {
            continue;
        }
        let was_quick = |rows: u64| {
            let epochs = plan.settings_at(rows.saturating_sub(1)).epochs;
            !is_refined || rows < inputs.rows_at(epochs).min(plan.end())
        };
        let points = record.runs[index].points.iter();
        let quick: Vec<(u64, Values)> = points
            .filter(|(rows, values)| {
                was_quick(*rows) && values.get(Metric::NllReliable) == Some(1.0)
            })
            .map(|(rows, values)| (rows, *values))
            .collect();
        for (rows, mut values) in quick {
            values.doubt = Some(Doubt::Quick);
            Arc::make_mut(&mut record.runs[index])
                .points
                .add(rows, &values);
        }
    }
}

/// Format 1 did not measure a model after a mask edit. If such an edit was the last thing to happen to a run, this
/// requests the measurement, and the stored values count as old until it is made.
pub fn request_measurements_of_edits(run: &mut RunRecord, plan: &Plan, has_nll: bool) {
    let is_edited = |latest: &Arc<Snapshot>| {
        latest.steps_applied > plan.inherited
            && plan.last_mask_edit(plan.inherited, latest.rows) == Some(latest.rows)
    };
    let latest = run.latest.clone().filter(|_| run.lost.latest.is_none());
    let Some(mut snapshot) = latest.filter(is_edited) else {
        return;
    };
    let edited = Arc::make_mut(&mut snapshot);
    edited.measured_at = edited.rows;
    let switches: Switches = std::mem::take(&mut edited.unreported);
    run.latest = Some(snapshot.clone());
    let likelihood = has_nll.then_some(MeasurementKind::Likelihood);
    for wanted in [MeasurementKind::Basics(switches)]
        .into_iter()
        .chain(likelihood)
    {
        let snapshot = snapshot.clone();
        run.request(Pending { snapshot, wanted });
    }
}
