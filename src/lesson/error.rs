//! What is wrong with a lesson.

#[derive(Debug, thiserror::Error)]
pub enum LessonError {
    #[error("line {line} is not valid TOML: {message}")]
    Syntax { line: usize, message: String },
    #[error("`format` is {0}, which needs a newer rbmscope")]
    NewerFormat(i64),
    #[error("begin the file with `format = {expected}`")]
    NoFormat { expected: i64 },
    #[error("{}", .0.to_string().trim().replace('\n', " "))]
    Value(#[from] toml::de::Error),
    #[error("a lesson needs at least one [[step]]")]
    NoSteps,
    #[error("step {number}: {cause}")]
    InStep { number: usize, cause: Box<Self> },
    #[error("the first step needs an `experiment`")]
    NoExperiment,
    /// A step's keys are inconsistent. The string explains how.
    #[error("{0}")]
    Keys(String),
    #[error("in “{start}”: {}, {}", cause.kind(), cause.detail().unwrap_or("check its names"))]
    Words {
        start: String,
        cause: minijinja::Error,
    },
}
