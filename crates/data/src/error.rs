//! Why data could not be read.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::formats::other_formats::OtherFormat;
use super::limits::{MOST_CLASSES, MOST_PIXELS, MOST_TEXT_BYTES, MOST_VALUES};
use super::text::{quote, quote_some};
use rbmscope_core::settings::ColumnType;
use rbmscope_core::settings::Key;
use rbmscope_platform::memory::OutOfMemory;

/// A [`Cause`], with the file or source in which it occurred.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct DataError {
    place: String,
    pub cause: Cause,
}

impl DataError {
    pub(super) fn new(place: impl AsRef<Path>, cause: impl Into<Cause>) -> Self {
        Self {
            place: place.as_ref().display().to_string(),
            cause: cause.into(),
        }
    }
}

/// Adds the name of the file or source to an error.
pub(super) trait At<T> {
    fn at(self, place: impl AsRef<Path>) -> Result<T, DataError>;
}

impl<T, E: Into<Cause>> At<T> for Result<T, E> {
    fn at(self, place: impl AsRef<Path>) -> Result<T, DataError> {
        self.map_err(|cause| DataError::new(place, cause))
    }
}

/// What went wrong while reading data. Line and row numbers count from 1.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    // Any file.
    #[error(transparent)]
    Io(std::io::Error),
    #[error("the file is cut off")]
    CutOff,
    #[error("the file is damaged: {0}")]
    Damaged(std::io::Error),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    #[error("line {line}: {cause}")]
    AtLine { line: usize, cause: Box<Self> },
    #[error(transparent)]
    OtherFormat(#[from] OtherFormat),
    #[error("the file is empty")]
    Empty,
    #[error("this is a single image; name the folder that holds the images")]
    SingleImage,
    #[error("this is a web page, not data; download the file again")]
    WebPage,
    #[error("this is a Git LFS pointer, not data; fetch the file with `git lfs pull`")]
    GitLfsPointer,
    #[error("this is neither text nor an IDX or NumPy file")]
    UnknownFormat,
    #[error("this is not an ordinary file")]
    NotOrdinaryFile,
    #[error(
        "no such file or folder; the named sources are bas2 to bas12, digits, mnist, fashion-mnist, planted, ising and penguins"
    )]
    NoSuchSource,
    #[error("this is neither an IDX nor a NumPy file")]
    NotAnArray,
    #[error("the file is past the limit of {} GB of text", MOST_TEXT_BYTES >> 30)]
    TextTooLong,
    #[error("reading was cancelled")]
    Cancelled,

    // Sizes.
    #[error("row {row} has {value}, but values must be {allowed}")]
    NotALevel {
        row: usize,
        value: f32,
        allowed: &'static str,
    },
    #[error("there are {count} labels for {rows} rows")]
    LabelCount { count: usize, rows: usize },
    #[error("it has no rows")]
    NoRows,
    #[error("its rows have no values")]
    NoValues,
    #[error("rows of {pixels} values are past the limit of {MOST_PIXELS} pixels")]
    TooManyPixels { pixels: usize },
    #[error("{rows} rows of {pixels} values are past the limit of {MOST_VALUES} values")]
    TooManyValues { rows: usize, pixels: usize },
    #[error(
        "its rows have {pixels} values, which `data.width` and `data.height` of {width}×{height} do not fit"
    )]
    ShapeDoesNotFit {
        pixels: usize,
        width: usize,
        height: usize,
    },
    #[error("the test rows are {test}, but the training rows {training}")]
    TestShapeDiffers { test: String, training: String },
    #[error("`data.low` and `data.high` must differ, but both are {low}")]
    ScaleHasNoRange { low: f32 },
    #[error("`{key}` must be at most the {rows} rows that there are, not {asked}")]
    SubsetTooLarge { key: Key, asked: usize, rows: usize },
    #[error(
        "`data.validation_rows` must leave some of the {rows} rows to train on, so it cannot be {held}"
    )]
    NoneLeftToTrain { held: usize, rows: usize },

    // Labels.
    #[error("its {classes} labels are past the limit of {MOST_CLASSES} classes")]
    TooManyClasses { classes: usize },
    #[error("this data has no labels, so `data.labels` must be false{}", hint(*.can_be_named, ", or `data.label_column` or `data.label_file` name them"))]
    NoLabels { can_be_named: bool },
    #[error("the label {} is not UTF-8 text; save the file as UTF-8", quote(.label))]
    LabelNotUtf8 { label: String },
    #[error("several of its columns could be the labels; keep one, or name it `label`")]
    SeveralLabelColumns,
    #[error("none of its columns has the name of every image")]
    ImagesNotNamed,
    #[error("rows have several labels, such as {}, and a model takes one; set `data.labels` to false to go on without them", quote(.word))]
    MultipleLabels { word: String },

    // IDX and NumPy arrays.
    #[error("it holds a single list, like labels, not images or rows")]
    SingleList,
    #[error("its shape {:?} is neither rows of values nor a stack of images", .shape)]
    NotRows { shape: Vec<usize> },
    #[error("row {} is neither one label nor a one-hot row", .row)]
    NotOneHot { row: usize },
    #[error(
        "the range of one-hot label columns must hold only numbers, and no column that is left out; check `data.label_column`"
    )]
    LabelRangeBroken,
    #[error("the label of row {} is missing", .row)]
    LabelOfRowMissing { row: usize },
    #[error("it holds text, not numbers")]
    TextArray,
    #[error("row {row} has {value}, a missing value; fill it in or remove the row")]
    NotFinite { row: usize, value: f32 },
    #[error("the file is cut off: its header promises the shape {:?}", .shape)]
    ArrayCutOff { shape: Vec<usize> },
    #[error("the file holds more than the shape {:?} that its header promises", .shape)]
    ArrayTooLong { shape: Vec<usize> },
    #[error("this is not an IDX file")]
    NotIdx,
    #[error("this folder has no file like train-images-idx3-ubyte, with or without .gz")]
    NoIdxFiles,
    #[error("both {first} and {second} are here; name the file of images to use")]
    TwoIdxFiles { first: String, second: String },
    #[error("this is not a NumPy array")]
    NotNpy,
    #[error("its header is damaged, or describes records; save a plain array of numbers")]
    NpyHeaderLength,
    #[error("it holds records with named fields; save a plain array of numbers")]
    NpyRecords,
    #[error("its NumPy header is damaged")]
    NpyHeaderDamaged,
    #[error("it holds Python objects; save it with .astype(float) or .astype(str)")]
    PythonObjects,
    #[error("its type {} is not a float, an integer or a boolean", quote(.descriptor))]
    NpyType { descriptor: String },
    #[error("its shape {shape:?} is past the limit of {most} links")]
    TooManyLinks { shape: Vec<usize>, most: usize },
    #[error("its type is {}, not `{wanted}`", quote(.found))]
    OtherType { found: String, wanted: &'static str },

    // NumPy archives.
    #[error(transparent)]
    Zip(zip::result::ZipError),
    #[error("the archive is cut off or damaged ({0})")]
    ArchiveDamaged(zip::result::ZipError),
    #[error("say which array holds the rows with `data.array`; there are {}", quote_some(.arrays))]
    WhichArray { arrays: Vec<String> },
    #[error("it has no array {}; say which array holds the rows with `data.array`; there are {}", quote(.name), quote_some(.arrays))]
    NoSuchArray { name: String, arrays: Vec<String> },
    #[error("none of its arrays has rows of numbers; there are {}", quote_some(.arrays))]
    NoArrayOfRows { arrays: Vec<String> },
    #[error(
        "this is a model, not data; open it in the window, or give it to `eval`, `sample` or `predict`"
    )]
    IsModel,
    #[error("its sparse matrix is damaged")]
    SparseDamaged,
    #[error("its sparse matrix has the format {}; save it after `.tocsr()`", quote(.format))]
    SparseFormat { format: String },
    #[error("this archive does not hold 1 to {most} NumPy arrays; unpack it first")]
    ArrayCount { most: usize },
    #[error("array {}: {cause}", quote(.name))]
    InArray { name: String, cause: Box<Self> },
    #[error("`data.label_column` is {}, but it has no such array", quote(.name))]
    NoSuchLabelArray { name: String },
    #[error("the labels could be any of {}; name the array with `data.label_column`, or set it to \"none\"", quote_some(.arrays))]
    WhichLabelArray { arrays: Vec<String> },

    // Folders of images.
    #[error("this image has no class, though others have; move it into a subfolder")]
    ImageWithoutClass,
    #[error("this folder has no PNG or JPEG images and no train-images-idx3-ubyte{}{}", hint(! .files.is_empty(), "; name one of its files: "), quote_some(.files))]
    NoImages { files: Vec<String> },
    #[error("it is {}×{}, but {} is {}×{}", .own[0], .own[1], .first.display(), .wanted[0], .wanted[1])]
    ImageSizeDiffers {
        own: [usize; 2],
        first: PathBuf,
        wanted: [usize; 2],
    },
    #[error("the image is cut off or damaged ({})", .0.to_string().trim())]
    ImageDamaged(image::ImageError),
    #[error("the image is cut off")]
    ImageCutOff,

    // LIBSVM's and the thesis's text files.
    #[error("some rows begin with a label, and others do not")]
    SomeRowsUnlabelled,
    #[error("{} is neither a label nor index:value", quote(.word))]
    NeitherLabelNorPair { word: String },
    #[error("{} is not index:value", quote(.word))]
    NotAPair { word: String },
    #[error("index {index} is past the limit of {MOST_PIXELS} pixels")]
    IndexTooLarge { index: usize },
    #[error("index {} is given twice", .index)]
    IndexTwice { index: u32 },
    #[error(
        "it has an index 0, but indices are taken to count from 1; set `data.first_index` to 0"
    )]
    IndexZero,
    #[error(
        "its indices go up to {last}, so its {side}×{side} images could count from 0 or from 1; set `data.first_index` to 0 if scikit-learn wrote it, and else to 1"
    )]
    WhichFirstIndex { last: usize, side: usize },
    #[error("its header does not give the {wanted} as a whole number")]
    HeaderLacks { wanted: &'static str },
    #[error("the file is cut off: its header promises {rows} rows of {pixels} values")]
    TextCutOff { rows: usize, pixels: usize },
    #[error(
        "the file is cut off: its header promises {rows} rows of {pixels} values, and it holds {done}"
    )]
    TooFewRows {
        rows: usize,
        pixels: usize,
        done: usize,
    },
    #[error("it holds {done} rows, but its header promises {rows}")]
    TooManyRows { rows: usize, done: usize },
    #[error("the label is missing")]
    LabelLineEmpty,
    #[error("{} is not a number", quote(.word))]
    NotANumber { word: String },
    #[error("it has {length} values, but the header promises {pixels}")]
    RowLength { length: usize, pixels: usize },
    #[error("every row needs one `Label:` line above it, or none does")]
    LabelLineCount,

    // Tables. A `column` field holds the column's description for messages: its number, and its name if it has one.
    #[error("line {line} has {values} values, past the limit of {MOST_PIXELS} pixels")]
    LineTooWide { line: usize, values: usize },
    #[error("`data.label_column` has {}, but the columns are 1 to {}", quote(.name), .columns)]
    NoSuchArrayColumn { name: String, columns: usize },
    #[error("{} cannot be {}, since {reason}; give it another type in `data.columns`", quote(.name), .kind.word())]
    TypeDoesNotFit {
        name: String,
        kind: ColumnType,
        reason: &'static str,
    },
    #[error("no column is left to learn from: {ignored}; give a column a type in `data.columns`")]
    NoColumnLeft { ignored: String },
    #[error("`data.columns` makes several columns the label, and a model takes one")]
    SeveralLabelTypes,
    #[error("a column of sparse rows cannot be the label; put the labels in a file of their own")]
    LabelInSparseRows,
    #[error(
        "line {line} is past the limit of {megabytes} MB, or opens a quote that it never closes"
    )]
    LineTooLong { line: usize, megabytes: usize },
    #[error("line {} is a row of totals; remove it", .line)]
    TotalsLine { line: usize },
    #[error("line {} opens a quote that it never closes", .line)]
    OpenQuote { line: usize },
    #[error("line {line} has {values} values, but the table has {width} columns{}", hint(*.may_be_cut, "; the file may be cut off"))]
    RaggedLine {
        line: usize,
        values: usize,
        width: usize,
        may_be_cut: bool,
    },
    #[error("line {line}, {column}: {cause}")]
    AtCell {
        line: usize,
        column: String,
        cause: Box<Self>,
    },
    #[error("{} is infinite or too large; correct it, or leave the cell empty", quote(.word))]
    Infinite { word: String },
    #[error("the value is missing, and an image can have no gaps; fill it in or remove the row")]
    CellEmpty,
    #[error("{} is a missing value; fill it in or remove the row", quote(.word))]
    MissingValue { word: String },
    #[error("{} has a mark that `data.decimal` does not explain", quote(.word))]
    UnexplainedMark { word: String },
    #[error("this is a row of totals; remove it")]
    Totals,
    #[error("{} is not a number; correct it or, if this column holds categories or labels, say so in `data.columns`", quote(.word))]
    WordAmongNumbers { word: String },
    #[error(
        "{comma}, but {point}; say which is the decimal mark with `data.decimal`, \"point\" or \"comma\""
    )]
    BothDecimalMarks { comma: String, point: String },
    #[error(
        "{comma}, whose comma could also group thousands; say which is the decimal mark with `data.decimal`, \"point\" or \"comma\""
    )]
    AmbiguousComma { comma: String },
    #[error("the label could be any of {several}; name it with `data.label_column`")]
    WhichLabelColumn { several: String },
    #[error(
        "columns {range} are one-hot; set `data.label_column` to \"{range}\" if they are the label, and else to \"none\" or its column"
    )]
    OneHotEnd { range: String },
    #[error("`{key}` has {}, but the columns are 1 to {width}, with {}{}", quote(.name), hint(.names.is_empty(), "no header"), quote_some(.names))]
    NoSuchColumn {
        key: Key,
        name: String,
        width: usize,
        names: Vec<String>,
    },
    #[error(
        "its columns and their categories make more than the limit of {MOST_PIXELS} visible units; ignore some in `data.columns`"
    )]
    TooManyCategories,
    #[error("it has no rows of numbers or of categories")]
    NoNumbers,
    #[error("it has a header, but no rows under it")]
    HeaderOnly,
    #[error("line {line} names {names} columns, but line {first} has {values} values")]
    HeaderWidth {
        line: usize,
        names: usize,
        first: usize,
        values: usize,
    },
    #[error(
        "of its {columns} columns, the first or the last could be a label; set `data.label_column` to \"first\", \"last\" or \"none\""
    )]
    EitherEndIsLabel { columns: usize },
    #[error(
        "its {columns} columns make a square image, yet one at the end looks like a label; set `data.label_column` to \"first\", \"last\" or \"none\""
    )]
    SquareWithLabel { columns: usize },

    // Spreadsheets, ARFF and FASTA.
    #[error("the spreadsheet is cut off or damaged ({0})")]
    Spreadsheet(#[from] calamine::XlsxError),
    #[error("it has no sheet {}; name one with `data.array`; there are {}", quote(.name), quote_some(.sheets))]
    NoSuchSheet { name: String, sheets: Vec<String> },
    #[error(
        "the spreadsheet unpacks to more than the limit of {megabytes} MB; save its rows as CSV"
    )]
    SpreadsheetTooLarge { megabytes: u64 },
    #[error("this ARFF file has no {0}")]
    ArffLacks(&'static str),
    #[error("{} is no ARFF attribute that can be read", quote(.line))]
    ArffAttribute { line: String },
    #[error("{} is not a letter of a sequence", quote(.letter))]
    NotALetter { letter: String },
    #[error("the sequence {} has {sites} sites, but the first has {first}; align the sequences first, for example with MAFFT", quote(.name))]
    NotAligned {
        name: String,
        sites: usize,
        first: usize,
    },
    #[error("{sites} sites of {letters} letters are past the limit of {MOST_PIXELS} visible units")]
    TooManySites { sites: usize, letters: usize },

    // Data that does not fit a saved model.
    #[error(
        "its rows have {data} values, but the training rows had {model} columns; give both files a header, so that columns are found by name"
    )]
    OtherColumnCount { model: usize, data: usize },
    #[error("it lacks the model's columns {}; add or rename them, or set `data.header` to \"no\" to take columns in their order", quote_some(.missing))]
    ColumnsMissing { missing: Vec<String> },
    #[error("the model has {model} visible units for pixels, but the data has {data}")]
    OtherPixels { model: usize, data: usize },
    #[error("its images are {}×{}, but the model's were {}×{}; set `data.width` to read them all the same", .data[0], .data[1], .model[0], .model[1])]
    OtherImageShape { model: [usize; 2], data: [usize; 2] },
    #[error("the model has no unit for the labels {}; its classes are {}", quote_some(.unknown), quote_some(.known))]
    UnknownClasses {
        unknown: Vec<String>,
        known: Vec<String>,
    },
    #[error("the model has label units, but this data has no labels{}", hint(*.can_be_named, "; if it has, name them with `data.label_column`"))]
    LabelsNeeded { can_be_named: bool },

    // Downloads.
    #[error("the download failed ({cause}). Put {} in this folder, or point RBMSCOPE_DATA at the folder above the one that holds them", .files.join(", "))]
    DownloadFailed {
        cause: Box<Self>,
        files: Vec<&'static str>,
    },
    #[error("it was cancelled")]
    DownloadCancelled,
    #[error("{}", .0.iter().map(|(address, cause)| format!("{address}: {cause}")).collect::<Vec<_>>().join("; "))]
    Mirrors(Vec<(String, Self)>),
    #[error("the server answered with status {status}")]
    HttpStatus { status: u16 },
    #[error("the connection stalled")]
    Stalled,
    #[error("the connection was cut")]
    ConnectionCut,
    #[error(transparent)]
    Http(Box<dyn std::error::Error + Send + Sync>),
    #[cfg(target_family = "wasm")]
    #[error(
        "only the desktop program downloads it; here, use the built-in digits, or drop its files on the page"
    )]
    NotInBrowser,
    #[error(transparent)]
    Drawing(#[from] super::built_in::drawn::DrawingError),
    #[error("a web page came in place of the file")]
    WebPageServed,
    #[error("its checksum is wrong")]
    WrongChecksum,
}

