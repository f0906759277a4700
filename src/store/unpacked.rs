//! Keeps the files that came inside an archive or a link, since the experiment names them by their paths from then on.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::disk::{self, Scratch};
use super::{At, StoreError};
use crate::data::hex;
use crate::platform::{self, fs};

/// The folder of the files that `identity` tells apart from all others. `fill` writes them, unless they are there.
pub(super) fn keep(
    identity: &[u8],
    fill: impl FnOnce(&Path) -> Result<(), StoreError>,
) -> Result<PathBuf, StoreError> {
    let home = platform::own_folder("unpacked").unwrap_or_else(fs::temporary_files);
    let folder = home.join(hex(&Sha256::digest(identity)[..8]));
    if !fs::exists(&folder) {
        disk::create_folder(&home)?;
        let scratch = Scratch::inside(&home)?;
        fill(&scratch.0)?;
        // Another program may have been quicker.
        if let Err(cause) = fs::rename(&scratch.0, &folder)
            && !fs::exists(&folder)
        {
            return Err(cause).at(&folder);
        }
    }
    Ok(folder)
}
