import assert from "node:assert/strict";
import { test } from "node:test";
import { decodeCrowd } from "../crowd-packet.js";
import { decodeFrame } from "../decode.js";
import { crowdPacket, marked } from "./crowd-wire.js";
import { near, Rig, seeded, TICK } from "./rig.js";
import { bytesOf, readVectors } from "./vectors.js";
import { op } from "./wire.js";

const vectors = readVectors("internal/wire/testdata/crowd.json");
const JUMP = 256;
const CROWD = { crowdRate: 1, crowdStep: 0.5 };

/** A player in slot 63, whose test sends members as `{slot: [x, look]}`. */
async function seated() {
  const rig = await Rig.seated([op.self()], { config: CROWD });
  rig.crowd = (members, fields) => {
    const steps = Object.entries(members).map(([slot, [x, look = 0]]) => [slot, [2 * x, 0, 0, look]]);
    const packet = crowdPacket({ epoch: rig.epoch, tick: rig.tick, own: 63, ...fields }, 0, Object.fromEntries(steps));
    rig.socket.say(Uint8Array.of(0, ...packet));
  };
  return rig;
}

/** The x of each member, by slot. */
function drawn({ crowd }) {
  const positions = crowd.smoothed();
  assert.deepEqual([positions.length / 3, crowd.slots.length, crowd.appearances.length], Array(3).fill(crowd.count));
  return Object.fromEntries([...crowd.slots].map((slot, i) => [slot, positions[3 * i]]));
}

test("crowd packets and marks decode as the vectors say", () => {
  for (const { hex, head, sections } of vectors.packets) {
    const expected = sections.map(({ block, members }) => ({
      block,
      places: Object.keys(members).map(Number),
      values: Object.values(members).flat(),
    }));
    assert.deepEqual(decodeCrowd(bytesOf(hex)), { ...head, sections: expected });
  }
  for (const { hex, ops } of vectors.frames) {
    assert.deepEqual(
      decodeFrame(bytesOf(hex)).operations.map(({ mark }) => mark),
      ops.map(({ crowd }) => crowd && { slot: crowd.slot, look: crowd.look }),
    );
  }
  for (const { hex } of vectors.malformed) assert.throws(() => decodeCrowd(bytesOf(hex)), { code: "bad_message" });
});

test("a damaged crowd packet is dropped or applied, and never throws", async () => {
  const rig = await seated();
  const random = seeded(5);
  const whole = crowdPacket({ epoch: 1, tick: 2, own: 0 }, 1, { 3: [1, 2, 3, 4], 40: [-9, 0, 700, 300] });
  for (let i = 0; i < 2000; i++) {
    const bytes = whole.slice(0, 2 + random() * whole.length);
    bytes[1 + Math.floor(random() * (bytes.length - 1))] = random() * 256;
    rig.socket.say(Uint8Array.of(0, ...bytes));
    assert.ok(rig.room.crowd.smoothed().every(Number.isFinite));
  }
  assert.equal(rig.client.state, "connected");
});

test("the crowd has what the newest packet says, without the player itself", async () => {
  const rig = await seated();
  assert.deepEqual(drawn(rig.room), {});
  rig.crowd({ 2: [10, 7], 5: [-20.5, JUMP + 9], 63: [0] }, { tick: 10 });
  assert.deepEqual(drawn(rig.room), { 2: 10, 5: -20.5 });
  assert.deepEqual([...rig.room.crowd.appearances], [7, 9]);
  assert.equal(rig.room.crowd.smoothed(), rig.room.crowd.smoothed());

  rig.crowd({ 5: [-20.5, JUMP + 9] }, { tick: 30 });
  rig.crowd({ 2: [10] }, { tick: 20 });
  rig.crowd({ 2: [10] }, { tick: 40, epoch: 9 });
  assert.deepEqual(drawn(rig.room), { 5: -20.5 });

  rig.left("kicked");
  assert.equal(rig.room.crowd.count, 0);
});

