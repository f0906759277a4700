//! The Export dialog, which previews a view's figure or table and saves or copies it.

use std::path::PathBuf;
use std::time::Duration;

use crossbeam_channel::Receiver;
use egui::{
    ColorImage, Context, DragValue, Label, ProgressBar, Rect, RichText, Role, Sense, TextEdit, Ui,
    vec2,
};
use rbmscope_figures::{Content, Exhibit, FileFormat, Image, Size};
use rbmscope_lab::runner::{Background, Control, Job};
use rbmscope_lab::store;
use rbmscope_platform::fs;
use serde::{Deserialize, Serialize};

use super::browse::{Browser, PathKind, typed_path};
use super::clipboard::Copying;
use super::parts::NEW_FILE;
use super::{Answer, buttons, text_field};
use crate::gui::offers::Offer;
use crate::gui::scene::{Action, Notice, Scene};
use crate::gui::system::Clipping;
use crate::gui::widgets::{Painting, Picture, choose, colour_image, named, place, segmented};

/// How many frames to wait for a screenshot. Without a renderer, none ever arrives.
const FRAMES_FOR_SCREENSHOT: u8 = 3;
/// The longest side of a preview, in pixels. Plots get less, since thin lines look better drawn small. Tiles get more,
/// since their layout depends on the real size.
const PLOT_PREVIEW: f64 = 1100.0;
const TILES_PREVIEW: f64 = 2000.0;
const COLUMN: [usize; 2] = [1050, 750];
const COLUMN_DPI: f64 = 300.0;
const SIZES: [(&str, [usize; 2]); 4] = [
    ("Page", [1600, 1000]),
    ("Column", COLUMN),
    ("Slide", [1920, 1080]),
    ("Web", [960, 600]),
];

#[derive(Serialize, Deserialize)]
pub enum Exported {
    Saved(PathBuf),
    /// Text to put on the clipboard.
    Text(String),
    Picture(Image),
}

pub struct Export {
    offers: Vec<Offer>,
    chosen: usize,
    /// The channel that delivers the screenshot, and the number of frames left to wait for it.
    screenshot: Option<(Receiver<Image>, u8)>,
    caveat: String,
    format: FileFormat,
    size: Size,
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
            format: FileFormat::Png,
            size: FileFormat::Png.usual_size(),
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
            Some(Ok(Exported::Saved(path))) => {
                return finish(crate::gui::system::news_of_save(&path));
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
            ui.label("This view has nothing to export yet.");
            return buttons(ui, &[]).map(|_| Answer::Closed);
        }
        let height = (ui.ctx().content_rect().height() - 290.0).min(380.0);
        let (room, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        let (left, right) = room.split_left_right_at_x(room.left() + 260.0);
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
        let replaces = fs::is_file(self.target());
        let verb = if replaces {
            "Replace the file"
        } else {
            NEW_FILE[1]
        };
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

    fn target(&self) -> PathBuf {
        let path = rbmscope_platform::output_path(&typed_path(&self.path));
        if path.extension().is_some() {
            path
        } else {
            path.with_extension(self.format.ending())
        }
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
            self.size = if self.size == self.format.usual_size() {
                format.usual_size()
            } else {
                self.size
            };
            self.path = typed_path(&self.path)
                .with_extension(format.ending())
                .display()
                .to_string();
            self.format = format;
        }
        let Some(title) = self.offers[self.chosen]
            .exhibit
            .title_mut()
            .filter(|_| format != FileFormat::Csv)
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
        choose_size(ui, &mut self.size);
    }

