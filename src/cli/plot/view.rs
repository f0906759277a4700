//! `rbmscope plot --view`: the list of views, and the pictures of one run's links.

use anyhow::{Context, Result, ensure};
use rbmscope_core::measure::unit_order::UnitOrder;
use rbmscope_figures::charts::{self, Counted, EvolutionChart};
use rbmscope_figures::tables::{self, Logo, Logos};
use rbmscope_figures::{Content, Heatmap, Lens, LinkLayout, LinkPicture, Painter, Sheet, sheets};
use rbmscope_lab::history::Record;
use rbmscope_lab::history::evolution::{Evolution, thinned};
use rbmscope_lab::runner::tracing::{LinkState, trace_link};

use super::moment::Moment;
use super::{Arguments, generated, several_runs};
use crate::cli::results::run_named;

/// Units and moments.
const FILMSTRIP: [usize; 2] = [6, 10];
const NO_STRENGTHS: &str = "this arm's links have no strengths, since its mask is fixed";

/// What `--view` pictures.
pub(super) type View = fn(&Moment, &Arguments) -> Result<Content>;

pub(super) const VIEWS: [(View, &str); 38] = [
    (several_runs::overview, "overview"),
    (
        |of, options| links(of, options, LinkLayout::Tiles),
        "filters",
    ),
    (|of, options| links(of, options, LinkLayout::Matrix), "mask"),
    (logos, "logos"),
    (couplings, "couplings"),
    (pixel_maps, "pixel-maps"),
    (|of, _| histogram(of, Counted::Degrees), "degrees"),
    (|of, _| histogram(of, Counted::Weights), "weights"),
    (|of, _| histogram(of, Counted::Scores), "strengths"),
    (filmstrip, "filmstrip"),
    (switch_maps, "switch-maps"),
    (|of, _| evolution(of, EvolutionChart::Births), "births"),
    (|of, _| evolution(of, EvolutionChart::Deaths), "deaths"),
    (
        |of, _| evolution(of, EvolutionChart::Lifetimes),
        "lifetimes",
    ),
    (|of, _| evolution(of, EvolutionChart::Drift), "drift"),
    (|of, _| evolution(of, EvolutionChart::Locality), "locality"),
    (|of, _| evolution(of, EvolutionChart::Idle), "idle"),
    (|of, _| evolution(of, EvolutionChart::Kinds), "kinds"),
    (columns, "columns"),
    (unit_links, "unit-links"),
    (pixel_links, "pixel-links"),
    (|of, options| link(of, options, false), "link-weight"),
    (|of, options| link(of, options, true), "link-strength"),
    (several_runs::side_by_side, "side-by-side"),
    (several_runs::agreement, "agreement"),
    (several_runs::agreed_links, "agreed-links"),
    (generated::samples, "samples"),
    (generated::histograms, "histograms"),
    (generated::correlations, "correlations"),
    (generated::what_if, "what-if"),
    (|of, _| generated::lattice(of, 0), "spin-energy"),
    (|of, _| generated::lattice(of, 1), "magnetisation"),
    (generated::landscape, "landscape"),
    (generated::chains, "chains"),
    (generated::mistakes, "mistakes"),
    (generated::estimators, "estimators"),
    (generated::data, "data"),
    (generated::pixel_correlations, "pixel-correlations"),
];

impl Arguments {
    pub(super) fn view(&self, record: &Record) -> Result<Content> {
        let run = run_named(record, self.arm.as_deref(), self.seed)?;
        let moment = Moment::of(record, run, self.epoch, self)?;
        ensure!(
            moment.shown.scores().is_some() || self.lens != Some(Lens::Strength),
            NO_STRENGTHS
        );
        self.view.unwrap_or(VIEWS[1].0)(&moment, self)
    }
}

fn links(of: &Moment, options: &Arguments, layout: LinkLayout) -> Result<Content> {
    let (rbm, is_film) = (
        &of.shown.rbm,
        rbmscope_lab::store::extension(&options.out) == "gif",
    );
    let lens = |of_weights: Lens| {
        options.lens.unwrap_or(if layout == LinkLayout::Tiles {
            of_weights
        } else {
            Lens::Mask
        })
    };
    if let Some(columns) = of.data().columns.as_ref().filter(|_| !is_film) {
        let painter = Painter::new(lens(Lens::Effect), &of.shown, &of.past[0], &of.viewing);
        let units = options.order.map_or_else(
            || tables::strongest_first(rbm, columns),
            |order| order.sort(rbm, &of.past[0].rbm),
        );
        return Ok(Content::Heatmap(Heatmap {
            title: of.title(),
            ..tables::wiring(rbm, columns, &units, &painter)
        }));
    }
    let picture = LinkPicture::of(&of.record, of.run, of.shown.clone());
    Ok(Content::Links(picture.seen_as(
        layout,
        options.order.unwrap_or(UnitOrder::Number),
        lens(Lens::Weights),
        of.viewing.shape,
    )))
}

