//! Folders that `rbmscope run` wrote, whole and not.

use super::*;
use rbmscope_core::dataset::Part;
use rbmscope_lab::experiment::View;

fn trained(experiment: &str) -> tempfile::TempDir {
    let place = tempfile::tempdir().unwrap();
    std::fs::write(
        place.path().join("e.toml"),
        format!("format = 1\n{experiment}"),
    )
    .unwrap();
    std::fs::write(
        place.path().join("rows.csv"),
        "a,b,c,d\n1,1,0,0\n0,0,1,1\n1,0,1,0\n0,1,0,1\n",
    )
    .unwrap();
    let mut run = Command::new(env!("CARGO_BIN_EXE_rbmscope"));
    assert!(
        run.current_dir(place.path())
            .args(["run", "e.toml", "--out", "results"])
            .output()
            .unwrap()
            .status
            .success()
    );
    place
}

#[test]
fn a_later_seed_is_replayed_from_its_start_and_its_links_tell_their_stories() {
    let place = trained(BARS);
    let mut window = Window::open(&place.path().join("results"), None);
    let last = window.rest().runs[3].latest.clone().unwrap();
    let is_cut = |link: &usize| {
        last.flips(link / 16, link % 16) > 0 && !last.rbm.mask.get(link / 16, link % 16)
    };
    let link = (0..256).find(is_cut).unwrap();
    window.drag(
        Role::Image,
        "Mask matrix",
        &[[
            ((link % 16) as f32 + 0.5) / 16.0,
            ((link / 16) as f32 + 0.5) / 16.0,
        ]],
    );
    window.choose("The seed on screen", "seed 1");
    window.wait_for_text("strength fell below the threshold");
    window.wait("it is replayed", |window| {
        window
            .0
            .state()
            .update()
            .is_some_and(|at| at.record.timeline(3).len() > 100)
    });
    window.drag(Role::Slider, "Timeline", &[[0.5, 0.5]]);
    assert!((1..last.rows).contains(&window.0.state().rows_on_screen().unwrap()));
}

#[test]
fn results_without_their_data_can_be_looked_at_in_every_tab() {
    let place = trained(
        "epochs = 20\ndata = { source = 'rows.csv', label_column = 'none', validation_rows = 1, columns = { '*' = 'grey' } }\nmask.rule = 'ncg'",
    );
    std::fs::remove_file(place.path().join("rows.csv")).unwrap();
    let mut window = Window::open(&place.path().join("results"), None);
    window.wait_for_text("can be looked at, but not trained further");
    for tab in View::TABS.iter().filter(|&&tab| tab != View::Mistakes) {
        window.open_tab(tab.title());
        window.0.run_steps(20);
        assert!(!window.shows("made a mistake"), "{}", tab.title());
    }
    window.press(Key::Space);
    window.wait_for_text("cannot be altered");
    assert_eq!(window.rest().epochs(), 20.0);
    assert_eq!(window.rest().judged_on(), Part::Validation);

    while window.shows("Dismiss") {
        window.click("Dismiss");
    }
    window.click("Restart");
    window.click("Restart now");
    window.wait_for_text("no such file");
    assert!(window.rest().runs[0].rows > 0);
}

/// A browser made both files.
#[test]
fn the_first_format_of_links_archives_and_saved_lessons_opens() {
    use rbmscope::internals::lesson::Bookmark;
    use rbmscope_lab::experiment::Experiment;

    let fixtures =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sharing-1");
    let (place, archive) = (tempfile::tempdir().unwrap(), fixtures.join("lesson.zip"));
    let link = std::fs::read_to_string(fixtures.join("link.txt")).unwrap();
    for (source, out) in [
        (link.trim(), "linked"),
        (archive.to_str().unwrap(), "again"),
    ] {
        let mut run = Command::new(env!("CARGO_BIN_EXE_rbmscope"));
        run.current_dir(place.path())
            .env("XDG_DATA_HOME", place.path());
        assert!(
            run.args(["run", source, "--out", out])
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let model = rbmscope::Results::open(place.path().join("linked"))
        .unwrap()
        .model("main", 0)
        .unwrap();
    assert_eq!(model.links(), 4);

    let mut zip = zip::ZipArchive::new(std::fs::File::open(archive).unwrap()).unwrap();
    let manifest: serde_json::Value =
        serde_json::from_reader(zip.by_name("run.json").unwrap()).unwrap();
    let moved = Experiment::parse("format = 1\ndata.source = '/moved/rows.csv'").unwrap();
    let bookmark = Bookmark::from_json(manifest["bookmark"].as_str().unwrap(), &moved).unwrap();
    assert_eq!(
        (bookmark.step, bookmark.work.steps[1].written.as_str()),
        (1, "Because.")
    );
    assert_eq!(
        bookmark
            .lesson
            .experiment_of(0, 0)
            .unwrap()
            .shared_settings()
            .source,
        "/moved/rows.csv"
    );
}
