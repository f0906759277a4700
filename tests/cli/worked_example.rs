//! Runs the commands and the Python of `docs/worked-example.md`.

use super::*;

const PAGE: &str = include_str!("../../docs/worked-example.md");

fn blocks(language: &str) -> String {
    let inside = PAGE.split("```").skip(1).step_by(2);
    inside
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// The Python runs too if `RBMSCOPE_PYTHON` names an interpreter with NumPy.
#[test]
fn the_worked_example_gives_what_its_page_shows() {
    let place = tempfile::tempdir().unwrap();
    let place = place.path();
    std::fs::write(place.join("magnet.toml"), blocks("toml")).unwrap();
    let mut printed = String::new();
    for line in blocks("sh").lines() {
        printed += &succeed(&mut rbmscope(
            place,
            line.strip_prefix("rbmscope ").unwrap(),
        ));
    }
    assert!(
        std::fs::read_to_string(place.join("magnet.svg"))
            .unwrap()
            .contains("Budget")
    );
    let mut shown = blocks("text");
    if let Some(python) = std::env::var_os("RBMSCOPE_PYTHON") {
        printed += &succeed(
            std::process::Command::new(python)
                .current_dir(place)
                .args(["-c", &blocks("python")]),
        );
        shown += &blocks("pycon");
    }
    for line in shown.lines() {
        assert!(printed.contains(line), "{line}\nis not in\n{printed}");
    }
}
