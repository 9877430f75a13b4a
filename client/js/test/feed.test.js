import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig, record, settle } from "./rig.js";

const features = ["feed"];

async function connected() {
  const rig = await Rig.connected({}, { features });
  rig.socket.say({ type: "feed", id: "first", received: 0 });
  return rig;
}

/** Drops the connection, and returns the next hello. */
async function reconnect(rig, feed) {
  const hello = await rig.reconnect(undefined, { features });
  rig.socket.say({ type: "feed", ...feed });
  return hello;
}

const requests = (rig) => rig.socket.controls.filter((message) => message.number);

test("requests are numbered and answered, and bytes go both ways as bytes", async () => {
  const rig = await connected();
  const got = [];
  rig.client.onMessage("chat", (...args) => got.push(args));
  const whisper = rig.client.sendTo("bob", "chat", Uint8Array.of(0, 255));
  const published = rig.client.publish("world", "chat", { text: "hi" });
  assert.deepEqual(requests(rig), [
    { type: "whisper", number: 1, to: "bob", name: "chat", bytes: "AP8=" },
    { type: "publish", number: 2, channel: "world", name: "chat", data: { text: "hi" } },
  ]);
  rig.socket.say({ type: "done", number: 1, code: "player_not_found", message: "offline" });
  rig.socket.say({ type: "message", name: "chat", channel: "world", from: { id: "me", name: "Me" }, data: 1 });
  rig.socket.say({ type: "done", number: 2 });
  rig.socket.say({ type: "message", name: "chat", bytes: "AP8=" });
  await assert.rejects(whisper, { code: "player_not_found" });
  await published;
  assert.deepEqual(got, [
    [1, { id: "me", name: "Me" }, "world"],
    [Uint8Array.of(0, 255), { id: "", name: "" }, undefined],
  ]);
});

test("items are acknowledged after two seconds, or at once when there are many", async () => {
  const rig = await connected();
  rig.socket.say({ type: "message", name: "chat" });
  rig.advance(1900);
  assert.equal(rig.socket.last("ack"), undefined);
  rig.advance(200);
  assert.equal(rig.socket.last("ack").received, 1);
  for (let n = 0; n < 32; n++) rig.socket.say({ type: "message", name: "chat" });
  assert.equal(rig.socket.last("ack").received, 33);
});

test("after a reconnection, only the requests that the server has not started are sent again", async () => {
  const rig = await connected();
  const sent = [1, 2].map((n) => rig.client.sendTo("bob", "chat", n));
  rig.socket.say({ type: "message", name: "chat" });
  const hello = await reconnect(rig, { id: "first", received: 1, requests: 1 });
  assert.deepEqual(hello.feed, { id: "first", received: 1, requests: 2 });
  assert.deepEqual(requests(rig), [{ type: "whisper", number: 2, to: "bob", name: "chat", data: 2 }]);
  for (const number of [1, 2]) rig.socket.say({ type: "done", number });
  await Promise.all(sent);
});

test("a new feed is asked for the page's channels, and no message is sent twice", async () => {
  const rig = await connected();
  const log = record(rig.client, { presence: ({ player, online }) => `${player} ${online}` });
  rig.client.subscribe("world");
  rig.socket.say({ type: "done", number: 1 });
  rig.socket.say({ type: "presence", player: "bob", online: true, room: "r1", roomType: "plaza" });
  assert.equal(rig.client.online.get("bob").room, "r1");
  const doubtful = assert.rejects(rig.client.sendTo("bob", "chat", 1), { code: "disconnected" });
  await reconnect(rig, { id: "second", received: 0, requests: 2 });
  await doubtful;
  assert.deepEqual(requests(rig), [{ type: "subscribe", number: 3, channel: "world", noHistory: true }]);
  assert.deepEqual([log, rig.client.online.size], [["presence bob true", "presence bob false"], 0]);
});

test("what cannot be sent is refused at once", async () => {
  const old = await Rig.connected();
  await assert.rejects(old.client.subscribe("world"), { code: "not_allowed" });

  const { client } = await connected();
  await assert.rejects(client.sendTo({ name: "Bob" }, "chat"), TypeError);
  await assert.rejects(client.sendTo("bob", "chat", "x".repeat(70_000)), { code: "too_large" });
  const waiting = Array.from({ length: 256 }, () => assert.rejects(client.sendTo("bob", "chat"), { code: "closed" }));
  await assert.rejects(client.sendTo("bob", "chat"), { code: "backlog" });
  client.close();
  await Promise.all([...waiting, settle()]);
});

test("a channel message that a lost feed has brought is not shown again, unless the page asks for history", async () => {
  const rig = await connected();
  const got = [];
  rig.client.onMessage("chat", (data) => got.push(data));
  const say = (channel, source, sequence) =>
    rig.socket.say({ type: "message", name: "chat", channel, source, sequence, data: channel + source + sequence });
  say("world", "A", 7);
  await reconnect(rig, { id: "second", received: 0 });
  say("world", "A", 7);
  say("world", "A", 8);
  say("world", "B", 1);
  say("guild", "A", 2);
  assert.deepEqual(got.splice(0), ["worldA7", "worldA8", "worldB1", "guildA2"]);
  rig.client.subscribe("world");
  say("world", "A", 7);
  assert.deepEqual(got, ["worldA7"]);
});

test("history is whole for a subscription made while reconnecting, and a minute after a loss", async () => {
  const rig = await connected();
  const got = [];
  rig.client.onMessage("chat", (data) => got.push(data));
  const say = (channel) =>
    rig.socket.say({ type: "message", name: "chat", channel, source: "A", sequence: 7, data: channel });
  say("world");
  say("guild");
  rig.socket.drop();
  rig.client.subscribe("world");
  await rig.redial();
  await rig.accept({ features });
  rig.socket.say({ type: "feed", id: "second", received: 0 });
  say("world");
  say("guild");
  assert.deepEqual(got.splice(0), ["world", "guild", "world"]);
  rig.advance(60_000);
  say("guild");
  assert.deepEqual(got, ["guild"]);
});
