import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig, record, settle, TICK } from "./rig.js";

async function answer(rig) {
  await settle();
  rig.socket.say({ type: "answer", ref: rig.socket.last("offer").ref, sdp: "the answer" });
  await settle();
  rig.advance(TICK);
}

const seated = (connect) => Rig.seated(undefined, { connect, welcome: { webrtc: true } });

test("play starts on the WebSocket, moves to the channel, falls back when it goes quiet, and returns", async () => {
  const rig = await seated();
  const log = record(rig.client, { transport: String });
  const paths = (milliseconds) => {
    rig.socket.reports = [];
    rig.peer.reports = [];
    rig.advance(milliseconds);
    return [rig.socket.reports.length > 0, rig.peer.reports.length > 0];
  };
  assert.deepEqual(paths(500), [true, false]);
  await answer(rig);
  assert.deepEqual(paths(3000), [false, true]);
  rig.udp = false;
  rig.advance(800);
  assert.deepEqual(paths(3000), [true, false]);
  rig.udp = true;
  rig.advance(300);
  assert.deepEqual(paths(500), [false, true]);
  assert.deepEqual(log, ["transport webrtc", "transport websocket", "transport webrtc"]);
});

test("the server's relays are used beside the application's, and there are none by default", async () => {
  assert.deepEqual((await seated()).peer.config.iceServers, []);
  const [own, given] = ["own", "given"].map((name) => ({
    urls: [`turn:${name}.test`],
    username: "u",
    credential: "c",
  }));
  const rig = await Rig.seated(undefined, {
    connect: { iceServers: [own] },
    welcome: { webrtc: true, iceServers: [given] },
  });
  assert.deepEqual(rig.peer.config.iceServers, [own, given]);
});

test("a channel that carries snapshots is not probed", async () => {
  const rig = await seated();
  await answer(rig);
  for (let i = 0; i < 20; i++) {
    rig.snapshot({}, rig.peer);
    rig.advance(200);
  }
  assert.equal(rig.peer.probes, 1);
});

test("a channel that never opens is offered again after a growing pause", async () => {
  const rig = await seated();
  for (const pause of [5, 10, 20, 40, 60, 60]) {
    const { peer } = rig;
    rig.advance((10 + pause) * 1000 - 200);
    assert.deepEqual([peer.closed, rig.peer], [true, peer]);
    while (rig.peer === peer) rig.advance(10);
  }
  await answer(rig);
  assert.equal(rig.client.transport, "webrtc");
});

test("a hidden tab that seldom probes keeps its channel", async () => {
  const rig = await seated();
  await answer(rig);
  rig.throttle = 60_000;
  rig.advance(300_000);
  assert.deepEqual([rig.peers.length, rig.peer.closed, rig.sockets.length], [1, false, 1]);
});

test("a report is skipped, not queued, when either path is backed up", async () => {
  const rig = await seated();
  for (const path of [rig.socket, rig.peer]) {
    const [sent, skipped] = [path.reports.length, rig.client.dropped.reports];
    (path.channel ?? path).bufferedAmount = 5000;
    if (path.channel) await answer(rig);
    rig.advance(450);
    assert.deepEqual([path.reports.length, rig.client.dropped.reports > skipped], [sent, true]);
  }
});

test('transport: "websocket" makes no offer, and a dropped connection closes its peer', async () => {
  assert.equal((await seated({ transport: "websocket" })).peers.length, 0);
  const rig = await seated();
  await answer(rig);
  rig.socket.drop();
  assert.deepEqual([rig.peer.closed, rig.client.transport], [true, "websocket"]);
});
