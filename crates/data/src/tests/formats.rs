//! The same digits, however they were saved.

use super::writers::{Digits, entrance, npy, npz};
use super::*;

#[test]
fn two_hundred_digits_read_the_same_in_every_format() {
    let digits = Digits::new(200, 28);
    let labels: Vec<u32> = digits
        .rows
        .iter()
        .map(|(label, _)| u32::from(*label))
        .collect();
    let levels: Vec<f32> = digits
        .rows
        .iter()
        .flat_map(|(_, levels)| levels)
        .map(|&level| f32::from(level) / 255.0)
        .collect();
    let has_levels = |images: &SourceRows| {
        matches!(&images.content, crate::source_rows::Content::Images(of) if of.levels.is_bytes())
            && rows(images).concat() == levels
    };
    for files in digits.in_every_format() {
        let name = entrance(&files);
        let source = read(folder_of(&files).path(), name, "").unwrap();
        assert_eq!(
            (source.width, source.height, source.classes.len()),
            (28, 28, 10),
            "{name}"
        );
        assert_eq!(source.train.labels.as_ref(), Some(&labels), "{name}");
        assert!(has_levels(&source.train), "{name}");
        assert_eq!(
            source.test.map(|test| has_levels(&test)),
            (name == "keras.npz").then_some(true),
            "{name}"
        );
    }
}

#[test]
fn jpeg_images_read_as_nearly_the_same() {
    let digits = Digits::new(200, 28);
    let source = read(
        folder_of(&digits.pictures(image::ImageFormat::Jpeg)).path(),
        "pictures",
        "",
    )
    .unwrap();
    assert_eq!(source.class_counts(), [20; 10]);
    for (row, (_, levels)) in rows(&source.train).iter().zip(&digits.rows) {
        let error: f32 = row
            .iter()
            .zip(levels)
            .map(|(read, &level)| (read - f32::from(level) / 255.0).abs())
            .sum();
        assert!(error / 784.0 < 0.03);
    }
}

#[test]
fn values_are_scaled_by_their_kind_and_range() {
    let folder = folder_of(&[
        (
            "dim-images-idx3-ubyte",
            idx_bytes(&[1, 1, 3], &[0, 51, 102]),
        ),
        ("bits-images-idx3-ubyte", idx_bytes(&[1, 1, 3], &[0, 1, 1])),
        ("sixteen.npy", npy("|u1", false, &[1, 3], [0, 4, 16])),
        ("signs.npy", npy("|i1", false, &[1, 3], [255, 1, 1])),
        (
            "halves.npy",
            npy("<f2", false, &[1, 3], [0, 0x34, 0, 0x38, 0, 0x38]),
        ),
    ]);
    for (file, data, row, said) in [
        (
            "dim-images-idx3-ubyte",
            "",
            [0.0, 0.2, 0.4],
            "divided by 255",
        ),
        (
            "bits-images-idx3-ubyte",
            "",
            [0.0, 1.0, 1.0],
            "left as they are",
        ),
        ("sixteen.npy", "", [0.0, 0.25, 1.0], "divided by 16"),
        (
            "sixteen.npy",
            "low = 16\nhigh = 0",
            [1.0, 0.75, 0.0],
            "16 to 0",
        ),
        ("signs.npy", "", [0.0, 1.0, 1.0], "-1 to 1 is scaled"),
        ("halves.npy", "", [0.25, 0.5, 0.5], "left as they are"),
    ] {
        let source = read(folder.path(), file, &format!("{data}\n{AS_PIXELS}")).unwrap();
        assert_eq!(rows(&source.train), [row], "{file}");
        assert!(
            source
                .findings
                .iter()
                .any(|finding| finding.text.contains(said)),
            "{:?}",
            source.findings
        );
    }
}

#[test]
fn images_that_are_not_square_can_be_transposed() {
    let folder = folder_of(&[(
        "emnist-images-idx3-ubyte",
        idx_bytes(&[1, 2, 3], &[1, 1, 0, 0, 1, 0]),
    )]);
    let source = read(
        folder.path(),
        "emnist-images-idx3-ubyte",
        "transpose = true",
    )
    .unwrap();
    assert_eq!((source.width, source.height), (2, 3));
    assert_eq!(rows(&source.train), [[1.0, 0.0, 1.0, 1.0, 0.0, 0.0]]);
}

#[test]
fn an_archive_with_two_candidates_asks_which() {
    let matrix = |value: u8| npy("|u1", false, &[2, 2], [value; 4]);
    let folder = folder_of(&[(
        "two.npz",
        npz(
            &[("a", matrix(0)), ("b", matrix(1))],
            zip::CompressionMethod::Stored,
        ),
    )]);
    assert!(
        read(folder.path(), "two.npz", "")
            .err()
            .unwrap()
            .contains("`data.array`; there are `a`, `b`")
    );
    assert_eq!(
        rows(&read(folder.path(), "two.npz", "array = 'b'").unwrap().train),
        [[1.0; 2]; 2]
    );
}

#[test]
fn sparse_rows_become_the_same_data_as_dense_ones() {
    let sparse = "1 1:2 5:-1\n0 1:4 2:0.3 6:7\n1 1:3\n0 1:2 3:7 4:0\n";
    let dense =
        "label,a,b,c,d,e,f\n1,2,0,0,0,-1,0\n0,4,0.3,0,0,0,7\n1,3,0,0,0,0,0\n0,2,0,7,0,0,0\n";
    let folder = folder_of(&[("sparse", sparse.into()), ("dense", dense.into())]);
    let changes: [fn(&mut Settings); 6] = [
        |_| {},
        |settings| settings.per_column = true,
        |settings| settings.rows = Some(2),
        |settings| (settings.low, settings.high) = (Some(0.0), Some(0.3)),
        |settings| (settings.low, settings.high) = (Some(5.0), Some(1.0)),
        |settings| (settings.width, settings.transpose) = (Some(2), true),
    ];
    for (case, change) in changes.into_iter().enumerate() {
        for binarize in [Binarize::Sample, Binarize::Threshold, Binarize::None] {
            let [sparse, dense] = ["sparse", "dense"].map(|file| {
                let data = load(folder.path().join(file).to_str().unwrap(), |settings| {
                    settings.binarize = binarize;
                    change(settings);
                });
                data.unwrap().checksum()
            });
            assert_eq!(sparse, dense, "case {case}, {binarize:?}");
        }
    }
}
