import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { blockUDP, browserTest, openFirefox, openPage, ROOT, relay, serve, startNATS, until } from "./harness/index.js";
import { HOST } from "./harness/network.js";
import { launch } from "./harness/programs.js";
import { build } from "./harness/server.js";
import { openWithMicrophone, TONE } from "./voice.js";

const plain = { plane: "xy", spawn: [-50, 0], client_teleport: true, reconnect: "5m" };
const hall = {
  ...plain,
  voice: { radius: 15, speakers: 3 },
  zones: { meeting: { min: [100, -5], max: [140, 5], private: true } },
};
const config = {
  static: join(ROOT, "e2e/testdata/voice"),
  origins: ["*"],
  limits: { handshake_time: "60s" },
  rooms: { hall, quiet: plain },
};

/** Waits until the server has had a second's worth of packets from speakers. */
async function aSecondOfSpeech(server) {
  const received = () => server.metric("voice_packets_received_total");
  for (const goal = (await received()) + 50; (await received()) < goal; ) await pause(100);
}

const hears = (page, name) => until(page, ([name, tone]) => players[name].hears(tone), [name, TONE]);

/** Gives a player a new voice connection, and checks that nothing arrives on it while the speaker goes on. */
async function receivesNothing(server, page, name) {
  await page.evaluate((name) => players[name].voice?.close(), name);
  await page.evaluate((name) => players[name].listen(), name);
  await aSecondOfSpeech(server);
  assert.equal(await page.evaluate((name) => players[name].packets(), name), 0);
}

browserTest(
  "a recording is heard nearby, in Chromium and Firefox, and reaches nobody who may not hear it",
  async (t) => {
    const server = await serve(t, { config });
    const link = await relay(t, server);
    const [page, firefox] = await Promise.all([
      openWithMicrophone(t, server.url),
      openFirefox(t, { "media.autoplay.default": 0 }),
    ]);
    const voiceModules = () => performance.getEntriesByType("resource").filter(({ name }) => /voice/.test(name)).length;
    await page.evaluate(
      (url) => Promise.all([enter("ada", 0), enter("near", -6, url), enter("far", 30)]).then(() => {}),
      `${link.url.replace("http", "ws")}ws`,
    );
    assert.equal(await page.evaluate(voiceModules), 0);
    await page.evaluate(() => players.near.listen());
    assert.equal(await page.evaluate(() => microphonesOpened), 0);

    // A player whose microphone is refused can still listen, and ask again.
    await page.evaluate(() => players.ada.listen({ microphone: true, playback: "none" }));
    const refusal = () => [players.ada.voice.state, players.ada.voice.microphoneError?.code];
    assert.deepEqual(await page.evaluate(refusal), ["connected", "microphone_denied"]);
    await page.allowMicrophone();
    await page.evaluate(() => players.ada.voice.setMicrophone(true));
    assert.ok(await page.evaluate(() => players.ada.voice.microphone.getSettings().echoCancellation));

    // Ada is on the right.
    await until(page, (tone) => players.near.hears(tone).right > players.near.hears(tone).left + 6, TONE);
    await until(page, () => players.near.names("speaking") === "ada" && players.ada.names("speaking") === "ada");
    await until(page, () => players.near.names("audible") === "ada");
    await receivesNothing(server, page, "far");

    await firefox.goto(server.url);
    await firefox.evaluate(async () => (await enter("fox", 3)).listen());
    await until(firefox, async (tone) => Math.abs((await players.fox.recordTone()) - tone) < 25, TONE);
    await firefox.goto("about:blank");

    // Another device takes over, and one that is not there changes nothing.
    const change = async () => {
      const { voice } = players.ada;
      const old = voice.microphone;
      const { deviceId } = (await navigator.mediaDevices.enumerateDevices()).findLast((d) => d.kind === "audioinput");
      await voice.setMicrophone({ deviceId });
      const { code } = await voice.setMicrophone({ deviceId: "none" }).catch((error) => error);
      return [old.readyState, voice.microphone.getSettings().deviceId === deviceId, code];
    };
    assert.deepEqual(await page.evaluate(change), ["ended", true, "microphone_missing"]);
    await page.evaluate(() => (players.ada.voice.muted = true));
    await until(page, () => players.near.names("speaking") === "");
    await page.evaluate(() => (players.ada.voice.muted = false));
    await hears(page, "near");

    // Voice comes back after a resume, and after a room that has none.
    await page.evaluate(() => (window.stream = players.near.voice.slots[0].stream));
    link.cut();
    await until(page, () => players.near.voice.slots[0]?.speaking && players.near.voice.slots[0].stream !== stream);
    await hears(page, "near");
    await page.evaluate(() => players.near.client.join("quiet").then(() => {}));
    await until(page, () => players.near.voice.error?.code === "not_allowed" && players.near.names("audible") === "");
    await page.evaluate(() => players.near.client.join("hall", { id: "one" }).then(() => players.near.goTo(4)));
    await hears(page, "near");

    // In the meeting room, distance does not count, and the wall does.
    await page.evaluate(() =>
      Object.entries({ ada: 101, near: 99, far: 139 }).map(([name, x]) => players[name].goTo(x)),
    );
    await until(page, () => ["ada", "far"].every((name) => players[name].client.room.zone === "meeting"));
    await hears(page, "far");
    await receivesNothing(server, page, "near");

    await server.admin("mute", { player: await page.evaluate(() => players.ada.id) });
    await until(page, () => players.ada.voice.silenced);
    await receivesNothing(server, page, "far");

    const released = () => {
      const track = players.ada.voice.microphone;
      players.ada.client.close();
      return [players.ada.voice.state, track.readyState];
    };
    assert.deepEqual(await page.evaluate(released), ["closed", "ended"]);
  },
  ["firefox"],
);

