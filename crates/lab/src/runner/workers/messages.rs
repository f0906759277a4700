//! What a page and a worker say to each other. A message has one of these as its head, and a body of bytes.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::transfer::{Function, Held, PARTS, SharedValue, SharedValues, decode, encode};
use rbmscope_platform::host::Port;

#[derive(Serialize, Deserialize)]
pub(super) enum Head {
    /// A part of the next job or result.
    Part {
        address: usize,
        decode: Function<fn(Vec<u8>) -> Held>,
    },
    /// The body is the job's input. The worker keeps the parts at `kept` for later jobs.
    Job {
        run: Function<fn(Vec<u8>)>,
        kept: Vec<usize>,
    },
    Progress(f64),
    Result,
    Over,
}

impl Head {
    pub fn post(&self, port: &Port, body: &[u8], files: Option<js_sys::Map>) {
        port.post(&encode(self), body, files);
    }
}

/// Returns the bytes that it took.
pub(super) fn post_part(port: &Port, address: usize, part: &SharedValue) -> usize {
    let body = (part.encode)(&part.value);
    Head::Part {
        address,
        decode: part.decode,
    }
    .post(port, &body, None);
    body.len()
}

/// A body, and the parts that it names.
pub(super) fn pack<T: Serialize>(value: &T) -> (Vec<u8>, BTreeMap<usize, SharedValue>) {
    PARTS.set(Some(SharedValues::default()));
    let body = encode(value);
    (body, PARTS.take().unwrap_or_default().named)
}

pub(super) fn unpack<T: DeserializeOwned>(body: &[u8], received: BTreeMap<usize, Held>) -> T {
    PARTS.set(Some(SharedValues {
        received,
        ..SharedValues::default()
    }));
    let value = decode(body);
    PARTS.take();
    value
}
