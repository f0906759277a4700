//! Serialises values for a worker that shares no memory. On the desktop, values go to a thread without serialising.
//!
//! The format is not self-describing, which keeps the web build small. So no field may be skipped when it is empty.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::Mask;
use rbmscope_core::train::{Attachments, Inputs, Snapshot};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub trait Transfer: Serialize + DeserializeOwned + Send + 'static {}
impl<T: Serialize + DeserializeOwned + Send + 'static> Transfer for T {}

pub(crate) type Held = Arc<dyn Any + Send + Sync>;

/// A large value that a message refers to by address. It is sent in a message of its own, once to each worker.
#[cfg_attr(not(target_family = "wasm"), expect(dead_code))]
pub(crate) struct SharedValue {
    pub value: Held,
    pub encode: fn(&Held) -> Vec<u8>,
}

/// A large value that has arrived. It is decoded when a message first names it, since only the message knows its type.
#[cfg_attr(not(target_family = "wasm"), expect(dead_code))]
pub(crate) enum Received {
    Encoded(Vec<u8>),
    Decoded(Held),
}

/// The shared values of the message that is being written or read, keyed by their addresses in the sender.
#[derive(Default)]
pub(crate) struct SharedValues {
    pub named: BTreeMap<usize, SharedValue>,
    pub received: BTreeMap<usize, Received>,
}

thread_local! {
    pub(crate) static SHARED: RefCell<Option<SharedValues>> = const { RefCell::new(None) };
}

const OWN_MESSAGES: &str = "the program reads only messages that it wrote";

pub(crate) fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    postcard::to_allocvec(value).expect(OWN_MESSAGES)
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect(OWN_MESSAGES)
}

/// Wraps an `Arc` so that it is compared by pointer, for keys of background work, and sent as a `SharedValue`.
pub struct ByIdentity<T>(pub Arc<T>);

impl<T> Clone for ByIdentity<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for ByIdentity<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: Transfer + Sync> Serialize for ByIdentity<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let address = Arc::as_ptr(&self.0).addr();
        let part = || SharedValue {
            value: self.0.clone(),
            encode: |value| encode(value.downcast_ref::<T>().expect(OWN_MESSAGES)),
        };
        let named =
            SHARED.with_borrow_mut(|parts| Some(parts.as_mut()?.named.insert(address, part())));
        match named {
            Some(_) => address.serialize(serializer),
            None => self.0.serialize(serializer),
        }
    }
}

impl<'de, T: Transfer + Sync> Deserialize<'de> for ByIdentity<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if SHARED.with_borrow(Option::is_none) {
            return Arc::deserialize(deserializer).map(Self);
        }
        let address = usize::deserialize(deserializer)?;
        let received = SHARED.with_borrow_mut(|values| values.as_mut()?.received.remove(&address));
        let value: Arc<T> = match received {
            Some(Received::Encoded(bytes)) => Arc::new(decode(&bytes)),
            Some(Received::Decoded(value)) => value.downcast().expect(OWN_MESSAGES),
            None => return Err(Error::custom("a part of the message is missing")),
        };
        SHARED.with_borrow_mut(|values| {
            values
                .as_mut()?
                .received
                .insert(address, Received::Decoded(value.clone()))
        });
        Ok(Self(value))
    }
}

/// For `#[serde(with)]`: sends the `Arc`s of a field as shared values. A shared value must not contain another.
pub mod by_identity {
    use super::*;

    pub trait Field {
        type Sent: Transfer;
        fn to_sent(&self) -> Self::Sent;
        fn from_sent(sent: Self::Sent) -> Self;
    }

    impl<T: Transfer + Sync> Field for Arc<T> {
        type Sent = ByIdentity<T>;
        fn to_sent(&self) -> Self::Sent {
            ByIdentity(self.clone())
        }
        fn from_sent(sent: Self::Sent) -> Self {
            sent.0
        }
    }

    impl<F: Field> Field for Option<F> {
        type Sent = Option<F::Sent>;
        fn to_sent(&self) -> Self::Sent {
            self.as_ref().map(F::to_sent)
        }
        fn from_sent(sent: Self::Sent) -> Self {
            sent.map(F::from_sent)
        }
    }

    impl<F: Field> Field for (F, bool) {
        type Sent = (F::Sent, bool);
        fn to_sent(&self) -> Self::Sent {
            (self.0.to_sent(), self.1)
        }
        fn from_sent(sent: Self::Sent) -> Self {
            (F::from_sent(sent.0), sent.1)
        }
    }

    impl<F: Field> Field for Vec<F> {
        type Sent = Vec<F::Sent>;
        fn to_sent(&self) -> Self::Sent {
            self.iter().map(F::to_sent).collect()
        }
        fn from_sent(sent: Self::Sent) -> Self {
            sent.into_iter().map(F::from_sent).collect()
        }
    }

    impl<F: Field> Field for BTreeMap<String, F> {
        type Sent = Vec<(String, F::Sent)>;
        fn to_sent(&self) -> Self::Sent {
            self.iter()
                .map(|(key, of)| (key.clone(), of.to_sent()))
                .collect()
        }
        fn from_sent(sent: Self::Sent) -> Self {
            sent.into_iter()
                .map(|(key, of)| (key, F::from_sent(of)))
                .collect()
        }
    }

    impl Field for Attachments {
        type Sent = (
            Vec<(String, ByIdentity<Mask>)>,
            Vec<(String, ByIdentity<Snapshot>)>,
        );
        fn to_sent(&self) -> Self::Sent {
            (self.masks.to_sent(), self.models.to_sent())
        }
        fn from_sent((masks, models): Self::Sent) -> Self {
            Self {
                masks: Field::from_sent(masks),
                models: Field::from_sent(models),
            }
        }
    }

    impl Field for Inputs {
        type Sent = (
            ByIdentity<Dataset>,
            <Attachments as Field>::Sent,
            Option<String>,
        );
        fn to_sent(&self) -> Self::Sent {
            (
                self.data.to_sent(),
                self.attachments.to_sent(),
                self.missing.clone(),
            )
        }
        fn from_sent((data, attachments, missing): Self::Sent) -> Self {
            Self {
                data: data.0,
                attachments: Field::from_sent(attachments),
                missing,
            }
        }
    }

    pub fn serialize<F: Field, S: Serializer>(field: &F, serializer: S) -> Result<S::Ok, S::Error> {
        field.to_sent().serialize(serializer)
    }

    pub fn deserialize<'de, F: Field, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<F, D::Error> {
        F::Sent::deserialize(deserializer).map(F::from_sent)
    }
}
