//! Small files that ask for much memory, read by the real binary under a cap.

use std::io::Write;
use std::process::{Command, Output};

use super::*;

const MEGABYTE: usize = 1 << 20;

fn capped(place: &Path, megabytes: usize, arguments: &str) -> Output {
    let mut command = Command::new("sh");
    command.args([
        "-c",
        &format!("ulimit -v {} && exec \"$0\" \"$@\"", megabytes << 10),
        env!("CARGO_BIN_EXE_rbmscope"),
    ]);
    command
        .args(arguments.split_whitespace())
        .current_dir(place)
        .output()
        .unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// `head`, and then so many megabytes of `piece` over and over.
fn packed(head: &[u8], piece: &[u8], megabytes: usize) -> Vec<u8> {
    [
        gzip(head),
        gzip(&piece.repeat(MEGABYTE / piece.len())).repeat(megabytes),
    ]
    .concat()
}

fn npy_header(descriptor: &str, shape: &str) -> Vec<u8> {
    let dictionary =
        format!("{{'descr': '{descriptor}', 'fortran_order': False, 'shape': ({shape},), }}");
    [
        b"\x93NUMPY\x01\x00\x76\x00",
        format!("{dictionary:117}\n").as_bytes(),
    ]
    .concat()
}

/// A model of zeros, saved as bytes.
fn model(hidden: usize, visible: usize) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, rows, columns) in [
        ("weights", hidden, visible),
        ("visible_bias", 1, visible),
        ("hidden_bias", 1, hidden),
    ] {
        archive
            .start_file(
                format!("{name}.npy"),
                zip::write::SimpleFileOptions::default(),
            )
            .unwrap();
        archive
            .write_all(&npy_header("|u1", &format!("{rows}, {columns}")))
            .unwrap();
        archive.write_all(&vec![0; rows * columns]).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn wide_and_sparse() -> String {
    "1 1:1\n0 2:1\n".repeat(14_999) + "1 3:1\n0 65536:1\n"
}

#[test]
fn a_wide_sparse_file_takes_little_more_than_its_bits() {
    let place = place_with(
        "format = 1\nepochs = 0.001\ndata.source = 'wide'\nmodel.hidden = 2\nmeasure.nll = 'off'",
    );
    std::fs::write(place.path().join("wide"), wide_and_sparse()).unwrap();
    for arguments in [
        "inspect wide --set data.transpose=true",
        "run e.toml --out out --threads 1",
    ] {
        let output = capped(place.path(), 1000, arguments);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn what_cannot_be_had_is_an_error_that_names_the_file() {
    let place = place_with("format = 1\nmask = { pattern = 'file', path = 'mask.csv' }");
    let place = place.path();
    let idx_header = [
        [0, 0, 8, 3],
        8192_u32.to_be_bytes(),
        256_u32.to_be_bytes(),
        256_u32.to_be_bytes(),
    ]
    .concat();
    let names: String = (0..1_000_000).map(|row| format!("n{row},1\n")).collect();
    for (file, bytes) in [
        ("wide", wide_and_sparse().into_bytes()),
        ("idx.gz", packed(&idx_header, &[0], 512)),
        (
            "floats.gz",
            packed(&npy_header("<f2", "1024, 65536"), &[0, 0x38], 128),
        ),
        ("table.gz", packed(b"", b"0,1\n", 512)),
        ("latin.gz", packed(b"a,b\n", b"\xe9,1\n", 64)),
        ("commas.gz", packed(b"1,2", b",", 32)),
        ("pairs.gz", packed(b"", b"1:1\n", 64)),
        ("names.csv", format!("label,a\n{names}").into_bytes()),
        ("thin.npz", model(1, 4 * MEGABYTE)),
        ("large.npz", model(8192, 8192)),
        (
            "thin.rbm",
            format!("1000000 1\n{}0", "0 ".repeat(2_000_000)).into_bytes(),
        ),
        ("mask.csv", "0".repeat(32 * MEGABYTE).into_bytes()),
    ] {
        std::fs::write(place.join(file), bytes).unwrap();
        let arguments = match file {
            "thin.npz" | "large.npz" | "thin.rbm" => format!("eval {file}"),
            "mask.csv" => "run e.toml --out out".to_owned(),
            _ => format!("inspect {file}"),
        };
        assert_refused(&capped(place, 250, &arguments), file, "not enough memory");
    }
    assert_refused(
        &capped(place, 2000, "inspect commas.gz"),
        "commas.gz",
        "line 1 is past the limit of 8 MB",
    );

    std::fs::create_dir(place.join("pictures")).unwrap();
    image::GrayImage::new(256, 256)
        .save(place.join("one.png"))
        .unwrap();
    for number in 0..4096 {
        std::fs::hard_link(
            place.join("one.png"),
            place.join(format!("pictures/{number}.png")),
        )
        .unwrap();
    }
    assert_refused(
        &capped(place, 250, "inspect pictures"),
        "pictures",
        "not enough memory",
    );
}

#[track_caller]
fn assert_refused(output: &Output, file: &str, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{file}: {message}");
    assert!(
        message.contains(file) && message.contains(cause),
        "{file}: {message}"
    );
}

/// Linux grants this much when it is asked for, and kills the program when it is used.
#[test]
fn an_experiment_that_is_larger_than_the_machine_is_refused_without_a_cap() {
    let about = std::fs::read_to_string("/proc/meminfo").unwrap();
    let kilobytes: usize = about.split_whitespace().nth(1).unwrap().parse().unwrap();
    // Each of these runs needs over 2 GB while it trains.
    let runs = 2 + (kilobytes >> 21);
    let place = place_with(&format!(
        "format = 1\nseeds = {runs}\nmodel.hidden = 65536\nmeasure.nll = 'off'\ndata = {{ source = 'digits', rows = 2000 }}\ntrain.batch = 1000"
    ));
    let arguments = format!("run e.toml --out out --threads {runs}");
    fail(
        place.path(),
        &arguments,
        1,
        &["GB of memory, which is more than there is"],
    );
    assert!(!place.path().join("out").exists());
}
