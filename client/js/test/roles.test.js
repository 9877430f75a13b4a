import assert from "node:assert/strict";
import { test } from "node:test";
import { ServerTime } from "../server-time.js";
import { near, Rig, seeded } from "./rig.js";
import { op } from "./wire.js";

const EPOCH = 1_800_000_000_000;

/** A clock that is pinged over a link whose delays the test chooses. */
function measured() {
  const world = { now: 0, skew: 0 };
  const time = new ServerTime(() => world.now);
  return Object.assign(world, {
    error: () => time.read() - (EPOCH + world.now + world.skew),
    ping(up, down) {
      const sentAt = world.now;
      const said = EPOCH + sentAt + up + world.skew;
      world.now += up + down;
      time.observe(said, sentAt);
      world.now += 2000;
    },
  });
}

test("the server's time keeps to the best round trip, and never jumps for a slow one", () => {
  const world = measured();
  const random = seeded(3);
  world.ping(75, 75);
  for (let i = 0; i < 300; i++) {
    const stall = i % 10 === 0 ? 3000 : 0;
    world.ping(75 + 60 * random(), 75 + 60 * random() + stall);
    near(world.error(), 0, 30);
  }
});

test("a poor first measurement is corrected gently, and the time does not run backwards", () => {
  const world = measured();
  world.ping(10, 310);
  near(world.error(), -150);
  world.ping(10, 10);
  near(world.error(), -50, 2);
  world.now += 2000;
  near(world.error(), 0);

  world.skew = -100;
  world.ping(10, 10);
  near(world.error(), 0, 2);
});

test("the time follows a node whose clock is another, or a computer that has slept", () => {
  const world = measured();
  world.ping(5, 5);
  for (const skew of [60_000, -4000]) {
    world.skew = skew;
    world.ping(80, 80);
    near(world.error(), 0);
  }
});

test("with a server that does not tell its time, room.time is the computer's", async () => {
  const rig = await Rig.seated();
  const before = Date.now();
  const { time } = rig.room;
  assert.ok(time >= before && time <= Date.now());
});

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

  rig.socket.drop();
  await rig.redial();
  await rig.accept(welcome);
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
