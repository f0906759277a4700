// A browser keeps work, and claims only what happened.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PLAIN_HOST, scratch } from "./browser.js";
import { assertSameModels, inTab, unzip } from "./common.js";

/** @typedef {import("./browser.js").Tab} Tab */

const OFFER = "can be recovered";
/** Places on a page of 1280×720. @type {Record<string, [number, number]>} */
const AT = { recover: [675, 52], discard: [753, 52], pad: [400, 400], estimate: [360, 126], export: [1234, 61] };

/** @type {(tab: Tab, name: string, more?: string) => Promise<void>} */
async function start(tab, name, more = "epochs = 3") {
  await tab.open("see-network", "rbmscope");
  await tab.drop("start.toml", `format = 1\nname = '${name}'\n${more}`);
  await tab.shows(name);
}

/** Cuts or restores a link, the first time of the first pixel and then of the next. @param {Tab} tab */
async function edit(tab) {
  await tab.press("]", ".", "x");
}

/** @type {(tab: Tab) => Promise<Record<string, number>>} The stamp of each stored copy, by its path. */
function copies(tab) {
  return tab.page.evaluate(async () => {
    /** @type {(request: IDBRequest) => Promise<any>} */
    const outcome = (request) =>
      new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
    const database = await outcome(indexedDB.open("rbmscope"));
    const store = database.transaction("copies").objectStore("copies");
    const [paths, values] = await Promise.all([outcome(store.getAllKeys()), outcome(store.getAll())]);
    database.close();
    return Object.fromEntries(
      paths.map((/** @type {string} */ path, /** @type {number} */ place) => [path, values[place].stamp]),
    );
  });
}

/** @type {(tab: Tab, isWanted: (paths: string[]) => boolean) => Promise<string[]>} */
async function waitForCopies(tab, isWanted) {
  for (;;) {
    const paths = Object.keys(await copies(tab));
    if (isWanted(paths)) return paths;
    await tab.page.waitForTimeout(100);
  }
}

/** Waits until the copy has not been written for a while. @param {Tab} tab */
async function settle(tab) {
  await waitForCopies(tab, (paths) => paths.length > 0);
  for (let before = ""; before !== JSON.stringify(await copies(tab)); await tab.page.waitForTimeout(2000)) {
    before = JSON.stringify(await copies(tab));
  }
}

/** Closes a tab as a tablet does, with no question. @type {(tab: Tab) => Promise<Tab>} The next tab. */
async function lose(tab) {
  const next = await tab.another();
  await tab.page.close({ runBeforeUnload: false });
  await next.open("see-network", "rbmscope");
  return next;
}

/** @type {(tab: Tab, name: string) => Promise<void>} */
async function recover(tab, name) {
  await tab.says(OFFER);
  await tab.click(...AT.recover);
  await tab.shows(name);
}

/** @type {(tab: Tab, name: string) => Promise<{experiment: string, view_work?: string}>} */
async function savedManifest(tab, name) {
  await tab.saveArchive(name);
  return JSON.parse(readFileSync(join(unzip(name), "run.json"), "utf8"));
}

inTab(
  "a download that is refused is not called saved, and its work can be recovered after other work",
  async (tab) => {
    await start(tab, "Refused");
    await tab.says("finished");
    await edit(tab);
    await tab.press("Control+s", "Enter");
    await tab.says("was asked to download");
    assert.doesNotMatch(await tab.summary(), /Saved/);
    await tab.drop("next.toml", "format = 1\nname = 'Next'\nepochs = 1");
    await tab.shows("Next");
    await settle(tab);
    await recover(await lose(tab), "Refused");
  },
  { acceptDownloads: false },
);

