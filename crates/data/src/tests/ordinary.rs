//! Files as other programs write them, each against the clean table of the same rows.

use std::io::Cursor;

use image::{DynamicImage, ImageBuffer, Luma, LumaA};

use super::writers::{Digits, Files, npy, npz};
use super::*;

fn digits() -> Digits {
    Digits::new(30, 6)
}

/// In `line`, V is a row's values, L its label, H that one-hot, and I its number.
fn text(head: &str, line: &str, joint: &str) -> Vec<u8> {
    let join = |cells: Vec<u8>| {
        cells
            .iter()
            .map(u8::to_string)
            .collect::<Vec<_>>()
            .join(joint)
    };
    let line = |(index, (label, levels)): (usize, &(u8, Vec<u8>))| {
        line.replace('V', &join(levels.clone()))
            .replace('L', &label.to_string())
            .replace(
                'H',
                &join((0..10).map(|class| u8::from(class == *label)).collect()),
            )
            .replace('I', &index.to_string())
    };
    (head.to_owned()
        + &digits()
            .rows
            .iter()
            .enumerate()
            .map(line)
            .collect::<String>())
        .into_bytes()
}

fn names(prefix: &str, numbers: impl Iterator<Item = usize>) -> String {
    numbers
        .map(|number| format!("{prefix}{number}"))
        .collect::<Vec<_>>()
        .join(",")
}

fn pictures(folder: &str, picture: impl Fn(&[u8]) -> DynamicImage) -> Files {
    let file = |(index, (label, levels)): (usize, &(u8, Vec<u8>))| {
        let mut bytes = Cursor::new(Vec::new());
        picture(levels)
            .write_to(&mut bytes, image::ImageFormat::Png)
            .unwrap();
        (
            format!("{}/{index:02}.png", folder.replace('L', &label.to_string())),
            bytes.into_inner(),
        )
    };
    digits().rows.iter().enumerate().map(file).collect()
}

fn grey(levels: &[u8]) -> DynamicImage {
    image::GrayImage::from_raw(6, 6, levels.to_vec())
        .unwrap()
        .into()
}

#[track_caller]
fn assert_clean(files: &[(impl AsRef<Path>, Vec<u8>)], entrance: &str, data: &str) {
    let clean = read(
        folder_of(&[(
            "c.csv",
            text(&format!("{},label\n", names("p", 0..36)), "V,L\n", ","),
        )])
        .path(),
        "c.csv",
        "",
    )
    .unwrap();
    let source = read(folder_of(files).path(), entrance, data).unwrap();
    assert_eq!(
        (source.width, source.height, source.classes.len()),
        (6, 6, 10),
        "{entrance}"
    );
    assert_eq!(source.train.labels, clean.train.labels, "{entrance}");
    assert!(rows(&source.train) == rows(&clean.train), "{entrance}");
}

#[track_caller]
fn refusal(name: &str, bytes: impl Into<Vec<u8>>, data: &str) -> String {
    read(folder_of(&[(name, bytes.into())]).path(), name, data)
        .err()
        .expect("it was read")
}

fn table(text: &str, data: &str) -> Source {
    read(folder_of(&[("t", text.into())]).path(), "t", data).unwrap()
}

fn says(source: &Source, words: &str) -> bool {
    source
        .findings
        .iter()
        .any(|finding| finding.text.contains(words))
}

#[test]
fn tables_read_as_the_clean_one() {
    let numbered = names("", 0..36);
    for (name, bytes, data) in [
        (
            "joined-frames",
            text(&format!("{numbered},0\n"), "V,L\n", ","),
            "",
        ),
        (
            "label-frame-first",
            text(&format!("0,{numbered}\n"), "L,V\n", ","),
            "",
        ),
        (
            "wavelengths",
            text(
                &format!("{},kind\n", names("", (400..472).step_by(2))),
                "V,kL\n",
                ",",
            ),
            "",
        ),
        ("spaced-labels", text("", "V\tshape L\n", "\t"), ""),
        (
            "spaced-labels-by-commas",
            text("", "size L cm,V\n", ","),
            "",
        ),
        ("inches", text("", "V,L\" nail\n", ","), ""),
        (
            "padded-quotes",
            text("", "V, \"kind L, \"\"big\"\"\"\n", ", "),
            "",
        ),
        ("one-hot", text("", "V H \n", " "), ""),
        ("one-hot-first", text("", "H,V\n", ","), ""),
        (
            "one-hot-range",
            text("", "V,H\n", ","),
            "label_column = '37-46'",
        ),
        (
            "one-hot-named",
            text(
                &format!("{},{}\n", names("p", 0..36), names("class_", 0..10)),
                "V,H\n",
                ",",
            ),
            "",
        ),
    ] {
        assert_clean(&[(name, bytes)], name, data);
    }
}

#[test]
fn a_quote_in_a_label_is_part_of_it() {
    assert_eq!(
        table("label,a,b\n6\",0,1\n6,1,0\n", "").classes,
        ["6", "6\""]
    );
}

