//! Writes labelled images as other programs do.

use std::io::{Cursor, Write};

use image::ImageFormat;

use super::{gzip, idx_bytes};
use crate::Source;
use rbmscope_core::settings::Settings;

pub struct Digits {
    pub side: usize,
    /// Sorted by label, as a folder of images is.
    pub rows: Vec<(u8, Vec<u8>)>,
}

/// The files of one way to save, of which the first is the one to open.
pub type Files = Vec<(String, Vec<u8>)>;

const WORDS: [&str; 10] = [
    "ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "imp", "jay",
];

pub fn npy(
    descriptor: &str,
    fortran: bool,
    shape: &[usize],
    body: impl IntoIterator<Item = u8>,
) -> Vec<u8> {
    let shape: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let order = if fortran { "True" } else { "False" };
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '{descriptor}', 'fortran_order': {order}, 'shape': ({shape}), }}")
    );
    b"\x93NUMPY\x01\x00\x76\x00"
        .iter()
        .copied()
        .chain(header.bytes())
        .chain(body)
        .collect()
}

pub fn npz(arrays: &[(&str, Vec<u8>)], method: zip::CompressionMethod) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in arrays {
        let options = zip::write::SimpleFileOptions::default().compression_method(method);
        archive.start_file(format!("{name}.npy"), options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

impl Digits {
    /// The middles of some built-in digits, as many of each class.
    pub fn new(count: usize, side: usize) -> Self {
        let settings = Settings {
            source: "digits".to_owned(),
            ..Settings::default()
        };
        let all = Source::read(&settings, &|_| true).unwrap().train;
        let (labels, margin) = (all.labels.as_ref().unwrap(), (28 - side) / 2);
        let middle = |row: usize| {
            let levels = all.row(row);
            let level = |pixel: usize| levels[(margin + pixel / side) * 28 + margin + pixel % side];
            (
                labels[row] as u8,
                (0..side * side)
                    .map(|pixel| (255.0 * level(pixel)).round() as u8)
                    .collect(),
            )
        };
        let of_class = |class: u32| {
            (0..all.rows())
                .filter(move |&row| labels[row] == class)
                .take(count / 10)
        };
        Self {
            side,
            rows: (0..10).flat_map(of_class).map(middle).collect(),
        }
    }

    fn levels(&self) -> impl Iterator<Item = u8> {
        self.rows
            .iter()
            .flat_map(|(_, levels)| levels.iter().copied())
    }

    fn labels(&self) -> impl Iterator<Item = u8> {
        self.rows.iter().map(|(label, _)| *label)
    }

    pub fn in_every_format(&self) -> Vec<Files> {
        let alone = self
            .texts()
            .into_iter()
            .chain(self.archives())
            .map(|(name, bytes)| vec![(name.to_owned(), bytes)]);
        let paired = self
            .pairs()
            .into_iter()
            .map(|pair| pair.map(|(name, bytes)| (name.to_owned(), bytes)).to_vec());
        alone
            .chain(paired)
            .chain([self.pictures(ImageFormat::Png)])
            .collect()
    }

    fn texts(&self) -> Vec<(&'static str, Vec<u8>)> {
        let (count, pixels) = (self.rows.len(), self.side * self.side);
        let names = |prefix: &str, joint: &str| -> String {
            (0..pixels)
                .map(|pixel| prefix.replace('*', &pixel.to_string()))
                .collect::<Vec<_>>()
                .join(joint)
        };
        // In `line`, I is the row's number from 0, L its label, N that counted from 1, W a word for it and V its values.
        let table = |head: &str, line: &str, joint: &str, value: fn(u8) -> String| {
            let line = |(index, (label, levels)): (usize, &(u8, Vec<u8>))| {
                line.replace('I', &index.to_string())
                    .replace('L', &label.to_string())
                    .replace('N', &(label + 1).to_string())
                    .replace('W', WORDS[usize::from(*label)])
                    .replace(
                        'V',
                        &levels
                            .iter()
                            .copied()
                            .map(value)
                            .collect::<Vec<_>>()
                            .join(joint),
                    )
            };
            (head.to_owned() + &self.rows.iter().enumerate().map(line).collect::<String>())
                .into_bytes()
        };
        let whole = |level: u8| level.to_string();
        let fraction = |level: u8| (f32::from(level) / 255.0).to_string();
        let kaggle = table(
            &format!("label,{}\n", names("pixel*", ",")),
            "L,V\n",
            ",",
            whole,
        );
        let sparse = |(label, levels): &(u8, Vec<u8>)| {
            let set = levels.iter().zip(1..).filter(|(level, _)| **level > 0);
            format!(
                "{label}{}\n",
                set.map(|(level, index)| format!(" {index}:{level}"))
                    .collect::<String>()
            )
        };
        let wide = String::from_utf8(table(
            &format!("\u{feff}{}\tClass\r\n", names("p*", "\t")),
            "V\tL\r\n",
            "\t",
            whole,
        ));
        vec![
            ("kaggle.csv.gz", gzip(&kaggle)),
            ("kaggle.csv", kaggle),
            ("label-first.csv", table("", "L,V\n", ",", whole)),
            ("label-last.tsv", table("", "V\tN\n", "\t", whole)),
            (
                "pandas.csv",
                table(
                    &format!(",{},target\n", names("*", ",")),
                    "I,V,W\n",
                    ",",
                    fraction,
                ),
            ),
            (
                "r.txt",
                table(
                    &format!("\"y\" {}\n", names("\"V*\"", " ")),
                    "\"rI\" \"W\" V\n",
                    " ",
                    whole,
                ),
            ),
            (
                "spreadsheet.csv",
                table(
                    &format!("\u{feff}Ziffern;;\r\n;;\r\nZiffer;{}\r\n", names("P*", ";")),
                    "N;V\r\n;;\r\n",
                    ";",
                    |level| (f32::from(level) / 255.0).to_string().replace('.', ","),
                ),
            ),
            (
                "unicode.txt",
                wide.unwrap()
                    .encode_utf16()
                    .flat_map(u16::to_le_bytes)
                    .collect(),
            ),
            (
                "signed.csv",
                table("", "W,V\n", ",", |level| {
                    (f64::from(level) / 127.5 - 1.0).to_string()
                }),
            ),
            (
                "digits.amat",
                table("", "   V   L.0e+00\n", "   ", |level| {
                    format!("{:.7e}", f64::from(level) / 255.0)
                }),
            ),
            (
                "digits.libsvm",
                self.rows
                    .iter()
                    .map(sparse)
                    .collect::<String>()
                    .into_bytes(),
            ),
            (
                "digits.data",
                table(
                    &format!(
                        "Name: digits\nNumber of examples: {count}\nExample size: {pixels}\nHas labels: Yes\n\n"
                    ),
                    "label: L\nV\n",
                    " ",
                    whole,
                ),
            ),
        ]
    }

    fn archives(&self) -> Vec<(&'static str, Vec<u8>)> {
        let (count, side) = (self.rows.len(), self.side);
        let (images, labels) = (
            npy("|u1", false, &[count, side, side], self.levels()),
            npy("|u1", false, &[count], self.labels()),
        );
        let keras = [
            ("x_test", images.clone()),
            ("x_train", images),
            ("y_train", labels.clone()),
            ("y_test", labels),
        ];
        let floats = self
            .levels()
            .flat_map(|level| (f32::from(level) / 255.0).to_le_bytes());
        let one_hot = self
            .labels()
            .flat_map(|label| (0..10).map(move |class| u8::from(class == label)));
        let torch = [
            ("data", npy("<f4", false, &[count, 1, side, side], floats)),
            ("targets", npy("|b1", false, &[count, 10], one_hot)),
        ];
        let joined = self
            .rows
            .iter()
            .flat_map(|(label, levels)| levels.iter().chain([label]));
        vec![
            ("keras.npz", npz(&keras, zip::CompressionMethod::Stored)),
            ("torch.npz", npz(&torch, zip::CompressionMethod::Deflated)),
            (
                "joined.npy",
                npy(
                    ">i2",
                    false,
                    &[count, side * side + 1],
                    joined.flat_map(|&value| [0, value]),
                ),
            ),
        ]
    }

    fn pairs(&self) -> Vec<[(&'static str, Vec<u8>); 2]> {
        let (count, pixels) = (self.rows.len(), self.side * self.side);
        let images = idx_bytes(
            &[count, self.side, self.side].map(|length| length as u32),
            &self.levels().collect::<Vec<u8>>(),
        );
        let labels = idx_bytes(&[count as u32], &self.labels().collect::<Vec<u8>>());
        let by_column = (0..pixels).flat_map(|pixel| {
            self.rows
                .iter()
                .map(move |(_, levels)| f64::from(levels[pixel]))
        });
        vec![
            [
                ("a-images.idx3-ubyte", gzip(&images)),
                ("a-labels.idx1-ubyte", gzip(&labels)),
            ],
            [
                ("b-images-idx3-ubyte.gz", images),
                ("b-labels-idx1-ubyte.gz", labels),
            ],
            [
                (
                    "X.npy",
                    npy(
                        "<f8",
                        true,
                        &[count, pixels],
                        by_column.flat_map(f64::to_le_bytes),
                    ),
                ),
                (
                    "y.npy",
                    npy(
                        "<i8",
                        false,
                        &[count, 1],
                        self.labels()
                            .flat_map(|label| i64::from(label).to_le_bytes()),
                    ),
                ),
            ],
        ]
    }

    pub fn pictures(&self, format: ImageFormat) -> Files {
        let file = |(index, (label, levels)): (usize, &(u8, Vec<u8>))| {
            let (side, mut bytes) = (self.side as u32, Cursor::new(Vec::new()));
            image::GrayImage::from_raw(side, side, levels.clone())
                .unwrap()
                .write_to(&mut bytes, format)
                .unwrap();
            (
                format!("pictures/{label}/{index:03}.{}", format.extensions_str()[0]),
                bytes.into_inner(),
            )
        };
        self.rows.iter().enumerate().map(file).collect()
    }
}

/// The first file, or the folder that holds it.
pub fn entrance(files: &Files) -> &str {
    files[0].0.split('/').next().unwrap()
}
