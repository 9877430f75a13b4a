import assert from "node:assert/strict";
import { test } from "node:test";
import { near, Rig, record, settle, TICK } from "./rig.js";
import { frame, op } from "./wire.js";

const id = (entity) => entity.id;

test("an enter handler is first called for those in view, and closing the room sends them all away", async () => {
  const rig = await Rig.seated([op.self({ x: 4 }), op.enter(0, 2, { player: "ada" }), op.enter(1, 3)]);
  const log = record(rig.room, { enter: id, leave: id, close: (reason) => reason.code });
  assert.equal(rig.room.self.position.x, 4);
  assert.equal(rig.room.entity(2), rig.room.entities.get("ada"));
  assert.equal(rig.room.entity("me"), rig.room.entity(1));
  rig.left("kicked");
  assert.deepEqual(log, ["enter ada", "enter 3", "leave ada", "leave 3", "close kicked"]);
});

test("a pose that overtakes its enter, or belongs to a slot's last holder, is skipped", async () => {
  const rig = await Rig.seated();
  rig.snapshot({ tick: 2, pose: { x: 9 } });
  assert.equal(rig.room.entities.size, 0);
  rig.socket.say(frame(1, 2, [op.enter(0, 2, { x: 1 })]));
  assert.equal(rig.room.entities.get(2).position.x, 1);

  rig.socket.say(frame(1, 4, [op.leave(0)]));
  rig.socket.say(frame(1, 6, [op.enter(0, 3, { x: 5 })]));
  rig.snapshot({ tick: 3, pose: { x: 2 } });
  rig.snapshot({ tick: 6, pose: { x: 2 } });
  assert.deepEqual([...rig.room.entities.keys()], [3]);
  assert.equal(rig.room.entities.get(3).position.x, 5);
});

test("late, doubled and foreign snapshots are dropped, and only what was applied is acknowledged", async () => {
  const rig = await Rig.seated([op.self(), op.enter(0, 2)]);
  for (const tick of [2, 5, 4, 5, 6]) rig.snapshot({ tick, pose: { x: tick } });
  rig.snapshot({ tick: 7, epoch: 9, pose: { x: 99 } });
  rig.advance(TICK);
  assert.equal(rig.room.entities.get(2).position.x, 6);
  assert.equal(rig.client.dropped.snapshots, 3);
  const acks = () => [rig.socket.reports.at(-1).snapshot, rig.socket.reports.at(-1).history];
  assert.deepEqual(acks(), [6, 0b1001]);

  for (const [tick, history] of [
    [38, 2 ** 31],
    [71, 0],
  ]) {
    rig.snapshot({ tick, pose: {} });
    rig.advance(TICK);
    assert.deepEqual(acks(), [tick, history]);
  }
});

test("an entity that rests past 2^32 ticks is seen to move", async () => {
  const rig = await Rig.seated([op.self(), op.enter(0, 2)]);
  for (let i = 0; i < 6; i++) {
    rig.advance(TICK);
    rig.snapshot({ tick: 2 ** 32 + i, pose: { x: 3 } });
  }
  assert.equal(rig.room.entities.get(2).smoothed().position.x, 3);
});

test("a player's new entity may enter before its old one leaves", async () => {
  const rig = await Rig.seated([op.self(), op.enter(0, 2, { player: "ada" })]);
  const log = record(rig.room, { enter: (e) => e.entityId, leave: (e) => e.entityId });
  rig.frame(op.enter(1, 3, { player: "ada" }), op.leave(0));
  assert.deepEqual(log, ["enter 2", "leave 2", "enter 3"]);
  assert.equal(rig.room.entities.get("ada").entityId, 3);
});

test("messages of the first frame reach handlers registered after the await, in order with the next frame", async () => {
  const rig = await Rig.connected();
  const got = [];
  const play = async () => {
    const room = await (async () => await rig.client.join("plaza"))();
    room.onMessage("hi", (data) => got.push(data));
  };
  const playing = play();
  rig.joined({ ref: rig.socket.last("join").ref });
  rig.frame(op.self(), op.message("hi", 1));
  rig.frame(op.message("hi", Uint8Array.of(2)));
  await playing;
  await settle();
  assert.deepEqual(got, [1, Uint8Array.of(2)]);
});

