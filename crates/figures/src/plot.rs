//! Draws a figure on a page: axes, bands, lines and a legend.

use super::figure::{Figure, Guide, GuideKind, Point, Series, Shading, Style};
use super::marker::{Marker, crowding};
use super::page::{Anchor, INK, Page, SMALL};
use super::palette::Rgb;
use super::ruler::Ruler;
use super::strokes::{Symbols, dashes, mark, stroke, symbol};
use super::{Image, Size, colour_key};

const GRID: Rgb = [228, 231, 236];

/// In ems: the height of a line of the legend, and the width of a series' sample in the legend.
const LEGEND_LINE: f64 = 1.3;
const SAMPLE: f64 = 2.2;

struct Plot<'a> {
    page: Page,
    figure: &'a Figure,
    rulers: [Ruler; 2],
    symbols: Symbols,
    /// The top left and the bottom right of the axes.
    corners: [[f64; 2]; 2],
}

pub(super) fn draw(figure: &Figure, caveat: &str, size: Size) -> Page {
    let mut page = Page::new(size);
    let (em, top) = (page.em, page.title(&figure.title));
    let note_top = page.foot(caveat, &figure.note_text());
    let symbols = Symbols::of(figure);
    let key_top = figure.shading.as_ref().map_or(note_top, |shading| {
        colour_key::draw(&mut page, &shading.legend, note_top)
    });
    let bottom = (legend(&mut page, figure, &symbols, key_top) - 3.0 * em).max(top + em);

    let rulers = figure.rulers();
    let y_ticks = rulers[1].ticks(
        &figure.y,
        (((bottom - top) / (2.0 * em)) as usize).clamp(3, 8),
    );

    // Shrink the font so that every tick can be labelled, but not below 7 points.
    let gaps = y_ticks.windows(2).map(|pair| (pair[1].0 - pair[0].0).abs());
    let readable = SMALL * (7.01 / size.smallest_points()).min(1.0);
    let y_scale = (0.9 * gaps.fold(1.0, f64::min) * (bottom - top) / em).clamp(readable, SMALL);
    let left = 2.4 * em
        + y_ticks
            .iter()
            .map(|(_, name)| page.width_of(name, y_scale))
            .fold(0.0, f64::max)
            .min(0.4 * page.width);
    let right = page.width - em;
    let x_ticks = rulers[0].ticks(&figure.x, (((right - left) / (3.6 * em)) as usize).min(10));
    let mut plot = Plot {
        page,
        figure,
        rulers,
        symbols,
        corners: [[left, top], [right, bottom]],
    };
    plot.axes(&x_ticks, &y_ticks, y_scale);

    let (width, height) = (right - left, bottom - top);
    plot.page.add(format_args!(
        r#"<clipPath id="axes"><rect x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}"/></clipPath><g clip-path="url(#axes)">"#
    ));
    figure
        .shading
        .iter()
        .for_each(|shading| plot.shade(shading));
    figure.series.iter().for_each(|series| plot.band(series));
    figure.series.iter().for_each(|series| plot.series(series));
    figure.guides.iter().for_each(|guide| plot.guide(guide));
    let mut named = 0;
    for guide in figure.named_guides(|_| true) {
        plot.guide_label(guide, named);
        named += usize::from(guide.is_upright());
    }
    plot.page.add(format_args!("</g>"));
    plot.page.frame([left, top], [right, bottom], INK);
    plot.page
}

/// Writes the legend in centred lines that end at `bottom`, and returns the y of its top edge.
fn legend(page: &mut Page, figure: &Figure, symbols: &Symbols, bottom: f64) -> f64 {
    let (em, room) = (page.em, page.width - 2.0 * page.em);
    let listed: Vec<&Series> = figure
        .series
        .iter()
        .filter(|series| series.in_legend)
        .collect();
    let most_lines =
        ((0.55 * page.height - (page.height - bottom)) / (LEGEND_LINE * em)).max(2.0) as usize;
    let width = |page: &Page, name: &str| page.width_of(name, SMALL) + (SAMPLE + 1.0) * em;
    let (mut lines, mut used) = (Vec::<Vec<(Option<&Series>, String)>>::new(), f64::MAX);
    for series in &listed {
        let name = page.shorten(&series.legend_name(), SMALL, room - (SAMPLE + 1.0) * em);
        used += width(page, &name);
        if used > room {
            used = width(page, &name);
            lines.push(Vec::new());
        }
        lines
            .last_mut()
            .into_iter()
            .for_each(|line| line.push((Some(series), name.clone())));
    }
    if lines.len() > most_lines {
        let left_out: usize = lines.drain(most_lines - 1..).map(|line| line.len()).sum();
        lines.push(vec![(None, format!("and {left_out} more"))]);
    }
    let top = bottom - lines.len() as f64 * LEGEND_LINE * em;
    for (line, place) in lines.iter().zip(0..) {
        let mut x =
            (page.width + em - line.iter().map(|(_, name)| width(page, name)).sum::<f64>()) / 2.0;
        let y = top + (0.4 + f64::from(place)) * LEGEND_LINE * em;
        for (series, name) in line {
            series.inspect(|series| sample(page, series, symbols, [x, y]));
            page.text(name, [x + SAMPLE * em, y], Anchor::Start, SMALL, INK);
            x += width(page, name);
        }
    }
    top
}

