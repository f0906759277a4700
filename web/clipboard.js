// Copies to the clipboard. A browser may refuse, and does over plain HTTP.

const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
const field = /** @type {HTMLTextAreaElement} */ (dialog.querySelector("textarea"));
dialog.addEventListener("close", () => document.querySelector("canvas")?.focus());

/**
 * Text that the clipboard does not take is shown, so that it can be copied by hand.
 * @param {string} text
 * @param {(hasWorked: boolean) => void} done
 */
export async function copyText(text, done) {
  const hasWorked = await works(() => navigator.clipboard.writeText(text));
  if (!hasWorked) {
    field.value = text;
    dialog.showModal();
    field.select();
  }
  done(hasWorked);
}

/**
 * @param {Uint8Array<ArrayBuffer>} png
 * @param {(hasWorked: boolean) => void} done
 */
export async function copyPicture(png, done) {
  const picture = new Blob([png], { type: "image/png" });
  done(await works(() => navigator.clipboard.write([new ClipboardItem({ [picture.type]: picture })])));
}

/** @type {(write: () => Promise<void>) => Promise<boolean>} */
async function works(write) {
  try {
    await write();
    return true;
  } catch {
    return false;
  }
}
