//! What is guessed about a table, what is asked, and what is refused.

use super::*;

fn table(text: &str, data: &str) -> Result<Source, String> {
    read(folder_of(&[("t.csv", text.into())]).path(), "t.csv", data)
}

#[test]
fn faults_are_named_with_their_file_place_and_cause() {
    for (text, words) in [
        ("a,b,c\n0,1,0\n1,1\n0,0,1\n", "line 3 has 2 values"),
        (
            "a,b,c\n0,1,0\n1,0,0\n1,,0\n",
            "line 4, column 2 (`b`): the value is missing",
        ),
        (
            "a,b,c\n0,1,0\n1,0,0\n1,NA,0\n",
            "line 4, column 2 (`b`): `NA` is a missing value",
        ),
        (
            "0,1,0\n1,0,0\n1,o,0\n",
            "line 3, column 2: `o` is not a number",
        ),
        ("0,1,0\n1,0,0\n1,1", "may be cut off"),
        ("a,b,c\n", "no rows"),
        ("", "empty"),
        ("\n<html><body>Not found", "web page"),
        ("1 1:1 70000:1\n", "line 1: index 70000 is past the limit"),
        (
            "Number of examples: 1000000\nExample size: 784\n0 1\n",
            "cut off",
        ),
    ] {
        let message = table(text, AS_PIXELS)
            .err()
            .unwrap_or_else(|| panic!("{text:?} was read"));
        assert!(
            message.contains("t.csv: ") && message.contains(words),
            "{message}"
        );
    }
}

#[test]
fn an_ambiguous_table_names_the_key_that_settles_it() {
    let ends = format!("1,{0}0\n0,{0}1\n", "1,".repeat(15));
    for (text, key, answer, first) in [
        ("a\tb\n1,000\t0\n2,000\t0\n", "decimal", "point", [0.5, 0.0]),
        (
            "label,class,a,b\n1,2,1,0\n2,1,0,1\n",
            "label_column",
            "class",
            [1.0, 0.0],
        ),
        (&ends, "label_column", "first", [1.0, 1.0]),
    ] {
        let message = table(text, "")
            .err()
            .unwrap_or_else(|| panic!("{text:?} was read"));
        assert!(message.contains(&format!("`data.{key}`")), "{message}");
        assert_eq!(
            table(text, &format!("{key} = '{answer}'\n{AS_PIXELS}"))
                .unwrap()
                .train
                .row(0)[..2],
            first
        );
    }
}

#[test]
fn test_rows_take_the_scale_the_classes_and_the_columns_of_the_training_rows() {
    let folder = folder_of(&[
        (
            "train.csv",
            b"a,b,label\n0,16,cat\n8,4,dog\n4,4,eel\n".to_vec(),
        ),
        ("test.csv", b"label,b,a\neel,8,4\ndog,20,0\n".to_vec()),
    ]);
    let source = read(
        folder.path(),
        "train.csv",
        &format!("test = 'test.csv'\n{AS_PIXELS}"),
    )
    .unwrap();
    let test = source.test.unwrap();
    assert_eq!(rows(&test), [[0.25, 0.5], [0.0, 1.0]]);
    assert_eq!(test.labels, Some(vec![2, 1]));
    assert!(
        source
            .findings
            .iter()
            .any(|finding| finding.text.starts_with("1 test values lie outside"))
    );
}

#[test]
fn spaces_between_thousands_leave_a_number_a_number() {
    let source = table(
        "a;b;c\n1 000;0;2\u{a0}000,0\n4'000;0,0;3\u{202f}000\n",
        AS_PIXELS,
    )
    .unwrap();
    assert_eq!(rows(&source.train), [[0.25, 0.0, 0.5], [1.0, 0.0, 0.75]]);
}

#[test]
fn a_word_among_numbered_labels_is_pointed_out() {
    let source = table("label,a,b\n1,0,1\n2,1,1\nabout 2,1,0\n", "").unwrap();
    assert!(
        source
            .findings
            .iter()
            .any(|finding| finding.text.contains("`about 2`"))
    );
}

#[test]
fn measurements_in_different_units_can_be_scaled_each_by_itself() {
    let text = "length,width,mass\n4.5,2,1000\n5.5,4,3000\n6.5,3,5000\n";

    assert_eq!(
        table(text, "per_column = true").unwrap().train.row(1),
        [0.5, 1.0, 0.5]
    );
}

#[test]
fn a_pixel_is_named_after_its_column_and_its_category() {
    let names = |text: &str, change: fn(&mut Settings)| {
        let folder = folder_of(&[("t.csv", text.into())]);
        let data = load(folder.path().join("t.csv").to_str().unwrap(), change).unwrap();
        Vec::from_iter((0..data.pixels()).map(|pixel| data.pixel_name(pixel)))
    };
    let mixed = "size,colour,label,age\n1,red,a,0\n0,blue,b,1\n1,red,a,1\n";
    assert_eq!(
        names(mixed, |settings| {
            (settings.skip_columns, settings.per_column) = (Some("none".into()), true)
        }),
        ["size", "colour = blue", "colour = red", "age"]
    );
    let plain = "a,b,c\n0,1,0\n1,0,1\n";
    assert_eq!(names(plain, |_| {}), ["a", "b", "c"]);
    assert_eq!(
        names(plain, |settings| settings.shuffle_pixels = true)[0],
        "pixel 0"
    );
    assert_eq!(names("0,1,0\n1,0,1\n", |_| {})[2], "column 3");
}

#[test]
fn a_number_with_both_marks_shows_which_is_the_decimal_mark() {
    let levels = |text: &str| rows(&table(text, "").unwrap().train);
    let clean = levels("a;b\n1694.5;0.5\n2000;12\n");
    assert_eq!(levels("a;b\n1,694.5;0.5\n2,000;12\n"), clean);
    assert_eq!(levels("a;b\n1.694,5;0,5\n2.000;12\n"), clean);
    assert!(table("a;b\n1,694.5;0,5\n2000;12\n", "").is_err_and(|error| error.contains("`0,5`")));
}
