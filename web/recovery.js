// Recovery copies in IndexedDB. A page holds a lock on its own, so that other tabs do not offer it.

const STORE = "copies";
/** @type {Map<string, () => void>} */
const releases = new Map();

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

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/**
 * @param {IDBTransactionMode} mode
 * @returns {Promise<IDBObjectStore>}
 */
async function store(mode) {
  if (!database) {
    const opening = indexedDB.open("rbmscope");
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    database = outcome(opening);
  }
  return (await database).transaction(STORE, mode).objectStore(STORE);
}

/** @returns {Promise<import("./port.js").Files>} The copies whose pages are gone. */
export async function abandoned() {
  // Only a page from https or this computer has locks.
  const held = (await navigator.locks?.query())?.held?.map((lock) => lock.name) ?? [];
  const copies = await store("readonly");
  const [paths, contents] = await Promise.all([outcome(copies.getAllKeys()), outcome(copies.getAll())]);
  const all = paths.map((path, place) => /** @type {[string, Blob]} */ ([String(path), contents[place]]));
  return new Map(all.filter(([path]) => !held.includes(path)));
}

/**
 * @param {string} path
 * @param {Blob | undefined} content Without one, the copy is removed.
 */
export async function keep(path, content) {
  const copies = await store("readwrite");
  if (!content) {
    copies.delete(path);
    releases.get(path)?.();
    return;
  }
  copies.put(content, path);
  if (!releases.has(path)) {
    const released = new Promise((release) => releases.set(path, () => release(undefined)));
    navigator.locks?.request(path, () => released);
  }
}
