// Serves a built site from a subfolder with no special headers, and drives it as a person would.
// The browser is Chromium, or Firefox if RBMSCOPE_BROWSER says so. Firefox needs a display for WebGL.
// Playwright is held at 1.64, since later versions send a command that Firefox ESR does not know.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join, normalize } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium, firefox } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

/** A browser trusts 127.0.0.1. Under this name, Chromium treats the same server as any other over plain HTTP. */
export const PLAIN_HOST = "school.test";
const SUBFOLDER = "/course/rbm/";
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml" };

export const site = process.env.RBMSCOPE_SITE_FOLDER ?? "../site";
export const isFirefox = process.env.RBMSCOPE_BROWSER === "firefox";
export const scratch = mkdtempSync(join(tmpdir(), "rbmscope-web-"));

const firefoxDownloads = mkdtempSync(join(scratch, "downloads-"));

/**
 * Runs the desktop program in the scratch folder.
 * @param {string[]} words
 * @returns {string}
 */
export function desktop(...words) {
  const env = { ...process.env, XDG_DATA_HOME: scratch };
  return execFileSync(process.env.RBMSCOPE_PROGRAM ?? "rbmscope", words, {
    cwd: scratch,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });
}

/** @returns {number} All that a visit downloads, as gzip packs it. */
export function compressedBytes() {
  const files = readdirSync(site, { recursive: true, encoding: "utf8" }).filter((file) =>
    /\.(html|js|svg|wasm)$/.test(file),
  );
  return files.reduce((sum, file) => sum + gzipSync(readFileSync(join(site, file))).length, 0);
}

/** @type {(name: string) => string} */
function findProgram(name) {
  return execFileSync("which", [name], { encoding: "utf8" }).trim();
}

/** @param {string[]} flags For Chromium. */
function startBrowser(flags) {
  if (isFirefox) {
    return firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX ?? findProgram("firefox-esr"),
      headless: false,
      downloadsPath: firefoxDownloads,
      firefoxUserPrefs: { "webgl.force-enabled": true, "dom.events.testing.asyncClipboard": true },
    });
  }
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? findProgram("chromium"),
    // Pictures are then put together in the graphics process, as with a graphics card, and not read back by the page.
    args: [
      "--enable-unsafe-swiftshader",
      "--use-angle=swiftshader",
      "--ignore-gpu-blocklist",
      "--enable-gpu",
      "--no-proxy-server",
      `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1`,
      ...flags,
    ],
  });
}

