//! The window. Widgets read a `Scene` and send `Action`s; nothing here trains or waits.

mod action;
mod app;
mod dialogs;
mod failures;
mod file_action;
mod files;
mod guide;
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
mod theme;
mod unsaved;
mod views;
mod widgets;

use std::path::PathBuf;
use std::time::Duration;

pub use app::{App, Launch};

pub fn open(target: Option<PathBuf>, threads: usize) -> anyhow::Result<()> {
    const ADVICE: &str = "Without a window, train with `rbmscope run`, and see `rbmscope --help`.";
    // The windowing library's own message is mostly a path into its source.
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_display = !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"]
            .iter()
            .any(is_set);
    anyhow::ensure!(has_display, "there is no display. {ADVICE}");
    let viewport = egui::ViewportBuilder::default()
        .with_title("rbmscope")
        .with_app_id("rbmscope")
        .with_icon(icon());
    let options = eframe::NativeOptions {
        viewport: viewport
            .with_inner_size([1440.0, 900.0])
            .with_min_inner_size([1000.0, 600.0]),
        // Dithering costs time without a graphics card, and would speckle the heatmaps.
        dithering: false,
        ..Default::default()
    };
    let launch = Launch {
        target,
        threads,
        recovery: crate::store::recovery::home(),
    };
    eframe::run_native(
        "rbmscope",
        options,
        Box::new(|creation| {
            let app = App::new(&creation.egui_ctx, creation.storage, launch);
            close_on_signals(app.terminator())?;
            Ok(Box::new(app))
        }),
    )
    .map_err(|error| anyhow::anyhow!("cannot open a window ({error}). {ADVICE}"))
}

/// On Ctrl-C, SIGTERM and SIGHUP. A repeat does not hurry it, since a closed terminal may send SIGHUP twice.
fn close_on_signals(terminate: impl Fn() + Send + 'static) -> Result<(), ctrlc::Error> {
    const PATIENCE: Duration = Duration::from_secs(30);
    crate::signals::on_termination(move || {
        terminate();
        // This is the handler's own thread. A stuck window or disk must not make the program unstoppable.
        std::thread::sleep(PATIENCE);
        std::process::exit(1);
    })
}

fn icon() -> egui::IconData {
    let picture = crate::picture::rasterize(include_str!("../../assets/icon.svg"));
    egui::IconData {
        width: picture.width(),
        height: picture.height(),
        rgba: picture.take_demultiplied(),
    }
}
