//! The values of a data set, at a byte each for as long as that holds them exactly.

#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    Bytes(Vec<u8>),
    Floats(Vec<f32>),
}

/// Runs the same code on either kind of vector.
macro_rules! either {
    ($numbers:expr, $values:ident => $body:expr) => {
        match $numbers {
            Numbers::Bytes($values) => $body,
            Numbers::Floats($values) => $body,
        }
    };
}

impl Numbers {
    pub(super) fn with_capacity(count: usize) -> Self {
        Self::Bytes(Vec::with_capacity(count))
    }

    pub(super) fn len(&self) -> usize {
        either!(self, values => values.len())
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> f32 {
        match self {
            Self::Bytes(values) => values[index].into(),
            Self::Floats(values) => values[index],
        }
    }

    #[inline]
    pub(super) fn push(&mut self, value: f32) {
        match self {
            Self::Bytes(values) if f32::from(value as u8) == value => values.push(value as u8),
            Self::Bytes(values) => {
                let mut floats = Vec::with_capacity(values.capacity());
                floats.extend(values.iter().copied().map(f32::from).chain([value]));
                *self = Self::Floats(floats);
            }
            Self::Floats(values) => values.push(value),
        }
    }

    /// The lowest and the highest value.
    pub(super) fn range(&self) -> [f32; 2] {
        match self {
            Self::Bytes(values) => {
                values.iter().fold([u8::MAX, 0], |[low, high], &value| [low.min(value), high.max(value)]).map(f32::from)
            }
            Self::Floats(values) => values.iter().copied().fold(NO_RANGE, widen),
        }
    }

    /// The values at these places, in their order.
    pub(super) fn pick(&self, places: impl Iterator<Item = usize>) -> Self {
        match self {
            Self::Bytes(values) => Self::Bytes(places.map(|place| values[place]).collect()),
            Self::Floats(values) => Self::Floats(places.map(|place| values[place]).collect()),
        }
    }

    pub(super) fn remove_column(&mut self, columns: usize, column: usize) {
        let rows = self.len() / columns;
        either!(self, values => {
            for row in 0..rows {
                let after = row * columns + column + 1;
                values.copy_within(after..(after + columns - 1).min(rows * columns), after - row - 1);
            }
            values.truncate(rows * (columns - 1));
        });
    }

    /// Fills rows of `columns` up to `wider` with zeros.
    pub(super) fn widen_rows(&mut self, columns: usize, wider: usize) {
        let rows = self.len() / columns;
        either!(self, values => {
            values.resize(rows * wider, Default::default());
            for row in (0..rows).rev() {
                values.copy_within(row * columns..(row + 1) * columns, row * wider);
                values[row * wider + columns..(row + 1) * wider].fill(Default::default());
            }
        });
    }
}

pub(super) const NO_RANGE: [f32; 2] = [f32::MAX, f32::MIN];

pub(super) fn widen([low, high]: [f32; 2], value: f32) -> [f32; 2] {
    [low.min(value), high.max(value)]
}
