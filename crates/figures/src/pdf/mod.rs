//! Writes a page as a PDF, with its text as text.
//!
//! `svg2pdf` would do this too, but it brings a second copy of `resvg` and of the font libraries, which every visitor
//! of the site would download. So this module passes the few shapes that a page has to `pdf-writer`.

mod font;

use std::io::Write;

use flate2::write::ZlibEncoder;
use pdf_writer::types::LineJoinStyle;
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref};
use resvg::tiny_skia::{self, PathSegment, Transform};
use resvg::usvg::{self, Node};

use crate::page::Picture;
use font::Font;

/// `scale` is the number of points in a pixel.
pub(crate) fn write(
    tree: &usvg::Tree,
    pictures: &[Picture],
    scale: f32,
) -> Result<Vec<u8>, subsetter::Error> {
    let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
    let [catalog, pages, page, contents] = [(); 4].map(|()| next.bump());
    let [width, height] = [tree.size().width(), tree.size().height()].map(|side| scale * side);
    let mut canvas = Canvas {
        content: Content::new(),
        database: tree.fontdb(),
        fonts: Vec::new(),
        opacities: Vec::new(),
    };
    canvas
        .content
        .transform([scale, 0.0, 0.0, -scale, 0.0, height]);

    let mut images = Vec::new();
    for Picture { image, corners } in pictures {
        let [[left, top], [right, bottom]] = corners.map(|corner| corner.map(|edge| edge as f32));
        canvas
            .content
            .save_state()
            .transform([right - left, 0.0, 0.0, top - bottom, left, bottom]);
        canvas
            .content
            .x_object(Name(resource(images.len()).as_bytes()))
            .restore_state();
        let (id, samples) = (next.bump(), deflate(image.pixels.as_flattened()));
        let mut object = pdf.image_xobject(id, &samples);
        object.filter(Filter::FlateDecode);
        object
            .width(image.width as i32)
            .height(image.height as i32)
            .bits_per_component(8)
            .color_space()
            .device_rgb();
        images.push(id);
    }
    canvas.group(tree.root());

    let fonts = canvas
        .fonts
        .iter()
        .map(|font| font.embed(&mut pdf, &mut next, canvas.database));
    let fonts = fonts.collect::<Result<Vec<Ref>, _>>()?;
    let states = Vec::from_iter(canvas.opacities.iter().map(|&opacity| {
        let id = next.bump();
        pdf.ext_graphics(id)
            .stroking_alpha(opacity)
            .non_stroking_alpha(opacity);
        id
    }));

    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([page]).count(1);
    pdf.stream(contents, &deflate(&canvas.content.finish()))
        .filter(Filter::FlateDecode);
    let mut page = pdf.page(page);
    page.parent(pages)
        .media_box(Rect::new(0.0, 0.0, width, height))
        .contents(contents);
    let mut resources = page.resources();
    for (kind, ids) in [("XObject", images), ("Font", fonts), ("ExtGState", states)] {
        let mut names = resources.insert(Name(kind.as_bytes())).dict();
        for (index, id) in ids.into_iter().enumerate() {
            names.pair(Name(resource(index).as_bytes()), id);
        }
    }
    resources.finish();
    page.finish();
    Ok(pdf.finish())
}

/// The name by which the page calls an image, a font or an opacity.
fn resource(index: usize) -> String {
    format!("R{index}")
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    encoder
        .write_all(bytes)
        .and_then(|()| encoder.finish())
        .expect("a vector takes any bytes")
}

fn matrix(
    Transform {
        sx,
        ky,
        kx,
        sy,
        tx,
        ty,
    }: Transform,
) -> [f32; 6] {
    [sx, ky, kx, sy, tx, ty]
}

struct Canvas<'a> {
    content: Content,
    database: &'a usvg::fontdb::Database,
    fonts: Vec<Font>,
    opacities: Vec<f32>,
}

impl Canvas<'_> {
    fn group(&mut self, group: &usvg::Group) {
        self.content
            .save_state()
            .transform(matrix(group.transform()));
        for node in group
            .clip_path()
            .iter()
            .flat_map(|clip| clip.root().children())
        {
            if let Node::Path(path) = node {
                self.outline(path.data()).clip_nonzero().end_path();
            }
        }
        for node in group.children() {
            match node {
                Node::Group(group) => self.group(group),
                Node::Path(path) => self.path(path),
                Node::Text(text) => self.text(text),
                Node::Image(_) => {}
            }
        }
        self.content.restore_state();
    }

    /// Sets the colour and the opacity of what is filled or stroked next.
    fn ink(&mut self, paint: &usvg::Paint, opacity: usvg::Opacity) {
        if let usvg::Paint::Color(colour) = paint {
            let [red, green, blue] =
                [colour.red, colour.green, colour.blue].map(|level| f32::from(level) / 255.0);
            self.content
                .set_fill_rgb(red, green, blue)
                .set_stroke_rgb(red, green, blue);
        }
        let known = self
            .opacities
            .iter()
            .position(|&other| other == opacity.get());
        let index = known.unwrap_or(self.opacities.len());
        self.opacities
            .extend(known.is_none().then_some(opacity.get()));
        self.content
            .set_parameters(Name(resource(index).as_bytes()));
    }

    fn path(&mut self, path: &usvg::Path) {
        if let Some(fill) = path.fill() {
            self.ink(fill.paint(), fill.opacity());
            self.outline(path.data()).fill_nonzero();
        }
        if let Some(stroke) = path.stroke() {
            self.ink(stroke.paint(), stroke.opacity());
            self.content
                .set_line_width(stroke.width().get())
                .set_line_join(LineJoinStyle::RoundJoin);
            self.content
                .set_dash_pattern(stroke.dasharray().unwrap_or_default().iter().copied(), 0.0);
            self.outline(path.data()).stroke();
        }
    }

    fn outline(&mut self, path: &tiny_skia::Path) -> &mut Content {
        for segment in path.segments() {
            match segment {
                PathSegment::MoveTo(to) => self.content.move_to(to.x, to.y),
                // Only the outlines of letters have quadratic curves, and a page embeds its letters instead.
                PathSegment::LineTo(to) | PathSegment::QuadTo(_, to) => {
                    self.content.line_to(to.x, to.y)
                }
                PathSegment::CubicTo(a, b, to) => {
                    self.content.cubic_to(a.x, a.y, b.x, b.y, to.x, to.y)
                }
                PathSegment::Close => self.content.close_path(),
            };
        }
        &mut self.content
    }

    fn text(&mut self, text: &usvg::Text) {
        for span in text.layouted() {
            span.fill
                .iter()
                .for_each(|fill| self.ink(fill.paint(), fill.opacity()));
            self.content.begin_text();
            for glyph in &span.positioned_glyphs {
                let known = self.fonts.iter().position(|font| font.id == glyph.font);
                let index = known.unwrap_or(self.fonts.len());
                if known.is_none() {
                    self.fonts.extend(Font::new(glyph.font, self.database));
                }
                let Some(font) = self.fonts.get_mut(index) else {
                    continue;
                };
                let (code, size) = (font.code_of(glyph), glyph.font_size());
                let to_font_units = font.units_per_em / size;
                self.content
                    .set_font(Name(resource(index).as_bytes()), size);
                self.content.set_text_matrix(matrix(
                    glyph
                        .outline_transform()
                        .pre_scale(to_font_units, to_font_units),
                ));
                self.content.show(pdf_writer::Str(&code.to_be_bytes()));
            }
            self.content.end_text();
        }
    }
}
