//! Draws a figure on a page: axes, bands, lines and a legend.

use super::figure::{Figure, Guide, GuideKind, Point, Series, Shading, Style};
use super::marker::{Marker, Outline, crowding};
use super::page::{Anchor, INK, Page, Size, TINY, paint};
use super::palette::Rgb;
use super::ruler::Ruler;

const GRID: Rgb = [228, 231, 236];
/// The font size of tick labels and the legend, relative to normal text.
const SMALL: f64 = 0.9;
/// In ems: the height of a line of the legend, and the width of a series' sample in the legend.
const LEGEND_LINE: f64 = 1.3;
const SAMPLE: f64 = 2.2;

struct Plot<'a> {
    page: Page,
    figure: &'a Figure,
    rulers: [Ruler; 2],
    /// The top left and the bottom right of the axes.
    corners: [[f64; 2]; 2],
}

pub(super) fn draw(figure: &Figure, caveat: &str, size: Size) -> Page {
    let mut page = Page::new(size);
    let (em, top) = (page.em, page.title(&figure.title));
    let note_top = page.foot(caveat, &figure.note_text());
    let bottom = legend(&mut page, figure, note_top) - 3.1 * em;

    let rulers = figure.rulers();
    let y_ticks = rulers[1].ticks(
        &figure.y,
        (((bottom - top) / (2.0 * em)) as usize).clamp(3, 8),
    );
    // Shrink the font so that every tick can be labelled, but not below a readable size.
    let gaps = y_ticks.windows(2).map(|pair| (pair[1].0 - pair[0].0).abs());
    let y_scale = (0.9 * gaps.fold(1.0, f64::min) * (bottom - top) / em).clamp(0.4, SMALL);
    let left = 2.4 * em
        + y_ticks
            .iter()
            .map(|(_, name)| page.width_of(name, y_scale))
            .fold(0.0, f64::max)
            .min(0.3 * page.width);
    let right = page.width - 1.5 * em;
    let x_ticks = rulers[0].ticks(&figure.x, (((right - left) / (3.6 * em)) as usize).min(10));
    let mut plot = Plot {
        page,
        figure,
        rulers,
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
fn legend(page: &mut Page, figure: &Figure, bottom: f64) -> f64 {
    let (em, room) = (page.em, page.width - 2.0 * page.em);
    let listed: Vec<&Series> = figure
        .series
        .iter()
        .filter(|series| series.in_legend)
        .collect();
    let most_lines =
        ((0.45 * page.height - (page.height - bottom)) / (LEGEND_LINE * em)).max(2.0) as usize;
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
            let ends = [[x, y], [x + (SAMPLE - 0.4) * em, y]];
            match series.map(|series| (series.style, series.colour.rgb(false))) {
                Some((Style::Markers(marker), colour)) => {
                    mark(page, [x + 1.2 * em, y], marker, 1.0, colour)
                }
                Some((Style::Bars(_), colour)) => page.block(
                    [x + 0.8 * em, y - 0.4 * em],
                    [ends[1][0], y + 0.4 * em],
                    colour,
                ),
                Some((style, colour)) => stroke(page, &ends, style, colour),
                None => {}
            }
            page.text(name, [x + SAMPLE * em, y], Anchor::Start, SMALL, INK);
            x += width(page, name);
        }
    }
    top
}

fn stroke(page: &mut Page, points: &[[f64; 2]], style: Style, colour: Rgb) {
    match style {
        Style::Dashed => page.line(points, colour, 0.1, &dashes(0.45 * page.em, 0.25 * page.em)),
        Style::Faint => page.line(points, colour, 0.04, r#"stroke-opacity="0.55""#),
        _ => page.line(points, colour, 0.13, ""),
    }
}

fn dashes(on: f64, off: f64) -> String {
    format!(r#"stroke-dasharray="{on:.1} {off:.1}""#)
}

/// `scale` is relative to the usual marker.
fn mark(page: &mut Page, [x, y]: [f64; 2], marker: Marker, scale: f64, colour: Rgb) {
    let radius = 0.28 * scale * page.em;
    let place = |corner: &[f64; 2]| [x + radius * corner[0], y + radius * corner[1]];
    let circle = |size: f64| format!(r#"circle cx="{x:.1}" cy="{y:.1}" r="{:.1}""#, size * radius);
    match marker.outline() {
        Outline::Disc(size) => page.add(format_args!(
            r#"<{} fill="{}"/>"#,
            circle(size),
            paint(colour)
        )),
        Outline::Ring(size) => page.add(format_args!(
            r#"<{} fill="none" stroke="{}" stroke-width="{:.2}"/>"#,
            circle(size),
            paint(colour),
            0.25 * radius
        )),
        Outline::Polygon(corners) => {
            page.area(&corners.iter().map(place).collect::<Vec<_>>(), colour, 1.0)
        }
        Outline::Strokes(strokes) => {
            for ends in strokes {
                page.line(&ends.each_ref().map(place), colour, 0.09, "");
            }
        }
    }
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
            self.page.line(&[[x, top], [x, bottom]], GRID, 0.04, "");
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
            self.page.line(&[[left, y], [right, y]], GRID, 0.04, "");
            self.page
                .line(&[[left - 0.3 * em, y], [left, y]], INK, 0.05, "");
            self.page
                .text(name, [left - 0.5 * em, y], Anchor::End, y_scale, INK);
        }
        let middle = self.at([0.5, 0.5]);
        let across = self.page.shorten(&self.figure.x.label, 1.0, right - left);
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

    fn shade(&mut self, shading: &Shading) {
        self.page
            .add(format_args!(r#"<g shape-rendering="crispEdges">"#));
        for ([x, y], colour, _) in shading.filled() {
            if let Some((from, to)) = self.place(x, y).zip(self.place(x + 1.0, y + 1.0)) {
                self.page.block(from, to, colour);
            }
        }
        self.page.add(format_args!("</g>"));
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
        for (point, place) in points.into_iter().zip(places) {
            for marker in series.markers(point) {
                mark(&mut self.page, place, marker, scale, colour);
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
            let [left, y] = self.at([0.0, share]);
            let shift = if is_far { 0.6 } else { -0.6 };
            ([left + 0.4 * em, y + shift * em], Anchor::Start)
        };
        let room = 0.4 * (self.corners[1][0] - self.corners[0][0]);
        self.page.text(
            &self.page.shorten(&guide.label, TINY, room),
            at,
            anchor,
            TINY,
            guide.colour.rgb(false),
        );
    }
}
