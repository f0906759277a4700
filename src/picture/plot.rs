//! Draws a figure: axes, bands, lines and a legend.

use super::figure::{Figure, Point, Rule, Series, Style};
use super::page::{Anchor, INK, Page, Size, TINY, paint};
use super::palette::Rgb;
use super::ruler::Ruler;

const GRID: Rgb = [228, 231, 236];
/// The size of marks and of the legend.
const SMALL: f64 = 0.9;
/// In letters: a line of the legend, and the sample of a series in it.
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
    let note_top = page.foot(caveat, &figure.note);
    let bottom = legend(&mut page, figure, note_top) - 3.1 * em;

    let rulers = rulers(figure);
    let y_marks = rulers[1].marks(&figure.y, (((bottom - top) / (2.0 * em)) as usize).clamp(3, 8));
    let left =
        2.4 * em + y_marks.iter().map(|(_, name)| page.width_of(name, SMALL)).fold(0.0, f64::max).min(0.3 * page.width);
    let right = page.width - 1.5 * em;
    let x_marks = rulers[0].marks(&figure.x, (((right - left) / (3.6 * em)) as usize).min(10));
    let mut plot = Plot { page, figure, rulers, corners: [[left, top], [right, bottom]] };
    plot.axes(&x_marks, &y_marks);

    let (width, height) = (right - left, bottom - top);
    plot.page.add(format_args!(
        r#"<clipPath id="axes"><rect x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}"/></clipPath><g clip-path="url(#axes)">"#
    ));
    figure.series.iter().for_each(|series| plot.band(series));
    figure.series.iter().for_each(|series| plot.series(series));
    let mut named = 0;
    for rule in &figure.rules {
        plot.rule(rule, named);
        named += usize::from(rule.upright && !rule.label.is_empty());
    }
    plot.page.add(format_args!("</g>"));
    plot.page.frame([left, top], [right, bottom], INK);
    plot.page
}

fn rulers(figure: &Figure) -> [Ruler; 2] {
    let points = || figure.series.iter().flat_map(|series| series.points.iter().map(|point| (series.style, point)));
    let rules = |upright: bool| figure.rules.iter().filter(move |rule| rule.upright == upright).map(|rule| rule.at);
    let xs = points().flat_map(|(style, point)| {
        let reach = if let Style::Bars(width) = style { width / 2.0 } else { 0.0 };
        [point.x - reach, point.x + reach]
    });
    let has_bars = points().any(|(style, _)| matches!(style, Style::Bars(_)));
    let ys = points()
        .flat_map(|(_, point)| point.band.into_iter().flatten().chain([point.y]))
        .chain(has_bars.then_some(0.0));
    let side = if has_bars || points().any(|(style, _)| style == Style::Dots) { 0.06 } else { 0.02 };
    [
        Ruler::new(&figure.x, xs.chain(rules(true)), [side; 2]),
        Ruler::new(&figure.y, ys.chain(rules(false)), [if has_bars { 0.0 } else { 0.06 }, 0.06]),
    ]
}

