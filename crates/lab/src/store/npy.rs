//! Writes NumPy arrays, and finds them in `.npz` archives.

use std::io::{BufWriter, Read, Seek, Write};

use ndarray::{ArrayBase, Data, Dimension};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;

use super::ModelError;
use rbmscope_data::Cause;
pub(super) use rbmscope_data::Npy;

/// A number type that is written to `.npy` files without conversion.
pub(super) trait Element: Copy {
    const DESCRIPTOR: &'static str;
    fn write(self, output: &mut impl Write) -> std::io::Result<()>;
    fn from_bits(bits: u64) -> Self;
}

macro_rules! element {
    ($type:ty, $descriptor:literal, $from_bits:expr) => {
        impl Element for $type {
            const DESCRIPTOR: &'static str = $descriptor;

            fn write(self, output: &mut impl Write) -> std::io::Result<()> {
                output.write_all(&self.to_le_bytes())
            }

            fn from_bits(bits: u64) -> Self {
                $from_bits(bits)
            }
        }
    };
}

element!(u8, "|u1", |bits| bits as u8);
element!(u16, "<u2", |bits| bits as u16);
element!(u64, "<u8", |bits| bits);
element!(f32, "<f4", |bits| f32::from_bits(bits as u32));
element!(f64, "<f8", f64::from_bits);

/// Writes an `.npy` array. `values` is in row-major order.
pub(super) fn write<T: Element>(
    output: impl Write,
    shape: &[usize],
    values: impl Iterator<Item = T>,
) -> std::io::Result<()> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    const ALIGNMENT: usize = 64;
    let lengths = match shape {
        [length] => format!("{length},"),
        _ => shape
            .iter()
            .map(usize::to_string)
            .collect::<Vec<_>>()
            .join(", "),
    };
    let dictionary = format!(
        "{{'descr': '{}', 'fortran_order': False, 'shape': ({lengths})}}",
        T::DESCRIPTOR
    );
    let unpadded = MAGIC.len() + size_of::<u16>() + dictionary.len() + 1;
    let header = format!(
        "{dictionary}{}\n",
        " ".repeat(ALIGNMENT - unpadded % ALIGNMENT)
    );

    let mut output = BufWriter::with_capacity(1 << 16, output);
    output.write_all(MAGIC)?;
    output.write_all(&(header.len() as u16).to_le_bytes())?;
    output.write_all(header.as_bytes())?;
    for value in values {
        value.write(&mut output)?;
    }
    output.flush()
}

pub(super) struct NpzWriter<W: Write + Seek>(zip::ZipWriter<W>);

impl<W: Write + Seek> NpzWriter<W> {
    pub fn new(output: W) -> Self {
        Self(zip::ZipWriter::new(output))
    }

    pub fn add_array<T: Element>(
        &mut self,
        name: impl AsRef<str>,
        array: &ArrayBase<impl Data<Elem = T>, impl Dimension>,
    ) -> ZipResult<()> {
        self.add_values(name.as_ref(), array.shape(), array.iter().copied())
    }

    /// Streams an array, which need not be in memory. `values` is in row-major order.
    pub fn add_values<T: Element>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: impl Iterator<Item = T>,
    ) -> ZipResult<()> {
        let bytes = shape.iter().product::<usize>() as u64 * size_of::<T>() as u64;
        let needs_zip64 = bytes + 1024 > u64::from(u32::MAX);
        // A zip file records the system that wrote it. Always record Unix, so that a model's bytes are the same
        // everywhere.
        let options = SimpleFileOptions::default()
            .system(zip::System::Unix)
            .compression_method(zip::CompressionMethod::Stored);
        self.0
            .start_file(format!("{name}.npy"), options.large_file(needs_zip64))?;
        Ok(write(&mut self.0, shape, values)?)
    }

    pub fn finish(self) -> ZipResult<()> {
        Ok(self.0.finish()?.flush()?)
    }
}

pub(super) struct Npz<R>(zip::ZipArchive<R>);

impl<R: Read + Seek> Npz<R> {
    pub fn open(file: R) -> Result<Self, ModelError> {
        zip::ZipArchive::new(file)
            .map(Self)
            .map_err(ModelError::NotWhole)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.index_for_name(&format!("{name}.npy")).is_some()
    }

    pub fn optional<T>(
        &mut self,
        name: &str,
        convert: impl FnOnce(&Npy) -> Result<T, ModelError>,
    ) -> Result<Option<T>, ModelError> {
        if !self.has(name) {
            return Ok(None);
        }
        match self.read(name).and_then(|array| convert(&array)) {
            Ok(value) => Ok(Some(value)),
            Err(cause) => Err(ModelError::InArray {
                name: name.to_owned(),
                cause: Box::new(cause),
            }),
        }
    }

    fn read(&mut self, name: &str) -> Result<Npy, ModelError> {
        let entry = self.0.by_name(&format!("{name}.npy")).map_err(Cause::Zip)?;
        let length = entry.size();
        Ok(Npy::read(entry, length)?)
    }
}
