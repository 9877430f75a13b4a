import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

test("the npm package imports, and its declarations type a game", (t) => {
  const cwd = mkdtempSync(join(tmpdir(), "vicinity-npm-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  const run = (command, ...args) => {
    const { status, stdout, stderr } = spawnSync(command, args, { cwd, encoding: "utf8" });
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  };
  run("npm", "pack", here(".."));
  run("npm", "install", "--offline", "--no-audit", "--no-fund", "--prefix", cwd, `./${readdirSync(cwd)[0]}`);
  assert.ok(!readdirSync(join(cwd, "node_modules/@vicinity-runtime/client")).includes("test"));

  const script = 'console.log(Object.keys(await import("@vicinity-runtime/client")).join())';
  assert.equal(
    run(process.execPath, "--input-type=module", "-e", script),
    "Client,Entity,Room,VicinityError,connect,lastingKey\n",
  );

  const status = 'console.log(Object.keys(await import("@vicinity-runtime/client/status")).join())';
  assert.equal(run(process.execPath, "--input-type=module", "-e", status), "Status\n");

  cpSync(here("testdata/game.ts"), join(cwd, "game.mts"));
  const flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "game.mts"];
  run(process.execPath, here("../../../node_modules/typescript/bin/tsc"), ...flags);
});
