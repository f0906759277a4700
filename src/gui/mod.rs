//! The window. Widgets read a `Scene` and send `Action`s; nothing here trains or waits.

mod action;
mod app;
mod dialogs;
mod failures;
mod file_action;
mod files;
mod guide;
mod jobs;
mod keys;
mod layout;
mod models;
mod offers;
mod panels;
mod preferences;
mod presenter;
mod recovery;
mod scene;
mod session;
#[cfg_attr(target_family = "wasm", path = "start/browser.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "start/desktop.rs")]
mod start;
mod system;
mod theme;
mod touch;
mod unsaved;
mod view_work;
mod views;
mod widgets;

pub use app::{App, Launch};
#[cfg(not(target_family = "wasm"))]
pub use start::*;
