import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "./rig.js";
import { op } from "./wire.js";

test("a message for a zone names the zone that the page shows", async () => {
  const rig = await Rig.seated();
  const sent = (to) => {
    rig.room.send("chat", "hi", { to });
    const { target, player } = rig.socket.commands.at(-1);
    return [target, player];
  };
  assert.deepEqual(sent("zone"), [2, ""]);
  rig.frame(op.zone("booth"));
  assert.deepEqual(sent("zone"), [2, "booth"]);
  assert.deepEqual(sent({ zone: "hall" }), [2, "hall"]);
  assert.deepEqual(sent({ id: "bob", name: "Bob", zone: "hall" }), [3, "bob"]);
  assert.throws(() => sent({ zone: "" }), TypeError);
});

test("a block holds at once, is sent at most once a second, and is sent again on each connection", async () => {
  const welcome = { features: ["blocks", "feed"] };
  const rig = await Rig.seated([op.self()], { welcome });
  const { client, room } = rig;
  const heard = [];
  room.onMessage("chat", (text) => heard.push(text));
  client.onMessage("chat", (text) => heard.push(text));
  const lists = () => rig.socket.controls.filter(({ type }) => type === "block").map(({ players }) => players.length);

  for (let i = 0; i < 200; i++) client.block(`troll ${i}`);
  assert.throws(() => client.block("one more"), { code: "too_large" });
  assert.throws(() => client.block(""), TypeError);
  rig.frame(op.message("chat", "rude", "troll 7"), op.message("chat", "kind", "fay"));
  rig.socket.say({ type: "message", name: "chat", data: "ruder", from: { id: "troll 7", name: "" } });
  assert.deepEqual(heard, ["kind"]);

  client.unblock("troll 7");
  rig.advance(900);
  assert.deepEqual(lists(), [200]);
  rig.advance(200);
  assert.deepEqual(lists(), [200, 199]);

  await rig.reconnect(undefined, welcome);
  assert.deepEqual([lists(), client.blocked.size], [[199], 199]);
});

test("a time that is no number cannot become a ban for good", async () => {
  const rig = await Rig.seated();
  for (const seconds of [Number.NaN, 0, "60", null]) await assert.rejects(rig.room.ban("bob", { seconds }), TypeError);
  assert.deepEqual(rig.socket.commands, []);
});

test("every call that names a player takes an id or an object with one, and refuses anything else", async () => {
  const rig = await Rig.seated([op.self()], { welcome: { features: ["blocks", "feed", "with"] } });
  const { client, room, socket } = rig;
  const bob = { id: "bob", name: "Bob", zone: "hall" };
  const actions = ["kick", "ban", "unban", "mute", "unmute"];

  for (const action of actions) {
    room[action](bob);
    assert.deepEqual(socket.commands.at(-1).data, { player: "bob" });
  }
  socket.say({ type: "feed", id: "first", received: 0 });
  client.sendTo(bob, "chat");
  assert.equal(socket.controls.at(-1).to, "bob");
  client.join("plaza", { with: bob });
  assert.equal(socket.controls.at(-1).with, "bob");
  client.block(bob);
  assert.deepEqual([...client.blocked], ["bob"]);
  client.unblock(bob);
  assert.deepEqual([...client.blocked], []);

  for (const wrong of [7, { id: 7 }, { name: "Bob" }]) {
    for (const action of actions) await assert.rejects(room[action](wrong), TypeError);
    await assert.rejects(client.sendTo(wrong, "chat"), TypeError);
    await assert.rejects(client.join("plaza", { with: wrong }), TypeError);
    assert.throws(() => client.block(wrong), TypeError);
  }
});
