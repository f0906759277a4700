//! A data source as it was read, before taking subsets or binarizing, with everything that was guessed about it.

use std::path::Path;

use ndarray::ArrayView2;
use rbmscope_core::dataset::{Finding, image_shape};
use rbmscope_core::settings::{Key, Settings, SourceName};
use rbmscope_platform::memory::OutOfMemory;

use super::built_in::{bars, ising, made, planted};
use super::formats::file::{self, Format};
use super::formats::{idx, label_file};
use super::labels::{self, Classes};
use super::raw::{Progress, RawRows, RawSplits, ReadRequest};
use super::scale::Scale;
use super::schema::{Corrections, Schema};
use super::source_rows::SourceRows;
use super::text::{quote, quote_some, some_of};
use super::training_columns::TrainingColumns;
use super::{At, Cause, DataError, arrays, download, home, shape};
use crate::built_in::PENGUINS;
use crate::formats::table;
use crate::labels::NO_LABEL;
use crate::raw::{FileText, Purpose};
use crate::source_rows::{Content, Images};
use crate::table::cells::Cells;
use crate::table::file_column::FileColumn;
use crate::table::{TableSchema, alignment, inference, pixels};
use rbmscope_core::settings::ColumnType;

pub struct Source {
    pub format: Format,
    pub width: usize,
    pub height: usize,
    pub train: SourceRows,
    pub test: Option<SourceRows>,
    /// The labels of the training and the test rows together, class 0 first.
    pub classes: Vec<String>,
    pub findings: Vec<Finding>,
    /// Every column of the training file, with its type. Images from other files than tables have none.
    pub columns: Vec<FileColumn>,
    /// The cells as text, if they were read for `Purpose::Completion` from a file of text or a spreadsheet.
    pub text: Option<FileText>,
    pub(super) schema: Schema,
}

impl Source {
    /// Reads `data.source`. `on_progress` receives the completed fraction of the current file or
    /// download, and returns false to cancel.
    pub fn read(settings: &Settings, on_progress: &dyn Fn(f64) -> bool) -> Result<Self, DataError> {
        Self::read_for(None, settings, Purpose::Learning, on_progress)
    }

    /// Reads data for a saved model, in the way that a test file for its training data would have been read. The
    /// settings override the model's schema, so those with no "auto" value must first be filled in by
    /// `Schema::complete`.
    pub fn read_for(
        model: Option<&Schema>,
        settings: &Settings,
        purpose: Purpose,
        on_progress: &dyn Fn(f64) -> bool,
    ) -> Result<Self, DataError> {
        let Some(model) = model else {
            return Self::read_once(settings, None, false, purpose, Progress(on_progress));
        };
        let picks_by_name = settings.label_column.is_none() && settings.skip_columns.is_none();
        let attempt = |settings: &Settings| {
            Self::read_once(
                settings,
                Some(model),
                picks_by_name,
                purpose,
                Progress(on_progress),
            )
        };
        let corrected = model.corrections.under(settings);
        let has_same_format = || {
            file::preview(Path::new(&settings.source))
                .is_ok_and(|preview| preview.format == model.format)
        };
        if corrected == *settings || !has_same_format() {
            return attempt(settings);
        }
        // If the training file's corrections fail on this file, try again without them.
        attempt(&corrected).or_else(|error| attempt(settings).map_err(|_| error))
    }

    fn read_once(
        settings: &Settings,
        model: Option<&Schema>,
        picks_by_name: bool,
        purpose: Purpose,
        progress: Progress<'_>,
    ) -> Result<Self, DataError> {
        let request = ReadRequest {
            settings,
            training: model.map(|model| &model.columns),
            picks_by_name,
            label_file: settings.label_file.as_deref().map(Path::new),
            has_labels: false,
            purpose,
            progress,
        };
        let (format, parts, columns) = read_parts(request)?;
        let read = match columns.table.clone() {
            Some(table) => Self::of_table(format, parts, columns, &table, request)?,
            None => Self::of_pixels(format, parts, columns, settings, model)?,
        };
        read.with_classes_of(model, settings)
    }

    /// Builds a source from rows in memory. `classes` optionally gives the class index of each row.
    pub fn of_rows(
        rows: ArrayView2<'_, f32>,
        classes: Option<&[usize]>,
        settings: &Settings,
    ) -> Result<Self, DataError> {
        let raw = arrays::read(rows, classes).at(arrays::PLACE)?;
        let columns = TrainingColumns::of(&raw);
        Self::of_pixels(Format::Npz, (raw, None), columns, settings, None)
    }

