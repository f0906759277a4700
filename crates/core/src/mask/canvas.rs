//! Pixels lie on a torus, row by row, and each hidden unit is anchored at one of them.

/// The sizes of the image and the layers, which a mask is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Canvas {
    pub width: usize,
    pub height: usize,
    pub hidden: usize,
    /// Label units come after the pixels, and are linked to every hidden unit.
    pub classes: usize,
}

impl Canvas {
    pub fn pixels(&self) -> usize {
        self.width * self.height
    }

    /// A unit's (row, column). The anchors form lines that are as evenly spaced as their number allows.
    pub fn anchor(&self, unit: usize) -> (usize, usize) {
        let lines = ((self.hidden * self.height) as f64 / self.width as f64)
            .sqrt()
            .round() as usize;
        let lines = lines.clamp(1, self.height.min(self.hidden));
        let line = unit * lines / self.hidden;
        let first_of = |line: usize| (line * self.hidden).div_ceil(lines);
        let (first, count) = (first_of(line), first_of(line + 1) - first_of(line));
        (
            line * self.height / lines,
            (unit - first) * self.width / count,
        )
    }

    /// The offset [down, right] from one (row, column) to another, by the shorter way round the torus. Halfway round
    /// counts as negative.
    #[inline]
    pub fn offset(&self, from: (usize, usize), to: (usize, usize)) -> [i32; 2] {
        let shortest = |from: usize, to: usize, length: usize| {
            let forward = if to >= from {
                to - from
            } else {
                to + length - from
            };
            forward as i32
                - if forward >= length.div_ceil(2) {
                    length as i32
                } else {
                    0
                }
        };
        [
            shortest(from.0, to.0, self.height),
            shortest(from.1, to.1, self.width),
        ]
    }

    /// The pixel at an offset from (row, column), wrapping round the torus.
    pub fn pixel_at(&self, (row, column): (usize, usize), [down, right]: [i32; 2]) -> usize {
        let wrap = |at: usize, step: i32, length: usize| {
            (at as i64 + i64::from(step)).rem_euclid(length as i64) as usize
        };
        wrap(row, down, self.height) * self.width + wrap(column, right, self.width)
    }
}
