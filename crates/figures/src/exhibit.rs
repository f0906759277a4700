//! Everything that can be exported from a view, and the file formats available for each kind.

use serde::{Deserialize, Serialize};

use super::figure::Figure;
use super::page::{Page, Size};
use super::plate::{self, Arrangement};
use super::{Image, LinkPicture, Sheet, plot};
use crate::Heatmap;
use rbmscope_lab::history::Record;

/// The index of the caveat column in a plot's CSV. It comes before `seeds`, because scripts may
/// read columns by position.
const PLOT_CAVEAT_COLUMN: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Png,
    Svg,
    Csv,
    Gif,
}

impl FileFormat {
    pub fn ending(self) -> &'static str {
        ["png", "svg", "csv", "gif"][self as usize]
    }

    pub fn usual_size(self) -> Size {
        if self == Self::Gif {
            Size::new(960, 600)
        } else {
            Size::new(1600, 1000)
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Content {
    Plot(Figure),
    Heatmap(Heatmap),
    Links(LinkPicture),
    Sheet(Sheet),
    /// A header, then rows.
    Table(Vec<Vec<String>>),
    /// A screenshot of a view.
    Screen(Image),
}

/// Content to export, with the caveat of the experiment that it came from. The caveat appears in every format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Exhibit {
    pub content: Content,
    pub caveat: String,
}

impl Exhibit {
    pub fn new(record: &Record, content: Content) -> Self {
        Self {
            content,
            caveat: record.experiment.caveat.clone(),
        }
    }

    pub fn formats(&self) -> &'static [FileFormat] {
        match self.content {
            Content::Plot(_) | Content::Heatmap(_) => {
                &[FileFormat::Png, FileFormat::Svg, FileFormat::Csv]
            }
            Content::Links(_) => &[FileFormat::Png, FileFormat::Gif],
            Content::Table(_) => &[FileFormat::Csv],
            Content::Sheet(_) => &[FileFormat::Png, FileFormat::Csv],
            Content::Screen(_) => &[FileFormat::Png],
        }
    }

    /// Returns the title for editing. A picture of links appends the epoch to its title. An empty title takes no space.
    pub fn title_mut(&mut self) -> Option<&mut String> {
        match &mut self.content {
            Content::Plot(Figure { title, .. })
            | Content::Sheet(Sheet { title, .. })
            | Content::Heatmap(Heatmap { title, .. }) => Some(title),
            Content::Links(links) => Some(&mut links.name),
            Content::Table(_) | Content::Screen(_) => None,
        }
    }

    /// Draws the exhibit, unless it is a table. A screenshot ignores `size` and keeps its own.
    pub fn image(&self, size: Size) -> Option<Image> {
        Some(match &self.content {
            Content::Plot(figure) => plot::draw(figure, &self.caveat, size).into_image(),
            Content::Heatmap(map) => map.draw(&self.caveat, size).into_image(),
            Content::Links(links) => links.draw(&links.shown, &self.caveat, size).0,
            Content::Sheet(sheet) => {
                let colour = |at: plate::Place| sheet.tiles[at.tile].colours[at.pixel];
                let arrangement = Arrangement::Tiles {
                    shape: sheet.shape,
                    count: sheet.tiles.len(),
                    rows: &sheet.rows,
                    headings: &sheet.headings,
                };
                plate::draw(
                    [&sheet.title, &self.caveat],
                    arrangement,
                    &sheet.legend,
                    &colour,
                    size,
                )
            }
            Content::Screen(image) => self.above_caveat(image),
            Content::Table(_) => return None,
        })
    }

    pub fn svg(&self, size: Size) -> Option<String> {
        match &self.content {
            Content::Plot(figure) => Some(plot::draw(figure, &self.caveat, size).into_svg()),
            Content::Heatmap(map) => Some(map.draw(&self.caveat, size).into_svg()),
            _ => None,
        }
    }

    /// A header, then rows.
    pub fn table(&self) -> Option<Vec<Vec<String>>> {
        let mut table = match &self.content {
            Content::Plot(figure) => figure.table(),
            Content::Sheet(sheet) => sheet.table(),
            Content::Heatmap(map) => map.table(),
            Content::Table(table) => table.clone(),
            _ => return None,
        };
        let column = if matches!(self.content, Content::Plot(_)) {
            PLOT_CAVEAT_COLUMN
        } else {
            usize::MAX
        };
        for (line, row) in table
            .iter_mut()
            .enumerate()
            .filter(|_| !self.caveat.is_empty())
        {
            let cell = if line == 0 { "caveat" } else { &self.caveat };
            row.insert(column.min(row.len()), cell.to_owned());
        }
        Some(table)
    }

    fn above_caveat(&self, screen: &Image) -> Image {
        let mut page = Page::new(Size {
            width: screen.width,
            height: screen.height,
            text: 16.0,
            dpi: None,
        });
        let lines = page.wrap(&self.caveat).len();
        if lines == 0 {
            return screen.clone();
        }
        page.height += ((lines + 1) as f64 * page.em).ceil();
        page.foot(&self.caveat, "");
        let mut image = page.into_image();
        image.pixels[..screen.pixels.len()].copy_from_slice(&screen.pixels);
        image
    }
}
