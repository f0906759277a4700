//! A source as it was read, before any subset or binarizing, with all that was guessed on the way.

use std::path::Path;

use super::file::{self, Format};
use super::images::Images;
use super::labels::Classes;
use super::memory::OutOfMemory;
use super::raw::{Finding, Parts, Progress, Raw, Request};
use super::scale::{self, Scale};
use super::text::{quote, some_of};
use super::{At, DataError, bars, download, home, idx, shape};
use crate::experiment::{Settings, SourceName};

pub struct Source {
    pub format: Format,
    pub width: usize,
    pub height: usize,
    pub train: Images,
    pub test: Option<Images>,
    /// The labels of the training and the test rows together, class 0 first.
    pub classes: Vec<String>,
    pub findings: Vec<Finding>,
}

impl Source {
    /// `go_on` is told the share of the present file or download that is done, and may stop it.
    pub fn read(settings: &Settings, go_on: &dyn Fn(f64) -> bool) -> Result<Self, DataError> {
        let (source, request) = (&settings.source, Request { settings, training: None, progress: Progress(go_on) });
        let (format, (mut train, mut test)) = read(source, request)?;
        if let Some(path) = &settings.test {
            let (_, (rows, own_test)) = read(path, Request { training: Some(&train), ..request })?;
            test = Some(own_test.unwrap_or(rows));
        }
        let named = settings.test.as_ref().map_or(source.clone(), |test| format!("{source} and {test}"));
        let [width, height] = shape::settle(&mut train, test.as_mut(), settings).at(named)?;
        let (scale, scaled) = Scale::choose(&train, settings).at(source)?;
        let classes = Classes::of(std::iter::once(&train).chain(&test).filter_map(|raw| raw.labels.as_ref()));
        let mut findings = std::mem::take(&mut train.findings);
        findings.push(scaled);
        findings.extend(scale::unlike_columns(&train, settings));
        findings.extend(
            classes.merged.first().map(|[a, b]| Finding::remark(format!("Labels such as {a} and {b} are one class."))),
        );
        let words: Vec<&String> = classes.names.iter().filter(|name| name.parse::<f64>().is_err()).collect();
        if !words.is_empty() && 2 * words.len() < classes.names.len() {
            let words = some_of(words.into_iter().map(|word| quote(word)));
            findings.push(Finding::remark(format!("Most labels are numbers, but these are classes too: {words}.")));
        }
        let mut finish = |raw: Raw, part: &str| -> Result<Images, OutOfMemory> {
            let (levels, outside) = scale.apply(raw.values)?;
            let clamped = format!("{outside} {part} values lie outside the scale, and are set to its nearer end.");
            findings.extend((outside > 0).then(|| Finding::remark(clamped)));
            Ok(Images { pixels: raw.pixels, levels, labels: raw.labels.map(|labels| classes.number(labels)) })
        };
        let train = finish(train, "training").at(source)?;
        let test = test.map(|test| finish(test, "test")).transpose().at(source)?;
        let mut source = Self { format, width, height, train, test, classes: classes.names, findings };
        let counts = source.class_counts();
        let unseen: Vec<&String> =
            source.classes.iter().zip(counts).filter(|(_, rows)| *rows == 0).map(|(name, _)| name).collect();
        if source.train.labels.is_some() && !unseen.is_empty() {
            let unseen = some_of(unseen.into_iter().map(|name| quote(name)));
            source.findings.push(Finding::remark(format!("Only test rows have the labels {unseen}.")));
        }
        Ok(source)
    }

    /// The training rows of each class.
    pub fn class_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        self.train.labels.iter().flatten().for_each(|&class| counts[class as usize] += 1);
        counts
    }

    /// Each class with its training rows, for people.
    pub fn describe_classes(&self) -> String {
        let counted = self.classes.iter().zip(self.class_counts());
        some_of(counted.map(|(name, rows)| format!("{name:.30} ({rows})")))
    }
}

fn read(source: &str, request: Request<'_>) -> Result<(Format, Parts), DataError> {
    let name = SourceName::of(source);
    if let Some(set) = download::RemoteSet::named(name) {
        let folder = home().join(name.to_string());
        set.fetch_missing(&folder, request.progress.0)?;
        return Ok((Format::Idx, idx::read_folder(&folder, request)?));
    }
    match name {
        SourceName::Bars(side) if name.is_allowed() => Ok((Format::BuiltIn, (bars::images(side), None))),
        SourceName::Digits => Ok((Format::BuiltIn, idx::built_in_digits(request)?)),
        _ => file::read(Path::new(source), request),
    }
}
