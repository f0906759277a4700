//! No damage to a file makes a reader panic or hang.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::writers::{Digits, entrance};
use super::*;

const CASES_A_FORMAT: u32 = 150;

#[derive(Clone, Debug)]
enum Damage {
    Cut,
    Overwrite(Vec<u8>),
    Insert(Vec<u8>),
    Remove(usize),
}

impl Damage {
    fn apply(&self, bytes: &mut Vec<u8>, at: usize) {
        let (length, new) = match self {
            Self::Cut => (bytes.len(), &[][..]),
            Self::Overwrite(new) => (new.len(), &new[..]),
            Self::Insert(new) => (0, &new[..]),
            Self::Remove(length) => (*length, &[][..]),
        };
        bytes.splice(at..(at + length).min(bytes.len()), new.iter().copied());
    }
}

/// With its place, and whether that is within the header.
fn damage() -> impl Strategy<Value = (Damage, Index, bool)> {
    let telling = [
        "\0\0\0\0",
        "\n",
        "\r",
        ",",
        ";",
        "\t",
        " ",
        "\"",
        ":",
        "#",
        "-",
        "nan",
        "1e99",
        "99999999999",
        "(",
        "é",
    ];
    let bytes = prop_oneof![
        proptest::collection::vec(any::<u8>(), 1..5),
        proptest::sample::select(telling.to_vec()).prop_map(Vec::from),
        Just(vec![0xff; 4]),
    ];
    let kind = prop_oneof![
        1 => Just(Damage::Cut),
        4 => bytes.clone().prop_map(Damage::Overwrite),
        2 => bytes.prop_map(Damage::Insert),
        1 => (1..40_usize).prop_map(Damage::Remove),
    ];
    (kind, any::<Index>(), any::<bool>())
}

#[test]
fn a_damaged_file_is_read_as_valid_data_or_refused_by_name() {
    let digits = Digits::new(10, 4);
    for files in digits
        .in_every_format()
        .into_iter()
        .chain([digits.pictures(image::ImageFormat::Jpeg)])
    {
        let folder = folder_of(&files);
        let config = Config {
            cases: CASES_A_FORMAT,
            rng_seed: RngSeed::Fixed(8),
            failure_persistence: None,
            ..Config::default()
        };
        let cases = (
            0..files.len().min(2),
            proptest::collection::vec(damage(), 1..4),
        );
        let outcome = TestRunner::new(config).run(&cases, |(victim, damages)| {
            let (path, mut bytes) = (
                folder.path().join(&files[victim].0),
                files[victim].1.clone(),
            );
            for (damage, place, in_header) in damages {
                let at = place.index(
                    1 + if in_header {
                        bytes.len().min(128)
                    } else {
                        bytes.len()
                    },
                );
                damage.apply(&mut bytes, at);
            }
            std::fs::write(&path, bytes).unwrap();
            let outcome = read(folder.path(), entrance(&files), "");
            std::fs::write(&path, &files[victim].1).unwrap();
            match outcome {
                Ok(source) => {
                    prop_assert!(
                        source.train.table().is_some()
                            || rows(&source.train)
                                .concat()
                                .iter()
                                .all(|level| (0.0..=1.0).contains(level))
                    );
                    prop_assert_eq!(
                        rows(&source.train).concat().len(),
                        source.train.rows() * source.width * source.height
                    );
                    prop_assert!(
                        source
                            .train
                            .labels
                            .as_ref()
                            .is_none_or(|labels| labels.len() == source.train.rows())
                    );
                }
                Err(message) => prop_assert!(
                    message.starts_with(folder.path().to_str().unwrap()),
                    "{}",
                    message
                ),
            }
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{}: {failure}", files[0].0));
    }
}

#[test]
fn a_file_that_knows_its_length_is_refused_when_cut() {
    let digits = Digits::new(10, 4);
    let knows_length = |name: &str| {
        !["csv", "tsv", "txt", "amat", "libsvm"]
            .iter()
            .any(|ending| name.ends_with(ending))
    };
    for mut files in digits
        .in_every_format()
        .into_iter()
        .chain([digits.pictures(image::ImageFormat::Jpeg)])
    {
        let (name, bytes) = &mut files[0];
        bytes.truncate(bytes.len() * 4 / 5);
        if knows_length(name) {
            let outcome = read(folder_of(&files).path(), entrance(&files), "");
            assert!(outcome.is_err(), "{}", files[0].0);
        }
    }
}
