//! `rbmscope plot`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args, ValueEnum};

use super::Progress;
use super::results::{arm_named, ensure_measured, metric, open_results};
use crate::history::evolution::{Evolution, thinned};
use crate::history::{Record, steady_moment};
use crate::measure::Metric;
use crate::measure::unit_order::UnitOrder;
use crate::picture::charts::{self, Counted, CurveMetrics, EvolutionChart};
use crate::picture::{
    Content, Exhibit, FileFormat, Lens, LinkLayout, LinkPicture, Sheet, Size, Viewing, sheets,
};
use crate::store;

const EXAMPLES: &str = "Examples:
  rbmscope plot results --metric nll --out nll.svg
  rbmscope plot results --metric accuracy --dashed accuracy_test --size 1050x750 --out accuracy.png
  rbmscope plot results --view filters --arm ncg --lens change --out rewiring.gif
  rbmscope plot results --view births --arm ncg --out births.csv";

/// Units and moments.
const FILMSTRIP: [usize; 2] = [6, 10];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum View {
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
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    Number,
    Place,
}

#[derive(Clone, Copy, ValueEnum)]
enum LensName {
    Weights,
    Effect,
    Response,
    Links,
    Density,
    Strength,
    Change,
    Flips,
}

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("subject").required(true))]
pub(super) struct Arguments {
    /// A run folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Plot this metric of every arm against epochs
    #[arg(long, value_name = "NAME", group = "subject", ignore_case = true, value_parser = metric())]
    metric: Option<Metric>,
    /// A second metric, as dashed lines
    #[arg(long, value_name = "NAME", conflicts_with = "view", ignore_case = true, hide_possible_values = true, value_parser = metric())]
    dashed: Option<Metric>,
    /// Draw every seed's own curve too
    #[arg(long, conflicts_with = "view")]
    seeds: bool,
    /// Plot each arm's last value against its share of links, not against epochs
    #[arg(long, conflicts_with_all = ["view", "dashed", "seeds"])]
    against_links: bool,
    /// Picture one run instead
    #[arg(long, value_enum, group = "subject", ignore_case = true)]
    view: Option<View>,
    /// For a view: the arm's id [default: the last arm]
    #[arg(long, value_name = "ID", conflicts_with = "metric")]
    arm: Option<String>,
    /// For a view [default: the first seed]
    #[arg(long, value_name = "N", conflicts_with = "metric")]
    seed: Option<u64>,
    /// For a view: the last moment kept at or before this epoch [default: the end]
    #[arg(long, value_name = "E", conflicts_with = "metric")]
    epoch: Option<f64>,
    /// What colours a link [default: weights for filters, links for mask, signs for filmstrip]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "metric")]
    lens: Option<LensName>,
    /// For filters and mask: the order of the units [default: number]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "metric")]
    order: Option<Order>,
    /// For a view of scrambled data: show the pixels where they were
    #[arg(long, conflicts_with = "metric")]
    unscramble: bool,
    /// In pixels [default: 1600x1000, or 960x600 for a GIF]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<Size>,
    /// The height of the letters in pixels [default: in proportion]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u16).range(4..))]
    text: Option<u16>,
    /// In place of the title; "" for none
    #[arg(long)]
    title: Option<String>,
    /// Ends in .svg, .png or .csv for a plot, in .png or .gif for filters and mask, and in .png or .csv for other tiles
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

fn size(text: &str) -> Result<Size> {
    let side = |side: &str| {
        side.trim()
            .parse()
            .ok()
            .filter(|side| Size::SIDES.contains(side))
    };
    let size = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some(Size::new(side(width)?, side(height)?)));
    size.with_context(|| {
        format!(
            "write WxH, such as 1600x1000, each from {} to {}",
            Size::SIDES.start(),
            Size::SIDES.end()
        )
    })
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let record = open_results(&self.folder, Some(&self.out))?;
        let bar = Progress::new("Drawing");
        let content = match self.metric {
            Some(metric) => self.curves(&record, metric)?,
            None => self.view(&record)?,
        };
        let mut exhibit = Exhibit::new(&record, content);
        if let Some((title, wanted)) = exhibit.title_mut().zip(self.title) {
            *title = wanted;
        }
        let format = if store::extension(&self.out) == "gif" {
            FileFormat::Gif
        } else {
            FileFormat::Png
        };
        let size = self.size.unwrap_or(format.usual_size());
        let size = Size {
            text: self.text.map_or(size.text, f64::from),
            ..size
        };
        ensure!(
            size.text <= size.largest_text(),
            "at this size, --text must be at most {}",
            size.largest_text()
        );
        Ok(store::save_exhibit(&self.out, &exhibit, size, &|share| {
            bar.show(share)
        })?)
    }

    fn curves(&self, record: &Record, solid: Metric) -> Result<Content> {
        for metric in std::iter::once(solid).chain(self.dashed) {
            ensure_measured(record, metric, &self.folder)?;
        }
        let figure = if self.against_links {
            let figure = charts::against_links(record, solid, u64::MAX);
            figure.with_context(|| {
                format!(
                    "no arm has both links and a value of `{}` yet",
                    solid.name()
                )
            })?
        } else {
            charts::curves(
                record,
                CurveMetrics {
                    solid,
                    dashed: self.dashed,
                },
                self.seeds,
            )
        };
        Ok(Content::Plot(figure))
    }

    fn view(&self, record: &Record) -> Result<Content> {
        let (arms, seeds) = (&record.experiment.arms, &record.experiment.seeds);
        let arm = self
            .arm
            .as_ref()
            .map_or(Ok(arms.len() - 1), |id| arm_named(record, "--arm", id))?;
        let seed = self.seed.map_or(Some(0), |wanted| {
            seeds.iter().position(|&seed| seed == wanted)
        });
        let run = record.runs_of(arm).start
            + seed.with_context(|| format!("--seed must be one of {seeds:?}"))?;
        let rows = self
            .epoch
            .map_or(u64::MAX, |epoch| record.inputs.rows_at(epoch));
        let timeline = record.timeline(run);
        let moments = &timeline[..timeline.partition_point(|moment| moment.rows <= rows)];
        let shown = moments
            .last()
            .context("no such moment of this run was kept; the first seed keeps the most")?;
        let data = &record.inputs.data;
        let viewing = Viewing {
            shape: if self.unscramble {
                data.unscrambled_shape()
            } else {
                data.shape()
            },
            ..Viewing::of(data)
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
