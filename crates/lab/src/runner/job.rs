//! Work that can be sent to a worker which shares no memory with its sender.
//!
//! The program lists its jobs in one enum. A worker is sent a value of that enum with an input, and runs the job that
//! the value names.

use super::Control;
use crate::transfer::Transfer;

/// Work that gives any number of results, and can report its progress.
pub trait Job: 'static {
    type Input: Transfer;
    type Output: Transfer;

    fn run(input: Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()>;
}

/// A job that gives one result, and cannot fail.
pub trait Computation: 'static {
    type Input: Transfer;
    type Output: Transfer;

    fn compute(input: Self::Input) -> Self::Output;
}

impl<C: Computation> Job for C {
    type Input = C::Input;
    type Output = C::Output;

    fn run(input: Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()> {
        control.give(C::compute(input));
        Ok(())
    }
}

/// A job that has a variant in the `JobList` enum. Only such a job can be started.
pub trait Listed: Job {
    type List: JobList;
    const NAME: Self::List;
}

/// The enum of all jobs.
pub trait JobList: Transfer {
    /// Calls the visitor with the type of the job that this value names.
    fn visit(self, visitor: impl JobVisitor);
}

pub trait JobVisitor {
    fn visit<J: Job>(self);
}