#[test]
fn rows_that_rise_are_no_header() {
    let lines: String = (1..30)
        .map(|row| names("", 20 * row..20 * row + 20) + "\n")
        .collect();
    assert_eq!(table(&lines, "label_column = 'none'").train.rows(), 29);
}

#[test]
fn one_hot_columns_that_leave_no_image_are_asked_about() {
    let lines: String = (0..30)
        .map(|row| {
            format!(
                "0.{row},{}.5,{row}.25,{}\n",
                row % 7,
                ["1,0,0", "0,1,0", "0,0,1"][row % 3]
            )
        })
        .collect();
    let source = table(&lines, "");
    assert!(source.train.labels.is_none() && says(&source, "Columns 4-6 are one-hot"));
    assert_eq!(
        table(&lines, "label_column = '4-6'").class_counts(),
        [10; 3]
    );
    assert!(refusal("t", lines, "label_column = '3-6'").contains("one-hot"));
}

#[test]
fn labels_are_found_in_a_file_of_their_own() {
    let all = digits().rows;
    let images = npy(
        "|u1",
        false,
        &[30, 36],
        all.iter().flat_map(|(_, levels)| levels.clone()),
    );
    let labels = npy("|u1", false, &[30], all.iter().map(|(label, _)| *label));
    let packed = |array: &Vec<u8>| {
        npz(
            &[("arr_0", array.clone())],
            zip::CompressionMethod::Deflated,
        )
    };
    for (files, data) in [
        (
            [
                ("trainX.npy", images.clone()),
                ("trainY.npy", labels.clone()),
            ],
            "",
        ),
        (
            [
                ("k-train-imgs.npz", packed(&images)),
                ("k-train-labels.npz", packed(&labels)),
            ],
            "",
        ),
        (
            [
                ("X_train.csv", text("", "V\n", ",")),
                ("y_train.csv", text(",0\n", "I,L\n", ",")),
            ],
            "",
        ),
        (
            [
                ("train.npy", images.clone()),
                ("trainLabels.txt", text("Kind\n", "big L\n", ",")),
            ],
            "",
        ),
        (
            [
                ("rows.npy", images.clone()),
                ("answers", text("", "H\n", ";")),
            ],
            "label_file = 'answers'",
        ),
    ] {
        assert_clean(&files, files[0].0, data);
    }
    for (folder, list, entrance) in [
        ("set", "set/list.csv", "set"),
        ("set/images", "set/labels.csv", "set"),
        ("train", "trainLabels.csv", "train"),
    ] {
        let mut files = pictures(folder, grey);
        let lines = all
            .iter()
            .enumerate()
            .rev()
            .map(|(index, (label, _))| format!("{index:02}.png,{label}\n"));
        files.push((
            list.to_owned(),
            format!("file,kind\n{}", lines.collect::<String>()).into_bytes(),
        ));
        assert_clean(&files, entrance, "");
    }
    // A list of the classes is not the labels.
    let files = [
        ("data.csv", text("", "V,L\n", ",")),
        ("classes.txt", b"a\nb\n".to_vec()),
    ];
    assert_clean(&files, "data.csv", "");
    let error = read(
        folder_of(&files).path(),
        "data.csv",
        "label_file = 'classes.txt'",
    )
    .err()
    .unwrap();
    assert!(
        error.contains("classes.txt: there are 2 labels for 30 rows"),
        "{error}"
    );
}

#[test]
fn deep_and_transparent_images_read_as_the_clean_ones() {
    for full in [1023, 4095, 65535] {
        let deep = |levels: &[u8]| {
            let values = levels
                .iter()
                .map(|&level| ((u32::from(level) * full + 127) / 255) as u16);
            ImageBuffer::<Luma<u16>, _>::from_raw(6, 6, values.collect())
                .unwrap()
                .into()
        };
        assert_clean(&pictures("deep/L", deep), "deep", "");
    }
    for (ink, data) in [(255, ""), (0, "low = 255\nhigh = 0")] {
        let clear = |levels: &[u8]| {
            let values = levels.iter().flat_map(|&level| [ink, level]);
            ImageBuffer::<LumaA<u8>, _>::from_raw(6, 6, values.collect())
                .unwrap()
                .into()
        };
        assert_clean(&pictures("clear/L", clear), "clear", data);
    }
}

#[test]
fn libsvm_asks_where_images_begin_and_names_several_labels() {
    let lines = "0 1:1 15:1\n1 2:1 6:1\n";
    assert!(refusal("t", lines, "").contains("`data.first_index`"));
    assert_eq!(
        table(lines, "first_index = 0").train.row(1)[..3],
        [0.0, 0.0, 1.0]
    );
    let several = "1,3 1:1 5:1\n 2:1\n2 3:1\n";
    assert!(refusal("t", several, "labels = true").contains("several labels"));
    let source = table(several, "");
    assert!(
        source.train.rows() == 3 && source.classes.is_empty() && says(&source, "several labels")
    );
}

