//! Requests to stop that come from outside: Ctrl-C, a scheduler's SIGTERM and a closed terminal's SIGHUP.

use std::io;

/// Calls `handler` in place of ending the program. Under `nohup`, a closed terminal still does nothing.
pub fn on_termination(handler: impl FnMut() + Send + 'static) -> io::Result<()> {
    let was_ignored = ignore_hangups();
    ctrlc::set_handler(handler).map_err(io::Error::other)?;
    if was_ignored {
        ignore_hangups();
    }
    Ok(())
}

/// Ignores SIGHUP, and returns true if it was already ignored.
#[allow(unsafe_code)]
fn ignore_hangups() -> bool {
    // SAFETY: ignoring a signal installs no handler, so no code can come to run in one.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) == libc::SIG_IGN }
}