/// Draws a short piece of a series, beside its name in the legend.
fn sample(page: &mut Page, series: &Series, symbols: &Symbols, [x, y]: [f64; 2]) {
    let (em, colour, own) = (page.em, series.colour.rgb(false), symbols.of_series(series));
    let (end, middle) = (x + (SAMPLE - 0.4) * em, [x + (SAMPLE - 0.4) * em / 2.0, y]);
    match series.style {
        Style::Markers(marker) if own.is_none() => mark(page, middle, marker, 1.0, colour),
        Style::Markers(_) => {}
        Style::Bars(_) => page.block([x + 0.8 * em, y - 0.4 * em], [end, y + 0.4 * em], colour),
        style => stroke(page, &[[x, y], [end, y]], style, colour),
    }
    own.inspect(|&marker| symbol(page, middle, marker, series.style, colour));
}

impl Plot<'_> {
    fn at(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [[left, top], [right, bottom]] = self.corners;
        [left + x * (right - left), bottom - y * (bottom - top)]
    }

    fn place(&self, x: f64, y: f64) -> Option<[f64; 2]> {
        Some(self.at([self.rulers[0].share(x)?, self.rulers[1].share(y)?]))
    }

    fn axes(&mut self, x_ticks: &[(f64, String)], y_ticks: &[(f64, String)], y_scale: f64) {
        let ([[left, top], [right, bottom]], em, mut free_from) =
            (self.corners, self.page.em, f64::MIN);
        for (share, name) in x_ticks {
            let ([x, _], half) = (
                self.at([*share, 0.0]),
                self.page.width_of(name, SMALL) / 2.0,
            );
            self.grid_line([[x, top], [x, bottom]]);
            self.page
                .line(&[[x, bottom], [x, bottom + 0.3 * em]], INK, 0.05, "");
            if x - half >= free_from {
                self.page.text(
                    name,
                    [x.min(self.page.width - half), bottom + 0.95 * em],
                    Anchor::Middle,
                    SMALL,
                    INK,
                );
                free_from = x + half + 0.3 * em;
            }
        }
        let mut named_at = f64::MAX;
        for (share, name) in y_ticks {
            let [_, y] = self.at([0.0, *share]);
            if (y - named_at).abs() < y_scale * em {
                continue;
            }
            named_at = y;
            let name = &self.page.shorten(name, y_scale, left - 2.0 * em);
            self.grid_line([[left, y], [right, y]]);
            self.page
                .line(&[[left - 0.3 * em, y], [left, y]], INK, 0.05, "");
            self.page
                .text(name, [left - 0.5 * em, y], Anchor::End, y_scale, INK);
        }
        let middle = self.at([0.5, 0.5]);
        let across = self.page.shorten(
            &self.figure.x.label,
            1.0,
            2.0 * (self.page.width - middle[0]),
        );
        self.page.text(
            &across,
            [middle[0], bottom + 2.15 * em],
            Anchor::Middle,
            1.0,
            INK,
        );
        let up = self
            .page
            .shorten(&self.figure.y.label, 1.0, 2.0 * middle[1]);
        self.page.upright_text(&up, [1.0 * em, middle[1]]);
    }

    fn grid_line(&mut self, ends: [[f64; 2]; 2]) {
        if self.figure.shading.is_none() {
            self.page.line(&ends, GRID, 0.04, "");
        }
    }

    fn shade(&mut self, shading: &Shading) {
        const SIDE: usize = 768;
        let cell =
            |axis: usize, step: usize| self.rulers[axis].value((step as f64 + 0.5) / SIDE as f64);
        let image = Image::from_fn(SIDE, SIDE, |x, y| {
            shading
                .colour_at(cell(0, x), cell(1, SIDE - 1 - y))
                .unwrap_or([255; 3])
        });
        self.page.picture(image, self.corners);
    }

    fn band(&mut self, series: &Series) {
        let colour = series.colour.rgb(false);
        let edges = |point: &Point| {
            let [lower, upper] = point.band?.map(|y| self.place(point.x, y));
            Some([lower?, upper?])
        };
        let edges: Vec<[[f64; 2]; 2]> = series.points.iter().filter_map(edges).collect();
        if series.has_band_bars() {
            edges
                .iter()
                .for_each(|bar| self.page.line(bar, colour, 0.1, ""));
        } else if edges.iter().any(|[lower, upper]| lower != upper) {
            let outline: Vec<[f64; 2]> = edges
                .iter()
                .map(|edge| edge[0])
                .chain(edges.iter().rev().map(|edge| edge[1]))
                .collect();
            self.page.area(&outline, colour, 0.2);
        }
    }

    fn series(&mut self, series: &Series) {
        let colour = series.colour.rgb(false);
        let placed = series
            .points
            .iter()
            .filter_map(|point| Some((point, self.place(point.x, point.y)?)));
        let (points, places): (Vec<&Point>, Vec<[f64; 2]>) = placed.unzip();
        match series.style {
            Style::Bars(width) => {
                for point in &points {
                    let corners = self
                        .place(point.x - 0.45 * width, point.y)
                        .zip(self.place(point.x + 0.45 * width, 0.0));
                    corners
                        .into_iter()
                        .for_each(|(from, to)| self.page.block(from, to, colour));
                }
            }
            Style::Markers(_) => {}
            style if places.len() > 1 => stroke(&mut self.page, &places, style, colour),
            _ => {}
        }
        let scale = crowding(
            points
                .iter()
                .flat_map(|point| series.markers(point))
                .count(),
        );
        let (own, is_curve) = (
            self.symbols.of_series(series),
            !matches!(series.style, Style::Markers(_)),
        );
        for (point, &place) in points.into_iter().zip(&places) {
            // A point's own symbol takes the place of the plain circle.
            for marker in series
                .markers(point)
                .filter(|&marker| own.is_none() || marker != Marker::Circle)
            {
                mark(
                    &mut self.page,
                    place,
                    marker,
                    if own.is_some() && is_curve {
                        0.7 * scale
                    } else {
                        scale
                    },
                    colour,
                );
            }
        }
        if let Some(marker) = own {
            for place in if is_curve {
                self.symbols.places_on(series, &places)
            } else {
                places
            } {
                symbol(&mut self.page, place, marker, series.style, colour);
            }
        }
    }

    fn share_of(&self, guide: &Guide) -> Option<f64> {
        self.rulers[usize::from(!guide.is_upright())].share(guide.at)
    }

    fn guide(&mut self, guide: &Guide) {
        let Some(share) = self.share_of(guide) else {
            return;
        };
        let em = self.page.em;
        let ends = [0.0, 1.0].map(|end| {
            self.at(if guide.is_upright() {
                [share, end]
            } else {
                [end, share]
            })
        });
        let pattern = match guide.kind {
            GuideKind::Level => dashes(0.6 * em, 0.25 * em),
            GuideKind::Change => dashes(0.1 * em, 0.25 * em),
            GuideKind::Threshold => String::new(),
        };
        self.page
            .line(&ends, guide.colour.rgb(false), 0.06, &pattern);
    }

    /// Labels a guide. The labels of vertical guides are stacked, and `named` counts those already written.
    fn guide_label(&mut self, guide: &Guide, named: usize) {
        let Some(share) = self.share_of(guide) else {
            return;
        };
        let em = self.page.em;
        let is_far = share > 0.6;
        let (at, anchor) = if guide.is_upright() {
            let [x, top] = self.at([share, 1.0]);
            let y = top + (0.7 + named as f64) * em;
            if is_far {
                ([x - 0.3 * em, y], Anchor::End)
            } else {
                ([x + 0.3 * em, y], Anchor::Start)
            }
        } else {
            let [right, y] = self.at([1.0, share]);
            let shift = if is_far { 0.6 } else { -0.6 };
            ([right - 0.4 * em, y + shift * em], Anchor::End)
        };
        let room =
            if guide.is_upright() { 0.4 } else { 0.9 } * (self.corners[1][0] - self.corners[0][0]);
        self.page.text(
            &self.page.shorten(&guide.label, SMALL, room),
            at,
            anchor,
            SMALL,
            guide.colour.rgb(false),
        );
    }
}
