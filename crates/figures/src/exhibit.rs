//! Everything that can be exported from a view, and the file formats available for each kind.

use serde::{Deserialize, Serialize};

use super::figure::Figure;
use super::page::Page;
use super::plate::{self, Arrangement};
use super::{Image, LinkPicture, Sheet, plot};
use crate::arm_table::Printed;
use crate::tables::{Histograms, Logos};
use crate::{Heatmap, Size};
use rbmscope_lab::history::Record;

/// The index of the caveat column in a plot's CSV. It comes before `seeds`, because scripts may
/// read columns by position.
const PLOT_CAVEAT_COLUMN: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileFormat {
    Pdf,
    Png,
    Svg,
    Csv,
    Gif,
    Latex,
}

impl FileFormat {
    pub fn ending(self) -> &'static str {
        ["pdf", "png", "svg", "csv", "gif", "tex"][self as usize]
    }

    pub fn usual_size(self) -> Size {
        match self {
            Self::Pdf => Size::COLUMN,
            Self::Gif => Size::new(960, 600, None),
            _ => Size::new(1600, 1000, None),
        }
    }

    /// True for a picture, and false for a table.
    pub fn is_drawn(self) -> bool {
        !matches!(self, Self::Csv | Self::Latex)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Content {
    Plot(Figure),
    Heatmap(Heatmap),
    Links(LinkPicture),
    Sheet(Sheet),
    Histograms(Histograms),
    Logos(Logos),
    /// The table of arms as it is printed, and with every digit.
    Arms(Printed, Vec<Vec<String>>),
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
        use FileFormat::{Csv, Gif, Latex, Pdf, Png, Svg};
        match self.content {
            Content::Links(_) => &[Pdf, Png, Svg, Gif, Csv],
            Content::Arms(..) => &[Latex, Csv],
            Content::Table(_) => &[Csv],
            Content::Screen(_) => &[Png],
            _ => &[Pdf, Png, Svg, Csv],
        }
    }

    /// Returns the title for editing. A picture of links appends the epoch to its title. An empty title takes no space.
    pub fn title_mut(&mut self) -> Option<&mut String> {
        match &mut self.content {
            Content::Plot(Figure { title, .. })
            | Content::Sheet(Sheet { title, .. })
            | Content::Heatmap(Heatmap { title, .. })
            | Content::Histograms(Histograms { title, .. })
            | Content::Logos(Logos { title, .. }) => Some(title),
            Content::Links(links) => Some(&mut links.name),
            Content::Arms(..) | Content::Table(_) | Content::Screen(_) => None,
        }
    }

    pub(crate) fn page(&self, size: Size) -> Option<Page> {
        Some(match &self.content {
            Content::Histograms(histograms) => histograms.draw(&self.caveat, size),
            Content::Logos(logos) => logos.draw(&self.caveat, size),
            Content::Plot(figure) => plot::draw(figure, &self.caveat, size),
            Content::Heatmap(map) => map.draw(&self.caveat, size),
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
            Content::Arms(..) | Content::Table(_) | Content::Screen(_) => return None,
        })
    }

    /// Draws the exhibit, unless it is a table. A screenshot ignores `size` and keeps its own.
    pub fn image(&self, size: Size) -> Option<Image> {
        match &self.content {
            Content::Screen(image) => Some(self.above_caveat(image)),
            _ => self.page(size).map(Page::into_image),
        }
    }

    pub fn svg(&self, size: Size) -> Option<String> {
        self.page(size).map(Page::into_svg)
    }

    /// A header, then rows.
    pub fn table(&self) -> Option<Vec<Vec<String>>> {
        let mut table = match &self.content {
            Content::Plot(figure) => figure.table(),
            Content::Sheet(sheet) => sheet.table(),
            Content::Heatmap(map) => map.table(),
            Content::Links(links) => links.table(),
            Content::Histograms(histograms) => histograms.table(),
            Content::Logos(logos) => logos.table(),
            Content::Arms(_, table) | Content::Table(table) => table.clone(),
            Content::Screen(_) => return None,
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
        let lines = page.wrap_note(&self.caveat).len();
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