    fn of_table(
        format: Format,
        (mut train, mut test): RawSplits,
        columns: TrainingColumns,
        table: &TableSchema,
        request: ReadRequest<'_>,
    ) -> Result<Self, DataError> {
        let (settings, mut findings) = (request.settings, Vec::new());
        let mut read = |raw: &mut RawRows, part: &str| {
            let is_weighed = raw.is_alignment && request.purpose == Purpose::Learning;
            let weights = is_weighed
                .then(|| alignment::weigh(raw, request.progress))
                .transpose()?;
            findings.extend(
                std::mem::take(&mut raw.findings)
                    .into_iter()
                    .filter(|_| part.is_empty()),
            );
            let mut cells = Cells::read(raw, table, part, &mut findings)?;
            cells.weights = weights;
            Ok::<_, Cause>(Content::Table(cells))
        };
        let test_place = settings.test.as_ref().unwrap_or(&settings.source);
        let train_cells = read(&mut train, "").at(&settings.source)?;
        let test_cells = test
            .as_mut()
            .map(|test| read(test, "test "))
            .transpose()
            .at(test_place)?;
        let classes = Classes::of(
            std::iter::once(&train)
                .chain(&test)
                .filter_map(|raw| raw.labels.as_ref()),
        );
        findings.extend(remarks_on(&classes));
        let rows = |content: Content, raw: RawRows| SourceRows {
            content,
            labels: raw.labels.map(|labels| classes.number(labels)),
        };
        Ok(Self {
            format,
            width: table.columns.len(),
            height: 1,
            text: train.text.take(),
            train: rows(train_cells, train),
            test: test_cells.zip(test).map(|(cells, raw)| rows(cells, raw)),
            classes: classes.names,
            findings,
            columns: table.file.clone(),
            schema: Schema::of_table(format, columns, settings),
        })
    }

    fn of_pixels(
        format: Format,
        (mut train, mut test): RawSplits,
        columns: TrainingColumns,
        settings: &Settings,
        model: Option<&Schema>,
    ) -> Result<Self, DataError> {
        let source = &settings.source;
        // On one scale, the 1s that stand for words would vanish beside large numbers.
        let settings = &Settings {
            per_column: settings.per_column || train.categories.iter().any(Vec::is_empty),
            ..settings.clone()
        };
        let named = settings
            .test
            .as_ref()
            .map_or(source.clone(), |test| format!("{source} and {test}"));
        let [width, height] =
            shape::settle(&mut train, test.as_mut(), settings, model).at(&named)?;
        if settings.shuffle_pixels {
            for raw in std::iter::once(&mut train).chain(&mut test) {
                let to = |place: usize| image_shape::scrambled(place, width * height);
                raw.values.move_columns(width * height, to);
            }
        }
        let mut findings = std::mem::take(&mut train.findings);
        let scale = settle_scale(&train, format, settings, model, &mut findings).at(source)?;
        let classes = Classes::of(
            std::iter::once(&train)
                .chain(&test)
                .filter_map(|raw| raw.labels.as_ref()),
        );
        findings.extend(remarks_on(&classes));

        let schema = Schema {
            format,
            corrections: Corrections::of(settings),
            columns: TrainingColumns {
                pixels: width * height,
                ..columns
            },
            file_shape: train.shape,
            transpose: settings.transpose,
            width,
            height,
            per_column: settings.per_column,
            scale,
            binarize: settings.binarize,
            classes: Vec::new(),
            label_units: false,
            shuffle_pixels: settings.shuffle_pixels,
        };
        let mut file_columns = std::mem::take(&mut train.columns);
        let is_grey = train.values.any(|value| value != 0.0 && value != 1.0);
        for column in file_columns.iter_mut().filter(|column| column.is_data()) {
            column.set_type(if is_grey {
                ColumnType::Grey
            } else {
                ColumnType::Binary
            });
        }
        let mut finish = |raw: RawRows, part: &str| -> Result<SourceRows, OutOfMemory> {
            let (levels, outside) = schema.scale.apply(raw.values)?;
            let clamped = format!(
                "{outside} {part} values lie outside the scale, and are set to its nearer end."
            );
            findings.extend((outside > 0).then(|| Finding::remark(clamped)));
            Ok(SourceRows {
                content: Content::Images(Images {
                    pixels: raw.pixels,
                    levels,
                }),
                labels: raw.labels.map(|labels| classes.number(labels)),
            })
        };
        let train = finish(
            train,
            if model.is_some() {
                "of the"
            } else {
                "training"
            },
        )
        .at(source)?;
        let test = test
            .map(|test| finish(test, "test"))
            .transpose()
            .at(source)?;
        Ok(Self {
            format,
            width,
            height,
            train,
            test,
            classes: classes.names,
            findings,
            columns: file_columns,
            text: None,
            schema,
        })
    }

