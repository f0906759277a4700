//! The panels around the views.

mod arms;
pub mod early_history;
mod menus;
mod places;
mod settings;
mod thumbnails;
mod timeline;
mod top_bar;
mod welcome;

pub use arms::{arm_rows, arms};
pub use places::{Places, about, tabs, unscramble_switch};
pub use settings::{SettingsPanel, automatic, setting_row};
pub use thumbnails::Thumbnails;
pub use timeline::Timeline;
pub use top_bar::{play_button, status, top_bar};
pub use welcome::{short_welcome, welcome};
