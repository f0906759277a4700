//! NumPy arrays of any usual number type, with their size checked before anything is allocated.

use std::io::{Read, Seek};

use ndarray::ArrayD;
use ndarray_npy::{ReadNpyError, ReadNpyExt, ReadableElement};

use crate::data::read_npy_header;
use crate::experiment::MOST_LINKS;

pub(super) struct Npy(Vec<u8>);

impl Npy {
    pub fn read(file: impl Read) -> Result<Self, String> {
        let mut bytes = Vec::new();
        file.take(8 * MOST_LINKS as u64 + (1 << 16)).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        let mut values = bytes.as_slice();
        let shape = read_npy_header(&mut values)?.shape;
        match shape.iter().fold(1_usize, |count, &length| count.saturating_mul(length)) {
            count if count > MOST_LINKS => Err(format!("its shape {shape:?} is past the limit of {MOST_LINKS} links")),
            count if count > values.len() => Err(format!("it is cut off: the header promises the shape {shape:?}")),
            _ => Ok(Self(bytes)),
        }
    }

    pub fn exactly<T: ReadableElement>(&self) -> Result<ArrayD<T>, String> {
        ArrayD::read_npy(self.0.as_slice()).map_err(|error| error.to_string())
    }

    pub fn numbers(&self) -> Result<ArrayD<f32>, String> {
        macro_rules! try_types {
            ($($type:ty => $convert:expr),*) => {$(
                match ArrayD::<$type>::read_npy(self.0.as_slice()) {
                    Err(ReadNpyError::WrongDescriptor(_)) => {}
                    read => return read.map(|array| array.mapv($convert)).map_err(|error| error.to_string()),
                }
            )*};
        }
        try_types!(f32 => |v| v, f64 => |v| v as f32, bool => f32::from, u8 => f32::from, i8 => f32::from);
        try_types!(u16 => f32::from, i16 => f32::from, i32 => |v| v as f32, u32 => |v| v as f32, i64 => |v| v as f32, u64 => |v| v as f32);
        Err("its values must be 32- or 64-bit floats, integers or booleans".to_owned())
    }
}

pub(super) struct Npz<R>(zip::ZipArchive<R>);

impl<R: Read + Seek> Npz<R> {
    pub fn open(file: R) -> Result<Self, String> {
        zip::ZipArchive::new(file).map(Self).map_err(|error| format!("this is not a whole .npz file ({error})"))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.index_for_name(&format!("{name}.npy")).is_some()
    }

    pub fn optional<T>(
        &mut self,
        name: &str,
        convert: impl FnOnce(&Npy) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let array = match self.0.by_name(&format!("{name}.npy")) {
            Err(zip::result::ZipError::FileNotFound) => return Ok(None),
            entry => entry.map_err(|error| error.to_string()).and_then(Npy::read),
        };
        array.and_then(|array| convert(&array)).map(Some).map_err(|cause| format!("array `{name}`: {cause}"))
    }
}
