//! `rbmscope plot --view`: pictures of one run.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::Arguments;
use crate::cli::results::run_named;
use crate::cli::{Progress, warn};
use rbmscope_core::measure::unit_order::UnitOrder;
use rbmscope_core::settings::show_number;
use rbmscope_figures::charts::{self, Counted, EvolutionChart};
use rbmscope_figures::{Content, Lens, LinkLayout, LinkPicture, Sheet, ViewOptions, sheets};
use rbmscope_lab::history::evolution::{Evolution, thinned};
use rbmscope_lab::history::{Record, steady_moment};
use rbmscope_lab::runner::replay::{early_moments, visit_moments};

/// The moments that a replay keeps take at most about this much memory.
const REPLAY_BYTES: usize = 512 << 20;
/// Units and moments.
const FILMSTRIP: [usize; 2] = [6, 10];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum View {
    Filters,
    Mask,
    Degrees,
    Weights,
    Strengths,
    Filmstrip,
    SwitchMaps,
    Births,
    Deaths,
    Lifetimes,
    Drift,
    Locality,
    Idle,
    Kinds,
    Columns,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Order {
    Number,
    Place,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum LensName {
    Weights,
    Effect,
    Response,
    Links,
    Density,
    Strength,
    Change,
    Flips,
}

/// Adds the moments that a run did not keep: those before its first, and the one at `rows`.
fn replay(record: &mut Record, run: usize, rows: u64) -> Result<()> {
    let bar = Progress::new("Replaying");
    let early = early_moments(record, run, REPLAY_BYTES, &|share| bar.show(share))?;
    Arc::make_mut(&mut record.runs[run]).add_moments(early);
    let mut wanted = Vec::new();
    if rows < record.runs[run].rows {
        visit_moments(record, run, &[rows], &|| true, |moment| {
            wanted.push(Arc::new(moment.clone()));
            Ok(())
        })?;
    }
    Arc::make_mut(&mut record.runs[run]).add_moments(wanted);
    Ok(())
}

impl Arguments {
    pub(super) fn view(&self, record: &mut Record) -> Result<Content> {
        let (run, rows) = (
            run_named(record, self.arm.as_deref(), self.seed)?,
            self.rows(record),
        );
        if self.replay {
            replay(record, run, rows).context("the run cannot be replayed")?;
        }
        let (record, timeline) = (&*record, record.timeline(run));
        let mut count = timeline.partition_point(|moment| moment.rows <= rows);
        // A replay ends with the batch in which the epoch falls.
        if self.replay
            && timeline[..count]
                .last()
                .is_none_or(|moment| moment.rows < rows)
        {
            count = timeline.len().min(count + 1);
        }
        let moments = &timeline[..count];
        let shown = moments
            .last()
            .context("no such moment of this run was kept; --replay makes it again")?;
        if shown.rows < rows && count < timeline.len() {
            let epoch = show_number(record.inputs.epoch_at(shown.rows));
            warn(format!(
                "this shows epoch {epoch}, the last that was kept before; --replay reaches any."
            ));
        }
        let data = &record.inputs.data;
        let viewing = ViewOptions {
            shape: if self.unscramble {
                data.unscrambled_shape()
            } else {
                data.shape()
            },
            ..ViewOptions::of(data)
        };
        let view = self.view.unwrap_or(View::Filters);
        let lens = self.lens.map(LensName::lens);
        ensure!(
            shown.scores().is_some()
                || view != View::Strengths
                    && (lens != Some(Lens::Strength)
                        || matches!(view, View::Degrees | View::Weights)),
            "this arm's links have no strengths, since its mask is fixed"
        );

        let title = charts::moment_name(record, run, shown);
        let is_of_moment = matches!(
            view,
            View::Filters | View::Mask | View::Degrees | View::Weights | View::Strengths
        );
        ensure!(
            is_of_moment || moments[0].rows < shown.rows,
            "this view needs earlier moments of the run; --replay makes them again"
        );
        let evolution = || Evolution::of(&thinned(moments), data, viewing.shape);
        let histogram =
            |counted: Counted| Content::Plot(charts::histogram(record, run, shown, counted));
        let sheet = |sheet: Sheet| {
            Content::Sheet(Sheet {
                title: title.clone(),
                ..sheet
            })
        };
        let chart = |chart: EvolutionChart| {
            let figure = chart.figure(&title, &evolution(), shown.rule.words_or_usual());
            ensure!(
                !figure.series.is_empty(),
                "there is nothing to draw, since this arm's mask has no such changes"
            );
            Ok(Content::Plot(figure))
        };
        let links = |layout: LinkLayout, usual: Lens| {
            let order = match self.order {
                Some(Order::Place) => UnitOrder::Place,
                Some(Order::Number) | None => UnitOrder::Number,
            };
            let picture = LinkPicture::of(record, run, shown.clone());
            Content::Links(picture.seen_as(layout, order, lens.unwrap_or(usual), viewing.shape))
        };
        Ok(match view {
            View::Filters => links(LinkLayout::Tiles, Lens::Weights),
            View::Mask => links(LinkLayout::Matrix, Lens::Mask),
            View::Degrees => histogram(Counted::Degrees),
            View::Weights => histogram(Counted::Weights),
            View::Strengths => histogram(Counted::Scores),
            View::Filmstrip => {
                let steady = steady_moment(&timeline, record.plan_of(run).end()).unwrap_or(shown);
                let units = viewing.telling_units(&steady.rbm, FILMSTRIP[0], 1);
                sheet(sheets::filmstrip(
                    moments,
                    &units,
                    FILMSTRIP[1],
                    lens,
                    &viewing,
                ))
            }
            View::SwitchMaps => sheet(sheets::switch_maps(&evolution(), &viewing)),
            View::Births => chart(EvolutionChart::Births)?,
            View::Deaths => chart(EvolutionChart::Deaths)?,
            View::Lifetimes => chart(EvolutionChart::Lifetimes)?,
            View::Drift => chart(EvolutionChart::Drift)?,
            View::Locality => chart(EvolutionChart::Locality)?,
            View::Idle => chart(EvolutionChart::Idle)?,
            View::Kinds => chart(EvolutionChart::Kinds)?,
            View::Columns => {
                let masks = [&moments[0].rbm.mask, &shown.rbm.mask];
                Content::Plot(charts::column_use(
                    &title,
                    masks,
                    data,
                    charts::MOST_COLUMNS,
                ))
            }
        })
    }
}

impl LensName {
    fn lens(self) -> Lens {
        match self {
            Self::Weights => Lens::Weights,
            Self::Effect => Lens::Effect,
            Self::Response => Lens::Response,
            Self::Links => Lens::Mask,
            Self::Density => Lens::Density,
            Self::Strength => Lens::Strength,
            Self::Change => Lens::Change,
            Self::Flips => Lens::Flips,
        }
    }
}
