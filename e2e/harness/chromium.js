import { chromium } from "playwright-core";
import { findProgram } from "./programs.js";

export const chromiumPath = findProgram("chromium", "chromium-browser", "google-chrome");

export const CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--no-proxy-server"];

/** One browser serves the whole file. */
let launched;

/**
 * Opens a Playwright page in a context of its own, until the test ends. `init` is a function to run before the
 * page's scripts, and the other options are those of a context. `page.problems` collects uncaught errors.
 */
export async function openPage(t, url, { init, ...options } = {}) {
  launched ??= chromium.launch({ executablePath: chromiumPath, args: CHROMIUM_FLAGS });
  const context = await (await launched).newContext({ viewport: { width: 800, height: 600 }, ...options });
  t.after(() => context.close());
  if (init) await context.addInitScript(init);
  return openPageIn(t, context, url);
}

/** Opens a page in a Playwright context, and collects its errors for the test to report. */
export async function openPageIn(t, context, url) {
  const page = await context.newPage();
  page.problems = [];
  page.on("pageerror", (error) => page.problems.push(error.stack || error.message));
  page.failedRequests = [];
  page.on("requestfailed", (request) => page.failedRequests.push(`${request.url()}: ${request.failure().errorText}`));
  t.pages?.push(page);
  if (url) await page.goto(url);
  return page;
}

export async function closeChromium() {
  await (await launched)?.close();
}
