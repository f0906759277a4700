//! Run folders store these checksums, so none may ever change. They are those of the first release.

use super::*;

#[test]
fn subsets_and_bits_of_the_digits_are_as_they_were_released() {
    for (rows, binarize, checksum) in [
        (None, Binarize::Sample, "77b3f3f17cd5c86b"),
        (None, Binarize::Threshold, "9b8cfeacdb9bf3f4"),
        (None, Binarize::None, "3b21626995c8da0f"),
        (Some(11), Binarize::Sample, "c395f07aa4e8c4cf"),
        (Some(40), Binarize::Sample, "b27fab3b79aa6ca6"),
        (Some(100), Binarize::None, "1ffcb40ef32160c5"),
        (Some(500), Binarize::Sample, "ab72b959fa40f05f"),
    ] {
        let data = load("digits", |settings| {
            settings.labels = true;
            settings.binarize = binarize;
            settings.rows = rows;
            settings.test_rows = rows.map(|rows| rows / 4 + 1);
        });
        assert_eq!(
            &data.unwrap().checksum()[..16],
            checksum,
            "{rows:?}, {binarize:?}"
        );
    }
}

/// The sizes lie on both sides of each change of method.
#[test]
fn subsets_of_many_rows_are_as_they_were_released() {
    let values: Vec<u8> = (0..1_200_000)
        .map(|index| (index * 7 % 251) as u8)
        .collect();
    let folder = folder_of(&[("tall", idx_bytes(&[600_000, 2], &values))]);
    for (rows, checksum) in [
        (162, "05502ad5a7cdf3e2"),
        (163, "7916cdbb1fb8172a"),
        (16000, "2fa81dc3e6cc7623"),
        (17000, "165347dc7fd0bba3"),
        (600000, "75530b68b5ede90e"),
    ] {
        let data = load(folder.path().join("tall").to_str().unwrap(), |settings| {
            settings.rows = Some(rows)
        });
        assert_eq!(&data.unwrap().checksum()[..16], checksum, "{rows}");
    }
}
