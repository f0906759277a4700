//! `rbmscope mask`.

use anyhow::{Result, anyhow, ensure};
use clap::Args;

use rbmscope_core::mask::{Canvas, Pattern};
use rbmscope_core::settings::{Key, MOST_LINKS, Overrides, Settings};
use rbmscope_core::train::Purpose;

#[derive(Args)]
pub(super) struct Arguments {
    #[arg(long, ignore_case = true, value_parser = ["dense", "line", "spiral", "stairs", "cross", "random", "formula"])]
    pattern: String,
    /// The side of the square image
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    side: u32,
    /// Links of each unit, for line and spiral [default: 8]
    #[arg(long, value_name = "V", value_parser = clap::value_parser!(u32).range(1..))]
    neighbors: Option<u32>,
    /// The chance of each link, for random [default: 0.5]
    #[arg(long, value_name = "P")]
    density: Option<f64>,
    /// For formula: where it is true, a link is present [default: "dist <= 3"]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    formula: Option<String>,
    /// Hidden units [default: as many as pixels]
    #[arg(long, value_name = "H", value_parser = clap::value_parser!(u32).range(1..))]
    hidden: Option<u32>,
    /// For random: the mask that a run with this seed starts from
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let mut settings = Settings::default().with(&Overrides::of(Key::Pattern, self.pattern)?);
        settings.apply(&Overrides::of(
            Key::Density,
            self.density.unwrap_or(settings.density),
        )?);
        settings.neighbors = self
            .neighbors
            .map_or(settings.neighbors, |neighbors| neighbors as usize);
        if let Some(formula) = self.formula {
            settings.apply(&Overrides::of(Key::Formula, formula)?);
        }
        let side = self.side as usize;
        let canvas = Canvas {
            width: side,
            height: side,
            hidden: self.hidden.map_or(side * side, |hidden| hidden as usize),
            classes: 0,
        };
        ensure!(
            canvas.hidden * canvas.pixels() <= MOST_LINKS,
            "a mask has at most {MOST_LINKS} links; give a smaller --side or --hidden"
        );
        let pattern = Pattern::of(&settings, canvas, None, None).map_err(|cause| {
            anyhow!(cause.to_string().replace("`mask.neighbors`", "--neighbors"))
        })?;
        let mask = pattern
            .lay(canvas, Purpose::Pattern.stream(self.seed, 0))
            .to_array();
        let lines = mask.rows().into_iter().flat_map(|row| {
            row.into_iter()
                .map(|&link| if link { '1' } else { '0' })
                .chain(['\n'])
        });
        super::print(&lines.collect::<String>())
    }
}
