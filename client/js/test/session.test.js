import assert from "node:assert/strict";
import { test } from "node:test";
import { socketURL } from "../url.js";
import { near, Rig, record, settle } from "./rig.js";

const states = (rig) => record(rig.client, { state: (state, reason) => `${state} ${reason?.code ?? ""}` });

test("a first connection that fails rejects with the cause, and is not retried", async () => {
  for (const [reason, code] of [
    ["", "unreachable"],
    ["overloaded: try later", "overloaded"],
  ]) {
    const rig = new Rig();
    const opening = rig.session.open();
    await settle();
    rig.socket.drop(reason);
    await assert.rejects(opening, { code });
    assert.equal(rig.timers, 0);
  }
});

test("each connection gets a fresh token, and a token function that fails is tried again", async () => {
  let calls = 0;
  const rig = await Rig.connected({ token: async () => (++calls === 2 ? assert.fail("login is down") : `t${calls}`) });
  const log = states(rig);
  assert.equal(rig.socket.last("hello").token, "t1");
  assert.equal((await rig.reconnect()).token, "t3");
  assert.deepEqual(log, ["state reconnecting disconnected", "state connected"]);
});

test("retries back off with jitter, and give up", async () => {
  const rig = await Rig.seated(undefined, { connect: { reconnect: { attempts: 6, minDelay: 1000, maxDelay: 8000 } } });
  const log = record(rig.room, { close: (reason) => reason.code });
  const shares = [];
  for (const longest of [1000, 2000, 4000, 8000, 8000, 8000]) {
    rig.socket.drop();
    shares.push((await rig.redial()) / longest);
    near(shares.at(-1), 0.78, 0.28);
  }
  assert.ok(new Set(shares).size > 3);
  rig.socket.drop();
  assert.deepEqual([log, rig.client.state], [["close unreachable"], "closed"]);
});

test("a final close code, or reconnect: false, closes the room and the client", async () => {
  for (const [connect, code] of [
    [{}, "replaced"],
    [{}, "banned"],
    [{ reconnect: false }, "shutdown"],
  ]) {
    const rig = await Rig.seated(undefined, { connect });
    const log = states(rig);
    rig.socket.drop(`${code}: because`);
    rig.advance(60_000);
    assert.deepEqual([log, rig.room.closed, rig.timers], [[`state closed ${code}`], true, 0]);
  }
});

test("requests pending at a drop, or made during one, reject with disconnected", async () => {
  const rig = await Rig.connected();
  const pending = [rig.client.join("plaza"), rig.client.list("plaza")];
  rig.socket.drop();
  pending.push(rig.client.list("plaza"));
  await Promise.all(pending.map((request) => assert.rejects(request, { code: "disconnected" })));
});

test("a silent server is given up after ten seconds without freeing the seat", async () => {
  const rig = await Rig.seated();
  const log = states(rig);
  rig.rtt = 80;
  rig.advance(7000);
  assert.equal(rig.client.rtt, 80);
  rig.rtt = -1;
  rig.advance(10_000);
  assert.deepEqual(log, []);
  rig.advance(2000);
  assert.deepEqual([log, rig.sockets[0].closedWith], [["state reconnecting timeout"], 4000]);
});

test("closing the client or leaving the page frees the seat", async () => {
  for (const end of [(rig) => rig.client.close(), (rig) => rig.hidePage()]) {
    const rig = await Rig.seated();
    rig.room.send("bye");
    end(rig);
    assert.deepEqual([rig.socket.closedWith, rig.warnings], [1000, []]);
  }
});

test("URLs default to the page's server", () => {
  const page = "https://game.test/play/?a=1#b";
  assert.equal(socketURL(undefined, page), "wss://game.test/ws");
  assert.equal(socketURL("http://127.0.0.1:8080", page), "ws://127.0.0.1:8080/ws");
  assert.equal(socketURL("ws://other.test/game/ws"), "ws://other.test/game/ws");
  assert.equal(socketURL(undefined, page, "https://game.test/a/b/sdk/vicinity.js?v=2"), "wss://game.test/a/b/ws");
  assert.equal(socketURL(undefined, page, "https://game.test/assets/index-1f.js"), "wss://game.test/ws");
  assert.equal(socketURL("./", page), "wss://game.test/play/ws");
  assert.throws(() => socketURL("localhost:8080", page), /needs a URL like/);
  assert.throws(() => socketURL(undefined, "file:///game.html"), /needs a URL like/);
});
