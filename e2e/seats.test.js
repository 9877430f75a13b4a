import assert from "node:assert/strict";
import { join } from "node:path";
import { enter, events, happened, heard, player, say, serveField, walkInSight } from "./field.js";
import { browserTest, openFirefox, openPage, ROOT, relay, serve, until } from "./harness/index.js";

const KEY = "one key for two devices";

/** Connects the page's `client`, and joins nothing. */
const connect = (page) =>
  page.evaluate(async () => {
    window.client = await (await import("/sdk/vicinity.js")).connect();
    return client.player.id;
  });

browserTest("a leave concerns the room that it was called on", async (t) => {
  const page = await player(t, await serveField(t), "Ada");
  const outcome = await page.evaluate(async () => {
    const [match] = await Promise.all([client.join("field", { id: "match" }), room.leave()]);
    const rooms = await client.list("field");
    return [match.closed, client.room?.id, rooms.map(({ id, players }) => `${id} ${players}`)];
  });
  assert.deepEqual(outcome, [false, "match", ["one 0", "match 1"]]);
});

browserTest("a laptop whose link returns does not displace the phone that has logged in since", async (t) => {
  const server = await serveField(t);
  const link = await relay(t, server);
  const laptop = await player(t, link, "Ada", { key: KEY });
  link.swallow();
  const phone = await player(t, server, "Ada", { key: KEY });
  link.cut();
  await happened(laptop, "close replaced");
  assert.deepEqual(await phone.evaluate(async () => [(await client.list("field"))[0].players, room.closed]), [
    1,
    false,
  ]);
});

browserTest(
  "with reload set, a page that reloads in a full room keeps its seat, and others see no leave",
  async (t) => {
    const server = await serveField(t, undefined, { max_players: 2, reload: "1m" });
    const [ada, bob] = [await player(t, server, "Ada"), await player(t, server, "Bob")];
    await walkInSight(ada, 5, bob);
    const seat = () => ada.evaluate(() => [room.self.entityId, room.self.position.x]);
    const before = await seat();
    for (const round of [1, 2]) {
      await Promise.all([say(ada, ["to Bob"]), say(bob, ["to Ada"])]);
      assert.deepEqual([(await heard(bob, round)).length, await heard(ada, 1)], [round, ["to Ada"]]);
      await ada.reload();
      await assert.rejects(player(t, server, "Cy"), /max_players/);
      await enter(ada, "Ada");
      assert.deepEqual(await seat(), before);
    }
    await walkInSight(ada, 8, bob);
    assert.ok(!(await events(bob)).includes("leave Ada"));

    await ada.evaluate(() => client.close());
    await happened(bob, "leave Ada");
  },
);

browserTest(
  "Firefox, which closes a page's socket before pagehide, keeps its seat over a reload too",
  async (t) => {
    const [server, fox] = await Promise.all([serveField(t, undefined, { reload: "1m" }), openFirefox(t)]);
    await fox.goto(server.url);
    await enter(fox, "Fox");
    const before = await fox.evaluate(() => room.self.entityId);
    await fox.goto(`${server.url}?again`);
    await enter(fox, "Fox");
    assert.equal(await fox.evaluate(() => room.self.entityId), before);
  },
  ["firefox"],
);

browserTest("the seat of a page that does not come back is freed after the reload time", async (t) => {
  const server = await serveField(t, undefined, { reload: "200ms" });
  const [ada, bob] = [await player(t, server, "Ada"), await player(t, server, "Bob")];
  await ada.close({ runBeforeUnload: true });
  await happened(bob, "leave Ada");
});

browserTest("a player whom a join hook sends to a locked room is there after a reload and a restart", async (t) => {
  const rooms = { dungeon: { persistent: true, reload: "1m" } };
  const server = await serve(t, {
    main: "./e2e/testdata/portals",
    config: { static: join(ROOT, "e2e/testdata/player"), rooms },
  });
  const page = await openPage(t, server.url);
  await connect(page);
  await page.evaluate(async () => void (await client.join("gate")));
  const entityId = await until(page, () => client.room?.id === "@deep" && client.room.self.entityId);

  await page.reload();
  await connect(page);
  const afterReload = await page.evaluate(async () => {
    window.room = await client.join(client.heldRoom.type, { id: client.heldRoom.id });
    room.on("rejoin", () => events.push("rejoin"));
    room.on("close", ({ code }) => events.push(code));
    return room.self.entityId;
  });
  assert.equal(afterReload, entityId);

  await server.stop("SIGINT");
  await server.start();
  assert.equal(await until(page, () => events[0]), "rejoin");
});

browserTest("a client tries at once when the browser comes online, or its page is shown", async (t) => {
  const server = await serveField(t);
  const link = await relay(t, server);
  // Left to itself, it would wait for at least half an hour.
  const page = await player(t, link, "Ada", { reconnect: { minDelay: 3_600_000, maxDelay: 3_600_000 } });
  const becomes = (state) => until(page, (state) => client.state === state, state);

  await page.context().setOffline(true);
  link.cut();
  await becomes("reconnecting");
  await page.context().setOffline(false);
  await becomes("connected");

  link.cut();
  await becomes("reconnecting");
  // Playwright keeps every page visible, so the event is made here.
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await becomes("connected");
});

browserTest("a tab that gets no pagehide is the same guest when it is loaded again", async (t) => {
  const server = await serveField(t);
  const init = () => addEventListener("pagehide", (event) => event.stopImmediatePropagation(), true);
  const page = await openPage(t, server.url, { init });
  const guest = await connect(page);
  await page.reload();
  assert.equal(await connect(page), guest);

  await page.addInitScript(() => Object.defineProperty(document, "wasDiscarded", { value: true }));
  await page.goto(`${server.url}?restored`);
  assert.equal(await connect(page), guest);
});

browserTest("a lasting key outlasts the tab, and lasts as long as the page in a sandboxed frame", async (t) => {
  const server = await serveField(t);
  const page = await openPage(t, server.url);
  const keys = (frame) =>
    frame.evaluate(async (sdk) => {
      const { lastingKey } = await import(sdk);
      return [lastingKey("my-game"), lastingKey("my-game"), lastingKey("another-game")];
    }, `${server.url}sdk/vicinity.js`);
  const first = await keys(page);
  const otherTab = await page.context().newPage();
  await otherTab.goto(server.url);
  assert.deepEqual(await keys(otherTab), first);

  // Such a frame has an origin of its own, so a portal serves its modules with this header.
  await page.route("**/sdk/*", async (route) => {
    await route.fulfill({
      response: await route.fetch(),
      headers: { "Access-Control-Allow-Origin": "*", "Content-Type": "text/javascript" },
    });
  });
  await page.setContent('<iframe sandbox="allow-scripts" srcdoc="the game"></iframe>');
  const [, sandboxed] = page.frames();
  await assert.rejects(
    sandboxed.evaluate(() => localStorage.length),
    /SecurityError/,
  );
  const [key, again, another] = await keys(sandboxed);
  assert.deepEqual([key.length, key === again, key === another], [32, true, false]);
});
