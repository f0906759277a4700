//! Lists every switch of a run's links, by replaying the run from its start.

use super::replay::{ReplayError, Stretch, replay};
use crate::history::Record;
use rbmscope_core::kernel::Mask;
use rbmscope_core::train::Snapshot;

pub struct Switch {
    pub unit: usize,
    pub pixel: usize,
    pub is_added: bool,
}

/// Calls `visit` with the rows seen and the switches of each batch and change up to `last`, until it returns false. The
/// switches are valid only if this returns `Ok`.
pub fn visit_switches(
    record: &Record,
    run: usize,
    last: &std::sync::Arc<Snapshot>,
    mut visit: impl FnMut(u64, &[Switch]) -> bool,
) -> Result<(), ReplayError> {
    let (mut before, mut switches): (Option<Mask>, Vec<Switch>) = (None, Vec::new());
    let mut compare = |state: &Snapshot| {
        let (mask, rows) = (&state.rbm.mask, state.rows);
        let before = before.get_or_insert_with(|| mask.clone());
        let switch = |(unit, pixel)| Switch {
            unit,
            pixel,
            is_added: mask.get(unit, pixel),
        };
        switches.clear();
        switches.extend(mask.differences(before).map(switch));
        switches.sort_unstable_by_key(|switch| (switch.unit, switch.pixel));
        switches
            .iter()
            .for_each(|switch| before.set(switch.unit, switch.pixel, switch.is_added));
        visit(rows, &switches)
    };
    replay(
        record,
        run,
        &Stretch {
            from: None,
            to: Some(last.clone()),
        },
        last.rows,
        &mut compare,
    )?;
    // A change may follow the last batch.
    compare(last).then_some(()).ok_or(ReplayError::Cancelled)
}