inTab("two tabs that offer one copy cannot harm each other's work", async (tab) => {
  await start(tab, "Shared");
  await tab.says("finished");
  await edit(tab);
  await settle(tab);
  const [lost] = Object.keys(await copies(tab));
  const first = await lose(tab);
  const [second, third] = [await first.another(), await first.another()];
  for (const other of [second, third]) {
    await other.open("see-network", "rbmscope");
    await other.says(OFFER);
  }
  await first.page.bringToFront();
  await recover(first, "Shared");
  const [live] = await waitForCopies(first, (paths) => !paths.includes(lost));
  await first.press(".");
  await edit(first);
  await settle(first);
  const stamp = (await copies(first))[live];

  await second.page.bringToFront();
  await second.click(...AT.discard);
  await second.page.getByRole("application", { name: OFFER }).waitFor({ state: "detached" });
  await third.page.bringToFront();
  await recover(third, "Shared");
  await waitForCopies(third, (paths) => paths.length === 2);
  assert.equal((await copies(third))[live], stamp);
});

inTab("over plain HTTP a live tab's copy is not offered, and its link can be copied by hand", async (tab) => {
  tab.address = tab.address.replace("127.0.0.1", PLAIN_HOST);
  await start(tab, "Plain");
  assert.equal(await tab.page.evaluate(() => isSecureContext || "locks" in navigator), false);
  await tab.says("finished");
  await edit(tab);
  await settle(tab);
  const other = await tab.another();
  await other.open("see-network", "rbmscope");
  // The search for copies begins with the page, and takes far less than the seconds that these epochs do.
  await other.says(/Epoch ([6-9]\d\d|\d{4}) of/);
  assert.ok(!(await other.summary()).includes(OFFER));
  await other.page.close();

  await tab.press("l");
  const field = tab.page.getByRole("dialog").getByRole("textbox");
  await field.waitFor();
  const link = await field.inputValue();
  const selected = await field.evaluate(
    (/** @type {HTMLTextAreaElement} */ text) => text.selectionEnd - text.selectionStart,
  );
  assert.ok(link.startsWith(`${tab.address}#v1.`) && selected === link.length);
  await tab.says("did not let this page copy");
  await tab.page.getByRole("button", { name: "Close" }).click();
  await recover(await lose(tab), "Plain");
});

inTab("full storage is reported, and the copy is stored once there is room", async (tab) => {
  await start(tab, "Full");
  const session = await tab.page.context().newCDPSession(tab.page);
  const origin = new URL(tab.address).origin;
  await session.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
  await tab.says("finished");
  await edit(tab);
  await tab.says("storage is full");
  await session.send("Storage.overrideQuotaForOrigin", { origin });
  await waitForCopies(tab, (paths) => paths.length === 1);
});

inTab("blocked storage is reported", async (tab) => {
  await tab.page.addInitScript(() => {
    indexedDB.open = () => {
      throw new DOMException("The user denied permission to access the database.", "SecurityError");
    };
  });
  await start(tab, "Blocked");
  await tab.says("finished");
  await edit(tab);
  await tab.says("storage is blocked");
});

inTab("an edit during training is kept where no Blob can be stored and no question is asked", async (tab) => {
  // As in a private window of Safari.
  await tab.page.context().addInitScript(() => {
    const put = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = function (value, key) {
      if ([value, ...Object.values(value)].some((part) => part instanceof Blob))
        throw new DOMException("", "UnknownError");
      return put.call(this, value, key);
    };
  });
  await start(tab, "Tablet", "epochs = 4000\npace = 5");
  await tab.says(/Epoch [1-9]/);
  await edit(tab);
  await settle(tab);
  const next = await lose(tab);
  await recover(next, "Tablet");
  assert.match((await savedManifest(next, "tablet.zip")).experiment, /links.remove/);
});

inTab("a copy that the first release with a site stored is offered", async (tab) => {
  await tab.open("see-network", "rbmscope");
  const archive = readFileSync(new URL("../../tests/fixtures/format-1-second-release/paused.zip", import.meta.url));
  await tab.page.evaluate(async (bytes) => {
    const opening = indexedDB.open("rbmscope");
    await new Promise((opened) => opening.addEventListener("success", opened));
    const transaction = opening.result.transaction("copies", "readwrite");
    transaction.objectStore("copies").put(new Blob([Uint8Array.from(bytes)]), "/recovery/copy-1.zip");
    await new Promise((stored) => transaction.addEventListener("complete", stored));
  }, Array.from(archive));
  const next = await lose(tab);
  await next.says(OFFER);
  await next.click(...AT.recover);
  await waitForCopies(next, (paths) => paths.length === 1 && paths[0] !== "/recovery/copy-1.zip");
});

