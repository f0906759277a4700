//! Data in, and figures out.

use egui::{OutputCommand, Role};
use egui_kittest::kittest::Queryable;

use super::driver::Window;
use super::finished;

#[test]
fn a_dropped_table_is_previewed_corrected_and_saved_with_its_corrections() {
    let (place, mut window) = finished();
    let path = place.path().join("pets.csv");
    std::fs::write(
        &path,
        "label,class,a,b,c,d,e,f\n1,cat,0,9,0,9,0,9\n1,dog,9,0,9,0,9,0\n",
    )
    .unwrap();
    window.drop_file(&path);
    window.wait_for_text("name it with “Label column”");
    window.enter(Role::TextInput, "Label column", "class");
    window.wait_for_text("2 classes: cat (1), dog (1)");
    window.enter(Role::TextInput, "Image width", "wide");
    window.wait_for_text("Image width must be a whole number");
    window.enter(Role::TextInput, "Image width", "3");
    window.wait_for_text("Images are 3×2");
    window.click("Learn labels too");
    window.click("Start training");
    window.wait("it trains", |window| {
        window
            .0
            .state()
            .update()
            .is_some_and(|update| update.record.inputs.data.classes == 2)
    });
    let record = window.rest();
    assert_eq!(record.inputs.data.class_names, ["cat", "dog"]);
    let ids = record.experiment.arms.iter().map(|arm| arm.id.as_str());
    assert_eq!(Vec::from_iter(ids), ["dense", "ncg", "budget"]);

    let file = place.path().join("pets.toml");
    window.save("Save the experiment file…", &file);
    let settings = rbmscope_lab::store::read_experiment(&file)
        .unwrap()
        .shared_settings();
    assert_eq!(
        (
            settings.label_column.as_deref(),
            settings.width,
            settings.labels
        ),
        (Some("class"), Some(3), true)
    );

    // The corrections belong to that file, and would not fit other data.
    window.click("Data settings");
    window.choose("Source", "Bars and stripes 2×2");
    window.click("Restart every arm");
    window.click("Don't save");
    window.wait("it restarts", |window| {
        window
            .0
            .state()
            .update()
            .is_some_and(|update| update.record.inputs.data.width == 2)
    });
}

#[test]
fn a_dropped_table_gives_the_models_that_the_command_gives() {
    let (place, mut window) = finished();
    let path = place.path().join("sizes.csv");
    // The last column is on a scale of its own, and there are enough rows to hold some out.
    let row = |row: usize| format!("{},{},{}.5\n", row % 2, row % 2, 900 * (row % 2) + row);
    let rows: String = (0..40).map(row).collect();
    std::fs::write(&path, format!("tall,wide,weight\n{rows}")).unwrap();
    window.drop_file(&path);
    window.wait_for_text("40 rows of 3 values");
    window.click("Start training");
    window.wait_for_text("Choosing settings for your data");
    window.click("Cancel");
    window.click("Start training");
    window.wait_for_text("What was chosen…");
    let record = window.rest();
    assert!(record.is_done() && record.inputs.data.mixed_columns().is_some());
    window.wait_for_text("At the end");
    window.click("What was chosen…");
    window.wait_for_text("Held-out NLL");

    let results = rbmscope::Experiment::on_data(&path)
        .unwrap()
        .train()
        .unwrap();
    let mut run = std::process::Command::new(env!("CARGO_BIN_EXE_rbmscope"));
    run.current_dir(place.path())
        .args(["run", "sizes.csv", "--out", "by-command"]);
    assert!(run.output().unwrap().status.success());
    results.save(place.path().join("by-library")).unwrap();
    for (arm, run) in record.experiment.arms.iter().zip(&record.runs) {
        for folder in ["by-command", "by-library"] {
            let file = place
                .path()
                .join(folder)
                .join(&arm.id)
                .join("seed-0/model.npz");
            let model = rbmscope_lab::store::read_model(&file).unwrap();
            assert!(
                model.rbm == run.latest.as_ref().unwrap().rbm,
                "{folder}, {}",
                arm.id
            );
        }
    }
}

