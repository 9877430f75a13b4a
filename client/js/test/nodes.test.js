import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig, record, settle } from "./rig.js";
import { op } from "./wire.js";

const states = (rig) => record(rig.client, { state: (state) => state, room: () => "" });

test("a join that is sent on resolves at the other node, unseen and even with reconnecting off", async () => {
  const rig = await Rig.connected({ reconnect: false });
  const log = states(rig);
  const joining = rig.client.join("plaza");
  rig.socket.say({ type: "redirect", ref: rig.socket.last("join").ref, url: "ws://other/ws" });
  assert.deepEqual((await rig.accept()).resume, { secret: "secret 1", seat: 0, received: 0 });
  rig.joined({ room: "far" });
  rig.frame(op.self());
  assert.equal((await joining).id, "far");
  assert.deepEqual([rig.socket.url, log], ["ws://other/ws", []]);
});

test("a join whose seat is gone when it gets there is rejected", async () => {
  const rig = await Rig.connected();
  const joining = rig.client.join("plaza");
  rig.socket.say({ type: "redirect", ref: rig.socket.last("join").ref, url: "ws://other/ws" });
  await settle();
  rig.socket.drop("resume_failed: no seat");
  await assert.rejects(joining, { code: "disconnected" });
});

test("a room that moves is resumed there, with the commands that had not been applied", async () => {
  const rig = await Rig.seated();
  const log = states(rig);
  for (const line of [1, 2]) rig.room.send("chat", line);
  rig.socket.say({ type: "redirect", url: "ws://other/ws" });
  assert.equal((await rig.accept()).resume.seat, 7);
  rig.joined({ resumed: true, commands: 1 });
  assert.deepEqual([rig.socket.commands.map(({ number }) => number), log], [[2], []]);
});

test("when its node is gone, a client tries the others in turn", async () => {
  const rig = await Rig.seated(undefined, { welcome: { nodes: ["ws://c/ws"] } });
  rig.socket.say({ type: "pong", nodes: ["ws://b/ws"] });
  const tried = [];
  for (let attempt = 0; attempt < 4; attempt++) {
    rig.socket.drop();
    await rig.redial();
    tried.push(rig.socket.url);
  }
  assert.deepEqual(tried, ["ws://test/ws", "ws://b/ws", "ws://c/ws", "ws://test/ws"]);
});

test("redirects that lead nowhere are slowed down, and one to no WebSocket is refused", async () => {
  const rig = await Rig.seated();
  const pauses = [];
  for (let hop = 0; hop < 5; hop++) {
    rig.socket.say({ type: "redirect", url: "ws://other/ws" });
    const count = rig.sockets.length;
    await settle();
    pauses.push(rig.sockets.length === count && (await rig.redial()) > 0);
  }
  assert.deepEqual(pauses, [false, false, false, false, true]);
  rig.socket.say({ type: "redirect", url: "javascript:alert(1)" });
  assert.equal(rig.client.state, "closed");
});
