//! The library's one error.

/// What went wrong, in words that name the cause.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is unknown, out of range, or does not suit the data.
    Experiment,
    /// The data cannot be read, or does not suit the model or the call.
    Data,
    /// A model, a run folder or an experiment's file cannot be read or written.
    File,
    /// There is no such arm, seed, metric or model.
    NotFound,
    /// Training or sampling cannot go on, as for lack of memory.
    Training,
    /// The likelihood could only be estimated, and the estimate is not reliable.
    Unreliable,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl ErrorKind {
    pub(super) fn with(self, cause: impl ToString) -> Error {
        Error {
            kind: self,
            message: cause.to_string(),
        }
    }

    pub(super) fn because<E: ToString>(self) -> impl FnOnce(E) -> Error {
        move |cause| self.with(cause)
    }
}
