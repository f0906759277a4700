// A worker: it is sent the compiled program, and then jobs.

import { causeOf, poster } from "./port.js";
import { hearPage, initSync } from "./rbmscope.js";

const port = { post: poster(self) };

Object.assign(globalThis, {
  host: {
    page: () => port,
    /** @param {string} failure */
    fail: (failure) => self.postMessage({ failure }),
    /** @param {Blob} blob */
    readBlob: (blob) => new Uint8Array(new FileReaderSync().readAsArrayBuffer(blob)),
    /** @param {Uint8Array<ArrayBuffer>} bytes */
    makeBlob: (bytes) => new Blob([bytes]),
  },
});

/** @param {MessageEvent<import("./port.js").Message | {module: WebAssembly.Module}>} event */
self.onmessage = ({ data }) => {
  try {
    if ("module" in data) {
      initSync(data);
    } else {
      hearPage(data.head, data.body, data.files);
    }
  } catch (error) {
    self.postMessage({ failure: causeOf(error) });
  }
};
