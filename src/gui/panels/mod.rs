//! The panels around the views.

mod arms;
pub mod early_history;
mod menus;
mod settings;
mod tabs;
mod thumbnails;
mod timeline;
mod top_bar;

pub use arms::{arm_rows, arms};
pub use settings::{SettingsPanel, automatic, setting_row};
pub use tabs::{about, tabs, unscramble_switch};
pub use thumbnails::Thumbnails;
pub use timeline::Timeline;
pub use top_bar::{play_button, status, top_bar};
