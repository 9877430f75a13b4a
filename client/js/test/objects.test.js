import assert from "node:assert/strict";
import { test } from "node:test";
import { Writer } from "../bytes.js";
import { decodeFrame, decodeSnapshot } from "../decode.js";
import { encodeMove, encodeReport } from "../encode.js";
import { compose, relative } from "../placement.js";
import { applyRecord, ORIGIN } from "../record.js";
import { near, Rig, record, settle } from "./rig.js";
import { bytesOf, readVectors } from "./vectors.js";
import { op } from "./wire.js";

const vectors = readVectors("internal/wire/testdata/relations.json");

test("relations, offsets and owned poses are read and written as the vectors say", () => {
  const offset = ({ entityId, parentId, record }) => {
    const fields = record && applyRecord(ORIGIN, record).fields;
    const pose = fields && { pose: { position: fields.slice(0, 3), rotation: fields.slice(3), teleports: 0 } };
    return { entity: entityId, parent: parentId, ...pose };
  };
  const [attached, owned, riding] = decodeFrame(bytesOf(vectors.frame.hex)).operations;
  const [first, second, third] = vectors.frame.ops;
  assert.deepEqual({ ...offset(attached), owner: attached.owner }, first.relation);
  const { entityId, reason, ...pose } = owned.owned;
  assert.deepEqual([{ entity: entityId, ...pose }, reason], [second.relation.owned, second.relation.reason]);
  const { parent, ...place } = third.riding;
  assert.deepEqual(riding, { op: "riding", parentId: parent, ...place });
  assert.deepEqual(decodeSnapshot(bytesOf(vectors.snapshot.hex)).offsets.map(offset), vectors.snapshot.offsets);

  const { report, hex, moveHex } = vectors.report;
  const body = { number: report.number, corrections: report.corrections, pose: report, parentId: report.parent };
  const poses = report.owned.map((pose) => ({ ...pose, entityId: pose.entity, pose }));
  assert.deepEqual(encodeReport({ epoch: 1, ...report.acks }, body, poses), bytesOf(hex));
  assert.deepEqual(encodeMove(1, body, poses), bytesOf(moveHex));
});

test("poses compose as they do on the server", () => {
  for (const { quaternion, ...poses } of vectors.placements) {
    if (!quaternion) for (const { rotation } of Object.values(poses)) rotation.w = undefined;
    const { parent, offset, world } = poses;
    for (const [got, want] of [
      [compose(parent, offset), world],
      [relative(parent, world), offset],
    ]) {
      for (const axis of "xyz") near(got.position[axis], want.position[axis], 1e-9);
      for (const axis of "xyzw") near(got.rotation[axis] ?? 0, want.rotation[axis] ?? 0, 1e-9);
    }
  }
});

/** A relation of an entity that has no parent. With a grant, it is this player's, and at x. */
function relation(entityId, owner, { grant, number = 0, x = 0, reason = "" } = {}) {
  const body = new Writer().uv(entityId).uv(0).str(owner);
  if (grant) body.uv(entityId).uv(grant).uv(number).f64(x).f64(0).f64(0).f32(0).f32(0).f32(0).f32(0).str(reason);
  return new Writer().u8(18).bytes(body.finish()).finish();
}

/** Runs some ticks, in each of which the entity in slot 0 is at the x that a function gives for the time. */
function play(rig, ticks, xAt, eachTick = () => {}) {
  for (let i = 0; i < ticks; i++) {
    rig.advance(50);
    rig.snapshot({ pose: { x: xAt(rig.now) } });
    eachTick();
  }
}

/** Drops the connection, and resumes the seat with a first view of these operations. */
async function resume(rig, ...operations) {
  await rig.reconnect();
  rig.joined({ resumed: true });
  rig.frame(op.self(), ...operations);
}

