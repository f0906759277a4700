//! The views of `rbmscope plot` that show more than one run.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rbmscope_core::measure::agreement::Agreement;
use rbmscope_core::measure::matching::MOST_MATCHED_UNITS;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::palette::Colour;
use rbmscope_figures::samples::{Recipe, Samples};
use rbmscope_figures::{Content, Heatmap, Lens, LinkMap, Matched, Sheet, Tile, charts, sheets};

use super::Arguments;
use super::moment::Moment;
use crate::cli::results::run_named;

fn colour_of(of: &Moment) -> Colour {
    Colour::of_arm(&of.record, of.record.arm_of(of.run))
}

/// A few masks, filters and samples of every arm.
pub(super) fn overview(of: &Moment, options: &Arguments) -> Result<Content> {
    const SIZE: [usize; 2] = [3, 1];
    of.ensure_images()?;
    let (record, mut arms) = (&of.record, Vec::new());
    for (index, arm) in record.experiment.arms.iter().enumerate() {
        let of = Moment::of(
            record,
            record.runs_of(index).start + of.run % record.seeds(),
            options.epoch,
            options,
        )?;
        let [masks, filters] = [None, options.lens.or(Some(Lens::Response))].map(|lens| {
            sheets::some_units(
                [&of.shown, &of.steady],
                lens,
                colour_of(&of).rgb(false),
                &of.viewing,
                SIZE,
            )
            .0
        });
        let samples = Samples::draw(
            &of.shown,
            of.data(),
            Recipe {
                count: SIZE[0],
                is_at_rest: true,
                ..Recipe::default()
            },
            None,
        );
        samples
            .doubt
            .inspect(|doubt| crate::cli::warn(format!("{}: {doubt}.", arm.name)));
        let tiles = samples
            .generated
            .iter()
            .map(|image| Tile::grey(image))
            .collect();
        arms.push((
            arm.name.clone(),
            [masks, filters, Sheet::plain(&of.viewing, tiles, SIZE)],
        ));
    }
    Ok(Content::Sheet(
        sheets::overview(&record.experiment.name, &arms).context("no arm has trained")?,
    ))
}

pub(super) fn side_by_side(a: &Moment, options: &Arguments) -> Result<Content> {
    let (record, key) = (&a.record, a.record.key(a.run));
    let run = run_named(
        record,
        Some(options.other_arm.as_ref().unwrap_or(&key.arm)),
        options.other_seed.or(Some(key.seed)),
    )?;
    ensure!(
        run != a.run || options.other_epoch.is_some(),
        "name the other model with --other-arm, --other-seed or --other-epoch"
    );
    let b = Moment::of(record, run, options.other_epoch.or(options.epoch), options)?;
    let by_number = options.order == Some(rbmscope_core::measure::unit_order::UnitOrder::Number);
    let matched = Matched::new(
        [a.shown.clone(), a.steady.clone()],
        &b.shown,
        [a, &b].map(colour_of),
        by_number,
    );
    let (title, lens) = (
        format!("A: {}. B: {}", a.title(), b.title()),
        options.lens.unwrap_or(Lens::Mask),
    );
    Ok(match a.data().columns {
        Some(_) => Content::Heatmap(Heatmap {
            title,
            ..matched.by_name(lens, false, 0, 50)
        }),
        None => Content::Sheet(Sheet {
            title,
            ..matched
                .sheet(lens, &a.viewing, 0, [a.shown.rbm.hidden().min(8), 1])
                .0
        }),
    })
}

/// Matches the units of all the arm's seeds, with the seed of `of` first.
fn matched_seeds(of: &Moment, options: &Arguments) -> Result<Agreement> {
    let (record, rbm) = (&of.record, &of.shown.rbm);
    ensure!(record.seeds() > 1, "this view needs more than one seed");
    ensure!(
        rbm.hidden() <= MOST_MATCHED_UNITS,
        "models of more than {MOST_MATCHED_UNITS} hidden units are not matched"
    );
    let others = record
        .runs_of(record.arm_of(of.run))
        .filter(|&run| run != of.run);
    let others = others.map(|run| Ok(Moment::of(record, run, options.epoch, options)?.shown));
    let others = others.collect::<Result<Vec<Arc<Snapshot>>>>()?;
    let masks = Vec::from_iter(
        std::iter::once(&of.shown)
            .chain(&others)
            .map(|moment| &moment.rbm.mask),
    );
    Ok(Agreement::of(&masks, rbm.layout.pixels()))
}

pub(super) fn agreement(of: &Moment, options: &Arguments) -> Result<Content> {
    let arm = &of.record.experiment.arms[of.record.arm_of(of.run)];
    Ok(Content::Plot(charts::agreement(
        &arm.name,
        &matched_seeds(of, options)?,
        colour_of(of),
    )))
}

pub(super) fn agreed_links(of: &Moment, options: &Arguments) -> Result<Content> {
    Ok(LinkMap::of_agreement(
        &matched_seeds(of, options)?,
        &of.shown.rbm,
        &of.viewing,
        [8, 5],
    )
    .1
    .into())
}