    /// Numbers the classes as `model` does, and notes the labels that some rows lack.
    fn with_classes_of(
        mut self,
        model: Option<&Schema>,
        settings: &Settings,
    ) -> Result<Self, DataError> {
        self.findings.extend(self.remark_on_unseen_classes());
        let labels = std::iter::once(&self.train)
            .chain(&self.test)
            .flat_map(|part| part.labels.iter().flatten());
        let unlabelled = labels.filter(|&&class| class == NO_LABEL).count();
        self.findings.extend((unlabelled > 0).then(|| {
            Finding::remark(format!(
                "Rows without a label are left out when labels are learned; there are {unlabelled}."
            ))
        }));
        if let Some(model) = model {
            let named = settings
                .test
                .as_ref()
                .map_or(settings.source.clone(), |test| {
                    format!("{} and {test}", settings.source)
                });
            self.take_classes(&model.classes, settings.labels && model.label_units)
                .at(named)?;
        }
        Ok(self)
    }

    fn remark_on_unseen_classes(&self) -> Option<Finding> {
        let counted = self.classes.iter().zip(self.class_counts());
        let unseen: Vec<String> = counted
            .filter(|(_, rows)| *rows == 0)
            .map(|(name, _)| name.clone())
            .collect();
        let applies = self.train.labels.is_some() && !unseen.is_empty();
        applies.then(|| {
            Finding::remark(format!(
                "Only test rows have the labels {}.",
                quote_some(&unseen)
            ))
        })
    }

    /// Renumbers the labels to match a model's `known` classes, if all of them are known. If the model has label units
    /// (`has_units`), missing or unknown labels are an error.
    fn take_classes(&mut self, known: &[String], has_units: bool) -> Result<(), Cause> {
        if has_units && self.train.labels.is_none() {
            return Err(Cause::LabelsNeeded {
                can_be_named: self.format.uses_setting(Key::LabelColumn),
            });
        }
        let places = labels::places_among(&self.classes, known);
        let placed = self.classes.iter().zip(&places);
        let unknown: Vec<String> = placed
            .filter(|(_, place)| place.is_none())
            .map(|(name, _)| name.clone())
            .collect();
        if unknown.is_empty() {
            let places: Vec<u32> = places.into_iter().flatten().collect();
            for part in std::iter::once(&mut self.train).chain(&mut self.test) {
                part.labels
                    .iter_mut()
                    .flatten()
                    .filter(|class| **class != NO_LABEL)
                    .for_each(|class| *class = places[*class as usize]);
            }
            self.classes = known.to_vec();
        } else if has_units {
            // Accept the same number of classes with all-new names, as when a model of digits goes on to learn clothes.
            let are_renamed = unknown.len() == known.len() && unknown.len() == self.classes.len();
            if !are_renamed {
                return Err(Cause::UnknownClasses {
                    unknown,
                    known: known.to_vec(),
                });
            }
            let text = format!(
                "The labels {} stand in that order for the model's {}.",
                quote_some(&unknown),
                quote_some(known)
            );
            self.findings.push(Finding::remark(text));
        }
        Ok(())
    }

    /// Counts the training rows of each class.
    pub fn class_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        self.train
            .labels
            .iter()
            .flatten()
            .filter(|&&class| class != NO_LABEL)
            .for_each(|&class| counts[class as usize] += 1);
        counts
    }

    /// Lists each class with its number of training rows, for display.
    pub fn describe_classes(&self) -> String {
        let counted = self.classes.iter().zip(self.class_counts());
        some_of(counted.map(|(name, rows)| format!("{name:.30} ({rows})")))
    }
}

