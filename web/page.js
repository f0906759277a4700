// Loads the program, and gives it what it needs of the page.

import { copyPicture, copyText } from "./clipboard.js";
import { choose, download, dropped } from "./files.js";
import { causeOf, poster } from "./port.js";
import init, { followLink, hearWorker, loseWorker, openWindow, reportStorageFailure, takeDropped } from "./rbmscope.js";
import * as recovery from "./recovery.js";

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const cover = /** @type {HTMLElement} */ (document.querySelector("main"));
const bar = /** @type {HTMLProgressElement} */ (document.querySelector("progress"));
const status = /** @type {HTMLElement} */ (document.querySelector("#status"));

const AFTER_A_STOP = "Reload the page, and it offers any unsaved work again.";
/** The smallest module with a SIMD instruction. */
const WITH_SIMD = new Uint8Array([
  0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 10, 9, 1, 7, 0, 65, 0, 253, 15, 26, 11,
]);

let hasStopped = false;
let isUnsaved = false;
let shownFragment = location.hash.slice(1);

/** @param {string} message The first is the cause of the rest. */
function stop(message) {
  if (hasStopped) return;
  hasStopped = true;
  isUnsaved = false;
  status.textContent = message;
  bar.hidden = true;
  cover.hidden = false;
}

/** @returns {string | undefined} The name of what draws, if anything does. */
function renderer() {
  // The window gets this same context. It smooths its own edges, and a second smoothing is slow without a graphics card.
  const options = { alpha: false, antialias: false, depth: false };
  const either = canvas.getContext("webgl2", options) ?? canvas.getContext("webgl", options);
  const context = /** @type {WebGLRenderingContext | null} */ (either);
  const details = context?.getExtension("WEBGL_debug_renderer_info");
  return context?.getParameter(details?.UNMASKED_RENDERER_WEBGL ?? context.RENDERER);
}

/** @returns {Promise<WebAssembly.Module>} */
async function load() {
  const response = await fetch(new URL("rbmscope_bg.wasm", import.meta.url));
  if (!response.ok || !response.body) throw new Error(`the server answered with status ${response.status}`);
  const counter = new TransformStream({
    transform(chunk, stream) {
      bar.value += chunk.length;
      stream.enqueue(chunk);
    },
  });
  // Some hosts send the wrong type, which compiling while loading would refuse.
  const headers = { "Content-Type": "application/wasm" };
  return WebAssembly.compileStreaming(new Response(response.body.pipeThrough(counter), { headers }));
}

/** `setTimeout` would hold a chain of tasks back by 4 ms each. @type {(() => void)[]} */
const due = [];
const soon = new MessageChannel();
soon.port1.onmessage = () => due.shift()?.();

/**
 * @param {WebAssembly.Module} module
 * @param {string} drawnBy
 */
function makeHost(module, drawnBy) {
  return {
    cores: () => navigator.hardwareConcurrency || 2,
    hasGraphicsCard: () => !/swiftshader|llvmpipe|software|basic render/i.test(drawnBy),
    site: () => location.origin + location.pathname,
    choose,
    copyText,
    copyPicture,
    /** @param {string} cause */
    fail: (cause) => stop(`${cause}. ${AFTER_A_STOP}`),
    /** @type {(milliseconds: number, work: () => void) => void} */
    later(milliseconds, work) {
      if (milliseconds > 0) return void setTimeout(work, Math.ceil(milliseconds));
      due.push(work);
      soon.port2.postMessage(null);
    },
    /** @type {(path: string, content?: Blob) => boolean} */
    takeFile(path, content) {
      const [, folder, name] = path.split("/");
      if (folder === "downloads" && content) download(name, content);
      if (folder === "recovery") recovery.keep(path, content);
      return folder !== "downloads" && folder !== "recovery";
    },
    /** @type {(title: string, summary: string, fragment: string | undefined, unsaved: boolean) => void} */
    describe(title, summary, fragment, unsaved) {
      isUnsaved = unsaved;
      if (summary && !hasStopped) cover.hidden = true;
      if (document.title !== title) document.title = title;
      if (canvas.ariaLabel !== summary) canvas.ariaLabel = summary;
      if (fragment === undefined || fragment === shownFragment) return;
      shownFragment = fragment;
      history.replaceState(null, "", fragment ? `#${fragment}` : location.pathname + location.search);
    },
    /** @param {number} id */
    startWorker(id) {
      const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      worker.onmessage = ({ data }) => {
        if (hasStopped) return;
        if (data.failure) loseWorker(id, data.failure);
        else hearWorker(id, data.head, data.body, data.files);
      };
      worker.onerror = (event) => {
        event.preventDefault();
        loseWorker(
          id,
          "the browser could not start a worker. If the site has changed or the network is gone, reload the page",
        );
      };
      worker.postMessage({ module });
      return { post: poster(worker), stop: () => worker.terminate() };
    },
  };
}

function listen() {
  // These come before the window's own listeners, which would read whole files on this thread.
  window.addEventListener("dragover", (event) => event.preventDefault(), true);
  window.addEventListener(
    "drop",
    async (event) => {
      event.preventDefault();
      event.stopPropagation();
      if (event.dataTransfer) takeDropped(await dropped(event.dataTransfer));
    },
    true,
  );
  window.addEventListener("hashchange", () => {
    shownFragment = location.hash.slice(1);
    if (shownFragment) followLink(location.hash);
  });
  window.addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
  window.addEventListener(
    "error",
    ({ error }) =>
      error instanceof WebAssembly.RuntimeError &&
      stop(`rbmscope has stopped, since ${causeOf(error)}. ${AFTER_A_STOP}`),
  );
  canvas.addEventListener("webglcontextlost", () =>
    stop(`The browser took the graphics card away from this page. ${AFTER_A_STOP}`),
  );
}

async function start() {
  if (typeof WebAssembly !== "object" || !WebAssembly.validate(WITH_SIMD)) {
    return stop("This browser lacks WebAssembly with SIMD. Use a current Chrome, Edge, Firefox or Safari.");
  }
  const loading = Promise.all([load(), recovery.abandoned().catch(() => new Map())]);
  const drawnBy = renderer();
  if (drawnBy === undefined) {
    return stop(
      "rbmscope draws with WebGL, which this browser lacks or has switched off. Turn on hardware acceleration in its settings, or try another browser.",
    );
  }
  const [module, copies] = await loading;
  Object.assign(globalThis, { host: makeHost(module, drawnBy) });
  await init({ module_or_path: module });
  listen();
  recovery.start(reportStorageFailure);
  await openWindow(canvas, location.hash, copies);
  canvas.focus();
}

start().catch((error) => stop(`rbmscope could not start: ${causeOf(error)}.`));
