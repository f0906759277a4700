//! Encodes an experiment or a lesson in a URL's fragment, which a browser never sends to a server.
//!
//! A fragment is a name such as `race` or `lesson-3/2`, or else `v1.` and the URL-safe Base64 of zlib-compressed JSON.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use serde::{Deserialize, Serialize};

use super::disk::{self, Scratch};
use super::experiment_file::Portable;
use super::{At, StoreError, unpacked};
use crate::experiment::{Experiment, View};
use rbmscope_core::train::Inputs;
use rbmscope_platform::fs;

const FORMAT: u32 = 1;
/// Firefox refuses a longer address.
const MOST_LETTERS: usize = 1_000_000;
const MOST_UNPACKED_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error(
        "This link is damaged, or was cut short on its way. Ask for it again, and copy it to its very end."
    )]
    Damaged,
    #[error("This link has format {0}, which needs a newer rbmscope.")]
    Newer(u32),
    #[error(
        "A link holds at most {MOST_LETTERS} letters, or {} MB unpacked, and this one is larger. Share an archive in its place.",
        MOST_UNPACKED_BYTES >> 20
    )]
    TooLarge,
    #[error(
        "Two different files are named {0}, and a link knows a file by its name alone. Rename one."
    )]
    SameName(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What was on the screen, beyond the experiment's own `view`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScreenState {
    /// The lesson's step, counted from 0, and the number of times that other seeds were asked for.
    pub step: usize,
    pub round: u64,
    pub arm: Option<String>,
    pub seed: Option<u64>,
    /// The name of the lens that units are drawn through.
    pub lens: Option<String>,
    pub enlarged: Option<View>,
    pub unscrambled: bool,
    /// The id of the arm that differences are taken from, if one was chosen.
    pub baseline: Option<String>,
    /// The name of the metric that the table is sorted by, and whether the order is descending.
    pub sorted_by: Option<(String, bool)>,
    pub exact_rule: Option<bool>,
    /// The row count of the moment that the view was rewound to.
    pub rewound: Option<u64>,
    /// If training was paused before its end, the rows that each run had seen. The recipient's runs pause there too.
    pub paused_at: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    text: String,
    /// Masks and models in Base64, by their names.
    files: BTreeMap<String, String>,
    showing: ScreenState,
}

pub struct Link {
    pub content: Content,
    pub showing: ScreenState,
}

pub enum Content {
    /// The name of a preset or a built-in lesson.
    Name(String),
    /// The text of an experiment file or a lesson file, and the folder of the masks and models that came with it.
    Text(String, PathBuf),
}

/// Returns the text after `#` if `target` is a URL or a bare fragment, and not an existing file.
pub fn fragment_of(target: &Path) -> Option<&str> {
    let text = target.to_str()?.trim().trim_start_matches(['<', '"', '\'']);
    let scheme = text
        .split_once("://")
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    let is_address = text.starts_with('#') || matches!(scheme.as_deref(), Some("http" | "https"));
    let fragment = text.split_once('#').map_or("", |(_, fragment)| fragment);
    (is_address && !fs::exists(target)).then_some(fragment)
}

/// Joins a site and a fragment into a URL. `site` is as the user typed it, and may be empty.
pub fn address(site: &str, fragment: &str) -> String {
    let site = site.split('#').next().unwrap_or_default().trim();
    let scheme = if site.is_empty() || site.contains("://") {
        ""
    } else {
        "https://"
    };
    format!("{scheme}{site}#{fragment}")
}

/// The fragment for a preset, or for a built-in lesson at `step`, counted from 0.
pub fn of_name(name: &str, step: usize) -> String {
    match step {
        0 => name.to_owned(),
        _ => format!("{name}/{}", step + 1),
    }
}

/// The fragment for an experiment. The user's data files are not included, and are named without their folders.
pub fn of_experiment(
    experiment: &Experiment,
    inputs: &Inputs,
    showing: ScreenState,
) -> Result<String, LinkError> {
    let Portable {
        mut experiment,
        attachments,
    } = Portable::new(experiment, inputs, ".");
    let (scratch, mut files) = (Scratch::new()?, Vec::new());
    for (name, (_, attachment)) in attachments {
        let path = scratch.0.join(name);
        disk::write(&path, &path, |output| attachment.write(output))?;
        files.push(path);
    }
    experiment.map_paths(|_, path| format!("./{}", file_name(path)));
    of_text(experiment.to_string(), &files, showing)
}

