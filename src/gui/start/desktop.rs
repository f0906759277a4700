//! Opens the window on Linux, Windows or macOS.

use std::path::PathBuf;
use std::time::Duration;

use super::{App, Launch};

const ADVICE: &str = "Without a window, train with `rbmscope run`, and see `rbmscope --help`.";

/// The windowing library's own error for a missing display is mostly a path into its source.
pub fn check_display() -> anyhow::Result<()> {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_display = !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"]
            .iter()
            .any(is_set);
    anyhow::ensure!(has_display, "there is no display. {ADVICE}");
    Ok(())
}

pub fn open(target: Option<PathBuf>, threads: usize) -> anyhow::Result<()> {
    check_display()?;
    close_own_console();
    if target.is_none() {
        leave_the_root_folder();
    }
    let viewport = egui::ViewportBuilder::default()
        .with_title("rbmscope")
        .with_app_id("rbmscope")
        .with_icon(icon());
    let options = eframe::NativeOptions {
        viewport: viewport
            .with_inner_size([1440.0, 900.0])
            .with_min_inner_size([360.0, 600.0]),
        // Dithering costs time without a graphics card, and would speckle the heatmaps.
        dithering: false,
        // The default macOS menu captures Cmd+Q, and ends the program without asking about unsaved work.
        #[cfg(target_os = "macos")]
        event_loop_builder: Some(Box::new(|builder| {
            winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(builder, false);
        })),
        ..Default::default()
    };
    let launch = Launch {
        target,
        threads,
        recovery: rbmscope_lab::store::recovery::home(),
    };
    let outcome = eframe::run_native(
        "rbmscope",
        options,
        Box::new(|creation| {
            let app = App::new(&creation.egui_ctx, creation.storage, launch);
            close_on_signals(app.terminator())?;
            #[cfg(target_os = "macos")]
            crate::gui::system::dock::ask_before_quitting(app.quit_guard());
            Ok(Box::new(app))
        }),
    );
    outcome.map_err(|error| {
        let message = explain(&error);
        // A program started from the desktop has no terminal, so the error is shown in a dialog.
        if !cfg!(target_os = "linux") && !std::io::IsTerminal::is_terminal(&std::io::stderr()) {
            let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error);
            dialog
                .set_title("rbmscope")
                .set_description(format!("rbmscope {message}"))
                .show();
        }
        anyhow::anyhow!(message)
    })
}

/// Moves from `/` to the user's documents or home folder. macOS starts a bundle in `/`, where nothing can be saved, and
/// dialogs suggest paths in the working directory.
fn leave_the_root_folder() {
    let is_in_root = std::env::current_dir().is_ok_and(|folder| folder.parent().is_none());
    if let Some(user) = directories::UserDirs::new().filter(|_| is_in_root) {
        let folders = [user.document_dir(), Some(user.home_dir())];
        folders
            .into_iter()
            .flatten()
            .any(|folder| std::env::set_current_dir(folder).is_ok());
    }
}

fn explain(error: &eframe::Error) -> String {
    use eframe::Error::{Glutin, NoGlutinConfigs, OpenGL};
    match error {
        Glutin(_) | NoGlutinConfigs(..) | OpenGL(_) => format!(
            "cannot open a window, since this computer offers no OpenGL 2. Virtual machines and remote desktops often \
             lack it. Install the graphics driver, or use rbmscope in a browser. {ADVICE} (The system said: {error})"
        ),
        _ => format!("cannot open a window ({error}). {ADVICE}"),
    }
}

/// Closes the console that Windows opens for a program started from the desktop. The program has to be a console
/// application, or a terminal would not wait for its commands.
#[cfg(windows)]
#[allow(unsafe_code)]
fn close_own_console() {
    use windows_sys::Win32::System::Console::{
        FreeConsole, GetConsoleProcessList, STD_ERROR_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
    };
    let mut users = [0; 2];
    // SAFETY: `users` has room for the two ids that the call may write. The standard handles are cleared, so nothing
    // writes to the closed ones.
    unsafe {
        if GetConsoleProcessList(users.as_mut_ptr(), 2) == 1 {
            FreeConsole();
            SetStdHandle(STD_OUTPUT_HANDLE, std::ptr::null_mut());
            SetStdHandle(STD_ERROR_HANDLE, std::ptr::null_mut());
        }
    }
}

#[cfg(not(windows))]
fn close_own_console() {}

/// Calls `terminate` on Ctrl-C, SIGTERM and SIGHUP. A second signal does not force an exit, since a closed terminal may
/// send SIGHUP twice.
fn close_on_signals(terminate: impl Fn() + Send + 'static) -> std::io::Result<()> {
    const PATIENCE: Duration = Duration::from_secs(30);
    rbmscope_platform::signals::on_termination(move || {
        terminate();
        // This runs on the handler's own thread. Exit after a timeout, so that a stuck window or disk cannot keep the
        // program alive.
        std::thread::sleep(PATIENCE);
        std::process::exit(1);
    })
}

fn icon() -> egui::IconData {
    let picture = rbmscope_figures::rasterize(include_str!("../../../assets/icon.svg"));
    egui::IconData {
        width: picture.width(),
        height: picture.height(),
        rgba: picture.take_demultiplied(),
    }
}
