// Every format of data, masks and models, read in the built site and on the desktop.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { desktop, scratch } from "./browser.js";
import { assertSameModels, inTab } from "./common.js";

const rows = Array.from({ length: 8 }, (_, row) =>
  Array.from({ length: 16 }, (_, pixel) => +((row + pixel) % 3 === 0)),
);
const table = (/** @type {string} */ separator) => rows.map((row) => `${row.join(separator)}\n`).join("");

/** @type {(name: string, content: string | Uint8Array) => void} */
function write(name, content) {
  mkdirSync(join(scratch, name, ".."), { recursive: true });
  writeFileSync(join(scratch, name), content);
}

/** @type {(name: string, width: number, pixels: number[]) => void} */
function writeImage(name, width, pixels) {
  const grey = `P2 ${width} ${pixels.length / width} 255 ${pixels.map((pixel) => 255 * pixel).join(" ")}\n`;
  write(name, execFileSync("convert", ["pgm:-", `${name.split(".").pop()}:-`], { input: grey }));
}

/** @type {(type: string, shape: string, values: Uint8Array) => Buffer} */
function npy(type, shape, values) {
  const header = `{'descr': '${type}', 'fortran_order': False, 'shape': (${shape}), }`.padEnd(117);
  return Buffer.concat([Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, "latin1"), values]);
}

/** @type {(name: string, arrays: Record<string, Buffer>) => void} */
function writeNpz(name, arrays) {
  for (const [array, bytes] of Object.entries(arrays)) write(`parts/${array}.npy`, bytes);
  const parts = Object.keys(arrays).map((array) => `${array}.npy`);
  execFileSync("python3", ["-m", "zipfile", "--create", `../${name}`, ...parts], { cwd: join(scratch, "parts") });
}

/** @type {(values: number[]) => Buffer} */
const integers = (values) => npy("<i4", `${values.length},`, new Uint8Array(Int32Array.from(values).buffer));
const bytes = Uint8Array.from(rows.flat());
const classes = Uint8Array.from(rows, (_, row) => row % 2);
const ones = rows.flatMap((row, number) => row.flatMap((pixel, place) => (pixel ? [[number, place]] : [])));

write("rows.csv", table(","));
write("rows.tsv.gz", gzipSync(table("\t")));
write("x_train.npy", npy("|u1", "8, 16", bytes));
write("y_train.npy", npy("|u1", "8,", classes));
writeNpz("arrays.npz", { x: npy("|u1", "8, 4, 4", bytes), y: npy("|u1", "8,", classes) });
writeNpz("sparse.npz", {
  format: npy("|S3", "", Buffer.from("coo")),
  shape: integers([8, 16]),
  data: integers(ones.map(() => 1)),
  row: integers(ones.map(([row]) => row)),
  col: integers(ones.map(([, place]) => place)),
});
write("digits-images-idx3-ubyte", Uint8Array.from([0, 0, 8, 3, 0, 0, 0, 8, 0, 0, 0, 4, 0, 0, 0, 4, ...bytes]));
write("digits-labels-idx1-ubyte", Uint8Array.from([0, 0, 8, 1, 0, 0, 0, 8, ...classes]));
const pairs = (/** @type {number[]} */ row) => row.flatMap((pixel, place) => (pixel ? [`${place + 1}:1`] : []));
write("rows.libsvm", rows.map((row, number) => `${number % 2} ${pairs(row).join(" ")}\n`).join(""));
const examples = rows.map((row, number) => `Label: ${number % 2}\n${row.join(" ")}\n`).join("");
write("rows.data", `Name: Rows\nNumber of examples: 8\nExample size: 16\nHas labels: Yes\n\n${examples}`);
for (const ending of ["png", "jpg"]) {
  for (const [number, row] of rows.entries()) writeImage(`${ending}s/class-${number % 2}/${number}.${ending}`, 4, row);
}
write("mask.csv", table(","));
write("mask.npy", npy("|u1", "8, 16", bytes));
writeImage("mask.png", 16, rows.flat());
write("model.rbm", `16 8\n${table(" ")}${"0 ".repeat(16)}\n${"0 ".repeat(8)}\n`);
writeNpz("model.npz", {
  weights: npy("|u1", "8, 16", bytes),
  visible_bias: npy("|u1", "16,", new Uint8Array(16)),
  hidden_bias: npy("|u1", "8,", new Uint8Array(8)),
});

const ARMS = [
  ...["csv", "npy", "png"].map(
    (ending) => `name = 'Mask ${ending}'\nmask = { pattern = 'file', path = 'mask.${ending}' }`,
  ),
  ...["npz", "rbm"].map((ending) => `name = 'Model ${ending}'\nmodel.from = 'model.${ending}'`),
];
/** The files of each case, of which the first is its data; whether that has labels; and its arms. */
const CASES = /** @type {[string[], boolean, string[]?][]} */ ([
  [["rows.csv", "mask.csv", "mask.npy", "mask.png", "model.npz", "model.rbm"], false, ARMS],
  [["rows.tsv.gz"], false],
  [["x_train.npy", "y_train.npy"], true],
  [["arrays.npz"], true],
  [["sparse.npz"], false],
  [["digits-images-idx3-ubyte", "digits-labels-idx1-ubyte"], true],
  [["rows.libsvm"], true],
  [["rows.data"], true],
  [["pngs"], true],
  [["jpgs"], true],
]);

inTab("every format gives the models that it gives on the desktop", async (tab) => {
  await tab.open("see-network", "rbmscope");
  for (const [files, labels, arms = []] of CASES) {
    const name = `of-${files[0]}`;
    const settings = `format = 1\nname = '${name}'\nepochs = 3\nmodel.hidden = 8\nview = 'table'`;
    const data = `data = { source = '${files[0]}', labels = ${labels} }`;
    write(`${name}.toml`, [`${settings}\n${data}`, ...arms].join("\n[[arm]]\n"));
    await tab.dropFromDisk(...[`${name}.toml`, ...files].map((file) => join(scratch, file)));
    await tab.shows(name);
    await tab.says("finished");
    await tab.saveArchive(`${name}.zip`);
    assertSameModels(`${name}.toml`, `${name}.zip`);
  }
});

inTab("a run folder, an archive and a lesson open", async (tab) => {
  await tab.open("see-network", "rbmscope");
  write("folder.toml", "format = 1\nname = 'A folder'\nepochs = 3\ndata.source = 'rows.csv'");
  desktop("run", "folder.toml", "--out", "folder");
  // The folder names its data by a path of this computer, which the page does not have.
  await tab.dropFromDisk(join(scratch, "rows.csv"));
  await tab.says("How rows.csv is read");
  await tab.press("Escape");
  await tab.dropFromDisk(join(scratch, "folder"));
  await tab.shows("A folder");
  await tab.saveArchive("folder.zip");
  assertSameModels("folder.toml", "folder.zip");

  const fixture = (/** @type {string} */ name) => new URL(`../../tests/fixtures/${name}`, import.meta.url).pathname;
  await tab.dropFromDisk(fixture("format-1-second-release/paused.zip"));
  await tab.says("paused");
  await tab.dropFromDisk(fixture("format-1/lesson.toml"));
  await tab.page.waitForFunction(() => document.querySelector("canvas")?.ariaLabel?.includes("\n"));
});
