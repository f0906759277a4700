//! Pictures that are painted in the background, with their legends and pointer interaction.

use std::sync::Arc;

use egui::{
    Color32, ColorImage, Mesh, Pos2, Rect, Response, Sense, Stroke, StrokeKind, TextureFilter,
    TextureHandle, TextureId, TextureOptions, Ui, Vec2, pos2, vec2,
};
use rbmscope_core::train::Snapshot;
use rbmscope_figures::{Image, Legend};
use rbmscope_lab::runner::{Computation, Latest, Listed, Wake};
use rbmscope_lab::transfer::Transfer;
use serde::{Deserialize, Serialize};

use crate::gui::action::DisplayChange;
use crate::gui::scene::{Focus, Scene};
use crate::gui::theme::colour;
use crate::gui::widgets::PointerTip;
use rbmscope_core::settings::show_links;

pub fn colour_image(image: Image) -> ColorImage {
    ColorImage::new(
        [image.width, image.height],
        image.pixels.into_iter().map(colour).collect(),
    )
}

/// An image that is ready for the graphics card.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Image", into = "Image")]
pub struct Pixels(Arc<ColorImage>);

impl From<Image> for Pixels {
    fn from(image: Image) -> Self {
        Self(colour_image(image).into())
    }
}

impl From<Pixels> for Image {
    fn from(Pixels(image): Pixels) -> Self {
        let [width, height] = image.resolution();
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        let pixels = places
            .map(|place| image[place])
            .map(|colour| [colour.r(), colour.g(), colour.b()]);
        Self {
            width,
            height,
            pixels: pixels.collect(),
        }
    }
}

/// Paints an image off the window's thread. `About` is any other data computed along with the image.
pub trait Painting: 'static {
    type Input: Transfer;
    type About: Transfer;

    fn paint(input: Self::Input) -> (Image, Self::About);
}

/// The job that runs a painting, and prepares its image for the graphics card.
pub struct Paint<P>(P);

impl<P: Painting> Computation for Paint<P> {
    type Input = P::Input;
    type Output = (Pixels, P::About);

    fn compute(input: Self::Input) -> Self::Output {
        let (image, about) = P::paint(input);
        (image.into(), about)
    }
}

/// A texture that is painted again whenever its key `K` changes. `T` is other data computed along with the image.
pub struct Picture<K, T = ()> {
    latest: Latest<K, (Pixels, T)>,
    texture: Option<TextureHandle>,
}

pub struct Drawn<'a, T> {
    pub texture: TextureId,
    /// The texture's height in pixels.
    height: usize,
    pub about: &'a T,
}

impl<K, T> Default for Picture<K, T> {
    fn default() -> Self {
        Self {
            latest: Latest::default(),
            texture: None,
        }
    }
}

impl<K: Clone + PartialEq + Send + 'static, T: Send + 'static> Picture<K, T> {
    pub fn update(
        &mut self,
        ui: &Ui,
        key: K,
        wake: &Wake,
        paint: impl FnOnce(K) -> (Image, T) + Send + 'static,
    ) -> Option<Drawn<'_, T>> {
        let fresh = self.latest.update(key, wake, |key| {
            let (image, about) = paint(key);
            (image.into(), about)
        });
        self.upload(ui, fresh, wake)
    }

    /// Like `update`, for a painting that may take longer than a frame. `input` makes the painting's
    /// input from the key.
    pub fn update_in_worker<P: Painting<About = T>>(
        &mut self,
        ui: &Ui,
        key: K,
        wake: &Wake,
        input: impl FnOnce(K) -> P::Input,
        painting: P,
    ) -> Option<Drawn<'_, T>>
    where
        Paint<P>: Listed<Input = P::Input, Output = (Pixels, T)>,
    {
        let fresh = self
            .latest
            .update_in_worker(key, wake, input, Paint(painting));
        self.upload(ui, fresh, wake)
    }

    fn upload(&mut self, ui: &Ui, fresh: bool, wake: &Wake) -> Option<Drawn<'_, T>> {
        if fresh {
            // Whatever was drawn from `about` earlier in this frame is now out of date.
            wake.wake();
        }
        let (Pixels(image), about) = self.latest.value()?;
        let options = TextureOptions {
            minification: TextureFilter::Linear,
            ..TextureOptions::NEAREST
        };
        match &mut self.texture {
            Some(texture) if fresh => texture.set(image.clone(), options),
            Some(_) => {}
            None => self.texture = Some(ui.ctx().load_texture("picture", image.clone(), options)),
        }
        Some(Drawn {
            texture: self.texture.as_ref()?.id(),
            height: image.height(),
            about,
        })
    }

    pub fn is_busy(&self) -> bool {
        self.latest.is_busy()
    }

    pub fn about(&self) -> Option<&T> {
        self.latest.value().map(|(_, about)| about)
    }
}

