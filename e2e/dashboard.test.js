import assert from "node:assert/strict";
import { createServer } from "node:http";
import { browserTest, openPage, serve, until } from "./harness/index.js";

const NAME = '<img src=x onerror=hacked=1><b>&lt;"</b>';
const ROOM = "../<script>hacked=1</script>?a=#";
const TOKEN = "a-token-for-this-test";

const start = async (t, env, park = {}) => {
  const server = await serve(t, { config: { rooms: { park: { view: { radius: 50 }, ...park } } }, env });
  return Object.assign(server, { adminURL: await server.dashboard() });
};

/** Joins players from one page. `heard` lists their announcements and why they left. */
async function join(t, server, places, roomId = ROOM) {
  const page = await openPage(t, `${server.url}healthz`);
  await page.evaluate(
    async ([id, places]) => {
      const { connect } = await import("/sdk/vicinity.js");
      window.heard = [];
      for (const [name, x] of Object.entries(places)) {
        localStorage.clear();
        sessionStorage.clear();
        const room = await (await connect(`ws://${location.host}/ws`, { name })).join("park", { id });
        room.onMessage("announcement", ({ text }) => heard.push(`${name}: ${text}`));
        room.on("close", (reason) => heard.push(`${name}: ${reason.code} ${reason.message}`));
        setInterval(() => room.move({ x, y: 0, z: Math.random() }), 50);
      }
    },
    [roomId, places],
  );
  return page;
}

const shows = (page, id, pattern) =>
  until(page, ([id, source]) => new RegExp(source).test(document.getElementById(id).textContent), [id, pattern.source]);

async function answer(page, text, field = "#answer") {
  await page.fill(field, text);
  await page.press(field, "Enter");
}

/** Runs in the page: returns the first pixel of a colour in a canvas. */
function find([selector, colour]) {
  const canvas = document.querySelector(selector);
  if (!canvas) return undefined;
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const at = data.findIndex((_, i) => i % 4 === 0 && colour.every((part, c) => Math.abs(data[i + c] - part) < 3));
  return at >= 0 && { x: (at / 4) % canvas.width, y: Math.floor(at / 4 / canvas.width) };
}

browserTest("the dashboard signs in, charts ticks, picks a player named in markup, and acts", async (t) => {
  const server = await start(t, { VICINITY_ADMIN_TOKEN: TOKEN });
  const players = await join(t, server, { [NAME]: 0, Near: 30, Far: 200 });
  const page = await openPage(t, undefined, { viewport: { width: 1200, height: 860 } });
  const hosts = new Set();
  page.on("request", (request) => hosts.add(new URL(request.url()).host));
  await page.goto(server.adminURL);
  await answer(page, "wrong", "#token");
  await shows(page, "sign-in-detail", /refused/);
  await answer(page, TOKEN, "#token");

  await shows(page, "nodes", /local1 room · 3 players/);
  await shows(page, "figures", /Players on WebRTC3/);
  await until(page, find, ["#groups canvas", [0x5f, 0xd3, 0xa6]]);
  assert.equal(await page.textContent("#room-name"), ROOM);

  await page.getByRole("button", { name: NAME }).click();
  await shows(page, "link", /TransportWebRTCRound trip[\d.]+ msLoss[\d.]+%In view1View radius50/);
  assert.equal(await page.textContent("#picked-name"), NAME);
  await page.click("#map", { position: await until(page, find, ["#map", [0x5a, 0xa9, 0xf0]]) });
  await shows(page, "picked", /^\s*Far[\s\S]*In view0/);

  await page.click("#announce");
  await answer(page, "Back soon");
  await until(players, () => heard.filter((line) => line.endsWith(": Back soon")).length === 3);
  await page.getByRole("button", { name: NAME }).click();
  await shows(page, "picked-name", /img/);
  await page.click("#kick");
  assert.equal(await page.textContent("#question"), `Kick ${NAME}?`);
  assert.equal(await page.locator("body :is(b, script), img:not(header > img)").count(), 0);
  await answer(page, "markup");
  await until(players, (line) => heard.includes(line), `${NAME}: kicked markup`);
  await shows(page, "picked-id", /has left this room/);
  await shows(page, "figures", /Players on WebRTC2Players on WebSocket0/);
  await page.click("#close");
  await answer(page, "over");
  await until(players, () => heard.includes("Far: room_closed over"));
  await shows(page, "room-absent", /has closed/);

  assert.equal(await page.evaluate(() => window.hacked), undefined);
  assert.deepEqual([...hosts], [new URL(server.adminURL).host]);
});

