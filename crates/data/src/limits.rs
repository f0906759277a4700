//! The largest data that is read.

pub const MOST_PIXELS: usize = 65_536;
/// A quarter as many with the 32-bit addresses of a browser.
pub const MOST_VALUES: usize = 1 << if usize::BITS > 32 { 31 } else { 29 };
pub const MOST_CLASSES: usize = 256;
/// A value takes a digit and a separator, so no text within this holds too many.
pub(super) const MOST_TEXT_BYTES: u64 = 2 * MOST_VALUES as u64;
