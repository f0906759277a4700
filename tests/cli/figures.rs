//! `rbmscope plot`.

use super::*;

fn plot(place: &Path, arguments: &str, file: &str) -> Vec<u8> {
    succeed(&mut rbmscope(
        place,
        &format!("plot run {arguments} --size 400x300 --out {file}"),
    ));
    std::fs::read(place.join(file)).unwrap()
}

#[test]
fn the_names_of_columns_stay_text_in_their_figure() {
    let place = place_with("format = 1\nepochs = 2\ndata.source = 't.csv'\nmask.rule = 'ncg'");
    let place = place.path();
    std::fs::write(place.join("t.csv"), "=a,<b>,c\n0,1,0\n1,0,1\n").unwrap();
    succeed(&mut rbmscope(place, "run e.toml --out run"));
    let text = |file: &str| String::from_utf8(plot(place, "--view columns", file)).unwrap();
    assert!(text("columns.svg").contains(">&lt;b&gt;<"));
    assert!(text("columns.csv").contains(r#""at first",3,"'=a","#));
}

#[test]
fn figures_keep_names_as_text_and_carry_the_caveat() {
    let named = SMALL
        .replace("'Spiral'", "'=1+1 <b>&'\nid = 'spiral'")
        .replace("format = 1", "format = 1\ncaveat = 'Toy data.'");
    let place = place_with(&named);
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out run"));
    let plot = |arguments: &str, file: &str| plot(place, arguments, file);

    let svg = String::from_utf8(plot("--metric nll", "nll.svg")).unwrap();
    for text in ["=1+1 &lt;b&gt;&amp;", "NCG", "Epoch", "Toy data."] {
        assert!(svg.contains(&format!(">{text}</text>")), "{text}");
    }
    assert_eq!(
        svg.matches(r#"fill-opacity="0.2""#).count(),
        2,
        "a band for each arm"
    );

    let table = plot("--metric nll", "nll.csv");
    let rows: Vec<csv::StringRecord> = csv::Reader::from_reader(&table[..])
        .records()
        .map(Result::unwrap)
        .collect();
    let last = &metrics(&place.join("run"))[&("spiral".into(), "20".into(), "nll".into())];
    assert_eq!(
        [&rows[2][0], &rows[2][1], &rows[2][6]],
        ["'=1+1 <b>&", "20", "Toy data."]
    );
    assert_eq!(&rows[2][7], "2", "the seeds of the mean");
    assert!((rows[2][2].parse::<f64>().unwrap() - (last[0] + last[1]) / 2.0).abs() < 1e-9);

    let table = plot("--metric links_added", "added.csv");
    let last = csv::Reader::from_reader(&table[..])
        .records()
        .last()
        .unwrap()
        .unwrap();
    let counts = &metrics(&place.join("run"))[&("ncg".into(), "20".into(), "links_added".into())];
    let per_epoch = (counts[0] + counts[1]) / 2.0 / 10.0;
    assert!(per_epoch > 0.0 && (last[2].parse::<f64>().unwrap() - per_epoch).abs() < 1e-9);

    for arguments in [
        "--metric nll --against-links",
        "--view filters",
        "--view mask",
        "--view strengths",
    ] {
        let picture = image::load_from_memory(&plot(arguments, "figure.png"))
            .unwrap()
            .into_rgb8();
        assert_eq!(picture.dimensions(), (400, 300));
        assert!(
            (0..400).any(|x| picture[(x, 291)][0] < 200),
            "{arguments} has letters at its foot"
        );
    }

    let film = plot("--view filters", "filters.gif");
    let frames: Vec<_> = gif::Decoder::new(&film[..])
        .unwrap()
        .into_iter()
        .map(|frame| frame.unwrap().buffer)
        .collect();
    assert!(frames.len() >= 2 && frames.first() != frames.last());

    fail(
        place,
        "plot run --metric accuracy --out no.svg",
        1,
        &["no `accuracy`", "nll"],
    );
    fail(
        place,
        "plot run --metric nll --out no.eps",
        1,
        &[".png or .svg"],
    );
    fail(
        place,
        "plot run --view strengths --arm spiral --out no.png",
        1,
        &["no strengths"],
    );
    assert!(
        ["no.svg", "no.eps", "no.png"]
            .iter()
            .all(|file| !place.join(file).exists())
    );
}

#[test]
fn a_masks_evolution_is_exported_with_its_numbers() {
    let place = place_with(SMALL);
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out run"));
    let plot = |arguments: &str, file: &str| plot(place, arguments, file);
    let maps = plot("--view switch-maps", "maps.csv");
    let mut births = 0.0;
    for tile in csv::Reader::from_reader(&maps[..])
        .records()
        .map(Result::unwrap)
        .filter(|tile| tile[2].starts_with("Added"))
    {
        births += tile
            .iter()
            .skip(3)
            .map(|count| count.parse::<f64>().unwrap())
            .sum::<f64>();
    }
    let counted = metrics(&place.join("run"))
        .into_iter()
        .filter(|((arm, _, metric), _)| arm == "ncg" && metric == "links_added");
    // The first seed is 7, which sorts after 3.
    assert!(births > 0.0 && births == counted.map(|(_, by_seed)| by_seed[1]).sum::<f64>());

    let views = [
        "filmstrip",
        "switch-maps",
        "births",
        "deaths",
        "lifetimes",
        "drift",
        "locality",
        "idle",
        "kinds",
    ];
    let others = [
        "filters --lens effect",
        "filters --lens response --order place",
        "filters --lens density",
        "mask --order place",
    ];
    let pictures = views
        .iter()
        .chain(&others)
        .map(|view| plot(&format!("--view {view}"), "figure.png"));
    assert_eq!(
        std::collections::HashSet::<Vec<u8>>::from_iter(pictures).len(),
        13
    );
    fail(
        place,
        "plot run --view births --arm spiral --out no.png",
        1,
        &["nothing to draw"],
    );
}
