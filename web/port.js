// What a page and its workers have in common.

/** @typedef {Map<string, Blob | undefined>} Files */
/** @typedef {{head: Uint8Array, body: Uint8Array, files?: Files}} Message */

/**
 * The bytes lie in the program's memory, so they are copied once, and the copy is handed over.
 * @param {{postMessage(message: Message, transfer: Transferable[]): void}} target
 * @returns {(head: Uint8Array, body: Uint8Array, files?: Files) => void}
 */
export function poster(target) {
  return (head, body, files) => {
    const message = { head: head.slice(), body: body.slice(), files };
    target.postMessage(message, [message.head.buffer, message.body.buffer]);
  };
}

/**
 * A panic reports itself first. What stops the program without one is a failed allocation.
 * @param {unknown} error
 * @returns {string}
 */
export function causeOf(error) {
  return error instanceof RangeError || error instanceof WebAssembly.RuntimeError
    ? "the browser has too little memory for this. Close other tabs, use fewer arms, seeds or hidden units, or use the desktop program"
    : String(error);
}