impl Cause {
    /// Whether the remedy is to give or correct a setting under `[data]`.
    pub fn asks_for_a_setting(&self) -> bool {
        match self {
            Self::AtLine { cause, .. }
            | Self::AtCell { cause, .. }
            | Self::InArray { cause, .. } => cause.asks_for_a_setting(),
            Self::ShapeDoesNotFit { .. }
            | Self::ScaleHasNoRange { .. }
            | Self::SubsetTooLarge { .. }
            | Self::NoneLeftToTrain { .. }
            | Self::NoLabels { .. }
            | Self::MultipleLabels { .. }
            | Self::WhichArray { .. }
            | Self::NoSuchArray { .. }
            | Self::NoSuchLabelArray { .. }
            | Self::WhichLabelArray { .. }
            | Self::IndexZero
            | Self::WhichFirstIndex { .. }
            | Self::NoSuchArrayColumn { .. }
            | Self::UnexplainedMark { .. }
            | Self::WordAmongNumbers { .. }
            | Self::TypeDoesNotFit { .. }
            | Self::NoColumnLeft { .. }
            | Self::SeveralLabelTypes
            | Self::NoSuchSheet { .. }
            | Self::BothDecimalMarks { .. }
            | Self::AmbiguousComma { .. }
            | Self::WhichLabelColumn { .. }
            | Self::OneHotEnd { .. }
            | Self::NoSuchColumn { .. }
            | Self::TooManyCategories
            | Self::EitherEndIsLabel { .. }
            | Self::SquareWithLabel { .. }
            | Self::ColumnsMissing { .. }
            | Self::OtherImageShape { .. }
            | Self::LabelsNeeded { .. } => true,
            _ => false,
        }
    }

    pub(super) fn at_line(self, line: usize) -> Self {
        Self::AtLine {
            line,
            cause: Box::new(self),
        }
    }
}

impl From<std::io::Error> for Cause {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self::CutOff,
            ErrorKind::InvalidInput | ErrorKind::InvalidData => Self::Damaged(error),
            _ => Self::Io(error),
        }
    }
}

fn hint(applies: bool, text: &str) -> &str {
    if applies { text } else { "" }
}
