import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { numbers } from "./field.js";
import { browserTest, openPage, ROOT, serve, startNATS, until } from "./harness/index.js";
import { scratchFolder } from "./harness/programs.js";

/** Runs in a page, with the recipes of docs/world.md. */
async function enter([name, id]) {
  const [{ connect }, recipes] = await Promise.all([import("/sdk/vicinity.js"), import("/chat.js")]);
  Object.assign(window, { whispered: [], published: [], friends: [], troubles: [], sockets: new Set() });
  window.WebSocket = new Proxy(WebSocket, {
    construct: (Socket, [url]) => {
      sockets.add(url);
      return new Socket(url);
    },
  });
  window.client = await connect({ name, transport: "websocket" });
  client.on("error", ({ code }) => troubles.push(code));
  window.whisper = recipes.whispers(client, (line) => whispered.push(line));
  window.publish = await recipes.worldChat(client, (line) => published.push(line));
  recipes.friendsList(client, (lines) => {
    window.friends = lines;
  });
  await client.join("town", { id });
  return client.player.id;
}

/** Runs in a page. It says a line to the other player and to the world every 20 ms, without waiting for either. */
function startTalking(other) {
  window.said = [];
  window.talker = setInterval(() => {
    const text = String(said.length);
    said.push(Promise.all([whisper(other, text), publish(text)]));
  }, 20);
}

/** Runs in a page, and resolves to the number of lines. */
async function stopTalking() {
  clearInterval(talker);
  return (await Promise.all(said)).length;
}

async function walk(page, to) {
  await page.evaluate((to) => client.room.send("door", to), to);
  await until(page, (to) => client.room?.id === to, to);
}

browserTest("two browsers on different nodes whisper while one walks through 20 doors, and lose nothing", async (t) => {
  const env = await startNATS(t);
  const site = scratchFolder();
  writeFileSync(join(site, "index.html"), '<!doctype html><link rel="icon" href="data:,">');
  copyFileSync(join(ROOT, "internal/recipes/chat.js"), join(site, "chat.js"));
  const node = (start) => {
    const config = {
      static: site,
      whispers: "anyone",
      channels: { world: { subscribe: "anyone", publish: "anyone" } },
      limits: { chat_rate: 1000, group_load: 1 },
      rooms: { town: { persistent: true, start } },
    };
    return serve(t, { main: "./e2e/testdata/doors", config, env });
  };
  const [first, second] = [await node(["home", "north"]), await node(["south"])];

  const [ada, bob] = await Promise.all([openPage(t, first.url), openPage(t, second.url)]);
  ada.id = await ada.evaluate(enter, ["Ada", "home"]);
  bob.id = await bob.evaluate(enter, ["Bob", "home"]);
  await ada.evaluate((id) => client.room.request("friends.add", id), bob.id);
  await bob.evaluate((id) => client.room.request("friends.add", id), ada.id);
  await walk(bob, "south");

  await Promise.all([ada.evaluate(startTalking, bob.id), bob.evaluate(startTalking, ada.id)]);
  for (const door of numbers(0, 20)) {
    await walk(bob, door % 2 ? "south" : "north");
    // Each door is a change of node. Waiting for the lines so far keeps a slow machine below the client's limit on requests.
    await Promise.all([ada, bob].map((page) => page.evaluate(() => said.at(-1))));
  }
  const counts = { Ada: await ada.evaluate(stopTalking), Bob: await bob.evaluate(stopTalking) };
  t.diagnostic(`lines: ${JSON.stringify(counts)}`);

  const lines = (name, format) => numbers(0, counts[name]).map((n) => `${format}: ${n}`);
  for (const [page, other] of [
    [ada, "Bob"],
    [bob, "Ada"],
  ]) {
    await until(page, (count) => published.length >= count, counts.Ada + counts.Bob);
    await until(page, (count) => whispered.length >= count, counts[other]);
    const seen = await page.evaluate(() => ({ whispered, published, troubles }));
    assert.deepEqual(seen.whispered, lines(other, `${other} whispers`));
    assert.deepEqual(seen.troubles, []);
    for (const name of ["Ada", "Bob"]) {
      const theirs = seen.published.filter((line) => line.includes(name));
      assert.deepEqual(theirs, lines(name, `[world] ${name}`));
    }
  }
  assert.deepEqual(await Promise.all([ada, bob].map((page) => page.evaluate(() => sockets.size))), [1, 2]);
  await until(ada, (line) => friends.join() === line, `${bob.id} is in south`);

  await bob.evaluate(() => client.room.leave());
  await until(ada, (line) => friends.join() === line, `${bob.id} is in no room`);
  await bob.evaluate(() => client.close());
  await until(ada, () => friends.length === 0);
  await ada.evaluate((id) => whisper(id, "bye"), bob.id);
  assert.equal(await ada.evaluate(() => whispered.at(-1)), "Not sent: player_not_found");
});