browserTest("the dashboard mutes, bans and lifts, and the page learns why and until when", async (t) => {
  const server = await start(t);
  const player = await openPage(t, `${server.url}healthz`);
  const enter = (name) =>
    player.evaluate(async (name) => {
      const { connect } = await import("/sdk/vicinity.js");
      const tell = ({ code, ban }) => {
        const minutes = ban.until && Math.round((ban.until - Date.now()) / 60_000);
        document.body.append(`[${code} ${minutes} ${ban.reason}]`);
      };
      try {
        const client = await connect(`ws://${location.host}/ws`, { name, key: "the-same-guest-every-time" });
        client.on("state", (state, reason) => (state === "closed" ? tell(reason) : document.body.append(state)));
        window.room = await client.join("park");
        room.on("error", tell);
        document.body.textContent = "playing";
      } catch (error) {
        tell(error);
      }
    }, name);
  const playerShows = (text) => until(player, (text) => document.body.textContent === text, text);
  await enter(NAME);
  const page = await openPage(t, server.adminURL, { viewport: { width: 390, height: 800 } });
  await page.getByRole("button", { name: NAME }).click();

  await page.click("#mute");
  await page.selectOption("#ban-type", "park");
  await page.selectOption("#ban-for", "");
  await page.click("#ban-confirm");
  await shows(page, "bans", /^~\S+muted in park for good/);
  await player.evaluate(() => room.send("chat", "hello"));
  await playerShows("playing[muted undefined ]");

  // It is too long for a close frame.
  const reason = `${NAME} ${"荒らし".repeat(40)}`;
  await page.click("#ban");
  assert.equal(await page.textContent("#ban-question"), `Ban ${NAME}?`);
  await page.fill("#ban-reason", reason);
  await page.selectOption("#ban-for", "168h");
  await page.click("#ban-confirm");
  const banned = `[banned ${168 * 60} ${reason}]`;
  await playerShows(`playing[muted undefined ]${banned}`);
  await shows(page, "ban-count", /^2$/);
  assert.ok((await page.textContent("#bans")).includes(reason));
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);

  await server.stop();
  await server.start();
  await enter("Again");
  await until(player, (start) => document.body.textContent.split(start).length === 3, "[banned ");
  await page.goto(await server.dashboard());
  await page.getByRole("button", { name: "banned until" }).click();
  await page.click("#confirm");
  await shows(page, "ban-count", /^1$/);
  await enter("Again");
  await playerShows("playing");
  assert.equal(await page.evaluate(() => window.hacked), undefined);
});

