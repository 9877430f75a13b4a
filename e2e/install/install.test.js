// Run by run.sh, which leaves what it has installed in VICINITY_INSTALLED.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { browserTest, openPage, until } from "../harness/index.js";
import { HOST } from "../harness/network.js";
import { launch, scratchFolder } from "../harness/programs.js";

const installed = (path) => join(process.env.VICINITY_INSTALLED, path);

/** Runs a program in an empty folder, and returns its URL. */
async function serve(t, program, env) {
  const options = { cwd: scratchFolder(), env: { VICINITY_AUTH_GUESTS: "true", ...env } };
  const running = await launch(installed(program), ["serve", "--listen", `${HOST}:0`], options, /Open (\S+)\s/);
  t.after(() => running.stop("SIGKILL"));
  return running.match[1];
}

function assertKnowsItsCommit(program) {
  const commit = execFileSync("git", ["rev-parse", "--short=12", "main"], { cwd: installed("origin.git") });
  const version = execFileSync(installed(program), ["version"], { encoding: "utf8" });
  // A tagged commit goes by its tag.
  assert.match(version, RegExp(`^vicinity v(\\S+-${String(commit).trim()}|[\\d.]+)(\\+dirty)? \\(protocol`));
}

for (const [way, program] of [
  ["make dist", "vicinity"],
  ["go install", "bin/vicinity"],
]) {
  browserTest(`the binary from ${way} serves the demo`, async (t) => {
    const page = await openPage(t, await serve(t, program), { viewport: { width: 400, height: 300 } });
    await until(page, () => Number(document.getElementById("seen").textContent) > 0);
    await until(page, () => document.querySelector("dl").textContent.includes("WebRTC"));
    assertKnowsItsCommit(program);
  });
}

browserTest("a game module that imports Vicinity runs its own rules", async (t) => {
  const page = await openPage(t, await serve(t, "game/game"));
  await page.evaluate(async () => {
    const { connect } = await import("/sdk/vicinity.js");
    window.room = await (await connect()).join("meadow");
    room.send("plant");
  });
  await until(page, () => [...room.entities.values()].some((entity) => entity.kind === "flag"));
  assertKnowsItsCommit("game/game");
});

browserTest("a Vite and TypeScript page on another origin plays, built and in development", async (t) => {
  const sites = { dev: `http://${HOST}:5173`, preview: `http://${HOST}:4173` };
  const server = await serve(t, "vicinity", { VICINITY_ORIGINS: Object.values(sites).join() });
  const pages = {};
  for (const [name, site] of Object.entries(sites)) {
    const args = ["node_modules/vite/bin/vite.js", name, "--host", HOST];
    const vite = await launch(process.execPath, args, { cwd: installed("page") }, /Network/);
    t.after(() => vite.stop("SIGKILL"));
    pages[name] = await openPage(t, `${site}/?${new URLSearchParams({ server, name })}`);
  }
  const shows = (page, pattern) => until(page, (p) => RegExp(p).test(document.querySelector("output").value), pattern);
  await shows(pages.dev, "^webrtc.*,preview");
  await shows(pages.preview, "^webrtc.*,dev");
});