fn logos(of: &Moment, _: &Arguments) -> Result<Content> {
    let columns = of
        .columns()
        .ok()
        .filter(|columns| columns.is_alignment)
        .context("this view needs an alignment")?;
    let units = tables::strongest_first(&of.shown.rbm, columns).into_iter();
    let logos = units
        .map(|unit| Logo::of_unit(&of.shown.rbm, columns, unit))
        .collect();
    Ok(Content::Logos(Logos {
        title: of.title(),
        logos,
    }))
}

fn couplings(of: &Moment, _: &Arguments) -> Result<Content> {
    let rows = of
        .data()
        .training_bits()
        .context("this view needs the data, which was not found")?;
    let couplings =
        tables::couplings(&of.shown.rbm, of.columns()?, rows, false).map_err(anyhow::Error::msg)?;
    Ok(Content::Heatmap(Heatmap {
        title: of.title(),
        ..couplings.map
    }))
}

fn pixel_maps(of: &Moment, options: &Arguments) -> Result<Content> {
    of.ensure_images()?;
    Ok(Content::Sheet(sheets::pixel_maps(
        &of.shown.rbm,
        of.pixel(options)?,
        &of.viewing,
    )))
}

fn histogram(of: &Moment, counted: Counted) -> Result<Content> {
    ensure!(
        of.shown.scores().is_some() || counted != Counted::Scores,
        NO_STRENGTHS
    );
    Ok(Content::Plot(charts::histogram(
        &of.record, of.run, &of.shown, counted,
    )))
}

fn filmstrip(of: &Moment, options: &Arguments) -> Result<Content> {
    let units = of.viewing.telling_units(&of.steady.rbm, FILMSTRIP[0], 1);
    let strip = sheets::filmstrip(
        of.history()?,
        &units,
        FILMSTRIP[1],
        options.lens,
        &of.viewing,
    );
    Ok(Content::Sheet(Sheet {
        title: format!("{}: units by epoch", charts::run_name(&of.record, of.run)),
        ..strip
    }))
}

fn traced(of: &Moment) -> Result<Evolution> {
    Ok(Evolution::of(
        &thinned(of.history()?),
        of.data(),
        of.viewing.shape,
    ))
}

fn switch_maps(of: &Moment, _: &Arguments) -> Result<Content> {
    Ok(Content::Sheet(Sheet {
        title: of.title(),
        ..sheets::switch_maps(&traced(of)?, &of.viewing)
    }))
}

fn evolution(of: &Moment, chart: EvolutionChart) -> Result<Content> {
    let figure = chart.figure(&of.title(), &traced(of)?, of.shown.rule.words_or_usual());
    ensure!(
        !figure.series.is_empty(),
        "there is nothing to draw, since this arm's mask has no such changes"
    );
    Ok(Content::Plot(figure))
}

fn columns(of: &Moment, _: &Arguments) -> Result<Content> {
    let masks = [&of.history()?[0].rbm.mask, &of.shown.rbm.mask];
    Ok(Content::Plot(charts::column_use(
        &of.title(),
        masks,
        of.data(),
        charts::MOST_COLUMNS,
    )))
}

fn unit_links(of: &Moment, options: &Arguments) -> Result<Content> {
    Ok(Content::Plot(charts::links_of_unit(
        &of.record,
        of.run,
        of.history()?,
        of.unit(options)?,
    )))
}

fn pixel_links(of: &Moment, options: &Arguments) -> Result<Content> {
    Ok(Content::Plot(charts::links_of_pixel(
        &of.record,
        of.run,
        of.history()?,
        of.pixel(options)?,
    )))
}

/// One link's weight or its score. The run is replayed between its kept moments, to find the batch of each switch.
fn link(of: &Moment, options: &Arguments, of_scores: bool) -> Result<Content> {
    const POINTS: usize = 300;
    let (link, history) = ([of.unit(options)?, of.pixel(options)?], of.history()?);
    let mut states: Vec<LinkState> = Vec::new();
    for ends in history.array_windows::<2>() {
        let detail = (POINTS / history.len() + 2) as u64;
        let traced = trace_link(&of.record, of.run, ends, link, detail, || true)
            .context("the run cannot be replayed")?;
        // Each stretch begins with the state that the one before ended in.
        states.pop();
        states.extend(traced);
    }
    let (weights, scores) = charts::link_history(
        &of.record,
        of.run,
        link,
        of.shown.rule.words_or_usual(),
        &Vec::from_iter(&states),
    );
    Ok(Content::Plot(if of_scores {
        scores.context(NO_STRENGTHS)?
    } else {
        weights
    }))
}
