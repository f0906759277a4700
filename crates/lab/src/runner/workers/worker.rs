//! A worker's side: it runs one job at a time.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use wasm_bindgen::prelude::*;
use web_time::Instant;

use super::messages::{Head, pack, post_part, unpack};
use crate::transfer::{Function, Held, Transfer, decode};
use rbmscope_platform::{fs, host};

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

thread_local! {
    static RECEIVED: RefCell<BTreeMap<usize, Held>> = RefCell::default();
    static LAST_REPORT: Cell<Instant> = Cell::new(Instant::now());
}

#[wasm_bindgen(js_name = hearPage)]
pub fn hear_page(head: &[u8], body: Vec<u8>, files: Option<js_sys::Map>) {
    files.iter().for_each(fs::take_listing);
    match decode(head) {
        Head::Part { address, decode } => {
            _ = RECEIVED.with_borrow_mut(|parts| parts.insert(address, decode.0(body)))
        }
        Head::Job { run, kept } => {
            RECEIVED.with_borrow_mut(|parts| {
                parts.retain(|address, _| kept.binary_search(address).is_ok())
            });
            run.0(body);
            Head::Over.post(&host::page(), &[], fs::alterations());
        }
        Head::Progress(_) | Head::Result | Head::Over => {}
    }
}

pub(super) fn run<I: Transfer>(body: Vec<u8>) {
    let (input, Function(work)) =
        unpack::<(I, Function<fn(I)>)>(&body, RECEIVED.with_borrow(Clone::clone));
    drop(body);
    work(input);
}

/// Sends the page a result, with the files written so far.
pub fn give<T: Transfer>(result: &T) {
    let (page, (body, parts)) = (host::page(), pack(result));
    parts
        .iter()
        .for_each(|(&address, part)| _ = post_part(&page, address, part));
    Head::Result.post(&page, &body, fs::alterations());
}

pub fn report_progress(share: f64) {
    if LAST_REPORT.get().elapsed() > BETWEEN_REPORTS {
        LAST_REPORT.set(Instant::now());
        Head::Progress(share).post(&host::page(), &[], None);
    }
}
