//! The panels around the views.

mod arms;
mod settings;
mod timeline;
mod top_bar;

pub use arms::arms;
pub use settings::{SettingsPanel, automatic};
pub use timeline::Timeline;
pub use top_bar::top_bar;
