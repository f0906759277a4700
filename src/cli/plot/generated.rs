//! The views of `rbmscope plot` that sample from a model, judge it, or show its data.

use anyhow::{Context, Result, ensure};
use rbmscope_core::measure::Confusion;
use rbmscope_core::measure::landscape::{Atlas, Landscape};
use rbmscope_figures::palette::Colour;
use rbmscope_figures::samples::{self, Recipe, Samples};
use rbmscope_figures::tables::{Compared, Distribution, Expectations, Fixed};
use rbmscope_figures::walkers::{Ground, STEPS_KEPT, Setup, Start, Walkers};
use rbmscope_figures::{Content, Heatmap, Sheet, charts, sheets};

use super::Arguments;
use super::moment::Moment;
use crate::cli::{Progress, warn};

/// Columns, and blocks of rows.
const SAMPLES: [usize; 2] = [8, 2];

fn draw(of: &Moment, class: Option<usize>) -> (Samples, Recipe) {
    let recipe = Recipe {
        count: SAMPLES[0] * SAMPLES[1],
        is_at_rest: true,
        is_checked: of.data().has_rows(),
        class,
        ..Recipe::default()
    };
    let samples = Samples::draw(&of.shown, of.data(), recipe, None);
    samples.doubt.inspect(|doubt| warn(format!("{doubt}.")));
    (samples, recipe)
}

fn compared(of: &Moment) -> Result<Compared> {
    of.columns()?;
    let compared = Compared::of(&of.shown, &of.viewing, true, 0);
    compared.doubt.inspect(|doubt| warn(format!("{doubt}.")));
    Ok(compared)
}

pub(super) fn samples(of: &Moment, options: &Arguments) -> Result<Content> {
    if of.data().columns.is_some() {
        return Ok(Content::Table(compared(of)?.rows.lines));
    }
    let class = options.class.as_ref().map(|name| {
        let class = of.data().class_names.iter().position(|other| other == name);
        class.with_context(|| format!("the model has no class `{name}`"))
    });
    let (drawn, recipe) = draw(of, class.transpose()?);
    Ok(Content::Sheet(Sheet {
        title: of.title(),
        ..samples::sheet(&drawn, recipe, &of.viewing, SAMPLES)
    }))
}

pub(super) fn histograms(of: &Moment, _: &Arguments) -> Result<Content> {
    Ok(compared(of)?.histograms(of.title()))
}

pub(super) fn correlations(of: &Moment, _: &Arguments) -> Result<Content> {
    ensure!(
        !of.columns()?.is_alignment,
        "this view needs a table; for an alignment, try couplings"
    );
    Ok(Content::Heatmap(Heatmap {
        title: of.title(),
        ..compared(of)?.correlations.map
    }))
}

pub(super) fn what_if(of: &Moment, options: &Arguments) -> Result<Content> {
    of.columns()?;
    let columns = Expectations::of_data(&of.shown, of.data());
    let fixed = options
        .fix
        .iter()
        .map(|text| fixed_bin(&columns, text))
        .collect::<Result<Fixed>>()?;
    Ok(Content::Histograms(
        Expectations::of(&of.shown, of.data(), &fixed).histograms(of.title(), &fixed),
    ))
}

/// Reads `NAME=VALUE` as the place of a column and one of its bins.
fn fixed_bin(columns: &[Distribution], text: &str) -> Result<(usize, usize)> {
    let (name, value) = text
        .rsplit_once('=')
        .map(|(name, value)| (name.trim(), value.trim()))
        .context("write --fix NAME=VALUE")?;
    let place = columns
        .iter()
        .position(|of| of.column.name == name)
        .with_context(|| format!("--fix: the model has no column `{name}`"))?;
    let of = &columns[place];
    let bin = match of.has_numbers() {
        true => value
            .parse()
            .ok()
            .filter(|number: &f32| number.is_finite())
            .map(|number| of.bin_of(number)),
        false => of.column.values().iter().position(|other| other == value),
    };
    Ok((
        place,
        bin.with_context(|| format!("--fix: `{value}` is not a value of `{name}`"))?,
    ))
}

/// `which` is 0 for the energy of a spin, and 1 for the magnetisation.
pub(super) fn lattice(of: &Moment, which: usize) -> Result<Content> {
    let [data, samples] = draw(of, None)
        .0
        .lattice
        .context("this view needs the data `ising`")?;
    let colour = Colour::of_arm(&of.record, of.record.arm_of(of.run));
    Ok(Content::Plot(
        charts::lattice_histograms(&of.title(), &data, &samples, colour)[which].clone(),
    ))
}

fn survey(of: &Moment) -> Result<(Atlas, Landscape)> {
    let atlas = Atlas::of(&of.shown.rbm.layout, of.data())
        .context("the map of a large model needs its data")?;
    let landscape = Landscape::of(&of.shown.rbm, &atlas);
    Ok((atlas, landscape))
}

pub(super) fn landscape(of: &Moment, _: &Arguments) -> Result<Content> {
    let (atlas, landscape) = survey(of)?;
    Ok(Content::Plot(charts::landscape(
        &of.title(),
        &atlas,
        &landscape,
    )))
}

pub(super) fn chains(of: &Moment, options: &Arguments) -> Result<Content> {
    ensure!(
        (0.1..=10.0).contains(&options.temperature),
        "--temperature must be from 0.1 to 10"
    );
    let (atlas, landscape) = survey(of)?;
    let setup = Setup {
        sampler: options.sampler,
        start: if options.from_noise {
            Start::Noise
        } else {
            Start::Data
        },
        round: 0,
    };
    let ground = Ground {
        snapshot: &of.shown,
        data: of.data(),
        atlas: &atlas,
    };
    let walkers = Walkers::advance(None, setup, ground, options.temperature, STEPS_KEPT);
    Ok(Content::Plot(charts::chain_energies(
        &of.title(),
        &walkers,
        &landscape,
    )))
}

pub(super) fn mistakes(of: &Moment, _: &Arguments) -> Result<Content> {
    ensure!(
        of.data().classes > 0,
        "this view needs a model that learned labels"
    );
    let rows = of
        .data()
        .split(of.record.judged_on())
        .context("this view needs the data, which was not found")?;
    let confusion = Confusion::of(
        &of.shown.rbm,
        rows,
        of.record.accuracy() == rbmscope_core::measure::Metric::AccuracyExact,
    );
    Ok(Content::Heatmap(charts::confusion(
        of.title(),
        &confusion,
        &of.data().class_names,
    )))
}

pub(super) fn estimators(of: &Moment, _: &Arguments) -> Result<Content> {
    let (bar, mut trials) = (Progress::new("Estimating"), Vec::new());
    crate::estimators::run_all(&of.shown, of.data(), &|share| bar.show(share), |trial| {
        trials.push(trial)
    });
    Ok(Content::Plot(crate::estimators::figure(
        &of.title(),
        of.data(),
        &trials,
    )))
}

pub(super) fn data(of: &Moment, _: &Arguments) -> Result<Content> {
    of.ensure_images().and(of.ensure_rows())?;
    let count = of.data().rows_per_epoch.min(40);
    Ok(Content::Sheet(sheets::examples(
        &of.viewing,
        [count.min(8), count.div_ceil(8)],
    )))
}

pub(super) fn pixel_correlations(of: &Moment, options: &Arguments) -> Result<Content> {
    of.ensure_images().and(of.ensure_rows())?;
    Ok(Content::Sheet(sheets::company(
        of.pixel(options)?,
        &of.viewing,
    )))
}