    fn show_preview(&mut self, ui: &mut Ui, scene: &Scene) {
        if let Some(table) = (self.format == FileFormat::Csv)
            .then(|| self.exhibit().table())
            .flatten()
        {
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.weak(format!("{} rows", table.len() - 1));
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
        let input = (self.target(), self.exhibit().clone(), self.size, inputs);
        self.trouble = None;
        self.work = Some(Background::spawn_unreported(&scene.wake, input, SaveFigure));
    }

    /// Copies to the clipboard. CSV is copied as tab-separated text for a spreadsheet, and other formats as a picture.
    fn copy(&mut self, scene: &Scene) {
        let input = (
            self.exhibit().clone(),
            self.size,
            self.format == FileFormat::Csv,
        );
        self.work = Some(Background::spawn_unreported(&scene.wake, input, CopyFigure));
    }
}

fn choose_size(ui: &mut Ui, size: &mut Size) {
    let (before, mut sides) = ([size.width, size.height], [size.width, size.height]);
    ui.label("Size in pixels");
    ui.horizontal(|ui| {
        segmented(
            ui,
            &mut sides,
            &SIZES.map(|(name, sides)| (sides, name, "A usual size.")),
        )
    });
    ui.horizontal(|ui| {
        for (side, name) in sides.iter_mut().zip(["Width", "Height"]) {
            ui.label(name);
            named(
                ui.add(
                    DragValue::new(side)
                        .range(Size::SIDES)
                        .update_while_editing(false),
                ),
                Role::SpinButton,
                name,
            );
        }
    });
    if sides != before {
        *size = Size {
            dpi: (sides == COLUMN).then_some(COLUMN_DPI),
            ..Size::new(sides[0], sides[1])
        };
    }
    ui.horizontal(|ui| {
        ui.label("Text size");
        let largest = size.largest_text();
        let field = DragValue::new(&mut size.text)
            .range(4.0..=largest)
            .max_decimals(0)
            .update_while_editing(false);
        named(ui.add(field), Role::SpinButton, "Text size")
            .on_hover_text("The height of the letters, in pixels.");
    });
}

fn crop(screen: &ColorImage, place: Rect) -> Image {
    let [left, top] =
        [0, 1].map(|axis| (place.min[axis] as usize).min(screen.resolution()[axis] - 1));
    let [right, bottom] =
        [0, 1].map(|axis| (place.max[axis] as usize).min(screen.resolution()[axis]));
    let (width, height) = (
        right.saturating_sub(left).max(1),
        bottom.saturating_sub(top).max(1),
    );
    let colours =
        (top..top + height).flat_map(|y| (left..left + width).map(move |x| screen[(x, y)]));
    Image {
        width,
        height,
        pixels: colours
            .map(|colour| [colour.r(), colour.g(), colour.b()])
            .collect(),
    }
}

/// Paints a small copy of the figure.
pub struct PaintPreview;

impl Painting for PaintPreview {
    type Input = (Exhibit, Size);
    type About = egui::Vec2;

    fn paint((exhibit, size): Self::Input) -> (Image, Self::About) {
        let longest = if matches!(exhibit.content, Content::Plot(_)) {
            PLOT_PREVIEW
        } else {
            TILES_PREVIEW
        };
        let scale = (longest / size.width.max(size.height) as f64).min(1.0);
        let [width, height] =
            [size.width, size.height].map(|side| (side as f64 * scale).ceil() as usize);
        let image = exhibit.image(Size {
            width,
            height,
            text: size.text * scale,
            dpi: None,
        });
        let image = image.unwrap_or_else(|| Image::from_fn(1, 1, |_, _| [255; 3]));
        let proportions = vec2(image.width as f32, image.height as f32);
        (image, proportions)
    }
}

/// Saves the figure, unless that would overwrite one of the experiment's input files.
pub struct SaveFigure;

impl Job for SaveFigure {
    type Input = (PathBuf, Exhibit, Size, Vec<PathBuf>);
    type Output = Exported;

    fn run(
        (path, exhibit, size, inputs): Self::Input,
        control: &Control<Self::Output>,
    ) -> anyhow::Result<()> {
        store::protect_inputs(&path, inputs)?;
        rbmscope_figures::save_exhibit(&path, &exhibit, size, &|share| control.on_progress(share))?;
        control.give(Exported::Saved(path));
        Ok(())
    }
}

/// Makes the picture or the text for the clipboard.
pub struct CopyFigure;

impl Job for CopyFigure {
    type Input = (Exhibit, Size, bool);
    type Output = Exported;

    fn run(
        (exhibit, size, as_numbers): Self::Input,
        control: &Control<Self::Output>,
    ) -> anyhow::Result<()> {
        let text = exhibit
            .table()
            .filter(|_| as_numbers)
            .map(|table| Exported::Text(store::tabbed_text(&table)));
        let copied = text.or_else(|| exhibit.image(size).map(Exported::Picture));
        control.give(copied.ok_or_else(|| anyhow::anyhow!("There is nothing to copy."))?);
        Ok(())
    }
}