test("a handler that throws is reported, and the frame and other handlers go on", async () => {
  const rig = await Rig.seated();
  const off = rig.room.on("enter", () => assert.fail("a bug in the game"));
  const log = record(rig.room, { enter: id });
  rig.frame(op.enter(0, 2), op.enter(1, 3));
  off();
  rig.frame(op.enter(2, 4));
  assert.deepEqual(log, ["enter 2", "enter 3", "enter 4"]);
  assert.equal(rig.thrown.length, 2);
  assert.throws(() => rig.room.on("entre", () => {}), /"entre" is not one of enter/);
});

test("closing the client from a handler stops the rest of the frame", async () => {
  const rig = await Rig.seated();
  rig.room.onMessage("bye", () => rig.client.close());
  rig.frame(op.message("bye"), op.enter(0, 2));
  assert.equal(rig.room.entities.size, 0);
  assert.deepEqual(rig.thrown, []);
});

test("props named __proto__ stay data, and null deletes", async () => {
  const rig = await Rig.seated([op.self(), op.enter(0, 2, { props: { hp: 1 } })]);
  const patch = JSON.parse('{"__proto__": {"admin": true}, "hp": null}');
  rig.frame(op.props(0, patch), op.selfProps(patch), op.roomProps(patch));
  for (const { props } of [rig.room.entities.get(2), rig.room.self, rig.room]) {
    assert.equal(JSON.stringify(props), '{"__proto__":{"admin":true}}');
    assert.equal(props.admin, undefined);
  }
});

test("a change of zone is announced once, with its members", async () => {
  const rig = await Rig.seated([op.self(), op.host("ada"), op.roster(true, "ada", "hall")]);
  const log = record(rig.room, {
    zone: (name, members) => `${name}: ${[...members.keys()]}`,
    roster: (entry, present) => `${entry.name} ${present}`,
    host: String,
  });
  assert.equal(rig.room.roster.get("ada").zone, "hall");
  rig.frame(op.zone("hall"), op.member(true, "ada"), op.member(true, "me"));
  rig.frame(op.roster(false, "ada"), op.host("me"), op.member(false, "ada"));
  assert.deepEqual(log, ["zone hall: ada,me", "roster ada false", "host me", "zone hall: me"]);
});

test("a pose is sent once a tick, and repeated until it is acknowledged", async () => {
  const rig = await Rig.seated([op.self({ input: 10, z: 3 })]);
  for (let i = 1; i <= 250; i++) {
    rig.room.self.position.x = i;
    rig.room.move(rig.room.self.position, 1.5);
    rig.advance(4);
  }
  near(rig.socket.reports.length, 21, 1);
  rig.advance(5 * TICK);
  const [repeat, last] = rig.socket.reports.slice(-2);
  assert.deepEqual(repeat.pose, last.pose);
  assert.deepEqual([last.pose.x, last.pose.z, last.rotation], [250, 3, [0, 1.5, 0, 0]]);
  assert.equal(rig.socket.reports.find(({ pose }) => pose).pose.number, 11);

  rig.snapshot({ input: last.pose.number });
  rig.socket.reports = [];
  rig.room.move({ x: 250 });
  rig.advance(1000);
  assert.deepEqual(
    rig.socket.reports.map(({ pose }) => pose),
    Array(5).fill(undefined),
  );
});

test("a correction replaces the unsent pose, and later poses carry its count", async () => {
  const rig = await Rig.seated();
  const log = record(rig.room, { correct: ({ reason, position }) => `${reason} ${position.x}` });
  rig.room.move({ x: 500 });
  rig.frame(op.correct("max_speed", { x: 1, corrections: 1 }));
  rig.advance(TICK);
  assert.ok(rig.socket.reports.every(({ pose }) => !pose));
  rig.room.move({ z: 2 });
  rig.advance(TICK);
  assert.deepEqual(rig.socket.reports.at(-1).pose, { number: 1, corrections: 1, x: 1, y: 0, z: 2 });
  assert.deepEqual(log, ["correct max_speed 1"]);
});

test("a tab hidden for five minutes keeps acknowledging, and shows the right view on return", async () => {
  const rig = await Rig.seated([op.self(), op.enter(0, 2)]);
  rig.throttle = 60_000;
  for (let i = 1; i <= 6000; i++) {
    rig.advance(TICK);
    rig.frame(op.props(0, { i }));
    rig.snapshot({ pose: { x: i } });
    assert.ok(rig.socket.reports.at(-1).frame >= rig.tick - 1);
  }
  assert.equal(rig.sockets.length, 1);
  const { position, props } = rig.room.entities.get(2).smoothed();
  near(position.x, 5998);
  assert.equal(props.i, 5998);
});
