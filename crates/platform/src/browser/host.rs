//! The functions of `web/page.js` and `web/worker.js`.

use js_sys::{Map, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = host)]
extern "C" {
    pub fn cores() -> usize;
    #[wasm_bindgen(js_name = hasGraphicsCard)]
    pub fn has_graphics_card() -> bool;
    pub fn site() -> String;
    pub fn later(milliseconds: f64, work: JsValue);
    pub fn choose(folder: bool, done: JsValue);
    #[wasm_bindgen(js_name = copyText)]
    pub fn copy_text(text: &str, done: JsValue);
    #[wasm_bindgen(js_name = copyPicture)]
    pub fn copy_picture(png: &[u8], done: JsValue);
    /// Downloads a file or, for a file that must outlast the page, stores or removes it. Returns
    /// true if the page keeps the file.
    #[wasm_bindgen(js_name = takeFile)]
    pub fn take_file(path: &str, content: Option<&Blob>) -> bool;
    /// Tells the browser about the open experiment.
    pub fn describe(title: &str, summary: &str, fragment: Option<String>, is_unsaved: bool);
    /// Reports why this thread is about to stop.
    pub fn fail(cause: &str);

    #[wasm_bindgen(js_name = startWorker)]
    pub fn start_worker(id: u32) -> Port;
    /// In a worker, returns the port for sending messages to the page.
    pub fn page() -> Port;
    #[wasm_bindgen(catch, js_name = readBlob)]
    pub fn read_blob(blob: &Blob) -> Result<Uint8Array, JsValue>;
    #[wasm_bindgen(js_name = makeBlob)]
    pub fn make_blob(bytes: &[u8]) -> Blob;
}

#[wasm_bindgen]
extern "C" {
    pub type Port;
    #[wasm_bindgen(method)]
    pub fn post(this: &Port, head: &[u8], body: &[u8], files: Option<Map>);
    #[wasm_bindgen(method)]
    pub fn stop(this: &Port);

    #[derive(Clone)]
    pub type Blob;
    #[wasm_bindgen(method, getter)]
    pub fn size(this: &Blob) -> f64;
}
