//! Why a model or a mask could not be read, or does not fit its data.

use rbmscope_core::settings::MOST_LINKS;
use rbmscope_data::{Cause, SchemaError};
use rbmscope_platform::memory::OutOfMemory;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error(transparent)]
    Unreadable(#[from] Cause),

    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),

    // Models as arrays.
    #[error("this is not a whole .npz file ({0})")]
    NotWhole(zip::result::ZipError),
    #[error("array `{name}`: {cause}")]
    InArray { name: String, cause: Box<Self> },
    #[error("it has format {newer}, which needs a newer rbmscope; this one reads format {known}")]
    NewerFormat { newer: usize, known: u64 },
    #[error(
        "the array `{name}` is missing; a model needs `weights`, `visible_bias` and `hidden_bias`"
    )]
    ArrayMissing { name: &'static str },
    #[error("`image_shape` {shape:?} and {classes} labels do not make its {visible} visible units")]
    ImageShape {
        shape: Vec<usize>,
        classes: usize,
        visible: usize,
    },
    #[error("it names a mask rule that needs a newer rbmscope")]
    UnknownRule,
    #[error("an array of the mask rule `{rule}` is missing")]
    RuleIncomplete { rule: &'static str },
    #[error("it is empty")]
    Empty,
    #[error("it has values that are infinite or not a number")]
    NotFinite,
    #[error("it must have two dimensions")]
    NotAMatrix,
    #[error(
        "its shape is {shape:?}, but the biases are of {hidden} hidden and {visible} visible units"
    )]
    LinksShape {
        shape: Vec<usize>,
        hidden: usize,
        visible: usize,
    },
    #[error("the model has {} visible units{}, but the data has {}{}", .model.visible, .model.of_them(), .data.visible, .data.of_them())]
    OtherUnits { model: Units, data: Units },
    #[error("the model has {model} classes, but the data has {data}")]
    OtherClasses { model: usize, data: usize },
    #[error("this is a folder; name a model's file{}", .example.iter().map(|path| format!(", such as {}", path.display())).collect::<String>())]
    Folder { example: Option<std::path::PathBuf> },
    #[error("it must have {units} values")]
    Length { units: usize },

    #[error(transparent)]
    Reading(#[from] SchemaError),
    #[error("it is for other visible units than the model has; remove it from the file")]
    ReadingOfOtherModel,
    #[error("a real column's precision, which is the bias of its second unit, must be above 0")]
    PrecisionNotPositive,
    #[error("the model was trained on other columns than this data has")]
    OtherColumns,
    #[error("it and {} read the data differently; give the keys under [data] in which they differ, or start from them in separate experiments", .other.display())]
    ReadingsDiffer { other: std::path::PathBuf },

    // The thesis's text files.
    #[error("line {line}: `{word}` is not a number")]
    NotANumber { line: usize, word: String },
    #[error(
        "it must begin with the numbers of visible and hidden units, which make at most {MOST_LINKS} links"
    )]
    NoSizes,
    #[error(
        "{visible} visible and {hidden} hidden units need {needed} numbers, but it has {found}"
    )]
    NumberCount {
        visible: usize,
        hidden: usize,
        needed: usize,
        found: usize,
    },

    // Masks.
    #[error(transparent)]
    Graph(#[from] super::GraphError),
    #[error("a mask has 1 to {MOST_LINKS} links, and this one has {links}")]
    MaskSize { links: usize },
    #[error("a mask holds only 0 and 1, and this one has {other}")]
    MaskValue { other: f32 },
    #[error("a mask needs a row for each hidden unit")]
    MaskShape,
    #[error("line {line} has {values} values, but the first row has {first}")]
    RaggedMask {
        line: usize,
        values: usize,
        first: usize,
    },
    #[error("line {line}, column {column}: `{cell}` is neither 0 nor 1")]
    MaskCell {
        line: usize,
        column: usize,
        cell: String,
    },
}

/// The size of a visible layer.
#[derive(Debug)]
pub struct Units {
    pub visible: usize,
    pub labels: usize,
}

impl Units {
    fn of_them(&self) -> String {
        if self.labels > 0 {
            format!(", {} of them labels", self.labels)
        } else {
            String::new()
        }
    }
}
