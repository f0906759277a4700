//! What views compute for display. Nothing here knows about egui.

pub mod attempts;
pub mod link_story;
pub mod miniature;
pub mod probe;
pub mod speed;
pub mod trials;
