//! The marks on a figure's points, as shapes that the window and the exporter both paint.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Marker {
    /// A small circle, for the points of a line.
    Dot,
    Circle,
    Ring,
    Cross,
    Diamond,
    Square,
    Up,
    Down,
    Star,
    Left,
    Right,
    Plus,
    Hourglass,
    BowTie,
}

/// The shapes that tell an exported figure's curves apart without their colours.
pub const SYMBOLS: [Marker; 10] = [
    Marker::Circle,
    Marker::Square,
    Marker::Up,
    Marker::Star,
    Marker::Down,
    Marker::Plus,
    Marker::Left,
    Marker::Hourglass,
    Marker::Right,
    Marker::BowTie,
];

/// Lengths are in units of a marker's radius, and y runs down.
pub enum Outline {
    Disc(f64),
    Ring(f64),
    Polygon(&'static [[f64; 2]]),
    Strokes(&'static [[[f64; 2]; 2]]),
}

impl Marker {
    pub fn outline(self) -> Outline {
        match self {
            Self::Dot => Outline::Disc(0.6),
            Self::Circle => Outline::Disc(1.0),
            Self::Ring => Outline::Ring(1.5),
            Self::Cross => {
                Outline::Strokes(&[[[-1.0, -1.0], [1.0, 1.0]], [[-1.0, 1.0], [1.0, -1.0]]])
            }
            Self::Diamond => {
                Outline::Polygon(&[[0.0, -1.25], [1.25, 0.0], [0.0, 1.25], [-1.25, 0.0]])
            }
            Self::Square => Outline::Polygon(&[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]]),
            Self::Star => Outline::Polygon(&[
                [0.0, -1.45],
                [0.35, -0.49],
                [1.38, -0.45],
                [0.57, 0.19],
                [0.85, 1.17],
                [0.0, 0.6],
                [-0.85, 1.17],
                [-0.57, 0.19],
                [-1.38, -0.45],
                [-0.35, -0.49],
            ]),
            Self::Plus => Outline::Polygon(&[
                [-0.4, -1.2],
                [0.4, -1.2],
                [0.4, -0.4],
                [1.2, -0.4],
                [1.2, 0.4],
                [0.4, 0.4],
                [0.4, 1.2],
                [-0.4, 1.2],
                [-0.4, 0.4],
                [-1.2, 0.4],
                [-1.2, -0.4],
                [-0.4, -0.4],
            ]),
            Self::Left => Outline::Polygon(&[[-1.2, 0.0], [0.7, -1.1], [0.7, 1.1]]),
            Self::Right => Outline::Polygon(&[[1.2, 0.0], [-0.7, 1.1], [-0.7, -1.1]]),
            Self::Hourglass => {
                Outline::Polygon(&[[-1.0, -1.1], [1.0, -1.1], [-1.0, 1.1], [1.0, 1.1]])
            }
            Self::BowTie => Outline::Polygon(&[[-1.1, -1.0], [-1.1, 1.0], [1.1, -1.0], [1.1, 1.0]]),
            Self::Up => Outline::Polygon(&[[0.0, -1.2], [1.1, 0.7], [-1.1, 0.7]]),
            Self::Down => Outline::Polygon(&[[0.0, 1.2], [-1.1, -0.7], [1.1, -0.7]]),
        }
    }
}

/// Returns the factor for the marker radius in a series with this many markers, so that they do not hide the line.
pub fn crowding(markers: usize) -> f64 {
    if markers > 30 { 0.55 } else { 1.0 }
}
