//! Figures for print: every view of `rbmscope plot`, the size of its letters, and PDF.

use std::io::Read;
use std::path::Path;

use crate::{fail, place_with, rbmscope, succeed};

fn trained(experiment: &str) -> tempfile::TempDir {
    let place = place_with(&format!(
        "format = 1\nseeds = 2\n{experiment}\n[[arm]]\nname = 'Dense'\n[[arm]]\nname = 'NCG'\nmask.rule = 'ncg'"
    ));
    let letters = |number: usize| {
        String::from_iter([1, 3, 9, 2].map(|step| ['D', 'K', 'C'][number / step % 3]))
    };
    let family =
        String::from_iter((0..40).map(|number| format!(">s{number}\n{}\n", letters(number))));
    std::fs::write(place.path().join("family.fasta"), family).unwrap();
    succeed(&mut rbmscope(place.path(), "run e.toml --out run"));
    place
}

fn plot(place: &Path, arguments: &str, file: &str) -> String {
    succeed(&mut rbmscope(
        place,
        &format!("plot run {arguments} --out {file}"),
    ));
    String::from_utf8_lossy(&std::fs::read(place.join(file)).unwrap()).into_owned()
}

fn numbers_after<'a>(text: &'a str, before: &'a str) -> impl Iterator<Item = f64> + 'a {
    text.split(before)
        .skip(1)
        .map(|rest| rest[..rest.find(['"', 'i']).unwrap()].parse().unwrap())
}

/// Draws each view in one column, and checks that it has its numbers and no letter under 7 points.
fn check_views(place: &Path, views: &[&str]) {
    for view in views {
        let svg = plot(
            place,
            &format!("--view {view} --size column --numbers"),
            "view.svg",
        );
        assert!(svg.contains(r#"width="3.5in""#), "{view}");
        let smallest = numbers_after(&svg, "font-size=\"")
            .reduce(f64::min)
            .unwrap()
            * 72.0
            / 300.0;
        assert!(smallest >= 7.0, "{view} has letters of {smallest} points");
        let numbers = std::fs::read_to_string(place.join("view.csv")).unwrap();
        assert!(numbers.lines().count() > 1, "{view}");
        std::fs::remove_file(place.join("view.csv")).unwrap();
    }
}

#[test]
fn the_views_of_images_can_be_printed() {
    let place = trained("epochs = 20\ndata.source = 'bas3'\ntrain.rate = 0.1");
    check_views(
        place.path(),
        &[
            "overview",
            "filters",
            "mask",
            "pixel-maps",
            "degrees",
            "strengths",
            "filmstrip",
            "switch-maps",
            "births",
            "kinds",
            "unit-links --unit 1",
            "pixel-links --pixel 2",
            "link-weight --unit 1 --pixel 2",
            "link-strength --unit 1 --pixel 2",
            "side-by-side --other-arm dense",
            "agreement",
            "agreed-links",
            "samples",
            "landscape",
            "chains --temperature 2",
            "data",
            "pixel-correlations",
        ],
    );
    for (options, cause) in [
        ("link-weight --unit 9", "from 0 to 8"),
        ("side-by-side", "--other-arm"),
        ("histograms", "needs a table"),
        ("mistakes", "labels"),
    ] {
        fail(
            place.path(),
            &format!("plot run --view {options} --out no.pdf"),
            1,
            &[cause],
        );
    }
    let lattice =
        trained("epochs = 0.02\ndata.source = 'ising'\nmodel.hidden = 4\nmeasure.nll = 'off'");
    check_views(lattice.path(), &["spin-energy", "magnetisation"]);
}

#[test]
fn the_views_of_tables_can_be_printed() {
    let place = trained(
        "epochs = 60\ndata = { source = 'penguins', labels = true }\nmodel = { hidden = 4, label_units = 'softmax' }\ntrain.batch = 40",
    );
    check_views(
        place.path(),
        &[
            "filters",
            "couplings",
            "histograms",
            "correlations",
            "mistakes",
            "columns",
            "pixel-links --pixel island",
            "what-if --fix body_mass_g=5000",
        ],
    );

    // Only Adelie penguins live on Torgersen.
    let adelie = |island: &str| {
        let numbers = plot(
            place.path(),
            &format!("--view what-if --fix island={island}"),
            "if.csv",
        );
        numbers
            .lines()
            .find(|line| line.contains("Adelie"))
            .unwrap()
            .rsplit(',')
            .next()
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    assert!(adelie("Torgersen") > adelie("Biscoe"));
    fail(
        place.path(),
        "plot run --view what-if --fix island=Mars --out no.pdf",
        1,
        &["`Mars` is not a value of `island`"],
    );

    let family = trained("epochs = 5\ndata.source = 'family.fasta'\nmodel.hidden = 3");
    check_views(family.path(), &["logos", "histograms"]);
}

#[test]
fn curves_differ_without_their_colours_at_every_size() {
    let place = trained("epochs = 5\ndata.source = 'bas3'\ndata.validation_rows = 4");
    for (size, inches) in [
        ("column", 3.5),
        ("two-columns", 7.0),
        ("slide", 13.3333),
        ("column --dpi 600", 3.5),
        ("1050x750 --dpi 300", 3.5),
    ] {
        let svg = plot(
            place.path(),
            &format!("--metric nll --dashed nll_validation --size {size}"),
            "nll.svg",
        );
        let (width, pixels) = (
            numbers_after(&svg, " width=\"").next().unwrap(),
            numbers_after(&svg, "<rect width=\"").next().unwrap(),
        );
        assert_eq!(width, inches);
        assert!(
            numbers_after(&svg, "font-size=\"").all(|size| size * 72.0 * inches / pixels >= 7.0),
            "{size}"
        );

        // The first arm has circles and the second squares, and the two metrics are told apart in words.
        let has = |shape: &str, colour: &str| {
            svg.lines().any(|line| {
                line.starts_with(shape) && line.contains(colour) && !line.contains("\"0.2\"")
            })
        };
        assert!(
            has("<circle", "#4e525a")
                && !has("<polygon", "#4e525a")
                && has("<polygon", "#0072b2")
                && !has("<circle", "#0072b2")
        );
        assert!(svg.contains("Solid lines: Training NLL.") && !svg.contains(">Training NLL<"));
    }
}

#[test]
fn a_pdf_has_its_size_its_fonts_and_its_text() {
    let place = trained("epochs = 2\ndata.source = 'bas3'");
    let text = plot(place.path(), "--view filters --title Zeta", "filters.pdf");
    assert!(
        text.starts_with("%PDF") && text.contains("/MediaBox [0 0 252 216]"),
        "{text:.2000}"
    );
    assert!(text.matches("/Subtype /Type0").count() > 0);
    assert_eq!(
        text.matches("/Subtype /Type0").count(),
        text.matches("/FontFile").count()
    );
    assert!(
        text.contains("<005A>"),
        "a reader can search for the Z of the title"
    );

    // Nine filters of three by three pixels lie in the file as they are.
    let bytes = std::fs::read(place.path().join("filters.pdf")).unwrap();
    let starts = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"\nstream\n"));
    let lengths = starts.map(|at| {
        flate2::read::ZlibDecoder::new(&bytes[at + 8..])
            .read_to_end(&mut Vec::new())
            .unwrap_or(0)
    });
    assert_eq!(lengths.filter(|&length| length == 27).count(), 9);
}