/// Writes the legend in centred lines that end at `bottom`, and returns where they begin.
fn legend(page: &mut Page, figure: &Figure, bottom: f64) -> f64 {
    let (em, room) = (page.em, page.width - 2.0 * page.em);
    let listed: Vec<&Series> = figure.series.iter().filter(|series| series.in_legend).collect();
    let most_lines = ((0.45 * page.height - (page.height - bottom)) / (LEGEND_LINE * em)).max(2.0) as usize;
    let width = |page: &Page, name: &str| page.width_of(name, SMALL) + (SAMPLE + 1.0) * em;
    let (mut lines, mut used) = (Vec::<Vec<(Option<&Series>, String)>>::new(), f64::MAX);
    for series in &listed {
        let name = page.shorten(&series.name, SMALL, room - (SAMPLE + 1.0) * em);
        used += width(page, &name);
        if used > room {
            used = width(page, &name);
            lines.push(Vec::new());
        }
        lines.last_mut().into_iter().for_each(|line| line.push((Some(series), name.clone())));
    }
    if lines.len() > most_lines {
        let left_out: usize = lines.drain(most_lines - 1..).map(|line| line.len()).sum();
        lines.push(vec![(None, format!("and {left_out} more"))]);
    }
    let top = bottom - lines.len() as f64 * LEGEND_LINE * em;
    for (line, place) in lines.iter().zip(0..) {
        let mut x = (page.width + em - line.iter().map(|(_, name)| width(page, name)).sum::<f64>()) / 2.0;
        let y = top + (0.4 + f64::from(place)) * LEGEND_LINE * em;
        for (series, name) in line {
            let ends = [[x, y], [x + (SAMPLE - 0.4) * em, y]];
            match series.map(|series| (series.style, series.colour)) {
                Some((Style::Dots, colour)) => dot(page, [x + 1.2 * em, y], colour),
                Some((Style::Bars(_), colour)) => {
                    page.block([x + 0.8 * em, y - 0.4 * em], [ends[1][0], y + 0.4 * em], colour)
                }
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

fn dot(page: &mut Page, [x, y]: [f64; 2], colour: Rgb) {
    let radius = 0.28 * page.em;
    page.add(format_args!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{}"/>"#, paint(colour)));
}

impl Plot<'_> {
    fn at(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [[left, top], [right, bottom]] = self.corners;
        [left + x * (right - left), bottom - y * (bottom - top)]
    }

    fn place(&self, x: f64, y: f64) -> Option<[f64; 2]> {
        Some(self.at([self.rulers[0].share(x)?, self.rulers[1].share(y)?]))
    }

    fn axes(&mut self, x_marks: &[(f64, String)], y_marks: &[(f64, String)]) {
        let ([[left, top], [right, bottom]], em, mut free_from) = (self.corners, self.page.em, f64::MIN);
        for (share, name) in x_marks {
            let ([x, _], half) = (self.at([*share, 0.0]), self.page.width_of(name, SMALL) / 2.0);
            self.page.line(&[[x, top], [x, bottom]], GRID, 0.04, "");
            self.page.line(&[[x, bottom], [x, bottom + 0.3 * em]], INK, 0.05, "");
            if x - half >= free_from {
                self.page.text(name, [x.min(self.page.width - half), bottom + 0.95 * em], Anchor::Middle, SMALL, INK);
                free_from = x + half + 0.3 * em;
            }
        }
        for (share, name) in y_marks {
            let [_, y] = self.at([0.0, *share]);
            self.page.line(&[[left, y], [right, y]], GRID, 0.04, "");
            self.page.line(&[[left - 0.3 * em, y], [left, y]], INK, 0.05, "");
            self.page.text(name, [left - 0.5 * em, y], Anchor::End, SMALL, INK);
        }
        let middle = self.at([0.5, 0.5]);
        let across = self.page.shorten(&self.figure.x.label, 1.0, right - left);
        self.page.text(&across, [middle[0], bottom + 2.15 * em], Anchor::Middle, 1.0, INK);
        let up = self.page.shorten(&self.figure.y.label, 1.0, 2.0 * middle[1]);
        self.page.upright_text(&up, [1.0 * em, middle[1]]);
    }

    fn band(&mut self, series: &Series) {
        let edges = |point: &Point| {
            let [lower, upper] = point.band?.map(|y| self.place(point.x, y));
            Some([lower?, upper?])
        };
        let edges: Vec<[[f64; 2]; 2]> = series.points.iter().filter_map(edges).collect();
        if edges.len() == 1 || matches!(series.style, Style::Dots | Style::Bars(_)) {
            edges.iter().for_each(|bar| self.page.line(bar, series.colour, 0.1, ""));
        } else if edges.iter().any(|[lower, upper]| lower != upper) {
            let outline: Vec<[f64; 2]> =
                edges.iter().map(|edge| edge[0]).chain(edges.iter().rev().map(|edge| edge[1])).collect();
            self.page.area(&outline, series.colour, 0.2);
        }
    }

    fn series(&mut self, series: &Series) {
        let placed = series.points.iter().filter_map(|point| Some((point, self.place(point.x, point.y)?)));
        let (points, places): (Vec<&Point>, Vec<[f64; 2]>) = placed.unzip();
        match series.style {
            Style::Bars(width) => {
                for point in &points {
                    let corners =
                        self.place(point.x - 0.45 * width, point.y).zip(self.place(point.x + 0.45 * width, 0.0));
                    corners.into_iter().for_each(|(from, to)| self.page.block(from, to, series.colour));
                }
            }
            style if style != Style::Dots && places.len() > 1 => stroke(&mut self.page, &places, style, series.colour),
            _ => places.iter().for_each(|&place| dot(&mut self.page, place, series.colour)),
        }
        let reach = 0.3 * self.page.em;
        for (_, &[x, y]) in points.iter().zip(&places).filter(|(point, _)| point.doubtful) {
            for slope in [-reach, reach] {
                self.page.line(&[[x - reach, y - slope], [x + reach, y + slope]], series.colour, 0.09, "");
            }
        }
    }

    /// The names of upright rules stand one under the other; `named` came before this one.
    fn rule(&mut self, rule: &Rule, named: usize) {
        let (em, Some(share)) = (self.page.em, self.rulers[usize::from(!rule.upright)].share(rule.at)) else { return };
        let ends = [0.0, 1.0].map(|end| self.at(if rule.upright { [share, end] } else { [end, share] }));
        self.page.line(&ends, rule.colour, 0.06, &dashes(if rule.upright { 0.1 } else { 0.6 } * em, 0.25 * em));
        let (at, anchor) = match (rule.upright, share > 0.6) {
            (true, true) => ([ends[1][0] - 0.3 * em, ends[1][1] + (0.7 + named as f64) * em], Anchor::End),
            (true, false) => ([ends[1][0] + 0.3 * em, ends[1][1] + (0.7 + named as f64) * em], Anchor::Start),
            (false, high) => ([ends[0][0] + 0.4 * em, ends[0][1] + if high { 0.6 } else { -0.6 } * em], Anchor::Start),
        };
        if !rule.label.is_empty() {
            let room = 0.4 * (self.corners[1][0] - self.corners[0][0]);
            self.page.text(&self.page.shorten(&rule.label, TINY, room), at, anchor, TINY, rule.colour);
        }
    }
}