#[test]
fn arrays_of_python_2_and_of_scipy_are_read() {
    let expected = [[0.0, 1.0, 0.0], [0.5, 0.0, 1.0]];
    let mut old = npy("|u1", false, &[2, 3], [0, 2, 0, 1, 0, 2]);
    let at = old.windows(8).position(|text| text == b"(2, 3, )").unwrap();
    old[at..at + 8].copy_from_slice(b"(2L, 3L)");
    assert_eq!(
        rows(
            &read(folder_of(&[("a", old)]).path(), "a", AS_PIXELS)
                .unwrap()
                .train
        ),
        expected
    );

    let list = |values: &[i32]| {
        npy(
            "<i4",
            false,
            &[values.len()],
            values.iter().flat_map(|value| value.to_le_bytes()),
        )
    };
    let matrix = |format: &str, data: &[i32], [a, b]: [(&str, &[i32]); 2]| {
        let arrays = [
            ("format", npy("|S3", false, &[], format.bytes())),
            ("shape", list(&[2, 3])),
            ("data", list(data)),
            (a.0, list(a.1)),
            (b.0, list(b.1)),
        ];
        npz(&arrays, zip::CompressionMethod::Deflated)
    };
    for bytes in [
        matrix(
            "csr",
            &[2, 2, 1],
            [("indptr", &[0, 1, 3]), ("indices", &[1, 2, 0])],
        ),
        matrix(
            "csc",
            &[1, 2, 2],
            [("indptr", &[0, 1, 2, 3]), ("indices", &[1, 0, 1])],
        ),
        matrix(
            "coo",
            &[1, 2, 1, 1],
            [("row", &[1, 0, 1, 1]), ("col", &[2, 1, 0, 2])],
        ),
    ] {
        assert_eq!(
            rows(
                &read(folder_of(&[("a", bytes)]).path(), "a", AS_PIXELS)
                    .unwrap()
                    .train
            ),
            expected
        );
    }
    let outside = matrix("csr", &[1], [("indptr", &[0, 1, 1]), ("indices", &[-1])]);
    assert!(refusal("a", outside, "").contains("damaged"));
}

#[test]
fn categories_read_as_pixels_get_a_pixel_for_each_value() {
    let lines = "red,y,small\nblue,?,small\nRed,n,very big\nblue,y,very big\n";
    let expected = [
        [0, 1, 0, 0, 1, 1, 0],
        [1, 0, 1, 0, 0, 1, 0],
        [0, 1, 0, 1, 0, 0, 1],
        [1, 0, 0, 0, 1, 0, 1],
    ];
    let expected = expected.map(|row| row.map(|bit: u8| f32::from(bit)));
    for text in [
        lines.to_owned(),
        format!("Votes\n\nparty;first;size\n{}", lines.replace(',', ";")),
    ] {
        assert_eq!(rows(&table(&text, AS_PIXELS).train), expected);
        let labelled = table(&text, &format!("label_column = 'first'\n{AS_PIXELS}"));
        assert_eq!(
            (labelled.classes.len(), labelled.width, labelled.height),
            (2, 5, 1)
        );
    }
    let files = [
        ("a", "x,u,10\ny,v,30\nx,v,20\ny,u,10\n".into()),
        ("b", "y,w,15\n".into()),
    ];
    let source = read(
        folder_of(&files).path(),
        "a",
        &format!("test = 'b'\n{AS_PIXELS}"),
    )
    .unwrap();
    assert!(says(&source, "switch no unit on"));
    assert_eq!(rows(&source.test.unwrap()), [[0.0, 1.0, 0.0, 0.0, 0.25]]);
    assert!(refusal("t", "some words here\nand other ones\n", "").contains("no rows of numbers"));
}

#[test]
fn measurements_of_other_sizes_are_no_image() {
    let source = table(
        "1\t20\t3\t880000000\n900\t700\t5\t890000000\n40\t9\t1\t885000000\n",
        "",
    );
    assert!(source.height == 1 && says(&source, "4 real"));
}

#[test]
fn other_formats_are_named_with_the_way_to_convert_them() {
    let mut torch = zip::ZipWriter::new(Cursor::new(Vec::new()));
    torch
        .start_file("archive/data.pkl", zip::write::SimpleFileOptions::default())
        .unwrap();
    let model = npz(
        &[("intercept_hidden_", npy("|u1", false, &[1], [0]))],
        zip::CompressionMethod::Stored,
    );
    for (bytes, words) in [
        (b"MATLAB 5.0 MAT-file".to_vec(), "loadmat"),
        (b"\x89HDF\r\n\x1a\n".to_vec(), "h5py"),
        (torch.finish().unwrap().into_inner(), "torch.load"),
        (b"BZh91AY&SY".to_vec(), "bunzip2"),
        (b"# STOCKHOLM 1.0\none ACGT\n//\n".to_vec(), "Stockholm"),
        (
            b"{\"a\": 1, \"b\": 0}\n{\"a\": 0, \"b\": 1}\n".to_vec(),
            "JSON",
        ),
        (
            b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1\n".to_vec(),
            "Matrix Market",
        ),
        (model, "a model, not data"),
    ] {
        let message = refusal("file", bytes, "");
        assert!(message.contains(words), "{message}");
    }
}
