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
    window.wait_for_text("the label could be any of");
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
    assert_eq!(
        (record.experiment.arms[0].name.as_str(), record.epochs()),
        ("Dense", 1000.0)
    );

    let file = place.path().join("pets.toml");
    window.save("Save the experiment file…", &file);
    let settings = rbmscope::internals::store::read_experiment(&file)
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
fn views_are_saved_and_copied() {
    let (place, mut window) = finished();
    let export = |window: &mut Window, view: &str| {
        window.click(&format!("Export: {view}"));
        window.wait_for_text("What to export");
    };
    let save = |window: &mut Window, file: &str| {
        let path = place.path().join(file);
        window.enter(Role::TextInput, "Path", path.to_str().unwrap());
        window.wait_for_text(&format!("Saved {}", path.display()));
        std::fs::read(path).unwrap()
    };

    export(&mut window, "NLL curves");
    window.enter(Role::TextInput, "Title", "Mine & yours");
    window.click("Column");
    window.enter(
        Role::TextInput,
        "Path",
        place.path().join("nll.pdf").to_str().unwrap(),
    );
    window.wait_for_text("must end in");
    let svg = String::from_utf8(save(&mut window, "nll.svg")).unwrap();
    assert!(
        ["width=\"1050\"", ">Mine &amp; yours<", ">Learned<"]
            .iter()
            .all(|part| svg.contains(part))
    );

    export(&mut window, "Watch");
    window.choose("What to export", "Mask");
    window.click("GIF");
    window.enter(Role::SpinButton, "Width", "200");
    window.enter(Role::SpinButton, "Height", "200");
    assert!(save(&mut window, "mask.gif").starts_with(b"GIF89a\xc8\0\xc8\0"));

    export(&mut window, "Samples");
    window.click("Web");
    let copied = |command: &OutputCommand| matches!(command, OutputCommand::CopyImage(image) if image.resolution() == [960, 600]);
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
    export(&mut window, "Inspector");
    let story = String::from_utf8(save(&mut window, "link.csv")).unwrap();
    assert!(
        story.contains("Weight, unit 8 to pixel 8") && story.lines().count() > 10,
        "{story}"
    );

    window.click("Table");
    window.wait_for_text("seeds: 2");
    export(&mut window, "Table");
    let table = String::from_utf8(save(&mut window, "table.csv")).unwrap();
    assert!(
        table
            .lines()
            .any(|line| line.starts_with("\"Learned\",\"nll\",200,2,")),
        "{table}"
    );
}
