// Files that are dropped, chosen or downloaded. None leaves this computer.

/** @typedef {import("./port.js").Files} Files */

/** The program cannot read a larger file, and refuses it by its size. */
const LARGEST_COPIED = 2 ** 31;
const COPIED_AT_ONCE = 64;

/**
 * A `File` stops being readable when it changes on the disk, so the page keeps a copy of what it was given.
 * @param {[string, File][]} files
 * @returns {Promise<Files>}
 */
async function copiesOf(files) {
  /** @type {Files} */
  const copies = new Map(files);
  for (let first = 0; first < files.length; first += COPIED_AT_ONCE) {
    const some = files.slice(first, first + COPIED_AT_ONCE).filter(([, file]) => file.size <= LARGEST_COPIED);
    // A file that cannot be read stays as it is, and the program names it when it is needed.
    await Promise.allSettled(some.map(async ([path, file]) => copies.set(path, new Blob([await file.arrayBuffer()]))));
  }
  return copies;
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<[string, File][]>}
 */
async function filesUnder(entry) {
  if (entry.isFile) {
    const file = /** @type {FileSystemFileEntry} */ (entry);
    return [[entry.fullPath, await new Promise(file.file.bind(file))]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {[string, File][][]} */
  const found = [];
  // A reader gives a hundred entries at a time.
  for (;;) {
    const entries = await new Promise(reader.readEntries.bind(reader));
    if (entries.length === 0) return found.flat();
    found.push(...(await Promise.all(entries.map(filesUnder))));
  }
}

/**
 * @param {DataTransfer} transfer
 * @returns {Promise<Files>}
 */
export async function dropped(transfer) {
  const found = Array.from(transfer.items, (item) => {
    const entry = item.webkitGetAsEntry();
    if (entry) return filesUnder(entry);
    const file = item.getAsFile();
    return /** @type {[string, File][]} */ (file ? [[file.name, file]] : []);
  });
  return copiesOf((await Promise.all(found)).flat());
}

/**
 * @param {boolean} folder
 * @param {(files: Files) => void} done
 */
export function choose(folder, done) {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    webkitdirectory: folder,
  });
  input.hidden = true;
  input.onchange = input.oncancel = async () => {
    done(await copiesOf(Array.from(input.files ?? [], (file) => [file.webkitRelativePath || file.name, file])));
    input.remove();
  };
  // Safari forgets an input that is not in the page.
  document.body.append(input);
  input.click();
}

/**
 * @param {string} name
 * @param {Blob} content
 */
export function download(name, content) {
  // Without a type, some browsers add `.txt` to the name.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