test("a member glides evenly, goes on after a loss, and snaps when it has jumped", async () => {
  const rig = await seated();
  const speeds = [];
  for (let second = 0, last = 0; second < 12; second++) {
    if (second !== 8) rig.crowd({ 1: [6 * second] });
    for (let frame = 0; frame < 50; frame++) {
      rig.advance(20);
      const x = drawn(rig.room)[1];
      speeds.push((x - last) * 50);
      last = x;
    }
  }
  for (const speed of speeds.slice(3 * 50, 8 * 50)) near(speed, 6, 0.1);
  for (const speed of speeds) assert.ok(speed >= 0 && speed < 12, `it goes at ${speed}`);
  rig.crowd({ 1: [-100, JUMP] });
  assert.deepEqual(drawn(rig.room), { 1: -100 });
});

test("a walker goes from the crowd into view and back, drawn once and with no jump", async () => {
  const rig = await seated();
  const xAt = () => (6 * rig.now) / 1000;
  let last = 0;
  for (let tick = 0; tick < 200; tick++) {
    if (tick % 20 === 0) rig.crowd({ 4: [Math.round(2 * xAt()) / 2, 3] });
    if (tick === 70) rig.frame(marked(op.enter(0, 9, { x: xAt() }), 4, 3));
    if (tick === 130) rig.frame(marked(op.leave(0), 4, 3));
    rig.snapshot(tick > 70 && tick < 130 ? { pose: { x: xAt() } } : {});
    for (let frame = 0; frame < 5; frame++) {
      const asEntity = [...rig.room.entities.values()].map((entity) => entity.smoothed().position.x);
      const all = [...asEntity, ...Object.values(drawn(rig.room))];
      assert.deepEqual([all.length, asEntity.length], [1, Number(tick >= 70 && tick < 130)]);
      near(all[0], last, 0.16);
      last = all[0];
      if (tick > 100 && tick < 130) near(last, xAt(), 1);
      rig.advance(TICK / 5);
    }
  }
});

test("an entity that leaves without a mark is gone from the crowd too, whatever older packet follows", async () => {
  const rig = await seated();
  rig.crowd({ 4: [5] });
  rig.frame(marked(op.enter(0, 9, { x: 5 }), 4, 0));
  rig.advance(2000);
  rig.frame(op.leave(0));
  rig.crowd({ 4: [5] }, { tick: rig.tick - 1 });
  assert.deepEqual(drawn(rig.room), {});
});

test("an entity that has teleported into view, or taken another's slot, does not glide there", async () => {
  const rig = await seated();
  rig.crowd({ 4: [200] });
  rig.frame(marked(op.enter(0, 9, { x: 5 }), 4, JUMP));
  assert.equal(rig.room.entity(9).smoothed().position.x, 5);
});

test("a resume starts the crowd afresh, since its slots may be another node's", async () => {
  const rig = await seated();
  rig.crowd({ 4: [5], 6: [50] });
  rig.frame(marked(op.enter(0, 9, { x: 5 }), 4, 0));
  await rig.reconnect();
  rig.joined({ resumed: true, ...CROWD });
  rig.frame(op.self(), marked(op.enter(0, 9, { x: 5 }), 6, 0));
  assert.deepEqual(drawn(rig.room), {});
  rig.crowd({ 4: [50], 6: [5] });
  assert.deepEqual(drawn(rig.room), { 4: 50 });
});

test("smoothInto writes what smoothed returns", async () => {
  for (const rotation of ["euler", "quaternion"]) {
    const rig = await Rig.seated([op.self({ x: 3 }), op.enter(0, 9)], { config: { rotation } });
    for (let tick = 1; tick < 30; tick++) {
      rig.advance(TICK - 7);
      rig.snapshot({ pose: { x: tick, z: -tick, yaw: 30 * tick } });
      rig.advance(7);
      for (const entity of [rig.room.entity(9), rig.room.self]) {
        const into = { position: {}, rotation: {} };
        entity.smoothInto(into.position, into.rotation);
        const { position, rotation } = entity.smoothed();
        assert.deepEqual(into, { position, rotation });
      }
    }
    assert.ok(rig.room.entity(9).smoothed().position.x > 20);
  }
});
