//! Every way of getting a batch's negative phase, one to a file.

mod cd;
mod pcd;
mod tempering;

use serde::{Deserialize, Serialize};

pub use tempering::{Replicas, Tempering};

use super::negative_phase::NegativePhase;
use crate::kernel::{BitRows, NamedArrays, StateSource};
use crate::settings::SamplerName;

/// A sampler with the state that it needs. It starts as its default.
pub trait SamplingMethod {
    /// `None` if these are not this sampler's arrays.
    fn restore(_source: &mut dyn StateSource) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    fn state(&self) -> NamedArrays<'_> {
        Vec::new()
    }

    /// Takes chains that stand at their rows of the data to samples of the model. Threads share a batch, and each
    /// calls this for its part.
    fn sample(&self, phase: &mut NegativePhase<'_>) -> Option<Replicas>;

    /// Hears where the chains ended, part by part in order.
    fn after_batch(&mut self, _parts: &mut dyn Iterator<Item = Ends<'_>>) {}

    /// Where the next batch's chains start, if not at its data.
    fn starts(&self) -> Option<&BitRows> {
        None
    }
}

/// Where the chains of one part of a batch ended.
pub struct Ends<'a> {
    /// The place of its first chain in the batch.
    pub first: usize,
    pub chains: &'a BitRows,
    pub replicas: Option<&'a Replicas>,
}

/// Writes `rows` over those of `kept` from `first` on, and adds the ones that it lacks.
fn keep_rows(kept: &mut Option<BitRows>, first: usize, rows: &BitRows) {
    let kept = kept.get_or_insert_with(|| BitRows::zeros(0, rows.units()));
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

            /// The sampler whose arrays these are, if any.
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