browserTest(
  "of ten speakers who walk, the nearest three are heard, each in the slot that is said to be its own",
  async (t) => {
    const server = await serve(t, {
      config: { ...config, rooms: { hall: { ...hall, voice: { radius: 50, speakers: 3 } } } },
    });
    const page = await openPage(t, server.url);
    await page.evaluate(async () => {
      const speakers = await Promise.all(Array.from({ length: 10 }, (_, i) => enter(`s${i}`, 1 + 4 * i)));
      // If the speakers heard each other too, this one page would have 30 more streams to decode.
      for (const speaker of speakers) {
        for (const other of speakers) if (other !== speaker) speaker.client.block(other.id);
      }
      for (const [i, speaker] of speakers.entries()) {
        await speaker.listen({ microphone: tone(400 + 200 * i), playback: "none" });
      }
      await (await enter("ear", 0)).listen();
      window.streams = players.ear.voice.slots.map(({ stream }) => stream);
    });
    const expect = (...speakers) =>
      until(
        page,
        (want) => players.ear.slotTones().sort().join() === want,
        speakers.map((i) => `s${i} ${400 + 200 * i}`).join(),
      );
    await expect(0, 1, 2);
    // They walk past in a file, and each of them is checked in a slot.
    for (const nearest of [3, 5, 8]) {
      await page.evaluate((nearest) => {
        for (let i = 0; i < 10; i++) players[`s${i}`].walkTo(4 * (i - nearest));
      }, nearest);
      await expect(nearest - 1, nearest, nearest + 1);
    }
    await page.evaluate(() => {
      players.s0.walkTo(1);
      players.s9.walkTo(30);
      players.s8.voice.muted = true;
    });
    await expect(0, 6, 7);
    assert.ok(await page.evaluate(() => players.ear.voice.slots.every(({ stream }, i) => stream === streams[i])));
  },
);

/** Runs in the page as it loads. Playwright's `evaluate` would count as a gesture. */
function listenUntouched() {
  addEventListener("load", async () => {
    await (await enter("spatial", 1)).listen();
    await (await enter("flat", 10)).listen({ playback: "flat" });
    const { spatial, flat } = players;
    while (!spatial.voice.autoplayBlocked || !flat.voice.autoplayBlocked)
      await new Promise((resolve) => setTimeout(resolve, 20));
    console.log("blocked");
  });
  window.elements = [];
  window.Audio = new Proxy(Audio, { construct: (Element) => elements[elements.push(new Element()) - 1] });
}

browserTest("a page that has not been touched says that it is blocked, and plays after a click", async (t) => {
  const server = await serve(t, { config });
  const [speaker, page] = [await openPage(t, server.url), await openPage(t, undefined, { init: listenUntouched })];
  await speaker.evaluate(async (hertz) => (await enter("ada", 0)).listen({ microphone: tone(hertz) }), TONE);
  await Promise.all([page.waitForEvent("console", (line) => line.text() === "blocked"), page.goto(server.url)]);
  await page.mouse.click(5, 5);
  await until(page, () => !players.spatial.voice.autoplayBlocked && !players.flat.voice.autoplayBlocked);
  await hears(page, "spatial");
  // Flat playback has no direction, but it fades.
  await until(page, () =>
    elements.some(({ muted, paused, volume }) => !muted && !paused && volume.toFixed(2) === "0.51"),
  );
});

