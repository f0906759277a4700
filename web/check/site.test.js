// The built site's main work, held against the desktop program. These checks also run in Firefox.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { compressedBytes, desktop, isFirefox, launch, scratch } from "./browser.js";
import { assertSameModels, browser, inTab } from "./common.js";

test("the site is at most 6 MB to download", () => assert.ok(compressedBytes() <= 6e6));

inTab("it trains the same models as the desktop, and saves an archive that the desktop reads", async (tab) => {
  const text = readFileSync(new URL("../../tests/fixtures/every-platform.toml", import.meta.url), "utf8");
  writeFileSync(join(scratch, "every.toml"), text);
  await tab.open("", "Does wiring matter?");
  await tab.says(/Epoch [1-9]/);
  await tab.drop("every.toml", text);
  await tab.shows("Every platform");
  await tab.says("finished");
  await tab.saveArchive("every.zip");
  assertSameModels("every.toml", "every.zip");
  assert.match(desktop("table", "every.zip"), /Budget/);
});

inTab("it trains the same models of a table as the desktop", async (tab) => {
  const text = readFileSync(new URL("../../tests/fixtures/every-platform-table.toml", import.meta.url), "utf8");
  writeFileSync(join(scratch, "table.toml"), text);
  await tab.open("see-network", "rbmscope");
  await tab.drop("table.toml", text);
  await tab.shows("with a table");
  await tab.says("finished");
  await tab.saveArchive("table.zip");
  assertSameModels("table.toml", "table.zip");
});

inTab("a change mid-run travels in a link, and a reload asks and then offers the work again", async (tab) => {
  await tab.open("see-network", "rbmscope");
  await tab.drop("slow.toml", "format = 1\nname = 'Slow'\nepochs = 400\npace = 50\ntrain.rate = 0.1");
  await tab.says(/Epoch [1-9]\d* of 400/);
  await tab.press("]", ".", "x");
  await tab.says("finished");
  const link = await tab.copyLink();
  const { text } = JSON.parse(inflateSync(Buffer.from(link.split("#v1.")[1], "base64url")).toString());
  const epoch = Number(text.match(/epoch = (.*)\narm = .*\nlinks.remove = \[\[0, 0\]\]/)[1]);
  assert.ok(link.startsWith(browser.address) && epoch > 0 && epoch < 400);

  const other = await browser.tab();
  await other.page.goto(link);
  await other.says("finished");
  await other.saveArchive("linked.zip");
  assertSameModels(link, "linked.zip");
  await other.page.goto(link.slice(0, -20));
  await other.says("cut short");
  await other.page.context().close();

  const asked = tab.page.waitForEvent("dialog").then((dialog) => dialog.accept().then(() => dialog.type()));
  await tab.page.reload();
  assert.equal(await asked, "beforeunload");
  await tab.says("can be recovered");
});

inTab("a dropped CSV is read, and goes into the archive", async (tab) => {
  await tab.open("see-network", "rbmscope");
  await tab.drop("Mine.CSV", `a;b;c;d\r\n${"0;1;1;0\r\n1;0;0;1\r\n".repeat(500)}`);
  while (!(await tab.page.title()).includes("Mine.CSV")) await tab.press("Enter");
  await tab.says("finished");
  await tab.saveArchive("mine.zip");
  assertSameModels("mine.zip", "mine.zip");
});

inTab("the link of a hand-in gives the same models on the desktop", async (tab) => {
  await tab.open("homework/2", "Homework");
  await tab.page.keyboard.type("A student");
  await tab.press("Enter");
  await tab.says("Predict a race");
  while (!/is lower|They tie:/.test(await tab.summary())) {
    if ((await tab.summary()).includes("Epoch 0 of")) await tab.press("Space");
    await tab.page.waitForTimeout(1000);
  }
  await tab.saveArchive("homework.zip");
  await tab.press("PageDown");
  await tab.says("Design a wiring");
  await tab.download("hand-in.html", async () => {
    await tab.click(185, 455);
    await tab.press("Enter");
  });
  const page = await tab.page.context().newPage();
  await page.setContent(readFileSync(join(scratch, "hand-in.html"), "utf8"));
  assert.equal(await page.title(), "A student: Homework: wiring and luck");
  assertSameModels((await page.getByText("Train this run again").getAttribute("href")) ?? "", "homework.zip");
});

test("a browser without WebGL is told so", { skip: isFirefox && "the flag is Chromium's" }, async () => {
  const without = await launch(["--disable-3d-apis"]);
  try {
    const { page } = await without.tab();
    await page.goto(without.address);
    await page.getByText("draws with WebGL").waitFor();
  } finally {
    await without.close();
  }
});
