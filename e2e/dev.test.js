import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { develop, newGame, newTableGame } from "./harness/dev.js";
import { browserTest, openPage, ROOT, until } from "./harness/index.js";
import { launch } from "./harness/programs.js";

const viewport = { width: 390, height: 400 };
const overlay = (page) => page.locator("#vicinity-dev");
/** These wait through reloads, and for as long as a link may take on a busy machine. */
const patiently = { timeout: 180_000 };
const shows = (page, text) => overlay(page).filter({ hasText: text }).waitFor(patiently);
const holds = (page, condition) => page.waitForFunction(condition, undefined, { ...patiently, polling: 50 });

/** Joins Eve, with a prop that throws if it is made a string. Returns her page, which has her `room`. */
async function joinWithBadProp(t, url, type, prop) {
  const page = await openPage(t, `${url}sdk/vicinity.js`);
  await page.evaluate(
    async ([type, prop]) => {
      const { connect } = await import("/sdk/vicinity.js");
      const client = await connect({ name: "Eve", transport: "websocket" });
      window.room = await client.join(type, { props: { [prop]: { toString: 0 } } });
    },
    [type, prop],
  );
  return page;
}

browserTest("a rule is edited in mid-game, and nobody leaves", async (t) => {
  const game = await develop(t, newTableGame());
  const [ada, bob] = [await openPage(t, game.url, { viewport }), await openPage(t, game.url, { viewport })];
  for (const page of [ada, bob]) await until(page, () => window.room?.entities.size === 1);
  const add = (page, n) => page.evaluate((n) => room.request("add", n), n);
  const eventsOf = (page) => page.evaluate(() => events);
  assert.equal((await add(ada, 5)).Edition, "first");

  game.edit("main.go", '"first"', '"second" +');
  for (const page of [ada, bob]) await shows(page, /main\.go:\d+.*syntax error/);
  assert.deepEqual(await add(bob, 1), { Edition: "first", Count: 6, Joins: 2, Drops: 0 });
  for (const page of [ada, bob]) assert.deepEqual(await eventsOf(page), []);
  assert.match(game.output(), /main\.go:\d+.*syntax error/);

  game.edit("main.go", '"second" +', '"second"');
  for (const page of [ada, bob]) {
    await holds(page, () => events.length > 0 && client.seated);
    await overlay(page).waitFor({ state: "detached" });
  }
  assert.deepEqual(await add(ada, 1), { Edition: "second", Count: 7, Joins: 2, Drops: 0 });
  for (const page of [ada, bob]) assert.deepEqual(await eventsOf(page), ["reconnecting", "connected"]);

  game.edit("public/index.html", "Table", "Round table");
  for (const page of [ada, bob])
    await holds(page, () => window.room && document.body.textContent.includes("Round table"));
  const { Count, Joins } = await add(ada, 0);
  assert.deepEqual({ Count, Joins }, { Count: 7, Joins: 2 });

  await ada.evaluate(() => room.send("panic"));
  for (const page of [ada, bob]) await shows(page, /panic: <b>on purpose<\/b>[\s\S]*main\.go:\d+/);
  await bob.getByRole("button", { name: "Dismiss" }).click();
  assert.equal(await overlay(bob).count(), 0);

  // The pages' room has closed, so the next restart reloads them.
  await holds(ada, () => events.includes("close"));
  game.edit("config.yaml", "60s", "61s");
  await holds(ada, () => window.room && !events.includes("close"));
  assert.equal((await add(ada, 0)).Count, 0);
});

browserTest("the game with no Go is played under dev", async (t) => {
  const game = await develop(t, newGame("plain"));
  const init = () => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.drawn = {};
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
      drawn[text] = { x, y };
      fillText.call(this, text, x, y);
    };
  };
  const [ada, bob] = [await openPage(t, game.url, { viewport, init }), await openPage(t, game.url, { viewport, init })];
  for (const page of [ada, bob]) await until(page, () => Object.keys(drawn).length === 2);
  await ada.locator("canvas").click({ position: { x: 100, y: 120 } });
  await until(ada, () => drawn.You.x < 290);
  await ada.getByLabel("Message").fill("<hello>");
  const sent = await ada.evaluate(() => {
    const { send } = WebSocket.prototype;
    let count = 0;
    WebSocket.prototype.send = function (data) {
      if (typeof data !== "string" && new TextDecoder().decode(data).includes("<hello>")) count++;
      send.call(this, data);
    };
    for (let click = 0; click < 2; click++) document.querySelector("form button").click();
    return count;
  });
  assert.equal(sent, 1, "a second click sends the line again");
  await until(bob, () => drawn["<hello>"]);

  const eve = await joinWithBadProp(t, game.url, "lawn", "color");
  await until(bob, () => drawn.Eve);
  await eve.evaluate(() => {
    room.send("chat", { toString: 0 });
    room.send("chat", "still drawn");
  });
  await until(bob, () => drawn["still drawn"]);
});

/** Stands in for `npm install`, with what the realm has installed. Returns the folder of the programs. */
function install(folder) {
  const installed = join(ROOT, "examples/realm/node_modules");
  const modules = join(folder, "node_modules");
  mkdirSync(join(modules, "@vicinity-runtime"), { recursive: true });
  for (const name of ["vite", "typescript"]) symlinkSync(join(installed, name), join(modules, name));
  symlinkSync(join(ROOT, "client/js"), join(modules, "@vicinity-runtime/client"));
  return join(installed, ".bin");
}

browserTest("behind Vite's proxy, a page shows a broken map and plays on the mended one", async (t) => {
  const folder = newGame("vite");
  const options = {
    cwd: folder,
    env: { ...process.env, NO_COLOR: "1", PATH: `${install(folder)}:${process.env.PATH}` },
  };
  execFileSync("sh", ["-c", "tsc && vite build"], options);
  // The network is this file's own, so the port that the template names is free.
  const game = await develop(t, folder, "127.0.0.1:8080");
  const vite = await launch("vite", ["--host", "127.0.0.1"], options, /Local: +(http:\S+\/)/);
  t.after(() => vite.stop());
  const page = await openPage(t, vite.match[1], { viewport });
  await until(page, () => document.querySelector("canvas").width === 800);
  await joinWithBadProp(t, game.url, "courtyard", "hue");
  await page.locator("canvas").click({ position: { x: 70, y: 60 } });
  await until(page, () => document.body.textContent.includes("You are in the orchard."));
  await page.evaluate(() => {
    window.sameLoad = true;
  });

  game.edit("courtyard.tmj", '"orchard"', "orchard");
  await shows(page, "courtyard.tmj");
  game.edit("courtyard.tmj", "orchard", '"vineyard"');
  await holds(page, () => document.body.textContent.includes("You are in the vineyard."));
  await overlay(page).waitFor({ state: "detached" });
  assert.ok(await page.evaluate(() => window.sameLoad));
});
