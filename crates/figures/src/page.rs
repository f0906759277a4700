//! A page of lines, text and pictures, which becomes an SVG, a PDF or an image.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use resvg::{tiny_skia, usvg};

use super::palette::Rgb;
use super::{Image, Size};

pub(super) const INK: Rgb = [20, 26, 36];
pub(super) const WEAK: Rgb = [84, 92, 106];
/// The size of notes, ticks and legends, relative to normal text.
pub(super) const SMALL: f64 = 0.875;
const MOST_LINES_OF_A_NOTE: usize = 6;

/// The proportional and the monospace font. The window uses these same bytes, so the program holds only one copy.
pub static OWN_FONTS: [&[u8]; 2] = [
    epaint_default_fonts::UBUNTU_LIGHT,
    epaint_default_fonts::HACK_REGULAR,
];

/// The system's fonts, with the window's own fonts as a fallback for machines that have none.
static FONTS: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = usvg::fontdb::Database::new();
    for font in OWN_FONTS {
        fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(font)));
    }
    #[cfg(not(target_family = "wasm"))]
    fonts.load_system_fonts();
    fonts.set_sans_serif_family("Ubuntu");
    Arc::new(fonts)
});

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

pub(super) struct Page {
    pub width: f64,
    pub height: f64,
    /// The font size in pixels. Other lengths on the page are multiples of it.
    pub em: f64,
    size: Size,
    /// The lines and the text, as SVG.
    body: String,
    /// These lie under the lines and the text.
    pictures: Vec<Picture>,
}

/// An image that is stretched between two corners, with sharp edges between its pixels.
pub(super) struct Picture {
    pub image: Image,
    pub corners: [[f64; 2]; 2],
}

impl Page {
    pub fn new(size: Size) -> Self {
        let em = size.text.min(size.largest_text());
        Self {
            width: size.width as f64,
            height: size.height as f64,
            em,
            size,
            body: String::new(),
            pictures: Vec::new(),
        }
    }

    pub fn add(&mut self, element: std::fmt::Arguments<'_>) {
        _ = writeln!(self.body, "{element}");
    }

    pub fn picture(&mut self, image: Image, corners: [[f64; 2]; 2]) {
        self.pictures.push(Picture { image, corners });
    }

    /// Writes one line of text. `y` is the middle of the line, and `scale` is relative to the normal font size.
    pub fn text(&mut self, text: &str, [x, y]: [f64; 2], anchor: Anchor, scale: f64, colour: Rgb) {
        if text.is_empty() {
            return;
        }
        let (anchor, size) = (["start", "middle", "end"][anchor as usize], scale * self.em);
        let (y, fill, text) = (y + 0.35 * size, paint(colour), escape(text));
        self.add(format_args!(
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" font-size="{size:.2}" fill="{fill}">{text}</text>"#
        ));
    }

