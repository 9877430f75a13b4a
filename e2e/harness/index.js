// Browser tests: a real server and real browsers in a private network. A test file needs only this module.
//
//   browserTest("the game starts", async (t) => {
//     const server = await serve(t, { main: "./examples/minimal" });
//     const page = await openPage(t, server.url);
//     await until(page, () => document.querySelector("canvas") !== null);
//   });

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { chromiumPath, closeChromium } from "./chromium.js";
import { firefoxPath } from "./firefox.js";
import { noNetwork } from "./network.js";
import { findProgram, hasAiortc } from "./programs.js";

export { openPage } from "./chromium.js";
export { openFirefox } from "./firefox.js";
export { blockUDP, relay } from "./network.js";
export { ROOT } from "./programs.js";
export { serve, signToken, startNATS } from "./server.js";

const INSTALLED = {
  chromium: () => chromiumPath,
  firefox: () => firefoxPath,
  nft: () => findProgram("nft"),
  aiortc: hasAiortc,
};
/** Generous, for busy machines and a first build: a test that passes never waits these out. */
const TEST_TIMEOUT = 300_000;
const WAIT_TIMEOUT = 30_000;

after(closeChromium);

/**
 * Declares a test, which also fails on an uncaught error in any of its pages. `needs` may list "firefox", "nft"
 * and "aiortc". A test that lacks what it needs is skipped with the reason, or fails under CI=true.
 */
export function browserTest(name, body, needs = []) {
  const missing = ["chromium", ...needs].find((program) => !INSTALLED[program]());
  const lack = noNetwork ?? (missing && `${missing} is not installed`);
  test(name, { timeout: TEST_TIMEOUT, skip: process.env.CI !== "true" && (lack ?? false) }, async (t) => {
    assert.ok(!lack, lack);
    t.pages = [];
    try {
      await body(t);
    } catch (error) {
      for (const clue of t.pages.flatMap((page) => [...page.problems, ...page.failedRequests])) t.diagnostic(clue);
      throw error;
    }
    assert.deepEqual(
      t.pages.flatMap((page) => page.problems),
      [],
    );
  });
}

/** Runs a function in a page until it returns something true, and returns that. It uses none of the page's timers. */
export async function until(page, condition, argument) {
  for (const deadline = Date.now() + WAIT_TIMEOUT; Date.now() < deadline; await pause(25)) {
    const value = await page.evaluate(condition, argument);
    if (value) return value;
  }
  throw new Error(`still false after ${WAIT_TIMEOUT} ms: ${condition} (${JSON.stringify(argument)})`);
}
