//! Limits on the size of the data that can be read.

pub const MOST_PIXELS: usize = 65_536;
/// The limit on rows times pixels. It is four times lower in a browser, where addresses have 32 bits.
pub const MOST_VALUES: usize = 1 << if usize::BITS > 32 { 31 } else { 29 };
pub const MOST_CLASSES: usize = 256;
/// Each value takes at least a digit and a separator, so text within this limit cannot exceed `MOST_VALUES`.
pub(super) const MOST_TEXT_BYTES: u64 = 2 * MOST_VALUES as u64;
