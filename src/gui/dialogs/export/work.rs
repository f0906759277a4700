//! The work of the Export dialog, which runs in the background.

use std::path::PathBuf;

use egui::{ColorImage, Rect, vec2};
use rbmscope_figures::{Content, Exhibit, FileFormat, Image, Size};
use rbmscope_lab::runner::{Control, Job};
use rbmscope_lab::store;
use serde::{Deserialize, Serialize};

use crate::gui::widgets::Painting;

/// The longest side of a preview, in pixels. Plots get less, since thin lines look better drawn small. Tiles get more,
/// since their layout depends on the real size.
const PLOT_PREVIEW: f64 = 1100.0;
const TILES_PREVIEW: f64 = 2000.0;

#[derive(Serialize, Deserialize)]
pub enum Exported {
    Saved(Vec<PathBuf>),
    /// Text to put on the clipboard.
    Text(String),
    Picture(Image),
}

pub fn crop(screen: &ColorImage, place: Rect) -> Image {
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

/// Saves the figure to each path in the format that the path ends in, unless that would overwrite one of the experiment's input files.
pub struct SaveFigure;

impl Job for SaveFigure {
    type Input = (Vec<PathBuf>, Exhibit, Size, Vec<PathBuf>);
    type Output = Exported;

    fn run(
        (paths, exhibit, size, inputs): Self::Input,
        control: &Control<Self::Output>,
    ) -> anyhow::Result<()> {
        paths
            .iter()
            .try_for_each(|path| store::protect_inputs(path, &inputs))?;
        for path in &paths {
            rbmscope_figures::save_exhibit(path, &exhibit, size, &|share| {
                control.on_progress(share)
            })?;
        }
        control.give(Exported::Saved(paths));
        Ok(())
    }
}

/// Makes the picture or the text for the clipboard.
pub struct CopyFigure;

impl Job for CopyFigure {
    type Input = (Exhibit, Size, FileFormat);
    type Output = Exported;

    fn run(
        (exhibit, size, format): Self::Input,
        control: &Control<Self::Output>,
    ) -> anyhow::Result<()> {
        let copied = match (format, &exhibit.content) {
            (FileFormat::Latex, Content::Arms(printed, _)) => Some(Exported::Text(printed.latex())),
            (FileFormat::Csv, _) => exhibit
                .table()
                .map(|table| Exported::Text(store::tabbed_text(&table))),
            _ => exhibit.image(size).map(Exported::Picture),
        };
        control.give(copied.ok_or_else(|| anyhow::anyhow!("There is nothing to copy."))?);
        Ok(())
    }
}
