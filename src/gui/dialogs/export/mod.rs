//! The Export dialog, which previews a view's figure or table and saves or copies it.

mod size;
pub mod work;

use std::path::PathBuf;
use std::time::Duration;

use crossbeam_channel::Receiver;
use egui::{Context, Label, ProgressBar, Rect, RichText, Role, Sense, TextEdit, Ui, vec2};
use rbmscope_figures::{Content, Exhibit, FileFormat, Image, Size, numbers_beside};
use rbmscope_lab::runner::Background;
use rbmscope_lab::store;
use rbmscope_platform::fs;

use super::browse::{Browser, PathKind, typed_path};
use super::clipboard::Copying;
use super::parts::NEW_FILE;
use super::{Answer, buttons, text_field};
use crate::gui::offers::Offer;
use crate::gui::scene::{Action, Notice, Scene};
use crate::gui::system::{Clipping, news_of_save};
use crate::gui::widgets::{Picture, choose, colour_image, named, place, segmented};
use work::{CopyFigure, Exported, PaintPreview, SaveFigure, crop};

/// How many frames to wait for a screenshot. Without a renderer, none ever arrives.
const FRAMES_FOR_SCREENSHOT: u8 = 3;
pub struct Export {
    offers: Vec<Offer>,
    chosen: usize,
    /// The channel that delivers the screenshot, and the number of frames left to wait for it.
    screenshot: Option<(Receiver<Image>, u8)>,
    caveat: String,
    format: FileFormat,
    size: Size,
    /// Whether a figure's numbers are saved beside it.
    with_numbers: bool,
    path: String,
    browser: Browser,
    /// The preview, keyed on the offer's index, title and size. The `Vec2` gives its aspect ratio.
    preview: Picture<(usize, String, Size), egui::Vec2>,
    work: Option<Background<Exported>>,
    copying: Option<Copying>,
    trouble: Option<String>,
}

impl Export {
    pub fn new(context: &Context, scene: &Scene, offers: Vec<Offer>, place: Rect) -> Self {
        let (sender, screenshot) = crossbeam_channel::bounded(1);
        let place = place * context.pixels_per_point();
        context.request_screenshot(move |screen| _ = sender.send(crop(&screen, place)));
        let mut dialog = Self {
            offers,
            chosen: 0,
            screenshot: Some((screenshot, FRAMES_FOR_SCREENSHOT)),
            caveat: scene.record.experiment.caveat.clone(),
            format: FileFormat::Pdf,
            size: FileFormat::Pdf.usual_size(),
            with_numbers: true,
            path: rbmscope_platform::shown_path("figure".as_ref()),
            browser: Browser::default(),
            preview: Picture::default(),
            work: None,
            copying: None,
            trouble: None,
        };
        dialog.select(0);
        dialog
    }

