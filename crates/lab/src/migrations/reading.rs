//! Results from before columns had types were trained on pixels, whatever their data was.

use crate::experiment::Experiment;
use rbmscope_core::settings::is_named_source;

/// The first version of the readers that gave columns types.
const WITH_TYPES: u32 = 2;

/// Makes a stored experiment read its data as it was read. `reading` is the version of the readers that it was saved by.
pub fn keep_pixels(experiment: &mut Experiment, reading: u32) {
    if reading < WITH_TYPES && !is_named_source(&experiment.shared_settings().source) {
        experiment.read_as_pixels();
    }
}
