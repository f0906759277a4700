use std::sync::Arc;

use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::Mask;
use rbmscope_core::measure::{Doubt, Estimator, Metric};
use rbmscope_core::settings::Key;
use rbmscope_lab::history::test_records::{
    chain_of_forks, measure, stop, unstarted, with_one_survivor,
};

use super::*;
use crate::figure::{Figure, Series};
use crate::marker::Marker;
use crate::{Content, Exhibit, Size, arm_table};

fn plot(record: &Record, metric: Metric) -> Figure {
    curves(record, CurveMetrics::only(metric), false)
}

fn series<'a>(figure: &'a Figure, name: &str) -> &'a Series {
    figure
        .series
        .iter()
        .find(|series| series.name == name)
        .unwrap()
}

fn column(table: &[Vec<String>], name: &str) -> Vec<String> {
    let place = table[0].iter().position(|heading| heading == name).unwrap();
    table[1..].iter().map(|row| row[place].clone()).collect()
}

fn y_ends(figure: &Figure) -> [f64; 2] {
    [0.0, 1.0].map(|share| figure.rulers()[1].value(share))
}

fn rate_sweep(record: &Record) -> Figure {
    sweep(
        record,
        Key::Rate.setting(),
        &record.plans[0].start,
        Metric::Nll,
        u64::MAX,
    )
    .unwrap()
}