    /// True while the screenshot is pending. The dialog must stay hidden until then, or it would be in the picture.
    pub fn awaits_screenshot(&mut self, context: &Context) -> bool {
        let Some((screenshot, frames)) = self.screenshot.take() else {
            return false;
        };
        if let Ok(image) = screenshot.try_recv() {
            let exhibit = Exhibit {
                content: Content::Screen(image),
                caveat: self.caveat.clone(),
            };
            self.offers.push(Offer {
                name: "As on screen".to_owned(),
                exhibit,
            });
            self.select(0);
        } else if frames > 0 {
            self.screenshot = Some((screenshot, frames - 1));
        }
        context.request_repaint();
        true
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene) -> Option<Answer> {
        let finish = |news: String| {
            scene.actions.push(Action::Tell(Notice::News(news)));
            Some(Answer::Closed)
        };
        match self.work.as_mut().and_then(Background::poll) {
            Some(Ok(Exported::Saved(paths))) => {
                return finish(
                    Vec::from_iter(paths.iter().map(|path| news_of_save(path))).join(" "),
                );
            }
            Some(Ok(Exported::Text(text))) => self.put_on_clipboard(ui, Clipping::Text(text)),
            Some(Ok(Exported::Picture(image))) => {
                self.put_on_clipboard(ui, Clipping::Picture(colour_image(image)))
            }
            Some(Err(trouble)) => (self.work, self.trouble) = (None, Some(trouble.to_string())),
            None => {}
        }
        match self.copying.as_ref().and_then(Copying::has_worked) {
            Some(true) => return finish("Copied to the clipboard.".to_owned()),
            Some(false) => {
                let trouble = "The browser did not let this page use the clipboard. Download the file instead.";
                (self.copying, self.trouble) = (None, Some(trouble.to_owned()));
            }
            None => {}
        }
        ui.heading("Export");
        if self.offers.is_empty() {
            ui.label("This screen has nothing to export yet.");
            return buttons(ui, &[]).map(|_| Answer::Closed);
        }
        let height = (ui.ctx().content_rect().height() - 295.0).min(430.0);
        let (room, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        let (left, right) = room.split_left_right_at_x(room.left() + 290.0);
        place(ui, left, "choices", |ui| self.choices(ui));
        place(ui, right.with_min_x(right.left() + 16.0), "preview", |ui| {
            self.show_preview(ui, scene)
        });

        let entered = text_field(ui, &mut self.path, NEW_FILE[0]);
        self.browser.ui(
            ui,
            &scene.wake,
            PathKind::NewFile,
            &mut self.path,
            &mut self.trouble,
        );
        self.format = self.typed_format().unwrap_or(self.format);
        self.trouble
            .iter()
            .for_each(|trouble| _ = ui.colored_label(ui.visuals().error_fg_color, trouble));
        if let Some(work) = &self.work {
            ui.add(ProgressBar::new(work.progress()).show_percentage());
            ui.ctx().request_repaint_after(Duration::from_millis(100));
            self.work.take_if(|_| ui.button("Stop saving").clicked());
            return None;
        }
        let existing = Vec::from_iter(self.targets().into_iter().filter(|path| fs::is_file(path)));
        // The line is there even when it is empty, so that the dialog does not move under the pointer.
        let names = Vec::from_iter(
            existing
                .iter()
                .map(|path| path.file_name().unwrap_or_default().to_string_lossy()),
        )
        .join(" and a file ");
        ui.colored_label(
            ui.visuals().warn_fg_color,
            if names.is_empty() {
                " ".to_owned()
            } else {
                format!("There is a file {names} already.")
            },
        );
        let replaces = !existing.is_empty();
        let verb = if replaces { "Replace it" } else { NEW_FILE[1] };
        match buttons(ui, &[verb, "Copy to the clipboard"])
            .or((entered && !replaces).then_some(0))?
        {
            0 if self.path.trim().is_empty() => {
                self.trouble = Some("Type a path first.".to_owned())
            }
            0 => self.save(scene),
            1 => self.copy(scene),
            _ => return Some(Answer::Closed),
        }
        None
    }

    fn put_on_clipboard(&mut self, ui: &Ui, clipping: Clipping) {
        (self.work, self.copying) = (None, Some(Copying::begin(ui.ctx(), clipping)));
    }

    fn exhibit(&self) -> &Exhibit {
        &self.offers[self.chosen].exhibit
    }

    fn select(&mut self, chosen: usize) {
        let Some(Offer { name, exhibit }) = self.offers.get(chosen) else {
            return;
        };
        self.chosen = chosen;
        self.format = if exhibit.formats().contains(&self.format) {
            self.format
        } else {
            exhibit.formats()[0]
        };
        let name = format!("{}.{}", store::file_stem(name), self.format.ending());
        self.path = typed_path(&self.path)
            .with_file_name(name)
            .display()
            .to_string();
    }

    fn typed_format(&self) -> Option<FileFormat> {
        let ending = store::extension(&typed_path(&self.path));
        self.exhibit()
            .formats()
            .iter()
            .copied()
            .find(|format| format.ending() == ending)
    }

    /// Whether the chosen format lacks numbers that a CSV beside it could hold.
    fn can_add_numbers(&self) -> bool {
        self.format != FileFormat::Csv && self.exhibit().formats().contains(&FileFormat::Csv)
    }

    /// The figure's file, and then that of its numbers.
    fn targets(&self) -> Vec<PathBuf> {
        let path = rbmscope_platform::output_path(&typed_path(&self.path));
        let path = if path.extension().is_some() {
            path
        } else {
            path.with_extension(self.format.ending())
        };
        let numbers = (self.with_numbers && self.can_add_numbers()).then(|| numbers_beside(&path));
        std::iter::once(path).chain(numbers).collect()
    }

    fn choices(&mut self, ui: &mut Ui) {
        let (mut chosen, mut format) = (self.chosen, self.format);
        if choose(
            ui,
            "What to export",
            &mut chosen,
            self.offers
                .iter()
                .map(|offer| offer.name.clone())
                .enumerate(),
        ) {
            return self.select(chosen);
        }
        let described = |&format: &FileFormat| match format {
            FileFormat::Pdf => (
                format,
                "PDF",
                "For a paper: it scales, and holds its fonts.",
            ),
            FileFormat::Latex => (format, "LaTeX", "A table for a paper."),
            FileFormat::Png => (format, "PNG", "A picture."),
            FileFormat::Svg => (
                format,
                "SVG",
                "A drawing that scales, with its text as text.",
            ),
            FileFormat::Csv => (format, "CSV", "The numbers."),
            FileFormat::Gif => (
                format,
                "GIF",
                "A film through the moments that the timeline keeps.",
            ),
        };
        let formats: Vec<_> = self.exhibit().formats().iter().map(described).collect();
        ui.horizontal(|ui| segmented(ui, &mut format, &formats));
        if format != self.format {
            // A film of the size for print would be needlessly large.
            if format == FileFormat::Gif {
                self.size = format.usual_size();
            }
            self.path = typed_path(&self.path)
                .with_extension(format.ending())
                .display()
                .to_string();
            self.format = format;
        }
        if self.can_add_numbers() {
            ui.checkbox(&mut self.with_numbers, "Also save its numbers, as CSV");
        }
        let Some(title) = self.offers[self.chosen]
            .exhibit
            .title_mut()
            .filter(|_| format.is_drawn())
        else {
            return;
        };
        ui.label("Title");
        named(
            ui.add(
                TextEdit::singleline(title)
                    .id_salt("title")
                    .hint_text("none"),
            ),
            Role::TextInput,
            "Title",
        );
        size::choose_size(ui, &mut self.size);
    }

    fn show_preview(&mut self, ui: &mut Ui, scene: &Scene) {
        if let (FileFormat::Latex, Content::Arms(printed, _)) =
            (self.format, &self.exhibit().content)
        {
            egui::ScrollArea::both().show(ui, |ui| {
                ui.add(Label::new(RichText::new(printed.latex()).monospace()).extend())
            });
            return;
        }
        if let Some(table) = (self.format == FileFormat::Csv)
            .then(|| self.exhibit().table())
            .flatten()
        {
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.weak(format!("Rows: {}", table.len() - 1));
            for row in table.iter().take(16) {
                ui.add(Label::new(RichText::new(row.join(", ")).monospace()).truncate());
            }
            return;
        }
        let (room, mut exhibit) = (ui.available_rect_before_wrap(), self.exhibit().clone());
        let key = (
            self.chosen,
            exhibit.title_mut().cloned().unwrap_or_default(),
            self.size,
        );
        let drawn = self.preview.update_in_worker(
            ui,
            key,
            &scene.wake,
            |(.., size)| (exhibit, size),
            PaintPreview,
        );
        if let Some(drawn) = drawn {
            let rect = Rect::from_center_size(
                room.center(),
                *drawn.about * (room.size() / *drawn.about).min_elem(),
            );
            drawn.tiles(ui, 1, 1, |_| rect);
            named(
                ui.allocate_rect(rect, Sense::hover()),
                Role::Image,
                "Preview",
            );
        }
    }

    fn save(&mut self, scene: &Scene) {
        let inputs: Vec<PathBuf> = scene
            .record
            .experiment
            .paths()
            .into_iter()
            .map(|(_, input)| input)
            .collect();
        let input = (self.targets(), self.exhibit().clone(), self.size, inputs);
        self.trouble = None;
        self.work = Some(Background::spawn_unreported(&scene.wake, input, SaveFigure));
    }

    /// Copies to the clipboard. CSV is copied as tab-separated text for a spreadsheet, LaTeX as its source, and other formats as a picture.
    fn copy(&mut self, scene: &Scene) {
        let input = (self.exhibit().clone(), self.size, self.format);
        self.work = Some(Background::spawn_unreported(&scene.wake, input, CopyFigure));
    }
}
