//! Turns a source that has been read into the data set that training sees.

use rbmscope_core::dataset::Dataset;
use rbmscope_core::settings::{Binarize, Key, Settings, SourceName};
use rbmscope_platform::memory;

use crate::built_in::{bars, made};
use crate::draws::Draws;
use crate::labels::NO_LABEL;
use crate::{At, Cause, DataError, MOST_CLASSES, Schema, Source, SourceRows};

/// Reads and prepares `data.source`. `on_progress` receives the completed fraction of the current file or download, and
/// returns false to cancel.
pub fn load(settings: &Settings, on_progress: &dyn Fn(f64) -> bool) -> Result<Dataset, DataError> {
    Source::read(settings, on_progress)?.prepare(settings)
}

impl Source {
    /// Chooses the rows that the settings ask for, and turns their values into bits.
    pub fn prepare(&self, settings: &Settings) -> Result<Dataset, DataError> {
        let (place, test_place) = (
            &settings.source,
            settings.test.as_ref().unwrap_or(&settings.source),
        );
        let classes = if settings.labels {
            self.classes.len()
        } else {
            0
        };
        if classes > MOST_CLASSES {
            return Err(DataError::new(place, Cause::TooManyClasses { classes }));
        }
        let prepare = |part: &SourceRows, rows: &[u32], binarize: Binarize, draws: Draws| {
            if settings.labels && part.labels.is_none() {
                return Err(Cause::NoLabels {
                    can_be_named: self.format.uses_setting(Key::LabelColumn),
                });
            }
            Ok(part.prepare(rows, classes, binarize, draws)?)
        };
        // Only training rows have their pixels resampled. Validation and test rows are sampled once.
        let to_measure = match settings.binarize {
            Binarize::Fresh => Binarize::Sample,
            other => other,
        };
        // A row without a label cannot be shown to a model that has label units.
        let usable = |part: &SourceRows| {
            let labels = part.labels.as_ref().filter(|_| settings.labels);
            let rows = (0..part.rows() as u32)
                .filter(|&row| labels.is_none_or(|labels| labels[row as usize] != NO_LABEL));
            memory::collect(part.rows(), rows)
        };
        let draws = Draws::for_training();
        let (held, left) =
            hold_out(usable(&self.train).at(place)?, settings.validation_rows).at(place)?;
        let trained = subset(left, settings.rows, Key::Rows, draws).at(place)?;
        let train = prepare(&self.train, &trained, settings.binarize, draws).at(place)?;
        let validation = (!held.is_empty()).then(|| prepare(&self.train, &held, to_measure, draws));
        let test = self.test.as_ref().map(|test| {
            let (_, all) = hold_out(usable(test)?, 0)?;
            let rows = subset(all, settings.test_rows, Key::TestRows, Draws::for_test())?;
            prepare(test, &rows, to_measure, Draws::for_test())
        });
        let schema = Schema {
            binarize: settings.binarize,
            classes: if self.classes.len() <= MOST_CLASSES {
                self.classes.clone()
            } else {
                Vec::new()
            },
            label_units: settings.labels,
            ..self.schema.clone()
        };
        let mut data = Dataset::new(self.width, self.height, classes, train);
        schema.describe(&mut data);
        data.entropy = matches!(SourceName::of(place), SourceName::Bars(_))
            .then(|| bars::entropy(&data.training_rows().bits));
        data.truth = made::truth(settings, self.width, self.height);
        data.findings = self.findings.clone();
        data.validation = validation.transpose().at(place)?;
        data.test = test.transpose().at(test_place)?;
        Ok(data)
    }
}

/// Splits `rows` into `held` validation rows and the remaining rows.
fn hold_out(rows: Vec<u32>, held: usize) -> Result<(Vec<u32>, Vec<u32>), Cause> {
    if held >= rows.len() {
        return Err(Cause::NoneLeftToTrain {
            held,
            rows: rows.len(),
        });
    }
    let places = Draws::for_validation().subset(rows.len() as u32, held as u32)?;
    let others = (0..)
        .zip(&rows)
        .filter(|(place, _)| places.binary_search(place).is_err());
    let others = memory::collect(rows.len() - held, others.map(|(_, &row)| row))?;
    Ok((memory::map(&places, |place| rows[place as usize])?, others))
}

/// Chooses `asked` of the `rows` at random, or all of them for `None`. `key` is the setting to name in an error.
fn subset(rows: Vec<u32>, asked: Option<usize>, key: Key, draws: Draws) -> Result<Vec<u32>, Cause> {
    let Some(asked) = asked else { return Ok(rows) };
    if asked > rows.len() {
        return Err(Cause::SubsetTooLarge {
            key,
            asked,
            rows: rows.len(),
        });
    }
    let places = draws.subset(rows.len() as u32, asked as u32)?;
    Ok(memory::map(&places, |place| rows[place as usize])?)
}
