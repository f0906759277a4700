//! Collects the numbers of a file, and fails with an error if the memory cannot hold them.

use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_platform::memory::{self, OutOfMemory};

pub(crate) trait Growing: Sized {
    fn with_capacity(count: usize) -> Result<Self, OutOfMemory>;
    fn push(&mut self, value: f32) -> Result<(), OutOfMemory>;
}

impl Growing for Numbers {
    fn with_capacity(count: usize) -> Result<Self, OutOfMemory> {
        memory::with_capacity(count).map(Self::Bytes)
    }

    #[inline]
    fn push(&mut self, value: f32) -> Result<(), OutOfMemory> {
        match self {
            Self::Bytes(values) if f32::from(value as u8) == value => {
                memory::push(values, value as u8)
            }
            Self::Bytes(values) => {
                let room = values.capacity().max(values.len() + 1);
                *self = Self::Floats(memory::collect(
                    room,
                    values.iter().copied().map(f32::from).chain([value]),
                )?);
                Ok(())
            }
            Self::Floats(values) => memory::push(values, value),
        }
    }
}
