//! What views compute for display. Nothing here knows about egui.

pub mod probe;
pub mod samples;
pub mod speed;
