//! A figure of sequence logos, one under another.

use serde::{Deserialize, Serialize};

use super::{Distribution, Logo};
use crate::Size;
use crate::page::{Anchor, INK, Page, SMALL, WEAK};

/// In ems. Logos that would not get this height are left out.
const LOWEST_LOGO: f64 = 4.0;
/// The width and the height of a capital, as shares of the font size.
const CAPITAL: [f64; 2] = [0.75, 0.72];

#[derive(Clone, Serialize, Deserialize)]
pub struct Logos {
    pub title: String,
    pub logos: Vec<Logo>,
}

impl Logos {
    /// The logos of the data's letters and of the model's.
    pub fn of_frequencies(title: String, sites: &[Distribution]) -> Self {
        let logos = vec![
            Logo::of_frequencies("Data", sites, |site| &site.data),
            Logo::of_frequencies("Model", sites, |site| &site.model),
        ];
        Self { title, logos }
    }

    /// A header, then a line for each letter of each site.
    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let mut table = vec![
            ["logo", "site", "letter", "height"]
                .map(str::to_owned)
                .to_vec(),
        ];
        for logo in &self.logos {
            for (site, letters) in (1..).zip(&logo.sites) {
                let line = |(letter, height): &(char, f32)| {
                    vec![
                        logo.name.clone(),
                        format!("{site}"),
                        letter.to_string(),
                        height.to_string(),
                    ]
                };
                table.extend(letters.iter().flatten().map(line));
            }
        }
        table
    }

    pub(crate) fn draw(&self, caveat: &str, size: Size) -> Page {
        let mut page = Page::new(size);
        let (em, top) = (page.em, page.title(&self.title));
        let count = self
            .logos
            .len()
            .min(((page.height - top - 3.0 * em) / (LOWEST_LOGO * em)) as usize)
            .max(1);
        let note = match self.logos.len() {
            all if all > count => {
                format!("Sites run across. Only the first {count} of the {all} logos are shown.")
            }
            _ => "Sites run across.".to_owned(),
        };
        let bottom = page.foot(caveat, &note) - 1.3 * em;
        let sites = self.logos.first().map_or(1, |logo| logo.sites.len());
        let (left, right) = (4.5 * em, page.width - em);
        let (width, height) = ((right - left) / sites as f64, (bottom - top) / count as f64);
        for (logo, place) in self.logos.iter().take(count).zip(0..) {
            let [below, above] = logo.reach().map(f64::from);
            let per_height = (height - 0.4 * em) / (below + above).max(1e-3);
            let line = top + height * f64::from(place) + per_height * above;
            page.text(
                &logo.name,
                [left - 0.4 * em, top + height * (f64::from(place) + 0.5)],
                Anchor::End,
                SMALL,
                INK,
            );
            page.line(&[[left, line], [right, line]], WEAK, 0.04, "");
            for (letters, site) in logo.sites.iter().zip(0..) {
                stack(
                    &mut page,
                    letters.as_deref().unwrap_or_default(),
                    [left + width * (f64::from(site) + 0.5), line],
                    [width, per_height],
                );
            }
        }
        let step = [5, 10, 20, 50, 100]
            .into_iter()
            .find(|&step| step as f64 * width >= 2.2 * em)
            .unwrap_or(500);
        for site in (step..=sites).step_by(step) {
            page.text(
                &site.to_string(),
                [left + width * (site as f64 - 0.5), bottom + 0.4 * em],
                Anchor::Middle,
                SMALL,
                INK,
            );
        }
        page
    }
}

/// Stacks one site's letters on the line at `y`, each stretched to its height.
fn stack(
    page: &mut Page,
    letters: &[(char, f32)],
    [x, y]: [f64; 2],
    [width, per_height]: [f64; 2],
) {
    let (em, [mut above, mut below]) = (page.em, [y; 2]);
    for &(letter, height) in letters {
        let (edge, length) = (
            if height > 0.0 { &mut above } else { &mut below },
            per_height * f64::from(height),
        );
        let middle = *edge - length / 2.0;
        *edge -= length;
        if length.abs() >= 0.1 * em {
            let [across, down] = [width / (CAPITAL[0] * em), length.abs() / (CAPITAL[1] * em)];
            page.add(format_args!(
                r#"<g transform="matrix({across:.3} 0 0 {down:.3} {x:.1} {middle:.1})">"#
            ));
            page.text(
                &letter.to_string(),
                [0.0; 2],
                Anchor::Middle,
                1.0,
                Logo::colour(letter).unwrap_or(INK),
            );
            page.add(format_args!("</g>"));
        }
    }
}
