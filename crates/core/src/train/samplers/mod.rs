//! Every way of getting a batch's negative phase, one to a file.

mod cd;
mod pcd;
mod tempering;

use serde::{Deserialize, Serialize};

pub use tempering::{Replicas, Tempering};

use super::negative_phase::NegativePhase;
use crate::kernel::{BitRows, NamedArrays, StateSource};
use crate::settings::SamplerName;

/// A sampler with the state that it needs. A new sampler starts from its `Default` value.
pub trait SamplingMethod {
    /// Restores the sampler from a checkpoint. Returns `None` if `source` does not hold this sampler's arrays.
    fn restore(_source: &mut dyn StateSource) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    fn state(&self) -> NamedArrays<'_> {
        Vec::new()
    }

    /// Turns the chains, which start at their data rows, into samples of the model. Threads share a batch, and each
    /// calls this for its own part.
    fn sample(&self, phase: &mut NegativePhase<'_>) -> Option<Replicas>;

    /// Called after each batch with the final states of the chains, part by part in order.
    fn after_batch(&mut self, _parts: &mut dyn Iterator<Item = Ends<'_>>) {}

    /// Where the next batch's chains start, if not at its data.
    fn starts(&self) -> Option<&BitRows> {
        None
    }
}

/// Where the chains of one part of a batch ended.
pub struct Ends<'a> {
    /// The index in the batch of this part's first chain.
    pub first: usize,
    pub chains: &'a BitRows,
    pub replicas: Option<&'a Replicas>,
}

/// Writes `rows` into `kept` from row `first` on, extending `kept` if necessary.
fn keep_rows(kept: &mut Option<BitRows>, first: usize, rows: &BitRows) {
    let kept = kept.get_or_insert_with(|| rows.blank(0));
    for (place, row) in (first..).zip(rows.rows()) {
        if place < kept.len() {
            kept.row_mut(place).copy_from_slice(row);
        } else {
            kept.push(row);
        }
    }
}

impl Sampler {
    pub fn tempering(&self) -> Option<&Tempering> {
        match self {
            Self::Tempering(tempering) => Some(tempering),
            _ => None,
        }
    }
}

macro_rules! samplers {
    ($($file:ident::$name:ident,)*) => {
        /// A run's sampler. It dereferences to [`SamplingMethod`].
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Sampler {
            $($name($file::$name),)*
        }

        impl Sampler {
            pub fn new(name: SamplerName) -> Self {
                match name {
                    $(SamplerName::$name => Self::$name(Default::default()),)*
                }
            }

            /// Restores whichever sampler has its arrays in `source`, if any.
            pub fn restore(source: &mut dyn StateSource) -> Option<Self> {
                None$(.or_else(|| SamplingMethod::restore(source).map(Self::$name)))*
            }

            pub fn name(&self) -> SamplerName {
                match self {
                    $(Self::$name(_) => SamplerName::$name,)*
                }
            }
        }

        impl std::ops::Deref for Sampler {
            type Target = dyn SamplingMethod;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$name(sampler) => sampler,)*
                }
            }
        }

        impl std::ops::DerefMut for Sampler {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self {
                    $(Self::$name(sampler) => sampler,)*
                }
            }
        }
    };
}

samplers! {
    cd::Cd,
    pcd::Pcd,
    tempering::Tempering,
}
