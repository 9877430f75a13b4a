// Opens and works the pages of the examples.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { openPage, ROOT, until } from "./harness/index.js";
import { scratchFolder } from "./harness/programs.js";

export const MARKUP = "<b onclick=x>Bo</b>";

/** Runs in the page: `written` gets each text that is drawn on a canvas, with its place. */
function recordText() {
  window.written = new Map();
  const pen = CanvasRenderingContext2D.prototype;
  pen.fillText = new Proxy(pen.fillText, {
    apply(fillText, self, [text, ...place]) {
      written.set(text, place);
      fillText.call(self, text, ...place);
    },
  });
}

/** Runs in the page. It gets five frames a second, or fewer, for tests that have many pages drawn at once without a GPU. */
export function drawSlowly(pause = 200) {
  window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), pause);
}

const exposeMain = (page) =>
  page.evaluate(async () => {
    window.main = await import("/main.js");
  });

/** Opens a page, whose main module becomes `main`. */
export async function open(t, url) {
  const page = await openPage(t, url, { init: recordText, viewport: { width: 720, height: 420 } });
  await exposeMain(page);
  return page;
}

export async function reload(page) {
  await page.reload();
  await exposeMain(page);
}

/** Puts the mouse on a pixel of the page's first canvas. */
export async function point(page, { x, y }) {
  const box = await page.locator("canvas").first().boundingBox();
  await page.mouse.move(box.x + x, box.y + y);
}

export async function hold(page, key, condition, argument) {
  await page.keyboard.down(key);
  await until(page, condition, argument);
  await page.keyboard.up(key);
}

export const text = (page, id, pattern) =>
  until(page, ([id, source]) => RegExp(source).test(document.getElementById(id).textContent), [id, pattern.source]);

/**
 * Builds a Vite project's page with the packages of an example, and returns the folder that it is in.
 * That happens in a copy, since tests run side by side.
 */
export function buildWithVite(project, example = "examples/realm") {
  const [packages, cwd] = [join(ROOT, example, "node_modules"), scratchFolder()];
  assert.ok(existsSync(packages), `first run "make setup", or "npm ci" in ${example}`);
  cpSync(join(ROOT, project), cwd, { recursive: true, filter: (path) => basename(path) !== "node_modules" });
  symlinkSync(packages, join(cwd, "node_modules"));
  execFileSync(join(packages, ".bin/vite"), ["build", "--configLoader", "runner"], { cwd, stdio: "pipe" });
  return join(cwd, "dist");
}

export const FESTIVAL_CONFIG = "examples/festival/config.yaml";

/** Builds the page of examples/festival, and returns the options of `serve` for it. */
export const festivalServer = () => ({
  config: FESTIVAL_CONFIG,
  env: { VICINITY_STATIC: buildWithVite("examples/festival", "examples/festival"), VICINITY_STORE_DIR: "data" },
});
