//! A font in a PDF, cut down to the glyphs that the page uses.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Finish, Name, Pdf, Rect, Ref, Str};
use resvg::usvg::fontdb::{Database, ID};
use resvg::usvg::layout::PositionedGlyph;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlineGlyphFormat;
use skrifa::{FontRef, MetadataProvider};
use subsetter::GlyphRemapper;

const IDENTITY: SystemInfo<'static> = SystemInfo {
    registry: Str(b"Adobe"),
    ordering: Str(b"Identity"),
    supplement: 0,
};

pub(super) struct Font {
    pub id: ID,
    pub units_per_em: f32,
    glyphs: GlyphRemapper,
    /// The text that each code stands for, so that a reader can search and copy it.
    texts: BTreeMap<u16, String>,
}

impl Font {
    /// Returns `None` for a font that a PDF cannot hold, such as one of emoji as bitmaps.
    pub fn new(id: ID, database: &Database) -> Option<Self> {
        let units_per_em = database.with_face_data(id, |data, index| {
            let font = FontRef::from_index(data, index).ok()?;
            font.outline_glyphs()
                .format()
                .filter(|&format| format != OutlineGlyphFormat::Cff2)?;
            Some(
                font.metrics(Size::unscaled(), LocationRef::default())
                    .units_per_em,
            )
        })??;
        Some(Self {
            id,
            units_per_em: units_per_em.into(),
            glyphs: GlyphRemapper::new(),
            texts: BTreeMap::new(),
        })
    }

    /// The code by which the page shows this glyph.
    pub fn code_of(&mut self, glyph: &PositionedGlyph) -> u16 {
        let code = self.glyphs.remap(glyph.id.0 as u16);
        self.texts.entry(code).or_insert_with(|| glyph.text.clone());
        code
    }

    pub fn embed(
        &self,
        pdf: &mut Pdf,
        next: &mut Ref,
        database: &Database,
    ) -> Result<Ref, subsetter::Error> {
        let [font, descendant, descriptor, file, to_unicode] = [(); 5].map(|()| next.bump());
        let embed = |data: &[u8], index: u32| {
            let subset = subsetter::subset(data, index, &self.glyphs)?;
            let face =
                FontRef::from_index(data, index).map_err(|_| subsetter::Error::MalformedFont)?;
            let (name, is_cff) = (self.subset_name(database), subset.starts_with(b"OTTO"));
            let name = Name(name.as_bytes());
            pdf.type0_font(font)
                .base_font(name)
                .encoding_predefined(Name(b"Identity-H"))
                .descendant_font(descendant)
                .to_unicode(to_unicode);

            // A PDF measures glyphs in thousandths of the font size.
            let advances = face.glyph_metrics(Size::new(1000.0), LocationRef::default());
            let widths = self
                .glyphs
                .remapped_gids()
                .map(|glyph| advances.advance_width(glyph.into()).unwrap_or_default());
            let mut cid_font = pdf.cid_font(descendant);
            cid_font
                .base_font(name)
                .system_info(IDENTITY)
                .font_descriptor(descriptor)
                .widths()
                .consecutive(0, widths);
            match is_cff {
                true => cid_font.subtype(CidFontType::Type0),
                false => cid_font
                    .subtype(CidFontType::Type2)
                    .cid_to_gid_map_predefined(Name(b"Identity")),
            };
            cid_font.finish();

            let metrics = face.metrics(Size::new(1000.0), LocationRef::default());
            let bounds = metrics.bounds.unwrap_or_default();
            let mut about = pdf.font_descriptor(descriptor);
            about.name(name).flags(FontFlags::SYMBOLIC).bbox(Rect::new(
                bounds.x_min,
                bounds.y_min,
                bounds.x_max,
                bounds.y_max,
            ));
            about
                .italic_angle(metrics.italic_angle)
                .ascent(metrics.ascent)
                .descent(metrics.descent);
            about
                .cap_height(metrics.cap_height.unwrap_or(metrics.ascent))
                .stem_v(80.0);
            match is_cff {
                true => about.font_file3(file),
                false => about.font_file2(file),
            };
            about.finish();

            let packed = super::deflate(&subset);
            let mut stream = pdf.stream(file, &packed);
            match is_cff {
                true => stream
                    .filter(Filter::FlateDecode)
                    .pair(Name(b"Subtype"), Name(b"OpenType")),
                false => stream
                    .filter(Filter::FlateDecode)
                    .pair(Name(b"Length1"), subset.len() as i32),
            };
            stream.finish();

            let mut map = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
            for (&code, text) in self.texts.iter().filter(|(_, text)| !text.is_empty()) {
                map.pair_with_multiple(code, text.chars());
            }
            pdf.cmap(to_unicode, &map.finish());
            Ok(())
        };
        database
            .with_face_data(self.id, embed)
            .unwrap_or(Err(subsetter::Error::MalformedFont))?;
        Ok(font)
    }

    /// The font's name after six capitals that tell this subset from others, since a paper may hold many figures.
    fn subset_name(&self, database: &Database) -> String {
        let mut hasher = DefaultHasher::new();
        self.texts.hash(&mut hasher);
        let tag = String::from_iter(
            Hasher::finish(&hasher).to_le_bytes()[..6]
                .iter()
                .map(|byte| char::from(b'A' + byte % 26)),
        );
        format!(
            "{tag}+{}",
            database
                .face(self.id)
                .map_or("Font", |face| &face.post_script_name)
        )
    }
}
