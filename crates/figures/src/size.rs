//! The size of an exported picture, and of its letters.

use serde::{Deserialize, Serialize};

/// Normal text has at least this many points by default. The smallest letters of a figure then have 7.
const TEXT_POINTS: f64 = 8.0;
/// A picture without a resolution is taken to have a screen's.
const SCREEN_DPI: f64 = 96.0;

/// The size of an exported picture and its font size, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub width: usize,
    pub height: usize,
    pub text: f64,
    /// Pixels per inch, if the picture is meant for print.
    pub dpi: Option<f64>,
}

impl Size {
    pub const SIDES: std::ops::RangeInclusive<usize> = 200..=8000;
    pub const COLUMN: Self = Self::in_inches([3.5, 3.0], 300.0, TEXT_POINTS);
    pub const TWO_COLUMNS: Self = Self::in_inches([7.0, 4.0], 300.0, 9.0);
    pub const SLIDE: Self = Self::in_inches([40.0 / 3.0, 7.5], 144.0, 20.0);

    /// The usual sizes, each with its word on the command line and its name in the window.
    pub const NAMED: [(Self, &str, &str); 3] = [
        (Self::COLUMN, "column", "One column"),
        (Self::TWO_COLUMNS, "two-columns", "Two columns"),
        (Self::SLIDE, "slide", "Slide"),
    ];

    const fn in_inches([width, height]: [f64; 2], dpi: f64, points: f64) -> Self {
        Self {
            width: (width * dpi).round() as usize,
            height: (height * dpi).round() as usize,
            text: (points * dpi / 72.0).ceil(),
            dpi: Some(dpi),
        }
    }

    /// Chooses a font size in proportion to the picture, but large enough to read at this resolution.
    pub fn new(width: usize, height: usize, dpi: Option<f64>) -> Self {
        let size = Self {
            width,
            height,
            text: 0.0,
            dpi,
        };
        let in_proportion = (((width * height) as f64).sqrt() / 40.0)
            .min(width.min(height) as f64 / 20.0)
            .round();
        let readable = (TEXT_POINTS / size.points_in_a_pixel()).ceil();
        Self {
            text: in_proportion.max(readable).min(size.largest_text()),
            ..size
        }
    }

    /// The largest font size that still leaves room for the picture.
    pub fn largest_text(self) -> f64 {
        (self.width.min(self.height) / 14) as f64
    }

    pub(crate) fn points_in_a_pixel(self) -> f64 {
        72.0 / self.dpi.unwrap_or(SCREEN_DPI)
    }

    /// The size of the figure's smallest letters, in points.
    pub fn smallest_points(self) -> f64 {
        crate::page::SMALL * self.text.min(self.largest_text()) * self.points_in_a_pixel()
    }
}
