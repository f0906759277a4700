//! The type that each column gets, in every format that holds tables or sequences.

use super::writers::*;
use super::*;
use rbmscope_core::dataset::ColumnKind;

const HEADER: &str = "userId,visit,height,colour,smokes,children,year,note,class";
const TYPES: &str = "ignore ignore real category binary category ignore ignore label";
const ROWS: usize = 40;

fn cells_of(row: usize) -> [String; 9] {
    [
        (1000 + 7 * row).to_string(),
        format!("2024-03-{:02}", 1 + row % 28),
        if row == 3 {
            "NA".to_owned()
        } else {
            format!("{}.5", 150 + row)
        },
        if row == 5 {
            ""
        } else {
            ["red", "Blue", "green"][row % 3]
        }
        .to_owned(),
        ["no", "yes"][row % 2].to_owned(),
        (row % 4).to_string(),
        "2024".to_owned(),
        format!("remark number {row}"),
        ["ill", "well"][row / 20].to_owned(),
    ]
}

fn lines_with(separator: &str) -> String {
    (0..ROWS)
        .map(|row| cells_of(row).join(separator) + "\n")
        .collect()
}

fn read_file(bytes: impl Into<Vec<u8>>, data: &str) -> Result<Source, String> {
    read(folder_of(&[("t", bytes.into())]).path(), "t", data)
}

fn types(source: &Source) -> String {
    let words = source
        .columns
        .iter()
        .map(|column| column.kind.unwrap().word());
    Vec::from_iter(words).join(" ")
}

/// Each row as the model's columns spell it, with `?` for a missing cell.
fn spelled(source: &SourceRows) -> Vec<String> {
    let cells = source.table().unwrap();
    let spell = |row: usize| {
        let of_columns = cells.columns.iter().enumerate().map(|(index, column)| {
            cells
                .get(row, index)
                .map_or("?".to_owned(), |cell| column.spell_exactly(cell))
        });
        Vec::from_iter(of_columns).join(" ")
    };
    (0..cells.rows()).map(spell).collect()
}

fn says(source: &Source, words: &str) -> bool {
    source
        .findings
        .iter()
        .any(|finding| finding.text.contains(words))
}

