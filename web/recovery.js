// Recovery copies in IndexedDB. A page writes only copies of its own, and shows other tabs that it is still there.
//
// A tab that is frozen cannot show that. So a copy is removed by another tab only if it is still the one that was
// offered, and a tab that wakes stores its copy again.

const STORE = "copies";
/** Over plain HTTP a page has no locks, and waits this many milliseconds for other tabs to name their copies. */
const ROLL_CALL = 500;
const BETWEEN_TRIES = 10_000;

/**
 * A private window of Safari stores no `Blob`, which is what the first release with a site stored.
 * @typedef {{bytes: ArrayBuffer, stamp: number} | Blob} Stored
 */

/** This page's copies, and how to give up the lock on each. @type {Map<string, {content: Blob, release: () => void}>} */
const own = new Map();
/** The stamps of other pages' copies, as they were offered. @type {Map<string, number | undefined>} */
const offered = new Map();
/** The paths whose copies are yet to be stored or removed. @type {Set<string>} */
const due = new Set();

const otherTabs = new BroadcastChannel("rbmscope recovery");
otherTabs.addEventListener("message", ({ data }) => data === "roll call" && otherTabs.postMessage([...own.keys()]));

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(copies: IDBObjectStore) => Promise<T>} work
 * @returns {Promise<T>} Once the whole transaction has succeeded. Full storage shows only at its end.
 */
async function inTransaction(mode, work) {
  const opening = indexedDB.open("rbmscope");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await outcome(opening);
  const transaction = database.transaction(STORE, mode);
  database.close();
  const ended = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const [result] = await Promise.all([work(transaction.objectStore(STORE)), ended]);
  return result;
}

/** @type {(stored: Stored | undefined) => number | undefined} */
function stampOf(stored) {
  return stored instanceof Blob ? undefined : stored?.stamp;
}

/** @returns {Promise<(string | undefined)[]>} The paths of the copies that open pages have. */
async function inUse() {
  if (navigator.locks) return (await navigator.locks.query()).held?.map((lock) => lock.name) ?? [];
  /** @type {string[]} */
  const paths = [];
  otherTabs.addEventListener("message", ({ data }) => Array.isArray(data) && paths.push(...data));
  otherTabs.postMessage("roll call");
  await new Promise((resolve) => setTimeout(resolve, ROLL_CALL));
  return paths;
}

/** @returns {Promise<import("./port.js").Files>} The copies whose pages are gone. */
export async function abandoned() {
  const [paths, contents] = await inTransaction("readonly", (copies) =>
    Promise.all([outcome(copies.getAllKeys()), outcome(copies.getAll())]),
  );
  const live = paths.length > 0 ? await inUse() : [];
  /** @type {import("./port.js").Files} */
  const files = new Map();
  paths.map(String).forEach((path, place) => {
    if (live.includes(path)) return;
    /** @type {Stored} */
    const stored = contents[place];
    offered.set(path, stampOf(stored));
    files.set(path, stored instanceof Blob ? stored : new Blob([stored.bytes]));
  });
  return files;
}

/** Stores and removes all that is due in one transaction, so that no copy goes unless its successor is stored. */
async function storeWhatIsDue() {
  const paths = [...due];
  due.clear();
  try {
    const contents = await Promise.all(paths.map((path) => own.get(path)?.content.arrayBuffer()));
    await inTransaction("readwrite", async (copies) => {
      for (const [place, bytes] of contents.entries()) {
        if (bytes) copies.put({ bytes, stamp: Math.random() }, paths[place]);
      }
      for (const path of paths.filter((_, place) => !contents[place])) {
        const isWantedAgain = offered.has(path) && offered.get(path) !== stampOf(await outcome(copies.get(path)));
        if (!isWantedAgain) copies.delete(path);
      }
    });
  } catch (error) {
    for (const path of paths) due.add(path);
    throw error;
  }
}

let storing = Promise.resolve();
let isFailing = false;
/** @type {(cause: string) => void} */
let report = () => {};

function storeSoon() {
  storing = storing.then(async () => {
    if (due.size === 0) return;
    try {
      await storeWhatIsDue();
      isFailing = false;
    } catch (error) {
      const isFull = error instanceof DOMException && error.name === "QuotaExceededError";
      if (!isFailing) report(`the browser's storage is ${isFull ? "full" : "blocked"}; save your work`);
      isFailing = true;
      setTimeout(storeSoon, BETWEEN_TRIES);
    }
  });
}

/** @param {(cause: string) => void} onFailure It is told of the first failure in a row. */
export function start(onFailure) {
  report = onFailure;
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    for (const path of own.keys()) due.add(path);
    storeSoon();
  });
}

/**
 * @param {string} path
 * @param {Blob | undefined} content Without one, the copy is removed.
 */
export function keep(path, content) {
  const known = own.get(path);
  if (!content) {
    known?.release();
    own.delete(path);
  } else if (known) {
    known.content = content;
  } else {
    const released = new Promise((release) => own.set(path, { content, release: () => release(undefined) }));
    navigator.locks?.request(path, () => released).catch(console.warn);
  }
  // A worker also reports the temporary files that it has renamed.
  if (!content && !known && !offered.has(path)) return;
  due.add(path);
  storeSoon();
}