inTab("a hidden tab that trains past its save asks before it is closed", async (tab) => {
  await start(tab, "Hidden", "epochs = 4000\npace = 2");
  await tab.says(/Epoch [1-9]/);
  await tab.press("Space");
  await tab.says("paused");
  await tab.saveArchive("hidden.zip");
  const asks = () => !window.dispatchEvent(new Event("beforeunload", { cancelable: true }));
  await tab.page.waitForFunction(`!(${asks})()`);
  await tab.page.keyboard.press("Space");
  await tab.says(/training|left/);
  await tab.page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  const epoch = Number((await tab.summary()).match(/Epoch (\d+)/)?.[1]);
  while (Number((await tab.summary()).match(/Epoch (\d+)/)?.[1]) < epoch + 4) await tab.page.waitForTimeout(200);
  assert.ok(await tab.page.evaluate(asks));
});

for (const [view, place, part] of /** @type {const} */ ([
  ["draw", AT.pad, '"sketch":['],
  ["likelihood", AT.estimate, '"log_z"'],
])) {
  inTab(`what is made under ${view} is recovered`, async (tab) => {
    await start(tab, "Views", `epochs = 3\nview = '${view}'\ndata.source = 'bas2'`);
    await tab.says("finished");
    await tab.click(...place);
    await settle(tab);
    const next = await lose(tab);
    await recover(next, "Views");
    assert.ok((await savedManifest(next, `${view}.zip`)).view_work?.includes(part));
  });
}

inTab("an experiment keeps its data when the file is edited, or another of its name is dropped", async (tab) => {
  const [data, experiment] = ["data.csv", "first.toml"].map((name) => join(scratch, name));
  const rows = "0,1,1,0\n1,0,0,1\n".repeat(9);
  writeFileSync(data, rows);
  writeFileSync(experiment, "format = 1\nname = 'First'\nepochs = 3\ndata.source = 'data.csv'");
  await tab.open("see-network", "rbmscope");
  await tab.dropFromDisk(experiment, data);
  await tab.shows("First");
  await tab.says("finished");
  writeFileSync(data, "1,1,0,0\n0,0,1,1\n".repeat(11));
  await tab.dropFromDisk(data);
  await tab.says("How data.csv is read");
  await tab.press("Escape");
  await edit(tab);
  await settle(tab);
  await tab.saveArchive("first.zip");
  const next = await lose(tab);
  await recover(next, "First");
  await next.saveArchive("recovered.zip");
  for (const archive of ["first.zip", "recovered.zip"]) {
    assertSameModels(archive, archive);
    assert.equal(readFileSync(join(scratch, `${archive}-browser/own data/1/data.csv`), "utf8"), rows);
  }
});

inTab("one export downloads a PDF and its numbers", async (tab) => {
  await start(tab, "Print", "epochs = 3\nview = 'against-links'");
  await tab.says("finished");
  /** @type {import("playwright-core").Download[]} */
  const downloads = [];
  tab.page.on("download", (download) => downloads.push(download));
  await tab.page.waitForTimeout(1000);
  await tab.click(...AT.export);
  while (downloads.length === 0) {
    await tab.page.waitForTimeout(2000);
    if (downloads.length === 0) await tab.press("Enter");
  }
  while (downloads.length < 2) await tab.page.waitForTimeout(200);
  downloads.sort((a, b) => a.suggestedFilename().localeCompare(b.suggestedFilename()));
  const [numbers, figure] = await Promise.all(downloads.map(async (of) => readFileSync(await of.path(), "latin1")));
  assert.match(figure, /^%PDF.*\/FontFile2/s);
  assert.match(numbers, /^"series"/);
});
