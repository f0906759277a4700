//! Fetches MNIST and Fashion-MNIST on first use.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use super::idx::{self, Part};
use super::{DataError, hex};

/// Above the largest file, packed or not.
const MOST_BYTES: u64 = 64 << 20;

const FILES: [(Part, &str, &str); 4] = [
    (Part::Train, "images", "train-images-idx3-ubyte.gz"),
    (Part::Train, "labels", "train-labels-idx1-ubyte.gz"),
    (Part::Test, "images", "t10k-images-idx3-ubyte.gz"),
    (Part::Test, "labels", "t10k-labels-idx1-ubyte.gz"),
];

pub(super) struct RemoteSet<'a> {
    pub name: &'a str,
    pub mirrors: &'a [&'a str],
    /// SHA-256 of each of `FILES` unpacked, since copies differ in their compression.
    pub sums: [&'a str; 4],
}

pub(super) static SETS: [RemoteSet<'static>; 2] = [
    RemoteSet {
        name: "mnist",
        mirrors: &[
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
        ],
        sums: [
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ],
    },
    RemoteSet {
        name: "fashion-mnist",
        mirrors: &[
            "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        ],
        sums: [
            "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        ],
    },
];

impl RemoteSet<'_> {
    pub fn fetch_missing(&self, folder: &Path, go_on: &dyn Fn(f64) -> bool) -> Result<(), DataError> {
        for ((part, content, file), sum) in FILES.into_iter().zip(self.sums) {
            if folder.is_dir() && idx::find(folder, part, content)?.is_some() {
                continue;
            }
            let bytes = self.fetch(file, sum, go_on).map_err(|causes| {
                let advice = "Put the four IDX files in this folder, or point RBMSCOPE_DATA at the folder above them.";
                DataError::new(folder, format!("{file} is not here and could not be downloaded ({causes}). {advice}"))
            })?;
            let save = || -> std::io::Result<()> {
                std::fs::create_dir_all(folder)?;
                let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
                temporary.write_all(&bytes)?;
                temporary.persist(folder.join(file))?;
                Ok(())
            };
            save().map_err(|error| DataError::new(folder.join(file), error))?;
        }
        Ok(())
    }

    fn fetch(&self, file: &str, sum: &str, go_on: &dyn Fn(f64) -> bool) -> Result<Vec<u8>, String> {
        let mut causes = Vec::new();
        for mirror in self.mirrors.iter().take_while(|_| go_on(0.0)) {
            match fetch_checked(&format!("{mirror}{file}"), sum, go_on) {
                Ok(bytes) => return Ok(bytes),
                Err(cause) => causes.push(format!("{mirror}: {cause}")),
            }
        }
        Err(causes.join("; "))
    }
}

fn fetch_checked(url: &str, sum: &str, go_on: &dyn Fn(f64) -> bool) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let request = ureq::get(url).config().timeout_connect(Some(Duration::from_secs(10)));
    let body = request.timeout_global(Some(Duration::from_secs(900))).build().call()?.into_body();
    let length = body.content_length().unwrap_or(MOST_BYTES);
    let mut body = body.into_reader().take(MOST_BYTES);
    let mut bytes = Vec::new();
    while body.by_ref().take(1 << 16).read_to_end(&mut bytes)? > 0 {
        if !go_on(bytes.len() as f64 / length as f64) {
            return Err("cancelled".into());
        }
    }
    let mut unpacked = Vec::new();
    MultiGzDecoder::new(bytes.as_slice()).take(MOST_BYTES).read_to_end(&mut unpacked)?;
    if hex(&Sha256::digest(&unpacked)) == sum { Ok(bytes) } else { Err("its checksum is wrong".into()) }
}
