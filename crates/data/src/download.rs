//! Fetches MNIST and Fashion-MNIST on first use.

use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use rbmscope_core::dataset::hex;
use rbmscope_core::settings::SourceName;
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use super::formats::idx::{self, IdxPart};
use super::{At, Cause, DataError};

/// A limit above the size of the largest file, compressed or not.
const MOST_BYTES: u64 = 64 << 20;
/// A download fails if the server sends nothing for this long.
const PATIENCE: Duration = Duration::from_secs(20);

/// The files of a data set, each with its rough share of the total bytes.
const FILES: [(IdxPart, &str, &str, f64); 4] = [
    (IdxPart::Train, "images", "train-images-idx3-ubyte.gz", 0.84),
    (IdxPart::Train, "labels", "train-labels-idx1-ubyte.gz", 0.01),
    (IdxPart::Test, "images", "t10k-images-idx3-ubyte.gz", 0.14),
    (IdxPart::Test, "labels", "t10k-labels-idx1-ubyte.gz", 0.01),
];

pub(super) struct RemoteSet<'a> {
    pub mirrors: Vec<String>,
    /// The SHA-256 of each of `FILES` after decompression, since mirrors compress the files differently.
    pub sums: [&'a str; 4],
    pub patience: Duration,
}

/// Each data set's name, mirrors and checksums.
const SETS: [(SourceName, [&str; 2], [&str; 4]); 2] = [
    (
        SourceName::Mnist,
        [
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ],
        [
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ],
    ),
    (
        SourceName::FashionMnist,
        [
            "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        ],
        [
            "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        ],
    ),
];

/// Downloads those files of a data set that are missing from `folder`.
pub(super) fn fetch(
    name: SourceName<'_>,
    folder: &Path,
    on_progress: &dyn Fn(f64) -> bool,
) -> Result<(), DataError> {
    RemoteSet::named(name).map_or(Ok(()), |set| set.fetch_missing(folder, on_progress))
}

impl RemoteSet<'_> {
    /// Looks up a data set by name. The environment variable `RBMSCOPE_MIRROR` replaces the usual mirrors.
    pub fn named(name: SourceName<'_>) -> Option<Self> {
        let (_, mirrors, sums) = SETS.into_iter().find(|(known, ..)| *known == name)?;
        let mirrors = match std::env::var("RBMSCOPE_MIRROR")
            .ok()
            .filter(|address| !address.is_empty())
        {
            Some(address) => vec![format!("{}/{name}/", address.trim_end_matches('/'))],
            None => mirrors.map(str::to_owned).to_vec(),
        };
        Some(Self {
            mirrors,
            sums,
            patience: PATIENCE,
        })
    }

    pub fn fetch_missing(
        mut self,
        folder: &Path,
        on_progress: &dyn Fn(f64) -> bool,
    ) -> Result<(), DataError> {
        let (mut missing, mut done) = (Vec::new(), 0.0);
        for ((part, content, file, share), sum) in FILES.into_iter().zip(self.sums) {
            let is_here = folder.is_dir() && idx::find(folder, part, content)?.is_some();
            missing.extend((!is_here).then_some((file, share, sum)));
        }
        let all: f64 = missing.iter().map(|(_, share, _)| share).sum();
        for (index, &(file, share, sum)) in missing.iter().enumerate() {
            let bytes = self.fetch(file, sum, &|of_file| {
                on_progress((done + share * of_file) / all)
            });
            let bytes = bytes.map_err(|causes| {
                let files: Vec<&str> = missing[index..].iter().map(|(file, ..)| *file).collect();
                Cause::DownloadFailed {
                    cause: Box::new(causes),
                    files,
                }
            });
            save(&folder.join(file), &bytes.at(folder)?).at(folder.join(file))?;
            done += share;
        }
        Ok(())
    }

    /// Tries each mirror in turn. The mirror that succeeds is tried first for the next file.
    fn fetch(
        &mut self,
        file: &str,
        sum: &str,
        on_progress: &dyn Fn(f64) -> bool,
    ) -> Result<Vec<u8>, Cause> {
        let mut causes = Vec::new();
        for place in 0..self.mirrors.len() {
            if !on_progress(0.0) {
                return Err(Cause::DownloadCancelled);
            }
            let address = format!("{}{file}", self.mirrors[place]);
            match self
                .receive(&address, on_progress)
                .and_then(|bytes| check(bytes, sum))
            {
                Ok(bytes) => {
                    self.mirrors.rotate_left(place);
                    return Ok(bytes);
                }
                Err(cause) => causes.push((address, cause)),
            }
        }
        Err(Cause::Mirrors(causes))
    }

    fn receive(&self, address: &str, on_progress: &dyn Fn(f64) -> bool) -> Result<Vec<u8>, Cause> {
        // If the calling program has already installed a crypto provider, that provider stays.
        #[expect(
            deprecated,
            reason = "it lacks post-quantum key exchange, and these files are public and checksummed"
        )]
        rustls::crypto::ring::default_provider()
            .install_default()
            .ok();
        let (patience, request) = (Some(self.patience), ureq::get(address).config());
        let request = request
            .tls_config(
                TlsConfig::builder()
                    .root_certs(RootCerts::PlatformVerifier)
                    .build(),
            )
            .timeout_resolve(patience)
            .timeout_connect(patience)
            .timeout_per_read(patience);
        let body = request.build().call().map_err(describe)?.into_body();
        let length = body.content_length().unwrap_or(MOST_BYTES).max(1);
        let (mut body, mut bytes, mut block) = (
            body.into_reader().take(MOST_BYTES),
            Vec::new(),
            vec![0; 1 << 16],
        );
        while let count @ 1.. = body
            .read(&mut block)
            .map_err(|error| describe(error.into()))?
        {
            bytes.extend_from_slice(&block[..count]);
            if !on_progress(bytes.len() as f64 / length as f64) {
                return Err(Cause::DownloadCancelled);
            }
        }
        Ok(bytes)
    }
}

fn describe(error: ureq::Error) -> Cause {
    match error {
        ureq::Error::StatusCode(status) => Cause::HttpStatus { status },
        ureq::Error::Timeout(_) => Cause::Stalled,
        ureq::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => Cause::ConnectionCut,
        ureq::Error::Io(error) => Cause::Io(error),
        other => Cause::Http(Box::new(other)),
    }
}

fn check(bytes: Vec<u8>, sum: &str) -> Result<Vec<u8>, Cause> {
    if bytes.trim_ascii_start().starts_with(b"<") {
        return Err(Cause::WebPageServed);
    }
    let mut unpacked = Vec::new();
    MultiGzDecoder::new(bytes.as_slice())
        .take(MOST_BYTES)
        .read_to_end(&mut unpacked)?;
    if hex(&Sha256::digest(&unpacked)) == sum {
        Ok(bytes)
    } else {
        Err(Cause::WrongChecksum)
    }
}

/// Writes the file atomically, with permissions that let other users of a shared folder read it.
fn save(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut temporary =
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    temporary.write_all(bytes)?;
    temporary.persist(path)?;
    Ok(())
}
