// Measures the site. `node check/measure.js BENCH` compares an epoch with that of the `training` benchmark's program.

import { execFileSync } from "node:child_process";
import { compressedBytes, launch } from "./browser.js";

const LOADS = 5;
const VIEWS = [
  "overview",
  "watch",
  "mask-evolution",
  "samples",
  "slow-motion",
  "wiring",
  "draw",
  "mistakes",
  "table",
  "side-by-side",
  "likelihood",
  "landscape",
  "data",
];
/** The benchmark's case “CD-10”: 15 epochs of the built-in digits are its 60,000 rows. */
const LARGE = "data.source = 'digits'\nmodel.hidden = 500\ntrain = { batch = 50, rate = 0.1, steps = 10 }";

const browser = await launch();

/** @returns {Promise<import("./browser.js").Tab>} One that notes each change of the summary, and each long task. */
async function watchedTab() {
  const tab = await browser.tab({ viewport: { width: 1440, height: 900 } });
  await tab.page.addInitScript(() => {
    const note = (/** @type {string} */ name, /** @type {unknown} */ detail) => performance.mark(name, { detail });
    new MutationObserver(() => note("summary", document.querySelector("canvas")?.ariaLabel)).observe(document, {
      subtree: true,
      attributeFilter: ["aria-label"],
    });
    new PerformanceObserver((list) => {
      for (const task of list.getEntries())
        performance.mark("task", { startTime: task.startTime, detail: task.duration });
    }).observe({ type: "longtask" });
  });
  return tab;
}

/** @type {(tab: import("./browser.js").Tab, name: string) => Promise<{at: number, detail: string}[]>} */
function marks(tab, name) {
  const read = (/** @type {string} */ name) =>
    performance
      .getEntriesByName(name)
      .map((mark) => ({ at: mark.startTime, detail: String(/** @type {PerformanceMark} */ (mark).detail) }));
  return tab.page.evaluate(read, name);
}

/** @type {(tab: import("./browser.js").Tab, since: number) => Promise<string>} */
async function longestTask(tab, since) {
  const tasks = (await marks(tab, "task")).filter((task) => task.at >= since).map((task) => Number(task.detail));
  return tasks.length
    ? `longest task ${Math.max(...tasks)} ms, ${tasks.filter((task) => task > 100).length} over 100`
    : "no task of 50 ms";
}

console.log(`Compressed: ${(compressedBytes() / 1e6).toFixed(2)} MB`);

for (let load = 0; load < LOADS; load++) {
  const tab = await watchedTab();
  await tab.page.goto(browser.address);
  await tab.page.waitForTimeout(8000);
  const summaries = await marks(tab, "summary");
  const [shown, training] = [/Epoch/, /Epoch (0\.[1-9]|[1-9])/].map(
    (words) => summaries.find(({ detail }) => words.test(detail))?.at ?? NaN,
  );
  console.log(
    `Opening: shown at ${shown.toFixed(0)} ms, a tenth of an epoch at ${training.toFixed(0)} ms; since shown, ${await longestTask(tab, shown)}`,
  );
  await tab.page.context().close();
}

const tab = await watchedTab();
await tab.open("see-network", "rbmscope");
for (const view of VIEWS) {
  const since = await tab.page.evaluate(() => performance.now());
  const arms = "[[arm]]\nname = 'Dense'\n[[arm]]\nname = 'NCG'\nmask = { pattern = 'random', rule = 'ncg' }";
  await tab.drop("view.toml", `format = 1\nname = '${view}'\nview = '${view}'\ndata.labels = true\n${LARGE}\n${arms}`);
  await tab.page.waitForTimeout(6000);
  console.log(`784×500 in ${view}: ${await longestTask(tab, since)}`);
}

for (let turn = 0; turn < 3; turn++) {
  const name = `Epoch ${turn}`;
  await tab.drop(
    "epoch.toml",
    `format = 1\nname = '${name}'\nview = 'table'\nepochs = 30\n${LARGE}\nmeasure = { nll = 'off', every = 30 }`,
  );
  await tab.shows(name);
  await tab.says("finished");
  const summaries = (await marks(tab, "summary")).map(({ at, detail }) => ({
    at,
    epoch: Number(detail.match(/Epoch ([\d.]+) of 30/)?.[1]),
  }));
  const [from, to] = [3, 28].map(
    (epoch) => summaries.findLast((summary) => summary.epoch <= epoch) ?? { at: NaN, epoch },
  );
  const seconds = ((to.at - from.at) / 1000 / (to.epoch - from.epoch)) * 15;
  const env = { ...process.env, RBMSCOPE_BENCH_ISA: "AVX2", RBMSCOPE_DATA: "none" };
  const desktop = Number(execFileSync(process.argv[2], ["epoch", "CD-10"], { env, encoding: "utf8" }));
  console.log(
    `60,000 rows: ${seconds.toFixed(2)} s, against ${desktop.toFixed(2)} s with AVX2: ${(seconds / desktop).toFixed(2)} ×`,
  );
}
await browser.close();
