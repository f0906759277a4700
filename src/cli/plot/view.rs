//! `rbmscope plot --view`: pictures of one run.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::Arguments;
use crate::cli::results::run_named;
use crate::cli::{Progress, warn};
use rbmscope_core::measure::landscape::{Atlas, Landscape};
use rbmscope_core::measure::unit_order::UnitOrder;
use rbmscope_core::settings::show_number;
use rbmscope_figures::charts::{self, Counted, EvolutionChart};
use rbmscope_figures::{Content, Lens, LinkLayout, LinkPicture, Sheet, ViewOptions, sheets};
use rbmscope_figures::{Heatmap, Painter, tables};
use rbmscope_lab::history::evolution::{Evolution, thinned};
use rbmscope_lab::history::{Record, steady_moment};
use rbmscope_lab::runner::replay::{early_moments, visit_moments};

/// The moments that a replay keeps take at most about this much memory.
const REPLAY_BYTES: usize = 512 << 20;
/// Units and moments.
const FILMSTRIP: [usize; 2] = [6, 10];

/// What `--view` pictures.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum View {
    Links(LinkLayout),
    Histogram(Counted),
    Filmstrip,
    SwitchMaps,
    Evolution(EvolutionChart),
    Columns,
    Couplings,
    Landscape,
}

pub(super) const VIEWS: [(View, &str); 17] = [
    (View::Links(LinkLayout::Tiles), "filters"),
    (View::Links(LinkLayout::Matrix), "mask"),
    (View::Histogram(Counted::Degrees), "degrees"),
    (View::Histogram(Counted::Weights), "weights"),
    (View::Histogram(Counted::Scores), "strengths"),
    (View::Filmstrip, "filmstrip"),
    (View::SwitchMaps, "switch-maps"),
    (View::Evolution(EvolutionChart::Births), "births"),
    (View::Evolution(EvolutionChart::Deaths), "deaths"),
    (View::Evolution(EvolutionChart::Lifetimes), "lifetimes"),
    (View::Evolution(EvolutionChart::Drift), "drift"),
    (View::Evolution(EvolutionChart::Locality), "locality"),
    (View::Evolution(EvolutionChart::Idle), "idle"),
    (View::Evolution(EvolutionChart::Kinds), "kinds"),
    (View::Columns, "columns"),
    (View::Couplings, "couplings"),
    (View::Landscape, "landscape"),
];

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
        let (view, lens) = (
            self.view.unwrap_or(View::Links(LinkLayout::Tiles)),
            self.lens,
        );
        let needs_scores = match view {
            View::Histogram(counted) => counted == Counted::Scores,
            _ => lens == Some(Lens::Strength),
        };
        ensure!(
            shown.scores().is_some() || !needs_scores,
            "this arm's links have no strengths, since its mask is fixed"
        );

        let title = charts::moment_name(record, run, shown);
        let is_of_moment = matches!(
            view,
            View::Links(_) | View::Histogram(_) | View::Couplings | View::Landscape
        );
        ensure!(
            is_of_moment || moments[0].rows < shown.rows,
            "this view needs earlier moments of the run; --replay makes them again"
        );
        let evolution = || Evolution::of(&thinned(moments), data, viewing.shape);
        let sheet = |sheet: Sheet| {
            Content::Sheet(Sheet {
                title: title.clone(),
                ..sheet
            })
        };
        let is_film = rbmscope_lab::store::extension(&self.out) == "gif";
        Ok(match view {
            View::Links(layout)
                if let Some(columns) = data.columns.as_ref().filter(|_| !is_film) =>
            {
                let usual = if layout == LinkLayout::Tiles {
                    Lens::Effect
                } else {
                    Lens::Mask
                };
                let painter = Painter::new(lens.unwrap_or(usual), shown, &moments[0], &viewing);
                let units = self.order.map_or_else(
                    || tables::strongest_first(&shown.rbm, columns),
                    |order| order.sort(&shown.rbm, &moments[0].rbm),
                );
                Content::Heatmap(Heatmap {
                    title,
                    ..tables::wiring(&shown.rbm, columns, &units, &painter)
                })
            }
            View::Couplings => {
                let (columns, rows) = data
                    .columns
                    .as_ref()
                    .zip(data.training_bits())
                    .context("this view needs a table or an alignment, with its data")?;
                let couplings = tables::couplings(&shown.rbm, columns, rows, false)
                    .map_err(anyhow::Error::msg)?;
                Content::Heatmap(Heatmap {
                    title,
                    ..couplings.map
                })
            }
            View::Links(layout) => {
                let usual = if layout == LinkLayout::Tiles {
                    Lens::Weights
                } else {
                    Lens::Mask
                };
                let order = self.order.unwrap_or(UnitOrder::Number);
                let picture = LinkPicture::of(record, run, shown.clone());
                Content::Links(picture.seen_as(layout, order, lens.unwrap_or(usual), viewing.shape))
            }
            View::Histogram(counted) => {
                Content::Plot(charts::histogram(record, run, shown, counted))
            }
            View::Landscape => {
                let atlas = Atlas::of(&shown.rbm.layout, data)
                    .context("the map of a large model needs its data")?;
                Content::Plot(
                    charts::landscape(&title, &atlas, &Landscape::of(&shown.rbm, &atlas)).0,
                )
            }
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
            View::Evolution(chart) => {
                let figure = chart.figure(&title, &evolution(), shown.rule.words_or_usual());
                ensure!(
                    !figure.series.is_empty(),
                    "there is nothing to draw, since this arm's mask has no such changes"
                );
                Content::Plot(figure)
            }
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
