//! `rbmscope plot`.

mod generated;
mod moment;
mod several_runs;
mod view;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};
use rbmscope_core::measure::unit_order::UnitOrder;
use rbmscope_core::settings::SamplerName;
use rbmscope_figures::Lens;
use view::{VIEWS, View};

use super::Progress;
use super::results::{arm_named, ensure_measured, metric, open_results};
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::Setting;
use rbmscope_figures::charts::{self, CurveMetrics};
use rbmscope_figures::{Content, Exhibit, FileFormat, Size, numbers_beside, save_exhibit};
use rbmscope_lab::history::{Cost, Record};
use rbmscope_lab::store;

const EXAMPLES: &str = "Examples:
  rbmscope plot results --metric nll --size column --out nll.pdf --numbers
  rbmscope plot results --metric accuracy --dashed accuracy_test --size slide --out accuracy.png
  rbmscope plot results --view filters --arm ncg --lens change --out rewiring.gif
  rbmscope plot results --metric nll --arms dense,ncg --y-range 80,120 --size 1050x750 --dpi 300 --out close.svg
  rbmscope plot sweep --metric nll_validation --against train.rate --out rates.svg
  rbmscope plot results --view births --arm ncg --seed 2 --replay --out births.csv";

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
    /// Plot against what training had cost, not against epochs
    #[arg(long, value_name = "COST", value_parser = one_of(COSTS), ignore_case = true, conflicts_with_all = ["view", "dashed", "seeds", "against_links", "against"])]
    against_cost: Option<Cost>,
    /// Plot each arm's last value against a swept setting, such as train.rate
    #[arg(long, value_name = "KEY", value_parser = Setting::find, conflicts_with_all = ["view", "dashed", "seeds", "against_links"])]
    against: Option<&'static Setting>,
    /// For a metric: only these arms
    #[arg(
        long,
        value_name = "ID,…",
        value_delimiter = ',',
        conflicts_with = "view"
    )]
    arms: Vec<String>,
    /// The ends of a plot's x axis
    #[arg(long, value_name = "LOW,HIGH", value_parser = range, allow_hyphen_values = true)]
    x_range: Option<[f64; 2]>,
    /// The ends of a plot's y axis
    #[arg(long, value_name = "LOW,HIGH", value_parser = range, allow_hyphen_values = true)]
    y_range: Option<[f64; 2]>,
    /// Picture one run instead
    #[arg(long, value_parser = one_of(VIEWS), group = "subject", ignore_case = true)]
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
    /// For a view: train the run again to reach what was not kept, for any seed and epoch
    #[arg(long, conflicts_with = "metric")]
    replay: bool,
    /// What colours a link [default: weights for filters, links for mask, signs for filmstrip]
    #[arg(long, value_parser = one_of(lenses()), ignore_case = true, conflicts_with = "metric")]
    lens: Option<Lens>,
    /// For filters and mask: the order of the units [default: number]
    #[arg(long, value_parser = one_of(ORDERS), ignore_case = true, conflicts_with = "metric")]
    order: Option<UnitOrder>,
    /// For a view of scrambled data: show the pixels where they were
    #[arg(long, conflicts_with = "metric")]
    unscramble: bool,
    /// For unit-links, link-weight and link-strength: the hidden unit, from 0
    #[arg(long, value_name = "N", conflicts_with = "metric")]
    unit: Option<usize>,
    /// For the views of a pixel or a link: the pixel's number from 0, or the column's name [default: the busiest pixel]
    #[arg(long, value_name = "N or NAME", conflicts_with = "metric")]
    pixel: Option<String>,
    /// For side-by-side: the arm of B [default: the same arm]
    #[arg(long, value_name = "ID", conflicts_with = "metric")]
    other_arm: Option<String>,
    /// For side-by-side: the seed of B [default: the same seed]
    #[arg(long, value_name = "N", conflicts_with = "metric")]
    other_seed: Option<u64>,
    /// For side-by-side: the epoch of B [default: the same epoch]
    #[arg(long, value_name = "E", conflicts_with = "metric")]
    other_epoch: Option<f64>,
    /// For what-if: hold a column at a value. It may be given several times
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "metric")]
    fix: Vec<String>,
    /// For samples of images: the class to generate
    #[arg(long, value_name = "NAME", conflicts_with = "metric")]
    class: Option<String>,
    /// For chains: how they are sampled
    #[arg(long, value_parser = one_of(SAMPLERS), ignore_case = true, default_value = "pcd")]
    sampler: SamplerName,
    /// For chains: the temperature at which they walk
    #[arg(long, value_name = "T", default_value_t = 1.0)]
    temperature: f32,
    /// For chains: start them at random states, and not at training rows
    #[arg(long, conflicts_with = "metric")]
    from_noise: bool,
    /// column, two-columns, slide, or pixels as WxH [default: column for a PDF, 960x600 for a GIF, and else 1600x1000]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    size: Option<Size>,
    /// Pixels an inch. A PNG then holds its resolution, and an SVG its size in inches
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(10..))]
    dpi: Option<u16>,
    /// The height of the letters in pixels [default: in proportion, and no letter under 7 points]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u16).range(4..))]
    text: Option<u16>,
    /// In place of the title; "" for none
    #[arg(long)]
    title: Option<String>,
    /// Also write the figure's numbers beside it, under the same name with .csv
    #[arg(long)]
    numbers: bool,
    /// Ends in .pdf, .svg, .png, or .csv for the numbers alone. Filters and mask also make a .gif
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

