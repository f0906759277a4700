//! Intercepts Quit in the Dock's menu, and logging out, on macOS. Both end the program at once unless the application
//! delegate objects, and the delegate of `winit` has no method for that.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

type Pointer = *const c_void;

/// The values of `NSApplicationTerminateReply`.
const CANCEL: usize = 0;
const TERMINATE_NOW: usize = 1;

static MAY_QUIT: OnceLock<Box<dyn Fn() -> bool + Send + Sync>> = OnceLock::new();

#[allow(unsafe_code)]
#[link(name = "objc")]
unsafe extern "C" {
    fn objc_getClass(name: *const c_char) -> Pointer;
    fn sel_registerName(name: *const c_char) -> Pointer;
    fn class_addMethod(
        class: Pointer,
        selector: Pointer,
        method: extern "C" fn(Pointer, Pointer, Pointer) -> usize,
        types: *const c_char,
    ) -> i8;
}

/// Makes macOS cancel quitting whenever `may_quit` returns false. Call this after the event loop has been created.
#[allow(unsafe_code)]
pub fn ask_before_quitting(may_quit: impl Fn() -> bool + Send + Sync + 'static) {
    MAY_QUIT.set(Box::new(may_quit)).ok();
    // SAFETY: the names are NUL-terminated, and the method's signature matches its selector and its type encoding.
    unsafe {
        let delegate = objc_getClass(c"WinitApplicationDelegate".as_ptr());
        if !delegate.is_null() {
            let selector = sel_registerName(c"applicationShouldTerminate:".as_ptr());
            class_addMethod(delegate, selector, should_terminate, c"Q@:@".as_ptr());
        }
    }
}

extern "C" fn should_terminate(_delegate: Pointer, _selector: Pointer, _sender: Pointer) -> usize {
    match MAY_QUIT.get().is_none_or(|may_quit| may_quit()) {
        true => TERMINATE_NOW,
        false => CANCEL,
    }
}
