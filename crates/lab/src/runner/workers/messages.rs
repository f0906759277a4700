//! The messages between the page and a worker. Each has a head, and a body of bytes.

use std::collections::BTreeMap;

use rbmscope_platform::host::Port;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::transfer::{Received, SHARED, SharedValue, SharedValues, decode, encode};

#[derive(Serialize, Deserialize)]
pub(super) enum Head {
    /// The body is a large value that the next job or result names by this address.
    Shared {
        address: usize,
    },
    /// The body is the job's input. The worker keeps only the shared values whose addresses are in `kept`.
    Job {
        work: Work,
        kept: Vec<usize>,
    },
    Progress(f64),
    Result,
    Over,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Work {
    /// A task of the scheduler.
    Task,
    /// The encoded name of a job in the program's list.
    Side(Vec<u8>),
}

impl Head {
    pub fn post(&self, port: &Port, body: &[u8], files: Option<js_sys::Map>) {
        port.post(&encode(self), body, files);
    }
}

/// Returns the number of bytes that were sent.
pub(super) fn post_shared(port: &Port, address: usize, shared: &SharedValue) -> usize {
    let body = (shared.encode)(&shared.value);
    Head::Shared { address }.post(port, &body, None);
    body.len()
}

/// Encodes a message body. Also returns the shared values that the body refers to.
pub(super) fn pack<T: Serialize>(value: &T) -> (Vec<u8>, BTreeMap<usize, SharedValue>) {
    SHARED.set(Some(SharedValues::default()));
    let body = encode(value);
    (body, SHARED.take().unwrap_or_default().named)
}

/// Decodes a message body. The values in `received` that it refers to stay decoded for later messages.
pub(super) fn unpack<T: DeserializeOwned>(
    body: &[u8],
    received: &mut BTreeMap<usize, Received>,
) -> T {
    SHARED.set(Some(SharedValues {
        received: std::mem::take(received),
        ..SharedValues::default()
    }));
    let value = decode(body);
    *received = SHARED.take().unwrap_or_default().received;
    value
}