fn spreadsheet() -> Vec<u8> {
    let cell = |(text, letter): (&str, char), number: usize| match text.parse::<f64>() {
        Ok(_) => format!("<c r='{letter}{number}'><v>{text}</v></c>"),
        Err(_) if text.is_empty() => String::new(),
        Err(_) => format!("<c r='{letter}{number}' t='inlineStr'><is><t>{text}</t></is></c>"),
    };
    let text = format!("A survey\n\n{HEADER}\n{}", lines_with(","));
    let row = |(line, number): (&str, usize)| {
        let cells: String = line
            .split(',')
            .zip('A'..)
            .map(|of| cell(of, number))
            .collect();
        format!("<row r='{number}'>{cells}</row>")
    };
    let rows: String = text.lines().zip(1..).map(row).collect();
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |kind: &str, target: &str| {
        format!(
            "<Relationships><Relationship Id='r1' Type='{kinds}/{kind}' Target='{target}'/></Relationships>"
        )
    };
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in [
        ("[Content_Types].xml", "<Types/>".to_owned()),
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            format!(
                "<workbook xmlns:r='{kinds}'><sheets><sheet name='Survey' sheetId='1' r:id='r1'/></sheets></workbook>"
            ),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            link("worksheet", "worksheets/sheet1.xml"),
        ),
        (
            "xl/worksheets/sheet1.xml",
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ),
    ] {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_mixed_table_reads_the_same_however_it_is_saved() {
    let plain = format!("{HEADER}\n{}", lines_with(","));
    let expected = read_file(plain.clone(), "").unwrap();
    assert_eq!(types(&expected), TYPES);
    assert_eq!(
        spelled(&expected.train)[2..6],
        [
            "152.5 green no 2",
            "? red yes 3",
            "154.5 Blue no 0",
            "155.5 ? yes 1"
        ]
    );
    assert!(says(&expected, "2 cells are missing") && says(&expected, "`userId`"));

    let german = format!(
        "A survey\n\n{}\n\n{}\n;;;;;;;;\n",
        HEADER.replace(',', ";"),
        lines_with(";").replace('.', ",")
    );
    for bytes in [
        german.into_bytes(),
        plain
            .replace(',', "\t")
            .replace("NA", "?")
            .replace('\n', "\r\n")
            .into_bytes(),
        gzip(plain.as_bytes()),
        spreadsheet(),
    ] {
        let source = read_file(bytes, "").unwrap();
        assert_eq!(types(&source), TYPES);
        assert_eq!(spelled(&source.train), spelled(&expected.train));
        assert_eq!(source.train.labels, expected.train.labels);
    }
}

#[test]
fn a_given_type_wins_and_a_wrong_one_names_the_cause() {
    let plain = format!("{HEADER}\n{}", lines_with(","));
    let given = |types: &str| read_file(plain.clone(), &format!("columns = {{ {types} }}"));
    assert_eq!(
        types(
            &given("Children = 'real', class = 'binary', smokes = 'label', height = 'ignore'")
                .unwrap()
        ),
        "ignore ignore ignore category label real ignore ignore binary"
    );
    for (types, cause) in [
        ("colour = 'binary'", "more than two values"),
        ("colour = 'real'", "colour"),
        ("hieght = 'real'", "hieght"),
        ("'*' = 'ignore'", "no column is left"),
    ] {
        let message = given(types)
            .err()
            .unwrap_or_else(|| panic!("{types} was read"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn words_beside_decimal_commas_and_a_column_without_a_name_are_data() {
    let rows = String::from_iter((0..30).map(|row| {
        format!(
            "{};{};{row},5\n",
            ["oak", "elm", "ash"][row % 3],
            ["wet", "dry"][row % 2]
        )
    }));
    for header in ["tree;soil;height", "tree;;height"] {
        assert_eq!(
            types(&read_file(format!("{header}\n{rows}"), "").unwrap()),
            "category binary real"
        );
    }
}

#[test]
fn declared_types_are_followed() {
    let rows = "1,1,a,x\n2,2,?,y\n3,3,b,x\n1,1,a,y\n2,2,b,x\n3,3,a,y\n";
    let arff = format!(
        "% A comment\n@RELATION r\n@attribute 'leaf size' numeric\n@attribute zone {{1,2,3}}\n@attribute side {{a,b}}\n@attribute class {{x,y}}\n\n@data\n{rows}"
    );
    let orange = format!("leaf size,zone,side,kind\nc,d,d,d\n,,,class\n{rows}").replace(',', "\t");
    for text in [arff, orange] {
        let source = read_file(text, "").unwrap();
        assert!(types(&source).ends_with(" category binary label"));
        assert_eq!(source.columns[0].name, "leaf size");
        assert_eq!(spelled(&source.train)[1], "2 2 ?");
        assert_eq!(source.classes, ["x", "y"]);
    }
}

#[test]
fn one_large_column_leaves_the_others_as_they_are() {
    let rows: String = (0..30)
        .map(|row| format!("{},{},{}.25\n", row % 2, row / 15, 10 * row))
        .collect();
    let source = read_file(format!("a,b,score\n{rows}"), "").unwrap();
    assert_eq!(types(&source), "binary binary real");
    let ColumnKind::Real {
        mean, resolution, ..
    } = source.train.table().unwrap().columns[2].kind
    else {
        panic!("the score is not real")
    };
    assert_eq!((mean, resolution), (145.25, 10.0));
    assert_eq!(
        read_file("0110\n1001\n1100\n", "").unwrap().train.row(1),
        [1.0, 0.0, 0.0, 1.0]
    );
}

#[test]
fn test_rows_take_the_training_rows_types_and_an_unknown_value_is_missing() {
    let folder = folder_of(&[
        ("a", format!("{HEADER}\n{}", lines_with(",")).into_bytes()),
        (
            "b",
            b"class;smokes;children;colour;height\nwell;YES;2;purple;170\nill;no;0;blue;\n"
                .to_vec(),
        ),
    ]);
    let source = read(folder.path(), "a", "test = 'b'").unwrap();
    assert!(says(&source, "the first is in `colour`"));
    let test = source.test.unwrap();
    assert_eq!(spelled(&test), ["170 ? yes 2", "? Blue no 0"]);
    assert_eq!(test.labels, Some(vec![1, 0]));
}

#[test]
fn an_alignment_loses_its_repeats_and_insertions_and_its_relatives_share_a_weight() {
    let fasta =
        ">a\nMKVLE\nDDRSW\n>repeat\nMKVLEDDRSW\n\n>relative\nMKVLEppDDR-X\n>other\nWWSRDDELVK\n";
    for bytes in [fasta.into(), gzip(fasta.as_bytes())] {
        let source = read_file(bytes, "").unwrap();
        let cells = source.train.table().unwrap();
        assert_eq!(cells.weights, Some(vec![0.5, 0.5, 1.0]));
        assert_eq!(spelled(&source.train)[1], "M K V L E D D R - ?");
        assert_eq!(
            (cells.columns[0].name.as_str(), cells.columns.len()),
            ("1", 10)
        );
    }
    let message = read_file(">a\nMKVLE\n>short\nMKV\n", "").err().unwrap();
    assert!(
        message.contains("short") && message.contains("align"),
        "{message}"
    );
}

#[test]
fn an_archive_of_features_is_read_as_grey_levels() {
    let levels = [0.1_f32, 0.9, 0.4, 0.2, 0.7, 0.3]
        .into_iter()
        .flat_map(f32::to_le_bytes);
    let mut arrays = vec![("x_train", npy("<f4", false, &[3, 2], levels))];
    let read = |arrays: &[(&str, Vec<u8>)]| {
        read_file(npz(arrays, zip::CompressionMethod::Stored), "").unwrap()
    };
    assert_eq!(types(&read(&arrays)), "real real");
    arrays.push((crate::PROBABILITIES_ARRAY, npy("|u1", false, &[1], [1])));
    assert!(read(&arrays).train.table().is_none());
}

#[test]
fn a_row_without_a_label_is_dropped_only_if_labels_are_learned() {
    let folder = folder_of(&[("t", b"label,a,b\nx,0,1\n,1,0\ny,1,1\n".to_vec())]);
    let path = folder.path().join("t");
    let rows = |labels: bool| {
        load(path.to_str().unwrap(), |settings| settings.labels = labels)
            .unwrap()
            .rows_per_epoch
    };
    assert_eq!([rows(false), rows(true)], [3, 2]);
}