/// The fragment for the text of an experiment or a lesson. `files` are the masks and models that the text names.
pub fn of_text(text: String, files: &[PathBuf], showing: ScreenState) -> Result<String, LinkError> {
    let mut payload = Payload {
        text,
        files: BTreeMap::new(),
        showing,
    };
    for path in files {
        let (name, content) = (
            file_name(&path.to_string_lossy()).to_owned(),
            BASE64.encode(fs::read(path).at(path)?),
        );
        if payload
            .files
            .insert(name.clone(), content.clone())
            .is_some_and(|other| other != content)
        {
            return Err(LinkError::SameName(name));
        }
    }
    const IN_MEMORY: &str = "plain values are written to memory";
    let (json, mut packed) = (serde_json::to_vec(&payload).expect(IN_MEMORY), Vec::new());
    ZlibEncoder::new(&json[..], Compression::best())
        .read_to_end(&mut packed)
        .expect(IN_MEMORY);
    let fragment = format!("v{FORMAT}.{}", BASE64.encode(packed));
    let fits = fragment.len() <= MOST_LETTERS && json.len() as u64 <= MOST_UNPACKED_BYTES;
    fits.then_some(fragment).ok_or(LinkError::TooLarge)
}

/// The last component of a path from any system. This keeps a link from naming a folder, a drive or a server.
pub fn file_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\', ':']).next().unwrap_or_default();
    if name.trim_matches('.').is_empty() {
        "unnamed"
    } else {
        name
    }
}

/// Points a linked experiment's masks and models at the folder `inputs`, and its data at the folder `data`.
pub fn locate(experiment: &mut Experiment, inputs: &Path, data: &Path) {
    experiment.map_paths(|setting, path| {
        let folder = if setting.is_of_data() { data } else { inputs };
        folder.join(file_name(path)).to_string_lossy().into_owned()
    });
}

/// The names of the data files that an experiment reads, which no link carries.
pub fn data_left_behind(experiment: &Experiment) -> Vec<String> {
    let data = experiment
        .written_paths()
        .into_iter()
        .filter(|(setting, _)| setting.is_of_data());
    data.map(|(_, path)| file_name(&path).to_owned()).collect()
}

impl Link {
    pub fn read(fragment: &str) -> Result<Self, LinkError> {
        // Email wraps long lines, and a link may be followed by punctuation, so strip both.
        let fragment: String = fragment
            .split_whitespace()
            .flat_map(|line| line.split("%20"))
            .collect();
        let fragment = fragment.trim_end_matches(['.', ',', ')', '>', '"', '\'']);
        if fragment.len() > MOST_LETTERS {
            return Err(LinkError::TooLarge);
        }
        let versioned = fragment
            .strip_prefix('v')
            .and_then(|rest| rest.split_once('.'));
        match versioned.and_then(|(format, packed)| Some((format.parse().ok()?, packed))) {
            Some((FORMAT, packed)) => Self::unpack(packed),
            Some((other, _)) => Err(LinkError::Newer(other)),
            None => Self::named(fragment).ok_or(LinkError::Damaged),
        }
    }

    fn named(fragment: &str) -> Option<Self> {
        let (name, step) = fragment.split_once('/').unwrap_or((fragment, "1"));
        let is_name = (1..=64).contains(&name.len())
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
        let showing = ScreenState {
            step: step.parse::<usize>().ok()?.checked_sub(1)?,
            ..ScreenState::default()
        };
        is_name.then(|| Self {
            content: Content::Name(name.to_ascii_lowercase()),
            showing,
        })
    }

    fn unpack(packed: &str) -> Result<Self, LinkError> {
        let (packed, mut json) = (
            BASE64.decode(packed).map_err(|_| LinkError::Damaged)?,
            Vec::new(),
        );
        let mut unpacking = ZlibDecoder::new(&packed[..]).take(MOST_UNPACKED_BYTES + 1);
        unpacking
            .read_to_end(&mut json)
            .map_err(|_| LinkError::Damaged)?;
        if json.len() as u64 > MOST_UNPACKED_BYTES {
            return Err(LinkError::TooLarge);
        }
        let Payload {
            text,
            files,
            showing,
        } = serde_json::from_slice(&json).map_err(|_| LinkError::Damaged)?;
        let decode = |(name, content): (&String, &String)| {
            Some((file_name(name).to_owned(), BASE64.decode(content).ok()?))
        };
        let decoded: Vec<(String, Vec<u8>)> = files
            .iter()
            .map(decode)
            .collect::<Option<_>>()
            .ok_or(LinkError::Damaged)?;
        let write = |folder: &Path| {
            decoded.iter().try_for_each(|(name, bytes)| {
                let path = folder.join(name);
                disk::write(&path, &path, |output| {
                    Ok(std::io::Write::write_all(output, bytes)?)
                })
            })
        };
        let inputs = match decoded.is_empty() {
            true => fs::temporary_files().join("rbmscope-nothing"),
            false => unpacked::keep(format!("{files:?}").as_bytes(), write)?,
        };
        Ok(Self {
            content: Content::Text(text, inputs),
            showing,
        })
    }
}