browserTest("on a phone, the dashboard keeps what is picked and typed, and shows what is silent or gone", async (t) => {
  const server = await start(t, {}, { persistent: true, start: ["hall"] });
  const players = await join(t, server, { Ada: 0 }, "den");
  const page = await openPage(t, undefined, { viewport: { width: 375, height: 667 } });
  const isOnScreen = (id) =>
    page.locator(id).evaluate((shown) => {
      const { top, bottom, left, right } = shown.getBoundingClientRect();
      return bottom > top && top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth;
    });

  // The Go tests cover how the server judges other nodes and lists parcels. Here they are added to its answers.
  let others = [{ id: "B", name: "b", rooms: 2, players: 5, state: "ready" }];
  const [own] = (await (await fetch(`${server.adminURL}api/nodes`)).json()).nodes;
  const nodes = [{ ...own, state: "ready" }];
  await page.route("**/api/health?", (route) => route.fulfill({ json: { nodes: [...nodes, ...others] } }));
  const deliveries = [{ name: "pay", value: { gold: 5 }, refusals: [{ message: "the bag is full" }] }];
  const parcel = { id: "1", from: { room: "den" }, to: { player: "bo" }, sent: new Date(), deliveries };
  const parcels = [
    { ...parcel, state: "kept" },
    { ...parcel, id: "2", state: "outbound", sent: new Date(Date.now() + 600_000) },
  ];
  await page.route("**/api/deliveries?*", (route) => route.fulfill({ json: { parcels, damaged: [] } }));
  await page.goto(server.adminURL);

  await shows(page, "deliveries", /^pay from den to borefused and kept.*the bag is full/);
  await shows(page, "deliveries-summary", /^1 found/);
  await page.click("#find");
  await answer(page, "ADA", "#find-text");
  await page.click("#found button");
  await shows(page, "picked-name", /^Ada$/);
  // A lone player in a room with no bounds is in the middle of the map.
  const dot = await until(page, find, ["#map", [0xff, 0x7a, 0x66]]);
  const map = await page.locator("#map").boundingBox();
  assert.ok(Math.hypot(dot.x - map.width / 2, dot.y - map.height / 2) < 20, JSON.stringify([dot, map]));

  const tooLong = "x".repeat(1001);
  await page.click("#announce");
  await answer(page, tooLong);
  await shows(page, "problem", /^Text is 1001 bytes, and the limit is 1000\.$/);
  assert.equal(await page.inputValue("#answer"), tooLong);
  assert.ok(await isOnScreen("#problem"));
  await page.keyboard.press("Escape");
  await page.click("#move");
  assert.deepEqual(await page.locator("#choice option").allTextContents(), ["The least loaded node", "b (5 players)"]);
  await page.keyboard.press("Escape");

  await players.evaluate(() => {
    WebSocket.prototype.send = RTCDataChannel.prototype.send = () => {};
  });
  await shows(page, "link", /Transportsilent for \d+ sRound trip–Loss100%/);

  await page.click("#nodes li:nth-child(2) button");
  others = [{ ...others[0], state: "silent", silentSeconds: 7 }];
  await shows(page, "health", /^b is silent$/);
  await shows(page, "nodes", /bsilent for 7 s · had 2 rooms/);
  others = [];
  await shows(page, "figures", /b has gone/);
  assert.ok(await page.isDisabled("#drain"));

  await page.click("#saved-rooms-refresh");
  await page.locator("#saved-rooms button", { hasText: /^den/ }).click();
  // The notice goes away by itself, so the page notes where it appears.
  await page.evaluate(() => {
    const notice = document.getElementById("notice");
    new MutationObserver(() => {
      window.noticeBox ??= notice.getBoundingClientRect().toJSON();
    }).observe(notice, { attributes: true });
  });
  await answer(page, "den");
  await shows(page, "notice", /Deleted den/);
  const box = await page.evaluate(() => noticeBox);
  assert.ok(box.height > 0 && box.top >= 0 && box.bottom <= 667, JSON.stringify(box));
  await shows(page, "room-absent", /has closed/);
  await shows(page, "rooms", /^hallpark · 0\/\d+/);
  assert.equal(await page.textContent("#room-name"), "den");
  assert.ok(await page.isHidden("#close"));
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
});