impl<T> Drawn<'_, T> {
    pub fn fill(&self, ui: &Ui, rect: Rect) {
        ui.painter().image(
            self.texture,
            rect,
            Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
            Color32::WHITE,
        );
    }

    /// Draws `count` tiles from a texture that packs them in `columns` columns. `place` gives each tile's
    /// rectangle on screen.
    pub fn tiles(&self, ui: &Ui, count: usize, columns: usize, place: impl Fn(usize) -> Rect) {
        let (mut mesh, size) = (
            Mesh::with_texture(self.texture),
            vec2(1.0 / columns as f32, 1.0 / count.div_ceil(columns) as f32),
        );
        // Sample the middle of a strip one pixel high, or smoothing would blend it with the strips above and below.
        let is_strip = self.height == count.div_ceil(columns);
        let inset = vec2(0.0, if is_strip { size.y / 2.0 } else { 0.0 });
        for tile in 0..count {
            let corner = pos2(
                (tile % columns) as f32 * size.x,
                (tile / columns) as f32 * size.y,
            );
            mesh.add_rect_with_uv(
                place(tile),
                Rect::from_min_size(corner, size).shrink2(inset),
                Color32::WHITE,
            );
        }
        ui.painter().add(mesh);
        // Outline the tiles, because a white or black pixel at the edge would merge with the background.
        let edge = Stroke::new(1.0, ui.visuals().weak_text_color().gamma_multiply(0.6));
        (0..count).filter(|_| count <= 150).for_each(|tile| {
            _ = ui
                .painter()
                .rect_stroke(place(tile), 0.0, edge, StrokeKind::Outside)
        });
    }
}

/// Highlights `focus` in every view, shows its values in a tooltip, and pins it on a click.
pub fn point_at(response: Response, scene: &Scene, snapshot: &Snapshot, focus: Focus) {
    let rbm = &snapshot.rbm;
    if focus.unit.is_some_and(|unit| unit >= rbm.hidden()) {
        return;
    }
    scene.display(DisplayChange::PointAt(focus));
    if scene.hovered != focus {
        response.ctx.request_repaint();
    }
    if response.clicked() {
        scene.display(DisplayChange::Pin(focus));
        scene.display(DisplayChange::Enlarge(None));
    }
    response.tip_ui(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        if let Some(unit) = focus.unit {
            ui.label(format!(
                "Unit {unit}: {}, bias {:+.2}",
                show_links(rbm.degree(unit) as f64),
                rbm.hidden_bias[unit]
            ));
        }
        if let Some(pixel) = focus.pixel {
            let (row, column) = (pixel / rbm.layout.width, pixel % rbm.layout.width);
            let name = scene.record.inputs.data.column_name(pixel);
            ui.label(format!(
                "{}. Units linked to it: {}",
                name.unwrap_or_else(|| format!("Pixel {pixel} (row {row}, column {column})")),
                rbm.mask.pixel_use(pixel + 1)[pixel]
            ));
        }
        if let Some((unit, pixel)) = focus.unit.zip(focus.pixel) {
            let absent = &format!(
                "No link, {} weight",
                snapshot.rule.words_or_usual().absent_weight
            );
            let state = if rbm.mask.get(unit, pixel) {
                "Link present, weight"
            } else {
                absent
            };
            let strength = snapshot
                .scores()
                .map(|of| format!(", {} {:.3}", of.words.score, of.values.get(unit, pixel)));
            let flips = snapshot.flips(unit, pixel);
            ui.label(format!(
                "{state} {:+.3}{}. Switches so far: {flips}",
                rbm.link_weight(unit, pixel),
                strength.unwrap_or_default()
            ));
        }
        ui.weak("Click to pin");
    });
}

pub fn legend(ui: &mut Ui, legend: &Legend) {
    const STEPS: usize = 32;
    if let Some((scale, low, high)) = &legend.scale {
        ui.small(low);
        let (bar, _) = ui.allocate_exact_size(vec2(3.0 * STEPS as f32, 10.0), Sense::hover());
        let mut mesh = Mesh::default();
        for step in 0..STEPS {
            let part = Rect::from_min_size(
                bar.min + vec2(3.0 * step as f32, 0.0),
                vec2(3.0, bar.height()),
            );
            mesh.add_colored_rect(part, colour(scale.at(step as f32 / (STEPS - 1) as f32)));
        }
        ui.painter().add(mesh);
        ui.small(high);
    }
    for (key, name) in &legend.keys {
        ui.add_space(4.0);
        let (swatch, _) = ui.allocate_exact_size(Vec2::splat(11.0), Sense::hover());
        ui.painter().rect(
            swatch,
            0.0,
            colour(*key),
            ui.visuals().widgets.noninteractive.bg_stroke,
            StrokeKind::Inside,
        );
        ui.small(name);
    }
}
