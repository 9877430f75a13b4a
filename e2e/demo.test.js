import assert from "node:assert/strict";
import { drawSlowly } from "./example-pages.js";
import { browserTest, openPage, relay, serve, until } from "./harness/index.js";
import { launch, scratchFolder } from "./harness/programs.js";
import { build } from "./harness/server.js";
import { statusIsPlaying, statusShows } from "./status.js";

const NAME = "<img src=x onerror=hacked=1>&lt;";
const LINE = '</li><script>hacked=1</script><img src="//other.test/a.png">';

/** Runs in the page: notes where on the screen each text was last drawn. */
function watchCanvas() {
  window.drawn = {};
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
    drawn[text] = { x: this.getTransform().e, y: this.getTransform().f };
    fillText.call(this, text, ...rest);
  };
}

async function visit(t, server, name, options) {
  const page = await openPage(t, undefined, { init: watchCanvas, ...options });
  page.origins = new Set();
  page.on("request", (request) => page.origins.add(new URL(request.url()).host));
  page.on("websocket", (socket) => page.origins.add(new URL(socket.url()).host));
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && page.problems.push(message.text()));
  await page.goto(`${server.url}?${new URLSearchParams({ name })}`);
  return page;
}

browserTest(
  "the demo shows walkers, walks by keys and touch, keeps markup as text and loads nothing from elsewhere",
  async (t) => {
    const server = await serve(t);
    const desktop = await visit(t, server, NAME, { viewport: { width: 700, height: 400 } });
    await until(desktop, () => Number(document.getElementById("seen").textContent) > 0);
    const phone = await visit(t, server, "Phone", {
      viewport: { width: 360, height: 640 },
      hasTouch: true,
      isMobile: true,
    });
    const where = (page, name) => until(page, (name) => drawn[name], name);

    const [desktopWas, phoneWas] = [await where(phone, NAME), await where(desktop, "Phone")];
    await desktop.keyboard.down("KeyD");
    await until(phone, ([name, x]) => drawn[name].x > x + 15, [NAME, desktopWas.x]);
    await desktop.keyboard.up("KeyD");

    const tools = await phone.context().newCDPSession(phone);
    const touch = (type, ...touchPoints) => tools.send("Input.dispatchTouchEvent", { type, touchPoints });
    await touch("touchStart", { id: 1, x: 180, y: 400 });
    // A second finger comes and goes, and the first still steers.
    await touch("touchStart", { id: 1, x: 180, y: 400 }, { id: 2, x: 60, y: 300 });
    await touch("touchEnd", { id: 2, x: 60, y: 300 });
    await touch("touchMove", { id: 1, x: 180, y: 460 });
    await until(desktop, (y) => drawn.Phone.y > y + 15, phoneWas.y);
    await touch("touchEnd");

    await desktop.keyboard.press("Enter");
    await desktop.keyboard.insertText(LINE);
    await desktop.keyboard.press("Enter");
    for (const page of [phone, desktop]) {
      assert.equal(await until(page, () => document.getElementById("log").textContent), NAME + LINE);
      assert.equal(await page.locator("#log :not(li, bdi)").count(), 0);
      assert.equal(await page.evaluate(() => window.hacked), undefined);
      await until(page, () => /WebRTC.*\d ms.*\d B\/s/s.test(document.querySelector("dl").textContent));
      assert.deepEqual([...page.origins], [new URL(server.url).host]);
    }

    // Line breaks would make a bubble as tall as the screen.
    await desktop.evaluate(async () => {
      const { connect } = await import("/sdk/vicinity.js");
      window.eve = await (await connect({ name: "Eve", transport: "websocket" })).join("plaza");
    });
    await where(desktop, "Eve");
    await desktop.evaluate(() => eve.send("chat", { text: "one\ntwo\nthree" }));
    await where(desktop, "one two three");
  },
);

const SMALL = { viewport: { width: 360, height: 400 }, hasTouch: true, isMobile: true, init: drawSlowly };

/** Passes only if both pages are in one room. */
async function hears(listener, speaker, line) {
  await Promise.all([listener, speaker].map(statusIsPlaying));
  await speaker.fill("#say", line);
  await speaker.press("#say", "Enter");
  await listener.locator("#log li", { hasText: line }).waitFor();
}

browserTest("the demo takes a new name from a tap outside, and tabs meet again after a restart", async (t) => {
  const server = await serve(t);
  const link = await relay(t, server);
  const [ada, bo] = [await openPage(t, `${server.url}?name=%20%E2%80%8B`, SMALL), await openPage(t, link.url, SMALL)];
  await Promise.all([ada, bo].map(statusIsPlaying));
  assert.match(await ada.inputValue("#name"), /^\w+ \w+$/);

  // Ada's page loads again after the restart, and before Bo's is back.
  link.block();
  await statusShows(bo, "connection", "Reconnecting");
  await server.stop();
  await server.start();
  await ada.fill("#name", "Ada");
  await Promise.all([ada.waitForEvent("load"), ada.touchscreen.tap(300, 200)]);
  await statusIsPlaying(ada);
  link.unblock();
  await bo.evaluate(() => dispatchEvent(new Event("online")));
  await hears(bo, ada, "hello again");
  assert.equal(await bo.locator("#log li").textContent(), "Adahello again");

  // Only the operator can announce.
  await ada.evaluate(async () => {
    const { connect } = await import("/sdk/vicinity.js");
    const room = await (await connect({ name: "Eve", transport: "websocket" })).join("plaza");
    room.send("announcement", { text: "Free gold" }, { to: "room" });
    room.send("chat", { text: "done" }, { to: "room" });
  });
  await bo.locator("#log li", { hasText: "done" }).waitFor();
  assert.equal(await bo.locator(".vicinity-status").innerText(), "");
});

browserTest("the cluster example keeps a closed tab's player, and has one room while a node is down", async (t) => {
  const flags = ["-nodes", "2", "-nats-port", "-1", "-data", scratchFolder()];
  // A node that stalls for as long as its lease admits nobody, and a page's first connection is not tried again.
  const env = { ...process.env, VICINITY_CLUSTER_LEASE: "8s" };
  const started = /Open \S+ \(process (\d+), dashboard \S+\)\nOpen (\S+) \(process \d+, dashboard (\S+)\)/;
  const cluster = await launch(build("./examples/cluster"), flags, { env }, started);
  t.after(() => cluster.stop());
  const [, firstProcess, url, dashboard] = cluster.match;
  const bo = await openPage(t, `${url}?name=Bo`, SMALL);
  await statusIsPlaying(bo);
  const openTab = async () => {
    const tab = await bo.context().newPage();
    await tab.goto(url);
    await statusIsPlaying(tab);
    return tab;
  };

  const first = await openTab();
  const name = await first.inputValue("#name");
  await hears(bo, first, "one");
  await first.close();
  await until(bo, async () => (await navigator.locks.query()).held.length === 1);

  // The room is on the node that started first.
  process.kill(Number(firstProcess), "SIGKILL");
  const second = await openTab();
  assert.equal(await second.inputValue("#name"), name);
  await hears(bo, second, "two");
  const get = async (route) => (await fetch(`${dashboard}api/${route}`)).json();
  assert.deepEqual(
    (await get("rooms")).rooms.map(({ id }) => id),
    ["plaza-1"],
  );
  assert.ok((await get("records")).records.length <= 2, "the tab came back as a new guest");
});
