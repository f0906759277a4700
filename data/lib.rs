//! The built-in digits, as gzipped IDX files. `README.md` says where they come from.

pub static TRAINING_IMAGES: &[u8] = include_bytes!("digits/train-images-idx3-ubyte.gz");
pub static TRAINING_LABELS: &[u8] = include_bytes!("digits/train-labels-idx1-ubyte.gz");
pub static TEST_IMAGES: &[u8] = include_bytes!("digits/t10k-images-idx3-ubyte.gz");
pub static TEST_LABELS: &[u8] = include_bytes!("digits/t10k-labels-idx1-ubyte.gz");
