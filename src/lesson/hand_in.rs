//! Renders a student's work as one self-contained HTML page.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use minijinja::Environment;
use minijinja::value::Serde;
use rbmscope_core::measure::Metric;
use rbmscope_figures::arm_table::{self, Printed};
use rbmscope_figures::charts::{self, CurveMetrics};
use rbmscope_figures::{Content, Exhibit, Size, ViewOptions, sheets};
use rbmscope_lab::experiment::{Experiment, View};
use rbmscope_lab::history::Record;
use rbmscope_lab::store::link;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Lesson, StepWork, Work};

const PLOT: Size = Size {
    width: 640,
    height: 400,
    text: 14.0,
    dpi: None,
};
const MOST_ARMS_PICTURED: usize = 8;

/// The results of a step's run. They are kept for the hand-in page, since the run is gone when the page is made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    /// Each figure's description and its `data:` URL.
    figures: Vec<(String, String)>,
    table: Printed,
    seeds: Vec<u64>,
    /// The URL fragment of a link that reproduces the run, if the experiment fits in a link.
    fragment: Option<String>,
}

impl Evidence {
    /// Gathers the figures and the table, with differences from the arm `baseline`. The link reproduces the same table,
    /// even if training was paused part way.
    pub fn of(record: &Record, baseline: usize) -> Self {
        let (data, mut figures) = (&record.inputs.data, Vec::new());
        let address = |kind: &str, bytes: &[u8]| {
            format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(bytes))
        };
        let curve = [Metric::Nll, record.accuracy()]
            .into_iter()
            .find(|&metric| record.has_measured(metric));
        if let Some(metric) = curve.map(|metric| metric.on(record.judged_on())) {
            let figure = charts::curves(record, CurveMetrics::only(metric), false);
            let svg = Exhibit::new(record, Content::Plot(figure))
                .svg(PLOT)
                .unwrap_or_default();
            figures.push((
                format!("{} by epoch", metric.label()),
                address("svg+xml", svg.as_bytes()),
            ));
        }
        let wirings = sheets::wirings(record, MOST_ARMS_PICTURED, &ViewOptions::of(data));
        let size = Size {
            height: 70 + 60 * wirings.rows.len().max(3),
            ..PLOT
        };
        let image = (!wirings.tiles.is_empty())
            .then(|| Exhibit::new(record, Content::Sheet(wirings)).image(size));
        if let Some(png) = image
            .flatten()
            .and_then(|image| rbmscope_figures::png_bytes(&image))
        {
            figures.push((
                "The wiring of some hidden units".to_owned(),
                address("png", &png),
            ));
        }

        let mut metrics = arm_table::main_metrics(record, &[record.accuracy()]);
        metrics.retain(|&metric| record.has_measured(metric));
        let rows = arm_table::rows(record, &metrics, u64::MAX, Some(baseline));
        let experiment = Experiment {
            view: View::Table,
            pace: None,
            ..record.experiment.as_ref().clone()
        };
        let showing = link::ScreenState {
            baseline: Some(experiment.arms[baseline].id.clone()),
            paused_at: record.rows_if_under_way(),
            ..link::ScreenState::default()
        };
        Self {
            figures,
            table: Printed::new(record, &Vec::from_iter(&rows), &metrics, baseline, u64::MAX),
            seeds: experiment.seeds.clone(),
            fragment: link::of_experiment(&experiment, &record.inputs, showing).ok(),
        }
    }
}

/// Renders the hand-in page. `site` is the base URL for its links, and may be empty.
pub fn page(lesson: &Lesson, work: &Work, site: &str) -> Result<String, minijinja::Error> {
    let steps = lesson.steps.iter().zip(&work.steps).map(|(step, work)| {
        let choice = |number: Option<usize>| step.choices.get(number?.checked_sub(1)?);
        let link = work.evidence.as_ref().and_then(|evidence| Some(link::address(site, evidence.fragment.as_ref()?)));
        json!({
            "title": step.title,
            "asks_for_work": work.evidence.is_some() || !StepWork::default().completes(step),
            "ask": step.ask,
            "prediction": choice(work.prediction),
            "borne_out": choice(work.borne_out),
            "write": step.write,
            "work": work,
            "told": work.told.replace('*', ""),
            "is_address": link.as_ref().is_some_and(|link| link.starts_with("https://") || link.starts_with("http://")),
            "link": link,
        })
    });
    let facts = json!({
        "title": lesson.title,
        "name": work.name.trim(),
        "has_own_seeds": work.is_name_fixed,
        "steps": steps.collect::<Vec<_>>(),
        "version": env!("CARGO_PKG_VERSION"),
    });
    // The `.html` in the template's name turns on HTML escaping for every value.
    Environment::new().render_named_str(
        "hand-in.html",
        include_str!("../../assets/hand-in.html"),
        minijinja::Value::from(Serde(&facts)),
    )
}