/// Reads the rows of `data.source` and `data.test`, and returns them with the format and the `TrainingColumns`.
fn read_parts(request: ReadRequest<'_>) -> Result<(Format, RawSplits, TrainingColumns), DataError> {
    let (settings, model) = (request.settings, request.training);
    let (format, (mut train, mut test)) = read(&settings.source, request)?;
    let is_table = match model {
        Some(model) => model.table.is_some(),
        None => !pixels::are_pixels(&train, settings),
    };
    if !is_table {
        for raw in std::iter::once(&mut train).chain(&mut test) {
            pixels::from_cells(raw, model).at(&settings.source)?;
        }
    }
    let columns = match model {
        Some(model) if is_table => model.clone(),
        Some(model) => {
            model.check(&train).at(&settings.source)?;
            train.findings.extend(model.remark_on_names(&train, "data"));
            TrainingColumns {
                pixels: model.pixels,
                ..TrainingColumns::of(&train).or(model)
            }
        }
        None if is_table => {
            let table = Some(inference::infer(&mut train, settings).at(&settings.source)?);
            TrainingColumns {
                table,
                names: Vec::new(),
                categories: Vec::new(),
                ..TrainingColumns::of(&train)
            }
        }
        None => TrainingColumns::of(&train),
    };
    if let Some(path) = &settings.test {
        let (_, (rows, own_test)) = read(
            path,
            ReadRequest {
                training: Some(&columns),
                label_file: settings.test_label_file.as_deref().map(Path::new),
                ..request
            },
        )?;
        let mut rows = own_test.unwrap_or(rows);
        if !is_table {
            pixels::from_cells(&mut rows, Some(&columns)).at(path)?;
        }
        if model.is_some() && !is_table {
            columns.check(&rows).at(path)?;
        }
        train
            .findings
            .extend(columns.remark_on_names(&rows, "test file"));
        let remarks = rows
            .findings
            .iter()
            .filter(|finding| finding.holds_for_test);
        train.findings.extend(remarks.cloned());
        test = Some(rows);
    } else if let Some((test, path)) = test.as_mut().zip(settings.test_label_file.as_ref()) {
        label_file::attach(test, Path::new(path), request)?;
    }
    Ok((format, (train, test), columns))
}

fn settle_scale(
    train: &RawRows,
    format: Format,
    settings: &Settings,
    model: Option<&Schema>,
    findings: &mut Vec<Finding>,
) -> Result<Scale, Cause> {
    let range = train.values.range();
    // The same images may be saved as 0…255 in one format and as 0…1 in another.
    let has_other_units =
        |model: &Schema| model.format != format && model.scale.is_other_convention(range);
    let followed =
        model.filter(|model| model.per_column == settings.per_column && !has_other_units(model));
    let scale = match followed {
        Some(model) => model.scale.follow(settings)?,
        None => Scale::choose(train, range, settings)?,
    };
    let is_models = followed.is_some_and(|model| model.scale == scale);
    findings.push(scale.describe(range, settings.per_column, is_models));

    Ok(scale)
}

fn remarks_on(classes: &Classes) -> Vec<Finding> {
    let mut remarks = Vec::new();
    if let Some([a, b]) = classes.merged.first() {
        remarks.push(Finding::remark(format!(
            "Labels such as {a} and {b} are one class."
        )));
    }
    let words: Vec<&String> = classes
        .names
        .iter()
        .filter(|name| name.parse::<f64>().is_err())
        .collect();
    if !words.is_empty() && 2 * words.len() < classes.names.len() {
        let words = some_of(words.into_iter().map(|word| quote(word)));
        remarks.push(Finding::remark(format!(
            "Most labels are numbers, but these are classes too: {words}."
        )));
    }
    remarks
}

fn read(source: &str, request: ReadRequest<'_>) -> Result<(Format, RawSplits), DataError> {
    let name = SourceName::of(source);
    if name.is_remote() {
        let folder = home().join(name.to_string());
        download::fetch(name, &folder, request.progress.0)?;
        return Ok((Format::Idx, idx::read_folder(&folder, request)?));
    }
    match name {
        SourceName::Bars(side) if name.is_allowed() => {
            Ok((Format::BuiltIn, (bars::images(side), None)))
        }
        SourceName::Digits => Ok((Format::BuiltIn, idx::built_in_digits(request)?)),
        SourceName::Drawn => {
            let drawings = super::built_in::drawn::images(
                request.settings.drawings.as_deref().unwrap_or_default(),
            );
            Ok((Format::BuiltIn, (drawings.at(source)?, None)))
        }
        SourceName::Penguins => {
            let rows = table::read(PENGUINS, false, request).at(source)?;
            Ok((Format::BuiltIn, (rows, None)))
        }
        SourceName::Planted => Ok((Format::BuiltIn, made::parts(planted::images))),
        SourceName::Ising => {
            let images = |rows: usize| ising::images(rows, request.settings.temperature);
            Ok((Format::BuiltIn, made::parts(images)))
        }
        _ => file::read(Path::new(source), request),
    }
}
