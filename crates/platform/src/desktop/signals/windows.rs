//! Requests to stop that come from outside: Ctrl-C, a closed console, logging off and shutting down.
//!
//! `ctrlc` is not used here. Its handler returns at once, and after a closed console Windows then ends the program
//! before the last save.

use std::io;
use std::sync::OnceLock;

use crossbeam_channel::{Sender, unbounded};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

static REQUESTS: OnceLock<Sender<()>> = OnceLock::new();

/// Calls `handler` in place of ending the program.
#[allow(unsafe_code)]
pub fn on_termination(mut handler: impl FnMut() + Send + 'static) -> io::Result<()> {
    let (sender, requests) = unbounded();
    REQUESTS
        .set(sender)
        .map_err(|_| io::ErrorKind::AlreadyExists)?;
    std::thread::Builder::new().spawn(move || requests.iter().for_each(|()| handler()))?;
    // SAFETY: `hear` has the signature that Windows calls, and lives as long as the program.
    match unsafe { SetConsoleCtrlHandler(Some(hear), 1) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Windows runs this on a thread of its own.
extern "system" fn hear(event: u32) -> i32 {
    REQUESTS.get().map(|requests| requests.send(()));
    if event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT {
        return 1;
    }
    // Windows ends the program when this handler returns, or after about five seconds. Blocking here gives the program
    // those seconds to save and exit by itself.
    loop {
        std::thread::park();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use windows_sys::Win32::System::Console::CTRL_CLOSE_EVENT;

    use super::*;

    #[test]
    fn a_closed_console_is_kept_waiting_while_the_program_saves() {
        let (sender, heard) = unbounded();
        on_termination(move || sender.send(()).unwrap()).unwrap();
        assert_eq!(hear(CTRL_C_EVENT), 1);
        let closing = std::thread::spawn(|| hear(CTRL_CLOSE_EVENT));
        assert_eq!(heard.iter().take(2).count(), 2);
        std::thread::sleep(Duration::from_millis(100));
        assert!(!closing.is_finished());
    }
}
