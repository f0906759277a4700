//! Runs the window in a page.

use std::cell::RefCell;
use std::path::PathBuf;

use egui::{Context, Ui};
use wasm_bindgen::prelude::*;

use super::{App, Launch};
use rbmscope_platform::{fs, host};

thread_local! {
    /// Dropped files or a followed link, held until the next frame opens them.
    static ARRIVED: RefCell<Vec<PathBuf>> = RefCell::default();
    /// Why the browser failed to store the recovery copy, held until the next frame reports it.
    static STORAGE_FAILURE: RefCell<Option<String>> = RefCell::default();
    static CONTEXT: RefCell<Option<Context>> = RefCell::default();
}

/// Starts the program on `canvas`. `stored` has the recovery copies that earlier pages left.
#[wasm_bindgen(js_name = openWindow)]
pub async fn open(
    canvas: web_sys::HtmlCanvasElement,
    fragment: String,
    stored: js_sys::Map,
) -> Result<(), JsValue> {
    fs::add_stored(&stored);
    let launch = Launch {
        target: (!fragment.is_empty()).then(|| fragment.into()),
        threads: rbmscope_platform::cores(),
        recovery: rbmscope_lab::store::recovery::home(),
    };
    let options = eframe::WebOptions {
        dithering: false,
        ..Default::default()
    };
    let create: eframe::AppCreator<'_> = Box::new(|creation| {
        CONTEXT.set(Some(creation.egui_ctx.clone()));
        Ok(Box::new(Page(App::new(
            &creation.egui_ctx,
            creation.storage,
            launch,
        ))))
    });
    eframe::WebRunner::new()
        .start(canvas, options, create)
        .await
}

#[wasm_bindgen(js_name = takeDropped)]
pub fn take_dropped(files: &js_sys::Map) {
    arrive(fs::add_dropped(files));
}

#[wasm_bindgen(js_name = followLink)]
pub fn follow_link(fragment: String) {
    arrive(vec![fragment.into()]);
}

#[wasm_bindgen(js_name = reportStorageFailure)]
pub fn report_storage_failure(cause: String) {
    STORAGE_FAILURE.set(Some(cause));
    request_frame();
}

fn arrive(paths: Vec<PathBuf>) {
    ARRIVED.set(paths);
    request_frame();
}

fn request_frame() {
    CONTEXT.with_borrow(|context| context.iter().for_each(Context::request_repaint));
}

struct Page(App);

impl Page {
    fn describe(&self) {
        let app = &self.0;
        host::describe(
            &app.title(),
            &app.summary(),
            app.fragment(),
            app.has_unsaved_work(),
        );
    }
}

impl eframe::App for Page {
    fn raw_input_hook(&mut self, context: &Context, input: &mut egui::RawInput) {
        self.0.raw_input_hook(context, input);
    }

    /// In a hidden tab, training continues and only this method is called.
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        self.0.open_dropped(ARRIVED.take());
        if let Some(cause) = STORAGE_FAILURE.take() {
            self.0.report_storage_failure(&cause);
        }
        self.0.listen(context);
        self.describe();
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.0.show(ui);
        self.describe();
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        self.0.save_preferences(storage);
    }
}

/// A worker calls this with each message from its page.
#[wasm_bindgen(js_name = hearPage)]
pub fn hear_page(head: &[u8], body: Vec<u8>, files: Option<js_sys::Map>) {
    rbmscope_lab::runner::hear_page::<crate::gui::jobs::SideJob>(head, body, files);
}
