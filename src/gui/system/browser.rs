//! The chooser and the clipboard of a browser.

use std::path::{Path, PathBuf};

use rbmscope_platform::{fs, host, shown_path};
use wasm_bindgen::prelude::Closure;

use super::{ChooserKind, Clipping};

pub fn choose(choice: ChooserKind, _name: &str, done: impl FnOnce(Vec<PathBuf>) + Send + 'static) {
    let take = move |files: js_sys::Map| done(fs::add_dropped(&files));
    host::choose(choice == ChooserKind::Folder, Closure::once_into_js(take));
}

/// `done` is told whether the browser let the page use the clipboard.
pub fn copy(_: &egui::Context, clipping: Clipping, done: impl FnOnce(bool) + 'static) {
    let done = Closure::once_into_js(done);
    match clipping {
        Clipping::Text(text) => host::copy_text(&text, done),
        Clipping::Picture(picture) => {
            let ([width, height], mut png) = (picture.resolution(), Vec::new());
            let mut encoder = png::Encoder::new(&mut png, width as u32, height as u32);
            encoder.set_color(png::ColorType::Rgba);
            let written = encoder.write_header();
            written
                .and_then(|mut writer| writer.write_image_data(picture.as_raw()))
                .expect("a picture is written to memory");
            host::copy_picture(&png, done);
        }
    }
}

pub fn news_of_save(path: &Path) -> String {
    format!(
        "The browser was asked to download {}. Check that it arrived.",
        shown_path(path)
    )
}

pub fn has_graphics_card() -> bool {
    host::has_graphics_card()
}

pub fn own_site() -> Option<String> {
    Some(host::site())
}