/** @param {string[]} flags */
export async function launch(flags = []) {
  const server = createServer((request, response) => {
    const path = normalize(new URL(request.url ?? "", "http://site").pathname);
    const file = path.slice(SUBFOLDER.length) || "index.html";
    try {
      if (!path.startsWith(SUBFOLDER)) throw new Error("outside the site");
      const content = readFileSync(join(site, file));
      response.writeHead(200, { "Content-Type": TYPES[extname(file)] ?? "application/octet-stream" }).end(content);
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const address = `http://127.0.0.1:${port}${SUBFOLDER}`;
  const browser = await startBrowser(flags);
  return {
    address,
    /** @param {import("playwright-core").BrowserContextOptions} options */
    async tab(options = {}) {
      const permissions = isFirefox ? [] : ["clipboard-read", "clipboard-write"];
      const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, permissions, ...options });
      return new Tab(await context.newPage(), address);
    },
    async close() {
      await browser.close();
      server.close();
    },
  };
}

/** The window gives a browser none of its controls, so they are reached by keys and places. */
export class Tab {
  /** Errors, and requests to anywhere but the site. @type {string[]} */
  faults = [];
  /** Only the first save of an experiment asks for a name. */
  hasSaved = false;

  /**
   * @param {Page} page
   * @param {string} address
   */
  constructor(page, address) {
    this.page = page;
    this.address = address;
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => this.faults.push(String(error)));
    page.on(
      "request",
      (request) =>
        request.url().replace("blob:", "").startsWith(new URL(this.address).origin) || this.faults.push(request.url()),
    );
  }

  /**
   * @param {string} fragment
   * @param {string} title
   */
  async open(fragment, title) {
    await this.page.goto(`${this.address}#${fragment}`);
    await this.says(/./);
    await this.shows(title);
  }

  /** @returns {Promise<Tab>} Another tab of the same browser, with the same storage. */
  async another() {
    const tab = new Tab(await this.page.context().newPage(), this.address);
    tab.faults = this.faults;
    return tab;
  }

  /** @param {string} title */
  async shows(title) {
    await this.page.waitForFunction((title) => document.title.includes(title), title);
    this.hasSaved = false;
    await this.frames();
  }

  /** Lets the window take in what was done. */
  async frames() {
    for (let frame = 0; frame < 4; frame++) await this.page.evaluate(() => new Promise(requestAnimationFrame));
  }

  /** @param {string[]} keys */
  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.frames();
    }
  }

  /** @type {(x: number, y: number) => Promise<void>} */
  async click(x, y) {
    await this.page.mouse.move(x, y);
    await this.frames();
    await this.page.mouse.click(x, y);
    await this.frames();
  }

  /**
   * Waits until the window's summary for screen readers has these words.
   * @param {string | RegExp} words
   */
  async says(words) {
    await this.page.getByRole("application", { name: words }).waitFor();
  }

  /** @returns {Promise<string>} */
  async summary() {
    return (await this.page.getAttribute("canvas", "aria-label")) ?? "";
  }

  /**
   * Touches a place once training rests, and waits until the window says these words. Only Chromium can be touched.
   * @type {(place: number[], words?: string | RegExp) => Promise<void>}
   */
  async tap([x, y], words = /./) {
    await this.says(/paused|finished/);
    await this.frames();
    await this.page.touchscreen.tap(x, y);
    await this.frames();
    await this.says(words);
  }

  /** @type {(name: string, text: string) => Promise<void>} */
  async drop(name, text) {
    const fill = (/** @type {string[]} */ [name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    };
    await this.page.dispatchEvent("canvas", "drop", {
      dataTransfer: await this.page.evaluateHandle(fill, [name, text]),
    });
  }

  /**
   * Drops real files or folders. Only Chromium can be made to.
   * @param {string[]} files
   */
  async dropFromDisk(...files) {
    const session = await this.page.context().newCDPSession(this.page);
    for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
      const data = { items: [], files, dragOperationsMask: 1 };
      await session.send("Input.dispatchDragEvent", { type, x: 640, y: 400, data });
    }
  }

  /** @param {string} name Of the file in the scratch folder. */
  async saveArchive(name) {
    await this.download(name, async () => {
      await this.press("Control+s");
      if (!this.hasSaved) await this.press("Enter");
    });
    this.hasSaved = true;
  }

  /**
   * Saves under this name in the scratch folder what `act` makes the page download.
   * @type {(name: string, act: () => Promise<void>) => Promise<void>}
   */
  async download(name, act) {
    // Firefox does not announce a download that a page has made itself, so its folder is watched.
    if (isFirefox) {
      await act();
      for (;;) {
        const files = readdirSync(firefoxDownloads).map((file) => join(firefoxDownloads, file));
        const isWhole = files.length === 1 && !files[0].endsWith(".part") && statSync(files[0]).size > 0;
        if (isWhole) return renameSync(files[0], join(scratch, name));
        await this.page.waitForTimeout(200);
      }
    }
    const [download] = await Promise.all([this.page.waitForEvent("download"), act()]);
    await download.saveAs(join(scratch, name));
  }

  /** @returns {Promise<string>} */
  async copyLink() {
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.press("l");
    for (;;) {
      const link = await this.page.evaluate(() => navigator.clipboard.readText());
      if (link) {
        await this.press("Escape");
        return link;
      }
      await this.frames();
    }
  }
}