#[test]
fn views_are_saved_and_copied() {
    let (place, mut window) = finished();
    let export = |window: &mut Window, view: &str| {
        window.click("Export…");
        window.wait_for_text("What to export");
        window.choose("What to export", view);
    };
    let save = |window: &mut Window, file: &str| {
        let path = place.path().join(file);
        window.enter(Role::TextInput, "Path", path.to_str().unwrap());
        window.wait_for_text(&format!("Saved {}", path.display()));
        std::fs::read(path).unwrap()
    };

    export(&mut window, "Training NLL");
    window.enter(Role::TextInput, "Title", "Mine & yours");
    window.click("One column");
    window.enter(
        Role::TextInput,
        "Path",
        place.path().join("nll.eps").to_str().unwrap(),
    );
    window.wait_for_text("must end in");
    let svg = String::from_utf8(save(&mut window, "nll.svg")).unwrap();
    assert!(
        ["width=\"3.5in\"", ">Mine &amp; yours<", ">Learned<"]
            .iter()
            .all(|part| svg.contains(part))
    );

    export(&mut window, "Mask");
    window.click("GIF");
    window.click("Another size, in pixels");
    window.enter(Role::SpinButton, "Width", "200");
    window.enter(Role::SpinButton, "Height", "200");
    assert!(save(&mut window, "mask.gif").starts_with(b"GIF89a\xc8\0\xc8\0"));

    export(&mut window, "Samples");
    window.click("Slide");
    let copied = |command: &OutputCommand| matches!(command, OutputCommand::CopyImage(image) if image.resolution() == [1920, 1080]);
    window.0.get_by_label("Copy to the clipboard").click();
    window.wait("it is copied", |window| {
        window
            .0
            .output()
            .platform_output
            .commands
            .iter()
            .any(copied)
    });
    window.wait_for_text("Copied");

    window.drag(Role::Image, "Mask matrix", &[[0.5, 0.5]]);
    export(&mut window, "Weight, unit 8 to pixel 8");
    let story = String::from_utf8(save(&mut window, "link.csv")).unwrap();
    assert!(
        story.contains("Weight, unit 8 to pixel 8") && story.lines().count() > 10,
        "{story}"
    );

    window.open_tab("Table");
    window.wait_for_text(" ± ");
    export(&mut window, "Table of arms");
    let table = String::from_utf8(save(&mut window, "table.csv")).unwrap();
    assert!(
        table
            .lines()
            .any(|line| line.starts_with("\"Learned\",\"nll\",200,2,")),
        "{table}"
    );
}

#[test]
fn a_click_changes_a_columns_type_and_the_names_reach_the_figure() {
    let (place, mut window) = finished();
    let path = place.path().join("birds.csv");
    let rows: String = (0..40)
        .map(|row| format!("{},0.{},{row}.5\n", 900 + 70 * row, row % 7))
        .collect();
    std::fs::write(&path, format!("weight,beak,wing\n{rows}")).unwrap();
    window.drop_file(&path);
    window.wait_for_text("40 rows of 3 values");
    window.choose("Type of beak", "category");
    window.0.run_steps(2);
    window.wait("the file has been read again", |window| {
        !window.shows("Reading")
    });
    window.click("Start training");
    window.wait_for_text("Three models learn your data");
    assert_eq!(window.rest().inputs.data.visible(), 2 + 7 + 2);
    window.click("Train more");
    window.rest();

    window.click("+ Add");
    assert!(window.shows("Line") && !window.shows("Spiral"));
    // An arm has that name too.
    let menu = window.0.get_by_label("Line").rect().left();
    let mut named = window.0.get_all_by_label("NCG");
    named
        .find(|node| node.rect().left() == menu)
        .unwrap()
        .click();
    drop(named);
    window.wait_for_text("NCG B");
    window.click("Play");
    let record = window.rest();
    assert_eq!(record.runs[3].rows, record.runs[0].rows);
    assert!(record.plans[3].start.init_scale > record.plans[0].start.init_scale);
    window.open_tab("Mask evolution");
    window.wait_for_text("at first");
    let figure = place.path().join("columns.csv");
    window.click("Export…");
    window.wait("it asks for a path", |window| {
        window.has(Role::TextInput, "Path")
    });
    window.enter(Role::TextInput, "Path", figure.to_str().unwrap());
    window.wait_for_text("Saved ");
    let users = record.runs[3]
        .latest
        .as_ref()
        .unwrap()
        .rbm
        .mask
        .pixel_use(3);
    let text = std::fs::read_to_string(figure).unwrap();
    for (name, users) in ["weight", "beak", "wing"].into_iter().zip(users) {
        assert!(
            text.contains(&format!(r#""now",{users},"{name}","#)),
            "{text}"
        );
    }
}