    /// Text that reads upwards, centred on the point.
    pub fn upright_text(&mut self, text: &str, [x, y]: [f64; 2]) {
        self.add(format_args!(r#"<g transform="rotate(-90 {x:.1} {y:.1})">"#));
        self.text(text, [x, y], Anchor::Middle, 1.0, INK);
        self.add(format_args!("</g>"));
    }

    /// Draws a polyline. `width` is in ems, and `extra` holds further SVG attributes.
    pub fn line(&mut self, points: &[[f64; 2]], colour: Rgb, width: f64, extra: &str) {
        let (points, stroke, width) = (list(points), paint(colour), width * self.em);
        self.add(format_args!(
            r#"<polyline points="{points}" fill="none" stroke="{stroke}" stroke-width="{width:.2}" stroke-linejoin="round" {extra}/>"#
        ));
    }

    pub fn area(&mut self, corners: &[[f64; 2]], colour: Rgb, opacity: f64) {
        self.add(format_args!(
            r#"<polygon points="{}" fill="{}" fill-opacity="{opacity}"/>"#,
            list(corners),
            paint(colour)
        ));
    }

    pub fn block(&mut self, [left, top]: [f64; 2], [right, bottom]: [f64; 2], colour: Rgb) {
        self.area(
            &[[left, top], [right, top], [right, bottom], [left, bottom]],
            colour,
            1.0,
        );
    }

    pub fn frame(&mut self, [left, top]: [f64; 2], [right, bottom]: [f64; 2], colour: Rgb) {
        let corners = [
            [left, top],
            [right, top],
            [right, bottom],
            [left, bottom],
            [left, top],
        ];
        self.line(&corners, colour, 0.05, r#"stroke-linecap="square""#);
    }

    /// Estimates the width of a text. The font depends on the SVG viewer, so the estimate errs on the wide side.
    pub fn width_of(&self, text: &str, scale: f64) -> f64 {
        let letter = |letter: char| match letter {
            'i' | 'j' | 'l' | 't' | 'f' | 'r' | 'I' | ' ' | '.' | ',' | ':' | ';' | '(' | ')'
            | '\'' => 0.32,
            'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.9,
            '\u{2190}'.. => 1.0,
            _ if letter.is_uppercase() => 0.7,
            _ => 0.57,
        };
        scale * self.em * text.chars().map(letter).sum::<f64>()
    }

    /// Shortens the text to the width `room`, ending it with an ellipsis if anything is cut.
    pub fn shorten(&self, text: &str, scale: f64, room: f64) -> String {
        let mut used = self.width_of("…", scale);
        let fits = |letter: &char| {
            used += self.width_of(letter.encode_utf8(&mut [0; 4]), scale);
            used <= room
        };
        if self.width_of(text, scale) <= room {
            text.to_owned()
        } else {
            text.chars().take_while(fits).chain(['…']).collect()
        }
    }

    /// Writes the title, if there is one, and returns the y at which the space below it begins.
    pub fn title(&mut self, title: &str) -> f64 {
        if title.is_empty() {
            return 0.8 * self.em;
        }
        let lines = self.wrap(title, 1.0, 2);
        for (line, place) in lines.iter().zip(1..) {
            self.text(
                line,
                [self.width / 2.0, 1.2 * f64::from(place) * self.em],
                Anchor::Middle,
                1.0,
                INK,
            );
        }
        (1.2 * lines.len() as f64 + 1.0) * self.em
    }

    /// Writes the note, and the caveat below it, at the foot of the page. Returns the y of their top edge.
    pub fn foot(&mut self, caveat: &str, note: &str) -> f64 {
        let in_colour = |text: &str, colour: Rgb| {
            self.wrap_note(text)
                .into_iter()
                .map(move |line| (line, colour))
        };
        let lines: Vec<(String, Rgb)> = in_colour(note, WEAK)
            .chain(in_colour(caveat, INK))
            .collect();
        let top = self.height - (0.4 + 1.05 * lines.len() as f64) * self.em;
        for ((line, colour), place) in lines.iter().zip(0..) {
            self.text(
                line,
                [
                    self.width / 2.0,
                    top + (0.5 + 1.05 * f64::from(place)) * self.em,
                ],
                Anchor::Middle,
                SMALL,
                *colour,
            );
        }
        top
    }

    pub fn wrap_note(&self, note: &str) -> Vec<String> {
        self.wrap(
            note,
            SMALL,
            MOST_LINES_OF_A_NOTE.min((0.25 * self.height / self.em) as usize),
        )
    }

    fn wrap(&self, text: &str, scale: f64, most_lines: usize) -> Vec<String> {
        let (room, mut lines) = (self.width - self.em, Vec::<String>::new());
        for word in text.split_whitespace() {
            let is_full = lines.len() >= most_lines;
            match lines.last_mut() {
                Some(line)
                    if is_full || self.width_of(&format!("{line} {word}"), scale) <= room =>
                {
                    line.extend([" ", word])
                }
                _ => lines.push(word.to_owned()),
            }
        }
        lines
            .iter()
            .map(|line| self.shorten(line, scale, room))
            .collect()
    }

    /// `sides` are the width and the height with their unit, and `beneath` is drawn before the lines and the text.
    fn document(&self, [wide, tall]: [String; 2], beneath: &str) -> String {
        let Self {
            width,
            height,
            body,
            ..
        } = self;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{wide}\" height=\"{tall}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"Helvetica, Arial, 'Liberation Sans', sans-serif\">\n{beneath}{body}</svg>\n"
        )
    }

    /// The lines and the text, laid out with this computer's fonts.
    fn tree(&self) -> usvg::Tree {
        parse(&self.document([self.width, self.height].map(|side| side.to_string()), ""))
    }

    pub fn into_svg(self) -> String {
        let sides = [self.width, self.height].map(|side| match self.size.dpi {
            Some(dpi) => format!("{}in", (1e4 * side / dpi).round() / 1e4),
            None => side.to_string(),
        });
        let mut beneath = format!(
            "<rect width=\"{}\" height=\"{}\" fill=\"#ffffff\"/>\n",
            self.width, self.height
        );
        for Picture {
            image,
            corners: [[left, top], [right, bottom]],
        } in &self.pictures
        {
            let png = BASE64_STANDARD.encode(crate::png_bytes(image).unwrap_or_default());
            let (width, height) = (right - left, bottom - top);
            _ = writeln!(
                beneath,
                r#"<image x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}" preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" xlink:href="data:image/png;base64,{png}"/>"#
            );
        }
        self.document(sides, &beneath)
    }

    pub fn into_pdf(self) -> Result<Vec<u8>, subsetter::Error> {
        crate::pdf::write(
            &self.tree(),
            &self.pictures,
            self.size.points_in_a_pixel() as f32,
        )
    }

    pub fn into_image(self) -> Image {
        let (width, height) = (self.width as usize, self.height as usize);
        let mut pixmap =
            tiny_skia::Pixmap::new(width as u32, height as u32).expect("a page has a size");
        pixmap.fill(tiny_skia::Color::WHITE);
        let canvas = pixmap.data_mut().as_chunks_mut::<4>().0;
        for Picture { image, corners } in &self.pictures {
            let [[left, top], [right, bottom]] =
                corners.map(|corner| corner.map(|edge| edge.round() as usize));
            for y in top..bottom.min(height) {
                let line = &image.pixels[(y - top) * image.height / (bottom - top) * image.width..];
                for x in left..right.min(width) {
                    canvas[y * width + x][..3]
                        .copy_from_slice(&line[(x - left) * image.width / (right - left)]);
                }
            }
        }
        resvg::render(
            &self.tree(),
            tiny_skia::Transform::identity(),
            &mut pixmap.as_mut(),
        );
        let pixels = pixmap
            .pixels()
            .iter()
            .map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]);
        Image {
            width,
            height,
            pixels: pixels.collect(),
        }
    }
}

/// Parses SVG that the program wrote itself. It panics if the SVG is invalid.
fn parse(svg: &str) -> usvg::Tree {
    let mut options = usvg::Options::default();
    if svg.contains("<text") {
        options.fontdb = FONTS.clone();
    }
    usvg::Tree::from_str(svg, &options).expect("every text in it is escaped")
}

/// Renders SVG that the program wrote itself.
pub fn rasterize(svg: &str) -> tiny_skia::Pixmap {
    let tree = parse(svg);
    let size = tree.size().to_int_size();
    let mut pixmap =
        tiny_skia::Pixmap::new(size.width(), size.height()).expect("a page has a size");
    resvg::render(
        &tree,
        tiny_skia::Transform::identity(),
        &mut pixmap.as_mut(),
    );
    pixmap
}

pub(super) fn paint([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn list(points: &[[f64; 2]]) -> String {
    points
        .iter()
        .map(|[x, y]| format!("{x:.1},{y:.1}"))
        .collect::<Vec<_>>()
        .join(" ")
}

/// XML has no way to write most control characters.
fn escape(text: &str) -> String {
    let text = text.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    );
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
