//! Shows how data was read before anything trains on it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use egui::{
    Align2, Button, Checkbox, Label, ProgressBar, RichText, Role, ScrollArea, Sense, Ui, vec2,
};
use rbmscope_core::dataset::{Finding, ImageShape};
use rbmscope_core::settings::{Key, Overrides, Setting};
use rbmscope_data::{FilePreview, Format, Source};
use rbmscope_figures::Image;
use rbmscope_lab::experiment::Experiment;
use rbmscope_lab::runner::{Background, Control, Job, Wake};
use serde::{Deserialize, Serialize};

use super::column_list::ColumnList;
use super::corrections::Corrections;
use super::parts::{Answer, opening, question};
use crate::gui::action::Departure;
use crate::gui::widgets::{Picture, TileGrid, caption, named, place};

const TILES: usize = 20;
const CAPTION_HEIGHT: f32 = 16.0;

/// The sample rows and the summary of a data source that the preview shows.
#[derive(Serialize, Deserialize)]
pub struct PreviewRows {
    /// For a table, its columns. Images have `rows` instead.
    columns: Option<ColumnList>,
    shape: ImageShape,
    rows: Vec<Vec<f32>>,
    /// One for each of `rows`, if there are labels.
    labels: Vec<String>,
    counts: String,
    classes: Option<String>,
    findings: Vec<Finding>,
}

