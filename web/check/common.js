// What the checks of the site share: one browser, and the comparison with the desktop program.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { desktop, launch, scratch } from "./browser.js";

export const browser = await launch();
after(() => browser.close());

/**
 * @param {string} name
 * @param {(tab: import("./browser.js").Tab) => Promise<void>} body
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export function inTab(name, body, options = {}) {
  test(name, { timeout: 300_000 }, async () => {
    const tab = await browser.tab(options);
    try {
      await body(tab);
      assert.deepEqual(tab.faults, []);
    } finally {
      await tab.page.context().close();
    }
  });
}

/**
 * Trains `source` on the desktop, and compares every model with that in the browser's archive.
 * @type {(source: string, archive: string) => void}
 */
export function assertSameModels(source, archive) {
  const [folder, unzipped] = [join(scratch, `${archive}-desktop`), unzip(archive)];
  desktop("run", source, "--out", folder);
  const models = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith("model.npz"),
  );
  assert.ok(models.length > 0);
  for (const model of models) {
    assert.ok(readFileSync(join(folder, model)).equals(readFileSync(join(unzipped, model))), model);
  }
  // Measuring uses the platform's logarithm, so its last digits may differ.
  const [expected, measured] = [folder, unzipped].map((of) =>
    readFileSync(join(of, "metrics.csv"), "utf8")
      .trim()
      .split("\n")
      .map((line) => line.split(",")),
  );
  assert.deepEqual(
    measured.map((row) => row.slice(0, 4)),
    expected.map((row) => row.slice(0, 4)),
  );
  assert.ok(expected.slice(1).every((row, place) => Math.abs(Number(row[4]) - Number(measured[place + 1][4])) < 1e-3));
}

/** @type {(archive: string) => string} The folder of its files. */
export function unzip(archive) {
  const folder = join(scratch, `${archive}-browser`);
  execFileSync("python3", ["-m", "zipfile", "--extract", join(scratch, archive), folder]);
  return folder;
}
