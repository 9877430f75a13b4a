import assert from "node:assert/strict";
import { join } from "node:path";
import { drawnAt, player, serveField } from "./field.js";
import { blockUDP, browserTest, openPage, ROOT, serve, until } from "./harness/index.js";
import { launch, SYSTEM_PYTHON, scratchFolder } from "./harness/programs.js";
import { build, inspect } from "./harness/server.js";

browserTest("with no config, variable or flag, Chromium plays the demo over WebRTC on the lean engine", async (t) => {
  const options = { cwd: scratchFolder(), env: {} };
  const running = await launch(build("./cmd/vicinity"), ["serve"], options, /Open (http:\S+)\s/);
  t.after(() => running.stop("SIGKILL"));
  const server = { url: running.match[1], ...inspect(t, running.output) };
  assert.equal((await server.logged("listening")).webrtc, "lean");

  const page = await openPage(t, server.url);
  await until(page, () => document.querySelector("dl").textContent.includes("WebRTC"));
  await until(page, () => Number(document.getElementById("seen").textContent) > 0);

  assert.equal(await server.metric('players{transport="webrtc"}'), 1);
  await page.close();
  const closes = (reason) => server.metric(`channel_closes_total{reason="${reason}"}`);
  while ((await closes("local")) + (await closes("peer_closed")) === 0) t.signal.throwIfAborted();
});

for (const engine of [undefined, "pion"]) {
  browserTest(
    `stock aiortc walks over WebRTC on the ${engine ?? "default"} engine, and Chromium sees it`,
    async (t) => {
      const server = await serveField(t, engine);
      const watcher = await player(t, server, "Ada");
      const args = [join(ROOT, "e2e/testdata/aiortc_player.py"), `${server.url.replace("http", "ws")}ws`];
      const python = await launch(SYSTEM_PYTHON, args, {}, /joined as (\S+)\n/);
      t.after(() => python.stop("SIGKILL"));
      await drawnAt(watcher, { id: python.match[1] }, 10);
    },
    ["aiortc"],
  );
}

/** Runs in the page: sends 1,050 bytes 60 times a second on the first data channel that opens. */
function sendLargeDatagrams() {
  window.sent = 0;
  const { createDataChannel } = RTCPeerConnection.prototype;
  RTCPeerConnection.prototype.createDataChannel = function (...args) {
    const channel = createDataChannel.apply(this, args);
    const send = () => {
      channel.send(new Uint8Array(1050).fill(1));
      sent++;
    };
    channel.addEventListener("open", () => setInterval(send, 1000 / 60));
    return channel;
  };
}

browserTest(
  "the messages that Chromium fragments after an outage arrive whole",
  async (t) => {
    const server = await serve(t, { engine: "lean", config: { limits: { datagram_rate: 1000 } } });
    const page = await openPage(t, `${server.url}healthz`, { init: sendLargeDatagrams });
    await page.evaluate(async () => {
      const { connect } = await import("/sdk/vicinity.js");
      await connect(`ws://${location.host}/ws`);
    });
    const sendsMore = async (count) => until(page, (n) => sent >= n, count + (await page.evaluate(() => sent)));
    await sendsMore(30);
    const unblock = blockUDP(t);
    await sendsMore(36);
    unblock();
    await sendsMore(180);

    assert.equal(await server.metric('drops_total{reason="invalid_datagram"}'), 0);
    // The outage itself cuts a message or two in half. Without reassembly, about a hundred fragments are lost.
    assert.ok((await server.metric('drops_total{reason="fragment"}')) <= 5);
  },
  ["nft"],
);
