//! Work is never lost: signals, saves that fail, damaged folders, outputs that name inputs, and too little memory.

use std::process::{Child, Command};

use super::*;

const LONG: &str = "format = 1\nepochs = 100000000\nmeasure.every = 1000\n";

fn wait_for(what: &str, mut is_so: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("{what} never happened");
}

fn manifest(folder: &Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(folder.join("run.json")).unwrap_or_default())
        .unwrap_or_default()
}

fn saves(folder: &Path) -> u64 {
    manifest(folder)["saves"].as_u64().unwrap_or(0)
}

fn signal(child: &Child, name: &str) {
    succeed(Command::new("kill").args([name, &child.id().to_string()]));
}

/// The binary, started by a shell after this command.
fn after(place: &Path, first: &str, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    let script = format!("{first}; exec \"$0\" {arguments}");
    command
        .current_dir(place)
        .args(["-c", &script, env!("CARGO_BIN_EXE_rbmscope")])
        .stderr(Stdio::piped());
    command
}

fn last_words(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_scheduler_and_a_closed_terminal_save_as_an_interrupt_does() {
    let place = place_with(LONG);
    for name in ["-INT", "-TERM", "-HUP"] {
        let (arguments, out) = (
            format!("run e.toml --out=o{name} --threads 1"),
            place.path().join(format!("o{name}")),
        );
        // The tests themselves may be running under nohup.
        let mut command = Command::new("env");
        command
            .args(["--default-signal=HUP", env!("CARGO_BIN_EXE_rbmscope")])
            .args(arguments.split(' '));
        let child = command
            .current_dir(place.path())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        wait_for("the first save", || saves(&out) > 0);
        let before = saves(&out);
        signal(&child, name);
        assert!(
            last_words(child).contains("--resume") && saves(&out) > before,
            "{name}"
        );
    }
}

#[test]
fn under_nohup_a_closed_terminal_does_not_stop_a_run() {
    let place = place_with(LONG);
    let child = after(
        place.path(),
        "trap '' HUP",
        "run e.toml --out a --threads 1",
    )
    .spawn()
    .unwrap();
    wait_for("the first save", || saves(&place.path().join("a")) > 0);
    signal(&child, "-HUP");
    let before = saves(&place.path().join("a"));
    wait_for("two more saves", || {
        saves(&place.path().join("a")) > before + 1
    });
    signal(&child, "-TERM");
    assert!(last_words(child).contains("interrupted"));
}

#[test]
fn a_file_that_cannot_be_replaced_does_not_end_training() {
    let place = place_with(LONG);
    let out = place.path().join("a");
    let child = after(place.path(), "true", "run e.toml --out a --threads 1")
        .spawn()
        .unwrap();
    wait_for("the first save", || out.join("metrics.csv").exists());
    // No file can be renamed over a folder, as none can over an open file on Windows.
    wait_for("the folder", || {
        std::fs::remove_file(out.join("metrics.csv"))
            .and(std::fs::create_dir(out.join("metrics.csv")))
            .is_ok()
    });
    let before = saves(&out);
    wait_for("two more saves", || saves(&out) > before + 1);
    std::fs::remove_dir(out.join("metrics.csv")).unwrap();
    signal(&child, "-TERM");
    let message = last_words(child);
    assert!(
        message.contains("warning")
            && message.contains("metrics.csv")
            && message.contains("interrupted"),
        "{message}"
    );
    assert!(
        rbmscope::Results::open(&out).unwrap().warnings().is_empty() && !metrics(&out).is_empty()
    );
}

#[test]
fn a_damaged_folder_is_drawn_with_a_warning_and_mended_from_its_own_experiment() {
    let place = place_with(SMALL);
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out a"));
    succeed(&mut rbmscope(place, "run e.toml --out b"));
    std::fs::remove_file(place.join("b/spiral/seed-3/model.npz")).unwrap();
    std::fs::remove_dir_all(place.join("b/ncg/seed-7")).unwrap();
    std::fs::write(place.join("b/experiment.toml"), "form").unwrap();
    let output = rbmscope(place, "plot b --metric nll --out nll.svg")
        .output()
        .unwrap();
    let warnings = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success()
            && warnings.contains("experiment.toml")
            && warnings.contains("run b --out b --resume")
    );
    fail(
        place,
        "merge b --out c",
        1,
        &["experiment.toml", "--resume"],
    );
    succeed(&mut rbmscope(place, "run b --out b --resume"));
    assert_same_results(&place.join("a"), &place.join("b"));
}

#[test]
fn no_command_writes_over_what_it_reads() {
    let place = place_with("format = 1\nepochs = 1\ndata.source = 'mine.npz'");
    let place = place.path();
    succeed(&mut rbmscope(
        place,
        "run e.toml --out first --set data.source=bas4",
    ));
    succeed(&mut rbmscope(
        place,
        "features first/main/seed-0/model.npz --data bas4 --out mine.npz",
    ));
    std::fs::copy(place.join("mine.npz"), place.join("test.npz")).unwrap();
    std::fs::write(place.join("mine.csv"), "1,0,0,1\n0,1,1,0\n1,1,0,0\n").unwrap();
    succeed(&mut rbmscope(
        place,
        "run e.toml --out a --set data.source=mine.csv --set data.label_column=none",
    ));
    succeed(&mut rbmscope(place, "run e.toml --out b"));
    std::fs::copy(place.join("b/main/seed-0/model.npz"), place.join("m.npz")).unwrap();
    for (command, file) in [
        ("plot a --metric nll", "a/metrics.csv"),
        ("plot a --metric nll", "b/../b/metrics.csv"),
        ("plot a --metric nll", "mine.csv"),
        ("features m.npz --data mine.npz", "./mine.npz"),
        ("features m.npz --data mine.npz", "m.npz"),
        (
            "features m.npz --data mine.npz --set data.test=test.npz",
            "test.npz",
        ),
        ("features m.npz --data mine.npz", "a/main/seed-0/model.npz"),
    ] {
        let before = std::fs::read(place.join(file)).unwrap();
        fail(
            place,
            &format!("{command} --out {file}"),
            1,
            &[file, "choose another name"],
        );
        assert!(std::fs::read(place.join(file)).unwrap() == before);
    }
}

#[test]
fn a_setting_that_is_not_heeded_gets_a_warning() {
    let place = place_with(SMALL);
    let arguments =
        "run e.toml --out a --set mask.pattern=line --set mask.budget=0.1 --set train.steps=1";
    let output = rbmscope(place.path(), arguments).output().unwrap();
    let warnings = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && warnings.lines().count() == 2,
        "{warnings}"
    );
    assert!(
        warnings.contains("`spiral`, `ncg`") && warnings.contains("no arm uses `mask.budget`"),
        "{warnings}"
    );
    assert_ne!(
        metrics(&place.path().join("a"))[&("ncg".into(), "0".into(), "degree_max".into())],
        [8.0, 8.0]
    );
}

#[test]
fn work_that_the_memory_cannot_hold_is_refused() {
    let place = place_with(
        "format = 1\nepochs = 1\ndata.source = 'bas12'\nmeasure.nll = 'off'\ntrain.batch = 60000",
    );
    for (hidden, cause) in [
        (20_000, "lower `train.batch`"),
        (400_000, "`train.batch` must be at most"),
    ] {
        let arguments = format!("run e.toml --out a --threads 1 --set model.hidden={hidden}");
        let message = last_words(
            after(place.path(), "ulimit -v 2000000", &arguments)
                .spawn()
                .unwrap(),
        );
        assert!(
            message.contains(cause) && !place.path().join("a").exists(),
            "{message}"
        );
    }
}