browserTest("voice is back after a live move", async (t) => {
  const env = await startNATS(t);
  const clustered = { ...config, rooms: { hall: { ...hall, start: ["one"] } } };
  const node = () => serve(t, { config: clustered, env });
  const [first] = [await node(), await node()];
  const page = await openPage(t, first.url);
  await page.evaluate(async (hertz) => {
    await (await enter("ada", 0)).listen({ microphone: tone(hertz), playback: "none" });
    await (await enter("bob", 2)).listen();
    players.bob.voice.on(
      "change",
      () => (window.lostAt ??= players.bob.voice.state === "connecting" ? Date.now() : null),
    );
  }, TONE);
  await hears(page, "bob");

  const stopped = first.stop("SIGTERM");
  await until(
    page,
    (tone) => window.lostAt && players.bob.names("speaking") === "ada" && players.bob.hears(tone),
    TONE,
  );
  t.diagnostic(`the tone was back after ${await page.evaluate(() => Date.now() - lostAt)} ms`);
  assert.equal(await stopped, 0);
});

browserTest(
  "voice goes by a TURN relay, and where UDP is blocked and there is none, the page is told why",
  async (t) => {
    const turn = await launch(build("./e2e/testdata/turn"), [HOST, "a secret"], {}, /relay at (\S+)\n/);
    t.after(() => turn.stop("SIGKILL"));
    const relayed = await serve(t, { config: { ...config, turn: { urls: [turn.match[1]], secret: "a secret" } } });
    const page = await openPage(t, relayed.url);
    await page.evaluate(async (hertz) => {
      peerOptions.iceTransportPolicy = "relay";
      await (await enter("ada", 0)).listen({ microphone: tone(hertz), playback: "none" });
      await (await enter("bob", 2)).listen();
    }, TONE);
    await hears(page, "bob");

    await page.goto((await serve(t, { config: { ...config, limits: {} } })).url);
    blockUDP(t);
    const attempt = async () => {
      const ada = await enter("ada", 0);
      const { code, message } = await ada.listen().catch((error) => error);
      return [code, message, ada.client.state];
    };
    assert.deepEqual(await page.evaluate(attempt), [
      "voice_unreachable",
      "UDP does not get through to the server's voice port, and it has no TURN relay",
      "connected",
    ]);
  },
  ["nft"],
);

/** Runs in a page. Its first voice connection fails, as if UDP were blocked. */
function failFirstCall() {
  const { addTransceiver } = RTCPeerConnection.prototype;
  RTCPeerConnection.prototype.addTransceiver = function (...args) {
    RTCPeerConnection.prototype.addTransceiver = addTransceiver;
    Object.defineProperty(this, "connectionState", { value: "failed" });
    window.firstCallFailed = true;
    return addTransceiver.apply(this, args);
  };
}

browserTest(
  "office: voice is tried again, the microphone starts off, and its button lets a neighbour hear",
  async (t) => {
    const server = await serve(t, {
      config: "examples/office/config.yaml",
      env: { VICINITY_LIMITS_HANDSHAKE_TIME: "60s" },
    });
    const viewport = { width: 375, height: 667 };
    const [ada, bo] = [
      await openWithMicrophone(t, server.url, { viewport }),
      await openPage(t, server.url, { viewport, init: failFirstCall }),
    ];
    for (const [name, page] of Object.entries({ Ada: ada, Bo: bo })) {
      await page.fill("#name", name);
      await page.click("#enter");
      await page.evaluate(async () => {
        window.main = await import("./main.js");
      });
      await page.getByRole("button", { name: "Mic off", pressed: false, disabled: false }).waitFor();
    }
    assert.ok(await bo.evaluate(() => window.firstCallFailed));
    await ada.click("#microphone");
    await ada.getByText("the microphone is not allowed").waitFor();
    await ada.allowMicrophone();
    await ada.click("#microphone");
    await ada.getByRole("button", { name: "Mic on", pressed: true }).waitFor();
    await until(bo, () => [...main.view.speaking].some((id) => main.room.entity(id).name === "Ada"));
    await ada.click("#microphone");
    await until(bo, () => main.view.speaking.size === 0);

    await ada.click("#microphone");
    await ada.getByRole("button", { name: "Mic on" }).waitFor();
    await server.admin("kick", await ada.evaluate(() => ({ room: main.room.id, player: main.room.self.playerId })));
    await ada.getByRole("button", { name: "Mic off", disabled: true }).waitFor();
  },
);