#[test]
fn a_curve_of_survivors_is_marked_in_every_form() {
    let record = with_one_survivor();
    let figure = plot(&record, Metric::Nll);
    assert!(
        figure
            .note_text()
            .starts_with("Means over 1 to 6 seeds. A ring marks"),
        "{}",
        figure.note_text()
    );
    let fast = series(&figure, "Fast");
    let markers: Vec<Vec<Marker>> = fast
        .points
        .iter()
        .map(|point| fast.markers(point).collect())
        .collect();
    assert_eq!(markers, [vec![], vec![], vec![Marker::Ring]]);
    assert_eq!(series(&figure, "Slow").legend_name(), "Slow");
    assert_eq!(
        column(&figure.table(), "seeds"),
        ["6", "6", "6", "6", "6", "1"]
    );
    let svg = Exhibit::new(&record, Content::Plot(figure))
        .svg(Size::new(800, 500, None))
        .unwrap();
    assert!(svg.contains(">Fast (1 of 6 seeds)</text>"));
    let rings = svg
        .lines()
        .filter(|line| line.starts_with("<circle") && line.contains(r#"fill="none""#));
    assert_eq!(rings.count(), 1);
}

#[test]
fn figures_across_arms_count_their_seeds() {
    let record = with_one_survivor();
    for figure in [
        against_links(&record, Metric::Nll, u64::MAX).unwrap(),
        rate_sweep(&record),
    ] {
        assert!(
            figure
                .note_text()
                .starts_with("At epoch 20. Means over 1 to 6 seeds."),
            "{}",
            figure.note_text()
        );
        assert_eq!(series(&figure, "Fast").legend_name(), "Fast (1 of 6 seeds)");
        assert_eq!(column(&figure.table(), "seeds"), ["6", "1"]);
    }
}

#[test]
fn an_arm_that_stopped_is_named_and_holds_no_other_back() {
    let mut record = with_one_survivor();
    record.runs[6] = Arc::clone(&record.runs[7]);
    stop(&mut record, 6);
    for figure in [
        against_links(&record, Metric::Nll, u64::MAX).unwrap(),
        rate_sweep(&record),
    ] {
        let note = figure.note_text();
        assert!(
            note.starts_with(
                "At epoch 20. Means over 6 seeds. Every seed of “Fast” stopped early."
            ),
            "{note}"
        );
        assert_eq!(column(&figure.table(), "series"), ["Slow"]);
    }
}

#[test]
fn seeds_that_are_yet_to_come_are_counted_but_not_marked() {
    let mut record = unstarted("seeds = 3");
    for run in 0..2 {
        measure(&mut record, run, Metric::Nll, &[(0.0, 11.0), (10.0, 8.0)]);
    }
    assert_eq!(
        plot(&record, Metric::Nll).note_text(),
        "Means over 2 of 3 seeds. Bands are quartiles."
    );
}

#[test]
fn the_fastest_rewiring_is_the_highest() {
    let mut record = unstarted("seeds = 1");
    measure(
        &mut record,
        0,
        Metric::LinksAdded,
        &[(0.0, 0.0), (0.5, 20.0), (100.5, 300.0)],
    );
    measure(
        &mut record,
        0,
        Metric::LinksRemoved,
        &[(0.0, 0.0), (0.5, 10.0), (100.5, 200.0)],
    );
    let figure = curves(
        &record,
        CurveMetrics {
            solid: Metric::LinksAdded,
            dashed: Some(Metric::LinksRemoved),
        },
        true,
    );
    // The seed's own curve, the mean, and the removals.
    assert_eq!(
        column(&figure.table(), "Links switched per epoch"),
        ["40", "3", "40", "3", "20", "2"]
    );
    assert_eq!(
        plot(&record, Metric::LinksRemoved).y.label,
        "Links removed per epoch"
    );

    let rows = arm_table::rows(&record, &[Metric::LinksAdded], u64::MAX, None);
    let table = arm_table::as_csv(&record, &[&rows[0]], 0);
    assert_eq!(table[1][1..5], ["links_added_per_epoch", "100.5", "1", "3"]);
}

#[test]
fn a_small_constant_gets_an_axis_of_its_own_size() {
    let mut record = unstarted("seeds = 1");
    for metric in [Metric::Beta, Metric::ReconstructionError] {
        measure(
            &mut record,
            0,
            metric,
            &[(0.0, 0.001), (1.0, 0.001), (10.0, 0.001)],
        );
    }

    for figure in [
        plot(&record, Metric::Beta),
        plot(&record, Metric::ReconstructionError),
    ] {
        let [low, high] = y_ends(&figure);
        assert!(
            (-0.0001..0.001).contains(&low) && (0.00101..0.0012).contains(&high),
            "{low} to {high}"
        );
    }
}

#[test]
fn independent_pixels_are_drawn_as_a_level_within_the_axis() {
    let mut record = unstarted("seeds = 1");
    measure(&mut record, 0, Metric::Nll, &[(10.0, 9.0), (100.0, 4.0)]);
    let figure = plot(&record, Metric::Nll);
    let level = figure
        .guides
        .iter()
        .find(|guide| guide.label == "Independent pixels");
    // Each of the 16 pixels of bars and stripes is on in half of the rows.
    assert!((level.unwrap().at - 16.0 * 2_f64.ln()).abs() < 1e-9);
    assert!(y_ends(&figure)[1] > 11.09);
}

#[test]
fn an_axis_says_when_it_is_clipped() {
    let mut record = unstarted("seeds = 1");
    measure(
        &mut record,
        0,
        Metric::Nll,
        &[(0.0, 11.09), (10.0, 5.0), (100.0, 4.0)],
    );
    let figure = plot(&record, Metric::Nll);
    assert!(y_ends(&figure)[1] < 6.0);
    assert_eq!(
        figure.note_text(),
        "One seed. Values beyond the axis go up to 11.09. Independent pixels: 11.09, outside the plot."
    );
    measure(&mut record, 0, Metric::Nll, &[(0.0, 5.0)]);
    assert_eq!(
        plot(&record, Metric::Nll).note_text(),
        "One seed. Independent pixels: 11.09, outside the plot."
    );
}

#[test]
fn a_plots_name_tells_whether_it_holds_the_test_curve() {
    let mut record = unstarted("seeds = 1");
    measure(&mut record, 0, Metric::Nll, &[(0.0, 11.0)]);
    measure(&mut record, 0, Metric::NllTest, &[(0.0, 12.0)]);
    for (dashed, name, values) in [
        (None, "Training NLL", vec![11.0]),
        (
            Some(Metric::NllTest),
            "Training and test NLL",
            vec![11.0, 12.0],
        ),
    ] {
        let metrics = CurveMetrics {
            solid: Metric::Nll,
            dashed,
        };
        let plotted: Vec<f64> = curves(&record, metrics, false)
            .points()
            .map(|point| point.y)
            .collect();
        assert_eq!((metrics.name().as_str(), plotted), (name, values));
    }
}

#[test]
fn a_cell_that_is_older_than_its_row_says_so() {
    let mut record = unstarted("seeds = 1");
    measure(&mut record, 0, Metric::Nll, &[(0.0, 11.0), (10.0, 8.0)]);
    measure(
        &mut record,
        0,
        Metric::DegreeMean,
        &[(10.0, 16.0), (15.0, 16.0)],
    );
    let exceptions = |epoch: f64| {
        let rows = arm_table::rows(
            &record,
            &[Metric::Nll, Metric::DegreeMean],
            record.inputs.rows_at(epoch),
            None,
        );
        rows[0]
            .cells
            .iter()
            .map(|cell| rows[0].exception(&record, cell))
            .collect::<Vec<_>>()
    };
    assert_eq!(exceptions(15.0), [Some("at epoch 10".to_owned()), None]);
    assert_eq!(exceptions(12.0), [None, None]);
}

#[test]
fn each_estimator_has_its_own_marker_and_verdict() {
    let timed = |estimator, doubt| TimedEstimate {
        estimator,
        seconds: 0.1,
        value: 5.0,
        doubt,
    };
    let figure = estimators(
        "",
        "NLL",
        &[
            timed(Estimator::Exact, None),
            timed(Estimator::Truncation, Some(Doubt::Truncation)),
        ],
    );
    assert_ne!(figure.series[0].style, figure.series[1].style);
    assert_eq!(column(&figure.table(), "reliable"), ["1", "0"]);
}

#[test]
fn a_links_figure_marks_its_switches() {
    let record = unstarted("");
    let history = [true, false, false, true]
        .into_iter()
        .zip(0..)
        .map(
            |(present, epoch)| rbmscope_lab::runner::tracing::LinkState {
                rows: record.inputs.rows_at(f64::from(epoch)),
                steps_applied: 0,
                weight: 0.5,
                score: None,
                present,
                flips: 0,
            },
        );
    let (history, words) = (
        Vec::from_iter(history),
        rbmscope_core::mask::RuleName::Ncg.about().words.unwrap(),
    );
    let (weights, scores) = link_history(&record, 0, [2, 3], words, &Vec::from_iter(&history));
    let (table, weight) = (weights.table(), "Weight, unit 2 to pixel 3");
    assert!(scores.is_none());
    assert_eq!(
        column(&table, "series"),
        [weight, weight, weight, weight, "added", "cut"]
    );
    assert_eq!(column(&table, "Epoch"), ["0", "1", "2", "3", "3", "1"]);
}

#[test]
fn a_chain_of_forks_is_plotted() {
    let figure = plot(&chain_of_forks(999), Metric::DegreeMean);
    assert_eq!(figure.series.len(), 1000);
    assert_eq!(
        figure.series[999]
            .points
            .iter()
            .map(|point| point.y)
            .collect::<Vec<_>>(),
        [998.0, 999.0]
    );
}

#[test]
fn columns_are_sorted_by_their_units_and_those_between_give_way() {
    use rbmscope_core::kernel::Mask;
    let (first, now) = (
        Mask::full(5, 5),
        Mask::from_fn(5, 5, |unit, pixel| unit < [2, 5, 0, 3, 1][pixel]),
    );
    let data = Dataset::without_rows(5, 1, 0);
    let table = column_use("", [&first, &now], &data, 4).table();
    assert_eq!(
        column(&table, "Hidden units linked"),
        ["5", "5", "5", "5", "0", "1", "3", "5"]
    );
    assert_eq!(
        column(&table, "Column")[4..],
        ["pixel 2", "pixel 4", "pixel 3", "pixel 1"]
    );
}

#[test]
fn an_export_names_every_one_of_forty_columns() {
    let mask = Mask::full(40, 40);
    let data = Dataset::without_rows(40, 1, 0);
    let figure = column_use("Mine", [&mask; 2], &data, MOST_COLUMNS);
    let svg = crate::plot::draw(&figure, "", Size::new(1600, 1000, None)).into_svg();
    assert!((0..40).all(|column| svg.contains(&format!(">pixel {column}<"))));
}