const COSTS: [(Cost, &str); 2] = [(Cost::Operations, "operations"), (Cost::Seconds, "seconds")];
const SAMPLERS: [(SamplerName, &str); 3] = [
    (SamplerName::Cd, "cd"),
    (SamplerName::Pcd, "pcd"),
    (SamplerName::Tempering, "tempering"),
];
const ORDERS: [(UnitOrder, &str); 2] = [(UnitOrder::Number, "number"), (UnitOrder::Place, "place")];

/// Here the mask's lens is called `links`, since `mask` is the name of a view.
fn lenses() -> [(Lens, &'static str); 8] {
    Lens::NAMED.map(|(lens, name)| (lens, if lens == Lens::Mask { "links" } else { name }))
}

fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    named: [(T, &'static str); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(named.map(|(_, name)| name)).try_map(move |word| {
        let found = named
            .iter()
            .find(|(_, name)| name.eq_ignore_ascii_case(&word));
        found
            .map(|&(value, _)| value)
            .ok_or("there is no such name")
    })
}

fn size(text: &str) -> Result<Size> {
    if let Some((size, ..)) = Size::NAMED
        .iter()
        .find(|(_, word, _)| word.eq_ignore_ascii_case(text))
    {
        return Ok(*size);
    }
    let side = |side: &str| {
        side.trim()
            .parse()
            .ok()
            .filter(|side| Size::SIDES.contains(side))
    };
    let size = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some(Size::new(side(width)?, side(height)?, None)));
    size.with_context(|| {
        format!(
            "write column, two-columns, slide, or WxH, such as 1600x1000, each from {} to {}",
            Size::SIDES.start(),
            Size::SIDES.end()
        )
    })
}