browserTest("the dashboard moves a room, pages and frees deliveries, and notices a frozen server", async (t) => {
  const server = await start(t, {}, { start: ["hall"] });
  const page = await openPage(t, undefined, { viewport: { width: 1200, height: 860 } });

  // The Go tests cover what these routes do. Here the subject is what the page asks of them.
  const [own] = (await server.admin("health")).nodes;
  const nodes = [own, { id: "B", name: "b", rooms: 0, players: 0 }].map((node) => ({ ...node, state: "ready" }));
  let thawed = Promise.resolve();
  await page.route("**/api/health?", (route) => thawed.then(() => route.fulfill({ json: { nodes } })));
  const key = `parcel.${"0f".repeat(16)}`;
  const kept = (id) => {
    const deliveries = [{ name: id, value: 5 }];
    return { id, state: "kept", from: { room: "hall" }, to: { player: "bo" }, sent: new Date(), deliveries };
  };
  const pages = {
    "": { parcels: [kept("first")], damaged: [], next: "first" },
    first: { parcels: [kept("second")], damaged: [`the document at key ${key} is damaged`] },
  };
  await page.route("**/api/deliveries?*", (route) => {
    const after = new URL(route.request().url()).searchParams.get("after");
    return route.fulfill({ json: pages[after] });
  });
  const posted = [];
  await page.route(/api\/(move|resend-parcel|delete-parcel)$/, (route) => {
    posted.push([route.request().url().split("/").at(-1), route.request().postDataJSON()]);
    return route.fulfill({ json: {} });
  });
  const confirm = async (choice) => {
    if (choice) await page.selectOption("#choice", choice);
    await page.click("#confirm");
    await page.locator("#dialog").waitFor({ state: "hidden" });
  };
  await page.goto(server.adminURL);

  await shows(page, "nodes", /b0 rooms/);
  await page.click("#move");
  await confirm("B");
  await shows(page, "notice", /Moved hall/);

  await shows(page, "deliveries", /^first from hall/);
  await page.click("#deliveries-next");
  await page.locator("#deliveries button", { hasText: "second" }).click();
  await confirm("resend-parcel");
  // Each action leaves the list on the page that it was on.
  await page.locator("#deliveries button", { hasText: "second" }).click();
  await confirm("delete-parcel");
  await page.locator("#deliveries button", { hasText: "Damaged" }).click();
  await confirm();
  assert.deepEqual(posted, [
    ["move", { room: "hall", node: "B" }],
    ["resend-parcel", { parcel: "second" }],
    ["delete-parcel", { parcel: "second" }],
    ["delete-parcel", { parcel: key }],
  ]);
  assert.ok(await page.isHidden("#deliveries-next"));
  await page.click("#deliveries-refresh");
  await shows(page, "deliveries", /^first from hall/);

  await shows(page, "health", /^ready$/);
  let thaw;
  thawed = new Promise((resolve) => {
    thaw = resolve;
  });
  await shows(page, "health", /^waiting for an answer$/);
  thaw();
  await shows(page, "health", /^ready$/);
});

browserTest("a page from another origin can neither read nor drive the admin listener", async (t) => {
  const server = await start(t);
  const site = createServer((_, response) => response.end("another origin"));
  await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve));
  t.after(() => site.close().closeAllConnections());
  const page = await openPage(t, `http://127.0.0.1:${site.address().port}/`);
  const read = await page.evaluate(async (admin) => {
    const drain = { method: "POST", body: "{}", headers: { "Content-Type": "application/json" } };
    const tries = [
      fetch(`${admin}api/rooms`),
      fetch(`${admin}metrics`, { mode: "no-cors" }),
      fetch(`${admin}api/drain`, drain),
      fetch(`${admin}api/drain`, { ...drain, mode: "no-cors" }),
    ];
    return (await Promise.allSettled(tries)).map(({ status }) => status);
  }, server.adminURL);
  assert.deepEqual(read, Array(4).fill("rejected"));

  await page.goto(server.adminURL);
  await shows(page, "health", /^ready$/);
  await page.click("#drain");
  await shows(page, "detail", /No other node can take its rooms/);
  await page.click("#confirm");
  await shows(page, "notice", /has begun to drain. Its rooms stay on it/);
  await shows(page, "health", /^local is draining$/);
  assert.equal((await fetch(`${server.url}readyz`)).status, 503);
});
