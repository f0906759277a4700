//! `rbmscope plot`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args, ValueEnum};

use super::Progress;
use super::results::{arm_named, ensure_measured, metric, open_results};
use crate::history::Record;
use crate::measure::Metric;
use crate::measure::wiring::UnitOrder;
use crate::picture::charts::{self, Counted, CurveMetrics};
use crate::picture::{Content, Exhibit, FileFormat, Lens, LinkPicture, Size};
use crate::store;

const EXAMPLES: &str = "Examples:
  rbmscope plot results --metric nll --out nll.svg
  rbmscope plot results --metric accuracy --dashed accuracy_test --size 1050x750 --out accuracy.png
  rbmscope plot results --view filters --arm ncg --lens change --out rewiring.gif";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum View {
    Filters,
    Mask,
    Degrees,
    Weights,
    Strengths,
}

#[derive(Clone, Copy, ValueEnum)]
enum LensName {
    Weights,
    Links,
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
    /// For filters and mask: what colours a link [default: weights for filters, links for mask]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "metric")]
    lens: Option<LensName>,
    /// In pixels [default: 1600x1000, or 960x600 for a GIF]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<Size>,
    /// The height of the letters in pixels [default: in proportion]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u16).range(4..))]
    text: Option<u16>,
    /// In place of the title; "" for none
    #[arg(long)]
    title: Option<String>,
    /// Ends in .svg, .png or .csv for a plot, and in .png or .gif for filters and mask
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
        let shown = record
            .timeline(run)
            .into_iter()
            .rfind(|moment| moment.rows <= rows);
        let shown =
            shown.context("no such moment of this run was kept; the first seed keeps the most")?;
        let is_matrix = self.view == Some(View::Mask);
        let scores = || {
            shown
                .scores()
                .context("this arm's links have no strengths, since its mask is fixed")
        };
        let histogram = |counted: Counted| {
            Ok(Content::Plot(charts::histogram(
                record, run, &shown, counted,
            )))
        };
        let lens = match (self.view, self.lens) {
            (Some(View::Degrees), _) => return histogram(Counted::Degrees),
            (Some(View::Weights), _) => return histogram(Counted::Weights),
            (Some(View::Strengths), _) => return scores().and_then(|_| histogram(Counted::Scores)),
            (_, None) if is_matrix => Lens::Mask,
            (_, None | Some(LensName::Weights)) => Lens::Weights,
            (_, Some(LensName::Links)) => Lens::Mask,
            (_, Some(LensName::Strength)) => scores().map(|_| Lens::Strength)?,
            (_, Some(LensName::Change)) => Lens::Change,
            (_, Some(LensName::Flips)) => Lens::Flips,
        };
        Ok(Content::Links(
            LinkPicture::of(record, run, shown)
                .seen_as((!is_matrix).then_some(UnitOrder::Number), lens),
        ))
    }
}