fn range(text: &str) -> Result<[f64; 2]> {
    let end = |end: &str| {
        end.trim()
            .parse()
            .ok()
            .filter(|end: &f64| end.abs() < 1e100)
    };
    let ends = text
        .split_once([',', ':'])
        .and_then(|(low, high)| Some([end(low)?, end(high)?]));
    ends.filter(|[low, high]| low < high)
        .context("write LOW,HIGH, such as 80,120")
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let numbers = self.numbers.then(|| numbers_beside(&self.out));
        let record = open_results(&self.folder, std::iter::once(&self.out).chain(&numbers))?;
        self.draw(&record)
    }

    pub fn draw(self, record: &Record) -> Result<()> {
        let mut content = match self.metric {
            Some(metric) => self.curves(record, metric)?,
            None => self.view(record)?,
        };
        match &mut content {
            Content::Plot(figure) => {
                self.x_range.inspect(|&range| figure.x.limit_to(range));
                self.y_range.inspect(|&range| figure.y.limit_to(range));
            }
            _ if self.x_range.or(self.y_range).is_some() => {
                bail!("this view has no axes to give a range")
            }
            _ => {}
        }
        let bar = Progress::new("Drawing");
        let mut exhibit = Exhibit::new(record, content);
        if let Some((title, wanted)) = exhibit.title_mut().zip(self.title.clone()) {
            *title = wanted;
        }
        let size = self.size()?;
        save_exhibit(&self.out, &exhibit, size, &|share| bar.show(share))?;
        if self.numbers {
            save_exhibit(&numbers_beside(&self.out), &exhibit, size, &|_| true)?;
        }
        Ok(())
    }

    fn size(&self) -> Result<Size> {
        let format = [FileFormat::Gif, FileFormat::Pdf]
            .into_iter()
            .find(|format| format.ending() == store::extension(&self.out));
        let mut size = self
            .size
            .unwrap_or(format.unwrap_or(FileFormat::Png).usual_size());
        if let Some(dpi) = self.dpi.map(f64::from) {
            size = match size.dpi {
                // A named size keeps its inches.
                Some(own) => {
                    let [width, height] = [size.width, size.height]
                        .map(|side| (side as f64 * dpi / own).round() as usize);
                    ensure!(
                        Size::SIDES.contains(&width) && Size::SIDES.contains(&height),
                        "at this --dpi the picture would have {width}x{height} pixels, and a side must have from {} to {}",
                        Size::SIDES.start(),
                        Size::SIDES.end()
                    );
                    Size {
                        width,
                        height,
                        text: size.text * dpi / own,
                        dpi: Some(dpi),
                    }
                }
                None => Size::new(size.width, size.height, Some(dpi)),
            };
        }
        size.text = self.text.map_or(size.text, f64::from);
        ensure!(
            size.text <= size.largest_text(),
            "at this size, --text must be at most {}",
            size.largest_text()
        );
        if self.text.is_none() && size.smallest_points() < 7.0 {
            super::warn("this picture is too small to hold letters of 7 points.");
        }
        Ok(size)
    }

    fn curves(&self, record: &Record, solid: Metric) -> Result<Content> {
        for metric in std::iter::once(solid).chain(self.dashed) {
            ensure_measured(record, metric, &self.folder)?;
        }
        let named = self
            .arms
            .iter()
            .map(|id| arm_named(record, "--arms", id.trim()));
        let named = named.collect::<Result<Vec<usize>>>()?;
        let arms: Vec<usize> = (0..record.plans.len())
            .filter(|arm| named.is_empty() || named.contains(arm))
            .collect();
        let figure = if let Some(setting) = self.against {
            let figure = charts::sweeps(record, &arms, setting, solid, u64::MAX);
            figure.with_context(|| {
                format!("no two arms with results differ in `{}` alone", setting.key)
            })?
        } else if let Some(cost) = self.against_cost {
            charts::against_cost(record, &arms, solid, cost, u64::MAX).context("no arm has a measurement with that cost: either nothing is trained yet, or the results were saved without times")?
        } else if self.against_links {
            let figure = charts::against_links_of(record, &arms, solid, u64::MAX);
            figure.with_context(|| {
                format!(
                    "no arm has both links and a value of `{}` yet",
                    solid.name()
                )
            })?
        } else {
            charts::curves_of(
                record,
                &arms,
                CurveMetrics {
                    solid,
                    dashed: self.dashed,
                },
                self.seeds,
            )
        };
        Ok(Content::Plot(figure))
    }
}
