//! A record of how a data set was read. A model stores it, so that later data maps to the same units in the same way.

use serde::{Deserialize, Serialize};

use super::formats::file::Format;
use super::scale::Scale;
use super::training_columns::TrainingColumns;
use super::{MOST_CLASSES, MOST_PIXELS};
use rbmscope_core::dataset::Columns;
use rbmscope_core::dataset::{Dataset, StoredSchema};
use rbmscope_core::settings::{
    Binarize, ColumnType, DecimalMark, HeaderRow, Overrides, Separator, Settings,
};
use std::sync::Arc;

/// How a data set was read. Model files store the schema as JSON, and the names of copies of models are derived from
/// that text. So a new field must be left out of the JSON while it has its default value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub(super) format: Format,
    pub(super) corrections: Corrections,
    pub(super) columns: TrainingColumns,
    /// Width and height as the file gave them, if it did.
    pub(super) file_shape: Option<[usize; 2]>,
    pub(super) transpose: bool,
    /// The width and height after any transposing.
    pub(super) width: usize,
    pub(super) height: usize,
    pub per_column: bool,
    pub(super) scale: Scale,
    pub binarize: Binarize,
    /// The class names, class 0 first. They are stored even without label units, so that exported
    /// features use the same class numbers.
    pub(super) classes: Vec<String>,
    pub(super) label_units: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) shuffle_pixels: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    #[error("it is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
    #[error("its `{field}` does not fit the rest of the model")]
    DoesNotFit { field: &'static str },
}

impl Schema {
    pub(super) fn of_table(format: Format, columns: TrainingColumns, settings: &Settings) -> Self {
        Self {
            format,
            corrections: Corrections::of(settings),
            width: columns
                .table
                .as_ref()
                .map_or(0, |table| table.columns.len()),
            height: 1,
            columns,
            file_shape: None,
            transpose: false,
            per_column: false,
            scale: Scale::unchanged(),
            binarize: settings.binarize,
            classes: Vec::new(),
            label_units: false,
            shuffle_pixels: false,
        }
    }

    pub fn to_stored(&self) -> Arc<StoredSchema> {
        Arc::new(StoredSchema {
            label_names: self.label_names().to_vec(),
            json: serde_json::to_string(self).expect("a schema has no maps whose keys could fail"),
        })
    }

    /// Parses the schema stored in a model or a data set, if there is one.
    pub fn of(stored: &Option<Arc<StoredSchema>>) -> Option<Self> {
        let parsed = serde_json::from_str(&stored.as_ref()?.json);
        Some(parsed.expect("only `to_stored` makes a stored schema"))
    }

    /// Stores this schema in a data set, and sets the class and column names that follow from it.
    pub fn describe(&self, data: &mut Dataset) {
        data.class_names = self.label_names().to_vec();
        data.column_names = self.columns.pixel_names();
        data.columns = self.table_columns();
        data.is_scrambled = self.shuffle_pixels;
        data.has_unused_labels = !self.label_units && !self.classes.is_empty();
        data.schema = Some(self.to_stored());
    }

    /// Gives a data set's images, and its schema, another shape with as many pixels.
    pub fn reshape(data: &mut Dataset, width: usize, height: usize) {
        (data.width, data.height) = (width, height);
        data.schema = Self::of(&data.schema).map(|schema| {
            Self {
                width,
                height,
                ..schema
            }
            .to_stored()
        });
    }

    pub fn from_json(json: &[u8]) -> Result<Self, SchemaError> {
        let schema: Self = serde_json::from_slice(json)?;
        let pixels = schema.width.saturating_mul(schema.height);
        let checks = [
            ("width", (1..=MOST_PIXELS).contains(&pixels)),
            ("columns", schema.columns.fits(pixels)),
            (
                "scale",
                schema
                    .scale
                    .fits(if schema.per_column { pixels } else { 1 }),
            ),
            ("classes", schema.classes.len() <= MOST_CLASSES),
        ];
        match checks.into_iter().find(|(_, holds)| !holds) {
            Some((field, _)) => Err(SchemaError::DoesNotFit { field }),
            None => Ok(schema),
        }
    }

    /// The columns of a table or an alignment. Pixels have none.
    pub fn table_columns(&self) -> Option<Arc<Columns>> {
        self.columns
            .table
            .as_ref()
            .map(|table| table.columns.clone())
    }

    /// The name of the training file's label column, if it had one.
    pub fn label_column(&self) -> Option<&str> {
        self.columns.label_name.as_deref()
    }

    /// If a table came from a NumPy array, the number of the array's columns, with the ignored ones.
    pub fn array_width(&self) -> Option<usize> {
        let table = self
            .columns
            .table
            .as_ref()
            .filter(|_| matches!(self.format, Format::Npy | Format::Npz))?;
        Some(
            table
                .file
                .iter()
                .filter(|column| column.kind != Some(ColumnType::Label))
                .count(),
        )
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// The class name of each label unit. Empty if the model has no label units.
    pub fn label_names(&self) -> &[String] {
        if self.label_units { &self.classes } else { &[] }
    }

    /// Adds to `given` the schema's values for the settings that have no "auto" value. Settings that are already given,
    /// or that have their default in the schema, are skipped.
    pub fn complete(&self, given: &mut Overrides) {
        let Self {
            transpose,
            per_column,
            binarize,
            label_units: labels,
            shuffle_pixels,
            ..
        } = *self;
        let own = Settings {
            transpose,
            per_column,
            binarize,
            labels,
            shuffle_pixels,
            ..Settings::default()
        };
        let mut all = own.differences_from(&Settings::default());
        for (setting, _) in all.clone().iter() {
            if given.given(setting.key).is_some() || given.get(setting.key) == all.get(setting.key)
            {
                all.remove(setting);
            }
        }
        given.merge(&all);
    }

    /// Chooses a deterministic binarization, so that equal rows get equal results. Sampling grey values would not.
    pub fn binarize_for_answers(schema: Option<&Self>) -> Binarize {
        match schema.map(|schema| schema.binarize) {
            Some(Binarize::Threshold) => Binarize::Threshold,
            _ => Binarize::None,
        }
    }
}

/// The settings that corrected guesses about the training file. They may also apply to other files of its format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Corrections {
    separator: Separator,
    decimal: DecimalMark,
    header: HeaderRow,
    array: Option<String>,
    label_column: Option<String>,
    skip_columns: Option<String>,
}

impl Corrections {
    pub fn of(settings: &Settings) -> Self {
        Self {
            separator: settings.separator,
            decimal: settings.decimal,
            header: settings.header,
            array: settings.array.clone(),
            label_column: settings.label_column.clone(),
            skip_columns: settings.skip_columns.clone(),
        }
    }

    /// Returns the `given` settings, with these corrections filling in whatever they leave to be guessed.
    pub fn under(&self, given: &Settings) -> Settings {
        fn first_set<T: Clone + Default + PartialEq>(given: &T, own: &T) -> T {
            if *given == T::default() {
                own.clone()
            } else {
                given.clone()
            }
        }
        Settings {
            separator: first_set(&given.separator, &self.separator),
            decimal: first_set(&given.decimal, &self.decimal),
            header: first_set(&given.header, &self.header),
            array: first_set(&given.array, &self.array),
            label_column: first_set(&given.label_column, &self.label_column),
            skip_columns: first_set(&given.skip_columns, &self.skip_columns),
            ..given.clone()
        }
    }
}
