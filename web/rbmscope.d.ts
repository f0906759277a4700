// What the page and its workers call of the module that `wasm-bindgen` writes.

type Files = import("./port.js").Files;

export default function init(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
export function initSync(options: { module: WebAssembly.Module }): unknown;
export function openWindow(canvas: HTMLCanvasElement, fragment: string, stored: Files): Promise<void>;
export function takeDropped(files: Files): void;
export function followLink(fragment: string): void;
export function reportStorageFailure(cause: string): void;
export function hearPage(head: Uint8Array, body: Uint8Array, files?: Files): void;
export function hearWorker(id: number, head: Uint8Array, body: Uint8Array, files?: Files): void;
export function loseWorker(id: number, cause: string): void;
