//! Every way of getting a batch's negative phase, one to a file.

mod cd;
mod pcd;

use serde::{Deserialize, Serialize};

use super::negative_phase::NegativePhase;
use crate::experiment::SamplerName;
use crate::kernel::{BitRows, NamedArrays, StateSource};

/// A sampler with the state that it needs. It starts as its default.
pub trait Sample {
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
    fn sample(&self, phase: &mut NegativePhase<'_>);

    /// Hears where the chains from `first` on ended, part by part in order.
    fn after_batch(&mut self, _first: usize, _ends: &BitRows) {}

    /// Where the next batch's chains start, if not at its data.
    fn starts(&self) -> Option<&BitRows> {
        None
    }
}

macro_rules! samplers {
    ($($file:ident::$name:ident,)*) => {
        /// A run's sampler. It dereferences to [`Sample`].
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
                None$(.or_else(|| Sample::restore(source).map(Self::$name)))*
            }

            pub fn name(&self) -> SamplerName {
                match self {
                    $(Self::$name(_) => SamplerName::$name,)*
                }
            }
        }

        impl std::ops::Deref for Sampler {
            type Target = dyn Sample;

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
}
