//! Archives and links, as the commands read them.

use std::io::Write;
use std::path::Path;

use rbmscope_lab::store::{self, link};
use zip::write::SimpleFileOptions;

use crate::common::{rbmscope, succeed};
use crate::{SMALL, assert_same_results, fail, place_with};

fn run(place: &Path, arguments: &str) -> String {
    succeed(rbmscope(place, arguments).env("XDG_DATA_HOME", place.join("own")))
}

fn archive(folder: &Path, out: &Path) {
    store::save_archive(out, &store::open_results(folder, &|_| true).unwrap().record).unwrap();
}

#[test]
fn an_archive_carries_its_data_and_their_labels() {
    let data = "data = { source = 'a/rows.csv', test = 'b/rows.csv', labels = true }\nseeds";
    let place = place_with(&SMALL.replace("seeds", data));
    for (folder, rows) in [("a", "0,1,1,0\n1,0,0,1\n"), ("b", "0,1,1,1\n1,0,0,0\n")] {
        let folder = place.path().join(folder);
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("rows.csv"), rows.repeat(9)).unwrap();
        std::fs::write(folder.join("rows_labels.csv"), "cat\ndog\n".repeat(9)).unwrap();
    }
    let place = place.path();
    run(place, "run e.toml --out folder --set mask.neighbors=2");
    let table = run(place, "table folder");
    archive(&place.join("folder"), &place.join("All.ZIP"));
    ["a", "b"]
        .iter()
        .for_each(|folder| std::fs::remove_dir_all(place.join(folder)).unwrap());

    assert_eq!(run(place, "table All.ZIP"), table);
    run(place, "plot All.ZIP --metric nll --out nll.svg");
    run(place, "run All.ZIP --out again");
    assert_same_results(&place.join("folder"), &place.join("again"));
}

#[test]
fn a_run_folder_that_a_user_zipped_opens_and_no_entry_leaves_it() {
    let place = place_with(SMALL);
    let place = place.path();
    run(place, "run e.toml --out folder");
    archive(&place.join("folder"), &place.join("ours.zip"));
    let mut ours =
        zip::ZipArchive::new(std::fs::File::open(place.join("ours.zip")).unwrap()).unwrap();
    let mut theirs = zip::ZipWriter::new(std::fs::File::create(place.join("theirs.zip")).unwrap());
    for index in 0..ours.len() {
        let mut entry = ours.by_index(index).unwrap();
        theirs
            .start_file(
                format!("my run/{}", entry.enclosed_name().unwrap().display()),
                SimpleFileOptions::default(),
            )
            .unwrap();
        std::io::copy(&mut entry, &mut theirs).unwrap();
    }
    for name in ["__MACOSX/my run/._run.json", "my run/../../escaped"] {
        theirs
            .start_file(name, SimpleFileOptions::default())
            .unwrap();
        theirs.write_all(b"other").unwrap();
    }
    theirs.finish().unwrap();
    std::fs::create_dir(place.join("tmp")).unwrap();
    let table = succeed(rbmscope(place, "table theirs.zip").env("TMPDIR", place.join("tmp")));
    assert_eq!(table, run(place, "table folder"));
    assert!(place.join("tmp").read_dir().unwrap().count() == 0 && !place.join("escaped").exists());

    let mut bytes = std::fs::read(place.join("ours.zip")).unwrap();
    std::fs::write(place.join("cut.zip"), &bytes[..bytes.len() / 2]).unwrap();
    fail(
        place,
        "table cut.zip",
        1,
        &["cut.zip", "not copied to its end"],
    );
    bytes[100] ^= 0xff;
    std::fs::write(place.join("flipped.zip"), &bytes).unwrap();
    fail(
        place,
        "table flipped.zip",
        1,
        &["flipped.zip", "cannot be unpacked"],
    );
}

#[test]
fn a_link_trains_the_same_models_and_can_name_no_folder() {
    let place = place_with(SMALL);
    let place = place.path();
    run(place, "run e.toml --out folder");
    let fragment = |text: &str| link::of_text(text.to_owned(), &[], Default::default()).unwrap();
    run(
        place,
        &format!(
            "run https://example.org/rbm/#{} --out linked",
            fragment(SMALL)
        ),
    );
    assert_same_results(&place.join("folder"), &place.join("linked"));

    std::fs::create_dir(place.join("private")).unwrap();
    std::fs::write(place.join("private/rows.csv"), "0,1\n1,0\n").unwrap();
    let prying = fragment(&format!(
        "format = 1\ndata.source = '{}'",
        place.join("private/rows.csv").display()
    ));
    fail(
        place,
        &format!("run #{prying} --out pried"),
        1,
        &[&place.join("rows.csv").display().to_string()],
    );
}
