//! A worker's side: it runs one job at a time.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

use rbmscope_platform::{fs, host};
use web_time::Instant;

use super::messages::{Head, Work, pack, post_shared, unpack};
use crate::runner::{Job, JobList, JobVisitor};
use crate::transfer::{Received, Transfer, decode};

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

thread_local! {
    static RECEIVED: RefCell<BTreeMap<usize, Received>> = RefCell::default();
    static LAST_REPORT: Cell<Instant> = Cell::new(Instant::now());
}

/// Takes in a message from the page. `L` is the enum of the program's jobs.
pub fn hear_page<L: JobList>(head: &[u8], body: Vec<u8>, files: Option<js_sys::Map>) {
    files.iter().for_each(fs::take_listing);
    match decode(head) {
        Head::Shared { address } => {
            _ = RECEIVED.with_borrow_mut(|values| values.insert(address, Received::Encoded(body)))
        }
        Head::Job { work, kept } => {
            RECEIVED.with_borrow_mut(|values| {
                values.retain(|address, _| kept.binary_search(address).is_ok())
            });
            match work {
                Work::Task => super::run_task(Body(body).into_input()),
                Work::Side(name) => decode::<L>(&name).visit(Body(body)),
            }
            Head::Over.post(&host::page(), &[], fs::alterations());
        }
        Head::Progress(_) | Head::Result | Head::Over => {}
    }
}

/// The encoded input of a job.
struct Body(Vec<u8>);

impl Body {
    fn into_input<I: Transfer>(self) -> I {
        RECEIVED.with_borrow_mut(|received| unpack(&self.0, received))
    }
}

impl JobVisitor for Body {
    fn visit<J: Job>(self) {
        super::side::serve::<J>(self.into_input());
    }
}

/// Sends the page a result, with the files written so far.
pub fn give<T: Transfer>(result: &T) {
    let (page, (body, parts)) = (host::page(), pack(result));
    parts
        .iter()
        .for_each(|(&address, part)| _ = post_shared(&page, address, part));
    Head::Result.post(&page, &body, fs::alterations());
}

pub fn report_progress(share: f64) {
    if LAST_REPORT.get().elapsed() > BETWEEN_REPORTS {
        LAST_REPORT.set(Instant::now());
        Head::Progress(share).post(&host::page(), &[], None);
    }
}