test("an owner keeps its own pose until it is overruled, and does not see a released object go back", async () => {
  const rig = await Rig.seated([op.self(), op.enter(0, 9)]);
  const ball = rig.room.entity(9);
  const log = record(rig.room, { owner: (entity) => entity.owner, correctEntity: (_, reason) => reason });
  assert.throws(() => ball.move({ x: 1 }), { code: "not_allowed" });

  rig.frame(relation(9, "me", { grant: 1 }));
  ball.move({ x: 5 });
  play(rig, 4, () => 1);
  assert.deepEqual([ball.mine, ball.position.x, ball.smoothed().position.x], [true, 5, 5]);

  rig.frame(relation(9, "me", { grant: 2, x: 3, reason: "max_speed" }));
  assert.equal(ball.position.x, 3);

  const releasing = ball.release();
  assert.equal(ball.mine, false);
  rig.advance(50);
  rig.snapshot({ pose: { x: 3 } });
  rig.frame(relation(9, ""), op.reply(1));
  await releasing;
  const staysPut = () => near(ball.smoothed().position.x, 3);
  staysPut();
  play(rig, 10, () => 3, staysPut);
  assert.deepEqual(log, ["owner me", "correctEntity max_speed", "owner"]);
});

test("a resume keeps an owner's newer pose, and a first view without the relation ends ownership", async () => {
  const rig = await Rig.seated([op.self(), op.enter(0, 9), relation(9, "me", { grant: 1 })]);
  const ball = rig.room.entity(9);
  ball.move({ x: 5 });
  rig.advance(1000);
  await resume(rig, op.enter(0, 9), relation(9, "me", { grant: 1 }));
  rig.advance(100);
  assert.equal(ball.position.x, 5);
  assert.ok(rig.socket.reports.some(({ size }) => size > 50));
  await resume(rig, op.enter(0, 9));
  assert.deepEqual([ball.mine, ball.owner, ball.position.x], [false, "", 0]);
});

test("a rider who resumes hears of its parent only if that has changed", async () => {
  // Entity 1 is on entity 9, at an offset of nothing.
  const body = new Writer().uv(1).uv(9).u8(0b11_000000).u8(0).str("");
  const riding = new Writer().u8(18).bytes(body.finish()).finish();
  const rig = await Rig.seated([op.self(), riding, op.enter(0, 9)]);
  const log = record(rig.room, { parent: (entity) => entity === rig.room.self });
  await resume(rig, riding, op.enter(0, 9));
  assert.deepEqual(log, []);
  await resume(rig, op.enter(0, 9));
  assert.deepEqual(log, ["parent true"]);
});

test("a spawn at a pose that is not finite is refused, and not sent", async () => {
  const rig = await Rig.seated([op.self()]);
  const attempts = [rig.room.spawn("flower", { x: Number.NaN }), rig.room.spawn("flower", {}, { rotation: 1 / 0 })];
  assert.deepEqual(rig.socket.commands, []);
  for (const attempt of attempts) await assert.rejects(attempt, TypeError);
});

for (const [how, read] of [
  ["position", (self) => self.position],
  ["smoothed()", (self) => self.smoothed().position],
]) {
  test(`a page that builds on ${how} stays in place on a moving deck, and walks off it`, async () => {
    const decks = { thing: { min: { x: -2, y: 0, z: -2 }, max: { x: 2, y: 0, z: 2 } } };
    const rig = await Rig.seated([op.self({ x: 1 }), op.enter(0, 9)], { config: { decks } });
    const { room } = rig;
    const ferry = room.entity(9);
    const xAt = (now) => now / 200;
    const walk = (z) => room.move({ x: read(room.self).x, z: read(room.self).z + z });
    walk(0);
    assert.equal(room.self.parent, ferry);
    play(rig, 40, xAt, () => walk(0));
    await settle();
    assert.ok(ferry.smoothed().position.x > 9);
    near(room.self.smoothed().position.x - ferry.smoothed().position.x, 1);
    assert.equal(rig.socket.reports.at(-1).pose.number, 1, "standing on the deck makes no new poses");

    play(rig, 5, xAt, () => walk(0.5));
    assert.equal(room.self.parent, undefined);
    assert.deepEqual(
      rig.socket.commands.map(({ name }) => name),
      ["object.ride", "object.getOff"],
    );
  });
}