impl PreviewRows {
    fn of(source: &Source) -> Self {
        let (count, [width, height]) = (source.train.rows(), [source.width, source.height]);
        let shown = if height == 1 { TILES / 4 } else { TILES }.min(count);
        // Take evenly spaced rows, because files are often sorted by class.
        let rows = || (0..shown).map(move |place| place * count / shown);
        let label = |row: usize| {
            let class = source.train.labels.as_ref()?[row] as usize;
            Some(source.classes.get(class).cloned().unwrap_or_default())
        };
        let to_test = source.test.as_ref().map_or(String::new(), |test| {
            format!(", and {} to test", test.rows())
        });
        Self {
            columns: source
                .train
                .table()
                .map(|cells| ColumnList::of(source, cells)),
            shape: ImageShape::new(width, height),
            rows: rows()
                .filter(|_| source.train.table().is_none())
                .map(|row| source.train.row(row))
                .collect(),
            labels: rows().filter_map(label).collect(),
            counts: format!("{count} rows of {} values{to_test}", width * height),
            classes: label(0).map(|_| {
                format!(
                    "{} classes: {}",
                    source.classes.len(),
                    source.describe_classes()
                )
            }),
            findings: source.findings.clone(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum News {
    Glance(FilePreview),
    Read(PreviewRows),
}

pub struct Preview {
    experiment: Experiment,
    /// The data file or folder that was opened. If it is `None`, the experiment is a restart of the open one.
    path: Option<PathBuf>,
    learns_labels: bool,
    corrections: Corrections,
    /// The settings with which the data was last read.
    asked: Option<Overrides>,
    reading: Option<Background<News>>,
    glance: Option<FilePreview>,
    sample: Option<PreviewRows>,
    tiles: Picture<(ImageShape, Vec<Vec<f32>>), usize>,
    pub trouble: Option<String>,
}

impl Preview {
    pub fn new(experiment: Experiment, path: Option<PathBuf>) -> Self {
        Self {
            learns_labels: experiment.shared_settings().labels,
            experiment,
            path,
            corrections: Corrections::default(),
            asked: None,
            reading: None,
            glance: None,
            sample: None,
            tiles: Picture::default(),
            trouble: None,
        }
    }

    pub fn heading(&self) -> String {
        let source = self.experiment.shared_settings().source;
        let name = Key::Source.setting().show(&source.into());
        format!("How {name:.60} is read")
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake, busy: bool) -> Option<Answer> {
        self.listen();
        // Check for Enter before the fields are drawn, since Enter removes the focus from a field.
        let was_entered = ui.memory(|memory| memory.focused().is_none())
            && ui.input(|input| input.key_pressed(egui::Key::Enter));
        question(
            ui,
            &self.heading(),
            "Correct any guess. Corrections are saved with the experiment.",
        );
        let height = (ui.ctx().content_rect().height() - 220.0).min(440.0);
        let (room, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        let (left, right) = room.split_left_right_at_x(room.left() + 290.0);
        if let Some(format) = self
            .glance
            .as_ref()
            .map(|glance| glance.format)
            .filter(|_| !busy)
        {
            place(ui, left, "corrections", |ui| {
                ScrollArea::vertical().show(ui, |ui| {
                    let is_table = self
                        .sample
                        .as_ref()
                        .is_some_and(|sample| sample.columns.is_some());
                    self.corrections
                        .ui(ui, wake, format, is_table, &mut self.experiment.shared)
                });
            });
        }
        if self.asked.as_ref() != Some(&self.experiment.shared) {
            self.read(wake);
        }
        place(ui, right.with_min_x(right.left() + 16.0), "reading", |ui| {
            ScrollArea::vertical()
                .auto_shrink(false)
                .show(ui, |ui| self.describe(ui, wake));
        });
        if busy {
            opening(ui)
        } else {
            ui.horizontal(|ui| self.buttons(ui, was_entered)).inner
        }
    }

    fn read(&mut self, wake: &Wake) {
        (self.asked, self.trouble) = (Some(self.experiment.shared.clone()), None);
        self.reading = Some(Background::spawn_unreported(
            wake,
            self.experiment.clone(),
            ReadPreview,
        ));
    }

    fn listen(&mut self) {
        while let Some(news) = self.reading.as_mut().and_then(Background::poll) {
            match news {
                Ok(News::Glance(glance)) => self.glance = Some(glance),
                Ok(News::Read(sample)) => (self.sample, self.reading) = (Some(sample), None),
                Err(trouble) => {
                    // The list of columns stays, so that a type that does not fit can be taken back.
                    self.sample.take_if(|sample| sample.columns.is_none());
                    (self.trouble, self.reading) = (Some(trouble.to_string()), None)
                }
            }
        }
    }

    fn describe(&mut self, ui: &mut Ui, wake: &Wake) {
        ui.spacing_mut().item_spacing.y = 3.0;
        self.trouble.iter().for_each(|trouble| {
            _ = ui.colored_label(
                ui.visuals().error_fg_color,
                format!("⚠ {}", with_labels(trouble)),
            )
        });
        if let Some(sample) = &self.sample {
            let format = self
                .glance
                .as_ref()
                .map_or(Format::BuiltIn, |glance| glance.format);
            ui.strong(format!("{} ({})", sample.counts, format.name()));
            if sample.columns.is_none() {
                tiles(ui, wake, sample, &mut self.tiles);
            }
            ui.label(sample.classes.as_deref().unwrap_or("There are no labels."));
            // The list of columns says what the findings about their types would.
            let is_listed =
                |finding: &&Finding| sample.columns.is_some() && finding.key == Some(Key::Columns);
            for finding in sample.findings.iter().filter(|finding| !is_listed(finding)) {
                ui.label(with_labels(&finding.text));
            }
            if let Some(columns) = &sample.columns {
                ui.add_space(4.0);
                columns.ui(ui, &mut self.experiment.shared, format != Format::Fasta);
            }
            let is_grey = |value: &f32| 0.0 < *value && *value < 1.0;
            if sample.rows.iter().flatten().any(is_grey) {
                let label = Key::Binarize.setting().label;
                ui.weak(format!("Units are on or off. “{label}”, under Data, says what becomes of values between."));
            }
        }
        if let Some(glance) = self
            .glance
            .as_ref()
            .filter(|glance| !glance.lines.is_empty())
        {
            ui.separator();
            ui.weak("The file begins:");
            for line in &glance.lines {
                ui.add(Label::new(RichText::new(line).monospace().weak()).truncate());
            }
        }
    }

    fn buttons(&mut self, ui: &mut Ui, was_entered: bool) -> Option<Answer> {
        let has_labels = self
            .sample
            .as_ref()
            .is_some_and(|sample| sample.classes.is_some());
        let is_ready = self.sample.is_some()
            && self.trouble.is_none()
            && self.reading.is_none()
            && self.corrections.are_valid();
        let verb = if self.path.is_some() {
            "Start training"
        } else {
            "Restart every arm"
        };
        let starts = ui
            .add_enabled(is_ready, Button::new(verb).selected(is_ready))
            .clicked()
            || is_ready && was_entered;
        if ui.button("Cancel").clicked() {
            return Some(Answer::Closed);
        }
        let labels = Key::Labels.setting();
        ui.add_enabled(
            has_labels,
            Checkbox::new(&mut self.learns_labels, labels.label),
        )
        .on_hover_text(labels.tip);
        if let Some(reading) = &self.reading {
            ui.add(
                ProgressBar::new(reading.progress())
                    .desired_width(200.0)
                    .text("Reading"),
            );
            ui.ctx().request_repaint_after(Duration::from_millis(100));
        }
        starts.then(|| {
            let mut experiment = self.experiment.clone();
            let learns_labels = self.learns_labels && has_labels;
            // Any correction may have changed the data, so the automatically chosen settings are chosen again.
            Overrides::of(Key::Labels, learns_labels)
                .iter()
                .for_each(|given| experiment.give(given));
            let experiment = Box::new(experiment);
            Answer::Leave(match self.path.clone() {
                Some(path) => Departure::Data { experiment, path },
                None => Departure::Restart(experiment),
            })
        })
    }
}

/// Replaces the experiment-file keys in a message with the labels of the dialog's fields.
fn with_labels(message: &str) -> String {
    let part = |(place, part): (usize, &str)| match (place % 2, Setting::find(part)) {
        (0, _) => part.to_owned(),
        (_, Ok(setting)) => format!("“{}”", setting.label),
        (_, Err(_)) => format!("“{part}”"),
    };
    message.split('`').enumerate().map(part).collect()
}

/// Draws the sample rows. Images go side by side with labels below. Other data is drawn as stacked strips with
/// labels beside them.
fn tiles(
    ui: &mut Ui,
    wake: &Wake,
    sample: &PreviewRows,
    picture: &mut Picture<(ImageShape, Vec<Vec<f32>>), usize>,
) {
    let (room, is_strip) = (
        ui.available_rect_before_wrap().shrink(2.0),
        sample.shape.is_strip(),
    );
    let (grid, below) = match is_strip {
        true => (
            TileGrid::new(
                room.with_max_x(room.right() - 110.0),
                sample.shape,
                room.width(),
            ),
            0.0,
        ),
        false => (
            TileGrid::row(room, sample.shape, TILES / 2, 64.0),
            CAPTION_HEIGHT,
        ),
    };
    let tile = |place: usize| {
        grid.tile(place)
            .translate(vec2(0.0, (place / grid.columns) as f32 * below))
    };
    let size = vec2(
        room.width(),
        tile(sample.rows.len() - 1).bottom() + below + 6.0 - room.top(),
    );
    named(
        ui.allocate_response(size, Sense::hover()),
        Role::Image,
        "Rows as they were read",
    );
    let paint =
        |(shape, rows): (ImageShape, Vec<Vec<f32>>)| (Image::greys(shape, &rows, 5), rows.len());
    if let Some(drawn) = picture.update(ui, (sample.shape, sample.rows.clone()), wake, paint) {
        drawn.tiles(ui, *drawn.about, 5, tile);
    }
    for (place, label) in sample.labels.iter().enumerate() {
        match is_strip {
            true => caption(
                ui,
                tile(place).right_center() + vec2(8.0, 0.0),
                Align2::LEFT_CENTER,
                format!("{label:.14}"),
            ),
            false => caption(
                ui,
                tile(place).center_bottom() + vec2(0.0, 2.0),
                Align2::CENTER_TOP,
                format!("{label:.7}"),
            ),
        }
    }
}

/// Reads an experiment's data with its present corrections.
pub struct ReadPreview;

impl Job for ReadPreview {
    type Input = Experiment;
    type Output = News;

    fn run(mut experiment: Self::Input, control: &Control<Self::Output>) -> anyhow::Result<()> {
        experiment.forget_choices();
        rbmscope_data::preview(Path::new(&experiment.shared_settings().source))
            .into_iter()
            .for_each(|glance| control.give(News::Glance(glance)));
        let (source, _) =
            rbmscope_lab::store::read_source(&experiment, &|share| control.on_progress(share))?;
        control.give(News::Read(PreviewRows::of(&source)));
        Ok(())
    }
}
